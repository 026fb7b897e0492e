//! `sample-distinct`: the first few distinct rows, reading no further than it must.

use crate::error::Result;
use crate::keys::Groups;
use crate::plan::Plan;
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::{Batch, Schema};

pub struct FirstDistinct {
    pub input: Plan,
    pub count: usize,
}

impl Source for FirstDistinct {
    fn schema(&self) -> &Schema {
        &self.input.schema
    }

    fn scan<'a>(&'a self, _: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let mut seen = Groups::new(&self.schema().types().collect::<Vec<_>>());
        let mut batches = self.input.scan(&Demand::everything(self.schema()), control)?.batches(control);
        while seen.len() < self.count
            && let Some(batch) = batches.next().transpose()?
        {
            seen.assign(batch.columns(), batch.rows());
        }
        let rows = seen.len();
        let first = Batch::new(seen.into_keys(), rows).slice(0, rows.min(self.count));
        Ok(Stream::of_batches(first.split(control.batch_rows)))
    }
}
