//! Reading and changing bags. A key that begins with `$.` or `$[` is a path to a nested key.

use hashbrown::{HashMap, HashSet};

use super::json_path;
use super::packing::with_items;
use super::{Body, Function, row, specialised, write};
use crate::error::{Error, Result};
use crate::source::Step;
use crate::types::{Array, Bag, BagWriter, ColumnBuilder, MAX_JSON_DEPTH, Value};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("bag_keys", "The keys at the top level of a bag.")
            .example("bag_keys(dynamic({'user': {'id': 1}, 'ok': true}))", r#"["user","ok"]"#)
            .form(
                "(bag: dynamic) -> dynamic",
                write(|out: &mut ColumnBuilder, bag: Bag| out.array().extend(bag.iter().map(|(key, _)| key))),
            ),
        Function::new("bag_has_key", "Whether a bag has a key, or a path such as `$.a.b`.")
            .example("bag_has_key(dynamic({'user': {'id': null}}), '$.user.id')", "true")
            .form("(bag: dynamic, key: string) -> bool", specialised(1..2, has_key)),
        Function::new("bag_merge", "One bag with the keys of all the bags. A key keeps its first value.")
            .example("bag_merge(dynamic({'a': 1}), dynamic({'a': 2, 'b': 3}))", r#"{"a":1,"b":3}"#)
            .form("(first: dynamic, other...: dynamic) -> dynamic", write(merge)),
        Function::new("bag_set_key", "A bag with a value put under a key, or under a path such as `$.a.b`.")
            .example("bag_set_key(dynamic({'ok': true}), '$.user.id', 7)", r#"{"ok":true,"user":{"id":7}}"#)
            .form(
                "(bag: dynamic, key: string, value: any) -> dynamic",
                with_items(specialised(1..2, set_key)),
            ),
        Function::new("bag_remove_keys", "A bag without some keys, or paths such as `$.a.b`.")
            .example(
                "bag_remove_keys(dynamic({'a': 1, 'b': {'c': 2}}), dynamic(['a', '$.b.c']))",
                r#"{"b":{}}"#,
            )
            .form("(bag: dynamic, keys: dynamic) -> dynamic", specialised(1..2, remove_keys)),
        Function::new(
            "bag_zip",
            "A bag from an array of keys and an array of values. Keys that are not strings are skipped.",
        )
        .example("bag_zip(dynamic(['x', 'y']), dynamic([4]))", r#"{"x":4,"y":null}"#)
        .form("(keys: dynamic, values: dynamic) -> dynamic", write(zip)),
    ]
}

/// The keys that lead to a value: at least one.
fn path(key: &str) -> Result<Vec<String>> {
    if !key.starts_with("$.") && !key.starts_with("$[") {
        return Ok(vec![key.to_owned()]);
    }
    let steps = json_path::parse(key)?.into_iter().enumerate().map(|(depth, step)| match step {
        _ if depth == MAX_JSON_DEPTH => {
            Err(Error::translation(format!("a path may have up to {MAX_JSON_DEPTH} keys")))
        }
        Step::Key(key) => Ok(key.to_string()),
        Step::Index(_) | Step::Items => {
            Err(Error::translation("a path into a bag cannot index an array").hint("write it as `$.key.key`"))
        }
    });
    steps.collect()
}

fn has_key(key: &[Value]) -> Result<Body> {
    let path = path(key[0].as_str())?;
    Ok(row(move |bag: Value| path.iter().try_fold(bag, |value, key| value.as_bag()?.get(key)).is_some()))
}

fn merge(out: &mut ColumnBuilder, arguments: &[Value]) -> Option<()> {
    let mut bags = arguments.iter().filter_map(|argument| argument.as_bag()).peekable();
    bags.peek()?;
    let (mut merged, mut seen) = (out.bag(), HashSet::new());
    bags.flat_map(Bag::iter)
        .filter(|(key, _)| seen.insert(*key))
        .for_each(|(key, value)| merged.insert(key, value));
    Some(())
}

fn set_key(key: &[Value]) -> Result<Body> {
    let path = path(key[0].as_str())?;
    Ok(write(move |out: &mut ColumnBuilder, bag: Bag, _: Value, value: Value| {
        write_with(&mut out.bag(), Some(bag), &path, value);
    }))
}

/// Copies `bag`, with `value` at `path`. As in Kusto, a key that is set moves to the end.
fn write_with(out: &mut BagWriter, bag: Option<Bag>, path: &[String], value: Value) {
    let Some((key, deeper)) = path.split_first() else { return };
    let others = bag.into_iter().flat_map(Bag::iter).filter(|(other, _)| other != key);
    others.for_each(|(other, value)| out.insert(other, value));
    match deeper {
        [] => out.insert(key, value),
        _ => write_with(&mut out.bag(key), bag.and_then(|bag| bag.get(key)?.as_bag()), deeper, value),
    }
}

/// The paths to remove, as a tree.
#[derive(Default)]
struct Removals {
    is_removed: bool,
    inner: HashMap<String, Removals>,
}

impl Removals {
    fn new(keys: Array) -> Result<Removals> {
        let mut root = Removals::default();
        for key in keys.iter() {
            if let Value::String(key) = key {
                path(key)?
                    .into_iter()
                    .fold(&mut root, |node, key| node.inner.entry(key).or_default())
                    .is_removed = true;
            }
        }
        Ok(root)
    }

    fn copy(&self, bag: Bag, out: &mut BagWriter) {
        for (key, value) in bag.iter() {
            match (self.inner.get(key), value) {
                (Some(removals), _) if removals.is_removed => {}
                (Some(removals), Value::Bag(inner)) => removals.copy(inner, &mut out.bag(key)),
                _ => out.insert(key, value),
            }
        }
    }
}

fn remove_keys(keys: &[Value]) -> Result<Body> {
    let removals = keys[0].as_array().map(Removals::new).transpose()?;
    Ok(write(move |out: &mut ColumnBuilder, bag: Bag| {
        removals.as_ref().map(|removals| removals.copy(bag, &mut out.bag()))
    }))
}

fn zip(out: &mut ColumnBuilder, keys: Array, values: Value) {
    let (mut bag, mut values) = (out.bag(), values.as_array().into_iter().flat_map(|values| values.iter()));
    for key in keys.iter() {
        if let (Value::String(key), value) = (key, values.next()) {
            bag.insert(key, value);
        }
    }
}
