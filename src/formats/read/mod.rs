//! Files as tables. Several files make one table, merged by column name.
//!
//! A text file is read in chunks that are split in parallel, and no pass holds more than a few of them.

mod columnar;
mod containers;
mod date_order;
mod delimited;
mod event_log;
mod evidence;
mod file_set;
mod file_spec;
mod foreign;
mod grid;
mod headed;
mod inference;
mod input;
mod json;
mod lines;
mod logs;
mod lookalike;
mod naming;
mod number;
mod open_files;
mod option_syntax;
mod options;
mod outliers;
mod reader;
mod reading;
mod registry;
mod remembered;
mod strays;
mod survey;
mod table;
mod targets;
mod template;
mod text_file;
mod workbook;

pub use file_set::Header;
pub use file_spec::{ByPosition, FileSpec};
pub use open_files::OpenFiles;
pub use options::ReadOptions;
pub use remembered::FileMemory;
pub use table::{check_source_column, read_inline};
pub use template::Template;
