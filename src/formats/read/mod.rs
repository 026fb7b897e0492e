//! Files as tables. Several files make one table, merged by column name.
//!
//! A text file is read in chunks that are split in parallel, and no pass holds more than a few of them.

mod columnar;
mod delimited;
mod evidence;
mod file;
mod file_set;
mod grid;
mod headed;
mod inference;
mod input;
mod json;
mod lookalike;
mod naming;
mod number;
mod open_files;
mod options;
mod reading;
mod survey;
mod targets;
mod text_file;

use std::sync::Arc;

pub use file_set::FileSet;
pub use headed::open_into;
pub use open_files::OpenFiles;
pub use options::ReadOptions;

use self::file::File;
use self::input::Input;
use self::options::Format;
use self::reading::Reading;
use self::targets::{Target, Targets};
use super::paths::matching_files;
use crate::error::Result;
use crate::runtime::Control;
use crate::runtime::parallel;
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::{Schema, Table};

/// The files under a declared schema: delimited text by position, other formats by name.
pub fn open_as(
    patterns: &[String],
    schema: &Schema,
    options: &ReadOptions,
    control: &Control,
) -> Result<Arc<dyn Source>> {
    let parts =
        each_file(patterns, options, control, |input| Part::declared(input, schema, options, control))?;
    Ok(Arc::new(Files { schema: schema.clone(), parts }))
}

/// Reads `text` as [`open_as`] reads a file. It is CSV unless the options say otherwise.
pub fn read_inline(text: &str, schema: &Schema, options: &ReadOptions) -> Result<Table> {
    let control = Control::default();
    let options = ReadOptions { format: options.format.or(Some(Format::Delimited(b','))), ..options.clone() };
    let part = Part::declared(Input::of_text("inline data", text.into()), schema, &options, &control)?;
    let files = Files { schema: schema.clone(), parts: vec![part] };
    let batches = files.scan(&Demand::everything(schema), &control)?.collect(&control)?;
    Ok(Table::new(schema.clone(), batches))
}

fn each_file<T: Send>(
    patterns: &[String],
    options: &ReadOptions,
    control: &Control,
    open: impl Fn(Input) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let opened = parallel::map(matching_files(patterns, control)?, |path| {
        control.check()?;
        open(Input::of_file(&path, options.encoding, control)?)
    });
    opened.into_iter().collect()
}

struct Files {
    schema: Schema,
    parts: Vec<Part>,
}

struct Part {
    file: Arc<File>,
    /// One per column of the file; `None` where the table leaves it out.
    targets: Vec<Option<Target>>,
}

impl Files {
    /// Whether both make the same table of the same files.
    fn reads_as(&self, other: &Files) -> bool {
        let same_targets = |(ours, theirs): (&Part, &Part)| ours.targets == theirs.targets;
        self.schema == other.schema && self.parts.iter().zip(&other.parts).all(same_targets)
    }
}

impl Part {
    fn declared(input: Input, schema: &Schema, options: &ReadOptions, control: &Control) -> Result<Part> {
        let file = File::open(input, Some(schema), options, control)?;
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
        let targets = file.names_under(schema, control)?.into_iter().map(target).collect();
        Ok(Part { file: file.into(), targets })
    }
}

impl Source for Files {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let demand = Arc::new(demand.clone());
        Ok(Stream::chain(self.parts.iter().map(move |part| {
            let columns = part
                .targets
                .iter()
                .map(|target| target.as_ref().filter(|target| demand.columns[target.position]));
            let targets = Targets { schema: &self.schema, columns: columns.collect() };
            let demand = demand.clone();
            Stream::deferred(move || part.file.scan(targets, &demand, control))
        })))
    }
}
