//! Packs incoming batches into extents, and merges them with the small extents that earlier appends left.

use std::collections::VecDeque;
use std::sync::Arc;

use polars_arrow::array::BinaryArray;
use polars_arrow::bitmap::{Bitmap, BitmapBuilder};

use super::blob::variable_column;
use super::cache::extent_bytes;
use super::dictionary::{Coder, Shelf};
use super::manifest::{Data, Extent, Ingested, Manifest, Part, Range, TermIndex};
use super::shred::shred;
use super::table::OpenTable;
use super::terms;
use crate::error::{Error, Result};
use crate::runtime::parallel;
use crate::runtime::{BATCH_ROWS, Control};
use crate::types::{Batch, Column, Native, Schema, Type, Values};

/// An earlier extent is rewritten once the rows after it are this fraction of its own. So each row is
/// rewritten a logarithmic number of times, and only a few small extents are ever left.
const MERGE_RATIO: usize = 4;
/// Below this many cells, waking the workers costs more than the work.
const PARALLEL_CELLS: usize = 16_384;
/// Fewer rows are searched as quickly as their term index is read.
const LEAST_INDEXED_ROWS: usize = 1024;

pub struct Packer<'a> {
    schema: &'a Schema,
    shelf: Shelf<'a>,
    /// The table that is appended to, until its small extents have been merged.
    earlier: Option<&'a OpenTable>,
    extents: Vec<Extent>,
    coders: Vec<Coder>,
    pending: VecDeque<Batch>,
    pending_rows: usize,
    pending_bytes: usize,
    extent_rows: usize,
}

impl<'a> Packer<'a> {
    pub fn new(
        schema: &'a Schema,
        earlier: Option<&'a OpenTable>,
        shelf: Shelf<'a>,
        control: &Control,
    ) -> Packer<'a> {
        let manifest =
            earlier.map_or_else(|| Manifest::empty(schema.len()), |earlier| earlier.table.manifest.clone());
        let strings = schema.types().filter(|ty| *ty == Type::String).count();
        let dictionary_bytes = (crate::runtime::memory::limit() / 32 / strings.max(1)).min(32 << 20);
        Packer {
            schema,
            shelf,
            earlier,
            extents: manifest.extents,
            coders: manifest
                .dictionaries
                .into_iter()
                .map(|known| Coder::new(known, dictionary_bytes))
                .collect(),
            pending: VecDeque::new(),
            pending_rows: 0,
            pending_bytes: 0,
            extent_rows: control.batch_rows.min(BATCH_ROWS),
        }
    }

    /// The batch has the table's columns, and then its rows' ingestion times.
    pub fn push(&mut self, mut batch: Batch) -> Result<()> {
        if batch.rows() < self.extent_rows / 16 {
            // What a filter left of a batch would keep all of it alive while more rows are awaited.
            let own = |column: &Column| {
                if column.is_constant() {
                    Ok(column.clone())
                } else {
                    copy(column.ty(), std::slice::from_ref(column))
                }
            };
            batch = Batch::new(batch.columns().iter().map(own).collect::<Result<_>>()?, batch.rows());
        }
        self.count(&batch);
        self.pending.push_back(batch);
        while self.is_full() {
            self.pack_extent()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Manifest> {
        while !self.pending.is_empty() {
            self.pack_extent()?;
        }
        let shelf = self.shelf;
        let dictionaries = self.coders.into_iter().map(|coder| coder.finish(shelf)).collect::<Result<_>>()?;
        Ok(Manifest { extents: self.extents, dictionaries, is_current: true })
    }

    fn count(&mut self, batch: &Batch) {
        self.pending_rows += batch.rows();
        self.pending_bytes += size(batch);
    }

    fn is_full(&self) -> bool {
        self.pending_rows >= self.extent_rows || self.pending_bytes >= extent_bytes()
    }

    fn merge_with(&mut self, earlier: &OpenTable) -> Result<()> {
        while let Some(last) = self.extents.last()
            && last.rows < self.extent_rows
            && last.bytes < extent_bytes() / 2
            && last.rows <= MERGE_RATIO * self.pending_rows
        {
            self.extents.pop();
            let batch = earlier.extent(self.extents.len())?;
            self.count(&batch);
            self.pending.push_front(batch);
        }
        let is_full = self.is_full();
        for (column, coder) in self.coders.iter_mut().enumerate() {
            coder.resume(self.pending_rows, is_full, |index| earlier.dictionary(column, index));
        }
        Ok(())
    }

    /// Takes as many pending rows as one extent holds.
    fn take_rows(&mut self) -> Vec<Batch> {
        let (mut taken, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < self.extent_rows
            && bytes < extent_bytes()
            && let Some(mut batch) = self.pending.pop_front()
        {
            let row_bytes = size(&batch).div_ceil(batch.rows()).max(1);
            let room = (self.extent_rows - rows).min((extent_bytes() - bytes).div_ceil(row_bytes));
            if room < batch.rows() {
                self.pending.push_front(batch.slice(room, batch.rows() - room));
                batch = batch.slice(0, room);
            }
            rows += batch.rows();
            bytes += row_bytes * batch.rows();
            taken.push(batch);
        }
        self.pending_rows -= rows;
        self.pending_bytes = self.pending.iter().map(size).sum();
        taken
    }

    fn pack_extent(&mut self) -> Result<()> {
        if let Some(earlier) = self.earlier.take() {
            self.merge_with(earlier)?;
        }
        let is_full = self.is_full();
        let batches = self.take_rows();
        let rows = batches.iter().map(Batch::rows).sum();
        let (schema, shelf) = (self.schema, self.shelf);
        let pack = |(index, coder): (usize, &mut Coder)| {
            let parts: Vec<Column> = batches.iter().map(|batch| batch.columns()[index].clone()).collect();
            pack_part(schema[index].ty, &parts, coder, is_full, shelf)
        };
        let coders = self.coders.iter_mut().enumerate();
        let parts = if rows * schema.len() < PARALLEL_CELLS {
            coders.map(pack).collect()
        } else {
            parallel::map(coders.collect(), pack)
        };
        let parts = parts.into_iter().collect::<Result<_>>()?;
        let times = Vec::from_iter(batches.iter().map(|batch| batch.columns()[schema.len()].clone()));
        let ingested = pack_times(&times, shelf)?;
        self.extents.push(Extent { rows, bytes: batches.iter().map(size).sum(), parts, ingested });
        Ok(())
    }
}

/// The bytes that the rows take once each has its own copy of its values.
fn size(batch: &Batch) -> usize {
    let flat_size = |column: &Column| match column.validity() {
        Some(validity) if validity.set_bits() == 0 => 0,
        _ => match (&**column.values(), column.layout()) {
            (_, crate::types::Layout::Flat) => column.byte_size(),
            (values, _) => values.byte_size().div_ceil(values.len().max(1)).saturating_mul(column.len()),
        },
    };
    // Ingestion times seldom take any room.
    batch.columns().iter().rev().skip(1).map(flat_size).sum()
}

fn pack_times(parts: &[Column], shelf: Shelf) -> Result<Ingested> {
    let mut times = parts.iter().flat_map(|part| {
        let differing = if part.is_constant() { 1 } else { part.len() };
        part.iter().take(differing).map(|time| time.to_long())
    });
    let first = times.next().flatten();
    Ok(match times.all(|time| time == first) {
        true => first.map_or(Ingested::Unknown, Ingested::At),
        false => Ingested::Each(shelf(copy(Type::Datetime, parts)?)),
    })
}

fn pack_part(ty: Type, parts: &[Column], coder: &mut Coder, is_full: bool, shelf: Shelf) -> Result<Part> {
    if parts.iter().all(|part| part.validity().is_some_and(|validity| validity.set_bits() == 0)) {
        return Ok(Part::NULLS);
    }
    let range = parts.iter().map(Range::of).fold(Range::EMPTY, Range::with);
    let coded = if ty == Type::String { coder.code(parts, is_full, shelf)? } else { None };
    let (column, dictionary) = match coded {
        Some((codes, dictionary)) => (codes, Some(dictionary)),
        None => (shred(copy(ty, parts)?), None),
    };
    let is_worth_indexing =
        matches!(ty, Type::String | Type::Dynamic) && (is_full || column.len() >= LEAST_INDEXED_ROWS);
    let data = shelf(column.clone());
    let terms = match data {
        _ if !is_worth_indexing => TermIndex::Absent,
        Data::Held(_) => TermIndex::Deferred(Arc::default()),
        _ => {
            let index =
                terms::index(if dictionary.is_some() { parts } else { std::slice::from_ref(&column) });
            TermIndex::Stored(shelf(index.clone()), index.len())
        }
    };
    Ok(Part { data, dictionary, range, terms })
}

/// Joins parts into a flat column that shares no memory with them: they may be slices of something far
/// larger, or a DataFrame that its owner goes on to change.
fn copy(ty: Type, parts: &[Column]) -> Result<Column> {
    let parts: Vec<Column> = parts.iter().map(Column::flatten).collect();
    let validity = parts.iter().any(|part| part.values().validity().is_some()).then(|| {
        join_bits(
            parts
                .iter()
                .map(|part| part.validity().unwrap_or_else(|| Bitmap::new_with_value(true, part.len()))),
        )
    });
    let column = match ty {
        Type::Bool => Some(Column::from_bits(join_bits(parts.iter().map(Column::truth)), validity)),
        Type::Int => join_numbers::<i32>(ty, &parts, validity),
        Type::Long | Type::Datetime | Type::Timespan => join_numbers::<i64>(ty, &parts, validity),
        Type::Real => join_numbers::<f64>(ty, &parts, validity),
        Type::Decimal | Type::Guid => join_numbers::<i128>(ty, &parts, validity),
        Type::String | Type::Dynamic | Type::Unknown => join_bytes(ty, &parts, validity),
    };
    column.ok_or_else(|| Error::internal(format!("a {ty} column holds another type")))
}

fn join_bits(parts: impl Iterator<Item = Bitmap>) -> Bitmap {
    let mut joined = BitmapBuilder::new();
    parts.for_each(|part| joined.extend_from_bitmap(&part));
    joined.freeze()
}

fn join_numbers<T: Native>(ty: Type, parts: &[Column], validity: Option<Bitmap>) -> Option<Column> {
    let slices = parts.iter().map(|part| Some(T::array(part.values())?.values().as_slice()));
    Some(Column::from_vec(ty, slices.collect::<Option<Vec<_>>>()?.concat(), validity))
}

fn join_bytes(ty: Type, parts: &[Column], validity: Option<Bitmap>) -> Option<Column> {
    let binary = |part: &Column| match &**part.values() {
        Values::Text(array) => Some(array.to_binary()),
        values => values.encoded().cloned(),
    };
    let arrays: Vec<BinaryArray<i64>> = parts.iter().map(binary).collect::<Option<_>>()?;
    let mut offsets = Vec::with_capacity(1 + arrays.iter().map(BinaryArray::len).sum::<usize>());
    let mut bytes = Vec::with_capacity(arrays.iter().map(|array| array.offsets().range() as usize).sum());
    offsets.push(0);
    for array in &arrays {
        let (first, last) = (*array.offsets().first(), *array.offsets().last());
        let shift = bytes.len() as i64 - first;
        offsets.extend(array.offsets().as_slice()[1..].iter().map(|offset| offset + shift));
        bytes.extend_from_slice(&array.values()[first as usize..last as usize]);
    }
    variable_column(ty, offsets, bytes.into(), validity)
}
