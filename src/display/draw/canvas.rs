//! A plotters bitmap, addressed in CSS pixels and clipped to a rectangle.

use plotters::prelude::{BitMapBackend, Color as _, DrawingBackend, RGBAColor};

use super::text::Fonts;
use crate::display::Color;

/// Image pixels to a CSS pixel.
pub const DENSITY: f64 = 2.0;

#[derive(Clone, Copy)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn grown(self, by: f64) -> Rect {
        Rect { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    pub fn contains(self, (x, y): (f64, f64)) -> bool {
        x >= self.left && x <= self.right && y >= self.top && y <= self.bottom
    }

    /// The point of the rectangle that is nearest to this one.
    pub fn nearest(self, (x, y): (f64, f64)) -> (f64, f64) {
        (x.max(self.left).min(self.right), y.max(self.top).min(self.bottom))
    }

    /// The least rectangle that holds both.
    pub fn joined(self, other: Rect) -> Rect {
        let (left, top) = (self.left.min(other.left), self.top.min(other.top));
        Rect { left, top, right: self.right.max(other.right), bottom: self.bottom.max(other.bottom) }
    }

    pub fn within(self, outer: Rect) -> Rect {
        let ((left, top), (right, bottom)) =
            (outer.nearest((self.left, self.top)), outer.nearest((self.right, self.bottom)));
        Rect { left, top, right, bottom }
    }

    fn pixels(self) -> [i32; 4] {
        [self.left, self.top, self.right, self.bottom].map(|edge| (edge * DENSITY).round() as i32)
    }
}

pub struct Canvas<'a> {
    bitmap: BitMapBackend<'a>,
    /// Left, top, right and bottom, in image pixels.
    clip: [i32; 4],
    pub fonts: Fonts,
    pub lacked_a_glyph: bool,
}

// Drawing on a bitmap in memory cannot fail, so plotters' results are dropped.
impl<'a> Canvas<'a> {
    pub fn new(pixels: &'a mut [u8], size: (u32, u32), fonts: Fonts) -> Canvas<'a> {
        let clip = [0, 0, size.0 as i32, size.1 as i32];
        Canvas { bitmap: BitMapBackend::with_buffer(pixels, size), clip, fonts, lacked_a_glyph: false }
    }

    pub fn clipped(&mut self, to: Rect, draw: impl FnOnce(&mut Canvas)) {
        let outer = std::mem::replace(&mut self.clip, to.pixels());
        draw(self);
        self.clip = outer;
    }

    /// Has sharp edges, and is at least one image pixel each way.
    pub fn rect(&mut self, rect: Rect, color: Color, opacity: f64) {
        let [left, top, right, bottom] = rect.pixels();
        let edges = [left, top, right.max(left.saturating_add(1)), bottom.max(top.saturating_add(1))];
        self.fill_pixels(edges, color, opacity);
    }

    pub fn horizontal_rule(&mut self, left: f64, right: f64, y: f64, color: Color) {
        self.rect(Rect { left, top: y - 0.5, right, bottom: y + 0.5 }, color, 1.0);
    }

    pub fn vertical_rule(&mut self, x: f64, top: f64, bottom: f64, color: Color) {
        self.rect(Rect { left: x - 0.5, top, right: x + 0.5, bottom }, color, 1.0);
    }

    pub fn disc(&mut self, centre: (f64, f64), radius: f64, color: Color, opacity: f64) {
        self.shade_disc(centre, radius, |_, _| (color, opacity));
    }

    /// `shade` gives the colour and opacity at an offset from the centre.
    pub fn shade_disc(&mut self, (x, y): (f64, f64), radius: f64, shade: impl Fn(f64, f64) -> (Color, f64)) {
        let [left, top, right, bottom] =
            Rect { left: x, top: y, right: x, bottom: y }.grown(radius + 0.5).pixels();
        for row in top..bottom {
            for column in left..right {
                let (dx, dy) = ((column as f64 + 0.5) / DENSITY - x, (row as f64 + 0.5) / DENSITY - y);
                let cover = (radius - (dx * dx + dy * dy).sqrt()) * DENSITY + 0.5;
                if cover > 0.0 {
                    let (color, opacity) = shade(dx, dy);
                    self.pixel(column, row, color, opacity * cover.min(1.0));
                }
            }
        }
    }

    /// Left, top, right and bottom, in image pixels.
    pub fn fill_pixels(&mut self, [left, top, right, bottom]: [i32; 4], color: Color, opacity: f64) {
        let from = (left.max(self.clip[0]), top.max(self.clip[1]));
        let to = (right.min(self.clip[2]), bottom.min(self.clip[3]));
        if from.0 < to.0 && from.1 < to.1 {
            _ = self.bitmap.draw_rect(from, to, &paint(color, opacity), true);
        }
    }

    /// In image pixels.
    #[inline]
    pub fn pixel(&mut self, x: i32, y: i32, color: Color, opacity: f64) {
        let [left, top, right, bottom] = self.clip;
        if opacity > 0.004 && x >= left && x < right && y >= top && y < bottom {
            _ = self.bitmap.draw_pixel((x, y), paint(color, opacity).to_backend_color());
        }
    }
}

#[inline]
fn paint(Color(rgb): Color, opacity: f64) -> RGBAColor {
    RGBAColor((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8, opacity)
}
