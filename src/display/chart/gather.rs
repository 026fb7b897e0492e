//! Reads a table's rows into series of points.

use std::iter::repeat;
use std::mem::replace;

use foldhash::HashMap;

use super::Unit;
use super::roles::{Roles, items, values};
use crate::display::words::{Excerpt, label, seconds};
use crate::error::inert;
use crate::types::{Batch, Datetime, Table, Value};

/// A value as a place on a continuous axis, or NaN.
#[inline]
pub fn number(value: Value) -> f64 {
    match value {
        Value::Real(real) => real,
        Value::Long(long) => long as f64,
        Value::Bool(flag) => f64::from(flag),
        _ => value.as_real().or(seconds(value)).unwrap_or(f64::NAN),
    }
}

pub fn column_label(table: &Table, column: usize) -> String {
    label(Value::String(&table.schema[column].name))
}

pub fn column_names<'t>(table: &'t Table, columns: &[usize]) -> Vec<&'t str> {
    columns.iter().map(|&column| &*table.schema[column].name).collect()
}

/// Numbers the distinct combinations of values as they first appear.
#[derive(Default)]
pub struct Distinct<'a> {
    numbers: HashMap<Vec<u8>, usize>,
    key: Vec<u8>,
    members: Vec<Vec<Value<'a>>>,
}

impl<'a> Distinct<'a> {
    /// Also returns each row's number.
    pub fn of_rows(table: &'a Table, columns: &[usize]) -> (Distinct<'a>, Vec<usize>) {
        let mut distinct = Distinct::default();
        if columns.is_empty() {
            let only = distinct.number([].into_iter());
            return (distinct, vec![only; table.row_count()]);
        }
        let mut numbers = Vec::with_capacity(table.row_count());
        for batch in &table.batches {
            for row in 0..batch.rows() {
                numbers.push(distinct.number(columns.iter().map(|&column| batch.columns()[column].get(row))));
            }
        }
        (distinct, numbers)
    }

    fn number(&mut self, values: impl Iterator<Item = Value<'a>> + Clone) -> usize {
        self.key.clear();
        for value in values.clone() {
            if value.is_empty() { Value::Null } else { value }.write_key(&mut self.key);
        }
        self.numbers.get(&self.key).copied().unwrap_or_else(|| {
            self.numbers.insert(self.key.clone(), self.members.len());
            self.members.push(values.collect());
            self.members.len() - 1
        })
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// Long, so that it can be abbreviated together with the others.
    pub fn label(&self, number: usize) -> String {
        // Command lines often differ only far from their start.
        const MOST_CHARS: usize = 4000;
        let long_label = |&value: &Value| match value.is_empty() {
            true => label(value),
            false => inert(&Excerpt::of(value, MOST_CHARS).text).into_owned(),
        };
        self.members[number].iter().map(long_label).collect::<Vec<_>>().join(", ")
    }
}

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub is_anomaly: bool,
    /// The x on a datetime axis.
    pub instant: Option<Datetime>,
}

/// Reads one series at a time, so that those that are not drawn never fill memory together.
///
/// A series is a measure of a group, and a group is the rows with one value of [`Roles::series`].
pub struct SeriesReader<'a> {
    table: &'a Table,
    roles: &'a Roles,
    keys: Distinct<'a>,
    /// Each group's number in `keys`, and its rows.
    groups: Vec<(usize, Vec<usize>)>,
    /// Each batch with the number of its first row.
    batches: Vec<(usize, &'a Batch)>,
    /// The values that a category axis counts.
    pub categories: Distinct<'a>,
}

impl<'a> SeriesReader<'a> {
    pub fn new(table: &'a Table, roles: &'a Roles) -> Self {
        let (keys, row_keys) = Distinct::of_rows(table, &roles.series);
        let mut groups = Vec::new();
        for (row, key) in row_keys.into_iter().enumerate() {
            // Rows of arrays are never joined into one line, even if their keys are equal.
            match groups.get_mut(key).filter(|_| !roles.in_arrays) {
                Some((_, rows)) => Vec::push(rows, row),
                None => groups.push((key, vec![row])),
            }
        }
        let starts = table.batches.iter().scan(0, |row, batch| Some(replace(row, *row + batch.rows())));
        let batches = starts.zip(&table.batches).collect();
        let mut categories = Distinct::default();
        // Categories keep the table's order, whichever series are drawn.
        if let (Some(x), Unit::Category) = (roles.x, roles.x_unit) {
            values(table, x).for_each(|value| _ = categories.number([value].into_iter()));
        }
        SeriesReader { table, roles, keys, groups, batches, categories }
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    /// The names of the columns whose values name the series.
    pub fn key_columns(&self) -> Vec<&str> {
        column_names(self.table, &self.roles.series)
    }

    /// The measure is part of the name if `with_measure`, or if nothing else would be.
    pub fn name(&self, group: usize, measure: usize, with_measure: bool) -> String {
        let key = Some(self.keys.label(self.groups[group].0)).filter(|key| !key.is_empty());
        let row = (self.groups.len() > self.keys.count()).then(|| format!("row {}", group + 1));
        let measure = (with_measure || (key.is_none() && row.is_none()))
            .then(|| column_label(self.table, self.roles.measures[measure].0));
        [key, row, measure].into_iter().flatten().collect::<Vec<_>>().join(": ")
    }

    /// In the table's order. `measure` is a position in [`Roles::measures`].
    pub fn points(&mut self, group: usize, measure: usize) -> Vec<Point> {
        let (roles, categories) = (self.roles, &mut self.categories);
        let mut place = |value: Value<'a>| match (roles.x_unit, value) {
            (Unit::Category, _) => (categories.number([value].into_iter()) as f64, None),
            (Unit::Datetime, Value::String(_) | Value::Datetime(_)) => {
                let instant = value.to_datetime();
                (instant.map_or(f64::NAN, |x| number(Value::Datetime(x))), instant)
            }
            _ => (number(value), None),
        };
        let is_set = |flag: Value| number(flag).abs() > 0.0;
        let mut points = Vec::new();
        for &row in &self.groups[group].1 {
            let (start, batch) = self.batches[self.batches.partition_point(|(start, _)| *start <= row) - 1];
            let cell = |column: usize| batch.columns()[column].get(row - start);
            let (x, y) = (roles.x.map(cell), cell(roles.measures[measure].0));
            let flag = roles.anomalies.get(measure).copied().map(cell);
            if !roles.in_arrays {
                let (x, instant) = x.map_or((row as f64, None), &mut place);
                points.push(Point { x, y: number(y), is_anomaly: flag.is_some_and(is_set), instant });
                continue;
            }
            let mut xs = x.map(items);
            let flags = flag.into_iter().flat_map(items).map(is_set).chain(repeat(false));
            for (index, (y, is_anomaly)) in items(y).zip(flags).enumerate() {
                let (x, instant) = xs
                    .as_mut()
                    .map_or((index as f64, None), |xs| xs.next().map_or((f64::NAN, None), &mut place));
                points.push(Point { x, y: number(y), is_anomaly, instant });
            }
        }
        points
    }
}
