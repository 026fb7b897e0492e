//! Error recovery: records a syntax error, and skips to a token where parsing can go on.

use super::lexer::TokenKind;
use super::state::{Parser, closing};
use super::{Expected, MAX_ERRORS};
use crate::error::{Error, Result};

/// Where parsing resumes. Each also stops wherever those after it do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Resume {
    Comma,
    Pipe,
    Semicolon,
    /// The partner of an open bracket, or a line that starts a new statement.
    Bracket,
}

/// What ends the pipeline that is being read, which an error about a stray token names.
#[derive(Clone, Copy)]
pub(super) enum Terminator {
    EndOfText,
    EndOfQuery { is_sql: bool },
    Semicolon,
    Bracket(&'static str),
}

/// The syntax errors so far, in the order of the text.
pub(super) struct Errors {
    pub list: Vec<Error>,
    /// Parsing stops when there are this many.
    pub limit: usize,
    /// Whether the first was due to the text running out.
    pub ended_early: bool,
    /// Where the last recovery stopped. An error found there is a consequence of the one before it.
    pub resumed_at: Option<usize>,
    /// How many brackets recovery has left unclosed. Their partners may yet come, and are no new errors.
    pub unclosed_brackets: usize,
}

impl Default for Errors {
    fn default() -> Errors {
        Errors {
            list: Vec::new(),
            limit: MAX_ERRORS,
            ended_early: false,
            resumed_at: None,
            unclosed_brackets: 0,
        }
    }
}

impl Parser<'_> {
    /// Runs `rule`. If it fails, the error is recorded and the parser is left at `resume`. The caller may
    /// then put an error node in the tree, or pass the error on, which does not record it again.
    #[inline]
    pub fn recovering<T>(&mut self, resume: Resume, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.tree_depth;
        let result = rule(self);
        if let Err(error) = &result {
            self.tree_depth = depth;
            self.recover(error, resume);
        }
        result
    }

    #[cold]
    pub fn recover(&mut self, error: &Error, resume: Resume) {
        let is_stray_bracket = matches!(self.token.text, ")" | "]" | "}") && !self.at_closing_bracket();
        if is_stray_bracket && self.errors.unclosed_brackets > 0 {
            self.errors.unclosed_brackets -= 1;
        } else if self.errors.resumed_at != Some(self.start()) && self.errors.list.len() < self.errors.limit {
            self.errors.list.push(error.clone());
        }
        if self.errors.list.len() == self.errors.limit {
            self.seek(self.text.len());
        }
        self.skip_to(resume);
    }

    /// Only ever moves forward and does not recurse, so recovery takes linear time at any depth.
    pub fn skip_to(&mut self, resume: Resume) {
        let mut depth = 0usize;
        while !(self.at_end() || self.at_new_statement() || depth == 0 && self.at_resume_point(resume)) {
            match self.advance().text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        self.offer_only(Expected::Unknown);
        self.mark_recovered();
    }

    pub fn mark_recovered(&mut self) {
        self.errors.resumed_at = Some(self.start());
    }

    fn at_resume_point(&self, resume: Resume) -> bool {
        match self.token.text {
            "," => resume == Resume::Comma,
            "|" => resume <= Resume::Pipe,
            ";" => resume <= Resume::Semicolon,
            _ => self.at_closing_bracket(),
        }
    }

    fn at_closing_bracket(&self) -> bool {
        matches!(self.token.text, ")" | "]" | "}")
            && self.open_brackets.iter().rev().any(|open| self.at(closing(open.text)))
    }

    /// Within brackets, only a line that is not indented counts: those brackets were probably left open.
    fn at_new_statement(&self) -> bool {
        self.at_line_break()
            && (self.open_brackets.is_empty() || self.at_margin())
            && (self.at(".") || self.token.kind == TokenKind::Word)
            && !matches!(self.token.text, "and" | "or" | "by" | "on")
    }

    pub fn at_margin(&self) -> bool {
        self.text[..self.start()].ends_with('\n')
    }

    /// Fails on a stray token after a pipeline's input or operator. The enclosing rule would also refuse it,
    /// but could not resume at the next `|`.
    pub fn expect_stage_end(&mut self) -> Result<()> {
        let is_end = match self.token.text {
            "|" => true,
            "," if !self.open_brackets.is_empty() => true,
            _ => self.at_closing_bracket() || self.at_statement_end(),
        };
        if is_end { Ok(()) } else { Err(self.expected_terminator()) }
    }

    pub fn expected_terminator(&mut self) -> Error {
        match self.terminator {
            Terminator::EndOfText => self.expected("nothing more"),
            Terminator::Semicolon => self.expected("`;`"),
            Terminator::Bracket(close) => self.expected(&format!("`{close}`")),
            Terminator::EndOfQuery { is_sql } => {
                let error = self.expected("`|` or the end of the query");
                let hint = "KQL starts with the table: `Table | where ... | project ...`";
                if is_sql { error.hint(hint) } else { error }
            }
        }
    }

    pub fn ended_by<T>(&mut self, terminator: Terminator, rule: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.terminator, terminator);
        let result = rule(self);
        self.terminator = outer;
        result
    }
}
