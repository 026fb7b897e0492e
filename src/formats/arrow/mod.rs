//! Columns from and to Arrow arrays, for Parquet, Arrow IPC and the Python bridge.

pub mod bridge;
mod export;
mod import;

pub use export::{ColumnExport, Destination};
pub use import::{import, kql_type, unmatched_type};

/// The field metadata that names the KQL type of a column written as text.
pub const TYPE_KEY: &str = "kql.type";
pub const EXTENSION_KEY: &str = "ARROW:extension:name";
pub const UUID_EXTENSION: &str = "arrow.uuid";
const JSON_EXTENSION: &str = "arrow.json";
