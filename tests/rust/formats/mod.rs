//! Reading files as they are exported, and writing files that read back the same.

mod archives;
mod changing;
mod columnar;
mod event_logs;
mod export;
mod inference;
mod logs;
mod partly;
mod reading;
mod workbooks;

use std::io::Write;
use std::sync::Arc;

use kqlite::error::Result;
use kqlite::formats::{self, ExportFormat, ExportOptions, Exported, OpenFiles, ReadOptions};
use kqlite::runtime::Control;
use kqlite::session::{Options, Session};
use kqlite::source::{Demand, Source};
use kqlite::types::{Datetime, Decimal, Dynamic, Field, Guid, Scalar, Schema, Table, Timespan, Type, Value};
use polars_arrow::array::{Array, DictionaryArray, ListArray, PrimitiveArray, Utf8Array};
use polars_arrow::datatypes::{ArrowDataType, Field as ArrowField, TimeUnit};
use tempfile::TempDir;

use crate::support;

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Folder {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    /// The table or the error as text, which must not depend on where the file is cut into chunks.
    fn read_as(&self, pattern: &str, schema: Option<&Schema>, settings: &[(&str, &str)]) -> String {
        let read = |control: &Control| {
            let mut options = ReadOptions::default();
            settings.iter().try_for_each(|(name, value)| options.set(name, Value::String(value)))?;
            let patterns = [self.path(pattern)];
            match schema {
                Some(schema) => {
                    collect(OpenFiles::default().open_as(&patterns, schema, &options, control)?, control)
                }
                None => OpenFiles::default()
                    .guessing(control, |files| collect(files.open(&patterns, &options, control)?, control)),
            }
        };
        let [whole, pieces] = [Control::default(), Control::new(1, 3)].map(|control| match read(&control) {
            Ok(table) => describe(&table),
            Err(error) => error.to_string().replace(&self.path(""), ""),
        });
        assert_eq!(whole, pieces);
        whole
    }

    fn read(&self, pattern: &str) -> String {
        self.read_as(pattern, None, &[])
    }

    fn export(&self, name: &str, options: ExportOptions, table: &Table) -> Result<Exported> {
        let mut batches = table.batches.iter().flat_map(|batch| batch.clone().split(1)).map(Ok);
        formats::export(self.path(name).into(), options, &table.schema, &mut batches, &Control::default())
    }
}

fn collect(source: Arc<dyn Source>, control: &Control) -> Result<Table> {
    let batches = source.scan(&Demand::everything(source.schema()), control)?.collect(control)?;
    Ok(Table::new(source.schema().clone(), batches))
}

/// `name:type,...`, then ` | ` and each row as JSON values.
fn describe(table: &Table) -> String {
    let header: Vec<_> = table.schema.iter().map(|field| format!("{}:{}", field.name, field.ty)).collect();
    let cell = |value: &Value| value.to_json().replace(".0000000Z", "Z").replace('"', "'");
    let rows = table.rows().map(|row| row.iter().map(cell).collect::<Vec<_>>().join(","));
    [header.join(",")].into_iter().chain(rows).collect::<Vec<_>>().join(" | ")
}

fn read_with(name: &str, contents: impl AsRef<[u8]>, settings: &[(&str, &str)]) -> String {
    Folder::new().with(name, contents).read_as(name, None, settings)
}

fn csv(contents: &str) -> String {
    read_with("t.csv", contents, &[])
}

fn json(contents: &str) -> String {
    read_with("t.json", contents.replace('\'', "\""), &[])
}

fn gzip(contents: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(contents).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn assert_says(report: &str, parts: &[&str]) {
    assert!(report.starts_with("error") && parts.iter().all(|part| report.contains(part)), "{report}");
}

/// Every type at its extremes, and null.
fn extremes() -> Table {
    let decimal = |text| Scalar::of(Decimal::parse(text).unwrap());
    let instant = |text| Scalar::of(Datetime::parse(text).unwrap());
    let columns = [
        [Scalar::of(true), Scalar::of(false)],
        [Scalar::of(i32::MIN), Scalar::of(i32::MAX)],
        [Scalar::of(i64::MIN), Scalar::of(i64::MAX)],
        [Scalar::of(f64::NAN), Scalar::of(f64::MIN_POSITIVE)],
        [decimal("-1234567890123456789012345678901.234"), decimal("0.00001")],
        [decimal("1E+100"), decimal("1E-100")],
        [instant("1601-01-01"), instant("2025-01-02 03:04:05.123456")],
        [instant("1970-01-01"), instant("1969-01-02 03:04:05.1234567")],
        [instant("1601-01-01 00:00:00.0000001"), Scalar::of(Datetime::MAX)],
        [Scalar::of(Timespan(-1)), Scalar::of(Timespan(Timespan::DAY))],
        [Scalar::of(Timespan(i64::MIN)), Scalar::of(Timespan(i64::MAX))],
        [Scalar::of(Guid::max()), Scalar::of(Guid::nil())],
        [Scalar::of(""), Scalar::of("é,\"\n")],
        [Scalar::of(Dynamic::bag([("a", 1)])), Scalar::new(Type::Dynamic, "12")],
    ];
    let fields = columns.iter().zip('a'..).map(|(cells, name)| Field::new(name.to_string(), cells[0].ty()));
    let row = |row: usize| columns.iter().filter_map(|cells| cells.get(row).cloned()).collect();
    Table::from_rows(fields.collect(), &[row(0), row(1), row(2)])
}
