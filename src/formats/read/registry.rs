//! The formats, and which of them an input has. A new one is a file with an `open`, and a line in [`FORMATS`].

use std::path::Path;

use super::input::Input;
use super::logs::{cef, syslog, w3c, zeek};
use super::options::ReadOptions;
use super::reader::{HEAD_BYTES, Opened, Opening};
use super::{columnar, delimited, event_log, foreign, json, lines, workbook};
use crate::error::Error;
use crate::runtime::Control;
use crate::types::{Schema, Type};

pub(super) struct Format {
    /// These are also its extensions, apart from [`NOT_EXTENSIONS`].
    pub names: &'static [&'static str],
    /// Whether a start shows that an input has this format, whatever its name.
    is_signature: fn(&[u8]) -> bool,
    open: fn(Opening) -> Opened,
}

const fn by_name(names: &'static [&'static str], open: fn(Opening) -> Opened) -> Format {
    Format { names, is_signature: |_| false, open }
}

pub(super) const FORMATS: &[Format] = &[
    by_name(&["csv"], |it| open_delimited(it, b',')),
    by_name(&["tsv"], |it| open_delimited(it, b'\t')),
    by_name(&["tsve"], delimited::open_escaped),
    by_name(&["psv"], |it| open_delimited(it, b'|')),
    by_name(&["scsv"], |it| open_delimited(it, b';')),
    by_name(&["sohsv"], |it| open_delimited(it, 1)),
    by_name(&["json", "jsonl", "ndjson", "multijson"], json::open),
    by_name(&["txt", "text", "log"], lines::open),
    by_name(&["raw"], lines::open_whole),
    by_name(&["zeek"], zeek::open),
    by_name(&["w3clogfile"], w3c::open),
    by_name(&["syslog"], syslog::open),
    by_name(&["cef"], cef::open),
    Format { names: &["parquet"], is_signature: columnar::is_parquet, open: columnar::open_parquet },
    Format { names: &["arrow", "feather"], is_signature: columnar::is_ipc, open: columnar::open_ipc },
    Format {
        names: &["xlsx", "xlsm", "xlsb", "xls"],
        is_signature: workbook::is_workbook,
        open: workbook::open,
    },
    Format { names: &["evtx"], is_signature: event_log::is_event_log, open: event_log::open },
];

/// A `.zeek` file is a script, and a `.syslog` file is a log like any other.
const NOT_EXTENSIONS: [&str; 2] = ["zeek", "syslog"];
const COMPRESSIONS: [&str; 7] = ["gz", "gzip", "zst", "zstd", "bz2", "bzip2", "xz"];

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
    // Where the query names no columns, text of any kind will do for it.
    let is_presumed = name == "json"
        && declared.is_none()
        && options.format.is_none()
        && options.expected_columns.is_empty()
        && by_extension(&label).is_some_and(|format| format.names[0] == "txt");
    let open = if is_presumed { json::presumed::open } else { format.open };
    let reader = open(Opening { input, head, declared, options, control })?;
    if options.skip.is_some() && reader.delimited().is_none() {
        return Err(Error::execution(format!("`skip` is for delimited text, which `{label}` is not")));
    }
    Ok(reader)
}

fn named(name: &str) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.names.contains(&name))
}

/// A Zeek or W3C log is delimited text too, and may be called so. Under declared columns its fields then go by
/// position, as in Kusto.
fn open_delimited(opening: Opening, delimiter: u8) -> Opened {
    let Opening { ref head, declared, options, .. } = opening;
    let (is_zeek, w3c_quotes) = (zeek::is_log(head, options), w3c::quotes(head, options));
    match declared {
        None if is_zeek => zeek::open(opening),
        None if w3c_quotes.is_some() => w3c::open(opening),
        _ => delimited::open(opening, delimiter, w3c_quotes.unwrap_or(!is_zeek)),
    }
}

fn by_extension(label: &str) -> Option<&'static Format> {
    let name = Path::new(label).file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    // Compression and rotation add to a name: `auth.log.2.gz`.
    let is_added = |part: &&str| COMPRESSIONS.contains(part) || part.parse::<u64>().is_ok();
    let extension = name.split('.').skip(1).filter(|part| !is_added(part)).last();
    named(extension.filter(|extension| !NOT_EXTENSIONS.contains(extension))?)
}

fn detect(label: &str, head: &[u8], declared: Option<&Schema>, options: &ReadOptions) -> &'static str {
    let known = FORMATS.iter().find(|format| (format.is_signature)(head)).or_else(|| by_extension(label));
    let wants_fields = options.delimiter.is_some()
        || declared.map_or(options.header == Some(true), |schema| schema.len() > 1);
    let wants_types = declared.is_some_and(|schema| schema.types().any(|ty| ty != Type::String));
    let wants_lines = declared.is_some_and(|schema| schema.len() == 1);
    match known.map(|format| format.names[0]) {
        Some(name) if name != "txt" => name,
        None if json::is_document(head) || declared.is_some() && json::starts_records(head) => "json",
        _ if options.delimiter.is_some() => "csv",
        _ if !wants_lines && let Some(name) = by_content(head, options) => name,
        _ if wants_fields => "csv",
        None if wants_types => "csv",
        _ => "txt",
    }
}

/// The format of a log that shows it.
fn by_content(head: &[u8], options: &ReadOptions) -> Option<&'static str> {
    let expects = |column: &str| options.expected_columns.iter().any(|name| name == column);
    let splits_lines = !options.expected_columns.is_empty() && !expects("Line");
    match () {
        () if zeek::is_log(head, options) => Some("zeek"),
        () if w3c::is_log(head, options) => Some("w3clogfile"),
        () if json::is_log(head) => Some("json"),
        () if splits_lines && expects("Extension") && cef::is_log(head) => Some("cef"),
        () if splits_lines && syslog::is_log(head) => Some("syslog"),
        () => None,
    }
}
