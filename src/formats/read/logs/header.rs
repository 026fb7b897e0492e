//! Finds the parts of a syslog line, in the layout of RFC 5424 or in one of the many that RFC 3164 stands for.

use std::ops::Range;

use super::stamp::{Stamp, Style};
use super::structured_data;

const FACILITIES: [&str; 24] = [
    "kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp",
    "ntp", "audit", "alert", "clock", "local0", "local1", "local2", "local3", "local4", "local5", "local6",
    "local7",
];
const SEVERITIES: [&str; 8] = ["emerg", "alert", "crit", "err", "warn", "notice", "info", "debug"];
/// An application's own log has one of these where syslog has a host.
const LEVELS: [&str; 11] =
    ["trace", "debug", "info", "notice", "warn", "warning", "err", "error", "crit", "critical", "fatal"];
const LONGEST_TAG: usize = 128;

/// Positions in a line. A part that the line lacks is empty.
#[derive(Default)]
pub(super) struct Header {
    pub priority: Range<usize>,
    /// With its position.
    pub stamp: Option<(usize, Stamp)>,
    pub hostname: Range<usize>,
    pub app_name: Range<usize>,
    pub proc_id: Range<usize>,
    pub msg_id: Range<usize>,
    pub structured_data: Range<usize>,
    /// Where the message starts, or else how far the line has been read.
    pub end: usize,
    has_version: bool,
}

impl Header {
    /// `None` if the line does not start a record.
    pub fn parse(line: &[u8]) -> Option<Header> {
        let mut header = Header::up_to_stamp(line);
        let has_priority = !header.priority.is_empty();
        if !has_priority && header.stamp.is_none() {
            return None;
        }
        header.read_rest(line);
        let (host, has_tag) = (&line[header.hostname.clone()], !header.app_name.is_empty());
        let is_level = |word: &[u8]| LEVELS.iter().any(|level| word.eq_ignore_ascii_case(level.as_bytes()));
        let is_record = match header.stamp.map(|(_, stamp)| stamp.style) {
            _ if has_priority => true,
            Some(Style::Iso) if host.is_empty() => has_tag && !is_level(&line[header.app_name.clone()]),
            Some(Style::Iso) => !is_level(host),
            Some(Style::Spaced) => !host.is_empty() && !is_level(host) && has_tag,
            _ => true,
        };
        is_record.then_some(header)
    }

    /// The parts that `line` has, whether or not they make a record.
    pub fn parse_any(line: &[u8]) -> Header {
        let mut header = Header::up_to_stamp(line);
        header.read_rest(line);
        header
    }

    /// Whether no other kind of log is likely to have such a line.
    pub fn is_distinctive(&self) -> bool {
        let is_classic = self.stamp.is_some_and(|(_, stamp)| stamp.style == Style::Classic);
        !self.priority.is_empty() || !self.app_name.is_empty() || is_classic && !self.hostname.is_empty()
    }

    #[inline]
    pub fn up_to_stamp(line: &[u8]) -> Header {
        let mut header = Header::default();
        let after_digits =
            |at: usize| at + line[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        // What is sent over TCP may have its length in front.
        let counted = after_digits(0);
        let opening = if counted > 0 && line[counted..].starts_with(b" <") { counted + 1 } else { 0 };
        if line.get(opening) == Some(&b'<') {
            let digits = opening + 1..after_digits(opening + 1);
            if line.get(digits.end) == Some(&b'>') && priority(&line[digits.clone()]).is_some() {
                (header.end, header.priority) = (digits.end + 1, digits);
            }
        }
        let mut at = header.end;
        if line[at..].starts_with(b"1 ") {
            at += 2;
            if header.end > 0 && line[at..].starts_with(b"- ") {
                return Header { end: at + 1, has_version: true, ..header };
            }
        }
        let has_version = at > header.end;
        if header.end > 0 && !has_version {
            // Cisco numbers its messages, and marks a clock that may be wrong.
            at = if line[after_digits(at)..].starts_with(b": ") { after_digits(at) + 2 } else { at };
            at += line[at..].iter().take_while(|byte| b" *.".contains(byte)).count();
        }
        match Stamp::parse(&line[at..]) {
            Some(stamp) => Header { stamp: Some((at, stamp)), end: at + stamp.length, has_version, ..header },
            None => header,
        }
    }

    fn read_rest(&mut self, line: &[u8]) {
        if self.has_version && self.read_rfc5424(line).is_some() {
            return;
        }
        self.skip_gap(line);
        self.read_selector(line);
        // Without a time before it, a first word is more likely the message's.
        let host = word(line, self.end);
        if self.stamp.is_some() && is_hostname(&line[host.clone()]) {
            (self.end, self.hostname) = (host.end, host);
            self.skip_gap(line);
            self.read_selector(line);
        }
        self.read_tag(line);
    }

    fn read_rfc5424(&mut self, line: &[u8]) -> Option<()> {
        let mut end = self.end;
        let mut field = || {
            let field = word(line, end + 1);
            end = field.end;
            let is_field =
                !field.is_empty() && line[field.end - 1] != b':' && !line[field.clone()].contains(&b'"');
            is_field.then(|| if line[field.clone()] == *b"-" { 0..0 } else { field })
        };
        let fields = (field()?, field()?, field()?, field()?);
        let start = line.len().min(end + 1);
        // Some senders follow the version with the older layout, whose first words are not these fields.
        let has_nil = fields.2.is_empty() || fields.3.is_empty();
        (has_nil || matches!(line[start..], [b'-'] | [b'-', b' ', ..] | [b'[', ..])).then_some(())?;
        (self.hostname, self.app_name, self.proc_id, self.msg_id) = fields;
        // Structured data that breaks the rules stays in the message.
        end = match &line[start..] {
            [b'-'] | [b'-', b' ', ..] => start + 1,
            rest => {
                self.structured_data = start..start + structured_data::length(rest);
                self.structured_data.end
            }
        };
        end += usize::from(end > start && line.get(end) == Some(&b' '));
        self.end = end + if line[end..].starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        Some(())
    }

    /// Passes over spaces, and a colon that stands alone.
    #[inline]
    fn skip_gap(&mut self, line: &[u8]) {
        while let [b' ' | b'\t', ..] | [b':'] | [b':', b' ', ..] = line[self.end..] {
            self.end += 1;
        }
    }

    /// BusyBox writes the priority as `daemon.info`.
    #[inline]
    fn read_selector(&mut self, line: &[u8]) {
        let selector = word(line, self.end);
        if self.priority.is_empty() && named_priority(&line[selector.clone()]).is_some() {
            (self.end, self.priority) = (selector.end, selector);
            self.skip_gap(line);
        }
    }

    /// `sshd[811]: `, `kernel: `, or as macOS writes, `Google Chrome[70]: ` and `launchd[1] (job): `.
    fn read_tag(&mut self, line: &[u8]) {
        let (start, rest) = (self.end, &line[self.end..]);
        let is_mark = |byte: &u8| matches!(byte, b'[' | b':' | b'=' | b'|' | b',' | b'"');
        let Some(length) = rest.iter().take(LONGEST_TAG).position(is_mark).filter(|&at| at > 0) else {
            return;
        };
        let spaces = rest[..length].iter().filter(|&&byte| byte == b' ').count();
        let (id, after) = match &rest[length..] {
            [b':'] | [b':', b' ' | b'\t', ..] if spaces == 0 => (0..0, length + 1),
            [b'[', inside @ ..] => {
                let id =
                    inside.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte));
                let id = length + 1..length + 1 + id.count();
                let is_number = !id.is_empty() && rest[id.clone()].iter().all(u8::is_ascii_digit);
                let is_name = spaces == 0 || spaces <= 3 && is_number && rest[length - 1] != b' ';
                match rest[id.end..] {
                    [b']', b':', ..] if is_name => (id.clone(), id.end + 2),
                    [b']'] | [b']', b' ', ..] if spaces == 0 && is_number => (id.clone(), id.end + 1),
                    _ => return,
                }
            }
            _ => return,
        };
        (self.app_name, self.proc_id) = (start..start + length, start + id.start..start + id.end);
        self.end = start + after + usize::from(matches!(rest.get(after), Some(b' ' | b'\t')));
    }
}

/// The value of `34` or `auth.crit`.
pub(super) fn priority(text: &[u8]) -> Option<i32> {
    let number = || str::from_utf8(text).ok()?.parse().ok().filter(|number| (0..192).contains(number));
    number().or_else(|| named_priority(text))
}

#[inline]
fn named_priority(text: &[u8]) -> Option<i32> {
    let (facility, severity) = text.split_at(text.iter().position(|&byte| byte == b'.')?);
    let position = |names: &[&str], name: &[u8]| names.iter().position(|known| known.as_bytes() == name);
    let severity = if severity == b".warning" { b"warn" } else { &severity[1..] };
    Some((position(&SEVERITIES, severity)? + 8 * position(&FACILITIES, facility)?) as i32)
}

/// From `start` to the next space, or nothing if the line ends before that.
#[inline]
fn word(line: &[u8], start: usize) -> Range<usize> {
    let start = start.min(line.len());
    start..start + line[start..].iter().take_while(|byte| !matches!(byte, b' ' | b'\t')).count()
}

/// A name or an address. syslog-ng joins those of relays with `/` and `@`, and Linux calls a host without one `(none)`.
#[inline]
fn is_hostname(word: &[u8]) -> bool {
    let is_part = |byte: &u8| {
        byte.is_ascii_alphanumeric()
            || !byte.is_ascii()
            || matches!(byte, b'.' | b'-' | b'_' | b':' | b'/' | b'@' | b'%')
    };
    word == b"(none)"
        || !matches!(word, [] | [b'-' | b'%' | b'/', ..] | [.., b':']) && word.iter().all(is_part)
}
