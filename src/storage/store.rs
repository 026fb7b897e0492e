//! The writes that change a table's rows. Their source may be a query of the very table, so nothing
//! that it could read changes until it has run dry.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use rusqlite::config::DbConfig::{SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_LEGACY_ALTER_TABLE};

use super::catalog::Entry;
use super::conform::{Conformer, check_columns};
use super::layout::{Layout, name_columns};
use super::load::{Destination, Load};
use super::manifest::Manifest;
use super::rows::Content;
use super::table::{OpenTable, StoredTable};
use super::transaction::Transaction;
use crate::error::{Error, Result};
use crate::source::{Demand, Source, with_ingestion_time};
use crate::translator::quote;
use crate::types::{Batch, Datetime, Field, Scalar, Schema, Table};

/// Takes a table's next rows while its present ones may still be read.
const STAGING: &str = "__kqlite_staging";
/// Holds rows that are appended, until no SQL query is running that might come across them.
const SPOOL: &str = "temp.__kqlite_spool";

/// A source's rows, fitted to a table.
struct Incoming<'a> {
    source: &'a dyn Source,
    conformer: Conformer<'a>,
    schema: &'a Schema,
    /// The ingestion time of new rows. Rows that only move keep their own.
    time: Option<Scalar>,
}

impl<'a> Incoming<'a> {
    fn new(name: &str, schema: &'a Schema, source: &'a dyn Source, fills: bool) -> Result<Incoming<'a>> {
        let conformer = Conformer::new(name, schema, source.schema(), fills)?;
        Ok(Incoming { source, conformer, schema, time: Some(Scalar::of(Datetime::now())) })
    }

    /// Rows that were stored before. The `source` is a stored table, or has their times as a further column.
    fn moved(name: &str, schema: &'a Schema, source: &'a dyn Source) -> Result<Incoming<'a>> {
        Ok(Incoming { source, conformer: Conformer::new(name, schema, schema, false)?, schema, time: None })
    }

    fn demand(&self) -> Demand {
        let lacks_times = self.time.is_none() && self.source.schema().len() == self.schema.len();
        Demand { ingestion_time: lacks_times, ..Demand::everything(self.source.schema()) }
    }

    /// The table's columns, and then the ingestion times.
    fn fit(&self, batch: Batch) -> Result<Batch> {
        let mut fitted = self.conformer.apply(&batch)?;
        fitted.push(match &self.time {
            Some(time) => time.repeat(batch.rows()),
            None => with_ingestion_time(batch, self.schema).columns()[self.schema.len()].clone(),
        });
        Ok(fitted)
    }
}

impl Transaction<'_> {
    /// Makes the source the table's columns and rows, whether or not it exists. Returns the number of rows.
    pub fn replace(&mut self, name: &str, source: &dyn Source) -> Result<usize> {
        let schema = &source.schema().without_provenance();
        check_columns(schema)?;
        self.replace_with(name, &Incoming::new(name, schema, source, false)?)
    }

    /// As [`Transaction::replace`], from another database's table, whose rows keep their ingestion times.
    pub(super) fn copy(&mut self, name: &str, table: &OpenTable) -> Result<usize> {
        check_columns(table.schema())?;
        self.replace_with(name, &Incoming::moved(name, table.schema(), table)?)
    }

    fn replace_with(&mut self, name: &str, incoming: &Incoming) -> Result<usize> {
        let schema = incoming.schema;
        let catalog = self.catalog()?;
        let old = catalog.tables.contains_key(name).then(|| self.changeable(name)).transpose()?;
        let sql_name =
            old.as_ref().map_or_else(|| self.free_table_name(name), |old| Ok(old.sql_name.clone()))?;
        let id = old.as_ref().and_then(|old| old.id).map_or_else(|| self.register(name, &sql_name), Ok)?;
        let mut layout = Layout { id, sql_name, columns: name_columns(schema, &[]) };

        let mut additions = Vec::new();
        if let Some(old) = &old
            && let Some(same) = catalog.layout(&self.sqlite, old)?.filter(|old| old.schema() == *schema)
        {
            layout = same;
            additions.extend(catalog.additions(old));
        }
        let first_name = if old.is_some() { STAGING } else { &layout.sql_name };
        if self.is_file() {
            self.sqlite
                .execute(&Layout { sql_name: first_name.to_owned(), ..layout.clone() }.definition())?;
        }
        let (manifest, rows) = self.load(incoming, None, Some(&in_main(first_name)), Some(id))?;

        if self.is_file() {
            if let Some(old) = &old {
                self.drop_rows(old)?;
                // The modern rename refuses while a view names a table that is not there.
                let rename = format!("ALTER TABLE {STAGING} RENAME TO {}", quote(&layout.sql_name));
                self.sqlite.execute_with(SQLITE_DBCONFIG_LEGACY_ALTER_TABLE, &rename)?;
            }
            self.create_triggers(&layout)?;
            additions.iter().try_for_each(|addition| self.sqlite.change(&addition.sql, []))?;
        }
        self.record_columns(id, &layout.columns)?;
        self.publish(name, &layout, manifest)?;
        self.set_zoned(name, self.read_zoned().load(Relaxed))?;
        Ok(rows)
    }

    /// Adds the source's rows to a table, matching columns by name. With `extends`, a column that only
    /// one side has is null on the other. Returns the number of rows added.
    pub fn append(&mut self, name: &str, source: &dyn Source, extends: bool) -> Result<usize> {
        let mut old = self.open_table(name)?;
        if extends {
            let is_new = |field: &&Field| old.schema().position(&field.name).is_none();
            self.add_columns(
                name,
                &source.schema().without_provenance().iter().filter(is_new).cloned().collect::<Vec<_>>(),
            )?;
            old = self.open_table(name)?;
        }
        let (entry, catalog) = (self.changeable(name)?, self.catalog()?);
        check_appendable(name, &old)?;
        self.check_not_generated(name, &entry)?;
        let incoming = Incoming::new(name, old.schema(), source, extends)?;
        let has_triggers = catalog.additions(&entry).any(|addition| addition.kind == "trigger");
        let Some(id) = entry.id.filter(|_| old.table.has_extents && !has_triggers) else {
            return self.append_rows(name, &entry, &incoming, &old);
        };
        let repacked = (!old.table.manifest.is_current).then(|| self.repack(name, &old, id)).transpose()?;
        let table = in_main(&entry.sql_name);
        let is_spooled = self.sqlite.serves_rows.load(Relaxed);
        let first = if is_spooled { self.create_spool(old.schema())? } else { &table };
        let (manifest, rows) =
            self.load(&incoming, Some(repacked.as_ref().unwrap_or(&old)), Some(first), Some(id))?;
        if is_spooled {
            self.sqlite.execute(&unspool(&table))?;
        }
        let columns = catalog.columns(&self.sqlite, &entry)?;
        self.publish(name, &Layout { id, sql_name: entry.sql_name, columns }, manifest)?;
        self.set_zoned(name, entry.zoned || self.read_zoned().load(Relaxed))?;
        Ok(rows)
    }

    /// The same table with its extents in today's form. The old ones stay until it is published.
    fn repack(&self, name: &str, old: &OpenTable, id: i64) -> Result<OpenTable> {
        let (manifest, _) = self.load(&Incoming::moved(name, old.schema(), old)?, None, None, Some(id))?;
        let table = StoredTable { schema: old.schema().clone(), manifest, has_extents: true, rows: None };
        Ok(OpenTable { table: table.into(), sqlite: old.sqlite.clone(), read_zoned: None })
    }

    /// Replaces a table's rows with `kept`, which are some of them, with their ingestion times as a further column.
    /// Returns the number that went.
    pub fn retain(&mut self, name: &str, kept: &dyn Source) -> Result<usize> {
        let entry = self.changeable(name)?;
        let layout = self.catalog()?.layout(&self.sqlite, &entry)?;
        let schema = self.table_schema(name)?;
        // Writing the table anew would lose its constraints, and the exact form of its values.
        if self.is_file() && layout.is_none_or(|layout| layout.schema() != schema) {
            return Err(Error::unsupported(format!(
                "another program made or altered table `{name}`, so its rows cannot be deleted here"
            ))
            .hint(format!(
                "delete them with that program, or write the table anew with `.set-or-replace {name} <| ...`"
            )));
        }
        let before = self.table_details(name, self.control)?.rows;
        Ok(before.saturating_sub(self.replace_with(name, &Incoming::moved(name, &schema, kept)?)?))
    }

    /// Deletes every row of a table.
    pub fn clear(&mut self, name: &str) -> Result<()> {
        let entry = self.changeable(name)?;
        if !self.is_file() {
            let schema = self.open_table(name)?.schema().clone();
            return self.replace(name, &Table::new(schema, Vec::new())).map(drop);
        }
        self.change_rows(name, &entry, &format!("DELETE FROM {}", in_main(&entry.sql_name)))
    }

    /// Appends as any SQLite program would, to a table that has no extents or has rules of its own.
    fn append_rows(
        &mut self,
        name: &str,
        entry: &Entry,
        incoming: &Incoming,
        old: &OpenTable,
    ) -> Result<usize> {
        let spool = self.create_spool(old.schema())?;
        let (_, rows) = self.load(incoming, None, Some(spool), None)?;
        self.change_rows(name, entry, &unspool(&in_main(&entry.sql_name)))?;
        Ok(rows)
    }

    /// Runs SQL that changes a table's rows, then gives the table new extents if it can have them.
    fn change_rows(&mut self, name: &str, entry: &Entry, sql: &str) -> Result<()> {
        let catalog = self.catalog()?;
        if catalog.additions(entry).any(|addition| addition.kind == "trigger") {
            self.sqlite.execute_with(SQLITE_DBCONFIG_ENABLE_TRIGGER, sql)?;
            // A trigger may have changed any table.
            self.state()?.tables.clear();
        } else {
            self.sqlite.execute(sql)?;
        }
        self.discard_extents(name)?;
        let Some(layout) = catalog.layout(&self.sqlite, entry)? else { return Ok(()) };
        let (table, schema) = (self.open_table(name)?, layout.schema());
        let contents = table.table.rows.iter().flat_map(|rows| &rows.contents);
        if *table.schema() == schema && contents.copied().all(|content| content == Content::Typed) {
            let (manifest, _) =
                self.load(&Incoming::moved(name, &schema, &table)?, None, None, Some(layout.id))?;
            self.create_triggers(&layout)?;
            self.publish(name, &layout, manifest)?;
        }
        Ok(())
    }

    fn check_not_generated(&self, name: &str, entry: &Entry) -> Result<()> {
        let sql = "SELECT name FROM pragma_table_xinfo(?, 'main') WHERE hidden > 1";
        match self.sqlite.query(sql, [&entry.sql_name], |row| row.get::<_, String>(0))?.first() {
            Some(column) => Err(Error::unsupported(format!(
                "SQLite computes column `{column}` of table `{name}`, so rows cannot be added here"
            ))
            .hint("add them with SQL, or copy the table with `.set`")),
            None => Ok(()),
        }
    }

    fn create_spool(&self, schema: &Schema) -> Result<&'static str> {
        let columns: Vec<String> = (0..schema.len()).map(|index| format!("c{index}")).collect();
        self.sqlite.execute(&format!("CREATE TABLE {SPOOL} ({})", columns.join(", ")))?;
        Ok(SPOOL)
    }

    /// `rows` and `extents` are as in [`Destination`]. Returns the extents, and the number of rows read.
    fn load(
        &self,
        incoming: &Incoming,
        earlier: Option<&OpenTable>,
        rows: Option<&str>,
        extents: Option<i64>,
    ) -> Result<(Manifest, usize)> {
        let (control, count) = (self.control, Cell::new(0));
        let stream = incoming.source.scan(&incoming.demand(), control)?;
        let batches = stream.map(|batch| incoming.fit(batch)).batches(control);
        let batches = batches
            .inspect(|batch| count.update(|count| count + batch.as_ref().map_or(0, |batch| batch.rows())));
        let load = Load { schema: incoming.schema, earlier, control };
        let manifest = if self.is_file() {
            load.into_file(&Destination { sqlite: &self.sqlite, rows, extents }, batches)?
        } else {
            load.into_memory(batches)?
        };
        Ok((manifest, count.get()))
    }
}

fn in_main(sql_name: &str) -> String {
    format!("main.{}", quote(sql_name))
}

/// `OR ABORT` overrides a table's own wish to replace or skip a row that clashes with another.
fn unspool(table: &str) -> String {
    format!("INSERT OR ABORT INTO {table} SELECT * FROM {SPOOL} ORDER BY rowid; DROP TABLE {SPOOL}")
}

fn check_appendable(name: &str, table: &OpenTable) -> Result<()> {
    let contents = table.table.rows.iter().flat_map(|rows| &rows.contents);
    match table.schema().names().zip(contents).find(|(_, content)| **content != Content::Typed) {
        Some((column, _)) => Err(Error::schema(format!(
            "column `{column}` of table `{name}` is loosely typed, so SQLite might change what is added to it"
        ))
        .hint(format!("write the table anew first, with `.set-or-replace {name} <| {name}`"))),
        None => Ok(()),
    }
}
