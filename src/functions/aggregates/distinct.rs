//! Aggregates over each group's distinct values. Values are numbered once, so groups hold only numbers.

use super::collect::{Group, finish_groups};
use super::lists::{items_of, limit};
use super::partitioned_pairs::PartitionedPairs;
use super::{Aggregate, accumulate};
use crate::error::Result;
use crate::functions::{Body, Context, Function, Naming, prepare};
use crate::keys::{Groups, LOOKAHEAD, PairSet};
use crate::types::{Column, ColumnBuilder, Type, Value, set_rows};

/// Fewer than these fit the cache.
const MANY_VALUES: usize = 60_000;

pub fn functions() -> Vec<Function> {
    let set = |name, about| Function::aggregate(name, about).naming(Naming::Prefixed("set"));
    vec![
        Function::aggregate(
            "dcount",
            "The number of distinct values, ignoring nulls. It is exact at any accuracy.",
        )
        .example("datatable(port: long)[80, 22, 80] | summarize dcount(port)", "2")
        .form("(value: any, const accuracy?: long) -> long", distinct(false)),
        Function::aggregate("dcountif", "`dcount` over the rows that meet a condition.")
            .example("datatable(port: long)[80, 22, 80] | summarize dcountif(port, port > 22)", "1")
            .form("(value: any, when condition: bool, const accuracy?: long) -> long", distinct(false)),
        Function::aggregate("count_distinct", "The number of distinct values, ignoring nulls.")
            .example("datatable(user: string)['ida', 'Ida', 'ida'] | summarize count_distinct(user)", "2")
            .form("(value: any) -> long", distinct(false)),
        Function::aggregate("count_distinctif", "`count_distinct` over the rows that meet a condition.")
            .example("datatable(port: long)[80, 22, 80] | summarize count_distinctif(port, port < 80)", "1")
            .form("(value: any, when condition: bool) -> long", distinct(false)),
        set(
            "make_set",
            "An array of the distinct values, in order of first appearance. An array adds its items.",
        )
        .example("datatable(port: long)[80, 22, 80] | summarize make_set(port)", "[80,22]")
        .form("(value: any, const limit: long = 1048576) -> dynamic", distinct(true)),
        set("makeset", "An old name of `make_set`, with a lower default limit.")
            .example("range n from 1 to 500 step 1 | summarize array_length(makeset(n))", "128")
            .form("(value: any, const limit: long = 128) -> dynamic", distinct(true)),
        set("make_set_if", "`make_set` over the rows that meet a condition.")
            .example("datatable(port: long)[80, 22, 80] | summarize make_set_if(port, port > 22)", "[80]")
            .form(
                "(value: any, when condition: bool, const limit: long = 1048576) -> dynamic",
                distinct(true),
            ),
    ]
}

fn distinct(lists_values: bool) -> Body {
    prepare(move |call| {
        let (ty, limit) = (call.ty(0), if lists_values { Some(limit(call)?) } else { None });
        Ok(accumulate(move || Distinct {
            values: Groups::new(&[ty]),
            seen: PairSet::default(),
            counts: Vec::new(),
            limit,
            listed: Default::default(),
            partitioned: None,
        }))
    })
}

struct Distinct {
    values: Groups,
    seen: PairSet,
    counts: Vec<i64>,
    /// Set when the values are wanted, not just their number.
    limit: Option<usize>,
    /// The group and the value of each member, in order of first appearance.
    listed: (Vec<u32>, Vec<u32>),
    /// Takes over the counting once values prove seldom to repeat.
    partitioned: Option<PartitionedPairs>,
}

impl Distinct {
    fn add(&mut self, groups: &[u32], values: &[u32], count: usize) {
        self.counts.resize(count, 0);
        self.seen.reserve(count, self.values.len());
        let (is_large, most) =
            (count * self.values.len() > 1 << 22, self.limit.map_or(i64::MAX, |limit| limit as i64));
        for (row, (&group, &value)) in groups.iter().zip(values).enumerate() {
            if is_large && row + LOOKAHEAD < groups.len() {
                self.seen.fetch(groups[row + LOOKAHEAD], values[row + LOOKAHEAD]);
            }
            let count = &mut self.counts[group as usize];
            if self.limit.is_none() {
                *count += i64::from(self.seen.insert(group, value));
            } else if *count < most && self.seen.insert(group, value) {
                *count += 1;
                self.listed.0.push(group);
                self.listed.1.push(value);
            }
        }
    }

    fn add_column(&mut self, groups: &[u32], count: usize, column: Column) {
        if let Some(partitioned) = &mut self.partitioned {
            return partitioned.add(column, groups);
        }
        let known = self.values.len();
        let values = self.values.assign(&[column], groups.len());
        self.add(groups, &values, count);
        let are_new = 10 * (self.values.len() - known) > 9 * groups.len().max(1024);
        // Asked only as the values double, since the answer may take a pass over them.
        let is_due = known >= MANY_VALUES && self.values.len().leading_zeros() < known.leading_zeros();
        if self.limit.is_none() && are_new && is_due && self.values.is_hashed() {
            self.partitioned = Some(self.take_partitioned());
        }
    }

    fn take_partitioned(&mut self) -> PartitionedPairs {
        self.partitioned.take().unwrap_or_else(|| {
            let (groups, values): (Vec<u32>, Vec<u32>) = std::mem::take(&mut self.seen).iter().unzip();
            let (mut partitioned, values) = (PartitionedPairs::default(), values.into());
            let known = std::mem::replace(&mut self.values, Groups::new(&[])).into_keys();
            known.iter().for_each(|known| partitioned.add(known.take(&values), &groups));
            partitioned
        })
    }
}

impl Aggregate for Distinct {
    const NUMBERS_VALUES: bool = true;

    fn update(&mut self, groups: &[u32], count: usize, arguments: &[Column]) -> Result<()> {
        let column = &arguments[0];
        if column.ty() == Type::Dynamic && self.limit.is_some() {
            let (mut owners, mut items) = (Vec::new(), ColumnBuilder::new(Type::Dynamic));
            for (&group, value) in groups.iter().zip(column.iter()) {
                for item in items_of(value).filter(|item| !item.is_null()) {
                    owners.push(group);
                    items.push(item);
                }
            }
            self.add_column(&owners, count, items.finish());
        } else if let Some(present) = (column.ty() != Type::String).then(|| column.validity()).flatten() {
            let rows = set_rows(&present);
            self.add_column(
                &rows.iter().map(|&row| groups[row as usize]).collect::<Vec<_>>(),
                count,
                column.take(&rows),
            );
        } else {
            self.add_column(groups, count, column.clone());
        }
        Ok(())
    }

    fn merge(&mut self, mut later: Self, groups: &[u32], count: usize) -> Result<()> {
        if self.partitioned.is_some() || later.partitioned.is_some() {
            let mut partitioned = self.take_partitioned();
            partitioned.merge(later.take_partitioned(), groups);
            self.partitioned = Some(partitioned);
            return Ok(());
        }
        let value_count = later.values.len();
        let values = self.values.assign(&later.values.into_keys(), value_count);
        let ours = |(group, value): (u32, u32)| (groups[group as usize], values[value as usize]);
        let (groups, values): (Vec<u32>, Vec<u32>) = match self.limit {
            None => later.seen.iter().map(ours).unzip(),
            Some(_) => later.listed.0.into_iter().zip(later.listed.1).map(ours).unzip(),
        };
        self.add(&groups, &values, count);
        Ok(())
    }

    fn finish(mut self, context: &Context) -> Result<Vec<Column>> {
        if self.limit.is_none() {
            self.counts =
                self.partitioned.map_or(self.counts, |partitioned| partitioned.counts(context.rows));
            self.counts.resize(context.rows, 0);
            return Ok(vec![Column::from_vec(Type::Long, self.counts, None)]);
        }
        let (owners, members) = (self.listed.0, self.listed.1.into());
        let members: Vec<Column> =
            self.values.into_keys().iter().map(|values| values.take(&members)).collect();
        let write = |group: &Group, out: &mut ColumnBuilder| {
            // The only null that is kept is a missing string.
            out.array()
                .extend(group.values(0).map(|value| if value.is_null() { Value::String("") } else { value }));
            Ok(())
        };
        Ok(vec![finish_groups(&owners, &members, context, &write)?])
    }
}
