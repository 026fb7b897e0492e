//! Reads and checks the visualization and the properties of `render`.

use super::Mark;
use crate::display::words::label;
use crate::error::{Error, Result};
use crate::parser::grammar;
use crate::render::Render;
use crate::types::{Scalar, Schema, Value, parse_bool};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Visualization {
    #[default]
    Table,
    Card,
    Pie,
    Plot(Mark),
}

const DRAWN: [(&str, Visualization); 11] = [
    ("timechart", Visualization::Plot(Mark::Line)),
    ("linechart", Visualization::Plot(Mark::Line)),
    ("anomalychart", Visualization::Plot(Mark::Line)),
    ("areachart", Visualization::Plot(Mark::Area)),
    ("stackedareachart", Visualization::Plot(Mark::Area)),
    ("barchart", Visualization::Plot(Mark::Bar)),
    ("columnchart", Visualization::Plot(Mark::Column)),
    ("scatterchart", Visualization::Plot(Mark::Scatter)),
    ("piechart", Visualization::Pie),
    ("card", Visualization::Card),
    ("table", Visualization::Table),
];
const NOT_DRAWN: [&str; 9] =
    ["treemap", "timepivot", "ladderchart", "pivotchart", "map", "plotly", "timeline", "list", "3Dchart"];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stacking {
    #[default]
    None,
    Values,
    Shares,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Split {
    #[default]
    None,
    Axes,
    Panels,
}

#[derive(Default)]
pub struct AxisSettings {
    /// `x` or `y`.
    pub letter: char,
    pub title: Option<String>,
    pub log: bool,
    pub min: Option<Scalar>,
    pub max: Option<Scalar>,
}

/// Columns are positions in the table.
#[derive(Default)]
pub struct Settings {
    pub name: &'static str,
    pub visualization: Visualization,
    pub title: Option<String>,
    pub x_column: Option<usize>,
    pub y_columns: Vec<usize>,
    pub series: Vec<usize>,
    pub anomaly_columns: Vec<usize>,
    pub stacking: Stacking,
    pub accumulate: bool,
    pub legend: Option<bool>,
    pub split: Split,
    pub x: AxisSettings,
    pub y: AxisSettings,
}

impl Settings {
    pub fn read(render: &Render, schema: &Schema) -> Result<Settings> {
        let (name, visualization) = visualization(&render.visualization)?;
        let mut settings = Settings { name, visualization, ..Settings::default() };
        (settings.x.letter, settings.y.letter) = ('x', 'y');
        for (name, values) in &render.properties {
            settings.set(&Property { name, values }, schema)?;
        }
        if name == "stackedareachart" && settings.stacking == Stacking::None {
            settings.stacking = Stacking::Values;
        }
        if !matches!(visualization, Visualization::Plot(Mark::Area | Mark::Bar | Mark::Column)) {
            settings.stacking = Stacking::None;
        }
        Ok(settings)
    }

    pub fn marks_anomalies(&self) -> bool {
        self.name == "anomalychart"
    }

    /// Bars and stacks have room for only one value of a series at each x.
    pub fn adds_up(&self) -> bool {
        self.stacking != Stacking::None || self.has_bars()
    }

    /// Whether whole numbers on the x axis may be categories. A scale or a limit asks for a number line.
    pub fn allows_codes(&self) -> bool {
        self.has_bars() && !self.x.log && self.x.min.is_none() && self.x.max.is_none()
    }

    fn has_bars(&self) -> bool {
        matches!(self.visualization, Visualization::Plot(mark) if mark.has_bars())
    }

    pub fn is_about_time(&self) -> bool {
        self.name == "timechart" || self.marks_anomalies()
    }

    fn set(&mut self, property: &Property, schema: &Schema) -> Result<()> {
        let name = property.name;
        let axis = if name.starts_with('x') { &mut self.x } else { &mut self.y };
        match name {
            "title" => self.title = property.text()?,
            "xcolumn" => self.x_column = Some(column(property.one()?, schema)?),
            "ycolumns" => self.y_columns = property.columns(schema)?,
            "series" => self.series = property.columns(schema)?,
            "anomalycolumns" => self.anomaly_columns = property.columns(schema)?,
            "kind" if property.one()?.value().as_str() == "map" => return Err(not_drawn("kind=map")),
            "kind" => {
                self.stacking = property.choice(&[
                    ("default", Stacking::None),
                    ("unstacked", Stacking::None),
                    ("stacked", Stacking::Values),
                    ("stacked100", Stacking::Shares),
                ])?;
            }
            "accumulate" => {
                let flag = parse_bool(&label(property.one()?.value()));
                self.accumulate = flag.ok_or_else(|| Error::translation("`accumulate` is true or false"))?;
            }
            "legend" => self.legend = Some(property.choice(&[("visible", true), ("hidden", false)])?),
            "ysplit" => {
                let choices = [("none", Split::None), ("axes", Split::Axes), ("panels", Split::Panels)];
                self.split = property.choice(&choices)?;
            }
            // An empty title is kept, as it removes the column's name from the axis.
            "xtitle" | "ytitle" => axis.title = Some(property.text()?.unwrap_or_default()),
            "xaxis" | "yaxis" => axis.log = property.choice(&[("linear", false), ("log", true)])?,
            "xmin" | "ymin" => axis.min = Some(property.one()?.clone()),
            "xmax" | "ymax" => axis.max = Some(property.one()?.clone()),
            _ => {
                let names = grammar::RENDER.map(|spec| spec.name);
                return Err(Error::translation(format!("`render` has no property `{name}`"))
                    .hint(format!("the properties are {}", names.join(", ")))
                    .suggest(name, names));
            }
        }
        Ok(())
    }
}

fn visualization(name: &str) -> Result<(&'static str, Visualization)> {
    match DRAWN.into_iter().find(|(drawn, _)| *drawn == name) {
        Some(found) => Ok(found),
        None if NOT_DRAWN.contains(&name) => Err(not_drawn(name)),
        None => Err(Error::translation(format!("no visualization `{name}`"))
            .hint(drawn_hint())
            .suggest(name, DRAWN.map(|(drawn, _)| drawn))),
    }
}

fn not_drawn(what: &str) -> Error {
    Error::unsupported(format!("kqlite does not draw `{what}`")).hint(drawn_hint())
}

fn drawn_hint() -> String {
    format!("it draws {}", DRAWN.map(|(name, _)| name).join(", "))
}

fn column(name: &Scalar, schema: &Schema) -> Result<usize> {
    let name = name.value().dynamic_text();
    let missing =
        || Error::translation(format!("no column `{name}` to render")).suggest(&name, schema.names());
    schema.position(&name).ok_or_else(missing)
}

struct Property<'a> {
    name: &'a str,
    values: &'a [Scalar],
}

impl Property<'_> {
    fn one(&self) -> Result<&Scalar> {
        match self.values {
            [value] => Ok(value),
            _ => Err(Error::translation(format!("`{}` takes one value", self.name))),
        }
    }

    fn text(&self) -> Result<Option<String>> {
        Ok(Some(self.one()?.value()).filter(|value| !Value::is_empty(*value)).map(label))
    }

    fn columns(&self, schema: &Schema) -> Result<Vec<usize>> {
        self.values.iter().map(|name| column(name, schema)).collect()
    }

    fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let word = label(self.one()?.value());
        choices.iter().find(|(name, _)| *name == word).map(|(_, choice)| *choice).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
            Error::translation(format!("`{}` cannot be `{word}`", self.name))
                .hint(format!("use one of {}", names.join(", ")))
        })
    }
}
