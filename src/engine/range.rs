//! `range`: evenly spaced values, made a batch at a time.

use crate::error::{Error, Result};
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::{Stream, Task};
use crate::types::{Batch, Column, Decimal, Field, Scalar, Schema, Type};

pub struct Range {
    schema: Schema,
    from: Scalar,
    step: Scalar,
    count: u64,
}

impl Range {
    /// The bounds have the field's type, and so has the step, except that a datetime steps by a timespan.
    pub fn new(field: Field, from: Scalar, to: &Scalar, step: Scalar) -> Result<Range> {
        let (first, last, stride) = (from.value(), to.value(), step.value());
        if stride.to_real().is_none_or(|stride| stride == 0.0 || stride.is_nan()) {
            return Err(Error::translation("the step of a range cannot be zero or null"));
        }
        let steps = || match field.ty {
            Type::Real => {
                // 0.3 / 0.1 is slightly under 3, and the range should still reach 0.3.
                let steps = (last.to_real()? - first.to_real()?) / stride.to_real()?;
                (steps >= 0.0).then_some((steps * (1.0 + 4.0 * f64::EPSILON)) as i128)
            }
            Type::Decimal => {
                let steps =
                    last.to_decimal()?.checked_sub(first.to_decimal()?)?.checked_div(stride.to_decimal()?)?;
                Some(steps.floor().to_f64() as i128)
            }
            _ => {
                let (distance, stride) =
                    (i128::from(last.to_long()?) - i128::from(first.to_long()?), stride.to_long()?);
                Some((distance * i128::from(stride.signum())).div_euclid(i128::from(stride).abs()))
            }
        };
        let count = steps().map_or(0, |steps| steps.saturating_add(1).clamp(0, i64::MAX.into()) as u64);
        Ok(Range { schema: vec![field].into(), from, step, count })
    }

    fn column(&self, positions: std::ops::Range<i64>) -> Option<Column> {
        let (ty, from, step) = (self.schema[0].ty, self.from.value(), self.step.value());
        Some(match ty {
            Type::Real => {
                let (from, step) = (from.to_real()?, step.to_real()?);
                Column::from_vec(ty, positions.map(|position| from + position as f64 * step).collect(), None)
            }
            Type::Decimal => {
                let (from, step) = (from.to_decimal()?, step.to_decimal()?);
                Column::from_values(
                    ty,
                    positions.map(|position| from.checked_add(step.checked_mul(Decimal::from(position))?)),
                )
            }
            _ => {
                let (from, step) = (from.to_long()?, step.to_long()?);
                Column::from_vec(
                    ty,
                    positions.map(|position| from.wrapping_add(position.wrapping_mul(step))).collect(),
                    None,
                )
            }
        })
    }
}

impl Source for Range {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let count = self.count.min(demand.limit.map_or(u64::MAX, |limit| limit as u64));
        let is_read = demand.columns[0];
        Ok(Stream::new((0..count).step_by(control.batch_rows).map(move |start| {
            Ok(Task::new(move |emit| {
                let rows = (count - start).min(control.batch_rows as u64) as usize;
                let column = is_read.then(|| self.column(start as i64..start as i64 + rows as i64)).flatten();
                control.count_rows_read(rows);
                emit(Batch::new(vec![column.unwrap_or_else(|| Column::nulls(self.schema[0].ty, rows))], rows))
            }))
        })))
    }
}
