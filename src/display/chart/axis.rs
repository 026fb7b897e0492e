//! Chooses an axis' limits.

use std::ops::RangeInclusive;

use super::abbreviate::abbreviate_to;
use super::categories::MOST_CATEGORIES;
use super::gather::number;
use super::settings::AxisSettings;
use super::{Axis, LONGEST_NAME, LONGEST_SHORT_NAME, Unit};
use crate::display::words::label;
use crate::error::{Error, Result};
use crate::types::{Datetime, Scalar, Value};

/// Beyond this, the length of an axis would overflow.
pub const LARGEST: f64 = 1e300;

/// The least and the greatest of some values, NaN aside.
#[derive(Clone, Copy)]
pub struct Extent(pub f64, pub f64);

impl Extent {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Extent> {
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for value in values {
            (low, high) = (low.min(value), high.max(value));
        }
        (low <= high).then_some(Extent(low, high))
    }
}

/// The room beyond the data.
#[derive(Clone, Copy)]
pub enum Margin {
    /// In the axis' own units, or in powers of ten on a log axis.
    Fixed(f64),
    /// A share of the data's span. It never carries the axis across zero.
    Share(f64),
}

impl Axis {
    /// An axis with no limits yet.
    pub(super) fn new(unit: Unit, title: Option<String>, settings: &AxisSettings) -> Axis {
        let title = settings.title.clone().or(title).filter(|title| !title.is_empty());
        let log = settings.log && !matches!(unit, Unit::Category | Unit::Datetime);
        Axis { title, unit, log, min: 0.0, max: 1.0, categories: Vec::new(), ticks: Vec::new() }
    }

    /// The value on a scale where equal steps look equal.
    #[inline]
    pub(crate) fn linear(&self, value: f64) -> f64 {
        if self.log { value.log10() } else { value }
    }

    pub(crate) fn holds(&self, value: f64) -> bool {
        value >= self.min && value <= self.max
    }

    /// How far along the axis the value lies, from 0 to 1.
    pub(super) fn share(&self, value: f64) -> f64 {
        (self.linear(value) - self.linear(self.min)) / (self.linear(self.max) - self.linear(self.min))
    }

    pub(super) fn set_categories(&mut self, names: &[String]) {
        // Only a line or a scatter chart has more, and comparing them all would take long.
        const MOST_COMPARED: usize = 1000;
        self.categories = match names.len() {
            ..=MOST_COMPARED => abbreviate_to(names, LONGEST_NAME),
            _ => names.iter().map(|name| label(Value::String(name))).collect(),
        };
        let named = self.categories.iter().enumerate().step_by(names.len().div_ceil(MOST_CATEGORIES).max(1));
        let (places, names): (Vec<usize>, Vec<&String>) = named.unzip();
        self.ticks = places.into_iter().zip(abbreviate_to(&names, LONGEST_SHORT_NAME)).collect();
    }

    pub(super) fn can_show(&self, value: f64) -> bool {
        value.abs() <= LARGEST && (!self.log || value >= 1.0 / LARGEST)
    }

    /// The part of the linear scale that the query's limits leave.
    pub(super) fn window(&self, settings: &AxisSettings) -> Result<RangeInclusive<f64>> {
        let min = self.limit(settings, "min", &settings.min)?.unwrap_or(f64::NEG_INFINITY);
        Ok(min..=self.limit(settings, "max", &settings.max)?.unwrap_or(f64::INFINITY))
    }

    pub(super) fn fit(
        &mut self,
        data: Option<Extent>,
        margin: Margin,
        settings: &AxisSettings,
    ) -> Result<()> {
        let min = self.limit(settings, "min", &settings.min)?;
        let max = self.limit(settings, "max", &settings.max)?;
        if min.zip(max).is_some_and(|(min, max)| max - min < 1.0 / LARGEST) {
            return Err(Error::translation(format!("`{0}min` must be less than `{0}max`", settings.letter)));
        }
        let Extent(low, high) =
            data.map_or(Extent(0.0, 1.0), |data| Extent(self.linear(data.0), self.linear(data.1)));
        let low = min.unwrap_or(low.min(max.unwrap_or(low)));
        let high = max.unwrap_or(high.max(low));
        let size = low.abs().max(high.abs());
        // Floating point cannot place ticks on a shorter axis.
        let shortest = (size * 2e-14).max(if self.log { 1e-9 } else { 1.0 / LARGEST });
        let room = match margin {
            Margin::Fixed(room) if room > 0.0 => room.max(shortest),
            Margin::Share(share) if high - low > shortest => share * (high - low),
            _ if high - low > shortest => 0.0,
            _ => self.room_around(size, high > low).max(shortest),
        };
        let stops_at_zero = matches!(margin, Margin::Share(_)) && !self.log && self.unit != Unit::Datetime;
        let (mut from, mut to) = (low - room, high + room);
        if stops_at_zero && low >= 0.0 && max.is_none_or(|max| max > 0.0) {
            from = from.max(0.0);
        } else if stops_at_zero && high <= 0.0 {
            to = to.min(0.0);
        }
        let (from, to) = (min.unwrap_or(from), max.unwrap_or(to));
        (self.min, self.max) = match self.unit {
            _ if self.log => (10f64.powf(from.max(-305.0)), 10f64.powf(to.min(305.0))),
            Unit::Datetime => {
                let [first, last] = [Datetime::MIN, Datetime::MAX].map(|end| number(Value::Datetime(end)));
                (from.max(first).min(last - shortest), to.min(last).max(first + shortest))
            }
            Unit::Percent => {
                (min.unwrap_or(from.max(-100.0).min(to - 1.0)), max.unwrap_or(to.min(100.0).max(from + 1.0)))
            }
            _ => (from, to),
        };
        Ok(())
    }

    /// How far the axis reaches to each side of values that are all equal, or nearly so.
    fn room_around(&self, size: f64, differ: bool) -> f64 {
        match self.unit {
            _ if self.log => 0.5,
            Unit::Datetime if differ => 0.0,
            Unit::Datetime => 3600.0,
            Unit::Integer | Unit::Category => (0.1 * size).max(1.0),
            _ if size == 0.0 => 1.0,
            _ => 0.1 * size,
        }
    }

    /// A limit that the axis cannot show, such as zero on a log axis, is left to the data.
    fn limit(&self, settings: &AxisSettings, end: &str, given: &Option<Scalar>) -> Result<Option<f64>> {
        let Some(value) = given.as_ref().map(Scalar::value).filter(|value| !value.is_null()) else {
            return Ok(None);
        };
        let (limit, wanted) = match (self.unit, value) {
            (Unit::Category, _) => return Ok(None),
            (Unit::Datetime, Value::Datetime(_) | Value::String(_)) => {
                (value.to_datetime().map(Value::Datetime), "a datetime")
            }
            (Unit::Datetime, _) => (None, "a datetime"),
            (Unit::Timespan, Value::Timespan(_)) => (Some(value), "a timespan"),
            _ => (value.as_real().map(Value::Real), "a number"),
        };
        let wrong = || {
            Error::translation(format!("`{}{end}` must be {wanted}, not `{}`", settings.letter, label(value)))
        };
        let limit = number(limit.ok_or_else(wrong)?);
        Ok(self.can_show(limit).then(|| self.linear(limit)))
    }
}
