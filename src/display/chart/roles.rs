//! Decides which columns are the x axis, the measures and the names of the series.

use std::collections::BTreeSet;

use super::codes::holds_codes;
use super::settings::{Settings, Visualization};
use super::{Mark, Unit};
use crate::error::{Error, Result};
use crate::types::{Datetime, Provenance, Table, Type, Value};

/// A guess from the data reads this many values.
const SAMPLE: usize = 10_000;

/// Columns are positions in the table.
pub struct Roles {
    /// Without one, points are numbered from 0.
    pub x: Option<usize>,
    pub x_unit: Unit,
    /// Each with its unit. There is at least one.
    pub measures: Vec<(usize, Unit)>,
    pub series: Vec<usize>,
    /// The first flags points of the first measure, and so on.
    pub anomalies: Vec<usize>,
    /// Each row holds a whole series, as `make-series` leaves it.
    pub in_arrays: bool,
}

/// What a column holds.
#[derive(Clone, Copy)]
struct Shape {
    /// Of the items, in arrays. `None` for bags, nested arrays and dynamic columns without a value.
    unit: Option<Unit>,
    is_array: bool,
}

impl Shape {
    fn of(table: &Table, column: usize) -> Shape {
        let ty = table.schema[column].ty;
        if ty != Type::Dynamic {
            return Shape { unit: unit_of(ty), is_array: false };
        }
        let is_array = table.cells(column).find(|cell| !cell.is_null()).and_then(Value::as_array).is_some();
        let mut units = values(table, column).filter(|value| !value.is_null()).take(SAMPLE).map(|value| {
            // JSON has only text for dates.
            let is_date =
                matches!(value, Value::String(text) if text.contains('-') && Datetime::parse(text).is_some());
            if is_date { Some(Unit::Datetime) } else { unit_of(value.ty()) }
        });
        let unit = match units.next().flatten() {
            Some(Unit::Integer) if units.any(|unit| unit == Some(Unit::Number)) => Some(Unit::Number),
            unit => unit,
        };
        Shape { unit, is_array }
    }

    fn is_number(self) -> bool {
        matches!(self.unit, Some(Unit::Number | Unit::Integer))
    }

    fn is_measurable(self) -> bool {
        self.is_number() || self.is(Unit::Timespan)
    }

    fn is(self, unit: Unit) -> bool {
        self.unit == Some(unit)
    }
}

fn unit_of(ty: Type) -> Option<Unit> {
    Some(match ty {
        Type::Int | Type::Long => Unit::Integer,
        Type::Real | Type::Decimal => Unit::Number,
        Type::Datetime => Unit::Datetime,
        Type::Timespan => Unit::Timespan,
        Type::Bool | Type::Guid | Type::String => Unit::Category,
        Type::Dynamic | Type::Unknown => return None,
    })
}

/// An array's items, or else the value itself.
pub fn items(cell: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let array = cell.as_array();
    array.into_iter().flat_map(|array| array.iter()).chain(array.is_none().then_some(cell))
}

/// A column's values, with arrays unrolled.
pub fn values(table: &Table, column: usize) -> impl Iterator<Item = Value<'_>> {
    table.cells(column).flat_map(items)
}

struct Chooser<'a> {
    table: &'a Table,
    settings: &'a Settings,
    shapes: Vec<Shape>,
    in_arrays: bool,
    /// The columns that have no role yet.
    free: Vec<usize>,
    /// The `by` keys, if there is an aggregate to draw. They place and name points, and are not measured.
    keys: Vec<usize>,
}

impl Roles {
    pub fn choose(table: &Table, settings: &Settings) -> Result<Roles> {
        let mut chooser = Chooser::new(table, settings);
        let x = settings.x_column.or_else(|| chooser.guess_x());
        chooser.free.retain(|&column| Some(column) != x);
        let mut x_unit = x.map_or(Ok(Unit::Integer), |x| chooser.x_unit(x))?;
        let mut measures = chooser.measures()?;
        if x_unit == Unit::Integer
            && settings.allows_codes()
            && x.is_some_and(|x| holds_codes(table, x, measures[0].0))
        {
            x_unit = Unit::Category;
        }
        let anomalies = chooser.anomalies(&mut measures)?;
        let series =
            if settings.series.is_empty() { chooser.guess_series(x) } else { settings.series.clone() };
        Ok(Roles { x, x_unit, measures, series, anomalies, in_arrays: chooser.in_arrays })
    }
}

impl<'a> Chooser<'a> {
    fn new(table: &'a Table, settings: &'a Settings) -> Chooser<'a> {
        let shapes: Vec<Shape> = (0..table.schema.len()).map(|column| Shape::of(table, column)).collect();
        let has_times =
            |is_array| shapes.iter().any(|shape| shape.is_array == is_array && shape.is(Unit::Datetime));
        let has_numbers =
            |is_array| shapes.iter().any(|shape| shape.is_array == is_array && shape.is_number());
        let in_arrays = match settings.x_column.or(settings.y_columns.first().copied()) {
            _ if settings.visualization == Visualization::Pie => false,
            Some(named) => shapes[named].is_array,
            None => has_numbers(true) && (has_times(true) || !has_times(false) || !has_numbers(false)),
        };
        let named = [&settings.y_columns, &settings.series, &settings.anomaly_columns];
        let free =
            (0..shapes.len()).filter(|column| !named.iter().any(|named| named.contains(column))).collect();
        let made_as = |provenance| {
            (0..shapes.len()).filter(move |&column| table.schema[column].provenance == provenance)
        };
        let has_aggregate = made_as(Provenance::Aggregate).any(|column| {
            let shape = shapes[column];
            shape.is_measurable()
                && shape.is_array == in_arrays
                && settings.x_column != Some(column)
                && !settings.series.contains(&column)
                && !settings.anomaly_columns.contains(&column)
        });
        let keys = made_as(Provenance::Key).filter(|_| has_aggregate).collect();
        Chooser { table, settings, shapes, in_arrays, free, keys }
    }

    /// The free columns that could give a point's coordinate, and that pass the test.
    fn candidates(&self, test: impl Fn(Shape) -> bool) -> Vec<usize> {
        let fits = |shape: Shape| shape.unit.is_some() && shape.is_array == self.in_arrays && test(shape);
        self.free.iter().copied().filter(|&column| fits(self.shapes[column])).collect()
    }

    fn possible_measures(&self, test: impl Fn(Shape) -> bool) -> Vec<usize> {
        self.candidates(test).into_iter().filter(|column| !self.keys.contains(column)).collect()
    }

    fn guess_x(&self) -> Option<usize> {
        let first_of = |unit| self.candidates(|shape| shape.is(unit)).first().copied();
        // The only thing to measure cannot be the x axis.
        let measurable = self.possible_measures(Shape::is_measurable);
        let is_spare = |column: &usize| !self.settings.y_columns.is_empty() || measurable != [*column];
        let time = first_of(Unit::Datetime).or(first_of(Unit::Timespan).filter(is_spare));
        if time.is_some() && (self.in_arrays || self.settings.is_about_time()) {
            return time;
        }
        let mut numbers = self.candidates(Shape::is_number).into_iter().filter(is_spare);
        let first = self.candidates(|_| true).into_iter().find(is_spare)?;
        if self.in_arrays && !self.shapes[first].is(Unit::Category) {
            // `make-series` puts its axis after the measures.
            let key = numbers.clone().find(|column| self.keys.contains(column));
            return key.or_else(|| numbers.find(|&column| self.is_evenly_spaced(column))).or(Some(first));
        }
        if !self.shapes[first].is(Unit::Category) {
            // In `by Status, bin(Time, 1h)`, the codes name series as text would.
            let time = time.filter(|time| self.keys.contains(time) && self.shapes[*time].is(Unit::Datetime));
            return time.filter(|_| self.shapes[first].is_number() && self.repeats(first)).or(Some(first));
        }
        let continuous = match self.settings.visualization {
            Visualization::Plot(Mark::Scatter) => time.or(numbers.next()),
            Visualization::Plot(Mark::Line | Mark::Area) if self.repeats(first) => time.or(numbers.next()),
            Visualization::Plot(Mark::Line | Mark::Area) => first_of(Unit::Datetime),
            Visualization::Plot(_) if self.repeats(first) => first_of(Unit::Datetime),
            _ => None,
        };
        continuous.or(Some(first))
    }

    fn repeats(&self, column: usize) -> bool {
        let mut seen = BTreeSet::new();
        !self.table.cells(column).take(SAMPLE).all(|cell| seen.insert(cell.key()))
    }

    fn is_evenly_spaced(&self, column: usize) -> bool {
        let numbers = self.table.cells(column).find_map(Value::as_array).map(|array| array.to_reals());
        let Some(numbers @ [first, second, ..]) = numbers.as_deref() else { return false };
        let step = second - first;
        numbers.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() < 1e-6 * step)
    }

    fn x_unit(&self, column: usize) -> Result<Unit> {
        let unusable = || self.unusable(column, "cannot be an axis", "pick a field of it, or use tostring()");
        self.shapes[column].unit.ok_or_else(unusable)
    }

    fn measures(&self) -> Result<Vec<(usize, Unit)>> {
        let choices = [
            self.settings.y_columns.clone(),
            self.possible_measures(Shape::is_number),
            self.possible_measures(|shape| shape.is(Unit::Timespan)),
        ];
        let Some(columns) = choices.into_iter().find(|columns| !columns.is_empty()) else {
            return Err(Error::translation(format!(
                "`render {}` needs a numeric column to draw",
                self.settings.name
            ))
            .hint("count rows with `summarize count() by ...`, or convert text with todouble()"));
        };
        columns.into_iter().map(|column| Ok((column, self.measure_unit(column)?))).collect()
    }

    fn measure_unit(&self, column: usize) -> Result<Unit> {
        match self.shapes[column] {
            Shape { is_array, .. } if is_array != self.in_arrays => {
                let problem = if is_array {
                    "holds arrays, unlike the x axis"
                } else {
                    "holds no arrays, unlike the x axis"
                };
                Err(self.unusable(column, problem, "turn arrays into rows with `mv-expand`"))
            }
            Shape { unit: Some(unit @ (Unit::Number | Unit::Integer | Unit::Timespan)), .. } => Ok(unit),
            Shape { unit: None, is_array: true } => Ok(Unit::Number),
            _ => Err(self.unusable(column, "is not numeric", "convert it with todouble()")),
        }
    }

    /// Unless they are named, these are the later measures that hold only -1, 0 and 1.
    fn anomalies(&self, measures: &mut Vec<(usize, Unit)>) -> Result<Vec<usize>> {
        let named = &self.settings.anomaly_columns;
        if !self.settings.marks_anomalies() {
            return Ok(Vec::new());
        }
        if !named.is_empty() {
            return named.iter().map(|&column| self.flag_column(column)).collect();
        }
        let is_flag = |value: Value| value.as_real().is_none_or(|flag| [-1.0, 0.0, 1.0].contains(&flag));
        let flags = measures.extract_if(1.., |(column, unit)| {
            *unit != Unit::Timespan && values(self.table, *column).all(is_flag)
        });
        Ok(flags.map(|(column, _)| column).collect())
    }

    fn flag_column(&self, column: usize) -> Result<usize> {
        if self.in_arrays || self.table.schema[column].ty != Type::Bool {
            self.measure_unit(column)?;
        }
        Ok(column)
    }

    fn guess_series(&self, x: Option<usize>) -> Vec<usize> {
        // The keys of `make-series ... by` come before its arrays, and may have any type.
        let first_array = self.shapes.iter().position(|shape| shape.is_array).filter(|_| self.in_arrays);
        let names_series = |&column: &usize| {
            let shape = self.shapes[column];
            let is_key = self.keys.contains(&column) || first_array.is_some_and(|first| column < first);
            !shape.is_array && shape.unit.is_some() && (is_key || shape.is(Unit::Category))
        };
        let mut series: Vec<usize> = Vec::new();
        for column in self.free.iter().copied().filter(names_series) {
            let mut earlier = x.iter().chain(&series);
            if !(self.keys.contains(&column) && earlier.any(|&other| self.is_copy(column, other))) {
                series.push(column);
            }
        }
        series
    }

    /// Whether `column` says nothing that `other` does not, as a join's second copy of its key.
    fn is_copy(&self, column: usize, other: usize) -> bool {
        let mut pairs = self.table.cells(column).zip(self.table.cells(other));
        pairs.all(|(copy, original)| copy.is_empty() || copy.key() == original.key())
    }

    fn unusable(&self, column: usize, problem: &str, hint: &str) -> Error {
        let name = &self.table.schema[column].name;
        Error::translation(format!("`render {}`: column `{name}` {problem}", self.settings.name)).hint(hint)
    }
}
