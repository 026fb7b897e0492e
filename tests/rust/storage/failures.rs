//! Whatever goes wrong, a table is whole: the old one or the new one.

use std::panic::{AssertUnwindSafe, catch_unwind};

use kqlite::error::{Error, ErrorKind};
use kqlite::stream::{Stream, Task};
use kqlite::types::Schema;

use super::*;

/// Gives some batches, then has a mishap.
struct Failing<F>(Table, F);

impl<F: Fn(&Control) -> Result<()> + Send + Sync> Source for Failing<F> {
    fn schema(&self) -> &Schema {
        &self.0.schema
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let mishap = Stream::new([Ok(Task::new(|_| self.1(control)))].into_iter());
        Ok(Stream::chain([self.0.scan(demand, control)?, mishap]))
    }
}

#[test]
fn an_error_an_interrupt_or_a_panic_changes_nothing() {
    let mishaps: [fn(&Control) -> Result<()>; 3] = [
        |_| Err(Error::execution("bad row")),
        |control| {
            control.cancel();
            Ok(())
        },
        |_| std::panic::resume_unwind(Box::new(())),
    ];
    everywhere(|database| {
        put(database, "T", &numbers(0..3));
        for mishap in mishaps {
            let source = Failing(numbers(0..200), mishap);
            for step in 0..3 {
                let outcome = catch_unwind(AssertUnwindSafe(|| {
                    database.write(&tiny(), |transaction| match step {
                        0 => transaction.append("T", &source, false),
                        1 => transaction.replace("T", &source),
                        _ => transaction.drop_table("T").and_then(|()| transaction.replace("New", &source)),
                    })
                }));
                assert!(!matches!(outcome, Ok(Ok(_))));
                assert_eq!(now(database).table_names().unwrap(), ["T"]);
                assert_eq!(longs(&read(database, "T")), [0, 1, 2]);
            }
        }
        append(database, "T", &numbers(3..4)).unwrap();
        assert_eq!(longs(&read(database, "T")), [0, 1, 2, 3]);
    });
}

#[test]
fn waiting_for_a_lock_can_be_interrupted() {
    let file = File::new();
    let (database, other, control) = (file.open(), file.connect(), tiny());
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    control.cancel();
    let refusal =
        database.write(&control, |transaction| transaction.replace("T", &numbers(0..1))).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Interrupted);
    assert_eq!(database.snapshot(&control).table_names().unwrap_err().kind(), ErrorKind::Interrupted);
}

#[test]
fn a_file_that_cannot_be_used_says_why() {
    let refusal =
        |file: &File, read_only| Database::open(Some(&file.path()), read_only).err().unwrap().to_string();
    let file = File::new();
    assert!(refusal(&file, true).contains("test.db`: there is no such file"));
    std::fs::write(file.path(), "name,age\n".repeat(100)).unwrap();
    assert!(refusal(&file, false).contains("not a SQLite database"));

    for mark in ["PRAGMA user_version = 2", "UPDATE __kqlite_format SET version = 2"] {
        let file = File::new();
        let database = file.open();
        put(&database, "T", &numbers(0..1));
        file.sql(mark);
        assert!(refusal(&file, false).contains("a newer kqlite wrote this database"));
        assert!(append(&database, "T", &numbers(0..1)).is_err());
    }

    let file = File::new();
    put(&file.open(), "T", &numbers(0..1));
    let read_only = Database::open(Some(&file.path()), true).unwrap();
    assert!(append(&read_only, "T", &numbers(0..1)).unwrap_err().message().contains("read-only"));
    let bytes = std::fs::read(file.path()).unwrap();
    std::fs::write(file.path(), &bytes[..bytes.len() / 3]).unwrap();
    assert!(refusal(&file, false).contains("damaged"));
}
