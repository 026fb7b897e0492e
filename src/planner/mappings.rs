//! Files as a known table. A raw export goes through the mapping that fits it, and all end with the table's columns.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::build::NamedExpr;
use super::files::Target;
use super::outline::declared;
use super::scope::{Entry, Meaning};
use super::tables::as_table;
use super::{Planner, Row};
use crate::error::{Error, Result, Span};
use crate::formats::{FileSpec, Header, OpenFiles, ReadOptions, Template};
use crate::parser::ast::ParameterType;
use crate::parser::parse_script;
use crate::plan::{Expr, Op, Plan};
use crate::types::{Field, Scalar, Schema, Type};
use crate::workspace::{self, TIME_COLUMNS, Workspace};

/// The keys of a mapping's column of this name fill the table's other columns.
const UNPACK: &str = "Unpack";
/// Nearly every table has these, so they do not show which one a file came from.
const STANDARD_COLUMNS: [&str; 6] =
    ["TimeGenerated", "Timestamp", "TenantId", "Type", "SourceSystem", "_ResourceId"];

/// How one file's columns reach the table's.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    ByName,
    /// As Kusto ingests JSON and Parquet, without the fields that the table lacks.
    KnownNames,
    ByPosition,
    Mapped(usize),
}

struct Mapping {
    function: Rc<Entry>,
    inputs: Schema,
}

impl Mapping {
    /// How many of its inputs a file has, if the first is among them.
    fn fit(&self, header: &[String]) -> Option<usize> {
        let has = |name: &str| header.iter().any(|column| column == name);
        has(&self.inputs.first()?.name).then(|| self.inputs.names().filter(|name| has(name)).count())
    }
}

impl Planner<'_> {
    pub(super) fn read_as(&mut self, files: &OpenFiles, mut spec: FileSpec, target: &Target) -> Result<Plan> {
        let mappings = self.mappings_to(&target.name)?;
        let schemas = target.schemas.iter().chain(mappings.iter().map(|mapping| &mapping.inputs));
        spec.options.expected_columns = schemas.flat_map(|schema| schema.names()).map(String::from).collect();
        let set = files.file_set(&spec, self.control)?;
        let headers = set.headers()?;
        let names = headers.iter().flat_map(|header| header.names.iter().flatten());
        let matches = |schema: &&Schema| names.clone().filter(|name| schema.position(name).is_some()).count();
        let table = match &target.schemas[..] {
            [only] => only.clone(),
            several => several.iter().rev().max_by_key(matches).cloned().unwrap_or_default(),
        };

        let own = Template::new(&table, &Schema::default());
        let (mut routes, mut left_out) = (Vec::new(), IndexSet::new());
        for Header { label, names, is_delimited } in &headers {
            let Some(names) = names else {
                routes.push(Route::ByPosition);
                continue;
            };
            let fits = mappings.iter().enumerate().filter_map(|(at, it)| Some((at, it.fit(names)?)));
            routes.push(match fits.rev().max_by_key(|(_, fit)| *fit) {
                Some((at, _)) => Route::Mapped(at),
                None if !target.is_stored => {
                    check_resemblance(label, names, &own, &table, &target.name).map(|()| Route::ByName)?
                }
                None if spec.by_position.is_some() && !is_delimited => {
                    left_out.extend(unknown(names, &own));
                    Route::KnownNames
                }
                None => Route::ByName,
            });
        }
        if let Some(fields) = first_few(left_out) {
            self.control.notify(format!(
                "`.ingest` left out the fields that `{}` lacks ({fields}); to keep them, use `.append` with \
                 `extend_schema=true`.",
                target.name
            ));
        }

        let (mut legs, mut start) = (Vec::new(), 0);
        for run in routes.chunk_by(Route::eq) {
            let mapping = if let Route::Mapped(at) = run[0] { Some(&mappings[at]) } else { None };
            let inputs = mapping.map(|mapping| mapping.inputs.clone()).unwrap_or_default();
            let mut template = Template::new(&table, &inputs);
            template.keeps_others = run[0] != Route::KnownNames;
            let members = set.select(start..start + run.len(), template);
            start += run.len();
            let mut rows = Plan::scan(files.table(&members.into(), self.control)?);
            if let Some(mapping) = mapping {
                rows = unpacked(&self.mapped(&rows, mapping)?, &table);
                rows = self.with_types(&rows, &table, &spec.options)?;
            }
            legs.push(completed(&rows, &table, &target.name));
        }
        if let [only] = &legs[..] { Ok(only.clone()) } else { self.unite(&legs, false) }
    }

    /// The user's own come first, and take the place of shipped ones with the same names.
    fn mappings_to(&mut self, table: &str) -> Result<Vec<Mapping>> {
        let (prefix, mut functions) = (workspace::mapping_prefix(table), IndexMap::new());
        for entry in self.scope.entries().filter(|entry| entry.name.starts_with(&prefix)) {
            functions.entry(entry.name.clone()).or_insert_with(|| Some(entry.clone()));
        }
        for name in self.catalog.function_names()?.into_iter().filter(|name| name.starts_with(&prefix)) {
            let function = self.stored_function(&name, Span::default())?;
            functions.entry(name).or_insert(function);
        }
        for (name, script) in workspace::mappings().filter(|(name, _)| name.starts_with(&prefix)) {
            if !functions.contains_key(name) {
                functions.insert(name.into(), self.shipped_function(name, script)?);
            }
        }
        let mapping = |function: Rc<Entry>| {
            let Meaning::Function(definition) = &function.meaning else { return None };
            let ParameterType::Table(inputs) = &definition.parameters.first()?.ty else { return None };
            Some(Mapping { inputs: declared(inputs), function })
        };
        Ok(functions.into_values().flatten().filter_map(mapping).collect())
    }

    /// It sees the other names of its `script`, and none of the query's.
    fn shipped_function(&mut self, name: &str, script: &str) -> Result<Option<Rc<Entry>>> {
        let source = self.source.calling(name, Span::default(), script);
        let outer = (std::mem::take(&mut self.scope), self.source.clone());
        let declared = parse_script(script)
            .and_then(|statements| statements.iter().try_for_each(|it| self.declare(it, &source)));
        let function = self.scope.find(name);
        (self.scope, self.source) = outer;
        declared.map(|()| function)
    }

    fn mapped(&mut self, rows: &Plan, mapping: &Mapping) -> Result<Plan> {
        let input = rows.append(absent(&mapping.inputs, rows).map(empty));
        // A mapping must give the same rows in either dialect.
        let is_adxlite = std::mem::take(&mut self.settings.is_adxlite);
        let output = self.invoke(&mapping.function, Some(input), &[], Row::default());
        self.settings.is_adxlite = is_adxlite;
        as_table(output?)
    }

    fn with_types(&mut self, rows: &Plan, table: &Schema, options: &ReadOptions) -> Result<Plan> {
        let mut columns = rows.columns();
        for (name, expr) in
            columns.iter_mut().filter(|(name, _)| !options.text.iter().any(|it| **it == **name))
        {
            if let Some(position) = table.position(name) {
                *expr = self.cast(expr.clone(), table[position].ty)?;
            }
        }
        Ok(rows.project(columns))
    }
}

/// The table's columns in their order, and then the others.
fn completed(rows: &Plan, table: &Schema, name: &str) -> Plan {
    let is_shipped = Workspace::having(name).next().is_some();
    let time = TIME_COLUMNS.iter().find_map(|name| rows.schema.position(name)).map(|at| rows.column(at));
    let column = |field: &Field| match (rows.schema.position(&field.name), &time) {
        (Some(position), _) => (field.name.clone(), rows.column(position)),
        (None, _) if is_shipped && &*field.name == "Type" && field.ty == Type::String => {
            (field.name.clone(), Expr::constant(Scalar::of(name)))
        }
        // Defender's exports have one of the two, and its tables in Sentinel have both.
        (None, Some(time)) if is_shipped && TIME_COLUMNS.contains(&&*field.name) && time.ty == field.ty => {
            (field.name.clone(), time.clone())
        }
        _ => empty(field),
    };
    let others = rows.columns().into_iter().filter(|(name, _)| table.position(name).is_none());
    rows.project(table.iter().map(column).chain(others).collect())
}

fn absent<'s>(wanted: &'s Schema, rows: &Plan) -> impl Iterator<Item = &'s Field> {
    wanted.iter().filter(|field| rows.schema.position(&field.name).is_none())
}

fn empty(field: &Field) -> NamedExpr {
    (field.name.clone(), Expr::null(field.ty))
}

fn unpacked(rows: &Plan, table: &Schema) -> Plan {
    let Some(bags) = rows.schema.position(UNPACK).filter(|&at| rows.schema[at].ty == Type::Dynamic) else {
        return rows.clone();
    };
    let added: Vec<&Field> =
        absent(table, rows).filter(|field| !STANDARD_COLUMNS.contains(&&*field.name)).collect();
    let keys = added.iter().map(|field| (*field.name).into()).collect();
    let schema = rows.schema.iter().chain(added).cloned().collect();
    let all = Plan::new(schema, Op::Unpack { input: rows.clone(), bags, keys, is_loose: true });
    all.select((0..all.schema.len()).filter(|&position| position != bags))
}

fn unknown<'h>(header: &'h [String], template: &Template) -> impl Iterator<Item = &'h str> {
    let fields = template.fields(header.iter().map(String::as_str));
    header.iter().zip(fields).filter(|(_, field)| field.is_none()).map(|(name, _)| name.as_str())
}

fn first_few<'n>(names: impl IntoIterator<Item = &'n str>) -> Option<String> {
    let mut names = names.into_iter();
    let mut shown = Vec::from_iter(names.by_ref().take(8).map(|name| format!("`{name}`")));
    shown.extend(names.next().map(|_| "…".into()));
    (!shown.is_empty()).then(|| shown.join(", "))
}

/// An export may have few of its table's columns, or many of its own, but not both.
fn check_resemblance(
    label: &str,
    header: &[String],
    template: &Template,
    table: &Schema,
    name: &str,
) -> Result<()> {
    let fields = template.fields(header.iter().map(String::as_str));
    let unknown = Vec::from_iter(unknown(header, template));
    let is_telling = |name: &&str| !STANDARD_COLUMNS.contains(name);
    let known = fields.iter().flatten().map(|field| &*field.name).filter(is_telling).count();
    if 2 * known >= unknown.len() || 2 * known > table.names().filter(is_telling).count() {
        return Ok(());
    }
    Err(Error::schema(format!(
        "`{label}` is no export of `{name}`: the table has only {} of its {} columns",
        header.len() - unknown.len(),
        header.len()
    ))
    .hint(format!(
        "it has {}; load it as another table, or write a function `{}source` that maps it",
        first_few(unknown).unwrap_or_default(),
        workspace::mapping_prefix(name)
    )))
}
