//! Writes the values that a panel has chosen beside their points and bars.

use super::canvas::{Canvas, Rect};
use super::marks::{ANOMALY, Frame};
use super::text::{Align, Style};
use super::{INK, SMALL, WHITE};
use crate::display::{Label, Mark, Side};

/// From a point to the middle of its label.
const LIFT: f64 = 12.0;

impl Frame<'_> {
    pub fn label(&self, canvas: &mut Canvas, label: &Label) {
        let series = &self.panel.series[label.series];
        let (x, y) = self.point(series, label.at);
        let half = canvas.fonts.width(&label.text, SMALL) / 2.0;
        if label.side == Side::End {
            return self.label_bar(canvas, label, half);
        }
        let (x, y) = if self.plot.mark == Mark::Bar { (y, x) } else { (x, y) };
        let is_anomaly = series.anomalies.binary_search(&label.at).is_ok();
        if !is_anomaly {
            canvas.disc((x, y), 3.5, series.color, 1.0);
        }
        let x = match label.side {
            Side::Left => x - half,
            Side::Right => x + half,
            Side::Middle | Side::End => x,
        };
        // It stays clear of the axis' own labels.
        let y = if label.below { (y + LIFT).min(self.area.bottom - 4.0) } else { y - LIFT };
        let style = Style { color: if is_anomaly { ANOMALY } else { INK }, ..SMALL };
        on_plate(canvas, &label.text, style, (x, y), half);
    }

    /// Beyond the bar's end if there is room, or else inside it.
    fn label_bar(&self, canvas: &mut Canvas, label: &Label, half: f64) {
        let (series, bar) = (&self.panel.series[label.series], self.bar(label.series, label.at));
        let (_, end) = self.point(series, label.at);
        let outwards = if series.y[label.at] < 0.0 { -1.0 } else { 1.0 };
        if self.plot.mark == Mark::Column {
            let x =
                ((bar.left + bar.right) / 2.0).min(self.area.right + 8.0 - half).max(self.area.left + half);
            return on_plate(canvas, &label.text, SMALL, (x, end - 9.0 * outwards), half);
        }
        let (reach, y) = ((half + 5.0) * outwards, (bar.top + bar.bottom) / 2.0);
        let bar = bar.within(self.area);
        if self.area.grown(8.0).contains((end + 2.0 * reach, y)) {
            on_plate(canvas, &label.text, SMALL, (end + reach, y), half);
        } else if bar.right - bar.left >= 2.0 * reach.abs() && bar.bottom - bar.top >= SMALL.size {
            let style = Style { color: series.color.contrasting(), ..SMALL };
            canvas.text(&label.text, style, (end - reach, y), Align::Middle);
        } else {
            on_plate(canvas, &label.text, SMALL, (end - reach, y), half);
        }
    }
}

/// No line runs through the text, though one can be seen behind it.
fn on_plate(canvas: &mut Canvas, text: &str, style: Style, (x, y): (f64, f64), half_width: f64) {
    let plate = Rect { left: x - half_width, top: y - 4.5, right: x + half_width, bottom: y + 4.5 };
    canvas.rect(plate.grown(2.0), WHITE, 0.85);
    canvas.text(text, style, (x, y), Align::Middle);
}
