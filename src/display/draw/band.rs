//! The lines and areas of series. As paths, a dozen jagged series would take tiny-skia over a second.
//!
//! A series runs from left to right, so its ink meets any vertical line in one stretch. A [`Band`] holds
//! that stretch for each quarter of a pixel column, so painting costs the same for any number of points.

use super::canvas::{Canvas, DENSITY, Rect};
use crate::display::Color;

/// Slices to an image pixel.
const SLICES: usize = 4;
const SLICES_PER_CSS_PIXEL: f64 = SLICES as f64 * DENSITY;
const EMPTY: Stretch = Stretch { top: f64::INFINITY, bottom: f64::NEG_INFINITY };

/// In image pixels.
#[derive(Clone, Copy)]
struct Stretch {
    top: f64,
    bottom: f64,
}

impl Stretch {
    #[inline]
    fn reach(&mut self, top: f64, bottom: f64) {
        if top < self.top {
            self.top = top;
        }
        if bottom > self.bottom {
            self.bottom = bottom;
        }
    }
}

pub struct Band {
    area: Rect,
    slices: Vec<Stretch>,
}

impl Band {
    /// Nothing is drawn outside `area`.
    pub fn new(area: Rect) -> Band {
        let area = Rect { left: area.left.floor(), right: area.right.ceil(), ..area };
        Band { area, slices: vec![EMPTY; ((area.right - area.left) * SLICES_PER_CSS_PIXEL) as usize] }
    }

    /// Grows to hold the line through the points. A y of NaN breaks the line.
    pub fn trace(&mut self, points: impl Iterator<Item = (f64, f64)>) {
        let end = self.slices.len() as f64;
        let (mut last_x, mut last_y) = (0.0, f64::NAN);
        for (x, y) in points {
            let (x, y) = ((x - self.area.left) * SLICES_PER_CSS_PIXEL, y * DENSITY);
            if !y.is_nan() && !last_y.is_nan() {
                // Where the line crosses from one slice to the next, it belongs to both.
                let mut edge = (last_x + 1.0) as usize;
                while edge as f64 <= x && edge as f64 <= end {
                    let crossing = last_y + (y - last_y) * ((edge as f64 - last_x) / (x - last_x));
                    let touching = edge.saturating_sub(1)..self.slices.len().min(edge + 1);
                    self.slices[touching].iter_mut().for_each(|slice| slice.reach(crossing, crossing));
                    edge += 1;
                }
            }
            if x >= 0.0 && x < end {
                self.slices[x as usize].reach(y, y);
            }
            (last_x, last_y) = (x, y);
        }
    }

    /// What a round pen of this width covers as it follows the band.
    pub fn stroked(&self, width: f64) -> Band {
        let radius = width / 2.0 * DENSITY;
        let reach = (radius * SLICES as f64) as usize;
        let half_chord =
            |step: usize| (radius.powi(2) - (step.abs_diff(reach) as f64 / SLICES as f64).powi(2)).sqrt();
        let pen: Vec<f64> = (0..=2 * reach).map(half_chord).collect();
        let mut slices = vec![EMPTY; self.slices.len() + 2 * reach];
        for (at, slice) in self.slices.iter().enumerate().filter(|(_, slice)| slice.top <= slice.bottom) {
            for (step, half) in pen.iter().enumerate() {
                slices[at + step].reach(slice.top - half, slice.bottom + half);
            }
        }
        Band { area: self.area, slices: slices[reach..reach + self.slices.len()].to_vec() }
    }

    pub fn paint(&self, canvas: &mut Canvas, color: Color, opacity: f64) {
        let (first_row, last_row) = ((self.area.top * DENSITY).floor(), (self.area.bottom * DENSITY).ceil());
        let row = |y: f64| y.clamp(first_row, last_row) as usize;
        for (x, slices) in ((self.area.left * DENSITY) as usize..).zip(self.slices.chunks(SLICES)) {
            let (mut any, mut all) = (EMPTY, Stretch { top: first_row, bottom: last_row });
            for slice in slices {
                any.reach(slice.top, slice.bottom);
                all = Stretch { top: all.top.max(slice.top), bottom: all.bottom.min(slice.bottom) };
            }
            canvas.shade_column(x, row(any.top.floor())..row(any.bottom.ceil()), color, |y| {
                let (above, below) = (y as f64, y as f64 + 1.0);
                if above >= all.top && below <= all.bottom {
                    return opacity;
                }
                let covers =
                    slices.iter().map(|slice| (slice.bottom.min(below) - slice.top.max(above)).max(0.0));
                opacity * covers.sum::<f64>() / SLICES as f64
            });
        }
    }
}
