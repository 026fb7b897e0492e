//! A DataFrame as a table. A column is fetched from Python only when a scan demands it, and is converted
//! a batch at a time on the workers.

mod chunks;
mod objects;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use polars_arrow::datatypes::{ArrowDataType as Arrow, Field as ArrowField};
use pyo3::prelude::*;

use self::chunks::Chunks;
pub use self::chunks::unshared;
use super::capsule::ArrowStream;
use super::exceptions::concerning;
use crate::error::{Error, Result};
use crate::formats::arrow::kql_type;
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::{Stream, Task};
use crate::types::{Batch, Column, Field, Schema, Type};

/// What the statements that read a frame allow.
#[derive(Clone, Copy)]
pub struct Terms {
    /// They can be run again, so the type of a column of objects may be judged from a sample.
    pub may_guess: bool,
    /// They may store rows, which then must not share memory that NumPy can overwrite.
    pub must_copy: bool,
}

pub struct Frame {
    schema: Schema,
    columns: Vec<FrameColumn>,
    rows: usize,
    load: Py<PyAny>,
    must_copy: bool,
    scanned: AtomicBool,
    misjudged: AtomicBool,
    read_zoned: Arc<AtomicBool>,
}

struct FrameColumn {
    kind: Kind,
    loaded: OnceLock<Arc<Chunks>>,
}

enum Kind {
    Arrow {
        field: ArrowField,
        has_sentinels: bool,
    },
    Objects {
        is_guess: AtomicBool,
    },
    /// KQL has no type for it, which matters only to a query that reads it.
    Refused(Error),
}

/// `kqlite._frame.Frame`.
type Description<'py> = (Vec<(String, Option<Bound<'py, PyAny>>, bool)>, usize, Bound<'py, PyAny>);

impl Frame {
    pub fn new(
        description: &Bound<PyAny>,
        terms: Terms,
        read_zoned: Arc<AtomicBool>,
        control: &Control,
    ) -> Result<Frame> {
        let (described, rows, load): Description = description.extract()?;
        let mut names = HashSet::default();
        if let Some((name, ..)) = described.iter().find(|(name, ..)| !names.insert(name)) {
            return Err(Error::schema(format!("has two columns named `{name}`")).hint("rename or drop one"));
        }
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for (index, (name, arrow_type, has_sentinels)) in described.iter().enumerate() {
            let (ty, kind) = if let Some(stream) = arrow_type {
                arrow_kind(name, stream, *has_sentinels).unwrap_or_else(|e| (Type::Dynamic, Kind::Refused(e)))
            } else {
                let fetch = load.call1((index,))?;
                let guess = if terms.may_guess { objects::guess_type(&fetch, rows, control)? } else { None };
                let ty = guess.map_or_else(|| objects::exact_type(&fetch, rows, control), Ok)?;
                (ty, Kind::Objects { is_guess: guess.is_some().into() })
            };
            fields.push(Field::new(name.as_str(), ty));
            columns.push(FrameColumn { kind, loaded: OnceLock::new() });
        }
        Ok(Frame {
            schema: fields.into(),
            columns,
            rows,
            load: load.unbind(),
            must_copy: terms.must_copy,
            scanned: false.into(),
            misjudged: false.into(),
            read_zoned,
        })
    }

    /// Whether a wrong guess at a type may have shaped the outcome of `text`. Scans check the columns
    /// that they read, but a query can also fail on a type, or look at nothing else.
    pub fn misled(&self, text: &str, failed: bool, control: &Control) -> Result<bool> {
        if self.misjudged.load(Relaxed) {
            return Ok(true);
        }
        let doubts_all = failed || !self.scanned.load(Relaxed);
        for (index, (field, column)) in self.schema.iter().zip(&self.columns).enumerate() {
            if matches!(&column.kind, Kind::Objects { is_guess } if is_guess.load(Relaxed))
                && (doubts_all || mentions(text, &field.name))
                && self.with_values(index, |fetch| objects::exact_type(fetch, self.rows, control))?
                    != field.ty
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// At least the first `rows` of a column.
    fn chunks(&self, index: usize, rows: usize, control: &Control) -> Result<Arc<Chunks>> {
        let column = &self.columns[index];
        if let Some(chunks) = column.loaded.get() {
            return Ok(chunks.clone());
        }
        let chunks = Arc::new(match &column.kind {
            Kind::Refused(error) => return Err(error.clone()),
            Kind::Objects { is_guess } => self.object_chunks(index, rows, is_guess, control)?,
            Kind::Arrow { field, has_sentinels } => {
                self.read_zoned.fetch_or(is_zoned(&field.dtype), Relaxed);
                let stream = self.with_values(index, ArrowStream::read)?;
                Chunks::of_arrays(field.with_dtype(stream.field.dtype), stream.arrays, *has_sentinels, rows)?
            }
        });
        if chunks.rows() < rows || chunks.ty() != self.schema[index].ty {
            let name = &self.schema[index].name;
            return Err(Error::execution(format!("column `{name}` changed while the query was reading it")));
        }
        Ok(if rows == self.rows { column.loaded.get_or_init(|| chunks).clone() } else { chunks })
    }

    fn object_chunks(
        &self,
        index: usize,
        rows: usize,
        is_guess: &AtomicBool,
        control: &Control,
    ) -> Result<Chunks> {
        let ty = self.schema[index].ty;
        let checked_rows = if is_guess.load(Relaxed) { self.rows } else { rows };
        let read = self.with_values(index, |fetch| objects::read(fetch, ty, rows, checked_rows, control))?;
        if checked_rows == self.rows && read.ty != ty {
            self.misjudged.store(true, Relaxed);
            return Ok(Chunks::of_columns(read.ty, Vec::new()));
        }
        is_guess.store(false, Relaxed);
        self.read_zoned.fetch_or(read.is_zoned, Relaxed);
        Ok(Chunks::of_columns(ty, read.columns))
    }

    fn with_values<T>(&self, index: usize, read: impl FnOnce(&Bound<PyAny>) -> Result<T>) -> Result<T> {
        Python::attach(|py| read(&self.load.bind(py).call1((index,))?))
            .map_err(|error| concerning("column", &self.schema[index].name, error))
    }
}

impl Source for Frame {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        self.scanned.store(true, Relaxed);
        let rows = demand.limit.map_or(self.rows, |limit| limit.min(self.rows));
        let wanted = demand.columns.iter().enumerate();
        let loaded =
            wanted.map(|(index, wanted)| wanted.then(|| self.chunks(index, rows, control)).transpose());
        let loaded: Arc<[Option<Arc<Chunks>>]> = loaded.collect::<Result<_>>()?;
        let task = move |start: usize| {
            let (loaded, length) = (loaded.clone(), control.batch_rows.min(rows - start));
            Ok(Task::new(move |emit| {
                let columns = loaded.iter().zip(self.schema.types()).map(|(chunks, ty)| match chunks {
                    None => Ok(Column::nulls(ty, length)),
                    Some(chunks) if self.must_copy => Ok(unshared(&chunks.slice(start, length)?)),
                    Some(chunks) => chunks.slice(start, length),
                });
                let batch = Batch::new(columns.collect::<Result<_>>()?, length);
                control.count_rows_read(length);
                emit(batch)
            }))
        };
        Ok(Stream::new((0..rows).step_by(control.batch_rows).map(task)))
    }
}

fn mentions(text: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word))
}

fn arrow_kind(name: &str, stream: &Bound<PyAny>, has_sentinels: bool) -> Result<(Type, Kind)> {
    let mut field = ArrowStream::read(stream).map_err(|error| concerning("column", name, error))?.field;
    field.name = name.into();
    Ok((kql_type(&field)?, Kind::Arrow { field, has_sentinels }))
}

fn is_zoned(dtype: &Arrow) -> bool {
    match dtype.to_storage() {
        Arrow::Timestamp(_, zone) => zone.is_some(),
        Arrow::Dictionary(_, values, _) => is_zoned(values),
        Arrow::Struct(fields) => fields.iter().any(|field| is_zoned(&field.dtype)),
        other => other.inner_dtype().is_some_and(is_zoned),
    }
}
