//! Ingestion times in a file: right, or else null.

use std::path::Path;

use kqlite::session::Session;
use serde_json::{Value as Json, json};

use super::*;
use crate::support::{last, outputs, rows, session};

const TIMES: &str = "T | project n, ingestion_time()";

fn ask(session: &Session, kql: &str) -> Vec<Json> {
    rows(&last(session, kql, &Control::default()).unwrap())
}

fn opened(path: &Path) -> Session {
    let session = session();
    ask(&session, &format!(".open @'{}'", path.display()));
    session
}

/// Three commands, whose rows are merged into one extent. Returns each row with its time.
fn fill(session: &Session) -> Vec<Json> {
    let mut times = Vec::new();
    for n in 0..3 {
        ask(session, &format!(".set-or-append T <| print n = {n}"));
        times.extend(ask(session, TIMES).pop());
    }
    assert!(times.is_sorted_by(|a, b| a[1].is_string() && a[1].as_str() < b[1].as_str()), "{times:?}");
    times
}

#[test]
fn times_last_through_appends_deletes_renames_and_copies() {
    let (file, copy) = (File::new(), File::new());
    let session = opened(&file.path());
    let times = fill(&session);
    assert_eq!(ask(&opened(&file.path()), TIMES), times);
    ask(&session, ".delete table T records <| T | where n == 1");
    ask(&session, ".rename table T to U\n\n.create-merge table U (s: string)\n\n.rename table U to T");
    ask(&session, &format!(".save @'{}'", copy.path().display()));
    file.sql("VACUUM");
    for file in [file, copy] {
        assert_eq!(ask(&opened(&file.path()), TIMES), [times[0].clone(), times[2].clone()]);
    }
}

#[test]
fn times_are_null_once_another_program_has_changed_the_rows_or_their_record() {
    for change in ["UPDATE T SET n = n", "UPDATE __kqlite_blobs SET data = x'00'"] {
        let file = File::new();
        fill(&opened(&file.path()));
        file.sql(change);
        let (session, unknown) = (opened(&file.path()), [0, 1, 2].map(|n| json!([n, null])));
        assert_eq!(ask(&session, TIMES), unknown, "{change}");
        assert_eq!(ask(&session, &format!("{TIMES} | take 1")), unknown[..1], "{change}");
        let notices = &outputs(&session, TIMES, &Control::default()).unwrap()[0].notices;
        assert!(notices[0].contains("null for rows of `T`"), "{notices:?}");
        ask(&session, ".append T <| print n = 3");
        assert_eq!(ask(&session, TIMES)[..3], unknown, "{change}");
    }
}

#[test]
fn a_file_from_before_times_were_kept_has_them_only_for_new_rows() {
    let file = File::new();
    std::fs::copy("tests/fixtures/format-1.db", file.path()).unwrap();
    let session = opened(&file.path());
    let table = ask(&session, ".show tables details | top 1 by TotalExtents | project TableName");
    let table = kqlite::types::quote_name(table[0][0].as_str().unwrap());
    let known = format!("{table} | where isnotnull(ingestion_time()) | count");
    assert_eq!(ask(&session, &known), [json!([0])]);
    ask(&session, &format!(".append {table} <| {table} | take 1"));
    assert_eq!(ask(&session, &known), [json!([1])]);
}

#[test]
fn a_filter_on_it_that_leaves_out_an_old_export_gets_a_notice() {
    let kql = ".set SigninLogs <| print TimeGenerated = datetime(2020-01-01)\n\nSigninLogs | where ingestion_time() > ago(1h)";
    let notices = outputs(&session(), kql, &Control::default()).unwrap().pop().unwrap().notices;
    assert!(notices[0].contains("leaves out every row of `SigninLogs`"), "{notices:?}");
}
