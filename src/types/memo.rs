//! Computes something once per value of a dictionary, for all the batches that share it.

use std::sync::{Arc, Mutex};

use super::{Column, Layout, Values};
use crate::runtime::lock;

#[derive(Default)]
pub struct DictionaryMemo(Mutex<Option<Memory>>);

struct Memory {
    dictionary: Arc<Values>,
    rows_seen: usize,
    /// `Some(None)` after a failed attempt.
    results: Option<Option<Column>>,
}

impl DictionaryMemo {
    /// `compute` over the stored values of a coded column, once that costs no more than going row by
    /// row would have. `None` tells the caller to go row by row.
    pub fn per_value(
        &self,
        column: &Column,
        compute: impl FnOnce(&Column) -> Option<Column>,
    ) -> Option<Column> {
        let Layout::Coded { codes, distinct } = column.layout() else { return None };
        let mut slot = lock(&self.0);
        slot.take_if(|memory| !Arc::ptr_eq(&memory.dictionary, column.values()));
        let is_new = slot.is_none();
        let memory = slot.get_or_insert_with(|| Memory {
            dictionary: column.values().clone(),
            rows_seen: 0,
            results: None,
        });
        memory.rows_seen += codes.len();
        let values = column.values().len();
        if is_new && !distinct {
            // Likely one batch's own values, which other threads need not wait for.
            drop(slot);
            return (values < codes.len()).then(|| compute(&column.dictionary()))?;
        }
        if memory.results.is_none() && values <= memory.rows_seen * if *distinct { 4 } else { 1 } {
            memory.results = Some(compute(&column.dictionary()));
        }
        memory.results.clone()?
    }
}
