//! Open inputs as one table.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use super::input::Input;
use super::options::ReadOptions;
use super::reader::Reader;
use super::reading::Reading;
use super::registry;
use super::targets::{Target, Targets};
use crate::error::{Error, Result};
use crate::runtime::{Control, lock};
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::{Batch, Field, Scalar, Schema, Table, Type};

/// Reads `text` as `externaldata` reads a file. It is CSV unless the options say otherwise.
pub fn read_inline(text: &str, schema: &Schema, options: &ReadOptions) -> Result<Table> {
    options.refuse_other_columns()?;
    let control = Control::default();
    let options = ReadOptions { format: options.format.or(Some("csv")), ..options.clone() };
    let file = registry::open(Input::of_text("inline data", text.into()), Some(schema), &options, &control)?;
    let part = Part::declared(file.into(), schema, &options, &control)?;
    let files = Files::new(schema.clone(), vec![part], None)?;
    let batches = files.scan(&Demand::everything(schema), &control)?.collect(&control)?;
    Ok(Table::new(schema.clone(), batches))
}

pub(super) struct Files {
    schema: Schema,
    parts: Vec<Part>,
    /// Whether the first column names each row's file.
    has_source: bool,
    /// The columns that scans have asked for, once there has been one.
    read: Mutex<Option<HashSet<usize>>>,
}

#[derive(Clone)]
pub(super) struct Part {
    pub file: Arc<dyn Reader>,
    /// One per column of the file; `None` where the table leaves it out.
    pub targets: Vec<Option<Target>>,
}

impl Files {
    pub fn new(schema: Schema, mut parts: Vec<Part>, source_column: Option<&str>) -> Result<Files> {
        let Some(name) = source_column else {
            return Ok(Files { schema, parts, has_source: false, read: Mutex::default() });
        };
        check_source_column(name, &schema)?;
        parts.iter_mut().flat_map(|part| &mut part.targets).flatten().for_each(|target| target.position += 1);
        let schema = [Field::new(name, Type::String)].into_iter().chain(schema.iter().cloned()).collect();
        Ok(Files { schema, parts, has_source: true, read: Mutex::default() })
    }

    pub fn has_read_as_text(&self, column: &str) -> bool {
        let position = self.schema.position(column).filter(|&at| self.schema[at].ty == Type::String);
        position.is_some_and(|position| lock(&self.read).iter().any(|read| read.contains(&position)))
    }

    /// Each file, and which of its columns have been read. `None` if there has been no scan.
    pub fn columns_read(&self) -> Option<Vec<(&dyn Reader, Vec<bool>)>> {
        let read = lock(&self.read).clone()?;
        let is_read = |target: &Option<Target>| target.as_ref().is_some_and(|it| read.contains(&it.position));
        Some(
            self.parts.iter().map(|part| (&*part.file, part.targets.iter().map(is_read).collect())).collect(),
        )
    }

    /// Whether both make the same table of the same files.
    pub fn reads_as(&self, other: &Files) -> bool {
        let same_targets = |(ours, theirs): (&Part, &Part)| ours.targets == theirs.targets;
        self.schema == other.schema && self.parts.iter().zip(&other.parts).all(same_targets)
    }
}

impl Part {
    /// Delimited text goes by position, and other formats by name.
    pub fn declared(
        file: Arc<dyn Reader>,
        schema: &Schema,
        options: &ReadOptions,
        control: &Control,
    ) -> Result<Part> {
        let positions: foldhash::HashMap<&str, usize> = schema.names().zip(0..).collect();
        let target = |key: String| {
            let position = *positions.get(key.as_str())?;
            let reading = Reading::declared(schema[position].ty, options);
            Some(Target {
                key,
                position,
                reading: Reading { parses_scalars: !file.declares_types(), ..reading },
            })
        };
        let targets = names_under(&*file, schema, control)?.into_iter().map(target).collect();
        Ok(Part { file, targets })
    }
}

/// The names of the columns that a scan under `schema` offers.
fn names_under(file: &dyn Reader, schema: &Schema, control: &Control) -> Result<Vec<String>> {
    let declared = || schema.names().map(String::from).collect();
    let Some(own) = file.keys(control)? else { return Ok(declared()) };
    if !own.is_empty() && own.iter().all(|name| schema.position(name).is_none()) {
        let shown: Vec<&str> = own.iter().take(10).map(String::as_str).collect();
        return Err(Error::schema(format!("`{}` has none of the declared columns", file.label()))
            .hint(format!("columns are matched by name, and it has {}", shown.join(", "))));
    }
    Ok(if file.declares_types() { own } else { declared() })
}

impl Source for Files {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn is_cheap_to_scan(&self) -> bool {
        self.parts.iter().all(|part| part.file.is_cheap_to_scan())
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        lock(&self.read).get_or_insert_default().extend(demand.read().map(|(column, _)| column));
        let demand = Arc::new(demand.clone());
        Ok(Stream::chain(self.parts.iter().map(move |part| {
            let columns = part
                .targets
                .iter()
                .map(|target| target.as_ref().filter(|target| demand.columns[target.position]));
            let targets = Targets { schema: &self.schema, columns: columns.collect() };
            let demand = demand.clone();
            let stream = Stream::deferred(move || part.file.scan(targets, &demand, control));
            if self.has_source { labelled(stream, part.file.label()) } else { stream }
        })))
    }
}

pub fn check_source_column(name: &str, others: &Schema) -> Result<()> {
    let message = || format!("`withsource` needs a new name, and `{name}` is a column already");
    others.position(name).map_or(Ok(()), |_| Err(Error::translation(message())))
}

fn labelled<'a>(stream: Stream<'a>, label: &str) -> Stream<'a> {
    let label = Scalar::of(label);
    stream.map(move |batch| {
        let (rows, mut columns) = (batch.rows(), batch.into_columns());
        columns[0] = label.repeat(rows);
        Ok(Batch::new(columns, rows))
    })
}
