//! The commands that name files: `.ingest`, `.export`, `.open` and `.save`.

use std::path::{Path, PathBuf};

use super::Runner;
use super::tables::counted;
use crate::error::{Error, Result};
use crate::formats::{self, ByPosition, ExportFormat, ExportOptions, FileSpec, ReadOptions};
use crate::parser::ast::{Body, Expr, Name, StoreMode};
use crate::runtime::lock;
use crate::source::{Demand, Source};
use crate::storage::{Database, Snapshot, is_database};
use crate::types::{Scalar, Schema, Table, Type, quote_string};

impl Runner<'_> {
    pub fn ingest_inline(&self, table: &Name, data: &str) -> Result<Table> {
        let options = self.read_options()?;
        self.write(table, |transaction, files| {
            let schema = self.script.schema_for_append(transaction, files, &table.text)?;
            let rows = formats::read_inline(data, &schema, &options)?;
            let rows = self.script.store(transaction, files, &table.text, &rows, StoreMode::Append, false)?;
            Ok(counted(table, "RowCount", rows))
        })
    }

    pub fn ingest_files(&self, table: &Name, paths: &[Expr]) -> Result<Table> {
        let options = self.read_options()?;
        let paths = paths.iter().map(|path| self.path(path)).collect::<Result<Vec<_>>>()?;
        self.write(table, |transaction, files| {
            let schema = self.script.schema_for_append(transaction, files, &table.text)?;
            let spec =
                FileSpec::new(paths.clone(), options.clone()).by_position(ByPosition::UnlessNamed(schema));
            let rows = self.script.store_files(transaction, files, &table.text, &spec, StoreMode::Append)?;
            Ok(counted(table, "RowCount", rows))
        })
    }

    fn read_options(&self) -> Result<ReadOptions> {
        let mut options = ReadOptions::default();
        self.properties.apply(|name, value| options.set(name, value))?;
        options.fall_back_on(&self.session.planning(self.script, |planner| planner.file_defaults())?);
        Ok(options)
    }

    pub fn export(&self, format: &Name, compressed: bool, paths: &[Expr], query: &Body) -> Result<Table> {
        let [place] = paths else {
            return Err(Error::unsupported("an export goes to one file")
                .at(format.span)
                .hint("give one path"));
        };
        let format = ExportFormat::from_name(&format.text).map_err(|error| error.at(format.span))?;
        let mut options = ExportOptions { compressed, ..ExportOptions::new(format) };
        self.properties.apply(|name, value| options.set(name, value))?;
        let path = self.resolve(place)?;
        if self.session.database().is_at(&path) {
            return Err(Error::execution("that file is the open database")
                .at(place.span)
                .hint("choose another name"));
        }
        let (files, control) = (self.session.open_files(), self.control);
        let (source, blind_spots) = self.script.planning(&self.snapshot(), &files, |planner| {
            Ok((planner.body(query, &self.script.source)?, planner.blind_spots.clone()))
        })?;
        let mut batches = source.scan(&Demand::everything(source.schema()), control)?.batches(control);
        let exported = formats::export(path, options, source.schema(), &mut batches, control)
            .map_err(|error| error.at(place.span))?;
        drop(batches);
        blind_spots.report(control)?;
        files.report(control)?;
        let counts = [
            ("NumRecords", exported.rows),
            ("SizeInBytes", exported.bytes),
            ("GuardedCells", exported.guarded_cells),
        ];
        Ok(file_receipt(&exported.path, &counts, &[]))
    }

    pub fn open(&self, place: &Expr) -> Result<Table> {
        let open = || {
            let path = self.resolve(place)?;
            let _turn = lock(&self.session.changing);
            if self.snapshot().has_unsaved_work()? {
                return Err(Error::execution(
                    "opening a file would drop this session's tables and functions, which are only in memory",
                )
                .hint("keep them with `.save 'new.db'` first, or drop them"));
            }
            // The file that an earlier `.open` created stays empty until something is stored.
            let is_new = !path.metadata().is_ok_and(|file| file.len() > 0);
            let opened = Database::open(Some(&path), self.session.database().is_read_only())?;
            let status = if is_new && !opened.is_read_only() { "created" } else { "opened" };
            let receipt = contents(&path, &opened.snapshot(self.control), &[("Status", status)])?;
            if is_new && let Some(near) = self.session.files.near_sibling(&path, is_database) {
                let (path, near) = (path.display(), quote_string(&near.to_string_lossy()));
                self.control.notify(format!(
                    "`{path}` was created, and is empty; if you meant the database beside it, run `.open {near}`."
                ));
            }
            *lock(&self.session.database) = opened;
            Ok(receipt)
        };
        open().map_err(|error| error.at(place.span))
    }

    pub fn save(&self, place: &Expr) -> Result<Table> {
        let save = || {
            let path = self.resolve(place)?;
            let status = if path.exists() { "updated" } else { "created" };
            self.session.database().save(&path, self.control)?;
            let note = "Later changes are not kept in this file until you .save again, or .open it.";
            contents(&path, &self.snapshot(), &[("Status", status), ("Note", note)])
        };
        save().map_err(|error| error.at(place.span))
    }

    /// Of a file that may be created.
    fn resolve(&self, place: &Expr) -> Result<PathBuf> {
        let path = self.session.files.resolve(&self.path(place)?);
        let checked = path.and_then(|path| self.session.files.check_folder(&path).map(|()| path));
        checked.map_err(|error| error.at(place.span))
    }

    fn path(&self, place: &Expr) -> Result<String> {
        let path = self.session.planning(self.script, |planner| planner.value(place, &self.script.source))?;
        match path.value().as_str() {
            "" => Err(Error::translation("a file's path must be a string that is not empty").at(place.span)),
            text => Ok(text.to_owned()),
        }
    }
}

fn contents(path: &Path, database: &Snapshot, remarks: &[(&str, &str)]) -> Result<Table> {
    let (tables, functions) = (database.table_names()?.len(), database.function_names()?.len());
    Ok(file_receipt(path, &[("Tables", tables as u64), ("Functions", functions as u64)], remarks))
}

fn file_receipt(path: &Path, counts: &[(&str, u64)], remarks: &[(&str, &str)]) -> Table {
    let (mut fields, mut row) = (vec![("Path", Type::String)], vec![Scalar::of(path.to_string_lossy())]);
    for (name, count) in counts {
        fields.push((name, Type::Long));
        row.push(Scalar::of(count.cast_signed()));
    }
    for (name, remark) in remarks {
        fields.push((name, Type::String));
        row.push(Scalar::of(*remark));
    }
    Table::from_rows(Schema::of(&fields), &[row])
}
