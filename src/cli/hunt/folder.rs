//! `--out`: a file for each rule's rows, and the report.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::report;
use crate::cli::tables::Assignment;
use crate::error::{Error, Result};
use crate::file::FileAccess;
use crate::formats::{write_csv, write_json_lines};
use crate::runtime::Control;
use crate::types::Table;
use crate::workspace::rules::Rule;

const REPORT: &str = "report.html";
const NAME_CHARS: usize = 50;

pub struct Folder {
    path: PathBuf,
    is_json: bool,
    /// Those that the report of an earlier hunt links to, and that this one has not written again.
    earlier: HashSet<String>,
    /// In lower case, as some file systems see them.
    written: HashSet<String>,
}

impl Folder {
    pub fn create(path: PathBuf, is_json: bool, inputs: &[Assignment]) -> Result<Folder> {
        fs::create_dir_all(&path).map_err(|error| cannot_write(&path, &error))?;
        let mut earlier = match fs::read(path.join(REPORT)) {
            Ok(html) => report::linked_files(&String::from_utf8_lossy(&html)).ok_or_else(|| {
                Error::execution(format!("`{}` was not written by a hunt", path.join(REPORT).display()))
                    .hint("give `--out` another folder")
            })?,
            Err(_) => HashSet::new(),
        };
        // A file that someone has edited since, or that this hunt reads, has become theirs.
        let modified = |name: &str| fs::metadata(path.join(name)).and_then(|file| file.modified()).ok();
        let read = inputs
            .iter()
            .filter_map(|input| FileAccess::All.matching(&input.value, &Control::default()).ok());
        let read = Vec::from_iter(read.flatten().map(|found| found.real));
        let is_read = |name: &str| path.join(name).canonicalize().is_ok_and(|file| read.contains(&file));
        earlier.retain(|name| modified(name) <= modified(REPORT) && !is_read(name));
        Ok(Folder { path, is_json, earlier, written: HashSet::new() })
    }

    /// Returns the file's name. It never replaces a file that an earlier hunt did not write.
    pub fn write_rows(&mut self, rule: &Rule, table: &Table) -> Result<String> {
        let stem = rule.path.file_stem().unwrap_or_default().to_string_lossy();
        let words = stem.split(|c: char| !(c.is_alphanumeric() || c == '_')).filter(|word| !word.is_empty());
        let stem = String::from_iter(Vec::from_iter(words).join("-").chars().take(NAME_CHARS));
        let stem = if stem.is_empty() { "rule" } else { &stem };
        let extension = if self.is_json { "jsonl" } else { "csv" };
        let is_free = |name: &String| {
            !self.written.contains(&name.to_lowercase())
                && (self.earlier.contains(name) || self.path.join(name).symlink_metadata().is_err())
        };
        let numbered = (2..usize::MAX).map(|number| format!("{stem}-{number}.{extension}"));
        let name =
            [format!("{stem}.{extension}")].into_iter().chain(numbered).find(is_free).unwrap_or_default();
        self.write(&name, |out| match self.is_json {
            true => write_json_lines(out, table),
            false => write_csv(out, table).map(drop),
        })?;
        self.earlier.remove(&name);
        self.written.insert(name.to_lowercase());
        Ok(name)
    }

    /// Also removes the earlier hunt's other rows, which would pass for findings.
    pub fn finish(self, report: &str) -> Result<()> {
        self.write(REPORT, |out| out.write_all(report.as_bytes()))?;
        self.earlier.iter().for_each(|name| _ = fs::remove_file(self.path.join(name)));
        Ok(())
    }

    fn write(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let path = self.path.join(name);
        let written =
            File::create(&path).map(BufWriter::new).and_then(|mut out| write(&mut out).and(out.flush()));
        written.map_err(|error| cannot_write(&path, &error))
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::execution(format!("cannot write `{}`: {error}", path.display()))
}
