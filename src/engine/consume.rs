//! `consume`: computes every column of its input, keeps nothing, and yields nothing.

use crate::error::Result;
use crate::plan::Plan;
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::Schema;

pub struct Consume {
    input: Plan,
    no_columns: Schema,
}

impl Consume {
    pub fn plan(input: &Plan) -> Plan {
        Plan::operator(Consume { input: input.clone(), no_columns: Schema::default() }, &[input])
    }
}

impl Source for Consume {
    fn schema(&self) -> &Schema {
        &self.no_columns
    }

    fn scan<'a>(&'a self, _: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let rows = self.input.scan(&Demand::everything(&self.input.schema), control)?;
        rows.fold(control, || (), |(), _| Ok(()), |(), ()| Ok(()))?;
        Ok(Stream::of_batches([]))
    }
}
