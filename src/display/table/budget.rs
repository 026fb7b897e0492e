//! How much of each long value a table has room for.

use super::{LINE_CHARS, Shown};
use crate::display::words::{Excerpt, counted, grouped};
use crate::types::Value;

/// The values on show share this many characters, so that a notebook stays small.
const TABLE_CHARS: usize = 1_000_000;

pub(super) struct Budget {
    /// The length at which a value is cut.
    pub cell_chars: usize,
    cut_values: usize,
}

impl Budget {
    /// Max-min fair: the short values are whole, and the longest share what those leave.
    pub fn share(shown: &Shown) -> Budget {
        let mut lengths = lengths(shown);
        lengths.sort_unstable();
        let mut left = TABLE_CHARS;
        for (index, &length) in lengths.iter().enumerate() {
            let rest = lengths.len() - index;
            let cell_chars = (left / rest).max(LINE_CHARS);
            if length > cell_chars {
                return Budget { cell_chars, cut_values: rest };
            }
            left = left.saturating_sub(length);
        }
        Budget { cell_chars: TABLE_CHARS, cut_values: 0 }
    }

    pub fn advice(&self) -> Option<String> {
        (self.cut_values > 0).then(|| {
            format!(
                "{} cut at {} characters. To see more, ask for fewer rows or columns, or `.export` them to a file.",
                counted(self.cut_values, "value") + if self.cut_values == 1 { " is" } else { " are" },
                grouped(self.cell_chars)
            )
        })
    }
}

/// The lengths of the text and JSON values, each measured only far enough to know that it must be cut.
fn lengths(shown: &Shown) -> Vec<usize> {
    let can_be_long = |value: &Value| matches!(value, Value::String(_) | Value::Array(_) | Value::Bag(_));
    let values = Vec::from_iter(shown.rows().flatten().filter(can_be_long));
    let mut lengths = vec![usize::MAX; values.len()];
    let (mut measured, mut most) = (0, (TABLE_CHARS / values.len().max(1)).max(LINE_CHARS));
    loop {
        for (length, &value) in lengths.iter_mut().zip(&values).filter(|(length, _)| **length > measured) {
            *length = Excerpt::of(value, most).text.chars().count();
        }
        if lengths.iter().sum::<usize>() > TABLE_CHARS || lengths.iter().all(|&length| length <= most) {
            return lengths;
        }
        (measured, most) = (most, 2 * most);
    }
}
