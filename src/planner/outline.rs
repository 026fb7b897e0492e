//! What completion and help ask of a dry planner: the declared names, and the columns along a pipeline.

use std::sync::Arc;

use super::scope::Meaning;
use super::{Binding, Planner};
use crate::error::Result;
use crate::parser::ast::{self, ParameterType};
use crate::plan::{Expr, Plan};
use crate::types::{Field, Schema, Table, Type};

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
    Plan::scan(Arc::new(Table::new(schema.clone(), Vec::new()))).serialized(true)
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
                ParameterType::Table(columns) => self.assume_columns(&name.text, columns),
                ParameterType::Scalar(ty) => {
                    self.define(&name.text, Meaning::Known(Binding::Scalar(Expr::null(*ty))))
                }
            }
        }
    }

    /// Takes in an earlier statement of the cell, with the table or the function that a command would make.
    pub fn assume_run(&mut self, statement: &ast::Statement, source: &Arc<str>) -> Result<()> {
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
                    if self.catalog.table(&name.text)?.is_none() {
                        self.assume_columns(&name.text, columns);
                    }
                }
            }
            ast::CommandKind::Store { table, query, .. } if self.catalog.table(&table.text)?.is_none() => {
                let scope = self.scope.clone();
                let schema = self.body(query, source).map(|plan| plan.schema.clone()).unwrap_or_default();
                self.scope = scope;
                self.assume_table(&table.text, &schema);
            }
            _ => {}
        }
        Ok(())
    }

    fn assume_columns(&mut self, name: &str, columns: &[ast::ColumnDeclaration]) {
        self.assume_table(name, &columns.iter().map(|it| Field::new(it.name.text.as_str(), it.ty)).collect());
    }

    fn assume_table(&mut self, name: &str, schema: &Schema) {
        self.define(name, Meaning::Known(Binding::Table(without_rows(schema))));
    }

    pub fn columns_of(&mut self, query: &ast::Expr, source: &Arc<str>) -> Result<Schema> {
        (self.source, self.steps) = (source.clone(), 0);
        Ok(self.table(query)?.schema.clone())
    }

    pub fn columns_after(
        &mut self,
        input: &Schema,
        operators: &[ast::Operator],
        source: &Arc<str>,
    ) -> Result<Schema> {
        (self.source, self.steps) = (source.clone(), 0);
        Ok(self.operators(without_rows(input), None, operators)?.schema.clone())
    }
}
