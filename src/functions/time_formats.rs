//! `format_datetime` and `format_timespan`. A format is compiled once per call.

use chrono::Datelike;

use super::{Call, Function, Naming, per_step, prepare, write};
use crate::error::Result;
use crate::types::{ColumnBuilder, Datetime, Timespan};

const DELIMITERS: &str = " /-:,._[]";

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("format_datetime", "A datetime as text, laid out with `yyyy`, `MM`, `dd`, `HH`, `hh`, `mm`, `ss`, `f`, `F` and `tt`.")
            .naming(Naming::Argument)
            .example("format_datetime(datetime(2025-06-04 17:08:09.25), 'd/M/yy h:mm:ss.fff tt')", r#""4/6/25 5:08:09.250 PM""#)
            .form(
                "(date: datetime, const format: string) -> string",
                prepare(|call| {
                    let pieces = compile(call, datetime_piece, "yyyy, yy, y, MM, M, dd, d, HH, H, hh, h, tt")?;
                    let body = write(move |out: &mut ColumnBuilder, instant: Datetime| {
                        render(&pieces, &Parts::of_datetime(instant), out.text());
                    });
                    Ok(per_step(finest_step(call.constant(1).as_str()), body))
                }),
            ),
        Function::new("format_timespan", "A timespan's length as text, laid out with `d`, `hh`, `mm`, `ss`, `f` and `F`.")
            .naming(Naming::Argument)
            .example("format_timespan(50h + 1500ms, 'ddd hh:mm:ss.FFF')", r#""002 02:00:01.500""#)
            .form(
                "(span: timespan, const format: string) -> string",
                prepare(|call| {
                    let pieces = compile(call, timespan_piece, "d to dddddddd, HH, H, hh, h")?;
                    Ok(write(move |out: &mut ColumnBuilder, span: Timespan| {
                        render(&pieces, &Parts::of_ticks(span.0.unsigned_abs()), out.text());
                    }))
                }),
            ),
    ]
}

/// The ticks in the smallest unit that a datetime's format shows.
fn finest_step(format: &str) -> i64 {
    let step = |letter| match letter {
        'f' | 'F' => 1,
        's' => Timespan::SECOND,
        'm' => Timespan::MINUTE,
        'H' | 'h' | 't' => Timespan::HOUR,
        _ => Timespan::DAY,
    };
    format.chars().map(step).min().unwrap_or(Timespan::DAY)
}

struct Parts {
    year: u64,
    month: u64,
    day: u64,
    second_of_day: u64,
    ticks_of_second: u64,
}

impl Parts {
    fn of_ticks(ticks: u64) -> Parts {
        let (day, second) = (Timespan::DAY as u64, Timespan::SECOND as u64);
        Parts {
            year: 0,
            month: 0,
            day: ticks / day,
            second_of_day: ticks % day / second,
            ticks_of_second: ticks % second,
        }
    }

    fn of_datetime(instant: Datetime) -> Parts {
        let date = instant.date();
        let (year, month, day) = (date.year().unsigned_abs().into(), date.month().into(), date.day().into());
        Parts { year, month, day, ..Parts::of_ticks(instant.0.unsigned_abs()) }
    }

    fn hour(&self) -> u64 {
        self.second_of_day / 3600
    }
}

#[derive(Clone, Copy)]
enum Piece {
    Delimiter(char),
    Number { read: fn(&Parts) -> u64, width: usize },
    Fraction { digits: usize, hides_zero: bool },
    HalfOfDay,
}

fn datetime_piece(letter: char, width: usize) -> Option<Piece> {
    let read: fn(&Parts) -> u64 = match (letter, width) {
        ('y', 4) => |parts| parts.year,
        ('y', 1..=2) => |parts| parts.year % 100,
        ('M', 1..=2) => |parts| parts.month,
        ('d', 1..=2) => |parts| parts.day,
        ('h', 1..=2) => |parts| (parts.hour() + 11) % 12 + 1,
        ('t', 2) => return Some(Piece::HalfOfDay),
        _ => return clock_piece(letter, width),
    };
    Some(Piece::Number { read, width })
}

fn timespan_piece(letter: char, width: usize) -> Option<Piece> {
    match (letter, width) {
        ('d', 1..=8) => Some(Piece::Number { read: |parts| parts.day, width }),
        ('h', _) => clock_piece('H', width),
        _ => clock_piece(letter, width),
    }
}

fn clock_piece(letter: char, width: usize) -> Option<Piece> {
    let read: fn(&Parts) -> u64 = match (letter, width) {
        ('H', 1..=2) => Parts::hour,
        ('m', 1..=2) => |parts| parts.second_of_day / 60 % 60,
        ('s', 1..=2) => |parts| parts.second_of_day % 60,
        ('f' | 'F', 1..=7) => return Some(Piece::Fraction { digits: width, hides_zero: letter == 'F' }),
        _ => return None,
    };
    Some(Piece::Number { read, width })
}

fn compile(call: &Call, piece: fn(char, usize) -> Option<Piece>, choices: &str) -> Result<Vec<Piece>> {
    let format: Vec<char> = call.constant(1).as_str().chars().collect();
    let runs = format.chunk_by(|a, b| a == b && !DELIMITERS.contains(*a));
    runs.map(|run| match run[0] {
        delimiter if DELIMITERS.contains(delimiter) => Ok(Piece::Delimiter(delimiter)),
        letter => piece(letter, run.len()).ok_or_else(|| {
            let run: String = run.iter().take(20).collect();
            call.error(1, format!("a format cannot hold `{run}`")).hint(format!(
                "use {choices}, mm, m, ss, s, up to seven f or F, and the delimiters `{DELIMITERS}`; \
                 add other text with `strcat`"
            ))
        }),
    })
    .collect()
}

fn render(pieces: &[Piece], parts: &Parts, out: &mut String) {
    for &piece in pieces {
        match piece {
            Piece::Delimiter(delimiter) => out.push(delimiter),
            Piece::Number { read, width } => write_padded(read(parts), width, out),
            Piece::HalfOfDay => out.push_str(if parts.hour() < 12 { "AM" } else { "PM" }),
            Piece::Fraction { digits, hides_zero } => {
                let start = out.len();
                write_padded(parts.ticks_of_second, 7, out);
                let is_hidden = hides_zero && out[start..start + digits].bytes().all(|digit| digit == b'0');
                out.truncate(start + if is_hidden { 0 } else { digits });
            }
        }
    }
}

fn write_padded(number: u64, width: usize, out: &mut String) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    out.extend(std::iter::repeat_n('0', width.saturating_sub(digits.len())));
    out.push_str(digits);
}
