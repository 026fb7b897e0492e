//! Pipelines, and the operators that can start one.

use super::ast::{Expr, ExprKind, FindProjection, OperatorKind, Property};
use super::completion::{Expected, Role, Scope};
use super::grammar;
use super::recovery::Resume;
use super::state::Parser;
use crate::error::Result;

impl Parser<'_> {
    /// An expression, and the operators that it is piped through.
    pub fn pipeline(&mut self) -> Result<Expr> {
        self.subtree(|parser| {
            let start = parser.start();
            parser.offer(Expected::Pipeline);
            let (input, mut operators) = if parser.at_source_operator() {
                (None, vec![parser.in_role(Role::Table, |parser| parser.stage(Self::source_kind))])
            } else {
                let input = parser.pipeline_input()?;
                if !parser.at("|") {
                    return Ok(input);
                }
                (Some(Box::new(input)), Vec::new())
            };
            let span = parser.span_from(start);
            let source = || {
                let kind = ExprKind::Pipeline { input: input.clone(), operators: operators.clone() };
                Scope::Input(Expr { kind, span })
            };
            let rest = parser.clause("|", |parser| parser.within(source, Self::operators))?;
            operators.extend(rest.into_iter().flatten());
            parser.deepen()?;
            Ok(parser.node(start, ExprKind::Pipeline { input, operators }))
        })
    }

    fn pipeline_input(&mut self) -> Result<Expr> {
        let input = self.expression()?;
        let resume = if self.open_brackets.is_empty() { Resume::Pipe } else { Resume::Comma };
        Ok(match self.recovering(resume, Self::expect_stage_end) {
            Ok(()) => input,
            Err(_) => self.node(input.span.start, ExprKind::Error),
        })
    }

    /// The sources that need no brackets to be an operand, as on the right of a `join`.
    pub fn at_table_literal(&self) -> bool {
        matches!(
            self.token.text,
            "datatable"
                | "externaldata"
                | "external_data"
                | "inline_external_table"
                | "materialized-view-combine"
        ) && (self.peek().text == "(" || self.is_name_before(self.peek(), "=") || self.is_cursor(self.peek()))
    }

    /// Tells these keywords from columns and functions of the same names by what follows them.
    fn at_source_operator(&self) -> bool {
        match self.token.text {
            "range" => {
                let after_name = self.after_name(self.peek());
                after_name.is_some_and(|next| next.text == "from")
                    || self.is_cursor(after_name.unwrap_or(self.peek()))
            }
            "evaluate" => self.is_word(self.peek()),
            "print" | "union" | "find" | "search" | "macro-expand" => {
                !matches!(self.peek().text, "|" | "," | ")" | "==" | "!=")
            }
            _ => self.at_table_literal(),
        }
    }

    pub fn source_kind(
        &mut self,
        keyword: &str,
        properties: &mut Vec<Property>,
    ) -> Result<Option<OperatorKind>> {
        let items = |parser: &mut Self| parser.enclosed_list("[", Self::expression);
        Ok(Some(match keyword {
            "print" => OperatorKind::Print(self.list(Self::named)?),
            "range" => OperatorKind::Range {
                name: self.name()?,
                from: self.required("from", Self::expression)?,
                to: self.required("to", Self::expression)?,
                step: self.required("step", Self::expression)?,
            },
            "datatable" => OperatorKind::Datatable {
                columns: self.schema()?,
                // Where each row begins with its comma, the first may too.
                cells: self.enclosed("[", |parser| {
                    parser.eat(",");
                    parser.list_before("]", Self::expression)
                })?,
            },
            "externaldata" | "external_data" => {
                let (columns, paths) = (self.schema()?, self.within(|| Scope::Path, items)?);
                properties.extend(self.with_clause(&[])?);
                OperatorKind::Externaldata { columns, paths }
            }
            _ => return self.operator_kind(keyword, properties),
        }))
    }

    pub fn evaluate(&mut self) -> Result<OperatorKind> {
        let call = self.name_of(Expected::Plugin).and_then(|name| self.call(name))?;
        let (output, keeps_input) = self.clause(":", Self::open_schema)?.unzip();
        Ok(OperatorKind::Evaluate { call, output, keeps_input: keeps_input == Some(true) })
    }

    pub fn search(&mut self) -> Result<OperatorKind> {
        Ok(OperatorKind::Search { tables: self.searched_tables()?, predicate: self.expression()? })
    }

    pub fn find(&mut self, properties: &mut Vec<Property>) -> Result<OperatorKind> {
        let tables = self.searched_tables()?;
        properties.extend(self.properties(&[grammar::WITH_SOURCE])?);
        self.eat("where");
        let predicate = self.expression()?;
        let project = if self.eat_unoffered("project-smart") {
            None
        } else {
            self.clause("project", Self::find_projection)?
        };
        Ok(OperatorKind::Find { tables, predicate, project })
    }

    fn searched_tables(&mut self) -> Result<Vec<Expr>> {
        let tables =
            self.clause("in", |parser| parser.enclosed("(", |parser| parser.list(Self::table_reference)))?;
        Ok(tables.unwrap_or_default())
    }

    fn find_projection(&mut self) -> Result<FindProjection> {
        let mut projection = FindProjection { columns: Vec::new(), packs_rest: false };
        self.list(|parser| {
            let name = parser.name()?;
            if matches!(name.text.as_str(), "pack" | "pack_all") && parser.at("(") {
                projection.packs_rest = true;
                parser.enclosed("(", |parser| Ok(parser.eat("*")))?;
            } else {
                projection.columns.push((name, parser.clause(":", Self::scalar_type)?));
            }
            Ok(())
        })?;
        Ok(projection)
    }
}
