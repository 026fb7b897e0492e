//! `in`, `in~`, `has_any` and `has_all`, whose items may be values, arrays or tables.

use super::{Binding, Planner, Row};
use crate::error::{Error, Result};
use crate::functions;
use crate::parser::ast;
use crate::plan::{Expr, ExprKind, Op};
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
                    check(plan.schema[0].ty, item)?;
                    let is_distinct =
                        matches!(&plan.op, Op::Aggregate { aggregations, .. } if aggregations.is_empty());
                    let plan = if is_distinct { plan } else { plan.aggregate(plan.columns(), Vec::new()) };
                    let table = self.run(&plan)?;
                    is_known &= table.is_some();
                    tables.extend(table);
                }
                Binding::Scalar(expr) if expr.is_invariant() && expr.is_unknown => {
                    check(expr.ty, item)?;
                    is_known = false;
                }
                Binding::Scalar(expr) if expr.is_invariant() => {
                    check(expr.ty, item)?;
                    constants.push(crate::engine::evaluate_constant(&expr, self.control)?);
                }
                Binding::Scalar(expr) if expr.ty == Type::Dynamic => {
                    return Err(Error::translation(format!("an array for `{operator}` must be constant"))
                        .at(item.span)
                        .hint("for an array in a column use `set_has_element`; for one value, `tostring`"));
                }
                Binding::Scalar(expr) => {
                    tests.push(self.apply(per_item.operator, vec![value.clone(), expr])?)
                }
            }
        }
        let list = Dynamic::write_array(|list| {
            constants.iter().for_each(|constant| flatten(constant.value(), constant.ty(), list));
            tables
                .iter()
                .for_each(|table| table.cells(0).for_each(|cell| flatten(cell, table.schema[0].ty, list)));
        });
        let listed = self.apply(operator, vec![value, Expr::constant(Scalar::of(list))])?;
        let listed = if is_known { listed } else { Expr::unknown(listed.ty) };
        if tests.is_empty() {
            return Ok(listed);
        }
        tests.push(listed);
        self.node(if per_item.needs_all { ExprKind::And } else { ExprKind::Or }, tests, Type::Bool)
    }
}

fn flatten(value: Value, ty: Type, list: &mut ArrayWriter) {
    match value {
        Value::Array(array) => array.iter().for_each(|item| flatten(item, ty, list)),
        Value::Null if ty == Type::String => list.push(""),
        _ => list.push(value),
    }
}
