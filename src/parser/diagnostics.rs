//! Syntax errors' messages, with hints for habits from SQL and other languages.

use super::keywords::{LIST_OPERATORS, OPERATOR_KEYWORDS, STRING_OPERATORS};
use super::lexer::{Quoting, TokenKind};
use super::state::{Parser, closing};
use crate::error::Error;

impl Parser<'_> {
    /// The error for a current token that is not `wanted`.
    pub fn expected(&mut self, wanted: &str) -> Error {
        let token = self.token;
        self.stop_offering();
        self.errors.ended_early |= self.errors.list.is_empty() && self.at_end();
        if let Some(open) = self.open_brackets.last()
            && (self.at_end()
                || self.at(";") && open.text != "{" && wanted.ends_with(&format!("{}`", closing(open.text))))
        {
            return Error::parse(format!("this `{}` is never closed", open.text))
                .at(open.span)
                .hint(format!("add the matching `{}`", closing(open.text)));
        }
        match token.kind {
            TokenKind::End => Error::parse(format!("expected {wanted}, but the query ends here"))
                .at(self.span_from(self.consumed)),
            TokenKind::UnclosedString => self.unclosed_string(),
            _ => {
                let error = Error::parse(format!("expected {wanted}, found `{}`", shortened(token.text)));
                self.with_advice(error.at(token.span))
            }
        }
    }

    /// The error for what follows a `|`.
    pub fn unknown_operator(&mut self) -> Error {
        if self.token.kind != TokenKind::Word {
            return self.expected("an operator such as `where`");
        }
        let word = self.hyphenated_word();
        let error = Error::parse(format!("no operator `{}`", shortened(&word.text))).at(word.span);
        match operator_advice(&word.text.to_lowercase()) {
            Some(advice) => error.hint(advice),
            None if OPERATOR_KEYWORDS.contains(&word.text.as_str()) => {
                Error::parse(format!("`{}` starts a query, so it cannot follow `|`", word.text)).at(word.span)
            }
            None => error.suggest(&word.text, OPERATOR_KEYWORDS.iter().copied()),
        }
    }

    fn unclosed_string(&mut self) -> Error {
        let error = Error::parse("this string is never closed").at(self.token.span);
        let Some(quoting) = Quoting::of(self.token.text) else { return error };
        let quote = quoting.quote;
        self.errors.ended_early |= self.errors.list.is_empty() && quoting.is_multi_line();
        if self.token.text.contains(&format!("\\{quote}")) && !quoting.is_verbatim {
            error.hint(format!(
                "a backslash escapes the quote after it; write paths as @{quote}C:\\dir\\{quote}"
            ))
        } else {
            error.hint(format!("add the closing {quote}"))
        }
    }

    fn with_advice(&self, error: Error) -> Error {
        let found = self.token.text;
        if let Some(advice) = token_advice(found) {
            return error.hint(advice);
        }
        if let (Some(open), ")" | "]" | "}") = (self.open_brackets.last(), found)
            && closing(open.text) != found
        {
            return error.hint(format!("a `{}` is still open", open.text));
        }
        if found == "." && self.rest()[1..].starts_with(|c: char| c.is_ascii_digit()) {
            return error.hint("a number starts with a digit, as in `0.5`");
        }
        if found == "let" {
            return error.hint("end the statement before it with `;`");
        }
        if OPERATOR_KEYWORDS.contains(&found) && found != "as" {
            return error.hint(format!("put `|` before `{found}`, or `;` if it starts a new query"));
        }
        // A tie goes to the earlier word, and `dsc` is as close to `asc` as to `desc`.
        let words = ["and", "or", "between", "by", "on", "desc", "asc", "with", "matches"];
        let operators = STRING_OPERATORS.iter().chain(LIST_OPERATORS).chain(&words).copied();
        match self.token.kind {
            TokenKind::Word if !operators.clone().any(|word| word == found) => {
                error.suggest(found, operators)
            }
            _ => error,
        }
    }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

fn token_advice(found: &str) -> Option<&'static str> {
    Some(match found.to_lowercase().as_str() {
        "=" => "use `==` to compare",
        "&&" | "&" => "use `and`",
        "||" => "use `or`",
        "“" | "”" | "‘" | "’" | "„" => "this is a curly quote; use a straight one, ' or \"",
        "–" | "—" | "−" => "this is a typographic dash; use `-`",
        "`" => "write a name with spaces as ['my name']",
        "#" => "a comment starts with `//`",
        "^" => "use `pow(x, y)`",
        "?" => "use `iff(condition, a, b)`",
        "not" => "use `!in`, `!has`, `!contains` and so on, or `not(...)`",
        "is" => "use `isnull(x)`, `isnotnull(x)` or `isempty(x)`",
        "as" => "name a column with `Name = expression`",
        "descending" => "use `desc`",
        "ascending" => "use `asc`",
        "from" => "a query starts with its table: `Table | where ... | project ...`",
        "group" => return operator_advice("group"),
        "!=" | "!~" => return None,
        negation if negation.starts_with('!') => "use `not(...)`",
        _ => return None,
    })
}

fn operator_advice(word: &str) -> Option<&'static str> {
    Some(match word {
        "select" | "fields" | "table" => "use `project` to choose columns",
        "group" | "groupby" | "stats" => "use `summarize ... by ...` to group rows",
        "having" => "use `where`",
        "orderby" => "use `order by`",
        "head" => "use `take`",
        "eval" => "use `extend`",
        "rename" => "use `project-rename New = Old`",
        "drop" => "use `project-away`",
        "dedup" | "unique" => "use `distinct`",
        _ => return None,
    })
}
