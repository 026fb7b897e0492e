//! A table's list of extents: where each column of each one lies, and the range of its values.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::blob;
use crate::error::{Error, Result};
use crate::runtime::BATCH_ROWS;
use crate::source::{Comparison, Predicate};
use crate::types::{Column, Schema, Type, Value, Values};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub extents: Vec<Extent>,
    /// Per column, oldest first. Only the last one still grows.
    pub dictionaries: Vec<Vec<Dictionary>>,
    /// Earlier releases wrote extents that are neither shredded nor indexed, and do not keep this.
    #[serde(default)]
    pub is_current: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Extent {
    pub rows: usize,
    /// The size of the rows as they came in.
    pub bytes: usize,
    pub parts: Vec<Part>,
    /// Earlier releases neither write this nor keep it.
    #[serde(default)]
    pub ingested: Ingested,
}

/// When an extent's rows were stored.
#[derive(Clone, Default, Serialize, Deserialize)]
pub enum Ingested {
    #[default]
    Unknown,
    /// All of them at once, in ticks.
    At(i64),
    /// A column of datetimes, once the rows of several commands have been merged.
    Each(Data),
}

/// One column of one extent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    pub data: Data,
    /// Which of the column's dictionaries the data, a column of ints, holds the codes of.
    pub dictionary: Option<usize>,
    pub range: Range,
    #[serde(default, skip_serializing_if = "TermIndex::is_absent")]
    pub terms: TermIndex,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum TermIndex {
    #[default]
    Absent,
    /// With its number of words.
    Stored(Data, usize),
    /// In memory, where loading is as quick as indexing, the first search makes it.
    #[serde(skip)]
    Deferred(Arc<OnceLock<Option<Column>>>),
}

impl TermIndex {
    fn is_absent(&self) -> bool {
        matches!(self, TermIndex::Absent)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Data {
    Nulls,
    Blob(i64, u64),
    #[serde(skip)]
    Held(Column),
    /// Only in the SQL table.
    #[serde(skip)]
    Rows,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Dictionary {
    pub data: Data,
    pub len: usize,
    /// The share of the last full extent's rows that were new to it; `None` once it is closed.
    pub novelty: Option<f32>,
}

impl Part {
    pub const NULLS: Part =
        Part { data: Data::Nulls, dictionary: None, range: Range::EMPTY, terms: TermIndex::Absent };
    pub const ROWS: Part =
        Part { data: Data::Rows, dictionary: None, range: Range::ANY, terms: TermIndex::Absent };
}

impl Manifest {
    pub fn empty(columns: usize) -> Manifest {
        Manifest { extents: Vec::new(), dictionaries: vec![Vec::new(); columns], is_current: true }
    }

    pub fn add_null_column(&mut self) {
        self.extents.iter_mut().for_each(|extent| extent.parts.push(Part::NULLS));
        self.dictionaries.push(Vec::new());
    }

    pub fn blob_ids(&self) -> impl Iterator<Item = i64> {
        let parts = self.extents.iter().flat_map(|extent| &extent.parts).flat_map(|part| match &part.terms {
            TermIndex::Stored(index, _) => [&part.data, index],
            _ => [&part.data, &Data::Nulls],
        });
        let times = self.extents.iter().filter_map(|extent| match &extent.ingested {
            Ingested::Each(data) => Some(data),
            _ => None,
        });
        let all =
            parts.chain(times).chain(self.dictionaries.iter().flatten().map(|dictionary| &dictionary.data));
        all.filter_map(|data| if let Data::Blob(id, _) = data { Some(*id) } else { None })
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        Ok(blob::seal(&serde_json::to_vec(self).map_err(Error::internal)?))
    }

    pub fn decode(blob: &[u8], schema: &Schema) -> Option<Manifest> {
        let manifest: Manifest = serde_json::from_slice(&blob::unseal(blob)?).ok()?;
        let is_sound = |extent: &Extent| {
            let mut columns = extent.parts.iter().zip(&manifest.dictionaries).zip(schema.types());
            (1..=BATCH_ROWS).contains(&extent.rows)
                && extent.parts.len() == schema.len()
                && columns.all(|((part, known), ty)| {
                    part.dictionary.is_none_or(|index| ty == Type::String && index < known.len())
                })
        };
        (manifest.dictionaries.len() == schema.len() && manifest.extents.iter().all(is_sound))
            .then_some(manifest)
    }
}

/// The least and greatest rank in a part. A greater value never has a lesser rank.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Range(i64, i64);

impl Range {
    pub const EMPTY: Range = Range(i64::MAX, i64::MIN);
    const ANY: Range = Range(i64::MIN, i64::MAX);

    pub fn of(column: &Column) -> Range {
        match (&**column.values(), column.numbers::<i64>()) {
            (_, Some(longs)) if longs.validity().is_none() => Range::around(longs.values().iter().copied()),
            (Values::Text(texts), _) => {
                Range::around((0..column.len()).map(|row| text_rank(texts.value(column.slot(row)))))
            }
            _ if matches!(column.ty(), Type::Decimal | Type::Dynamic) => Range::ANY,
            _ => Range::around(column.iter().filter_map(rank)),
        }
    }

    fn around(ranks: impl Iterator<Item = i64>) -> Range {
        ranks.fold(Range::EMPTY, |range, rank| range.with(Range(rank, rank)))
    }

    pub fn with(self, other: Range) -> Range {
        Range(self.0.min(other.0), self.1.max(other.1))
    }

    pub fn may_pass(self, predicate: &Predicate) -> bool {
        predicate.may_pass(|comparison, value| {
            rank(value.value()).is_none_or(|rank| match comparison {
                Comparison::Less | Comparison::LessOrEqual => self.0 <= rank,
                Comparison::Equal => self.0 <= rank && rank <= self.1,
                Comparison::GreaterOrEqual | Comparison::Greater => rank <= self.1,
            })
        })
    }
}

#[inline]
fn rank(value: Value) -> Option<i64> {
    match value {
        Value::Real(real) if real.is_nan() => None,
        Value::Real(real) => Some(real.abs().to_bits().cast_signed() * if real < 0.0 { -1 } else { 1 }),
        Value::String(text) => Some(text_rank(text)),
        Value::Guid(guid) => Some(guid.as_u64_pair().0.cast_signed() ^ i64::MIN),
        Value::Decimal(_) => None,
        other => other.to_long(),
    }
}

/// The first eight bytes.
#[inline]
fn text_rank(text: &str) -> i64 {
    let head = match text.as_bytes().first_chunk() {
        Some(head) => u64::from_be_bytes(*head),
        None => {
            text.bytes().zip(1..).fold(0, |head, (byte, place)| head | u64::from(byte) << (64 - 8 * place))
        }
    };
    head.cast_signed() ^ i64::MIN
}
