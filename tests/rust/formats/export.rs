//! Writing files that read back the same.

use super::*;

#[test]
fn parquet_and_arrow_read_back_exactly() {
    let (folder, table) = (Folder::new(), extremes());
    let empty = Table::new(table.schema.clone(), Vec::new());
    for format in [ExportFormat::Parquet, ExportFormat::Arrow] {
        for (table, compressed) in [(&table, false), (&table, true), (&empty, false)] {
            let options = ExportOptions { compressed, overwrite: true, ..ExportOptions::new(format) };
            assert_eq!(folder.export("t", options, table).unwrap().rows, table.row_count() as u64);
            assert_eq!(folder.read("t"), describe(table));
        }
    }
}

#[test]
fn json_reads_back_exactly_under_its_schema() {
    let (folder, table) = (Folder::new(), extremes());
    // JSON writes a missing string as an empty one.
    let expected = describe(&table).strip_suffix("null,null").unwrap().to_owned() + "'',null";
    folder.export("t.json.gz", ExportOptions::new(ExportFormat::Json), &table).unwrap();
    assert_eq!(folder.read_as("t.json.gz", Some(&table.schema), &[]), expected);
    let mut response = Vec::new();
    formats::write_json_response(&mut response, &[("PrimaryResult", &table)]).unwrap();
    assert_eq!(read_with("t.json", response, &[]), expected);
}

#[test]
fn exported_csv_runs_no_formulas() {
    let cells = ["=1+1", " @x", "-2+3", "-2.5", "-", "a;=b", ""].map(|text| vec![Scalar::of(text)]);
    let (folder, table) = (Folder::new(), Table::from_rows(Schema::of(&[("+a", Type::String)]), &cells));
    let exported = folder.export("t.csv", ExportOptions::new(ExportFormat::Csv), &table).unwrap();
    let written = std::fs::read_to_string(exported.path).unwrap();
    assert_eq!(written, "'+a\n'=1+1\n\"' @x\"\n'-2+3\n-2.5\n-\n\"a;=b\"\n\"\"\n");
    assert_eq!((exported.rows, exported.bytes, exported.guarded_cells), (7, written.len() as u64, 4));
}

#[test]
fn an_export_replaces_a_file_only_when_told_and_complete() {
    let (folder, table) = (Folder::new().with("t.csv", "old\n1\n"), extremes());
    let mut options = ExportOptions::new(ExportFormat::Csv);
    assert_says(
        &folder.export("t.csv", options, &table).unwrap_err().to_string(),
        &["with (overwrite=true)"],
    );
    options.set("overwrite", Value::Bool(true)).unwrap();
    let mut failing = [Ok(table.to_batch()), Err(kqlite::error::Error::interrupted())].into_iter();
    assert!(
        formats::export(
            folder.path("t.csv").into(),
            options,
            &table.schema,
            &mut failing,
            &Control::default()
        )
        .is_err()
    );
    assert_eq!(folder.read("t.csv"), "old:long | 1");
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 1);
    folder.export("t.csv", options, &table).unwrap();
    assert!(folder.read("t.csv").starts_with("a:bool,b:long"));
}
