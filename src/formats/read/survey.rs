//! The evidence on one text file's columns, gathered chunk by chunk by whichever pass gets there first.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::evidence::Evidence;
use super::grid::Names;
use crate::types::{Field, Type};

/// What one section of a chunk shows.
pub(super) struct Finding {
    /// The columns' names, where the records name them.
    pub keys: Option<Names>,
    pub columns: Vec<Evidence>,
}

#[derive(Default)]
pub(super) struct Survey {
    placed: Vec<(String, Evidence)>,
    keyed: IndexMap<String, Evidence>,
    /// The first this many keyed columns have declared types.
    declared: usize,
    /// How many of the first chunks are merged. Order decides that of the keys, and an error's example.
    merged: usize,
    /// With whether the chunk is the last.
    waiting: BTreeMap<usize, (Vec<Finding>, bool)>,
    is_complete: bool,
    /// A chunk has shown a new column, or given a type to one that had no values.
    pub has_new_columns: bool,
}

impl Survey {
    pub fn of_names(names: &[String]) -> Survey {
        let placed = names.iter().map(|name| (name.clone(), Evidence::default())).collect();
        Survey { placed, ..Survey::default() }
    }

    /// For columns whose types need no evidence.
    pub fn of_types<'n>(columns: impl IntoIterator<Item = (&'n str, Type)>) -> Survey {
        let placed = columns.into_iter().map(|(name, ty)| (name.into(), Evidence::of_type(ty))).collect();
        Survey { placed, is_complete: true, ..Survey::default() }
    }

    /// For records whose columns are declared, though they may have further keys.
    pub fn of_keys(fields: &[Field]) -> Survey {
        let keyed =
            IndexMap::from_iter(fields.iter().map(|it| (it.name.to_string(), Evidence::of_type(it.ty))));
        Survey { declared: keyed.len(), keyed, ..Survey::default() }
    }

    /// For the first header of a log. Later ones may add columns, and give these other types.
    pub fn of_header(names: &[String], types: &[Type]) -> Survey {
        let evidence =
            (0..).map(|index| types.get(index).copied().map(Evidence::of_type).unwrap_or_default());
        Survey { keyed: names.iter().cloned().zip(evidence).collect(), ..Survey::default() }
    }

    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    pub fn lacks(&self, chunk: usize) -> bool {
        !self.is_complete && chunk >= self.merged && !self.waiting.contains_key(&chunk)
    }

    pub fn width(&self) -> usize {
        self.placed.len() + self.keyed.len()
    }

    /// Per key, or else per column that goes by position, whether a further value could change its type.
    pub fn undecided(&self, keys: Option<&[String]>) -> Vec<bool> {
        match keys {
            Some(keys) => {
                keys.iter().map(|key| !self.keyed.get(key).is_some_and(Evidence::is_settled)).collect()
            }
            None => self.placed.iter().map(|(_, evidence)| !evidence.is_settled()).collect(),
        }
    }

    /// Each column's name as written, and the evidence so far.
    pub fn columns(&self) -> Vec<(String, Evidence)> {
        self.placed.iter().cloned().chain(self.keyed.clone()).collect()
    }

    pub fn record(&mut self, chunk: usize, findings: Vec<Finding>, is_last: bool) {
        if self.lacks(chunk) {
            self.waiting.insert(chunk, (findings, is_last));
        }
        while let Some((findings, is_last)) = self.waiting.remove(&self.merged) {
            let (width, mut gives_type) = (self.width(), false);
            let mut merge = |total: &mut Evidence, found: &Evidence| {
                gives_type |= total.is_blank() && found.suggests_type();
                total.merge(found);
            };
            for Finding { keys, columns } in findings {
                match keys {
                    Some(keys) => {
                        for (key, found) in std::iter::zip(keys, &columns) {
                            let entry = self.keyed.entry(key);
                            if entry.index() >= self.declared {
                                merge(entry.or_default(), found);
                            }
                        }
                    }
                    None => std::iter::zip(&mut self.placed, &columns)
                        .for_each(|((_, total), found)| merge(total, found)),
                }
            }
            self.has_new_columns |= self.merged > 0 && (gives_type || self.width() > width);
            (self.merged, self.is_complete) = (self.merged + 1, is_last);
        }
    }
}
