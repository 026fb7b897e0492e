//! A table that notes, as a query scans it, whether any row meets some conditions.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use crate::engine::evaluate;
use crate::error::Result;
use crate::plan::Expr;
use crate::runtime::{Control, lock};
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::{Batch, Datetime, Schema};

pub struct Watched {
    pub name: String,
    /// It has a workspace's columns whether or not its export did, and exists whether or not it was loaded.
    pub is_of_workspace: bool,
    /// Whether to tell of its empty columns, and of its having no rows.
    pub is_examined: bool,
    source: Arc<dyn Source>,
    /// Those that no row has met yet.
    unmet: Mutex<Vec<Check>>,
    /// The column of its rows' times, if a filter reads it, and whether a scan has met a null there.
    time: OnceLock<(usize, AtomicBool)>,
    is_scanned: AtomicBool,
    has_rows: AtomicBool,
}

#[derive(Clone)]
pub struct Check {
    /// Those that the condition reads.
    pub columns: Vec<usize>,
    pub condition: Expr,
    /// It tests for a time, and not just for any value.
    pub is_period: bool,
}

impl Watched {
    pub fn new(name: &str, source: Arc<dyn Source>, is_of_workspace: bool) -> Watched {
        let (unmet, time, is_scanned, has_rows) = Default::default();
        Watched {
            name: name.into(),
            is_of_workspace,
            is_examined: is_of_workspace,
            source,
            unmet,
            time,
            is_scanned,
            has_rows,
        }
    }

    pub fn columns(&self) -> &Schema {
        self.source.schema()
    }

    /// As far as scans have shown.
    pub fn has_rows(&self) -> bool {
        self.has_rows.load(Relaxed)
    }

    pub fn watch(&self, check: Check) {
        lock(&self.unmet).push(check);
    }

    pub fn watch_time(&self, column: usize) {
        self.time.get_or_init(|| (column, AtomicBool::default()));
    }

    /// The watched column of times, if some of the rows that were scanned have none.
    pub fn missing_time(&self) -> Option<usize> {
        self.time.get().filter(|(_, has_null)| has_null.load(Relaxed)).map(|(column, _)| *column)
    }

    /// The checks that no row of the table meets. `None` if the query read the table, and it has no rows.
    pub fn unmet(&self, control: &Control) -> Result<Option<Vec<Check>>> {
        let is_settled =
            || lock(&self.unmet).is_empty() && (self.has_rows.load(Relaxed) || !self.is_examined);
        if !self.is_scanned.load(Relaxed) || is_settled() {
            return Ok(Some(Vec::new()));
        }
        // The query's own scan may have skipped rows, or stopped early.
        let demand = self.demand(lock(&self.unmet).iter().flat_map(|check| check.columns.clone()));
        for batch in self.scan(&demand, control)?.batches(control) {
            batch?;
            if is_settled() {
                break;
            }
        }
        Ok(self.has_rows.load(Relaxed).then(|| lock(&self.unmet).clone()))
    }

    /// From the first to the last value of a datetime column, if it has any.
    pub fn times(&self, column: usize, control: &Control) -> Result<Option<RangeInclusive<Datetime>>> {
        let widen = |range: &mut (i64, i64), (first, last): (i64, i64)| {
            *range = (range.0.min(first), range.1.max(last));
        };
        let (first, last) = self.source.scan(&self.demand([column]), control)?.fold(
            control,
            || (i64::MAX, i64::MIN),
            |range, batch| {
                let times = batch.columns()[column].numbers::<i64>();
                times
                    .iter()
                    .flat_map(|times| times.non_null_values_iter())
                    .for_each(|at| widen(range, (at, at)));
                Ok(())
            },
            |range, other| {
                widen(range, other);
                Ok(())
            },
        )?;
        Ok((first <= last).then_some(Datetime(first)..=Datetime(last)))
    }

    fn demand(&self, columns: impl IntoIterator<Item = usize>) -> Demand {
        let mut demand = Demand::of(vec![false; self.columns().len()]);
        columns.into_iter().for_each(|column| demand.columns[column] = true);
        demand
    }

    fn observe(&self, batch: &Batch, is_read: &[bool], control: &Control) -> Result<()> {
        self.has_rows.store(true, Relaxed);
        if let Some((column, has_null)) = self.time.get().filter(|(column, _)| is_read[*column]) {
            let validity = batch.columns()[*column].validity();
            has_null.fetch_or(validity.is_some_and(|validity| validity.unset_bits() > 0), Relaxed);
        }
        let checks = lock(&self.unmet).clone();
        for check in checks.iter().filter(|check| check.columns.iter().all(|&column| is_read[column])) {
            if evaluate(&check.condition, batch, control)?.truth().set_bits() > 0 {
                lock(&self.unmet).retain(|other| !std::ptr::eq(&*other.condition, &*check.condition));
            }
        }
        Ok(())
    }
}

impl Source for Watched {
    fn schema(&self) -> &Schema {
        self.columns()
    }

    fn is_cheap_to_scan(&self) -> bool {
        self.source.is_cheap_to_scan()
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        self.is_scanned.store(true, Relaxed);
        let stream = self.source.scan(demand, control)?;
        if !self.is_examined && lock(&self.unmet).is_empty() {
            return Ok(stream);
        }
        let is_read = demand.columns.clone();
        Ok(stream.map(move |batch| self.observe(&batch, &is_read, control).map(|()| batch)))
    }
}
