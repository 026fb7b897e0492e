//! Reads a table from its SQL rows: one that has no extents, or an extent whose blob is unreadable.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::cache::extent_bytes;
use super::cells;
use super::link::{Cursor, SqlTransaction};
use super::manifest::Extent;
use crate::error::{Error, Result};
use crate::runtime::{Control, lock};
use crate::stream::{Stream, Task};
use crate::translator::{Relation, Select};
use crate::types::{Batch, Column, ColumnBuilder, Schema};

/// What a column of an SQL table was found to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// Values of its KQL type. More of them can be added.
    Typed,
    /// Strings, but SQLite might change one that is added, or the others are blobs.
    Untyped,
    /// Numbers and text, each read as it is into a dynamic value.
    Mixed,
}

pub struct Rows {
    pub relation: Relation,
    pub contents: Vec<Content>,
    /// Names this state of this table in the cache.
    pub reading: u64,
    /// The first rowid of each extent, as far as they were needed.
    starts: Mutex<Vec<i64>>,
}

impl Rows {
    pub fn new(relation: Relation, contents: Vec<Content>) -> Rows {
        static READINGS: AtomicU64 = AtomicU64::new(0);
        Rows {
            relation,
            contents,
            reading: READINGS.fetch_add(1, Relaxed),
            starts: Mutex::new(vec![i64::MIN]),
        }
    }

    pub fn stream<'a>(
        &'a self,
        sqlite: &'a SqlTransaction,
        schema: &'a Schema,
        select: Select,
        wanted: Vec<bool>,
        control: &'a Control,
    ) -> Stream<'a> {
        Stream::deferred(move || {
            let mut cursor = sqlite.cursor(&select.sql, &select.parameters)?;
            // The first batch is small, in case it is all that the query needs.
            let mut most_rows = control.batch_rows.min(1024);
            let mut next = move || {
                control.check()?;
                let batch = self.read(&mut cursor, schema, &wanted, most_rows, extent_bytes())?;
                most_rows = control.batch_rows;
                control.count_rows_read(batch.rows());
                let bytes = batch.byte_size().max(batch.rows());
                Ok((batch.rows() > 0).then(|| Task::ready(batch).holding(bytes)))
            };
            Ok(Stream::new(std::iter::from_fn(move || next().transpose())))
        })
    }

    /// The rows of the last of `extents`, which are the table's first ones.
    pub fn extent(
        &self,
        sqlite: &SqlTransaction,
        schema: &Schema,
        extents: &[Extent],
        wanted: &[bool],
    ) -> Result<Batch> {
        let (Some(page), Some(rowid_after), Some((extent, before))) =
            (self.relation.page(wanted), self.relation.rowid_after(), extents.split_last())
        else {
            return Err(self.mismatch());
        };
        let mut starts = lock(&self.starts);
        while let Some(skipped) = before.get(starts.len() - 1) {
            let next = sqlite.integer(&rowid_after, [starts[starts.len() - 1], skipped.rows as i64])?;
            starts.push(next.ok_or_else(|| self.mismatch())?);
        }
        let mut cursor = sqlite.cursor(&page, &[starts[before.len()].into(), (extent.rows as i64).into()])?;
        let batch = self.read(&mut cursor, schema, wanted, extent.rows, usize::MAX)?;
        if batch.rows() == extent.rows { Ok(batch) } else { Err(self.mismatch()) }
    }

    fn read(
        &self,
        cursor: &mut Cursor,
        schema: &Schema,
        wanted: &[bool],
        most_rows: usize,
        most_bytes: usize,
    ) -> Result<Batch> {
        let indexes = (0..schema.len()).filter(|&index| wanted[index]);
        let mut builders: Vec<_> =
            indexes.map(|index| (index, ColumnBuilder::new(schema[index].ty))).collect();
        let mut rows = 0;
        cursor.read(|row| {
            let mut bytes = 0;
            for (place, (index, builder)) in builders.iter_mut().enumerate() {
                if !cells::push(row.get_ref(place)?, builder, self.contents[*index] == Content::Mixed) {
                    let (column, ty) = (&schema[*index].name, builder.ty());
                    let table = &self.relation.name;
                    return Err(Error::execution(format!(
                        "column `{column}` of `{table}` gave a value that is not {ty:#}"
                    )));
                }
                bytes += 8 * rows + builder.heap_bytes();
            }
            rows += 1;
            Ok(rows < most_rows && bytes < most_bytes)
        })?;
        let mut columns: Vec<Column> = schema.types().map(|ty| Column::nulls(ty, rows)).collect();
        builders.into_iter().for_each(|(index, builder)| columns[index] = builder.finish());
        Ok(Batch::new(columns, rows))
    }

    fn mismatch(&self) -> Error {
        Error::execution(format!("table `{}` is damaged: some of its rows are gone", self.relation.name))
            .hint("restore a copy of the database file")
    }
}
