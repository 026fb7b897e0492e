//! The files behind one `file()`, and the table that the evidence on them makes.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexMap;

use super::containers::open_each;
use super::date_order::is_day_first;
use super::evidence::Evidence;
use super::file_spec::{ByPosition, FileSpec};
use super::grid::MOST_COLUMNS;
use super::headed::open_if_named;
use super::inference::Conventions;
use super::input::Input;
use super::naming::{NamedColumn, name_columns};
use super::options::ReadOptions;
use super::reader::{Reach, Reader};
use super::reading::Reading;
use super::registry;
use super::remembered::Loan;
use super::table::{Files, Part};
use super::targets::Target;
use super::template::Template;
use crate::error::{Error, Result};
use crate::file::FileAccess;
use crate::runtime::Control;
use crate::runtime::parallel;
use crate::types::{Field, Schema, Type};

pub struct FileSet {
    patterns: Vec<String>,
    options: ReadOptions,
    by_position: Option<ByPosition>,
    members: Vec<Member>,
    template: Option<Template>,
}

#[derive(Clone)]
enum Member {
    /// Its own columns make the table.
    Named(Arc<dyn Reader>),
    Declared(Part),
}

type FileColumns = Vec<Option<NamedColumn>>;

/// What the start of one file shows.
pub struct Header<'a> {
    pub label: &'a str,
    /// `None` if it has the declared columns.
    pub names: Option<Vec<String>>,
    pub is_delimited: bool,
}

impl FileSet {
    /// The files that `spec` matches, with evidence from the start of each.
    pub(super) fn open(
        access: &FileAccess,
        spec: &FileSpec,
        loan: Option<&Loan>,
        control: &Control,
    ) -> Result<FileSet> {
        let FileSpec { patterns, options, by_position, .. } = spec.clone();
        let open = |input: &Input, declared: Option<&Schema>| {
            let open = || registry::open(input.clone(), declared, &options, control);
            loan.map_or_else(|| open().map(Arc::from), |loan| loan.reader(input, &options, declared, open))
        };
        let members = open_each(access, &patterns, &options, control, |input| match &by_position {
            None => {
                let file = open(&input, None)?;
                file.survey(Reach::Start, control).map(|()| Member::Named(file))
            }
            Some(ByPosition::UnlessNamed(schema))
                if let Some(file) = open_if_named(&input, schema, &options, control)? =>
            {
                Ok(Member::Named(file.into()))
            }
            Some(ByPosition::Always(schema) | ByPosition::UnlessNamed(schema)) => {
                Part::declared(open(&input, Some(schema))?, schema, &options, control).map(Member::Declared)
            }
        })?;
        Ok(FileSet { patterns, options, by_position, members, template: None })
    }

    pub(super) fn is_of(&self, spec: &FileSpec) -> bool {
        (&self.patterns, &self.options, &self.by_position)
            == (&spec.patterns, &spec.options, &spec.by_position)
    }

    pub fn headers(&self) -> Result<Vec<Header<'_>>> {
        let mut headers = Vec::new();
        for member in &self.members {
            let (file, names) = match member {
                Member::Declared(part) => (&part.file, None),
                Member::Named(file) => {
                    let columns = name_columns(file.label(), file.columns(), &self.options)?;
                    (file, Some(columns.into_iter().flatten().map(|column| column.name).collect()))
                }
            };
            headers.push(Header { label: file.label(), names, is_delimited: file.delimited().is_some() });
        }
        Ok(headers)
    }

    /// Some of the files, to be read with a table's names and types. Either all or none have the declared columns.
    pub fn select(&self, files: Range<usize>, template: Template) -> FileSet {
        let (patterns, options) = (self.patterns.clone(), self.options.clone());
        let (by_position, members) = (self.by_position.clone(), self.members[files].to_vec());
        FileSet { patterns, options, by_position, members, template: Some(template) }
    }

    fn named(&self) -> impl Iterator<Item = &Arc<dyn Reader>> {
        self.members
            .iter()
            .filter_map(|member| if let Member::Named(file) = member { Some(file) } else { None })
    }

    pub(super) fn is_surveyed(&self) -> bool {
        self.named().all(|file| file.is_surveyed())
    }

    /// Gathers the evidence that no scan has.
    pub(super) fn survey_rest(&self, control: &Control) -> Result<()> {
        let unsurveyed = self.named().filter(|file| !file.is_surveyed());
        parallel::map(unsurveyed.collect(), |file| file.survey(Reach::Whole, control)).into_iter().collect()
    }

    /// Whether the evidence bears out a table that was made from part of it, and a scan of that was whole.
    /// Unless `all_types_matter`, it is gathered only on the columns that were read.
    pub(super) fn confirms(&self, guess: &Files, all_types_matter: bool, control: &Control) -> Result<bool> {
        if self.named().fold(false, |any, file| any | file.has_stopped_scan()) {
            return Ok(false);
        }
        let read = guess.columns_read().filter(|_| !all_types_matter);
        let survey = |(file, read): &(&dyn Reader, Vec<bool>)| -> Result<bool> {
            file.survey(Reach::Columns(read), control)?;
            Ok(file
                .columns()
                .iter()
                .zip(read)
                .any(|((_, evidence), is_read)| *is_read && evidence.follows_others()))
        };
        let follows_others = parallel::map(read.iter().flatten().collect(), survey).into_iter();
        if follows_others.collect::<Result<Vec<_>>>()?.contains(&true) || read.is_none() {
            self.survey_rest(control)?;
        }
        Ok(self.table(control).is_ok_and(|table| table.reads_as(guess)))
    }

    /// Each file's columns, and all of them merged by name.
    fn columns(&self) -> Result<(Vec<FileColumns>, IndexMap<String, Evidence>)> {
        let named = self.named().map(|file| name_columns(file.label(), file.columns(), &self.options));
        let mut named = named.collect::<Result<Vec<_>>>()?;
        if let Some(template) = &self.template {
            named.iter_mut().for_each(|columns| rename(columns, template));
        }
        let mut merged: IndexMap<String, Evidence> = IndexMap::new();
        for column in named.iter().flatten().flatten() {
            merged.entry(column.name.clone()).or_default().merge(&column.evidence);
        }
        Ok((named, merged))
    }

    /// Tells of the columns of `table` that were read, and that only a few cells kept from having a type.
    pub(super) fn report_outliers(&self, table: &Files, control: &Control) -> Result<()> {
        for (name, evidence) in self.columns()?.1 {
            let is_chosen = self.options.text.contains(&name)
                || self.template.as_ref().is_some_and(|template| template.field(&name).is_some());
            if let Some(notice) = evidence.outliers.notice(&name)
                && !is_chosen
                && table.has_read_as_text(&name)
            {
                control.notify(notice);
            }
        }
        Ok(())
    }

    /// The table, by the evidence so far.
    pub(super) fn table(&self, control: &Control) -> Result<Files> {
        let (FileSet { patterns, options, template, .. }, files) = (self, Vec::from_iter(self.named()));
        if let Some(ByPosition::Always(schema) | ByPosition::UnlessNamed(schema)) = &self.by_position
            && files.is_empty()
        {
            let part =
                |member: &Member| if let Member::Declared(part) = member { Some(part.clone()) } else { None };
            let parts = self.members.iter().filter_map(part).collect();
            return Files::new(schema.clone(), parts, options.source_column.as_deref());
        }
        let label = patterns.join("`, `");
        let (named, mut merged) = self.columns()?;
        if merged.is_empty() && template.is_none() {
            return Err(Error::execution(format!("`{label}` is empty: it has neither columns nor records")));
        }
        if merged.len() > MOST_COLUMNS {
            return Err(Error::execution(format!("`{label}` has more than {MOST_COLUMNS} columns")));
        }
        let mut as_written = HashSet::default();
        for name in &options.text {
            let missing = || Error::schema(format!("`{label}` has no column `{name}`"));
            let renamed = named.iter().flatten().flatten().find(|column| column.key == *name);
            let place = merged
                .get_index_of(renamed.map_or(name, |column| &column.name))
                .ok_or_else(|| missing().suggest(name, merged.keys().map(String::as_str)))?;
            if !files.iter().all(|file| file.declares_types()) {
                merged[place] = Evidence::of_type(Type::String);
            }
            as_written.insert(place);
        }
        let has_semicolons = files.iter().any(|file| matches!(file.delimited(), Some((b';', _))));
        let conventions = Conventions::of(merged.values(), has_semicolons, options, || {
            let is_ambiguous =
                |file: &&Arc<dyn Reader>| file.columns().iter().any(|(_, it)| it.has_ambiguous_dates());
            let is_needed = merged.values().any(Evidence::has_ambiguous_dates);
            is_needed
                .then(|| is_day_first(&Vec::from_iter(files.iter().copied().filter(is_ambiguous)), control))?
        });
        let readings = merged.iter().enumerate().map(|(place, (name, evidence))| {
            match template.as_ref().and_then(|it| it.field(name)).filter(|_| !as_written.contains(&place)) {
                Some(field) => {
                    let reading = conventions.reading_as(field.ty, &label, name, evidence)?;
                    Ok(Reading { is_of_table: template.as_ref().is_some_and(|it| !it.is_strict), ..reading })
                }
                None => conventions.reading(&label, name, evidence),
            }
        });
        let readings = readings.collect::<Result<Vec<_>>>()?;
        let parts = files.iter().zip(named).map(|(file, columns)| {
            let parses_scalars = !file.declares_types();
            let target = |column: NamedColumn| {
                let position = merged.get_index_of(&column.name)?;
                let reading = Reading { zone: column.zone, parses_scalars, ..readings[position] };
                Some(Target { key: column.key, position, reading })
            };
            let targets = columns.into_iter().map(|column| column.and_then(target)).collect();
            Part { targets, file: Arc::clone(file) }
        });
        let schema =
            merged.keys().zip(&readings).map(|(name, reading)| Field::new(&**name, reading.ty)).collect();
        Files::new(schema, parts.collect(), options.source_column.as_deref())
    }
}

/// Gives one file's columns the names that they have in the table.
fn rename(columns: &mut [Option<NamedColumn>], template: &Template) {
    let fields = template.fields(columns.iter().flatten().map(|column| column.name.as_str()));
    for (column, field) in columns.iter_mut().filter(|column| column.is_some()).zip(fields) {
        match field {
            Some(field) => column.iter_mut().for_each(|column| column.name = field.name.to_string()),
            None if template.keeps_others => {}
            None => *column = None,
        }
    }
}
