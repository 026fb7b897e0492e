//! Where each mark of a drawn chart lies and what it stands for, so that a page can answer the pointer.

use foldhash::HashSet;
use serde::Serialize;

use super::canvas::Rect;
use super::marks::Frame;
use crate::display::words::percent;
use crate::display::{Color, Mark, Series, Unit};

/// The marks of a chart, shared among its series. This bounds what a notebook stores.
const MOST_MARKS: usize = 3000;
/// Room for a series' extremes and a few anomalies, however many series there are.
const LEAST_SHARE: usize = 8;

/// Lengths are CSS pixels from the picture's top left corner. All text is plain text.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Hover {
    /// What each mark's `x` is a value of.
    pub x_title: Option<String>,
    /// Whether crowded marks were left out. Extremes, anomalies and lone points stay.
    pub thinned: bool,
    /// A slice or a card is a series of one mark.
    pub series: Vec<HoverSeries>,
}

#[derive(Clone, Debug, Serialize)]
pub struct HoverSeries {
    pub name: String,
    pub color: Option<Color>,
    pub marks: Vec<HoverMark>,
}

#[derive(Clone, Debug, Serialize)]
pub struct HoverMark {
    #[serde(flatten)]
    pub shape: Shape,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub x: Option<String>,
    pub value: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub anomaly: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// X and y.
    Point([f64; 2]),
    /// Left, top, right and bottom.
    Rect([f64; 4]),
    /// The centre's x and y, the radius, and the first and last angle in degrees clockwise from the top.
    Wedge([f64; 5]),
}

impl Shape {
    fn point((x, y): (f64, f64)) -> Shape {
        Shape::Point([x, y].map(to_tenths))
    }

    pub(super) fn rect(rect: Rect) -> Shape {
        Shape::Rect([rect.left, rect.top, rect.right, rect.bottom].map(to_tenths))
    }
}

fn to_tenths(length: f64) -> f64 {
    (10.0 * length).round() / 10.0
}

impl Hover {
    pub(super) fn add_single(&mut self, name: &str, color: Option<Color>, shape: Shape, value: String) {
        let marks = vec![HoverMark { shape, x: None, value, anomaly: false }];
        self.series.push(HoverSeries { name: name.to_owned(), color, marks });
    }

    pub(super) fn add_panel(&mut self, frame: &Frame) {
        let all = || frame.plot.panels.iter().flat_map(|panel| &panel.series);
        let is_crowded = all().map(|series| series.x.len()).sum::<usize>() > MOST_MARKS;
        let most = if is_crowded { (MOST_MARKS / all().count()).max(LEAST_SHARE) } else { MOST_MARKS };
        self.x_title.clone_from(&frame.plot.x.title);
        for (index, series) in frame.panel.series.iter().enumerate() {
            let mut shown: Vec<usize> = (0..series.x.len()).filter(|&at| frame.shows(series, at)).collect();
            if shown.len() > most {
                self.thinned = true;
                shown = thinned(frame, series, &shown, most);
            }
            let marks = shown.into_iter().map(|at| mark(frame, index, at)).collect();
            self.series.push(HoverSeries { name: series.name.clone(), color: Some(series.color), marks });
        }
    }
}

fn mark(frame: &Frame, index: usize, at: usize) -> HoverMark {
    let series = &frame.panel.series[index];
    let shape = match frame.plot.mark.has_bars() {
        true => Shape::rect(frame.bar(index, at).within(frame.area)),
        false => Shape::point(frame.area.nearest(frame.point(series, at))),
    };
    let mut value = series.value_text(at);
    if let (Unit::Percent, Some(base)) = (frame.panel.y.unit, &series.base) {
        value += &format!(" ({})", percent((series.y[at] - base[at]).abs() / 100.0));
    }
    let anomaly = series.anomalies.binary_search(&at).is_ok();
    HoverMark { shape, x: Some(series.x_text(at, &frame.plot.x)), value, anomaly }
}

/// At most `most` of the positions in `shown`: those that the eye can pick out.
fn thinned(frame: &Frame, series: &Series, shown: &[usize], most: usize) -> Vec<usize> {
    let value = |at: &usize| series.readings[*at].value;
    let extremes = |positions: &[usize]| {
        let by_value = |a: &usize, b: &usize| value(a).total_cmp(&value(b));
        let positions = positions.iter().copied();
        positions.clone().min_by(by_value).into_iter().chain(positions.max_by(by_value)).collect::<Vec<_>>()
    };
    let anomalies = series.anomalies.iter().copied().filter(|&at| frame.shows(series, at)).collect();
    let mut kept = spread_out(frame, series, anomalies, most / 2);
    let room = most - kept.len();
    if frame.plot.mark == Mark::Scatter {
        kept.extend(extremes(shown));
        kept.extend(spread_out(frame, series, shown.to_vec(), room - 2));
    } else {
        // A dense line is seen as the least and greatest value of each column of pixels.
        let place = |at: &usize| frame.x.at(series.x[*at]);
        let start = place(&shown[0]);
        let width = ((place(&shown[shown.len() - 1]) - start) / (room / 2 - 1) as f64).max(1.0);
        let column = |at| ((place(&at) - start) / width) as usize;
        kept.extend(shown.chunk_by(|&a, &b| column(a) == column(b)).flat_map(extremes));
    }
    kept.sort_unstable();
    kept.dedup();
    kept
}

/// Keeps one point in each square of a grid, which grows coarser until at most `most` are left.
fn spread_out(frame: &Frame, series: &Series, mut positions: Vec<usize>, most: usize) -> Vec<usize> {
    let mut size = 2.0;
    while positions.len() > most {
        let mut taken = HashSet::default();
        positions.retain(|&at| {
            let (x, y) = frame.point(series, at);
            taken.insert(((x / size) as u32, (y / size) as u32))
        });
        size *= 1.5;
    }
    positions
}
