//! Finds constant text in a column, with one SIMD search over many rows' bytes at a time.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::memmem::Finder;
use polars_arrow::array::Utf8Array;
use polars_arrow::bitmap::{Bitmap, MutableBitmap};

use crate::error::{Error, Result};
use crate::functions::Context;
use crate::keys::{ABSENT, Interner};
use crate::types::{Column, Layout, pack_bits, same_bytes, set_rows, vectorized};

/// Rows are lower-cased and searched in blocks that stay in the nearest cache.
const BLOCK_BYTES: i64 = 16 << 10;

/// Where in a text an occurrence counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Anywhere,
    Whole,
    Start,
    End,
    Term,
    TermStart,
    TermEnd,
}

impl Place {
    pub fn occurs(self, text: &[u8], sought: &[u8]) -> bool {
        match self {
            Place::Whole => text == sought,
            Place::Start => text.starts_with(sought),
            Place::End => text.ends_with(sought),
            _ => self.occurs_within(text, &Finder::new(sought)),
        }
    }

    fn occurs_within(self, text: &[u8], finder: &Finder) -> bool {
        let mut from = 0;
        while let Some(start) = text.get(from..).and_then(|rest| finder.find(rest)).map(|at| from + at) {
            if self.accepts(text, start..start + finder.needle().len()) {
                return true;
            }
            from = start + 1;
        }
        false
    }

    #[inline]
    fn accepts(self, text: &[u8], found: Range<usize>) -> bool {
        match self {
            _ if found.is_empty() => true,
            Place::Term => is_term_edge(text, found.start) && is_term_edge(text, found.end),
            Place::TermStart => is_term_edge(text, found.start),
            Place::TermEnd => is_term_edge(text, found.end),
            _ => true,
        }
    }
}

/// Whether `at` is anywhere but between two letters or digits.
#[inline]
fn is_term_edge(text: &[u8], at: usize) -> bool {
    let (Some(&before), Some(&after)) = (text.get(at.wrapping_sub(1)), text.get(at)) else { return true };
    if before.is_ascii() && after.is_ascii() {
        return !(before.is_ascii_alphanumeric() && after.is_ascii_alphanumeric());
    }
    let before =
        text[at.saturating_sub(4)..at].utf8_chunks().last().and_then(|run| run.valid().chars().next_back());
    let after =
        text[at..text.len().min(at + 4)].utf8_chunks().next().and_then(|run| run.valid().chars().next());
    !(before.is_some_and(char::is_alphanumeric) && after.is_some_and(char::is_alphanumeric))
}

pub struct Search {
    sought: Sought,
    place: Place,
    ignores_case: bool,
}

enum Sought {
    One(Box<Finder<'static>>),
    /// The first automaton finds a candidate fast; the second lists every occurrence in its row.
    Many(AhoCorasick, AhoCorasick),
    Set(Box<Interner>),
}

impl Search {
    pub fn one(sought: &str, place: Place, ignores_case: bool) -> Search {
        let sought = if ignores_case { sought.to_ascii_lowercase() } else { sought.to_owned() };
        let ignores_case = ignores_case && sought.contains(|c: char| c.is_ascii_alphabetic());
        Search { sought: Sought::One(Box::new(Finder::new(&sought).into_owned())), place, ignores_case }
    }

    /// Finds any of several texts.
    pub fn new(sought: &[String], place: Place, ignores_case: bool) -> Result<Search> {
        let folded =
            || sought.iter().map(|text| if ignores_case { text.to_ascii_lowercase() } else { text.clone() });
        let automaton = |kind| {
            let built = AhoCorasick::builder().match_kind(kind).build(folded());
            built.map_err(|_| Error::execution("the list of texts to search for is too large"))
        };
        let sought = match sought {
            [only] => return Ok(Search::one(only, place, ignores_case)),
            _ if place == Place::Whole => {
                let mut set = Box::<Interner>::default();
                folded().for_each(|text| _ = set.intern(text.as_bytes(), 0..text.len()));
                Sought::Set(set)
            }
            _ if sought.iter().any(String::is_empty) => return Ok(Search::one("", place, false)),
            _ => Sought::Many(automaton(MatchKind::LeftmostFirst)?, automaton(MatchKind::Standard)?),
        };
        Ok(Search { sought, place, ignores_case })
    }

    pub fn column(&self, column: &Column, context: &Context) -> Result<Column> {
        let mut scratch = Vec::new();
        if let Sought::One(finder) = &self.sought
            && (matches!(self.place, Place::Whole | Place::Start | Place::End) || finder.needle().is_empty())
        {
            return self.edges(column, finder.needle(), context);
        }
        let is_sparse =
            matches!(column.layout(), Layout::Coded { codes, .. } if codes.len() < column.values().len() / 4);
        match column.texts() {
            Some(texts) if !is_sparse && !matches!(self.sought, Sought::Set(_)) => {
                let found = pack_bits(&self.scan(texts, &mut scratch), |found| found);
                Ok(Column::from_bits(column.spread(&found), None))
            }
            _ => test_rows(column, context, |text| self.matches(self.fold(text.as_bytes(), &mut scratch))),
        }
    }

    /// The first of several texts, in their own order, that `folded` holds. The outer `None` is for a search
    /// that does not keep them apart.
    pub fn first_item(&self, folded: &[u8]) -> Option<Option<usize>> {
        let Sought::Many(_, all) = &self.sought else { return None };
        let found = all.find_overlapping_iter(folded).filter(|it| self.place.accepts(folded, it.range()));
        Some(found.map(|found| found.pattern().as_usize()).min())
    }

    /// Most texts differ from the one sought in their length or in one byte, which is found without a branch.
    fn edges(&self, column: &Column, sought: &[u8], context: &Context) -> Result<Column> {
        let test =
            |column: &Column| test_rows(column, context, |text| self.matches_edge(text.as_bytes(), sought));
        let (Some(texts), Layout::Flat, Some(&last)) = (column.texts(), column.layout(), sought.last())
        else {
            return test(column);
        };
        let (bytes, is_whole, length) = (texts.values().as_slice(), self.place == Place::Whole, sought.len());
        let may_match = |bounds: &[i64]| {
            let (start, end) = (bounds[0] as usize, bounds[1] as usize);
            let at = if self.place == Place::Start { start + length } else { end }.wrapping_sub(1);
            // This bit is all that case changes.
            (!is_whole | (end - start == length))
                & bytes.get(at).is_some_and(|byte| (byte ^ last) & !0x20 == 0)
        };
        let candidates = Vec::from_iter(texts.offsets().windows(2).map(may_match));
        verified(column, &pack_bits(&candidates, |is_candidate| is_candidate), test)
    }

    #[inline]
    fn matches_edge(&self, text: &[u8], sought: &[u8]) -> bool {
        let part = match self.place {
            Place::Whole => Some(text),
            Place::End => text.get(text.len().wrapping_sub(sought.len())..),
            _ => text.get(..sought.len()),
        };
        part.is_some_and(|part| {
            if self.ignores_case { part.eq_ignore_ascii_case(sought) } else { same_bytes(part, sought) }
        })
    }

    #[inline]
    fn fold<'a>(&self, text: &'a [u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
        if !self.ignores_case {
            return text;
        }
        scratch.resize(text.len(), 0);
        vectorized(
            #[inline(always)]
            || {
                scratch.iter_mut().zip(text).for_each(|(folded, byte)| *folded = byte.to_ascii_lowercase());
            },
        );
        scratch
    }

    fn matches(&self, folded: &[u8]) -> bool {
        match &self.sought {
            Sought::One(finder) => self.place.occurs_within(folded, finder),
            Sought::Many(_, all) => {
                all.find_overlapping_iter(folded).any(|found| self.place.accepts(folded, found.range()))
            }
            Sought::Set(set) => set.find(folded, 0..folded.len()) != ABSENT,
        }
    }

    #[inline]
    fn candidate(&self, folded: &[u8]) -> Option<Range<usize>> {
        match &self.sought {
            Sought::One(finder) => finder.find(folded).map(|start| start..start + finder.needle().len()),
            Sought::Many(first, _) => first.find(folded).map(|found| found.range()),
            Sought::Set(_) => None,
        }
    }

    fn scan(&self, texts: &Utf8Array<i64>, scratch: &mut Vec<u8>) -> Vec<bool> {
        let offsets = texts.offsets().as_slice();
        let mut found = vec![false; texts.len()];
        let mut first = 0;
        while first < texts.len() {
            let base = offsets[first];
            let ahead = &offsets[first + 1..texts.len().min(first + 4096)];
            let end = first + 1 + ahead.partition_point(|offset| offset - base < BLOCK_BYTES);
            let block = self.fold(&texts.values()[base as usize..offsets[end] as usize], scratch);
            let bound = |row: usize| (offsets[row] - base) as usize;
            let mut row = first;
            while let Some(candidate) = self.candidate(&block[bound(row)..]) {
                let start = bound(row) + candidate.start;
                while bound(row + 1) <= start {
                    row += 1;
                }
                let (text, start) = (&block[bound(row)..bound(row + 1)], start - bound(row));
                let within = start..start + candidate.len();
                found[row] =
                    (within.end <= text.len() && self.place.accepts(text, within)) || self.matches(text);
                row += 1;
            }
            first = end;
        }
        found
    }
}

/// Tests only the rows that are `candidates`. The others fail.
pub fn verified(
    column: &Column,
    candidates: &Bitmap,
    test: impl FnOnce(&Column) -> Result<Column>,
) -> Result<Column> {
    let (rows, mut found) = (set_rows(candidates), MutableBitmap::from_len_zeroed(column.len()));
    set_rows(&test(&column.take(&rows))?.truth())
        .iter()
        .for_each(|&hit| found.set(rows[hit as usize] as usize, true));
    Ok(Column::from_bits(found.freeze(), None))
}

/// Tests each row of a string column.
#[inline]
pub fn test_rows(column: &Column, context: &Context, mut test: impl FnMut(&str) -> bool) -> Result<Column> {
    let texts = column.texts().ok_or_else(|| Error::internal("a search of something other than text"))?;
    let mut found = Vec::with_capacity(column.len());
    for start in (0..column.len()).step_by(1024) {
        context.control.check()?;
        found.extend((start..column.len().min(start + 1024)).map(|row| test(texts.value(column.slot(row)))));
    }
    Ok(Column::from_bits(pack_bits(&found, |found| found), None))
}
