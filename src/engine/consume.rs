//! `consume`: computes every column of its input, keeps nothing, and yields nothing.

use crate::error::Result;
use crate::plan::Plan;
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::Stream;

pub fn open<'a>(input: &'a Plan, control: &'a Control) -> Result<Stream<'a>> {
    let rows = input.scan(&Demand::everything(&input.schema), control)?;
    rows.fold(control, || (), |(), _| Ok(()), |(), ()| Ok(()))?;
    Ok(Stream::of_batches([]))
}
