//! Lists of named expressions, as `project`, `extend`, `print` and `by` take them.

use std::sync::Arc;

use super::build::NamedExpr;
use super::names::{Namer, is_column_choice};
use super::{Planner, Row};
use crate::error::{Error, Result};
use crate::functions;
use crate::parser::ast::{self, ExprKind};
use crate::plan::{Expr, Plan};
use crate::types::{Field, Type};

/// A column before its name has been checked against its neighbours'.
pub(super) struct Item {
    pub name: ItemName,
    pub expr: Expr,
}

pub(super) enum ItemName {
    Written(ast::Name),
    /// What a function with several results calls this one.
    Output(String),
    Natural(Option<String>),
}

impl ItemName {
    pub fn text(&self) -> Option<&str> {
        match self {
            ItemName::Written(name) => Some(&name.text),
            ItemName::Output(name) => Some(name),
            ItemName::Natural(name) => name.as_deref(),
        }
    }
}

impl Planner<'_> {
    /// Binds a list over `input`. A function with several results is computed once, in a column that is
    /// added to the input; the returned plan is the one that the items read.
    pub(super) fn items(&mut self, input: &Plan, list: &[ast::Named], row: Row) -> Result<(Plan, Vec<Item>)> {
        self.items_and_rest(input, list, row, false)
    }

    /// Names that are written choose a function's first results. With `keeps_rest`, as in `project`, the
    /// others follow under their own names.
    pub(super) fn items_and_rest(
        &mut self,
        input: &Plan,
        list: &[ast::Named],
        row: Row,
        keeps_rest: bool,
    ) -> Result<(Plan, Vec<Item>)> {
        let (mut items, mut hidden) = (Vec::with_capacity(list.len()), Vec::new());
        for ast::Named { names, expr } in list {
            let (result, outputs) = self.with_outputs(expr, row, names.len())?;
            check_names(names, outputs.len())?;
            if outputs.len() <= 1 {
                let natural = || match outputs.first() {
                    Some(output) => ItemName::Output(output.name.to_string()),
                    None if is_column_choice(expr) && result.ty == Type::Unknown => {
                        ItemName::Output(Field::wildcard().name.to_string())
                    }
                    None if is_column_choice(expr) => {
                        let chosen = row.schema.zip(result.as_column());
                        ItemName::Natural(
                            chosen.and_then(|(schema, index)| Some(schema.get(index)?.name.to_string())),
                        )
                    }
                    None => {
                        ItemName::Natural(self.natural_name_with(expr, row.name_hook.unwrap_or(&|_| None)))
                    }
                };
                items.push(Item {
                    name: names.first().cloned().map_or_else(natural, ItemName::Written),
                    expr: result,
                });
                continue;
            }
            let results = Expr::column(input.schema.len() + hidden.len(), result.ty);
            hidden.push(("".into(), result));
            for index in 0..if names.is_empty() || keeps_rest { outputs.len() } else { names.len() } {
                let name = names
                    .get(index)
                    .cloned()
                    .map_or(ItemName::Output(outputs[index].name.to_string()), ItemName::Written);
                items.push(Item { name, expr: self.output(results.clone(), &outputs, index)? });
            }
        }
        Ok((input.append(hidden), items))
    }

    /// As [`name_items`], for an operator that replaces its input's columns. Unnamed ones are numbered on from those
    /// of the input, so that `Column1` keeps one meaning along a pipeline.
    pub(super) fn name_results(&mut self, input: &Plan, mut items: Vec<Item>) -> Result<Vec<NamedExpr>> {
        let mut namer = Namer::default();
        let numbered = input.schema.iter().filter(|field| self.numbered_names.contains(&field.name));
        numbered.for_each(|field| namer.reserve(field.name.clone()));
        for item in &mut items {
            match item.name.text() {
                Some(name) => namer.reserve(name.into()),
                None => item.name = ItemName::Natural(Some(self.numbered_name(&mut namer).to_string())),
            }
        }
        name_items(items)
    }

    /// `Column1`, or the next that is free.
    pub(super) fn numbered_name(&mut self, namer: &mut Namer) -> Arc<str> {
        let name = namer.unique(None);
        self.numbered_names.insert(name.clone());
        name
    }

    /// The results of an expression, under the names that its built-in gives them, or else `""`. Of several,
    /// the first `written` are taken, or all if that is 0.
    pub(super) fn named_results(
        &mut self,
        expr: &ast::Expr,
        row: Row,
        written: usize,
    ) -> Result<Vec<NamedExpr>> {
        let (result, outputs) = self.with_outputs(expr, row, written)?;
        if outputs.len() <= 1 {
            return Ok(vec![(outputs.first().map_or("".into(), |only| only.name.clone()), result)]);
        }
        let chosen = outputs.iter().enumerate().take(if written == 0 { outputs.len() } else { written });
        chosen
            .map(|(index, field)| Ok((field.name.clone(), self.output(result.clone(), &outputs, index)?)))
            .collect()
    }

    /// An expression, and its results if it calls a built-in that names them.
    fn with_outputs(&mut self, expr: &ast::Expr, row: Row, written: usize) -> Result<(Expr, Vec<Field>)> {
        match &expr.kind {
            ExprKind::Call(call)
                if let Some(function) = functions::scalar(&call.name.text)
                    && !self.scope.has_function(&call.name.text) =>
            {
                let bound = self.attempt(expr.span, |planner| planner.builtin(function, call, row))?;
                Ok(bound.unwrap_or_else(|| (Expr::unknown(Type::Unknown), unknown_results(written))))
            }
            _ => Ok((self.scalar(expr, row)?, Vec::new())),
        }
    }
}

/// The results of a call that could not be bound: one for each name that is `written`, or else any number.
pub(super) fn unknown_results(written: usize) -> Vec<Field> {
    vec![Field::wildcard(); written.max(1)]
}

pub(super) fn check_names(names: &[ast::Name], results: usize) -> Result<()> {
    match names.get(results.max(1)) {
        Some(extra) => Err(Error::translation("there are more names than results").at(extra.span)),
        None => Ok(()),
    }
}

/// Gives each item a name of its own, in order, so a written name yields to an earlier generated one.
/// The written ones must differ.
pub(super) fn name_items(items: Vec<Item>) -> Result<Vec<NamedExpr>> {
    let (mut written, mut namer) = (Namer::default(), Namer::default());
    let named = items.into_iter().map(|item| {
        if let ItemName::Written(name) = &item.name {
            written.claim(name)?;
        }
        Ok((namer.unique(item.name.text()), item.expr))
    });
    named.collect()
}
