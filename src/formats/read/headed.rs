//! Whether a file on its way into an existing table names its columns, or fills them by position.

use super::input::Input;
use super::options::ReadOptions;
use super::reader::{Reach, Reader};
use super::registry;
use crate::error::Result;
use crate::runtime::Control;
use crate::types::{LooseNames, Schema};

/// The open file, if it names some of the `schema`'s columns.
pub(super) fn open_if_named(
    input: &Input,
    schema: &Schema,
    options: &ReadOptions,
    control: &Control,
) -> Result<Option<Box<dyn Reader>>> {
    // What cannot be detected may still be read by position, which otherwise reports the same flaw.
    let Ok(file) = registry::open(input.clone(), None, options, control) else { return Ok(None) };
    let is_expected = |name: &String| options.expected_columns.contains(name);
    let may_be_named = match file.delimited() {
        Some((_, header)) => {
            let is_mapped = |name: &String| is_expected(name) && schema.position(name).is_none();
            is_header_of(schema, header, options) || header.iter().any(is_mapped)
        }
        // A table of one column takes a log's whole lines.
        None => schema.len() != 1,
    };
    if !may_be_named {
        return Ok(None);
    }
    // Records name their columns only as they are read.
    file.survey(Reach::Start, control)?;
    let is_named = file.delimited().is_some()
        || match &file.columns()[..] {
            [(only, _)] if only == "Line" => false,
            columns => columns.iter().any(|(name, _)| is_expected(name)),
        };
    Ok(is_named.then_some(file))
}

fn is_header_of(schema: &Schema, header: &[String], options: &ReadOptions) -> bool {
    let position = |key: &String| schema.position(key).or_else(|| schema.position(key.rsplit_once(" [")?.0));
    let positions: Vec<Option<usize>> = header.iter().map(position).collect();
    // Kusto's way to load a file whose columns have other names is to skip its first record.
    let only_renames = options.header == Some(true)
        && positions.contains(&None)
        && positions
            .iter()
            .enumerate()
            .all(|(place, position)| position.is_none_or(|position| position == place));
    // One cell of a row may chance to resemble a name, but hardly all of them.
    let names = LooseNames::new(schema.names());
    let is_respelt = !header.is_empty() && header.iter().all(|key| names.position(key).is_some());
    (positions.iter().any(Option::is_some) || is_respelt) && !only_renames
}
