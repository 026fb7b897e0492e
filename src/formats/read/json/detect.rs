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
    starts_records(head) && has_only_values(head, true)
}

/// For a file whose name says that it is text, which it is if it ends in the middle of a value.
pub fn is_log(head: &[u8]) -> bool {
    starts_records(head) && has_only_values(head, head.len() == HEAD_BYTES)
}

fn has_only_values(head: &[u8], may_be_cut: bool) -> bool {
    let mut head = head.to_vec();
    replace_lone_surrogates(&mut head);
    let mut rest = &head[..];
    while let Some(start) = rest.iter().position(|byte| !byte.is_ascii_whitespace() && *byte != b',') {
        rest = &rest[start..];
        let mut json = parser(rest);
        match json.next_skip() {
            Ok(()) if rest.starts_with(b"{") || rest.starts_with(b"[") => {
                rest = &rest[json.current_index()..]
            }
            Ok(()) => return false,
            // A number, an escape or a word that is cut in two is reported as a wrong one.
            Err(error) => {
                let is_cut = ends_early(&error) || head.len() == HEAD_BYTES && error.index + 16 > rest.len();
                return may_be_cut && is_cut;
            }
        }
    }
    true
}
