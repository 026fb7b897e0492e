//! Excel workbooks.

use super::foreign::refusal;
use super::reader::{Opened, Opening};

pub(super) fn is_workbook(head: &[u8]) -> bool {
    head.starts_with(b"\xd0\xcf\x11\xe0")
}

pub(super) fn open(opening: Opening) -> Opened {
    Err(refusal(&opening.input.label, "an Excel workbook or another Office file", "save the sheet as CSV"))
}
