//! One file: which format it has, and the reader for it.

use std::path::Path;

use super::columnar::ColumnarFile;
use super::evidence::Evidence;
use super::input::Input;
use super::options::{FORMATS, Format, ReadOptions};
use super::targets::Targets;
use super::text_file::TextFile;
use crate::error::{Error, Result};
use crate::runtime::Control;
use crate::source::Demand;
use crate::stream::Stream;
use crate::types::{Schema, Type};

/// Enough for the header of the widest table.
const HEAD_BYTES: usize = 1 << 20;

/// How files that we do not read begin, what they are, and what to do with them.
const FOREIGN: [(&[u8], &str, &str); 9] = [
    (b"PK\x03\x04", "a ZIP archive or an Excel workbook", "unpack it, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook or another Office file", "save the sheet as CSV"),
    (b"ElfFile\0", "a Windows event log", "export its events as CSV or JSON"),
    (b"SQLite format 3\0", "a SQLite database", "open it with `.open`"),
    (b"Obj\x01", "an Avro file", "convert it to Parquet or JSON"),
    (b"BZh91AY&SY", "compressed with bzip2", "unpack it; gzip and zstd are read as they are"),
    (b"\xfd7zXZ\0", "compressed with xz", "unpack it; gzip and zstd are read as they are"),
    (b"7z\xbc\xaf", "a 7-Zip archive", "unpack it"),
    (b"\xd4\xc3\xb2\xa1", "a packet capture", "export its packets as CSV or JSON"),
];

pub(super) enum File {
    Text(TextFile),
    Columnar(ColumnarFile),
}

impl File {
    pub fn open(
        input: Input,
        declared: Option<&Schema>,
        options: &ReadOptions,
        control: &Control,
    ) -> Result<File> {
        let head = input.head(HEAD_BYTES)?;
        let is_tar = head
            .get(257..)
            .is_some_and(|rest| rest.starts_with(b"ustar\0") || rest.starts_with(b"ustar  \0"));
        let foreign = FOREIGN
            .iter()
            .find(|(magic, ..)| head.starts_with(magic))
            .map(|&(_, what, advice)| (what, advice));
        if let Some((what, advice)) = foreign.or(is_tar.then_some(("a tar archive", "unpack it"))) {
            return Err(Error::unsupported(format!(
                "`{}` is {what}, which kqlite does not read",
                input.label
            ))
            .hint(advice));
        }
        match options.format.unwrap_or_else(|| detect_format(&input.label, &head, declared, options)) {
            format
                if options.skip.is_some()
                    && !matches!(format, Format::Delimited(_) | Format::EscapedTabs) =>
            {
                Err(Error::execution(format!("`skip` is for delimited text, which `{}` is not", input.label)))
            }
            Format::Parquet | Format::Arrow if options.timezone.is_some() => Err(Error::execution(format!(
                "`timezone` is for times written as text, and `{}` has typed columns",
                input.label
            ))
            .hint("convert a column with `datetime_local_to_utc`")),
            format @ (Format::Parquet | Format::Arrow) => {
                ColumnarFile::open(input, format, control).map(File::Columnar)
            }
            format => TextFile::open(input, head, format, declared, options, control).map(File::Text),
        }
    }

    pub fn label(&self) -> &str {
        match self {
            File::Text(file) => file.label(),
            File::Columnar(file) => file.label(),
        }
    }

    pub fn text(&self) -> Option<&TextFile> {
        if let File::Text(file) = self { Some(file) } else { None }
    }

    pub fn delimiter(&self) -> Option<u8> {
        self.text()?.delimiter()
    }

    /// Whether the file itself says what type each column has.
    pub fn declares_types(&self) -> bool {
        !matches!(self, File::Text(file) if file.fields().is_none())
    }

    /// Each column's name as written, and the evidence so far on its type.
    pub fn columns(&self) -> Vec<(String, Evidence)> {
        match self {
            File::Text(file) => file.columns(),
            File::Columnar(file) => file.columns(),
        }
    }

    /// The names of the columns that a scan under `schema` offers. Some formats go by position.
    pub fn names_under(&self, schema: &Schema, control: &Control) -> Result<Vec<String>> {
        let declared = || schema.names().map(String::from).collect();
        let own: Vec<String> = match self {
            File::Columnar(file) => file.names().map(String::from).collect(),
            File::Text(file) if file.has_keys() => file.first_keys(control)?,
            File::Text(file) => match file.fields() {
                Some(fields) => fields.iter().map(|field| field.name.to_string()).collect(),
                None => return Ok(declared()),
            },
        };
        if !own.is_empty() && own.iter().all(|name| schema.position(name).is_none()) {
            let shown: Vec<&str> = own.iter().take(10).map(String::as_str).collect();
            return Err(Error::schema(format!("`{}` has none of the declared columns", self.label()))
                .hint(format!("columns are matched by name, and it has {}", shown.join(", "))));
        }
        Ok(if self.declares_types() { own } else { declared() })
    }

    pub fn scan<'a>(
        &'a self,
        targets: Targets<'a>,
        demand: &Demand,
        control: &'a Control,
    ) -> Result<Stream<'a>> {
        match self {
            File::Text(file) => file.scan(targets, control),
            File::Columnar(file) => file.scan(targets, demand, control),
        }
    }
}

fn detect_format(label: &str, head: &[u8], declared: Option<&Schema>, options: &ReadOptions) -> Format {
    let name = Path::new(label).file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    // Compression and rotation add to a name: `auth.log.2.gz`.
    let is_added = |part: &&str| ["gz", "gzip", "zst", "zstd"].contains(part) || part.parse::<u64>().is_ok();
    let extension = name.split('.').skip(1).filter(|part| !is_added(part)).last();
    let named = FORMATS.iter().find(|(name, _)| Some(*name) == extension).map(|(_, format)| *format);
    let mut marks = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    let is_json = matches!((marks.next(), marks.next()), (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{')));
    let wants_fields = options.delimiter.is_some()
        || declared.map_or(options.header == Some(true), |schema| schema.len() > 1);
    match named {
        _ if (head.starts_with(b"PAR1") || head.starts_with(b"PARE")) && head.contains(&0) => Format::Parquet,
        _ if head.starts_with(b"ARROW1\0\0") || head.starts_with(&[0xff; 4]) => Format::Arrow,
        Some(Format::Lines) if wants_fields => Format::Delimited(b','),
        Some(format) => format,
        None if is_json => Format::Json,
        None if wants_fields
            || declared.is_some_and(|schema| schema.types().any(|ty| ty != Type::String)) =>
        {
            Format::Delimited(b',')
        }
        None => Format::Lines,
    }
}
