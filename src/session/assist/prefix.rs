//! The unfinished word, bracketed name or string that ends at the cursor.

use std::ops::Range;

use crate::parser::ast::ExprKind;
use crate::parser::{OPERATOR_KEYWORDS, TokenKind, parse_expression, tokenize};
use crate::types::quote_string;

pub(super) struct Prefix {
    /// The bytes that a completion replaces.
    pub span: Range<usize>,
    /// Without quotes and escapes.
    pub text: String,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Word,
    /// `['Sign`.
    Bracketed(Quote),
    String(Quote),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Quote {
    pub mark: char,
    pub is_verbatim: bool,
}

impl Quote {
    /// What goes between the marks. `None` for a text that such a string cannot hold.
    pub fn escape(self, text: &str) -> Option<String> {
        let mark = self.mark;
        if self.is_verbatim {
            return (!text.contains(char::is_control)).then(|| text.replace(mark, &format!("{mark}{mark}")));
        }
        let literal = quote_string(text);
        let content = &literal[1..literal.len() - 1];
        Some(if mark == '"' { content.replace('"', "\\\"") } else { content.to_owned() })
    }

    pub fn bracket(self, name: &str) -> Option<String> {
        Some(format!(
            "[{0}{1}{2}{1}]",
            if self.is_verbatim { "@" } else { "" },
            self.mark,
            self.escape(name)?
        ))
    }
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl Prefix {
    /// `None` in a comment, and at the end of a literal.
    pub fn at(text: &str, cursor: usize) -> Option<Prefix> {
        let before = &text[..cursor];
        let Some(last) = tokenize(before).last().filter(|token| token.span.end == cursor) else {
            return Some(Prefix::word(before, cursor));
        };
        let start = last.span.start;
        match last.kind {
            TokenKind::UnclosedString => {
                let mark = last
                    .text
                    .chars()
                    .find(|c| !matches!(c, 'h' | 'H' | '@'))
                    .filter(|c| "'\"".contains(*c))?;
                let content = string_value(&format!("{}{mark}", last.text))?;
                let quote = Quote { mark, is_verbatim: last.text.split(mark).next()?.contains('@') };
                Some(match opening_bracket(&before[..start]) {
                    Some(bracket) => Prefix::bracketed(text, bracket..cursor, content, quote),
                    None => Prefix { span: start..cursor, text: content, form: Form::String(quote) },
                })
            }
            TokenKind::Symbol if let Some(bracket) = opening_bracket(before) => Some(Prefix::bracketed(
                text,
                bracket..cursor,
                String::new(),
                Quote { mark: '\'', is_verbatim: false },
            )),
            TokenKind::Word | TokenKind::Symbol => {
                let is_word = last.kind == TokenKind::Word
                    || matches!(last.text, "!" | "in~" | "!in~")
                    || last.text.ends_with(is_word_char);
                Some(Prefix::word(
                    before,
                    hyphenated_start(before).unwrap_or(if is_word { start } else { cursor }),
                ))
            }
            _ => None,
        }
    }

    fn word(before: &str, start: usize) -> Prefix {
        Prefix { span: start..before.len(), text: before[start..].to_owned(), form: Form::Word }
    }

    /// An editor may have closed the quote and the bracket already.
    fn bracketed(text: &str, span: Range<usize>, content: String, quote: Quote) -> Prefix {
        let rest = text[span.end..].strip_prefix(quote.mark).unwrap_or(&text[span.end..]);
        let end = text.len() - rest.strip_prefix(']').unwrap_or(rest).len();
        Prefix { span: span.start..end, text: content, form: Form::Bracketed(quote) }
    }
}

pub(super) fn string_value(literal: &str) -> Option<String> {
    match &parse_expression(literal).ok()?.kind {
        ExprKind::Literal(value) => Some(value.value().as_str().to_owned()),
        _ => None,
    }
}

/// Where a final `[` is, if it opens a name and not an index or a table's cells.
fn opening_bracket(before: &str) -> Option<usize> {
    let rest = before.strip_suffix('[')?;
    let is_index =
        rest.ends_with(|c| is_word_char(c) || c == ']') || rest.trim_end_matches(' ').ends_with(')');
    (!is_index).then_some(rest.len())
}

/// Where a command or a hyphenated operator starts. The lexer takes `.set-or` and `mv-ex` for several tokens.
fn hyphenated_start(before: &str) -> Option<usize> {
    let rest = before.trim_end_matches(|c| is_word_char(c) || c == '-');
    let word = &before[rest.len()..];
    match rest.strip_suffix('.') {
        Some(rest) if rest.chars().next_back().is_none_or(|c| c.is_whitespace() || c == ';') => {
            Some(rest.len())
        }
        _ => OPERATOR_KEYWORDS.iter().any(|keyword| keyword.starts_with(word)).then_some(rest.len()),
    }
    .filter(|start| *start < before.len() && !rest.ends_with(['!', '$']))
}
