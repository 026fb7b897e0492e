//! W3C extended logs, as IIS, Exchange, CloudFront, Windows Firewall and proxies write them.

use super::directives::{self, Directives, leading};
use super::fields::Layout;
use super::{SAY_LINES, filled_lines, locate_in_head};
use crate::formats::read::delimited::split::Escaping;
use crate::formats::read::grid::{Grid, Wanted};
use crate::formats::read::input::{Flaw, Input, line_end};
use crate::formats::read::lines::skipped;
use crate::formats::read::options::ReadOptions;
use crate::formats::read::reader::{Opened, Opening};
use crate::formats::read::survey::Survey;
use crate::formats::read::text_file::{Cut, Naming, Records, Sectioner, TextFile};
use crate::runtime::Control;

const FIELDS: &str = "#Fields:";

pub fn is_log(head: &[u8], options: &ReadOptions) -> bool {
    first_header(head, options).is_some()
}

/// Whether the log quotes its fields. `None` if it is not a W3C log.
pub fn quotes(head: &[u8], options: &ReadOptions) -> Option<bool> {
    let log = W3c::detect(head, options).ok()?;
    Some(log.layout.dialect.escaping == Escaping::Quotes)
}

pub fn open(opening: Opening) -> Opened {
    let log = W3c::detect(&opening.head, opening.options).map_err(|flaw| locate_in_head(&opening, flaw))?;
    Ok(Box::new(TextFile::new(opening, log)))
}

/// The last `#Fields:` line above the first record, and its position.
fn first_header<'h>(head: &'h [u8], options: &ReadOptions) -> Option<(usize, &'h [u8])> {
    let start = skipped(head, options).ok()?;
    let header = |start| leading(head, start).filter(|(_, line)| line.starts_with(FIELDS.as_bytes())).last();
    header(start).or_else(|| {
        // Exchange writes the names once more, above its directives.
        let (at, first) = filled_lines(&head[start..], line_end(head)).next()?;
        header(start + at + first.len())
            .filter(|(_, line)| line[FIELDS.len()..].trim_ascii() == first.trim_ascii())
    })
}

#[derive(Clone)]
struct W3c {
    layout: Layout,
    skip: usize,
}

impl W3c {
    fn detect(head: &[u8], options: &ReadOptions) -> Result<W3c, Flaw> {
        let start = skipped(head, options)?;
        let (at, header) = first_header(head, options).ok_or_else(|| {
            Flaw::new(start, "a W3C log names its columns in a `#Fields:` line above its records")
                .hint(&format!("leave out what is above that line with `skip`, or {SAY_LINES}"))
        })?;
        let has_commas = header.contains(&b',');
        let mut log = W3c { layout: Layout::new(if has_commas { b',' } else { b' ' }, false), skip: at };
        log.apply_at(at, header)?;
        let width = log.layout.names.len();
        let lines = filled_lines(&head[at..], line_end(head)).map(|(_, line)| line).skip(1);
        let mut records = lines
            .take_while(|line| !line.starts_with(FIELDS.as_bytes()) || line == &header)
            .filter(|line| line[0] != b'#')
            .peekable();
        let count =
            |line: &[u8], delimiter| memchr::memchr_iter(delimiter, line.trim_ascii_end()).count() + 1;
        // CloudFront has spaces between its names, and tabs between its values.
        let has_tabs = !has_commas && 2 * count(records.peek().unwrap_or(&header), b'\t') > width.max(2);
        let delimiter =
            options.delimiter.unwrap_or(if has_tabs { b'\t' } else { log.layout.dialect.delimiter });
        // Most writers never quote, so a quote is a remote client's text. The others show it by commas between their
        // names, or by a line with more fields than names.
        let needs_quotes =
            |line: &[u8]| memchr::memchr(b'"', line).is_some() && count(line, delimiter) > width;
        let is_quoted = options.quoted.unwrap_or_else(|| has_commas || records.any(needs_quotes));
        log.layout = Layout { names: log.layout.names, ..Layout::new(delimiter, is_quoted) };
        log.apply_at(at, header)?;
        Ok(log)
    }
}

impl Directives for W3c {
    fn apply(&mut self, line: &str) -> Result<(), String> {
        let Some(names) = line.strip_prefix(FIELDS).map(str::trim) else { return Ok(()) };
        // Between tabs or commas, a name may hold spaces.
        let marks = [char::from(self.layout.dialect.delimiter), '\t'];
        let mark = marks.into_iter().filter(|&mark| mark != ' ').find(|&mark| names.contains(mark));
        self.layout.set_names(names.split(mark.unwrap_or(' ')))
    }
}

impl Records for W3c {
    fn survey(&self) -> Survey {
        Survey::of_header(&self.layout.names, &[])
    }

    fn cutter(&self) -> Cut {
        self.layout.cutter()
    }

    fn split<'t>(&self, text: &'t str, wanted: &Wanted) -> Result<Grid<'t>, Flaw> {
        self.layout.split(text, wanted, |_, slot, written| (!matches!(written, [] | [b'-'])).then_some(slot))
    }

    fn sectioner<'a>(&'a self, input: &'a Input, _: &[bool], _: &'a Control) -> Option<Sectioner<'a>> {
        Some(directives::sectioner(self, input))
    }

    fn skip(&self) -> usize {
        self.skip
    }

    fn naming(&self) -> Naming {
        Naming::ByKey
    }

    fn delimited(&self) -> Option<(u8, &[String])> {
        Some((self.layout.dialect.delimiter, &self.layout.names))
    }
}
