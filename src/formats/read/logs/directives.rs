//! Follows the `#` lines of a Zeek or W3C log, which say how the lines below them are read.

use std::sync::Arc;

use super::{filled_lines, padding};
use crate::formats::read::input::{Chunk, Flaw, Input, line_end, utf8};
use crate::formats::read::text_file::{Records, Section, Sectioner};

/// What the directives so far have said.
pub(super) trait Directives: Records + Clone {
    /// Takes in a line that starts with `#`. The error is a message.
    fn apply(&mut self, line: &str) -> Result<(), String>;

    /// As [`Directives::apply`], for the line that starts `at`.
    fn apply_at(&mut self, at: usize, line: &[u8]) -> Result<(), Flaw> {
        let line = utf8(line).map_err(|flaw| Flaw { at, ..flaw })?;
        self.apply(line).map_err(|message| Flaw::new(at, message).hint(super::SAY_LINES))
    }
}

/// The `#` lines that come first from `start` on, each with its position.
pub(super) fn leading(head: &[u8], start: usize) -> impl Iterator<Item = (usize, &[u8])> {
    let lines = filled_lines(&head[start..], line_end(head)).map(move |(at, line)| (start + at, line));
    lines.take_while(|(_, line)| line.starts_with(b"#"))
}

/// Makes a section of each run of lines between directives.
pub(super) fn sectioner<'a>(first: &impl Directives, input: &'a Input) -> Sectioner<'a> {
    let mut current = Arc::new(first.clone());
    Box::new(move |chunk: &Chunk| {
        let (text, mut sections, mut start) = (&chunk.bytes[..], Vec::new(), 0);
        loop {
            let directive = next_directive(text, start);
            let range = start..directive.unwrap_or(text.len());
            if padding(&text[range.clone()]) < range.len() {
                sections.push(Section { range, records: current.clone(), gave_notice: false });
            }
            let Some(at) = directive else { return Ok(sections) };
            start = memchr::memchr2(b'\r', b'\n', &text[at..]).map_or(text.len(), |length| at + length);
            let applied = Arc::make_mut(&mut current).apply_at(at, &text[at..start]);
            applied.map_err(|flaw| input.locate(chunk, flaw))?;
        }
    })
}

fn next_directive(text: &[u8], start: usize) -> Option<usize> {
    let starts_line = |&at: &usize| {
        let mut before = &text[..at];
        while let [rest @ .., 0] | [rest @ .., 0xef, 0xbb, 0xbf] = before {
            before = rest;
        }
        matches!(before, [] | [.., b'\r' | b'\n'])
    };
    memchr::memchr_iter(b'#', &text[start..]).map(|at| start + at).find(starts_line)
}
