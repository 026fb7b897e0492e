//! Appends each row's ingestion time, as its table recorded it.

use crate::error::Result;
use crate::plan::{Op, Plan};
use crate::runtime::Control;
use crate::source::{Demand, Source, with_ingestion_time};
use crate::stream::Stream;

pub fn open<'a>(
    input: &'a Plan,
    notifies: bool,
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let time = input.schema.len();
    let mut upstream = demand.clone();
    let is_wanted = upstream.columns.pop() == Some(true);
    upstream.predicates.retain(|predicate| predicate.column != time);
    upstream.alternatives.retain(|any| any.iter().all(|predicate| predicate.column != time));
    let table = if let Op::Scan { name, .. } = &input.op { name.as_ref() } else { None };
    upstream.ingestion_time = is_wanted && table.is_some();
    let notice = match table {
        Some(table) => format!(
            "`ingestion_time()` is null for rows of `{table}` that have no record of when they were stored; use a \
             datetime column instead, or store them anew with `.set-or-replace`."
        ),
        None => "`ingestion_time()` is null for rows that come from no table, or from an operator such as \
                 `summarize` or `mv-expand`; put it in a column with `extend` before that."
            .into(),
    };
    Ok(input.scan(&upstream, control)?.map(move |batch| {
        let batch = with_ingestion_time(batch, &input.schema);
        if notifies && is_wanted && batch.columns()[time].validity().is_some_and(|it| it.unset_bits() > 0) {
            control.notify(notice.clone());
        }
        Ok(batch)
    }))
}
