//! Syslog files: a row for each message, with the lines that it wraps onto.

use super::header::{Header, priority};
use super::structured_data::Decoder;
use super::years::Clock;
use super::{SAY_LINES, decode, filled_lines, first_lines, locate_in_head, padding};
use crate::formats::read::grid::{Grid, Slot, Spelling, Wanted};
use crate::formats::read::input::{Flaw, Input};
use crate::formats::read::reader::{Opened, Opening};
use crate::formats::read::strays::Treatment;
use crate::formats::read::survey::Survey;
use crate::formats::read::targets::Target;
use crate::formats::read::text_file::{Cut, Naming, Records, Sectioner, TextFile};
use crate::runtime::Control;
use crate::types::{Column, Type};

const COLUMNS: [(&str, Type); 8] = [
    ("Timestamp", Type::Datetime),
    ("Priority", Type::Int),
    ("Hostname", Type::String),
    ("AppName", Type::String),
    ("ProcId", Type::String),
    ("MsgId", Type::String),
    ("StructuredData", Type::Dynamic),
    ("Message", Type::String),
];
const TIMESTAMP: usize = 0;
const PRIORITY: usize = 1;
const STRUCTURED_DATA: usize = 6;
const MESSAGE: usize = 7;

/// How many lines may come before the first record: a title, or the end of a message that rotation cut in two.
const MOST_LEADING_LINES: usize = 20;
/// How many lines show whether a file is syslog.
const SAMPLE_LINES: usize = 1000;

static JOINED: Treatment = Treatment {
    outcome: "lines without a syslog header were kept in `Message`, with the record above them if there is one",
    advice: "if they are records of their own, read the file with format='txt'",
};

/// Whether a file is syslog, though nobody has said so.
pub fn is_log(head: &[u8]) -> bool {
    let lines = || sample(head).filter(|line| !is_indented(line));
    let distinctive =
        lines().filter(|line| Header::parse(line).is_some_and(|it| it.is_distinctive())).count();
    starts_with_records(head) && 4 * distinctive >= lines().count().max(1)
}

pub fn open(opening: Opening) -> Opened {
    let head = &opening.head;
    if let Some((at, _)) = first_lines(head).find(|(_, line)| !is_journal_note(line))
        && !starts_with_records(head)
    {
        let flaw =
            Flaw::new(at, "this is not syslog, whose lines start like `Mar  1 09:00:00 host program: `");
        return Err(locate_in_head(&opening, flaw.hint(SAY_LINES)));
    }
    let log = Syslog(Clock::new(&opening, is_record));
    Ok(Box::new(TextFile::new(opening, log)))
}

fn sample(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    first_lines(head).map(|(_, line)| line).filter(|line| !is_journal_note(line)).take(SAMPLE_LINES)
}

fn starts_with_records(head: &[u8]) -> bool {
    sample(head).filter(|line| !is_indented(line)).take(MOST_LEADING_LINES + 1).any(is_record)
}

fn is_record(line: &[u8]) -> bool {
    Header::parse(line).is_some()
}

fn is_indented(line: &[u8]) -> bool {
    line.first().is_some_and(u8::is_ascii_whitespace)
}

/// What `journalctl` says about the journal, between its messages.
fn is_journal_note(line: &[u8]) -> bool {
    let notes = ["Logs begin at ", "Journal begins at ", "Boot ", "Reboot ", "No entries "];
    let is_note = |rest: &[u8]| notes.iter().any(|note| rest.starts_with(note.as_bytes()));
    line.strip_prefix(b"-- ").is_some_and(is_note) && line.trim_ascii_end().ends_with(b" --")
}

struct Syslog(Clock);

impl Records for Syslog {
    fn survey(&self) -> Survey {
        Survey::of_types(COLUMNS)
    }

    /// A message may go on in the next line, so a chunk ends where its last record starts.
    fn cutter(&self) -> Cut {
        let end = self.0.line_end;
        Box::new(move |text, is_last| {
            if is_last {
                return Ok(text.len());
            }
            let ends = || memchr::memrchr_iter(end, text);
            let mut lines = ends().skip(1).zip(ends()).map(|(before, after)| before + 1..after);
            let starts_record = |line: &[u8]| is_record(line[padding(line)..].trim_ascii_end());
            Ok(lines.find(|line| starts_record(&text[line.clone()])).map_or(0, |line| line.start))
        })
    }

    fn split<'t>(&self, text: &'t str, wanted: &Wanted) -> Result<Grid<'t>, Flaw> {
        let mut grid = Grid { text, columns: vec![Vec::new(); COLUMNS.len()], ..Grid::default() };
        let mut is_in_message = false;
        for (start, line) in filled_lines(text.as_bytes(), self.0.line_end) {
            let header = Header::parse(line);
            if header.is_none() {
                if is_journal_note(line) {
                    is_in_message = false;
                    continue;
                }
                if !is_indented(line) || !is_in_message {
                    JOINED.count(start, &mut grid.strays);
                }
                if is_in_message {
                    if let Some(message) = grid.columns[MESSAGE].last_mut() {
                        (message.end, message.spelling) = ((start + line.len()) as u32, Spelling::Lines);
                    }
                    continue;
                }
            }
            let it = header.unwrap_or_default();
            let stamp = it.stamp.map_or(0..0, |(at, stamp)| at..at + stamp.length);
            let message = it.end..line.len();
            let parts = [
                stamp,
                it.priority,
                it.hostname,
                it.app_name,
                it.proc_id,
                it.msg_id,
                it.structured_data,
                message,
            ];
            for (column, (part, &wanted)) in parts.into_iter().zip(wanted.iter()).enumerate() {
                if wanted && (!part.is_empty() || column == MESSAGE) {
                    let slot = Slot::new(grid.rows, start + part.start, start + part.end, Spelling::Plain);
                    grid.columns[column].push(slot);
                }
            }
            (grid.rows, is_in_message) = (grid.rows + 1, true);
        }
        Ok(grid)
    }

    fn column(&self, grid: &Grid, index: usize, target: &Target) -> Result<Column, Flaw> {
        let mut decoder = Decoder::default();
        match index {
            TIMESTAMP => self.0.column(grid, index, target),
            PRIORITY | STRUCTURED_DATA => decode(grid, index, COLUMNS[index].1, target, |text, out| {
                if index == PRIORITY {
                    out.push(priority(text.as_bytes()))
                } else {
                    decoder.push(text, out)
                }
                Ok(())
            }),
            _ => target.reading.column(&target.key, grid, &grid.columns[index]),
        }
    }

    fn sectioner<'a>(
        &'a self,
        input: &'a Input,
        wanted: &[bool],
        control: &'a Control,
    ) -> Option<Sectioner<'a>> {
        (wanted.get(TIMESTAMP) == Some(&true)).then(|| self.0.sectioner(input, control, Syslog))
    }

    fn naming(&self) -> Naming {
        Naming::Declared
    }
}
