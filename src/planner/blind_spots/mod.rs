//! Notices for a query that could not have found anything: its table is empty, a column that it filters on is, or all
//! the rows lie outside the time that it asks about.
//!
//! Planning a `where` leaves checks on the tables that its columns come from. The query's own scan nearly always
//! meets them in its first batch, so only a query that gets a notice pays for a second scan.

mod lineage;
mod watched;

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use self::lineage::{columns_of, leaves, lowered};
use self::watched::{Check, Watched};
use super::Planner;
use crate::error::Result;
use crate::functions::Pushdown;
use crate::parser::ast;
use crate::plan::{Expr, ExprKind, Op, Plan};
use crate::runtime::Control;
use crate::source::Source;
use crate::types::{Datetime, Type};
use crate::workspace::{TIME_COLUMNS, Workspace};

const MOST_NAMES: usize = 4;

#[derive(Clone, Default)]
pub struct BlindSpots {
    tables: Vec<Arc<Watched>>,
    /// The time that the filters count from, and whether it is the newest in the tables.
    clock: (Datetime, bool),
    /// Those that planning itself has found.
    noted: Coverage,
    /// The last that `column_ifexists` did not find. Its default is folded, and leaves no column to watch.
    pub(super) absent_column: Option<String>,
    /// Watch every table as closely as a workspace's.
    pub is_thorough: bool,
}

/// What a query could not see.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// Each is a clause that begins one of the query's notices.
    pub blind_spots: Vec<String>,
    /// It read tables, and none had a row.
    pub is_without_rows: bool,
}

impl Coverage {
    fn add(&mut self, finding: String, advice: &str, control: &Control) {
        control.notify(format!("{finding}; {advice}."));
        if !self.blind_spots.contains(&finding) {
            self.blind_spots.push(finding);
        }
    }
}

impl Planner<'_> {
    pub(super) fn scan_table(&mut self, name: &str, source: Arc<dyn Source>) -> Plan {
        // A workspace's table may have been stored under another name.
        let has = |names: [&str; 2]| names.iter().all(|name| source.schema().position(name).is_some());
        let is_of_workspace = self.catalog.library().schema(name).is_some()
            || has(["TimeGenerated", "Type"])
            || has(["Timestamp", "ReportId"])
            || self.workspace.is_some_and(|chosen| Workspace::having(name).any(|it| it == chosen));
        self.scan_watched(Watched::new(name, source, is_of_workspace))
    }

    /// For files that are read as the table `name`.
    pub(super) fn scan_typed_files(&mut self, name: &str, source: Arc<dyn Source>) -> Plan {
        self.scan_watched(Watched::new(name, source, true))
    }

    fn scan_watched(&mut self, mut table: Watched) -> Plan {
        table.is_examined |= self.blind_spots.is_thorough;
        let table = Arc::new(table);
        self.blind_spots.tables.push(table.clone());
        Plan::named_scan(&table.name, table.clone())
    }

    pub(super) fn watch_filter(&mut self, input: &Plan, condition: &Expr) -> Result<()> {
        if self.only_binds() {
            return Ok(());
        }
        self.watch_columns(input, condition)?;
        let is_false = |it: &Expr| it.as_constant().is_some_and(|it| it.value().as_bool() != Some(true));
        if let Some(absent) = self.blind_spots.absent_column.clone().filter(|_| self.blind_spots.is_thorough)
            && condition.conjuncts().iter().any(is_false)
        {
            let finding = format!("A filter is never true where `column_ifexists` finds no `{absent}`");
            self.blind_spots.note(finding, "if that matters, load a fuller export", self.control);
        }
        let is_time = |column: usize| TIME_COLUMNS.contains(&&*input.schema[column].name);
        let has_fixed_dates = self.blind_spots.tables().any(|table| table.is_examined);
        let is_bound = |bound: &Expr| {
            bound.reads_clock
                || has_fixed_dates
                    && is_date_bound(bound)
                    && columns_of(bound, input).into_iter().all(is_time)
        };
        let bounds = Vec::from_iter(condition.conjuncts().into_iter().filter(is_bound));
        self.watch_periods(input, bounds);
        Ok(())
    }

    /// For an expression whose values decide which rows are kept.
    pub(super) fn watch_columns(&mut self, input: &Plan, expr: &Expr) -> Result<()> {
        if self.only_binds() || !self.blind_spots.tables().any(|table| table.is_examined) {
            return Ok(());
        }
        for (leaf, column) in columns_of(expr, input).into_iter().flat_map(|it| leaves(input, it)) {
            match &leaf.op {
                Op::Scan { source, .. } => {
                    if let Some(table) = self.blind_spots.watcher_of(source).filter(|it| it.is_examined) {
                        let condition = self.apply("isnotempty", vec![leaf.column(column)])?;
                        table.watch(Check { columns: vec![column], condition, is_period: false });
                    }
                }
                Op::Subtable(depth) if let Some(subquery) = self.subqueries.get(*depth) => {
                    self.watch_columns(&subquery.input.clone(), &leaf.column(column))?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The first column that a plugin names is the one that it works on.
    pub(super) fn watch_subject(&mut self, input: &Plan, call: &ast::Call) -> Result<()> {
        let subject = call.arguments.iter().find_map(|argument| match &argument.expr.kind {
            ast::ExprKind::Name(name) => input.schema.position(name),
            _ => None,
        });
        subject.map_or(Ok(()), |column| self.watch_columns(input, &input.column(column)))
    }

    /// The `bounds` that read the same columns make one period.
    pub(super) fn watch_periods(&mut self, input: &Plan, bounds: impl IntoIterator<Item = Expr>) {
        let mut periods: IndexMap<Vec<usize>, Vec<Expr>> = IndexMap::new();
        bounds
            .into_iter()
            .for_each(|bound| periods.entry(columns_of(&bound, input)).or_default().push(bound));
        for bounds in periods.into_values() {
            for (scan, condition) in lowered(input, Expr::new(ExprKind::And, bounds, Type::Bool)) {
                if let Op::Scan { source, .. } = &scan.op
                    && let Some(table) = self.blind_spots.watcher_of(source)
                    && (condition.reads_clock || table.is_examined)
                {
                    let columns = columns_of(&condition, scan);
                    let is_time = |&&column: &&usize| TIME_COLUMNS.contains(&&*scan.schema[column].name);
                    if let Some(&column) = columns.iter().find(is_time).filter(|_| table.is_examined) {
                        table.watch_time(column);
                    }
                    table.watch(Check { columns, condition, is_period: true });
                }
            }
        }
        self.blind_spots.clock = (self.settings.now, self.clock.is_latest);
    }
}

impl BlindSpots {
    pub(super) fn tables(&self) -> impl Iterator<Item = &Watched> {
        self.tables.iter().map(|table| &**table)
    }

    fn watcher_of(&self, source: &Arc<dyn Source>) -> Option<Arc<Watched>> {
        self.tables.iter().find(|table| std::ptr::addr_eq(Arc::as_ptr(table), Arc::as_ptr(source))).cloned()
    }

    /// Gives a notice at once, since a command's query has no report.
    pub(super) fn note(&mut self, finding: String, advice: &str, control: &Control) {
        self.noted.add(finding, advice, control);
    }

    /// Gives the other notices. The query must have run.
    pub fn report(&self, control: &Control) -> Result<Coverage> {
        let (mut coverage, mut empty_tables) = (Coverage::default(), IndexSet::new());
        for table in self.tables() {
            let Some(unmet) = table.unmet(control)? else {
                empty_tables.extend(table.is_examined.then_some(&*table.name));
                continue;
            };
            let mut empty_columns = IndexSet::new();
            for check in unmet {
                if !check.is_period {
                    empty_columns.extend(check.columns.iter().map(|&column| &*table.columns()[column].name));
                } else if let Some((finding, advice)) = self.missed_period(table, &check, control)? {
                    coverage.add(finding, advice, control);
                }
            }
            let timeless = table.missing_time().map(|column| &*table.columns()[column].name);
            if let Some(time) = timeless.filter(|time| !empty_columns.contains(time)) {
                control.notify(format!(
                    "Some rows of `{}` have no `{time}`, so a time filter leaves them out; see them with \
                     `where isnull({time})`.",
                    table.name
                ));
            }
            if let Some((columns, have)) = listed(&empty_columns) {
                let finding =
                    format!("The query filters on {columns}, which {have} no values in `{}`", table.name);
                coverage.add(finding, "if that matters, load a fuller export", control);
            }
        }
        if let Some((tables, have)) = listed(&empty_tables) {
            let advice =
                format!("load an export with `.set-or-replace {} <| file('export.csv')`", empty_tables[0]);
            coverage.add(
                format!("{tables} {have} no rows, so the query could find nothing there"),
                &advice,
                control,
            );
            coverage.is_without_rows = !self.tables().any(Watched::has_rows);
        }
        coverage.blind_spots.extend(self.noted.blind_spots.iter().cloned());
        Ok(coverage)
    }

    /// What to say of a period in which a table has no row, and what to advise.
    fn missed_period(
        &self,
        table: &Watched,
        period: &Check,
        control: &Control,
    ) -> Result<Option<(String, &'static str)>> {
        let (now, is_latest) = self.clock;
        let mut dates = String::new();
        if let Some(&column) =
            period.columns.iter().find(|&&column| table.columns()[column].ty == Type::Datetime)
        {
            // A column without values is no matter of the clock.
            let Some(times) = table.times(column, control)? else { return Ok(None) };
            let [first, last] = [*times.start(), *times.end()].map(to_the_minute);
            dates = format!(", whose `{}` runs from {first} to {last}", table.columns()[column].name);
        }
        let advice = match (is_latest || !period.condition.reads_clock, dates.is_empty()) {
            (true, _) => "load rows from the period that it asks for",
            (false, false) => "count from the newest row with `set query_now = 'latest';`",
            (false, true) => "pin the clock with `set query_now = datetime(...);`",
        };
        let start = match period.condition.reads_clock {
            true => format!("With `now()` at {}, a", to_the_minute(now)),
            false => "A".into(),
        };
        Ok(Some((format!("{start} time filter leaves out every row of `{}`{dates}", table.name), advice)))
    }
}

/// A comparison with a fixed datetime.
fn is_date_bound(condition: &Expr) -> bool {
    let is_date = |operand: &Expr| operand.ty == Type::Datetime && operand.as_constant().is_some();
    matches!(condition.pushdown(), Some(Pushdown::Comparison(_))) && condition.arguments.iter().any(is_date)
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
