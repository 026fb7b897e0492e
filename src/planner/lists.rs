//! `in`, `in~`, `has_any` and `has_all`, whose items may be values, arrays or tables.

use std::sync::Arc;

use super::{Binding, Planner, Row};
use crate::engine::{ItemTest, each_item};
use crate::error::{Error, Result};
use crate::functions::{self, Kernel, Nature, PerItem};
use crate::parser::ast;
use crate::plan::{Call, Expr, ExprKind, Op};
use crate::types::{ArrayWriter, Dynamic, Scalar, Type, Value};

impl Planner<'_> {
    pub(super) fn list_test(
        &mut self,
        operator: &str,
        value: &ast::Expr,
        items: &[ast::Expr],
        row: Row,
    ) -> Result<Expr> {
        let (span, value) = (value.span, self.scalar(value, row)?);
        let per_item = functions::scalar(operator).and_then(|function| function.per_item);
        let per_item = per_item.ok_or_else(|| Error::internal(format!("`{operator}` takes no list")))?;
        self.lint_operands(per_item.operator, std::slice::from_ref(&value), span);
        // The other operators read any item as text.
        let compares = functions::scalar(per_item.operator).is_some_and(|function| !function.finds_text);
        let (mut constants, mut tables, mut tests) = (Vec::new(), Vec::new(), Vec::new());
        let mut is_known = true;
        let check = |ty: Type, item: &ast::Expr| {
            let is_comparable =
                !compares || ty.common(value.ty).is_some() || [ty, value.ty].contains(&Type::String);
            let is_flag = [ty, value.ty].contains(&Type::Bool) && (ty.is_number() || value.ty.is_number());
            let error = || Error::translation(format!("cannot compare {} with {ty}", value.ty)).at(item.span);
            (is_comparable || is_flag).then_some(()).ok_or_else(error)
        };
        for item in items {
            match self.bind(item, row)? {
                Binding::Graph(_) => return Err(super::graph::not_a_table().at(item.span)),
                Binding::Table(plan) => {
                    self.lint_list_table(operator, &plan.schema, item.span);
                    let plan = self.first_column(&plan)?;
                    self.watch_columns(&plan, &plan.column(0))?;
                    check(plan.schema[0].ty, item)?;
                    let is_distinct =
                        matches!(&plan.op, Op::Aggregate { aggregations, .. } if aggregations.is_empty());
                    let plan = if is_distinct { plan } else { plan.aggregate(plan.columns(), Vec::new()) };
                    let table = self.run(&plan)?;
                    is_known &= table.is_some();
                    tables.extend(table);
                }
                Binding::Scalar(expr) if self.is_untyped_null(expr.ty) => {}
                Binding::Scalar(expr) if expr.is_invariant() && expr.is_unknown => {
                    check(expr.ty, item)?;
                    is_known = false;
                }
                Binding::Scalar(expr) if expr.is_invariant() => {
                    check(expr.ty, item)?;
                    constants.push(crate::engine::evaluate_constant(&expr, self.control)?);
                }
                Binding::Scalar(expr) if expr.ty == Type::Dynamic => {
                    tests.push(self.array_test(per_item, value.clone(), expr)?)
                }
                Binding::Scalar(expr) => {
                    tests.push(self.apply(per_item.operator, vec![value.clone(), expr])?)
                }
            }
        }
        let list = Dynamic::write_array(|list| {
            constants.iter().for_each(|constant| push_items(constant.value(), constant.ty(), list));
            tables
                .iter()
                .for_each(|table| table.cells(0).for_each(|cell| push_items(cell, table.schema[0].ty, list)));
        });
        let listed = self.apply(operator, vec![value, Expr::constant(Scalar::of(list))])?;
        let listed = if is_known { listed } else { Expr::unknown(listed.ty) };
        if tests.is_empty() {
            return Ok(listed);
        }
        tests.push(listed);
        self.node(if per_item.needs_all { ExprKind::And } else { ExprKind::Or }, tests, Type::Bool)
    }

    /// Tests a value against the items of an array that changes from row to row.
    fn array_test(&mut self, per_item: PerItem, value: Expr, arrays: Expr) -> Result<Expr> {
        // Two dynamic values cannot be compared, but their texts can.
        let ty = if matches!(value.ty, Type::Dynamic | Type::Unknown) { Type::String } else { value.ty };
        let test =
            self.apply(per_item.operator, vec![Expr::column(0, ty), Expr::column(1, Type::Dynamic)])?;
        // As in a constant list, a null equals no text, but as a term it is `""`.
        let skips_nulls = test.arguments.iter().all(|it| it.ty == Type::String) && per_item.operator != "has";
        let test = ItemTest { test, needs_all: per_item.needs_all, skips_nulls };
        let kernel = Kernel::Columns(Arc::new(move |columns, context| {
            test.run(&columns[0], &columns[1], context.control)
        }));
        let name = if per_item.needs_all { "every_item" } else { "any_item" };
        let operands = vec![self.cast(value, ty)?, arrays];
        self.node(Call::internal(name, kernel, Nature::Pure).into(), operands, Type::Bool)
    }
}

fn push_items(value: Value, ty: Type, list: &mut ArrayWriter) {
    each_item(value, &mut |item| {
        if item.is_null() && ty == Type::String { list.push("") } else { list.push(item) }
    });
}
