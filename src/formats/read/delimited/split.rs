//! Splits delimited text into fields without copying it.

use bytemuck::cast_slice;
use fearless_simd::{Level, Simd, dispatch};
use polars_arrow::bitmap::Bitmap;
use polars_buffer::Buffer;

use crate::formats::read::grid::{Slot, Spelling};
use crate::formats::read::input::Flaw;
use crate::types::{Block, inside_quotes, set_rows};

pub const SAY_UNQUOTED: &str = "if this file does not quote its fields, say so with file(path, quoted=false)";

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub delimiter: u8,
    pub escaping: Escaping,
    /// Spaces after a delimiter are only for the eye.
    pub is_spaced: bool,
}

/// How a field can hold a delimiter or a line end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Escaping {
    Quotes,
    Backslashes,
    /// It cannot, and a quote is a character like any other.
    None,
}

impl Dialect {
    #[inline]
    fn ends_field(self, byte: u8) -> bool {
        (byte == self.delimiter) | (byte == b'\n') | (byte == b'\r')
    }

    /// Whether a quote at `at`, outside quotes, opens a field. Elsewhere it is an ordinary character.
    fn opens_field(self, text: &[u8], at: usize) -> bool {
        let mut before = text[..at].iter().rev();
        let mark = before.find(|&&byte| !self.is_spaced || byte != b' ');
        mark.is_none_or(|&byte| self.ends_field(byte))
    }

    /// The length of the whole records at the start of `text`.
    pub fn whole_records(self, text: &[u8]) -> usize {
        // A last carriage return may be half of a line end.
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        let after_line =
            |from: usize, to: usize| Some(from + memchr::memrchr2(b'\n', b'\r', &text[from..to])? + 1);
        let last_line = after_line(0, text.len()).unwrap_or(0);
        if self.escaping != Escaping::Quotes {
            return last_line;
        }
        let end_from = |mut at: usize| {
            let mut end = None;
            loop {
                let mut quotes = memchr::memchr_iter(b'"', &text[at..]).map(|quote| at + quote);
                let opening = quotes.find(|&quote| self.opens_field(text, quote));
                end = after_line(at, opening.unwrap_or(text.len())).or(end);
                match opening.and_then(|opening| closing_quote(text, opening + 1)) {
                    Some(closing) => at = closing + 1,
                    None => return end,
                }
            }
        };
        end_from(self.surely_unquoted(&text[..last_line])).or_else(|| end_from(0)).unwrap_or(0)
    }

    /// A late position that is outside quotes, found without reading from the start. An odd run of quotes
    /// that cannot open a field either closes one or is ordinary text.
    fn surely_unquoted(self, mut text: &[u8]) -> usize {
        while let Some(last) = memchr::memrchr(b'"', text) {
            let run = text[..=last].iter().rev().take_while(|&&byte| byte == b'"').count();
            if run % 2 == 1 && !self.opens_field(text, last + 1 - run) {
                return last + 1;
            }
            text = &text[..last + 1 - run];
        }
        0
    }
}

fn closing_quote(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr(b'"', text.get(at..)?)?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// One bit per byte of text, so that finding the next byte of interest takes no loop over the bytes.
pub struct Marks {
    ends: Vec<u64>,
    quotes: Vec<u64>,
}

impl Marks {
    pub fn new(text: &[u8], dialect: Dialect) -> Marks {
        #[inline(always)]
        fn scan<S: Simd>(simd: S, text: &[u8], delimiter: u8) -> Marks {
            let words = text.len().div_ceil(64);
            let (mut ends, mut quotes) = (vec![0; words], vec![0; words]);
            for (index, (ends, quotes)) in ends.iter_mut().zip(&mut quotes).enumerate() {
                let block = Block::at(simd, text, 64 * index);
                *ends = block.equals(delimiter) | block.equals(b'\n') | block.equals(b'\r');
                *quotes = block.equals(b'"');
            }
            Marks { ends, quotes }
        }
        dispatch!(Level::new(), simd => scan(simd, text, dialect.delimiter))
    }

    /// Where each field ends, if every quote is where RFC 4180 would have it. Counting quotes then says what is quoted.
    fn regular_ends(&self, length: usize, escaping: Escaping) -> Option<Buffer<u32>> {
        let (mut inside, mut after_mark, mut after_closing, mut misplaced) = (0, 1, 0, 0);
        let mut outside = Vec::with_capacity(8 * self.ends.len());
        for (index, (&ends, &quotes)) in self.ends.iter().zip(&self.quotes).enumerate() {
            let quotes = if escaping == Escaping::Quotes { quotes } else { 0 };
            inside = inside_quotes(quotes, inside);
            let (marks, closings) = (ends | quotes, quotes & !inside);
            let beyond = u64::MAX.unbounded_shl((length - 64 * index).min(64) as u32);
            misplaced |= quotes & inside & !(marks << 1 | after_mark)
                | (closings << 1 | after_closing) & !(marks | beyond);
            (after_mark, after_closing) = (marks >> 63, closings >> 63);
            outside.extend((ends & !inside).to_le_bytes());
        }
        (misplaced == 0 && inside >> 63 == 0).then(|| set_rows(&Bitmap::from_u8_vec(outside, length)))
    }
}

/// How far to move on after looking at [`bits_from`]. It holds at least one bit more.
const STRIDE: usize = 56;

#[inline(always)]
fn bits_from(bits: &[u8], at: usize) -> u64 {
    let rest = bits.get(at / 8..).unwrap_or_default();
    let last = || rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    rest.first_chunk().map_or_else(last, |word| u64::from_le_bytes(*word)) >> (at % 8)
}

pub struct Fields<'a> {
    text: &'a [u8],
    ends: &'a [u8],
    quotes: &'a [u8],
    dialect: Dialect,
    pub at: usize,
    /// Finding each field's end from its start would make every step wait for the one before.
    known_ends: Option<Buffer<u32>>,
    next_end: usize,
}

pub struct Field {
    pub slot: Slot,
    pub ends_record: bool,
}

impl<'a> Fields<'a> {
    pub fn new(text: &'a [u8], marks: &'a Marks, dialect: Dialect) -> Fields<'a> {
        Fields {
            text,
            ends: cast_slice(&marks.ends),
            quotes: cast_slice(&marks.quotes),
            dialect,
            at: 0,
            known_ends: None,
            next_end: 0,
        }
    }

    /// For a caller that goes through the text from its start, and moves `at` only over blanks.
    pub fn in_order(text: &'a [u8], marks: &'a Marks, dialect: Dialect) -> Fields<'a> {
        let known_ends =
            if dialect.is_spaced { None } else { marks.regular_ends(text.len(), dialect.escaping) };
        Fields { known_ends, ..Fields::new(text, marks, dialect) }
    }

    pub fn is_over(&self) -> bool {
        self.at >= self.text.len()
    }

    /// The first delimiter or line end from `at` on, or else the length of the text.
    #[inline(always)]
    fn field_end(&self, mut at: usize) -> usize {
        while at < self.text.len() {
            match bits_from(self.ends, at) {
                0 => at += STRIDE,
                bits => return at + bits.trailing_zeros() as usize,
            }
        }
        self.text.len()
    }

    #[inline(always)]
    fn known_end(&mut self) -> Option<usize> {
        let ends = self.known_ends.as_ref()?;
        loop {
            let end = ends.get(self.next_end).map_or(self.text.len().max(self.at), |&end| end as usize);
            self.next_end += 1;
            if end >= self.at {
                return Some(end.min(self.text.len()));
            }
        }
    }

    /// The quote that closes a field whose text starts at `at`: the first that is odd in number and not doubled.
    /// JSON has too many quotes to look at them one by one.
    #[inline(always)]
    fn closing_quote(&self, mut at: usize) -> Option<(usize, Spelling)> {
        let (mut odd, mut spelling) = (0, Spelling::Plain);
        while at < self.text.len() {
            let ahead = bits_from(self.quotes, at);
            let quotes = ahead & ((1 << STRIDE) - 1);
            odd = inside_quotes(quotes, odd);
            let closing = quotes & odd & !(ahead >> 1);
            if quotes.trailing_zeros() < closing.trailing_zeros() {
                spelling = Spelling::DoubledQuotes;
            }
            if closing != 0 {
                return Some((at + closing.trailing_zeros() as usize, spelling));
            }
            at += STRIDE;
        }
        None
    }

    #[inline(always)]
    pub fn next(&mut self, row: usize) -> Result<Field, Flaw> {
        let mut start = self.at;
        while self.dialect.is_spaced && self.text.get(start) == Some(&b' ') {
            start += 1;
        }
        let is_quoted = self.text.get(start) == Some(&b'"') && self.dialect.escaping == Escaping::Quotes;
        let known_end = self.known_end();
        let (slot, end) = if is_quoted {
            match known_end {
                Some(end) => (Slot::new(row, start + 1, end - 1, Spelling::DoubledQuotes), end),
                None => self.quoted(row, start)?,
            }
        } else {
            let end = known_end.unwrap_or_else(|| self.field_end(start));
            let spelling = if self.dialect.escaping == Escaping::Backslashes {
                Spelling::Backslashes
            } else {
                Spelling::Plain
            };
            (Slot::new(row, start, end, spelling), end)
        };
        let ends_record = self.text.get(end) != Some(&self.dialect.delimiter);
        self.at = end + 1;
        if ends_record && self.text[end..].starts_with(b"\r\n") {
            std::hint::cold_path();
            self.at += 1;
        }
        Ok(Field { slot, ends_record })
    }

    fn quoted(&self, row: usize, opening: usize) -> Result<(Slot, usize), Flaw> {
        let unclosed = || Flaw::new(opening, "a quote is never closed").hint(SAY_UNQUOTED);
        let (closing, spelling) = self.closing_quote(opening + 1).ok_or_else(unclosed)?;
        let end = self.field_end(closing + 1);
        if self.text[closing + 1..end].iter().all(|&byte| byte == b' ') {
            Ok((Slot::new(row, opening + 1, closing, spelling), end))
        } else if memchr::memchr2(b'\n', b'\r', &self.text[opening..closing]).is_none() {
            // As in `"GET /" failed`, the quotes are part of the text.
            Ok((Slot::new(row, opening, end, Spelling::Plain), end))
        } else {
            Err(unclosed())
        }
    }
}
