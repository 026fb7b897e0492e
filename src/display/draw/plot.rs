//! Places a plot's panels and their axes.

use super::axes::{BottomLabels, Scale, SideLabels};
use super::canvas::{Canvas, Rect};
use super::hover::Hover;
use super::marks::Frame;
use super::text::Align;
use super::{HEADING, LINE, MARGIN, RULE, WIDTH};
use crate::display::{Mark, Panel, Plot, Unit};

const HEIGHT: f64 = 320.0;
const LEAST_PANEL_HEIGHT: f64 = 120.0;
const MOST_BARS_HEIGHT: f64 = 900.0;
const PANEL_GAP: f64 = 24.0;
/// How near a label may come to the picture's edge.
const EDGE: f64 = 6.0;

/// Returns the y below the plot.
pub fn draw(canvas: &mut Canvas, hover: &mut Hover, plot: &Plot, top: f64) -> f64 {
    if plot.mark == Mark::Bar {
        side_by_side(canvas, hover, plot, top)
    } else {
        one_above_another(canvas, hover, plot, top)
    }
}

fn one_above_another(canvas: &mut Canvas, hover: &mut Hover, plot: &Plot, top: f64) -> f64 {
    let height = (HEIGHT / plot.panels.len() as f64).max(LEAST_PANEL_HEIGHT).round();
    let side = |axis| SideLabels::new(canvas, axis, height, usize::MAX);
    let sides: Vec<_> =
        plot.panels.iter().map(|panel| (side(&panel.y), panel.y2.as_ref().map(side))).collect();
    let left = MARGIN + sides.iter().map(|(left, _)| left.width).fold(0.0, f64::max);
    let right = WIDTH
        - MARGIN
        - sides.iter().flat_map(|(_, right)| right).map(|right| right.width).fold(8.0, f64::max);
    let x = Scale::new(&plot.x, left, right);
    let x_labels = BottomLabels::new(canvas, x, (EDGE, WIDTH - EDGE), most_x_ticks(plot));

    let mut area = Rect { left, top, right, bottom: top - LINE / 2.0 };
    for (panel, (left_labels, right_labels)) in plot.panels.iter().zip(&sides) {
        area.top = heading(canvas, panel, area, area.bottom + LINE);
        area.bottom = area.top + height;
        let scale = |axis| Scale::new(axis, area.bottom, area.top);
        let (y, y2) = (scale(&panel.y), panel.y2.as_ref().map(scale));
        left_labels.draw_grid(canvas, &y, area);
        if plot.mark == Mark::Scatter {
            x_labels.draw_grid(canvas, area);
        }
        left_labels.draw(canvas, &y, area, MARGIN);
        if let Some((labels, y2)) = right_labels.as_ref().zip(y2) {
            labels.draw(canvas, &y2, area, WIDTH - MARGIN);
        }
        canvas.horizontal_rule(left, right, area.bottom, RULE);
        if panel.y.min < 0.0 && panel.y.max >= 0.0 {
            canvas.horizontal_rule(left, right, y.at(0.0), RULE);
        }
        let frame = Frame { plot, panel, area, x, y, y2 };
        frame.draw(canvas);
        hover.add_panel(&frame);
    }
    x_labels.draw(canvas, area)
}

fn side_by_side(canvas: &mut Canvas, hover: &mut Hover, plot: &Plot, top: f64) -> f64 {
    let abreast =
        if plot.stacked { 1 } else { plot.panels.iter().map(|panel| panel.series.len()).max().unwrap_or(1) };
    let height = match plot.x.categories.len() as f64 {
        _ if plot.x.unit != Unit::Category => 1.25 * HEIGHT,
        rows => (rows * (HEIGHT / rows).clamp(18.0, 36.0).max(11.0 * abreast as f64))
            .clamp(90.0, MOST_BARS_HEIGHT)
            .round(),
    };
    let x_labels = SideLabels::new(canvas, &plot.x, height, most_x_ticks(plot));
    let first_left = MARGIN + x_labels.width;
    let pitch = ((WIDTH - MARGIN - 8.0 - first_left + PANEL_GAP) / plot.panels.len() as f64).floor();

    let mut bottom = top;
    for (index, panel) in plot.panels.iter().enumerate() {
        let left = first_left + index as f64 * pitch;
        let mut area = Rect { left, top, right: left + pitch - PANEL_GAP, bottom: top };
        area.top = heading(canvas, panel, area, top + 4.0);
        area.bottom = area.top + height;
        let (x, y) =
            (Scale::new(&plot.x, area.top, area.bottom), Scale::new(&panel.y, area.left, area.right));
        if index == 0 {
            x_labels.draw(canvas, &x, area, MARGIN);
        }
        let reach = area.grown(PANEL_GAP / 2.0 - 2.0);
        let y_labels = BottomLabels::new(
            canvas,
            y,
            (if index == 0 { EDGE } else { reach.left }, reach.right),
            usize::MAX,
        );
        y_labels.draw_grid(canvas, area);
        canvas.vertical_rule(y.at(0.0).clamp(area.left, area.right), area.top, area.bottom, RULE);
        let frame = Frame { plot, panel, area, x, y, y2: None };
        frame.draw(canvas);
        hover.add_panel(&frame);
        bottom = bottom.max(y_labels.draw(canvas, area));
    }
    bottom
}

/// No tick falls between two bars, so that daily bars are not labelled with hours.
fn most_x_ticks(plot: &Plot) -> usize {
    if !plot.mark.has_bars() || plot.x.log {
        return usize::MAX;
    }
    ((plot.x.max - plot.x.min) / plot.bar_width).ceil().max(3.0) as usize
}

/// Returns the y below the panel's title.
fn heading(canvas: &mut Canvas, panel: &Panel, area: Rect, top: f64) -> f64 {
    let Some(title) = &panel.title else { return top };
    canvas.text_within(title, HEADING, (area.left, top + 4.0), Align::Start, area.right - area.left);
    top + LINE
}
