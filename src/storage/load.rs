//! Streams batches into a table. In a file, one thread does nothing but feed SQLite, while the caller
//! and the workers compute, format, pack and compress what comes next.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ToSql, ffi};

use super::blob;
use super::cells::Cells;
use super::link::SqlTransaction;
use super::manifest::{Data, Manifest};
use super::packer::Packer;
use super::table::OpenTable;
use crate::error::{Error, Result};
use crate::runtime::{Control, lock};
use crate::runtime::{memory, parallel};
use crate::types::{Batch, Column, Schema, Type};

/// Statements longer than this save no more time.
const VALUES_PER_STATEMENT: usize = 1000;
const PARALLEL_ROWS: usize = 2048;

/// One stream of rows on its way into a table. Each batch ends with a further column: its rows' ingestion times.
pub struct Load<'a> {
    pub schema: &'a Schema,
    /// The table whose extents the new ones follow.
    pub earlier: Option<&'a OpenTable>,
    pub control: &'a Control,
}

/// Where a load writes in a file.
pub struct Destination<'a> {
    pub sqlite: &'a SqlTransaction,
    /// The SQL table that takes the rows, qualified and quoted.
    pub rows: Option<&'a str>,
    /// The id of the table that takes the extents.
    pub extents: Option<i64>,
}

#[derive(Default)]
struct Job {
    columns: Vec<Cells>,
    rows: usize,
    blobs: Vec<(i64, Vec<u8>)>,
}

impl Load<'_> {
    pub fn into_memory(self, batches: impl Iterator<Item = Result<Batch>>) -> Result<Manifest> {
        let mut packer = Packer::new(self.schema, self.earlier, &Data::Held, self.control);
        for batch in batches {
            packer.push(batch?)?;
            // Asking for more than the next batches need makes this the check that fails, with its advice.
            let room = self.control.ensure_room(3 * self.control.buffer_bytes());
            self.control.check()?;
            room.map_err(|error| error.hint("store the table in a database file: see `.open`"))?;
        }
        packer.finish()
    }

    pub fn into_file(
        self,
        to: &Destination,
        batches: impl Iterator<Item = Result<Batch>>,
    ) -> Result<Manifest> {
        let last_id = match to.extents {
            Some(_) => to.sqlite.integer("SELECT max(id) FROM __kqlite_blobs", [])?,
            None => None,
        };
        let (next_id, blobs) = (AtomicI64::new(last_id.unwrap_or(0).wrapping_add(1)), Mutex::new(Vec::new()));
        let shelf = |column: Column| {
            let (id, blob) = (next_id.fetch_add(1, Relaxed), blob::encode(&column));
            let data = Data::Blob(id, blob::checksum(&blob).unwrap_or_default());
            lock(&blobs).push((id, blob));
            data
        };
        let control = self.control;
        std::thread::scope(|scope| {
            let (sender, jobs) = mpsc::sync_channel((memory::limit() >> 28).min(4));
            let insert = memory::inheriting(move || {
                jobs.into_iter().try_for_each(|job| control.check().and_then(|()| to.insert(&job)))
            });
            let inserter = std::thread::Builder::new()
                .spawn_scoped(scope, insert)
                .map_err(|error| Error::execution(format!("cannot start a thread: {error}")))?;
            // A send fails only after the inserter has, and its error is the one that is reported.
            let send = |mut job: Job| {
                job.blobs = std::mem::take(&mut lock(&blobs));
                sender.send(job).map_err(Error::internal)
            };
            let produce = || {
                let mut packer = Packer::new(self.schema, self.earlier, &shelf, control);
                for batch in batches {
                    let batch = without_negative_zeros(batch?);
                    send(if to.rows.is_some() { Job::of(&batch, self.schema)? } else { Job::default() })?;
                    if to.extents.is_some() {
                        packer.push(batch)?;
                    }
                }
                let manifest = packer.finish()?;
                send(Job::default()).map(|()| manifest)
            };
            let produced = produce();
            drop(sender);
            inserter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(produced)
        })
    }
}

/// SQLite stores -0.0 as 0.0, and the extents must say what the rows say.
fn without_negative_zeros(batch: Batch) -> Batch {
    let rows = batch.rows();
    let clean = |column: Column| match column.numbers::<f64>() {
        Some(reals) if reals.values().iter().any(|real| real.to_bits() == (-0.0f64).to_bits()) => {
            let values = reals.values().iter().map(|real| real + 0.0).collect();
            Column::from_vec(Type::Real, values, column.validity())
        }
        _ => column,
    };
    Batch::new(batch.into_columns().into_iter().map(clean).collect(), rows)
}

impl Job {
    fn of(batch: &Batch, schema: &Schema) -> Result<Job> {
        let columns = batch.columns()[..schema.len()].iter();
        let columns = if batch.rows() < PARALLEL_ROWS {
            columns.map(Cells::of).collect()
        } else {
            parallel::map(columns.collect(), Cells::of)
        };
        Ok(Job {
            columns: columns.into_iter().collect::<Result<_>>()?,
            rows: batch.rows(),
            blobs: Vec::new(),
        })
    }

    /// Inserts `rows`, which are a whole number of statements of `step` rows each.
    fn insert_rows(
        &self,
        connection: &Connection,
        table: &str,
        rows: std::ops::Range<usize>,
        step: usize,
    ) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let tuple = format!("({})", vec!["?"; self.columns.len()].join(","));
        // A failure rolls back everything anyway. `OR FAIL` spares SQLite a journal for each statement.
        let sql = format!("INSERT OR FAIL INTO {table} VALUES {}", vec![tuple.as_str(); step].join(","));
        let mut statement = connection.prepare_cached(&sql)?;
        let outcome = rows.step_by(step).try_for_each(|first| {
            let mut place = 0;
            for row in first..first + step {
                for cells in &self.columns {
                    place += 1;
                    statement.raw_bind_parameter(place, Uncopied(cells.get(row)))?;
                }
            }
            statement.raw_execute().map(drop)
        });
        statement.clear_bindings();
        Ok(outcome?)
    }
}

impl Destination<'_> {
    fn insert(&self, job: &Job) -> Result<()> {
        for (id, blob) in &job.blobs {
            self.sqlite.change("INSERT INTO __kqlite_blobs VALUES (?, ?, ?)", (id, self.extents, blob))?;
        }
        let Some(table) = self.rows.filter(|_| job.rows > 0) else { return Ok(()) };
        let step = (VALUES_PER_STATEMENT / job.columns.len()).clamp(1, 100);
        let whole = job.rows - job.rows % step;
        self.sqlite.with(|connection| {
            job.insert_rows(connection, table, 0..whole, step)?;
            job.insert_rows(connection, table, whole..job.rows, 1)
        })
    }
}

/// A cell whose text SQLite reads in place, where it would otherwise allocate a copy of each.
struct Uncopied<'a>(ValueRef<'a>);

impl ToSql for Uncopied<'_> {
    #[inline]
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self.0 {
            // SAFETY: the text belongs to the job, and `insert_rows` clears the bindings while it borrows that.
            #[allow(unsafe_code)]
            ValueRef::Text(text) => unsafe { parameter.assign_text_slice(text, ffi::SQLITE_STATIC()) },
            other => other.to_sql(parameter),
        }
    }
}
