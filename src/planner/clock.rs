//! `set query_now = 'latest'`.
//!
//! `now()` is folded while planning, but which tables a query reads is known only afterwards. So a first planner
//! only binds the query and finds their newest time, and a second one is given that.

use super::Planner;
use crate::error::{Error, Result};
use crate::types::{Datetime, Schema, Type};
use crate::workspace::TIME_COLUMNS;

#[derive(Default)]
pub(super) struct Clock {
    pub is_latest: bool,
    /// This is the first of the two planners.
    pub is_seeking: bool,
    pub is_read: bool,
    latest: Option<Latest>,
}

/// What the first planner found.
pub struct Latest {
    time: Datetime,
    tables: Vec<(String, Schema)>,
}

impl Planner<'_> {
    /// Before any declaration. Only the second planner has a time.
    pub fn assume_latest_time(&mut self, latest: Option<Latest>) {
        self.clock.latest = latest;
    }

    pub(super) fn use_latest_time(&mut self) {
        self.clock.is_latest = true;
        match &self.clock.latest {
            Some(latest) => self.settings.now = latest.time,
            None => self.clock.is_seeking = self.data.is_some(),
        }
    }

    /// `None` if this planner's work stands. Otherwise it must be done again with this time.
    pub fn latest_time(&self) -> Result<Option<Latest>> {
        let is_needed = self.clock.is_latest && self.clock.is_read;
        let mut tables = self.blind_spots.tables().map(|table| (table.name.clone(), table.columns().clone()));
        if !self.clock.is_seeking {
            let known = self.clock.latest.as_ref().filter(|_| is_needed);
            return match known.and_then(|known| tables.find(|table| !known.tables.contains(table))) {
                Some((name, _)) => Err(Error::translation(format!(
                    "`query_now` is 'latest', but that the query reads `{name}` is known only once part of it has run"
                ))
                .hint("name the table directly, or set `query_now` to a datetime")),
                None => Ok(None),
            };
        }
        let mut latest = None;
        if is_needed {
            for table in self.blind_spots.tables() {
                for column in time_columns(table.columns()) {
                    if let Some(times) = table.times(column, self.control)? {
                        latest = latest.max(Some(*times.end()));
                        break;
                    }
                }
            }
            if latest.is_none() {
                self.control.notify(
                    "`query_now` is 'latest', but this query's tables hold no times, so `now()` is the present; \
                     set it to a datetime instead."
                        .into(),
                );
            }
        }
        Ok(Some(Latest { time: latest.unwrap_or_else(Datetime::now), tables: tables.collect() }))
    }
}

/// Where a table may say when its rows happened, the likeliest first.
fn time_columns(schema: &Schema) -> Vec<usize> {
    let is_time = |column: &usize| schema[*column].ty == Type::Datetime;
    let usual: Vec<usize> =
        TIME_COLUMNS.iter().filter_map(|name| schema.position(name)).filter(is_time).collect();
    if usual.is_empty() { Vec::from_iter((0..schema.len()).find(is_time)) } else { usual }
}
