//! Gives a year to the times that syslog writes without one.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use chrono::{DateTime, Datelike, NaiveDate, Utc};
use chrono_tz::Tz;

use super::header::Header;
use super::stamp::Stamp;
use super::{decode, filled_lines};
use crate::error::Result;
use crate::formats::read::grid::Grid;
use crate::formats::read::input::{Chunk, Flaw, Input, line_end};
use crate::formats::read::lines::whole_lines;
use crate::formats::read::reader::Opening;
use crate::formats::read::targets::Target;
use crate::formats::read::text_file::{Records, Section, Sectioner};
use crate::runtime::Control;
use crate::types::{Column, Type};

const CHUNK_BYTES: usize = 1 << 18;

/// Counts New Years from the months of successive lines.
#[derive(Clone, Copy, Default)]
struct Calendar {
    /// Since the first line.
    years: i32,
    month: Option<u32>,
    /// The month before this one, if a New Year was counted between them.
    month_left: Option<u32>,
}

impl Calendar {
    /// Lines are only roughly in order, so it takes a step back of half a year to count as a New Year. That is
    /// undone by a late line from December, or by a return to the old month after a device has set its clock.
    fn advance(&mut self, month: u32) -> i32 {
        if let Some(last) = self.month.replace(month).filter(|&last| last != month) {
            let has_returned = self.month_left.take().is_some_and(|left| month >= left);
            if has_returned || (last, month) == (1, 12) {
                self.years -= 1;
            } else if last >= month + 6 {
                (self.years, self.month_left) = (self.years + 1, Some(last));
            }
        }
        self.years
    }
}

/// What it takes to read the times from some point of a log on.
#[derive(Clone)]
pub(super) struct Clock {
    pub line_end: u8,
    /// Whether a line is a row.
    is_record: fn(&[u8]) -> bool,
    zone: Option<Tz>,
    /// The year of the first line that has none, if the user gave it.
    given_year: Option<i32>,
    /// Otherwise, the one that is taken when a scan first needs it.
    chosen_year: Arc<OnceLock<i32>>,
    calendar: Calendar,
}

impl Clock {
    pub fn new(Opening { head, options, .. }: &Opening, is_record: fn(&[u8]) -> bool) -> Clock {
        Clock {
            line_end: line_end(head),
            is_record,
            zone: options.zone(),
            given_year: options.year,
            chosen_year: Arc::default(),
            calendar: Calendar::default(),
        }
    }

    /// Reads the stamps of a chunk that starts where this clock stands.
    pub fn column(&self, grid: &Grid, index: usize, target: &Target) -> Result<Column, Flaw> {
        let first_year = self.given_year.or(self.chosen_year.get().copied()).unwrap_or_default();
        let mut calendar = self.calendar;
        decode(grid, index, Type::Datetime, target, |text, out| {
            let instant = Stamp::parse(text.as_bytes()).map(|stamp| {
                stamp.instant(
                    stamp.year.unwrap_or_else(|| first_year + calendar.advance(stamp.month)),
                    self.zone,
                )
            });
            instant.transpose().map(|instant| out.push(instant))
        })
    }

    /// Has each chunk read by the `records` of a clock that stands at its start.
    pub fn sectioner<'a, R: Records>(
        &self,
        input: &'a Input,
        control: &'a Control,
        records: fn(Clock) -> R,
    ) -> Sectioner<'a> {
        let mut clock = self.clone();
        Box::new(move |chunk: &Chunk| {
            let (start, mut lacks_years) = (clock.clone(), false);
            clock.follow(&chunk.bytes, |_, _| lacks_years = true);
            let gave_notice = lacks_years && clock.given_year.is_none();
            if gave_notice {
                let year = match clock.chosen_year.get() {
                    Some(&year) => year,
                    None => clock
                        .choose_year(input, control)
                        .map(|year| *clock.chosen_year.get_or_init(|| year))?,
                };
                // It names no file, so that a folder of logs gives it once.
                control.notify(format!(
                    "A log's lines have no year, so it was taken to start in {year}, going by when its file was \
                     last changed; if that is wrong, give the year, as in file(path, year={}).",
                    year - 1
                ));
            }
            Ok(vec![Section { range: 0..chunk.bytes.len(), records: Arc::new(records(start)), gave_notice }])
        })
    }

    /// Moves on over `text`. `visit` is given each date that lacks a year, and the years since the first.
    fn follow(&mut self, text: &[u8], mut visit: impl FnMut(i32, Stamp)) {
        let mut last_date: Option<&[u8]> = None;
        for (_, line) in filled_lines(text, self.line_end) {
            if last_date.is_none_or(|date| !line.starts_with(date))
                && let Some((at, stamp)) = Header::up_to_stamp(line).stamp
                && stamp.year.is_none()
                && (self.is_record)(line)
            {
                last_date = Some(&line[..at + stamp.date_length]);
                visit(self.calendar.advance(stamp.month), stamp);
            }
        }
    }

    /// The latest first year that puts no line after the file's last change, and each 29 February in a leap year.
    /// This takes a pass of its own, since the last line decides the year of the first.
    fn choose_year(&self, input: &Input, control: &Control) -> Result<i32> {
        let (mut clock, end) = (Clock { calendar: Calendar::default(), ..self.clone() }, self.line_end);
        let (mut latest, mut leap_years) = ((0, 0, 0), BTreeSet::new());
        let cut = move |text: &mut [u8], is_last| Ok(whole_lines(text, end, is_last));
        for chunk in input.chunks(0, CHUNK_BYTES, cut, control)? {
            clock.follow(&control.check().and(chunk)?.bytes, |years, Stamp { month, day, .. }| {
                latest = latest.max((years, month, day));
                leap_years.extend(((month, day) == (2, 29)).then_some(years));
            });
        }
        // The log's clock may be most of a day ahead of UTC.
        let limit = modified(input).date_naive().succ_opt().unwrap_or(NaiveDate::MAX);
        let (years, month, day) = latest;
        let last_fit = limit.year() - years - i32::from((month, day) > (limit.month(), limit.day()));
        let has_leap_days = |first: &i32| {
            leap_years.iter().all(|years| NaiveDate::from_ymd_opt(first + years, 2, 29).is_some())
        };
        Ok((last_fit - 7..=last_fit).rev().find(has_leap_days).unwrap_or(last_fit))
    }
}

/// A member of an archive has the archive's time, and what is not in a file has the present one.
fn modified(input: &Input) -> DateTime<Utc> {
    let metadata = Path::new(&*input.label).ancestors().find_map(|path| path.metadata().ok());
    let time = metadata.filter(|it| it.is_file()).and_then(|it| it.modified().ok());
    let seconds =
        time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs().try_into().ok());
    seconds.and_then(|seconds| DateTime::from_timestamp(seconds, 0)).unwrap_or_else(Utc::now)
}
