//! The operators that can give several results: `fork`, `facet` and `evaluate`.

use crate::error::{Error, Result};
use crate::parser::ast::{self, OperatorKind as Kind};
use crate::plan::Plan;
use crate::planner::{Planned, Planner};

pub(in crate::planner) fn may_give_several(operator: &ast::Operator) -> bool {
    matches!(operator.kind, Kind::Evaluate { .. } | Kind::Fork(_) | Kind::Facet { .. })
}

fn unnamed(plan: Plan) -> Planned {
    Planned { name: None, plan, render: None }
}

impl Planner<'_> {
    /// The results of a query whose `last` operator may give several.
    pub(in crate::planner) fn ending_in_several(
        &mut self,
        input: Option<&ast::Expr>,
        before: &[ast::Operator],
        last: &ast::Operator,
    ) -> Result<Vec<Planned>> {
        let has_input = input.is_some() || !before.is_empty();
        let input = has_input.then(|| self.pipeline(input, before)).transpose()?;
        self.pipelines += 1;
        let results = self.several(input.as_ref(), last);
        self.pipelines -= 1;
        results.map_err(|error| error.at(last.keyword.span))
    }

    pub(super) fn only_result(&mut self, input: Option<&Plan>, operator: &ast::Operator) -> Result<Plan> {
        let mut results = self.several(input, operator)?;
        results.pop().filter(|_| results.is_empty()).map(|only| only.plan).ok_or_else(|| {
            let keyword = &operator.keyword.text;
            Error::translation(format!("this `{keyword}` gives several results, so it must end the query"))
        })
    }

    fn several(&mut self, input: Option<&Plan>, operator: &ast::Operator) -> Result<Vec<Planned>> {
        match (&operator.kind, input) {
            (Kind::Evaluate { call, output, keeps_input }, _) => Ok(self
                .evaluate(input, call, output.as_deref(), *keeps_input)?
                .into_iter()
                .map(unnamed)
                .collect()),
            (Kind::Fork(branches), Some(input)) => {
                let input = &input.repeatable();
                branches
                    .iter()
                    .map(|(name, operators)| self.branch(input, name.as_ref(), operators))
                    .collect()
            }
            (Kind::Facet { columns, with }, Some(input)) => self.facet(&input.repeatable(), columns, with),
            _ => Err(Error::translation(format!("`{}` needs a table before it", operator.keyword.text))),
        }
    }

    fn branch(
        &mut self,
        input: &Plan,
        name: Option<&ast::Name>,
        operators: &[ast::Operator],
    ) -> Result<Planned> {
        let (operators, alias, render) = self.ending(operators)?;
        let name = name.map(|name| name.text.clone()).or(alias);
        Ok(Planned { name, plan: self.operators(input.clone(), None, operators)?, render })
    }

    fn facet(&mut self, input: &Plan, columns: &[ast::Name], with: &[ast::Operator]) -> Result<Vec<Planned>> {
        let input = &if input.schema.is_open() { input.assuming(columns.iter()) } else { input.clone() };
        let mut results = Vec::new();
        if !with.is_empty() {
            results.push(self.branch(input, None, with)?);
        }
        for name in columns {
            let key = super::summarize::key(input.column(self.position(&input.schema, name)?), &name.text)
                .map_err(|error| error.at(name.span))?;
            let count = self.aggregate_named("count", Vec::new(), &format!("count_{}", name.text))?;
            let plan = input.aggregate(vec![key], vec![count]);
            results.push(Planned { name: Some(name.text.clone()), plan, render: None });
        }
        Ok(results)
    }
}
