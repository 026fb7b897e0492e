//! Counts what a scan could not read of an event log, and says so in one notice.

use std::sync::Mutex;

use crate::runtime::{Control, lock};

#[derive(Default)]
pub struct Losses {
    pub records: usize,
    /// Those whose number of records is not known.
    pub chunks: usize,
    /// These were read, from chunks that fail their checksum.
    pub doubtful_records: usize,
}

/// Gives its notice when the scan is over, which may be before the end of the log.
pub struct Tally<'a> {
    label: &'a str,
    control: &'a Control,
    total: Mutex<Losses>,
}

impl<'a> Tally<'a> {
    pub fn new(label: &'a str, control: &'a Control) -> Tally<'a> {
        Tally { label, control, total: Mutex::default() }
    }

    pub fn add(&self, losses: Losses) {
        let mut total = lock(&self.total);
        total.records += losses.records;
        total.chunks += losses.chunks;
        total.doubtful_records += losses.doubtful_records;
    }
}

impl Drop for Tally<'_> {
    fn drop(&mut self) {
        let total = lock(&self.total);
        let counted = |count: usize, noun: &str, rest: &str| {
            (count > 0).then(|| format!("{count} {noun}{}{rest}", if count == 1 { "" } else { "s" }))
        };
        let lost = [counted(total.records, "record", ""), counted(total.chunks, "chunk", " of 64 KiB")];
        let lost = Vec::from_iter(lost.into_iter().flatten()).join(" and ");
        let findings = [
            (!lost.is_empty()).then(|| format!("{lost} could not be read")),
            counted(total.doubtful_records, "row", " came from chunks that fail their checksum"),
        ];
        let findings = Vec::from_iter(findings.into_iter().flatten()).join(", and ");
        if !findings.is_empty() {
            let label = self.label;
            self.control.notify(format!("In `{label}`, {findings}; if you can, export the log again."));
        }
    }
}
