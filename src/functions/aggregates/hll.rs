//! Distinct counts that can be stored and merged.
//!
//! A sketch is `[[1024, precision], [hash, ...], []]`, as Kusto writes a small one. Kusto goes on to
//! estimate from counters in the third array. We keep every hash, so the count equals `dcount`'s.

use indexmap::IndexSet;
use xxhash_rust::xxh64::xxh64;

use super::collect::collect;
use crate::error::{Error, Result};
use crate::functions::{Body, Call, Function, Naming, ensure_value_fits, prepare, row, write};
use crate::types::{Array, ColumnBuilder, Type, Value};

/// By accuracy, the logarithm of the number of counters that Kusto would use.
const PRECISIONS: [i64; 5] = [12, 14, 16, 17, 18];
/// The most that a hash takes as an item of an array.
const HASH_BYTES: usize = 26;

pub fn functions() -> Vec<Function> {
    vec![
        Function::aggregate("hll", "A sketch of the distinct values, to store, merge, and count with `dcount_hll`.")
            .example("range n from 1 to 50 step 1 | summarize dcount_hll(hll(n % 8))", "8")
            .form("(value: any, const accuracy: long = 1) -> dynamic", prepare(sketch)),
        Function::aggregate("hll_if", "`hll` over the rows that meet a condition.")
            .example("range n from 1 to 50 step 1 | summarize dcount_hll(hll_if(n, n > 45))", "5")
            .form("(value: any, when condition: bool, const accuracy: long = 1) -> dynamic", prepare(sketch)),
        Function::aggregate("hll_merge", "One sketch from a group's sketches, which must have the same accuracy.")
            .example("range n from 1 to 50 step 1 | summarize h = hll(n % 8) by n % 3 | summarize dcount_hll(hll_merge(h))", "8")
            .form("(sketch: dynamic) -> dynamic", collect(|group, out| merge(group.values(0), out))),
        Function::new("hll_merge", "One sketch from several, which must have the same accuracy.").failing()
            .naming(Naming::Fixed("hll_merged_result"))
            .example("range n from 1 to 5 step 1 | summarize a = hll(n), b = hll(n + 2) | project dcount_hll(hll_merge(a, b))", "7")
            .form(
                "(first: dynamic, other...: dynamic) -> dynamic",
                write(|out: &mut ColumnBuilder, sketches: &[Value]| merge(sketches.iter().copied(), out)),
            ),
        Function::new("dcount_hll", "The number of distinct values in a sketch made by `hll`.").failing()
            .naming(Naming::Prefixed("dcount_hll"))
            .example("datatable(user: string)['ida', 'bo', 'ida'] | summarize h = hll(user) | project dcount_hll(h)", "2")
            .form("(sketch: dynamic) -> long", row(|sketch: Option<Value>| sketch.map_or(Ok(0), |sketch| Ok(read(sketch)?.1.len())))),
    ]
}

type Hashes = IndexSet<i64, foldhash::fast::RandomState>;

fn sketch(call: &mut Call) -> Result<Body> {
    let last = call.arguments.len() - 1;
    let precision =
        call.constant(last).as_long().and_then(|accuracy| PRECISIONS.get(usize::try_from(accuracy).ok()?));
    let precision = *precision.ok_or_else(|| call.error(last, "the accuracy must be from 0 to 4"))?;
    let is_text = call.ty(0) == Type::String;
    Ok(collect(move |group, out| {
        let mut key = Vec::new();
        let values = group.values(0).filter(|value| is_text || !value.is_null());
        write_sketch(precision, &values.map(|value| hash(value, &mut key)).collect(), out)
    }))
}

fn hash(value: Value, key: &mut Vec<u8>) -> i64 {
    key.clear();
    match (value, value.as_long()) {
        (Value::String(_) | Value::Null, _) => key.extend(value.as_str().as_bytes()),
        (_, Some(integer)) => key.extend(integer.to_le_bytes()),
        _ => value.write_key(key),
    }
    xxh64(key, 0).cast_signed()
}

/// A sketch of nothing is null.
fn write_sketch(precision: i64, hashes: &Hashes, out: &mut ColumnBuilder) -> Result<()> {
    ensure_value_fits(hashes.len() * HASH_BYTES)
        .map_err(|error| error.hint("count this many values with `dcount`"))?;
    if hashes.is_empty() {
        out.push_null();
        return Ok(());
    }
    let (mut sketch, mut digits) = (out.array(), itoa::Buffer::new());
    sketch.array().extend([1024, precision]);
    {
        let mut texts = sketch.array();
        hashes.iter().for_each(|&hash| texts.push(digits.format(hash)));
    }
    sketch.array();
    Ok(())
}

fn not_a_sketch() -> Error {
    Error::execution("this value is not a sketch made by `hll`").hint("make one with `summarize hll(Column)`")
}

/// The precision and the hashes.
fn read(sketch: Value<'_>) -> Result<(i64, Array<'_>)> {
    if sketch.element(2).as_array().is_some_and(|counters| !counters.is_empty()) {
        return Err(Error::unsupported("a large sketch made by Kusto cannot be read here")
            .hint("export the values themselves, and run `hll` on them"));
    }
    sketch.element(0).element(1).as_long().zip(sketch.element(1).as_array()).ok_or_else(not_a_sketch)
}

fn merge<'a>(sketches: impl Iterator<Item = Value<'a>>, out: &mut ColumnBuilder) -> Result<()> {
    let (mut shared, mut merged) = (None, Hashes::default());
    for sketch in sketches.filter(|sketch| !sketch.is_null()) {
        let (precision, hashes) = read(sketch)?;
        if *shared.get_or_insert(precision) != precision {
            return Err(Error::execution("sketches of different accuracies cannot be merged")
                .hint("give every `hll` the same accuracy"));
        }
        for hash in hashes.iter() {
            merged.insert(hash.to_long().ok_or_else(not_a_sketch)?);
        }
    }
    write_sketch(shared.unwrap_or_default(), &merged, out)
}

/// How many values all the sketches share.
pub fn count_in_every_sketch(sketches: &[Value]) -> Result<usize> {
    let mut shared: Option<Hashes> = None;
    for sketch in sketches {
        if sketch.is_null() {
            return Ok(0);
        }
        let hashes = read(*sketch)?.1.iter().filter_map(Value::to_long);
        shared =
            Some(hashes.filter(|hash| shared.as_ref().is_none_or(|shared| shared.contains(hash))).collect());
    }
    Ok(shared.map_or(0, |shared| shared.len()))
}
