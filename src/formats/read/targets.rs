//! Where one file's columns go in the table that a scan yields.

use super::reading::Reading;
use crate::error::Result;
use crate::runtime::Control;
use crate::types::{Batch, Column, Schema};

#[derive(Clone, PartialEq)]
pub(super) struct Target {
    /// The column's name in its file.
    pub key: String,
    /// Its position in the table.
    pub position: usize,
    pub reading: Reading,
}

pub(super) struct Targets<'a> {
    pub schema: &'a Schema,
    /// One per column of the file; `None` where the scan does not use it.
    pub columns: Vec<Option<&'a Target>>,
}

impl Targets<'_> {
    pub fn wanted(&self) -> Vec<bool> {
        self.columns.iter().map(Option::is_some).collect()
    }

    /// Calls `read` for each wanted column of the file. All that it does not give is null.
    pub fn batch(
        &self,
        rows: usize,
        control: &Control,
        mut read: impl FnMut(usize, &Target) -> Result<Option<Column>>,
    ) -> Result<Batch> {
        let mut columns: Vec<Column> = self.schema.types().map(|ty| Column::nulls(ty, rows)).collect();
        let mut bytes = 0;
        for (index, target) in self.columns.iter().enumerate() {
            if let Some(target) = target
                && let Some(column) = read(index, target)?
            {
                bytes += column.byte_size();
                control.ensure_room(bytes)?;
                columns[target.position] = column;
            }
        }
        control.count_rows_read(rows);
        Ok(Batch::new(columns, rows))
    }
}
