//! Settles whether `03/04/2025` has its day or its month first, from the other times in the same rows.
//!
//! A log's row often has its time twice: as the export wrote it, and as the device did.

use std::sync::{Arc, LazyLock};

use chrono::NaiveDate;
use foldhash::HashSet;
use regex::Regex;

use super::options::ReadOptions;
use super::reader::Reader;
use super::reading::Reading;
use super::table::{Files, Part};
use super::targets::Target;
use crate::error::Result;
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::types::{Datetime, Field, Timespan, Type, WrittenDatetime};

const MOST_FILES: usize = 16;
const MOST_ROWS: usize = 1000;

/// Times that can be read in only one way: ISO 8601, those that name their month, and Unix times.
static PLAIN_TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let dates = [
        "[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}",
        "[A-Z][a-z]{2} +[0-9]{1,2},? [0-9]{4}",
        "[0-9]{1,2}[ /-][A-Z][a-z]{2}[ /-][0-9]{4}",
    ];
    let (clock, unix) = ("[0-9]{1,2}:[0-9]{2}:[0-9]{2}", "([12][0-9]{9})(?:[0-9]{3})*");
    Regex::new(&format!(r"(?-u)\b(?:({})(?:[T :]({clock})|\b)|{unix}\b)", dates.join("|"))).ok()
});

#[derive(Default)]
struct Votes {
    /// The ambiguous dates that have a plain time beside them.
    dates: usize,
    /// For the month first, and for the day first.
    orders: [Support; 2],
}

/// The dates that, read in one order, lie within a day of a plain time.
#[derive(Default)]
struct Support {
    dates: usize,
    /// Those that are the same moment as it, perhaps in another zone.
    moments: usize,
    days: HashSet<NaiveDate>,
}

/// `None` unless most of the rows that can tell agree, and next to none disagree.
pub(super) fn is_day_first(files: &[&Arc<dyn Reader>], control: &Control) -> Option<bool> {
    let mut votes = Votes::default();
    for file in files.iter().take(MOST_FILES) {
        // A flaw in the file is for the query's own scan to report.
        _ = votes.count_file(file, control);
    }
    let wins = |day_first: &bool| {
        let [ours, theirs] = [*day_first, !day_first].map(|order| &votes.orders[usize::from(order)]);
        // One day can be near an unrelated date by chance, such as that of a restart a month earlier.
        let is_no_chance = 2 * ours.moments >= votes.dates || ours.days.len() > 1;
        ours.dates > 20 * theirs.dates && 2 * ours.dates >= votes.dates && is_no_chance
    };
    [false, true].into_iter().find(wins)
}

impl Votes {
    fn count_file(&mut self, file: &Arc<dyn Reader>, control: &Control) -> Result<()> {
        let columns = file.columns();
        let ambiguous = Vec::from_iter((0..columns.len()).filter(|&at| columns[at].1.has_ambiguous_dates()));
        let reading = Reading::declared(Type::String, &ReadOptions::default());
        let schema = columns.iter().map(|(key, _)| Field::new(&**key, Type::String)).collect();
        let targets =
            columns.into_iter().zip(0..).map(|((key, _), position)| Some(Target { key, position, reading }));
        let text = Files::new(schema, vec![Part { file: file.clone(), targets: targets.collect() }], None)?;
        let mut rows_left = MOST_ROWS;
        for batch in text.scan(&Demand::everything(text.schema()), control)?.batches(control) {
            let batch = batch?;
            for row in 0..batch.rows().min(rows_left) {
                let cell = |column: usize| batch.columns()[column].get(row).as_str();
                let plain = Vec::from_iter((0..batch.columns().len()).map(cell).flat_map(plain_times));
                ambiguous.iter().for_each(|&column| self.count_date(cell(column), &plain));
            }
            rows_left = rows_left.saturating_sub(batch.rows());
            if rows_left == 0 {
                break;
            }
        }
        Ok(())
    }

    fn count_date(&mut self, text: &str, plain: &[Datetime]) {
        let Some(written) = WrittenDatetime::parse(text).filter(|_| !plain.is_empty()) else { return };
        let [Some(one), Some(other)] = [false, true].map(|day_first| written.to_datetime(day_first)) else {
            return;
        };
        if one == other {
            return;
        }
        self.dates += 1;
        for (support, at) in self.orders.iter_mut().zip([one, other]) {
            let mut near =
                plain.iter().filter(|plain| (plain.date() - at.date()).num_days().abs() <= 1).peekable();
            if near.peek().is_some() {
                let is_same = |plain: &Datetime| match written.time {
                    Some(_) => is_one_moment(at, *plain),
                    None => at.date() == plain.date(),
                };
                support.dates += 1;
                support.moments += usize::from(near.any(is_same));
                support.days.insert(at.date());
            }
        }
    }
}

/// Collecting an event takes up to an hour, and time zones differ by whole and half hours.
fn is_one_moment(one: Datetime, other: Datetime) -> bool {
    let seconds = (one.0 - other.0).abs() / Timespan::SECOND;
    seconds <= 3600 || seconds <= 14 * 3600 && (seconds + 60) % 1800 <= 120
}

fn plain_times(text: &str) -> impl Iterator<Item = Datetime> {
    PLAIN_TIME.iter().flat_map(move |pattern| pattern.captures_iter(text)).filter_map(|found| {
        let [date, clock, unix] = [1, 2, 3].map(|group| found.get(group).map_or("", |it| it.as_str()));
        match unix.parse::<i64>() {
            Ok(seconds) => Datetime::UNIX_EPOCH.plus(seconds * Timespan::SECOND),
            Err(_) => {
                WrittenDatetime::parse(&format!("{} {clock}", date.replace('/', "-")))?.to_datetime(false)
            }
        }
    })
}
