//! The columns that a Parquet file has without storing them.

use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::Value as Json;

use crate::formats::read::evidence::Evidence;
use crate::types::{Column, Scalar, Type};

const HIVE_NULL: &str = "__HIVE_DEFAULT_PARTITION__";

pub(super) enum Implied {
    /// A folder named `key=value` holds the rows of one partition.
    Partition(Option<String>),
    /// pandas stores an evenly spaced index as its first value and its step.
    Index { start: i64, step: i64 },
}

impl Implied {
    pub fn partitions(path: &str) -> impl Iterator<Item = (String, Implied)> {
        let folders = Path::new(path).parent().into_iter().flatten();
        folders.filter_map(|folder| {
            let (key, value) = folder.to_str()?.split_once('=').filter(|(key, _)| !key.is_empty())?;
            let [key, value] =
                [key, value].map(|text| percent_decode_str(text).decode_utf8_lossy().into_owned());
            Some((key, Implied::Partition((value != HIVE_NULL).then_some(value))))
        })
    }

    /// `metadata` is what pandas notes in the file. As in a DataFrame, an index counts only if it has a name.
    pub fn index(metadata: &str, rows: usize) -> Option<(String, Implied)> {
        let metadata: Json = serde_json::from_str(metadata).ok()?;
        let index = &metadata["index_columns"][0];
        let (start, step) = (index["start"].as_i64()?, index["step"].as_i64()?);
        // A part of a DataFrame keeps the note of the whole.
        let count = (i128::from(index["stop"].as_i64()?) - i128::from(start)
            + i128::from(step - step.signum()))
        .checked_div(step.into())?;
        (count == rows as i128).then_some(())?;
        Some((index["name"].as_str()?.into(), Implied::Index { start, step }))
    }

    pub fn evidence(&self) -> Evidence {
        match self {
            // No folder's name may make a file ambiguous.
            Implied::Partition(Some(value)) if !is_whole_or_iso_date(value) => {
                Evidence::of_type(Type::String)
            }
            Implied::Partition(value) => Evidence::of_text(value.as_deref().unwrap_or_default()),
            Implied::Index { .. } => Evidence::of_type(Type::Long),
        }
    }

    pub fn column(&self, first_row: usize, rows: usize) -> Column {
        match self {
            Implied::Partition(None) => Column::nulls(Type::String, rows),
            Implied::Partition(Some(value)) => Scalar::of(value).repeat(rows),
            Implied::Index { start, step } => {
                let value = |row: usize| start.wrapping_add(step.wrapping_mul(row as i64));
                Column::from_vec(Type::Long, (first_row..first_row + rows).map(value).collect(), None)
            }
        }
    }
}

fn is_whole_or_iso_date(text: &str) -> bool {
    text.parse::<i64>().is_ok() || matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _])
}
