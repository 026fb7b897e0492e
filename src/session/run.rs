//! Runs a script, statement by statement.

use std::sync::Arc;
use std::time::Instant;

use super::catalog::Names;
use super::commands::CommandContext;
use super::{Dialect, Output, OutputKind, Request, Session};
use crate::error::Result;
use crate::formats::OpenFiles;
use crate::parser::ast::{Body, Command, CommandKind, Expr, Statement, StatementKind};
use crate::planner::{Declaration, Planned, Planner};
use crate::storage::Database;
use crate::types::Table;
use crate::{engine, parser};

type Show<'s> = &'s mut dyn FnMut(Output) -> Result<()>;

/// What each statement of one script is planned with.
struct Script<'a> {
    source: Arc<str>,
    kept: Vec<Declaration>,
    /// The script's own, so far.
    declarations: Vec<Declaration>,
    dialect: Dialect,
    request: Request<'a>,
}

impl Session {
    /// Hands each result to `show` as soon as it is ready, and stops at the first error. A panic comes
    /// back as an internal error, and the session stays usable.
    pub fn run(&mut self, text: &str, request: Request, show: Show) -> Result<()> {
        let source: Arc<str> = text.into();
        request
            .control
            .guard(|| self.run_script(source.clone(), request, show))
            .map_err(|error| error.in_source(&source))
    }

    fn run_script(&mut self, source: Arc<str>, request: Request, show: Show) -> Result<()> {
        let statements = parser::parse_script(&source)?;
        let is_declaration = |statement: &Statement| {
            !matches!(statement.kind, StatementKind::Query(_) | StatementKind::Command(_))
        };
        let only_declares = statements.iter().all(is_declaration);
        let kept = self.kept.declarations();
        let mut script = Script { source, kept, declarations: Vec::new(), dialect: self.dialect, request };
        let mut statements = statements.into_iter();
        while let Some(statement) = statements.next() {
            let started = Instant::now();
            request.control.begin_statement();
            match &statement.kind {
                StatementKind::Query(query)
                    if statements.len() > 0 && crate::planner::names_graph_tables(query) =>
                {
                    script.declarations.push((statement, script.source.clone()));
                }
                StatementKind::Query(query) => script.query(&self.database, query, started, show)?,
                StatementKind::Command(command) => {
                    let (kind, table) =
                        self.command(command, &script).map_err(|error| error.at(statement.span))?;
                    let (name, elapsed) = (PRIMARY.into(), started.elapsed());
                    script.kept = self.kept.declarations();
                    // The commands that repair an invalid option must not fail on it.
                    let display_rows = script
                        .planning(&self.database, |planner| Ok(display_rows(planner).ok().flatten()))?;
                    show(Output { kind, name, table, render: None, elapsed, display_rows })?;
                }
                _ => script.declarations.push((statement, script.source.clone())),
            }
        }
        if only_declares {
            let cell = std::mem::take(&mut script.declarations);
            let kept = self.kept.with(&cell)?;
            script.kept = kept.declarations();
            script.verify(&self.database, &cell)?;
            self.kept = kept;
        }
        Ok(())
    }

    fn command(&mut self, command: &Command, script: &Script) -> Result<(OutputKind, Table)> {
        let source = &script.source;
        match &command.kind {
            CommandKind::Piped { command, operators } => {
                let (_, table) = self.command(command, script)?;
                let plan = script
                    .planning(&self.database, |planner| planner.continue_from(table, operators, source))?;
                Ok((OutputKind::Rows, engine::run(&plan, script.request.control)?))
            }
            CommandKind::Help(topic) => {
                let help = self.help(topic.as_ref(), &script.declarations, script.request.environment)?;
                Ok((OutputKind::Help, help))
            }
            CommandKind::Store { .. } => {
                OpenFiles::guessing(script.request.control, |files| self.command_over(files, command, script))
            }
            _ => self.command_over(&OpenFiles::default(), command, script),
        }
    }

    fn command_over(
        &mut self,
        files: &OpenFiles,
        command: &Command,
        script: &Script,
    ) -> Result<(OutputKind, Table)> {
        let source = &script.source;
        let plan = |database: &Database, body: &Body| {
            script.planning_over(files, database, |planner| planner.body(body, source))
        };
        let constant = |database: &Database, expr: &Expr| {
            script.planning_over(files, database, |planner| planner.value(expr, source))
        };
        self.execute_command(
            command,
            &CommandContext {
                source,
                control: script.request.control,
                kept: &script.kept,
                declarations: &script.declarations,
                environment: script.request.environment,
                files,
                plan: &plan,
                constant: &constant,
            },
        )
    }
}

const PRIMARY: &str = "PrimaryResult";

impl Script<'_> {
    /// Each query starts afresh, so it sees the tables as they are now, and has a `now()` of its own.
    fn planning<T>(&self, database: &Database, work: impl FnOnce(&mut Planner) -> Result<T>) -> Result<T> {
        self.planning_over(&OpenFiles::default(), database, work)
    }

    fn planning_over<T>(
        &self,
        files: &OpenFiles,
        database: &Database,
        work: impl FnOnce(&mut Planner) -> Result<T>,
    ) -> Result<T> {
        let names = Names { database, environment: self.request.environment, files };
        let mut planner = Planner::new(&names, self.request.control, self.dialect == Dialect::Adxlite);
        planner.settings.database_name = database.name();
        planner.declare_kept(&self.kept)?;
        self.declarations.iter().try_for_each(|(statement, source)| planner.declare(statement, source))?;
        work(&mut planner)
    }

    fn query(&self, database: &Database, query: &Expr, started: Instant, show: Show) -> Result<()> {
        let watch = database.watch(self.request.control);
        let run = |planner: &mut Planner| {
            let results = planner.query(query, &self.source)?;
            let output = |Planned { name, plan, render }| {
                let table = engine::run(&plan, self.request.control)?;
                let (name, display_rows) = (name.unwrap_or_else(|| PRIMARY.into()), display_rows(planner)?);
                Ok(Output {
                    kind: OutputKind::Rows,
                    name,
                    table,
                    render,
                    elapsed: started.elapsed(),
                    display_rows,
                })
            };
            results.into_iter().map(output).collect::<Result<Vec<_>>>()
        };
        let outputs =
            OpenFiles::guessing(self.request.control, |files| self.planning_over(files, database, run));
        drop(watch);
        outputs?.into_iter().try_for_each(show)
    }

    /// Finds the mistakes in a cell whose declarations are among the kept ones.
    fn verify(&self, database: &Database, cell: &[Declaration]) -> Result<()> {
        let _watch = database.watch(self.request.control);
        self.planning(database, |planner| {
            cell.iter().try_for_each(|(statement, _)| planner.verify(statement))
        })
    }
}

fn display_rows(planner: &Planner) -> Result<Option<usize>> {
    let rows = planner.settings.option("display_rows")?;
    Ok(rows.and_then(|rows| rows.value().as_long()?.try_into().ok()))
}
