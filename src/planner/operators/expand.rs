//! `mv-expand`, and the first half of `mv-apply`.

use std::sync::Arc;

use super::properties::word;
use crate::error::{Error, Result};
use crate::parser::ast;
use crate::parser::grammar;
use crate::plan::{Expansion, Op, Plan};
use crate::planner::build::overlay;
use crate::planner::names::Namer;
use crate::planner::{Planner, Row};
use crate::types::{Field, Type};

impl Planner<'_> {
    pub(super) fn mv_expand(
        &mut self,
        input: &Plan,
        items: &[ast::Expansion],
        limit: Option<&ast::Expr>,
        operator: &ast::Operator,
    ) -> Result<Plan> {
        let [kind, old_kind, index_name] = self.properties(operator, &grammar::MV_EXPAND)?;
        let entries_are_arrays = word(&kind.or(old_kind)) == "array";
        let default_limit = if operator.keyword.text == "mvexpand" { 128 } else { usize::MAX };
        let limit = limit.map_or(Ok(default_limit), |limit| self.count(limit))?;
        let mut namer = Namer::beside(&input.schema);
        let (mut bound, mut fields) = (Vec::new(), input.schema.to_vec());
        for ast::Expansion { item, to } in items {
            let expr = self.scalar(&item.expr, Row::of(input)).map(|it| self.typed_as(it, Type::Dynamic))?;
            if !expr.ty.may_be(Type::Dynamic) {
                let error = Error::translation(format!(
                    "only a dynamic value can be expanded, and this is {:#}",
                    expr.ty
                ));
                return Err(error
                    .at(item.expr.span)
                    .hint("make an array with `parse_json`, `split` or `pack_array`"));
            }
            let ty = to.unwrap_or(Type::Dynamic);
            let field = Field::new(self.expanded_name(item).unwrap_or_else(|| namer.unique(None)), ty);
            fields.push(field.with_provenance(input.provenances([&expr].into_iter())[0]));
            bound.push((expr, ty));
        }
        let index = index_name.as_ref().map_or("", |name| name.value().as_str());
        fields.push(Field::new(Namer::beside(&fields.clone().into()).unique(Some(index)), Type::Long));
        let expansion = Expansion { items: bound, limit, entries_are_arrays };
        let expanded = Plan::new(fields.into(), Op::Expand { input: input.clone(), expansion });
        let added = expanded
            .columns()
            .into_iter()
            .skip(input.schema.len())
            .take(items.len() + usize::from(index_name.is_some()));
        Ok(expanded.project(overlay(input.columns(), added)))
    }

    pub(super) fn expanded_name(&self, item: &ast::Named) -> Option<Arc<str>> {
        item.names
            .first()
            .map(|name| name.text.clone())
            .or_else(|| self.natural_name(&item.expr))
            .map(Into::into)
    }
}
