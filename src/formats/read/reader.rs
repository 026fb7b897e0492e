//! What every format implements.

use super::evidence::Evidence;
use super::input::Input;
use super::options::ReadOptions;
use super::remembered::Chunks;
use super::targets::Targets;
use crate::error::Result;
use crate::runtime::Control;
use crate::source::Demand;
use crate::stream::Stream;
use crate::types::Schema;

/// The most that is read of an input to open it: enough for the header of the widest table.
pub(super) const HEAD_BYTES: usize = 1 << 20;

/// What a format is given to open one input.
#[derive(Clone)]
pub(super) struct Opening<'a> {
    pub input: Input,
    /// The start of its text.
    pub head: Vec<u8>,
    /// The columns, if the query declares them.
    pub declared: Option<&'a Schema>,
    pub options: &'a ReadOptions,
    pub control: &'a Control,
}

pub(super) type Opened = Result<Box<dyn Reader>>;

/// One input, open in its format. The defaults suit a format that declares its types.
pub(super) trait Reader: Send + Sync {
    fn label(&self) -> &str;

    /// Each column's name as written, and the evidence so far on its type.
    fn columns(&self) -> Vec<(String, Evidence)>;

    fn scan<'a>(&'a self, targets: Targets<'a>, demand: &Demand, control: &'a Control) -> Result<Stream<'a>>;

    /// As [`Source::is_cheap_to_scan`](crate::source::Source::is_cheap_to_scan).
    fn is_cheap_to_scan(&self) -> bool {
        false
    }

    /// Whether the file itself says what type each column has.
    fn declares_types(&self) -> bool {
        true
    }

    /// The names by which declared columns are matched, as far as its start shows. `None` if they go by position.
    fn keys(&self, _control: &Control) -> Result<Option<Vec<String>>> {
        Ok(Some(self.columns().into_iter().map(|(name, _)| name).collect()))
    }

    /// If it is delimited text, its delimiter and the names in its header.
    fn delimited(&self) -> Option<(u8, &[String])> {
        None
    }

    /// Gathers evidence that no scan has, from this much of the input.
    fn survey(&self, _reach: Reach, _control: &Control) -> Result<()> {
        Ok(())
    }

    /// Whether the evidence on every column is complete.
    fn is_surveyed(&self) -> bool {
        true
    }

    /// Whether, since this was last asked, a scan stopped at something that the start of the input did not show.
    fn has_stopped_scan(&self) -> bool {
        false
    }

    /// Has its scans keep their columns. `false` if it should not outlast its statement.
    fn remember(&mut self, _: Chunks) -> bool {
        false
    }

    /// Whether a survey has failed. What it left behind must not sway a later statement.
    fn has_failed(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub(super) enum Reach<'a> {
    Start,
    /// Every record, for these columns.
    Columns(&'a [bool]),
    Whole,
}
