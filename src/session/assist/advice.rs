//! Better words for a failed script, where they depend on the text around the error or on earlier cells.

use crate::error::{Error, ErrorKind, SourceText, Span};
use crate::parser::{Expected, Scope, context_at_end};
use crate::runtime::lock;
use crate::session::Session;

/// A path with more spaces than this is not recognised.
const MOST_WORDS: usize = 6;

impl Session {
    /// `error` already points into `source`.
    pub(in crate::session) fn advised(&self, error: Error, source: &SourceText) -> Error {
        let unknown = unknown_name(&error);
        if let Some(name) = unknown.filter(|name| lock(&self.kept).has_lapsed(name, source)) {
            let hint = format!(
                "`let {name}` was in a cell that also had a query or a command, so it ended with that cell; \
                 run it in a cell of its own to keep it"
            );
            return error.hint(hint);
        }
        let may_be_path = unknown.is_some() || error.kind() == ErrorKind::Parse;
        let Some(span) = error.span().filter(|_| may_be_path).and_then(|span| bare_path(source, span.start))
        else {
            return error;
        };
        let path = &source[span.start..span.end];
        let verbatim = if path.contains('\\') { "@" } else { "" };
        let error = Error::new(error.kind(), "a path needs quotes").at(span);
        error.hint(format!("write {verbatim}'{path}'")).in_source(source)
    }
}

fn unknown_name(error: &Error) -> Option<&str> {
    let starts = ["no table `", "no column `", "no function `", "nothing is named `"];
    starts.into_iter().find_map(|start| error.message().strip_prefix(start))?.strip_suffix('`')
}

/// The text around `offset`, if it looks like a path and starts where the parser expects one.
fn bare_path(text: &str, offset: usize) -> Option<Span> {
    let (before, after) = text.split_at_checked(offset)?;
    let argument = before.rfind(['(', '[', ',', ';', '\n']).map_or(0, |at| at + 1);
    let word_starts = before[argument..].match_indices(' ').map(|(at, _)| argument + at + 1);
    let mut starts = [argument].into_iter().chain(word_starts).filter(|&at| !text[at..].starts_with(' '));
    let start = starts.by_ref().take(MOST_WORDS).find(|&at| expects_path(&text[..at]))?;
    let ends = [after.find([')', ']', ',', ';', '|', '<', '\n']), after.find(" with"), after.find(" //")];
    let path = text[start..offset + ends.into_iter().flatten().min().unwrap_or(after.len())].trim_end();
    let is_path = path.contains(['.', '/', '\\']) && !path.contains(['\'', '"', '‘', '“', '`', '(', '=']);
    is_path.then(|| Span::new(start, start + path.len()))
}

fn expects_path(before: &str) -> bool {
    let context = context_at_end(before);
    let innermost = context.scopes.iter().find(|scope| matches!(scope, Scope::Path | Scope::Argument { .. }));
    context.expected.contains(&Expected::Operand)
        && innermost.is_some_and(|scope| match scope {
            Scope::Argument { function, is_named, .. } => function == "file" && !is_named,
            _ => true,
        })
}
