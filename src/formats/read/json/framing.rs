//! Finds the records in a stream of JSON. Whatever surrounds them is overwritten with spaces, so that a
//! chunk is only records, each still on its own line number.

use jiter::{JiterError, Peek};

use super::structure::whole_values;
use super::syntax::{ends_early, invalid, parser};
use crate::formats::read::input::Flaw;
use crate::types::replace_lone_surrogates;

/// Services put these beside a page of records, in one spelling or another.
const PAGING_KEYS: [&str; 22] = [
    "count",
    "total",
    "totalcount",
    "totalrecords",
    "resulttruncated",
    "next",
    "nextlink",
    "nexttoken",
    "nextpagetoken",
    "nextforwardtoken",
    "nextbackwardtoken",
    "skiptoken",
    "continuationtoken",
    "searchedlogstreams",
    "responsemetadata",
    "stats",
    "schema",
    "facets",
    "kind",
    "etag",
    "meta",
    "links",
];

fn plain(key: &str) -> String {
    key.replace(['_', '$'], "").to_ascii_lowercase()
}

fn is_paging(key: &str) -> bool {
    key.contains("odata.") || key.starts_with("@microsoft.") || PAGING_KEYS.contains(&plain(key).as_str())
}

/// Resource Graph says this when it has left out rows, and has no further page for them.
fn says_truncated(key: &str, value: &[u8]) -> bool {
    let word = value.strip_prefix(b"\"").unwrap_or(value).get(..4);
    plain(key) == "resulttruncated" && word.is_some_and(|word| word.eq_ignore_ascii_case(b"true"))
}

/// The key of the list of records, if the first value is an object with nothing else of substance.
/// Where more values follow, they could well be records themselves, so only well-known keys count.
pub(super) fn envelope_key(head: &[u8]) -> Option<String> {
    let mut json = parser(head);
    let mut found = None;
    let mut next = json.next_object().ok()?.map(str::to_owned);
    while let Some(key) = next {
        if !is_paging(&key) {
            let mut list = parser(&head[json.current_index()..]);
            let holds_records = matches!(list.next_array().ok()?, None | Some(Peek::Object));
            (holds_records && found.replace(key).is_none()).then_some(())?;
        }
        // The head may end within the list.
        let Ok(key) = json.next_skip().and_then(|()| json.next_key()) else { return found };
        next = key.map(str::to_owned);
    }
    found.filter(|key| json.finish().is_ok() || ["Records", "records", "value"].contains(&key.as_str()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Outside,
    List,
    Envelope { has_list: bool },
    EnvelopeList,
}

pub(super) struct Framer {
    envelope_key: Option<String>,
    place: Place,
}

/// What comes next in the text, and how long it is.
enum Piece {
    /// One or more.
    Record(usize),
    Frame(usize),
}

impl Framer {
    pub fn new(envelope_key: Option<String>) -> Framer {
        Framer { envelope_key, place: Place::Outside }
    }

    /// The length of the text that has been reduced to whole records.
    pub fn whole_records(&mut self, text: &mut [u8], is_last: bool) -> Result<usize, Flaw> {
        replace_lone_surrogates(text);
        if self.place == Place::Outside
            && self.envelope_key.is_none()
            && text.trim_ascii_start().starts_with(b"{")
            && let Some(end) = if is_last { Some(text.len()) } else { last_gap(text) }
        {
            return Ok(end);
        }
        let mut at = 0;
        loop {
            at = text.len() - text[at..].trim_ascii_start().len();
            if at == text.len() {
                let is_whole = !is_last || self.place == Place::Outside;
                return if is_whole { Ok(at) } else { Err(Flaw::new(at, "the JSON is cut short")) };
            }
            match self.piece(text, at, is_last)? {
                Some(Piece::Record(length)) => at += length,
                Some(Piece::Frame(length)) => blank(&mut text[at..at + length]),
                None => return Ok(at),
            }
        }
    }

    /// `None` when the piece may go on in text that has not been read yet.
    fn piece(&mut self, text: &[u8], at: usize, is_last: bool) -> Result<Option<Piece>, Flaw> {
        let rest = &text[at..];
        // Room for the longest token that could be cut in two.
        let is_near_end = |length: usize| !is_last && length + 16 > rest.len();
        let measured = |length: Result<usize, JiterError>| match length {
            Ok(length) => Ok((!is_near_end(length)).then_some(length)),
            Err(error) if is_near_end(error.index) || !is_last && ends_early(&error) => Ok(None),
            Err(error) => Err(invalid(at, &error)),
        };
        let key = self.envelope_key.as_deref().unwrap_or_default();
        self.place = match (self.place, rest[0]) {
            (_, b',') => self.place,
            (Place::Outside, b'[') => Place::List,
            (Place::Outside, b'{') if self.envelope_key.is_some() => Place::Envelope { has_list: false },
            (Place::List, b']') | (Place::Envelope { has_list: true }, b'}') => Place::Outside,
            (Place::EnvelopeList, b']') => Place::Envelope { has_list: true },
            (Place::Envelope { has_list: false }, b'}') => {
                return Err(Flaw::new(
                    at,
                    format!("this object lacks the list `{key}` that the first one has"),
                ));
            }
            (Place::Envelope { .. }, _) => {
                let mut json = parser(rest);
                let name = json.next_str().map(str::to_owned);
                let Some(after) = measured(name.clone().map(|_| json.current_index()))? else {
                    return Ok(None);
                };
                let name = name.unwrap_or_default();
                let value = rest[after..].trim_ascii_start().strip_prefix(b":").map(<[u8]>::trim_ascii_start);
                let start = rest.len() - value.unwrap_or(rest[after..].trim_ascii_start()).len();
                return match value {
                    _ if is_near_end(start) => Ok(None),
                    None => Err(Flaw::new(at + start, "not valid JSON: expected `:`")),
                    Some([b'[', ..]) if name == key => {
                        self.place = Place::EnvelopeList;
                        Ok(Some(Piece::Frame(start + 1)))
                    }
                    Some(_) if !is_paging(&name) => Err(Flaw::new(
                        at,
                        format!("`{name}` lies beside the records in `{key}`, and would be lost"),
                    )
                    .hint(&format!("to keep it, declare both: externaldata({key}: dynamic, ...)"))),
                    Some(value) if says_truncated(&name, value) => {
                        Err(Flaw::new(at, "the response is truncated, so rows are missing").hint(&format!(
                            "export it again in pages, or read what it has with externaldata({key}: dynamic)"
                        )))
                    }
                    Some(value) => {
                        let length = value_length(value)
                            .map_err(|error| JiterError { index: start + error.index, ..error });
                        Ok(measured(length.map(|length| start + length))?.map(Piece::Frame))
                    }
                };
            }
            (Place::List | Place::EnvelopeList, b'{') if let length @ 1.. = whole_values(rest) => {
                return Ok(Some(Piece::Record(length)));
            }
            _ => return Ok(measured(value_length(rest))?.map(Piece::Record)),
        };
        Ok(Some(Piece::Frame(1)))
    }
}

fn value_length(text: &[u8]) -> Result<usize, JiterError> {
    let mut json = parser(text);
    json.next_skip().map(|()| json.current_index())
}

/// Only between two top-level objects does a line end part `}` from `{`, so this needs no parsing.
fn last_gap(text: &[u8]) -> Option<usize> {
    let mut starts = memchr::memmem::rfind_iter(text, b"\n{");
    starts.find(|&at| text[..at].trim_ascii_end().ends_with(b"}")).map(|at| at + 1)
}

pub(super) fn blank(text: &mut [u8]) {
    text.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}
