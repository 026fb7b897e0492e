//! `ipv4_lookup` and `ipv6_lookup`.

use super::Invocation;
use crate::error::{Error, Result};
use crate::functions::Version;
use crate::plan::{IpLookup, Op, Plan};
use crate::planner::Planner;
use crate::planner::names::Namer;
use crate::types::Type;

pub(super) fn plan(planner: &mut Planner, invocation: &Invocation, version: Version) -> Result<Plan> {
    let ([table, address, network], mut extras) = invocation.leading(invocation.positional())?;
    let (input, table) = (invocation.input()?, planner.table(table)?);
    let flag =
        extras.pop_if(|last| planner.argument_column(input, last).is_err() && planner.constant(last).is_ok());
    let keeps_unmatched = flag.map(|flag| invocation.flag(planner, flag)).transpose()?.unwrap_or(false);
    if let Some(extra) = extras.first().filter(|_| version == Version::V6) {
        return Err(invocation.misuse("has no parameter for this argument").at(extra.span));
    }

    let mut keys = [Vec::new(), Vec::new()];
    for (keys, (side, written)) in keys.iter_mut().zip([(input, address), (&table, network)]) {
        let (_, column) = planner.argument_column(side, written)?;
        if !matches!(column.ty, Type::String | Type::Dynamic | Type::Unknown) {
            return Err(invocation.misuse("needs addresses as strings").at(written.span));
        }
        keys.push(planner.cast(column, Type::String)?);
    }
    let mut merged = Vec::new();
    for extra in extras {
        let ((name, ours), (_, theirs)) =
            (planner.argument_column(input, extra)?, planner.argument_column(&table, extra)?);
        let ty = ours.ty.common(theirs.ty).ok_or_else(|| {
            Error::translation(format!("cannot compare {} with {}", ours.ty, theirs.ty)).at(extra.span)
        })?;
        keys[0].push(planner.cast(ours, ty)?);
        keys[1].push(planner.cast(theirs, ty)?);
        merged.push(name);
    }

    let schema = input.schema.iter().chain(table.schema.iter()).cloned().collect();
    let lookup = IpLookup { input: input.clone(), table: table.clone(), keys, version, keeps_unmatched };
    let joined = Plan::new(schema, Op::IpLookup(Box::new(lookup)));
    let (mut columns, mut namer) = (joined.columns(), Namer::beside(&joined.schema));
    let added = columns.split_off(input.schema.len()).into_iter().filter(|(name, _)| !merged.contains(name));
    let added = added.map(|(name, expr)| match input.schema.position(&name) {
        Some(_) => (namer.unique(Some(&name)), expr),
        None => (name, expr),
    });
    // Kusto's two plugins put the sides in opposite orders.
    let at = if version == Version::V4 { columns.len() } else { 0 };
    columns.splice(at..at, added);
    Ok(joined.project(columns))
}
