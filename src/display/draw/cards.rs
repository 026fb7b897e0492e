//! Draws values, or a message, on tiles.

use super::canvas::{Canvas, Rect};
use super::hover::{Hover, Shape};
use super::text::{Align, Style};
use super::{INNER_WIDTH, LABEL, MARGIN, MUTED, TITLE, WIDTH};
use crate::display::{Card, Color};

const TILE: Color = Color(0xf3f5f7);
const CAPTION: Style = Style { size: 13.0, color: MUTED, ..LABEL };
const HEIGHT: f64 = 100.0;
const GAP: f64 = 12.0;
const MOST_ABREAST: usize = 4;

/// Returns the y below the cards.
pub fn draw(canvas: &mut Canvas, hover: &mut Hover, cards: &[Card], top: f64) -> f64 {
    let rows = cards.len().div_ceil(MOST_ABREAST).max(1);
    let abreast = cards.len().div_ceil(rows).max(1);
    let pitch = (INNER_WIDTH + GAP) / abreast as f64;
    let room = pitch - 3.0 * GAP;
    for (at, card) in cards.iter().enumerate() {
        let (left, top) =
            (MARGIN + (at % abreast) as f64 * pitch, top + (at / abreast) as f64 * (HEIGHT + GAP));
        let middle = left + (pitch - GAP) / 2.0;
        let tile = Rect { left, top, right: left + pitch - GAP, bottom: top + HEIGHT };
        canvas.rect(tile, TILE, 1.0);
        hover.add_single(&card.label, None, Shape::rect(tile), card.exact.clone());
        let size = (TITLE.size * room / canvas.fonts.width(&card.value, TITLE)).clamp(12.0, 32.0);
        canvas.text_within(&card.value, Style { size, ..TITLE }, (middle, top + 40.0), Align::Middle, room);
        canvas.text_within(&card.label, CAPTION, (middle, top + 75.0), Align::Middle, room);
    }
    top + rows as f64 * (HEIGHT + GAP) - GAP
}

pub fn draw_message(canvas: &mut Canvas, message: &str, top: f64) -> f64 {
    let bottom = top + HEIGHT;
    canvas.rect(Rect { left: MARGIN, top, right: WIDTH - MARGIN, bottom }, TILE, 1.0);
    canvas.text(message, CAPTION, (WIDTH / 2.0, top + HEIGHT / 2.0), Align::Middle);
    bottom
}
