//! Sorting an array, and others along with it.

use std::cmp::Ordering;

use super::{Body, Function, prepare, write};
use crate::types::{Array, ArrayWriter, ColumnBuilder, Field, Guid, Type, Value};

pub fn functions() -> Vec<Function> {
    let sorter = |name, about, is_descending| {
        Function::new(name, about)
            .indexing_results()
            .form("(array...: dynamic) -> dynamic", sort(is_descending))
            .form("(array...: dynamic, nulls_last: bool) -> dynamic", sort(is_descending))
    };
    vec![
        sorter("array_sort_asc", "Sorts an array upward, with nulls last unless told otherwise. Further arrays are reordered to match, as further results.", false)
            .example("array_sort_asc(dynamic(['b', null, 10, 9.5]))", r#"[9.5,10,"b",null]"#),
        sorter("array_sort_desc", "`array_sort_asc`, but downward.", true)
            .example("array_sort_desc(dynamic([1, null, 3]), false)", "[null,3,1]"),
    ]
}

fn sort(is_descending: bool) -> Body {
    prepare(move |call| {
        let count = call.arguments.iter().filter(|argument| argument.ty == Type::Dynamic).count();
        let output = |index: usize| match call.arguments[index].is_bare_name {
            true => Field::new(format!("{}_sorted", call.name(index)), Type::Dynamic),
            false => Field::new(format!("array{index}_sorted"), Type::Dynamic),
        };
        call.outputs = (0..count).map(output).collect();
        Ok(write(move |out: &mut ColumnBuilder, arguments: &[Value]| {
            let (arrays, flag) = arguments.split_at(count);
            let nulls_last = flag.first().and_then(|flag| flag.as_bool()).unwrap_or(true);
            let first = arrays.first()?.as_array()?;
            let order = sorted_positions(first, is_descending, nulls_last);
            let reorder = |array: Array, out: &mut ArrayWriter| {
                out.extend(order.iter().map(|&position| array.get(position)))
            };
            let mut results = out.array();
            if count == 1 {
                reorder(first, &mut results);
                return Some(());
            }
            for array in arrays {
                match array.as_array().filter(|array| array.len() == order.len()) {
                    Some(array) => reorder(array, &mut results.array()),
                    None => results.push(Value::Null),
                }
            }
            Some(())
        }))
    })
}

/// The kinds keep this order in both directions.
#[derive(PartialEq, PartialOrd)]
enum Key<'a> {
    EarlyNull,
    /// The long settles ties among longs and ticks that round to one real.
    Number(f64, i64),
    NotANumber,
    Text(&'a str),
    Guid(Guid),
    Other(Option<bool>),
    LateNull,
}

fn key(item: Value<'_>, nulls_last: bool) -> Key<'_> {
    match item {
        Value::Null if nulls_last => Key::LateNull,
        Value::Null => Key::EarlyNull,
        Value::String(text) => Key::Text(text),
        Value::Guid(guid) => Key::Guid(guid),
        Value::Bool(_) | Value::Array(_) | Value::Bag(_) => Key::Other(item.as_bool()),
        number => match number.to_real().filter(|real| !real.is_nan()) {
            Some(real) => Key::Number(real, number.to_long().unwrap_or(0)),
            None => Key::NotANumber,
        },
    }
}

fn sorted_positions(array: Array, is_descending: bool, nulls_last: bool) -> Vec<usize> {
    let mut keyed: Vec<_> = array.iter().map(|item| key(item, nulls_last)).zip(0..).collect();
    keyed.sort_by(|(a, _), (b, _)| {
        let order = a.partial_cmp(b).unwrap_or(Ordering::Equal);
        let is_one_kind = std::mem::discriminant(a) == std::mem::discriminant(b);
        if is_descending && is_one_kind { order.reverse() } else { order }
    });
    keyed.into_iter().map(|(_, position)| position).collect()
}
