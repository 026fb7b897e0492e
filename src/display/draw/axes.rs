//! Lays out and draws an axis' labels so that none overlaps another or leaves the picture.

use std::f64::consts::FRAC_1_SQRT_2;

use super::canvas::{Canvas, Rect};
use super::text::{Align, Style};
use super::ticks::{Tick, ticks};
use super::{GRID, LABEL, LINE, MUTED, RULE, SMALL};
use crate::display::{Axis, Unit};

const AXIS_TITLE: Style = Style { color: MUTED, ..LABEL };
const CATEGORY: Style = Style { color: LABEL.color, ..SMALL };
/// Between a label and the plot.
const GAP: f64 = 8.0;
const TITLE_ROOM: f64 = 22.0;
const LONGEST_SIDE_LABEL: f64 = 260.0;
const LONGEST_TURNED_LABEL: f64 = 140.0;
/// The closest that lines of small text may come.
const TIGHT_LINE: f64 = 12.0;

/// Maps an axis' values to pixels.
#[derive(Clone, Copy)]
pub struct Scale<'a> {
    pub axis: &'a Axis,
    low: f64,
    span: f64,
    start: f64,
    length: f64,
}

impl<'a> Scale<'a> {
    /// `start` is where the axis' least value lies.
    pub fn new(axis: &'a Axis, start: f64, end: f64) -> Scale<'a> {
        let low = axis.linear(axis.min);
        Scale { axis, low, span: axis.linear(axis.max) - low, start, length: end - start }
    }

    /// NaN stays NaN. All else comes out finite, even zero on a log axis.
    #[inline]
    pub fn at(&self, value: f64) -> f64 {
        let value = if self.axis.log && value < 0.0 { 0.0 } else { value };
        self.start + self.length * ((self.axis.linear(value) - self.low) / self.span).clamp(-1e9, 1e9)
    }

    /// The pixels that a step along the axis takes.
    pub fn length_of(&self, step: f64) -> f64 {
        (self.length * (step / self.span)).abs()
    }
}

fn label_style(axis: &Axis) -> Style {
    if axis.unit == Unit::Category { CATEGORY } else { SMALL }
}

/// The labels of an upright axis.
pub struct SideLabels<'a> {
    axis: &'a Axis,
    labels: Vec<(f64, String)>,
    /// Of the labels and the title together.
    pub width: f64,
}

impl<'a> SideLabels<'a> {
    pub fn new(canvas: &Canvas, axis: &'a Axis, height: f64, most_ticks: usize) -> SideLabels<'a> {
        let most = if axis.unit == Unit::Category { height / TIGHT_LINE } else { (height / 35.0).max(6.0) };
        let style = label_style(axis);
        let ticks = ticks(axis, most_ticks.min(most as usize));
        let mut texts: Vec<String> = ticks.iter().map(Tick::one_line).collect();
        if axis.unit == Unit::Category {
            texts = canvas.fonts.abbreviate(&texts, style, |_| LONGEST_SIDE_LABEL);
        }
        let labels: Vec<_> = ticks.iter().map(|tick| tick.value).zip(texts).collect();
        let title_room = if axis.title.is_some() { TITLE_ROOM } else { 0.0 };
        let width = canvas.fonts.widest(labels.iter().map(|(_, label)| label), style) + GAP + title_room;
        SideLabels { axis, labels, width: width.ceil() }
    }

    pub fn draw_grid(&self, canvas: &mut Canvas, scale: &Scale, area: Rect) {
        for (value, _) in &self.labels {
            canvas.horizontal_rule(area.left, area.right, scale.at(*value), GRID);
        }
    }

    /// Draws between the plot and `outer`, on whichever side that is.
    pub fn draw(&self, canvas: &mut Canvas, scale: &Scale, area: Rect, outer: f64) {
        let (x, align, title_x, degrees) = match outer < area.left {
            true => (area.left - GAP, Align::End, outer + 5.0, 90.0),
            false => (area.right + GAP, Align::Start, outer - 5.0, -90.0),
        };
        for (value, label) in &self.labels {
            canvas.text(label, label_style(self.axis), (x, scale.at(*value)), align);
        }
        if let Some(title) = &self.axis.title {
            let title = canvas.fonts.shorten(title, AXIS_TITLE, area.bottom - area.top + LINE);
            canvas.turned_text(
                &title,
                AXIS_TITLE,
                (title_x, (area.top + area.bottom) / 2.0),
                Align::Middle,
                degrees,
            );
        }
    }
}

/// The labels of a level axis.
pub struct BottomLabels<'a> {
    scale: Scale<'a>,
    ticks: Vec<Tick>,
    /// Zero, unless the labels are too long to stand level.
    degrees: f64,
    /// How far left and right labels may reach.
    bounds: (f64, f64),
}

impl<'a> BottomLabels<'a> {
    pub fn new(canvas: &Canvas, scale: Scale<'a>, bounds: (f64, f64), most_ticks: usize) -> BottomLabels<'a> {
        let mut labels = BottomLabels { scale, ticks: Vec::new(), degrees: 0.0, bounds };
        if scale.axis.unit == Unit::Category {
            labels.fit_categories(canvas);
            return labels;
        }
        for most in (1..=most_ticks.min((scale.length / 60.0).max(5.0) as usize)).rev() {
            labels.ticks = ticks(scale.axis, most);
            let spans: Vec<_> = labels.ticks.iter().map(|tick| labels.span(canvas, tick)).collect();
            if spans.windows(2).all(|pair| pair[0].1 + GAP <= pair[1].0) {
                return labels;
            }
        }
        labels.ticks.truncate(1);
        labels
    }

    /// Level on up to two lines if all fit, or else turned. Only a line chart can have too many to name.
    fn fit_categories(&mut self, canvas: &Canvas) {
        let Scale { axis, length, .. } = self.scale;
        let is_crowded = length / (axis.categories.len() as f64) < TIGHT_LINE;
        self.ticks = ticks(axis, if is_crowded { (length / 40.0) as usize } else { usize::MAX });
        let slot = self.ticks.get(1).map_or(length, |second| self.scale.length_of(second.value));
        let (fonts, names) =
            (&canvas.fonts, Vec::from_iter(self.ticks.iter().map(|tick| tick.label.clone())));
        let whole = names.iter().map(|name| {
            let (first, second) = fonts.break_line(name, CATEGORY, slot - GAP);
            let fits = |line| fonts.fits(line, CATEGORY, slot - GAP);
            (!is_crowded && fits(first) && second.is_none_or(fits)).then_some((first, second))
        });
        if let Some(lines) = whole.collect::<Option<Vec<_>>>() {
            for (tick, (first, second)) in self.ticks.iter_mut().zip(lines) {
                (tick.label, tick.context) = (first.to_owned(), second.map(str::to_owned));
            }
            return;
        }
        let (is_level, is_slanted) = (slot >= LONGEST_TURNED_LABEL, slot * FRAC_1_SQRT_2 >= TIGHT_LINE);
        let room = |at: usize| {
            let to_edge = (self.scale.at(self.ticks[at].value) - self.bounds.0) / FRAC_1_SQRT_2;
            match (is_level, is_slanted) {
                (true, _) => slot - GAP,
                (_, true) => to_edge.min(LONGEST_TURNED_LABEL),
                _ => LONGEST_TURNED_LABEL,
            }
        };
        let names = fonts.abbreviate(&names, CATEGORY, room);
        self.ticks.iter_mut().zip(names).for_each(|(tick, name)| tick.label = name);
        if !is_level {
            self.degrees = if is_slanted { 45.0 } else { 90.0 };
        }
    }

    /// The left and right of a level label, which moves inwards at the picture's edge.
    fn span(&self, canvas: &Canvas, tick: &Tick) -> (f64, f64) {
        let width = canvas.fonts.widest(tick.context.iter().chain([&tick.label]), SMALL);
        let left = (self.scale.at(tick.value) - width / 2.0).min(self.bounds.1 - width).max(self.bounds.0);
        (left, left + width)
    }

    pub fn draw_grid(&self, canvas: &mut Canvas, area: Rect) {
        for tick in &self.ticks {
            canvas.vertical_rule(self.scale.at(tick.value), area.top, area.bottom, GRID);
        }
    }

    /// Returns the y below the labels and the title.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect) -> f64 {
        let axis = self.scale.axis;
        let (style, top) = (label_style(axis), area.bottom + GAP);
        let mut bottom = top;
        for tick in &self.ticks {
            let x = self.scale.at(tick.value);
            canvas.vertical_rule(x, area.bottom, area.bottom + 4.0, RULE);
            if self.degrees > 0.0 {
                canvas.turned_text(&tick.label, style, (x, top + 1.0), Align::End, self.degrees);
                let depth = canvas.fonts.width(&tick.label, style) * self.degrees.to_radians().sin();
                bottom = bottom.max(top + depth + 5.0);
                continue;
            }
            let (left, right) = self.span(canvas, tick);
            for (line, y) in [&tick.label].into_iter().chain(&tick.context).zip([top + 6.0, top + 21.0]) {
                canvas.text(line, style, ((left + right) / 2.0, y), Align::Middle);
                bottom = bottom.max(y + 6.0);
            }
        }
        let Some(title) = &axis.title else { return bottom };
        let at = ((area.left + area.right) / 2.0, bottom + 15.0);
        canvas.text_within(title, AXIS_TITLE, at, Align::Middle, area.right - area.left);
        bottom + TITLE_ROOM
    }
}
