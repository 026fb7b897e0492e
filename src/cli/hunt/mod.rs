//! `kqlite hunt`: runs every rule over a case's exports.

mod folder;
mod report;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use self::folder::Folder;
use self::watch::Watch;
use super::print::{Format, Printer};
use super::setup::Data;
use super::tables::LoadedTables;
use super::{FAILURE, SUCCESS, terminal};
use crate::error::{Error, Result};
use crate::runtime::{Control, progress};
use crate::session::{Environment, Finding, Outcome, Request, Session};
use crate::types::{Scalar, Schema, Table, Type, quote_name};
use crate::workspace::Unreadable;
use crate::workspace::rules::{Rule, read_rules};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub data: Data,
    /// How to print the outcomes
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Write each rule's rows and report.html here
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Count a rule as failed once it has run this long
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
    /// Files or folders of rules
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// What is kept of a rule's run. Its rows are not, so memory follows the largest rule.
struct Entry {
    rule: Rule,
    outcome: Outcome,
    rows: usize,
    reasons: Vec<String>,
    /// For each result, the name of its file and the HTML of its first rows.
    previews: Vec<(String, String)>,
}

pub fn run(arguments: Arguments) -> Result<u8> {
    let control = Arc::new(Control::default());
    terminal::cancel_on_ctrl_c(control.clone());
    let mut rules = read_rules(&arguments.paths);
    rules.retain(|rule| !rule.as_ref().is_ok_and(Rule::is_definition));
    if rules.is_empty() {
        return Err(Error::execution("there is no rule to run").hint("definitions belong after `--library`"));
    }
    let (session, files) = arguments.data.open(true, &control)?;
    let is_json = matches!(arguments.format, Format::Json | Format::Jsonl);
    let mut folder =
        arguments.out.map(|path| Folder::create(path, is_json, &arguments.data.tables)).transpose()?;

    let (watch, count) = (Watch::new(&control, Duration::from_secs(arguments.timeout)), rules.len());
    let (mut tables, mut entries) = (LoadedTables(Default::default()), Vec::new());
    let hunt = || -> Result<()> {
        for name in files.table_names() {
            watch.begin(format!("Loading {name}"), None);
            let rows = session.load(&name, Request { control: &control, environment: Some(&files) })?;
            watch.status.hidden(|| terminal::notify(&control.take_notices()));
            tables.0.insert(name, rows);
        }
        for (index, rule) in rules.into_iter().enumerate() {
            control.check()?;
            let (rule, finding) = match rule {
                Ok(rule) => {
                    let label = format!("Rule {} of {count}: {}", index + 1, rule.name);
                    let run = |control: &Control| {
                        session.hunt(&rule, Request { control, environment: Some(&tables) })
                    };
                    watch.timed(label, run).map(|finding| (rule, finding))?
                }
                Err(Unreadable { path, error }) => {
                    let line = error.position().map(|(line, _)| line);
                    (Rule::unreadable(path), Finding::failed(&error, line))
                }
            };
            entries.push(entry(rule, finding, folder.as_mut())?);
        }
        Ok(())
    };
    let finished = progress::watch(&control, |line| watch.tick(line), hunt);
    drop(watch);

    // What was found before an interrupt is still worth having.
    let control = Control::default();
    if let Some(folder) = folder.filter(|_| !entries.is_empty()) {
        let evidence = evidence(&session, Request { control: &control, environment: Some(&tables) })?;
        folder.finish(&report::html(&entries, count, &evidence, arguments.data.now.as_deref()))?;
    }
    finished?;
    let mut printer = Printer::new(arguments.format, &control);
    printer.print_table(outcomes(&entries)).and_then(|()| printer.finish())?;
    let tally = Outcome::ALL.map(|outcome| format!("{} {}", count_of(outcome, &entries), outcome.name()));
    terminal::complain(tally.join(", "));
    Ok(if count_of(Outcome::Failed, &entries) > 0 { FAILURE } else { SUCCESS })
}

fn entry(
    rule: Rule,
    Finding { outcome, results, reasons }: Finding,
    folder: Option<&mut Folder>,
) -> Result<Entry> {
    let mut previews = Vec::new();
    if let Some(folder) = folder {
        for table in &results {
            previews.push((folder.write_rows(&rule, table)?, report::preview(table)));
        }
    }
    Ok(Entry { rule, outcome, rows: results.iter().map(Table::row_count).sum(), reasons, previews })
}

fn count_of(outcome: Outcome, entries: &[Entry]) -> usize {
    entries.iter().filter(|entry| entry.outcome == outcome).count()
}

fn outcomes(entries: &[Entry]) -> Table {
    let text = |name| (name, Type::String);
    let schema =
        Schema::of(&[text("Path"), text("Name"), text("Outcome"), ("Rows", Type::Long), text("Reason")]);
    let row = |Entry { rule, outcome, rows, reasons, .. }: &Entry| {
        let [path, name, outcome] =
            [&*rule.path.to_string_lossy(), &rule.name, outcome.name()].map(Scalar::of);
        vec![path, name, outcome, Scalar::of(*rows), Scalar::of(reasons.join(". "))]
    };
    Table::from_rows(schema, &Vec::from_iter(entries.iter().map(row)))
}

/// Each table that the rules could read, with its number of rows and the times that they span.
fn evidence(session: &Session, request: Request) -> Result<Vec<(String, Table)>> {
    let mut names = request.environment.map(Environment::table_names).unwrap_or_default();
    let stored = session.table_names(request.control)?;
    names.extend(Vec::from_iter(stored.into_iter().filter(|name| !names.contains(name))));
    let summary = |name: String| {
        let query = format!(
            "{} | project Time = todatetime(column_ifexists('TimeGenerated', column_ifexists('Timestamp', '')))
             | summarize count(), min(Time), max(Time)",
            quote_name(&name)
        );
        let mut summary = None;
        // Another program's table that cannot be read is no evidence.
        _ = session.run(&query, request, &mut |output| {
            summary = Some(output.table);
            Ok(())
        });
        Some((name, summary?))
    };
    Ok(names.into_iter().filter_map(summary).collect())
}
