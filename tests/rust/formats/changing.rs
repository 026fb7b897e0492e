//! A file that changes while it is read gives one version, or an error.

use std::fs::{self, OpenOptions};

use super::*;

const ROWS: usize = 20_000;

fn numbers(first: usize) -> Table {
    let rows: Vec<_> = (first..first + ROWS).map(|n| vec![Scalar::of(n as i64)]).collect();
    Table::from_rows(Schema::of(&[("n", Type::Long)]), &rows)
}

/// Reads `name` in small pieces, and calls `change` with its path and another version's after `batches` of them.
fn read_while(
    name: &str,
    format: ExportFormat,
    batches: usize,
    change: impl Fn(&str, &str),
) -> Result<Vec<i64>> {
    let (folder, control) = (Folder::new(), Control::new(1, 50));
    let (path, other) = (folder.path(name), format!("other-{name}"));
    for (name, first) in [(name, 100_000), (&other, 500_000)] {
        let table = numbers(first);
        let mut batches = table.batches.iter().cloned().map(Ok);
        formats::export(
            folder.path(name).into(),
            ExportOptions::new(format),
            &table.schema,
            &mut batches,
            &control,
        )?;
    }
    let source = OpenFiles::default().open(std::slice::from_ref(&path), &ReadOptions::default(), &control)?;
    let demand = Demand::everything(source.schema());
    let scan = || Ok::<_, kqlite::error::Error>(source.scan(&demand, &control)?.batches(&control));
    let mut read = Vec::new();
    if batches == 0 {
        change(&path, &folder.path(&other));
    }
    for batch in scan()? {
        read.push(batch?);
        if read.len() == batches {
            change(&path, &folder.path(&other));
        }
    }
    Ok(Table::new(source.schema().clone(), read).rows().filter_map(|row| row[0].as_long()).collect())
}

fn first_version() -> Vec<i64> {
    (100_000..).take(ROWS).collect()
}

#[test]
fn a_replaced_file_never_mixes_two_versions() {
    let changes: [fn(&str, &str); 3] = [
        |path, other| fs::rename(other, path).unwrap(),
        |path, other| _ = fs::copy(other, path).unwrap(),
        |path, _| OpenOptions::new().write(true).open(path).unwrap().set_len(7_000).unwrap(),
    ];
    for (name, format) in
        [("t.csv", ExportFormat::Csv), ("t.parquet", ExportFormat::Parquet), ("t.arrow", ExportFormat::Arrow)]
    {
        for (change, batches) in changes.into_iter().flat_map(|change| [(change, 0), (change, 2)]) {
            match read_while(name, format, batches, change) {
                Ok(read) => assert!(read == first_version(), "{name} gave {} other rows", read.len()),
                Err(error) => assert_says(&error.to_string(), &[name, "while it was being read"]),
            }
        }
    }
}

#[test]
fn a_growing_log_is_read_as_far_as_it_went() {
    let append = |path: &str, _: &str| {
        OpenOptions::new().append(true).open(path).unwrap().write_all(b"7\nhalf a li").unwrap();
    };
    for batches in [0, 2] {
        assert!(read_while("t.csv", ExportFormat::Csv, batches, append).unwrap() == first_version());
    }
}
