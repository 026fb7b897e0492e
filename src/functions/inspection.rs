//! Functions that walk a whole value: its paths, its canonical JSON and its size.

use indexmap::IndexSet;

use super::{Body, Function, Naming, ensure_value_fits, prepare, row, write};
use crate::error::Result;
use crate::types::{ColumnBuilder, Type, Value, descend, write_json_string};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "treepath",
            "Every path into a dynamic value, with `[0]` standing for all of an array's items.",
        )
        .naming(Naming::Prefixed("tree"))
        .example("treepath(dynamic({'ips': [1, 2]}))", r#"["['ips']","['ips'][0]"]"#)
        .form("(value: dynamic) -> dynamic", write(tree_paths)),
        Function::new(
            "dynamic_to_json",
            "A value as JSON with sorted keys, so that equal bags give equal text.",
        )
        .example("dynamic_to_json(dynamic({'z': 1, 'a': [true]}))", r#""{\"a\":[true],\"z\":1}""#)
        .form(
            "(value: dynamic) -> string",
            write(|out: &mut ColumnBuilder, value: Value| match value {
                Value::Array(_) | Value::Bag(_) => write_canonical(value, out.text()),
                scalar => scalar.write_dynamic_text(out.text()),
            }),
        )
        .form("(value: text) -> string", Body::Convert),
        Function::new(
            "estimate_data_size",
            "Roughly how many bytes some values take. `*` stands for every column.",
        )
        .example("estimate_data_size('four', 1.5, true)", "13")
        .form(
            "(column...: any) -> long",
            prepare(|call| {
                let widths: Vec<_> = call.arguments.iter().map(|argument| fixed_width(argument.ty)).collect();
                Ok(row(move |values: &[Value]| {
                    values
                        .iter()
                        .zip(&widths)
                        .map(|(&value, width)| width.unwrap_or_else(|| size(value)))
                        .sum::<usize>()
                }))
            }),
        ),
    ]
}

#[derive(Default)]
struct Paths {
    found: IndexSet<String, foldhash::fast::RandomState>,
    current: String,
    bytes: usize,
}

impl Paths {
    fn walk(&mut self, value: Value) -> Result<()> {
        match value {
            Value::Array(array) => array.iter().try_for_each(|item| self.enter(&["[0]"], item)),
            Value::Bag(bag) => bag.iter().try_for_each(|(key, item)| self.enter(&["['", key, "']"], item)),
            _ => Ok(()),
        }
    }

    fn enter(&mut self, step: &[&str], value: Value) -> Result<()> {
        let parent = self.current.len();
        self.current.extend(step.iter().copied());
        // Repeats count too, which bounds the time as well as the size.
        self.bytes += self.current.len();
        ensure_value_fits(self.bytes)?;
        if !self.found.contains(&self.current) {
            self.found.insert(self.current.clone());
        }
        descend(|| self.walk(value))?;
        self.current.truncate(parent);
        Ok(())
    }
}

fn tree_paths(out: &mut ColumnBuilder, value: Value) -> Result<()> {
    if matches!(value, Value::Array(_) | Value::Bag(_)) {
        let mut paths = Paths::default();
        paths.walk(value)?;
        out.array().extend(&paths.found);
    }
    Ok(())
}

fn write_canonical(value: Value, out: &mut String) {
    match value {
        Value::Array(array) => {
            out.push('[');
            for (position, item) in array.iter().enumerate() {
                out.push_str(if position > 0 { "," } else { "" });
                descend(|| write_canonical(item, out));
            }
            out.push(']');
        }
        Value::Bag(bag) => {
            let mut entries: Vec<_> = bag.iter().collect();
            entries.sort_unstable_by_key(|(key, _)| *key);
            out.push('{');
            for (position, (key, item)) in entries.into_iter().enumerate() {
                out.push_str(if position > 0 { "," } else { "" });
                write_json_string(key, out);
                out.push(':');
                descend(|| write_canonical(item, out));
            }
            out.push('}');
        }
        scalar => scalar.write_json(out),
    }
}

fn fixed_width(ty: Type) -> Option<usize> {
    match ty {
        Type::Bool => Some(1),
        Type::Int => Some(4),
        Type::Long | Type::Real | Type::Datetime | Type::Timespan => Some(8),
        Type::Decimal | Type::Guid => Some(16),
        Type::String | Type::Dynamic | Type::Unknown => None,
    }
}

fn size(value: Value) -> usize {
    match value {
        Value::Array(array) => array.byte_size(),
        Value::Bag(bag) => bag.byte_size(),
        scalar => fixed_width(scalar.ty()).unwrap_or(scalar.as_str().len()),
    }
}
