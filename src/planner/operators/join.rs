//! `join` and `lookup`.

use super::properties::{choice, word};
use super::summarize::dynamic_key;
use crate::error::{Error, Missing, Result};
use crate::functions::first_row;
use crate::parser::ast::{self, ExprKind};
use crate::parser::grammar;
use crate::plan::{Aggregation, Expr, Join, JoinKind, Op, Plan};
use crate::planner::names::Namer;
use crate::planner::{Planner, Row, Symbol};
use crate::types::Type;

/// `None` is `innerunique`.
const KINDS: [(&str, Option<JoinKind>); 12] = [
    ("innerunique", None),
    ("inner", Some(JoinKind::Inner)),
    ("leftouter", Some(JoinKind::LeftOuter)),
    ("rightouter", Some(JoinKind::RightOuter)),
    ("fullouter", Some(JoinKind::FullOuter)),
    ("leftsemi", Some(JoinKind::LeftSemi)),
    ("rightsemi", Some(JoinKind::RightSemi)),
    ("leftanti", Some(JoinKind::LeftAnti)),
    ("rightanti", Some(JoinKind::RightAnti)),
    ("anti", Some(JoinKind::LeftAnti)),
    ("leftantisemi", Some(JoinKind::LeftAnti)),
    ("rightantisemi", Some(JoinKind::RightAnti)),
];

struct Key {
    left: Expr,
    right: Expr,
    /// The right side's column, before any cast.
    right_column: Option<usize>,
    /// Written as one name for both sides.
    is_shared: bool,
}

impl Planner<'_> {
    pub(super) fn join(
        &mut self,
        left: &Plan,
        right: &ast::Expr,
        on: &[ast::Expr],
        operator: &ast::Operator,
    ) -> Result<Plan> {
        let [kind] = self.properties(operator, &grammar::JOIN)?;
        if kind.is_none() {
            self.warn_of_default_join(operator.keyword.span);
        }
        let kind = choice("kind", kind.as_ref(), &KINDS)?;
        let right = self.table(right)?;
        let keys = self.join_keys(left, &right, on)?;
        let is_adxlite = self.settings.is_adxlite;
        let merged: Vec<&Key> = keys.iter().filter(|key| key.is_shared && is_adxlite).collect();
        self.joined(left, &right, &keys, kind.or(is_adxlite.then_some(JoinKind::Inner)), &merged)
    }

    pub(super) fn lookup(
        &mut self,
        left: &Plan,
        right: &ast::Expr,
        on: &[ast::Expr],
        operator: &ast::Operator,
    ) -> Result<Plan> {
        let [kind] = self.properties(operator, &grammar::LOOKUP)?;
        let kind = if word(&kind) == "inner" { JoinKind::Inner } else { JoinKind::LeftOuter };
        let right = self.table(right)?;
        let keys = self.join_keys(left, &right, on)?;
        self.joined(left, &right, &keys, Some(kind), &keys.iter().collect::<Vec<_>>())
    }

    /// Names the result's columns. The keys in `merged` appear once, on the left.
    fn joined(
        &mut self,
        left: &Plan,
        right: &Plan,
        keys: &[Key],
        kind: Option<JoinKind>,
        merged: &[&Key],
    ) -> Result<Plan> {
        let pairs = keys.iter().map(|key| (key.left.clone(), key.right.clone())).collect();
        let plan = match kind {
            Some(kind) => left.join(right, pairs, kind, !self.settings.is_adxlite),
            None => left.join_unique(right, pairs),
        };
        let kind = kind.unwrap_or(JoinKind::Inner);
        if !(kind.yields_left() && kind.yields_right()) {
            return Ok(plan);
        }
        let mut columns = plan.columns();
        let right_columns = columns.split_off(left.schema.len());
        for key in merged.iter().filter(|_| matches!(kind, JoinKind::RightOuter | JoinKind::FullOuter)) {
            if let (Some(ours), Some(theirs)) = (column_behind(&key.left), key.right_column) {
                columns[ours].1 =
                    self.apply("coalesce", vec![plan.column(ours), right_columns[theirs].1.clone()])?;
            }
        }
        let is_dropped = |index: usize| merged.iter().any(|key| key.right_column == Some(index));
        let kept: Vec<_> = right_columns
            .into_iter()
            .enumerate()
            .filter(|(index, _)| !is_dropped(*index))
            .map(|(_, it)| it)
            .collect();
        // The right side's own names are reserved before a clashing one is renamed.
        let mut namer = Namer::beside(&plan.schema);
        for (name, expr) in kept {
            let renamed = if self.settings.is_adxlite { format!("{name}_right") } else { name.to_string() };
            columns.push((
                if left.schema.position(&name).is_some() { namer.unique(Some(&renamed)) } else { name },
                expr,
            ));
        }
        Ok(plan.project(columns))
    }

    fn join_keys(&mut self, left: &Plan, right: &Plan, on: &[ast::Expr]) -> Result<Vec<Key>> {
        if on.is_empty() {
            return Err(
                Error::translation("a join needs keys").hint("add `on Key`, or `on $left.A == $right.B`")
            );
        }
        let mut keys = Vec::new();
        for condition in on {
            let (ours, theirs) = match &condition.kind {
                ExprKind::And(terms) => {
                    keys.extend(self.join_keys(left, right, terms)?);
                    continue;
                }
                ExprKind::Name(_) => (condition, condition),
                ExprKind::Binary { operator: "==", negated: false, left: a, right: b } => {
                    match (side(a), side(b)) {
                        (Some("$left"), Some("$right")) => (&**a, &**b),
                        (Some("$right"), Some("$left")) => (&**b, &**a),
                        _ => return Err(bad_key().at(condition.span)),
                    }
                }
                _ => return Err(bad_key().at(condition.span)),
            };
            let (ours, theirs) = (self.side_key(ours, left, "left")?, self.side_key(theirs, right, "right")?);
            let (right_column, is_shared) = (theirs.as_column(), matches!(condition.kind, ExprKind::Name(_)));
            let known =
                [ours.ty, theirs.ty].into_iter().find(|ty| *ty != Type::Unknown).unwrap_or(Type::String);
            let (ours, theirs) = (self.typed_as(ours, known), self.typed_as(theirs, known));
            if ours.ty == Type::Dynamic || theirs.ty == Type::Dynamic {
                return Err(
                    dynamic_key(&self.source[condition.span.start..condition.span.end]).at(condition.span)
                );
            }
            self.lint_join_key(ours.ty, theirs.ty, condition.span);
            self.watch_columns(left, &ours)?;
            self.watch_columns(right, &theirs)?;
            let ty = ours.ty.common(theirs.ty).ok_or_else(|| {
                let error = Error::translation(format!(
                    "the left key is {:#} and the right key is {:#}",
                    ours.ty, theirs.ty
                ));
                error.at(condition.span).hint("convert one of them with `extend` before the join")
            })?;
            keys.push(Key {
                left: self.cast(ours, ty)?,
                right: self.cast(theirs, ty)?,
                right_column,
                is_shared,
            });
        }
        Ok(keys)
    }

    fn side_key(&mut self, expr: &ast::Expr, plan: &Plan, side_name: &str) -> Result<Expr> {
        let hook = |planner: &mut Planner, expr: &ast::Expr| {
            let text = match &expr.kind {
                ExprKind::Name(name) => name.clone(),
                ExprKind::Member { target, name } if matches!(target.kind, ExprKind::Name(_)) => {
                    name.text.clone()
                }
                ExprKind::Index { target, index } if matches!(target.kind, ExprKind::Name(_)) => {
                    planner.constant(index)?.value().to_string()
                }
                _ => return Ok(None),
            };
            if plan.schema.is_open() && plan.schema.position(&text).is_none() {
                return Ok(Some(Expr::unknown(Type::Unknown)));
            }
            let index = plan.schema.position(&text).ok_or_else(|| {
                Error::translation(format!("the {side_name} side has no column `{text}`"))
                    .for_want_of(Missing::Column)
                    .suggest(&text, plan.schema.names())
            })?;
            planner.refer(expr.span, Symbol::Column(plan.schema[index].ty));
            Ok(Some(plan.column(index)))
        };
        self.scalar(expr, Row { hook: Some(&hook), ..Row::default() })
    }
}

fn bad_key() -> Error {
    Error::translation("a join key must be a column's name, or `$left.A == $right.B`")
        .hint("compute keys with `extend` before the join, and test anything else with `where` after it")
}

/// `$left` or `$right`, if the expression is a path from one.
fn side(expr: &ast::Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Member { target, .. } | ExprKind::Index { target, .. } => match &target.kind {
            ExprKind::Name(name) => Some(name),
            _ => side(target),
        },
        _ => None,
    }
}

fn column_behind(key: &Expr) -> Option<usize> {
    key.as_column().or_else(|| key.arguments.first()?.as_column())
}

impl Plan {
    /// Both sides keep their names, even where they clash.
    pub(in crate::planner) fn join(
        &self,
        right: &Plan,
        keys: Vec<(Expr, Expr)>,
        kind: JoinKind,
        nulls_match: bool,
    ) -> Plan {
        planned(Join {
            left: self.clone(),
            right: right.clone(),
            keys,
            kind,
            nulls_match,
            is_innerunique: false,
        })
    }

    pub(in crate::planner) fn join_unique(&self, right: &Plan, keys: Vec<(Expr, Expr)>) -> Plan {
        let left = first_per_key(self, keys.iter().map(|(left, _)| left.clone()).collect());
        planned(Join {
            left,
            right: right.clone(),
            keys,
            kind: JoinKind::Inner,
            nulls_match: true,
            is_innerunique: true,
        })
    }
}

fn planned(join: Join) -> Plan {
    let sides = [(&join.left, join.kind.yields_left()), (&join.right, join.kind.yields_right())];
    let yielded = sides.iter().filter(|(_, yields)| *yields);
    Plan::new(yielded.flat_map(|(side, _)| side.schema.iter().cloned()).collect(), Op::Join(join))
}

/// The first row of each distinct key.
fn first_per_key(input: &Plan, keys: Vec<Expr>) -> Plan {
    // The first argument is always read, so a constant stands there.
    let arguments: Vec<Expr> =
        [Expr::null(Type::Bool)].into_iter().chain(input.columns().into_iter().map(|(_, it)| it)).collect();
    let types: Vec<Type> = arguments.iter().map(|argument| argument.ty).collect();
    let (function, start) = first_row(types);
    let (skipped, width) = (keys.len() + 1, arguments.len());
    let aggregation = Aggregation {
        function,
        constants: Vec::new(),
        start,
        arguments,
        condition: None,
        ty: Type::Dynamic,
        width,
        carries_arguments: true,
    };
    let results =
        [crate::types::Field::new("", Type::Bool)].into_iter().chain(input.schema.iter().cloned()).collect();
    let grouped =
        input.aggregate(keys.into_iter().map(|key| ("".into(), key)).collect(), vec![(aggregation, results)]);
    grouped.select(skipped..grouped.schema.len())
}
