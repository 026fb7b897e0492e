//! Aggregates that need all of a group's rows at once.

use std::sync::Arc;

use super::{Aggregate, accumulate};
use crate::error::Result;
use crate::functions::{Body, Context};
use crate::keys::Buckets;
use crate::runtime::BATCH_ROWS;
use crate::runtime::parallel;
use crate::types::{Column, ColumnBuilder, Native, Type, Value};

/// One group's rows, in input order.
pub struct Group<'a> {
    columns: &'a [Column],
    rows: std::ops::Range<usize>,
}

impl<'a> Group<'a> {
    /// The first argument, if it is longs without a null.
    pub fn longs(&self) -> Option<&'a [i64]> {
        let column =
            self.columns.first().filter(|column| column.ty() == Type::Long && column.validity().is_none())?;
        i64::array(column.values())?.values().get(self.rows.clone())
    }

    pub fn values(&self, argument: usize) -> impl Iterator<Item = Value<'a>> + Clone {
        let column = self.columns.get(argument);
        self.rows.clone().filter_map(move |row| Some(column?.get(row)))
    }
}

type Finish = dyn Fn(&Group, &mut ColumnBuilder) -> Result<()> + Send + Sync;

/// `finish` adds the group's one row of result.
pub fn collect(finish: impl Fn(&Group, &mut ColumnBuilder) -> Result<()> + Send + Sync + 'static) -> Body {
    let finish: Arc<Finish> = Arc::new(finish);
    accumulate(move || Collected { groups: Vec::new(), parts: Vec::new(), finish: finish.clone() })
}

struct Collected {
    groups: Vec<u32>,
    /// Per argument, its batches.
    parts: Vec<Vec<Column>>,
    finish: Arc<Finish>,
}

impl Aggregate for Collected {
    fn update(&mut self, groups: &[u32], _: usize, arguments: &[Column]) -> Result<()> {
        self.groups.extend_from_slice(groups);
        self.parts.resize(arguments.len(), Vec::new());
        self.parts.iter_mut().zip(arguments).for_each(|(parts, column)| parts.push(column.compact()));
        Ok(())
    }

    fn merge(&mut self, later: Self, groups: &[u32], _: usize) -> Result<()> {
        self.groups.extend(later.groups.iter().map(|&group| groups[group as usize]));
        self.parts.resize(self.parts.len().max(later.parts.len()), Vec::new());
        self.parts.iter_mut().zip(later.parts).for_each(|(parts, later)| parts.extend(later));
        Ok(())
    }

    fn finish(self, context: &Context) -> Result<Vec<Column>> {
        let columns: Vec<Column> =
            self.parts.iter().filter_map(|parts| Some(Column::concat(parts.first()?.ty(), parts))).collect();
        Ok(vec![finish_groups(&self.groups, &columns, context, &*self.finish)?])
    }
}

/// Runs `finish` on each group of the rows of `columns`, in parallel when there is much to do.
pub(super) fn finish_groups(
    groups: &[u32],
    columns: &[Column],
    context: &Context,
    finish: &(impl Fn(&Group, &mut ColumnBuilder) -> Result<()> + Sync + ?Sized),
) -> Result<Column> {
    let buckets = Buckets::new(groups, context.rows);
    let shares = if groups.len() > BATCH_ROWS { 4 * context.control.threads } else { 1 };
    let share = context.rows.div_ceil(shares).max(1);
    let parts = parallel::map((0..context.rows).step_by(share).collect(), |first| {
        let mut out = ColumnBuilder::new(context.ty);
        let groups = first..context.rows.min(first + share);
        // Gathering the rows in one pass lets the loads overlap.
        let rows = groups.clone().map(|group| buckets.rows(group)).collect::<Vec<_>>().concat().into();
        let in_order = |column: &Column| {
            if column.ty() == Type::Long { column.take(&rows).flatten() } else { column.take(&rows) }
        };
        let (columns, mut start) = (columns.iter().map(in_order).collect::<Vec<_>>(), 0);
        for group in groups {
            let rows = start..start + buckets.rows(group).len();
            start = rows.end;
            context.control.ensure_room(out.heap_bytes())?;
            finish(&Group { columns: &columns, rows }, &mut out)?;
        }
        Ok(out.finish())
    });
    Ok(Column::concat(context.ty, &parts.into_iter().collect::<Result<Vec<_>>>()?))
}
