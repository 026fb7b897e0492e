//! What completion and help ask of a planner without data: the declared names, and the columns along a pipeline.

use super::scope::Meaning;
use super::{Binding, Planner, QUICK_STEPS};
use crate::error::{Result, SourceText};
use crate::parser::ast::{self, ParameterType, StoreMode};
use crate::plan::{Expr, Plan};
use crate::types::{Field, Schema, Type};

/// What a declared name stands for.
pub enum Declared {
    Value(Type),
    Table(Schema),
    /// Both texts come with their brackets.
    Function {
        parameters: String,
        body: String,
    },
    /// A graph, a pattern, or a `let` with a mistake in it.
    Unknown,
}

fn without_rows(schema: &Schema) -> Plan {
    Plan::without_rows(schema.clone()).serialized(true)
}

pub(super) fn declared(columns: &[ast::ColumnDeclaration]) -> Schema {
    columns.iter().map(|column| Field::new(column.name.text.as_str(), column.ty)).collect()
}

impl Planner<'_> {
    /// Newest first.
    pub fn declared_names(&self) -> Vec<String> {
        self.scope.entries().map(|entry| entry.name.clone()).collect()
    }

    pub fn meaning_of(&mut self, name: &str) -> Option<Declared> {
        let entry = self.scope.find(name)?;
        let meaning = match &entry.meaning {
            Meaning::Function(function) => self.at_declaration(&entry, |planner| {
                let [parameters, body] = [function.parameters_span, function.body_span]
                    .map(|span| planner.source.get(span.start..span.end).unwrap_or_default().to_owned());
                Ok(Declared::Function { parameters, body })
            }),
            _ => self.resolve(&entry).map(|bound| match bound {
                _ if bound.is_unknown() => Declared::Unknown,
                Binding::Scalar(expr) => Declared::Value(expr.ty),
                Binding::Table(plan) => Declared::Table(plan.schema.clone()),
                Binding::Graph(_) => Declared::Unknown,
            }),
        };
        Some(meaning.unwrap_or(Declared::Unknown))
    }

    /// Declares a function's parameters, as its body sees them.
    pub fn assume_parameters(&mut self, parameters: &[ast::Parameter]) {
        for ast::Parameter { name, ty, .. } in parameters {
            match ty {
                ParameterType::Table(columns) => {
                    let table = without_rows(&declared(columns)).opened();
                    self.define(&name.text, Meaning::Known(Binding::Table(table)))
                }
                ParameterType::Scalar(ty) => {
                    self.define(&name.text, Meaning::Known(Binding::Scalar(Expr::unknown(*ty))))
                }
            }
        }
    }

    /// Takes in an earlier statement of the cell, with the table or the function that a command would make.
    pub fn assume_run(&mut self, statement: &ast::Statement, source: &SourceText) -> Result<()> {
        self.source = source.clone();
        let command = match &statement.kind {
            ast::StatementKind::Command(command) => command,
            ast::StatementKind::Query(_) => return Ok(()),
            _ => return self.declaration(statement),
        };
        match &command.kind {
            ast::CommandKind::DefineFunction { name, function, .. } => {
                self.define(&name.text, Meaning::Function(function.clone()))
            }
            ast::CommandKind::CreateTables { tables, .. } => {
                for (name, columns) in tables {
                    if self.catalog.schema(&name.text)?.is_none() {
                        self.assume_table(&name.text, &declared(columns));
                    }
                }
            }
            ast::CommandKind::Store { table, query, mode, .. } => {
                let scope = self.scope.clone();
                let plan =
                    self.attempt(statement.span, |planner| planner.stored_body(query, source, table, *mode));
                self.scope = scope;
                if *mode == StoreMode::SetOrReplace || self.catalog.schema(&table.text)?.is_none() {
                    self.assume_table(&table.text, &plan?.unwrap_or_else(Plan::open).schema);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn assume_table(&mut self, name: &str, schema: &Schema) {
        self.define(name, Meaning::Known(Binding::Table(without_rows(schema))));
    }

    pub fn columns_of(&mut self, query: &ast::Expr, source: &SourceText) -> Result<Schema> {
        (self.source, self.steps_left) = (source.clone(), QUICK_STEPS);
        Ok(self.table(query)?.schema.clone())
    }

    pub fn columns_after(
        &mut self,
        input: &Schema,
        operators: &[ast::Operator],
        source: &SourceText,
    ) -> Result<Schema> {
        (self.source, self.steps_left) = (source.clone(), QUICK_STEPS);
        Ok(self.operators(without_rows(input), None, operators)?.schema.clone())
    }
}
