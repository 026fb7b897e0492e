//! Threads that share one database.

use super::*;

#[test]
fn a_reader_neither_sees_nor_waits_for_what_is_not_committed() {
    everywhere(|database| {
        put(database, "T", &numbers(0..2));
        let control = tiny();
        let mut transaction = database.begin(&control).unwrap();
        transaction.append("T", &numbers(2..4), false).unwrap();
        transaction.replace("New", &numbers(0..1)).unwrap();
        assert_eq!(longs(&read_in(&transaction, "T")), [0, 1, 2, 3]);
        assert_eq!(now(database).table_names().unwrap(), ["T"]);
        assert_eq!(longs(&read(database, "T")), [0, 1]);
        transaction.commit().unwrap();
        assert_eq!(now(database).table_names().unwrap(), ["New", "T"]);
    });
}

#[test]
fn a_snapshot_stays_as_it_was_while_another_thread_writes() {
    everywhere(|database| {
        put(database, "T", &numbers(0..2));
        std::thread::scope(|scope| {
            let snapshot = now(database);
            assert!(snapshot.has_table("T").unwrap());
            let (wrote, has_written) = std::sync::mpsc::channel();
            scope.spawn(move || {
                let replace = |transaction: &mut kqlite::storage::Transaction| {
                    transaction.replace("T", &numbers(5..6)).map(|_| wrote.send(()).unwrap())
                };
                database.write(&tiny(), replace).unwrap();
            });
            has_written.recv().unwrap();
            assert_eq!(longs(&read_in(&snapshot, "T")), [0, 1]);
        });
        assert_eq!(longs(&read(database, "T")), [5]);
    });
}

#[test]
fn a_declared_schema_reads_no_row() {
    // Reading a row of this view overflows, which fails.
    let file = File::foreign(
        "CREATE TABLE T (n INTEGER, at DATETIME); INSERT INTO T VALUES (-9223372036854775808, NULL);
         CREATE VIEW V AS SELECT n, at, abs(n) AS size FROM T",
    );
    let snapshot = now(&file.open());
    let types = Vec::from_iter(snapshot.declared_schema("V").unwrap().unwrap().types());
    assert_eq!(types, [Type::Long, Type::Datetime, Type::Unknown]);
    assert!(snapshot.table_schema("V").is_err());
}
