//! SQLite files that other programs wrote.

use kqlite::error::ErrorKind;
use kqlite::session::{Options, Session};

use super::*;
use crate::support;

#[test]
fn a_column_gets_the_type_that_loses_none_of_its_values() {
    for (declared, values, expected) in [
        ("INTEGER", "(1), (NULL)", "long | 1 | null"),
        ("INTEGER", "(1), (1.5)", "real | 1.0 | 1.5"),
        ("INTEGER", "(9007199254740993), (1.5)", "dynamic | 9007199254740993 | 1.5"),
        ("INTEGER", "(1), (''), ('[1]')", r#"dynamic | 1 | "" | "[1]""#),
        ("VARCHAR(9)", "('007'), (x'00ff')", r#"string | "007" | "00ff""#),
        ("BLOB", "(x'cafe')", r#"string | "cafe""#),
        ("", "(1), (2)", "long | 1 | 2"),
        ("DECIMAL(9,2)", "(1), (2.25)", "real | 1.0 | 2.25"),
        ("BOOLEAN", "(1), ('false')", "bool | true | false"),
        ("BOOLEAN", "(1), (2)", "long | 1 | 2"),
        ("TIMESTAMP", "('2024-03-07 08:20:30+01:00')", r#"datetime | "2024-03-07T07:20:30.0000000Z""#),
        ("DATE", "('03/07/2024')", r#"string | "03/07/2024""#),
        ("DATETIME", "(1700000000)", "long | 1700000000"),
        ("JSON", r#"('{"a": 1}'), ('oops'), (2)"#, r#"dynamic | {"a":1} | "oops" | 2"#),
    ] {
        let file = File::foreign(&format!("CREATE TABLE T (x {declared}); INSERT INTO T VALUES {values}"));
        assert_eq!(show(&file.open(), "T"), format!("x:{expected}"));
    }
}

#[test]
fn every_kind_of_table_is_read_and_the_file_is_not_modified() {
    let file = File::foreign(
        "CREATE TABLE Plain (id INTEGER PRIMARY KEY AUTOINCREMENT, twice INT AS (id * 2));
         INSERT INTO Plain (id) VALUES (5), (-3);
         CREATE TABLE Keyed (k TEXT PRIMARY KEY) WITHOUT ROWID; INSERT INTO Keyed VALUES ('b'), ('a');
         CREATE TABLE Hiding (rowid, oid, _rowid_); INSERT INTO Hiding VALUES (2, 2, 2), (2, 1, 1);
         CREATE VIEW Both AS SELECT k FROM Keyed UNION ALL SELECT count(*) FROM Plain;
         CREATE VIEW Broken AS SELECT * FROM Gone;
         CREATE VIRTUAL TABLE Search USING fts5(body); INSERT INTO Search VALUES ('words');",
    );
    let before = std::fs::read(file.path()).unwrap();
    let database = file.open();
    assert_eq!(
        now(&database).table_names().unwrap(),
        ["Both", "Broken", "Hiding", "Keyed", "Plain", "Search"]
    );
    assert_eq!(show(&database, "Plain"), "id:long,twice:long | -3,-6 | 5,10");
    assert_eq!(show(&database, "Keyed"), r#"k:string | "a" | "b""#);
    assert_eq!(show(&database, "Hiding"), "rowid:long,oid:long,_rowid_:long | 2,2,2 | 2,1,1");
    assert_eq!(show(&database, "Both"), r#"k:dynamic | "a" | "b" | 2"#);
    assert_eq!(show(&database, "Search"), r#"body:string | "words""#);
    assert!(now(&database).table("Broken").err().unwrap().message().contains("Gone"));
    drop(database);
    assert!(std::fs::read(file.path()).unwrap() == before);
    assert_eq!(file.path().parent().unwrap().read_dir().unwrap().count(), 1);
}

#[test]
fn scans_of_a_view_can_interleave() {
    let file = File::foreign(
        "CREATE VIEW V AS WITH s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s LIMIT 50) SELECT n FROM s",
    );
    let (database, control, demand) = (file.open(), tiny(), Demand::of(vec![true]));
    let view = now(&database).table("V").unwrap().unwrap();
    let batches = || view.scan(&demand, &control).unwrap().batches(&control).map(Result::unwrap);
    let (left, right) = batches().zip(batches()).unzip();
    for side in [left, right] {
        assert_eq!(longs(&Table::new(view.schema().clone(), side)), Vec::from_iter(0..50));
    }
}

#[test]
fn adxlite_files_keep_their_types() {
    let file = File::foreign(
        "CREATE TABLE __adxlite_columns (table_name TEXT, column_name TEXT, ordinal INTEGER, kql_type TEXT);
         INSERT INTO __adxlite_columns VALUES ('T', 'at', 0, 'datetime'), ('T', 'ok', 1, 'bool');
         CREATE TABLE T (at TEXT, ok INTEGER); INSERT INTO T VALUES ('2024-03-07T08:20:30', 1);",
    );
    let database = file.open();
    let expected = r#"at:datetime,ok:bool | "2024-03-07T08:20:30.0000000Z",true"#;
    assert_eq!(
        (now(&database).table_names().unwrap(), show(&database, "T")),
        (vec!["T".to_owned()], expected.into())
    );
    database.write(&tiny(), |transaction| transaction.rename(&[("T", "U")])).unwrap();
    assert_eq!(show(&database, "U"), expected);
}

#[test]
fn writing_respects_what_the_owner_set_up() {
    let file = File::foreign(
        "PRAGMA user_version = 42;
         CREATE TABLE T (n INTEGER PRIMARY KEY ON CONFLICT REPLACE); INSERT INTO T VALUES (5);
         CREATE TABLE Loose (n); INSERT INTO Loose VALUES (1), ('a');",
    );
    let database = file.open();
    append(&database, "T", &numbers(1..3)).unwrap();
    assert_eq!(append(&database, "T", &numbers(4..6)).unwrap_err().kind(), ErrorKind::Schema);
    assert_eq!(show(&database, "T"), "n:long | 1 | 2 | 5");
    assert_eq!(file.ask::<i64>("SELECT count(*) FROM sqlite_schema"), 2);
    assert!(append(&database, "Loose", &read(&database, "Loose")).unwrap_err().message().contains("`n`"));
    let refusal = database.write(&tiny(), |transaction| transaction.retain("T", &numbers(1..2))).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Unsupported);

    put(&database, "t", &numbers(0..1));
    assert_eq!(now(&file.open()).table_names().unwrap(), ["Loose", "T", "t"]);
    assert_eq!(file.ask::<i64>("PRAGMA user_version"), 42);
}

#[test]
fn a_wildcard_leaves_out_the_tables_that_sqlite_cannot_compute_here() {
    let file = File::foreign(
        "CREATE TABLE Squares (n INT, root REAL AS (sqrt(n))); INSERT INTO Squares VALUES (9);
         CREATE VIEW Powers AS SELECT pow(n, 2) AS root FROM Squares;
         CREATE VIEW Broken AS SELECT json_extract('{' || n, '$.a') FROM Squares;
         CREATE TABLE Own (s TEXT, t TEXT AS (upper(s))); INSERT INTO Own VALUES ('a');
         PRAGMA writable_schema = ON;
         UPDATE sqlite_master SET sql = replace(sql, 'upper', 'theirs')",
    );
    let session = Session::open(Options { path: Some(file.path()), ..Options::default() }).unwrap();
    let run = |kql| support::outputs(&session, kql, &Control::default()).map(|mut outputs| outputs.remove(0));
    let all = run("union * | summarize sum(root)").unwrap();
    assert_eq!(support::rows(&all.table), [serde_json::json!([84.0])]);
    assert!(
        matches!(&all.notices[..], [broken, own] if broken.contains("`Broken`") && own.contains("`Own`"))
    );
    assert_eq!(run("Own | project s").unwrap().table.row_count(), 1);
    assert!(run("union Squares, Broken").is_err());
}
