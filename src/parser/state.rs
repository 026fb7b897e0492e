//! The parser's position in the text, and the steps and limits that every rule shares.

use super::ast::{Expr, ExprKind, Name};
use super::completion::{CursorContext, Expected};
use super::keywords::COMMAND_VERBS;
use super::lexer::{Token, TokenKind, code_token_at, is_word_char, length_while};
use super::recovery::{Errors, Resume, Terminator};
use crate::error::{Error, Result, Span};
use crate::runtime::stack::descend;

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
    pub terminator: Terminator,
    pub errors: Errors,
    pub extensions: Vec<Error>,
    /// Present when the end of the text is an editor's cursor.
    pub completion: Option<CursorContext>,
    /// The depth of the deepest tree built since the innermost [`Parser::subtree`] began.
    pub tree_depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Parser<'a> {
        Parser {
            text,
            token: code_token_at(text, 0),
            consumed: 0,
            open_brackets: Vec::new(),
            terminator: Terminator::EndOfText,
            errors: Errors::default(),
            extensions: Vec::new(),
            completion: None,
            tree_depth: 0,
        }
    }

    pub fn until_first_error(text: &'a str) -> Parser<'a> {
        Parser { errors: Errors { limit: 1, ..Errors::default() }, ..Parser::new(text) }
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
        Span::new(start, self.consumed.max(start))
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

    /// Like [`Parser::at`], for a keyword that completion should offer.
    pub fn at_keyword(&mut self, keyword: &'static str) -> bool {
        self.offer(Expected::Keyword(keyword));
        self.at(keyword)
    }

    /// Consumes `text` if it comes next. Completion offers it, if it is a word.
    pub fn eat(&mut self, text: &'static str) -> bool {
        if self.completion.is_some() && text.starts_with(char::is_alphabetic) {
            self.offer(Expected::Keyword(text));
        }
        self.eat_unoffered(text)
    }

    /// For a word that is obsolete or has no effect.
    pub fn eat_unoffered(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    pub fn eat_one_of(&mut self, words: &[&'static str]) -> Option<Name> {
        words.iter().any(|word| self.at_keyword(word)).then(|| self.take_token())
    }

    pub fn expect(&mut self, text: &'static str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// What `rule` reads after `keyword`, if that comes next.
    pub fn clause<T>(
        &mut self,
        keyword: &'static str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.eat(keyword).then(|| rule(self)).transpose()
    }

    /// What `rule` reads after `keyword`, which must come next.
    pub fn required<T>(
        &mut self,
        keyword: &'static str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect(keyword)?;
        rule(self)
    }

    /// Items, for as long as `has_next` finds another. An item that fails makes the list fail, but only
    /// after the other items have been read for their errors.
    pub fn sequence<T>(
        &mut self,
        resume: Resume,
        mut item: impl FnMut(&mut Self) -> Result<T>,
        mut has_next: impl FnMut(&mut Self) -> bool,
    ) -> Result<Vec<T>> {
        let (mut items, mut failure) = (Vec::with_capacity(1), None);
        loop {
            match self.recovering(resume, &mut item) {
                Ok(item) => items.push(item),
                Err(error) => failure = Some(error),
            }
            if !has_next(self) {
                return failure.map_or(Ok(items), Err).inspect_err(|_| self.mark_recovered());
            }
        }
    }

    /// One or more items with commas between them.
    pub fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.sequence(Resume::Comma, item, |parser| parser.eat(","))
    }

    /// A list that may be empty. A blank line before its first item ends nothing.
    pub fn optional_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let is_empty = matches!(self.token.text, "|" | ")" | "}" | ";" | "." | "");
        if is_empty && !self.at_cursor() { Ok(Vec::new()) } else { self.list(item) }
    }

    /// What `rule` reads between the bracket `open` and its partner. All recursion passes through here.
    pub fn enclosed<T>(
        &mut self,
        open: &'static str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let opening = self.token;
        if self.open_brackets.len() >= MAX_BRACKET_DEPTH && self.at(open) {
            return Err(Error::parse(format!("brackets are nested more than {MAX_BRACKET_DEPTH} deep"))
                .at(opening.span)
                .hint("name the inner parts with `let` or `extend`"));
        }
        self.expect(open)?;
        self.open_brackets.push(opening);
        let close = closing(open);
        let inside = self.ended_by(Terminator::Bracket(close), |parser| descend(|| rule(parser)));
        let inside = inside.and_then(|inside| self.expect(close).map(|()| inside));
        if let Err(error) = &inside {
            // Only braces hold statements, so a `;` means that any other bracket was left open.
            self.recover(error, if open == "{" { Resume::Bracket } else { Resume::Semicolon });
            self.errors.unclosed_brackets += usize::from(!self.eat(close));
            self.mark_recovered();
        }
        self.open_brackets.pop();
        inside
    }

    /// Any number of items in brackets, with an optional comma after the last.
    pub fn enclosed_list<T>(
        &mut self,
        open: &'static str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.enclosed(open, |parser| parser.list_before(closing(open), item))
    }

    /// The inside of an [`enclosed_list`](Self::enclosed_list).
    pub fn list_before<T>(
        &mut self,
        close: &'static str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let item = |parser: &mut Self| {
            let item = item(parser)?;
            let is_whole = parser.at(",") || parser.at(close);
            if is_whole { Ok(item) } else { Err(parser.expected(&format!("`,` or `{close}`"))) }
        };
        match self.at(close) {
            true => Ok(Vec::new()),
            false => self.sequence(Resume::Comma, item, |parser| parser.eat(",") && !parser.at(close)),
        }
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
        self.open_brackets.is_empty() && self.at_line_break()
    }

    /// Whether a blank line comes before this token, or it is a command's dot at the start of a line.
    pub fn at_line_break(&self) -> bool {
        self.token.starts_line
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
                "(" => self.skip_brackets("(")?,
                "[" => self.skip_brackets("[")?,
                "{" => self.skip_brackets("{")?,
                _ if self.token.kind == TokenKind::UnclosedString => return Err(self.expected("a string")),
                _ => _ = self.advance(),
            }
        }
        Ok(())
    }

    pub fn skip_brackets(&mut self, open: &'static str) -> Result<()> {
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
