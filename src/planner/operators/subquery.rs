//! `mv-apply` and `partition`, which run a subquery on each of many subtables.
//!
//! The subquery is planned once and run on many subtables at a time. Where its plan is not liftable, or
//! cannot be made without a subtable's rows, it is planned and run anew for each subtable.

use std::cell::Cell;
use std::sync::Arc;

use super::summarize::dynamic_key;
use crate::engine::{evaluate, split_by_key};
use crate::error::{Error, Result};
use crate::parser::ast::{self, PartitionBody};
use crate::plan::{Expr, Op, Plan};
use crate::planner::build::{NamedExpr, overlay};
use crate::planner::scope::Meaning;
use crate::planner::{Binding, Planner, Row};
use crate::types::{Batch, Scalar, Schema, Table, Type};

type Body<'b> = dyn Fn(&mut Planner, &Plan) -> Result<Plan> + 'b;

/// A subquery that is being planned for all of its subtables at once.
pub(in crate::planner) struct OpenSubquery {
    /// The name of a partition's key.
    pub key: Option<String>,
    /// The rows that the subtables are parts of.
    pub input: Plan,
    needs_rows: Cell<bool>,
}

impl OpenSubquery {
    /// Records that planning needs one subtable's rows or key. The error only unwinds to the subquery.
    pub fn abandon(&self) -> Error {
        self.needs_rows.set(true);
        Error::unsupported("this subquery cannot be applied to its subtables")
    }
}

fn table_of(schema: &Schema, batch: Batch) -> Plan {
    Plan::scan(Arc::new(Table::new(schema.clone(), vec![batch]))).serialized(true)
}

impl Planner<'_> {
    pub(super) fn mv_apply(
        &mut self,
        input: &Plan,
        items: &[ast::Expansion],
        limit: Option<&ast::Expr>,
        operators: &[ast::Operator],
        operator: &ast::Operator,
    ) -> Result<Plan> {
        let body = |planner: &mut Planner, row: &Plan| {
            let expanded = planner.mv_expand(row, items, limit, operator)?;
            planner.operators(expanded, None, operators)
        };
        // A column that is expanded under its own name survives only if the subquery returns it, and then comes last.
        let consumed: Vec<_> = items.iter().filter_map(|item| self.expanded_name(&item.item)).collect();
        let beside = |outer: Vec<NamedExpr>, inner: Vec<NamedExpr>| {
            overlay(outer.into_iter().filter(|(name, _)| !consumed.contains(name)).collect(), inner)
        };
        if let Some(subquery) = self.subquery(input, None, &body)? {
            let schema = input.schema.iter().chain(subquery.schema.iter()).cloned().collect();
            let applied = Plan::new(schema, Op::Apply { input: input.clone(), subquery });
            return Ok(
                applied.project(beside(input.columns(), applied.columns().split_off(input.schema.len())))
            );
        }
        let all = self.rows(input)?.to_batch();
        let rows = (0..all.rows().max(1)).map(|row| all.slice(row, all.rows().min(1)));
        let united = self.each_subtable(&input.schema, rows, |planner, subtable, row| {
            let results = body(planner, subtable)?;
            let cell = |(index, (name, _)): (usize, NamedExpr)| {
                let column = &row.columns()[index];
                (name, Expr::constant(Scalar::new(column.ty(), column.iter().next())))
            };
            Ok(results.project(beside(
                input.columns().into_iter().enumerate().map(cell).collect(),
                results.columns(),
            )))
        })?;
        Ok(united.serialized(input.is_serialized))
    }

    pub(in crate::planner) fn partition(
        &mut self,
        input: &Plan,
        key: &ast::Expr,
        body: &PartitionBody,
    ) -> Result<Plan> {
        let (key_name, bound_key) =
            (self.natural_name(key).unwrap_or_default(), self.scalar(key, Row::of(input))?);
        if bound_key.ty == Type::Dynamic {
            return Err(dynamic_key(&key_name).at(key.span));
        }
        let for_key = |planner: &mut Planner, subtable: &Plan, key: Expr| {
            planner.define(&key_name, Meaning::Known(Binding::Scalar(key)));
            match body {
                PartitionBody::Operators(operators) => planner.operators(subtable.clone(), None, operators),
                PartitionBody::Query(query) => planner.table(query),
            }
        };
        if self.only_binds() {
            let scope = self.scope.clone();
            let bound = for_key(self, &input.clone().serialized(true), Expr::unknown(bound_key.ty));
            self.scope = scope;
            return bound;
        }
        if let PartitionBody::Operators(operators) = body
            && let Some(subquery) = self.subquery(input, Some(&key_name), &|planner, subtable| {
                planner.operators(subtable.clone(), None, operators)
            })?
        {
            let schema = subquery.schema.clone();
            return Ok(Plan::new(schema, Op::Partition { input: input.clone(), key: bound_key, subquery }));
        }
        let all = self.rows(input)?.to_batch();
        let (buckets, count) = split_by_key(&evaluate(&bound_key, &all, self.control)?);
        let rows =
            |group| if count == 0 { all.clone() } else { all.take(&buckets.rows(group).to_vec().into()) };
        self.each_subtable(&input.schema, (0..count.max(1)).map(rows), |planner, subtable, rows| {
            let key = Scalar::new(bound_key.ty, evaluate(&bound_key, rows, planner.control)?.iter().next());
            for_key(planner, subtable, Expr::constant(key))
        })
    }

    /// The body's one plan for all the subtables, or `None` if each needs a plan of its own.
    fn subquery(&mut self, input: &Plan, key: Option<&str>, body: &Body) -> Result<Option<Plan>> {
        let (depth, scope) = (self.subqueries.len(), self.scope.clone());
        self.subqueries.push(OpenSubquery {
            key: key.map(Into::into),
            input: input.clone(),
            needs_rows: Cell::new(false),
        });
        let plan = body(self, &Plan::new(input.schema.clone(), Op::Subtable(depth)));
        self.scope = scope;
        if self.subqueries.pop().is_some_and(|subquery| subquery.needs_rows.get()) {
            return Ok(None);
        }
        Ok(Some(plan?).filter(|plan| self.only_binds() || plan.is_liftable && plan.subtable == Some(depth)))
    }

    fn rows(&self, plan: &Plan) -> Result<Table> {
        self.run(plan)?.ok_or_else(Error::undecided)
    }

    /// An empty subtable stands for there being none: it gives the columns, but no rows.
    fn each_subtable(
        &mut self,
        schema: &Schema,
        subtables: impl Iterator<Item = Batch>,
        plan: impl Fn(&mut Planner, &Plan, &Batch) -> Result<Plan>,
    ) -> Result<Plan> {
        let mut results: Vec<Table> = Vec::new();
        let (scope, steps) = (self.scope.clone(), self.steps_left);
        for rows in subtables {
            let planned = plan(self, &table_of(schema, rows.clone()), &rows);
            (self.scope, self.steps_left) = (scope.clone(), steps);
            let table = self.rows(&planned?.take(if rows.rows() == 0 { 0 } else { usize::MAX }))?;
            match results.last_mut().filter(|last| last.schema == table.schema) {
                Some(last) => last.batches.extend(table.batches),
                None => results.push(table),
            }
        }
        let legs: Vec<Plan> = results.iter().map(|table| table_of(&table.schema, table.to_batch())).collect();
        let united = self.unite(&legs, false)?;
        Ok(table_of(&united.schema, self.rows(&united)?.to_batch()).serialized(false))
    }
}
