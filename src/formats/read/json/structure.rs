//! Finds where JSON records and their members lie, 64 bytes at a time, without looking into the values.
//!
//! It follows only strings and brackets, as the first stage of simdjson does, so it passes some text that is not JSON.

use fearless_simd::{Level, Simd, dispatch};
use polars_arrow::bitmap::Bitmap;
use polars_buffer::Buffer;

use crate::types::{Block, inside_quotes, set_rows};

pub(super) struct Structure {
    /// The brackets around each record, and the colons and commas between its members.
    pub marks: Buffer<u32>,
    /// It has a sign of damage that could make two records pass for one.
    pub is_doubtful: bool,
}

/// What lies outside the strings of one block.
struct Tokens {
    openings: u64,
    closings: u64,
    separators: u64,
    has_control_in_string: bool,
}

/// What one block leaves to the next.
#[derive(Default)]
struct Lexer {
    in_strings: u64,
    is_escaped: bool,
}

impl Lexer {
    #[inline(always)]
    fn next<S: Simd>(&mut self, block: Block<S>) -> Tokens {
        let quotes = block.equals(b'"') & !self.escaped(block.equals(b'\\'));
        self.in_strings = inside_quotes(quotes, self.in_strings);
        // A brace differs from a square bracket by this bit.
        let (braces, outside) = (block.with(0x20), !self.in_strings);
        Tokens {
            openings: braces.equals(b'{') & outside,
            closings: braces.equals(b'}') & outside,
            separators: (block.equals(b':') | block.equals(b',')) & outside,
            has_control_in_string: block.is_below(b' ') & self.in_strings != 0,
        }
    }

    /// The bytes that follow an odd run of backslashes.
    #[inline(always)]
    fn escaped(&mut self, backslashes: u64) -> u64 {
        const ODD: u64 = 0xaaaa_aaaa_aaaa_aaaa;
        let first = u64::from(self.is_escaped);
        let starts = backslashes & !first;
        // The borrow runs through each run, and leaves the bit after it set if the run is odd.
        let alternating = (starts << 1 | ODD).wrapping_sub(starts) ^ ODD;
        self.is_escaped = (alternating & backslashes) >> 63 == 1;
        alternating ^ (backslashes | first)
    }
}

pub(super) fn structure(text: &[u8]) -> Structure {
    #[inline(always)]
    fn scan<S: Simd>(simd: S, text: &[u8]) -> (Vec<u64>, bool) {
        let (mut lexer, mut depth, mut is_doubtful) = (Lexer::default(), 0isize, false);
        let mut marks = vec![0; text.len().div_ceil(64)];
        for (index, marks) in marks.iter_mut().enumerate() {
            let tokens = lexer.next(Block::at(simd, text, 64 * index));
            let (mut brackets, mut in_record) = (tokens.openings | tokens.closings, all_if(depth == 1));
            while brackets != 0 {
                let (at, bit) = (brackets.trailing_zeros() as usize, brackets.isolate_lowest_one());
                let (before, opens) = (depth, tokens.openings & bit != 0);
                depth += if opens { 1 } else { -1 };
                *marks |= bit & all_if(before == 0 || depth == 0);
                in_record ^= bit.wrapping_neg() & all_if(before == 1 || depth == 1);
                // A bracket that starts a line usually starts a record.
                is_doubtful |= opens & (before != 0) & (text[(64 * index + at).saturating_sub(1)] == b'\n');
                brackets ^= bit;
            }
            *marks |= tokens.separators & in_record;
            is_doubtful |= tokens.has_control_in_string;
        }
        (marks, is_doubtful || depth != 0)
    }
    let (words, is_doubtful) = dispatch!(Level::new(), simd => scan(simd, text));
    let marks = Bitmap::from_u8_vec(bytemuck::cast_slice(&words).to_vec(), text.len());
    Structure { marks: set_rows(&marks), is_doubtful }
}

/// The length of the whole records that `text` starts with, up to the bracket that closes their list.
pub(super) fn whole_values(text: &[u8]) -> usize {
    #[inline(always)]
    fn scan<S: Simd>(simd: S, text: &[u8]) -> usize {
        let (mut lexer, mut depth, mut end) = (Lexer::default(), 0, 0);
        for start in (0..text.len()).step_by(64) {
            let Tokens { openings, closings, .. } = lexer.next(Block::at(simd, text, start));
            if depth > closings.count_ones() {
                depth = depth + openings.count_ones() - closings.count_ones();
                continue;
            }
            let mut brackets = openings | closings;
            while brackets != 0 {
                let at = brackets.trailing_zeros() as usize;
                let Some(next) = depth.checked_add_signed(if openings >> at & 1 == 1 { 1 } else { -1 })
                else {
                    return end;
                };
                match next {
                    0 if text[start + at] == b'}' => end = start + at + 1,
                    // A record lacks its end, and a parser must say where.
                    0 => return end,
                    _ => {}
                }
                depth = next;
                brackets &= brackets - 1;
            }
        }
        end
    }
    dispatch!(Level::new(), simd => scan(simd, text))
}

#[inline(always)]
fn all_if(condition: bool) -> u64 {
    u64::from(condition).wrapping_neg()
}
