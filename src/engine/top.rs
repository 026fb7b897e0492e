//! Drops the rows that cannot be among a sort's first few, going by its first key, before they are sorted.

use polars_arrow::bitmap::Bitmap;
use polars_buffer::Buffer;

use crate::keys::{Direction, ordered_bits};
use crate::types::{Batch, Column, Layout, Scalar, Type, pack_bits, vectorized};

const STRETCH: usize = 32;

pub struct TopN {
    /// The position of the first key.
    pub key: usize,
    pub direction: Direction,
    pub limit: usize,
    /// There is no second key, so a row that ties with the cutoff sorts after it and can be dropped.
    pub ties_lose: bool,
}

impl TopN {
    /// `cutoff` is the first key of the worst row among the top so far.
    pub fn candidates(&self, batch: Batch, cutoff: Option<&Scalar>) -> Batch {
        let column = &batch.columns()[self.key];
        if column.ty() == Type::Decimal {
            // The nearest reals are in the same order, though more of them tie.
            let (mut batch, key) = (batch.clone(), batch.columns().len());
            batch.push(column.convert(Type::Real));
            let cutoff = cutoff.map(|cutoff| cutoff.clone().convert(Type::Real));
            let kept = TopN { key, ties_lose: false, ..*self }.candidates(batch, cutoff.as_ref());
            return Batch::new(kept.columns()[..key].to_vec(), kept.rows());
        }
        match (column.ty(), cutoff) {
            (Type::String, Some(cutoff)) => batch.filter(&self.texts_within(column, cutoff.value().as_str())),
            (Type::String | Type::Guid | Type::Dynamic, _) => batch,
            (_, Some(cutoff)) if batch.rows() / STRETCH <= self.limit => {
                batch.filter(&self.numbers_within(column, cutoff))
            }
            _ if batch.rows() / STRETCH <= self.limit => batch,
            _ => batch.take(&self.best_numbers(column)),
        }
    }

    fn texts_within(&self, column: &Column, cutoff: &str) -> Bitmap {
        let Some(texts) = column.texts() else { return column.truth() };
        let is_within = |slot: usize| {
            let (text, cutoff) = (texts.value(slot).as_bytes(), cutoff.as_bytes());
            let ordering = match (text.first_chunk(), cutoff.first_chunk()) {
                (Some(a), Some(b)) if a != b => u64::from_be_bytes(*a).cmp(&u64::from_be_bytes(*b)),
                _ => text.cmp(cutoff),
            };
            let ordering = if self.direction.descending { ordering.reverse() } else { ordering };
            ordering.is_lt() || (ordering.is_eq() && !self.ties_lose)
        };
        let bits = |flags: Vec<bool>| pack_bits(&flags, |flag| flag);
        match column.layout() {
            Layout::Coded { codes, .. } if codes.len() < texts.len() => {
                bits(codes.iter().map(|&code| is_within(code as usize)).collect())
            }
            _ => column.spread(&bits((0..texts.len()).map(is_within).collect())),
        }
    }

    /// Ties, nulls and NaN stay in, for the sort to place.
    fn numbers_within(&self, column: &Column, cutoff: &Scalar) -> Bitmap {
        let ((words, ordered), (last, is_ordered)) = (ordered_bits(column), ordered_bits(&cutoff.repeat(1)));
        let (&[last], None) = (&last[..], is_ordered) else {
            return Bitmap::new_with_value(true, words.len());
        };
        let flip = if self.direction.descending { u64::MAX } else { 0 };
        let within = pack_bits(&words, |word| word ^ flip <= last ^ flip);
        ordered.map_or(within.clone(), |ordered| &within | &!&ordered)
    }

    fn best_numbers(&self, column: &Column) -> Buffer<u32> {
        let flip = if self.direction.descending { u64::MAX } else { 0 };
        if let (Some(longs), None) = (column.numbers::<i64>(), column.validity()) {
            return self.least_rows(longs.values(), |long| long ^ flip.cast_signed(), self.ties_lose);
        }
        let (mut words, ordered) = ordered_bits(column);
        if let Some(ordered) = &ordered {
            let end = if self.direction.nulls_first { 0 } else { u64::MAX };
            (!ordered).true_idx_iter().for_each(|row| words[row] = end ^ flip);
        }
        // Null, NaN and an extreme number share a word, so equal words need not be ties.
        self.least_rows(
            &words,
            |word| (word ^ flip).cast_signed() ^ i64::MIN,
            self.ties_lose && ordered.is_none(),
        )
    }

    /// The rows that may be among the `limit` least. They all lie in the `limit` stretches with the least
    /// minimums, so only those stretches are read twice.
    fn least_rows<T: Copy>(&self, values: &[T], rank: impl Fn(T) -> i64, ties_lose: bool) -> Buffer<u32> {
        let (stretches, rest) = values.as_chunks::<STRETCH>();
        let mut leasts = vec![i64::MAX; stretches.len()];
        vectorized(
            #[inline(always)]
            || {
                for (least, stretch) in leasts.iter_mut().zip(stretches) {
                    *least = stretch.iter().fold(i64::MAX, |least, &value| least.min(rank(value)));
                }
            },
        );
        let admitted = |ranks: &[i64]| {
            let cutoff = *ranks.to_vec().select_nth_unstable(self.limit.saturating_sub(1)).1;
            let ties = ranks.iter().enumerate().filter(|(_, rank)| **rank == cutoff);
            let last_tie =
                ties.map(|(index, _)| index).nth(self.limit).filter(|_| ties_lose).unwrap_or(usize::MAX);
            (0..ranks.len()).filter(|&index| (ranks[index], index) <= (cutoff, last_tie)).collect::<Vec<_>>()
        };
        let whole =
            admitted(&leasts).into_iter().flat_map(|stretch| stretch * STRETCH..(stretch + 1) * STRETCH);
        let rows: Vec<usize> = whole.chain(values.len() - rest.len()..values.len()).collect();
        let ranks: Vec<i64> = rows.iter().map(|&row| rank(values[row])).collect();
        admitted(&ranks).into_iter().map(|index| rows[index] as u32).collect()
    }
}
