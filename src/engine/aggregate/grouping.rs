//! What one `summarize` computes, and a table of its groups so far.

use crate::engine::evaluate;
use crate::error::Result;
use crate::functions::{Accumulator, Context};
use crate::keys::Groups;
use crate::plan::{Aggregation, Expr};
use crate::runtime::Control;
use crate::types::{Batch, Column, Schema, Type, set_rows};

pub struct Grouping<'a> {
    pub keys: &'a [Expr],
    /// Those whose results are read, each with the position of its first result.
    aggregations: Vec<(usize, Aggregation)>,
    pub schema: Schema,
    pub control: &'a Control,
}

pub struct GroupTable {
    pub groups: Groups,
    pub accumulators: Vec<Box<dyn Accumulator>>,
}

impl<'a> Grouping<'a> {
    pub fn new(
        keys: &'a [Expr],
        aggregations: &[Aggregation],
        schema: &Schema,
        wanted: &[bool],
        control: &'a Control,
    ) -> Grouping<'a> {
        let aggregations = needed_aggregations(aggregations, wanted, keys.len());
        Grouping { keys, aggregations, schema: schema.clone(), control }
    }

    /// The keys, then each aggregation's arguments and condition.
    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        let arguments = self.aggregations.iter().flat_map(|(_, it)| it.arguments.iter().chain(&it.condition));
        self.keys.iter().chain(arguments)
    }

    /// A column for each of the [operands](Grouping::operands).
    pub fn evaluate(&self, batch: &Batch) -> Result<Batch> {
        let columns = self.operands().map(|operand| evaluate(operand, batch, self.control));
        Ok(Batch::new(columns.collect::<Result<_>>()?, batch.rows()))
    }

    pub fn start(&self, groups: fn(&[Type]) -> Groups) -> GroupTable {
        let accumulators = self.aggregations.iter().map(|(_, aggregation)| (aggregation.start)()).collect();
        GroupTable { groups: groups(&self.keys.iter().map(|key| key.ty).collect::<Vec<_>>()), accumulators }
    }

    /// Adds evaluated rows, and returns the group of each.
    pub fn update(&self, table: &mut GroupTable, operands: &Batch) -> Result<Vec<u32>> {
        let (keys, mut rest) = operands.columns().split_at(self.keys.len());
        let groups = table.groups.assign(keys, operands.rows());
        let count = table.groups.len();
        for ((_, aggregation), accumulator) in self.aggregations.iter().zip(&mut table.accumulators) {
            let (arguments, later) = rest.split_at(aggregation.arguments.len());
            let (condition, later) = later.split_at(aggregation.condition.iter().len());
            rest = later;
            let [condition] = condition else {
                accumulator.update(&groups, count, arguments)?;
                continue;
            };
            let rows = set_rows(&condition.truth());
            let groups: Vec<u32> = rows.iter().map(|&row| groups[row as usize]).collect();
            let arguments: Vec<Column> = arguments.iter().map(|column| column.take(&rows)).collect();
            accumulator.update(&groups, count, &arguments)?;
        }
        Ok(groups)
    }

    /// Adds the groups of later rows, and returns the number of each in the merged table.
    pub fn merge(&self, table: &mut GroupTable, later: GroupTable) -> Result<Vec<u32>> {
        let later_count = later.groups.len();
        let groups = table.groups.assign(&later.groups.into_keys(), later_count);
        for (ours, theirs) in table.accumulators.iter_mut().zip(later.accumulators) {
            self.control.check()?;
            ours.merge(theirs, &groups, table.groups.len())?;
        }
        Ok(groups)
    }

    pub fn finish(&self, table: GroupTable) -> Result<Batch> {
        let rows = table.groups.len();
        let mut columns = table.groups.into_keys();
        columns.extend(self.schema.types().skip(self.keys.len()).map(|ty| Column::nulls(ty, rows)));
        for ((position, aggregation), accumulator) in self.aggregations.iter().zip(table.accumulators) {
            let results = accumulator.finish(&Context { rows, ty: aggregation.ty, control: self.control })?;
            columns[*position..].iter_mut().zip(results).for_each(|(column, result)| *column = result);
        }
        Ok(Batch::new(columns, rows))
    }
}

fn needed_aggregations(
    aggregations: &[Aggregation],
    wanted: &[bool],
    mut position: usize,
) -> Vec<(usize, Aggregation)> {
    let mut needed = Vec::new();
    for aggregation in aggregations {
        let wanted = &wanted[position..position + aggregation.width];
        if wanted.contains(&true) {
            let mut aggregation = aggregation.clone();
            let carried = aggregation
                .arguments
                .iter_mut()
                .zip(wanted)
                .skip(1)
                .filter(|_| aggregation.carries_arguments);
            carried
                .filter(|(_, wanted)| !**wanted)
                .for_each(|(argument, _)| *argument = Expr::null(argument.ty));
            needed.push((position, aggregation));
        }
        position += aggregation.width;
    }
    needed
}
