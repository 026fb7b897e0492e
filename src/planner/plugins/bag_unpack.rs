//! `bag_unpack`: which keys become columns, of what types, and where.

use foldhash::{HashMap, HashSet};

use super::Invocation;
use crate::error::{Error, Result};
use crate::plan::{Op, Plan};
use crate::planner::operators::choice;
use crate::planner::{Planner, Row};
use crate::runtime::Control;
use crate::runtime::parallel;
use crate::types::{Batch, Column, Field, Shreds, Table, Type, Value};

#[derive(Clone, Copy, PartialEq)]
enum Conflict {
    Error,
    Replace,
    Keep,
}

pub(super) fn plan(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let input = invocation.input()?;
    let parameters = ["column", "OutputColumnPrefix", "columnsConflict", "ignoredProperties"];
    let [Some(column), options @ ..] = invocation.arguments(parameters)? else {
        return Err(invocation.misuse("needs a column"));
    };
    let bags = planner.scalar(column, Row::of(input))?;
    let bags = bags.as_column().filter(|_| bags.ty.may_be(Type::Dynamic)).ok_or_else(|| {
        let error = Error::translation("`bag_unpack` needs the name of a dynamic column").at(column.span);
        error.hint("make one first, as in `extend bag = parse_json(text)`")
    })?;
    let [prefix, conflict, ignored] = options.map(|option| option.map(|it| planner.constant(it)).transpose());
    let prefix = prefix?.map(|prefix| prefix.value().to_string()).unwrap_or_default();
    let conflicts =
        [("error", Conflict::Error), ("replace_source", Conflict::Replace), ("keep_source", Conflict::Keep)];
    let conflict = choice("columnsConflict", conflict?.as_ref(), &conflicts)?;
    let ignored = ignored?;
    let ignored: HashSet<&str> = match ignored.as_ref().map(|list| list.value()) {
        Some(Value::Array(keys)) => keys.iter().map(Value::as_str).collect(),
        None | Some(Value::Null) => HashSet::default(),
        Some(_) => return Err(invocation.misuse("needs an array of keys for `ignoredProperties`")),
    };

    let kept = || (0..input.schema.len()).filter(|&index| index != bags);
    let existing: HashMap<&str, usize> =
        kept().enumerate().map(|(at, index)| (&*input.schema[index].name, at)).collect();
    let (rows, mut keys): (Plan, Vec<(Box<str>, Field)>) = match &invocation.output {
        Some(output) => {
            // A declared column that the input has is the input's, unless the bag is to replace it.
            let unpacked =
                output.iter().filter(|it| conflict == Conflict::Replace || !existing.contains_key(&*it.name));
            let key = |field: &Field| field.name.strip_prefix(&prefix).unwrap_or(&field.name).into();
            (input.clone(), unpacked.map(|field| (key(field), field.clone())).collect())
        }
        None => {
            let runs_again = input.is_cheap_to_repeat();
            let (surveyed, column) =
                if runs_again { (input.select([bags]), 0) } else { (input.clone(), bags) };
            let Some(table) = planner.run(&surveyed)? else { return Ok(input.select(kept()).opened()) };
            let named =
                |(key, ty): (String, Type)| (key[..].into(), Field::new(format!("{prefix}{key}"), ty));
            let keys = survey(&table, column, planner.control)?.into_iter().map(named).collect();
            let is_open = table.row_count() == 0 || input.schema[bags].ty == Type::Unknown;
            let rows = match runs_again {
                true => input.clone(),
                false => Plan::scan(std::sync::Arc::new(table)).serialized(input.is_serialized),
            };
            if is_open {
                return Ok(rows.select(kept()).opened());
            }
            (rows, keys)
        }
    };
    keys.retain(|(key, _)| !ignored.contains(&**key));

    let (keys, fields): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
    let schema = rows.schema.iter().cloned().chain(fields).collect();
    let unpacked = Plan::new(schema, Op::Unpack { input: rows, bags, keys: keys.into(), is_loose: false });
    let mut columns: Vec<usize> = kept().collect();
    for (index, field) in unpacked.schema.iter().enumerate().skip(input.schema.len()) {
        match (existing.get(&*field.name), conflict) {
            (None, _) => columns.push(index),
            (Some(&at), Conflict::Replace) => columns[at] = index,
            (Some(_), Conflict::Keep) => {}
            (Some(_), Conflict::Error) => {
                return Err(Error::translation(format!("there is already a column `{}`", field.name)).hint(
                    "give `bag_unpack` a prefix, or `columnsConflict='replace_source'` or `'keep_source'`",
                ));
            }
        }
    }
    Ok(unpacked.select(columns))
}

/// What one key's values have in common.
#[derive(Clone, Copy)]
struct Seen {
    ty: Type,
    are_timestamps: bool,
}

/// JSON can hold a datetime only as text, and Kusto reads such text as a datetime.
fn is_timestamp(value: Value) -> bool {
    match value {
        Value::String(text) => {
            matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, b'T', ..])
                && value.to_datetime().is_some()
        }
        other => other.ty() == Type::Datetime,
    }
}

fn note(keys: &mut HashMap<String, Seen>, key: &str, ty: Type, are_timestamps: impl FnOnce() -> bool) {
    match keys.get_mut(key) {
        Some(seen) => {
            seen.ty = if seen.ty == ty { ty } else { Type::Dynamic };
            seen.are_timestamps = seen.are_timestamps && are_timestamps();
        }
        None => _ = keys.insert(key.into(), Seen { ty, are_timestamps: are_timestamps() }),
    }
}

/// Notes the values of a key that has a column of its own. The first usually says all.
fn note_field(keys: &mut HashMap<String, Seen>, key: &str, values: &Column) {
    let first = values.validity().map_or(0, |present| present.leading_zeros());
    if first == values.len() {
        return;
    }
    let sample = values.slice(first, 1);
    let value = sample.get(0);
    let is_telling = (values.scalars().is_some() || value.ty() == Type::Dynamic) && !is_timestamp(value);
    for value in if is_telling { sample.clone() } else { values.used_values() }.iter() {
        if !value.is_null() {
            note(keys, key, value.ty(), || is_timestamp(value));
        }
    }
}

/// The keys that have a value somewhere, in order, each with the type of its values.
fn survey(table: &Table, bags: usize, control: &Control) -> Result<Vec<(String, Type)>> {
    let surveys = parallel::map(table.batches.iter().collect(), |batch: &Batch| {
        control.check()?;
        let (bags, mut keys) = (&batch.columns()[bags], HashMap::default());
        let outlines = bags.outlines().used_values();
        let entries = outlines.iter().filter_map(Value::as_bag).flat_map(|bag| bag.iter());
        for (key, value) in entries.filter(|(_, value)| !value.is_null()) {
            note(&mut keys, key, value.ty(), || is_timestamp(value));
        }
        if let Some(Shreds::Bags { fields, .. }) = bags.shreds() {
            fields.iter().for_each(|(key, field)| note_field(&mut keys, key, &bags.with_results(field)));
        }
        Ok(keys)
    });
    let mut keys = HashMap::default();
    for (key, seen) in surveys.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        note(&mut keys, &key, seen.ty, || seen.are_timestamps);
    }
    let typed =
        |(key, seen): (String, Seen)| (key, if seen.are_timestamps { Type::Datetime } else { seen.ty });
    let mut keys: Vec<_> = keys.into_iter().map(typed).collect();
    keys.sort_unstable();
    Ok(keys)
}
