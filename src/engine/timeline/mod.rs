//! What the plugins over a timeline share: its bins, its events in order, and the table that reports on them.

pub mod activity;
pub mod rolling;
pub mod sequences;

use crate::error::{Error, Result};
use crate::functions::calendar::{MonthRuns, Periods, Weeks};
use crate::keys::{Buckets, Groups};
use crate::runtime::Control;
use crate::types::{Batch, Column, ColumnBuilder, Datetime, Timespan, Type, Value};

/// A real timeline is counted in millionths, so that a bin of 0.1 is exact.
const REAL_SCALE: f64 = 1e6;
/// Far enough inside a long that adding a few points and lengths cannot overflow.
const FARTHEST: i64 = i64::MAX / 2;

/// A real's millionths, if they are whole but for the error of a few operations on floats.
pub fn whole_ticks(real: f64) -> Option<f64> {
    let scaled = real * REAL_SCALE;
    ((scaled - scaled.round()).abs() <= 4.0 * f64::EPSILON * scaled.abs()).then(|| scaled.round())
}

/// A point or a length on a timeline of any type, as an integer. `None` for null.
pub fn ticks(value: Value, timeline: Type) -> Result<Option<i64>> {
    let ticks = match timeline {
        Type::Real | Type::Decimal => value.to_real().filter(|real| !real.is_nan()).map(|real| {
            // Rounding up could carry a point into the next bin.
            whole_ticks(real).unwrap_or_else(|| (real * REAL_SCALE).floor()) as i64
        }),
        _ => value.to_long(),
    };
    match ticks {
        Some(ticks) if !(-FARTHEST..FARTHEST).contains(&ticks) => {
            Err(Error::execution(format!("{value} is too large for a timeline"))
                .hint("convert it to a datetime, or to a larger unit"))
        }
        ticks => Ok(ticks),
    }
}

/// The reverse of [`ticks`].
fn value_at(ticks: i64, ty: Type) -> Value<'static> {
    match ty {
        Type::Real | Type::Decimal => Value::Real(ticks as f64 / REAL_SCALE),
        Type::Datetime => Datetime::from_ticks(ticks).map_or(Value::Null, Value::Datetime),
        Type::Timespan => Value::Timespan(Timespan(ticks)),
        _ => Value::Long(ticks),
    }
}

#[derive(Clone, Copy)]
pub enum Bins {
    /// The size is more than zero.
    Fixed {
        origin: i64,
        size: i64,
    },
    Weeks,
    Months(i64),
}

impl Bins {
    pub fn number(self, ticks: i64) -> i64 {
        match self {
            Bins::Fixed { origin, size } => (ticks - origin).div_euclid(size),
            Bins::Weeks => Weeks.number(ticks),
            Bins::Months(months) => MonthRuns(months).number(ticks),
        }
    }

    fn start(self, number: i64) -> Option<i64> {
        match self {
            Bins::Fixed { origin, size } => number.checked_mul(size)?.checked_add(origin),
            Bins::Weeks => Weeks.start(number),
            Bins::Months(months) => MonthRuns(months).start(number),
        }
    }

    /// How many whole bins fit in a length, and at least one. A month counts as 30 days, and a year as 365.
    pub fn within(self, length: i64) -> i64 {
        let size = match self {
            Bins::Fixed { size, .. } => size,
            Bins::Weeks => 7 * Timespan::DAY,
            Bins::Months(months) => months * 365 / 12 * Timespan::DAY,
        };
        (length / size).max(1)
    }
}

/// The part of a timeline that is analysed, with both its ends, and how it is divided.
#[derive(Clone, Copy)]
pub struct Timeline {
    pub ty: Type,
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub bins: Bins,
}

impl Timeline {
    fn has(&self, event: &Event) -> bool {
        self.start.is_none_or(|start| start <= event.time)
    }

    fn bin(&self, event: &Event) -> i64 {
        self.bins.number(event.time)
    }

    fn label(&self, bin: i64) -> Value<'static> {
        self.bins.start(bin).map_or(Value::Null, |ticks| value_at(ticks, self.ty))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    id: u32,
    time: i64,
    row: u32,
}

/// Each id's events, out of a slice's.
fn by_id(events: &[Event]) -> impl Iterator<Item = &[Event]> {
    events.chunk_by(|a, b| a.id == b.id)
}

/// The rows up to the timeline's end, in a slice for each combination of the dimensions' values.
pub struct Events<'a> {
    timeline: Timeline,
    /// The plugin's own inputs.
    extras: &'a [Column],
    ids: &'a Column,
    /// In order of first appearance. Each is sorted by id, time and row.
    slices: Vec<Vec<Event>>,
    /// With a row per slice.
    dimensions: Vec<Column>,
    /// The bin of the timeline's end, or else of the latest event.
    last_bin: i64,
    control: &'a Control,
}

impl<'a> Events<'a> {
    /// The columns are the time, the id, this many dimensions, and the extras.
    pub fn read(
        rows: &'a Batch,
        dimensions: usize,
        timeline: Timeline,
        control: &'a Control,
    ) -> Result<Self> {
        control.ensure_room(40 * rows.rows())?;
        let (times, ids) = (&rows.columns()[0], &rows.columns()[1]);
        let (dimensions, extras) = rows.columns()[2..].split_at(dimensions);
        let id_numbers = Groups::new(&[ids.ty()]).assign(std::slice::from_ref(ids), rows.rows());
        let mut groups = Groups::new(&dimensions.iter().map(Column::ty).collect::<Vec<_>>());
        let members = Buckets::new(&groups.assign(dimensions, rows.rows()), groups.len());
        let (mut slices, mut latest) = (Vec::with_capacity(groups.len()), None);
        for slice in 0..groups.len() {
            control.check()?;
            let mut events = Vec::with_capacity(members.rows(slice).len());
            for &row in members.rows(slice) {
                let time = ticks(times.get(row as usize), timeline.ty)?;
                let time = time.filter(|&time| timeline.end.is_none_or(|end| time <= end));
                latest = latest.max(time);
                events.extend(time.map(|time| Event { id: id_numbers[row as usize], time, row }));
            }
            events.sort_unstable();
            slices.push(events);
        }
        let last_bin = timeline.end.or(latest).map_or(0, |end| timeline.bins.number(end));
        Ok(Events { timeline, extras, ids, slices, dimensions: groups.into_keys(), last_bin, control })
    }

    /// Forgets what happened before the timeline's start.
    fn since_start(mut self) -> Self {
        self.slices.iter_mut().for_each(|events| events.retain(|event| self.timeline.has(event)));
        self
    }

    /// The rows that `write` adds for each slice. The dimensions go in after the first `leading` columns.
    fn report(
        &self,
        leading: usize,
        types: &[Type],
        mut write: impl FnMut(&[Event], &mut Report) -> Result<()>,
    ) -> Result<Batch> {
        let columns = types.iter().map(|&ty| ColumnBuilder::new(ty)).collect();
        let mut report = Report { columns, rows: 0, control: self.control };
        let mut owners = Vec::new();
        for (events, slice) in self.slices.iter().zip(0u32..) {
            self.control.check()?;
            write(events, &mut report)?;
            owners.resize(report.rows, slice);
        }
        let mut columns: Vec<Column> = report.columns.into_iter().map(ColumnBuilder::finish).collect();
        let owners = owners.into();
        columns.splice(leading..leading, self.dimensions.iter().map(|values| values.take(&owners)));
        Ok(Batch::new(columns, report.rows))
    }
}

struct Report<'a> {
    columns: Vec<ColumnBuilder>,
    rows: usize,
    control: &'a Control,
}

impl Report<'_> {
    fn add<'v>(&mut self, cells: impl IntoIterator<Item = Value<'v>>) -> Result<()> {
        self.columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
        self.rows += 1;
        self.control.ensure_room(self.rows * 16 * (self.columns.len() + 1))
    }
}

/// A plugin's work: from the events, and the types of the result's columns other than the dimensions.
pub trait Analysis: Fn(Events, &[Type]) -> Result<Batch> + Send + Sync + 'static {}

impl<F: Fn(Events, &[Type]) -> Result<Batch> + Send + Sync + 'static> Analysis for F {}
