//! One write transaction, and the changes to the catalog that it can make. `store.rs` adds those to rows.

use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use super::catalog::{Entry, Kind, Notes, StoredFunction};
use super::conform::check_columns;
use super::layout::{self, APPLICATION_ID, CATALOG_TABLES, FORMAT_VERSION, Layout, StoredColumn};
use super::link::SqlTransaction;
use super::links::{Lease, Links};
use super::manifest::Manifest;
use super::snapshot::Snapshot;
use super::stamp::Baseline;
use super::table::StoredTable;
use crate::error::{Error, Result};
use crate::runtime::{Control, lock};
use crate::translator::quote;
use crate::types::Field;

/// It reads as a [`Snapshot`] that has its own changes, which nobody else sees before the commit.
pub struct Transaction<'a> {
    snapshot: Snapshot,
    lease: Arc<Lease>,
    pub(super) sqlite: Arc<SqlTransaction>,
    pub(super) control: &'a Control,
    schema_version: i64,
    baseline: Option<Baseline>,
    _turn: MutexGuard<'a, ()>,
}

impl Deref for Transaction<'_> {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.snapshot
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.lease.end();
    }
}

impl<'a> Transaction<'a> {
    pub(super) fn begin(links: &'a Arc<Links>, control: &'a Control) -> Result<Transaction<'a>> {
        let _turn = lock(&links.writer);
        let lease = Arc::new(links.lease("BEGIN IMMEDIATE", control.waiter())?);
        let (snapshot, sqlite) =
            (Snapshot::of_writer(links.clone(), lease.clone(), control), lease.sqlite.clone());
        let catalog = snapshot.catalog()?;
        let schema_version = catalog.schema_version;
        let baseline = links.path.as_ref().and_then(|path| Baseline::of(path, sqlite.pages_written()));
        let transaction = Transaction { snapshot, lease, sqlite, control, schema_version, baseline, _turn };
        // A change to a table of someone else's leaves nothing of ours in their file.
        if catalog.objects.is_empty() || catalog.has("__kqlite_tables") {
            transaction.create_catalog()?;
        }
        catalog.orphans.iter().try_for_each(|id| transaction.forget(*id))?;
        Ok(transaction)
    }

    pub fn commit(self) -> Result<()> {
        // Readers in memory have no connection to read the catalog with, so it must be read by now.
        let catalog = self.catalog()?;
        if self.is_file() && catalog.has("__kqlite_manifests") {
            // Our own changes to definitions cast no doubt on the extents that were sure before them.
            let version = self.sqlite.integer("PRAGMA schema_version", [])?;
            let sql =
                "UPDATE __kqlite_manifests SET schema_version = ?1 WHERE schema_version = ?2 AND ?1 != ?2";
            self.sqlite.change(sql, (version, self.schema_version))?;
            // Nor is there any on those that have been compared with their rows since.
            let sql = "SELECT table_id FROM __kqlite_manifests WHERE schema_version != ?";
            let doubted = foldhash::HashSet::from_iter(
                self.sqlite.query(sql, [version], |row| row.get::<_, Option<i64>>(0))?,
            );
            for (name, entry) in catalog.tables.iter().filter(|(_, entry)| doubted.contains(&entry.id)) {
                if self.state()?.tables.get(name).is_some_and(|table| table.has_extents) {
                    let sql = "UPDATE __kqlite_manifests SET schema_version = ? WHERE table_id = ?";
                    self.sqlite.change(sql, (version, entry.id))?;
                }
            }
        }
        self.control.check()?;
        let state = Arc::new(Mutex::new(self.state()?.clone()));
        match &self.links.path {
            Some(path) => {
                self.sqlite.commit_to(path, self.baseline.as_ref())?;
                *lock(&self.lease.state) = state;
            }
            None => {
                self.sqlite.execute("COMMIT")?;
                *lock(&self.links.published) = state;
            }
        }
        Ok(())
    }

    /// Sets a table's folder and docstring.
    pub fn set_notes(&mut self, name: &str, notes: &Notes) -> Result<()> {
        let entry = self.entry(name)?;
        if entry.notes != *notes {
            let id = entry.id.map_or_else(|| self.register(name, &entry.sql_name), Ok)?;
            let sql = "UPDATE __kqlite_tables SET folder = ?, docstring = ? WHERE id = ?";
            self.sqlite.change(sql, (&notes.folder, &notes.docstring, id))?;
            self.catalog_changed()?;
        }
        Ok(())
    }

    /// Notes whether a table's datetimes came from Python with a time zone.
    pub fn set_zoned(&self, name: &str, zoned: bool) -> Result<()> {
        let entry = self.entry(name)?;
        if let Some(id) = entry.id.filter(|_| entry.zoned != zoned) {
            self.sqlite.change("UPDATE __kqlite_tables SET zoned = ? WHERE id = ?", (zoned, id))?;
            self.catalog_changed()?;
        }
        Ok(())
    }

    /// Adds columns at the end of a table. They are null in the rows that it has.
    pub fn add_columns(&mut self, name: &str, fields: &[Field]) -> Result<()> {
        if fields.is_empty() {
            return Ok(());
        }
        let (entry, old) = (self.changeable(name)?, self.open_table(name)?.table);
        let schema = old.schema.iter().chain(fields).cloned().collect();
        check_columns(&schema)?;
        let known = self.catalog()?.columns(&self.sqlite, &entry)?;
        let taken: Vec<&str> = match &old.rows {
            Some(rows) => rows.relation.columns.iter().map(|column| &*column.name).collect(),
            None => known.iter().map(|column| &*column.sql_name).collect(),
        };
        let added = layout::name_columns(fields, &taken);
        for column in added.iter().filter(|_| self.is_file()) {
            self.sqlite.execute(&format!(
                "ALTER TABLE {} ADD COLUMN {}",
                quote(&entry.sql_name),
                column.definition()
            ))?;
        }
        let id = entry.id.map_or_else(|| self.register(name, &entry.sql_name), Ok)?;
        let layout = Layout { id, sql_name: entry.sql_name, columns: [known, added].concat() };
        self.record_columns(id, &layout.columns)?;
        if !old.has_extents {
            return self.discard_extents(name);
        }
        let mut manifest = old.manifest.clone();
        fields.iter().for_each(|_| manifest.add_null_column());
        self.publish(name, &layout, manifest)
    }

    /// Gives each table its new name, all at once, so that names can be swapped.
    pub fn rename(&mut self, names: &[(&str, &str)]) -> Result<()> {
        let passing = |index: usize| format!("\0renaming {index}");
        for (index, (old, _)) in names.iter().enumerate() {
            self.rename_one(old, &passing(index))?;
        }
        names.iter().enumerate().try_for_each(|(index, (_, new))| self.rename_one(&passing(index), new))
    }

    fn rename_one(&mut self, old: &str, new: &str) -> Result<()> {
        let entry = self.changeable(old)?;
        let sql_name = self.free_table_name(new)?;
        let id = entry.id.map_or_else(|| self.register(old, &entry.sql_name), Ok)?;
        let layout = self.catalog()?.layout(&self.sqlite, &entry)?;
        self.sqlite
            .change("UPDATE __kqlite_tables SET name = ?, sql_name = ? WHERE id = ?", (new, &sql_name, id))?;
        if self.is_file() {
            self.drop_triggers(id)?;
            self.sqlite.execute(&format!(
                "ALTER TABLE {} RENAME TO {}",
                quote(&entry.sql_name),
                quote(&sql_name)
            ))?;
            self.adxlite(
                "UPDATE __adxlite_columns SET table_name = ? WHERE table_name = ?",
                [&sql_name, &entry.sql_name],
            )?;
            layout.map_or(Ok(()), |layout| self.create_triggers(&Layout { sql_name, ..layout }))?;
        }
        self.catalog_changed()?;
        let table = self.unload(old)?.filter(|_| !self.is_file());
        self.state()?.tables.extend(table.map(|table| (new.to_owned(), table)));
        Ok(())
    }

    pub fn drop_table(&mut self, name: &str) -> Result<()> {
        let entry = self.entry(name)?;
        self.drop_rows(&entry)?;
        entry.id.map_or(Ok(()), |id| self.forget(id))?;
        self.unload(name)?;
        Ok(())
    }

    pub fn set_function(&mut self, name: &str, function: &StoredFunction) -> Result<()> {
        self.create_catalog()?;
        let Notes { folder, docstring } = &function.notes;
        let row = (name, function.parameters(), function.body(), folder, docstring, function.is_view);
        self.sqlite.change("INSERT OR REPLACE INTO __kqlite_functions VALUES (?, ?, ?, ?, ?, ?)", row)?;
        self.catalog_changed()?;
        Ok(())
    }

    pub fn drop_function(&mut self, name: &str) -> Result<()> {
        self.sqlite.change("DELETE FROM __kqlite_functions WHERE name = ?", [name])?;
        self.catalog_changed()?;
        Ok(())
    }

    pub(super) fn is_file(&self) -> bool {
        self.links.path.is_some()
    }

    fn entry(&self, name: &str) -> Result<Entry> {
        self.catalog()?.entry(name).cloned()
    }

    pub(super) fn changeable(&self, name: &str) -> Result<Entry> {
        let entry = self.entry(name)?;
        if matches!(entry.kind, Kind::View | Kind::Virtual) {
            return Err(Error::unsupported(format!(
                "`{name}` is an SQL view or virtual table, which cannot be changed"
            ))
            .hint("copy it to a table with `.set`"));
        }
        Ok(entry)
    }

    fn catalog_changed(&self) -> Result<()> {
        self.state().map(|mut state| state.catalog = None)
    }

    /// Forgets what was read of a table, and of the views, which may show it.
    pub(super) fn unload(&self, name: &str) -> Result<Option<Arc<StoredTable>>> {
        let mut state = self.state()?;
        state.tables.retain(|_, table| table.rows.as_ref().is_none_or(|rows| rows.relation.rowid.is_some()));
        Ok(state.tables.remove(name))
    }

    pub(super) fn create_catalog(&self) -> Result<()> {
        let catalog = self.catalog()?;
        // In a file that was someone else's, these two numbers are theirs.
        let marks = ["PRAGMA application_id", "PRAGMA user_version"];
        if catalog.objects.is_empty()
            && marks.iter().all(|mark| matches!(self.sqlite.integer(mark, []), Ok(Some(0))))
        {
            self.sqlite
                .execute(&format!("{} = {APPLICATION_ID}; {} = {FORMAT_VERSION}", marks[0], marks[1]))?;
        }
        for (name, columns) in CATALOG_TABLES.into_iter().filter(|(name, _)| !catalog.has(name)) {
            self.sqlite.execute(&format!("CREATE TABLE {name} {columns}"))?;
            self.catalog_changed()?;
        }
        if !catalog.has("__kqlite_format") {
            self.sqlite.change("INSERT INTO __kqlite_format VALUES (?)", [FORMAT_VERSION])?;
        }
        Ok(())
    }

    /// The SQL name for a new KQL name.
    pub(super) fn free_table_name(&self, name: &str) -> Result<String> {
        let catalog = self.catalog()?;
        if name.is_empty() {
            return Err(Error::schema("a table's name cannot be empty"));
        }
        if catalog.tables.contains_key(name) {
            return Err(Error::schema(format!("table `{name}` already exists")));
        }
        let plain = name.replace('\0', "_");
        let stem = if layout::is_internal(&format!("{plain}_")) || layout::is_internal(&plain) {
            format!("t_{plain}")
        } else {
            plain
        };
        Ok(layout::free_sql_name(&stem, |candidate| catalog.has(candidate)))
    }

    pub(super) fn register(&self, name: &str, sql_name: &str) -> Result<i64> {
        self.create_catalog()?;
        self.sqlite.change("INSERT INTO __kqlite_tables (name, sql_name) VALUES (?, ?)", [name, sql_name])?;
        let id = self.sqlite.with(|connection| Ok(connection.last_insert_rowid()))?;
        // The id may be that of a table whose entry another program deleted.
        self.drop_triggers(id)?;
        Ok(id)
    }

    pub(super) fn record_columns(&self, id: i64, columns: &[StoredColumn]) -> Result<()> {
        self.catalog_changed()?;
        self.sqlite.change("DELETE FROM __kqlite_columns WHERE table_id = ?", [id])?;
        columns.iter().zip(0i64..).try_for_each(|(column, position)| {
            let row = (id, position, &*column.field.name, &column.sql_name, column.field.ty.name());
            self.sqlite.change("INSERT INTO __kqlite_columns VALUES (?, ?, ?, ?, ?)", row)
        })
    }

    /// Makes `manifest` the table's extents, and frees the blobs that it no longer uses.
    pub(super) fn publish(&self, name: &str, layout: &Layout, manifest: Manifest) -> Result<()> {
        if self.is_file() {
            let row = (layout.id, self.schema_version, manifest.encode()?);
            self.sqlite.change("INSERT OR REPLACE INTO __kqlite_manifests VALUES (?, ?, ?)", row)?;
            let used: foldhash::HashSet<i64> = manifest.blob_ids().collect();
            let stored = self.sqlite.query(
                "SELECT id FROM __kqlite_blobs WHERE table_id = ?",
                [layout.id],
                |row| row.get(0),
            )?;
            for id in stored.into_iter().filter(|id| !used.contains(id)) {
                self.sqlite.change("DELETE FROM __kqlite_blobs WHERE id = ?", [id])?;
            }
        }
        let rows = self.is_file().then(|| layout.rows());
        let table = StoredTable { schema: layout.schema(), manifest, has_extents: true, rows };
        self.unload(name)?;
        self.state()?.tables.insert(name.to_owned(), Arc::new(table));
        Ok(())
    }

    pub(super) fn discard_extents(&self, name: &str) -> Result<()> {
        if let Some(id) = self.entry(name)?.id {
            self.delete_owned(id, &["__kqlite_manifests", "__kqlite_blobs"])?;
        }
        self.unload(name)?;
        Ok(())
    }

    fn delete_owned(&self, id: i64, tables: &[&str]) -> Result<()> {
        tables.iter().try_for_each(|table| {
            self.sqlite.change(&format!("DELETE FROM {table} WHERE table_id = ?"), [id])
        })
    }

    fn forget(&self, id: i64) -> Result<()> {
        self.drop_triggers(id)?;
        self.delete_owned(id, &["__kqlite_manifests", "__kqlite_blobs", "__kqlite_columns"])?;
        self.sqlite.change("DELETE FROM __kqlite_tables WHERE id = ?", [id])
    }

    pub(super) fn drop_rows(&self, entry: &Entry) -> Result<()> {
        if !self.is_file() {
            return Ok(());
        }
        self.adxlite("DELETE FROM __adxlite_columns WHERE table_name = ?", [&entry.sql_name])?;
        self.catalog_changed()?;
        let kind = if entry.kind == Kind::View { "VIEW" } else { "TABLE" };
        self.sqlite.execute(&format!("DROP {kind} main.{}", quote(&entry.sql_name)))
    }

    fn adxlite(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<()> {
        if self.catalog()?.has("__adxlite_columns") { self.sqlite.change(sql, parameters) } else { Ok(()) }
    }

    fn drop_triggers(&self, id: i64) -> Result<()> {
        self.catalog_changed()?;
        let names = layout::trigger_names(id);
        names.iter().try_for_each(|(_, name)| self.sqlite.execute(&format!("DROP TRIGGER IF EXISTS {name}")))
    }

    pub(super) fn create_triggers(&self, layout: &Layout) -> Result<()> {
        self.drop_triggers(layout.id)?;
        layout.triggers().iter().try_for_each(|trigger| self.sqlite.execute(trigger))
    }
}
