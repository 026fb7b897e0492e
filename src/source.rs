//! Anything that a query can read: a stored table, a file, a DataFrame, an earlier result.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use crate::error::Result;
use crate::runtime::Control;
use crate::stream::Stream;
use crate::types::{Batch, Column, Scalar, Schema, Table, Type, Value};

pub trait Source: Send + Sync {
    fn schema(&self) -> &Schema;

    /// Batches have every column of the schema. One that was not asked for may be [`Column::nulls`].
    /// A source may be scanned several times in one query, and the scans may interleave.
    ///
    /// [`Column::nulls`]: crate::types::Column::nulls
    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>>;

    /// Whether scanning twice for a few columns is better than keeping them all.
    fn is_cheap_to_scan(&self) -> bool {
        false
    }
}

/// What the operators downstream will use. All of it is advice: the engine filters and limits again.
#[derive(Clone, Debug)]
pub struct Demand {
    /// Per column, whether anything reads it.
    pub columns: Vec<bool>,
    /// A row that fails one of these may be left out.
    pub predicates: Vec<Predicate>,
    /// So may a row that fails all the predicates in one of these lists.
    pub alternatives: Vec<Vec<Predicate>>,
    /// No more rows than this are read. Never set together with predicates.
    pub limit: Option<usize>,
    /// Of a dynamic column that is listed here, nothing is read but what lies at these paths, which are sorted.
    pub paths: HashMap<usize, Vec<Path>>,
    /// Asks for one more column after the schema's: when each row was stored. Only a stored table may give it.
    pub ingestion_time: bool,
}

impl Demand {
    pub fn of(columns: Vec<bool>) -> Demand {
        let (predicates, alternatives, paths) = Default::default();
        Demand { columns, predicates, alternatives, limit: None, paths, ingestion_time: false }
    }

    pub fn everything(schema: &Schema) -> Demand {
        Demand::of(vec![true; schema.len()])
    }

    /// Each column that is read, with its paths if only those are.
    pub fn read(&self) -> impl Iterator<Item = (usize, Option<&[Path]>)> {
        let read = (0..self.columns.len()).filter(|&column| self.columns[column]);
        read.map(|column| (column, self.paths.get(&column).map(Vec::as_slice)))
    }

    /// [`Demand::read`] of the first columns, which are those of an operator's `input`.
    pub fn read_of(&self, input: &Schema) -> impl Iterator<Item = (usize, Option<&[Path]>)> {
        let width = input.len();
        self.read().take_while(move |(column, _)| *column < width)
    }

    /// Whether the rows go to a join, which may well drop most of them.
    pub fn feeds_join(&self) -> bool {
        self.predicates.iter().any(|predicate| matches!(predicate.test, Test::Runtime(_)))
    }

    pub fn may_read_datetimes(&self, schema: &Schema) -> bool {
        schema
            .types()
            .zip(&self.columns)
            .any(|(ty, read)| *read && matches!(ty, Type::Datetime | Type::Dynamic))
    }
}

/// Makes sure that a batch ends with the [`Demand::ingestion_time`], which is null if its source gave none.
pub fn with_ingestion_time(mut batch: Batch, schema: &Schema) -> Batch {
    if batch.columns().len() == schema.len() {
        batch.push(Column::nulls(Type::Datetime, batch.rows()));
    }
    batch
}

/// The way to a part of a dynamic value, or of JSON text.
pub type Path = Arc<[Step]>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Key(Arc<str>),
    Index(i64),
    /// Only in a demand: each item of an array, and all of any other value.
    Items,
}

impl Step {
    pub fn from_value(value: Value) -> Option<Step> {
        match value {
            Value::String(key) => Some(Step::Key(key.into())),
            other => other.as_long().map(Step::Index),
        }
    }
}

/// A test of a column, or of a part of it. A source ignores one that it does not understand.
#[derive(Clone, Debug)]
pub struct Predicate {
    pub column: usize,
    /// If it is empty, the column has the type of the test's values. Otherwise what is found there is
    /// converted to that type, as in `tostring(column.key) == 'text'`.
    pub path: Path,
    pub test: Test,
}

/// No value in a test is dynamic, null, NaN or an empty string, so a null or missing cell always fails.
#[derive(Clone, Debug)]
pub enum Test {
    Compare(Comparison, Scalar),
    In(Arc<[Scalar]>),
    /// KQL's `has_any` on the value's text: whole terms, whatever the case of their ASCII letters.
    HasAny(Arc<[String]>),
    /// As [`Test::HasAny`], but for any part of a term too.
    Contains(String),
    Runtime(RuntimeFilter),
}

/// Tests that all must pass, which a join sets from the keys of its other side while the scan is under way.
pub type RuntimeFilter = Arc<OnceLock<Vec<Test>>>;

impl Test {
    fn may_pass(&self, may_compare: &dyn Fn(Comparison, &Scalar) -> bool) -> bool {
        match self {
            Test::Compare(comparison, value) => may_compare(*comparison, value),
            Test::In(values) => values.iter().any(|value| may_compare(Comparison::Equal, value)),
            Test::HasAny(_) | Test::Contains(_) => true,
            Test::Runtime(filter) => {
                filter.get().into_iter().flatten().all(|test| test.may_pass(may_compare))
            }
        }
    }

    /// Whether it tests a value's text, whatever the value's type.
    pub fn reads_text(&self) -> bool {
        matches!(self, Test::HasAny(_) | Test::Contains(_))
    }

    /// `None` if a null or missing cell might pass.
    pub fn compare(comparison: Comparison, value: &Scalar) -> Option<Test> {
        let excludes_missing = value.ty() != Type::String || comparison == Comparison::Equal;
        (excludes_missing && is_testable(value)).then(|| Test::Compare(comparison, value.clone()))
    }

    /// `None` if a null or missing cell might pass.
    pub fn has_any(texts: &[String]) -> Option<Test> {
        texts.iter().all(|text| !text.is_empty()).then(|| Test::HasAny(texts.into()))
    }

    /// `None` if a null or missing cell might pass.
    pub fn one_of(values: Arc<[Scalar]>) -> Option<Test> {
        values.iter().all(is_testable).then_some(Test::In(values))
    }
}

fn is_testable(scalar: &Scalar) -> bool {
    let value = scalar.value();
    scalar.ty() != Type::Dynamic && !value.is_empty() && value.compare(value).is_some()
}

impl Predicate {
    /// For a source that knows the range of a column's values in some rows: whether one of those rows may
    /// pass, given whether one may pass a comparison.
    pub fn may_pass(&self, may_compare: impl Fn(Comparison, &Scalar) -> bool) -> bool {
        !self.path.is_empty() || self.test.may_pass(&may_compare)
    }

    /// What it is known to test by now.
    pub fn current(&self) -> Vec<Predicate> {
        let Test::Runtime(filter) = &self.test else { return vec![self.clone()] };
        filter
            .get()
            .into_iter()
            .flatten()
            .map(|test| Predicate { test: test.clone(), ..self.clone() })
            .collect()
    }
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
    fn is_cheap_to_scan(&self) -> bool {
        true
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let columns = demand.columns.clone();
        let batches = self.batches.iter().map(move |batch| batch.clone().keeping(&columns));
        Ok(Stream::of_batches(batches.flat_map(|batch| batch.split(control.batch_rows))))
    }
}
