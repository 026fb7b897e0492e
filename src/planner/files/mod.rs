//! `file()` and `externaldata`, and the one rule by which a file is read as a table.

mod columns;
mod frames;
mod mappings;
mod routes;

use std::sync::Arc;

use super::{Planner, Row};
use crate::error::{Error, Result, SourceText};
use crate::file::local_path;
use crate::formats::{FileSpec, ReadOptions, check_source_column};
use crate::parser::ast::{self, ExprKind, OperatorKind, StoreMode};
use crate::plan::Plan;
use crate::types::{Schema, Value};
use crate::workspace::{Workspace, shipped_tables};

/// The table that a file is loaded into.
pub struct Destination {
    pub name: String,
    pub appends: bool,
}

impl Destination {
    pub fn new(name: &str, mode: StoreMode) -> Destination {
        Destination { name: name.into(), appends: matches!(mode, StoreMode::Append | StoreMode::SetOrAppend) }
    }

    pub(super) fn replacing(name: &str) -> Destination {
        Destination::new(name, StoreMode::SetOrReplace)
    }
}

/// The table that files are read as.
struct Target {
    pub name: String,
    /// Sentinel and Defender may each have a table of the name. The files then decide.
    pub schemas: Vec<Schema>,
    /// The rows go into a stored table, which itself refuses the columns that it lacks.
    pub is_stored: bool,
    /// It is Sentinel's or Defender's table, and not just one with the same name.
    pub is_shipped: bool,
}

impl Planner<'_> {
    /// The query of a command that stores its rows in `table`.
    pub fn stored_body(
        &mut self,
        body: &ast::Body,
        source: &SourceText,
        table: &ast::Name,
        mode: StoreMode,
    ) -> Result<Plan> {
        self.loading(&body.result, Destination::new(&table.text, mode), |planner| planner.body(body, source))
    }

    /// Has `work` plan a `query`, whose rows go to `destination`.
    pub(super) fn loading<T>(
        &mut self,
        query: &ast::Expr,
        destination: Destination,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let aimed = loaded_file(query).map(|call| (std::ptr::from_ref(call), destination));
        let outer = std::mem::replace(&mut self.destination, aimed);
        let outcome = work(self);
        self.destination = outer;
        outcome
    }

    /// `file(path, ..., option = value, ...)`.
    pub(super) fn file(&mut self, call: &ast::Call) -> Result<Plan> {
        let destination = self.destination.take_if(|(aimed, _)| std::ptr::eq(*aimed, call));
        let mut spec = FileSpec::default();
        for argument in &call.arguments {
            match argument.names.first() {
                Some(name) => self.read_option(name, &argument.expr, &mut spec.options)?,
                None => spec.patterns.extend(self.paths(&argument.expr)?),
            }
        }
        self.read_files(spec, destination.as_ref().map(|(_, destination)| destination))
    }

    /// Every way to load a file comes here, unless the query declares the columns.
    pub fn read_files(&mut self, mut spec: FileSpec, destination: Option<&Destination>) -> Result<Plan> {
        spec.options.fall_back_on(&self.file_defaults()?);
        let target = self.target(spec.options.schema.as_deref(), destination)?;
        let Some(data) = self.data else {
            return Ok(match target.as_ref().map(|target| &target.schemas[..]) {
                Some([only]) => Plan::without_rows(only.clone()).opened(),
                _ => self
                    .preview
                    .and_then(|preview| preview(&spec))
                    .map_or_else(Plan::open, |start| Plan::without_rows(start).opened()),
            });
        };
        if let Some(target) = target {
            if let Some(name) = &spec.options.source_column {
                target.schemas.iter().try_for_each(|schema| check_source_column(name, schema))?;
            }
            let plan = self.read_as(data.files(), spec, &target)?;
            return Ok(self.scan_typed_files(&target.name, Arc::new(plan)));
        }
        let source = data.files().read(&spec, self.control)?;
        Ok(self.scan_table(destination.map_or("file", |destination| &destination.name), source))
    }

    fn target(&self, named: Option<&str>, destination: Option<&Destination>) -> Result<Option<Target>> {
        let Some(name) = named.or(destination.map(|destination| &*destination.name)) else { return Ok(None) };
        let into = destination.filter(|destination| destination.name == name);
        let shipped = Workspace::having(name).filter_map(|workspace| workspace.schema(name).transpose());
        let shipped = shipped.collect::<Result<Vec<_>>>()?;
        let target = |schemas: Vec<Schema>, is_stored| {
            let resembles = |theirs: &Schema| {
                2 * theirs.names().filter(|name| schemas[0].position(name).is_some()).count() > theirs.len()
            };
            Some(Target { name: name.into(), is_shipped: shipped.iter().any(resembles), schemas, is_stored })
        };
        let is_files = self.catalog.named_files(name).is_some();
        if into.map_or(!is_files || shipped.is_empty(), |into| into.appends)
            && let Some(schema) = self.own_schema(name)?
        {
            return Ok(target(vec![schema], into.is_some()));
        }
        if let Some(schema) = self.workspace_schema(name)? {
            return Ok(target(vec![schema], false));
        }
        if named.is_none() {
            if let Some(meant) = self.miscased_table(name)? {
                self.control.notify(format!(
                    "`{name}` is not the table `{meant}`; spell it so if you meant that one."
                ));
            }
            return Ok(None);
        }
        let mut schemas = shipped.clone();
        // A table that is being replaced comes last, as it may be an earlier attempt to load the same file.
        if schemas.is_empty() && !is_files {
            schemas.extend(self.own_schema(name)?);
        }
        if schemas.is_empty() {
            let own = self.catalog.table_names()?;
            let shipped = shipped_tables().map(|name| -> &str { name });
            return Err(Error::table_not_found(name)
                .hint("`schema` names a table of this session, or one that `.help sentinel` or `.help defender` lists")
                .suggest(name, own.iter().map(String::as_str).chain(shipped)));
        }
        Ok(target(schemas, false))
    }

    /// Of a table of the session. Another program's has only claimed types until it is opened.
    fn own_schema(&self, table: &str) -> Result<Option<Schema>> {
        let Some(claimed) = self.catalog.schema(table)? else { return Ok(None) };
        let opened = self.data.map(|data| data.table(table)).transpose()?.flatten();
        Ok(Some(opened.map_or(claimed, |source| source.schema().clone())))
    }

    pub fn file_defaults(&self) -> Result<ReadOptions> {
        let mut defaults = ReadOptions::default();
        for (option, of_file) in ReadOptions::DEFAULTS {
            self.settings.option(option)?.map(|value| defaults.set(of_file, value.value())).transpose()?;
        }
        Ok(defaults)
    }

    pub(super) fn externaldata(
        &mut self,
        schema: Schema,
        paths: &[ast::Expr],
        properties: &[ast::Property],
    ) -> Result<Plan> {
        let mut local = Vec::new();
        for expr in paths {
            // The columns are declared, so a path that only data can decide leaves nothing open.
            for path in self.attempt(expr.span, |planner| planner.paths(expr))?.unwrap_or_default() {
                self.lint_external_path(&path, expr.span);
                let mapped = self.catalog.library().file_for(&path);
                local.push(mapped.map_or(path, |file| file.to_string_lossy().into_owned()));
            }
        }
        let mut options = ReadOptions::default();
        for ast::Property { name, values } in properties {
            for value in values {
                match &*name.text.to_ascii_lowercase() {
                    "zippattern" => {
                        let members = self.constant(value)?;
                        local.iter_mut().for_each(|path| *path = format!("{path}/**/{}", members.value()));
                    }
                    _ => self.read_option(name, value, &mut options)?,
                }
            }
        }
        options.refuse_other_columns()?;
        options.fall_back_on(&self.file_defaults()?);
        let Some(data) = self.data else { return Ok(Plan::without_rows(schema)) };
        if let Some(Err(error)) = local.iter().find(|path| path.contains("://")).map(|url| local_path(url)) {
            return Err(error
                .hint("download it, and map its URL to the file under `externaldata:` in a library's YAML"));
        }
        Ok(self.scan_table("externaldata", data.files().open_as(&local, &schema, &options, self.control)?))
    }

    fn read_option(&mut self, name: &ast::Name, value: &ast::Expr, options: &mut ReadOptions) -> Result<()> {
        let setting = self.column_name(value, Row::default())?;
        options.set(&name.text, setting.value()).map_err(|error| error.at(name.span.to(value.span)))
    }

    fn paths(&mut self, expr: &ast::Expr) -> Result<Vec<String>> {
        match self.constant(expr)?.value() {
            Value::String(path) => Ok(vec![path.to_owned()]),
            Value::Array(paths) => Ok(paths.iter().map(|path| path.to_string()).collect()),
            _ => Err(Error::translation("a path must be a string").at(expr.span)),
        }
    }
}

/// The `file()` whose columns a query passes on as they are. One that reshapes them wants the file's own types.
fn loaded_file(query: &ast::Expr) -> Option<&ast::Call> {
    use OperatorKind::*;
    let keeps_columns = |operator: &ast::Operator| {
        matches!(operator.kind, Where(_) | Take(_) | Sort(_) | Top { .. } | ProjectAway(_))
    };
    match &query.kind {
        ExprKind::Call(call) if call.name.text == "file" => Some(call),
        ExprKind::Pipeline { input, operators } if operators.iter().all(keeps_columns) => {
            loaded_file(input.as_deref()?)
        }
        _ => None,
    }
}
