//! Files in and out: delimited text, JSON, Parquet, Arrow and plain text.

pub mod arrow;
mod read;
mod setting;
mod write;

pub use read::{
    ByPosition, FileMemory, FileSpec, Header, OpenFiles, ReadOptions, Template, check_source_column,
    read_inline,
};
pub use write::{
    ExportFormat, ExportOptions, Exported, export, write_csv, write_json_lines, write_json_response,
};
