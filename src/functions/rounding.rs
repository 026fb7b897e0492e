//! `bin` and its kin: rounding down to a grid.

use strength_reduce::StrengthReducedU64;

use super::vector::{binary, constant, map, numbers};
use super::{Body, Call, Function, Naming, columns, prepare, row};
use crate::error::{Error, Result};
use crate::types::{Column, Datetime, Decimal, Scalar, Type, Value};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("bin", "Rounds down to a multiple of a size. A size that is not positive gives null.")
            .alias("floor")
            .counting_bools()
            .naming(Naming::Argument)
            .example("bin(datetime(2025-06-01 09:47), 15m)", r#""2025-06-01T09:45:00Z""#)
            .form("(value: long, size: long) -> long", integer_bins())
            .form(
                "(value: real, size: real) -> real",
                binary(|value: f64, size: f64| real_bin(value, size, 0.0)),
            )
            .form(
                "(value: decimal, size: decimal) -> decimal",
                row(|value: Decimal, size: Decimal| decimal_bin(value, size, Decimal::ZERO)),
            )
            .form("(value: datetime|timespan, size: timespan) -> same", integer_bins()),
        Function::new("bin_at", "Rounds down to a grid that passes through a given point.")
            .counting_bools()
            .naming(Naming::Argument)
            .example("bin_at(24, 10, 5)", "15")
            .form("(value: long, size: long, point: long) -> long", integer_bins())
            .form("(value: real, size: real, point: real) -> real", row(real_bin))
            .form("(value: decimal, size: decimal, point: decimal) -> decimal", row(decimal_bin))
            .form("(value: datetime, size: timespan, point: datetime) -> datetime", integer_bins())
            .form("(value: timespan, size: timespan, point: timespan) -> timespan", integer_bins()),
        Function::new(
            "bin_auto",
            "`bin_at` with the size and point of `query_bin_auto_size` and `query_bin_auto_at`.",
        )
        .naming(Naming::Argument)
        .example("set query_bin_auto_size = 25; print bin_auto(60)", "50")
        .form("(value: long|real|datetime|timespan) -> same", prepare(automatic_bins)),
    ]
}

fn real_bin(value: f64, size: f64, point: f64) -> Option<f64> {
    (size > 0.0).then(|| ((value - point) / size).floor() * size + point)
}

fn decimal_bin(value: Decimal, size: Decimal, point: Decimal) -> Option<Decimal> {
    (size > Decimal::ZERO).then(|| value.checked_sub(value.checked_sub(point)?.checked_rem_euclid(size)?))?
}

fn integer_bins() -> Body {
    columns(|arguments, _| integer_bin(&arguments[0], &arguments[1], arguments.get(2)))
}

fn integer_bin(values: &Column, sizes: &Column, points: Option<&Column>) -> Result<Column> {
    let ty = values.ty();
    let lowest = if ty == Type::Datetime { Datetime::MIN.0 } else { i64::MIN };
    let round = |value: i64, size: i64, point: i64, remainder: &dyn Fn(u64) -> u64| {
        let past_point = remainder(value.abs_diff(point)) as i64;
        let excess = if value >= point || past_point == 0 { past_point } else { size - past_point };
        value.checked_sub(excess).filter(|start| *start >= lowest)
    };
    if let (Some(size @ 1..), Some(point)) = (constant::<i64>(sizes), points.map_or(Some(0), constant)) {
        let divisor = StrengthReducedU64::new(size as u64);
        let exact = |value| round(value, size, point, &|distance| distance % divisor);
        let is_in_order = || {
            numbers::<i64>(&values.slice(0, values.len().min(64)))
                .is_ok_and(|start| start.values().is_sorted())
        };
        if ty != Type::Datetime || !is_in_order() {
            return map(values, ty, exact);
        }
        // Times that come in order mostly fall in the last bin.
        let last = std::cell::Cell::new(None);
        return map(values, ty, |value: i64| {
            if last.get().is_none_or(|start: i64| value.wrapping_sub(start) as u64 >= size as u64) {
                last.set(exact(value));
            }
            last.get()
        });
    }
    let points = points.cloned().unwrap_or_else(|| Scalar::of(0i64).repeat(values.len()));
    let (values, sizes, points) = (numbers::<i64>(values)?, numbers::<i64>(sizes)?, numbers::<i64>(&points)?);
    let starts = values.iter().zip(&sizes).zip(&points).map(|((value, size), point)| {
        let size = *size.filter(|size| **size > 0)?;
        round(*value?, size, *point?, &|distance| distance % size as u64)
    });
    Ok(Column::from_values(ty, starts))
}

fn automatic_bins(call: &mut Call) -> Result<Body> {
    let option = |name: &str| call.settings.option(name).map(|value| value.map(Scalar::value));
    let size = option("query_bin_auto_size")?.ok_or_else(|| {
        Error::translation("`bin_auto` has no size")
            .hint("begin the query with `set query_bin_auto_size = 1h;`")
    })?;
    let point = option("query_bin_auto_at")?.unwrap_or(Value::Long(0));
    if call.ty(0) == Type::Real || size.ty() == Type::Real {
        let grid = size.to_real().zip(point.to_real());
        call.convert(0, Type::Real);
        call.result = Type::Real;
        return Ok(row(move |value: f64| grid.and_then(|(size, point)| real_bin(value, size, point))));
    }
    let (size, point) = (Scalar::new(Type::Long, size), Scalar::new(Type::Long, point));
    Ok(columns(move |arguments, context| {
        integer_bin(&arguments[0], &size.repeat(context.rows), Some(&point.repeat(context.rows)))
    }))
}
