//! Lines of a log that do not keep to its format. A scan counts them, and ends with a notice for each kind.

use std::collections::BTreeMap;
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
    pub fn count(&'static self, at: usize, strays: &mut Vec<Strays>) {
        match strays.iter_mut().find(|strays| std::ptr::eq(strays.treatment, self)) {
            Some(strays) => strays.count += 1,
            None => strays.push(Strays { at, count: 1, treatment: self }),
        }
    }
}

/// Gives its notices when it is dropped, since a scan may be stopped before the end of its file.
pub(super) struct Tally<'a> {
    control: &'a Control,
    total: Mutex<Total>,
}

#[derive(Default)]
struct Total {
    /// By their outcome.
    kinds: BTreeMap<&'static str, Kind>,
    chunks_read: usize,
    chunks_in_file: Option<usize>,
}

struct Kind {
    lines: usize,
    first_chunk: usize,
    /// The outcome, after the file and line of the first one.
    located: String,
    advice: &'static str,
}

impl<'a> Tally<'a> {
    pub fn new(control: &'a Control) -> Tally<'a> {
        Tally { control, total: Mutex::default() }
    }

    pub fn add(&self, chunk: &Chunk, strays: &[Strays], locate: impl Fn(Flaw) -> Error) {
        let mut total = lock(&self.total);
        total.chunks_read += 1;
        if chunk.is_last {
            total.chunks_in_file = Some(chunk.number + 1);
        }
        for &Strays { at, count, treatment: &Treatment { outcome, advice } } in strays {
            let none = Kind { lines: 0, first_chunk: usize::MAX, located: String::new(), advice };
            let kind = total.kinds.entry(outcome).or_insert(none);
            kind.lines += count;
            if chunk.number < kind.first_chunk {
                (kind.first_chunk, kind.located) =
                    (chunk.number, locate(Flaw::new(at, outcome)).message().into());
            }
        }
    }
}

impl Drop for Tally<'_> {
    fn drop(&mut self) {
        let Total { kinds, chunks_read, chunks_in_file } = &*lock(&self.total);
        let extent =
            if *chunks_in_file == Some(*chunks_read) { "in all" } else { "in the part that was read" };
        for Kind { lines, located, advice, .. } in kinds.values() {
            self.control.notify(format!("{located} ({lines} {extent}); {advice}."));
        }
    }
}
