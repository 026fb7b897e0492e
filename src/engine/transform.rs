//! An operator that is a function of its inputs' whole contents, as most plugins are.

use std::sync::Arc;

use super::gather;
use crate::error::Result;
use crate::plan::{Op, Plan, TableFunction};
use crate::runtime::Control;
use crate::source::Demand;
use crate::stream::Stream;
use crate::types::{Batch, Schema};

/// Large rows, such as series, go in short batches, so that what follows still uses every core.
const BATCH_BYTES: usize = 2 << 20;

pub struct Transform;

impl Transform {
    /// `function` gets every column of each input as one batch, so project the inputs to what it reads.
    pub fn plan(
        name: &'static str,
        schema: Schema,
        inputs: &[&Plan],
        function: impl Fn(&[Batch], &Control) -> Result<Batch> + Send + Sync + 'static,
    ) -> Plan {
        Plan::new(
            schema,
            Op::Transform {
                name,
                inputs: inputs.iter().copied().cloned().collect(),
                function: Arc::new(function),
            },
        )
    }
}

pub fn open<'a>(inputs: &[Plan], function: &TableFunction, control: &'a Control) -> Result<Stream<'a>> {
    let inputs = inputs.iter().map(|input| gather(input, &Demand::everything(&input.schema), control));
    let output = function(&inputs.collect::<Result<Vec<_>>>()?, control)?;
    let row_bytes = output.byte_size() / output.rows().max(1);
    let rows = (BATCH_BYTES / row_bytes.max(1)).clamp(1, control.batch_rows);
    Ok(Stream::of_batches(output.split(rows)))
}
