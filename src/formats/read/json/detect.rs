//! Tells JSON from a log that only starts like it.

use super::syntax::{ends_early, parser};
use crate::formats::read::reader::HEAD_BYTES;
use crate::types::replace_lone_surrogates;

pub fn starts_records(head: &[u8]) -> bool {
    let mut marks = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!((marks.next(), marks.next()), (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{')))
}

/// Whether all of `head` is JSON, in any layout. It may be cut short, which reading it then reports.
pub fn is_document(head: &[u8]) -> bool {
    starts_records(head) && has_only_values(head, true, |_| true)
}

/// Whether `head` has only objects, and the first takes one line. Loggers break later ones at a stack trace.
pub fn is_lines(head: &[u8]) -> bool {
    let first = head.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default();
    let may_be_cut = head.len() == HEAD_BYTES;
    starts_records(head)
        && (first.trim_ascii_end().ends_with(b"}") || first.len() == HEAD_BYTES)
        && has_only_values(head, may_be_cut, |value| value.starts_with(b"{"))
}

fn has_only_values(head: &[u8], may_be_cut: bool, accepts: impl Fn(&[u8]) -> bool) -> bool {
    let mut head = head.to_vec();
    replace_lone_surrogates(&mut head);
    let mut rest = &head[..];
    while let Some(start) = rest.iter().position(|byte| !byte.is_ascii_whitespace() && *byte != b',') {
        rest = &rest[start..];
        let mut json = parser(rest);
        match json.next_skip() {
            Ok(()) if accepts(&rest[..json.current_index()]) => rest = &rest[json.current_index()..],
            Ok(()) => return false,
            // A number, an escape or a word that is cut in two is reported as a wrong one.
            Err(error) => {
                let is_cut = ends_early(&error) || head.len() == HEAD_BYTES && error.index + 16 > rest.len();
                return may_be_cut && is_cut && accepts(rest);
            }
        }
    }
    true
}
