//! `in`, `has_any` and their kin, where each row has an array of its own.

use super::evaluate;
use crate::error::Result;
use crate::plan::Expr;
use crate::runtime::{BATCH_ROWS, Control};
use crate::types::{Batch, Column, ColumnBuilder, Type, Value};

pub struct ItemTest {
    /// Over two columns: the value, and one item.
    pub test: Expr,
    pub needs_all: bool,
    pub skips_nulls: bool,
}

impl ItemTest {
    /// Joins the tests of each row's items with `or`, or with `and`.
    pub fn run(&self, values: &Column, arrays: &Column, control: &Control) -> Result<Column> {
        let settling = Some(!self.needs_all);
        let mut verdicts = vec![Some(self.needs_all); values.len()];
        let mut rows = arrays.iter().zip(0u32..).peekable();
        // Rows may share one long array, so only a batch of items is spelt out at a time.
        while rows.peek().is_some() {
            control.check()?;
            let (mut items, mut owners) = (ColumnBuilder::new(Type::Dynamic), Vec::new());
            while let Some((array, row)) = rows.next_if(|_| owners.len() < BATCH_ROWS) {
                each_item(array, &mut |item| {
                    if !(self.skips_nulls && item.is_null()) {
                        items.push(item);
                        owners.push(row);
                    }
                });
            }
            let owners = owners.into();
            let pairs = Batch::new(vec![values.take(&owners), items.finish()], owners.len());
            for (verdict, &row) in evaluate(&self.test, &pairs, control)?.iter().zip(owners.iter()) {
                let (verdict, so_far) = (verdict.as_bool(), &mut verdicts[row as usize]);
                if *so_far != settling && verdict != Some(self.needs_all) {
                    *so_far = verdict;
                }
            }
        }
        Ok(Column::from_values(Type::Bool, verdicts))
    }
}

/// Visits the items of an array, and of the arrays in it. Any other value is its own only item.
pub fn each_item(value: Value, visit: &mut impl FnMut(Value)) {
    match value {
        Value::Array(array) => array.iter().for_each(|item| each_item(item, visit)),
        _ => visit(value),
    }
}
