//! `value.key` and `value[index]`. Each kernel converts what it finds to the type that it is asked for,
//! so `tostring(d.a.b)` makes no dynamic value on the way.

use std::ops::Range;
use std::sync::Arc;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::Kernel;
use crate::error::{Error, Result};
use crate::source::{Path, Step};
use crate::types::{
    Column, ColumnBuilder, Dynamic, MAX_JSON_DEPTH, Shreds, Type, Value, allowing_lone_surrogates,
    parse_long, ranges, same_bytes,
};

/// Follows constant steps into a dynamic argument.
pub fn path(steps: Vec<Step>) -> Kernel {
    Kernel::Columns(Arc::new(move |arguments, context| Ok(follow(&arguments[0], &steps, context.ty))))
}

/// What lies at the end of the `steps` in each row, converted to `ty`.
pub fn follow(values: &Column, steps: &[Step], ty: Type) -> Column {
    let per_value = match (values.shreds(), steps) {
        (_, []) => return values.convert(ty),
        (Some(Shreds::Bags { shapes, fields }), [first, rest @ ..]) => {
            match fields.iter().find(|(key, _)| matches!(first, Step::Key(sought) if sought == key)) {
                Some((_, field)) => follow(field, rest, ty),
                None => follow(shapes, steps, ty),
            }
        }
        (Some(Shreds::Arrays { spans, items }), [Step::Index(index), rest @ ..]) => {
            let position = |span: Range<usize>| {
                let item = if *index < 0 { span.end } else { span.start }.checked_add_signed(*index as isize);
                item.filter(|item| span.contains(item)).unwrap_or(items.len()) as u32
            };
            follow(items, rest, ty).with_null_row().take(&ranges(spans).map(position).collect())
        }
        (Some(_), _) => return Column::nulls(ty, values.len()),
        (None, _) if values.values().len() < values.len() => follow(&values.dictionary(), steps, ty),
        (None, _) => {
            let mut out = ColumnBuilder::with_capacity(ty, values.len());
            for value in values.iter() {
                out.push_dynamic(steps.iter().fold(value, |value, step| match step {
                    Step::Key(key) => value.field(key),
                    Step::Index(index) => value.element(*index),
                    Step::Items => Value::Null,
                }));
            }
            return out.finish();
        }
    };
    values.with_results(&per_value)
}

/// The second argument is a key or an index that changes from row to row.
pub fn lookup() -> Kernel {
    Kernel::Row(Arc::new(|values, out| {
        out.push_dynamic(match values[1] {
            Value::String(key) => values[0].field(key),
            index => index.as_long().map_or(Value::Null, |index| values[0].element(index)),
        });
        Ok(())
    }))
}

/// [`path`] over `parse_json` of a string argument, skipping the rest of the text. No index is negative.
pub fn json_path(steps: Vec<Step>) -> Kernel {
    Kernel::Row(Arc::new(move |values, out| {
        let text = values[0].as_str();
        let found = allowing_lone_surrogates(text, |text| {
            let mut parser = Jiter::new(text.as_bytes()).with_allow_inf_nan();
            let found = parser.peek().and_then(|peek| locate(&mut parser, peek, &steps))?;
            parser.finish().map(|()| found)
        });
        found.as_ref().err().map_or(Ok(()), refuse_deep_json)?;
        let Ok(Some(range)) = found else { return Ok(()) };
        let json = &text[range];
        match json.strip_prefix('"').and_then(|json| json.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => out.push(plain),
            _ if out.ty() == Type::Dynamic => out.push_parsed(json),
            _ => match parse_long(json) {
                Some(long) => out.push(long),
                None => out.push_dynamic(Dynamic::parse_json(json).unwrap_or_default().value()),
            },
        }
        Ok(())
    }))
}

/// `parse_json` of a string argument, for a consumer that reads only `keys`. What is no bag has none, and is null.
/// `None` unless every path starts with a key.
pub fn json_keys(paths: &[Path]) -> Option<Kernel> {
    let first_key = |path: &Path| if let Step::Key(key) = path.first()? { Some(key.clone()) } else { None };
    let mut keys: Vec<Arc<str>> = paths.iter().map(first_key).collect::<Option<_>>()?;
    keys.dedup();
    Some(Kernel::Row(Arc::new(move |values, out| {
        let rows = out.len();
        let chosen = allowing_lone_surrogates(values[0].as_str(), |text| {
            let chosen = out.bag().insert_from_json(text, &keys);
            chosen.inspect_err(|_| out.truncate(rows))
        });
        chosen.or_else(|error| refuse_deep_json(&error))
    })))
}

/// Text that is not JSON has no parts, but JSON past our limit does.
pub(super) fn refuse_deep_json(error: &JiterError) -> Result<()> {
    if error.error_type != JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) {
        return Ok(());
    }
    Err(Error::execution(format!("the JSON nests more than {MAX_JSON_DEPTH} levels deep"))
        .hint("filter such rows out first, for example by `countof(text, '[')`"))
}

/// Consumes one value. As in a parsed bag, the last of a repeated key counts.
fn locate(parser: &mut Jiter, peek: Peek, steps: &[Step]) -> Result<Option<Range<usize>>, JiterError> {
    let mut found = None;
    match (steps, peek) {
        ([Step::Key(wanted), rest @ ..], Peek::Object) => {
            let mut next = parser.known_object()?.map(|key| same_bytes(key.as_bytes(), wanted.as_bytes()));
            while let Some(is_wanted) = next {
                let peek = parser.peek()?;
                if is_wanted {
                    found = locate(parser, peek, rest)?
                } else {
                    parser.known_skip(peek)?
                }
                next = parser.next_key()?.map(|key| same_bytes(key.as_bytes(), wanted.as_bytes()));
            }
        }
        ([Step::Index(wanted), rest @ ..], Peek::Array) => {
            let (mut next, mut index) = (parser.known_array()?, 0);
            while let Some(peek) = next {
                if index == *wanted {
                    found = locate(parser, peek, rest)?
                } else {
                    parser.known_skip(peek)?
                }
                (next, index) = (parser.array_step()?, index + 1);
            }
        }
        _ => {
            let start = parser.current_index();
            parser.known_skip(peek)?;
            found = steps.is_empty().then(|| start..parser.current_index());
        }
    }
    Ok(found)
}
