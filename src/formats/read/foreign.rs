//! Files that we know by their first bytes, and do not read.

use crate::error::{Error, Result};

/// How they begin, what they are, and what to do with them.
const FOREIGN: [(&[u8], &str, &str); 7] = [
    (b"PK\x03\x04", "a ZIP archive or an Excel workbook", "unpack it, or save the sheet as CSV"),
    (b"SQLite format 3\0", "a SQLite database", "open it with `.open`"),
    (b"Obj\x01", "an Avro file", "convert it to Parquet or JSON"),
    (b"BZh91AY&SY", "compressed with bzip2", "unpack it; gzip and zstd are read as they are"),
    (b"\xfd7zXZ\0", "compressed with xz", "unpack it; gzip and zstd are read as they are"),
    (b"7z\xbc\xaf", "a 7-Zip archive", "unpack it"),
    (b"\xd4\xc3\xb2\xa1", "a packet capture", "export its packets as CSV or JSON"),
];

pub(super) fn refuse(label: &str, head: &[u8]) -> Result<()> {
    let is_tar =
        head.get(257..).is_some_and(|rest| rest.starts_with(b"ustar\0") || rest.starts_with(b"ustar  \0"));
    let foreign =
        FOREIGN.iter().find(|(magic, ..)| head.starts_with(magic)).map(|&(_, what, advice)| (what, advice));
    foreign
        .or(is_tar.then_some(("a tar archive", "unpack it")))
        .map_or(Ok(()), |(what, advice)| Err(refusal(label, what, advice)))
}

pub(super) fn refusal(label: &str, what: &str, advice: &str) -> Error {
    Error::unsupported(format!("`{label}` is {what}, which kqlite does not read")).hint(advice)
}
