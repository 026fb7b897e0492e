//! Kernels over numbers, as loops that the compiler can vectorise. Datetimes and timespans are `i64`
//! ticks here. A null argument gives null, and so does `None`.

use std::sync::Arc;

use polars_arrow::array::PrimitiveArray;
use polars_arrow::bitmap::Bitmap;
use polars_arrow::compute::utils::combine_validities_and;

use super::{Body, columns, write};
use crate::error::{Error, Result};
use crate::types::{Column, ColumnBuilder, Native, Type, Value, vectorized};

/// The rows of a column that a signature has promised to lie in memory as `T`.
pub fn numbers<T: Native>(column: &Column) -> Result<PrimitiveArray<T>> {
    column.numbers().ok_or_else(|| Error::internal(format!("a kernel cannot read {}", column.ty())))
}

/// The value of a constant column, unless it is null.
pub fn constant<T: Native>(column: &Column) -> Option<T> {
    column.is_constant().then(|| T::array(column.values())?.iter().next()?.copied())?
}

pub fn unary<A: Native, R: Native>(operation: impl Fn(A) -> Option<R> + Send + Sync + 'static) -> Body {
    let operation = Arc::new(operation);
    let shared = operation.clone();
    let row = write(move |out: &mut ColumnBuilder, a: Value| {
        out.push(A::of(a).and_then(&*shared).map(|it| it.typed(out.ty())))
    });
    columns(move |arguments, context| map(&arguments[0], context.ty, &*operation)).or_by_row(row)
}

pub fn binary<A: Native, B: Native, R: Native>(
    operation: impl Fn(A, B) -> Option<R> + Send + Sync + 'static,
) -> Body {
    let operation = Arc::new(operation);
    let shared = operation.clone();
    let row = write(move |out: &mut ColumnBuilder, a: Value, b: Value| {
        out.push(A::of(a).zip(B::of(b)).and_then(|(a, b)| shared(a, b)).map(|it| it.typed(out.ty())));
    });
    columns(move |arguments, context| {
        let (left, right) = (&arguments[0], &arguments[1]);
        if let Some(b) = constant(right) {
            return map(left, context.ty, |a| operation(a, b));
        }
        if let Some(a) = constant(left) {
            return map(right, context.ty, |b| operation(a, b));
        }
        let (left, right) = (numbers::<A>(left)?, numbers::<B>(right)?);
        let results = left.values().iter().zip(right.values().iter()).map(|(&a, &b)| operation(a, b));
        Ok(finish(results, combine_validities_and(left.validity(), right.validity()), context.ty))
    })
    .or_by_row(row)
}

pub fn map<A: Native, R: Native>(
    column: &Column,
    ty: Type,
    operation: impl Fn(A) -> Option<R>,
) -> Result<Column> {
    let array = numbers::<A>(column)?;
    Ok(finish(array.values().iter().map(|&a| operation(a)), array.validity().cloned(), ty))
}

/// Failures are rare, so they are found by a second pass that usually does not happen.
#[inline]
fn finish<R: Native>(
    results: impl Iterator<Item = Option<R>> + Clone,
    validity: Option<Bitmap>,
    ty: Type,
) -> Column {
    let mut values = vec![R::default(); results.size_hint().0];
    let any_failed = vectorized(
        #[inline(always)]
        || {
            let mut any_failed = false;
            for (value, result) in values.iter_mut().zip(results.clone()) {
                any_failed |= result.is_none();
                *value = result.unwrap_or_default();
            }
            any_failed
        },
    );
    let succeeded = any_failed.then(|| results.map(|result| result.is_some()).collect::<Bitmap>());
    Column::from_vec(ty, values, combine_validities_and(validity.as_ref(), succeeded.as_ref()))
}
