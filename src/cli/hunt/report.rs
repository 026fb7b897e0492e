//! A hunt as one page of HTML, which needs no script and loads nothing.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt::Write;

use quick_xml::escape::escape;

use super::{Entry, count_of};
use crate::display::{TableOptions, counted, grouped, table_html};
use crate::error::inert;
use crate::session::Outcome;
use crate::types::{Batch, Table, Value};

const HEAD: &str = concat!(
    "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"generator\" content=\"kqlite hunt\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
    "<meta name=\"viewport\" content=\"width=device-width\"><title>Hunt report</title>\n",
);
const STYLE: &str = include_str!("report.css");
const FILE_LINK: &str = "<a class=\"rows\" href=\"./";
const PREVIEW_ROWS: usize = 10;

/// `planned` is the number of rules, which is more than that of `entries` if the hunt was stopped.
pub fn html(entries: &[Entry], planned: usize, evidence: &[(String, Table)], now: Option<&str>) -> String {
    let mut out = format!("{HEAD}<style>{STYLE}</style>\n<h1>Hunt report</h1>\n");
    if entries.len() < planned {
        _ = writeln!(
            out,
            "<p class=\"alert\">The hunt stopped after {} of {planned} rules.</p>",
            entries.len()
        );
    }
    out.push_str("<nav>");
    for outcome in Outcome::ALL {
        let (name, count) = (outcome.name(), grouped(count_of(outcome, entries)));
        _ = write!(out, "<a class=\"{name}\" href=\"#{name}\"><b>{count}</b> {name}</a>");
    }
    out.push_str("</nav>\n");
    write_evidence(evidence, now, &mut out);

    let mut sorted = Vec::from_iter(entries);
    sorted.sort_by_key(|entry| Reverse(entry.rule.severity));
    let sections = [
        (Outcome::Found, "Found", "These rules gave rows."),
        (Outcome::Failed, "Failed", "These rules could not run."),
        (
            Outcome::Blind,
            "Blind",
            "These rules gave no rows, but something that they depend on has no values here.",
        ),
        (Outcome::Clean, "Clean", "These rules had the data that they read, and gave no rows."),
    ];
    for (outcome, title, meaning) in
        sections.into_iter().filter(|(outcome, ..)| count_of(*outcome, entries) > 0)
    {
        _ = writeln!(out, "<h2 id=\"{}\">{title}</h2><p class=\"note\">{meaning}</p>", outcome.name());
        sorted.iter().filter(|entry| entry.outcome == outcome).for_each(|entry| write_entry(entry, &mut out));
    }
    out
}

fn write_evidence(evidence: &[(String, Table)], now: Option<&str>, out: &mut String) {
    out.push_str("<table class=\"evidence\"><tr><th>Table<th>Rows<th>First (UTC)<th>Last (UTC)\n");
    let time = |value: Value| match value {
        Value::Datetime(time) => time.to_naive().format("%Y-%m-%d %H:%M").to_string(),
        _ => String::new(),
    };
    for (name, summary) in evidence {
        if let Some(&[rows, first, last]) = summary.rows().next().as_deref() {
            _ = writeln!(
                out,
                "<tr><td>{}<td>{}<td>{}<td>{}",
                text(name),
                grouped(rows),
                time(first),
                time(last)
            );
        }
    }
    let clock = match now {
        Some(now) if now.eq_ignore_ascii_case("latest") => "the newest row of its tables".into(),
        Some(now) => text(now),
        None => "the time of the hunt".into(),
    };
    _ = writeln!(
        out,
        "</table><p class=\"note\">A rule that filters by <code>ago()</code> looked only that far back from {clock}.</p>"
    );
}

fn write_entry(Entry { rule, outcome, rows, reasons, previews }: &Entry, out: &mut String) {
    let severity = rule.severity.map_or("Unrated".into(), |severity| format!("{severity:?}"));
    _ = write!(out, "<details class=\"rule\"><summary><span class=\"severity {severity}\">{severity}</span>");
    _ = write!(out, "<span class=\"name\">{}</span><span class=\"gist\">", text(&rule.name));
    match (outcome, reasons.first()) {
        (Outcome::Found, _) => out.push_str(&counted(*rows, "row")),
        (_, reason) => out.push_str(&reason.map(|reason| with_code(reason)).unwrap_or_default()),
    }
    out.push_str("</span></summary>\n");
    let facts = [rule.path.to_string_lossy().into_owned()].into_iter().chain(rule.tactics.iter().cloned());
    _ = writeln!(out, "<p class=\"note\">{}</p>", text(&Vec::from_iter(facts).join(" · ")));
    if !rule.description.is_empty() {
        _ = writeln!(out, "<p class=\"description\">{}</p>", text(&rule.description));
    }
    reasons.iter().for_each(|reason| _ = writeln!(out, "<p class=\"reason\">{}</p>", with_code(reason)));
    for (file, preview) in previews {
        _ = writeln!(out, "{preview}<p>All rows and columns: {FILE_LINK}{0}\">{0}</a></p>", text(file));
    }
    if !rule.query.text.is_empty() {
        _ = write!(
            out,
            "<details><summary>Query</summary><pre>{}</pre></details>",
            text(rule.query.text.trim())
        );
    }
    out.push_str("</details>\n");
}

/// The first rows, in the columns that have a value there. A workspace's table has hundreds that do not.
pub fn preview(table: &Table) -> String {
    let is_filled = |&column: &usize| table.cells(column).take(PREVIEW_ROWS).any(|value| !value.is_empty());
    let columns = Vec::from_iter((0..table.schema.len()).filter(is_filled));
    let narrowed = |batch: &Batch| {
        Batch::new(columns.iter().map(|&at| batch.columns()[at].clone()).collect(), batch.rows())
    };
    let schema = columns.iter().map(|&at| table.schema[at].clone()).collect();
    let options = TableOptions { max_rows: PREVIEW_ROWS, ..TableOptions::default() };
    table_html(&Table::new(schema, table.batches.iter().map(narrowed).collect()), &options)
}

/// The files of rows that a report links to. `None` if it is no report.
pub fn linked_files(html: &str) -> Option<HashSet<String>> {
    let links = html.strip_prefix(HEAD)?.split(FILE_LINK).skip(1).filter_map(|rest| rest.split('"').next());
    Some(links.filter(|name| !name.contains(['/', '\\', ':'])).map(String::from).collect())
}

fn text(text: &str) -> String {
    Vec::from_iter(text.lines().map(|line| escape(inert(&line.replace('\t', "    "))).into_owned()))
        .join("\n")
}

/// A message, in which names stand between backticks.
fn with_code(message: &str) -> String {
    let part =
        |(index, part)| if index % 2 == 1 { format!("<code>{}</code>", text(part)) } else { text(part) };
    message.split('`').enumerate().map(part).collect()
}
