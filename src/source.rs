//! Anything that a query can read: a stored table, a file, a DataFrame, an earlier result.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;

use crate::error::Result;
use crate::runtime::Control;
use crate::stream::Stream;
use crate::types::{Scalar, Schema, Table, Type};

pub trait Source: Send + Sync {
    fn schema(&self) -> &Schema;

    /// Batches have every column of the schema. One that was not asked for may be [`Column::nulls`].
    /// A source may be scanned several times in one query, and the scans may interleave.
    ///
    /// [`Column::nulls`]: crate::types::Column::nulls
    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>>;
}

/// What the operators downstream will use. All of it is advice: the engine filters and limits again.
#[derive(Clone, Debug)]
pub struct Demand {
    /// Per column, whether anything reads it.
    pub columns: Vec<bool>,
    /// A row that fails one of these may be left out.
    pub bounds: Vec<Bound>,
    /// No more rows than this are read. Never set together with bounds.
    pub limit: Option<usize>,
    /// Of a dynamic column that is listed here, nothing is read but these keys.
    pub keys: HashMap<usize, Vec<Arc<str>>>,
}

impl Demand {
    pub fn of(columns: Vec<bool>) -> Demand {
        Demand { columns, bounds: Vec::new(), limit: None, keys: HashMap::new() }
    }

    pub fn everything(schema: &Schema) -> Demand {
        Demand::of(vec![true; schema.len()])
    }

    /// Each column that is read, with its keys if only those are.
    pub fn read(&self) -> impl Iterator<Item = (usize, Option<&[Arc<str>]>)> {
        let read = (0..self.columns.len()).filter(|&column| self.columns[column]);
        read.map(|column| (column, self.keys.get(&column).map(Vec::as_slice)))
    }

    pub fn may_read_datetimes(&self, schema: &Schema) -> bool {
        schema
            .types()
            .zip(&self.columns)
            .any(|(ty, read)| *read && matches!(ty, Type::Datetime | Type::Dynamic))
    }
}

/// `column comparison value`. The value has the column's type and is neither null, NaN nor an empty
/// string, so a null or missing cell always fails.
#[derive(Clone, Debug)]
pub struct Bound {
    pub column: usize,
    pub comparison: Comparison,
    pub value: Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    LessOrEqual,
    Equal,
    GreaterOrEqual,
    Greater,
}

impl Comparison {
    pub fn holds(self, ordering: Ordering) -> bool {
        match self {
            Comparison::Less => ordering.is_lt(),
            Comparison::LessOrEqual => ordering.is_le(),
            Comparison::Equal => ordering.is_eq(),
            Comparison::GreaterOrEqual => ordering.is_ge(),
            Comparison::Greater => ordering.is_gt(),
        }
    }

    /// The same test with its sides swapped.
    pub fn mirrored(self) -> Comparison {
        match self {
            Comparison::Less => Comparison::Greater,
            Comparison::LessOrEqual => Comparison::GreaterOrEqual,
            Comparison::Equal => Comparison::Equal,
            Comparison::GreaterOrEqual => Comparison::LessOrEqual,
            Comparison::Greater => Comparison::Less,
        }
    }
}

impl Source for Table {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let columns = demand.columns.clone();
        let batches = self.batches.iter().map(move |batch| batch.clone().keeping(&columns));
        Ok(Stream::of_batches(batches.flat_map(|batch| batch.split(control.batch_rows))))
    }
}
