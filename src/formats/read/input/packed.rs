//! Compressed bytes: their codecs, their checks, and the limit on what one file unpacks to.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use bzip2::bufread::MultiBzDecoder;
use deflate64::Deflate64Decoder;
use flate2::Crc;
use flate2::bufread::{DeflateDecoder, GzDecoder};
use liblzma::bufread::XzDecoder;

use super::cursors::Cursors;
use super::origin::Origin;
use crate::file::is_read_failure;

/// A file may unpack to this many bytes, or to [`MOST_EXPANSION`] times its size.
const FREE_UNPACKED_BYTES: u64 = 512 << 20;
const MOST_EXPANSION: u64 = 500;
const BUFFER_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub enum Codec {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
    /// The rest occur only in ZIP archives.
    Deflate,
    Deflate64,
    Stored,
}

impl Codec {
    pub fn of_start(start: &[u8]) -> Option<Codec> {
        // After bzip2's level comes the mark of a block, or that of the end.
        let is_bzip2_mark = |rest: &[u8]| rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90");
        match start {
            [0x1f, 0x8b, ..] => Some(Codec::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Codec::Zstd),
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] if is_bzip2_mark(rest) => Some(Codec::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Codec::Xz),
            _ => None,
        }
    }

    fn decoder(self, source: impl BufRead + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Codec::Gzip => Box::new(PaddedGzip(Some(GzDecoder::new(source)))),
            Codec::Zstd => Box::new(zstd::Decoder::with_buffer(source)?),
            Codec::Bzip2 => Box::new(MultiBzDecoder::new(source)),
            Codec::Xz => Box::new(XzDecoder::new_multi_decoder(source)),
            Codec::Deflate => Box::new(DeflateDecoder::new(source)),
            Codec::Deflate64 => Box::new(Deflate64Decoder::with_buffer(source)),
            Codec::Stored => Box::new(source),
        })
    }
}

/// Any number of gzip streams. BSD's `tar` pads them with zeros, which flate2's own reader takes for damage.
struct PaddedGzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for PaddedGzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.0 {
            let read = stream.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let rest = stream.get_mut();
            match rest.fill_buf()? {
                [] => self.0 = None,
                padding @ [0, ..] => {
                    let zeros = padding.iter().take_while(|&&byte| byte == 0).count();
                    rest.consume(zeros);
                }
                _ => self.0 = self.0.take().map(|stream| GzDecoder::new(stream.into_inner())),
            }
        }
        Ok(0)
    }
}

/// What a ZIP archive says that a member unpacks to.
#[derive(Clone, Copy, PartialEq)]
pub struct Checksum {
    pub size: u64,
    pub crc: u32,
}

/// One for each file on disk. Every member and every layer of compression in it counts, once.
pub struct UnpackLimit {
    file: String,
    most: u64,
    used: AtomicU64,
}

impl UnpackLimit {
    pub fn new(file: &str, size: u64) -> UnpackLimit {
        let most = FREE_UNPACKED_BYTES.max(size.saturating_mul(MOST_EXPANSION));
        UnpackLimit { file: file.into(), most, used: AtomicU64::new(0) }
    }

    fn charge(&self, bytes: u64) -> io::Result<()> {
        let used = self.used.update(Relaxed, Relaxed, |used| used.saturating_add(bytes));
        if used.saturating_add(bytes) > self.most {
            let message =
                format!("`{}` unpacks to over {MOST_EXPANSION} times its size; unpack it first", self.file);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(())
    }
}

pub struct Packed {
    pub source: Origin,
    codec: Codec,
    checksum: Option<Checksum>,
    limit: Arc<UnpackLimit>,
    /// How much of it the limit has been charged for.
    charged: AtomicU64,
    /// Weak, since a cursor holds what it unpacks.
    cursors: Weak<Cursors>,
}

impl Packed {
    pub fn new(
        source: Origin,
        codec: Codec,
        checksum: Option<Checksum>,
        limit: Arc<UnpackLimit>,
        cursors: &Arc<Cursors>,
    ) -> Packed {
        Packed {
            source,
            codec,
            checksum,
            limit,
            charged: AtomicU64::new(0),
            cursors: Arc::downgrade(cursors),
        }
    }

    pub fn size(&self) -> u64 {
        self.checksum.map_or_else(|| self.source.size(), |checksum| checksum.size)
    }

    pub fn decoder(self: &Arc<Packed>) -> io::Result<Decoder> {
        self.charge_up_to(self.checksum.map_or(0, |checksum| checksum.size))?;
        let capacity = self.source.size().clamp(1, BUFFER_BYTES) as usize;
        let bytes = self.codec.decoder(BufReader::with_capacity(capacity, self.source.reader()?))?;
        Ok(Decoder { packed: self.clone(), bytes, position: 0, crc: Crc::new() })
    }

    pub fn read_at(self: &Arc<Packed>, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.cursors.upgrade().unwrap_or_default().read_at(self, buffer, offset)
    }

    fn charge_up_to(&self, position: u64) -> io::Result<()> {
        self.limit.charge(position.saturating_sub(self.charged.fetch_max(position, Relaxed)))
    }
}

/// One pass over what some bytes unpack to.
pub struct Decoder {
    pub packed: Arc<Packed>,
    bytes: Box<dyn Read + Send>,
    position: u64,
    crc: Crc,
}

impl Read for Decoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = || io::Error::other("its compressed data is damaged or cut short");
        let read = self.bytes.read(buffer).map_err(|error| {
            if is_read_failure(&error) || error.kind() == io::ErrorKind::FileTooLarge {
                error
            } else {
                damaged()
            }
        })?;
        self.position += read as u64;
        if let Some(expected) = self.packed.checksum {
            self.crc.update(&buffer[..read]);
            let is_over = self.position >= expected.size || read == 0 && !buffer.is_empty();
            if is_over && expected != (Checksum { size: self.position, crc: self.crc.sum() }) {
                return Err(damaged());
            }
        }
        self.packed.charge_up_to(self.position)?;
        Ok(read)
    }
}
