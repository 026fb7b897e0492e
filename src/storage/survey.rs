//! Finds the KQL types of an SQL table that another program made or changed.
//!
//! SQLite lets any column hold any value, so a declared type is only believed once the values bear it out.

use std::collections::{HashMap, HashSet};

use rusqlite::types::ValueRef;

use super::cache::extent_bytes;
use super::catalog::{Catalog, Entry, Kind};
use super::cells::{self, declared_type, is_exact_as_real};
use super::link::SqlTransaction;
use super::manifest::{Extent, Ingested, Manifest, Part};
use super::rows::{Content, Rows};
use super::table::StoredTable;
use crate::error::Result;
use crate::runtime::BATCH_ROWS;
use crate::source::Demand;
use crate::translator::{Relation, RelationColumn, quote};
use crate::types::{Field, Schema, Type};

pub fn survey(sqlite: &SqlTransaction, catalog: &Catalog, entry: &Entry) -> Result<StoredTable> {
    let declared = declared_columns(sqlite, &entry.sql_name)?;
    let adxlite = catalog.adxlite_types(sqlite, entry)?;
    let indexed = indexed_columns(sqlite, &entry.sql_name)?;
    let is_hidden = |alias: &&str| declared.iter().any(|(name, _)| name.eq_ignore_ascii_case(alias));
    let rowid = ["_rowid_", "rowid", "oid"].into_iter().find(|alias| !is_hidden(alias));
    let column = |(name, _): &(String, String)| RelationColumn {
        name: name.clone(),
        is_comparable: false,
        is_indexed: indexed.contains(name),
    };
    let mut relation = Relation {
        name: entry.sql_name.clone(),
        columns: declared.iter().map(column).collect(),
        rowid: rowid.filter(|_| entry.kind == Kind::Table),
    };
    let mut findings: Vec<Finding> =
        declared.iter().map(|(name, declared)| Finding::new(declared, adxlite.get(name).copied())).collect();

    // Text affinity lets in nothing but text and blobs, so such a column need not be read.
    let is_doubtful = |finding: &Finding| {
        matches!(entry.kind, Kind::View | Kind::Virtual)
            || !(finding.affinity == Affinity::Text
                && matches!(finding.claim, Some(Type::String | Type::Dynamic)))
    };
    let demand = Demand::of(findings.iter().map(is_doubtful).collect());
    let mut doubtful: Vec<&mut Finding> =
        findings.iter_mut().filter(|finding| is_doubtful(finding)).collect();
    let mut row_count = 0;
    if doubtful.is_empty() {
        let count = format!("SELECT count(*) FROM main.{}", quote(&relation.name));
        row_count = sqlite.integer(&count, [])?.unwrap_or(0) as usize;
    } else {
        sqlite.cursor(&relation.select(&demand).sql, &[])?.read(|row| {
            for (place, finding) in doubtful.iter_mut().enumerate() {
                finding.see(row.get_ref(place)?);
            }
            row_count += 1;
            Ok(true)
        })?;
    }

    let (mut types, mut contents) = (Vec::new(), Vec::new());
    for (column, finding) in relation.columns.iter_mut().zip(&findings) {
        let (ty, content, is_comparable) = finding.verdict();
        types.push((column.name.clone(), ty));
        contents.push(content);
        column.is_comparable = is_comparable;
    }
    let schema = named(sqlite, catalog, entry, types)?;
    let mut manifest = Manifest::empty(schema.len());
    if relation.rowid.is_some() {
        manifest.extents = pages(sqlite, row_count, schema.len())?;
    }
    Ok(StoredTable { schema, manifest, has_extents: false, rows: Some(Rows::new(relation, contents)) })
}

/// The types that a table claims, which its values may yet contradict. A column that claims none is unknown.
pub fn declared_schema(sqlite: &SqlTransaction, catalog: &Catalog, entry: &Entry) -> Result<Schema> {
    let adxlite = catalog.adxlite_types(sqlite, entry)?;
    let claimed = |(name, declared): (String, String)| {
        let claim = Finding::new(&declared, adxlite.get(&name).copied()).claim;
        (name, claim.unwrap_or(Type::Unknown))
    };
    named(
        sqlite,
        catalog,
        entry,
        declared_columns(sqlite, &entry.sql_name)?.into_iter().map(claimed).collect(),
    )
}

/// Gives SQL's columns their KQL names.
fn named(
    sqlite: &SqlTransaction,
    catalog: &Catalog,
    entry: &Entry,
    columns: Vec<(String, Type)>,
) -> Result<Schema> {
    let known = catalog.columns(sqlite, entry)?.into_iter();
    let known: HashMap<String, String> =
        known.map(|column| (column.sql_name, column.field.name.to_string())).collect();
    let mut taken = HashSet::new();
    let field = |(sql_name, ty): (String, Type)| {
        let mut name = known.get(&sql_name).cloned().unwrap_or(sql_name);
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        Field::new(name, ty)
    };
    Ok(columns.into_iter().map(field).collect())
}

fn declared_columns(sqlite: &SqlTransaction, table: &str) -> Result<Vec<(String, String)>> {
    sqlite.query(
        "SELECT name, upper(type) FROM pragma_table_xinfo(?, 'main') WHERE hidden != 1",
        [table],
        |row| Ok((row.get(0)?, row.get(1)?)),
    )
}

fn indexed_columns(sqlite: &SqlTransaction, table: &str) -> Result<Vec<String>> {
    let sql = "SELECT name FROM pragma_table_info(?1, 'main') WHERE pk = 1
        UNION SELECT part.name FROM pragma_index_list(?1, 'main') AS list, pragma_index_xinfo(list.name, 'main') AS part
        WHERE part.seqno = 0 AND part.name IS NOT NULL AND part.coll = 'BINARY' AND NOT list.partial";
    sqlite.query(sql, [table], |row| row.get(0))
}

/// Divides the rows into extents that exist only in the cache. No table is larger than its file, which
/// bounds the size of its average row.
fn pages(sqlite: &SqlTransaction, row_count: usize, columns: usize) -> Result<Vec<Extent>> {
    let file_bytes =
        sqlite.integer("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", [])?;
    let row_bytes = file_bytes.unwrap_or(0) as usize / row_count.max(1) + 8 * columns;
    let most = (extent_bytes() / row_bytes.max(1)).clamp(64, BATCH_ROWS);
    let page = |start| Extent {
        rows: most.min(row_count - start),
        bytes: 0,
        parts: vec![Part::ROWS; columns],
        ingested: Ingested::Unknown,
    };
    Ok((0..row_count).step_by(most).map(page).collect())
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Affinity {
    Text,
    Number,
    #[default]
    None,
}

/// What one column's values have shown so far.
#[derive(Default)]
struct Finding {
    affinity: Affinity,
    /// The type that the column claims, until a value contradicts it.
    claim: Option<Type>,
    integers: bool,
    huge_integers: bool,
    reals: bool,
    texts: bool,
    blobs: bool,
    /// A value of the claimed type is not spelt as kqlite spells it.
    respelt: bool,
    spelling: String,
}

impl Finding {
    fn new(declared: &str, recorded: Option<Type>) -> Finding {
        let has = |words: &[&str]| words.iter().any(|word| declared.contains(word));
        let affinity = match () {
            () if has(&["INT"]) => Affinity::Number,
            () if has(&["CHAR", "CLOB", "TEXT"]) => Affinity::Text,
            () if has(&["BLOB"]) || declared.is_empty() => Affinity::None,
            () => Affinity::Number,
        };
        let usual: [(&[&str], Type); 7] = [
            (&["BOOL"], Type::Bool),
            (&["DATE", "TIMESTAMP"], Type::Datetime),
            (&["JSON"], Type::Dynamic),
            (&["GUID", "UUID"], Type::Guid),
            (&["INT"], Type::Long),
            (&["CHAR", "CLOB", "TEXT"], Type::String),
            (&["REAL", "FLOA", "DOUB"], Type::Real),
        ];
        let claim = recorded
            .or_else(|| Type::ALL.into_iter().find(|ty| declared_type(*ty) == declared))
            .or_else(|| usual.into_iter().find(|(words, _)| has(words)).map(|(_, ty)| ty));
        Finding { affinity, claim, ..Finding::default() }
    }

    #[inline]
    fn see(&mut self, cell: ValueRef) {
        match cell {
            ValueRef::Null => return,
            ValueRef::Integer(integer) => {
                self.integers = true;
                self.huge_integers |= !is_exact_as_real(integer);
            }
            ValueRef::Real(_) => self.reals = true,
            ValueRef::Text(_) => self.texts = true,
            ValueRef::Blob(_) => self.blobs = true,
        }
        match self.claim {
            None | Some(Type::Dynamic) => {}
            Some(Type::String) => self.claim = self.claim.filter(|_| !self.integers && !self.reals),
            Some(ty) => match (cells::scalar(cell, ty), cell) {
                (None, _) => self.claim = None,
                (Some(value), ValueRef::Text(text)) if !self.respelt => {
                    self.spelling.clear();
                    value.write_text(&mut self.spelling);
                    self.respelt =
                        matches!(ty, Type::Bool | Type::Timespan) || self.spelling.as_bytes() != text;
                }
                _ => {}
            },
        }
    }

    /// The column's type, what it holds, and whether SQLite compares its values as KQL does.
    fn verdict(&self) -> (Type, Content, bool) {
        let (numbers, strings) = (self.integers || self.reals, self.texts || self.blobs);
        let ty = match self.claim {
            Some(ty) => ty,
            None if !numbers => Type::String,
            None if !strings && !self.reals => Type::Long,
            None if !strings && !self.huge_integers => Type::Real,
            None => return (Type::Dynamic, Content::Mixed, false),
        };
        let is_untyped = ty == Type::String && (self.blobs || self.affinity == Affinity::Number);
        let content = if is_untyped { Content::Untyped } else { Content::Typed };
        (ty, content, self.claim.is_none() || !self.respelt)
    }
}
