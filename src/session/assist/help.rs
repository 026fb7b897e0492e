//! `.help` and Shift-Tab. Whatever a user wrote goes into a fenced block, where it stays text.

use std::ops::Range;

use super::Assistant;
use super::context::Context;
use super::prefix::string_value;
use super::workspaces::workspace_help;
use crate::error::{Error, Result};
use crate::parser::ast::{ExprKind, Name};
use crate::parser::{Expected, Role, Token, TokenKind, parse_expression, tokenize};
use crate::planner::{Catalog, Declaration, Declared};
use crate::reference::{self, Kind, Topic, fenced, pages};
use crate::session::{Environment, Session};
use crate::types::{Scalar, Schema, Table, Type, quote_name};
use crate::workspace::shipped_tables;

impl Session {
    /// The result of `.help`: Markdown in a table's only cell.
    pub(in crate::session) fn help(
        &self,
        topic: Option<&Name>,
        declarations: &[Declaration],
        environment: Option<&dyn Environment>,
    ) -> Result<Table> {
        let markdown = match topic {
            None => include_str!("start.md").trim_end().to_owned(),
            Some(topic) => self
                .with_assistant(declarations, environment, |assistant| assistant.help(&topic.text))
                .map_err(|error| error.at(topic.span))?,
        };
        Ok(Table::from_rows(Schema::of(&[("Help", Type::String)]), &[vec![Scalar::of(&markdown)]]))
    }
}

impl Assistant<'_> {
    fn help(&mut self, written: &str) -> Result<String> {
        let name = match parse_expression(written).as_ref().map(|expr| &expr.kind) {
            Ok(ExprKind::Name(name)) => name.clone(),
            _ => written.trim_end_matches("()").to_owned(),
        };
        let mut parts = Vec::from_iter(self.user_defined(&name)?);
        parts.extend(workspace_help(&name, !parts.is_empty())?);
        parts.extend(built_in(&name, |_| true));
        parts.extend(pages::index(&name));
        if parts.is_empty() {
            parts.extend(commands(&format!(".{}", name.trim_start_matches('.'))));
        }
        if !parts.is_empty() {
            return Ok(parts.join("\n\n"));
        }
        let own =
            [self.planner.declared_names(), self.names.table_names()?, self.names.function_names()?].concat();
        let known = reference::topics().iter().flat_map(Topic::names).map(|name| -> &str { name });
        Err(Error::translation(format!("there is no help on `{name}`"))
            .hint("`.help` alone shows where to start")
            .suggest(
                &name,
                own.iter()
                    .map(String::as_str)
                    .chain(known)
                    .chain(shipped_tables().map(|name| -> &str { name })),
            ))
    }

    pub(super) fn inspect(&mut self, text: &str, cursor: usize) -> Option<String> {
        let (span, name) = name_at(text, cursor).unwrap_or((cursor..cursor, String::new()));
        let is_called = text[span.end..].starts_with('(');
        let context = Context::at_end(&mut self.planner, &text[..span.start]);
        let operator = |name| built_in(name, |kind| matches!(kind, Kind::Operator | Kind::Statement));
        if context.expects(&Expected::Operator) {
            return operator(&name);
        }
        let column = context.columns.iter().chain(context.right.iter().flat_map(|right| right.iter()));
        let column = column.filter(|_| !is_called).find(|field| *field.name == name);
        let is_operand = !context.keyword.is_empty() && !context.expects(&Expected::Pipeline)
            || context.role == Role::Value;
        let named = match column {
            None if context.command.is_some() && !is_called => self.user_defined(&name).ok().flatten(),
            None if is_called => self.callee(&name, &context).or_else(|| operator(&name)),
            None => (self.user_defined(&name).ok().flatten())
                .or_else(|| (!is_operand).then(|| operator(&name)).flatten())
                .or_else(|| built_in(&name, |kind| kind != Kind::Operator)),
            Some(_) => None,
        };
        named
            .or_else(|| context.calls.iter().rev().find_map(|call| self.callee(&call.function, &context)))
            .or_else(|| {
                column.map(|field| described("Column", &format!("{}: {}", quote_name(&name), field.ty)))
            })
            .or_else(|| commands(&text[context.command?..]))
            .or_else(|| operator(context.keyword))
    }

    fn callee(&mut self, name: &str, context: &Context) -> Option<String> {
        let preferred = match context.keyword {
            "evaluate" => Kind::Plugin,
            "summarize" | "make-series" => Kind::Aggregate,
            "graph-match" | "graph-shortest-paths" => Kind::GraphFunction,
            _ => Kind::Function,
        };
        (self.user_defined(name).ok().flatten())
            .or_else(|| built_in(name, |kind| kind == preferred))
            .or_else(|| built_in(name, |kind| kind != Kind::Operator))
    }

    /// A `let`, a stored function or a table, in the order in which a query looks for them.
    fn user_defined(&mut self, name: &str) -> Result<Option<String>> {
        let quoted = quote_name(name);
        let table = |schema: &Schema, notes: &str| {
            described("Table", &(commented(notes) + &declaration(name, schema)))
        };
        Ok(match self.planner.meaning_of(name) {
            Some(Declared::Value(ty)) => Some(described("Value", &format!("{quoted}: {ty}"))),
            Some(Declared::Table(schema)) => Some(table(&schema, "")),
            Some(Declared::Function { parameters, body }) => {
                Some(described("Function", &format!("{quoted}{parameters} {body}")))
            }
            Some(Declared::Unknown) => None,
            None if let Some(definition) = self.names.function(name)? => {
                let docstring = self.function_docstring(name)?;
                Some(described("Stored function", &format!("{}{quoted}{definition}", commented(&docstring))))
            }
            None => {
                self.planner.table_schema(name)?.map(|schema| table(&schema, &self.table_docstring(name)))
            }
        })
    }
}

pub(super) fn declaration(table: &str, schema: &Schema) -> String {
    let columns = schema.iter().filter(|it| !it.is_wildcard());
    let columns: Vec<_> = columns.map(|it| format!("\n    {}: {}", quote_name(&it.name), it.ty)).collect();
    format!("{} ({}\n)", quote_name(table), columns.join(","))
}

pub(super) fn described(title: &str, kql: &str) -> String {
    format!("### {title}\n\n{}", fenced("kql", kql))
}

fn commented(text: &str) -> String {
    text.lines().flat_map(|line| ["// ", line, "\n"]).collect()
}

fn markdown<'t>(topics: impl Iterator<Item = &'t Topic>) -> Option<String> {
    topics.map(Topic::markdown).reduce(|all, next| all + "\n\n" + &next)
}

fn built_in(name: &str, wanted: impl Fn(Kind) -> bool) -> Option<String> {
    markdown(reference::find(positive(name)).filter(|topic| wanted(topic.kind)))
}

/// A negated operator is described with its opposite.
fn positive(name: &str) -> &str {
    match name {
        "!=" | "<>" => "==",
        "!~" => "=~",
        "matches" => "matches regex",
        _ => name.trim_start_matches('!'),
    }
}

/// The commands that share the most leading words with `text`.
fn commands(text: &str) -> Option<String> {
    let shared = |topic: &Topic| {
        let count =
            |name: &str| name.split(' ').zip(text.split_whitespace()).take_while(|(a, b)| a == b).count();
        topic.names().map(count).max().filter(|count| *count > 0 && topic.kind == Kind::Command)
    };
    let most = reference::topics().iter().filter_map(shared).max()?;
    markdown(reference::topics().iter().filter(|topic| shared(topic) == Some(most)))
}

/// The word, operator or bracketed name that the cursor touches.
fn name_at(text: &str, cursor: usize) -> Option<(Range<usize>, String)> {
    let is_name = |token: &Token| match token.kind {
        TokenKind::Symbol => reference::find(positive(token.text)).next().is_some(),
        kind => kind == TokenKind::Word,
    };
    let tokens: Vec<Token> = tokenize(text).collect();
    let touches = |span: &Range<usize>| span.start <= cursor && cursor <= span.end;
    let bracketed = tokens.array_windows().find_map(|[open, name, close]| {
        let span = open.span.start..close.span.end;
        let is_here = (open.text, name.kind, close.text) == ("[", TokenKind::String, "]") && touches(&span);
        Some((span, is_here.then(|| string_value(name.text))??))
    });
    let plain = tokens.iter().filter(|token| is_name(token) && touches(&(token.span.start..token.span.end)));
    let plain = plain.max_by_key(|token| token.kind == TokenKind::Word);
    bracketed.or(plain.map(|token| (token.span.start..token.span.end, token.text.to_owned())))
}
