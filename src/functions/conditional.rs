//! Choosing between values, and testing for null.

use std::cmp::Ordering;

use polars_arrow::bitmap::Bitmap;

use super::{Body, Context, Function, columns, prepare, row, write};
use crate::error::Result;
use crate::types::{Column, ColumnBuilder, Type, Value, pack_bits, vectorized};

const TEST: &str = "(value: any) -> bool";

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("iff", "One of two values. A null condition counts as false.")
            .alias("iif")
            .example("iff(503 >= 500, 'failed', 'ok')", r#""failed""#)
            .form(
                "(condition: bool, then: T, otherwise: T) -> T",
                columns(case).or_by_row(write(case_of_row)),
            ),
        Function::new("case", "The value after the first true condition, or else the last argument.")
            .example("case(404 < 400, 'ok', 404 < 500, 'client', 'server')", r#""client""#)
            .form(
                "(condition...: bool, then...: T, otherwise: T) -> T",
                columns(case).or_by_row(write(case_of_row)),
            ),
        Function::new("coalesce", "The first value that is neither null nor an empty string.")
            .example("coalesce('', 'guest')", r#""guest""#)
            .form("(value...: T) -> T", columns(coalesce).or_by_row(write(coalesce_row))),
        Function::new("max_of", "The greatest of the arguments, ignoring nulls.")
            .example("max_of(4, long(null), 9, 2)", "9")
            .form("(value...: T) -> T", extreme_of(Ordering::Greater)),
        Function::new("min_of", "The least of the arguments, ignoring nulls.")
            .example("min_of(2h, 45m)", r#""00:45:00""#)
            .form("(value...: T) -> T", extreme_of(Ordering::Less)),
        Function::new("not", "The opposite of a condition. Null stays null.")
            .example("not(2 > 3)", "true")
            .form(
                "(condition: bool) -> bool",
                columns(|arguments, _| {
                    Ok(Column::from_bits(!&arguments[0].truth(), arguments[0].validity()))
                })
                .or_by_row(row(|condition: bool| !condition)),
            ),
        Function::new("isnull", "Whether a value is null. A string never is.")
            .example("isnull(tolong('n/a'))", "true")
            .form(TEST, null_test(false)),
        Function::new("isnotnull", "Whether a value is not null.")
            .alias("notnull")
            .example("isnotnull('')", "true")
            .form(TEST, null_test(true)),
        Function::new("isempty", "Whether a value is null or the empty string.")
            .example("isempty(dynamic({}).user)", "true")
            .form(
                TEST,
                columns(|arguments, _| Ok(Column::from_bits(!&filled(&arguments[0]), None)))
                    .or_by_row(row(|value: Value| value.is_empty())),
            ),
        Function::new("isnotempty", "Whether a value is neither null nor the empty string.")
            .alias("notempty")
            .example("isnotempty(' ')", "true")
            .form(
                TEST,
                columns(|arguments, _| Ok(Column::from_bits(filled(&arguments[0]), None)))
                    .or_by_row(row(|value: Value| !value.is_empty())),
            ),
    ]
}

fn present(column: &Column) -> Bitmap {
    column.validity().unwrap_or_else(|| Bitmap::new_with_value(true, column.len()))
}

fn filled(column: &Column) -> Bitmap {
    match column.ty() {
        Type::String
            if let Some(texts) = column.texts()
                && texts.len() <= 4 * column.len() =>
        {
            let flags: Vec<bool> = texts.offsets().windows(2).map(|ends| ends[0] != ends[1]).collect();
            column.spread(&pack_bits(&flags, |is_filled| is_filled))
        }
        Type::String | Type::Dynamic => {
            pack_bits(&column.iter().map(Value::is_empty).collect::<Vec<_>>(), |is_empty| !is_empty)
        }
        _ => present(column),
    }
}

fn null_test(wants_present: bool) -> Body {
    prepare(move |call| {
        let is_never_null = call.ty(0) == Type::String && !call.settings.is_adxlite;
        Ok(columns(move |arguments, context| {
            let present = if is_never_null {
                Bitmap::new_with_value(true, context.rows)
            } else {
                present(&arguments[0])
            };
            Ok(Column::from_bits(if wants_present { present } else { !&present }, None))
        })
        .or_by_row(row(move |value: Value| (is_never_null || !value.is_null()) == wants_present)))
    })
}

fn case(arguments: &[Column], context: &Context) -> Result<Column> {
    let values = arguments.chunks(2).filter_map(|arm| arm.last()).collect();
    Ok(choose(arguments.as_chunks().0.iter().map(|[condition, _]| condition.truth()), values, context))
}

fn case_of_row(out: &mut ColumnBuilder, values: &[Value]) {
    let arm = values.chunks(2).find(|arm| arm.len() == 1 || arm[0].as_bool() == Some(true));
    out.push(arm.and_then(<[Value]>::last));
}

fn coalesce_row(out: &mut ColumnBuilder, values: &[Value]) {
    out.push(values.iter().find(|value| !value.is_empty()).or(values.last()));
}

fn coalesce(arguments: &[Column], context: &Context) -> Result<Column> {
    Ok(choose(arguments[..arguments.len() - 1].iter().map(filled), arguments.iter().collect(), context))
}

/// Each row takes the value of its first true condition, or else the last value.
fn choose(conditions: impl Iterator<Item = Bitmap>, values: Vec<&Column>, context: &Context) -> Column {
    // A row's choice is the number of conditions that it is still open after.
    let mut choices = vec![0u32; context.rows];
    let mut open = Bitmap::new_with_value(true, context.rows);
    for condition in conditions {
        open = &open & &!&condition;
        let mut words = open.chunks::<u32>();
        let last = words.remainder();
        vectorized(
            #[inline(always)]
            || {
                for (choices, word) in choices.chunks_mut(32).zip(words.by_ref().chain([last])) {
                    choices.iter_mut().enumerate().for_each(|(bit, choice)| *choice += word >> bit & 1);
                }
            },
        );
        if open.set_bits() == 0 {
            break;
        }
    }
    if values.len() > 4 && !values.iter().all(|value| value.is_constant()) {
        let chosen = choices.iter().enumerate().map(|(row, &arm)| values[arm as usize].get(row));
        return Column::from_values(context.ty, chosen);
    }
    // With the arms' stored values laid end to end, the result is a selection from them.
    let stored: Vec<Column> = values
        .iter()
        .map(|value| if value.values().len() > context.rows { value.flatten() } else { (*value).clone() })
        .collect();
    let mut start = 0;
    let starts: Vec<usize> = stored
        .iter()
        .map(|arm| {
            start += arm.values().len();
            start - arm.values().len()
        })
        .collect();
    if !stored.iter().all(Column::is_constant) {
        for (row, choice) in choices.iter_mut().enumerate() {
            *choice = (starts[*choice as usize] + stored[*choice as usize].slot(row)) as u32;
        }
    }
    Column::concat(context.ty, &stored.iter().map(Column::dictionary).collect::<Vec<_>>())
        .take(&choices.into())
}

fn extreme_of(wanted: Ordering) -> Body {
    write(move |out: &mut ColumnBuilder, values: &[Value]| {
        let is_unordered = |value: Value| value.compare(value).is_none();
        let candidates = values.iter().copied().filter(|value| !value.is_null() || out.ty() == Type::String);
        let candidates = candidates.map(|value| if value.is_null() { Value::String("") } else { value });
        out.push(candidates.reduce(|best, next| {
            if next.compare(best) == Some(wanted) || is_unordered(best) { next } else { best }
        }));
    })
}
