//! Results out: to a file that appears whole or not at all, and to any writer.

mod columnar;
mod text;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
pub use text::{write_csv, write_json_lines, write_json_response};

use self::columnar::Prepared;
use self::text::{Delimited, json_lines};
use super::setting::Setting;
use crate::error::{Error, Result};
use crate::file::{folder_of, io_error};
use crate::runtime::Control;
use crate::types::{Batch, Schema, Value};

type Batches<'a> = &'a mut dyn Iterator<Item = Result<Batch>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Csv,
    Tsv,
    /// One object per line, as Kusto exports it.
    Json,
    Parquet,
    Arrow,
}

impl ExportFormat {
    pub fn from_name(name: &str) -> Result<ExportFormat> {
        use ExportFormat::*;
        let formats = [("csv", Csv), ("tsv", Tsv), ("json", Json), ("parquet", Parquet), ("arrow", Arrow)];
        Setting { name: "format", value: Value::String(name) }.one_of(&formats)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ExportOptions {
    pub format: ExportFormat,
    /// Text is then gzipped, as it also is when the path ends in `.gz`. A path that ends in `.zst` gets zstd.
    pub compressed: bool,
    pub overwrite: bool,
    pub header: bool,
}

impl ExportOptions {
    pub fn new(format: ExportFormat) -> ExportOptions {
        ExportOptions { format, compressed: false, overwrite: false, header: true }
    }

    /// Takes one property from the command's `with (...)`.
    pub fn set(&mut self, name: &str, value: Value) -> Result<()> {
        let setting = Setting { name, value };
        match name.to_ascii_lowercase().as_str() {
            "overwrite" => self.overwrite = setting.flag()?,
            "includeheaders" => {
                self.header = setting.one_of(&[("all", true), ("firstFile", true), ("none", false)])?
            }
            _ => return Err(setting.unknown(&["overwrite", "includeHeaders"])),
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub struct Exported {
    pub path: PathBuf,
    pub rows: u64,
    pub bytes: u64,
    /// Cells that got a leading `'`, so that a spreadsheet does not run them.
    pub guarded_cells: u64,
}

/// Streams the batches into a temporary file, which takes the name `path` once it is complete.
pub fn export(
    path: PathBuf,
    options: ExportOptions,
    schema: &Schema,
    batches: &mut dyn Iterator<Item = Result<Batch>>,
    control: &Control,
) -> Result<Exported> {
    let failed = |error: io::Error| io_error("write", path.display(), &error);
    let exists = || {
        Error::execution(format!("`{}` already exists", path.display()))
            .hint("choose another name, or replace it by adding `with (overwrite=true)`")
    };
    let replaced = path.metadata().ok();
    match &replaced {
        Some(found) if !found.is_file() => {
            return Err(Error::execution(format!("`{}` is not a file", path.display()))
                .hint("name the file to write"));
        }
        Some(_) if !options.overwrite => return Err(exists()),
        _ => {}
    }
    // Writing through a link replaces its target, as an ordinary write would.
    let target = path.canonicalize().unwrap_or_else(|_| path.clone());
    let create = |temporary: &Path| std::fs::File::create_new(temporary);
    let mut file =
        tempfile::Builder::new().prefix(".kqlite-").make_in(folder_of(&target), create).map_err(failed)?;
    replaced.map_or(Ok(()), |old| file.as_file().set_permissions(old.permissions())).map_err(failed)?;
    let mut rows = 0;
    let mut counted = batches.fuse().map(|batch| {
        control.check()?;
        batch.inspect(|batch| rows += batch.rows() as u64)
    });
    let mut out = BufWriter::new(file.as_file_mut());
    let guarded_cells = write(&path, &mut out, options, schema, &mut counted, control)?;
    out.flush().map_err(failed)?;
    drop(out);
    let bytes = file.as_file().sync_all().and_then(|()| file.as_file().metadata()).map_err(failed)?.len();
    let kept = if options.overwrite { file.persist(&target) } else { file.persist_noclobber(&target) };
    kept.map_err(|refusal| match refusal.error.kind() {
        io::ErrorKind::AlreadyExists => exists(),
        _ => failed(refusal.error),
    })?;
    Ok(Exported { path, rows, bytes, guarded_cells })
}

/// Returns the number of guarded cells.
fn write(
    path: &Path,
    out: &mut (dyn Write + Send),
    options: ExportOptions,
    schema: &Schema,
    batches: Batches,
    control: &Control,
) -> Result<u64> {
    let delimited = match options.format {
        ExportFormat::Csv => Some(Delimited(',')),
        ExportFormat::Tsv => Some(Delimited('\t')),
        ExportFormat::Json => None,
        ExportFormat::Parquet => {
            return Prepared::new(path, schema, batches, control)?
                .write_parquet(out, options.compressed)
                .map(|()| 0);
        }
        ExportFormat::Arrow => {
            return Prepared::new(path, schema, batches, control)?
                .write_arrow(out, options.compressed)
                .map(|()| 0);
        }
    };
    let failed = |error: io::Error| io_error("write", path.display(), &error);
    let mut slices = batches.flat_map(|batch| match batch {
        Ok(batch) => batch.split_by_size(text::SLICE_BYTES).map(Ok).collect(),
        Err(error) => vec![Err(error)],
    });
    let mut write_text = |out: &mut dyn Write| -> Result<u64> {
        let header = delimited.filter(|_| options.header).map(|format| format.header(schema));
        let next_wave = || control.check().and_then(|()| slices.by_ref().take(control.threads).collect());
        let encode = |batch| match delimited {
            Some(format) => format.rows(&batch),
            None => json_lines(schema, &batch),
        };
        text::write_waves(header.unwrap_or_default(), next_wave, encode, |text| {
            out.write_all(text).map_err(failed)
        })
    };
    if path.extension().is_some_and(|extension| extension == "zst") {
        let mut packed = zstd::Encoder::new(out, 0).map_err(failed)?;
        let guarded = write_text(&mut packed)?;
        return packed.finish().map(|_| guarded).map_err(failed);
    }
    if !options.compressed && path.extension().is_none_or(|extension| extension != "gz") {
        return write_text(out);
    }
    let mut packed = GzEncoder::new(out, flate2::Compression::new(3));
    let guarded = write_text(&mut packed)?;
    packed.try_finish().map(|()| guarded).map_err(failed)
}
