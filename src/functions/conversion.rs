//! The `to...` functions, whose rules are in `types::convert`, and `gettype`.

use super::paths::refuse_deep_json;
use super::{Body, Call, Function, Naming, Pushdown, prepare, row, write};
use crate::error::Result;
use crate::types::{ColumnBuilder, Timespan, Type, Value};

pub fn functions() -> Vec<Function> {
    let conversion = |name, about, signature| {
        Function::new(name, about).naming(Naming::Argument).form(signature, Body::Convert)
    };
    vec![
        conversion(
            "tobool",
            "Reads `true` or `false` in any case; a number is true unless zero.",
            "(value: any) -> bool",
        )
        .alias("toboolean")
        .example("tobool('FALSE')", "false"),
        conversion("toint", "Converts to a 32-bit integer, dropping any fraction.", "(value: any) -> int")
            .example("toint(-7.9)", "-7"),
        conversion(
            "tolong",
            "Converts to a 64-bit integer. A datetime or timespan gives its ticks.",
            "(value: any) -> long",
        )
        .example("tolong('0xFF')", "255"),
        conversion("toreal", "Converts to a floating-point number.", "(value: any) -> real")
            .alias("todouble")
            .example("toreal('2.5e2')", "250.0"),
        conversion("todecimal", "Converts to a decimal of 34 digits.", "(value: any) -> decimal")
            .example("todecimal('0.10') + decimal(0.2)", r#""0.3""#),
        conversion(
            "todatetime",
            "Reads a date and time as UTC. In `3/4/2025` the month is first.",
            "(value: any) -> datetime",
        )
        .example("todatetime('2025-06-01 09:30+02:00')", r#""2025-06-01T07:30:00Z""#),
        Function::new(
            "totimespan",
            "Reads a length of time. A number or a bool counts ticks. Text without a unit is days if constant, and else null.",
        )
        .naming(Naming::Argument)
        .form("(value: any) -> timespan", prepare(to_timespan))
        .alias("totime")
        .example("totimespan('2.06:00:00') / 1d", "2.25"),
        conversion("toguid", "Reads a guid, with or without hyphens.", "(value: any) -> guid").example(
            "toguid('0123456789abcdef0123456789ABCDEF')",
            r#""01234567-89ab-cdef-0123-456789abcdef""#,
        ),
        conversion("tostring", "Converts to text. Null gives the empty string.", "(value: any) -> string")
            .example("tostring(90s)", r#""00:01:30""#),
        Function::new(
            "parse_json",
            "Reads JSON text as a dynamic value. Text that is not JSON stays a string.",
        )
        .alias("todynamic")
        .alias("parsejson")
        .alias("toobject")
        .alias("dynamic")
        .pushdown(Pushdown::JsonPaths)
        .naming(Naming::Argument)
        .example(r#"parse_json('{"ports": [22, 80]}').ports[1]"#, "80")
        .form("(json: string) -> dynamic", write(parse_json))
        .form("(value: any) -> dynamic", Body::Convert),
        Function::new("gettype", "The name of a value's type, or of what a dynamic value holds.")
            .naming(Naming::Prefixed("type"))
            .example("gettype(dynamic([]))", r#""array""#)
            .form("(value: dynamic) -> string", row(dynamic_type))
            .form(
                "(value: any) -> string",
                prepare(|call| {
                    let name = call.ty(0).name();
                    Ok(row(move || name))
                }),
            ),
    ]
}

/// Kusto reads a constant as it reads a literal, in which a bare number is days.
pub(super) fn to_timespan(call: &mut Call) -> Result<Body> {
    let is_constant_text = call.ty(0) == Type::String && call.is_constant(0);
    Ok(if is_constant_text { row(|text: &str| Timespan::parse(text)) } else { Body::Convert })
}

pub(super) fn dynamic_type(value: Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Array(_) => "array",
        Value::Bag(_) => "dictionary",
        _ if value.ty() == Type::Real => "double",
        _ => value.ty().name(),
    }
}

/// JSON that is too deep to read must not pass for text that is not JSON.
fn parse_json(out: &mut ColumnBuilder, text: &str) -> Result<()> {
    match out.push_json(text) {
        Err(error) if !text.is_empty() => refuse_deep_json(&error).map(|()| out.push(text)),
        _ => Ok(()),
    }
}
