//! The evidence on one text file's columns, gathered chunk by chunk by whichever pass gets there first.
//!
//! The first chunk gives evidence on every column. The rest is gathered in rounds, each for the columns that are in doubt
//! and that a query reads.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::evidence::Evidence;
use super::grid::{Names, Wanted};
use crate::types::{Field, Type};

/// What one section of a chunk shows.
pub(super) struct Finding {
    /// The columns' names, where the records name them.
    pub keys: Option<Names>,
    pub columns: Vec<Evidence>,
}

#[derive(Clone, Default)]
struct Surveyed {
    evidence: Evidence,
    of_start: Evidence,
    /// Every chunk has given its evidence, or the type is declared.
    is_final: bool,
    is_in_round: bool,
}

impl Surveyed {
    fn open(evidence: Evidence) -> Surveyed {
        Surveyed { evidence, is_in_round: true, ..Surveyed::default() }
    }

    fn declared(ty: Type) -> Surveyed {
        Surveyed { evidence: Evidence::of_type(ty), is_final: true, ..Surveyed::default() }
    }
}

#[derive(Default)]
pub(super) struct Survey {
    placed: Vec<(String, Surveyed)>,
    keyed: IndexMap<String, Surveyed>,
    /// Every chunk has named its columns.
    has_all_columns: bool,
    round: Round,
}

#[derive(Default)]
struct Round {
    number: usize,
    /// It leaves out the columns that it comes across.
    is_partial: bool,
    /// How many of the first chunks are merged. Order decides that of the keys, and an error's example.
    merged: usize,
    /// With whether the chunk is the last.
    waiting: BTreeMap<usize, (Vec<Finding>, bool)>,
    is_over: bool,
    /// A chunk has shown a new column, or given a type to one that had no values.
    has_surprise: bool,
}

/// The evidence that a round needs of one chunk.
pub(super) struct Need {
    pub round: usize,
    pub sections: Vec<Wanted>,
}

impl Survey {
    pub fn of_names(names: &[String]) -> Survey {
        let placed = names.iter().map(|name| (name.clone(), Surveyed::open(Evidence::default()))).collect();
        Survey { placed, ..Survey::default() }
    }

    /// For columns whose types need no evidence.
    pub fn of_types<'n>(columns: impl IntoIterator<Item = (&'n str, Type)>) -> Survey {
        let placed = columns.into_iter().map(|(name, ty)| (name.into(), Surveyed::declared(ty))).collect();
        let round = Round { is_over: true, ..Round::default() };
        Survey { placed, has_all_columns: true, round, ..Survey::default() }
    }

    /// For records whose columns are declared, though they may have further keys.
    pub fn of_keys(fields: &[Field]) -> Survey {
        let keyed = fields.iter().map(|it| (it.name.to_string(), Surveyed::declared(it.ty))).collect();
        Survey { keyed, ..Survey::default() }
    }

    /// For the first header of a log. Later ones may add columns, and give these other types.
    pub fn of_header(names: &[String], types: &[Type]) -> Survey {
        let evidence = |index: usize| types.get(index).copied().map(Evidence::of_type).unwrap_or_default();
        let keyed = names.iter().cloned().zip((0..).map(evidence).map(Surveyed::open)).collect();
        Survey { keyed, ..Survey::default() }
    }

    fn all(&self) -> impl Iterator<Item = (&String, &Surveyed)> {
        self.placed.iter().map(|(name, column)| (name, column)).chain(&self.keyed)
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Surveyed> {
        self.placed.iter_mut().map(|(_, column)| column).chain(self.keyed.values_mut())
    }

    /// The columns among `read` whose evidence is incomplete. `None` stands for all, those yet to be found included.
    fn in_doubt(&self, read: Option<&[bool]>) -> impl Iterator<Item = &Surveyed> {
        let is_read = move |index: usize| read.is_none_or(|read| read.get(index) == Some(&true));
        self.all()
            .enumerate()
            .filter(move |(index, (_, it))| is_read(*index) && !it.is_final)
            .map(|(_, (_, it))| it)
    }

    pub fn is_complete(&self, read: Option<&[bool]>) -> bool {
        self.has_all_columns && self.in_doubt(read).next().is_none()
    }

    /// Sees to it that a round is under way for the columns that are `read`, if they need one.
    pub fn begin(&mut self, read: Option<&[bool]>) {
        let Round { is_over, is_partial, merged, number, .. } = self.round;
        let is_covered =
            !is_over && (!is_partial || read.is_some()) && self.in_doubt(read).all(|it| it.is_in_round);
        // The round that surveyed the start has nothing more to lose.
        let is_idle = number == 0 && merged == 1;
        if self.is_complete(read) || is_covered && !is_idle {
            return;
        }
        for (index, column) in self.all_mut().enumerate().filter(|(_, column)| !column.is_final) {
            let is_read = read.is_none_or(|read| read.get(index) == Some(&true));
            column.is_in_round = is_read || column.is_in_round && !is_idle;
            column.evidence = column.of_start.clone();
        }
        let is_partial = read.is_some() && (is_partial || is_idle || is_over);
        self.round = Round { number: number + 1, is_partial, merged: 1, ..Round::default() };
    }

    /// `None` if the chunk has given its evidence. `headers` has the keys of each section that names them.
    pub fn needs(&self, chunk: usize, headers: &[Option<&[String]>]) -> Option<Need> {
        let round = Some(&self.round).filter(|round| round.lacks(chunk))?;
        // No further value can change the type of a settled column.
        let is_open = |column: &Surveyed| column.is_in_round && !column.evidence.is_settled();
        let open = || self.keyed.iter().filter(|(_, column)| is_open(column)).map(|(key, _)| key.clone());
        let wanted = |header: &Option<&[String]>| Wanted {
            places: match header {
                Some(keys) => {
                    keys.iter().map(|key| self.keyed.get(key).map_or(!round.is_partial, is_open)).collect()
                }
                None => self.placed.iter().map(|(_, column)| is_open(column)).collect(),
            },
            keys: round.is_partial.then(|| open().collect()),
        };
        Some(Need { round: round.number, sections: headers.iter().map(wanted).collect() })
    }

    pub fn width(&self) -> usize {
        self.placed.len() + self.keyed.len()
    }

    /// Each column's name as written, and the evidence so far.
    pub fn columns(&self) -> Vec<(String, Evidence)> {
        self.all().map(|(name, column)| (name.clone(), column.evidence.clone())).collect()
    }

    /// Whether the round has met something that the start did not show.
    pub fn record(&mut self, round: usize, chunk: usize, findings: Vec<Finding>, is_last: bool) -> bool {
        if round == self.round.number && self.round.lacks(chunk) {
            self.round.waiting.insert(chunk, (findings, is_last));
        }
        while let Some((findings, is_last)) = self.round.waiting.remove(&self.round.merged) {
            let (width, gives_type) = (self.width(), self.merge(findings));
            if self.round.merged == 0 {
                self.all_mut().for_each(|column| column.of_start = column.evidence.clone());
            } else {
                self.round.has_surprise |= gives_type || self.width() > width;
            }
            self.round.merged += 1;
            if is_last {
                (self.round.is_over, self.has_all_columns) = (true, true);
                self.all_mut().for_each(|column| column.is_final |= std::mem::take(&mut column.is_in_round));
            }
        }
        self.round.has_surprise
    }

    /// Whether they give a type to a column that had no values.
    fn merge(&mut self, findings: Vec<Finding>) -> bool {
        let mut gives_type = false;
        let mut merge = |total: &mut Surveyed, found: &Evidence| {
            if total.is_in_round {
                gives_type |= total.evidence.is_blank() && found.suggests_type();
                total.evidence.merge(found);
            }
        };
        let new = Surveyed { is_in_round: !self.round.is_partial, ..Surveyed::default() };
        for Finding { keys, columns } in findings {
            match keys {
                Some(keys) => std::iter::zip(keys, &columns).for_each(|(key, found)| {
                    merge(self.keyed.entry(key).or_insert_with(|| new.clone()), found)
                }),
                None => std::iter::zip(&mut self.placed, &columns)
                    .for_each(|((_, total), found)| merge(total, found)),
            }
        }
        gives_type
    }
}

impl Round {
    fn lacks(&self, chunk: usize) -> bool {
        !self.is_over && chunk >= self.merged && !self.waiting.contains_key(&chunk)
    }
}
