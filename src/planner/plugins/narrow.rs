//! `narrow`: a row for each cell.

use super::Invocation;
use crate::engine::Transform;
use crate::error::Result;
use crate::plan::Plan;
use crate::planner::Planner;
use crate::types::{Batch, Column, ColumnBuilder, Schema, Type};

pub(super) fn plan(_: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let ([], input) = (invocation.arguments([])?, invocation.input()?);
    let schema = Schema::of(&[("Row", Type::Long), ("Column", Type::String), ("Value", Type::String)]);
    let names = Column::from_values(Type::String, input.schema.names());
    Ok(Transform::plan("narrow", schema, &[input], move |inputs, control| {
        let (table, width) = (&inputs[0], names.len());
        let cells = table.rows() * width;
        control.ensure_room(cells * 24 + table.byte_size())?;
        let mut values = ColumnBuilder::with_capacity(Type::String, cells);
        for row in 0..table.rows() {
            control.ensure_room(values.heap_bytes())?;
            for column in table.columns() {
                match column.get(row) {
                    value if value.is_null() && column.ty() != Type::String => values.push("[null]"),
                    value => values.push(value),
                }
            }
        }
        let rows = Column::from_values(Type::Long, (0..cells).map(|cell| cell / width));
        let columns = names.coded((0..cells).map(|cell| (cell % width) as u32).collect(), true);
        Ok(Batch::new(vec![rows, columns, values.finish()], cells))
    }))
}
