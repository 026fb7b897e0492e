//! Files on their way into an existing table. A header that names its columns decides where fields go.

use super::inference::Conventions;
use super::input::Input;
use super::naming::{NamedColumn, name_columns};
use super::options::ReadOptions;
use super::reader::{Reach, Reader};
use super::reading::Reading;
use super::registry;
use super::table::Part;
use super::targets::Target;
use crate::error::{Error, Result};
use crate::runtime::Control;
use crate::types::{Schema, Type};

/// As [`Part::declared`], but delimited text goes by name if its header has the schema's names.
pub(super) fn part(input: Input, schema: &Schema, options: &ReadOptions, control: &Control) -> Result<Part> {
    match headed(&input, schema, options, control) {
        Some(file) => by_name(file, schema, options, control),
        None => Part::declared(input, schema, options, control),
    }
}

fn headed(
    input: &Input,
    schema: &Schema,
    options: &ReadOptions,
    control: &Control,
) -> Option<Box<dyn Reader>> {
    let file = registry::open(input.clone(), None, options, control).ok()?;
    let (_, header) = file.delimited()?;
    let position = |key: &String| schema.position(key).or_else(|| schema.position(key.rsplit_once(" [")?.0));
    let positions: Vec<Option<usize>> = header.iter().map(position).collect();
    // Kusto's way to load a file whose columns have other names is to skip its first record.
    let only_renames = options.header == Some(true)
        && positions.contains(&None)
        && positions
            .iter()
            .enumerate()
            .all(|(place, position)| position.is_none_or(|position| position == place));
    // Going by name then reports the difference, where going by position would store the header as a row.
    let is_recased = |key: &String| schema.names().any(|name| name.eq_ignore_ascii_case(key));
    let is_all_recased = !header.is_empty() && header.iter().all(is_recased);
    ((positions.iter().any(Option::is_some) || is_all_recased) && !only_renames).then_some(file)
}

fn by_name(file: Box<dyn Reader>, schema: &Schema, options: &ReadOptions, control: &Control) -> Result<Part> {
    let label = file.label();
    file.survey(Reach::Whole, control)?;
    let columns = name_columns(label, file.columns(), options)?;
    let evidence = columns.iter().flatten().map(|column| &column.evidence);
    let conventions = Conventions::of(evidence, matches!(file.delimited(), Some((b';', _))), options);
    let target = |NamedColumn { key, name, zone, evidence }| {
        let position = schema.position(&key).or_else(|| schema.position(&name)).ok_or_else(|| {
            Error::schema(format!("`{label}` has a column `{name}`, which the table lacks"))
                .hint("add it with `.create-merge table`, or load the file with `.append` and `file()`")
                .suggest(&name, schema.names())
        })?;
        let ty = schema[position].ty;
        let reading = match ty {
            Type::String | Type::Dynamic if !evidence.is_only_null() => Reading::declared(ty, options),
            _ => conventions.reading(label, &name, &evidence)?,
        };
        Ok(Target { key, position, reading: Reading { ty, zone, ..reading } })
    };
    let targets = columns.into_iter().map(|column| column.map(target).transpose()).collect::<Result<_>>()?;
    Ok(Part { file: file.into(), targets })
}
