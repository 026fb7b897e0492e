//! Dynamic values that are held as columns of their parts, so that a path is a column to be picked.
//!
//! Nothing is lost: the values are put together again when something first reads them whole.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use polars_arrow::array::BinaryArray;
use polars_arrow::bitmap::Bitmap;

use super::builder::binary_array;
use super::dynamic::{decode, descend, encode, split};
use super::{ArrayWriter, Column, Dynamic, Layout, Scalar, Type, Value, Values};

/// Every column here has a row for each value, apart from `items`.
#[derive(Clone, Debug)]
pub enum Shreds {
    /// Values of one type, in a flat column of that type.
    Scalars(Column),
    /// `shapes` has the keys in their order, the values of those that have no field, and whatever is no bag.
    /// A field is null where its key is missing.
    Bags { shapes: Column, fields: Vec<(Arc<str>, Column)> },
    /// Each of the `spans` is a long: the position of an array's first item, above 32 bits of its length.
    Arrays { spans: Column, items: Column },
}

#[derive(Clone, Debug)]
pub struct Shredded {
    shreds: Shreds,
    validity: Option<Bitmap>,
    /// About what the values take once they are put together.
    bytes: usize,
    whole: OnceLock<BinaryArray<i64>>,
}

impl Shreds {
    pub fn span(items: Range<usize>) -> i64 {
        (items.start << 32 | items.len()) as i64
    }

    #[inline]
    pub fn items_in(span: i64) -> Range<usize> {
        let (start, length) = ((span.cast_unsigned() >> 32) as usize, span as u32 as usize);
        start..start + length
    }

    /// The column that says which values are null.
    fn lead(&self) -> &Column {
        let (Shreds::Scalars(lead) | Shreds::Bags { shapes: lead, .. } | Shreds::Arrays { spans: lead, .. }) =
            self;
        lead
    }

    /// Rearranges the rows.
    pub(super) fn map(&self, change: impl Fn(&Column) -> Column) -> Shreds {
        descend(|| match self {
            Shreds::Scalars(values) => Shreds::Scalars(change(values).flatten()),
            Shreds::Bags { shapes, fields } => Shreds::Bags {
                shapes: change(shapes),
                fields: fields.iter().map(|(key, field)| (key.clone(), change(field))).collect(),
            },
            // Work on a few arrays must not cost what all the others' items would.
            Shreds::Arrays { spans, items } => {
                let (spans, items) = used_items(change(spans), items, items.len() / 8);
                Shreds::Arrays { spans, items }
            }
        })
    }

    /// As [`Column::compact`].
    pub(super) fn compact(&self) -> Shreds {
        match self {
            Shreds::Arrays { spans, items } => {
                let (spans, items) = used_items(spans.clone(), items, items.len());
                Shreds::Arrays { spans, items: descend(|| items.compact()) }
            }
            _ => self.map(Column::compact),
        }
    }
}

/// The same arrays with only the items that they use, if those are fewer than `least`.
fn used_items(spans: Column, items: &Column, least: usize) -> (Column, Column) {
    if ranges(&spans).map(|span| span.len()).sum::<usize>() >= least {
        return (spans, items.clone());
    }
    let mut picks = Vec::new();
    let moved = ranges(&spans).map(|span| {
        picks.extend(span.clone().map(|item| item as u32));
        Shreds::span(picks.len() - span.len()..picks.len())
    });
    let spans = Column::from_vec(Type::Long, moved.collect(), spans.validity());
    (spans, descend(|| items.take(&picks.into())))
}

/// A null has no items.
pub fn ranges(spans: &Column) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
    let spans = spans.numbers::<i64>().unwrap_or_default().values().clone();
    (0..spans.len()).map(move |row| Shreds::items_in(spans[row]))
}

impl Shredded {
    pub fn new(shreds: Shreds) -> Shredded {
        let average = |column: &Column| column.values.byte_size() / column.values.len().max(1);
        let lead = shreds.lead();
        let parts = match &shreds {
            Shreds::Scalars(_) => 0,
            Shreds::Bags { fields, .. } => {
                lead.len() * fields.iter().map(|(_, field)| average(field).saturating_sub(8)).sum::<usize>()
            }
            Shreds::Arrays { spans, items } => {
                ranges(spans).map(|span| span.len()).sum::<usize>() * average(items)
            }
        };
        let (validity, bytes) = (lead.validity(), lead.len() * average(lead) + parts);
        Shredded { shreds, validity, bytes, whole: OnceLock::new() }
    }

    pub fn shreds(&self) -> &Shreds {
        &self.shreds
    }

    pub(super) fn len(&self) -> usize {
        self.shreds.lead().len()
    }

    pub(super) fn validity(&self) -> Option<&Bitmap> {
        self.validity.as_ref()
    }

    pub(super) fn byte_size(&self) -> usize {
        self.bytes
    }

    #[inline]
    pub(super) fn get(&self, slot: usize) -> Value<'_> {
        match &self.shreds {
            Shreds::Scalars(values) => values.get(slot),
            _ => decode(self.whole().value(slot)),
        }
    }

    #[inline]
    pub fn whole(&self) -> &BinaryArray<i64> {
        self.whole.get_or_init(|| {
            crate::runtime::memory::claim(self.bytes);
            let (mut offsets, mut bytes) = (vec![0], Vec::with_capacity(self.bytes));
            for slot in 0..self.len() {
                if self.validity.as_ref().is_none_or(|validity| validity.get_bit(slot)) {
                    self.write(slot, &mut bytes);
                }
                offsets.push(bytes.len() as i64);
            }
            binary_array(offsets, bytes, self.validity.clone())
        })
    }

    fn write(&self, slot: usize, out: &mut Vec<u8>) {
        match &self.shreds {
            Shreds::Scalars(values) => encode(values.get(slot), out),
            Shreds::Bags { shapes, fields } => descend(|| {
                let shape = shapes.values.encoded().map_or(&[][..], |it| it.value(shapes.slot(slot)));
                split::fill_shape(shape, out, |field, out| match fields.get(field) {
                    Some((_, field)) => field.write_encoded(slot, out),
                    None => encode(Value::Null, out),
                })
            }),
            Shreds::Arrays { spans, items } => descend(|| {
                let Some(span) = spans.get(slot).as_long() else { return encode(Value::Null, out) };
                let mut array = ArrayWriter::new(out);
                Shreds::items_in(span).for_each(|item| items.write_encoded(item, array.slot()));
            }),
        }
    }
}

impl Column {
    pub fn shredded(shreds: Shreds) -> Column {
        Column::new(Type::Dynamic, Values::Shredded(Shredded::new(shreds)))
    }

    /// The rows as parts of dynamic values, without a copy. Unlike a cast, it leaves a missing string null.
    pub fn as_parts(&self) -> Column {
        match self.ty {
            Type::Dynamic | Type::Unknown => self.clone(),
            Type::Int => self.convert(Type::Long).as_parts(),
            _ => self.with_results(&Column::shredded(Shreds::Scalars(self.dictionary()))),
        }
    }

    /// Bags that all have these keys. The fields are dynamic, and their keys distinct.
    pub fn bags(fields: Vec<(Arc<str>, Column)>, rows: usize) -> Column {
        let bag = Dynamic::bag(fields.iter().map(|(key, _)| (key, Value::Null)));
        let (mut encoded, mut shape, mut numbers) = (Vec::new(), Vec::new(), 0..);
        encode(bag.value(), &mut encoded);
        split::write_shape(&encoded, &mut shape, |_, _| numbers.next());
        Column::shredded(Shreds::Bags { shapes: Scalar::of(decode(&shape)).repeat(rows), fields })
    }

    /// Of the stored values, which [`Column::slot`] indexes.
    #[inline]
    pub fn shreds(&self) -> Option<&Shreds> {
        if let Values::Shredded(shredded) = &*self.values { Some(&shredded.shreds) } else { None }
    }

    /// The same rows in a column of their own type, if they are shredded as scalars.
    pub fn scalars(&self) -> Option<Column> {
        let Shreds::Scalars(values) = self.shreds()? else { return None };
        let layout = match self.layout.clone() {
            Layout::Coded { codes, .. } => Layout::Coded { codes, distinct: false },
            layout => layout,
        };
        Some(Column { layout, ..values.clone() })
    }

    /// The same kinds of value and the same keys, where a bag's values may be null. It puts no bag together.
    pub fn outlines(&self) -> Column {
        match self.shreds() {
            Some(Shreds::Bags { shapes, .. }) => self.with_results(shapes),
            _ => self.clone(),
        }
    }

    #[inline]
    fn write_encoded(&self, row: usize, out: &mut Vec<u8>) {
        match &*self.values {
            Values::Shredded(shredded) => shredded.write(self.slot(row), out),
            Values::Dynamic(array) => split::write_part(array.value(self.slot(row)), out),
            _ => encode(self.get(row), out),
        }
    }
}
