//! Lines of a log that are not records of its format. A scan counts them, and ends with one notice.

use std::sync::Mutex;

use super::input::{Chunk, Flaw};
use crate::error::Error;
use crate::runtime::{Control, lock};

/// What a format does with such lines, and what the user can do about it.
pub(super) struct Treatment {
    pub outcome: &'static str,
    pub advice: &'static str,
}

#[derive(Clone, Copy)]
pub(super) struct Strays {
    /// Where the first one starts.
    at: usize,
    count: usize,
    treatment: &'static Treatment,
}

impl Treatment {
    /// Counts the line that starts `at`.
    pub fn count(&'static self, at: usize, strays: &mut Option<Strays>) {
        strays.get_or_insert(Strays { at, count: 0, treatment: self }).count += 1;
    }
}

/// Gives its notice when it is dropped, since a scan may be stopped before the end of its file.
pub(super) struct Tally<'a> {
    control: &'a Control,
    total: Mutex<Total>,
}

#[derive(Default)]
struct Total {
    lines: usize,
    /// The earliest chunk that has any, the start of a sentence that names its line, and the advice.
    first: Option<(usize, String, &'static str)>,
    chunks_read: usize,
    chunks_in_file: Option<usize>,
}

impl<'a> Tally<'a> {
    pub fn new(control: &'a Control) -> Tally<'a> {
        Tally { control, total: Mutex::default() }
    }

    pub fn add(&self, chunk: &Chunk, strays: Option<Strays>, locate: impl FnOnce(Flaw) -> Error) {
        let mut total = lock(&self.total);
        total.chunks_read += 1;
        if chunk.is_last {
            total.chunks_in_file = Some(chunk.number + 1);
        }
        let Some(Strays { at, count, treatment }) = strays else { return };
        total.lines += count;
        if total.first.as_ref().is_none_or(|(first, ..)| chunk.number < *first) {
            let located = locate(Flaw::new(at, treatment.outcome));
            total.first = Some((chunk.number, located.message().into(), treatment.advice));
        }
    }
}

impl Drop for Tally<'_> {
    fn drop(&mut self) {
        let Total { lines, first, chunks_read, chunks_in_file } = &*lock(&self.total);
        if let Some((_, outcome, advice)) = first {
            let extent =
                if *chunks_in_file == Some(*chunks_read) { "in all" } else { "in the part that was read" };
            self.control.notify(format!("{outcome} ({lines} {extent}); {advice}."));
        }
    }
}
