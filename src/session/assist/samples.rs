//! The little data that completion reads: the start of a file for its columns, and a few rows for a bag's keys.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;

use crate::error::Result;
use crate::file::FileAccess;
use crate::formats::{FileSpec, OpenFiles};
use crate::runtime::{Control, Deadline};
use crate::source::{Demand, Source};
use crate::storage::Database;
use crate::types::{Schema, Type, Value};

/// For all the samples of one request. A large workbook or archive cannot show its start sooner than its whole.
const TIME_ALLOWED: Duration = Duration::from_secs(1);
const MOST_SOURCES: usize = 8;
const MOST_ROWS: usize = 1000;
/// A bag may be keyed by ids.
const MOST_KEYS: usize = 500;
/// Of an array, whose items are what `mv-expand` leaves in the column.
const MOST_ITEMS: usize = 20;

pub(super) struct Samples {
    database: Database,
    files: OpenFiles,
    control: Control,
    deadline: OnceCell<Deadline>,
    /// The files that the planner has asked about.
    opened: RefCell<Vec<Arc<dyn Source>>>,
}

impl Samples {
    pub fn new(database: Database, access: FileAccess) -> Samples {
        let (files, mut control) = (OpenFiles::for_preview(access), Control::never_waiting());
        // One thread reads no further ahead than it must.
        (control.batch_rows, control.threads) = (MOST_ROWS, 1);
        Samples { database, files, control, deadline: OnceCell::new(), opened: RefCell::default() }
    }

    /// A failure only means that there is less to offer.
    fn in_time<T>(&self, work: impl FnOnce() -> Result<T>) -> Option<T> {
        self.deadline.get_or_init(|| self.control.cancellation().cancel_after(TIME_ALLOWED));
        self.control.guard(|| self.control.check().and_then(|()| work())).ok()
    }

    /// By the start of the first few files.
    pub fn file_columns(&self, spec: &FileSpec) -> Option<Schema> {
        let source = self.in_time(|| {
            let found =
                spec.patterns.iter().map(|pattern| self.files.access().matching(pattern, &self.control));
            let found: Vec<_> = found.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
            // Reading a pipe would take what the query is to read.
            if !found.iter().all(|file| file.path.is_file()) {
                return Ok(None);
            }
            let mut spec = spec.clone();
            if found.len() > MOST_SOURCES {
                spec.patterns =
                    found[..MOST_SOURCES].iter().map(|file| file.path.to_string_lossy().into()).collect();
            }
            self.files.read(&spec, &self.control).map(Some)
        })??;
        self.opened.borrow_mut().push(source.clone());
        Some(source.schema().clone())
    }

    /// The keys at `path` in the dynamic column of that name, each with the type of a value, the commonest first.
    /// They come from the query's files and the stored tables that it names, or else from any table with the column.
    pub fn keys(
        &self,
        column: &str,
        path: &[String],
        is_named: impl Fn(&str) -> bool,
    ) -> Vec<(String, Type)> {
        let position = |schema: &Schema| schema.position(column).filter(|&at| schema[at].ty == Type::Dynamic);
        let database = self.database.snapshot(&self.control);
        let mut sources = self.opened.take();
        sources.retain(|file| position(file.schema()).is_some());
        let mut tables = database.table_names().unwrap_or_default();
        tables.retain(|name| {
            database.declared_schema(name).ok().flatten().as_ref().and_then(position).is_some()
        });
        if !sources.is_empty() || tables.iter().any(|name| is_named(name)) {
            tables.retain(|name| is_named(name));
        }
        sources.extend(
            tables.iter().take(MOST_SOURCES).filter_map(|name| self.in_time(|| database.table(name))?),
        );

        let mut keys = Keys::default();
        for source in sources.iter().take(MOST_SOURCES) {
            let Some(at) = position(source.schema()) else { continue };
            let wanted = Demand::of((0..source.schema().len()).map(|other| other == at).collect());
            self.in_time(|| {
                let scan = source.scan(&Demand { limit: Some(MOST_ROWS), ..wanted }, &self.control)?;
                let mut left = MOST_ROWS;
                for batch in scan.batches(&self.control) {
                    let batch = batch?;
                    (0..batch.rows().min(left)).for_each(|row| keys.add(batch.columns()[at].get(row), path));
                    left = left.saturating_sub(batch.rows());
                    if left == 0 {
                        break;
                    }
                }
                Ok(())
            });
        }
        let commonest_first = keys.0.sorted_by(|_, a, _, b| b.0.cmp(&a.0));
        commonest_first.map(|(key, (_, ty))| (key, ty)).collect()
    }
}

/// Each with its count and a type.
#[derive(Default)]
struct Keys(IndexMap<String, (usize, Type)>);

impl Keys {
    fn add(&mut self, value: Value, path: &[String]) {
        let items = value.as_array().into_iter().flat_map(|array| array.iter().take(MOST_ITEMS));
        for (key, inner) in items.chain([value]).filter_map(Value::as_bag).flat_map(|bag| bag.iter()) {
            match path {
                [step, rest @ ..] if step == key => self.add(inner, rest),
                [] if let Some((count, _)) = self.0.get_mut(key) => *count += 1,
                [] if self.0.len() < MOST_KEYS => _ = self.0.insert(key.to_owned(), (1, inner.ty())),
                _ => {}
            }
        }
    }
}
