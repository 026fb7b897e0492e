//! Files on their way into an existing table. A header that names its columns decides where fields go.

use std::sync::Arc;

use super::file::File;
use super::inference::Conventions;
use super::input::Input;
use super::naming::{NamedColumn, name_columns};
use super::reading::Reading;
use super::targets::Target;
use super::{Files, Part, ReadOptions, each_file};
use crate::error::{Error, Result};
use crate::runtime::Control;
use crate::source::Source;
use crate::types::{Schema, Type};

/// As [`open_as`](super::open_as), but delimited text goes by name if its header has the schema's names.
pub fn open_into(
    patterns: &[String],
    schema: &Schema,
    options: &ReadOptions,
    control: &Control,
) -> Result<Arc<dyn Source>> {
    let parts =
        each_file(patterns, options, control, |input| match headed(&input, schema, options, control) {
            Some(file) => by_name(file, schema, options, control),
            None => Part::declared(input, schema, options, control),
        })?;
    Ok(Arc::new(Files { schema: schema.clone(), parts }))
}

fn headed(input: &Input, schema: &Schema, options: &ReadOptions, control: &Control) -> Option<File> {
    let File::Text(file) = File::open(input.clone(), None, options, control).ok()? else { return None };
    let position = |key: &String| schema.position(key).or_else(|| schema.position(key.rsplit_once(" [")?.0));
    let positions: Vec<Option<usize>> = file.header().iter().map(position).collect();
    // Kusto's way to load a file whose columns have other names is to skip its first record.
    let only_renames = options.header == Some(true)
        && positions.contains(&None)
        && positions
            .iter()
            .enumerate()
            .all(|(place, position)| position.is_none_or(|position| position == place));
    // Going by name then reports the difference, where going by position would store the header as a row.
    let is_recased = |key: &String| schema.names().any(|name| name.eq_ignore_ascii_case(key));
    let is_all_recased = !file.header().is_empty() && file.header().iter().all(is_recased);
    ((positions.iter().any(Option::is_some) || is_all_recased) && !only_renames).then_some(File::Text(file))
}

fn by_name(file: File, schema: &Schema, options: &ReadOptions, control: &Control) -> Result<Part> {
    let label = file.label();
    file.text().map_or(Ok(()), |text| text.survey_rest(control))?;
    let columns = name_columns(label, file.columns(), options)?;
    let evidence = columns.iter().flatten().map(|column| &column.evidence);
    let conventions = Conventions::of(evidence, file.delimiter() == Some(b';'), options);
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
