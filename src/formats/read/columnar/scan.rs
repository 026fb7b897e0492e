//! What passes between a scan and the decoder of either format.

use std::collections::HashMap;

use arrow_array::ArrayRef;
use polars_arrow::datatypes::Field;

use crate::error::Result;
use crate::formats::read::input::Input;
use crate::runtime::Control;
use crate::source::Path;
use crate::stream::Emit;

type Deliver<'a> = dyn Fn(Decoded, Emit) -> Result<()> + Send + Sync + 'a;

/// What a scan asks of a format's reader.
pub(super) struct Scan<'a> {
    pub input: Input,
    /// The memory that holds a compressed input until the scan's last task has run.
    pub unpacked_bytes: usize,
    pub control: &'a Control,
    /// Positions among the stored columns, in rising order.
    pub wanted: Vec<usize>,
    /// Of those that are listed here, only these paths are read.
    pub paths: HashMap<usize, Vec<Path>>,
    pub deliver: Box<Deliver<'a>>,
}

/// Some rows of the wanted columns.
pub(super) struct Decoded<'d> {
    pub first_row: usize,
    pub rows: usize,
    pub fields: &'d [Field],
    pub arrays: &'d [ArrayRef],
}
