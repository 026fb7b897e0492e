//! Making arrays and bags from scalars.

use super::aggregates::lists::MOST_ITEMS;
use super::{Body, Call, Function, Naming, ensure_value_fits, prepare, write};
use crate::error::Result;
use crate::types::{ColumnBuilder, Decimal, Dynamic, Timespan, Type, Value};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("pack_array", "An array of the arguments. `*` stands for every column.")
            .example("pack_array(7, 'up', 2m)", r#"[7,"up","00:02:00"]"#)
            .form("(value...: any) -> dynamic", prepare(pack_array)),
        Function::new("bag_pack", "A bag from keys and values in turn.")
            .alias("pack")
            .alias("pack_dictionary")
            .example("bag_pack('host', 'db1', 'port', 5432)", r#"{"host":"db1","port":5432}"#)
            .form("(key?...: string, value?...: any) -> dynamic", prepare(bag_pack)),
        Function::new("bag_pack_columns", "A bag of some columns, under their names.")
            .example("print port = 22, host = 'db1' | project bag_pack_columns(port)", r#"{"port":22}"#)
            .form("(column...: any) -> dynamic", prepare(|call| pack_columns(call, 0, false))),
        Function::new("pack_all", "A bag of all the columns. Given `true`, it leaves out nulls and empty strings.")
            .taking_row()
            .example("print port = 22, host = '' | project pack_all(true)", r#"{"port":22}"#)
            .form(
                "(const skip_empty: bool, column?...: any) -> dynamic",
                prepare(|call| pack_columns(call, 1, call.constant(0).as_bool() == Some(true))),
            ),
        Function::new("repeat", "An array of one value, up to 1,048,576 times. A negative count gives null.")
            .naming(Naming::Prefixed("repeat"))
            .example("repeat('-', 2)", r#"["-","-"]"#)
            .form("(value: any, count: long) -> dynamic", with_items(write(repeat))),
        Function::new("range", "An array of up to 1,048,576 evenly spaced values, from a start as far as a stop. The step is 1 or an hour unless given.")
            .example("range(10, 0, -4)", "[10,6,2]")
            .form("(start: long, stop: long, step: long = 1) -> dynamic", tick_range(Dynamic::longs))
            .form("(start: real, stop: real, step: real = 1) -> dynamic", write(real_range))
            .form("(start: decimal, stop: decimal, step: decimal = 1) -> dynamic", write(decimal_range))
            .form("(start: datetime, stop: datetime) -> dynamic", tick_range(Dynamic::datetimes))
            .form("(start: datetime, stop: datetime, step: timespan) -> dynamic", tick_range(Dynamic::datetimes))
            .form("(start: timespan, stop: timespan) -> dynamic", tick_range(Dynamic::timespans))
            .form("(start: timespan, stop: timespan, step: timespan) -> dynamic", tick_range(Dynamic::timespans)),
    ]
}

/// Hands `body` its string arguments as dynamic values, in which a missing string is `""`.
pub(super) fn with_items(body: Body) -> Body {
    prepare(move |call| {
        for index in 0..call.arguments.len() {
            if call.ty(index) == Type::String {
                call.convert(index, Type::Dynamic);
            }
        }
        Ok(body.clone())
    })
}

/// Refuses, before it is made, a value that holds `copies` of `item`.
pub(super) fn ensure_copies_fit(item: Value, copies: usize) -> Result<()> {
    let bytes = match item {
        Value::Array(array) => array.byte_size(),
        Value::Bag(bag) => bag.byte_size(),
        scalar => scalar.as_str().len(),
    };
    ensure_value_fits(bytes.saturating_mul(copies))
}

/// Per argument, what stands for it when it is missing. This spares [`with_items`]' copy of every string.
fn blanks(call: &Call) -> Vec<Value<'static>> {
    let blank = |ty| if ty == Type::String { Value::String("") } else { Value::Null };
    call.arguments.iter().map(|argument| blank(argument.ty)).collect()
}

fn filled<'a>(values: &[Value<'a>], blanks: &[Value<'a>]) -> impl Iterator<Item = Value<'a>> {
    values.iter().zip(blanks).map(|(&value, &blank)| if value.is_null() { blank } else { value })
}

fn pack_array(call: &mut Call) -> Result<Body> {
    let blanks = blanks(call);
    Ok(write(move |out: &mut ColumnBuilder, values: &[Value]| out.array().extend(filled(values, &blanks))))
}

fn bag_pack(call: &mut Call) -> Result<Body> {
    let blanks = blanks(call);
    Ok(write(move |out: &mut ColumnBuilder, values: &[Value]| {
        let (mut bag, mut values) = (out.bag(), filled(values, &blanks));
        while let Some((key, value)) = values.next().zip(values.next()) {
            bag.insert(key.as_str(), value);
        }
    }))
}

/// The columns are the arguments from `first` on.
fn pack_columns(call: &Call, first: usize, skips_empty: bool) -> Result<Body> {
    let names = (first..call.arguments.len()).map(|index| match call.name(index) {
        "" => Err(call.error(index, "this is not a column").hint("give it a key with `bag_pack`")),
        name => Ok(name.to_owned()),
    });
    let (names, blanks) = (names.collect::<Result<Vec<_>>>()?, blanks(call).split_off(first));
    Ok(write(move |out: &mut ColumnBuilder, values: &[Value]| {
        let mut bag = out.bag();
        for (name, value) in names.iter().zip(filled(values, &blanks)) {
            if !(skips_empty && value.is_empty()) {
                bag.insert(name, value);
            }
        }
    }))
}

fn repeat(out: &mut ColumnBuilder, value: Value, count: i64) -> Result<()> {
    if let Ok(count) = usize::try_from(count.min(MOST_ITEMS as i64)) {
        ensure_copies_fit(value, count)?;
        out.push(Dynamic::repeat(value, count));
    }
    Ok(())
}

/// The `values` until one passes `stop`. `None` for a step of zero.
fn steps<T: PartialOrd + Copy>(
    (stop, step, zero): (T, T, T),
    values: impl Iterator<Item = T>,
) -> Option<impl Iterator<Item = T>> {
    let is_rising = step.partial_cmp(&zero).filter(|order| order.is_ne())?.is_gt();
    let values = values.take(MOST_ITEMS);
    Some(values.take_while(move |&value| if is_rising { value <= stop } else { value >= stop }))
}

fn tick_range(pack: fn(&[i64]) -> Dynamic) -> Body {
    write(move |out: &mut ColumnBuilder, bounds: &[Value]| {
        let (start, stop) = (bounds[0].to_long()?, bounds[1].to_long()?);
        let step = bounds.get(2).map_or(Some(Timespan::HOUR), |step| step.to_long())?;
        let distance = (i128::from(stop) - i128::from(start)) * i128::from(step.signum());
        let count = (distance.checked_div_euclid(i128::from(step).abs())? + 1).clamp(0, MOST_ITEMS as i128);
        let ticks: Vec<i64> = (0..count as i64).map(|n| start.wrapping_add(n.wrapping_mul(step))).collect();
        out.push(pack(&ticks));
        Some(())
    })
}

fn real_range(out: &mut ColumnBuilder, start: f64, stop: f64, step: f64) -> Option<()> {
    (start + step).is_finite().then_some(())?;
    let reals: Vec<f64> = steps((stop, step, 0.0), (0..).map(|n| start + f64::from(n) * step))?.collect();
    out.push(Dynamic::reals(&reals));
    Some(())
}

fn decimal_range(out: &mut ColumnBuilder, start: Decimal, stop: Decimal, step: Decimal) -> Option<()> {
    // Unlike reals, decimals add up without drifting.
    let sums = std::iter::successors(Some(start), |sum| sum.checked_add(step));
    let decimals = steps((stop, step, Decimal::ZERO), sums)?;
    out.array().extend(decimals);
    Some(())
}
