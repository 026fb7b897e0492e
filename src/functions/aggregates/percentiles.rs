//! Exact percentiles, by nearest rank.

use super::collect::collect;
use super::{Aggregate, accumulate};
use crate::error::Result;
use crate::functions::{Body, Call, Context, Function, prepare};
use crate::keys::{from_ordered_bits, ordered_bits};
use crate::runtime::parallel;
use crate::types::{Column, ColumnBuilder, Field, Type, Value};

pub fn functions() -> Vec<Function> {
    let plain = "(value: real|int|long|decimal|datetime|timespan, const percent...: any) -> any";
    let weighted =
        "(value: real|int|long|decimal|datetime|timespan, weight: long, const percent...: any) -> any";
    vec![
        Function::aggregate("percentiles", "The least value that each given percentage of the values does not exceed.")
            .alias("percentile")
            .example("range ms from 10 to 200 step 10 | summarize percentile(ms, 95)", "190")
            .form(plain, prepare(|call| percentiles(call, 1, false))),
        Function::aggregate("percentiles_array", "`percentiles` as one array. The percentages may be an array too.")
            .example("range ms from 10 to 200 step 10 | summarize percentiles_array(ms, 50, 95)", "[100,190]")
            .form(plain, prepare(|call| percentiles(call, 1, true))),
        Function::aggregate("percentilesw", "`percentiles`, where each value counts as many times as its weight.")
            .alias("percentilew")
            .example("datatable(ms: long, hits: long)[10, 1, 90, 7] | summarize percentilew(ms, hits, 25)", "90")
            .form(weighted, prepare(|call| percentiles(call, 2, false))),
        Function::aggregate("percentilesw_array", "`percentilesw` as one array.")
            .example("datatable(ms: long, hits: long)[10, 1, 90, 7] | summarize percentilesw_array(ms, hits, 5, 25)", "[10,90]")
            .form(weighted, prepare(|call| percentiles(call, 2, true))),
    ]
}

/// The percentages are the arguments from `first` on.
fn percentiles(call: &mut Call, first: usize, as_array: bool) -> Result<Body> {
    let mut percents = Vec::new();
    for index in first..call.arguments.len() {
        for item in super::lists::items_of(call.constant(index)) {
            let percent = item.as_real().filter(|percent| (0.0..=100.0).contains(percent));
            percents.push(
                percent.ok_or_else(|| call.error(index, "a percentile must be a number from 0 to 100"))?,
            );
        }
    }
    let (ty, name) = (call.ty(0), call.name(0));
    let field = |percent: &f64| {
        Field::new(format!("percentile_{name}_{}", percent.to_string().replace('.', "_")), ty)
    };
    let separate = percents.iter().map(field).collect();
    call.outputs =
        if as_array { vec![Field::new(format!("percentiles_{name}"), Type::Dynamic)] } else { separate };
    call.result = Type::Dynamic;
    let arrays = if first == 1 && ty != Type::Decimal {
        accumulate(move || Selection { bits: Vec::new(), percents: percents.clone(), ty })
    } else {
        sorting(percents)
    };
    Ok(if as_array { arrays } else { split(arrays, call.outputs.len(), ty) })
}

/// How many of `total` values lie at or below the percentile: at least one.
pub fn rank(percent: f64, total: u128) -> u128 {
    let exact = percent * total as f64 / 100.0;
    // 99.9% of 1,000 is 999, though the product of the reals is a hair more.
    ((exact * (1.0 - 4.0 * f64::EPSILON)).ceil() as u128).clamp(1, total.max(1))
}

/// For weights, and for decimals.
fn sorting(percents: Vec<f64>) -> Body {
    collect(move |group, out| {
        let weights = group.values(1).chain(std::iter::repeat(Value::Long(1)));
        let entries = group.values(0).zip(weights).filter_map(weighted_entry).collect();
        out.array().extend(weighted_percentiles(entries, &percents));
        Ok(())
    })
}

/// A value, and how many times it counts.
pub(super) type Weighted<'a> = (Value<'a>, u128);

/// `None` for what does not count: null, NaN, or a weight that is not positive.
pub(super) fn weighted_entry<'a>((value, weight): (Value<'a>, Value)) -> Option<Weighted<'a>> {
    value.compare(value)?;
    Some((value, weight.as_long().filter(|weight| *weight > 0)? as u128))
}

pub(super) fn sort_weighted(entries: &mut [Weighted]) {
    entries.sort_by(|a, b| a.0.compare(b.0).unwrap_or(std::cmp::Ordering::Equal));
}

pub(super) fn weighted_percentiles<'a>(
    mut entries: Vec<Weighted<'a>>,
    percents: &[f64],
) -> impl Iterator<Item = Option<Value<'a>>> {
    sort_weighted(&mut entries);
    let mut total = 0;
    for (_, weight) in &mut entries {
        total += *weight;
        *weight = total;
    }
    percents.iter().map(move |&percent| {
        let position = entries.partition_point(|(_, so_far)| *so_far < rank(percent, total));
        entries.get(position).map(|(value, _)| *value)
    })
}

/// Keeps each group's values as bits that sort like them, and selects without sorting.
struct Selection {
    bits: Vec<Vec<u64>>,
    percents: Vec<f64>,
    ty: Type,
}

impl Aggregate for Selection {
    fn update(&mut self, groups: &[u32], count: usize, arguments: &[Column]) -> Result<()> {
        self.bits.resize(count, Vec::new());
        let (bits, ordered) = ordered_bits(&arguments[0]);
        for (row, (&group, bits)) in groups.iter().zip(bits).enumerate() {
            if ordered.as_ref().is_none_or(|ordered| ordered.get_bit(row)) {
                self.bits[group as usize].push(bits);
            }
        }
        Ok(())
    }

    fn merge(&mut self, later: Self, groups: &[u32], count: usize) -> Result<()> {
        self.bits.resize(count, Vec::new());
        later.bits.into_iter().zip(groups).for_each(|(bits, &group)| self.bits[group as usize].extend(bits));
        Ok(())
    }

    fn finish(mut self, context: &Context) -> Result<Vec<Column>> {
        self.bits.resize(context.rows, Vec::new());
        let mut order: Vec<usize> = (0..self.percents.len()).collect();
        order.sort_by(|&a, &b| self.percents[a].total_cmp(&self.percents[b]));
        let share = context.rows.div_ceil(8 * context.control.threads).max(1);
        let parts = parallel::map(self.bits.chunks_mut(share).collect(), |groups| {
            let mut out = ColumnBuilder::new(Type::Dynamic);
            let mut found = vec![Value::Null; order.len()];
            for bits in groups {
                found.fill(Value::Null);
                let (total, mut settled) = (bits.len(), 0);
                for &index in order.iter().filter(|_| total > 0) {
                    let position = rank(self.percents[index], total as u128) as usize - 1;
                    found[index] = from_ordered_bits(
                        *bits[settled..].select_nth_unstable(position - settled).1,
                        self.ty,
                    );
                    settled = position;
                }
                out.array().extend(&found);
            }
            out.finish()
        });
        Ok(vec![Column::concat(Type::Dynamic, &parts)])
    }
}

/// Spreads an aggregate's array over a column per item.
fn split(arrays: Body, count: usize, ty: Type) -> Body {
    let Body::Aggregate(start) = arrays else { return arrays };
    accumulate(move || Split { arrays: start(), count, ty })
}

struct Split {
    arrays: Box<dyn super::Accumulator>,
    count: usize,
    ty: Type,
}

impl Aggregate for Split {
    fn update(&mut self, groups: &[u32], count: usize, arguments: &[Column]) -> Result<()> {
        self.arrays.update(groups, count, arguments)
    }

    fn merge(&mut self, later: Self, groups: &[u32], count: usize) -> Result<()> {
        self.arrays.merge(later.arrays, groups, count)
    }

    fn finish(self, context: &Context) -> Result<Vec<Column>> {
        let arrays = self.arrays.finish(context)?;
        let item =
            |index| Column::from_values(self.ty, arrays[0].iter().map(|array| array.element(index as i64)));
        Ok((0..self.count).map(item).collect())
    }
}
