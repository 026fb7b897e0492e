//! `kqlite check`: the mistakes in rules, in the forms that editors and CI systems read.

use std::io::IsTerminal;
use std::path::PathBuf;

use serde_json::json;

use super::print::to_stdout;
use super::setup::Definitions;
use super::{FAILURE, SUCCESS, terminal};
use crate::display::counted;
use crate::error::{Result, inert};
use crate::runtime::{Control, parallel};
use crate::session::{Diagnostic, Request, Strictness};
use crate::workspace::Unreadable;
use crate::workspace::rules::{Rule, read_rules};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    definitions: Definitions,
    /// Lines on standard error, or an array on standard output
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Files or folders of rules, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(Arguments { definitions, format, paths }: Arguments) -> Result<u8> {
    let session = definitions.open(true, &Control::default())?;
    let strictness = match &definitions {
        Definitions { workspace: Some(_), .. } => Strictness::Kusto,
        Definitions { db: None, libraries, .. } if libraries.is_empty() => Strictness::Open,
        _ => Strictness::Names,
    };
    let check = |rule: Result<Rule, Unreadable>| match rule {
        Ok(rule) => {
            let request = Request { control: &Control::default(), environment: None };
            (session.check(&rule, strictness, request), rule.path)
        }
        Err(Unreadable { path, error }) => {
            (vec![Diagnostic::new(&error, error.position().unwrap_or((1, 1)), true)], path)
        }
    };
    let checked = parallel::map(read_rules(&paths), check);
    let found = || checked.iter().flat_map(|(all, path)| all.iter().map(|it| (path.to_string_lossy(), it)));
    match format {
        Format::Text => {
            found().for_each(|(path, diagnostic)| terminal::complain(inert(&line(&path, diagnostic))))
        }
        Format::Json => {
            let entries = Vec::from_iter(found().map(|(path, diagnostic)| entry(&path, diagnostic)));
            let text = format!("{:#}", json!(entries));
            to_stdout(&Control::default(), |out| writeln!(out, "{text}"))?;
        }
    }
    if std::io::stderr().is_terminal() {
        let errors = found().filter(|(_, diagnostic)| diagnostic.is_error).count();
        let [rules, errors] = [counted(checked.len(), "rule"), counted(errors, "error")];
        terminal::complain(format_args!("{rules} checked, {errors}"));
    }
    Ok(if found().any(|(_, diagnostic)| diagnostic.is_error) { FAILURE } else { SUCCESS })
}

fn line(path: &str, Diagnostic { position: (line, column), is_error, message, hint }: &Diagnostic) -> String {
    let hint = hint.as_ref().map(|hint| format!("; {}", hint.replace('\n', " "))).unwrap_or_default();
    format!("{path}:{line}:{column}: {}{message}{hint}", if *is_error { "" } else { "warning: " })
}

fn entry(
    path: &str,
    Diagnostic { position: (line, column), is_error, message, hint }: &Diagnostic,
) -> serde_json::Value {
    let severity = if *is_error { "error" } else { "warning" };
    json!({"path": path, "line": line, "column": column, "severity": severity, "message": message, "hint": hint})
}
