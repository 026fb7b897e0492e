//! Percentiles that can be stored and merged.
//!
//! A digest is `[[7], [value, ...], [weight, ...]]`, as Kusto writes one. Kusto goes on to blend close
//! values. We keep each distinct one, so the answers equal `percentile`'s.

use super::collect::collect;
use super::lists::items_of;
use super::percentiles::{Weighted, sort_weighted, weighted_entry, weighted_percentiles};
use crate::error::{Error, Result};
use crate::functions::{Body, Function, Naming, ensure_value_fits, prepare, row, write};
use crate::types::{ColumnBuilder, Type, Value};

/// The most that a value and its weight take as items of arrays.
const ENTRY_BYTES: usize = 34;

pub fn functions() -> Vec<Function> {
    vec![
        Function::aggregate("tdigest", "A digest of the values and their optional weights, to store, merge, and read with `percentile_tdigest`.")
            .example("range ms from 10 to 200 step 10 | summarize percentile_tdigest(tdigest(ms), 95)", "190")
            .form(
                "(value: real|long|decimal|datetime|timespan, weight: long = 1) -> dynamic",
                collect(|group, out| write_digest(group.values(0).zip(group.values(1)).filter_map(weighted_entry).collect(), out)),
            ),
        Function::aggregate("tdigest_merge", "One digest from a group's digests, which must be of one type.")
            .alias("merge_tdigest")
            .naming(Naming::Prefixed("merge_tdigests"))
            .example("range n from 1 to 9 step 1 | summarize d = tdigest(n) by n % 2 | summarize percentile_tdigest(tdigest_merge(d), 50)", "5")
            .form("(digest: dynamic) -> dynamic", collect(|group, out| write_digest(read(group.values(0))?, out))),
        Function::new("merge_tdigest", "One digest from several, which must be of one type.").failing()
            .alias("tdigest_merge")
            .naming(Naming::Fixed("tdigests_merge_result"))
            .example("range n from 1 to 4 step 1 | summarize a = tdigest(n), b = tdigest(-n) | project percentile_tdigest(merge_tdigest(a, b), 50)", "-1")
            .form(
                "(digest...: dynamic) -> dynamic",
                write(|out: &mut ColumnBuilder, digests: &[Value]| write_digest(read(digests.iter().copied())?, out)),
            ),
        Function::new("percentile_tdigest", "A percentile of the values in a digest, as a dynamic value or as the given type.").failing()
            .naming(Naming::Prefixed("percentile_tdigest"))
            .example("range n from 1 to 8 step 1 | summarize d = tdigest(n) | project percentile_tdigest(d, 25, typeof(real))", "2.0")
            .form("(digest: dynamic, percent: real) -> dynamic", write(percentile))
            .form("(digest: dynamic, percent: real, as: type) -> type", write(percentile)),
        Function::new("percentiles_array_tdigest", "Several percentiles of a digest, as an array. The percentages may be an array too.").failing()
            .alias("percentile_array_tdigest")
            .naming(Naming::Prefixed("percentile_tdigest"))
            .example("range n from 1 to 8 step 1 | summarize d = tdigest(n) | project percentiles_array_tdigest(d, 25, 100)", "[2,8]")
            .form("(digest: dynamic, percent...: real|dynamic) -> dynamic", percentiles(Type::Dynamic))
            .form(
                "(digest: dynamic, percent...: real|dynamic, as: type) -> dynamic",
                prepare(|call| Ok(percentiles(call.ty(call.arguments.len() - 1)))),
            ),
        Function::new("rank_tdigest", "How many of a digest's values are at or below a value.").failing()
            .example("range n from 1 to 8 step 1 | summarize d = tdigest(n) | project rank_tdigest(d, 6)", "6.0")
            .form("(digest: dynamic, value: any) -> real", rank(|below, _| below)),
        Function::new("percentrank_tdigest", "The percentage of a digest's values that are at or below a value.").failing()
            .example("range n from 1 to 8 step 1 | summarize d = tdigest(n) | project percentrank_tdigest(d, 6)", "75.0")
            .form("(digest: dynamic, value: any) -> real", rank(|below, total| 100.0 * below / total)),
    ]
}

/// A digest of nothing is null.
fn write_digest(mut entries: Vec<Weighted>, out: &mut ColumnBuilder) -> Result<()> {
    sort_weighted(&mut entries);
    entries.dedup_by(|later, kept| {
        let is_repeat = later.0.compare(kept.0).is_some_and(|order| order.is_eq());
        kept.1 += if is_repeat { later.1 } else { 0 };
        is_repeat
    });
    ensure_value_fits(entries.len() * ENTRY_BYTES)
        .map_err(|error| error.hint("round the values first, or use `percentile`"))?;
    if entries.is_empty() {
        out.push_null();
        return Ok(());
    }
    let mut digest = out.array();
    digest.array().push(7);
    digest.array().extend(entries.iter().map(|(value, _)| value));
    digest.array().extend(entries.iter().map(|&(_, weight)| i64::try_from(weight).unwrap_or(i64::MAX)));
    Ok(())
}

/// The entries of all the digests, of which nulls have none.
fn read<'a>(digests: impl IntoIterator<Item = Value<'a>>) -> Result<Vec<Weighted<'a>>> {
    let mut entries = Vec::new();
    for digest in digests.into_iter().filter(|digest| !digest.is_null()) {
        let parts = digest.element(1).as_array().zip(digest.element(2).as_array());
        let (values, weights) =
            parts.filter(|(values, weights)| values.len() == weights.len()).ok_or_else(|| {
                Error::execution("this value is not a digest made by `tdigest`")
                    .hint("make one with `summarize tdigest(Column)`")
            })?;
        entries.extend(values.iter().map(restored).zip(weights.iter()).filter_map(weighted_entry));
    }
    if entries.windows(2).any(|pair| pair[0].0.compare(pair[1].0).is_none()) {
        return Err(Error::execution("digests of different types cannot be merged")
            .hint("convert the values to one type before `tdigest`"));
    }
    Ok(entries)
}

/// Undoes JSON's spelling of times and infinities as strings, for a digest that has been exported.
fn restored(value: Value<'_>) -> Value<'_> {
    let Value::String(_) = value else { return value };
    let readings = [Type::Real, Type::Timespan, Type::Datetime].map(|ty| value.convert(ty));
    readings.into_iter().find(|reading| !reading.is_null()).unwrap_or_default()
}

fn checked_percent(percent: Value) -> Result<f64> {
    let percent = percent.as_real().filter(|percent| (0.0..=100.0).contains(percent));
    percent.ok_or_else(|| Error::execution("a percentile must be a number from 0 to 100"))
}

fn percentile(out: &mut ColumnBuilder, digest: Value, percent: f64) -> Result<()> {
    out.push(
        weighted_percentiles(read([digest])?, &[checked_percent(Value::Real(percent))?]).next().flatten(),
    );
    Ok(())
}

fn percentiles(ty: Type) -> Body {
    write(move |out: &mut ColumnBuilder, digest: Value, percents: &[Value]| -> Result<()> {
        let percents =
            percents.iter().copied().flat_map(items_of).map(checked_percent).collect::<Result<Vec<_>>>()?;
        if !digest.is_null() {
            let found = weighted_percentiles(read([digest])?, &percents);
            out.array().extend(found.map(|value| Some(value?.convert(ty))));
        }
        Ok(())
    })
}

/// `present` gets the weight at or below the value, and the whole weight.
fn rank(present: fn(f64, f64) -> f64) -> Body {
    row(move |digest: Value, value: Value| -> Result<Option<f64>> {
        let weights = read([digest])?.into_iter().try_fold((0.0, 0.0), |(below, total), (entry, weight)| {
            let counted = if entry.compare(value)?.is_le() { weight as f64 } else { 0.0 };
            Some((below + counted, total + weight as f64))
        });
        Ok(weights.filter(|(_, total)| *total > 0.0).map(|(below, total)| present(below, total)))
    })
}
