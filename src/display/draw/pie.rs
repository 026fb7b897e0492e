//! Draws a pie, with a legend that gives each slice's value and share.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::canvas::{Canvas, DENSITY};
use super::hover::{Hover, Shape};
use super::text::{Align, Style};
use super::{HEADING, INK, LABEL, LINE, MARGIN, MUTED, WHITE, WIDTH, swatch};
use crate::display::words::{amount, percent};
use crate::display::{Color, Slice};

const RADIUS: f64 = 150.0;
/// Half the white line between two slices.
const HALF_SEAM: f64 = 0.6;
const ROW: f64 = 24.0;
const SHARE_WIDTH: f64 = 60.0;
const LEGEND_GAP: f64 = 40.0;
/// A smaller slice has no room for its share.
const LEAST_LABELLED: f64 = 0.07;

/// Returns the y below the pie.
pub fn draw(canvas: &mut Canvas, hover: &mut Hover, slices: &[Slice], has_legend: bool, top: f64) -> f64 {
    let values: Vec<String> = slices.iter().map(|slice| amount(slice.value)).collect();
    let numbers_width = LINE + canvas.fonts.widest(&values, LABEL) + SHARE_WIDTH;
    let name_room = WIDTH - 2.0 * (MARGIN + RADIUS) - LEGEND_GAP - LINE - numbers_width;
    let name_width = canvas.fonts.widest(slices.iter().map(|slice| &slice.label), LABEL).min(name_room);
    let legend_width = if has_legend { LEGEND_GAP + LINE + name_width + numbers_width } else { 0.0 };
    let centre = (((WIDTH - legend_width) / 2.0).round(), top + RADIUS + 4.0);
    disc(canvas, slices, centre);
    let mut start = 0.0;
    for slice in slices {
        let end = start + 360.0 * slice.share;
        let wedge = Shape::Wedge([centre.0, centre.1, RADIUS, start, end]);
        let value = format!("{} ({})", slice.exact, percent(slice.share));
        hover.add_single(&slice.label, Some(slice.color), wedge, value);
        start = end;
    }

    let (left, right) = (centre.0 + RADIUS + LEGEND_GAP, centre.0 + RADIUS + legend_width);
    for (row, (slice, value)) in slices.iter().zip(&values).enumerate().filter(|_| has_legend) {
        let y = centre.1 + ROW * (row as f64 - (slices.len() - 1) as f64 / 2.0);
        swatch(canvas, (left, y), slice.color);
        canvas.text_within(&slice.label, LABEL, (left + LINE, y), Align::Start, name_width);
        canvas.text(value, LABEL, (right - SHARE_WIDTH, y), Align::End);
        canvas.text(&percent(slice.share), Style { color: MUTED, ..LABEL }, (right, y), Align::End);
    }
    centre.1 + RADIUS + 4.0
}

fn disc(canvas: &mut Canvas, slices: &[Slice], centre: (f64, f64)) {
    // Angles run clockwise from the top.
    let mut edges = vec![0.0];
    for slice in slices {
        edges.push(edges[edges.len() - 1] + TAU * slice.share);
    }
    canvas.shade_disc(centre, RADIUS, |dx, dy| {
        let angle = dx.atan2(-dy).rem_euclid(TAU);
        let mut at = 0;
        while at + 1 < slices.len() && angle >= edges[at + 1] {
            at += 1;
        }
        let to_edge = (angle - edges[at]).min(edges[at + 1] - angle).min(FRAC_PI_2).sin() * dx.hypot(dy);
        let cover = if slices.len() == 1 { 1.0 } else { ((to_edge - HALF_SEAM) * DENSITY + 0.5).min(1.0) };
        (slices[at].color, cover)
    });
    for (slice, start) in slices.iter().zip(edges).filter(|(slice, _)| slice.share >= LEAST_LABELLED) {
        let (sin, cos) = (start + TAU * slice.share / 2.0).sin_cos();
        let distance = if slices.len() == 1 { 0.0 } else { 0.72 * RADIUS };
        let style = Style { color: if is_light(slice.color) { INK } else { WHITE }, ..HEADING };
        let text = percent(slice.share);
        canvas.text(&text, style, (centre.0 + distance * sin, centre.1 - distance * cos), Align::Middle);
    }
}

fn is_light(Color(rgb): Color) -> bool {
    let [_, red, green, blue] = rgb.to_be_bytes().map(f64::from);
    0.3 * red + 0.59 * green + 0.11 * blue > 140.0
}
