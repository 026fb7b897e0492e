//! Statements, and the breaks between them.

use std::sync::Arc;

use super::ast::{ExprKind, Statement, StatementKind};
use super::completion::{Expected, Role, Scope};
use super::grammar;
use super::lexer::TokenKind;
use super::recovery::{Resume, Terminator};
use super::state::Parser;
use crate::error::Result;

impl Parser<'_> {
    pub fn script(&mut self) -> Vec<Statement> {
        std::iter::from_fn(|| self.next_statement()).collect()
    }

    pub fn next_statement(&mut self) -> Option<Statement> {
        while self.eat(";") {}
        (!self.at_end()).then(|| self.statement())
    }

    pub fn statement(&mut self) -> Statement {
        let start = self.start();
        self.errors.resumed_at = None;
        let statement = if self.at(".") {
            self.within(
                || Scope::Command(start),
                |parser| parser.whole_statement(Terminator::Semicolon, Self::command_statement),
            )
        } else {
            let is_sql = self.rest().get(..7).is_some_and(|word| word.eq_ignore_ascii_case("select "));
            self.whole_statement(Terminator::EndOfQuery { is_sql }, Self::query_statement)
        };
        // Recovery may have stopped at the very token that failed.
        if self.start() == start && !self.at_end() {
            self.advance();
            self.skip_to(Resume::Semicolon);
            return self.error_statement(start);
        }
        statement
    }

    fn whole_statement(
        &mut self,
        terminator: Terminator,
        rule: fn(&mut Self) -> Result<Statement>,
    ) -> Statement {
        let start = self.start();
        let statement = self.recovering(Resume::Semicolon, |parser| {
            let statement = parser.ended_by(terminator, rule)?;
            if parser.at_statement_end() { Ok(statement) } else { Err(parser.expected("`;`")) }
        });
        statement.unwrap_or_else(|_| self.error_statement(start))
    }

    pub fn error_statement(&self, start: usize) -> Statement {
        Statement {
            kind: StatementKind::Query(self.node(start, ExprKind::Error)),
            span: self.span_from(start),
        }
    }

    fn command_statement(&mut self) -> Result<Statement> {
        let start = self.start();
        let kind = StatementKind::Command(Box::new(self.command()?));
        Ok(Statement { kind, span: self.span_from(start) })
    }

    /// Any statement but a command.
    pub fn query_statement(&mut self) -> Result<Statement> {
        let (start, next) = (self.start(), self.peek());
        self.offer(Expected::Statement);
        let kind = match (self.token.text, next.text) {
            ("let", _) if next.kind == TokenKind::Word || matches!(next.text, "[" | "") => {
                self.required("let", Self::binding)?
            }
            ("set", _) if self.is_word(next) => self.within(|| Scope::Operator("set".into()), Self::set)?,
            ("declare", "query_parameters") => {
                self.seek(next.span.end);
                StatementKind::QueryParameters(self.parameters()?)
            }
            ("declare", "pattern") => {
                self.seek(next.span.end);
                StatementKind::Pattern(Arc::new(self.pattern()?))
            }
            ("alias", "database") => self.cluster_statement("alias database")?,
            ("restrict", "access") => self.cluster_statement("restrict access")?,
            _ => StatementKind::Query(self.pipeline()?),
        };
        Ok(Statement { kind, span: self.span_from(start) })
    }

    fn binding(&mut self) -> Result<StatementKind> {
        let name = self.name()?;
        self.expect("=")?;
        Ok(if self.at_function() {
            StatementKind::LetFunction { name, function: Arc::new(self.function()?) }
        } else {
            let value = |parser: &mut Self| parser.in_role(Role::ValueOrTable, Self::pipeline);
            StatementKind::Let { name, value: Arc::new(self.ended_by(Terminator::Semicolon, value)?) }
        })
    }

    fn set(&mut self) -> Result<StatementKind> {
        self.advance();
        let name = self.property_name(&grammar::SET)?;
        let value =
            self.clause("=", |parser| parser.property_value(&grammar::SET, &name, Self::expression))?;
        Ok(StatementKind::Set { name, value })
    }

    fn cluster_statement(&mut self, keywords: &'static str) -> Result<StatementKind> {
        self.advance();
        self.skip_until(Self::at_statement_end)?;
        Ok(StatementKind::Unsupported(keywords))
    }
}
