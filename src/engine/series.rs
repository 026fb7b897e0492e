//! The second half of `make-series`: lays each key's aggregated bins out as arrays.

use std::ops::Range;

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::functions::vector::{map, numbers};
use crate::keys::{ABSENT, Buckets, Groups};
use crate::runtime::Control;
use crate::types::{Batch, Column, ColumnBuilder, Dynamic, Scalar, Timespan, Type, Value};

/// Kusto's limit.
const MOST_POINTS: u64 = 1 << 20;

/// Evenly spaced bins, numbered from the one that begins at `origin`.
#[derive(Clone, Copy)]
pub enum Grid {
    /// Longs, datetimes or timespans.
    Whole {
        ty: Type,
        origin: i64,
        step: i64,
    },
    Real {
        origin: f64,
        step: f64,
    },
}

impl Grid {
    /// The number of each value's bin.
    pub fn bins(self, values: &Column) -> Result<Column> {
        match self {
            Grid::Whole { origin, step, .. } => {
                map(values, Type::Long, |value: i64| Some(value.checked_sub(origin)?.div_euclid(step)))
            }
            Grid::Real { origin, step } => map(values, Type::Long, |value: f64| {
                Some(((value - origin) / step).floor()).filter(|bin| bin.is_finite()).map(|bin| bin as i64)
            }),
        }
    }

    /// The number of the bin that holds `value`, and whether it begins there.
    pub fn locate(self, value: Value) -> Option<(i64, bool)> {
        match self {
            Grid::Whole { origin, step, .. } => {
                let distance = value.to_long()?.checked_sub(origin)?;
                Some((distance.div_euclid(step), distance % step == 0))
            }
            Grid::Real { origin, step } => {
                let steps = (value.to_real()? - origin) / step;
                steps.is_finite().then(|| (steps.floor() as i64, steps.fract() == 0.0))
            }
        }
    }

    fn starts(self, bins: Range<i64>) -> Dynamic {
        match self {
            Grid::Whole { ty, origin, step } => {
                let starts: Vec<i64> =
                    bins.map(|bin| origin.saturating_add(bin.saturating_mul(step))).collect();
                pack_whole(ty, &starts)
            }
            Grid::Real { origin, step } => {
                Dynamic::reals(&bins.map(|bin| origin + bin as f64 * step).collect::<Vec<_>>())
            }
        }
    }
}

fn pack_whole(ty: Type, items: &[i64]) -> Dynamic {
    match ty {
        Type::Datetime => Dynamic::datetimes(items),
        Type::Timespan => Dynamic::array(items.iter().map(|&ticks| Timespan(ticks))),
        _ => Dynamic::longs(items),
    }
}

/// Reads the keys, the bin's number and the aggregates. Yields the keys, an array per aggregate, and the axis.
pub struct SeriesLayout {
    pub grid: Grid,
    /// The first bin, and the one after the last. Without them, each series spans its own data.
    pub first: Option<i64>,
    pub end: Option<i64>,
    /// For each aggregate, the value of an empty bin.
    pub defaults: Vec<Scalar>,
    /// No input still gives one row.
    pub is_nonempty: bool,
}

impl SeriesLayout {
    /// Refuses bounds that are too far apart.
    pub fn check(&self) -> Result<()> {
        self.span(std::iter::empty()).map(drop)
    }

    pub fn arrange(&self, input: &Batch, control: &Control) -> Result<Batch> {
        let (keys, rest) = input.columns().split_at(input.columns().len() - self.defaults.len() - 1);
        let bins = numbers::<i64>(&rest[0])?;
        let mut groups = Groups::new(&keys.iter().map(Column::ty).collect::<Vec<_>>());
        let mut owners = groups.assign(keys, input.rows());
        let allowed = self.first.unwrap_or(i64::MIN)..self.end.unwrap_or(i64::MAX);
        for (owner, bin) in owners.iter_mut().zip(&bins) {
            if !bin.is_some_and(|bin| allowed.contains(bin)) {
                *owner = ABSENT;
            }
        }
        let buckets = Buckets::new(&owners, groups.len());
        let mut series: Vec<&[u32]> = (0..groups.len()).map(|group| buckets.rows(group)).collect();
        series.retain(|rows| !rows.is_empty());

        let leaders = series.iter().map(|rows| rows[0]).collect();
        let mut columns: Vec<Column> = keys.iter().map(|key| key.take(&leaders).compact()).collect();
        if series.is_empty() && self.is_nonempty {
            series.push(&[]);
            columns = keys.iter().map(|key| Column::nulls(key.ty(), 1)).collect();
        }

        let bins = &bins.values()[..];
        let spans = series.iter().map(|rows| self.span(rows.iter().map(|&row| bins[row as usize])));
        let spans: Vec<Range<i64>> = spans.collect::<Result<_>>()?;
        let points: usize = spans.iter().map(length).sum();
        control.ensure_room(points.saturating_mul(8 * rest.len()))?;
        for (values, default) in rest[1..].iter().zip(&self.defaults) {
            let values = values.convert(default.ty()).flatten();
            let mut arrays = ColumnBuilder::with_capacity(Type::Dynamic, series.len());
            for (rows, span) in series.iter().zip(&spans) {
                control.check()?;
                let places =
                    rows.iter().map(|&row| (bins[row as usize].abs_diff(span.start) as usize, row as usize));
                arrays.push(scatter(&values, places, length(span), default.value()));
            }
            columns.push(arrays.finish());
        }
        columns.push(self.axes(&spans, control)?);
        Ok(Batch::new(columns, series.len()))
    }

    fn span(&self, bins: impl Iterator<Item = i64> + Clone) -> Result<Range<i64>> {
        let first = self.first.or_else(|| bins.clone().min());
        let end = self.end.or_else(|| Some(bins.max()? + 1));
        let span = first.zip(end).map_or(0..0, |(first, end)| first..end.max(first));
        match span.end.abs_diff(span.start) {
            ..=MOST_POINTS => Ok(span),
            points => Err(Error::execution(format!(
                "`make-series` would make a series of {points} points, and the limit is {MOST_POINTS}"
            ))
            .hint("use a larger `step`, or narrow the axis with `from` and `to`")),
        }
    }

    /// Series with the same span share one array.
    fn axes(&self, spans: &[Range<i64>], control: &Control) -> Result<Column> {
        let (mut axes, mut known) = (ColumnBuilder::new(Type::Dynamic), HashMap::default());
        let mut codes = Vec::with_capacity(spans.len());
        for span in spans {
            control.check()?;
            codes.push(*known.entry(span).or_insert_with(|| {
                axes.push(self.grid.starts(span.clone()));
                axes.len() as u32 - 1
            }));
        }
        Ok(axes.finish().take(&codes.into()))
    }
}

fn length(span: &Range<i64>) -> usize {
    span.end.abs_diff(span.start) as usize
}

/// An array of `default`, but for `places`: positions in it, each with a row of the flat column `values`.
fn scatter(
    values: &Column,
    places: impl ExactSizeIterator<Item = (usize, usize)> + Clone,
    length: usize,
    default: Value,
) -> Dynamic {
    let has_nulls = (default.is_null() && places.len() < length)
        || (values.values().validity())
            .is_some_and(|validity| places.clone().any(|(_, row)| !validity.get_bit(row)));
    if !has_nulls && let Some(reals) = values.numbers::<f64>() {
        Dynamic::reals(&fill(default.to_real().unwrap_or(0.0), length, places, |row| reals.value(row)))
    } else if !has_nulls && let Some(longs) = values.numbers::<i64>() {
        pack_whole(values.ty(), &fill(default.to_long().unwrap_or(0), length, places, |row| longs.value(row)))
    } else {
        Dynamic::array(fill(default, length, places, |row| values.get(row)))
    }
}

fn fill<T: Clone>(
    default: T,
    length: usize,
    places: impl Iterator<Item = (usize, usize)>,
    read: impl Fn(usize) -> T,
) -> Vec<T> {
    let mut items = vec![default; length];
    places.for_each(|(position, row)| items[position] = read(row));
    items
}
