//! The database, through real SQLite files.

mod extents;
mod failures;
mod foreign;
mod outside;
mod sharing;
mod times;
mod values;

use std::path::PathBuf;

use kqlite::error::Result;
use kqlite::runtime::Control;
use kqlite::source::{Comparison, Demand, Predicate, Source, Test};
use kqlite::storage::{Database, Snapshot};
use kqlite::types::{AsValue, Batch, Column, Field, Scalar, Table, Type, Value};
use rusqlite::Connection;
use tempfile::TempDir;

/// A database file in a folder of its own.
pub struct File(TempDir);

impl File {
    pub fn new() -> File {
        File(TempDir::new().unwrap())
    }

    /// A file that another program made with `sql`.
    pub fn foreign(sql: &str) -> File {
        let file = File::new();
        file.sql(sql);
        file
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("test.db")
    }

    pub fn open(&self) -> Database {
        Database::open(Some(&self.path()), false).unwrap()
    }

    pub fn connect(&self) -> Connection {
        // The first database changes how SQLite locks, which must not happen while this connection holds a lock.
        Database::open(None, false).unwrap();
        Connection::open(self.path()).unwrap()
    }

    pub fn sql(&self, sql: &str) {
        self.connect().execute_batch(sql).unwrap();
    }

    pub fn ask<T: rusqlite::types::FromSql>(&self, sql: &str) -> T {
        self.connect().query_row(sql, [], |row| row.get(0)).unwrap()
    }
}

/// Runs a test in memory and in a file.
fn everywhere(test: impl Fn(&Database)) {
    test(&Database::open(None, false).unwrap());
    test(&File::new().open());
}

/// Extents of four rows, so that a small table has several.
pub fn tiny() -> Control {
    Control::new(4, 2)
}

pub fn table(columns: Vec<(&str, Column)>) -> Table {
    let schema = columns.iter().map(|(name, column)| Field::new(*name, column.ty())).collect();
    let rows = columns[0].1.len();
    Table::new(schema, vec![Batch::new(columns.into_iter().map(|(_, column)| column).collect(), rows)])
}

pub fn numbers(range: std::ops::Range<i64>) -> Table {
    table(vec![("n", Column::from_values(Type::Long, range))])
}

pub fn put(database: &Database, name: &str, source: &dyn Source) {
    database.write(&tiny(), |transaction| transaction.replace(name, source)).unwrap();
}

fn append(database: &Database, name: &str, source: &dyn Source) -> Result<usize> {
    database.write(&tiny(), |transaction| transaction.append(name, source, false))
}

pub fn bound(column: usize, comparison: Comparison, value: impl AsValue) -> Predicate {
    Predicate { column, path: [].into(), test: Test::Compare(comparison, Scalar::of(value)) }
}

pub fn scan(source: &dyn Source, demand: &Demand, control: &Control) -> Table {
    Table::new(source.schema().clone(), source.scan(demand, control).unwrap().collect(control).unwrap())
}

fn now(database: &Database) -> Snapshot {
    database.snapshot(&Control::default())
}

pub fn read(database: &Database, name: &str) -> Table {
    read_in(&now(database), name)
}

fn read_in(snapshot: &Snapshot, name: &str) -> Table {
    let source = snapshot.table(name).unwrap().unwrap();
    scan(&*source, &Demand::everything(source.schema()), &Control::default())
}

/// A table's columns and rows on one line.
pub fn show(database: &Database, name: &str) -> String {
    show_in(&now(database), name)
}

fn show_in(snapshot: &Snapshot, name: &str) -> String {
    let table = read_in(snapshot, name);
    let columns: Vec<_> = table.schema.iter().map(|field| format!("{}:{}", field.name, field.ty)).collect();
    let rows = table.rows().map(|row| row.iter().map(|cell| cell.to_json()).collect::<Vec<_>>().join(","));
    std::iter::once(columns.join(",")).chain(rows).collect::<Vec<_>>().join(" | ")
}

pub fn longs(table: &Table) -> Vec<i64> {
    table.cells(0).filter_map(Value::as_long).collect()
}

fn extents(database: &Database, name: &str) -> usize {
    now(database).table_details(name, &Control::default()).unwrap().extents
}

/// Compares types too, also within dynamic values, and tells missing from empty.
#[track_caller]
fn assert_same(actual: &Table, expected: &Table) {
    fn exact(value: Value) -> String {
        match value {
            Value::Array(array) => format!("{:?}", array.iter().map(exact).collect::<Vec<_>>()),
            Value::Bag(bag) => {
                format!("{{{:?}}}", bag.iter().map(|(key, item)| (key, exact(item))).collect::<Vec<_>>())
            }
            scalar => format!("{}({scalar})", scalar.ty()),
        }
    }
    let cells = |table: &Table| table.rows().flatten().map(exact).collect::<Vec<_>>();
    assert_eq!(actual.schema, expected.schema);
    assert_eq!(cells(actual), cells(expected));
}
