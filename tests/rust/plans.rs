//! Compares each query in `tests/plans` with its printed plan. The README there gives the format.

use std::path::Path;

use kqlite::runtime::Control;

use crate::support::{last, session};

const TABLES: &str = "
    .create table Logs (At: datetime, Host: string, Status: long, Text: string, Data: dynamic);
    .create table Hosts (Host: string, Owner: string)";

#[test]
fn plans_match_their_snapshots() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/plans");
    let (session, mut count) = (session(), 0);
    last(&session, TABLES, &Control::default()).unwrap();
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "kql")) {
        let (expected, mut actual) = (std::fs::read_to_string(&path).unwrap(), Vec::new());
        for case in format!("\n{expected}").split("\n--- ").skip(1) {
            let (title, case) = case.split_once('\n').unwrap();
            let query = case.split("\n==>").next().unwrap().trim_end();
            let plan = last(&session, &format!(".show queryplan <| {query}"), &Control::default());
            let plan = plan.unwrap_or_else(|error| panic!("{title}\n{error}"));
            let lines: Vec<&str> = plan.cells(0).map(|line| line.as_str()).collect();
            actual.push(format!("--- {title}\n{query}\n==>\n{}\n", lines.join("\n")));
            count += 1;
        }
        if std::env::var_os("KQLITE_WRITE_PLANS").is_some() {
            std::fs::write(&path, actual.join("\n")).unwrap();
        } else {
            let changed: Vec<_> = actual.into_iter().filter(|case| !is_listed(case, &expected)).collect();
            assert!(changed.is_empty(), "{} now has\n\n{}", path.display(), changed.join("\n"));
        }
    }
    assert!(count > 0, "no cases");
}

fn is_listed(case: &str, file: &str) -> bool {
    file.ends_with(case) || file.contains(&format!("{case}\n--- "))
}
