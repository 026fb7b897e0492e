//! Gives rows the columns of their table that they lack.

use super::Target;
use crate::plan::{Expr, Op, Plan};
use crate::planner::build::NamedExpr;
use crate::types::{Field, Scalar, Schema, Type};
use crate::workspace::TIME_COLUMNS;

/// The keys of a mapping's column of this name fill the table's other columns.
const UNPACK: &str = "Unpack";
/// Nearly every table has these, so they do not show which one a file came from.
pub(super) const STANDARD_COLUMNS: [&str; 6] =
    ["TimeGenerated", "Timestamp", "TenantId", "Type", "SourceSystem", "_ResourceId"];
/// In a shipped table, these get values even if the rows lack them.
pub(super) const IMPLIED_COLUMNS: [&str; 3] = [TIME_COLUMNS[0], TIME_COLUMNS[1], "Type"];

/// The table's columns in their order, and then the others.
pub(super) fn completed(rows: &Plan, table: &Schema, target: &Target) -> Plan {
    let is_shipped = target.is_shipped;
    let time = TIME_COLUMNS.iter().find_map(|name| rows.schema.position(name)).map(|at| rows.column(at));
    let column = |field: &Field| match (rows.schema.position(&field.name), &time) {
        (Some(position), _) => (field.name.clone(), rows.column(position)),
        (None, _) if is_shipped && &*field.name == "Type" && field.ty == Type::String => {
            (field.name.clone(), Expr::constant(Scalar::of(&target.name)))
        }
        // Defender's exports have one of the two, and its tables in Sentinel have both.
        (None, Some(time)) if is_shipped && TIME_COLUMNS.contains(&&*field.name) && time.ty == field.ty => {
            (field.name.clone(), time.clone())
        }
        _ => empty(field),
    };
    let others = rows.columns().into_iter().filter(|(name, _)| table.position(name).is_none());
    rows.project(table.iter().map(column).chain(others).collect())
}

pub(super) fn absent<'s>(wanted: &'s Schema, rows: &Plan) -> impl Iterator<Item = &'s Field> {
    wanted.iter().filter(|field| rows.schema.position(&field.name).is_none())
}

pub(super) fn empty(field: &Field) -> NamedExpr {
    (field.name.clone(), Expr::null(field.ty))
}

pub(super) fn unpacked(rows: &Plan, table: &Schema) -> Plan {
    let Some(bags) = rows.schema.position(UNPACK).filter(|&at| rows.schema[at].ty == Type::Dynamic) else {
        return rows.clone();
    };
    let added: Vec<&Field> =
        absent(table, rows).filter(|field| !STANDARD_COLUMNS.contains(&&*field.name)).collect();
    let keys = added.iter().map(|field| (*field.name).into()).collect();
    let schema = rows.schema.iter().chain(added).cloned().collect();
    let all = Plan::new(schema, Op::Unpack { input: rows.clone(), bags, keys, is_loose: true });
    all.select((0..all.schema.len()).filter(|&position| position != bags))
}
