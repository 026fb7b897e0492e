//! Counts the points in each square of a grid over the plot.

use super::canvas::Rect;

pub struct Cells {
    area: Rect,
    size: f64,
    columns: usize,
    counts: Vec<u32>,
}

impl Cells {
    pub fn new(area: Rect, size: f64) -> Cells {
        let area = area.grown(0.5);
        let [columns, rows] =
            [area.right - area.left, area.bottom - area.top].map(|length| (length / size) as usize + 1);
        Cells { area, size, columns, counts: vec![0; columns * rows] }
    }

    /// The count in the point's square, unless the point is outside the plot.
    #[inline]
    pub fn add(&mut self, (x, y): (f64, f64)) -> Option<u32> {
        if !self.area.contains((x, y)) {
            return None;
        }
        let (column, row) =
            (((x - self.area.left) / self.size) as usize, ((y - self.area.top) / self.size) as usize);
        let count = &mut self.counts[row * self.columns + column];
        *count = count.saturating_add(1);
        Some(*count)
    }

    pub fn filled(&self) -> impl Iterator<Item = (Rect, u32)> {
        let filled = self.counts.iter().enumerate().filter(|(_, count)| **count > 0);
        filled.map(|(at, count)| (self.square(at), *count))
    }

    /// The centres of the squares that have hardly another point near them.
    pub fn isolated(&self) -> impl Iterator<Item = (f64, f64)> {
        const REACH: usize = 4;
        const MOST_POINTS: u32 = 3;
        let around = |at: usize, end: usize| at.saturating_sub(REACH)..end.min(at + REACH + 1);
        let is_isolated = move |at: &usize| {
            let rows = around(at / self.columns, self.counts.len() / self.columns);
            let near = rows
                .flat_map(|row| &self.counts[row * self.columns..][around(at % self.columns, self.columns)]);
            near.copied().try_fold(MOST_POINTS, u32::checked_sub).is_some()
        };
        let squares = (0..self.counts.len()).filter(|&at| self.counts[at] > 0).filter(is_isolated);
        squares.map(|at| self.square(at)).map(|it| (it.left + self.size / 2.0, it.top + self.size / 2.0))
    }

    fn square(&self, at: usize) -> Rect {
        let left = self.area.left + (at % self.columns) as f64 * self.size;
        let top = self.area.top + (at / self.columns) as f64 * self.size;
        Rect { left, top, right: left + self.size, bottom: top + self.size }
    }
}
