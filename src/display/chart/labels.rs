//! Chooses the points whose values are written in the plot: each bar, or else the peak, and the anomalies.

use indexmap::IndexSet;
use unicode_width::UnicodeWidthStr;

use super::abbreviate::abbreviate_to;
use super::readings::rounded;
use super::{Axis, Label, Mark, Panel, Plot, Series, Side, Unit, largest};
use crate::display::words::label;
use crate::types::{Timespan, Value};

/// More would hide the lines.
const MOST_ANOMALIES: usize = 20;
/// Later labels give only the value.
const MOST_IN_FULL: usize = 4;
/// About how many characters of a label fit across a plot, and how many labels fit down it.
const CHARACTERS_ACROSS: f64 = 98.0;
const LINES_DOWN: f64 = 24.0;
const LEAST_LINES_DOWN: f64 = 9.0;
/// From a point to the middle of its label, in lines.
const LIFT: f64 = 0.9;
const LONGEST_NAME: usize = 24;

/// A series and one of its points, as positions.
pub(super) type Spot = (usize, usize);

impl Plot {
    pub(super) fn add_labels(&mut self) {
        let labels: Vec<Vec<Label>> = self.panels.iter().map(|panel| self.labels(panel)).collect();
        self.panels.iter_mut().zip(labels).for_each(|(panel, labels)| panel.labels = labels);
    }

    fn labels(&self, panel: &Panel) -> Vec<Label> {
        let peaks = [false, true].into_iter().filter_map(|secondary| self.peak(panel, secondary)).collect();
        match self.mark.has_bars() && self.x.unit == Unit::Category {
            true => self.bar_labels(panel, peaks),
            false => self.point_labels(panel, peaks),
        }
    }

    /// Of every bar if there is one series and room, or else of the peaks.
    fn bar_labels(&self, panel: &Panel, peaks: Vec<Spot>) -> Vec<Label> {
        let at_end = |spot: Spot| Label::new(spot, self.value_words(panel, spot), Side::End);
        if let [series] = &panel.series[..]
            && panel.y.unit != Unit::Percent
        {
            let spots = (0..series.x.len()).map(|at| (0, at)).filter(|&spot| self.is_visible(panel, spot));
            let all: Vec<Label> = spots.map(at_end).collect();
            let room = CHARACTERS_ACROSS / self.x.categories.len() as f64 - 0.5;
            if self.mark == Mark::Bar || all.iter().all(|label| label.text.width() as f64 <= room) {
                return all;
            }
        }
        peaks.into_iter().map(at_end).collect()
    }

    /// Of the peaks, and then of as many anomalies as have room.
    fn point_labels(&self, panel: &Panel, peaks: Vec<Spot>) -> Vec<Label> {
        let names: Vec<&str> = panel.series.iter().map(|series| series.name.as_str()).collect();
        let names = abbreviate_to(&names, LONGEST_NAME);
        let anomalies = panel
            .series
            .iter()
            .enumerate()
            .flat_map(|(index, one)| one.anomalies.iter().map(move |&at| (index, at)));
        let dots: Vec<(Spot, Footprint)> =
            anomalies.map(|spot| (spot, self.footprint(panel, spot, 1, Side::Middle))).collect();
        let spots: IndexSet<Spot> = peaks.iter().copied().chain(self.strongest_anomalies(panel)).collect();

        let mut placed: Vec<(Label, Footprint)> = Vec::new();
        for (rank, spot) in spots.into_iter().enumerate() {
            let is_peak = rank < peaks.len();
            let below = if is_peak { panel.series[spot.0].y[spot.1] < 0.0 } else { is_dip(panel, spot) };
            let mut full = self.point_words(panel, spot);
            if names.len() > 1 && !self.stacked {
                full = format!("{full}, {}", names[spot.0]);
            }
            let place = |text: String, side| {
                let level = self.footprint(panel, spot, text.width(), side);
                let lifted = Footprint { line: level.line + if below { -LIFT } else { LIFT }, ..level };
                // Beside another anomaly, a label would seem to be that one's.
                let crowds = |(other, dot): &(Spot, Footprint)| {
                    *other != spot && (dot.overlaps(&level) || dot.overlaps(&lifted))
                };
                let is_free = lifted.is_inside() && placed.iter().all(|(_, old)| !old.overlaps(&lifted));
                (is_free && (is_peak || !dots.iter().any(crowds)))
                    .then(|| (Label { below, ..Label::new(spot, text, side) }, lifted))
            };
            let mut texts =
                (rank < MOST_IN_FULL).then_some(full).into_iter().chain([self.value_words(panel, spot)]);
            let choice = texts.find_map(|text| {
                [Side::Middle, Side::Right, Side::Left].into_iter().find_map(|side| place(text.clone(), side))
            });
            placed.extend(choice);
        }
        placed.into_iter().map(|(label, _)| label).collect()
    }

    /// Whether the point has a value within the axes' limits.
    fn is_visible(&self, panel: &Panel, (index, at): Spot) -> bool {
        let series = &panel.series[index];
        self.x.holds(series.x[at]) && panel.y_axis(series).holds(series.y[at])
    }

    /// The point of one y axis that is furthest from zero. There is none if all are level, or if the query's
    /// limits cut it off.
    pub(super) fn peak(&self, panel: &Panel, secondary: bool) -> Option<Spot> {
        let (mut peak, mut size, mut is_level) = (None, f64::NEG_INFINITY, true);
        for (index, series) in panel.series.iter().enumerate().filter(|(_, one)| one.secondary == secondary) {
            let mut first = None;
            for (at, (&x, &y)) in series.x.iter().zip(&series.y).enumerate() {
                if self.x.holds(x) && !y.is_nan() {
                    is_level &= *first.get_or_insert(y) == y;
                    if y.abs() > size {
                        (peak, size) = (Some((index, at)), y.abs());
                    }
                }
            }
        }
        peak.filter(|&spot| !is_level && panel.y.unit != Unit::Percent && self.is_visible(panel, spot))
    }

    /// Those that are furthest from the means of their series, the furthest first.
    pub(super) fn strongest_anomalies(&self, panel: &Panel) -> Vec<Spot> {
        let (mut spots, mut strengths) = (Vec::new(), Vec::new());
        for (index, series) in panel.series.iter().enumerate().filter(|(_, one)| !one.anomalies.is_empty()) {
            let height = |y: f64| panel.y_axis(series).share(y);
            let heights = series.y.iter().filter(|y| !y.is_nan()).map(|&y| height(y));
            let mean = heights.clone().sum::<f64>() / heights.count() as f64;
            for &at in series.anomalies.iter().filter(|&&at| self.is_visible(panel, (index, at))) {
                spots.push((index, at));
                strengths.push((height(series.y[at]) - mean).abs().max(0.0));
            }
        }
        let mut strongest = largest(&strengths, MOST_ANOMALIES);
        strongest.sort_by(|&a, &b| strengths[b].total_cmp(&strengths[a]));
        strongest.into_iter().map(|at| spots[at]).collect()
    }

    /// In a stack, this is the height of the stack up to the point.
    fn value_words(&self, panel: &Panel, (index, at): Spot) -> String {
        let series = &panel.series[index];
        match self.stacked && panel.series.len() > 1 {
            true => format!("{} in all", rounded(series.y[at], series.unit)),
            false => rounded(series.readings[at].value, series.unit),
        }
    }

    /// `1,250 at 2025-03-07 14:00`.
    pub(super) fn point_words(&self, panel: &Panel, spot: Spot) -> String {
        format!("{} at {}", self.value_words(panel, spot), self.x_words(&panel.series[spot.0], spot.1))
    }

    pub(super) fn x_words(&self, series: &Series, at: usize) -> String {
        match (series.readings[at].instant, self.x.unit) {
            (Some(instant), _) if instant.time_of_day() % (60 * Timespan::SECOND) == 0 => {
                instant.to_naive().format("%F %R").to_string()
            }
            (Some(instant), _) => label(Value::Datetime(instant)).replace('T', " ").replace('Z', ""),
            (_, Unit::Category) => match self.x.ticks.iter().find(|(place, _)| *place as f64 == series.x[at])
            {
                Some((_, name)) => name.clone(),
                None => abbreviate_to(&[series.x_text(at, &self.x)], LONGEST_NAME).concat(),
            },
            // Years have no comma.
            (_, Unit::Integer) if series.x[at].abs() < 1e4 => series.x_text(at, &self.x),
            (_, unit) => rounded(series.x[at], unit),
        }
    }

    /// Of `columns` characters, level with the point.
    fn footprint(&self, panel: &Panel, (index, at): Spot, columns: usize, side: Side) -> Footprint {
        let series = &panel.series[index];
        let (x, y) = (self.x.share(series.x[at]), panel.y_axis(series).share(series.y[at]));
        let (width, panels) = ((columns + 1) as f64 / CHARACTERS_ACROSS, self.panels.len() as f64);
        let (across, width, line) = match self.mark {
            Mark::Bar => (y, width * panels, -x * LINES_DOWN),
            _ => (x, width, y * (LINES_DOWN / panels).max(LEAST_LINES_DOWN)),
        };
        let left = match side {
            Side::Left => across - width,
            Side::Right => across,
            Side::Middle | Side::End => across - width / 2.0,
        };
        Footprint { left, right: left + width, line }
    }
}

fn is_dip(panel: &Panel, (index, at): Spot) -> bool {
    let y = &panel.series[index].y;
    let mut neighbours = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| y.get(at));
    neighbours.all(|neighbour| *neighbour > y[at])
}

impl Label {
    fn new((series, at): Spot, text: String, side: Side) -> Label {
        Label { series, at, text, side, below: false }
    }
}

impl Panel {
    pub(crate) fn y_axis(&self, series: &Series) -> &Axis {
        self.y2.as_ref().filter(|_| series.secondary).unwrap_or(&self.y)
    }
}

/// Where a label would lie: its ends as shares of the plot's width, and its height in lines of text.
struct Footprint {
    left: f64,
    right: f64,
    line: f64,
}

impl Footprint {
    fn is_inside(&self) -> bool {
        self.left >= 0.0 && self.right <= 1.0
    }

    fn overlaps(&self, other: &Footprint) -> bool {
        self.left <= other.right && other.left <= self.right && (self.line - other.line).abs() < 1.0
    }
}
