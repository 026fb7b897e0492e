//! `project`, `extend`, and the operators that choose, rename and reorder columns.

use std::cmp::Ordering;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use crate::error::{Error, Result};
use crate::parser::ast;
use crate::plan::{Expr, Plan};
use crate::planner::build::overlay;
use crate::planner::columns::{Item, ItemName};
use crate::planner::names::{Namer, matches_wildcard};
use crate::planner::{Planner, Row, Symbol};
use crate::types::{Schema, Value};

impl Planner<'_> {
    pub(super) fn project(&mut self, input: &Plan, list: &[ast::Named]) -> Result<Plan> {
        let (widened, items) = self.items_and_rest(input, list, Row::in_order(input), true)?;
        Ok(widened.project(self.name_results(input, items)?))
    }

    /// A column may use one that the same `extend` made before it, if nothing else has that name.
    pub(super) fn extend(&mut self, input: &Plan, mut list: &[ast::Named]) -> Result<Plan> {
        let scope = self.scope.clone();
        let is_new = |name: &str| input.schema.position(name).is_none() && scope.find(name).is_none();
        let (mut plan, mut visible) = (input.clone(), input.schema.clone());
        let mut added: IndexMap<Arc<str>, Expr> = IndexMap::new();
        let mut namer = Namer::beside(&input.schema);
        loop {
            let (now, later) = list.split_at(independent_prefix(list, is_new));
            let (widened, items) =
                self.items(&plan, now, Row { schema: Some(&visible), ..Row::in_order(&plan) })?;
            for Item { name, expr } in items {
                let text: Arc<str> = name.text().map_or_else(|| self.numbered_name(&mut namer), Into::into);
                if added.insert(text.clone(), expr).is_some() {
                    return Err(set_twice(&text, &name));
                }
                namer.reserve(text);
            }
            let Some(dependent) = later.first() else {
                return Ok(widened.project(overlay(input.columns(), added)));
            };
            // An open input may have a column of that name.
            if !input.schema.is_open() {
                self.refuse_chained_column(dependent.expr.span);
            }
            // The columns that the later items cannot name go last, beyond those that they see.
            let (shown, hidden): (Vec<_>, Vec<_>) =
                added.clone().into_iter().partition(|(name, _)| is_new(name));
            let width = input.schema.len() + shown.len();
            plan = widened.project([input.columns(), shown, hidden].concat());
            visible = plan.schema[..width].to_vec().into();
            added.extend(plan.columns().split_off(input.schema.len()));
            list = later;
        }
    }

    /// `project-keep`, or `project-away`.
    pub(super) fn project_matching(
        &mut self,
        input: &Plan,
        patterns: &[ast::NamePattern],
        keeps: bool,
    ) -> Result<Plan> {
        let input = &self.with_columns(input, exact_names(patterns.iter()))?;
        let has_wildcard = patterns.iter().any(|pattern| pattern.is_wildcard);
        let mut matched: Vec<bool> =
            input.schema.iter().map(|it| it.is_wildcard() && keeps && has_wildcard).collect();
        for pattern in patterns {
            self.matching(&input.schema, pattern)?.into_iter().for_each(|index| matched[index] = true);
        }
        Ok(input.select((0..matched.len()).filter(|&index| matched[index] == keeps)))
    }

    pub(super) fn project_rename(
        &mut self,
        input: &Plan,
        renames: &[(ast::Name, ast::Name)],
    ) -> Result<Plan> {
        let input = &self.with_columns(input, renames.iter().map(|(_, old)| old))?;
        let mut columns = input.columns();
        for (new, old) in renames {
            columns[self.position(&input.schema, old)?].0 = new.text.as_str().into();
        }
        let is_repeated = |new: &ast::Name| columns.iter().filter(|(name, _)| **name == new.text).count() > 1;
        match renames.iter().find(|(new, _)| is_repeated(new)) {
            Some((new, _)) => {
                Err(Error::translation(format!("there is already a column `{}`", new.text)).at(new.span))
            }
            None => Ok(input.project(columns)),
        }
    }

    pub(super) fn project_reorder(
        &mut self,
        input: &Plan,
        patterns: &[(ast::NamePattern, Option<ast::Name>)],
    ) -> Result<Plan> {
        let input = &self.with_columns(input, exact_names(patterns.iter().map(|(pattern, _)| pattern)))?;
        let mut order = IndexSet::new();
        for (pattern, direction) in patterns {
            let mut matched = self.matching(&input.schema, pattern)?;
            if let Some(direction) = direction.as_ref().map(|direction| direction.text.as_str()) {
                let compare = if direction.starts_with("granny") { by_numbers } else { str::cmp };
                matched.sort_by(|&a, &b| compare(&input.schema[a].name, &input.schema[b].name));
                if direction.ends_with("desc") {
                    matched.reverse();
                }
            }
            order.extend(matched);
        }
        order.extend(0..input.schema.len());
        Ok(input.select(order))
    }

    pub(super) fn project_by_names(&mut self, input: &Plan, names: &[ast::Expr]) -> Result<Plan> {
        let mut order = IndexSet::new();
        for expr in names {
            let given = self.constant(expr)?;
            let patterns: Vec<Value> =
                given.value().as_array().map_or_else(|| vec![given.value()], |array| array.iter().collect());
            for pattern in patterns {
                order.extend(
                    (0..input.schema.len())
                        .filter(|&index| matches_wildcard(pattern.as_str(), &input.schema[index].name)),
                );
            }
        }
        Ok(if input.schema.is_open() { input.select(order).opened() } else { input.select(order) })
    }

    /// Reports each name that is no column. If binding goes on, the result has them all.
    fn with_columns<'n>(&mut self, input: &Plan, names: impl Iterator<Item = &'n ast::Name>) -> Result<Plan> {
        let mut absent = Vec::new();
        for name in names {
            match self.position(&input.schema, name) {
                Ok(index) => self.refer(name.span, Symbol::Column(input.schema[index].ty)),
                Err(error) => {
                    if !input.schema.is_open() {
                        self.report(error)?;
                    }
                    absent.push(name);
                }
            }
        }
        Ok(input.assuming(absent.into_iter()))
    }

    fn matching(&self, schema: &Schema, pattern: &ast::NamePattern) -> Result<Vec<usize>> {
        match pattern.is_wildcard {
            true => Ok((0..schema.len())
                .filter(|&index| matches_wildcard(&pattern.name.text, &schema[index].name))
                .collect()),
            false => Ok(vec![self.position(schema, &pattern.name)?]),
        }
    }
}

fn exact_names<'p>(
    patterns: impl Iterator<Item = &'p ast::NamePattern>,
) -> impl Iterator<Item = &'p ast::Name> {
    patterns.filter(|pattern| !pattern.is_wildcard).map(|pattern| &pattern.name)
}

fn set_twice(text: &str, name: &ItemName) -> Error {
    let error = Error::translation(format!("the column `{text}` is set twice"));
    match name {
        ItemName::Written(name) => {
            error.at(name.span).hint("rename one, or set it again in a second `extend`")
        }
        _ => error.hint("give each result a name of its own, as in `Name = ...`"),
    }
}

/// How many of the first items name no new column that an earlier one of them sets.
fn independent_prefix(list: &[ast::Named], is_new: impl Fn(&str) -> bool) -> usize {
    let mut set: Vec<&str> = Vec::new();
    let independent = list.iter().take_while(|item| {
        let is_independent = set.is_empty() || !mentions(&item.expr, &set);
        set.extend(item.names.iter().map(|name| name.text.as_str()).filter(|name| is_new(name)));
        is_independent
    });
    independent.count()
}

fn mentions(expr: &ast::Expr, names: &[&str]) -> bool {
    use ast::ExprKind::*;
    let mentioned = |expr: &ast::Expr| mentions(expr, names);
    match &expr.kind {
        Name(name) => names.contains(&name.as_str()),
        Negate(operand) | Member { target: operand, .. } => mentioned(operand),
        Binary { left, right, .. } | Index { target: left, index: right } => {
            mentioned(left) || mentioned(right)
        }
        And(terms) | Or(terms) => terms.iter().any(mentioned),
        List { value, items, .. } => mentioned(value) || items.iter().any(mentioned),
        Between { value, low, high, .. } => mentioned(value) || mentioned(low) || mentioned(high),
        Call(call) => call.arguments.iter().any(|argument| mentioned(&argument.expr)),
        Literal(_) | Type(_) | Star | Wildcard(_) | MemberCall { .. } | Pipeline { .. } | Error => false,
    }
}

/// Orders `a2` before `a10`.
fn by_numbers(a: &str, b: &str) -> Ordering {
    fn runs(name: &str) -> impl Iterator<Item = (usize, &[u8])> {
        let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run))
    }
    runs(a).cmp(runs(b))
}
