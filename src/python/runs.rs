//! Spreads the conversion of a result over the workers, unless it is too small to be worth waking them.

use std::sync::Arc;

use pyo3::prelude::*;

use super::runner::wait_for;
use crate::error::Result;
use crate::runtime::parallel;
use crate::runtime::{BATCH_ROWS, Control};
use crate::types::{Batch, Column, Schema, Table};

const MOST_INLINE_BYTES: usize = 256 << 10;

/// A table in runs of about a batch's rows, as a selective filter leaves many tiny batches.
pub struct Runs<'a> {
    table: &'a Table,
    /// `None` where the caller holds the GIL, and so must not wait for workers.
    control: Option<&'a Control>,
}

#[derive(Clone, Copy)]
pub struct Run<'a> {
    schema: &'a Schema,
    batches: &'a [Batch],
}

impl Run<'_> {
    pub fn rows(self) -> usize {
        self.batches.iter().map(Batch::rows).sum()
    }

    pub fn column(self, index: usize) -> Column {
        let parts: Vec<Column> = self.batches.iter().map(|batch| batch.columns()[index].clone()).collect();
        Column::concat(self.schema[index].ty, &parts)
    }
}

impl<'a> Runs<'a> {
    pub fn convert<T: Send + 'static>(
        py: Python,
        table: &Arc<Table>,
        work: impl FnOnce(&Runs) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        // Rows that share a value each get a copy of it.
        let flat_size = |batch: &Batch| batch.rows().saturating_mul(batch.row_bytes());
        let bytes = table.batches.iter().map(flat_size).fold(0, usize::saturating_add);
        if bytes <= MOST_INLINE_BYTES {
            return Ok(work(&Runs { table, control: None })?);
        }
        let table = table.clone();
        wait_for(py, move |control| {
            control.ensure_room(bytes)?;
            work(&Runs { table: &table, control: Some(control) })
        })
    }

    pub fn table(&self) -> &'a Table {
        self.table
    }

    pub fn map<R: Send>(&self, work: impl Fn(Run) -> R + Send + Sync) -> Result<Vec<R>> {
        self.each(self.runs().collect(), work)
    }

    /// One value per row. Each run writes its own part.
    pub fn fill<T: Copy + Default + Send>(
        &self,
        work: impl Fn(Run, &mut [T]) + Send + Sync,
    ) -> Result<Vec<T>> {
        let mut values = vec![T::default(); self.table.row_count()];
        let mut rest = values.as_mut_slice();
        let parts = self.runs().filter_map(|run| Some((run, rest.split_off_mut(..run.rows())?)));
        self.each(parts.collect(), |(run, part)| work(run, part))?;
        Ok(values)
    }

    pub fn each<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> R + Send + Sync,
    ) -> Result<Vec<R>> {
        let Some(control) = self.control else { return Ok(items.into_iter().map(work).collect()) };
        parallel::map(items, |item| control.check().map(|()| work(item))).into_iter().collect()
    }

    fn runs(&self) -> impl Iterator<Item = Run<'a>> {
        let (schema, mut rest) = (&self.table.schema, self.table.batches.as_slice());
        std::iter::from_fn(move || {
            let mut rows = rest.first()?.rows();
            let followers = rest[1..].iter().take_while(|batch| {
                rows += batch.rows();
                rows <= BATCH_ROWS
            });
            let count = 1 + followers.count();
            Some(Run { schema, batches: rest.split_off(..count)? })
        })
    }
}
