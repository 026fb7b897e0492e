//! Other programs, and other connections, at work on our file.

use super::*;

#[test]
fn every_outside_change_shows_in_the_next_query() {
    let without_triggers = |change: &str| {
        format!(
            "DROP TRIGGER __kqlite_1_update; {change}; CREATE TRIGGER __kqlite_1_update BEFORE update ON \"T\" \
             BEGIN DELETE FROM __kqlite_manifests WHERE table_id = 1; END"
        )
    };
    for (change, expected) in [
        ("INSERT INTO T VALUES (9)", "n:long | 0 | 1 | 9"),
        ("UPDATE T SET n = 5 WHERE n = 1", "n:long | 0 | 5"),
        ("DELETE FROM T", "n:long"),
        ("INSERT OR REPLACE INTO T (rowid, n) VALUES (1, 7)", "n:long | 7 | 1"),
        ("INSERT INTO T VALUES ('x')", "n:dynamic | 0 | 1 | \"x\""),
        ("ALTER TABLE T ADD COLUMN s TEXT DEFAULT 'a'", "n:long,s:string | 0,\"a\" | 1,\"a\""),
        ("ALTER TABLE T RENAME COLUMN n TO m", "m:long | 0 | 1"),
        ("DROP TABLE T; CREATE TABLE \"T\" (\"n\" INTEGER); INSERT INTO T VALUES (3), (4)", "n:long | 3 | 4"),
        ("ALTER TABLE T RENAME TO U; CREATE TABLE T (n REAL); INSERT INTO T VALUES (1)", "n:real | 1.0"),
        ("DROP TABLE T; CREATE VIEW T AS SELECT 8 AS n", "n:long | 8"),
        ("DROP TRIGGER __kqlite_1_update; UPDATE T SET n = -n", "n:long | 0 | -1"),
        (&without_triggers("UPDATE T SET n = n + 1"), "n:long | 1 | 2"),
        ("DELETE FROM T WHERE n = 0; VACUUM", "n:long | 1"),
    ] {
        let file = File::new();
        let database = file.open();
        put(&database, "T", &numbers(0..2));
        assert_eq!(show(&database, "T"), "n:long | 0 | 1");
        file.sql(change);
        assert_eq!(show(&database, "T"), expected, "{change}");
        // A write to another table must not vouch for this one's extents.
        put(&database, "Other", &numbers(0..1));
        assert_eq!(show(&file.open(), "T"), expected, "{change}");
    }
}

#[test]
fn extents_outlive_changes_that_leave_the_rows_alone() {
    let file = File::new();
    let database = file.open();
    put(&database, "T", &numbers(0..9));
    file.sql("CREATE TABLE Mine (x); CREATE INDEX ByN ON T (n); VACUUM");
    assert_eq!(extents(&database, "T"), 3);
    put(&database, "T", &numbers(0..5));
    assert_eq!(file.ask::<String>("SELECT name FROM pragma_index_list('T')"), "ByN");
    assert_eq!(
        file.ask::<i64>("SELECT schema_version FROM __kqlite_manifests"),
        file.ask::<i64>("PRAGMA schema_version")
    );
}

#[test]
fn the_next_append_rebuilds_stale_extents() {
    let file = File::new();
    let database = file.open();
    put(&database, "T", &numbers(0..9));
    file.sql("DELETE FROM T WHERE n % 2; DROP TRIGGER __kqlite_1_insert");
    assert_eq!(extents(&database, "T"), 0);
    append(&database, "T", &numbers(20..22)).unwrap();
    assert_eq!(extents(&file.open(), "T"), 2);
    file.sql("DELETE FROM __kqlite_blobs");
    assert_eq!(longs(&read(&file.open(), "T")), [0, 2, 4, 6, 8, 20, 21]);
    file.sql("INSERT INTO T VALUES (30)");
    assert_eq!(longs(&read(&database, "T")), [0, 2, 4, 6, 8, 20, 21, 30]);
}

#[test]
fn a_table_renamed_outside_keeps_its_types() {
    let file = File::new();
    let database = file.open();
    put(&database, "T", &table(vec![("t", Column::from_values(Type::Timespan, ["1h"]))]));
    file.sql("ALTER TABLE T RENAME TO U");
    assert_eq!(now(&database).table_names().unwrap(), ["U"]);
    put(&database, "T", &numbers(0..1));
    assert_eq!(show(&database, "U"), "t:timespan | \"01:00:00\"");
    assert_eq!(show(&database, "T"), "n:long | 0");
}

#[test]
fn a_trigger_of_someone_elses_fires_on_our_appends() {
    let file = File::new();
    let database = file.open();
    put(&database, "T", &numbers(0..1));
    put(&database, "Audit", &numbers(0..0));
    file.sql("CREATE TRIGGER copying AFTER INSERT ON T BEGIN INSERT INTO Audit VALUES (-new.n); END");
    assert_eq!(show(&database, "Audit"), "n:long");
    append(&database, "T", &numbers(1..3)).unwrap();
    assert_eq!(
        (show(&database, "T"), show(&database, "Audit")),
        ("n:long | 0 | 1 | 2".into(), "n:long | -1 | -2".into())
    );
}

#[test]
fn two_writers_take_turns_and_lose_nothing() {
    let file = File::new();
    put(&file.open(), "T", &numbers(0..0));
    std::thread::scope(|scope| {
        for first in [0, 10] {
            let database = file.open();
            scope.spawn(move || {
                (first..first + 10).for_each(|n| _ = append(&database, "T", &numbers(n..n + 1)).unwrap())
            });
        }
    });
    let mut stored = longs(&read(&file.open(), "T"));
    stored.sort();
    assert_eq!(stored, Vec::from_iter(0..20));
}

#[test]
fn a_query_sees_one_state_and_locks_nothing_afterwards() {
    let file = File::new();
    put(&file.open(), "T", &numbers(0..2));
    put(&file.open(), "U", &numbers(0..2));
    let (database, other) = (file.open(), file.connect());
    other.busy_timeout(std::time::Duration::ZERO).unwrap();
    let held = now(&database).table("T").unwrap();
    assert!(other.execute_batch("DELETE FROM U").is_err());
    drop(held);
    other.execute_batch("PRAGMA journal_mode = WAL").unwrap();

    let held = now(&database);
    held.table("T").unwrap();
    other.execute_batch("DELETE FROM U").unwrap();
    assert_eq!(show_in(&held, "U"), "n:long | 0 | 1");
    drop(held);
    assert_eq!(show(&database, "U"), "n:long");
}
