//! The plugins that count users and sessions per bin, and `rolling_percentile`.

use super::Invocation;
use super::timeline::Study;
use crate::engine::timeline::{Analysis, activity, rolling};
use crate::error::{Error, Result};
use crate::parser::ast;
use crate::plan::{JoinKind, Plan};
use crate::planner::{Binding, Planner, Row};
use crate::types::{Field, Type};

/// Counts are longs, and rates and ratios are reals.
fn measures(names: &[&str]) -> Vec<Field> {
    let ty = |name: &str| {
        if name.ends_with("_rate") || name.ends_with("_ratio") { Type::Real } else { Type::Long }
    };
    names.iter().map(|name| Field::new(*name, ty(name))).collect()
}

/// The usual result: the bin, the dimensions, and then the measures.
fn per_bin(
    planner: &mut Planner,
    study: Study,
    dimensions: &[&ast::Expr],
    names: &[&str],
    analysis: impl Analysis,
) -> Result<Plan> {
    let bin = [study.time.clone()];
    study.plan(planner, dimensions, [&bin, &measures(names)], analysis)
}

/// Reads `id, timeline, start, end`. Gives the `N` arguments after them, and then the rest.
pub(super) fn bounded<'i, const N: usize>(
    planner: &mut Planner,
    invocation: &Invocation<'i>,
) -> Result<(Study, [&'i ast::Expr; N], Vec<&'i ast::Expr>)> {
    let ([id, time, start, end], rest) = invocation.leading(invocation.positional())?;
    let (own, rest) = invocation.leading(rest)?;
    Ok((Study::new(planner, invocation, Some(id), time)?.between(planner, start, end)?, own, rest))
}

/// As [`bounded`], where `start, end` may be left out. They are there if `N + 2` constants follow the timeline.
fn perhaps_bounded<'i, const N: usize>(
    planner: &mut Planner,
    invocation: &Invocation<'i>,
) -> Result<(Study, [&'i ast::Expr; N], Vec<&'i ast::Expr>)> {
    let ([id, time], rest) = invocation.leading(invocation.positional())?;
    let row = Row::of(invocation.input()?);
    if rest.get(N + 1).map(|expr| planner.scalar(expr, row)).transpose()?.is_some_and(|it| it.is_invariant())
    {
        return bounded(planner, invocation);
    }
    let (own, rest) = invocation.leading(rest)?;
    Ok((Study::new(planner, invocation, Some(id), time)?, own, rest))
}

pub(super) fn sliding_window_counts(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let (study, [lookback, bin], dimensions) = bounded(planner, invocation)?;
    let (lookback, study) = (study.length(planner, lookback)?, study.binned(planner, bin)?);
    per_bin(planner, study, &dimensions, &["Count", "Dcount"], activity::sliding_window_counts(lookback))
}

pub(super) fn session_count(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let ([id, time, start, end, bin, lookback], dimensions) = invocation.leading(invocation.positional())?;
    // Alone among these plugins, it does not count its bins from the start.
    let study = Study::new(planner, invocation, Some(id), time)?
        .binned(planner, bin)?
        .between(planner, start, end)?;
    let analysis = activity::sessions(study.length(planner, lookback)?);
    per_bin(planner, study, &dimensions, &["count_sessions"], analysis)
}

pub(super) fn active_users_count(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let (study, [lookback, period, least, bin], dimensions) = bounded(planner, invocation)?;
    let (lookback, periods) = (study.length(planner, lookback)?, study.bins(planner, period)?);
    let (least, study) = (planner.count(least)?, study.binned(planner, bin)?);
    per_bin(planner, study, &dimensions, &["dcount"], activity::active_users(lookback, periods, least))
}

pub(super) fn activity_counts_metrics(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let (study, [bin], dimensions) = bounded(planner, invocation)?;
    let (study, names) =
        (study.binned(planner, bin)?, ["count", "dcount", "new_dcount", "aggregated_dcount"]);
    per_bin(planner, study, &dimensions, &names, activity::counts_metrics)
}

pub(super) fn activity_engagement(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let (study, [inner, outer], dimensions) = perhaps_bounded(planner, invocation)?;
    let (outer, study) = (study.length(planner, outer)?, study.binned(planner, inner)?);
    let names = ["dcount_activities_inner", "dcount_activities_outer", "activity_ratio"];
    per_bin(planner, study, &dimensions, &names, activity::engagement(outer))
}

pub(super) fn activity_metrics(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let (study, [bin], dimensions) = perhaps_bounded(planner, invocation)?;
    let study = study.binned(planner, bin)?;
    let names = ["dcount_values", "dcount_newvalues", "retention_rate", "churn_rate"];
    per_bin(planner, study, &dimensions, &names, activity::metrics)
}

pub(super) fn new_activity_metrics(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let (study, [bin], rest) = bounded(planner, invocation)?;
    let (mut study, mut cohort, mut dimensions) = (study.binned(planner, bin)?, None, Vec::new());
    for (position, argument) in rest.into_iter().enumerate() {
        match planner.bind(argument, Row::of(&study.input))? {
            Binding::Table(known) => {
                let name = study.id.as_column().map(|index| &*study.input.schema[index].name);
                let column = name.and_then(|name| known.schema.position(name));
                let column =
                    column.or((known.schema.len() == 1).then_some(0)).map(|index| known.column(index));
                let column = column.filter(|column| column.ty == study.id.ty).ok_or_else(|| {
                    Error::translation("this table needs a column with the id's name and type")
                        .at(argument.span)
                })?;
                study.input =
                    study.input.join(&known, vec![(study.id.clone(), column)], JoinKind::LeftAnti, true);
            }
            Binding::Scalar(expr) if position == 0 && expr.is_invariant() => {
                cohort = Some(study.point(planner, argument)?);
            }
            _ => dimensions.push(argument),
        }
    }
    let bins = ["from", "to"].map(|end| Field::new(format!("{end}_{}", study.time.name), study.time.ty));
    let names = [
        "dcount_new_values",
        "dcount_retained_values",
        "dcount_churn_values",
        "retention_rate",
        "churn_rate",
    ];
    study.plan(planner, &dimensions, [&bins, &measures(&names)], activity::cohorts(cohort))
}

pub(super) fn rolling_percentile(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let ([value, percent, time, bin, width], dimensions) = invocation.leading(invocation.positional())?;
    let mut study = Study::new(planner, invocation, None, time)?.binned(planner, bin)?;
    let (name, values) = planner.argument_column(&study.input, value)?;
    if !(values.ty.is_number() || matches!(values.ty, Type::Datetime | Type::Timespan)) {
        return Err(invocation.misuse("needs numbers, datetimes or timespans").at(value.span));
    }
    let percent =
        planner.constant(percent)?.value().as_real().filter(|percent| (0.0..=100.0).contains(percent));
    let percent = percent.ok_or_else(|| invocation.misuse("needs a percentile from 0 to 100"))?;
    let width = i64::try_from(planner.count(width)?).ok().filter(|width| *width > 0);
    let width = width.ok_or_else(|| invocation.misuse("needs at least one bin in a window"))?;
    let (bin, result) = ([study.time.clone()], format!("rolling_{width}_percentile_{name}_{percent}"));
    let result = [Field::new(result, values.ty)];
    study.extras.push(values);
    study.plan(planner, &dimensions, [&bin, &result], rolling::percentile(percent, width))
}
