//! Runs a subquery over many subtables at once.
//!
//! The subquery's plan is rewritten to carry each row's subtable number as a new first column:
//! `summarize` groups by it too, `sort` orders by it first, and `take` counts within it. At every step a
//! subtable's rows stay together, and the subtables stay in order.

use std::sync::{Arc, Mutex};

use super::upstream;
use crate::error::Result;
use crate::functions::{Context, Kernel, Nature};
use crate::keys::Direction;
use crate::plan::{Call, Expr, ExprKind, Op, Plan, TableFunction};
use crate::runtime::stack::descend;
use crate::runtime::{Control, lock};
use crate::source::Demand;
use crate::types::{Batch, Column, Field, Schema, Type};

/// The schema with the subtable's number in front.
pub(super) fn numbered(schema: &Schema) -> Schema {
    [Field::new("", Type::Long)].into_iter().chain(schema.iter().cloned()).collect()
}

/// `subquery` is liftable. `rows` and the result begin with the number of the subtable, from 0 to `count`.
pub(super) fn run(
    subquery: &Plan,
    rows: Plan,
    count: usize,
    wanted: &[bool],
    control: &Control,
) -> Result<Batch> {
    super::gather(&lift(subquery, &rows, count), &Demand::of([&[true], wanted].concat()), control)
}

/// What is read of the subtable when the `wanted` results are.
pub(super) fn demand(subquery: &Plan, input: &Schema, wanted: &[bool], control: &Control) -> Result<Demand> {
    let probe = Arc::new(Probe { schema: numbered(input), demands: Mutex::default() });
    run(subquery, Plan::scan(probe.clone()), 0, wanted, control)?;
    let demands = lock(&probe.demands);
    let read = demands.iter().flat_map(Demand::read);
    Ok(upstream(input, read.filter_map(|(column, paths)| Some((column.checked_sub(1)?, paths))), []))
}

/// An empty table that notes what is asked of it.
struct Probe {
    schema: Schema,
    demands: Mutex<Vec<Demand>>,
}

impl crate::source::Source for Probe {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, demand: &Demand, _: &'a Control) -> Result<crate::stream::Stream<'a>> {
        lock(&self.demands).push(demand.clone());
        Ok(crate::stream::Stream::of_batches([]))
    }
}

fn number() -> Expr {
    Expr::column(0, Type::Long)
}

fn lift(plan: &Plan, rows: &Plan, count: usize) -> Plan {
    let schema = numbered(&plan.schema);
    let by_number = (number(), Direction::ASCENDING);
    let mut op = plan.map_op(|_, input| lift(input, rows, count), shift);
    match &mut op {
        Op::Subtable(_) => return rows.clone(),
        Op::Project { columns, .. } => columns.insert(0, number()),
        Op::Aggregate { keys, seeds, .. } => {
            // Without keys, even an empty subtable gives a row.
            *seeds = keys.is_empty().then(|| {
                Batch::new(vec![Column::from_vec(Type::Long, (0..count as i64).collect(), None)], count)
            });
            keys.insert(0, number());
        }
        Op::Sort { keys, .. } => keys.insert(0, by_number),
        Op::Take { input, count } => {
            op = Op::Filter { input: input.clone(), conditions: vec![is_among_first(*count)] }
        }
        Op::Union(_) => op = Op::Sort { input: Plan::new(schema.clone(), op), keys: vec![by_number] },
        Op::Transform { function, .. } => *function = each_subtable(function.clone(), schema.clone()),
        Op::Sequences { is_partitioned, .. } => *is_partitioned = true,
        // The other liftable operators work row by row, and keep their input's columns.
        _ => {}
    }
    Plan::new(schema, op)
}

/// The start and the length of each subtable.
pub(super) fn runs(numbers: &Column) -> Vec<(usize, usize)> {
    let Some(numbers) = numbers.numbers::<i64>() else { return Vec::new() };
    let runs = numbers.values().chunk_by(|a, b| a == b).scan(0, |end, run| {
        *end += run.len();
        Some((*end - run.len(), run.len()))
    });
    runs.collect()
}

fn window(name: &'static str, ty: Type, arguments: Vec<Expr>, kernel: Kernel) -> Expr {
    Expr::new(Call::internal(name, kernel, Nature::Window).into(), arguments, ty)
}

fn is_among_first(count: usize) -> Expr {
    let kernel = Kernel::Columns(Arc::new(move |arguments, _| {
        let kept: Vec<bool> =
            runs(&arguments[0]).into_iter().flat_map(|(_, rows)| (0..rows).map(|row| row < count)).collect();
        Ok(Column::from_bits(crate::types::pack_bits(&kept, |is_kept| is_kept), None))
    }));
    window("take", Type::Bool, vec![number()], kernel)
}

/// Moves an expression one column to the right, and confines its window functions to each subtable.
fn shift(expr: &Expr) -> Expr {
    descend(|| shift_node(expr))
}

fn shift_node(expr: &Expr) -> Expr {
    match &expr.kind {
        ExprKind::Column(index) => Expr::column(index + 1, expr.ty),
        _ if !expr.reads_columns && !expr.is_windowed => expr.clone(),
        ExprKind::Call(call) if call.nature == Nature::Window => {
            let kernel = call.kernel.clone();
            let confined = Kernel::Columns(Arc::new(move |arguments, context| {
                let part = |(start, rows)| {
                    let slices: Vec<Column> =
                        arguments[1..].iter().map(|column| column.slice(start, rows)).collect();
                    kernel.run(&slices, &Context { rows, ..*context })
                };
                Ok(Column::concat(
                    context.ty,
                    &runs(&arguments[0]).into_iter().map(part).collect::<Result<Vec<_>>>()?,
                ))
            }));
            window(
                call.name,
                expr.ty,
                [number()].into_iter().chain(expr.arguments.iter().map(shift)).collect(),
                confined,
            )
        }
        kind => Expr::new(kind.clone(), expr.arguments.iter().map(shift).collect(), expr.ty),
    }
}

fn each_subtable(function: Arc<TableFunction>, schema: Schema) -> Arc<TableFunction> {
    Arc::new(move |inputs, control| {
        let (numbers, columns) = (&inputs[0].columns()[0], &inputs[0].columns()[1..]);
        let all = Batch::new(columns.to_vec(), numbers.len());
        let part = |(start, rows)| {
            control.check()?;
            let output = function(&[all.slice(start, rows)], control)?;
            let (rows, number) = (output.rows(), crate::types::Scalar::of(numbers.get(start)));
            Ok(Batch::new([number.repeat(rows)].into_iter().chain(output.into_columns()).collect(), rows))
        };
        Ok(Batch::concat(&schema, &runs(numbers).into_iter().map(part).collect::<Result<Vec<_>>>()?))
    })
}
