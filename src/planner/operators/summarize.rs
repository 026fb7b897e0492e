//! `summarize`, `distinct` and `count`.

use std::cell::RefCell;

use crate::error::{Error, Result, Span};
use crate::functions::{self, Body, Function};
use crate::parser::ast::{self, ExprKind};
use crate::plan::{Aggregation, Expr, Plan};
use crate::planner::build::NamedExpr;
use crate::planner::builtins::{Operand, Prepared};
use crate::planner::columns::{Item, ItemName, check_names, unknown_results};
use crate::planner::{Planner, Row, Symbol};
use crate::types::{Field, Provenance, Type};

/// An aggregation, and its results. A result that the function leaves unnamed has an empty name.
pub(in crate::planner) type Aggregated = (Aggregation, Vec<Field>);

impl Planner<'_> {
    pub(in crate::planner) fn summarize(
        &mut self,
        input: &Plan,
        aggregates: &[ast::Named],
        by: &[ast::Named],
    ) -> Result<Plan> {
        let (widened, keys) = self.group_keys(input, by)?;
        // A key that is computed, like `bin(At, 1h)`, does not stand for the column that it is named after.
        let column = |key: &ast::Named| {
            if let ExprKind::Name(name) = &key.expr.kind { Some(name.clone()) } else { None }
        };
        let grouped = Vec::from_iter(by.iter().filter_map(column));
        self.summarize_by(&widened, Row::of(input), keys, &grouped, aggregates)
    }

    /// Groups `input` by `keys`. The aggregates see the columns of `row`, and their `*` leaves out `grouped`.
    pub(in crate::planner) fn summarize_by(
        &mut self,
        input: &Plan,
        row: Row,
        keys: Vec<Item>,
        grouped: &[String],
        aggregates: &[ast::Named],
    ) -> Result<Plan> {
        let aggregations: RefCell<Vec<Aggregated>> = RefCell::default();
        let key_count = keys.len();
        // The names that aggregates inside other expressions give their own results.
        let output_names: RefCell<Vec<(Span, String)>> = RefCell::default();
        // Plans an aggregate call, and gives the columns of its results.
        let add = |planner: &mut Planner, function, call: &ast::Call| -> Result<Vec<NamedExpr>> {
            planner.refer(call.name.span, Symbol::BuiltIn);
            let operands = planner.operands(&call.arguments, row, grouped)?;
            let (aggregation, results) = planner.aggregation(function, operands)?;
            let mut aggregations = aggregations.borrow_mut();
            let first = key_count + aggregations.iter().map(|(earlier, _)| earlier.width).sum::<usize>();
            let columns = results
                .iter()
                .zip(first..)
                .map(|(field, index)| {
                    (field.name.clone(), planner.typed_as(Expr::column(index, field.ty), field.ty))
                })
                .collect();
            aggregations.push((aggregation, results));
            Ok(columns)
        };
        let hook = |planner: &mut Planner, expr: &ast::Expr| match &expr.kind {
            _ if let Some((function, call)) = planner.as_aggregate(expr) => {
                let Some((name, first)) = add(planner, function, call)?.into_iter().next() else {
                    return Ok(None);
                };
                output_names.borrow_mut().extend((!name.is_empty()).then(|| (expr.span, name.to_string())));
                Ok(Some(first))
            }
            ExprKind::Name(name) if row.schema.is_some_and(|schema| schema.position(name).is_some()) => {
                Err(Error::translation(format!("the column `{name}` must be inside an aggregate here"))
                    .hint(format!("aggregate it, as in `take_any({name})`, or move it after `by`")))
            }
            _ => Ok(None),
        };
        let output_name = |expr: &ast::Expr| {
            output_names
                .borrow()
                .iter()
                .rfind(|(span, _)| *span == expr.span)
                .map(|(_, name)| Some(name.clone()))
        };

        let key_exprs: Vec<NamedExpr> = keys.iter().map(|key| ("".into(), key.expr.clone())).collect();
        let as_column = |(index, key): (usize, Item)| Item { expr: Expr::column(index, key.expr.ty), ..key };
        let mut items: Vec<Item> = keys.into_iter().enumerate().map(as_column).collect();
        for ast::Named { names, expr } in aggregates {
            let results = match self.as_aggregate(expr) {
                Some((function, call)) => {
                    let unknown = |field: Field| (field.name, Expr::unknown(field.ty));
                    let results = self.attempt(expr.span, |planner| add(planner, function, call))?;
                    results.unwrap_or_else(|| unknown_results(names.len()).into_iter().map(unknown).collect())
                }
                None => {
                    let outside =
                        Row { schema: Some(&Default::default()), hook: Some(&hook), ..Row::default() };
                    self.named_results(expr, outside, names.len())?
                }
            };
            check_names(names, results.len())?;
            let is_key =
                |name: &&ast::Name| items[..key_count].iter().any(|key| key.name.text() == Some(&name.text));
            if let Some(name) = names.iter().find(is_key) {
                return Err(Error::translation(format!("there is already a column `{}`", name.text))
                    .at(name.span)
                    .hint("a key has this name, so give the aggregate another"));
            }
            for (index, (output, result)) in results.into_iter().enumerate() {
                let natural = || {
                    ItemName::Natural(if output.is_empty() {
                        self.natural_name_with(expr, &output_name)
                    } else {
                        Some(output.to_string())
                    })
                };
                items.push(Item {
                    name: names.get(index).cloned().map_or_else(natural, ItemName::Written),
                    expr: result,
                });
            }
        }
        Ok(input.aggregate(key_exprs, aggregations.into_inner()).project(self.name_results(input, items)?))
    }

    pub(super) fn distinct(&mut self, input: &Plan, keys: &[ast::Named]) -> Result<Plan> {
        if let [ast::Named { expr: ast::Expr { kind: ExprKind::Star, .. }, .. }] = keys {
            return match input.schema.iter().find(|field| field.ty == Type::Dynamic) {
                Some(field) => Err(dynamic_key(&field.name)),
                None => Ok(input.aggregate(input.columns(), Vec::new())),
            };
        }
        self.summarize(input, &[], keys)
    }

    pub(in crate::planner) fn count_rows(&mut self, input: &Plan, name: &str) -> Result<Plan> {
        let count = self.aggregate_named("count", Vec::new(), name)?;
        Ok(input.aggregate(Vec::new(), vec![count]))
    }

    /// A built-in aggregate with one result, for an operator that is made of aggregates.
    pub(in crate::planner) fn aggregate_named(
        &mut self,
        function: &str,
        arguments: Vec<Expr>,
        name: &str,
    ) -> Result<Aggregated> {
        let function = functions::aggregate(function)
            .ok_or_else(|| Error::internal(format!("no aggregate {function}")))?;
        let (aggregation, results) =
            self.aggregation(function, arguments.into_iter().map(Operand::plain).collect())?;
        Ok((aggregation, results.into_iter().map(|field| Field::new(name, field.ty)).collect()))
    }

    /// The keys after `by`, and the plan that they read.
    pub(in crate::planner) fn group_keys(
        &mut self,
        input: &Plan,
        by: &[ast::Named],
    ) -> Result<(Plan, Vec<Item>)> {
        // Naming a column twice groups by it once.
        let mut listed = std::collections::HashSet::new();
        let is_new = |key: &&ast::Named| match &key.expr.kind {
            ExprKind::Name(name) if key.names.is_empty() => listed.insert(name.clone()),
            _ => true,
        };
        let by: Vec<ast::Named> = by.iter().filter(is_new).cloned().collect();
        // A `let` gives a key no name.
        let scope = self.scope.clone();
        let is_column = |name: &str| {
            input.schema.position(name).is_some() || input.schema.is_open() && scope.find(name).is_none()
        };
        let unnamed =
            |expr: &ast::Expr| matches!(&expr.kind, ExprKind::Name(name) if !is_column(name)).then_some(None);
        let (widened, keys) = self.items(input, &by, Row { name_hook: Some(&unnamed), ..Row::of(input) })?;
        match keys.iter().zip(&by).find(|(key, _)| key.expr.ty == Type::Dynamic) {
            Some((key, written)) => {
                Err(dynamic_key(key.name.text().unwrap_or("this key")).at(written.expr.span))
            }
            None => Ok((widened, keys)),
        }
    }

    pub(in crate::planner) fn as_aggregate<'e>(
        &self,
        expr: &'e ast::Expr,
    ) -> Option<(&'static Function, &'e ast::Call)> {
        let ExprKind::Call(call) = &expr.kind else { return None };
        let is_hidden = self.scope.has_function(&call.name.text);
        Some((functions::aggregate(&call.name.text).filter(|_| !is_hidden)?, call))
    }

    fn aggregation(&mut self, function: &'static Function, operands: Vec<Operand>) -> Result<Aggregated> {
        let Prepared { resolved, arguments, condition } = self.prepare(function, operands)?;
        let Body::Aggregate(start) = resolved.body else {
            return Err(Error::internal(format!("`{}` has no aggregate body", function.name)));
        };
        let results = if resolved.outputs.is_empty() {
            vec![Field::new("", resolved.result)]
        } else {
            resolved.outputs
        };
        let results: Vec<Field> =
            results.into_iter().map(|field| field.with_provenance(Provenance::Aggregate)).collect();
        let (ty, width, carries_arguments) = (resolved.result, results.len(), resolved.carries_arguments);
        Ok((
            Aggregation {
                function,
                constants: resolved.constants,
                start,
                arguments,
                condition,
                ty,
                width,
                carries_arguments,
            },
            results,
        ))
    }
}

pub(super) fn dynamic_key(name: &str) -> Error {
    Error::translation(format!("`{name}` is dynamic, so it cannot be a key"))
        .hint("convert it with `tostring`, or `tolong`")
}

/// A key to group by, which cannot be dynamic.
pub(super) fn key(expr: Expr, name: &str) -> Result<NamedExpr> {
    if expr.ty == Type::Dynamic { Err(dynamic_key(name)) } else { Ok((name.into(), expr)) }
}
