//! Text that was taken out of a file, and that knows where in the file each of its characters was.

use std::ops::Range;
use std::sync::Arc;

use crate::error::line_and_column;

#[derive(Clone)]
pub struct Embedded {
    pub text: Arc<str>,
    file: Arc<str>,
    /// The parts of the file that spell the text.
    parts: Vec<Range<usize>>,
    escapes: Escapes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Escapes {
    None,
    /// As in JSON, and in YAML's double quotes.
    Backslash,
    /// As in YAML's single quotes.
    DoubledQuote,
}

impl Embedded {
    pub(super) fn new(text: &str, file: &Arc<str>, parts: Vec<Range<usize>>, escapes: Escapes) -> Embedded {
        Embedded { text: text.into(), file: file.clone(), parts, escapes }
    }

    pub fn whole(file: Arc<str>) -> Embedded {
        let parts = Vec::from_iter(std::iter::once(0..file.len()));
        Embedded { text: file.clone(), file, parts, escapes: Escapes::None }
    }

    /// No text, at this one's place.
    pub fn emptied(&self) -> Embedded {
        Embedded { text: "".into(), ..self.clone() }
    }

    /// The line and the column in the file, from 1, of the byte at `offset` in the text.
    ///
    /// Indenting and folding change only white space, so the other characters can be counted off on both sides.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(offset));
        let count = before.chars().filter(|c| !c.is_ascii_whitespace()).count();
        let mut visible = self.parts.iter().flat_map(|part| self.visible(part.clone()));
        let at = match after.starts_with(|c: char| !c.is_ascii_whitespace()) || count == 0 {
            true => visible.nth(count).map(|spelling| spelling.start),
            false => visible.nth(count - 1).map(|spelling| spelling.end),
        };
        line_and_column(&self.file[..at.or(self.parts.first().map(|part| part.start)).unwrap_or(0)])
    }

    /// How a part of the file spells each character that is not white space.
    fn visible(&self, part: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut start = part.start;
        std::iter::from_fn(move || {
            loop {
                let rest = self.file.get(start..part.end)?;
                let (length, is_visible) = match (rest.chars().next()?, self.escapes) {
                    ('\\', Escapes::Backslash) => escape(rest),
                    ('\'', Escapes::DoubledQuote) => (2, true),
                    (c, _) => (c.len_utf8(), !c.is_ascii_whitespace()),
                };
                start += length;
                if is_visible {
                    return Some(start - length..start);
                }
            }
        })
    }
}

/// The length of the escape that `text` starts with, and whether it stands for more than white space.
fn escape(text: &str) -> (usize, bool) {
    let length = match text.as_bytes().get(1) {
        Some(b'x') => 4,
        Some(b'u') => 6,
        Some(b'U') => 10,
        letter => return (2, letter.is_some_and(|letter| !b"nrtf \t\r\n".contains(letter))),
    };
    match text.get(2..length).and_then(|digits| u32::from_str_radix(digits, 16).ok()) {
        // The first half of a surrogate pair.
        Some(0xd800..0xdc00) => (2 * length, true),
        code => (length, !code.and_then(char::from_u32).is_some_and(|c| c.is_ascii_whitespace())),
    }
}
