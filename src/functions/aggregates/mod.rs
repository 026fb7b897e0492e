//! Aggregates: each keeps a state per group, fed a batch at a time.

pub(super) mod bitwise;
mod collect;
pub(super) mod distinct;
pub(super) mod extremes;
mod fold;
pub(super) mod hll;
pub(super) mod lists;
mod partitioned_pairs;
pub(super) mod percentiles;
pub(super) mod shapes;
pub(super) mod spread;
pub(super) mod tdigest;
pub(super) mod totals;
mod winners;

use std::any::Any;
use std::sync::Arc;

pub use extremes::first_row;

use super::{Body, Context};
use crate::error::{Error, Result};
use crate::types::Column;

/// Groups are numbered from 0. `count` is how many exist so far, and it never falls.
pub trait Aggregate: Send + 'static {
    /// Whether it keeps a table of the values of all groups, which each shard of the groups would repeat.
    const NUMBERS_VALUES: bool = false;

    /// `groups` has the group of each row of `arguments`.
    fn update(&mut self, groups: &[u32], count: usize, arguments: &[Column]) -> Result<()>;

    /// Adds the state of later rows, whose group `g` is our `groups[g]`.
    fn merge(&mut self, later: Self, groups: &[u32], count: usize) -> Result<()>;

    /// One column per result, with a row for each of `context.rows` groups, fed or not.
    fn finish(self, context: &Context) -> Result<Vec<Column>>;
}

/// An [`Aggregate`] of any type.
pub trait Accumulator: Any + Send {
    fn numbers_values(&self) -> bool;
    fn update(&mut self, groups: &[u32], count: usize, arguments: &[Column]) -> Result<()>;
    fn merge(&mut self, later: Box<dyn Accumulator>, groups: &[u32], count: usize) -> Result<()>;
    fn finish(self: Box<Self>, context: &Context) -> Result<Vec<Column>>;
}

struct Erased<A>(A);

impl<A: Aggregate> Accumulator for Erased<A> {
    fn numbers_values(&self) -> bool {
        A::NUMBERS_VALUES
    }

    fn update(&mut self, groups: &[u32], count: usize, arguments: &[Column]) -> Result<()> {
        self.0.update(groups, count, arguments)
    }

    fn merge(&mut self, later: Box<dyn Accumulator>, groups: &[u32], count: usize) -> Result<()> {
        let later =
            (later as Box<dyn Any>).downcast::<Self>().map_err(|_| Error::internal("unlike aggregates"))?;
        self.0.merge(later.0, groups, count)
    }

    fn finish(self: Box<Self>, context: &Context) -> Result<Vec<Column>> {
        self.0.finish(context)
    }
}

pub fn accumulate<A: Aggregate>(start: impl Fn() -> A + Send + Sync + 'static) -> Body {
    Body::Aggregate(Arc::new(move || Box::new(Erased(start()))))
}
