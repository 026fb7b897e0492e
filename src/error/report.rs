//! An error as text: its message, the line that it points at, and the calls that led there.

use std::borrow::Cow;
use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::{CallSite, Error, SourceText, Span};

/// A function that calls itself has hundreds.
const MAX_CALLS_SHOWN: usize = 8;
const MAX_OTHERS_SHOWN: usize = 9;

#[derive(Clone, Copy)]
pub(super) struct Place<'e> {
    pub source: &'e SourceText,
    pub span: Span,
}

impl CallSite {
    pub(super) fn place(&self) -> Place<'_> {
        Place { source: &self.caller, span: self.span }
    }
}

impl Place<'_> {
    pub fn position(self) -> Option<(usize, usize)> {
        self.source.get(..self.span.start).map(line_and_column)
    }

    /// The line, numbered, with carets under the span. Long parts are cut.
    fn excerpt(self) -> Option<String> {
        const CONTEXT: usize = 70;
        let Place { source, span } = self;
        let before = source.get(..span.start)?.rsplit('\n').next()?;
        let rest = source.get(span.start..)?.lines().next().unwrap_or("");
        let (marked, after) =
            rest.split_at_checked(span.end.saturating_sub(span.start)).unwrap_or((rest, ""));
        let head = |text: &str| match text.char_indices().nth(CONTEXT) {
            Some((cut, _)) => format!("{}…", &text[..cut]),
            None => text.to_owned(),
        };
        let before = match before.char_indices().nth_back(CONTEXT) {
            Some((cut, _)) => format!("…{}", &before[cut..]),
            None => before.to_owned(),
        };
        let [before, marked, after] =
            [before, head(marked), head(after)].map(|part| inert(&part.replace('\t', "    ")).into_owned());
        let (line, _) = self.position()?;
        let margin = " ".repeat(line.to_string().len());
        let carets = " ".repeat(before.width()) + &"^".repeat(marked.width().max(1));
        Some(format!("\n{margin} |\n{line} | {before}{marked}{after}\n{margin} | {carets}"))
    }

    /// The stored functions around this place, from the inside out, and then the query's own call.
    fn write_calls(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calls: Vec<&CallSite> = self.source.calls().collect();
        let (Some(innermost), Some(outermost)) = (calls.first(), calls.last()) else { return Ok(()) };
        write!(f, "\n  in the stored function `{}`", inert(&innermost.function))?;
        for (call, around) in calls.iter().zip(&calls[1..]).take(MAX_CALLS_SHOWN) {
            let (line, _) = call.place().position().unwrap_or((1, 1));
            write!(f, "\n  called from line {line} of `{}`", inert(&around.function))?;
        }
        if let Some(more @ 1..) = calls.len().checked_sub(MAX_CALLS_SHOWN + 1) {
            write!(f, "\n  and {more} more calls")?;
        }
        write!(f, "\n  called from the query:{}", outermost.place().excerpt().unwrap_or_default())
    }
}

/// The whole report, safe to print on a terminal.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}", inert(self.message()))?;
        let mut hints = self.hint_text().unwrap_or("").lines().map(inert);
        if let Some(excerpt) = self.place().and_then(Place::excerpt) {
            f.write_str(&excerpt)?;
            hints.next().map_or(Ok(()), |hint| write!(f, " {hint}"))?;
        }
        hints.try_for_each(|hint| write!(f, "\n  {hint}"))?;
        self.place().map_or(Ok(()), |place| place.write_calls(f))?;
        let others = &self.0.others;
        others.iter().take(MAX_OTHERS_SHOWN).try_for_each(|other| write!(f, "\n\n{other}"))?;
        if others.len() > MAX_OTHERS_SHOWN { f.write_str("\n\nand more") } else { Ok(()) }
    }
}

/// Of the character that follows this text, both counted from 1.
pub fn line_and_column(before: &str) -> (usize, usize) {
    let line = before.rsplit('\n').next().unwrap_or(before);
    (before.matches('\n').count() + 1, line.chars().count() + 1)
}

/// Spells out the characters that a terminal would act on, or that reorder the text around them.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_active(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    Cow::Owned(safe)
}
