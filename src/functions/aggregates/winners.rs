//! Keeps one whole row per group: the earliest with the best score.

use super::Aggregate;
use crate::error::Result;
use crate::functions::Context;
use crate::keys::{ABSENT, Buckets};
use crate::types::{Column, Type};

/// Batches are held, not copied from, until they take this much.
const HELD_BYTES: usize = 4 << 20;

/// Scores each row; the highest wins.
pub trait Scorer: Send + 'static {
    type Score: PartialOrd + Clone + Send;

    /// Calls `offer(row, score)` in order. A row that cannot beat `best(row)` may be skipped.
    fn score(&self, arguments: &[Column], candidates: &mut Candidates<Self::Score>) -> Result<()>;
}

#[derive(Clone)]
struct Leader<S> {
    score: S,
    chunk: u32,
    row: u32,
}

/// One batch's rows against the leaders so far.
pub struct Candidates<'a, S> {
    leaders: &'a mut [Option<Leader<S>>],
    groups: &'a [u32],
    chunk: u32,
    has_winner: bool,
}

impl<S: PartialOrd> Candidates<'_, S> {
    pub fn rows(&self) -> usize {
        self.groups.len()
    }

    #[inline]
    pub fn best(&self, row: usize) -> Option<&S> {
        self.leaders[self.groups[row] as usize].as_ref().map(|leader| &leader.score)
    }

    #[inline]
    pub fn offer(&mut self, row: usize, score: S) {
        if self.best(row).is_none_or(|best| score > *best) {
            self.leaders[self.groups[row] as usize] =
                Some(Leader { score, chunk: self.chunk, row: row as u32 });
            self.has_winner = true;
        }
    }
}

pub struct Winners<S: Scorer> {
    scorer: S,
    types: Vec<Type>,
    leaders: Vec<Option<Leader<S::Score>>>,
    chunks: Vec<Vec<Column>>,
    held_bytes: usize,
    kept_bytes: usize,
}

impl<S: Scorer> Winners<S> {
    pub fn new(scorer: S, types: Vec<Type>) -> Winners<S> {
        Winners { scorer, types, leaders: Vec::new(), chunks: Vec::new(), held_bytes: 0, kept_bytes: 0 }
    }

    /// Copies the leading rows into one chunk, and lets the others go.
    fn consolidate(&mut self) {
        let chunk_of: Vec<u32> =
            self.leaders.iter().map(|leader| leader.as_ref().map_or(ABSENT, |it| it.chunk)).collect();
        let by_chunk = Buckets::new(&chunk_of, self.chunks.len());
        let mut parts = vec![Vec::new(); self.types.len()];
        let mut next_row = 0;
        for (chunk, columns) in self.chunks.iter().enumerate() {
            let leaders = by_chunk.rows(chunk).iter().filter_map(|&group| {
                let leader = self.leaders[group as usize].as_mut()?;
                next_row += 1;
                leader.chunk = 0;
                Some(std::mem::replace(&mut leader.row, next_row - 1))
            });
            let rows = leaders.collect();
            parts.iter_mut().zip(columns).for_each(|(part, column)| part.push(column.take(&rows).compact()));
        }
        let columns: Vec<Column> =
            parts.iter().zip(&self.types).map(|(parts, &ty)| Column::concat(ty, parts)).collect();
        self.kept_bytes = columns.iter().map(Column::byte_size).sum();
        self.held_bytes = 0;
        self.chunks = vec![columns];
    }
}

impl<S: Scorer> Aggregate for Winners<S> {
    fn update(&mut self, groups: &[u32], count: usize, arguments: &[Column]) -> Result<()> {
        self.leaders.resize(count, None);
        let mut candidates = Candidates {
            leaders: &mut self.leaders,
            groups,
            chunk: self.chunks.len() as u32,
            has_winner: false,
        };
        self.scorer.score(arguments, &mut candidates)?;
        if candidates.has_winner {
            self.held_bytes += arguments.iter().map(Column::held_bytes).sum::<usize>();
            self.chunks.push(arguments.to_vec());
        }
        if self.held_bytes > HELD_BYTES.max(4 * self.kept_bytes) {
            self.consolidate();
        }
        Ok(())
    }

    fn merge(&mut self, later: Self, groups: &[u32], count: usize) -> Result<()> {
        self.leaders.resize(count, None);
        for (challenger, &group) in later.leaders.into_iter().zip(groups) {
            let leader = &mut self.leaders[group as usize];
            if let Some(challenger) = challenger
                && leader.as_ref().is_none_or(|leader| challenger.score > leader.score)
            {
                *leader = Some(Leader { chunk: challenger.chunk + self.chunks.len() as u32, ..challenger });
            }
        }
        self.held_bytes += later.held_bytes + later.kept_bytes;
        self.chunks.extend(later.chunks);
        Ok(())
    }

    fn finish(mut self, context: &Context) -> Result<Vec<Column>> {
        self.leaders.resize(context.rows, None);
        self.consolidate();
        let kept = self.leaders.iter().flatten().count();
        let rows = self
            .leaders
            .iter()
            .map(|leader| leader.as_ref().map_or(kept as u32, |leader| leader.row))
            .collect();
        let column =
            |column: &Column| if kept < context.rows { column.with_null_row() } else { column.clone() };
        Ok(self.chunks.iter().flatten().map(|kept| column(kept).take(&rows)).collect())
    }
}
