//! Rows as Parquet and as Arrow IPC.

use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_ipc::CompressionType;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
use arrow_schema::{ArrowError, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::compute_leaves;
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::schema::types::ColumnPath;
use polars_arrow::array::{Array, BinaryArray};
use polars_arrow::datatypes::Field as ArrowField;

use super::Batches;
use crate::error::{Error, Result};
use crate::file::{folder_of, io_error};
use crate::formats::arrow::{ColumnExport, Destination, bridge, import};
use crate::runtime::Control;
use crate::runtime::parallel;
use crate::types::{Batch, Column, Field, Schema, Type, Values};

/// Batches are joined up to this many bytes, since tiny row groups are slow to read.
const GROUP_BYTES: usize = 16 << 20;

/// The rows of an export, after the Arrow type of each column is known.
pub(super) struct Prepared<'a> {
    path: &'a Path,
    exports: Vec<ColumnExport>,
    schema: SchemaRef,
    groups: Box<dyn Iterator<Item = Result<Batch>> + 'a>,
}

impl<'a> Prepared<'a> {
    /// Where the data decides a column's type, the rows wait in a temporary file beside `path`.
    pub fn new(
        path: &'a Path,
        schema: &'a Schema,
        batches: Batches<'a>,
        control: &'a Control,
    ) -> Result<Self> {
        let mut exports: Vec<_> =
            schema.iter().map(|field| ColumnExport::new(field, Destination::File)).collect();
        let mut groups: Box<dyn Iterator<Item = Result<Batch>>> = Box::new(grouped(schema, batches));
        if schema.types().any(ColumnExport::depends_on_data) {
            let mut observed = groups.inspect(|group| {
                let columns = group.iter().flat_map(Batch::columns);
                exports.iter_mut().zip(columns).for_each(|(export, column)| export.observe(column));
            });
            let spooled = spool(path, schema, &mut observed)?;
            drop(observed);
            groups = Box::new(spooled.map(|group| control.check().and(group)));
        }
        let schema =
            file_schema(exports.iter().map(ColumnExport::field)).map_err(|error| failure(path, &error))?;
        Ok(Prepared { path, exports, schema, groups })
    }

    pub fn write_parquet(self, out: &mut (dyn Write + Send), is_compressed: bool) -> Result<()> {
        let failed = |error: ParquetError| failure(self.path, &error);
        let codec = if is_compressed { Compression::ZSTD(ZstdLevel::default()) } else { Compression::SNAPPY };
        let plain = WriterProperties::builder().set_compression(codec).set_dictionary_enabled(false);
        let texts = self.schema.fields().iter().filter(|field| field.data_type().is_string());
        let properties = texts.fold(plain, |properties, field| {
            properties.set_column_dictionary_enabled(ColumnPath::new(vec![field.name().clone()]), true)
        });
        let (mut writer, factory) = ArrowWriter::try_new(out, self.schema.clone(), Some(properties.build()))
            .and_then(ArrowWriter::into_serialized_writer)
            .map_err(failed)?;
        for (number, group) in self.groups.enumerate() {
            let (group, encoders) = (group?, factory.create_column_writers(number).map_err(failed)?);
            let columns = self.exports.iter().zip(group.columns()).zip(self.schema.fields()).zip(encoders);
            let chunks = parallel::map(columns.collect(), |(((export, column), field), mut encoder)| {
                let leaves = compute_leaves(field, &bridge::array_for_file(export.array(column))?)?;
                leaves.iter().try_for_each(|leaf| encoder.write(leaf))?;
                encoder.close()
            });
            let mut row_group = writer.next_row_group().map_err(failed)?;
            chunks
                .into_iter()
                .try_for_each(|chunk| chunk?.append_to_row_group(&mut row_group))
                .map_err(failed)?;
            row_group.close().map_err(failed)?;
        }
        writer.close().map(drop).map_err(failed)
    }

    pub fn write_arrow(self, out: &mut dyn Write, is_compressed: bool) -> Result<()> {
        let failed = |error: ArrowError| failure(self.path, &error);
        let mut writer = IpcWriteOptions::default()
            .try_with_compression(is_compressed.then_some(CompressionType::LZ4_FRAME))
            .and_then(|options| FileWriter::try_new_with_options(out, &self.schema, options))
            .map_err(failed)?;
        for group in self.groups {
            let group = group?;
            let arrays =
                self.exports.iter().zip(group.columns()).map(|(export, column)| export.array(column));
            record_batch(&self.schema, group.rows(), arrays)
                .and_then(|batch| writer.write(&batch))
                .map_err(failed)?;
        }
        writer.finish().map_err(failed)
    }
}

fn file_schema(fields: impl Iterator<Item = ArrowField>) -> Result<SchemaRef, ArrowError> {
    let fields = fields.map(|field| bridge::field_for_file(&field)).collect::<Result<Vec<_>, _>>()?;
    Ok(Arc::new(arrow_schema::Schema::new(fields)))
}

fn record_batch(
    schema: &SchemaRef,
    rows: usize,
    arrays: impl Iterator<Item = Box<dyn Array>>,
) -> Result<RecordBatch, ArrowError> {
    let arrays = arrays.map(bridge::array_for_file).collect::<Result<_, _>>()?;
    RecordBatch::try_new_with_options(
        schema.clone(),
        arrays,
        &RecordBatchOptions::new().with_row_count(Some(rows)),
    )
}

fn grouped<'a>(schema: &'a Schema, batches: Batches<'a>) -> impl Iterator<Item = Result<Batch>> + 'a {
    std::iter::from_fn(move || {
        let (mut parts, mut bytes) = (Vec::new(), 0);
        while bytes < GROUP_BYTES {
            let batch = match batches.next() {
                Some(Ok(batch)) => batch.compact(),
                Some(Err(error)) => return Some(Err(error)),
                None => break,
            };
            bytes += batch.byte_size().max(8 * batch.rows() * schema.len());
            parts.push(batch);
        }
        (!parts.is_empty()).then(|| Ok(Batch::concat(schema, &parts)))
    })
}

/// Writes the columns as they lie in memory to a file without a name, and reads them back.
fn spool<'a>(
    path: &'a Path,
    schema: &'a Schema,
    groups: Batches,
) -> Result<impl Iterator<Item = Result<Batch>> + use<'a>> {
    let failed = move |error: ArrowError| failure(path, &error);
    let stored = |column: &Column| column.flatten().values().as_arrow().to_boxed();
    // Arrow IPC has no 128-bit integer, so decimals and guids wait as text.
    let waiting = |column: &Column| match column.ty() {
        Type::Decimal | Type::Guid => stored(&Column::from_values(Type::String, column.iter())),
        _ => stored(column),
    };
    let field = |field: &Field| {
        ArrowField::new((*field.name).into(), waiting(&Column::nulls(field.ty, 0)).dtype().clone(), true)
    };
    let fields: Vec<ArrowField> = schema.iter().map(field).collect();
    let layout = file_schema(fields.iter().cloned()).map_err(failed)?;
    let mut file = tempfile::tempfile_in(folder_of(path)).map_err(|error| failed(error.into()))?;
    let mut writer = StreamWriter::try_new(BufWriter::new(&mut file), &layout).map_err(failed)?;
    for group in groups {
        let group = group?;
        let batch = record_batch(&layout, group.rows(), group.columns().iter().map(waiting));
        batch.and_then(|batch| writer.write(&batch)).map_err(failed)?;
    }
    writer.finish().map_err(failed)?;
    drop(writer);
    file.rewind().map_err(|error| failed(error.into()))?;
    Ok(StreamReader::try_new(BufReader::new(file), None).map_err(failed)?.map(move |batch| {
        let batch = batch.map_err(failed)?;
        let columns = schema.types().zip(&fields).zip(batch.columns()).map(|((ty, field), array)| {
            let array =
                bridge::array_from_file(array).ok_or_else(|| Error::internal("a spooled column was lost"))?;
            Ok(match (ty, array.as_any().downcast_ref()) {
                (Type::Dynamic, Some(encoded)) => {
                    Column::new(ty, Values::Dynamic(BinaryArray::clone(encoded)))
                }
                (Type::Decimal | Type::Guid, _) => {
                    Column::from_values(ty, import(field, array.as_ref())?.iter())
                }
                _ => import(field, array.as_ref())?.retyped(ty),
            })
        });
        Ok(Batch::new(columns.collect::<Result<_>>()?, batch.num_rows()))
    }))
}

fn failure(path: &Path, error: &(dyn std::error::Error + 'static)) -> Error {
    let mut causes = std::iter::successors(Some(error), |error| error.source());
    match causes.find_map(|cause| cause.downcast_ref::<io::Error>()) {
        Some(error) => io_error("write", path.display(), error),
        None => Error::execution(format!("cannot write `{}`", path.display()))
            .hint("check that the disk has room"),
    }
}
