//! KQL's `datetime`: an instant in UTC between the years 1 and 9999.

use std::fmt;

use chrono::{Datelike, NaiveDate, NaiveDateTime, TimeDelta, Timelike};

use super::timespan::{write_clock, write_digits};
use super::{Timespan, WrittenDatetime};

/// Ticks of 100 ns since 0001-01-01.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Datetime(pub i64);

impl Datetime {
    pub const MIN: Datetime = Datetime(0);
    pub const MAX: Datetime = Datetime(3_652_059 * Timespan::DAY - 1);
    pub const UNIX_EPOCH: Datetime = Datetime(719_162 * Timespan::DAY);

    /// `None` outside the years 1 to 9999.
    #[inline]
    pub fn from_ticks(ticks: i64) -> Option<Datetime> {
        (0..=Datetime::MAX.0).contains(&ticks).then_some(Datetime(ticks))
    }

    pub fn now() -> Datetime {
        Datetime::from_naive(chrono::Utc::now().naive_utc()).unwrap_or(Datetime::UNIX_EPOCH)
    }

    pub fn from_date(date: NaiveDate) -> Option<Datetime> {
        Datetime::from_ticks(i64::from(date.num_days_from_ce() - 1).checked_mul(Timespan::DAY)?)
    }

    pub fn from_ymd(year: i32, month: u32, day: u32) -> Option<Datetime> {
        Datetime::from_date(NaiveDate::from_ymd_opt(year, month, day)?)
    }

    pub fn from_naive(naive: NaiveDateTime) -> Option<Datetime> {
        let seconds = i64::from(naive.num_seconds_from_midnight());
        Datetime::from_date(naive.date())?
            .plus(seconds * Timespan::SECOND + i64::from(naive.nanosecond() / 100))
    }

    /// Reads what `todatetime` reads. Where the order is open, the month comes before the day.
    pub fn parse(text: &str) -> Option<Datetime> {
        let written = WrittenDatetime::parse(text);
        written.map_or_else(|| Datetime::parse_short(text.trim()), |written| written.to_datetime(false))
    }

    /// `2024-03` and `20240307`. They are no [`WrittenDatetime`], so they never make a file's column a datetime.
    fn parse_short(text: &str) -> Option<Datetime> {
        let (year, month, day) = match text.split_once('-') {
            Some((year, month)) if year.len() == 4 && month.len() <= 2 => (year, month, "1"),
            None if text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit()) => {
                (&text[..4], &text[4..6], &text[6..])
            }
            _ => return None,
        };
        Datetime::from_ymd(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
    }

    #[inline]
    pub fn plus(self, ticks: i64) -> Option<Datetime> {
        Datetime::from_ticks(self.0.checked_add(ticks)?)
    }

    #[inline]
    pub fn date(self) -> NaiveDate {
        NaiveDate::from_num_days_from_ce_opt((self.0 / Timespan::DAY) as i32 + 1).unwrap_or_default()
    }

    /// Ticks since midnight.
    #[inline]
    pub fn time_of_day(self) -> i64 {
        self.0.rem_euclid(Timespan::DAY)
    }

    pub fn to_naive(self) -> NaiveDateTime {
        NaiveDateTime::from(self.date()) + TimeDelta::nanoseconds(self.time_of_day() * 100)
    }

    /// ISO 8601 with seven decimals, as `tostring` gives it.
    pub fn write(self, out: &mut String) {
        self.write_to_second(out);
        out.push('.');
        write_digits::<7>(self.0.rem_euclid(Timespan::SECOND) as u64, out);
        out.push('Z');
    }

    /// ISO 8601 without trailing zeros, as a result shows it.
    pub fn write_short(self, out: &mut String) {
        self.write(out);
        out.truncate(out.trim_end_matches('Z').trim_end_matches('0').trim_end_matches('.').len());
        out.push('Z');
    }

    fn write_to_second(self, out: &mut String) {
        let date = self.date();
        write_digits::<4>(date.year().unsigned_abs().into(), out);
        out.push('-');
        write_digits::<2>(date.month().into(), out);
        out.push('-');
        write_digits::<2>(date.day().into(), out);
        out.push('T');
        write_clock(self.time_of_day() as u64, out);
    }
}

impl fmt::Display for Datetime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        f.write_str(&text)
    }
}
