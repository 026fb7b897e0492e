//! Windows event logs.

use super::foreign::refusal;
use super::reader::{Opened, Opening};

pub(super) fn is_event_log(head: &[u8]) -> bool {
    head.starts_with(b"ElfFile\0")
}

pub(super) fn open(opening: Opening) -> Opened {
    Err(refusal(&opening.input.label, "a Windows event log", "export its events as CSV or JSON"))
}
