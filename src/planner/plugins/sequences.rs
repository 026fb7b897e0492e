//! The plugins about rows that follow one another: `sequence_detect`, the funnels and `rows_near`.

use std::sync::Arc;

use super::Invocation;
use super::activity::bounded;
use super::timeline::Study;
use crate::engine::timeline::sequences;
use crate::error::{Error, Result};
use crate::functions::{Kernel, Nature};
use crate::parser::ast;
use crate::plan::{Call, Expr, Plan};
use crate::planner::{Planner, Row};
use crate::types::{Column, Field, Scalar, Type, pack_bits};

const MOST_STEPS: usize = 100;
/// How many ids `funnel_sequence` lists in a row.
const SAMPLES: i64 = 128;

pub(super) fn sequence_detect(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let ([time, step_window, span], rest) = invocation.leading(invocation.positional())?;
    let (mut study, mut fields) = (Study::new(planner, invocation, None, time)?, Vec::new());
    for ast::Named { names, expr } in &invocation.call.arguments[3..] {
        let condition = planner.scalar(expr, Row::of(&study.input))?;
        if condition.ty != Type::Bool {
            break;
        }
        let name = names.first().map(|name| name.text.clone()).or_else(|| planner.natural_name(expr));
        fields.push(Field::new(format!("{}_{}", name.unwrap_or_default(), study.time.name), study.time.ty));
        study.extras.push(condition);
    }
    if !(2..=MOST_STEPS).contains(&fields.len()) {
        return Err(invocation.misuse(&format!("needs from 2 to {MOST_STEPS} conditions")));
    }
    let dimensions = &rest[fields.len()..];
    fields.push(Field::new("Duration", study.length_type()));
    let analysis = sequences::detect(study.length(planner, step_window)?, study.length(planner, span)?);
    study.plan(planner, dimensions, [&[], &fields], analysis)
}

/// A constant array's items.
fn items(planner: &mut Planner, array: &ast::Expr) -> Result<Column> {
    let written = planner.constant(array)?;
    let items = written.value().as_array().filter(|items| (1..=MOST_STEPS).contains(&items.len()));
    let items = items.ok_or_else(|| {
        Error::translation(format!("this must be an array of from 1 to {MOST_STEPS} items")).at(array.span)
    })?;
    Ok(Column::from_values(Type::Dynamic, items.iter()))
}

/// Reads a funnel's eight arguments. Gives the state's column, the sequence, and the remaining argument.
fn funnel<'i>(
    planner: &mut Planner,
    invocation: &Invocation<'i>,
    arrange: fn([&ast::Expr; 4]) -> [&ast::Expr; 4],
) -> Result<(Study, Field, Column, &'i ast::Expr)> {
    let (study, own, rest) = bounded(planner, invocation)?;
    if let Some(extra) = rest.first() {
        return Err(invocation.misuse("has no parameter for this argument").at(extra.span));
    }
    let [bin, state, sequence, remaining] = arrange(own);
    let mut study = study.binned(planner, bin)?;
    let (name, states) = planner.argument_column(&study.input, state)?;
    let (state, sequence) = (Field::new(name, states.ty), items(planner, sequence)?.convert(states.ty));
    study.extras.push(states);
    Ok((study, state, sequence, remaining))
}

pub(super) fn funnel_sequence(planner: &mut Planner, invocation: &Invocation) -> Result<Vec<Plan>> {
    let (study, state, sequence, window) =
        funnel(planner, invocation, |[window, bin, state, sequence]| [bin, state, sequence, window])?;
    let neighbours = ["prev", "next"].map(|name| Field::new(name, state.ty));
    let fields = [&[study.time.clone()][..], &neighbours, &[Field::new("id", study.id.ty)]].concat();
    let analysis = sequences::surroundings(sequence, study.length(planner, window)?);
    let found = study.plan(planner, &[], [&fields, &[]], analysis)?.materialize();
    let (id, samples) = (found.column(3), Expr::constant(Scalar::of(SAMPLES)));
    let measures = vec![
        planner.aggregate_named("dcount", vec![id.clone()], "dcount")?,
        planner.aggregate_named("make_set", vec![id, samples], "samples")?,
    ];
    let columns = found.columns();
    let by = |keys: &[usize]| {
        found.aggregate(keys.iter().map(|&key| columns[key].clone()).collect(), measures.clone())
    };
    Ok(vec![by(&[0, 1, 2]), by(&[0, 1]), by(&[0, 2])])
}

pub(super) fn funnel_sequence_completion(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let (study, state, sequence, periods) = funnel(planner, invocation, |in_order| in_order)?;
    let lengths = items(planner, periods)?.convert(study.length_type());
    let lengths = lengths.iter().map(|period| study.length_of(period)).collect::<Result<_>>();
    let analysis = sequences::completion(sequence, lengths.map_err(|error| error.at(periods.span))?);
    let fields = [
        study.time.clone(),
        state,
        Field::new("Period", study.length_type()),
        Field::new("dcount", Type::Long),
    ];
    study.plan(planner, &[], [&fields, &[]], analysis)
}

pub(super) fn rows_near(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let [Some(condition), Some(before), after] =
        invocation.arguments(["Condition", "NumRows", "RowsAfter"])?
    else {
        return Err(invocation.misuse("needs a condition and a number of rows"));
    };
    let input = invocation.input()?;
    let condition = planner.condition(condition, Row::in_order(input))?;
    let (before, after) = (planner.count(before)?, planner.count(after.unwrap_or(before))?);
    let kernel = Kernel::Columns(Arc::new(move |arguments, context| {
        let (mut is_near, mut marked) = (vec![false; context.rows], 0);
        for row in arguments[0].truth().true_idx_iter() {
            let end = context.rows.min((row + 1).saturating_add(after));
            is_near[marked.max(row.saturating_sub(before))..end].fill(true);
            marked = end;
        }
        Ok(Column::from_bits(pack_bits(&is_near, |is_near| is_near), None))
    }));
    let call = Call::internal("rows_near", kernel, Nature::Window);
    Ok(planner.filter(input, Expr::new(call.into(), vec![condition], Type::Bool)))
}
