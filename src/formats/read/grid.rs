//! Where the cells of a chunk lie. Every text format is split into this, and then read a column at a time.

use std::ops::Deref;

use indexmap::IndexSet;
use jiter::Jiter;

use super::input::Flaw;
use super::strays::Strays;

/// Kusto's own limit.
pub(super) const MOST_COLUMNS: usize = 10_000;

pub(super) type Names = IndexSet<String, foldhash::fast::RandomState>;

#[derive(Clone, Copy, Debug)]
pub(super) enum Cell<'a> {
    /// Text that may stand for a value of any type.
    Text(&'a str),
    /// The contents of a JSON string.
    String(&'a str),
    /// Any other JSON value, as written.
    Json(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spelling {
    Plain,
    /// With each quote written twice.
    DoubledQuotes,
    Backslashes,
    /// With `\xNN` for a byte, as Zeek writes.
    HexEscapes,
    /// With a backslash before a bar, as in a CEF header.
    EscapedBars,
    /// Several lines, which may end in carriage returns.
    Lines,
    /// In its quotes.
    JsonString,
    /// A JSON string that is read like a cell of a CSV file.
    JsonText,
    Json,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub row: u32,
    pub start: u32,
    pub end: u32,
    pub spelling: Spelling,
}

impl Slot {
    #[inline]
    pub fn new(row: usize, start: usize, end: usize, spelling: Spelling) -> Slot {
        Slot { row: row as u32, start: start as u32, end: end as u32, spelling }
    }

    /// `scratch` holds the text where it has escapes.
    #[inline]
    pub fn cell<'s>(self, text: &'s str, scratch: &'s mut String) -> Cell<'s> {
        let written = &text[self.start as usize..self.end as usize];
        match self.spelling {
            Spelling::Plain => Cell::Text(written),
            Spelling::DoubledQuotes => Cell::Text(undouble(written, scratch)),
            Spelling::Backslashes => Cell::Text(unescape(written, "tnr\\", scratch)),
            Spelling::HexEscapes => Cell::Text(unescape_hex(written, scratch)),
            Spelling::EscapedBars => Cell::Text(unescape(written, "|\\", scratch)),
            Spelling::Lines => Cell::Text(with_line_feeds(written, scratch)),
            Spelling::JsonString => Cell::String(unquote(written, scratch)),
            Spelling::JsonText => Cell::Text(unquote(written, scratch)),
            Spelling::Json => Cell::Json(written),
        }
    }
}

impl<'a> Cell<'a> {
    #[inline]
    pub fn text(self) -> &'a str {
        let (Cell::Text(text) | Cell::String(text) | Cell::Json(text)) = self;
        text
    }
}

#[derive(Default)]
pub(super) struct Grid<'a> {
    pub text: &'a str,
    pub rows: usize,
    /// Per column, the cells that hold something, in row order.
    pub columns: Vec<Vec<Slot>>,
    /// The columns' names, where the records name them.
    pub keys: Option<Names>,
    /// Whether a row without a cell has an empty string, and not a missing one.
    pub gaps_are_empty: bool,
    pub strays: Vec<Strays>,
}

/// The columns whose cells a pass needs. As a slice, it has those that are known before the text is split.
#[derive(Clone, Default)]
pub(super) struct Wanted {
    pub places: Vec<bool>,
    /// Of the columns that records name. `None` is all of them.
    pub keys: Option<Names>,
}

impl Wanted {
    pub fn has_key(&self, key: &str) -> bool {
        self.keys.as_ref().is_none_or(|keys| keys.contains(key))
    }
}

impl Deref for Wanted {
    type Target = [bool];

    fn deref(&self) -> &[bool] {
        &self.places
    }
}

pub(super) fn too_many_columns(at: usize) -> Flaw {
    Flaw::new(at, format!("there are more than {MOST_COLUMNS} columns"))
        .hint("read it with format='txt', and take what you need from `Line`")
}

fn undouble<'s>(written: &'s str, scratch: &'s mut String) -> &'s str {
    if memchr::memchr(b'"', written.as_bytes()).is_none() {
        return written;
    }
    const ONES: u64 = u64::MAX / 255;
    let (mut bytes, mut rest) = (std::mem::take(scratch).into_bytes(), written.as_bytes());
    bytes.resize(written.len(), 0);
    let mut length = 0;
    // Quotes come too thickly in JSON for a search per quote to pay. Each step takes eight bytes, or up to a quote.
    while let Some(word) = rest.first_chunk::<8>() {
        bytes[length..length + 8].copy_from_slice(word);
        let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(b'"'));
        let quotes = differences.wrapping_sub(ONES) & !differences & ONES << 7;
        let (before, is_quote) = (quotes.trailing_zeros() as usize / 8, usize::from(quotes != 0));
        (length, rest) = (length + before + is_quote, rest.get(before + 2 * is_quote..).unwrap_or_default());
    }
    bytes.truncate(length);
    while let [byte, after @ ..] = rest {
        bytes.push(*byte);
        rest = after.get(usize::from(*byte == b'"')..).unwrap_or_default();
    }
    *scratch = String::from_utf8(bytes).unwrap_or_default();
    scratch
}

/// A backslash escapes the characters in `escapes`. Before any other, it stands for itself.
pub(super) fn unescape<'s>(written: &'s str, escapes: &str, scratch: &'s mut String) -> &'s str {
    if memchr::memchr(b'\\', written.as_bytes()).is_none() {
        return written;
    }
    scratch.clear();
    let mut chars = written.chars();
    while let Some(c) = chars.next() {
        match (c == '\\').then(|| chars.next()).flatten() {
            None => scratch.push(c),
            Some(other) if !escapes.contains(other) => scratch.extend([c, other]),
            Some('t') => scratch.push('\t'),
            Some('n') => scratch.push('\n'),
            Some('r') => scratch.push('\r'),
            Some(other) => scratch.push(other),
        }
    }
    scratch
}

/// Escaped bytes that are not UTF-8 stay as they are written, since a string cannot hold them.
pub(super) fn unescape_hex<'s>(written: &'s str, scratch: &'s mut String) -> &'s str {
    if memchr::memchr(b'\\', written.as_bytes()).is_none() {
        return written;
    }
    scratch.clear();
    let mut rest = written;
    while let Some(at) = rest.find('\\') {
        scratch.push_str(&rest[..at]);
        rest = &rest[at..];
        let (c, length) = escaped_char(rest).unwrap_or(('\\', if rest.starts_with(r"\\") { 2 } else { 1 }));
        scratch.push(c);
        rest = &rest[length..];
    }
    scratch.push_str(rest);
    scratch
}

/// The character that one to four `\xNN` spell at the start of `text`, and their length.
fn escaped_char(text: &str) -> Option<(char, usize)> {
    let mut bytes = [0; 4];
    for (index, escape) in text.as_bytes().chunks(4).take(4).enumerate() {
        hex::decode_to_slice(escape.strip_prefix(br"\x")?, &mut bytes[index..=index]).ok()?;
        if let Ok(decoded) = str::from_utf8(&bytes[..=index]) {
            return Some((decoded.chars().next()?, 4 * (index + 1)));
        }
    }
    None
}

fn with_line_feeds<'s>(written: &str, scratch: &'s mut String) -> &'s str {
    scratch.clear();
    for (index, part) in written.split('\r').enumerate() {
        if index > 0 && !part.starts_with('\n') {
            scratch.push('\n');
        }
        scratch.push_str(part);
    }
    scratch
}

/// `written` is a JSON string that the splitter has checked.
fn unquote<'s>(written: &'s str, scratch: &'s mut String) -> &'s str {
    let inside = &written[1..written.len() - 1];
    if memchr::memchr(b'\\', inside.as_bytes()).is_none() {
        return inside;
    }
    scratch.clear();
    scratch.push_str(Jiter::new(written.as_bytes()).next_str().unwrap_or(inside));
    scratch
}
