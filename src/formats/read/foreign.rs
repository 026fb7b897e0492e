//! Files that we know by their first bytes, and do not read.

use crate::error::{Error, Result};

/// How they begin, what they are, and what to do with them.
const FOREIGN: [(&[u8], &str, &str); 5] = [
    (b"SQLite format 3\0", "a SQLite database", "open it with `.open`"),
    (b"Obj\x01", "an Avro file", "convert it to Parquet or JSON"),
    (b"7z\xbc\xaf", "a 7-Zip archive", "unpack it"),
    (b"Rar!\x1a\x07", "a RAR archive", "unpack it"),
    (b"\xd4\xc3\xb2\xa1", "a packet capture", "export its packets as CSV or JSON"),
];

pub(super) fn refuse(label: &str, head: &[u8]) -> Result<()> {
    let foreign = FOREIGN.iter().find(|(magic, ..)| head.starts_with(magic));
    foreign.map_or(Ok(()), |(_, what, advice)| Err(refusal(label, what, advice)))
}

pub(super) fn refusal(label: &str, what: &str, advice: &str) -> Error {
    Error::unsupported(format!("`{label}` is {what}, which kqlite does not read")).hint(advice)
}
