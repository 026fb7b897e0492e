//! Runs the cases in `tests/kql`, whose README gives their format.

use std::path::Path;

use kqlite::runtime::{BATCH_ROWS, Control};
use kqlite::session::Session;
use serde_json::Value as Json;

use crate::support::{last, rows, same, session};

#[test]
fn with_the_usual_batches() {
    run_files(BATCH_ROWS, 2, true);
}

#[test]
fn with_one_row_batches_on_three_threads() {
    run_files(1, 3, true);
}

#[test]
fn with_two_row_batches_unoptimized() {
    run_files(2, 1, false);
}

fn run_files(batch_rows: usize, threads: usize, optimize: bool) {
    for_each_case(|session, case| {
        last(session, &format!("set query_optimize = {optimize};"), &Control::default()).unwrap();
        check(session, case, &Control::new(batch_rows, threads))
    });
}

/// The cases of one file share a session.
pub fn for_each_case(check: impl Fn(&Session, &str) -> Result<(), String>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kql");
    let wanted = std::env::var("KQL_CASES").unwrap_or_default();
    let (mut failures, mut count) = (Vec::new(), 0);
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        if !name.ends_with(".kql") || !name.contains(&wanted) {
            continue;
        }
        let session = session();
        for case in format!("\n{}", std::fs::read_to_string(&path).unwrap()).split("\n--- ").skip(1) {
            let (title, case) = case.split_once('\n').unwrap();
            count += 1;
            if let Err(problem) = check(&session, case) {
                failures.push(format!("{name}: {title}\n{problem}"));
            }
        }
    }
    assert!(count > 0, "no cases");
    assert!(failures.is_empty(), "{} of {count} cases failed\n\n{}", failures.len(), failures.join("\n\n"));
}

pub fn check(session: &Session, case: &str, control: &Control) -> Result<(), String> {
    let (kql, expected) =
        case.split_once("\n==>").map_or((case, None), |(kql, rest)| (kql, Some(rest.trim())));
    let outcome = last(session, kql, control).map_err(|error| error.to_string());
    let Some(expected) = expected else { return outcome.map(drop) };
    if let Some(message) = expected.strip_prefix("error:") {
        return match outcome {
            // The echoed query proves nothing.
            Err(report)
                if kql
                    .lines()
                    .fold(report.clone(), |rest, line| rest.replace(&format!("| {line}"), ""))
                    .contains(message.trim()) =>
            {
                Ok(())
            }
            Err(report) => Err(report),
            Ok(table) => Err(format!("no error, but {:?}", rows(&table))),
        };
    }
    let table = outcome?;
    let header: Vec<String> =
        table.schema.iter().map(|field| format!("{}:{}", field.name, field.ty)).collect();
    let (header, got) = (header.join(", "), rows(&table));
    let mut lines = expected.lines();
    let wanted_header = lines.next().unwrap_or("");
    let wanted =
        lines.map(|line| serde_json::from_str(&format!("[{line}]"))).collect::<Result<Vec<Json>, _>>();
    let wanted = wanted.map_err(|error| format!("the expected rows are not JSON: {error}"))?;
    if header == wanted_header && same(&Json::Array(wanted), &Json::Array(got.clone())) {
        return Ok(());
    }
    let lines: Vec<String> =
        got.iter().take(20).map(|row| row.to_string()).map(|row| row[1..row.len() - 1].to_owned()).collect();
    Err(format!("got\n==> {header}\n{}", lines.join("\n")))
}
