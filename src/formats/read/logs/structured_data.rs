//! RFC 5424's structured data, such as `[origin ip="192.0.2.1"]`, as a bag of bags.

use std::ops::Range;

use foldhash::HashSet;

use crate::formats::read::grid::unescape;
use crate::types::ColumnBuilder;

const ESCAPES: &str = r#""]\"#;

/// The length of the well-formed elements at the start of `text`.
pub(super) fn length(text: &[u8]) -> usize {
    let mut at = 0;
    while let Some((_, length)) = element(&text[at..], |_, _| {}) {
        at += length;
    }
    at
}

/// Keeps its buffers from one row to the next.
#[derive(Default)]
pub(super) struct Decoder<'t> {
    parameters: Vec<(&'t str, &'t str)>,
    names: HashSet<&'t str>,
    scratch: String,
}

impl<'t> Decoder<'t> {
    /// A parameter that is repeated, as the RFC allows, becomes an array.
    pub fn push(&mut self, mut text: &'t str, out: &mut ColumnBuilder) {
        let Decoder { parameters, names, scratch } = self;
        let mut elements = out.bag();
        while let Some((id, length)) =
            element(text.as_bytes(), |name, value| parameters.push((&text[name], &text[value])))
        {
            names.clear();
            if !parameters.iter().all(|(name, _)| names.insert(name)) {
                parameters.sort_by_key(|(name, _)| *name);
            }
            let mut bag = elements.bag(&text[id]);
            for repeats in parameters.chunk_by(|a, b| a.0 == b.0) {
                if let [(name, value)] = repeats {
                    bag.insert(name, unescape(value, ESCAPES, scratch));
                } else {
                    let mut array = bag.array(repeats[0].0);
                    repeats.iter().for_each(|(_, value)| array.push(unescape(value, ESCAPES, scratch)));
                }
            }
            parameters.clear();
            text = &text[length..];
        }
    }
}

/// Gives `parameter` each name and value of the element that `text` starts with. Answers with its id and length.
fn element(
    text: &[u8],
    mut parameter: impl FnMut(Range<usize>, Range<usize>),
) -> Option<(Range<usize>, usize)> {
    let name = |start: usize| {
        let length = text[start..].iter().position(|byte| b" =]\"".contains(byte))?;
        (length > 0).then_some(start..start + length)
    };
    let id = text.starts_with(b"[").then(|| name(1))??;
    let mut at = id.end;
    while text.get(at)? == &b' ' {
        let name = name(at + 1).filter(|name| text[name.end..].starts_with(b"=\""))?;
        let start = name.end + 2;
        at = start;
        loop {
            at += memchr::memchr2(b'"', b'\\', text.get(at..)?)?;
            if text[at] == b'"' {
                break;
            }
            at += 2;
        }
        parameter(name, start..at);
        at += 1;
    }
    // `[INFO] started` is a message, from a sender that leaves out the `-` for no data.
    let is_element = at > id.end || text[id.clone()].contains(&b'@');
    (text[at] == b']' && is_element).then_some((id, at + 1))
}
