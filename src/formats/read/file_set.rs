//! The files behind one `file()`, and the table that the evidence on them makes.

use std::sync::Arc;

use indexmap::IndexMap;

use super::containers::open_each;
use super::evidence::Evidence;
use super::grid::MOST_COLUMNS;
use super::inference::Conventions;
use super::naming::{NamedColumn, name_columns};
use super::options::ReadOptions;
use super::reader::{Reach, Reader};
use super::reading::Reading;
use super::registry;
use super::table::{Files, Part};
use super::targets::Target;
use crate::error::{Error, Result};
use crate::file::FileAccess;
use crate::runtime::Control;
use crate::runtime::parallel;
use crate::types::{Field, Type};

pub struct FileSet {
    patterns: Vec<String>,
    options: ReadOptions,
    files: Vec<Arc<dyn Reader>>,
}

impl FileSet {
    /// The files that `patterns` match, with evidence from the start of each.
    pub fn open(
        access: &FileAccess,
        patterns: &[String],
        options: &ReadOptions,
        control: &Control,
    ) -> Result<FileSet> {
        let files = open_each(access, patterns, options, control, |input| {
            let file = registry::open(input, None, options, control)?;
            file.survey(Reach::Start, control)?;
            Ok(Arc::from(file))
        })?;
        Ok(FileSet { patterns: patterns.into(), options: options.clone(), files })
    }

    pub(super) fn is_of(&self, patterns: &[String], options: &ReadOptions) -> bool {
        self.patterns == patterns && self.options == *options
    }

    pub(super) fn is_surveyed(&self) -> bool {
        self.files.iter().all(|file| file.is_surveyed())
    }

    /// Gathers the evidence that no scan has.
    pub(super) fn survey_rest(&self, control: &Control) -> Result<()> {
        let unsurveyed = self.files.iter().filter(|file| !file.is_surveyed());
        parallel::map(unsurveyed.collect(), |file| file.survey(Reach::Whole, control)).into_iter().collect()
    }

    /// Whether all the evidence bears out a table that was made from part of it, and a scan of that was whole.
    pub(super) fn confirms(&self, guess: &Files, control: &Control) -> Result<bool> {
        self.survey_rest(control)?;
        let has_stopped = self.files.iter().any(|file| file.has_stopped_scan());
        Ok(!has_stopped && self.table().is_ok_and(|table| table.reads_as(guess)))
    }

    /// The table, by the evidence so far.
    pub(super) fn table(&self) -> Result<Files> {
        let FileSet { patterns, options, files } = self;
        let label = patterns.join("`, `");
        let named = files.iter().map(|file| name_columns(file.label(), file.columns(), options));
        let named = named.collect::<Result<Vec<_>>>()?;
        let mut merged: IndexMap<String, Evidence> = IndexMap::new();
        for column in named.iter().flatten().flatten() {
            merged.entry(column.name.clone()).or_default().merge(&column.evidence);
        }
        if merged.is_empty() {
            return Err(Error::execution(format!("`{label}` is empty: it has neither columns nor records")));
        }
        if merged.len() > MOST_COLUMNS {
            return Err(Error::execution(format!("`{label}` has more than {MOST_COLUMNS} columns")));
        }
        for name in &options.text {
            let missing = || Error::schema(format!("`{label}` has no column `{name}`"));
            let place = merged
                .get_index_of(name)
                .ok_or_else(|| missing().suggest(name, merged.keys().map(String::as_str)))?;
            if !files.iter().all(|file| file.declares_types()) {
                merged[place] = Evidence::of_type(Type::String);
            }
        }
        let has_semicolons = files.iter().any(|file| matches!(file.delimited(), Some((b';', _))));
        let conventions = Conventions::of(merged.values(), has_semicolons, options);
        let readings = merged.iter().map(|(name, evidence)| conventions.reading(&label, name, evidence));
        let readings = readings.collect::<Result<Vec<_>>>()?;
        let parts = files.iter().zip(named).map(|(file, columns)| {
            let parses_scalars = !file.declares_types();
            let target = |column: NamedColumn| {
                let position = merged.get_index_of(&column.name)?;
                let reading = Reading { zone: column.zone, parses_scalars, ..readings[position] };
                Some(Target { key: column.key, position, reading })
            };
            let targets = columns.into_iter().map(|column| column.and_then(target)).collect();
            Part { targets, file: file.clone() }
        });
        let schema =
            merged.keys().zip(&readings).map(|(name, reading)| Field::new(&**name, reading.ty)).collect();
        Ok(Files { schema, parts: parts.collect() })
    }
}
