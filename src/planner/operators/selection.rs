//! `sample`, `sample-distinct` and `top-hitters`, which choose a few rows or values.

use super::summarize::key;
use crate::error::Result;
use crate::keys::Direction;
use crate::parser::ast;
use crate::plan::{Op, Plan};
use crate::planner::build::NamedExpr;
use crate::planner::{Planner, Row};

impl Planner<'_> {
    /// The first rows of a random order, which is a fair sample, and holds no more rows than `top` does.
    pub(super) fn sample(&mut self, input: &Plan, count: &ast::Expr) -> Result<Plan> {
        let lot = self.apply("rand", Vec::new())?;
        Ok(input.sort(vec![(lot, Direction::ASCENDING)]).take(self.count(count)?).serialized(false))
    }

    pub(super) fn sample_distinct(
        &mut self,
        input: &Plan,
        count: &ast::Expr,
        of: &ast::Named,
    ) -> Result<Plan> {
        let values = input.project(vec![self.named_key(input, of)?]);
        Ok(Plan::new(values.schema.clone(), Op::FirstDistinct { input: values, count: self.count(count)? }))
    }

    pub(super) fn top_hitters(
        &mut self,
        input: &Plan,
        count: &ast::Expr,
        of: &ast::Named,
        by: Option<&ast::Expr>,
    ) -> Result<Plan> {
        let key = self.named_key(input, of)?;
        let total = match by {
            None => self.aggregate_named("count", Vec::new(), &format!("approximate_count_{}", key.0))?,
            Some(weight) => {
                let name = format!("approximate_sum_{}", self.natural_name(weight).unwrap_or_default());
                let weights = vec![self.scalar(weight, Row::of(input))?];
                self.aggregate_named("sum", weights, &name).map_err(|error| error.at(weight.span))?
            }
        };
        let totals = input.aggregate(vec![key], vec![total]);
        let greatest_first = Direction { descending: true, nulls_first: false };
        Ok(totals.sort(vec![(totals.column(1), greatest_first)]).take(self.count(count)?))
    }

    /// What follows `of`.
    pub(super) fn named_key(&mut self, input: &Plan, of: &ast::Named) -> Result<NamedExpr> {
        let name = of.names.first().map(|name| name.text.clone()).or_else(|| self.natural_name(&of.expr));
        key(self.scalar(&of.expr, Row::of(input))?, name.as_deref().unwrap_or("Column1"))
            .map_err(|error| error.at(of.expr.span))
    }
}
