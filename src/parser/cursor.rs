//! The parser's place in the text, and the steps and limits that every rule shares.

use super::ast::{Expr, ExprKind, Name};
use super::keywords::COMMAND_VERBS;
use super::lexer::{Token, TokenKind, code_token_at, is_word_char, length_while};
use crate::error::{Error, Result, Span};

/// How many brackets may be open at once.
pub const MAX_BRACKET_DEPTH: usize = 500;
/// How deep a syntax tree may be. Each link of a chain such as `a + b + c` or `a.b.c` is a level.
pub const MAX_TREE_DEPTH: usize = 2500;

/// Tokens are read on demand, so a rule may take raw text where KQL's tokens depend on their context:
/// wildcards, graph arrows, inline data.
pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub token: Token<'a>,
    /// Where the last consumed token ends.
    pub consumed: usize,
    pub open_brackets: Vec<Token<'a>>,
    /// Whether an error was due to the text running out.
    pub ended_early: bool,
    /// The depth of the deepest tree built since the innermost [`Parser::subtree`] began.
    tree_depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Parser<'a> {
        let token = code_token_at(text, 0);
        Parser { text, token, consumed: 0, open_brackets: Vec::new(), ended_early: false, tree_depth: 0 }
    }

    pub fn after(&self, token: Token) -> Token<'a> {
        code_token_at(self.text, token.span.end)
    }

    pub fn peek(&self) -> Token<'a> {
        self.after(self.token)
    }

    /// The raw text from the current token on.
    pub fn rest(&self) -> &'a str {
        &self.text[self.start()..]
    }

    pub fn start(&self) -> usize {
        self.token.span.start
    }

    pub fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.consumed)
    }

    pub fn node(&self, start: usize, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span_from(start) }
    }

    pub fn seek(&mut self, offset: usize) {
        self.consumed = offset;
        self.token = code_token_at(self.text, offset);
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.token;
        self.seek(token.span.end);
        token
    }

    /// Consumes `length` bytes of raw text.
    pub fn take_text(&mut self, length: usize) -> Name {
        let (start, text) = (self.start(), self.rest()[..length].to_owned());
        self.seek(start + length);
        Name { text, span: self.span_from(start) }
    }

    pub fn take_token(&mut self) -> Name {
        self.take_text(self.token.text.len())
    }

    pub fn at(&self, text: &str) -> bool {
        self.token.text == text
    }

    pub fn at_end(&self) -> bool {
        self.token.kind == TokenKind::End
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    pub fn eat_one_of(&mut self, words: &[&str]) -> Option<Name> {
        words.contains(&self.token.text).then(|| self.take_token())
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// What `rule` reads after `keyword`, if that comes next.
    pub fn clause<T>(
        &mut self,
        keyword: &str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.eat(keyword).then(|| rule(self)).transpose()
    }

    /// What `rule` reads after `keyword`, which must come next.
    pub fn required<T>(&mut self, keyword: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(keyword)?;
        rule(self)
    }

    /// One or more items with `separator` between them.
    pub fn separated<T>(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.separated(",", item)
    }

    /// A list that may be empty. A blank line before its first item ends nothing.
    pub fn optional_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let is_empty = matches!(self.token.text, "|" | ")" | "}" | ";" | "." | "");
        if is_empty { Ok(Vec::new()) } else { self.list(item) }
    }

    /// What `rule` reads between the bracket `open` and its partner. All recursion passes through here.
    pub fn enclosed<T>(&mut self, open: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let opening = self.token;
        self.expect(open)?;
        if self.open_brackets.len() >= MAX_BRACKET_DEPTH {
            return Err(Error::parse(format!("brackets are nested more than {MAX_BRACKET_DEPTH} deep"))
                .at(opening.span)
                .hint("name the inner parts with `let` or `extend`"));
        }
        self.open_brackets.push(opening);
        let inside = crate::runtime::stack::descend(|| rule(self));
        let inside = inside.and_then(|inside| self.expect(closing(open)).map(|()| inside));
        self.open_brackets.pop();
        inside
    }

    /// Any number of items in brackets, with an optional comma after the last.
    pub fn enclosed_list<T>(
        &mut self,
        open: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let close = closing(open);
        self.enclosed(open, |parser| {
            let mut items = Vec::new();
            while !parser.at(close) {
                items.push(item(parser)?);
                if !parser.eat(",") && !parser.at(close) {
                    return Err(parser.expected(&format!("`,` or `{close}`")));
                }
            }
            Ok(items)
        })
    }

    /// Runs a rule that calls [`Parser::deepen`] for each node that it puts above what it has read.
    pub fn subtree(&mut self, rule: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let siblings = std::mem::take(&mut self.tree_depth);
        let tree = rule(self);
        self.tree_depth = self.tree_depth.max(siblings);
        tree
    }

    pub fn deepen(&mut self) -> Result<()> {
        self.tree_depth += 1;
        if self.tree_depth <= MAX_TREE_DEPTH {
            return Ok(());
        }
        Err(Error::parse(format!("this expression is more than {MAX_TREE_DEPTH} levels deep"))
            .at(self.span_from(self.consumed))
            .hint("split it into steps with `let` or `extend`"))
    }

    /// The hyphenated word that touches the current token, if that is a dot: `set-or-append`.
    pub fn command_verb(&self) -> Option<&'a str> {
        let rest = self.at(".").then(|| &self.rest()[1..])?;
        Some(&rest[..length_while(rest, |c| is_word_char(c) || c == '-')])
    }

    /// Whether a new statement may start here without a `;`. A rule asks this before an optional part
    /// that could also be the start of a statement.
    pub fn at_break(&self) -> bool {
        self.token.starts_line
            && self.open_brackets.is_empty()
            && (self.token.follows_blank_line
                || self.command_verb().is_some_and(|verb| COMMAND_VERBS.contains(&verb)))
    }

    pub fn at_statement_end(&self) -> bool {
        self.at_end() || self.at(";") || self.at_break()
    }

    pub fn at_operator_end(&self) -> bool {
        matches!(self.token.text, "|" | ")" | "]" | "}") || self.at_statement_end()
    }

    /// Passes over syntax that we do not model, a token or a pair of brackets at a time.
    pub fn skip_until(&mut self, is_done: fn(&Self) -> bool) -> Result<()> {
        while !is_done(self) {
            match self.token.text {
                open @ ("(" | "[" | "{") => self.skip_brackets(open)?,
                _ if self.token.kind == TokenKind::UnclosedString => return Err(self.expected("a string")),
                _ => _ = self.advance(),
            }
        }
        Ok(())
    }

    pub fn skip_brackets(&mut self, open: &str) -> Result<()> {
        self.enclosed(open, |parser| {
            parser.skip_until(|parser| matches!(parser.token.text, ")" | "]" | "}" | ""))
        })
    }
}

pub(super) fn closing(open: &str) -> &'static str {
    match open {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}
