//! Numbers strings, and the other keys that are too wide for a word.
//!
//! While every batch is coded over one dictionary of distinct strings, codes stand for the strings and
//! nothing is hashed. Otherwise a string is hashed once per dictionary entry, or else once per row.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::fast::RandomState;
use polars_arrow::array::StaticArray;

use super::{ABSENT, BloomFilter, Interner};
use crate::runtime::lock;
use crate::types::{Column, ColumnBuilder, Layout, Type, Values, pack_bits, set_rows};

pub struct ByteKeys {
    /// The dictionary met last, and the number that each of its codes has been given.
    dictionary: Option<(Column, Vec<u32>)>,
    /// The code of each key, for as long as that dictionary is the only one.
    codes: Option<Vec<u32>>,
    /// The number of `""`, which a dictionary may hold both as itself and as missing.
    empty: u32,
    /// The largest dictionary that gets a table by code.
    widest: usize,
    hashed: Hashed,
    /// The keys that are known by code, hashed because [`ByteKeys::find`] met another dictionary.
    late: OnceLock<Interner>,
    /// Looking up strings that are mostly absent then seldom waits for memory.
    bloom: OnceLock<(BloomFilter, RandomState)>,
    /// What `find` has learnt of the codes of the dictionary that it met last.
    found: Mutex<Option<Found>>,
}

/// This many rows show whether the Bloom filter would save enough lookups in a batch.
const BLOOM_SAMPLE: usize = 128;

type Found = (Arc<Values>, Arc<[AtomicU32]>);

struct Hashed {
    interner: Interner,
    /// Each key's value, unless the keys are strings, which the interner holds.
    values: Option<ColumnBuilder>,
    /// The number of `""`, if it first appeared as a missing string.
    missing: Option<u32>,
}

/// Reads the bytes that identify each of a column's stored values.
struct Reader<'a> {
    stored: &'a Column,
    texts: Option<(&'a [u8], &'a [i64])>,
    scratch: Vec<u8>,
}

impl<'a> Reader<'a> {
    fn new(stored: &'a Column) -> Reader<'a> {
        let texts = stored.texts().map(|texts| (texts.values().as_slice(), texts.offsets().as_slice()));
        Reader { stored, texts, scratch: Vec::new() }
    }

    #[inline(always)]
    fn key(&mut self, slot: usize) -> (&[u8], Range<usize>) {
        if let Some((bytes, offsets)) = self.texts {
            return (bytes, offsets[slot] as usize..offsets[slot + 1] as usize);
        }
        self.scratch.clear();
        match &**self.stored.values() {
            Values::Wide(array) => {
                array.get(slot).into_iter().for_each(|bits| self.scratch.extend(bits.to_le_bytes()))
            }
            _ => self.stored.get(slot).write_key(&mut self.scratch),
        }
        (&self.scratch, 0..self.scratch.len())
    }

    /// Readies `interner` for this row of `column` and the next few.
    #[inline(always)]
    fn fetch_ahead(&self, interner: &Interner, column: &Column, row: usize) {
        if let Some(texts) = self.stored.texts().filter(|_| interner.fetches_at(row)) {
            interner.fetch(texts, (row..column.len()).map(|row| column.slot(row)));
        }
    }
}

impl Hashed {
    #[inline(always)]
    fn assign(&mut self, reader: &mut Reader, slot: usize) -> u32 {
        let (known, (buffer, range)) = (self.interner.len(), reader.key(slot));
        let id = self.interner.intern(buffer, range);
        if id as usize == known {
            match &mut self.values {
                Some(values) => values.push(reader.stored.get(slot)),
                None if reader.key(slot).1.is_empty() && reader.stored.get(slot).is_null() => {
                    self.missing = Some(id)
                }
                None => {}
            }
        }
        id
    }
}

/// Whether enough rows use a dictionary to pay for a table with an entry per code.
fn is_worth_a_table(column: &Column) -> bool {
    matches!(column.layout(), Layout::Coded { codes, distinct } if column.values().len() <= codes.len() * if *distinct { 1024 } else { 16 })
}

impl ByteKeys {
    pub fn new(ty: Type, widest: usize) -> ByteKeys {
        let hashed = Hashed {
            interner: Interner::default(),
            values: (ty != Type::String).then(|| ColumnBuilder::new(ty)),
            missing: None,
        };
        ByteKeys {
            dictionary: None,
            codes: None,
            empty: ABSENT,
            widest,
            hashed,
            late: OnceLock::new(),
            bloom: OnceLock::new(),
            found: Mutex::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.codes.as_ref().map_or(self.hashed.interner.len(), Vec::len)
    }

    pub fn is_hashed(&self) -> bool {
        self.codes.is_none()
    }

    fn knows_dictionary(&self, column: &Column) -> bool {
        self.dictionary.as_ref().is_some_and(|(known, _)| Arc::ptr_eq(known.values(), column.values()))
    }

    pub fn assign(&mut self, column: &Column) -> Vec<u32> {
        let stored = column.dictionary();
        let mut reader = Reader::new(&stored);
        let is_new = !self.knows_dictionary(column);
        let codes = match column.layout() {
            _ if column.is_empty() => return Vec::new(),
            Layout::Coded { codes, .. } if !is_new => codes,
            Layout::Coded { codes, distinct } if is_worth_a_table(column) && stored.len() <= self.widest => {
                self.leave_dictionary();
                self.codes = (*distinct && self.len() == 0 && column.ty() == Type::String).then(Vec::new);
                self.dictionary = Some((stored.clone(), vec![ABSENT; stored.len()]));
                codes
            }
            layout => {
                self.leave_dictionary();
                return match layout {
                    Layout::Constant(rows) => vec![self.hashed.assign(&mut reader, 0); *rows],
                    _ => (0..column.len())
                        .map(|row| {
                            self.hashed.interner.foresee(row, column.len());
                            reader.fetch_ahead(&self.hashed.interner, column, row);
                            self.hashed.assign(&mut reader, column.slot(row))
                        })
                        .collect(),
                };
            }
        };
        let Some((_, ids)) = &mut self.dictionary else { return Vec::new() };
        let has_missing = stored.values().validity().is_some();
        let mut first_sight = |code: u32| match &mut self.codes {
            None => self.hashed.assign(&mut reader, code as usize),
            Some(codes) => {
                let is_empty = has_missing && stored.get(code as usize).is_empty();
                if is_empty && self.empty != ABSENT {
                    return self.empty;
                }
                if is_empty {
                    self.empty = codes.len() as u32;
                }
                codes.push(code);
                codes.len() as u32 - 1
            }
        };
        if is_new {
            let id = |&code: &u32| match &mut ids[code as usize] {
                id @ &mut ABSENT => {
                    std::hint::cold_path();
                    *id = first_sight(code);
                    *id
                }
                id => *id,
            };
            return codes.iter().map(id).collect();
        }
        // Looking up first, with no branch, lets the loads of a large table overlap.
        let mut assigned: Vec<u32> = codes.iter().map(|&code| ids[code as usize]).collect();
        if assigned.contains(&ABSENT) {
            for (assigned, &code) in assigned.iter_mut().zip(codes.iter()).filter(|(id, _)| **id == ABSENT) {
                let id = &mut ids[code as usize];
                if *id == ABSENT {
                    *id = first_sight(code);
                }
                *assigned = *id;
            }
        }
        assigned
    }

    /// Hashes the keys that have been known only by code.
    fn leave_dictionary(&mut self) {
        if let (Some(codes), Some((stored, _))) = (self.codes.take(), &self.dictionary) {
            let mut reader = Reader::new(stored);
            codes.into_iter().for_each(|code| _ = self.hashed.assign(&mut reader, code as usize));
        }
    }

    fn interner(&self) -> &Interner {
        let (Some(codes), Some((stored, _))) = (&self.codes, &self.dictionary) else {
            return &self.hashed.interner;
        };
        self.late.get_or_init(|| {
            let (mut interner, mut reader) = (Interner::default(), Reader::new(stored));
            for &code in codes {
                let (buffer, range) = reader.key(code as usize);
                interner.intern(buffer, range);
            }
            interner
        })
    }

    pub fn find(&self, column: &Column) -> Vec<u32> {
        const UNKNOWN: u32 = ABSENT - 1;
        let stored = column.dictionary();
        if let (Layout::Coded { codes, .. }, Some(_), Some((_, ids))) =
            (column.layout(), &self.codes, &self.dictionary)
            && self.knows_dictionary(column)
            && stored.values().validity().is_none()
        {
            return codes.iter().map(|&code| ids[code as usize]).collect();
        }
        let (Layout::Coded { codes, .. }, true) = (column.layout(), is_worth_a_table(column)) else {
            return self.find_rows(column);
        };
        let known = {
            let mut found = lock(&self.found);
            found.take_if(|(values, _)| !Arc::ptr_eq(values, column.values()));
            let unknown = || (0..stored.len()).map(|_| AtomicU32::new(UNKNOWN)).collect();
            found.get_or_insert_with(|| (column.values().clone(), unknown())).1.clone()
        };
        let mut ids: Vec<u32> = codes.iter().map(|&code| known[code as usize].load(Relaxed)).collect();
        if ids.contains(&UNKNOWN) {
            let rows = set_rows(&pack_bits(&ids, |id| id == UNKNOWN));
            for (&row, id) in rows.iter().zip(self.find_rows(&column.take(&rows))) {
                ids[row as usize] = id;
                known[codes[row as usize] as usize].store(id, Relaxed);
            }
        }
        ids
    }

    /// Hashes each row.
    fn find_rows(&self, column: &Column) -> Vec<u32> {
        let (interner, stored) = (self.interner(), column.dictionary());
        let look_up = |column: &Column| -> Vec<u32> {
            let mut reader = Reader::new(&stored);
            let find = |row| {
                reader.fetch_ahead(interner, column, row);
                let (buffer, range) = reader.key(column.slot(row));
                interner.find(buffer, range)
            };
            (0..column.len()).map(find).collect()
        };
        let Some(texts) = column.texts().filter(|_| interner.is_large()) else { return look_up(column) };
        let (bloom, hasher) = self.bloom.get_or_init(|| {
            let (mut bloom, hasher) = (BloomFilter::new(interner.len()), RandomState::default());
            interner.iter().for_each(|key| bloom.insert(hasher.hash_one(key)));
            (bloom, hasher)
        });
        let may_hold = |row: usize| bloom.may_hold(hasher.hash_one(texts.value(column.slot(row)).as_bytes()));
        if (0..column.len().min(BLOOM_SAMPLE)).filter(|&row| may_hold(row)).count() > BLOOM_SAMPLE * 3 / 4 {
            return look_up(column);
        }
        let passes: Vec<bool> = (0..column.len()).map(may_hold).collect();
        let (rows, mut ids) = (set_rows(&pack_bits(&passes, |passes| passes)), vec![ABSENT; column.len()]);
        rows.iter().zip(look_up(&column.take(&rows))).for_each(|(&row, id)| ids[row as usize] = id);
        ids
    }

    pub fn into_column(self) -> Column {
        match (self.codes, self.dictionary) {
            (Some(codes), Some((stored, _))) => stored.coded(codes.into(), true),
            _ => self
                .hashed
                .values
                .map_or_else(|| self.hashed.interner.into_column(self.hashed.missing), ColumnBuilder::finish),
        }
    }
}
