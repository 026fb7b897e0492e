//! A tiny-skia bitmap, addressed in CSS pixels.

use tiny_skia::{FillRule, FilterQuality, Paint, Path, PathBuilder, Pixmap, PixmapPaint, Transform};

use super::fonts::Fonts;
use crate::display::Color;
use crate::error::{Error, Result};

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

    /// False if it has a NaN.
    pub fn has_area(self) -> bool {
        self.left < self.right && self.top < self.bottom
    }
}

/// Opaque, and white at first.
pub struct Canvas {
    pixmap: Pixmap,
    pub fonts: Fonts,
    pub lacked_a_glyph: bool,
}

impl Canvas {
    pub fn new(width: f64, height: f64) -> Result<Canvas> {
        let pixmap = Pixmap::new((width * DENSITY) as u32, (height * DENSITY) as u32);
        let mut pixmap = pixmap.ok_or_else(|| Error::internal("a chart has no size"))?;
        pixmap.data_mut().fill(u8::MAX);
        Ok(Canvas { pixmap, fonts: Fonts::load()?, lacked_a_glyph: false })
    }

    /// Has sharp edges, and is at least one image pixel each way.
    pub fn rect(&mut self, rect: Rect, color: Color, opacity: f64) {
        let [left, top, right, bottom] =
            [rect.left, rect.top, rect.right, rect.bottom].map(|edge| (edge * DENSITY).round() as f32);
        if let Some(rect) =
            tiny_skia::Rect::from_ltrb(left, top, right.max(left + 1.0), bottom.max(top + 1.0))
        {
            let paint = Paint { anti_alias: false, ..paint(color, opacity) };
            self.pixmap.fill_rect(rect, &paint, Transform::identity(), None);
        }
    }

    pub fn horizontal_rule(&mut self, left: f64, right: f64, y: f64, color: Color) {
        self.rect(Rect { left, top: y - 0.5, right, bottom: y + 0.5 }, color, 1.0);
    }

    pub fn vertical_rule(&mut self, x: f64, top: f64, bottom: f64, color: Color) {
        self.rect(Rect { left: x - 0.5, top, right: x + 0.5, bottom }, color, 1.0);
    }

    pub fn disc(&mut self, (x, y): (f64, f64), radius: f64, color: Color, opacity: f64) {
        if let Some(circle) = PathBuilder::from_circle(x as f32, y as f32, radius as f32) {
            self.fill(&circle, Transform::identity(), color, opacity);
        }
    }

    pub fn polygon(&mut self, corners: impl IntoIterator<Item = (f64, f64)>, color: Color) {
        let mut path = PathBuilder::new();
        for (x, y) in corners {
            let step = if path.is_empty() { PathBuilder::move_to } else { PathBuilder::line_to };
            step(&mut path, x as f32, y as f32);
        }
        if let Some(path) = path.finish() {
            self.fill(&path, Transform::identity(), color, 1.0);
        }
    }

    /// `placement` takes the path to CSS pixels.
    pub fn fill(&mut self, path: &Path, placement: Transform, color: Color, opacity: f64) {
        self.pixmap.fill_path(path, &paint(color, opacity), FillRule::Winding, dense(placement), None);
    }

    pub fn image(&mut self, image: &Pixmap, placement: Transform) {
        let paint = PixmapPaint { quality: FilterQuality::Bicubic, ..PixmapPaint::default() };
        self.pixmap.draw_pixmap(0, 0, image.as_ref(), &paint, dense(placement), None);
    }

    /// In image pixels. `cover` gives the opacity in each row.
    pub fn shade_column(
        &mut self,
        x: usize,
        rows: std::ops::Range<usize>,
        color: Color,
        cover: impl Fn(usize) -> f64,
    ) {
        let (width, [_, channels @ ..]) = (self.pixmap.width() as usize, color.0.to_be_bytes());
        let (pixels, _) = self.pixmap.data_mut().as_chunks_mut::<4>();
        for y in rows {
            let Some(pixel) = pixels.get_mut(y * width + x) else { return };
            let weight = (256.0 * cover(y)) as u16;
            let blend =
                |at: usize| ((channels[at] as u16 * weight + pixel[at] as u16 * (256 - weight)) >> 8) as u8;
            *pixel = [blend(0), blend(1), blend(2), u8::MAX];
        }
    }

    /// Of the top of the canvas, down to `height`.
    pub fn png(&self, height: f64) -> Result<Vec<u8>, png::EncodingError> {
        let (width, height) = (self.pixmap.width(), (height * DENSITY) as u32);
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        encoder.set_filter(png::Filter::Up);
        // Word processors then show the picture at its CSS size, which has 96 pixels to the inch.
        let per_metre = (96.0 * DENSITY / 0.0254).round() as u32;
        let unit = png::Unit::Meter;
        encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit }));
        let mut opaque = vec![[0; 3]; (width * height) as usize];
        for (rgb, &[red, green, blue, _]) in opaque.iter_mut().zip(self.pixmap.data().as_chunks().0) {
            *rgb = [red, green, blue];
        }
        let mut writer = encoder.write_header()?;
        writer.write_image_data(opaque.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}

fn dense(placement: Transform) -> Transform {
    placement.post_scale(DENSITY as f32, DENSITY as f32)
}

fn paint(Color(rgb): Color, opacity: f64) -> Paint<'static> {
    let ([_, red, green, blue], mut paint) = (rgb.to_be_bytes(), Paint::default());
    paint.set_color_rgba8(red, green, blue, (255.0 * opacity).round() as u8);
    paint
}
