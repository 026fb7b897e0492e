//! A glyph as tiny-skia draws it: an outline, or the picture of an emoji.

use harfrust::font::glyph::bitmap::Pixels;
use harfrust::font::glyph::outline::{DrawMemory, DrawOptions, PathSink};
use harfrust::{Font, GlyphId};
use tiny_skia::{Path, PathBuilder, Pixmap, Transform};

/// Pictures of about this size are scaled to that of the text.
const PICTURE_PIXELS_PER_EM: f32 = 32.0;

/// Lengths are ems from the glyph's origin, with y pointing down.
pub enum Ink {
    Outline(Path),
    Picture(Pixmap, Transform),
}

impl Ink {
    /// `None` for a space, and for a glyph in a format that we cannot draw.
    pub fn of(font: &Font, glyph: GlyphId) -> Option<Ink> {
        let em = f32::from(font.units_per_em()).recip();
        picture(font, glyph, em).or_else(|| {
            let (outline, mut pen) = (font.outline_glyphs().get(glyph)?, Pen(PathBuilder::new()));
            outline.draw(&DrawOptions::new(), DrawMemory::Scratch, &mut pen).ok()?;
            pen.0.finish()?.transform(Transform::from_scale(em, -em)).map(Ink::Outline)
        })
    }
}

fn picture(font: &Font, glyph: GlyphId, em: f32) -> Option<Ink> {
    let bitmap = font.bitmap_strikes().select_bitmap(glyph, Some(PICTURE_PIXELS_PER_EM))?;
    let Pixels::Png(png) = bitmap.pixels() else { return None };
    let (image, bounds) = (Pixmap::decode_png(png).ok()?, bitmap.extents());
    let placement =
        Transform::from_scale(bounds.width / image.width() as f32, bounds.height / image.height() as f32)
            .post_translate(bounds.x_bearing, -bounds.y_bearing)
            .post_scale(em, em);
    Some(Ink::Picture(image, placement))
}

struct Pen(PathBuilder);

impl PathSink for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
