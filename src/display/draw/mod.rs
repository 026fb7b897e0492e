//! Draws a [`Chart`] from top to bottom: title, legend, body, notes. Lengths are CSS pixels.

mod axes;
mod band;
mod canvas;
mod cards;
mod cells;
mod fonts;
mod glyph;
mod hover;
mod labels;
mod marks;
mod pie;
mod plot;
mod system_fonts;
mod text;
mod ticks;
mod time_ticks;

use super::{Body, Chart, Color, Plot};
use crate::error::{Error, Result};
use canvas::{Canvas, Rect};
pub use hover::{Hover, HoverMark, HoverSeries, Shape};
use text::{Align, Style};

const WIDTH: f64 = 800.0;
/// Room for the tallest chart. What a chart does not use is cut off.
const MOST_HEIGHT: f64 = 1600.0;
const MARGIN: f64 = 16.0;
const INNER_WIDTH: f64 = WIDTH - 2.0 * MARGIN;
/// From one line of small text to the next.
const LINE: f64 = 18.0;

const WHITE: Color = Color(0xffffff);
const INK: Color = Color(0x1f2328);
const MUTED: Color = Color(0x59636e);
const RULE: Color = Color(0x9aa3ad);
const GRID: Color = Color(0xe6e9ed);

const TITLE: Style = Style { size: 15.0, bold: true, color: INK };
const HEADING: Style = Style { size: 12.0, bold: true, color: INK };
const LABEL: Style = Style { size: 12.0, bold: false, color: INK };
const SMALL: Style = Style { size: 11.0, bold: false, color: MUTED };

#[derive(Clone, Debug)]
pub struct Png {
    pub bytes: Vec<u8>,
    /// In CSS pixels. The image has twice as many each way.
    pub width: u32,
    pub height: u32,
    pub hover: Hover,
}

impl Chart {
    pub fn png(&self) -> Result<Png> {
        let (mut canvas, mut hover) = (Canvas::new(WIDTH, MOST_HEIGHT)?, Hover::default());
        let height = self.draw(&mut canvas, &mut hover).ceil().min(MOST_HEIGHT);
        let bytes = canvas.png(height).map_err(Error::internal)?;
        Ok(Png { bytes, width: WIDTH as u32, height: height as u32, hover })
    }

    /// Returns the height used, as each part returns the y below it.
    fn draw(&self, canvas: &mut Canvas, hover: &mut Hover) -> f64 {
        let mut y = MARGIN;
        if let Some(title) = &self.title {
            for line in canvas.fonts.wrap(title, TITLE, INNER_WIDTH) {
                canvas.text(&line, TITLE, (MARGIN, y + 8.0), Align::Start);
                y += 21.0;
            }
            y += 7.0;
        }
        y = match &self.body {
            Body::Plot(plot) => {
                let top = if self.legend { legend(canvas, plot, y) } else { y };
                plot::draw(canvas, hover, plot, top)
            }
            Body::Pie { slices } => pie::draw(canvas, hover, slices, self.legend, y),
            Body::Cards { cards } => cards::draw(canvas, hover, cards, y),
            Body::Empty { message } => cards::draw_message(canvas, message, y),
        };
        let font_note =
            canvas.lacked_a_glyph.then_some("Boxes stand for characters that no installed font has.");
        for note in self.notes.iter().map(String::as_str).chain(font_note) {
            y += LINE;
            canvas.text_within(note, SMALL, (MARGIN, y - 4.0), Align::Start, INNER_WIDTH);
        }
        y + MARGIN
    }
}

/// Flows the names of the series over as many lines as they need, above the data.
fn legend(canvas: &mut Canvas, plot: &Plot, top: f64) -> f64 {
    let (mut x, mut y) = (MARGIN, top + 6.0);
    let all = plot.named_series();
    let names: Vec<&str> = all.iter().map(|series| series.name.as_str()).collect();
    for (series, name) in all.iter().zip(canvas.fonts.abbreviate(&names, LABEL, |_| 0.42 * INNER_WIDTH)) {
        let side = if series.secondary { " (right)" } else { "" };
        let name = name + side;
        let width = LINE + canvas.fonts.width(&name, LABEL);
        if x + width > WIDTH - MARGIN {
            (x, y) = (MARGIN, y + LINE);
        }
        swatch(canvas, (x, y), series.color);
        canvas.text(&name, LABEL, (x + LINE - 2.0, y), Align::Start);
        x += width + LINE;
    }
    y + LINE
}

fn swatch(canvas: &mut Canvas, (left, middle): (f64, f64), color: Color) {
    canvas.rect(Rect { left, top: middle - 5.5, right: left + 11.0, bottom: middle + 5.5 }, color, 1.0);
}

impl Color {
    /// For text on this colour.
    fn contrasting(self) -> Color {
        let [_, red, green, blue] = self.0.to_be_bytes().map(f64::from);
        if 0.3 * red + 0.59 * green + 0.11 * blue > 140.0 { INK } else { WHITE }
    }
}
