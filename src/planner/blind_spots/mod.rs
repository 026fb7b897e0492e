//! Notices for a query that could not have found anything: its table is empty, a column that it filters on is, or all
//! the rows lie outside the time that it asks about.
//!
//! Planning a `where` leaves checks on the tables that its columns come from. The query's own scan nearly always
//! meets them in its first batch, so only a query that gets a notice pays for a second scan.

mod lineage;
mod watched;

use std::sync::Arc;

use indexmap::IndexSet;

use self::lineage::{columns_of, origins};
use self::watched::{Check, Watched};
use super::Planner;
use crate::error::Result;
use crate::plan::{Expr, ExprKind, Plan};
use crate::runtime::Control;
use crate::source::Source;
use crate::types::{Datetime, Type};
use crate::workspace::Workspace;

const MOST_NAMES: usize = 4;

#[derive(Clone, Default)]
pub struct BlindSpots {
    tables: Vec<Arc<Watched>>,
    /// The time that the filters count from, and whether it is the newest in the tables.
    clock: Option<(Datetime, bool)>,
}

impl Planner<'_> {
    pub(super) fn scan_table(&mut self, name: &str, source: Arc<dyn Source>) -> Plan {
        // A workspace's table may have been stored under another name.
        let has = |names: [&str; 2]| names.iter().all(|name| source.schema().position(name).is_some());
        let is_of_workspace = has(["TimeGenerated", "Type"])
            || has(["Timestamp", "ReportId"])
            || self.workspace.is_some_and(|chosen| Workspace::having(name).any(|it| it == chosen));
        self.scan_watched(Watched::new(name, source, is_of_workspace))
    }

    /// For files that are read as the table `name`.
    pub(super) fn scan_typed_files(&mut self, name: &str, source: Arc<dyn Source>) -> Plan {
        self.scan_watched(Watched::new(name, source, true))
    }

    fn scan_watched(&mut self, table: Watched) -> Plan {
        let table = Arc::new(table);
        self.blind_spots.tables.push(table.clone());
        Plan::named_scan(&table.name, table.clone())
    }

    pub(super) fn watch_filter(&mut self, input: &Plan, condition: &Expr) -> Result<()> {
        if self.only_binds()
            || !(condition.reads_clock || self.blind_spots.tables().any(|it| it.is_of_workspace))
        {
            return Ok(());
        }
        let conjuncts = condition.conjuncts();
        for column in columns_of(condition, input.schema.len()) {
            let is_on_time = |conjunct: &&Expr| {
                conjunct.reads_clock
                    && !(conjunct.is_volatile || conjunct.is_windowed || conjunct.can_fail)
                    && columns_of(conjunct, input.schema.len()).eq([column])
            };
            let period: Vec<&Expr> = conjuncts.iter().filter(is_on_time).collect();
            for origin in origins(input, column) {
                let Some(table) = self.blind_spots.watcher_of(origin.table) else { continue };
                let (column, ty) = (origin.column, table.columns()[origin.column].ty);
                let cell = Expr::column(column, ty);
                if table.is_of_workspace {
                    table.watch(Check { column, condition: self.apply("isnotempty", vec![cell.clone()])? });
                }
                if origin.is_copy && ty == Type::Datetime && !period.is_empty() {
                    let terms = period.iter().filter_map(|term| term.substitute(&|_| Some(cell.clone())));
                    table.watch(Check {
                        column,
                        condition: Expr::new(ExprKind::And, terms.collect(), Type::Bool),
                    });
                    self.blind_spots.clock = Some((self.settings.now, self.clock.is_latest));
                }
            }
        }
        Ok(())
    }
}

impl BlindSpots {
    pub(super) fn tables(&self) -> impl Iterator<Item = &Watched> {
        self.tables.iter().map(|table| &**table)
    }

    fn watcher_of(&self, source: &Arc<dyn Source>) -> Option<Arc<Watched>> {
        self.tables.iter().find(|table| std::ptr::addr_eq(Arc::as_ptr(table), Arc::as_ptr(source))).cloned()
    }

    /// Gives the notices. The query must have run.
    pub fn report(&self, control: &Control) -> Result<()> {
        let mut empty_tables = IndexSet::new();
        for table in self.tables() {
            let Some(unmet) = table.unmet(control)? else {
                empty_tables.extend(table.is_of_workspace.then_some(&*table.name));
                continue;
            };
            let mut empty_columns = IndexSet::new();
            for Check { column, condition } in unmet {
                match condition.reads_clock {
                    true => self.report_period(table, column, control)?,
                    false => _ = empty_columns.insert(&*table.columns()[column].name),
                }
            }
            if let Some((columns, have)) = listed(&empty_columns) {
                control.notify(format!(
                    "The query filters on {columns}, which {have} no values in `{}`; if that matters, export the \
                     table with more columns.",
                    table.name
                ));
            }
        }
        if let Some((tables, have)) = listed(&empty_tables) {
            control.notify(format!(
                "{tables} {have} no rows, so the query could find nothing there; load an export with \
                 `.set-or-replace {} <| file('export.csv')`.",
                empty_tables[0]
            ));
        }
        Ok(())
    }

    fn report_period(&self, table: &Watched, column: usize, control: &Control) -> Result<()> {
        let (Some(times), Some((now, is_latest))) = (table.times(column, control)?, self.clock) else {
            return Ok(());
        };
        let advice = match is_latest {
            true => "load rows from the period that it asks for",
            false => "count from the newest row with `set query_now = 'latest';`",
        };
        let [first, last, now] = [*times.start(), *times.end(), now].map(to_the_minute);
        control.notify(format!(
            "A time filter leaves out every row of `{}`, whose `{}` runs from {first} to {last} while `now()` is \
             {now}; {advice}.",
            table.name,
            table.columns()[column].name
        ));
        Ok(())
    }
}

fn to_the_minute(time: Datetime) -> String {
    time.to_naive().format("%Y-%m-%d %H:%M").to_string()
}

/// The first few names as the subject of a sentence, and its verb.
fn listed(names: &IndexSet<&str>) -> Option<(String, &'static str)> {
    let mut shown: Vec<String> = names.iter().take(MOST_NAMES).map(|name| format!("`{name}`")).collect();
    if names.len() > MOST_NAMES {
        shown[MOST_NAMES - 1] = format!("{} more", names.len() + 1 - MOST_NAMES);
    }
    let last = shown.pop()?;
    Some(if shown.is_empty() { (last, "has") } else { (format!("{} and {last}", shown.join(", ")), "have") })
}
