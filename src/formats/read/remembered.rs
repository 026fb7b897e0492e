//! What a session remembers of the text files that its queries have read, for as long as they do not change.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use hashlink::LruCache;

use super::input::Input;
use super::options::ReadOptions;
use super::reader::Reader;
use super::reading::Reading;
use super::targets::Target;
use crate::error::Result;
use crate::file::Version;
use crate::runtime::{lock, memory};
use crate::types::{Column, ColumnCache, Schema};

const MOST_FILES: usize = 4096;

/// A file's number, one of its columns as it was read, and a chunk.
type Cache = ColumnCache<(u64, usize, usize)>;

pub struct FileMemory {
    /// By their labels.
    files: Mutex<LruCache<Arc<str>, OpenFile>>,
    columns: Arc<Cache>,
}

struct OpenFile {
    version: Arc<Version>,
    options: ReadOptions,
    declared: Option<Schema>,
    reader: Arc<dyn Reader>,
}

impl Default for FileMemory {
    fn default() -> FileMemory {
        FileMemory { files: Mutex::new(LruCache::new(MOST_FILES)), columns: Cache::new(memory::limit() / 8) }
    }
}

/// The files that one statement has in hand. No other may use them until it is over.
pub(super) struct Loan {
    memory: Arc<FileMemory>,
    files: Mutex<Vec<(Arc<str>, OpenFile)>>,
}

impl Loan {
    pub fn new(memory: Arc<FileMemory>) -> Loan {
        Loan { memory, files: Mutex::default() }
    }

    /// The reader that an earlier statement opened in the same way, or else the one that `open` gives.
    pub fn reader(
        &self,
        input: &Input,
        options: &ReadOptions,
        declared: Option<&Schema>,
        open: impl FnOnce() -> Result<Box<dyn Reader>>,
    ) -> Result<Arc<dyn Reader>> {
        let known = lock(&self.memory.files).remove(&input.label);
        let Some(version) = input.version() else { return open().map(Arc::from) };
        let is_same = |it: &OpenFile| {
            it.version.is_still(version) && (&it.options, it.declared.as_ref()) == (options, declared)
        };
        let file = match known.filter(is_same) {
            Some(file) => file,
            None => {
                let mut reader = open()?;
                if !reader.remember(Chunks::new(self.memory.columns.clone())) {
                    return Ok(reader.into());
                }
                let (options, declared) = (options.clone(), declared.cloned());
                OpenFile { version: version.clone(), options, declared, reader: reader.into() }
            }
        };
        let reader = file.reader.clone();
        lock(&self.files).push((input.label.clone(), file));
        Ok(reader)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        lock(&self.memory.files)
            .extend(lock(&self.files).drain(..).filter(|(_, file)| !file.reader.has_failed()));
    }
}

/// The columns that scans have made of one file's chunks.
pub(super) struct Chunks {
    cache: Arc<Cache>,
    file: u64,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// Each way in which a column has been read.
    readings: Vec<(usize, String, Reading)>,
    rows: Vec<Option<usize>>,
    count: Option<usize>,
    /// Only reading the text gives them again.
    has_notices: bool,
}

impl Chunks {
    fn new(cache: Arc<Cache>) -> Chunks {
        static FILES: AtomicU64 = AtomicU64::new(0);
        Chunks { cache, file: FILES.fetch_add(1, Relaxed), known: Mutex::default() }
    }

    /// The number under which the file's column at `index` is kept, when it is read as `target` says.
    pub fn number(&self, index: usize, target: &Target) -> usize {
        let (readings, reading) =
            (&mut lock(&self.known).readings, (index, target.key.clone(), target.reading));
        readings.iter().position(|known| *known == reading).unwrap_or_else(|| {
            readings.push(reading);
            readings.len() - 1
        })
    }

    pub fn insert(&self, number: usize, chunk: usize, column: &Column) {
        self.cache.insert((self.file, number, chunk), column);
    }

    pub fn note_rows(&self, chunk: usize, rows: usize, is_last: bool) {
        let known = &mut *lock(&self.known);
        known.rows.resize(known.rows.len().max(chunk + 1), None);
        known.rows[chunk] = Some(rows);
        known.count = known.count.or(is_last.then_some(chunk + 1));
    }

    pub fn note_notice(&self) {
        lock(&self.known).has_notices = true;
    }

    /// Each chunk's number of rows and its columns of these numbers, if all are still here.
    pub fn all(&self, numbers: &[usize]) -> Option<Vec<(usize, Vec<Column>)>> {
        let known = lock(&self.known);
        let chunk = |chunk: usize| {
            let columns = numbers.iter().map(|&number| self.cache.get((self.file, number, chunk)));
            Some(((*known.rows.get(chunk)?)?, columns.collect::<Option<_>>()?))
        };
        (0..known.count.filter(|_| !known.has_notices)?).map(chunk).collect()
    }
}
