//! A file's bytes: unpacked, decoded to UTF-8, and cut into chunks of whole records.

mod cursors;
pub(super) mod guard;
mod origin;
mod packed;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use self::cursors::Cursors;
pub(super) use self::cursors::REWIND_BYTES;
use self::origin::Origin;
pub(super) use self::origin::Stored;
pub(super) use self::packed::{Checksum, Codec};
use self::packed::{Packed, UnpackLimit};
use crate::error::{Error, Result};
use crate::file::{Version, io_error};
use crate::runtime::{Control, memory, parallel};

const MOST_RECORD_BYTES: usize = 64 << 20;
/// A chunk of this size stays in a core's own cache from one pass over it to the next.
const CACHED_BYTES: usize = 512 << 10;

/// A file, or a member of an archive.
#[derive(Clone)]
pub(super) struct Input {
    pub label: Arc<str>,
    origin: Origin,
    encoding: Option<&'static Encoding>,
    limit: Arc<UnpackLimit>,
    caches: Arc<Caches>,
}

/// What the inputs of one table keep between passes. They share it, so that it does not grow with their number.
#[derive(Default)]
pub(super) struct Caches {
    cursors: Arc<Cursors>,
    kept_bytes: AtomicUsize,
}

/// What is wrong with some text, and at which of its bytes.
pub(super) struct Flaw {
    pub at: usize,
    pub error: Error,
}

impl Flaw {
    pub fn new(at: usize, message: impl Into<String>) -> Flaw {
        Flaw { at, error: Error::execution(message) }
    }

    pub fn hint(self, hint: &str) -> Flaw {
        Flaw { error: self.error.hint(hint), ..self }
    }
}

impl Input {
    pub fn of_file(
        path: &Path,
        encoding: Option<&'static Encoding>,
        caches: &Arc<Caches>,
        control: &Control,
    ) -> Result<Input> {
        let failed = |error| io_error("read", path.display(), &error);
        let metadata = path.metadata().map_err(failed)?;
        let origin = if metadata.is_file() {
            Origin::of_file(Version::current(path).map_err(failed)?)
        } else {
            // A pipe can be read only once.
            Origin::of_bytes(read_all(File::open(path).map_err(failed)?, path.display(), control)?)
        };
        Ok(Input { encoding, caches: caches.clone(), ..Input::new(&path.to_string_lossy(), origin) })
    }

    pub fn of_text(label: &str, text: Vec<u8>) -> Input {
        Input::new(label, Origin::of_bytes(text))
    }

    fn new(label: &str, origin: Origin) -> Input {
        let limit = UnpackLimit::new(label, origin.size()).into();
        Input { label: label.into(), origin, encoding: None, limit, caches: Arc::default() }
    }

    /// The member `name` of this archive, which lies in `length` of its bytes.
    pub fn member(&self, name: &str, start: u64, length: u64) -> Input {
        let (label, origin) = (format!("{}/{name}", self.label).into(), self.origin.part(start, length));
        Input { label, origin, ..self.clone() }
    }

    /// What these bytes unpack to.
    pub fn unpacked(self, codec: Codec, checksum: Option<Checksum>) -> Input {
        let packed = Packed::new(self.origin, codec, checksum, self.limit.clone(), &self.caches.cursors);
        Input { origin: Origin::of_packed(packed), ..self }
    }

    /// Of the file that its bytes come from, unless they are in memory.
    pub fn version(&self) -> Option<&Arc<Version>> {
        self.origin.version()
    }

    /// Whether its bytes come out of a decoder, which cannot go back.
    pub fn is_sequential(&self) -> bool {
        self.origin.is_sequential()
    }

    /// For a format that is read out of order: the input itself, or else its bytes in memory.
    pub fn seekable(&self, control: &Control) -> Result<Input> {
        if !self.is_sequential() {
            return Ok(self.clone());
        }
        let bytes = read_all(self.bytes().map_err(|error| self.failed(&error))?, &self.label, control)?;
        Ok(Input { origin: Origin::of_bytes(bytes), ..self.clone() })
    }

    /// Whether a reader may keep this much from one pass to the next, and so spare itself some work.
    pub fn may_keep(&self, bytes: usize) -> bool {
        let grown = |kept: usize| kept.checked_add(bytes).filter(|&kept| kept <= memory::holding_bytes(1));
        self.caches.kept_bytes.try_update(Relaxed, Relaxed, grown).is_ok()
    }

    /// The compressed size, where the other is not known.
    pub fn size(&self) -> u64 {
        self.origin.size()
    }

    pub fn stored(&self) -> io::Result<Stored> {
        self.origin.open()
    }

    pub fn bytes(&self) -> io::Result<Box<dyn Read + Send>> {
        self.origin.reader()
    }

    /// The start of the bytes.
    pub fn start(&self, most: usize) -> Result<Vec<u8>> {
        self.first(self.bytes(), most)
    }

    fn text(&self) -> io::Result<impl Read + Send + use<>> {
        let mut decoding = DecodeReaderBytesBuilder::new();
        decoding.encoding(self.encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        Ok(decoding.build(self.bytes()?))
    }

    /// The start of the text.
    pub fn head(&self, most: usize) -> Result<Vec<u8>> {
        self.first(self.text(), most)
    }

    fn first(&self, reader: io::Result<impl Read>, most: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = reader.and_then(|reader| reader.take(most as u64).read_to_end(&mut bytes));
        read.map(|_| bytes).map_err(|error| self.failed(&error))
    }

    pub fn whole(&self, control: &Control) -> Result<Vec<u8>> {
        read_all(self.text().map_err(|error| self.failed(&error))?, &self.label, control)
    }

    /// `cut` is given the unread text and whether that is all of it. It answers how many bytes are whole
    /// records, and at the end it takes everything. The first chunk has about the `usual` size, no later one
    /// aims for more, and only the last may be empty.
    pub fn chunks<Cut>(
        &self,
        mut skip: usize,
        usual: usize,
        mut cut: Cut,
        control: &Control,
    ) -> Result<impl Iterator<Item = Result<Chunk>> + use<Cut>>
    where
        Cut: FnMut(&mut [u8], bool) -> Result<usize, Flaw> + Send + 'static,
    {
        let (input, mut text) = (self.clone(), self.text().map_err(|error| self.failed(&error))?);
        let (mut rest, mut number, mut first_line, mut is_over) = (Vec::new(), 0, 1, false);
        let mut next = move || -> Result<Option<Chunk>> {
            while !is_over {
                // Doubling keeps the work on one long record linear.
                let size = if number == 0 { usual } else { usual.min(CACHED_BYTES) };
                let more = skip + size.max(rest.len()).min(MOST_RECORD_BYTES + 1 - rest.len());
                let mut chunk =
                    Chunk { bytes: std::mem::take(&mut rest), number, first_line, is_last: false };
                chunk.bytes.reserve_exact(more.min(input.size() as usize + 1));
                is_over = true;
                let read = text.by_ref().take(more as u64).read_to_end(&mut chunk.bytes);
                chunk.is_last = read.map_err(|error| input.failed(&error))? < more;
                chunk.first_line += count_lines(chunk.bytes.drain(..skip.min(chunk.bytes.len())).as_slice());
                let end = cut(&mut chunk.bytes, chunk.is_last).map_err(|flaw| input.locate(&chunk, flaw))?;
                if chunk.bytes.len() - end > MOST_RECORD_BYTES {
                    let flaw =
                        Flaw::new(end, format!("a record is longer than {} MiB", MOST_RECORD_BYTES >> 20));
                    return Err(
                        input.locate(&chunk, flaw.hint("look for a quote or bracket that is never closed"))
                    );
                }
                rest = chunk.bytes.split_off(end);
                (skip, first_line, is_over) =
                    (0, chunk.first_line + count_lines(&chunk.bytes), chunk.is_last);
                if end > 0 || is_over {
                    number += 1;
                    return Ok(Some(chunk));
                }
            }
            Ok(None)
        };
        // Reading, unpacking and cutting take one thread, so they overlap with the workers' parsing.
        let depth = control.buffer_bytes() / usual.min(CACHED_BYTES);
        Ok(parallel::ahead(std::iter::from_fn(move || next().transpose()), depth))
    }

    /// Names the file and line of a flaw in `chunk`.
    pub fn locate(&self, chunk: &Chunk, flaw: Flaw) -> Error {
        let line = chunk.first_line + count_lines(chunk.bytes.get(..flaw.at).unwrap_or(&chunk.bytes));
        flaw.error.prefixed(&format!("`{}`, line {line}: ", self.label))
    }

    pub fn failed(&self, error: &io::Error) -> Error {
        io_error("read", &self.label, error)
    }
}

pub(super) struct Chunk {
    pub bytes: Vec<u8>,
    pub number: usize,
    pub is_last: bool,
    first_line: usize,
}

impl Chunk {
    pub fn at_start(bytes: Vec<u8>) -> Chunk {
        Chunk { bytes, number: 0, is_last: false, first_line: 1 }
    }
}

pub(super) fn utf8(bytes: &[u8]) -> Result<&str, Flaw> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| not_utf8(error.valid_up_to()))
}

pub(super) fn not_utf8(at: usize) -> Flaw {
    Flaw::new(at, "the text is not UTF-8")
        .hint("name the file's encoding, as in file(path, encoding='windows-1252')")
}

/// The byte that ends lines: a carriage return only in text that has no line feed.
pub(super) fn line_end(text: &[u8]) -> u8 {
    if memchr::memchr(b'\n', text).is_none() && text.contains(&b'\r') { b'\r' } else { b'\n' }
}

fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(line_end(text), text).count()
}

fn read_all(mut reader: impl Read, label: impl Display, control: &Control) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        control.ensure_room(2 * bytes.len())?;
        let read = reader.by_ref().take(4 << 20).read_to_end(&mut bytes);
        if read.map_err(|error| io_error("read", &label, &error))? == 0 {
            return Ok(bytes);
        }
    }
}
