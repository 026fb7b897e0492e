//! Arrays as sets. Results keep the order in which their items first appear.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::arrays::all_items;
use super::packing::with_items;
use super::{Call, Function, prepare, row, write};
use crate::types::{Array, ColumnBuilder, Value};

pub fn functions() -> Vec<Function> {
    let several = "(first: dynamic, other...: dynamic) -> dynamic";
    vec![
        Function::new("set_has_element", "Whether an array holds a value.")
            .example("set_has_element(dynamic([22, 3389]), 3389)", "true")
            .form(
                "(set: dynamic, value: any) -> bool",
                with_items(prepare(|call| {
                    let index = Positions::of_constant(call, 0);
                    Ok(row(move |set: Array, value: Value| index.find(set, value, 0..set.len(), 0).is_some()))
                })),
            ),
        Function::new("set_union", "The distinct items that are in any of the arrays.")
            .example("set_union(dynamic([3, 1, 3]), dynamic([2, 1]))", "[3,1,2]")
            .form(several, write(union)),
        Function::new("set_intersect", "The distinct items that are in all of the arrays.")
            .example("set_intersect(dynamic([3, 1, 2]), dynamic([2, 3]))", "[3,2]")
            .form(several, write(intersection)),
        Function::new(
            "set_difference",
            "The distinct items of the first array that are in none of the others.",
        )
        .example("set_difference(dynamic([3, 1, 3, 2]), dynamic([1]))", "[3,2]")
        .form(several, write(difference)),
        Function::new(
            "set_equals",
            "Whether two arrays hold the same items, whatever their order and repeats.",
        )
        .example("set_equals(dynamic([1, 2, 2]), dynamic([2, 1]))", "true")
        .form("(a: dynamic, b: dynamic) -> bool", row(|a: Array, b: Array| members(a) == members(b))),
        Function::new("jaccard_index", "The share of two arrays' distinct items that are in both.")
            .example("jaccard_index(dynamic(['a', 'b']), dynamic(['b', 'c', 'd']))", "0.25")
            .form("(a: dynamic, b: dynamic) -> real", row(jaccard_index)),
    ]
}

/// A value as a member of a set. Only arrays and bags allocate to be hashed or compared.
#[derive(Clone, Copy)]
pub(super) struct Member<'a>(pub Value<'a>);

impl PartialEq for Member<'_> {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (self.0, other.0);
        a.compare(b).map_or_else(|| a.ty() == b.ty() && a == b, |order| order.is_eq())
    }
}

impl Eq for Member<'_> {}

impl Hash for Member<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.0 {
            Value::String(text) => text.hash(state),
            Value::Guid(guid) => guid.hash(state),
            Value::Array(_) | Value::Bag(_) => self.0.key().hash(state),
            scalar => {
                match scalar.as_real().filter(|real| real.fract() != 0.0 || real.abs() > i64::MAX as f64) {
                    Some(real) if !real.is_nan() => real.to_bits().hash(state),
                    _ => scalar.to_long().hash(state),
                }
            }
        }
    }
}

/// Where the items of a long, constant array lie, by their hashes. Any other array is searched item by item.
pub(super) struct Positions(Option<HashMap<u64, Vec<usize>>>);

impl Positions {
    pub fn of_constant(call: &Call, argument: usize) -> Positions {
        Positions(call.constant(argument).as_array().filter(|array| array.len() > 8).map(|array| {
            let mut positions = HashMap::<_, Vec<_>>::new();
            for (position, item) in array.iter().enumerate() {
                let hash = positions.hasher().hash_one(Member(item));
                positions.entry(hash).or_default().push(position);
            }
            positions
        }))
    }

    /// The position of `value` in a `stretch` of the array, after `skipped` others.
    pub fn find(&self, array: Array, value: Value, stretch: Range<usize>, skipped: usize) -> Option<usize> {
        let is_value = |item: Value| Member(item) == Member(value);
        let Some(positions) = &self.0 else {
            let items = array.iter().enumerate().skip(stretch.start).take(stretch.len());
            return items.filter(|(_, item)| is_value(*item)).nth(skipped).map(|(position, _)| position);
        };
        let alike = positions.get(&positions.hasher().hash_one(Member(value)))?;
        let within = alike[alike.partition_point(|at| *at < stretch.start)..].iter().copied();
        within
            .take_while(|at| *at < stretch.end)
            .filter(|&at| array.get(at).is_some_and(is_value))
            .nth(skipped)
    }
}

fn members(array: Array<'_>) -> HashSet<Member<'_>> {
    array.iter().map(Member).collect()
}

fn union(out: &mut ColumnBuilder, arrays: &[Value]) -> Option<()> {
    let mut seen = HashSet::new();
    all_items(arrays).map(|items| out.array().extend(items.filter(|&item| seen.insert(Member(item)))))
}

fn intersection(out: &mut ColumnBuilder, first: Array, others: &[Value]) -> Option<()> {
    let mut common = members(first);
    for other in others {
        common = other.as_array()?.iter().filter_map(|item| common.get(&Member(item)).copied()).collect();
    }
    out.array().extend(first.iter().filter_map(|item| Some(common.take(&Member(item))?.0)));
    Some(())
}

fn difference(out: &mut ColumnBuilder, first: Array, others: &[Value]) {
    let mut seen: HashSet<Member> = all_items(others).into_iter().flatten().map(Member).collect();
    out.array().extend(first.iter().filter(|&item| seen.insert(Member(item))));
}

fn jaccard_index(a: Array, b: Array) -> f64 {
    let (a, b) = (members(a), members(b));
    let shared = a.intersection(&b).count();
    shared as f64 / (a.len() + b.len() - shared) as f64
}
