//! Pairs of small numbers: in a grid while it is small enough, else in a hash table.

use polars_buffer::Buffer;

use super::ABSENT;
use super::slots::Slots;
use crate::types::prefetch;

/// The shape of a grid whose sides are powers of two.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Grid {
    first_bits: u32,
    second_bits: u32,
}

impl Grid {
    fn holding(firsts: usize, seconds: usize) -> Grid {
        Grid {
            first_bits: firsts.next_power_of_two().ilog2(),
            second_bits: seconds.next_power_of_two().ilog2(),
        }
    }

    fn bits(self) -> u32 {
        self.first_bits + self.second_bits
    }

    #[inline]
    fn cell(self, first: u32, second: u32) -> usize {
        (first as usize) << self.second_bits | second as usize
    }
}

/// Numbers pairs in order of first appearance.
#[derive(Default)]
pub struct Pairs {
    firsts: Vec<u32>,
    seconds: Vec<u32>,
    rows_seen: usize,
    /// The most cells of a grid that is not well filled.
    widest: usize,
    grid: Grid,
    cells: Vec<u32>,
    hashed: Option<Slots<(u32, u32)>>,
}

impl Pairs {
    pub fn new(widest: usize) -> Pairs {
        Pairs { widest: widest.min(1 << 22), ..Pairs::default() }
    }

    pub fn len(&self) -> usize {
        self.firsts.len()
    }

    /// Whether no grid would serve, however many more pairs came.
    pub fn is_hashed(&self) -> bool {
        let count = |side: &[u32]| side.iter().max().map_or(0, |&last| last as usize + 1);
        self.hashed.is_some() && Grid::holding(count(&self.firsts), count(&self.seconds)).bits() > 24
    }

    /// Replaces each of `firsts` with its pair's number. The counts bound the two sides.
    pub fn assign(&mut self, firsts: &mut [u32], first_count: usize, seconds: &[u32], second_count: usize) {
        self.rows_seen += firsts.len();
        self.reshape(Grid::holding(first_count, second_count), firsts.len());
        let mut push = |first, second| {
            self.firsts.push(first);
            self.seconds.push(second);
            self.firsts.len() as u32 - 1
        };
        let (grid, cells) = (self.grid, self.cells.as_mut_slice());
        match &mut self.hashed {
            Some(ids) => {
                let given = firsts.to_vec();
                ids.assign_all(
                    firsts,
                    |row| (given[row], seconds[row]),
                    |(first, second)| push(first, second),
                );
            }
            None => {
                // Looking up first, with no branch, lets the loads of a large grid overlap.
                let known: Vec<u32> = firsts
                    .iter()
                    .zip(seconds)
                    .map(|(&first, &second)| cells[grid.cell(first, second)])
                    .collect();
                if !known.contains(&ABSENT) {
                    return firsts.copy_from_slice(&known);
                }
                for (first, &second) in firsts.iter_mut().zip(seconds) {
                    let id = &mut cells[grid.cell(*first, second)];
                    if *id == ABSENT {
                        *id = push(*first, second);
                    }
                    *first = *id;
                }
            }
        }
    }

    fn reshape(&mut self, grid: Grid, rows: usize) {
        // A grid pays if it is small, or if it is well filled, as by every key in every time bin.
        let most_cells =
            (32 * self.rows_seen).clamp(1 << 12, self.widest).max(6 * (self.len() + rows.min(self.widest)));
        let is_hashed = grid.bits() > most_cells.ilog2();
        let still_fits =
            if self.hashed.is_some() { is_hashed } else { grid == self.grid && !self.cells.is_empty() };
        if still_fits {
            return;
        }
        let known = self.firsts.iter().zip(&self.seconds).zip(0..);
        if is_hashed {
            self.hashed = Some(known.map(|((&first, &second), id)| ((first, second), id)).collect());
            self.cells = Vec::new();
        } else {
            crate::runtime::memory::claim(4 << grid.bits());
            (self.grid, self.cells, self.hashed) = (grid, vec![ABSENT; 1 << grid.bits()], None);
            known.for_each(|((&first, &second), id)| self.cells[grid.cell(first, second)] = id);
        }
    }

    pub fn find(&self, firsts: &mut [u32], seconds: &[u32]) {
        if let Some(ids) = &self.hashed {
            let found = ids.find_all(firsts.len(), |row| (firsts[row], seconds[row]));
            return firsts.copy_from_slice(&found);
        }
        for (first, &second) in firsts.iter_mut().zip(seconds) {
            let cell = (*first != ABSENT && second != ABSENT)
                .then(|| self.cells.get(self.grid.cell(*first, second)));
            *first = cell.flatten().copied().unwrap_or(ABSENT);
        }
    }

    pub fn into_parts(self) -> (Buffer<u32>, Buffer<u32>) {
        (self.firsts.into(), self.seconds.into())
    }
}

/// Remembers which pairs have appeared, at one bit each while they fit a grid.
#[derive(Default)]
pub struct PairSet {
    grid: Grid,
    words: Vec<u64>,
    hashed: Option<Slots<(u32, u32)>>,
}

impl PairSet {
    /// Makes room for pairs below these counts.
    pub fn reserve(&mut self, firsts: usize, seconds: usize) {
        let grid = Grid::holding(firsts, seconds);
        if self.hashed.is_some() || (grid == self.grid && !self.words.is_empty()) {
            return;
        }
        let mut larger = match grid.bits() {
            ..=28 => PairSet { grid, words: vec![0; (1usize << grid.bits()).div_ceil(64)], hashed: None },
            _ => PairSet { hashed: Some(Slots::default()), ..PairSet::default() },
        };
        self.iter().for_each(|(first, second)| _ = larger.insert(first, second));
        *self = larger;
    }

    /// Prepares for a pair that is about to be inserted.
    #[inline]
    pub fn fetch(&self, first: u32, second: u32) {
        match &self.hashed {
            Some(set) => set.fetch((first, second)),
            None => prefetch(&self.words, self.grid.cell(first, second) / 64),
        }
    }

    /// Whether the pair is new.
    #[inline]
    pub fn insert(&mut self, first: u32, second: u32) -> bool {
        if let Some(set) = &mut self.hashed {
            let is_new = set.find((first, second), |_| true) == ABSENT;
            if is_new {
                set.insert((first, second), 0);
            }
            return is_new;
        }
        let cell = self.grid.cell(first, second);
        let (word, bit) = (&mut self.words[cell / 64], 1 << (cell % 64));
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u32)> {
        let shift = self.grid.second_bits;
        let cells = self.words.iter().enumerate().flat_map(|(index, &word)| {
            let remaining = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            remaining
                .take_while(|word| *word != 0)
                .map(move |word| 64 * index + word.trailing_zeros() as usize)
        });
        let hashed = self.hashed.iter().flat_map(Slots::keys);
        cells.map(move |cell| ((cell >> shift) as u32, (cell & ((1 << shift) - 1)) as u32)).chain(hashed)
    }
}
