//! Names: plain, bracketed and wildcarded, and the `name =` before an expression.

use super::ast::{Expr, ExprKind, Name, NamePattern, Named};
use super::completion::Expected;
use super::lexer::{Token, TokenKind, is_word_char, length_while};
use super::state::Parser;
use crate::error::Result;

impl<'a> Parser<'a> {
    /// `Name` or `['any text']`.
    pub fn name(&mut self) -> Result<Name> {
        if self.token.kind == TokenKind::Word {
            return Ok(self.take_token());
        }
        if !self.at("[") {
            return Err(self.expected("a name"));
        }
        let start = self.start();
        let text = self.enclosed("[", |parser| {
            parser.string().map_err(|error| match parser.token.kind {
                TokenKind::Word => error.hint("a bracketed name needs quotes: ['my name']"),
                _ => error,
            })
        })?;
        Ok(Name { text, span: self.span_from(start) })
    }

    pub fn name_expression(&mut self) -> Result<Expr> {
        self.name().map(|name| Expr { kind: ExprKind::Name(name.text), span: name.span })
    }

    /// A name that refers to an existing column, table or the like.
    pub fn name_of(&mut self, expected: Expected) -> Result<Name> {
        self.offer(expected);
        self.name()
    }

    pub fn column_name(&mut self) -> Result<Name> {
        self.name_of(Expected::Column)
    }

    pub fn column_expression(&mut self) -> Result<Expr> {
        self.offer(Expected::Column);
        self.name_expression()
    }

    /// The token after the name that starts at `token`, if one does.
    pub fn after_name(&self, token: Token) -> Option<Token<'a>> {
        if token.kind == TokenKind::Word {
            return Some(self.after(token));
        }
        let text =
            (token.text == "[").then(|| self.after(token)).filter(|text| text.kind == TokenKind::String)?;
        let close = self.after(text);
        (close.text == "]").then(|| self.after(close))
    }

    pub fn is_name_before(&self, token: Token, follower: &str) -> bool {
        self.after_name(token).is_some_and(|next| next.text == follower)
    }

    /// Words joined by hyphens, with no space between.
    pub fn hyphenated_word(&mut self) -> Name {
        self.take_text(length_while(self.rest(), |c| is_word_char(c) || matches!(c, '-' | '$')))
    }

    /// A run of word characters with at least one `*` in it.
    pub fn wildcard(&mut self) -> Option<Name> {
        let length = length_while(self.rest(), |c| is_word_char(c) || c == '*');
        self.rest()[..length].contains('*').then(|| self.take_text(length))
    }

    pub fn name_pattern(&mut self) -> Result<NamePattern> {
        Ok(match self.wildcard() {
            Some(name) => NamePattern { name, is_wildcard: true },
            None => NamePattern { name: self.column_name()?, is_wildcard: false },
        })
    }

    /// `expr`, `name = expr` or `(a, b) = expr`.
    pub fn named(&mut self) -> Result<Named> {
        Ok(Named { names: self.assigned_names()?, expr: self.expression()? })
    }

    pub fn assigned_names(&mut self) -> Result<Vec<Name>> {
        let names = if self.is_name_before(self.token, "=") {
            vec![self.name()?]
        } else if self.at_name_list() {
            self.enclosed_list("(", Self::name)?
        } else {
            return Ok(Vec::new());
        };
        self.expect("=")?;
        Ok(names)
    }

    fn at_name_list(&self) -> bool {
        let mut separator = Some(self.token).filter(|token| token.text == "(");
        while let Some(next) = separator.and_then(|separator| self.after_name(self.after(separator))) {
            if next.text == ")" {
                return self.after(next).text == "=";
            }
            separator = Some(next).filter(|token| token.text == ",");
        }
        false
    }
}
