//! The order of rows. Every sort is stable.

use polars_arrow::bitmap::Bitmap;
use polars_arrow::compute::utils::combine_validities_and;

use super::Groups;
use crate::error::Result;
use crate::runtime::memory::poll;
use crate::runtime::parallel;
use crate::runtime::stack::descend;
use crate::runtime::{BATCH_ROWS, Control};
use crate::types::{Column, Layout, Type, Value, Values, pack_bits};

#[derive(Clone, Copy, Debug)]
pub struct Direction {
    pub descending: bool,
    pub nulls_first: bool,
}

impl Direction {
    pub const ASCENDING: Direction = Direction { descending: false, nulls_first: true };
}

const SIGN: u64 = 1 << 63;

/// For a type of at most 64 bits: words that sort as the values do, and which rows are neither null nor NaN.
pub fn ordered_bits(column: &Column) -> (Vec<u64>, Option<Bitmap>) {
    let (column, validity) = (column.flatten(), column.validity());
    let words = match &**column.values() {
        Values::Long(array) => array.values().iter().map(|long| long.cast_unsigned() ^ SIGN).collect(),
        Values::Int(array) => {
            array.values().iter().map(|&int| i64::from(int).cast_unsigned() ^ SIGN).collect()
        }
        Values::Bool(array) => array.values().iter().map(|bit| u64::from(bit) ^ SIGN).collect(),
        Values::Real(array) => {
            let word = |real: &f64| (real + 0.0).to_bits() ^ if *real < 0.0 { u64::MAX } else { SIGN };
            let numbers =
                Some(pack_bits(array.values(), |real| !real.is_nan())).filter(|bits| bits.unset_bits() > 0);
            return (
                array.values().iter().map(word).collect(),
                combine_validities_and(validity.as_ref(), numbers.as_ref()),
            );
        }
        _ => vec![0; column.len()],
    };
    (words, validity)
}

/// The number behind a word: a real, or else a long that converts to `ty`.
pub fn from_ordered_bits(word: u64, ty: Type) -> Value<'static> {
    match ty {
        Type::Real => Value::Real(f64::from_bits(word ^ if word & SIGN == 0 { u64::MAX } else { SIGN })),
        _ => Value::Long((word ^ SIGN).cast_signed()).convert(ty),
    }
}

/// The first `limit` rows in order.
///
/// Each key becomes an unsigned number of as few bits as its range needs. As many of those bits as fit are packed
/// above the row's number in one word, so the sort compares only integers. Rows that tie go on to the next bits.
pub fn sorted_rows(
    keys: &[(Column, Direction)],
    rows: usize,
    limit: usize,
    control: &Control,
) -> Result<Vec<u32>> {
    let mut ranks = Vec::new();
    for (column, direction) in keys.iter().filter(|(column, _)| !column.is_constant()) {
        control.ensure_room(24 * rows)?;
        push_ranks(column, *direction, &mut ranks);
    }
    control.ensure_room(12 * rows)?;
    let bits = ranks.iter().map(|rank| rank.bits).sum();
    let packing = Packing { ranks, bits, row_bits: rows.next_power_of_two().ilog2().max(1) };
    let mut words: Vec<u64> = (0..rows as u64).collect();
    control.check()?;
    packing.fill(&mut words, 0);
    control.check()?;
    if limit < rows {
        let (_, &mut cutoff, later) = words.select_nth_unstable(limit);
        let may_rise = |word: &u64| bits > packing.width() && packing.ties(*word, cutoff);
        let ties: Vec<u64> = later.iter().copied().filter(may_rise).collect();
        words.truncate(limit + 1);
        words.extend(ties);
    }
    packing.sort(&mut words, 0);
    control.check()?;
    Ok(words.iter().take(limit).map(|&word| packing.row(word) as u32).collect())
}

struct Rank {
    words: Vec<u64>,
    bits: u32,
}

fn push_ranks(column: &Column, direction: Direction, ranks: &mut Vec<Rank>) {
    let (mut words, ordered) = match column.ty() {
        Type::String => (wide_ranks(column), None),
        Type::Decimal | Type::Guid | Type::Dynamic => (wide_ranks(column), column.validity()),
        _ => ordered_bits(column),
    };
    if let Some(ordered) = ordered {
        // Nulls go at one end, with NaN between them and the numbers.
        let mut classes = vec![if direction.nulls_first { 2 } else { 0 }; words.len()];
        let filler = words.get(ordered.leading_zeros()).copied().unwrap_or(0);
        for row in (!&ordered).true_idx_iter() {
            words[row] = filler;
            classes[row] = if column.get(row).is_null() { 2 - classes[row] } else { 1 };
        }
        ranks.push(Rank { words: classes, bits: 2 });
    }
    poll();
    let (low, high) = words.iter().fold((u64::MAX, 0), |(low, high), &word| (low.min(word), high.max(word)));
    words.iter_mut().for_each(|word| *word = if direction.descending { high - *word } else { *word - low });
    ranks.push(Rank { words, bits: 64 - high.saturating_sub(low).leading_zeros() });
}

/// Each row's place among the distinct values.
fn wide_ranks(column: &Column) -> Vec<u64> {
    if matches!(column.layout(), Layout::Coded { codes, .. } if column.values().len() <= codes.len()) {
        let mut groups = Groups::new(&[column.ty()]);
        let ids = groups.assign(std::slice::from_ref(column), column.len());
        let places = groups.into_keys().first().map(places).unwrap_or_default();
        return ids.iter().map(|&id| places[id as usize]).collect();
    }
    places(column)
}

fn places(column: &Column) -> Vec<u64> {
    let mut entries: Vec<(u64, u32)> = (0..column.len() as u32).map(|row| (0, row)).collect();
    let mut places = vec![0; entries.len()];
    let Some(texts) = column.texts() else {
        let compare = |a: &(u64, u32), b: &(u64, u32)| {
            poll_between(a.1, b.1);
            let (a, b) = (column.get(a.1 as usize), column.get(b.1 as usize));
            a.compare(b).unwrap_or_else(|| b.is_null().cmp(&a.is_null()))
        };
        sort(&mut entries, compare);
        for (place, equals) in entries.chunk_by(|a, b| compare(a, b).is_eq()).enumerate() {
            equals.iter().for_each(|&(_, row)| places[row as usize] = place as u64);
        }
        return places;
    };
    // Strings are sorted by seven bytes at a time, and those that tie by their next seven.
    let word = |row: u32, depth: usize| {
        let rest = &texts.value(column.slot(row as usize)).as_bytes()[depth..];
        match rest.first_chunk() {
            Some(bytes) => u64::from_be_bytes(*bytes) & !0xff | 8,
            None => rest
                .iter()
                .zip(0..)
                .fold(rest.len() as u64, |word, (&byte, at)| word | u64::from(byte) << (56 - 8 * at)),
        }
    };
    let mut tied = vec![(0..entries.len(), 0)];
    while let Some((range, depth)) = tied.pop() {
        poll();
        let (mut start, part) = (range.start, &mut entries[range]);
        part.iter_mut().for_each(|entry| entry.0 = word(entry.1, depth));
        if !part.is_sorted_by_key(|entry| entry.0) {
            sort(part, |a, b| a.0.cmp(&b.0));
        }
        for equals in part.chunk_by(|a, b| a.0 == b.0) {
            if equals.len() > 1 && equals[0].0 & 0xff == 8 {
                tied.push((start..start + equals.len(), depth + 7));
            } else {
                equals.iter().for_each(|&(_, row)| places[row as usize] = start as u64);
            }
            start += equals.len();
        }
    }
    places
}

/// Halving by selection lets each thread use the standard library's faster sort, on a part that is small
/// enough for an interrupt not to wait long.
fn sort<T: Send>(items: &mut [T], compare: impl Fn(&T, &T) -> std::cmp::Ordering + Send + Sync) {
    const LARGEST_PART: usize = 1 << 23;
    let share = items.len().div_ceil(parallel::thread_count()).clamp(BATCH_ROWS / 2, LARGEST_PART);
    sort_in_shares(items, share, &compare);
}

fn sort_in_shares<T: Send>(
    items: &mut [T],
    share: usize,
    compare: &(impl Fn(&T, &T) -> std::cmp::Ordering + Sync),
) {
    let middle = items.len().div_ceil(share) / 2 * share;
    if middle == 0 {
        return items.sort_unstable_by(compare);
    }
    items.select_nth_unstable_by(middle, compare);
    let (low, high) = items.split_at_mut(middle);
    parallel::map(vec![low, high], |half| {
        poll();
        sort_in_shares(half, share, compare);
    });
}

/// For comparisons that are slow: polls in about one of every thousand.
#[inline]
fn poll_between(a: u32, b: u32) {
    if (a ^ b) % 1024 == 1 {
        poll();
    }
}

/// A row's keys are one long run of bits, and a word holds the `width` of them that follow some `depth`.
struct Packing {
    ranks: Vec<Rank>,
    bits: u32,
    row_bits: u32,
}

impl Packing {
    fn width(&self) -> u32 {
        64 - self.row_bits
    }

    #[inline]
    fn row(&self, word: u64) -> usize {
        (word & ((1 << self.row_bits) - 1)) as usize
    }

    #[inline]
    fn ties(&self, a: u64, b: u64) -> bool {
        (a ^ b) >> self.row_bits == 0
    }

    fn fill(&self, words: &mut [u64], depth: u32) {
        words.iter_mut().for_each(|word| *word = self.row(*word) as u64);
        let (mut start, last) = (0, depth + self.width());
        for rank in &self.ranks {
            let end = start + rank.bits;
            let (from, to) = (start.max(depth), end.min(last));
            if from < to {
                let (mask, shift) = (u64::MAX >> (64 - (to - from)), self.row_bits + last - to);
                words
                    .iter_mut()
                    .for_each(|word| *word |= (rank.words[self.row(*word)] >> (end - to) & mask) << shift);
            }
            start = end;
        }
    }

    /// `words` have been filled at `depth`.
    fn sort(&self, words: &mut [u64], depth: u32) {
        if !words.is_sorted() {
            sort(words, u64::cmp);
        }
        if depth + self.width() < self.bits {
            descend(|| self.break_ties(words, depth + self.width()));
        }
    }

    fn break_ties(&self, words: &mut [u64], depth: u32) {
        if words.len() > BATCH_ROWS {
            poll();
            let middle = words[words.len() / 2];
            let before = words.partition_point(|&word| word < middle && !self.ties(word, middle));
            let after = words.partition_point(|&word| word < middle || self.ties(word, middle));
            if let Some(cut) = [before, after].into_iter().find(|cut| (1..words.len()).contains(cut)) {
                let (low, high) = words.split_at_mut(cut);
                parallel::map(vec![low, high], |half| self.break_ties(half, depth));
                return;
            }
        }
        for run in words.chunk_by_mut(|&a, &b| self.ties(a, b)).filter(|run| run.len() > 1) {
            self.fill(run, depth);
            if run.len() < BATCH_ROWS / 2 && depth + self.width() >= self.bits {
                run.sort_unstable();
            } else {
                self.sort(run, depth);
            }
        }
    }
}
