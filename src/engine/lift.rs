//! Runs a subquery over many subtables at once.
//!
//! The subquery's plan is rewritten to carry each row's subtable number as a new first column:
//! `summarize` groups by it too, `sort` orders by it first, and `take` counts within it. At every step a
//! subtable's rows stay together, and the subtables stay in order.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::functions::{Context, Kernel, Nature};
use crate::keys::Direction;
use crate::plan::{Aggregation, Expansion, Expr, ExprKind, Op, Plan, TableFunction};
use crate::runtime::Control;
use crate::runtime::stack::descend;
use crate::source::Demand;
use crate::types::{Batch, Column, Field, Schema, Table, Type};

/// A plan that reads [`Op::Subtable`].
pub struct Subquery {
    plan: Plan,
    subtable: usize,
}

/// The schema with the subtable's number in front.
pub(super) fn numbered(schema: &Schema) -> Schema {
    [Field::new("", Type::Long)].into_iter().chain(schema.iter().cloned()).collect()
}

impl Subquery {
    /// `None` if it has an operator that cannot carry the subtable's number.
    pub fn new(plan: Plan, subtable: usize, input: &Schema) -> Option<Subquery> {
        let empty = Plan::scan(Arc::new(Table::new(numbered(input), Vec::new())));
        Lifter { subtable, rows: empty, count: 0 }.lift(&plan)?;
        Some(Subquery { plan, subtable })
    }

    pub fn schema(&self) -> &Schema {
        &self.plan.schema
    }

    /// `rows` and the result begin with the number of the subtable, from 0 to `count`.
    pub(super) fn run(&self, rows: Plan, count: usize, wanted: &[bool], control: &Control) -> Result<Batch> {
        let lifted = Lifter { subtable: self.subtable, rows, count }.lift(&self.plan);
        let lifted = lifted.ok_or_else(|| Error::internal("a subquery could not be lifted twice"))?;
        super::gather(&lifted, &Demand::of([&[true], wanted].concat()), control)
    }

    /// Which of the subtable's columns are read when the `wanted` results are.
    pub(super) fn reads(&self, input: &Schema, wanted: &[bool], control: &Control) -> Vec<bool> {
        let probe = Arc::new(Probe { schema: numbered(input), read: vec![false; input.len() + 1].into() });
        match self.run(Plan::scan(probe.clone()), 0, wanted, control) {
            Ok(_) => probe.read.lock().map_or_else(|_| vec![true; input.len()], |read| read[1..].to_vec()),
            Err(_) => vec![true; input.len()],
        }
    }
}

/// An empty table that notes what is asked of it.
struct Probe {
    schema: Schema,
    read: std::sync::Mutex<Vec<bool>>,
}

impl crate::source::Source for Probe {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, demand: &Demand, _: &'a Control) -> Result<crate::stream::Stream<'a>> {
        let mut read = self.read.lock().map_err(Error::internal)?;
        read.iter_mut().zip(&demand.columns).for_each(|(read, asked)| *read |= asked);
        Ok(crate::stream::Stream::of_batches([]))
    }
}

struct Lifter {
    subtable: usize,
    rows: Plan,
    count: usize,
}

fn number() -> Expr {
    Expr::column(0, Type::Long)
}

impl Lifter {
    fn lift(&self, plan: &Plan) -> Option<Plan> {
        descend(|| self.lift_node(plan))
    }

    fn lift_node(&self, plan: &Plan) -> Option<Plan> {
        let schema = numbered(&plan.schema);
        let op = match &plan.op {
            Op::Subtable(subtable) if *subtable == self.subtable => return Some(self.rows.clone()),
            Op::Filter { input, conditions } => {
                Op::Filter { input: self.lift(input)?, conditions: conditions.iter().map(shift).collect() }
            }
            Op::Project { input, columns } => Op::Project {
                input: self.lift(input)?,
                columns: [number()].into_iter().chain(columns.iter().map(shift)).collect(),
            },
            Op::Parse { input, text, pattern, filters } => Op::Parse {
                input: self.lift(input)?,
                text: shift(text),
                pattern: pattern.clone(),
                filters: *filters,
            },
            Op::Expand { input, expansion } => {
                let items = expansion.items.iter().map(|(expr, ty)| (shift(expr), *ty)).collect();
                Op::Expand { input: self.lift(input)?, expansion: Expansion { items, ..*expansion } }
            }
            Op::Aggregate { input, keys, aggregations, seeds: None } => {
                let shifted = |aggregation: &Aggregation| Aggregation {
                    arguments: aggregation.arguments.iter().map(shift).collect(),
                    condition: aggregation.condition.as_ref().map(shift),
                    ..aggregation.clone()
                };
                // Without keys, even an empty subtable gives a row.
                let every = || {
                    Batch::new(
                        vec![Column::from_vec(Type::Long, (0..self.count as i64).collect(), None)],
                        self.count,
                    )
                };
                Op::Aggregate {
                    input: self.lift(input)?,
                    keys: [number()].into_iter().chain(keys.iter().map(shift)).collect(),
                    aggregations: aggregations.iter().map(shifted).collect(),
                    seeds: keys.is_empty().then(every),
                }
            }
            Op::Sort { input, keys } => {
                let keys = keys.iter().map(|(key, direction)| (shift(key), *direction));
                Op::Sort {
                    input: self.lift(input)?,
                    keys: [(number(), Direction::ASCENDING)].into_iter().chain(keys).collect(),
                }
            }
            Op::Take { input, count } => {
                Op::Filter { input: self.lift(input)?, conditions: vec![is_among_first(*count)] }
            }
            Op::Union(inputs) => {
                let united = Op::Union(inputs.iter().map(|input| self.lift(input)).collect::<Option<_>>()?);
                Op::Sort {
                    input: Plan::new(schema.clone(), united),
                    keys: vec![(number(), Direction::ASCENDING)],
                }
            }
            Op::Transform { inputs, function } if inputs.len() == 1 => Op::Transform {
                inputs: vec![self.lift(&inputs[0])?],
                function: each_subtable(function.clone(), schema.clone()),
            },
            Op::Sequences { input, steps, is_partitioned: false } => {
                Op::Sequences { input: self.lift(input)?, steps: steps.clone(), is_partitioned: true }
            }
            _ => return None,
        };
        Some(Plan::new(schema, op))
    }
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
    Expr::new(ExprKind::Call { name, kernel, nature: Nature::Window, origin: None }, arguments, ty)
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
        ExprKind::Call { name, kernel, nature: Nature::Window, .. } => {
            let kernel = kernel.clone();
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
                name,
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
