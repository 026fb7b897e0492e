//! Draws a pie, with a legend that gives each slice's value and share.

use super::canvas::Canvas;
use super::hover::{Hover, Shape};
use super::text::{Align, Style};
use super::{HEADING, LABEL, LINE, MARGIN, MUTED, WHITE, WIDTH, swatch};
use crate::display::Slice;

const RADIUS: f64 = 150.0;
/// The white line between two slices.
const SEAM: f64 = 1.2;
/// With this many sides, even a whole circle looks round.
const ARC_STEPS: u32 = 180;
const ROW: f64 = 24.0;
const SHARE_WIDTH: f64 = 60.0;
const LEGEND_GAP: f64 = 40.0;
/// A smaller slice has no room for its share.
const LEAST_LABELLED: f64 = 0.07;

/// Returns the y below the pie.
pub fn draw(canvas: &mut Canvas, hover: &mut Hover, slices: &[Slice], has_legend: bool, top: f64) -> f64 {
    let numbers_width =
        LINE + canvas.fonts.widest(slices.iter().map(|slice| &slice.amount), LABEL) + SHARE_WIDTH;
    let name_room = WIDTH - 2.0 * (MARGIN + RADIUS) - LEGEND_GAP - LINE - numbers_width;
    let names: Vec<&str> = slices.iter().map(|slice| slice.label.as_str()).collect();
    let names = canvas.fonts.abbreviate(&names, LABEL, |_| name_room);
    let name_width = canvas.fonts.widest(&names, LABEL);
    let legend_width = if has_legend { LEGEND_GAP + LINE + name_width + numbers_width } else { 0.0 };
    let centre = (((WIDTH - legend_width) / 2.0).round(), top + RADIUS + 4.0);
    disc(canvas, hover, slices, centre);

    let (left, right) = (centre.0 + RADIUS + LEGEND_GAP, centre.0 + RADIUS + legend_width);
    for (row, (slice, name)) in slices.iter().zip(&names).enumerate().filter(|_| has_legend) {
        let y = centre.1 + ROW * (row as f64 - (slices.len() - 1) as f64 / 2.0);
        swatch(canvas, (left, y), slice.color);
        canvas.text(name, LABEL, (left + LINE, y), Align::Start);
        canvas.text(&slice.amount, LABEL, (right - SHARE_WIDTH, y), Align::End);
        canvas.text(&slice.percent, Style { color: MUTED, ..LABEL }, (right, y), Align::End);
    }
    centre.1 + RADIUS + 4.0
}

fn disc(canvas: &mut Canvas, hover: &mut Hover, slices: &[Slice], centre: (f64, f64)) {
    // Angles are degrees clockwise from the top.
    let toward = |(x, y): (f64, f64), angle: f64, distance: f64| {
        let (sin, cos) = angle.to_radians().sin_cos();
        (x + distance * sin, y - distance * cos)
    };
    let mut edges = vec![0.0];
    for slice in slices {
        let (start, sweep) = (edges[edges.len() - 1], 360.0 * slice.share);
        edges.push(start + sweep);
        let arc = (0..=ARC_STEPS)
            .map(|step| toward(centre, start + sweep * f64::from(step) / f64::from(ARC_STEPS), RADIUS));
        canvas.polygon(arc.chain([centre]), slice.color);
        let wedge = Shape::Wedge([centre.0, centre.1, RADIUS, start, start + sweep]);
        hover.add_single(
            &slice.label,
            Some(slice.color),
            wedge,
            format!("{} ({})", slice.exact, slice.percent),
        );
    }
    for &edge in edges[1..].iter().filter(|_| slices.len() > 1) {
        let rim = toward(centre, edge, RADIUS + 1.0);
        let corners = [(centre, -90.0), (rim, -90.0), (rim, 90.0), (centre, 90.0)];
        canvas.polygon(corners.map(|(end, turn)| toward(end, edge + turn, SEAM / 2.0)), WHITE);
    }
    for (slice, start) in slices.iter().zip(edges).filter(|(slice, _)| slice.share >= LEAST_LABELLED) {
        let distance = if slices.len() == 1 { 0.0 } else { 0.72 * RADIUS };
        let style = Style { color: slice.color.contrasting(), ..HEADING };
        canvas.text(
            &slice.percent,
            style,
            toward(centre, start + 180.0 * slice.share, distance),
            Align::Middle,
        );
    }
}
