//! Describes the charts that have axes.

use std::iter::repeat;

use super::axis::{Extent, Margin};
use super::categories;
use super::gather::{Distinct, Point, SeriesReader, column_label};
use super::palette::OTHER;
use super::points::{LeftOut, arrange};
use super::roles::Roles;
use super::selection::{Identity, Selected, Selector};
use super::settings::{Settings, Split, Stacking};
use super::stack::{all_x, combine};
use super::{Axis, Body, Mark, Panel, Plot, Reading, Series, Unit, empty};
use crate::error::Result;
use crate::types::Table;

/// The part of the step between two x values that their bars fill.
const BAR_FILL: f64 = 0.8;
/// Stands for the least value of a y axis until that is known.
const BELOW_AXIS: f64 = f64::NEG_INFINITY;

pub fn describe(
    table: &Table,
    roles: &Roles,
    mark: Mark,
    settings: &Settings,
    notes: &mut Vec<String>,
) -> Result<Body> {
    let stacked = settings.stacking != Stacking::None;
    let is_split = settings.split != Split::None;
    let by_measure = is_split && roles.measures.len() > 1;
    let zone = if roles.x_unit == Unit::Datetime { " (UTC)" } else { "" };
    let x = Axis::new(roles.x_unit, roles.x.map(|x| column_label(table, x) + zone), &settings.x);
    let measures = roles.measures.len();
    let by_key = by_measure && !has_two_axes(measures, mark, settings);
    let selector =
        Selector { settings, mark, measures, by_measure, by_key, window: x.window(&settings.x)?, x: &x };
    let mut reader = SeriesReader::new(table, roles);
    let selected = selector.select(&mut reader, notes);
    if settings.marks_anomalies() && roles.anomalies.is_empty() {
        notes.push("No anomalies are marked: add a column from series_decompose_anomalies().".to_owned());
    }

    let mut builder = Builder { table, roles, mark, settings, x, left_out: LeftOut::default() };
    let mut parts: Vec<Part> = Vec::new();
    for (index, one) in selected.into_iter().enumerate() {
        let key = if by_measure {
            one.measure
        } else if is_split {
            index
        } else {
            0
        };
        let at = parts.iter().position(|part| part.key == key).unwrap_or_else(|| {
            parts.push(Part { key, measures: Vec::new(), series: Vec::new(), loose: None });
            parts.len() - 1
        });
        parts[at].measures.push(one.measure);
        match one.is_loose {
            true => parts[at].loose = Some(builder.series(one)),
            false => parts[at].series.push(builder.series(one)),
        }
    }
    parts.sort_by_key(|part| part.key);
    builder.finish_values(&mut parts, &reader.categories, notes);
    notes.extend(builder.left_out.notes());
    if parts.iter().flat_map(|part| &part.series).flat_map(|series| &series.y).all(|y| y.is_nan()) {
        return Ok(empty("There are no values to draw."));
    }
    let bar_width = builder.fit_x(&parts)?;
    let panels = builder.panels(parts, by_measure)?;
    let mut plot = Plot { mark, stacked, x: builder.x, bar_width, panels };
    plot.add_labels();
    Ok(Body::Plot(plot))
}

impl Mark {
    pub(crate) fn has_bars(self) -> bool {
        matches!(self, Mark::Bar | Mark::Column)
    }

    /// Whether it is drawn from zero to its value.
    pub(crate) fn is_filled(self) -> bool {
        self.has_bars() || self == Mark::Area
    }
}

/// A plot has only two sides, so any other `ysplit=axes` gives panels.
fn has_two_axes(parts: usize, mark: Mark, settings: &Settings) -> bool {
    settings.split == Split::Axes && parts == 2 && mark != Mark::Bar && settings.stacking == Stacking::None
}

/// The series that share a y axis.
struct Part {
    key: usize,
    /// Of each series.
    measures: Vec<usize>,
    series: Vec<Series>,
    /// Anomalies of unnamed series. Their values are final, so they join `series` after its arithmetic.
    loose: Option<Series>,
}

struct Builder<'a> {
    table: &'a Table,
    roles: &'a Roles,
    mark: Mark,
    settings: &'a Settings,
    x: Axis,
    left_out: LeftOut,
}

impl Builder<'_> {
    fn series(&mut self, Selected { identity, mut points, is_loose, measure }: Selected) -> Series {
        let Identity { name, short_name, color } = identity;
        let added_up = arrange(&mut points, &self.x, self.settings.adds_up(), &mut self.left_out);
        self.left_out.added_up |= added_up && color != OTHER;
        if is_loose {
            let with_gap = |point: Point| [point, Point { y: f64::NAN, is_anomaly: false, ..point }];
            points = points.into_iter().flat_map(with_gap).collect();
        }
        let anomalies = (0..points.len()).filter(|&at| points[at].is_anomaly).collect();
        let (x, y) = points.iter().map(|point| (point.x, point.y)).unzip();
        let readings =
            points.iter().map(|point| Reading { instant: point.instant, value: point.y }).collect();
        let unit = self.roles.measures[measure].1;
        Series { name, short_name, color, x, y, base: None, secondary: false, anomalies, readings, unit }
    }

    /// Accumulates and stacks, labels the categories, and makes gaps of what the y axis cannot show.
    fn finish_values(&mut self, parts: &mut [Part], categories: &Distinct, notes: &mut Vec<String>) {
        let limits_bars = self.mark.has_bars() && self.x.unit == Unit::Category;
        let mut choose = |parts: &[Part]| {
            let series = parts.iter().enumerate().flat_map(|(axis, part)| repeat(axis).zip(&part.series));
            limits_bars.then(|| categories::with_longest_bars(categories.count(), series, notes))
        };
        // As shares, all the bars are equally long.
        let chosen_early = (self.settings.stacking == Stacking::Shares).then(|| choose(parts));
        for part in parts.iter_mut() {
            combine(&mut part.series, self.settings);
            part.series.extend(part.loose.take());
        }
        let kept = chosen_early.unwrap_or_else(|| choose(parts));
        for series in parts.iter_mut().flat_map(|part| &mut part.series) {
            kept.iter().for_each(|kept| categories::keep_only(series, kept));
            self.make_gaps(series);
        }
        let kept = kept.unwrap_or_else(|| (0..categories.count()).collect());
        self.x
            .set_categories(&kept.into_iter().map(|category| categories.label(category)).collect::<Vec<_>>());
    }

    /// An anomaly that a log axis cannot show becomes [`BELOW_AXIS`].
    fn make_gaps(&mut self, series: &mut Series) {
        let axis = Axis::new(Unit::Number, None, &self.settings.y);
        for (at, y) in series.y.iter_mut().enumerate().filter(|(_, y)| !axis.can_show(**y) && !y.is_nan()) {
            let is_too_low = axis.log && *y < 1.0;
            *y = f64::NAN;
            if !is_too_low {
                self.left_out.infinite += 1;
            } else if series.anomalies.binary_search(&at).is_ok() {
                self.left_out.moved_to_floor = true;
                *y = BELOW_AXIS;
            } else {
                self.left_out.not_positive += 1;
            }
        }
        series.anomalies.retain(|&at| !series.y[at].is_nan());
    }

    /// Sets the x axis' limits, and returns the width of the bars.
    fn fit_x(&mut self, parts: &[Part]) -> Result<f64> {
        let series = || parts.iter().flat_map(|part| &part.series);
        let mut extent =
            Extent::of(series().flat_map(|series| [series.x.first(), series.x.last()]).flatten().copied());
        let (step, margin) = if self.x.unit == Unit::Category {
            extent = Some(Extent(0.0, self.x.categories.len() as f64 - 1.0));
            (1.0, Margin::Fixed(0.5))
        } else if self.mark.has_bars() {
            let places = all_x(series());
            let steps = places.windows(2).map(|pair| self.x.linear(pair[1]) - self.x.linear(pair[0]));
            let step = Extent::of(steps).map(|Extent(least, _)| least);
            (step.unwrap_or(0.0), Margin::Fixed(0.6 * step.unwrap_or(0.0)))
        } else {
            (0.0, Margin::Share(if self.mark == Mark::Scatter { 0.03 } else { 0.0 }))
        };
        self.x.fit(extent, margin, &self.settings.x)?;
        let third = (self.x.linear(self.x.max) - self.x.linear(self.x.min)) / 3.0;
        Ok(BAR_FILL * if step > 0.0 { step.min(third) } else { third })
    }

    fn panels(&self, parts: Vec<Part>, by_measure: bool) -> Result<Vec<Panel>> {
        let count = parts.len();
        let on_two_axes = has_two_axes(count, self.mark, self.settings);
        let mut panels: Vec<Panel> = Vec::new();
        for Part { measures, mut series, .. } in parts {
            let mut columns: Vec<(usize, Unit)> =
                measures.iter().map(|&at| self.roles.measures[at]).collect();
            columns.dedup();
            let measure = (columns.len() == 1).then(|| column_label(self.table, columns[0].0));
            let own_name =
                if by_measure { measure.clone() } else { series.first().map(|one| one.name.clone()) };
            let (title, y_title) = match count {
                1 => (None, measure),
                _ if on_two_axes => (None, own_name),
                _ => (own_name, measure.filter(|_| !by_measure)),
            };
            let y = self.y_axis(&series, &columns, y_title)?;
            let values = series.iter_mut().flat_map(|one| &mut one.y);
            values.filter(|value| **value == BELOW_AXIS).for_each(|value| *value = y.min);
            match panels.first_mut().filter(|_| on_two_axes) {
                Some(panel) => {
                    series.iter_mut().for_each(|one| one.secondary = true);
                    panel.series.append(&mut series);
                    panel.y2 = Some(y);
                }
                None => panels.push(Panel { title, y, y2: None, series, labels: Vec::new() }),
            }
        }
        Ok(panels)
    }

    fn y_axis(&self, series: &[Series], columns: &[(usize, Unit)], title: Option<String>) -> Result<Axis> {
        let all_are = |unit| columns.iter().all(|(_, own)| *own == unit);
        let unit = match self.settings.stacking {
            Stacking::Shares => Unit::Percent,
            _ => [Unit::Integer, Unit::Timespan]
                .into_iter()
                .find(|unit| all_are(*unit))
                .unwrap_or(Unit::Number),
        };
        let mut axis = Axis::new(unit, title, &self.settings.y);
        let visible = series.iter().flat_map(|series| {
            let (from, to) = (
                series.x.partition_point(|x| *x < self.x.min),
                series.x.partition_point(|x| *x <= self.x.max),
            );
            Extent::of(series.y[from..to].iter().copied().filter(|y| *y != BELOW_AXIS))
        });
        let extent =
            Extent::of(visible.flat_map(|Extent(low, high)| [low, high])).map(|Extent(low, high)| {
                let is_filled = self.mark.is_filled();
                // A line's axis starts at zero too, unless that would flatten the line.
                let is_near_zero = low.abs().min(high.abs()) < 0.3 * low.abs().max(high.abs());
                match axis.log {
                    true if is_filled => Extent(low / 2.0, high),
                    false if is_filled || is_near_zero => Extent(low.min(0.0), high.max(0.0)),
                    _ => Extent(low, high),
                }
            });
        axis.fit(extent, Margin::Share(0.06), &self.settings.y)?;
        Ok(axis)
    }
}
