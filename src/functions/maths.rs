//! Powers, logarithms, trigonometry, rounding and random numbers.

use std::f64::consts::PI;

use super::vector::{binary, numbers, unary};
use super::{Body, Function, Naming, Nature, columns, row};
use crate::error::Result;
use crate::types::{Column, Datetime, Decimal, Guid, Timespan, Type, pack_bits};

pub fn functions() -> Vec<Function> {
    [signs_and_rounding(), powers(), trigonometry(), tests(), random()].into_iter().flatten().collect()
}

/// A function of one real, whose result keeps its argument's name.
pub(super) fn of_real<R: Into<Option<f64>>>(
    name: &'static str,
    about: &'static str,
    operation: impl Fn(f64) -> R + Send + Sync + 'static,
) -> Function {
    Function::new(name, about)
        .naming(Naming::Argument)
        .counting_bools()
        .form("(x: real) -> real", unary(move |x| operation(x).into()))
}

fn signs_and_rounding() -> Vec<Function> {
    vec![
        of_real("abs", "A number or a timespan without its sign.", f64::abs)
            .example("abs(-90s)", r#""00:01:30""#)
            .form("(x: long|timespan) -> same", unary(|x: i64| Some(x.wrapping_abs())))
            .form("(x: decimal) -> decimal", row(Decimal::abs)),
        Function::new("sign", "-1 for a negative number, 1 for a positive one, and 0 for zero, NaN and null.")
            .counting_bools()
            .example("sign(-0.25)", "-1.0")
            .form("(x: real) -> real", columns(|arguments, _| signs(&arguments[0]))),
        of_real("ceiling", "The least whole number that is not below a number.", f64::ceil)
            .example("ceiling(-2.7)", "-2.0")
            .form("(x: decimal) -> decimal", row(Decimal::ceil)),
        Function::new("round", "Rounds to so many decimal places, or to tens and hundreds if that is negative. Halves go away from zero.")
            .naming(Naming::Argument)
            .counting_bools()
            .example("round(0.625, 2)", "0.63")
            .example("round(1250, -2)", "1300")
            .form("(x: real, places: long = 0) -> real", binary(|x, places| Some(round_real(x, places))))
            .form("(x: long, places: long = 0) -> long", binary(round_long))
            .form("(x: int, places: long = 0) -> int", binary(|x: i32, places| i32::try_from(round_long(x.into(), places)?).ok()))
            .form(
                "(x: decimal, places: long = 0) -> decimal",
                row(|x: Decimal, places: i64| x.round(places.clamp(-6000, 6000) as i32)),
            ),
    ]
}

fn signs(reals: &Column) -> Result<Column> {
    let sign = |x: Option<&f64>| x.map_or(0.0, |&x| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)));
    Ok(Column::from_vec(Type::Real, numbers::<f64>(reals)?.iter().map(sign).collect(), None))
}

fn round_real(x: f64, places: i64) -> f64 {
    let scale = 10f64.powi(places.unsigned_abs().min(308) as i32);
    if places < 0 {
        return (x / scale).round() * scale;
    }
    // A real this large has no fraction left to drop.
    if (x * scale).abs() < 2f64.powi(52) { (x * scale).round() / scale } else { x }
}

fn round_long(x: i64, places: i64) -> Option<i64> {
    if places >= 0 {
        return Some(x);
    }
    let scale = 10i128.pow(places.unsigned_abs().min(20) as u32);
    ((i128::from(x) + i128::from(x.signum()) * scale / 2) / scale * scale).try_into().ok()
}

fn unless_negative(operation: impl Fn(f64) -> f64) -> impl Fn(f64) -> Option<f64> {
    move |x| if x < 0.0 { None } else { Some(operation(x)) }
}

fn powers() -> Vec<Function> {
    vec![
        Function::new("pow", "A base raised to a power.")
            .counting_bools()
            .example("pow(4, -0.5)", "0.5")
            .form(
                "(base: real, exponent: real) -> real",
                binary(|base: f64, exponent| Some(base.powf(exponent))),
            ),
        of_real("sqrt", "The square root, or null for a negative number.", unless_negative(f64::sqrt))
            .example("sqrt(6.25)", "2.5"),
        of_real("exp", "e raised to a power.", f64::exp).example("round(exp(1), 4)", "2.7183"),
        of_real("exp2", "2 raised to a power.", f64::exp2).example("exp2(-2)", "0.25"),
        of_real("exp10", "10 raised to a power.", |x| 10f64.powf(x))
            .naming(Naming::Anonymous)
            .example("exp10(4)", "10000.0"),
        of_real("log", "The natural logarithm, or null for a negative number.", unless_negative(f64::ln))
            .example("round(log(10), 4)", "2.3026"),
        of_real(
            "log2",
            "The logarithm to base 2, or null for a negative number.",
            unless_negative(f64::log2),
        )
        .example("log2(4096)", "12.0"),
        of_real(
            "log10",
            "The logarithm to base 10, or null for a negative number.",
            unless_negative(f64::log10),
        )
        .example("log10(0.01)", "-2.0"),
    ]
}

fn trigonometry() -> Vec<Function> {
    let ratio = |x: f64| if x.abs() > 1.0 { None } else { Some(x) };
    vec![
        Function::new("pi", "The constant π.")
            .example("pi()", "3.141592653589793")
            .form("() -> real", row(|| PI)),
        of_real("sin", "The sine of an angle in radians.", f64::sin).example("sin(pi() / 2)", "1.0"),
        of_real("cos", "The cosine of an angle in radians.", f64::cos).example("cos(pi())", "-1.0"),
        of_real("tan", "The tangent of an angle in radians.", f64::tan).example("round(tan(1), 4)", "1.5574"),
        of_real("cot", "The cotangent of an angle in radians.", |x| 1.0 / x.tan())
            .naming(Naming::Anonymous)
            .example("round(cot(0.5), 4)", "1.8305"),
        of_real("asin", "The angle with this sine, or null outside -1 to 1.", move |x| {
            ratio(x).map(f64::asin)
        })
        .example("degrees(asin(1))", "90.0"),
        of_real("acos", "The angle with this cosine, or null outside -1 to 1.", move |x| {
            ratio(x).map(f64::acos)
        })
        .example("degrees(acos(-1))", "180.0"),
        of_real("atan", "The angle with this tangent.", f64::atan).example("degrees(atan(1))", "45.0"),
        Function::new("atan2", "The angle from the positive x axis to the point (x, y).")
            .counting_bools()
            .naming(Naming::Argument)
            .example("degrees(atan2(-3, 0))", "-90.0")
            .form("(y: real, x: real) -> real", binary(|y: f64, x| Some(y.atan2(x)))),
        of_real("degrees", "Radians as degrees.", f64::to_degrees)
            .naming(Naming::Anonymous)
            .example("degrees(2 * pi())", "360.0"),
        of_real("radians", "Degrees as radians.", f64::to_radians)
            .naming(Naming::Anonymous)
            .example("radians(45) / pi()", "0.25"),
    ]
}

fn tests() -> Vec<Function> {
    let signature = "(x: real) -> bool";
    vec![
        Function::new("isnan", "Whether a real is NaN.")
            .example("isnan(0.0 / 0)", "true")
            .form(signature, real_test(f64::is_nan)),
        Function::new("isinf", "Whether a real is infinite, of either sign.")
            .example("isinf(log(0))", "true")
            .form(signature, real_test(f64::is_infinite)),
        Function::new("isfinite", "Whether a real is neither infinite nor NaN.")
            .example("isfinite(1.0 / 0)", "false")
            .form(signature, real_test(f64::is_finite)),
        Function::new("around", "Whether a value is no further from a center than a given distance.")
            .example("around(103, 100, 3)", "true")
            .form(
                "(value: real, center: real, delta: real) -> bool",
                row(|value: f64, center: f64, delta: f64| (center - delta..=center + delta).contains(&value)),
            )
            .form("(value: long, center: long, delta: long) -> bool", row(is_around))
            .form(
                "(value: datetime, center: datetime, delta: timespan) -> bool",
                row(|value: Datetime, center: Datetime, delta: Timespan| {
                    is_around(value.0, center.0, delta.0)
                }),
            )
            .form(
                "(value: timespan, center: timespan, delta: timespan) -> bool",
                row(|value: Timespan, center: Timespan, delta: Timespan| {
                    is_around(value.0, center.0, delta.0)
                }),
            ),
    ]
}

fn real_test(test: impl Fn(f64) -> bool + Send + Sync + 'static) -> Body {
    columns(move |arguments, _| {
        let reals = numbers::<f64>(&arguments[0])?;
        Ok(Column::from_bits(pack_bits(reals.values(), &test), arguments[0].validity()))
    })
}

fn is_around(value: i64, center: i64, delta: i64) -> bool {
    u64::try_from(delta).is_ok_and(|delta| value.abs_diff(center) <= delta)
}

fn random() -> Vec<Function> {
    vec![
        Function::new(
            "rand",
            "A random real from 0 up to 1, or a random whole number from 0 up to a bound, which is left out.",
        )
        .nature(Nature::Volatile)
        .naming(Naming::Argument)
        .example("rand(3) in (0.0, 1.0, 2.0)", "true")
        .form("() -> real", row(fastrand::f64))
        .form(
            "(bound: real) -> real",
            row(|bound: f64| (bound >= 1.0).then(|| fastrand::u64(..bound as u64) as f64)),
        ),
        Function::new("new_guid", "A random guid, different in each row.")
            .nature(Nature::Volatile)
            .example("new_guid() == new_guid()", "false")
            .form("() -> guid", row(Guid::new_v4)),
    ]
}
