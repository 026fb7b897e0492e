//! Reads from the middle of compressed bytes, as the members of a `.tar.gz` need.
//!
//! A decoder only moves forward, so a few are kept where their last read left them. Each remembers what it has just
//! unpacked, since a reader goes back to a member's start. A pass over the members in order then unpacks them once.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Mutex};

use super::packed::{Decoder, Packed};
use crate::runtime::{lock, memory, parallel};

/// More than a reader takes of an input while opening it.
pub const REWIND_BYTES: u64 = 8 << 20;
const BLOCK_BYTES: u64 = 128 << 10;

/// The least recently used comes first.
#[derive(Default)]
pub struct Cursors(Mutex<VecDeque<Cursor>>);

struct Cursor {
    decoder: Decoder,
    /// The latest blocks. Only the last one of the stream is short.
    blocks: VecDeque<Vec<u8>>,
    /// The number of the first of them.
    first: u64,
}

impl Cursors {
    pub fn read_at(&self, packed: &Arc<Packed>, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let number = offset / BLOCK_BYTES;
        let mut cursor = match self.take_nearest(packed, number) {
            Some(cursor) => cursor,
            None => Cursor { decoder: packed.decoder()?, blocks: VecDeque::new(), first: 0 },
        };
        let block = cursor.block(number)?;
        let read = block.get((offset % BLOCK_BYTES) as usize..).unwrap_or_default().read(buffer)?;
        let mut cursors = lock(&self.0);
        cursors.push_back(cursor);
        // With fewer than there are readers, each would keep starting over.
        if cursors.len() > parallel::thread_count() + 4 {
            cursors.pop_front();
        }
        Ok(read)
    }

    fn take_nearest(&self, packed: &Arc<Packed>, number: u64) -> Option<Cursor> {
        let mut cursors = lock(&self.0);
        let can_reach =
            |cursor: &Cursor| Arc::ptr_eq(&cursor.decoder.packed, packed) && cursor.first <= number;
        let usable = cursors.iter().enumerate().filter(|(_, cursor)| can_reach(cursor));
        let (index, _) = usable.max_by_key(|(_, cursor)| cursor.first)?;
        cursors.remove(index)
    }
}

impl Cursor {
    /// Empty past the end.
    fn block(&mut self, number: u64) -> io::Result<&[u8]> {
        while self.first + self.blocks.len() as u64 <= number {
            if self.blocks.back().is_some_and(|last| (last.len() as u64) < BLOCK_BYTES) {
                return Ok(&[]);
            }
            memory::poll();
            let is_full = self.blocks.len() as u64 > REWIND_BYTES / BLOCK_BYTES;
            let mut block = self.blocks.pop_front_if(|_| is_full).unwrap_or_default();
            self.first += u64::from(is_full);
            block.clear();
            block.reserve_exact(BLOCK_BYTES as usize);
            self.decoder.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)?;
            self.blocks.push_back(block);
        }
        Ok(&self.blocks[(number - self.first) as usize])
    }
}
