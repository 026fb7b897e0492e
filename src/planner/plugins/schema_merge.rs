//! `schema_merge`: one schema from the rows of several `getschema`.

use indexmap::IndexMap;

use super::Invocation;
use crate::engine::Transform;
use crate::error::Result;
use crate::plan::Plan;
use crate::planner::Planner;
use crate::types::{Batch, Scalar, Schema, Table, Type};

/// A column's position and its type, or why it has none.
type Merged = (i64, std::result::Result<Type, &'static str>);

pub(super) fn plan(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let ([flag], input) = (invocation.arguments(["PreserveOrder"])?, invocation.input()?);
    let keeps_order = flag.map(|flag| invocation.flag(planner, flag)).transpose()?.unwrap_or(true);
    let read = ["ColumnName", "ColumnOrdinal", "ColumnType"].map(|name| input.schema.position(name));
    let read: Option<Vec<usize>> = read.into_iter().collect();
    let input =
        input.select(read.ok_or_else(|| invocation.misuse("needs the columns that `getschema` gives"))?);
    let schema = Schema::of(&[
        ("ColumnName", Type::String),
        ("ColumnOrdinal", Type::Long),
        ("DataType", Type::String),
        ("ColumnType", Type::String),
    ]);
    Ok(Transform::plan("schema_merge", schema.clone(), &[&input], move |inputs, _| {
        let row = |(position, (name, (ordinal, ty))): (usize, (&str, Merged))| {
            let (ordinal, dotnet_name, ty) = match ty {
                Ok(ty) => (
                    if keeps_order { ordinal } else { position as i64 },
                    ty.dotnet_name().into(),
                    ty.name().into(),
                ),
                Err(why) => (-1, format!("ERROR(unknown CSL type:ERROR({why}))"), format!("ERROR({why})")),
            };
            vec![Scalar::of(name), Scalar::of(ordinal), Scalar::of(dotnet_name), Scalar::of(ty)]
        };
        let rows: Vec<_> = merge(&inputs[0], keeps_order).into_iter().enumerate().map(row).collect();
        Ok(Table::from_rows(schema.clone(), &rows).to_batch())
    }))
}

/// In order of the greatest position that each column has anywhere.
fn merge(rows: &Batch, keeps_order: bool) -> IndexMap<&str, Merged> {
    let mut columns: IndexMap<&str, Merged> = IndexMap::new();
    for row in 0..rows.rows() {
        let [name, ordinal, ty] = [0, 1, 2].map(|column| rows.columns()[column].get(row));
        let (ordinal, ty) =
            (ordinal.to_long().unwrap_or(-1), Type::from_name(ty.as_str()).ok_or("unknown type"));
        let (known_ordinal, known) = columns.entry(name.as_str()).or_insert((ordinal, ty));
        *known = known.and_then(|known| match ty? {
            _ if keeps_order && ordinal != *known_ordinal => Err("columns are out of order"),
            ty if ty == known => Ok(ty),
            ty => {
                known.common(ty).filter(|_| ty.is_number() && known.is_number()).ok_or("incompatible types")
            }
        });
        *known_ordinal = ordinal.max(*known_ordinal);
    }
    columns.sort_by_key(|_, (ordinal, _)| *ordinal);
    columns
}
