//! One column of a DataFrame, in the pieces that Python holds it in.

use polars_arrow::array::{Array, PrimitiveArray};
use polars_arrow::datatypes::{ArrowDataType as Arrow, Field};

use crate::error::Result;
use crate::formats::arrow::{import, kql_type};
use crate::runtime::parallel;
use crate::types::{Column, Native, Type, Values, pack_bits};

pub struct Chunks {
    ty: Type,
    /// The row after each chunk's last.
    ends: Vec<usize>,
    pieces: Pieces,
}

enum Pieces {
    Arrays { field: Field, arrays: Vec<Box<dyn Array>>, has_sentinels: bool },
    Columns(Vec<Column>),
}

impl Chunks {
    /// Only the first `rows` will be asked for.
    pub fn of_arrays(
        field: Field,
        arrays: Vec<Box<dyn Array>>,
        has_sentinels: bool,
        rows: usize,
    ) -> Result<Chunks> {
        let ty = kql_type(&field)?;
        let ends = running_totals(arrays.iter().map(|array| array.len()));
        if !matches!(field.dtype.to_storage(), Arrow::Dictionary(..)) {
            return Ok(Chunks { ty, ends, pieces: Pieces::Arrays { field, arrays, has_sentinels } });
        }
        // Converted whole, so that the batches share the dictionary.
        let needed = arrays
            .iter()
            .zip(ends)
            .map(|(array, end)| array.sliced(0, array.len().saturating_sub(end.saturating_sub(rows))));
        let needed = needed.filter(|array| !array.is_empty()).collect();
        let columns = parallel::map(needed, |array| import(&field, array.as_ref()));
        Ok(Chunks::of_columns(ty, columns.into_iter().collect::<Result<_>>()?))
    }

    pub fn of_columns(ty: Type, columns: Vec<Column>) -> Chunks {
        Chunks { ty, ends: running_totals(columns.iter().map(Column::len)), pieces: Pieces::Columns(columns) }
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn rows(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    pub fn slice(&self, start: usize, rows: usize) -> Result<Column> {
        let (mut row, mut parts) = (start, Vec::new());
        while row < start + rows {
            let chunk = self.ends.partition_point(|end| *end <= row);
            let offset = row - chunk.checked_sub(1).map_or(0, |previous| self.ends[previous]);
            let length = self.ends[chunk].min(start + rows) - row;
            parts.push(match &self.pieces {
                Pieces::Columns(columns) => columns[chunk].slice(offset, length),
                Pieces::Arrays { field, arrays, has_sentinels } => {
                    let array = arrays[chunk].sliced(offset, length);
                    if *has_sentinels { import_numpy(field, array)? } else { import(field, array.as_ref())? }
                }
            });
            row += length;
        }
        Ok(Column::concat(self.ty, &parts))
    }
}

fn running_totals(lengths: impl Iterator<Item = usize>) -> Vec<usize> {
    let add = |total: &mut usize, length| {
        *total += length;
        Some(*total)
    };
    lengths.scan(0, add).collect()
}

/// NumPy has no nulls, so pandas writes NaN, or NaT, which is the least 64-bit integer.
fn import_numpy(field: &Field, mut array: Box<dyn Array>) -> Result<Column> {
    if matches!(field.dtype, Arrow::Timestamp(..) | Arrow::Duration(_))
        && let Some(counts) = array.as_any_mut().downcast_mut::<PrimitiveArray<i64>>()
    {
        mark_nulls(counts, |count| count == i64::MIN);
    }
    let column = import(field, array.as_ref())?;
    let Some(mut reals) = column.numbers::<f64>() else { return Ok(column) };
    mark_nulls(&mut reals, f64::is_nan);
    Ok(Column::new(Type::Real, Values::Real(reals)))
}

fn mark_nulls<T: Native>(array: &mut PrimitiveArray<T>, is_null: impl Fn(T) -> bool) {
    // Without a branch, so that the search is vectorised.
    if array.values().iter().fold(false, |found, value| found | is_null(*value)) {
        array.set_validity(Some(pack_bits(array.values(), |value| !is_null(value))));
    }
}

/// The column with its own copy of any numbers, as those are what NumPy can overwrite in place.
pub fn unshared(column: &Column) -> Column {
    fn copy<T: Native>(column: &Column) -> Column {
        let array = column.numbers::<T>().unwrap_or_default();
        Column::from_vec(column.ty(), array.values().as_slice().to_vec(), array.validity().cloned())
    }
    match &**column.values() {
        Values::Int(_) => copy::<i32>(column),
        Values::Long(_) => copy::<i64>(column),
        Values::Real(_) => copy::<f64>(column),
        _ => column.clone(),
    }
}
