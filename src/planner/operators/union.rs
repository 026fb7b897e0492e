//! `union`: columns are matched by name and type.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::properties::word;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::check_source_column;
use crate::parser::ast;
use crate::parser::grammar;
use crate::plan::{Expr, Op, Plan};
use crate::planner::Planner;
use crate::planner::names::Namer;
use crate::types::{Field, Scalar, Schema, Type};

impl Planner<'_> {
    pub(super) fn union(
        &mut self,
        piped: Option<(Option<String>, Plan)>,
        tables: &[ast::Expr],
        operator: &ast::Operator,
    ) -> Result<Plan> {
        let [kind, source, fuzzy] = self.properties(operator, &grammar::UNION)?;
        let is_inner = word(&kind) == "inner";
        let is_fuzzy = fuzzy.is_some_and(|fuzzy| fuzzy.value().to_bool() == Some(true));
        let legs: Vec<_> = piped.into_iter().chain(self.sources(tables, is_fuzzy)?).collect();
        if legs.is_empty() {
            return Err(Error::new(ErrorKind::TableNotFound, "no table matches this union")
                .hint("`.show tables` lists the tables"));
        }
        let source = source.map(|name| name.value().to_string());
        let labelled = legs.into_iter().enumerate().map(|(index, (name, leg))| match &source {
            None => Ok(leg),
            Some(column) => {
                check_source_column(column, &leg.schema)?;
                let label = Expr::constant(Scalar::of(name.unwrap_or_else(|| format!("union_arg{index}"))));
                Ok(leg.project([(column.as_str().into(), label)].into_iter().chain(leg.columns()).collect()))
            }
        });
        self.unite(&labelled.collect::<Result<Vec<_>>>()?, is_inner)
    }

    /// A name with several types becomes a column for each: `v_long`, `v_string`.
    pub(in crate::planner) fn unite(&mut self, legs: &[Plan], is_inner: bool) -> Result<Plan> {
        if legs.len() > 1 {
            self.depend_on_all_types();
        }
        let mut types: IndexMap<Arc<str>, Vec<(Type, usize)>> = IndexMap::new();
        for field in legs.iter().flat_map(|leg| leg.schema.iter()) {
            let known = types.entry(field.name.clone()).or_default();
            // The specification's tables come from pandas, where a missing value turns integers into reals.
            let merges = |ty: Type| {
                let are_numbers = self.settings.is_adxlite && ty.is_number() && field.ty.is_number();
                ty.may_be(field.ty) || field.ty.may_be(ty) || are_numbers
            };
            match known.iter_mut().find(|(ty, _)| merges(*ty)) {
                Some((ty, legs)) if self.is_untyped_null(field.ty.max(*ty)) => {
                    (*ty, *legs) = (field.ty.min(*ty), *legs + 1)
                }
                Some((ty, legs)) => (*ty, *legs) = (field.ty.max(*ty), *legs + 1),
                None => known.push((field.ty, 1)),
            }
        }
        if is_inner && !legs.iter().any(|leg| leg.schema.is_open()) {
            types.values_mut().for_each(|known| known.retain(|(_, count)| *count == legs.len()));
        }
        let whole = types
            .iter()
            .filter(|(_, known)| known.len() == 1)
            .map(|(name, known)| Field::new(name.clone(), known[0].0));
        let mut namer = Namer::beside(&whole.collect());
        let mut columns: Vec<(&Arc<str>, Field)> = Vec::new();
        for (name, known) in &types {
            for &(ty, _) in known {
                let output =
                    if known.len() == 1 { name.clone() } else { namer.unique(Some(&format!("{name}_{ty}"))) };
                columns.push((name, Field::new(output, ty)));
            }
        }
        let mut aligned = Vec::with_capacity(legs.len());
        for leg in legs {
            let positions: HashMap<&str, usize> = leg.schema.names().zip(0..).collect();
            let mut exprs = Vec::with_capacity(columns.len());
            for (name, field) in &columns {
                let widens = |ty: Type| self.settings.is_adxlite && ty.is_number() && field.ty.is_number();
                let ours = positions
                    .get(&***name)
                    .map(|&index| leg.column(index))
                    .filter(|it| it.ty == field.ty || widens(it.ty));
                exprs.push((field.name.clone(), self.cast(ours.unwrap_or(Expr::null(field.ty)), field.ty)?));
            }
            aligned.push(leg.project(exprs));
        }
        let provenance = |index: usize| aligned.iter().map(|leg| leg.schema[index].provenance).max();
        let fields = columns.into_iter().map(|(_, field)| field).enumerate();
        let schema: Schema = fields
            .map(|(index, field)| field.with_provenance(provenance(index).unwrap_or_default()))
            .collect();
        Ok(Plan::new(schema, Op::Union(aligned)))
    }
}
