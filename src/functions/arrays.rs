//! Measuring, searching, cutting and rearranging arrays. What is not an array gives null.

use std::ops::Range;

use super::aggregates::lists::items_of;
use super::packing::{ensure_copies_fit, with_items};
use super::sets::Positions;
use super::{Body, Call, Context, Function, columns, prepare, row, write};
use crate::error::Result;
use crate::types::{Array, Column, ColumnBuilder, Shreds, Type, Value, ranges};

pub fn functions() -> Vec<Function> {
    let rotation = "(array: dynamic, places: long) -> dynamic";
    let filled_shift = "(array: dynamic, places: long, fill: any) -> dynamic";
    vec![
        Function::new("array_length", "The number of items in an array.")
            .alias("arraylength")
            .example("array_length(dynamic([[1, 2], null]))", "2")
            .form("(array: dynamic) -> long", columns(lengths).or_by_row(row(|array: Array| array.len()))),
        Function::new("array_concat", "Joins arrays end to end, skipping nulls.")
            .example("array_concat(dynamic([80]), dynamic([443, 80]))", "[80,443,80]")
            .form("(array...: dynamic) -> dynamic", write(concat)),
        Function::new("array_index_of", "The position of a value in an array or a stretch of it, or -1. A negative start counts from the end.")
            .example("array_index_of(dynamic([5, 8, 5]), 5, 1)", "2")
            .form(
                "(array: dynamic, value: any, start: long = 0, length: long = -1, occurrence: long = 1) -> long",
                with_items(prepare(search)),
            ),
        Function::new("array_slice", "The items from one position to another, both included. Negative positions count from the end.")
            .example("array_slice(dynamic([10, 20, 30, 40]), 1, -2)", "[20,30]")
            .form("(array: dynamic, first: long, last: long) -> dynamic", write(slice)),
        Function::new("array_split", "Cuts an array before a position, or before each of an array of positions.")
            .example("array_split(dynamic([10, 20, 30]), -1)", "[[10,20],[30]]")
            .form("(array: dynamic, at: long|dynamic) -> dynamic", write(split)),
        Function::new("array_reverse", "The items from last to first.")
            .example("array_reverse(dynamic([1, 'b', null]))", r#"[null,"b",1]"#)
            .form(
                "(array: dynamic) -> dynamic",
                write(|out: &mut ColumnBuilder, array: Array| out.array().extend(items(array, 0..array.len()).rev())),
            ),
        Function::new("array_rotate_left", "Moves items from the front of an array to its back.")
            .example("array_rotate_left(dynamic([10, 20, 30]), 4)", "[20,30,10]")
            .form(rotation, rotate(1)),
        Function::new("array_rotate_right", "Moves items from the back of an array to its front.")
            .example("array_rotate_right(dynamic([10, 20, 30]), 1)", "[30,10,20]")
            .form(rotation, rotate(-1)),
        Function::new("array_shift_left", "Drops items from the front, and fills the back to keep the length.")
            .example("array_shift_left(dynamic([10, 20, 30]), 1, 0)", "[20,30,0]")
            .form(rotation, shift(1))
            .form(filled_shift, shift(1)),
        Function::new("array_shift_right", "Drops items from the back, and fills the front to keep the length.")
            .example("array_shift_right(dynamic([10, 20, 30]), 1)", "[null,10,20]")
            .form(rotation, shift(-1))
            .form(filled_shift, shift(-1)),
        Function::new("array_iff", "`iff` for each item of an array of conditions. A branch is an array or a single value.")
            .alias("array_iif")
            .example("array_iff(dynamic([true, 0, 'x']), dynamic([1, 2, 3]), -1)", "[1,-1,null]")
            .form("(conditions: dynamic, then: any, else: any) -> dynamic", with_items(write(choose))),
        Function::new("zip", "An array of the arrays' first items, then of their second, and so on. Short arrays give nulls.")
            .example("zip(dynamic(['a', 'b']), dynamic([1]))", r#"[["a",1],["b",null]]"#)
            .form("(first: dynamic, other...: dynamic) -> dynamic", write(zip)),
    ]
}

/// Every item of the arguments that are arrays, or `None` if none is.
pub(super) fn all_items<'a>(arguments: &[Value<'a>]) -> Option<impl Iterator<Item = Value<'a>>> {
    let mut arrays = arguments.iter().filter_map(|argument| argument.as_array()).peekable();
    arrays.peek()?;
    Some(arrays.flat_map(Array::iter))
}

fn items(array: Array<'_>, positions: Range<usize>) -> impl DoubleEndedIterator<Item = Value<'_>> {
    positions.filter_map(move |position| array.get(position))
}

fn from_start(array: Array, position: i64) -> i64 {
    if position < 0 { position + array.len() as i64 } else { position }
}

fn clamped(array: Array, position: i64) -> usize {
    position.clamp(0, array.len() as i64) as usize
}

fn lengths(arguments: &[Column], _: &Context) -> Result<Column> {
    let arrays = &arguments[0];
    Ok(match arrays.shreds() {
        Some(Shreds::Arrays { spans, .. }) => {
            let lengths = ranges(spans).map(|span| span.len() as i64).collect();
            arrays.with_results(&Column::from_vec(Type::Long, lengths, spans.validity()))
        }
        _ => {
            Column::from_values(Type::Long, arrays.outlines().iter().map(|it| it.as_array().map(Array::len)))
        }
    })
}

fn concat(out: &mut ColumnBuilder, arrays: &[Value]) -> Option<()> {
    all_items(arrays).map(|items| out.array().extend(items))
}

fn search(call: &mut Call) -> Result<Body> {
    let index = Positions::of_constant(call, 0);
    Ok(row(move |array: Array, value: Value, start: i64, length: i64, occurrence: i64| {
        let length = if length == -1 { usize::MAX } else { length.try_into().ok()? };
        let Some(skipped) = usize::try_from(occurrence).ok()?.checked_sub(1) else { return Some(-1) };
        let start = clamped(array, from_start(array, start));
        let stretch = start..start.saturating_add(length);
        let found = index.find(array, value, stretch, skipped);
        Some(found.map_or(-1, |position| position as i64))
    }))
}

fn slice(out: &mut ColumnBuilder, array: Array, first: i64, last: i64) {
    let (start, end) = (from_start(array, first), from_start(array, last).saturating_add(1));
    out.array().extend(items(array, clamped(array, start)..clamped(array, end)));
}

fn split(out: &mut ColumnBuilder, array: Array, cuts: Value) -> Option<()> {
    let (mut parts, mut start) = (out.array(), 0);
    for cut in items_of(cuts) {
        let end = clamped(array, from_start(array, cut.as_long()?)).max(start);
        parts.array().extend(items(array, start..end));
        start = end;
    }
    parts.array().extend(items(array, start..array.len()));
    Some(())
}

/// `direction` is 1 for left and -1 for right.
fn rotate(direction: i64) -> Body {
    write(move |out: &mut ColumnBuilder, array: Array, places: i64| {
        let count = array.len().max(1) as i64;
        let first = (places % count * direction).rem_euclid(count) as usize;
        out.array().extend(items(array, first..array.len()).chain(items(array, 0..first)));
    })
}

fn shift(direction: i64) -> Body {
    with_items(write(move |out: &mut ColumnBuilder, array: Array, places: i64, fill: &[Value]| {
        let holds_strings = || array.iter().all(|item| matches!(item, Value::String(_)));
        let fill = fill.first().copied().or_else(|| holds_strings().then_some(Value::String("")));
        let (count, dropped) = (array.len(), clamped(array, places.saturating_abs()));
        ensure_copies_fit(fill.unwrap_or_default(), dropped).map(|()| {
            let padding = std::iter::repeat_n(fill.unwrap_or_default(), dropped);
            match places.signum() * direction {
                1 => out.array().extend(items(array, dropped..count).chain(padding)),
                _ => out.array().extend(padding.chain(items(array, 0..count - dropped))),
            }
        })
    }))
}

fn choose(out: &mut ColumnBuilder, conditions: Array, then: Value, otherwise: Value) -> Result<()> {
    for single in [then, otherwise].into_iter().filter(|branch| branch.as_array().is_none()) {
        ensure_copies_fit(single, conditions.len())?;
    }
    out.array().extend(conditions.iter().enumerate().map(|(position, condition)| {
        let holds = condition.as_bool().or_else(|| Some(condition.as_real()? != 0.0))?;
        match if holds { then } else { otherwise } {
            Value::Array(branch) => branch.get(position),
            single => Some(single),
        }
    }));
    Ok(())
}

fn zip(out: &mut ColumnBuilder, arrays: &[Value]) -> Option<()> {
    let longest = arrays.iter().filter_map(|array| Some(array.as_array()?.len())).max()?;
    let mut tuples = out.array();
    for position in 0..longest as i64 {
        tuples.array().extend(arrays.iter().map(|array| array.element(position)));
    }
    Some(())
}
