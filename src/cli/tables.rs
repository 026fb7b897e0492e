//! `--table NAME=PATH` and `--option KEY=VALUE`: files that a script reads as tables.

use std::collections::HashSet;
use std::str::FromStr;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::error::Result;
use crate::formats::{FileSpec, ReadOptions};
use crate::session::Environment;
use crate::source::Source;
use crate::types::Value;

#[derive(Clone)]
pub struct Assignment {
    pub name: String,
    pub value: String,
}

impl FromStr for Assignment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Assignment, &'static str> {
        match text.split_once('=') {
            Some((name, value)) if !name.is_empty() && !value.is_empty() => {
                Ok(Assignment { name: name.to_owned(), value: value.to_owned() })
            }
            _ => Err("write a name and a value, as in --table Logs=export.csv or --option dayfirst=true"),
        }
    }
}

pub fn repeated_name(files: &[Assignment]) -> Option<&str> {
    let mut seen = HashSet::new();
    files.iter().map(|file| file.name.as_str()).find(|name| !seen.insert(*name))
}

/// Each file is opened when a query first names it, and only once.
pub struct FileTables(Vec<(String, FileSpec)>);

impl FileTables {
    pub fn new(files: &[Assignment], settings: &[Assignment]) -> Result<FileTables> {
        let mut options = ReadOptions::default();
        settings.iter().try_for_each(|option| options.set(&option.name, Value::String(&option.value)))?;
        let table =
            |file: &Assignment| (file.name.clone(), FileSpec::new(vec![file.value.clone()], options.clone()));
        Ok(FileTables(files.iter().map(table).collect()))
    }
}

impl Environment for FileTables {
    fn table_names(&self) -> Vec<String> {
        self.0.iter().map(|(name, _)| name.clone()).collect()
    }

    fn table(&self, _: &str) -> Result<Option<Arc<dyn Source>>> {
        Ok(None)
    }

    fn files(&self, name: &str) -> Option<FileSpec> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, files)| files.clone())
    }
}

/// Files that were read into memory, for a command that runs many scripts.
pub struct LoadedTables(pub IndexMap<String, Arc<dyn Source>>);

impl Environment for LoadedTables {
    fn table_names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    fn table(&self, name: &str) -> Result<Option<Arc<dyn Source>>> {
        Ok(self.0.get(name).cloned())
    }
}
