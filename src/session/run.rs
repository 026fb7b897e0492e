//! Runs a script, statement by statement.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::check::only_declares;
use super::script::Script;
use super::{Output, OutputKind, Request, Session};
use crate::error::{Result, SourceText};
use crate::parser::ast::{Command, CommandKind, Expr, Statement, StatementKind};
use crate::planner::{Planned, Planner};
use crate::runtime::{Control, lock};
use crate::types::{Table, quote_string};
use crate::{engine, parser};

type Show<'s> = &'s mut dyn FnMut(Output) -> Result<()>;

impl Session {
    /// Hands each result to `show` as soon as it is ready, and stops at the first error. A panic comes
    /// back as an internal error, and the session stays usable.
    pub fn run(&self, text: &str, request: Request, show: Show) -> Result<()> {
        let source: SourceText = text.into();
        request
            .control
            .guard(|| {
                self.run_script(parser::parse_script(text)?, self.script(source.clone(), request), show)
            })
            .map_err(|error| self.advised(error.in_source(&source), &source))
    }

    pub(super) fn script<'a>(&self, source: SourceText, request: Request<'a>) -> Script<'a> {
        let kept = lock(&self.kept).declarations();
        let (dialect, library) = (self.dialect, self.library.clone());
        Script { source, kept, declarations: Vec::new(), dialect, library, is_hunt: false, request }
    }

    pub(super) fn run_script(
        &self,
        statements: Vec<Statement>,
        mut script: Script,
        show: Show,
    ) -> Result<()> {
        let request = script.request;
        let only_declares = only_declares(&statements);
        if !only_declares && !script.is_hunt {
            lock(&self.kept).note_lapsed(&statements, &script.source);
        }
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
                StatementKind::Query(query) => {
                    self.query(&statement, query, &script, started)?.into_iter().try_for_each(&mut *show)?
                }
                StatementKind::Command(command) => {
                    let (kind, table) =
                        self.command(command, &script).map_err(|error| error.at(statement.span))?;
                    let elapsed = started.elapsed();
                    let notices = request.control.take_notices();
                    script.kept = lock(&self.kept).declarations();
                    // The commands that repair an invalid option must not fail on it.
                    let display_rows =
                        self.planning(&script, |planner| Ok(display_rows(planner).ok().flatten()))?;
                    let is_zoned = request.has_read_zoned();
                    show(Output { notices, elapsed, display_rows, is_zoned, ..Output::new(kind, table) })?;
                }
                _ => script.declarations.push((statement, script.source.clone())),
            }
        }
        if only_declares { self.keep(script) } else { Ok(()) }
    }

    fn query(
        &self,
        statement: &Statement,
        query: &Expr,
        script: &Script,
        started: Instant,
    ) -> Result<Vec<Output>> {
        let control = script.request.control;
        let mut outputs =
            self.open_files().remembering(self.file_memory.clone()).guessing(control, |files| {
                let snapshot = self.database().snapshot(control);
                let planned = script.planning(&snapshot, files, |planner| {
                    let results = planner.query(query, &script.source)?;
                    Ok((results, display_rows(planner)?, planner.blind_spots.clone()))
                });
                let (results, display_rows, blind_spots) =
                    planned.map_err(|error| script.with_other_errors(error, &snapshot, files, statement))?;
                // From here on, a file stays locked only if the query reads one of its tables.
                let read_zoned = snapshot.read_zoned().clone();
                drop(snapshot);
                let of_planning = control.take_notices();
                let output = |Planned { name, plan, render }| {
                    let output = Output::new(OutputKind::Rows, engine::run(&plan, control)?);
                    let notices = [of_planning.clone(), control.take_notices()].concat();
                    let (name, elapsed) = (name.unwrap_or(output.name), started.elapsed());
                    let is_zoned = read_zoned.load(Relaxed) || script.request.has_read_zoned();
                    Ok(Output { name, render, notices, elapsed, display_rows, is_zoned, ..output })
                };
                let mut outputs = results.into_iter().map(output).collect::<Result<Vec<_>>>()?;
                let coverage = blind_spots.report(control)?;
                outputs.iter_mut().for_each(|output| output.coverage = coverage.clone());
                Ok(outputs)
            })?;
        // These are about the query's tables and files, so they bear on all its results.
        let notices = control.take_notices();
        for output in &mut outputs {
            let further =
                Vec::from_iter(notices.iter().filter(|notice| !output.notices.contains(notice)).cloned());
            output.notices.extend(further);
        }
        Ok(outputs)
    }

    fn command(&self, command: &Command, script: &Script) -> Result<(OutputKind, Table)> {
        match &command.kind {
            CommandKind::Piped { command, operators } => {
                let (_, table) = self.command(command, script)?;
                let plan = self.planning(script, |planner| {
                    planner.continue_from(table.clone(), operators, &script.source)
                })?;
                Ok((OutputKind::Rows, engine::run(&plan, script.request.control)?))
            }
            CommandKind::Help(topic) => {
                let help = self.help(topic.as_ref(), &script.declarations, script.request.environment)?;
                Ok((OutputKind::Help, help))
            }
            _ => self.execute_command(command, script),
        }
    }

    /// Keeps the declarations of a script that has nothing else, unless one has a mistake.
    fn keep(&self, mut script: Script) -> Result<()> {
        let cell = std::mem::take(&mut script.declarations);
        script.kept = lock(&self.kept).with(&cell)?.declarations();
        self.planning(&script, |planner| {
            cell.iter().try_for_each(|(statement, _)| planner.verify(statement))
        })?;
        let mut kept = lock(&self.kept);
        *kept = kept.with(&cell)?;
        Ok(())
    }

    /// Sets an option for the session's life, as a `set` before each script would.
    pub fn preset(&self, option: &str, value: &str, control: &Control) -> Result<()> {
        let source: SourceText = format!("set {option} = {};", quote_string(value)).as_str().into();
        let declarations = parser::parse_script(&source)?.into_iter().map(|it| (it, source.clone()));
        let mut script = self.script(source.clone(), Request { control, environment: None });
        script.declarations.extend(declarations);
        // The caller wrote no such statement, so an error must not point into it.
        self.planning(&script, |_| Ok(())).map_err(|error| error.prefixed(""))?;
        lock(&self.kept).preset(script.declarations);
        Ok(())
    }

    /// Plans against the database as it is now, with no guesses about files.
    pub(super) fn planning<T>(
        &self,
        script: &Script,
        work: impl FnMut(&mut Planner) -> Result<T>,
    ) -> Result<T> {
        script.planning(&self.database().snapshot(script.request.control), &self.open_files(), work)
    }
}

fn display_rows(planner: &Planner) -> Result<Option<usize>> {
    let rows = planner.settings.option("display_rows")?;
    Ok(rows.and_then(|rows| rows.value().as_long()?.try_into().ok()))
}
