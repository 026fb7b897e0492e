//! Numbers keys of at most 64 bits: by position in a table while they lie few steps apart, else by hash.

use std::sync::OnceLock;

use polars_buffer::Buffer;

use super::ABSENT;
use super::slots::Slots;
use crate::types::{Column, Type, Values, pack_bits, set_rows};

pub struct IntegerKeys {
    ty: Type,
    keys: Vec<i64>,
    null: u32,
    /// The most steps that a window may span.
    widest: usize,
    lookup: Lookup,
    /// For [`IntegerKeys::find`], once the keys are hashed.
    presence: OnceLock<Presence>,
}

/// A bit for each key, by its low bits, so that most absent words need no lookup and near ones share a cache line.
struct Presence {
    words: Vec<u64>,
    bits: u32,
}

impl Presence {
    fn new(keys: &[i64]) -> Presence {
        let bits = (32 * keys.len()).next_power_of_two().ilog2().clamp(18, 28);
        let mut presence = Presence { words: vec![0; 1 << (bits - 6)], bits };
        for &key in keys {
            let place = presence.place(key);
            presence.words[place / 64] |= 1 << (place % 64);
        }
        presence
    }

    #[inline(always)]
    fn place(&self, word: i64) -> usize {
        (word ^ word >> self.bits) as usize & ((1 << self.bits) - 1)
    }

    #[inline(always)]
    fn may_hold(&self, word: i64) -> bool {
        self.words[self.place(word) / 64] >> (self.place(word) % 64) & 1 == 1
    }
}

enum Lookup {
    Window { scale: Scale, ids: Vec<u32> },
    Hashed(Slots<i64>),
}

/// Counts even steps from a base, such as the bins of a time.
#[derive(Clone, Copy)]
struct Scale {
    base: i64,
    /// The step is an odd number, of which this is the inverse modulo 2^64, times this power of two.
    inverse: u64,
    twos: u32,
}

impl Scale {
    fn new(base: i64, step: u64) -> Scale {
        let twos = step.trailing_zeros();
        let odd = step >> twos;
        // Each round of Newton's method doubles the bits that are right.
        let inverse =
            (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))));
        Scale { base, inverse, twos }
    }

    /// No two words share a position, and one that lies between steps gets a huge one.
    #[inline]
    fn position(self, word: i64) -> usize {
        word.wrapping_sub(self.base).cast_unsigned().wrapping_mul(self.inverse).rotate_right(self.twos)
            as usize
    }
}

fn greatest_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_divisor(b, a % b) }
}

impl IntegerKeys {
    pub fn new(ty: Type, widest: usize) -> IntegerKeys {
        IntegerKeys {
            ty,
            keys: Vec::new(),
            null: ABSENT,
            widest,
            lookup: Lookup::Window { scale: Scale::new(0, 1), ids: Vec::new() },
            presence: OnceLock::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Whether no window would serve, however many more keys came.
    pub fn is_hashed(&self) -> bool {
        let span =
            || self.keys.iter().max().zip(self.keys.iter().min()).map(|(high, low)| high.abs_diff(*low));
        matches!(self.lookup, Lookup::Hashed(_)) && span() > Some(1 << 23)
    }

    pub fn assign(&mut self, column: &Column) -> Vec<u32> {
        let (words, validity) = (words(column), column.validity());
        let mut assigned = Vec::with_capacity(words.len());
        let Some(validity) = validity else {
            self.assign_run(&words, &mut assigned);
            return assigned;
        };
        let (first_null, nulls) = (validity.leading_ones(), set_rows(&!&validity));
        self.assign_run(&words[..first_null], &mut assigned);
        if self.null == ABSENT {
            self.null = push(&mut self.keys, 0);
        }
        // Nulls are replaced by the next key that is not null, which keeps the order of first appearance.
        if let Some(next) = (first_null..words.len()).find(|&row| validity.get_bit(row)) {
            let mut filled = words.to_vec();
            let key = filled[next];
            nulls.iter().for_each(|&row| filled[row as usize] = key);
            self.assign_run(&filled[first_null..], &mut assigned);
        }
        assigned.resize(validity.len(), 0);
        nulls.iter().for_each(|&row| assigned[row as usize] = self.null);
        assigned
    }

    fn assign_run(&mut self, words: &[i64], assigned: &mut Vec<u32>) {
        let (start, known) = (assigned.len(), self.keys.len());
        assigned.resize(start + words.len(), 0);
        let mut done = 0;
        while done < words.len() {
            let rest = words[done..].iter().zip(&mut assigned[start + done..]);
            match &mut self.lookup {
                Lookup::Window { scale, ids } => {
                    let (scale, ids) = (*scale, ids.as_mut_slice());
                    for (&word, out) in rest {
                        let Some(id) = ids.get_mut(scale.position(word)) else { break };
                        if *id == ABSENT {
                            *id = push(&mut self.keys, word);
                        }
                        *out = *id;
                        done += 1;
                    }
                    self.widen(&words[done..]);
                }
                Lookup::Hashed(ids) => {
                    let new = |word| push(&mut self.keys, word);
                    ids.assign_all(&mut assigned[start + done..], |row| words[done + row], new);
                    // Each time the keys double, they may have come to fill their range.
                    if self.keys.len().leading_zeros() < known.leading_zeros() {
                        self.open_window(&[]);
                    }
                    return;
                }
            }
        }
    }

    fn known(&self) -> impl Iterator<Item = (i64, u32)> {
        self.keys.iter().zip(0..).filter(|(_, id)| *id != self.null).map(|(&key, id)| (key, id))
    }

    /// Makes room for `words`.
    fn widen(&mut self, words: &[i64]) {
        if !words.is_empty() && self.extend_window(words).or_else(|| self.open_window(words)).is_none() {
            self.lookup = Lookup::Hashed(self.known().collect());
        }
    }

    /// The most steps that a window may span, once it has met `words`.
    fn room(&self, words: &[i64]) -> usize {
        (8 * (self.keys.len() + words.len()) + 24 * words.len().min(1 << 16)).max(1024).min(self.widest)
    }

    /// Lengthens the window, which is enough for keys that only rise.
    fn extend_window(&mut self, words: &[i64]) -> Option<()> {
        let room = self.room(words);
        let Lookup::Window { scale, ids } = &mut self.lookup else { return None };
        let last = words
            .iter()
            .map(|&word| scale.position(word))
            .max()
            .filter(|&last| last < room && !ids.is_empty())?;
        ids.resize(last + 1, ABSENT);
        Some(())
    }

    /// Covers the keys and `words`, with slack on both sides so that it is seldom needed. `None` if they are too sparse.
    fn open_window(&mut self, words: &[i64]) -> Option<()> {
        let all = || self.known().map(|(key, _)| key).chain(words.iter().copied());
        let (low, high) = all().fold((i64::MAX, i64::MIN), |(low, high), key| (low.min(key), high.max(key)));
        let divide =
            |step, key: i64| Some(greatest_divisor(key.abs_diff(low), step)).filter(|&step| step != 1);
        let step = all().try_fold(0, divide).unwrap_or(1).max(1);
        let span = Some(high.abs_diff(low) / step).filter(|&span| span < self.room(words) as u64)?;
        // With the slack, the window must not wrap around.
        step.checked_mul(2 * span + 64)?;
        let scale = Scale::new(low.wrapping_sub_unsigned((span / 4 + 8) * step), step);
        let mut ids = vec![ABSENT; (span + span / 4 * 3 + 32) as usize];
        self.known().for_each(|(key, id)| ids[scale.position(key)] = id);
        self.lookup = Lookup::Window { scale, ids };
        Some(())
    }

    pub fn find(&self, column: &Column) -> Vec<u32> {
        let words = words(column);
        let found = |id: Option<&u32>| id.copied().unwrap_or(ABSENT);
        let mut ids: Vec<u32> = match &self.lookup {
            Lookup::Window { scale, ids } => {
                words.iter().map(|&word| found(ids.get(scale.position(word)))).collect()
            }
            Lookup::Hashed(ids) => {
                let presence = self.presence.get_or_init(|| Presence::new(&self.keys));
                let rows = set_rows(&pack_bits(&words, |word| presence.may_hold(word)));
                let (hits, mut all) =
                    (ids.find_all(rows.len(), |hit| words[rows[hit] as usize]), vec![ABSENT; words.len()]);
                rows.iter().zip(hits).for_each(|(&row, id)| all[row as usize] = id);
                all
            }
        };
        if let Some(validity) = column.validity() {
            set_rows(&!&validity).iter().for_each(|&row| ids[row as usize] = self.null);
        }
        ids
    }

    pub fn into_column(self) -> Column {
        let validity =
            (self.null != ABSENT).then(|| (0..self.keys.len()).map(|id| id != self.null as usize).collect());
        match self.ty {
            Type::Bool => Column::from_bits(pack_bits(&self.keys, |key| key != 0), validity),
            Type::Int => {
                Column::from_vec(self.ty, self.keys.iter().map(|&key| key as i32).collect(), validity)
            }
            Type::Real => {
                Column::from_vec::<f64>(self.ty, bytemuck::cast_slice(&self.keys).to_vec(), validity)
            }
            _ => Column::from_vec(self.ty, self.keys, validity),
        }
    }
}

#[inline]
fn push(keys: &mut Vec<i64>, key: i64) -> u32 {
    keys.push(key);
    keys.len() as u32 - 1
}

/// One word per row, equal where the values are the same key.
pub(super) fn words(column: &Column) -> Buffer<i64> {
    let canonical = |real: f64| if real.is_nan() { f64::NAN } else { real + 0.0 };
    match &**column.flatten().values() {
        Values::Long(array) => array.values().clone(),
        Values::Int(array) => array.values().iter().map(|&int| int.into()).collect(),
        Values::Real(array) => {
            array.values().iter().map(|&real| canonical(real).to_bits().cast_signed()).collect()
        }
        Values::Bool(array) => array.values().iter().map(i64::from).collect(),
        _ => Buffer::zeroed(column.len()),
    }
}
