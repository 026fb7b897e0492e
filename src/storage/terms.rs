//! The term index of one column of an extent, and the search for the rows that may have some terms.
//!
//! The index is a Bloom filter of *tokens*: whole runs of three or more ASCII letters and digits, in lower case.
//! A text that `has` another has all of its tokens.

use std::ops::Range;
use std::sync::OnceLock;

use polars_arrow::array::Utf8Array;
use polars_arrow::bitmap::Bitmap;

use crate::error::Result;
use crate::functions::{Context, Place, Search};
use crate::keys::BloomFilter;
use crate::runtime::Control;
use crate::source::{Comparison, Predicate, Test};
use crate::types::{
    Column, ColumnBuilder, Scalar, Shreds, Type, Value, descend, pack_bits, ranges, set_rows,
    write_json_string,
};

/// Text is cut into tokens in blocks that stay in the nearest cache.
const BLOCK_BYTES: usize = 16 << 10;
const BYTES_PER_TOKEN: usize = 8;
/// A filter for this many still fits the second cache.
const MOST_TOKENS: usize = 3 << 18;
/// With more texts than this, some would pass every index by chance.
const MOST_TEXTS: usize = 1024;

/// The filter's words, as a column of longs.
pub fn index(parts: &[Column]) -> Column {
    let mut texts = Vec::new();
    parts.iter().for_each(|part| each_text(part, &mut |text| texts.push(text)));
    let bytes: usize = texts.iter().map(Column::byte_size).sum();
    let mut filter = BloomFilter::new((bytes / BYTES_PER_TOKEN).clamp(1, MOST_TOKENS));
    let mut block = Vec::with_capacity(2 * BLOCK_BYTES);
    for column in &texts {
        let Some(strings) = column.texts() else { continue };
        for row in 0..column.len() {
            block.extend_from_slice(strings.value(column.slot(row)).as_bytes());
            block.push(b' ');
            if block.len() >= BLOCK_BYTES {
                drain_tokens(&mut block, |token| filter.insert(token));
            }
        }
    }
    drain_tokens(&mut block, |token| filter.insert(token));
    filter.shrink_to_fit();
    Column::from_vec::<i64>(Type::Long, filter.0.into_iter().map(u64::cast_signed).collect(), None)
}

/// Gives string columns that, between them, have every token of a column's text.
fn each_text(column: &Column, visit: &mut dyn FnMut(Column)) {
    match column.shreds() {
        Some(Shreds::Bags { shapes, fields }) => {
            let parts = fields.iter().map(|(_, field)| field).chain([shapes]);
            parts.for_each(|part| each_text(part, visit));
        }
        Some(Shreds::Arrays { items, .. }) => each_text(items, visit),
        _ => visit(spelt(&column.used_values())),
    }
}

/// Each row's text. A part of a dynamic value is spelt both as `tostring` and as JSON would, where they differ.
fn spelt(column: &Column) -> Column {
    fn spell(value: Value, out: &mut String) {
        match value {
            Value::Array(array) => descend(|| array.iter().for_each(|item| spell(item, out))),
            Value::Bag(bag) => descend(|| {
                bag.iter().flat_map(|(key, value)| [Value::String(key), value]).for_each(|it| spell(it, out))
            }),
            _ => value.write_dynamic_string(out),
        }
        out.push(' ');
        match value {
            Value::String(text) if has_control(text.as_bytes()) => write_json_string(text, out),
            Value::Real(real) if real.is_infinite() => value.write_json(out),
            _ => {}
        }
    }
    let is_plain = |texts: &Utf8Array<i64>| {
        !has_control(&texts.values()[*texts.offsets().first() as usize..*texts.offsets().last() as usize])
    };
    match column.scalars() {
        _ if column.ty() != Type::Dynamic => column.convert(Type::String),
        Some(strings) if strings.texts().is_some_and(is_plain) => strings,
        _ if column.values().len() < column.len() => column.with_results(&spelt(&column.dictionary())),
        _ => {
            let mut out = ColumnBuilder::with_capacity(Type::String, column.len());
            column.iter().for_each(|value| spell(value, out.text()));
            out.finish()
        }
    }
}

fn has_control(text: &[u8]) -> bool {
    text.iter().fold(false, |found, byte| found | (*byte < b' '))
}

/// Gives the hash of each token. Stored indexes depend on these, down to the constants.
#[inline]
fn drain_tokens(text: &mut Vec<u8>, mut visit: impl FnMut(u64)) {
    text.insert(0, b' ');
    text.extend([b' '; 8]);
    let (is_inside, length) = (pack_bits(text, |byte| byte.is_ascii_alphanumeric()), text.len() - 3);
    let from = |start: usize| is_inside.clone().sliced(start, length);
    // Where a run of three begins or ends, the two middle bytes of four are in it, and just one of the outer two.
    let middle = &from(1) & &from(2);
    let edges = set_rows(&(&middle & &(&from(0) ^ &from(3))));
    // This bit makes a letter lower case, and every digit has it.
    let word =
        |at: usize| text[at..].first_chunk().map_or(0, |it| u64::from_le_bytes(*it)) | 0x2020_2020_2020_2020;
    for &[before, third_last] in edges.as_chunks().0 {
        let (start, end) = (before as usize + 1, third_last as usize + 3);
        let mask = u64::MAX >> (64 - 8 * (end - start).min(8));
        let (head, tail) = (word(start) & mask, word(start.max(end.saturating_sub(8))) & mask);
        let product = u128::from(head ^ 0x9e37_79b9_7f4a_7c15)
            * u128::from(tail.wrapping_add((end - start) as u64) ^ 0xd1b5_4a32_d192_ed03);
        let mixed = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        visit(mixed ^ mixed >> 32);
    }
    text.clear();
}

/// Texts of which a column's value must have one to pass a predicate.
pub struct Sought {
    pub column: usize,
    /// It must also equal the text, which is quickly tested.
    pub is_equality: bool,
    /// An index knows only whole terms.
    pub place: Place,
    texts: Vec<String>,
    tokens: Vec<Vec<u64>>,
    search: OnceLock<Result<Search>>,
}

impl Sought {
    pub fn new(predicate: &Predicate, ty: Type) -> Option<Sought> {
        let text = |value: &Scalar| (value.ty() == Type::String).then(|| value.value().to_string());
        let texts: Vec<String> = match &predicate.test {
            // JSON text may spell the same string in other ways.
            _ if ty != Type::Dynamic && !predicate.path.is_empty() => None,
            Test::HasAny(texts) => (texts.len() <= MOST_TEXTS).then(|| texts.to_vec()),
            Test::Contains(text) => Some(vec![text.clone()]),
            Test::Compare(Comparison::Equal, value) => text(value).map(|text| vec![text]),
            Test::In(values) => values.iter().map(text).collect(),
            Test::Compare(..) | Test::Runtime(_) => None,
        }?;
        let texts = if ty == Type::Dynamic {
            texts.iter().map(|it| within_part(it)).collect::<Option<_>>()?
        } else {
            texts
        };
        let tokens = |text: &String| {
            let mut tokens = Vec::new();
            drain_tokens(&mut text.clone().into_bytes(), |token| tokens.push(token));
            tokens
        };
        Some(Sought {
            column: predicate.column,
            is_equality: !predicate.test.reads_text(),
            place: if let Test::Contains(_) = predicate.test { Place::Anywhere } else { Place::Term },
            tokens: texts.iter().map(tokens).collect(),
            texts,
            search: OnceLock::new(),
        })
    }

    pub fn may_be_in(&self, index: &Column) -> bool {
        index.numbers::<i64>().is_none_or(|words| {
            let filter = BloomFilter(bytemuck::cast_slice::<i64, u64>(words.values()));
            self.tokens.iter().any(|all| all.iter().all(|&token| filter.may_hold(token)))
        })
    }

    /// The rows that may pass. It puts no shredded value together.
    pub fn rows(&self, column: &Column, control: &Control) -> Result<Bitmap> {
        Ok(match column.shreds() {
            Some(Shreds::Bags { shapes, fields }) => {
                let mut found = self.rows(shapes, control)?;
                for (_, field) in fields {
                    found = &found | &self.rows(field, control)?;
                }
                column.spread(&found)
            }
            Some(Shreds::Arrays { spans, items }) => {
                let found = self.rows(items, control)?;
                let has_any =
                    |span: Range<usize>| found.null_count_range(span.start, span.len()) < span.len();
                match found.set_bits() {
                    0 => Bitmap::new_zeroed(column.len()),
                    _ => column.spread(&ranges(spans).map(has_any).collect()),
                }
            }
            _ => {
                let search = self.search.get_or_init(|| Search::new(&self.texts, self.place, true));
                let context = Context { rows: column.len(), ty: Type::Bool, control };
                search.as_ref().map_err(Clone::clone)?.column(&spelt(column), &context)?.truth()
            }
        })
    }
}

/// The longest stretch of a text that JSON could hold only within one key or scalar. Nulls are not spelt.
fn within_part(text: &str) -> Option<String> {
    let stretches = text.split(|c: char| c < ' ' || r#""\{}[],:"#.contains(c));
    let spelt = stretches.filter(|it| !"null".contains(&it.to_ascii_lowercase()));
    spelt.max_by_key(|it| it.len()).map(String::from)
}
