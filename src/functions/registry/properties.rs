//! What an entry tells the planner and the engine about its calls, so that they need not know it by name.

use super::Kernel;
use crate::source::{Comparison, Test};
use crate::types::Scalar;

#[derive(Clone, Default)]
pub struct Properties {
    /// Orders a filter's conditions. `None` goes by the arguments: 1 for numbers, and 20 for text.
    pub cost: Option<usize>,
    /// Some values make it fail, so a condition that calls it must stay behind the operators that drop rows.
    pub can_fail: bool,
    /// Its value depends on `now()`.
    pub reads_clock: bool,
    /// It stands for a hidden column, which the planner puts in its place.
    pub reads_ingestion_time: bool,
    /// Written between its two arguments.
    pub is_operator: bool,
    pub pushdown: Option<Pushdown>,
}

/// Work that can be moved from a call into its source, or from its consumer into the call.
#[derive(Clone)]
pub enum Pushdown {
    /// It compares its two arguments, so with one constant it is a predicate on the other.
    Comparison(Comparison),
    /// It is true only where its first argument passes this test. A body sets this as it is prepared.
    Predicate(Test),
    /// It parses its argument as JSON, so a path can be followed in the text, and unread keys skipped.
    JsonPaths,
    /// It makes an array. Given an index and the arguments that are constant, this may offer a kernel that
    /// makes just that item from the first argument, and that allows [`Pushdown::Cast`].
    Item(fn(usize, &[Option<&Scalar>]) -> Option<Kernel>),
    /// Its kernel converts its result to whatever type it is asked for.
    Cast,
}

/// How an operator on a list, such as `in`, tests the items that are not constant.
#[derive(Clone, Copy)]
pub struct PerItem {
    /// The operator that tests one item.
    pub operator: &'static str,
    pub needs_all: bool,
}
