//! Parquet: the footer, and each row group as a task.

use std::cmp::Ordering;
use std::sync::Arc;

use ::parquet::file::metadata::{FooterTail, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use ::parquet::file::statistics::Statistics;
use arrow_array::RecordBatchReader;
use polars_arrow::array::{Array, PrimitiveArray};
use polars_arrow::datatypes::ArrowDataType as Arrow;

use super::parquet_schema::{self, ParquetColumn};
use super::scan::{Decoded, Scan};
use super::{pages, thrift};
use crate::error::{Error, Result};
use crate::formats::arrow::{bridge, import};
use crate::formats::read::input::guard::{Damaged, guarded, read_claimed, require};
use crate::formats::read::input::{Input, Stored};
use crate::runtime::Control;
use crate::source::Predicate;
use crate::stream::{Emit, Stream, Task};

const TAIL_BYTES: usize = 8;
/// Decoded, a footer takes about this many times its size.
const FOOTER_EXPANSION: usize = 16;
/// The decoder recurses over the schema, which may be as deep as it has elements.
const STACK_BYTES_PER_ELEMENT: usize = 8 << 10;
/// So that a damaged size in the footer cannot make a scan crawl.
const LEAST_BATCH_ROWS: usize = 16;

pub(super) struct ParquetFile {
    metadata: ParquetMetaData,
    columns: Vec<ParquetColumn>,
}

impl ParquetFile {
    pub fn open(input: &Input, control: &Control) -> Result<ParquetFile> {
        let stored = input.stored().map_err(|error| input.failed(&error))?;
        let Some(mut footer) = guarded(input, None, || read_footer(&stored))? else {
            return Err(Error::unsupported(format!("`{}` is encrypted", input.label))
                .hint("write it again without encryption"));
        };
        let stack =
            (guarded(input, None, || thrift::schema_elements(&footer))? + 64) * STACK_BYTES_PER_ELEMENT;
        control.ensure_room(footer.len() * FOOTER_EXPANSION + stack)?;
        let decode = || {
            let metadata = ParquetMetaDataReader::decode_metadata(&footer).or_else(|_| {
                thrift::hide_foreign_fields(&mut footer)?;
                ParquetMetaDataReader::decode_metadata(&footer)
            })?;
            require(metadata.row_groups().iter().all(has_sound_row_count))?;
            Ok(ParquetFile { columns: parquet_schema::columns(metadata.file_metadata())?, metadata })
        };
        guarded(input, None, || stacker::maybe_grow(stack, stack, decode))
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, Option<&arrow_schema::Field>)> {
        self.columns.iter().map(|column| (column.name(), column.field.as_ref()))
    }

    /// What the writer noted under a key.
    pub fn note(&self, key: &str) -> Option<&str> {
        let notes = self.metadata.file_metadata().key_value_metadata()?;
        notes.iter().find(|note| note.key == key)?.value.as_deref()
    }

    pub fn rows(&self) -> usize {
        self.metadata.row_groups().iter().map(rows_of).fold(0, usize::saturating_add)
    }

    /// The `predicates` are on stored columns.
    pub fn scan<'a>(
        &'a self,
        scan: Arc<Scan<'a>>,
        predicates: Vec<Predicate>,
        limit: Option<usize>,
    ) -> Result<Stream<'a>> {
        let numbered = self.metadata.row_groups().iter().scan(0usize, |next_row, group| {
            Some((std::mem::replace(next_row, next_row.saturating_add(rows_of(group))), group))
        });
        let needed = numbered.filter(move |(_, group)| {
            rows_of(group) > 0 && predicates.iter().all(|it| self.may_pass(group, it).unwrap_or(true))
        });
        Ok(Stream::new(needed.map(move |(first_row, group)| {
            let share = scan.unpacked_bytes / self.metadata.num_row_groups();
            let (scan, bytes) = (scan.clone(), self.decoded_bytes(group, &scan).saturating_add(share));
            let task = Task::new(move |emit| self.read_group(&scan, group, first_row, limit, emit));
            Ok(task.holding(bytes.min(u32::MAX as usize)))
        })))
    }

    fn read_group(
        &self,
        scan: &Scan,
        group: &RowGroupMetaData,
        first_row: usize,
        limit: Option<usize>,
        emit: Emit,
    ) -> Result<()> {
        let Scan { input, control, .. } = scan;
        let stored = input.stored().map_err(|error| input.failed(&error))?;
        let wanted_rows = rows_of(group).min(limit.unwrap_or(usize::MAX));
        let row_bytes = (self.decoded_bytes(group, scan) / rows_of(group)).max(1);
        let fitting_rows = (control.buffer_bytes() / row_bytes).max(LEAST_BATCH_ROWS);
        let batch_rows = fitting_rows.min(control.batch_rows).min(wanted_rows).max(1);
        let (mut fields, mut readers) = (Vec::new(), Vec::new());
        for (column, leaves) in self.read_by(scan) {
            guarded(input, Some(column.name()), || {
                let field = column.field_in(group).ok_or(Damaged)?;
                let reader =
                    pages::reader(&stored, &self.metadata, group, column, field, &leaves, batch_rows)?;
                fields.push(
                    bridge::field_from_file(reader.schema().fields().first().ok_or(Damaged)?)
                        .ok_or(Damaged)?,
                );
                readers.push(reader);
                Ok(())
            })?;
        }
        for start in (0..wanted_rows).step_by(batch_rows) {
            let rows = batch_rows.min(rows_of(group) - start);
            let arrays = readers.iter_mut().zip(&fields).map(|(reader, field)| {
                control.check()?;
                guarded(input, Some(&field.name), || {
                    let array = reader.next().ok_or(Damaged)??.columns().first().ok_or(Damaged)?.clone();
                    require(
                        array.len() == rows && (start + rows < rows_of(group) || reader.next().is_none()),
                    )?;
                    Ok(array)
                })
            });
            let arrays = &arrays.collect::<Result<Vec<_>>>()?;
            let first_row = first_row.saturating_add(start);
            (scan.deliver)(Decoded { first_row, rows, fields: &fields, arrays }, emit)?;
        }
        Ok(())
    }

    /// The columns that a scan reads, each with the leaves that it needs.
    fn read_by(&self, scan: &Scan) -> impl Iterator<Item = (&ParquetColumn, Vec<usize>)> {
        scan.wanted
            .iter()
            .map(|index| (&self.columns[*index], self.columns[*index].leaves_at(scan.paths.get(index))))
    }

    /// An estimate, from the footer's figures.
    fn decoded_bytes(&self, group: &RowGroupMetaData, scan: &Scan) -> usize {
        let chunks = (self.read_by(scan)).flat_map(|(column, leaves)| {
            leaves.into_iter().filter_map(|leaf| column.chunks(group).get(leaf))
        });
        let sizes = chunks
            .map(|chunk| chunk.uncompressed_size().saturating_add(chunk.num_values().saturating_mul(8)));
        sizes.map(|size| size.max(0) as usize).fold(0, usize::saturating_add)
    }

    /// Goes by the least and greatest value of a row group. Writers agree on those only for integers and times.
    fn may_pass(&self, group: &RowGroupMetaData, predicate: &Predicate) -> Option<bool> {
        let column = &self.columns[predicate.column];
        let field = bridge::field_from_file(column.field.as_ref()?)?;
        let extremes: Box<dyn Array> = match (column.chunks(group).first()?.statistics()?, &field.dtype) {
            (Statistics::Int32(it), Arrow::Int32 | Arrow::Date32) => {
                PrimitiveArray::from_slice([*it.min_opt()?, *it.max_opt()?]).boxed()
            }
            (Statistics::Int64(it), Arrow::Int64 | Arrow::Timestamp(..)) => {
                PrimitiveArray::from_slice([*it.min_opt()?, *it.max_opt()?]).boxed()
            }
            _ => return None,
        };
        let extremes = import(&field, extremes.as_ref()).ok()?;
        Some(predicate.may_pass(|comparison, value| {
            let order =
                |row| extremes.get(row).compare(value.value()).filter(|_| extremes.ty() == value.ty());
            let (Some(least), Some(greatest)) = (order(0), order(1)) else { return true };
            let possible = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
            possible.filter(|order| (least..=greatest).contains(order)).any(|order| comparison.holds(order))
        }))
    }
}

/// `None` if it is encrypted.
fn read_footer(stored: &Stored) -> Result<Option<Vec<u8>>, Damaged> {
    let end = stored.size().checked_sub(TAIL_BYTES as u64).ok_or(Damaged)?;
    let tail = FooterTail::try_from(&read_claimed(stored, end, TAIL_BYTES)?[..])?;
    let start = end.checked_sub(tail.metadata_length() as u64).ok_or(Damaged)?;
    (!tail.is_encrypted_footer()).then(|| read_claimed(stored, start, tail.metadata_length())).transpose()
}

fn rows_of(group: &RowGroupMetaData) -> usize {
    group.num_rows() as usize
}

/// `count` reads no column, so another figure must bear the number of rows out.
fn has_sound_row_count(group: &RowGroupMetaData) -> bool {
    let (repeated, flat): (Vec<_>, Vec<_>) =
        group.columns().iter().partition(|chunk| chunk.column_descr().max_rep_level() > 0);
    group.num_rows() >= 0
        && repeated.iter().all(|chunk| chunk.num_values() >= group.num_rows())
        && (flat.is_empty() || flat.iter().any(|chunk| chunk.num_values() == group.num_rows()))
}
