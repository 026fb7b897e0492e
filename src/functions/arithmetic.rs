//! `+`, `-`, `*`, `/` and `%`. Longs wrap around; a time out of range, or a division by zero, is null.

use super::vector::{binary, unary};
use super::{Body, Function, row};
use crate::types::{Datetime, Decimal, Timespan, Value};

const BOTH_DYNAMIC: &str = "(a: dynamic, b: dynamic) -> dynamic";

pub fn functions() -> Vec<Function> {
    vec![
        Function::operator("+", "Adds numbers or timespans, or moves a datetime forward.")
            .string_hint("join strings with `strcat`, or convert with `tolong`")
            .example("datetime(2025-02-28) + 36h", r#""2025-03-01T12:00:00Z""#)
            .form("(a: long, b: long) -> long", binary(|a: i64, b: i64| Some(a.wrapping_add(b))))
            .form(BOTH_DYNAMIC, by_content(|a, b| Some(a.wrapping_add(b)), |a, b| a + b))
            .form("(a: real, b: real) -> real", binary(|a: f64, b: f64| Some(a + b)))
            .form("(a: decimal, b: decimal) -> decimal", decimals(|a, b| a.checked_add(b)))
            .form("(a: timespan, b: timespan) -> timespan", binary(i64::checked_add))
            .form("(a: datetime, b: timespan|datetime) -> datetime", binary(shift))
            .form("(a: timespan, b: datetime) -> datetime", binary(shift)),
        Function::operator("-", "Subtracts or negates. The difference of two datetimes is a timespan.")
            .example("datetime(2025-03-02) - datetime(2025-02-28)", r#""2.00:00:00""#)
            .form("(a: long, b: long) -> long", binary(|a: i64, b: i64| Some(a.wrapping_sub(b))))
            .form(BOTH_DYNAMIC, by_content(|a, b| Some(a.wrapping_sub(b)), |a, b| a - b))
            .form("(a: real, b: real) -> real", binary(|a: f64, b: f64| Some(a - b)))
            .form("(a: decimal, b: decimal) -> decimal", decimals(|a, b| a.checked_sub(b)))
            .form("(a: timespan, b: timespan) -> timespan", binary(i64::checked_sub))
            .form("(a: datetime, b: datetime) -> timespan", binary(i64::checked_sub))
            .form(
                "(a: datetime, b: timespan) -> datetime",
                binary(|a: i64, b: i64| shift(a, b.checked_neg()?)),
            )
            .form("(a: long|timespan) -> same", unary(|a: i64| Some(a.wrapping_neg())))
            .form(
                "(a: dynamic) -> dynamic",
                row(|a: Value| combine(Value::Long(0), a, i64::checked_sub, |_, a| -a)),
            )
            .form("(a: real) -> real", unary(|a: f64| Some(-a)))
            .form("(a: decimal) -> decimal", row(|a: Decimal| -a)),
        Function::operator("*", "Multiplies numbers, or scales a timespan.")
            .example("20m * 4.5", r#""01:30:00""#)
            .form("(a: long, b: long) -> long", binary(|a: i64, b: i64| Some(a.wrapping_mul(b))))
            .form(BOTH_DYNAMIC, by_content(|a, b| Some(a.wrapping_mul(b)), |a, b| a * b))
            .form("(a: real, b: real) -> real", binary(|a: f64, b: f64| Some(a * b)))
            .form(
                "(a: decimal, b: decimal) -> decimal",
                decimals(
                    #[inline(always)]
                    |a, b| a.checked_mul(b),
                ),
            )
            .form("(a: timespan, b: real) -> timespan", binary(scale))
            .form("(a: real, b: timespan) -> timespan", binary(|a, b| scale(b, a)))
            .form("(a: timespan, b: long) -> timespan", binary(i64::checked_mul))
            .form("(a: long, b: timespan) -> timespan", binary(i64::checked_mul)),
        Function::operator(
            "/",
            "Divides. Two integers give an integer, cut toward zero; two timespans give a real.",
        )
        .example("-17 / 5", "-3")
        .form("(a: long, b: long) -> long", binary(i64::checked_div))
        .form(BOTH_DYNAMIC, by_content(i64::checked_div, |a, b| a / b))
        .form("(a: real, b: real) -> real", binary(|a: f64, b: f64| Some(a / b)))
        .form("(a: decimal, b: decimal) -> decimal", row(Decimal::checked_div))
        .form(
            "(a: timespan|datetime, b: timespan) -> real",
            binary(|a: i64, b: i64| Some(a as f64 / b as f64)),
        )
        .form("(a: timespan, b: real) -> timespan", binary(|a: i64, b: f64| ticks(a as f64 / b)))
        .form("(a: timespan, b: long) -> timespan", binary(i64::checked_div)),
        Function::operator("%", "The remainder of a division, which is never negative.")
            .example("-17 % 5", "3")
            .form("(a: long, b: long) -> long", binary(i64::checked_rem_euclid))
            .form(BOTH_DYNAMIC, by_content(i64::checked_rem_euclid, f64::rem_euclid))
            .form("(a: real, b: real) -> real", binary(|a: f64, b: f64| Some(a.rem_euclid(b))))
            .form("(a: decimal, b: decimal) -> decimal", row(Decimal::checked_rem_euclid))
            .form("(a: timespan|datetime, b: timespan) -> timespan", binary(i64::checked_rem_euclid)),
    ]
}

fn decimals(operation: impl Fn(Decimal, Decimal) -> Option<Decimal> + Send + Sync + 'static) -> Body {
    binary(
        #[inline(always)]
        move |a, b| operation(Decimal::from_bits(a), Decimal::from_bits(b)).map(Decimal::to_bits),
    )
}

/// With no typed side to say what the numbers are, each keeps its own type.
fn by_content(longs: fn(i64, i64) -> Option<i64>, reals: fn(f64, f64) -> f64) -> Body {
    row(move |a: Value, b: Value| combine(a, b, longs, reals))
}

fn combine(
    a: Value,
    b: Value,
    longs: fn(i64, i64) -> Option<i64>,
    reals: fn(f64, f64) -> f64,
) -> Option<Value<'static>> {
    match (a, b) {
        (Value::Long(a), Value::Long(b)) => longs(a, b).map(Value::Long),
        _ => Some(Value::Real(reals(a.as_real()?, b.as_real()?))),
    }
}

fn shift(instant: i64, ticks: i64) -> Option<i64> {
    Datetime(instant).plus(ticks).map(|moved| moved.0)
}

fn scale(span: i64, factor: f64) -> Option<i64> {
    ticks(span as f64 * factor)
}

fn ticks(real: f64) -> Option<i64> {
    Timespan::from_real_ticks(real).map(|span| span.0)
}
