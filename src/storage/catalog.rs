//! What a database holds at one moment: our tables, anyone else's tables and views, and stored functions.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::layout::{APPLICATION_ID, FORMAT_VERSION, Layout, StoredColumn, is_internal};
use super::link::SqlTransaction;
use super::manifest::Manifest;
use super::survey::survey;
use super::table::{OpenTable, StoredTable};
use crate::error::{Error, Result};
use crate::types::{Field, Type};

/// What a person wrote about a table or a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes {
    pub folder: String,
    pub docstring: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredFunction {
    /// `(parameters) { body }`.
    pub definition: String,
    pub notes: Notes,
    /// Whether `union *` and `search` take it for a table.
    pub is_view: bool,
    parameters_end: usize,
}

impl StoredFunction {
    /// Both texts come with their brackets.
    pub fn new(parameters: &str, body: &str, notes: Notes, is_view: bool) -> StoredFunction {
        StoredFunction {
            definition: format!("{parameters} {body}"),
            notes,
            is_view,
            parameters_end: parameters.len(),
        }
    }

    pub fn parameters(&self) -> &str {
        &self.definition[..self.parameters_end]
    }

    pub fn body(&self) -> &str {
        &self.definition[self.parameters_end + 1..]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Table,
    WithoutRowid,
    View,
    Virtual,
}

#[derive(Clone)]
pub struct Entry {
    /// Its row in `__kqlite_tables`, if it has one.
    pub id: Option<i64>,
    pub sql_name: String,
    pub kind: Kind,
    pub notes: Notes,
    /// Its datetimes came from Python with a time zone, and go back marked as UTC.
    pub zoned: bool,
}

/// A row of `sqlite_schema`.
pub struct Object {
    pub kind: String,
    pub name: String,
    pub table: String,
    pub sql: String,
}

#[derive(Default)]
pub struct Catalog {
    pub tables: BTreeMap<String, Entry>,
    pub functions: BTreeMap<String, StoredFunction>,
    /// The ids of our tables that another program dropped or renamed.
    pub orphans: Vec<i64>,
    pub objects: Vec<Object>,
    /// SQLite's count of changes to any definition in the file.
    pub schema_version: i64,
}

impl Catalog {
    /// Ours in the order of their creation, and then anyone else's in theirs.
    pub fn tables_by_age(&self) -> Vec<(&String, &Entry)> {
        let mut tables: Vec<_> = self.tables.iter().collect();
        tables.sort_by_cached_key(|(_, entry)| {
            entry.id.ok_or_else(|| self.objects.iter().position(|object| object.name == entry.sql_name))
        });
        tables
    }

    pub fn read(sqlite: &SqlTransaction, is_file: bool) -> Result<Catalog> {
        let objects = sqlite.query(
            "SELECT type, name, tbl_name, coalesce(sql, '') FROM main.sqlite_schema",
            [],
            |row| Ok(Object { kind: row.get(0)?, name: row.get(1)?, table: row.get(2)?, sql: row.get(3)? }),
        )?;
        let schema_version = sqlite.integer("PRAGMA schema_version", [])?.unwrap_or(0);
        let mut catalog = Catalog {
            tables: BTreeMap::new(),
            functions: BTreeMap::new(),
            orphans: Vec::new(),
            objects,
            schema_version,
        };
        catalog.check_version(sqlite)?;
        catalog.read_tables(sqlite, is_file)?;
        if catalog.has("__kqlite_functions") {
            let sql = "SELECT name, parameters, body, folder, docstring, is_view FROM __kqlite_functions";
            catalog.functions.extend(sqlite.query(sql, [], |row| {
                let (parameters, body): (String, String) = (row.get(1)?, row.get(2)?);
                let notes = Notes { folder: row.get(3)?, docstring: row.get(4)? };
                Ok((row.get(0)?, StoredFunction::new(&parameters, &body, notes, row.get(5)?)))
            })?);
        }
        Ok(catalog)
    }

    fn check_version(&self, sqlite: &SqlTransaction) -> Result<()> {
        let mut version = None;
        if sqlite.integer("PRAGMA application_id", [])? == Some(APPLICATION_ID) {
            version = sqlite.integer("PRAGMA user_version", [])?;
        }
        if self.has("__kqlite_format") {
            version = version.max(sqlite.integer("SELECT max(version) FROM __kqlite_format", [])?);
        }
        match version {
            Some(version) if version > FORMAT_VERSION => Err(Error::unsupported(format!(
                "a newer kqlite wrote this database: its format is {version}, and this version reads {FORMAT_VERSION}"
            ))
            .hint("upgrade kqlite")),
            _ => Ok(()),
        }
    }

    fn read_tables(&mut self, sqlite: &SqlTransaction, is_file: bool) -> Result<()> {
        let sql = "SELECT name, type, wr FROM pragma_table_list WHERE schema = 'main' AND type != 'shadow'";
        let listed = sqlite.query(sql, [], |row| {
            let kind = match (row.get_ref(1)?.as_str()?, row.get(2)?) {
                ("view", _) => Kind::View,
                ("virtual", _) => Kind::Virtual,
                (_, true) => Kind::WithoutRowid,
                (_, false) => Kind::Table,
            };
            Ok((row.get::<_, String>(0)?, kind))
        })?;
        let mut unclaimed: BTreeMap<_, _> =
            listed.into_iter().filter(|(name, _)| !is_internal(name)).collect();
        if self.has("__kqlite_tables") {
            let sql = "SELECT id, name, sql_name, folder, docstring, zoned FROM __kqlite_tables";
            let ours: Vec<(i64, String, String, Notes, bool)> = sqlite.query(sql, [], |row| {
                Ok((
                    row.get(0)?,
                    row.get(1)?,
                    row.get(2)?,
                    Notes { folder: row.get(3)?, docstring: row.get(4)? },
                    row.get(5)?,
                ))
            })?;
            for (id, name, sql_name, notes, zoned) in ours {
                match if is_file { unclaimed.remove(&sql_name) } else { Some(Kind::Table) } {
                    Some(kind) => {
                        _ = self.tables.insert(name, Entry { id: Some(id), sql_name, kind, notes, zoned })
                    }
                    None => self.orphans.push(id),
                }
            }
        }
        for (sql_name, kind) in unclaimed {
            let mut name = sql_name.clone();
            while self.tables.contains_key(&name) {
                name.push('_');
            }
            self.tables
                .insert(name, Entry { id: None, sql_name, kind, notes: Notes::default(), zoned: false });
        }
        Ok(())
    }

    /// Whether a table, view, index or trigger has this name.
    pub fn has(&self, sql_name: &str) -> bool {
        self.objects.iter().any(|object| object.name.eq_ignore_ascii_case(sql_name))
    }

    pub fn entry(&self, name: &str) -> Result<&Entry> {
        let missing = || Error::table_not_found(name).suggest(name, self.tables.keys().map(String::as_str));
        self.tables.get(name).ok_or_else(missing)
    }

    /// The indexes and triggers that someone else put on a table.
    pub fn additions(&self, entry: &Entry) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(|object| {
            object.table.eq_ignore_ascii_case(&entry.sql_name)
                && matches!(&*object.kind, "index" | "trigger")
                && !is_internal(&object.name)
        })
    }

    /// The columns as we last wrote them.
    pub fn columns(&self, sqlite: &SqlTransaction, entry: &Entry) -> Result<Vec<StoredColumn>> {
        let Some(id) = entry.id.filter(|_| self.has("__kqlite_columns")) else { return Ok(Vec::new()) };
        let sql = "SELECT name, sql_name, type FROM __kqlite_columns WHERE table_id = ? ORDER BY position";
        let columns = sqlite.query(sql, [id], |row| {
            let (name, sql_name) = (row.get_ref(0)?.as_str()?, row.get(1)?);
            let ty = Type::from_name(row.get_ref(2)?.as_str()?);
            Ok(ty.map(|ty| StoredColumn { field: Field::new(name, ty), sql_name }))
        })?;
        Ok(columns.into_iter().flatten().collect())
    }

    /// The table's layout, if its SQL definition is still the one that we gave it.
    pub fn layout(&self, sqlite: &SqlTransaction, entry: &Entry) -> Result<Option<Layout>> {
        let columns = self.columns(sqlite, entry)?;
        let layout = entry.id.map(|id| Layout { id, sql_name: entry.sql_name.clone(), columns });
        Ok(layout.filter(|layout| self.defines(&layout.definition())))
    }

    fn defines(&self, sql: &str) -> bool {
        self.objects.iter().any(|object| object.sql == sql)
    }

    /// The types that the Python AdxLite recorded for a table of its own.
    pub fn adxlite_types(&self, sqlite: &SqlTransaction, entry: &Entry) -> Result<HashMap<String, Type>> {
        if !self.has("__adxlite_columns") {
            return Ok(HashMap::new());
        }
        let sql = "SELECT column_name, kql_type FROM __adxlite_columns WHERE table_name = ?";
        let types = sqlite.query(sql, [&entry.sql_name], |row| {
            let name: String = row.get(0)?;
            Ok(Type::from_name(row.get_ref(1)?.as_str()?).map(|ty| (name, ty)))
        })?;
        Ok(types.into_iter().flatten().collect())
    }

    /// Reads a table of a file: by its extents if they are sure to match its rows, and else by the rows.
    pub fn load(&self, sqlite: &Arc<SqlTransaction>, entry: &Entry) -> Result<Arc<StoredTable>> {
        if let Some(layout) = self.layout(sqlite, entry)?
            && layout.triggers().iter().all(|trigger| self.defines(trigger))
            && let Some((schema_version, manifest)) = self.manifest(sqlite, &layout)?
        {
            let table = StoredTable {
                schema: layout.schema(),
                manifest,
                has_extents: true,
                rows: Some(layout.rows()),
            };
            let open = OpenTable { table: Arc::new(table), sqlite: Some(sqlite.clone()), read_zoned: None };
            // Whoever changed a definition may have dropped the triggers, changed rows and put them back.
            if schema_version == self.schema_version || open.matches_rows()? {
                return Ok(open.table);
            }
        }
        Ok(Arc::new(survey(sqlite, self, entry)?))
    }

    fn manifest(&self, sqlite: &SqlTransaction, layout: &Layout) -> Result<Option<(i64, Manifest)>> {
        if !self.has("__kqlite_manifests") {
            return Ok(None);
        }
        let sql = "SELECT schema_version, data FROM __kqlite_manifests WHERE table_id = ?";
        let mut found = sqlite.query(sql, [layout.id], |row| {
            let manifest =
                row.get_ref(1)?.as_blob().ok().and_then(|blob| Manifest::decode(blob, &layout.schema()));
            Ok(row.get(0).ok().zip(manifest))
        })?;
        Ok(found.pop().flatten())
    }
}
