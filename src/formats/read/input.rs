//! A file's bytes: unpacked, decoded to UTF-8, and cut into chunks of whole records.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::error::{Error, Result};
use crate::file::{Version, VersionReader, io_error, is_read_failure};
use crate::runtime::Control;
use crate::runtime::parallel;

const MOST_RECORD_BYTES: usize = 64 << 20;
/// A compressed file may unpack to this many bytes, or to [`MOST_EXPANSION`] times its size.
const FREE_UNPACKED_BYTES: u64 = 512 << 20;
const MOST_EXPANSION: u64 = 500;

#[derive(Clone)]
enum Origin {
    /// Every pass reads the bytes that were there at first, also of a log that is growing.
    File(Arc<Version>),
    Memory(Bytes),
}

/// An input's bytes as they are stored, open for reading from `position` on.
#[derive(Clone)]
pub(super) struct Stored {
    bytes: StoredBytes,
    position: u64,
}

#[derive(Clone)]
enum StoredBytes {
    File(Arc<VersionReader>),
    Memory(Bytes),
}

impl Stored {
    pub fn at(&self, position: u64) -> Stored {
        Stored { bytes: self.bytes.clone(), position }
    }

    pub fn size(&self) -> u64 {
        match &self.bytes {
            StoredBytes::File(file) => file.size(),
            StoredBytes::Memory(bytes) => bytes.len() as u64,
        }
    }
}

impl Read for Stored {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = match &self.bytes {
            StoredBytes::File(file) => file.read_at(buffer, self.position)?,
            StoredBytes::Memory(bytes) => {
                bytes.get(self.position as usize..).unwrap_or_default().read(buffer)?
            }
        };
        self.position += read as u64;
        Ok(read)
    }
}

#[derive(Clone)]
pub(super) struct Input {
    pub label: Arc<str>,
    origin: Origin,
    encoding: Option<&'static Encoding>,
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
    pub fn of_file(path: &Path, encoding: Option<&'static Encoding>, control: &Control) -> Result<Input> {
        let failed = |error| io_error("read", path.display(), &error);
        let metadata = path.metadata().map_err(failed)?;
        let origin = if metadata.is_file() {
            Origin::File(Version::current(path).map_err(failed)?)
        } else {
            // A pipe can be read only once.
            Origin::Memory(read_all(File::open(path).map_err(failed)?, path.display(), control)?.into())
        };
        Ok(Input { label: path.to_string_lossy().into(), origin, encoding })
    }

    pub fn of_text(label: &str, text: Vec<u8>) -> Input {
        Input { label: label.into(), origin: Origin::Memory(text.into()), encoding: None }
    }

    pub fn size(&self) -> u64 {
        match &self.origin {
            Origin::File(version) => version.size(),
            Origin::Memory(bytes) => bytes.len() as u64,
        }
    }

    pub fn stored(&self) -> io::Result<Stored> {
        let bytes = match &self.origin {
            Origin::File(version) => StoredBytes::File(version.open()?.into()),
            Origin::Memory(bytes) => StoredBytes::Memory(bytes.clone()),
        };
        Ok(Stored { bytes, position: 0 })
    }

    fn text(&self) -> io::Result<impl Read + Send + use<>> {
        let mut stored = self.stored()?;
        let mut magic = Vec::new();
        stored.by_ref().take(4).read_to_end(&mut magic)?;
        let stored = Cursor::new(magic.clone()).chain(stored);
        let room = FREE_UNPACKED_BYTES.max(self.size().saturating_mul(MOST_EXPANSION));
        let unpacked: Box<dyn Read + Send> = match magic[..] {
            [0x1f, 0x8b, ..] => Box::new(Unpacked { decoder: MultiGzDecoder::new(stored), room }),
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
                Box::new(Unpacked { decoder: zstd::Decoder::new(stored)?, room })
            }
            _ => Box::new(stored),
        };
        let mut decoding = DecodeReaderBytesBuilder::new();
        Ok(decoding
            .encoding(self.encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(unpacked))
    }

    /// The start of the text.
    pub fn head(&self, most: usize) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        let read = self.text().and_then(|text| text.take(most as u64).read_to_end(&mut head));
        read.map(|_| head).map_err(|error| self.failed(&error))
    }

    pub fn whole(&self, control: &Control) -> Result<Vec<u8>> {
        read_all(self.text().map_err(|error| self.failed(&error))?, &self.label, control)
    }

    /// `cut` is given the unread text and whether that is all of it. It answers how many bytes are whole
    /// records, and at the end it takes everything. Chunks have about the `usual` size, and only the last may be empty.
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
                let more = skip + usual.max(rest.len()).min(MOST_RECORD_BYTES + 1 - rest.len());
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
        let depth = (control.buffer_bytes() / 2 / usual).min(4 * control.threads);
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

struct Unpacked<R> {
    decoder: R,
    room: u64,
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |error: io::Error| {
            if is_read_failure(&error) {
                error
            } else {
                io::Error::other("its compressed data is damaged or cut short")
            }
        };
        let read = self.decoder.read(buffer).map_err(damaged)?;
        self.room = self.room.checked_sub(read as u64).ok_or_else(|| {
            io::Error::other(format!("it unpacks to over {MOST_EXPANSION} times its size; unpack it first"))
        })?;
        Ok(read)
    }
}
