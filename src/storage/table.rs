//! A stored table, and its scan: the extents that the predicates allow, and of each only the demanded columns.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::blob;
use super::cache::Key;
use super::cells::Cells;
use super::link::SqlTransaction;
use super::manifest::{Data, Extent, Ingested, Manifest, TermIndex};
use super::pruning::{Left, Pruning};
use super::rows::Rows;
use super::terms;
use crate::error::{Error, Result};
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::{Stream, Task};
use crate::types::{Batch, Column, Datetime, Scalar, Schema, Type};

/// One state of a table. It never changes; a write makes another.
pub struct StoredTable {
    pub schema: Schema,
    pub manifest: Manifest,
    /// Without extents, the manifest only divides the rows into pages, and is empty if they have no rowid.
    pub has_extents: bool,
    /// `None` in memory.
    pub rows: Option<Rows>,
}

/// A table together with the transaction that keeps the file from changing under it.
pub struct OpenTable {
    pub table: Arc<StoredTable>,
    /// Not needed in memory.
    pub sqlite: Option<Arc<SqlTransaction>>,
    /// If its datetimes came with a time zone, the flag to set on reading them.
    pub read_zoned: Option<Arc<AtomicBool>>,
}

/// A dictionary that the tasks of one scan load once and share, whatever the cache evicts meanwhile.
type SharedDictionary = Arc<OnceLock<Option<Column>>>;

/// The columns to read, each with the dictionary of its part.
type Wanted = Vec<(usize, Option<SharedDictionary>)>;

impl Source for OpenTable {
    fn schema(&self) -> &Schema {
        &self.table.schema
    }

    fn is_cheap_to_scan(&self) -> bool {
        self.table.has_extents
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        if let Some(read_zoned) = &self.read_zoned {
            read_zoned.fetch_or(demand.may_read_datetimes(self.schema()), Relaxed);
        }
        if let Some(rows) = self.table.rows.as_ref().filter(|_| !self.table.has_extents) {
            let select = rows.relation.select(demand);
            // Otherwise whole pages are read, which the next query finds in the cache.
            if rows.relation.rowid.is_none() || select.is_indexed || demand.limit.is_some() {
                return Ok(rows.stream(
                    self.sqlite()?,
                    self.schema(),
                    select,
                    demand.columns.clone(),
                    control,
                ));
            }
        }
        let (mut pruning, ingestion_time) =
            (Arc::new(Pruning::new(demand, self.schema())), demand.ingestion_time);
        let mut unread = demand.limit.unwrap_or(usize::MAX);
        let columns = (0..self.schema().len()).filter(|&column| demand.columns[column]);
        let mut dictionaries: Vec<(usize, usize, SharedDictionary)> =
            columns.map(|column| (column, 0, Arc::default())).collect();
        let extents = self.table.manifest.extents.iter().enumerate();
        let demand = demand.clone();
        let passing = extents.filter_map(move |(index, extent)| {
            if pruning.is_outdated() {
                pruning = Arc::new(Pruning::new(&demand, self.schema()));
            }
            pruning.is_in_range(extent).then(|| (index, extent, pruning.clone()))
        });
        Ok(Stream::new(passing.map_while(move |(index, extent, pruning)| {
            let rows = Some(extent.rows.min(unread)).filter(|rows| *rows > 0)?;
            unread -= rows;
            let wanted = dictionaries.iter_mut().map(|(column, current, shared)| {
                let dictionary = extent.parts[*column].dictionary.map(|needed| {
                    if needed != *current {
                        (*current, *shared) = (needed, Arc::default());
                    }
                    shared.clone()
                });
                (*column, dictionary)
            });
            let wanted: Wanted = wanted.collect();
            Some(Ok(Task::new(move |emit| {
                control.count_rows_read(rows);
                let shared = |column| wanted.iter().find(|it| it.0 == column).and_then(|it| it.1.clone());
                let only = |column| vec![(column, Some(shared(column).unwrap_or_default()))];
                let read = |column| Ok(self.read(index, &only(column), false)?.columns()[column].clone());
                let terms = |column| self.term_index(extent, column, || read(column).ok());
                let batch = match pruning.rows_left(extent, terms, read, control)? {
                    Left::Nothing => return Ok(()),
                    Left::Rows(left) => self.read(index, &wanted, ingestion_time)?.filter(&left),
                    Left::Everything => self.read(index, &wanted, ingestion_time)?.slice(0, rows),
                };
                if batch.rows() <= control.batch_rows {
                    emit(batch)
                } else {
                    batch.split(control.batch_rows).try_for_each(emit)
                }
            })))
        })))
    }
}

impl OpenTable {
    fn sqlite(&self) -> Result<&SqlTransaction> {
        self.sqlite.as_deref().ok_or_else(|| Error::internal("an extent is not in memory"))
    }

    /// Every column of one extent, and then its rows' ingestion times.
    pub fn extent(&self, index: usize) -> Result<Batch> {
        let every = (0..self.schema().len()).map(|column| (column, Some(Arc::default())));
        self.read(index, &every.collect(), true)
    }

    /// `None` if its blob is unreadable.
    pub fn dictionary(&self, column: usize, index: usize) -> Option<Column> {
        let dictionary = &self.table.manifest.dictionaries[column][index];
        self.load(&dictionary.data, Type::String, dictionary.len, None)
    }

    /// Whether the extents hold exactly the table's SQL rows.
    pub fn matches_rows(&self) -> Result<bool> {
        let Some(rows) = &self.table.rows else { return Ok(true) };
        let mut cursor =
            self.sqlite()?.cursor(&rows.relation.select(&Demand::everything(self.schema())).sql, &[])?;
        let mut is_same = true;
        for (index, extent) in self.table.manifest.extents.iter().enumerate() {
            let parts = (0..extent.parts.len()).map(|column| self.part(index, column, Some(&Arc::default())));
            let Some(parts) = parts.collect::<Option<Vec<_>>>() else { return Ok(false) };
            let columns = parts.iter().map(Cells::of).collect::<Result<Vec<_>>>()?;
            let mut seen = 0;
            cursor.read(|row| {
                is_same = columns
                    .iter()
                    .enumerate()
                    .all(|(place, cells)| row.get_ref(place) == Ok(cells.get(seen)));
                seen += 1;
                Ok(is_same && seen < extent.rows)
            })?;
            if !is_same || seen < extent.rows {
                return Ok(false);
            }
        }
        cursor.read(|_| {
            is_same = false;
            Ok(false)
        })?;
        Ok(is_same)
    }

    fn read(&self, index: usize, wanted: &Wanted, ingestion_time: bool) -> Result<Batch> {
        let (schema, extents) = (self.schema(), &self.table.manifest.extents[..=index]);
        let row_count = extents[index].rows;
        let mut columns: Vec<Column> = schema.types().map(|ty| Column::nulls(ty, row_count)).collect();
        let mut unread = Vec::new();
        for (column, dictionary) in wanted {
            match self.part(index, *column, dictionary.as_ref()) {
                Some(part) => columns[*column] = part,
                None => unread.push(*column),
            }
        }
        if !unread.is_empty() {
            let rows =
                self.table.rows.as_ref().ok_or_else(|| Error::internal("an extent is not in memory"))?;
            let cache = &self.sqlite()?.link.cache;
            let key = |column| Key::Rows { reading: rows.reading, extent: index, column };
            unread.retain(|&column| cache.get(key(column)).map(|part| columns[column] = part).is_none());
            if !unread.is_empty() {
                let mut wanted = vec![false; schema.len()];
                unread.iter().for_each(|&column| wanted[column] = true);
                let batch = rows.extent(self.sqlite()?, schema, extents, &wanted)?;
                for column in unread {
                    columns[column] = batch.columns()[column].clone();
                    cache.insert(key(column), &columns[column]);
                }
            }
        }
        columns.extend(ingestion_time.then(|| self.ingestion_times(&extents[index])));
        Ok(Batch::new(columns, row_count))
    }

    /// `read` gives the column, if its index is yet to be made.
    fn term_index(
        &self,
        extent: &Extent,
        column: usize,
        read: impl FnOnce() -> Option<Column>,
    ) -> Option<Column> {
        match &extent.parts[column].terms {
            TermIndex::Stored(data @ Data::Blob(..), words) => self.load(data, Type::Long, *words, None),
            TermIndex::Absent | TermIndex::Stored(..) => None,
            TermIndex::Deferred(index) => index.get_or_init(|| Some(terms::index(&[read()?]))).clone(),
        }
    }

    /// The SQL rows do not hold these, so a damaged blob leaves them null.
    fn ingestion_times(&self, extent: &Extent) -> Column {
        let times = match &extent.ingested {
            Ingested::Unknown => None,
            Ingested::At(ticks) => Some(Scalar::of(Datetime(*ticks)).repeat(extent.rows)),
            Ingested::Each(data) => self.load(data, Type::Datetime, extent.rows, None),
        };
        times.unwrap_or_else(|| Column::nulls(Type::Datetime, extent.rows))
    }

    /// `None` if it must be read from the rows.
    fn part(&self, index: usize, column: usize, shared: Option<&SharedDictionary>) -> Option<Column> {
        let extent = &self.table.manifest.extents[index];
        let part = &extent.parts[column];
        let Some(dictionary) = part.dictionary else {
            return self.load(&part.data, self.schema()[column].ty, extent.rows, None);
        };
        let values = shared?.get_or_init(|| self.dictionary(column, dictionary)).as_ref()?;
        let codes = self.load(&part.data, Type::Int, extent.rows, Some(values.len()))?;
        let codes = codes.numbers::<i32>()?.values().clone().try_transmute().ok()?;
        // The codes of a dictionary that overflowed are no better keys than the strings.
        let has_overflowed = self.table.manifest.dictionaries[column][dictionary].novelty.is_none()
            && values.len() > 4 * crate::runtime::BATCH_ROWS;
        Some(values.coded(codes, !has_overflowed))
    }

    fn load(&self, data: &Data, ty: Type, rows: usize, codes_below: Option<usize>) -> Option<Column> {
        let (id, checksum) = match data {
            Data::Held(column) => return Some(column.clone()),
            Data::Nulls if codes_below.is_none() && rows <= crate::runtime::BATCH_ROWS => {
                return Some(Column::nulls(ty, rows));
            }
            Data::Nulls | Data::Rows => return None,
            Data::Blob(id, checksum) => (*id, *checksum),
        };
        let sqlite = self.sqlite.as_ref()?;
        let (cache, key) = (&sqlite.link.cache, Key::Blob { checksum, ty, rows, codes_below });
        if let Some(column) = cache.get(key) {
            return Some(column);
        }
        let sql = "SELECT data FROM __kqlite_blobs WHERE id = ?";
        let bytes: Vec<u8> = sqlite.query(sql, [id], |row| row.get(0)).ok()?.pop()?;
        let column = blob::decode(&bytes, ty, rows).filter(|_| blob::checksum(&bytes) == Some(checksum))?;
        if let Some(limit) = codes_below {
            let greatest = column.numbers::<i32>()?.values().iter().map(|code| code.cast_unsigned()).max()?;
            ((greatest as usize) < limit).then_some(())?;
        }
        cache.insert(key, &column);
        Some(column)
    }
}
