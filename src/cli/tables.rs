//! `--table NAME=PATH`: files that a script reads as tables.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::str::FromStr;
use std::sync::Arc;

use crate::error::Result;
use crate::formats::{FileSet, OpenFiles, ReadOptions};
use crate::runtime::Control;
use crate::session::Environment;
use crate::source::Source;

#[derive(Clone)]
pub struct NamedFile {
    name: String,
    path: String,
}

impl FromStr for NamedFile {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<NamedFile, &'static str> {
        match text.split_once('=') {
            Some((name, path)) if !name.is_empty() && !path.is_empty() => {
                Ok(NamedFile { name: name.to_owned(), path: path.to_owned() })
            }
            _ => Err("write a name and a path, as in Logs=export.csv"),
        }
    }
}

pub fn repeated_name(files: &[NamedFile]) -> Option<&str> {
    let mut seen = HashSet::new();
    files.iter().map(|file| file.name.as_str()).find(|name| !seen.insert(*name))
}

type Opened = OnceCell<Result<Arc<FileSet>>>;

/// Opens each file when a query first names it, and only once.
pub struct FileTables<'a> {
    files: Vec<(NamedFile, Opened)>,
    control: &'a Control,
}

impl FileTables<'_> {
    pub fn new(files: Vec<NamedFile>, control: &Control) -> FileTables<'_> {
        FileTables { files: files.into_iter().map(|file| (file, OnceCell::new())).collect(), control }
    }
}

impl Environment for FileTables<'_> {
    fn table_names(&self) -> Vec<String> {
        self.files.iter().map(|(file, _)| file.name.clone()).collect()
    }

    fn table(&self, name: &str, files: &OpenFiles) -> Result<Option<Arc<dyn Source>>> {
        let Some((file, opened)) = self.files.iter().find(|(file, _)| file.name == name) else {
            return Ok(None);
        };
        let open = || {
            FileSet::open(
                files.access(),
                std::slice::from_ref(&file.path),
                &ReadOptions::default(),
                self.control,
            )
        };
        files.table(&opened.get_or_init(|| open().map(Arc::new)).clone()?, self.control).map(Some)
    }
}
