//! Columns of equal length, and a whole table of them in memory.

use polars_arrow::bitmap::Bitmap;
use polars_buffer::Buffer;

use super::gather::gather;
use super::{Column, Layout, Scalar, Schema, Type, Value, set_rows};
use crate::runtime::parallel;

/// Columns are known by position. A batch may have rows but no columns.
#[derive(Clone, Debug)]
pub struct Batch {
    columns: Vec<Column>,
    rows: usize,
}

impl Batch {
    pub fn new(columns: Vec<Column>, rows: usize) -> Batch {
        debug_assert!(columns.iter().all(|column| column.len() == rows));
        Batch { columns, rows }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn into_columns(self) -> Vec<Column> {
        self.columns
    }

    pub fn push(&mut self, column: Column) {
        debug_assert_eq!(column.len(), self.rows);
        self.columns.push(column);
    }

    /// Blanks the columns that are not wanted, so that later steps spend nothing on them.
    pub fn keeping(mut self, wanted: &[bool]) -> Batch {
        for (column, _) in self.columns.iter_mut().zip(wanted).filter(|(_, wanted)| !**wanted) {
            *column = Column::nulls(column.ty(), self.rows);
        }
        self
    }

    pub fn slice(&self, start: usize, rows: usize) -> Batch {
        self.map(rows, |column| column.slice(start, rows))
    }

    pub fn take(&self, rows: &Buffer<u32>) -> Batch {
        // Columns that were selected together still share their codes.
        let mut last: Option<(&Buffer<u32>, Buffer<u32>)> = None;
        let columns = self.columns.iter().map(|column| {
            let Layout::Coded { codes, distinct } = column.layout() else { return column.take(rows) };
            last.take_if(|(shared, _)| !std::ptr::eq(shared.as_slice(), codes.as_slice()));
            let (_, taken) = last.get_or_insert_with(|| (codes, gather(codes, rows).into()));
            column.selecting(taken.clone(), *distinct)
        });
        Batch::new(columns.collect(), rows.len())
    }

    /// [`Batch::filter`] that copies no numbers yet, for a consumer that is likely to drop more rows.
    pub fn select(&self, keep: &Bitmap) -> Batch {
        if keep.unset_bits() == 0 {
            return self.clone();
        }
        let rows = set_rows(keep);
        let select = |column: &Column| match column.layout() {
            Layout::Flat => column.selecting(rows.clone(), false),
            _ => column.take(&rows),
        };
        self.map(rows.len(), select)
    }

    pub fn filter(&self, keep: &Bitmap) -> Batch {
        let kept = keep.set_bits();
        let start = keep.leading_zeros();
        let is_one_run = kept == 0 || start + kept + keep.trailing_zeros() == self.rows;
        if is_one_run || self.columns.iter().all(Column::is_constant) {
            self.slice(start.min(self.rows - kept), kept)
        } else {
            self.take(&set_rows(keep))
        }
    }

    /// See [`Column::compact`].
    pub fn compact(&self) -> Batch {
        self.map(self.rows, Column::compact)
    }

    /// Consecutive slices of at most `most` rows.
    pub fn split(self, most: usize) -> impl Iterator<Item = Batch> {
        (0..self.rows).step_by(most).map(move |start| self.slice(start, most.min(self.rows - start)))
    }

    /// Consecutive slices that would take about `most_bytes` each if every row had its own values.
    pub fn split_by_size(self, most_bytes: usize) -> impl Iterator<Item = Batch> {
        let rows = most_bytes / self.row_bytes().max(1);
        self.split(rows.max(1))
    }

    /// The size of an average row, counting in full the values that it shares with others.
    pub fn row_bytes(&self) -> usize {
        self.columns.iter().map(|column| column.values().byte_size() / column.values().len().max(1) + 1).sum()
    }

    /// The batches end to end, unless there are none.
    pub fn joined(batches: &[Batch]) -> Option<Batch> {
        let types: Vec<Type> = batches.first()?.columns.iter().map(Column::ty).collect();
        Some(Batch::concat_as(&types, batches))
    }

    pub fn concat(schema: &Schema, batches: &[Batch]) -> Batch {
        Batch::concat_as(&schema.types().collect::<Vec<_>>(), batches)
    }

    fn concat_as(types: &[Type], batches: &[Batch]) -> Batch {
        let rows = batches.iter().map(Batch::rows).sum();
        let column = |index: usize| {
            let parts: Vec<Column> = batches.iter().map(|batch| batch.columns[index].clone()).collect();
            Column::concat(types[index], &parts)
        };
        let indexes = 0..types.len();
        let is_large = batches.len() > 1 && rows > crate::runtime::BATCH_ROWS;
        Batch::new(
            if is_large { parallel::map(indexes.collect(), column) } else { indexes.map(column).collect() },
            rows,
        )
    }

    pub fn byte_size(&self) -> usize {
        self.columns.iter().map(Column::byte_size).sum()
    }

    fn map(&self, rows: usize, change: impl Fn(&Column) -> Column) -> Batch {
        Batch::new(self.columns.iter().map(change).collect(), rows)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub schema: Schema,
    pub batches: Vec<Batch>,
}

impl Table {
    pub fn new(schema: Schema, batches: Vec<Batch>) -> Table {
        Table { schema, batches }
    }

    /// A small table given row by row. Each cell is converted to its column's type.
    pub fn from_rows(schema: Schema, rows: &[Vec<Scalar>]) -> Table {
        let column = |(index, ty)| Column::from_values(ty, rows.iter().map(|row| row.get::<usize>(index)));
        let batch = Batch::new(schema.types().enumerate().map(column).collect(), rows.len());
        Table::new(schema, vec![batch])
    }

    pub fn row_count(&self) -> usize {
        self.batches.iter().map(Batch::rows).sum()
    }

    pub fn rows(&self) -> impl Iterator<Item = Vec<Value<'_>>> {
        self.batches.iter().flat_map(|batch| {
            (0..batch.rows).map(|row| batch.columns.iter().map(|column| column.get(row)).collect())
        })
    }

    /// One column's cells, from first row to last.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = Value<'_>> {
        self.batches.iter().flat_map(move |batch| batch.columns[column].iter())
    }

    pub fn to_batch(&self) -> Batch {
        Batch::concat(&self.schema, &self.batches)
    }
}
