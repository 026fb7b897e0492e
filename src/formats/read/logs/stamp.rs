//! The time at the start of a syslog line. Unlike a datetime in a cell, it may lack its year, and nothing marks its end.

use chrono_tz::Tz;

use crate::error::{Error, Result};
use crate::formats::read::reading::in_utc;
use crate::types::{Datetime, Timespan};

const MONTHS: [&[u8; 3]; 12] =
    [b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec"];
const WEEKDAYS: [&[u8; 3]; 7] = [b"Mon", b"Tue", b"Wed", b"Thu", b"Fri", b"Sat", b"Sun"];

#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub year: Option<i32>,
    pub month: u32,
    pub day: u32,
    /// Ticks since midnight.
    time: i64,
    zone: Zone,
    pub style: Style,
    /// The bytes that it takes, and those of them before the time of day.
    pub length: usize,
    pub date_length: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// `Mar  1 09:00:00`, with or without a year.
    Classic,
    /// `2026-03-01T09:00:00`.
    Iso,
    /// `2026-03-01 09:00:00`, as most other logs start too.
    Spaced,
}

#[derive(Clone, Copy)]
enum Zone {
    Unwritten,
    /// Ticks ahead of UTC.
    Offset(i64),
    /// Initials that several zones share.
    Ambiguous,
}

impl Stamp {
    pub fn parse(text: &[u8]) -> Option<Stamp> {
        let mut cursor = Cursor(text);
        cursor.attempt(|it| it.name(&WEEKDAYS));
        let mut year = cursor.attempt(Cursor::year);
        let (month, day, style);
        if year.is_some() && cursor.take(b'-').is_some() {
            month = cursor.digits(2)?;
            cursor.take(b'-')?;
            day = cursor.digits(2)?;
            style = cursor
                .take(b'T')
                .map(|()| Style::Iso)
                .or_else(|| cursor.take(b' ').map(|()| Style::Spaced))?;
        } else {
            if year.is_some() {
                cursor.take(b' ')?;
            }
            month = cursor.name(&MONTHS)? + 1;
            cursor.take(b' ');
            day = cursor.attempt(|it| it.digits(2)).or_else(|| cursor.digits(1))?;
            cursor.take(b' ')?;
            year = year.or_else(|| cursor.attempt(|it| it.year().filter(|_| it.take(b' ').is_some())));
            style = Style::Classic;
        }
        let date_length = text.len() - cursor.0.len();
        let time = cursor.time()?;
        let mut zone = cursor.attempt(Cursor::offset).map(Zone::Offset);
        zone = zone.or_else(|| cursor.word(Cursor::zone));
        year = year.or_else(|| cursor.word(Cursor::year));
        let zone = zone.or_else(|| cursor.word(Cursor::zone)).unwrap_or(Zone::Unwritten);
        let length = text.len() - cursor.0.len();
        cursor.is_at_gap().then_some(Stamp { year, month, day, time, zone, style, length, date_length })
    }

    /// `local` is the zone of a time that names none.
    pub fn instant(&self, year: i32, local: Option<Tz>) -> Result<Datetime> {
        let Stamp { month, day, .. } = *self;
        let no_such_day = || {
            let error = Error::execution(format!("{year:04}-{month:02}-{day:02} is not a date"));
            error.hint(match self.year {
                None => "give the year of the file's first line, as in file(path, year=2024)",
                Some(_) => super::SAY_LINES,
            })
        };
        let written = Datetime::from_ymd(year, month, day).and_then(|midnight| midnight.plus(self.time));
        let written = written.ok_or_else(no_such_day)?;
        match (self.zone, local) {
            (Zone::Offset(offset), _) => written.plus(-offset).ok_or_else(no_such_day),
            (Zone::Unwritten, None) => Ok(written),
            (Zone::Ambiguous, None) => Err(Error::execution("several time zones have these initials")
                .hint("name the zone, as in file(path, timezone='Europe/London')")),
            (_, Some(zone)) => in_utc(written, zone).ok_or_else(|| {
                Error::execution(format!("the clocks in {zone} skip {}", written.to_naive()))
                    .hint("check `timezone`, and `year` if the lines have none")
            }),
        }
    }
}

#[derive(Clone, Copy)]
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    /// Moves on only if `read` succeeds.
    #[inline]
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Cursor<'a>) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    /// As [`Cursor::attempt`], for the whole of the next word.
    #[inline]
    fn word<T>(&mut self, read: impl FnOnce(&mut Cursor<'a>) -> Option<T>) -> Option<T> {
        self.attempt(|it| it.take(b' ').and_then(|()| read(it)).filter(|_| it.is_at_gap()))
    }

    #[inline]
    fn is_at_gap(&self) -> bool {
        matches!(self.0, [] | [b' ' | b'\t', ..] | [b':'] | [b':', b' ', ..])
    }

    #[inline]
    fn take(&mut self, byte: u8) -> Option<()> {
        self.0 = self.0.strip_prefix(&[byte])?;
        Some(())
    }

    #[inline]
    fn digits(&mut self, count: usize) -> Option<u32> {
        let digits = self.0.split_off(..count)?;
        digits.iter().try_fold(0, |value, &digit| Some(value * 10 + char::from(digit).to_digit(10)?))
    }

    /// The position among `names` of the next word, which a space ends.
    #[inline]
    fn name(&mut self, names: &[&[u8; 3]]) -> Option<u32> {
        let &[first, second, third, b' ', ref rest @ ..] = self.0 else { return None };
        self.0 = rest;
        let word = [first, second.to_ascii_lowercase(), third.to_ascii_lowercase()];
        Some(names.iter().position(|name| **name == word)? as u32)
    }

    #[inline]
    fn year(&mut self) -> Option<i32> {
        self.digits(4).filter(|year| (1900..2200).contains(year)).map(u32::cast_signed)
    }

    #[inline]
    fn time(&mut self) -> Option<i64> {
        let hour = self.attempt(|it| it.digits(2)).or_else(|| self.digits(1))?;
        let mut part = || self.take(b':').and_then(|()| self.digits(2));
        let (minute, second) = (part()?, part()?);
        let mut ticks = i64::from((hour * 60 + minute) * 60 + second) * Timespan::SECOND;
        if self.take(b'.').is_some() {
            let mut unit = Timespan::SECOND;
            while let Some(digit) = self.attempt(|it| it.digits(1)) {
                unit /= 10;
                ticks += i64::from(digit) * unit;
            }
        }
        (hour < 24 && minute < 60 && second <= 60).then_some(ticks)
    }

    /// `Z`, `+01`, `+0100` or `+01:00`.
    #[inline]
    fn offset(&mut self) -> Option<i64> {
        let sign = match self.0.split_off_first()? {
            b'Z' => return Some(0),
            b'+' => 1,
            b'-' => -1,
            _ => return None,
        };
        let hours = self.digits(2)?;
        let minutes = self.attempt(|it| {
            it.take(b':');
            it.digits(2)
        });
        let minutes = minutes.unwrap_or(0);
        (hours < 24 && minutes < 60).then_some(sign * i64::from(hours * 60 + minutes) * Timespan::MINUTE)
    }

    /// An offset, or initials that no host is likely to have for a name.
    #[inline]
    fn zone(&mut self) -> Option<Zone> {
        let letters = self.0.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
        let hours = match self.0.split_off(..letters)? {
            b"" => return self.offset().map(Zone::Offset),
            b"UTC" | b"GMT" => return Some(Zone::Offset(self.attempt(Cursor::offset).unwrap_or(0))),
            b"AST" | b"BST" | b"CST" | b"IST" => return Some(Zone::Ambiguous),
            b"PST" => -8,
            b"PDT" | b"MST" => -7,
            b"MDT" => -6,
            b"CDT" | b"EST" => -5,
            b"EDT" => -4,
            b"CET" => 1,
            b"CEST" | b"EET" | b"SAST" => 2,
            b"EEST" | b"MSK" => 3,
            b"AWST" | b"HKT" | b"SGT" => 8,
            b"JST" | b"KST" => 9,
            b"AEST" => 10,
            b"AEDT" => 11,
            b"NZST" => 12,
            b"NZDT" => 13,
            _ => return None,
        };
        Some(Zone::Offset(hours * Timespan::HOUR))
    }
}
