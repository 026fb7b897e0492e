//! Draws one panel's series as lines, areas, bars or dots.

use super::WHITE;
use super::axes::Scale;
use super::band::Band;
use super::canvas::{Canvas, DENSITY, Rect};
use super::cells::Cells;
use crate::display::{Color, Mark, Panel, Plot, Series};

pub const ANOMALY: Color = Color(0xd1242f);
/// A line of no more points than this shows each of them.
const FEW_POINTS: usize = 31;
/// With more points than this, lines are thinner and dots smaller.
const MANY_POINTS: usize = 500;
/// With more points than this, a scatter chart shades by density.
const CLOUD_POINTS: usize = 10_000;

pub struct Frame<'a> {
    pub plot: &'a Plot,
    pub panel: &'a Panel,
    pub area: Rect,
    pub x: Scale<'a>,
    pub y: Scale<'a>,
    pub y2: Option<Scale<'a>>,
}

impl Frame<'_> {
    pub fn draw(&self, canvas: &mut Canvas) {
        let all = &self.panel.series;
        match self.plot.mark {
            Mark::Bar | Mark::Column => (0..all.len()).for_each(|index| self.bars(canvas, index)),
            Mark::Scatter => all.iter().for_each(|series| self.scatter(canvas, series)),
            // The first series is drawn last, as it is usually the one that matters.
            Mark::Line => all.iter().rev().for_each(|series| self.line(canvas, series)),
            Mark::Area => {
                all.iter().rev().for_each(|series| self.fill(canvas, series));
                // In a dense stack, a spike is too thin to see without an outline.
                let is_outlined = |series: &&Series| !self.plot.stacked || series.x.len() > MANY_POINTS;
                all.iter().rev().filter(is_outlined).for_each(|series| self.line(canvas, series));
            }
        }
        self.panel.labels.iter().for_each(|label| self.label(canvas, label));
        for series in all {
            let points = || series.anomalies.iter().map(|&at| self.point(series, at));
            self.dots(canvas, points(), 5.5, WHITE, 1.0);
            self.dots(canvas, points(), 4.0, ANOMALY, 1.0);
        }
    }

    fn y_scale(&self, series: &Series) -> &Scale<'_> {
        self.y2.as_ref().filter(|_| series.secondary).unwrap_or(&self.y)
    }

    #[inline]
    pub fn point(&self, series: &Series, at: usize) -> (f64, f64) {
        (self.x.at(series.x[at]), self.y_scale(series).at(series.y[at]))
    }

    fn points(&self, series: &Series) -> impl Iterator<Item = (f64, f64)> {
        let y = self.y_scale(series);
        (0..series.x.len()).map(move |at| (self.x.at(series.x[at]), y.at(series.y[at])))
    }

    /// Whether the series has a value there, and some of its mark is within the axes' limits.
    pub fn shows(&self, series: &Series, at: usize) -> bool {
        let (y, axis) = (series.y[at], self.y_scale(series).axis);
        let base = series.base.as_ref().map_or(0.0, |base| base[at]);
        let start = if self.plot.mark.is_filled() { base } else { y };
        !(y.is_nan() || series.readings[at].value.is_nan())
            && self.plot.x.holds(series.x[at])
            && y.max(start) >= axis.min
            && y.min(start) <= axis.max
    }

    /// Where a bar or an area starts.
    fn base(&self, series: &Series, at: usize) -> f64 {
        self.y_scale(series).at(series.base.as_ref().map_or(0.0, |base| base[at]))
    }

    fn line(&self, canvas: &mut Canvas, series: &Series) {
        let count = series.x.len();
        let mut band = Band::new(self.area.grown(1.0));
        band.trace(self.points(series));
        band.stroked(if count > MANY_POINTS { 1.2 } else { 1.9 }).paint(canvas, series.color, 1.0);
        let is_gap = |at: usize| series.y.get(at).is_none_or(|y| y.is_nan());
        // A point between two gaps has no line to show it.
        let dotted =
            (0..count).filter(|&at| count <= FEW_POINTS || (is_gap(at + 1) && is_gap(at.wrapping_sub(1))));
        let radius = if count > MANY_POINTS { 1.2 } else { 2.6 };
        self.dots(canvas, dotted.map(|at| self.point(series, at)), radius, series.color, 1.0);
    }

    fn fill(&self, canvas: &mut Canvas, series: &Series) {
        let mut band = Band::new(self.area);
        band.trace(self.points(series));
        let bases = self
            .points(series)
            .enumerate()
            .map(|(at, (x, y))| (x, if y.is_nan() { y } else { self.base(series, at) }));
        band.trace(bases);
        let opacity = if self.plot.stacked { 1.0 } else { 0.5 / (self.panel.series.len() + 1) as f64 };
        // An area at one x has no width of its own.
        if series.x.len() == 1 && self.plot.stacked {
            let (x, y) = self.point(series, 0);
            let base = self.base(series, 0);
            let rect = Rect { left: x - 4.0, top: y.min(base), right: x + 4.0, bottom: y.max(base) };
            if rect.within(self.area).has_area() {
                canvas.rect(rect.within(self.area), series.color, opacity);
            }
        }
        band.paint(canvas, series.color, opacity);
    }

    fn scatter(&self, canvas: &mut Canvas, series: &Series) {
        match self.panel.series.iter().map(|series| series.x.len()).sum() {
            ..=MANY_POINTS => self.dots(canvas, self.points(series), 3.5, series.color, 0.8),
            count if count <= CLOUD_POINTS => self.dots(canvas, self.points(series), 2.0, series.color, 0.6),
            _ => self.cloud(canvas, series),
        }
    }

    /// Draws at most one dot in each CSS pixel, which bounds the work.
    fn dots(
        &self,
        canvas: &mut Canvas,
        points: impl Iterator<Item = (f64, f64)>,
        radius: f64,
        color: Color,
        opacity: f64,
    ) {
        let mut cells = Cells::new(self.area, 1.0);
        for point in points {
            if cells.add(point) == Some(1) {
                canvas.disc(point, radius, color, opacity);
            }
        }
    }

    fn cloud(&self, canvas: &mut Canvas, series: &Series) {
        let mut cells = Cells::new(self.area, 2.0);
        let most = self.points(series).filter_map(|point| cells.add(point)).max().unwrap_or(1);
        for (rect, count) in cells.filled() {
            canvas.rect(rect, series.color, 0.35 + 0.6 * f64::from(count).ln() / f64::from(most.max(4)).ln());
        }
        // A square of one point is faint, and an outlier is what the reader looks for.
        cells.isolated().for_each(|centre| canvas.disc(centre, 2.5, series.color, 1.0));
    }

    /// The bar of the panel's series `index`.
    pub fn bar(&self, index: usize, at: usize) -> Rect {
        let series = &self.panel.series[index];
        let (slot, abreast) = if self.plot.stacked { (0, 1) } else { (index, self.panel.series.len()) };
        let group = self.x.length_of(self.plot.bar_width).min(90.0 * abreast as f64);
        let width = (group / abreast as f64).max(1.0);
        let gap = if abreast > 1 && width > 5.0 { 1.0 } else { 0.0 };
        let ((x, y), base) = (self.point(series, at), self.base(series, at));
        let start = ((x + slot as f64 * group / abreast as f64 - group / 2.0) * DENSITY).round() / DENSITY;
        let (end, low, high) = (start + width - gap, y.min(base), y.max(base));
        match self.plot.mark {
            Mark::Bar => Rect { left: low, top: start, right: high, bottom: end },
            _ => Rect { left: start, top: low, right: end, bottom: high },
        }
    }

    fn bars(&self, canvas: &mut Canvas, index: usize) {
        let series = &self.panel.series[index];
        let start = |bar: &Rect| if self.plot.mark == Mark::Bar { bar.top } else { bar.left };
        // Those that start in one pixel become one.
        let mut bars: Vec<Rect> = Vec::new();
        // A bar at the axis' end may be widened beyond it.
        let area = match self.plot.mark {
            Mark::Bar => Rect { bottom: self.area.bottom + 1.0, ..self.area },
            _ => Rect { right: self.area.right + 1.0, ..self.area },
        };
        for at in (0..series.x.len()).filter(|&at| !series.y[at].is_nan()) {
            let bar = self.bar(index, at).within(area);
            match bars.last_mut() {
                _ if !bar.has_area() => {}
                Some(last) if start(last) == start(&bar) => *last = last.joined(bar),
                _ => bars.push(bar),
            }
        }
        bars.into_iter().for_each(|bar| canvas.rect(bar, series.color, 1.0));
    }
}
