//! Measures, shortens and draws text.

use tiny_skia::Transform;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::canvas::{Canvas, DENSITY};
use super::fonts::Fonts;
use super::glyph::Ink;
use crate::display::{Color, abbreviate, shorten};

/// Half the height of a digit, in ems.
const HALF_HEIGHT: f64 = 0.365;

#[derive(Clone, Copy)]
pub struct Style {
    /// Of an em.
    pub size: f64,
    pub bold: bool,
    pub color: Color,
}

/// Which part of the text lies at its position.
#[derive(Clone, Copy)]
pub enum Align {
    Start,
    Middle,
    End,
}

impl Fonts {
    pub fn width(&self, text: &str, style: Style) -> f64 {
        self.shape(text, style.bold).width * style.size
    }

    pub fn widest<'a>(&self, texts: impl IntoIterator<Item = &'a String>, style: Style) -> f64 {
        texts.into_iter().map(|text| self.width(text, style)).fold(0.0, f64::max)
    }

    pub fn fits(&self, text: &str, style: Style, most: f64) -> bool {
        self.width(text, style) <= most + 0.01
    }

    pub fn shorten(&self, text: &str, style: Style, most: f64) -> String {
        shorten(text, &[], |text| self.fits(text, style, most))
    }

    /// Shortens labels that must stay distinct. `most` gives the room for the one at each position.
    pub fn abbreviate(
        &self,
        labels: &[impl AsRef<str>],
        style: Style,
        most: impl Fn(usize) -> f64,
    ) -> Vec<String> {
        abbreviate(labels, |at, text| self.fits(text, style, most(at)))
    }

    /// Two lines if one is too long. They part at a space, or between characters of a script that has no spaces.
    pub fn break_line<'t>(&self, text: &'t str, style: Style, most: f64) -> (&'t str, Option<&'t str>) {
        if self.fits(text, style, most) {
            return (text, None);
        }
        let breaks = text.grapheme_indices(true).skip(1).filter(|(_, it)| *it == " " || it.width() > 1);
        let breaks: Vec<usize> = breaks.map(|(at, _)| at).collect();
        match breaks[..breaks.partition_point(|&at| self.fits(&text[..at], style, most))].last() {
            Some(&at) => (&text[..at], Some(text[at..].trim_start())),
            None => (text, None),
        }
    }

    /// One line or two. The last is shortened if need be.
    pub fn wrap(&self, text: &str, style: Style, most: f64) -> Vec<String> {
        let (first, second) = self.break_line(text, style, most);
        [first].into_iter().chain(second).map(|line| self.shorten(line, style, most)).collect()
    }
}

impl Canvas {
    /// The position's y is the middle of the line.
    pub fn text(&mut self, text: &str, style: Style, at: (f64, f64), align: Align) {
        self.turned_text(text, style, at, align, 0.0);
    }

    pub fn text_within(&mut self, text: &str, style: Style, at: (f64, f64), align: Align, most: f64) {
        self.text(&self.fonts.shorten(text, style, most), style, at, align);
    }

    /// Turns the text anticlockwise about its position.
    pub fn turned_text(&mut self, text: &str, style: Style, (x, y): (f64, f64), align: Align, degrees: f64) {
        let line = self.fonts.shape(text, style.bold);
        self.lacked_a_glyph |= line.lacks_a_glyph;
        let shift = match align {
            Align::Start => 0.0,
            Align::Middle => line.width / 2.0,
            Align::End => line.width,
        };
        let (sin, cos) = degrees.to_radians().sin_cos();
        let drop = HALF_HEIGHT * style.size;
        // A baseline between two rows of pixels would blur.
        let [x, y] =
            [x + drop * sin, y + drop * cos].map(|length| ((length * DENSITY).round() / DENSITY) as f32);
        let size = style.size as f32;
        let baseline = Transform::from_scale(size, size).post_rotate(-degrees as f32).post_translate(x, y);
        for (ink, along, down) in &line.glyphs {
            let placement = baseline.pre_translate((along - shift) as f32, *down as f32);
            match &**ink {
                Ink::Outline(path) => self.fill(path, placement, style.color, 1.0),
                Ink::Picture(image, own) => self.image(image, placement.pre_concat(*own)),
            }
        }
    }
}
