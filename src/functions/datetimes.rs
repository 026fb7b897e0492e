//! The clock, and making datetimes and timespans from numbers.

use super::conversion::to_timespan;
use super::vector::unary;
use super::{Body, Function, Naming, prepare, row};
use crate::types::{Datetime, Timespan};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("now", "The instant at which the query began, plus an optional offset.")
            .example("now(90s) - now()", r#""00:01:30""#)
            .reading_clock()
            .form("() -> datetime", prepare(|call| {
                let now = call.settings.query_now()?;
                Ok(row(move || now))
            }))
            .form("(offset: timespan) -> datetime", from_now(1)),
        Function::new("ago", "The instant that lies a timespan before `now()`.")
            .example("now() - ago(2d)", r#""2.00:00:00""#)
            .reading_clock()
            .form("(age: timespan) -> datetime", from_now(-1)),
        Function::new("make_datetime", "A datetime from its parts, or null if one is out of range.")
            .naming(Naming::OnlyArgument)
            .example("make_datetime(2024, 2, 29, 18, 5, 7.25)", r#""2024-02-29T18:05:07.25Z""#)
            .form(
                "(year: real, month: real, day: real, hour: real = 0, minute: real = 0, second: real = 0) -> datetime",
                row(make_datetime),
            )
            .form("(value: any) -> datetime", Body::Convert),
        Function::new("make_timespan", "A timespan from its parts, or null if one is out of range.")
            .naming(Naming::OnlyArgument)
            .example("make_timespan(3, 4, 5, 6.5)", r#""3.04:05:06.5000000""#)
            .form(
                "(hours: real, minutes: real, seconds: real = 0) -> timespan",
                row(|hours: f64, minutes: f64, seconds: f64| clock(hours, minutes, seconds).map(Timespan)),
            )
            .form("(days: real, hours: real, minutes: real, seconds: real) -> timespan", row(make_timespan))
            .form("(value: any) -> timespan", prepare(to_timespan)),
        unix_time("unixtime_seconds_todatetime", "The datetime so many seconds after 1970 began.", 1_000_000_000)
            .example("unixtime_seconds_todatetime(86400.5)", r#""1970-01-02T00:00:00.5Z""#),
        unix_time("unixtime_milliseconds_todatetime", "The datetime so many milliseconds after 1970 began.", 1_000_000)
            .example("unixtime_milliseconds_todatetime(1700000000123)", r#""2023-11-14T22:13:20.123Z""#),
        unix_time("unixtime_microseconds_todatetime", "The datetime so many microseconds after 1970 began.", 1_000)
            .example("unixtime_microseconds_todatetime(-1)", r#""1969-12-31T23:59:59.999999Z""#),
        unix_time("unixtime_nanoseconds_todatetime", "The datetime so many nanoseconds after 1970 began.", 1)
            .example("unixtime_nanoseconds_todatetime(1700000000123456789)", r#""2023-11-14T22:13:20.1234567Z""#),
    ]
}

fn from_now(direction: i64) -> Body {
    prepare(move |call| {
        let now = call.settings.query_now()?;
        Ok(unary(move |offset: i64| Some(now.plus(offset.checked_mul(direction)?)?.0)))
    })
}

fn make_datetime(year: f64, month: f64, day: f64, hour: f64, minute: f64, second: f64) -> Option<Datetime> {
    Datetime::from_ymd(year as i32, month as u32, day as u32)?.plus(clock(hour, minute, second)?)
}

fn make_timespan(days: f64, hours: f64, minutes: f64, seconds: f64) -> Option<Timespan> {
    let whole_days = (days >= 0.0).then_some(days as i64)?.checked_mul(Timespan::DAY)?;
    whole_days.checked_add(clock(hours, minutes, seconds)?).map(Timespan)
}

/// Ticks since midnight. Only the seconds keep their fraction.
fn clock(hours: f64, minutes: f64, seconds: f64) -> Option<i64> {
    let within = |part: f64, end: f64| (0.0..end).contains(&part).then_some(part);
    let seconds = Timespan::from_real_ticks(within(seconds, 60.0)? * Timespan::SECOND as f64)?;
    Some(
        within(hours, 24.0)? as i64 * Timespan::HOUR
            + within(minutes, 60.0)? as i64 * Timespan::MINUTE
            + seconds.0,
    )
}

fn unix_time(name: &'static str, about: &'static str, unit_nanoseconds: i64) -> Function {
    let after_epoch = |ticks: i64| Datetime::UNIX_EPOCH.plus(ticks).map(|instant| instant.0);
    let whole = move |count: i64| match unit_nanoseconds / 100 {
        0 => after_epoch(count / 100),
        unit => after_epoch(count.checked_mul(unit)?),
    };
    // The fraction is scaled alone, since today's count of ticks has more digits than a real.
    let fractional = move |count: f64| {
        let fraction = Timespan::from_real_ticks(count.fract() * unit_nanoseconds as f64 / 100.0)?;
        let start = whole((count.abs() < i64::MAX as f64).then_some(count as i64)?)?;
        Some(Datetime(start).plus(fraction.0)?.0)
    };
    Function::new(name, about)
        .form("(count: real) -> datetime", unary(fractional))
        .form("(count: long) -> datetime", unary(whole))
}
