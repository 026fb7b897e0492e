//! Where an input's bytes come from: a file, memory or a decoder, or a part of one of those.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use bytes::Bytes;

use super::packed::Packed;
use crate::file::{Version, VersionReader};

#[derive(Clone)]
pub struct Origin {
    store: Store<Version>,
    /// The start and length of a member. `None` is the whole store.
    part: Option<(u64, u64)>,
}

enum Store<File> {
    /// Every pass reads the bytes that were there at first, also of a log that is growing.
    File(Arc<File>),
    Memory(Bytes),
    Packed(Arc<Packed>),
}

impl<File> Clone for Store<File> {
    fn clone(&self) -> Store<File> {
        match self {
            Store::File(file) => Store::File(file.clone()),
            Store::Memory(bytes) => Store::Memory(bytes.clone()),
            Store::Packed(packed) => Store::Packed(packed.clone()),
        }
    }
}

impl Origin {
    pub fn of_file(version: Arc<Version>) -> Origin {
        Origin { store: Store::File(version), part: None }
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Origin {
        Origin { store: Store::Memory(bytes.into()), part: None }
    }

    pub fn of_packed(packed: Packed) -> Origin {
        Origin { store: Store::Packed(packed.into()), part: None }
    }

    pub fn part(&self, start: u64, length: u64) -> Origin {
        let (base, whole) = self.part.unwrap_or((0, u64::MAX));
        let part = (base.saturating_add(start), length.min(whole.saturating_sub(start)));
        Origin { store: self.store.clone(), part: Some(part) }
    }

    /// Of the file that the bytes come from, unless they are in memory.
    pub fn version(&self) -> Option<&Arc<Version>> {
        match &self.store {
            Store::File(version) => Some(version),
            Store::Memory(_) => None,
            Store::Packed(packed) => packed.source.version(),
        }
    }

    pub fn is_sequential(&self) -> bool {
        matches!(self.store, Store::Packed(_))
    }

    /// The compressed size, where the other is not known.
    pub fn size(&self) -> u64 {
        match (self.part, &self.store) {
            (Some((_, length)), _) => length,
            (None, Store::File(version)) => version.size(),
            (None, Store::Memory(bytes)) => bytes.len() as u64,
            (None, Store::Packed(packed)) => packed.size(),
        }
    }

    pub fn open(&self) -> io::Result<Stored> {
        let store = match &self.store {
            Store::File(version) => Store::File(version.open()?.into()),
            Store::Memory(bytes) => Store::Memory(bytes.clone()),
            Store::Packed(packed) => Store::Packed(packed.clone()),
        };
        let (start, size) =
            self.part.unwrap_or((0, if self.is_sequential() { u64::MAX } else { self.size() }));
        Ok(Stored { store, start, size, position: 0 })
    }

    /// For one pass from the start.
    pub fn reader(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match (&self.store, self.part) {
            (Store::Packed(packed), None) => Box::new(packed.decoder()?),
            _ => Box::new(self.open()?),
        })
    }
}

/// An input's bytes, open for reading from `position` on. Going back in a sequential input is slow.
#[derive(Clone)]
pub struct Stored {
    store: Store<VersionReader>,
    start: u64,
    size: u64,
    position: u64,
}

impl Stored {
    pub fn at(&self, position: u64) -> Stored {
        Stored { position, ..self.clone() }
    }

    /// `u64::MAX` where only unpacking would tell.
    pub fn size(&self) -> u64 {
        self.size
    }
}

impl Read for Stored {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.size.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        let (buffer, offset) = (&mut buffer[..length], self.start.saturating_add(self.position));
        let read = match &self.store {
            Store::File(file) => file.read_at(buffer, offset)?,
            Store::Memory(bytes) => bytes.get(offset as usize..).unwrap_or_default().read(buffer)?,
            Store::Packed(_) if length == 0 => 0,
            Store::Packed(packed) => packed.read_at(buffer, offset)?,
        };
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Stored {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
            SeekFrom::End(distance) => self.size.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
