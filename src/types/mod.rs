//! KQL's ten types: single values, columns of them, and their text forms.

mod batch;
mod builder;
mod cache;
mod column;
mod convert;
mod datetime;
mod datetime_text;
mod decimal;
mod dynamic;
mod gather;
mod loose_names;
mod memo;
mod schema;
mod shredded;
mod simd;
mod text;
mod timespan;
mod value;

pub use batch::{Batch, Table};
pub use builder::{ColumnBuilder, text_array};
pub use cache::ColumnCache;
pub use column::{Column, Layout, Native, Scalar, Values};
pub use convert::{parse_bool, parse_guid, parse_long, parse_real};
pub use datetime::Datetime;
pub use datetime_text::{WrittenDate, WrittenDatetime};
pub use decimal::{Decimal, DecimalSum};
pub use dynamic::{
    Array, ArrayWriter, Bag, BagWriter, Dynamic, MAX_JSON_DEPTH, allowing_lone_surrogates, descend,
    replace_lone_surrogates, split, write_json_string,
};
pub use gather::{pack_bits, set_rows};
pub use loose_names::LooseNames;
pub use memo::DictionaryMemo;
pub use schema::{Field, Provenance, Schema, Type};
pub use shredded::{Shredded, Shreds, ranges};
pub use simd::{Block, inside_quotes, prefetch, same_bytes, vectorized};
pub use text::{push_claimed, quote_name, quote_string, write_real};
pub use timespan::Timespan;
pub use uuid::Uuid as Guid;
pub use value::{AsValue, Value};
