//! Parquet and Arrow IPC files. A column that cannot be read fails only a query that reads it.

mod implied;
mod ipc;
mod pages;
mod parquet;
mod parquet_schema;
mod scan;
mod thrift;

use std::sync::Arc;

use arrow_array::ArrayRef;
use polars_arrow::datatypes::Field;

use self::implied::Implied;
use self::ipc::IpcFile;
use self::parquet::ParquetFile;
use self::scan::{Decoded, Scan};
use super::evidence::Evidence;
use super::input::Input;
use super::input::guard::{Damaged, guarded};
use super::reader::{Opened, Opening, Reader};
use super::targets::{Target, Targets};
use crate::error::{Error, Result};
use crate::formats::arrow::{bridge, import, kql_type, unmatched_type};
use crate::runtime::Control;
use crate::source::{Demand, Predicate};
use crate::stream::{Emit, Stream};
use crate::types::{Column, Type};

struct ColumnarFile {
    input: Input,
    /// Each stored column's name and type.
    stored: Vec<(String, Result<Type>)>,
    /// These follow the stored columns.
    implied: Vec<(String, Implied)>,
    contents: Contents,
}

enum Contents {
    Parquet(ParquetFile),
    Ipc(IpcFile),
}

pub(super) fn is_parquet(head: &[u8]) -> bool {
    (head.starts_with(b"PAR1") || head.starts_with(b"PARE")) && head.contains(&0)
}

pub(super) fn is_ipc(head: &[u8]) -> bool {
    head.starts_with(b"ARROW1\0\0") || head.starts_with(&[0xff; 4])
}

pub(super) fn open_parquet(opening: Opening) -> Opened {
    let input = opening.input.seekable(opening.control)?;
    let contents = Contents::Parquet(ParquetFile::open(&input, opening.control)?);
    ColumnarFile::open(opening, contents)
}

pub(super) fn open_ipc(opening: Opening) -> Opened {
    let contents = Contents::Ipc(IpcFile::open(&opening.input.seekable(opening.control)?)?);
    ColumnarFile::open(opening, contents)
}

impl ColumnarFile {
    fn open(Opening { input, options, .. }: Opening, contents: Contents) -> Opened {
        if options.timezone.is_some() {
            let message =
                format!("`timezone` is for times written as text, and `{}` has typed columns", input.label);
            return Err(Error::execution(message).hint("convert a column with `datetime_local_to_utc`"));
        }
        let typed =
            |(name, field): (&str, Option<&arrow_schema::Field>)| (name.to_owned(), kql_type_of(name, field));
        let stored = match &contents {
            Contents::Parquet(file) => file.fields().map(typed).collect(),
            Contents::Ipc(file) => file.fields().map(typed).collect(),
        };
        let mut file = ColumnarFile { input, stored, implied: Vec::new(), contents };
        if let Contents::Parquet(parquet) = &file.contents {
            let index = parquet.note("pandas").and_then(|note| Implied::index(note, parquet.rows()));
            for (name, implied) in index.into_iter().chain(Implied::partitions(&file.input.label)) {
                if file.names().all(|known| known != name) {
                    file.implied.push((name, implied));
                }
            }
        }
        Ok(Box::new(file))
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let stored = self.stored.iter().map(|(name, _)| name.as_str());
        stored.chain(self.implied.iter().map(|(name, _)| name.as_str()))
    }
}

impl Reader for ColumnarFile {
    fn label(&self) -> &str {
        &self.input.label
    }

    fn columns(&self) -> Vec<(String, Evidence)> {
        let stored =
            self.stored.iter().map(|(_, ty)| Evidence::of_type(*ty.as_ref().unwrap_or(&Type::Dynamic)));
        let evidence = stored.chain(self.implied.iter().map(|(_, implied)| implied.evidence()));
        self.names().map(String::from).zip(evidence).collect()
    }

    fn is_cheap_to_scan(&self) -> bool {
        !self.input.is_sequential()
    }

    fn scan<'a>(&'a self, targets: Targets<'a>, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let wanted: Vec<usize> =
            (0..self.stored.len()).filter(|&index| targets.columns[index].is_some()).collect();
        if let Some(error) = wanted.iter().find_map(|&index| self.stored[index].1.as_ref().err()) {
            return Err(self.named(error));
        }
        let on_stored = |predicate: &Predicate| {
            let is_tested =
                |&&index: &&usize| targets.columns[index].is_some_and(|it| it.position == predicate.column);
            Some(Predicate { column: *wanted.iter().find(is_tested)?, ..predicate.clone() })
        };
        let predicates = demand.predicates.iter().filter_map(on_stored).collect();
        let paths_of =
            |&index: &usize| Some((index, demand.paths.get(&targets.columns[index]?.position)?.clone()));
        let paths = wanted.iter().filter_map(paths_of).collect();
        let deliver =
            Box::new(move |decoded: Decoded, emit: Emit| self.emit(decoded, &targets, control, emit));
        let input = self.input.seekable(control)?;
        let unpacked_bytes = if self.input.is_sequential() { input.size() as usize } else { 0 };
        let scan = Arc::new(Scan { input, unpacked_bytes, control, wanted, paths, deliver });
        match &self.contents {
            Contents::Parquet(file) => file.scan(scan, predicates, demand.limit),
            Contents::Ipc(file) => file.scan(scan),
        }
    }
}

impl ColumnarFile {
    fn emit(&self, decoded: Decoded, targets: &Targets, control: &Control, emit: Emit) -> Result<()> {
        let Decoded { first_row, rows, fields, arrays } = decoded;
        let mut stored = fields.iter().zip(arrays);
        let batch = targets.batch(rows, control, |index, target| {
            let column = match stored.next() {
                Some((field, array)) => self.column(field, array)?,
                None => self.implied[index - self.stored.len()].1.column(first_row, rows),
            };
            self.converted(column, target).map(Some)
        })?;
        batch.split(control.batch_rows).try_for_each(emit)
    }

    fn column(&self, field: &Field, array: &ArrayRef) -> Result<Column> {
        let imported = guarded(&self.input, Some(&field.name), || {
            Ok(import(field, bridge::array_from_file(array).ok_or(Damaged)?.as_ref()))
        });
        imported?.map_err(|error| self.named(&error))
    }

    fn converted(&self, column: Column, target: &Target) -> Result<Column> {
        target.reading.convert(&target.key, column).map_err(|message| self.named(&Error::execution(message)))
    }

    fn named(&self, error: &Error) -> Error {
        error.prefixed(&format!("`{}`: ", self.input.label))
    }
}

fn kql_type_of(name: &str, field: Option<&arrow_schema::Field>) -> Result<Type> {
    kql_type(&field.and_then(bridge::field_from_file).ok_or_else(|| unmatched_type(name))?)
}
