//! `top-nested`. Each level aggregates the rows under the leaders of the level above, and keeps its own
//! leaders. A table of leaders has a key and an aggregate for each level so far.

use super::ordering::direction;
use super::summarize::key;
use crate::engine::Transform;
use crate::error::{Error, Result};
use crate::keys::{Buckets, Groups};
use crate::parser::ast;
use crate::plan::{Expr, JoinKind, Op, Plan};
use crate::planner::build::NamedExpr;
use crate::planner::columns::{Item, ItemName, name_items};
use crate::planner::{Planner, Row};
use crate::types::{Batch, Column, Scalar, Type};

struct Level<'q> {
    written: &'q ast::NestedLevel,
    key: Expr,
    /// The aggregate of no rows.
    of_nothing: Expr,
    /// The key that stands for the rows left out.
    others: Option<Expr>,
}

fn unnamed(expr: Expr) -> NamedExpr {
    ("".into(), expr)
}

impl Planner<'_> {
    pub(super) fn top_nested(&mut self, input: &Plan, written: &[ast::NestedLevel]) -> Result<Plan> {
        let is_read_once = matches!(written, [only] if only.others.is_none());
        let input = &if is_read_once { input.clone() } else { input.repeatable() };
        let (mut levels, mut names) = (Vec::new(), Vec::new());
        for level in written {
            let (name, key) = self.named_key(input, &level.of)?;
            let named = |it: &ast::Named, natural| {
                it.names.first().cloned().map_or(ItemName::Natural(Some(natural)), ItemName::Written)
            };
            names.extend([
                named(&level.of, name.to_string()),
                named(&level.by.key, format!("aggregated_{name}")),
            ]);
            levels.push(self.level(input, level, key)?);
        }
        let (mut rows, mut leaders, mut legs) = (input.clone(), None::<Plan>, Vec::new());
        for (depth, level) in levels.iter().enumerate() {
            let count = level.written.count.as_ref().map_or(Ok(usize::MAX), |count| self.count(count))?;
            let totals = self.totals(input, &rows, &levels[..=depth], level)?;
            let ranked = totals.sort(vec![(totals.column(depth + 1), direction(&level.written.by))]);
            let chosen = match &leaders {
                None => ranked.take(count),
                Some(parents) => first_children(parents, &ranked, count),
            }
            .materialize();
            let keys = || {
                levels[..=depth]
                    .iter()
                    .enumerate()
                    .map(|(at, it)| (it.key.clone(), chosen.column(2 * at)))
                    .collect()
            };
            if levels[depth..].iter().any(|level| level.others.is_some()) {
                let left_out = rows.join(&chosen, keys(), JoinKind::LeftAnti, true);
                legs.push(self.others(input, &left_out, leaders.as_ref(), levels.split_at(depth))?);
            }
            rows = input.join(&chosen, keys(), JoinKind::LeftSemi, true);
            leaders = Some(chosen);
        }
        legs.extend(leaders);
        legs.reverse();
        let united = Plan::new(legs[0].schema.clone(), Op::Union(legs));
        let items =
            names.into_iter().enumerate().map(|(index, name)| Item { name, expr: united.column(index) });
        Ok(united.project(name_items(items.collect())?))
    }

    fn level<'q>(
        &mut self,
        input: &Plan,
        written: &'q ast::NestedLevel,
        key_expr: Expr,
    ) -> Result<Level<'q>> {
        let aggregate = &written.by.key;
        let of_nothing = self.summarize(&input.take(0), std::slice::from_ref(aggregate), &[])?;
        let [result] = &of_nothing.schema[..] else {
            return Err(
                Error::translation("`top-nested` needs an aggregate with one result").at(aggregate.expr.span)
            );
        };
        key(of_nothing.column(0), &result.name).map_err(|error| error.at(aggregate.expr.span))?;
        let of_nothing = self.first_cell(&of_nothing)?;
        let others = written.others.as_ref().map(|others| {
            let (label, ty) = (self.constant(others)?, key_expr.ty);
            let converted = label.clone().convert(ty);
            if converted.value().is_null() && !label.value().is_null() {
                let error =
                    Error::translation(format!("`others` must be {ty:#}, like the key")).at(others.span);
                return Err(error.hint("for a label in words, convert the key with `tostring`"));
            }
            Ok(Expr::constant(converted))
        });
        Ok(Level { written, of_nothing, others: others.transpose()?, key: key_expr })
    }

    /// The keys of `groups`, then the aggregate of `level`. `rows` has the columns of `input`.
    fn totals(&mut self, input: &Plan, rows: &Plan, groups: &[Level], level: &Level) -> Result<Plan> {
        let keys = groups.iter().map(|level| Item { name: ItemName::Natural(None), expr: level.key.clone() });
        self.summarize_by(
            rows,
            Row::of(input),
            keys.collect(),
            &[],
            std::slice::from_ref(&level.written.by.key),
        )
    }

    /// A row for each parent, which aggregates its rows that were `left_out`. A level without `others` is blank.
    fn others(
        &mut self,
        input: &Plan,
        left_out: &Plan,
        parents: Option<&Plan>,
        (above, below): (&[Level], &[Level]),
    ) -> Result<Plan> {
        let mut result = match parents {
            Some(parents) => parents.clone(),
            None => self.count_rows(&input.take(0), "")?.select([]),
        };
        for level in below {
            let Some(label) = &level.others else {
                result = result.append([level.key.ty, level.of_nothing.ty].map(|ty| unnamed(Expr::null(ty))));
                continue;
            };
            // A constant gives the first level a key to join on, and marks the parents that found a match.
            let mark = Expr::constant(Scalar::of(true));
            let totals = self.totals(input, left_out, above, level)?.append([unnamed(mark.clone())]);
            let keys = (0..above.len()).map(|at| (result.column(2 * at), totals.column(at)));
            let joined =
                result.join(&totals, keys.chain([(mark.clone(), mark)]).collect(), JoinKind::LeftOuter, true);
            let last = joined.schema.len() - 1;
            let total = self
                .apply("iff", vec![joined.column(last), joined.column(last - 1), level.of_nothing.clone()])?;
            result = joined
                .project(result.columns().into_iter().chain([label.clone(), total].map(unnamed)).collect());
        }
        Ok(result)
    }
}

/// Puts beside each parent the key and the aggregate of its first `count` children.
fn first_children(parents: &Plan, children: &Plan, count: usize) -> Plan {
    let depth = parents.schema.len() / 2;
    let schema = parents.schema.iter().chain(&children.schema[depth..]).cloned().collect();
    Transform::plan("top-nested", schema, &[parents, children], move |inputs, _| {
        let (parents, children) = (&inputs[0], &inputs[1]);
        let keys: Vec<Column> = parents.columns().iter().step_by(2).cloned().collect();
        let mut groups = Groups::new(&keys.iter().map(Column::ty).collect::<Vec<Type>>());
        groups.assign(&keys, parents.rows());
        let families = Buckets::new(
            &groups.into_index().find(&children.columns()[..depth], children.rows()),
            parents.rows(),
        );
        let pairs = (0..parents.rows()).flat_map(|parent| {
            families.rows(parent).iter().take(count).map(move |&child| (parent as u32, child))
        });
        let (parent_rows, child_rows): (Vec<u32>, Vec<u32>) = pairs.unzip();
        let mut result: Batch = parents.take(&parent_rows.into());
        children
            .take(&child_rows.into())
            .into_columns()
            .into_iter()
            .skip(depth)
            .for_each(|column| result.push(column));
        Ok(result)
    })
}
