//! The Common Event Format: an event on each line, with or without a syslog header before it.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::header::Header;
use super::years::Clock;
use super::{decode, filled_lines, first_lines, locate_in_head};
use crate::formats::read::grid::{Grid, Slot, Spelling, Wanted, unescape};
use crate::formats::read::input::{Flaw, Input};
use crate::formats::read::lines::whole_lines;
use crate::formats::read::reader::{Opened, Opening};
use crate::formats::read::strays::Treatment;
use crate::formats::read::survey::Survey;
use crate::formats::read::targets::Target;
use crate::formats::read::text_file::{Cut, Naming, Records, Sectioner, TextFile};
use crate::runtime::Control;
use crate::types::{Column, ColumnBuilder, Type};

const COLUMNS: [(&str, Type); 10] = [
    ("Timestamp", Type::Datetime),
    ("Hostname", Type::String),
    ("Version", Type::String),
    ("DeviceVendor", Type::String),
    ("DeviceProduct", Type::String),
    ("DeviceVersion", Type::String),
    ("DeviceEventClassID", Type::String),
    ("Name", Type::String),
    ("Severity", Type::String),
    ("Extension", Type::Dynamic),
];
const TIMESTAMP: usize = 0;
const EXTENSION: usize = 9;

static MARK: LazyLock<Finder> = LazyLock::new(|| Finder::new("CEF:"));
static LEFT_OUT: Treatment = Treatment {
    outcome: "lines without a CEF event were left out",
    advice: "to see them, read the file with format='syslog' or format='txt'",
};

static UNDATED: Treatment = Treatment {
    outcome: "times in a form that syslog does not have were left null in `Timestamp`",
    advice: "to parse them yourself, read the file with format='txt'",
};

/// Whether most lines are events.
pub fn is_log(head: &[u8]) -> bool {
    let (events, lines) = (first_lines(head).filter(|(_, line)| is_event(line)), first_lines(head));
    2 * events.count() >= lines.count().max(1)
}

pub fn open(opening: Opening) -> Opened {
    if let Some((at, _)) = first_lines(&opening.head).next()
        && !first_lines(&opening.head).any(|(_, line)| is_event(line))
    {
        let message = "this is not CEF, whose lines hold `CEF:0|vendor|product|version|id|name|severity|`";
        return Err(locate_in_head(&opening, Flaw::new(at, message).hint(super::SAY_LINES)));
    }
    let log = Cef(Clock::new(&opening, is_event));
    Ok(Box::new(TextFile::new(opening, log)))
}

fn is_event(line: &[u8]) -> bool {
    event(line).is_some()
}

fn has_clock(text: &[u8]) -> bool {
    text.array_windows().any(|window| matches!(window, [b'0'..=b'9', b':', _, _, b':', b'0'..=b'9']))
}

/// Where a line's event starts, and where its seven fields and its extension lie.
fn event(line: &[u8]) -> Option<(usize, [Range<usize>; 8])> {
    let (mark, version) = MARK.find_iter(line).find_map(|mark| {
        let start = mark + 4 + usize::from(line.get(mark + 4) == Some(&b' '));
        let length = line[start..].iter().position(|byte| !byte.is_ascii_digit() && *byte != b'.')?;
        (length > 0 && line[start + length] == b'|').then_some((mark, start))
    })?;
    let (mut parts, mut at) = ([const { 0..0 }; 8], version);
    for part in &mut parts[..7] {
        let start = (at <= line.len()).then_some(at)?;
        while line.get(at).is_some_and(|&byte| byte != b'|') {
            at += 1 + usize::from(line[at] == b'\\');
        }
        *part = start..at.min(line.len());
        at += 1;
    }
    parts[7] = at.min(line.len())..line.len();
    Some((mark, parts))
}

struct Cef(Clock);

impl Records for Cef {
    fn survey(&self) -> Survey {
        Survey::of_types(COLUMNS)
    }

    fn cutter(&self) -> Cut {
        let end = self.0.line_end;
        Box::new(move |text, is_last| Ok(whole_lines(text, end, is_last)))
    }

    fn split<'t>(&self, text: &'t str, wanted: &Wanted) -> Result<Grid<'t>, Flaw> {
        let mut grid = Grid { text, columns: vec![Vec::new(); COLUMNS.len()], ..Grid::default() };
        for (start, line) in filled_lines(text.as_bytes(), self.0.line_end) {
            let Some((mark, fields)) = event(line) else {
                LEFT_OUT.count(start, &mut grid.strays);
                continue;
            };
            let header = Header::parse_any(&line[..mark]);
            if header.stamp.is_none() && wanted.get(TIMESTAMP) == Some(&true) && has_clock(&line[..mark]) {
                UNDATED.count(start, &mut grid.strays);
            }
            let stamp = header.stamp.map_or(0..0, |(at, stamp)| at..at + stamp.length);
            let parts = [stamp, header.hostname].into_iter().chain(fields);
            for (column, (part, &wanted)) in parts.zip(wanted.iter()).enumerate() {
                if wanted && (!part.is_empty() || column == EXTENSION) {
                    let slot =
                        Slot::new(grid.rows, start + part.start, start + part.end, Spelling::EscapedBars);
                    grid.columns[column].push(slot);
                }
            }
            grid.rows += 1;
        }
        Ok(grid)
    }

    fn column(&self, grid: &Grid, index: usize, target: &Target) -> Result<Column, Flaw> {
        let mut scratch = String::new();
        match index {
            TIMESTAMP => self.0.column(grid, index, target),
            EXTENSION => decode(grid, index, Type::Dynamic, target, |text, out| {
                push_extension(text, out, &mut scratch);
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
        (wanted.get(TIMESTAMP) == Some(&true)).then(|| self.0.sectioner(input, control, Cef))
    }

    fn naming(&self) -> Naming {
        Naming::Declared
    }
}

/// A value runs up to the next key: a word between a space and `=`. Many devices leave the `=` in a URL unescaped,
/// but what comes before it there is no such word. Text before the first key is kept under an empty one.
fn push_extension(text: &str, out: &mut ColumnBuilder, scratch: &mut String) {
    let (text, mut bag) = (text.trim_ascii(), out.bag());
    let bytes = text.as_bytes();
    let is_in_key = |byte: &&u8| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b',' | b':' | b'[' | b']')
    };
    let keys = memchr::memchr_iter(b'=', bytes).filter_map(|equals| {
        let start = equals - bytes[..equals].iter().rev().take_while(is_in_key).count();
        let is_word = bytes[start].is_ascii_alphanumeric() || bytes[start] == b'_';
        (is_word && bytes[..start].last().is_none_or(u8::is_ascii_whitespace)).then_some(start..equals)
    });
    let (mut key, mut start) = ("", 0);
    for next in keys.map(Some).chain([None]) {
        let end = next.as_ref().map_or(text.len(), |next| next.start.saturating_sub(1));
        if end > 0 {
            bag.insert(key, unescape(&text[start..end], r"=|nr\", scratch));
        }
        if let Some(next) = next {
            (start, key) = (next.end + 1, &text[next]);
        }
    }
}
