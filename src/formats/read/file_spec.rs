//! Which files to read, and how.

use std::sync::{Arc, Mutex};

use super::file_set::FileSet;
use super::options::ReadOptions;
use crate::types::Schema;

#[derive(Clone, Default)]
pub struct FileSpec {
    pub patterns: Vec<String>,
    pub options: ReadOptions,
    pub by_position: Option<ByPosition>,
    /// Shared by its clones, so that files which several statements name are opened once. A pipe must be.
    pub(super) opened: Arc<Mutex<Vec<Arc<FileSet>>>>,
}

/// Columns that delimited text fills in their order, with nothing detected, as in Kusto.
#[derive(Clone, PartialEq)]
pub enum ByPosition {
    Always(Schema),
    /// In the files that do not name them.
    UnlessNamed(Schema),
}

impl FileSpec {
    pub fn new(patterns: Vec<String>, options: ReadOptions) -> FileSpec {
        FileSpec { patterns, options, ..FileSpec::default() }
    }

    pub fn by_position(self, columns: ByPosition) -> FileSpec {
        FileSpec { by_position: Some(columns), ..self }
    }
}
