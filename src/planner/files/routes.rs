//! Files as a known table: each goes by name, by position or through a mapping, and all end with the table's columns.

use indexmap::IndexSet;

use super::Target;
use super::columns::{IMPLIED_COLUMNS, STANDARD_COLUMNS, completed};
use super::mappings::Mapping;
use crate::error::{Error, Result};
use crate::formats::{FileSpec, Header, OpenFiles, Template};
use crate::plan::Plan;
use crate::planner::Planner;
use crate::types::Schema;
use crate::workspace::{self, TIME_COLUMNS};

/// How one file's columns reach the table's. Neighbours with one route are read together.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    /// With which of the [`IMPLIED_COLUMNS`] the file has.
    ByName([bool; 3]),
    /// As Kusto ingests JSON and Parquet, without the fields that the table lacks.
    KnownNames,
    ByPosition,
    Mapped(usize),
}

impl Planner<'_> {
    pub(super) fn read_as(&mut self, files: &OpenFiles, mut spec: FileSpec, target: &Target) -> Result<Plan> {
        let mappings = self.mappings_to(target)?;
        let schemas = target.schemas.iter().chain(mappings.iter().map(|mapping| &mapping.inputs));
        spec.options.expected_columns = schemas.flat_map(|schema| schema.names()).map(String::from).collect();
        let set = files.file_set(&spec, self.control)?;
        let headers = set.headers()?;
        let table = likeliest(&target.schemas, &headers);
        let routes = self.routes(&headers, &mappings, &table, target, spec.by_position.is_some())?;

        let (mut legs, mut start) = (Vec::new(), 0);
        for run in routes.chunk_by(Route::eq) {
            let mapping = if let Route::Mapped(at) = run[0] { Some(&mappings[at]) } else { None };
            let mut template =
                Template::new(&table, &mapping.map(|it| it.inputs.clone()).unwrap_or_default());
            template.keeps_others = run[0] != Route::KnownNames;
            template.is_strict = !(template.keeps_others || target.is_shipped);
            let members = set.select(start..start + run.len(), template);
            start += run.len();
            let mut rows = Plan::scan(files.table(&members.into(), self.control)?);
            if let Some(mapping) = mapping {
                rows = self.mapped(&rows, mapping, &table, &spec.options.text)?;
            }
            legs.push(completed(&rows, &table, target));
        }
        if let [only] = &legs[..] { Ok(only.clone()) } else { self.unite(&legs, false) }
    }

    fn routes(
        &self,
        headers: &[Header],
        mappings: &[Mapping],
        table: &Schema,
        target: &Target,
        is_ingest: bool,
    ) -> Result<Vec<Route>> {
        let (template, mut left_out) = (Template::new(table, &Schema::default()), IndexSet::new());
        let templates = Vec::from_iter(mappings.iter().map(|mapping| Template::new(table, &mapping.inputs)));
        let route = |Header { label, names, is_delimited }: &Header| {
            let Some(names) = names else { return Ok(Route::ByPosition) };
            let fits = mappings
                .iter()
                .enumerate()
                .filter_map(|(at, it)| Some((at, it.fit(names, table, &templates[at])?)));
            if let Some((at, _)) = fits.rev().max_by_key(|(_, fit)| *fit) {
                return Ok(Route::Mapped(at));
            }
            let fields = template.fields(names.iter().map(String::as_str));
            let known = Vec::from_iter(fields.iter().flatten().map(|field| &*field.name));
            let unknown =
                names.iter().zip(&fields).filter(|(_, field)| field.is_none()).map(|(name, _)| name);
            // A download in a shape that no mapping knows shares some names with the table, but not their meaning.
            let has_time = TIME_COLUMNS.iter().any(|name| known.contains(name));
            if target.is_shipped && !(has_time || *is_delimited || mappings.is_empty() || known.is_empty()) {
                return Err(unmapped(label, &target.name));
            } else if !target.is_stored {
                check_resemblance(label, &known, unknown.collect(), table, &target.name)?;
            } else if is_ingest && !is_delimited {
                let respelt =
                    names.iter().filter(|name| !target.is_shipped && table.position(name).is_none());
                left_out.extend(unknown.chain(respelt).cloned());
                return Ok(Route::KnownNames);
            }
            Ok(Route::ByName(IMPLIED_COLUMNS.map(|name| target.is_shipped && known.contains(&name))))
        };
        let routes = headers.iter().map(route).collect();
        if !left_out.is_empty() {
            self.control.notify(format!(
                "`.ingest` left out the fields that `{}` lacks ({}); to keep them, use `.append` with \
                 `extend_schema=true`.",
                target.name,
                first_few(&left_out)
            ));
        }
        routes
    }
}

/// The one that has the most of the files' columns, or else the first.
fn likeliest(schemas: &[Schema], headers: &[Header]) -> Schema {
    let names = headers.iter().flat_map(|header| header.names.iter().flatten());
    let matches = |schema: &&Schema| names.clone().filter(|name| schema.position(name).is_some()).count();
    match schemas {
        [only] => only.clone(),
        several => several.iter().rev().max_by_key(matches).cloned().unwrap_or_default(),
    }
}

fn unmapped(label: &str, table: &str) -> Error {
    let message = format!("`{label}` has no `TimeGenerated`, and is in no shape that maps to `{table}`");
    Error::schema(message).hint(format!(
        "`.help {table}` lists the shapes; export it in one of them, or write a function `{}source`",
        workspace::mapping_prefix(table)
    ))
}

fn first_few<'n>(names: impl IntoIterator<Item = &'n String>) -> String {
    let mut names = names.into_iter();
    let mut shown = Vec::from_iter(names.by_ref().take(8).map(|name| format!("`{name}`")));
    shown.extend(names.next().map(|_| "…".into()));
    shown.join(", ")
}

/// An export may have few of its table's columns, or many of its own, but not both.
fn check_resemblance(
    label: &str,
    known: &[&str],
    unknown: Vec<&String>,
    table: &Schema,
    name: &str,
) -> Result<()> {
    let is_telling = |name: &&str| !STANDARD_COLUMNS.contains(name);
    let telling = known.iter().copied().filter(is_telling).count();
    if 2 * telling >= unknown.len() || 2 * telling > table.names().filter(is_telling).count() {
        return Ok(());
    }
    let message = format!(
        "`{label}` is no export of `{name}`: the table has {} of its {} columns",
        if known.is_empty() { "none".into() } else { format!("only {}", known.len()) },
        known.len() + unknown.len()
    );
    Err(Error::schema(message).hint(format!(
        "it has {}; export it in English, load it as another table, or write a function `{}source` that maps it",
        first_few(unknown),
        workspace::mapping_prefix(name)
    )))
}
