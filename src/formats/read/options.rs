//! What the user says about a file.

use chrono_tz::Tz;
use encoding_rs::Encoding;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// A format's first name.
    pub(super) format: Option<&'static str>,
    pub(super) delimiter: Option<u8>,
    pub(super) header: Option<bool>,
    pub(super) quoted: Option<bool>,
    pub(super) encoding: Option<&'static Encoding>,
    pub(super) day_first: Option<bool>,
    pub(super) timezone: Option<Tz>,
    pub(super) decimal_comma: Option<bool>,
    /// Lines above a delimited table.
    pub(super) skip: Option<usize>,
    /// Of a workbook.
    pub(super) sheet: Option<String>,
    /// The year of a log's first line, where its lines have none.
    pub(super) year: Option<i32>,
    /// Those of the table that the file is read as, and of its mappings. They decide whether to split a log's lines.
    pub expected_columns: Vec<String>,
    /// The columns that stay as written.
    pub text: Vec<String>,
    /// The table that the files are read as.
    pub schema: Option<String>,
    /// The name of a column for each row's file.
    pub source_column: Option<String>,
    pub(super) defaults: Defaults,
}

/// A session's answers to what a file leaves open. A file's own evidence comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Defaults {
    pub day_first: Option<bool>,
    pub decimal_comma: Option<bool>,
    pub timezone: Option<Tz>,
}

impl ReadOptions {
    /// The zone of times that are written without one.
    pub(super) fn zone(&self) -> Option<Tz> {
        self.timezone.or(self.defaults.timezone)
    }
}
