//! The formats, and which of them an input has. A new one is a file with an `open`, and a line in [`FORMATS`].

use std::path::Path;

use super::input::Input;
use super::options::ReadOptions;
use super::reader::{Opened, Opening};
use super::{columnar, delimited, event_log, foreign, json, lines, workbook};
use crate::error::Error;
use crate::runtime::Control;
use crate::types::{Schema, Type};

pub(super) struct Format {
    /// These are also its extensions.
    pub names: &'static [&'static str],
    /// Whether a start shows that an input has this format, whatever its name.
    is_signature: fn(&[u8]) -> bool,
    open: fn(Opening) -> Opened,
}

const fn by_name(names: &'static [&'static str], open: fn(Opening) -> Opened) -> Format {
    Format { names, is_signature: |_| false, open }
}

pub(super) const FORMATS: &[Format] = &[
    by_name(&["csv"], |it| delimited::open(it, b',')),
    by_name(&["tsv"], |it| delimited::open(it, b'\t')),
    by_name(&["tsve"], delimited::open_escaped),
    by_name(&["psv"], |it| delimited::open(it, b'|')),
    by_name(&["scsv"], |it| delimited::open(it, b';')),
    by_name(&["sohsv"], |it| delimited::open(it, 1)),
    by_name(&["json", "jsonl", "ndjson", "multijson"], json::open),
    by_name(&["txt", "text", "log"], lines::open),
    by_name(&["raw"], lines::open_whole),
    Format { names: &["parquet"], is_signature: columnar::is_parquet, open: columnar::open_parquet },
    Format { names: &["arrow", "feather"], is_signature: columnar::is_ipc, open: columnar::open_ipc },
    Format {
        names: &["xlsx", "xlsm", "xlsb", "xls"],
        is_signature: workbook::is_workbook,
        open: workbook::open,
    },
    Format { names: &["evtx"], is_signature: event_log::is_event_log, open: event_log::open },
];

/// Enough for the header of the widest table.
const HEAD_BYTES: usize = 1 << 20;

pub(super) fn open(
    input: Input,
    declared: Option<&Schema>,
    options: &ReadOptions,
    control: &Control,
) -> Opened {
    let (head, label) = (input.head(HEAD_BYTES)?, input.label.clone());
    foreign::refuse(&label, &head)?;
    let name = options.format.unwrap_or_else(|| detect(&label, &head, declared, options));
    let format = named(name).ok_or_else(|| Error::internal("a format has no reader"))?;
    let reader = (format.open)(Opening { input, head, declared, options, control })?;
    if options.skip.is_some() && reader.delimited().is_none() {
        return Err(Error::execution(format!("`skip` is for delimited text, which `{label}` is not")));
    }
    Ok(reader)
}

fn named(name: &str) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.names.contains(&name))
}

fn detect(label: &str, head: &[u8], declared: Option<&Schema>, options: &ReadOptions) -> &'static str {
    let name = Path::new(label).file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    // Compression and rotation add to a name: `auth.log.2.gz`.
    let is_added = |part: &&str| ["gz", "gzip", "zst", "zstd"].contains(part) || part.parse::<u64>().is_ok();
    let extension = name.split('.').skip(1).filter(|part| !is_added(part)).last();
    let known = FORMATS.iter().find(|format| (format.is_signature)(head)).or_else(|| named(extension?));
    let wants_fields = options.delimiter.is_some()
        || declared.map_or(options.header == Some(true), |schema| schema.len() > 1);
    let wants_types = declared.is_some_and(|schema| schema.types().any(|ty| ty != Type::String));
    match known.map(|format| format.names[0]) {
        Some("txt") if wants_fields => "csv",
        Some(name) => name,
        None if json::starts_records(head) => "json",
        None if wants_fields || wants_types => "csv",
        None => "txt",
    }
}
