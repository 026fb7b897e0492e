//! Running a rule over a case's tables, and judging what its result is worth.

use std::sync::{Arc, LazyLock};

use indexmap::IndexSet;
use regex::Regex;

use super::check::{no_query, only_declares};
use super::script::Script;
use super::{Output, Request, Session};
use crate::error::{Error, ErrorKind, Result, SourceText};
use crate::parser::ast::{CommandKind, Statement, StatementKind};
use crate::parser::{self, TokenKind};
use crate::source::Source;
use crate::storage::Database;
use crate::types::{Table, Value};
use crate::workspace::rules::{Rule, RuleKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Found,
    Failed,
    /// It gave no rows, but depends on something that has no values here.
    Blind,
    Clean,
}

impl Outcome {
    pub const ALL: [Outcome; 4] = [Outcome::Found, Outcome::Clean, Outcome::Blind, Outcome::Failed];

    pub fn name(self) -> &'static str {
        match self {
            Outcome::Found => "found",
            Outcome::Failed => "failed",
            Outcome::Blind => "blind",
            Outcome::Clean => "clean",
        }
    }
}

pub struct Finding {
    pub outcome: Outcome,
    /// Those that have rows.
    pub results: Vec<Table>,
    /// Why it failed or was blind, or else what its reader should still know.
    pub reasons: Vec<String>,
}

impl Finding {
    /// `line` is in the rule's file.
    pub fn failed(error: &Error, line: Option<usize>) -> Finding {
        Finding { outcome: Outcome::Failed, results: Vec::new(), reasons: vec![failure(error, line)] }
    }
}

impl Session {
    /// Reads one of the caller's tables into memory, compressed, so that many queries pay for its files once.
    pub fn load(&self, name: &str, request: Request) -> Result<Arc<dyn Source>> {
        let (control, script) = (request.control, self.script("".into(), request));
        control.guard(|| {
            let memory = Database::open(None, false)?;
            let transaction = self.open_files().guessing(control, |files| {
                let rows =
                    script.planning(&self.database().snapshot(control), files, |it| it.whole_table(name))?;
                let mut transaction = memory.begin(control)?;
                transaction.replace(name, &rows).map(|_| transaction)
            })?;
            transaction.commit()?;
            memory.snapshot(control).table(name)?.ok_or_else(|| Error::table_not_found(name))
        })
    }

    /// Any error but an interrupt is the rule's outcome.
    pub fn hunt(&self, rule: &Rule, request: Request) -> Result<Finding> {
        let (source, mut outputs) = (SourceText::from(&*rule.kql()), Vec::new());
        let ran = request.control.guard(|| {
            rule.check_literal()?;
            let statements = parser::parse_script(&source)?;
            check_only_reads(&statements)?;
            let script = Script { is_hunt: true, ..self.script(source.clone(), request) };
            self.run_script(statements, script, &mut |output| {
                outputs.push(output);
                Ok(())
            })
        });
        let mut blind_spots = IndexSet::<String>::from_iter(placeholder(&source));
        blind_spots.extend(outputs.iter().flat_map(|output| output.coverage.blind_spots.clone()));
        let is_other = |notice: &&String| !blind_spots.iter().any(|spot| notice.starts_with(spot));
        let notices = outputs.iter().flat_map(|output| &output.notices).filter(is_other);
        let notices =
            IndexSet::<String>::from_iter(notices.map(|notice| notice.trim_end_matches('.').into()));

        let results = Vec::from_iter(outputs.into_iter().filter(is_telling).map(|output| output.table));
        let outcome = match &ran {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error.clone()),
            Err(_) => Outcome::Failed,
            Ok(()) if !results.is_empty() => Outcome::Found,
            Ok(()) if blind_spots.is_empty() => Outcome::Clean,
            Ok(()) => Outcome::Blind,
        };
        let line = |error: &Error| error.span().map(|span| rule.query.position(span.start).0);
        let failure = ran.err().map(|error| failure(&error, line(&error)));
        let reasons = failure.into_iter().chain(blind_spots).chain(notices).collect();
        Ok(Finding { outcome, results, reasons })
    }
}

impl Rule {
    /// A folder of rules may also hold what they call, and files that are still empty.
    pub fn is_definition(&self) -> bool {
        let defines = |statement: &Statement| match &statement.kind {
            StatementKind::Command(command) => {
                matches!(command.kind, CommandKind::DefineFunction { .. } | CommandKind::CreateTables { .. })
            }
            _ => false,
        };
        match self.kind {
            RuleKind::Function(_) => true,
            RuleKind::Deployed => false,
            RuleKind::Script => {
                parser::parse_script(&self.query.text).is_ok_and(|all| all.iter().all(defines))
            }
        }
    }
}

/// Rules come from anywhere, and a hunt must leave the case as it was.
fn check_only_reads(statements: &[Statement]) -> Result<()> {
    match statements.iter().find(|statement| matches!(statement.kind, StatementKind::Command(_))) {
        Some(command) => Err(Error::unsupported("a hunt runs no commands").at(command.span)),
        None if statements.is_empty() || only_declares(statements) => Err(no_query()),
        None => Ok(()),
    }
}

/// A string such as `'{{DeviceName}}'` matches nothing until someone fills it in.
fn placeholder(text: &str) -> Option<String> {
    static PLACEHOLDER: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\{\{[A-Za-z]\w*\}\}").ok());
    let mut strings = parser::tokenize(text).filter(|token| token.kind == TokenKind::String);
    let found = strings.find_map(|token| PLACEHOLDER.as_ref()?.find(token.text))?;
    Some(format!("The placeholder `{}` is not filled in", found.as_str()))
}

/// `count` and `summarize` give a row even where they had nothing to work on, and that is no finding.
fn is_telling(Output { table, coverage, .. }: &Output) -> bool {
    let is_nothing = |value: Value| {
        value.is_empty() || value.as_real() == Some(0.0) || ["[]", "{}"].contains(&&*value.to_string())
    };
    match table.row_count() {
        0 => false,
        _ if coverage.is_without_rows => false,
        1 if !coverage.blind_spots.is_empty() => !table.rows().flatten().all(is_nothing),
        _ => true,
    }
}

fn failure(error: &Error, line: Option<usize>) -> String {
    let place = line.map(|line| format!("Line {line}: "));
    let hint = error.hint_text().map(|hint| format!("; {}", hint.replace('\n', " ")));
    format!("{}{}{}", place.unwrap_or_default(), error.summary(), hint.unwrap_or_default())
}
