//! The filters and limits that SQLite runs for a table without extents.

use kqlite::runtime::Control;
use kqlite::source::{Comparison, Demand, Predicate, Step, Test};
use kqlite::types::{Datetime, Scalar, Value};

use crate::storage::{File, bound, longs, read, scan};

const LOGS: &str = "
    CREATE TABLE Logs (id INTEGER, score REAL, name TEXT COLLATE NOCASE, at DATETIME, local DATETIME, ok BOOLEAN);
    INSERT INTO Logs VALUES
        (3, 1.5, 'Ann', '2024-01-03T00:00:00.0000000Z', '2024-01-02 23:00-05:00', 1),
        (1, 'NaN', 'ann', '2024-01-01T00:00:00.0000000Z', '2024-01-03 01:00', 'true'),
        (4, NULL, x'cafe', NULL, '2024-01-03T02:00:00Z', 0),
        (2, -1e999, 'x'' OR 1 --', '2024-01-02T00:00:00.0000001Z', NULL, NULL),
        (5, 2, CAST(x'ff' AS TEXT), '2024-01-02T00:00:00.0000000Z', '2024-01-03', 'False');
    CREATE INDEX ById ON Logs (id);
    CREATE VIEW Everything AS SELECT * FROM Logs;";

/// The ids of the rows that SQLite hands over.
fn fetched(file: &File, name: &str, predicates: Vec<Predicate>, limit: Option<usize>) -> Vec<i64> {
    let source = file.open().snapshot(&Control::default()).table(name).unwrap().unwrap();
    longs(&scan(
        &*source,
        &Demand { predicates, limit, ..Demand::everything(source.schema()) },
        &Control::default(),
    ))
}

#[test]
fn sqlite_holds_back_no_row_that_passes() {
    use Comparison::*;
    let file = File::foreign(LOGS);
    let all = read(&file.open(), "Logs");
    for column in 0..all.schema.len() {
        for value in all.cells(column).filter(|value| value.compare(*value).is_some()) {
            for comparison in [Less, LessOrEqual, Equal, GreaterOrEqual, Greater] {
                let ids = fetched(&file, "Everything", vec![bound(column, comparison, value)], None);
                let passes = |row: &Vec<Value>| {
                    row[column].compare(value).is_some_and(|order| comparison.holds(order))
                };
                let is_fetched = |row: Vec<Value>| ids.contains(&row[0].as_long().unwrap());
                assert!(all.rows().filter(passes).all(is_fetched), "{comparison:?} {value}");
            }
        }
    }
}

#[test]
fn exact_filters_and_limits_run_in_sqlite() {
    let file = File::foreign(LOGS);
    let midnight = Datetime::parse("2024-01-02").unwrap();
    assert_eq!(fetched(&file, "Everything", vec![bound(2, Comparison::Equal, "ann")], None), [1]);
    assert_eq!(fetched(&file, "Everything", vec![bound(2, Comparison::Equal, "x' OR 1 --")], None), [2]);
    assert_eq!(fetched(&file, "Everything", vec![bound(3, Comparison::Greater, midnight)], None), [3, 2]);
    assert_eq!(fetched(&file, "Logs", Vec::new(), Some(2)), [3, 1]);
}

#[test]
fn in_runs_in_sqlite_and_other_predicates_are_ignored() {
    let file = File::foreign(LOGS);
    let ids = |path: &[Step], test| {
        fetched(&file, "Everything", vec![Predicate { column: 2, path: path.into(), test }], None)
    };
    let names = |names: &[&str]| Test::In(names.iter().map(|name| Scalar::of(*name)).collect());
    assert_eq!(ids(&[], names(&["ann", "cafe", "nobody"])), [1, 4]);
    assert_eq!(ids(&[], names(&[])), [0; 0]);
    assert_eq!(ids(&[], names(&["ann", "\u{fffd}"])).len(), 5);
    assert_eq!(ids(&[Step::Index(0)], names(&["ann"])).len(), 5);
    assert_eq!(ids(&[], Test::HasAny(["ann".to_owned()].into())).len(), 5);
}

#[test]
fn an_index_does_not_change_the_order_of_rows() {
    let predicates = vec![bound(0, Comparison::Greater, 0i64), bound(0, Comparison::Less, 4i64)];
    assert_eq!(fetched(&File::foreign(LOGS), "Logs", predicates, None), [3, 1, 2]);
}

#[test]
fn thousands_of_predicates_stay_within_sqlites_limits() {
    let predicates = (0..3000i64).map(|n| bound(0, Comparison::Less, n + 2)).collect();
    assert_eq!(fetched(&File::foreign(LOGS), "Logs", predicates, None), [1]);
}
