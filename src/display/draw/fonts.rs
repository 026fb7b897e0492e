//! Shapes a line of text: splits it into runs of one direction, script and font, and has HarfRust place the glyphs.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use harfrust::{Buffer, Direction, Font, GlyphId, Script, ShapeOptions, ShapePlan, ShaperFont};
use unicode_bidi::ParagraphBidiInfo;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthChar;

use super::glyph::Ink;
use super::system_fonts;
use crate::error::{Error, Result};

/// Lengths are ems from the start of the baseline, with y pointing down.
#[derive(Default)]
pub struct Line {
    pub glyphs: Vec<(Rc<Ink>, f64, f64)>,
    pub width: f64,
    /// Whether a box stands for some character.
    pub lacks_a_glyph: bool,
}

/// The fonts of one chart.
pub struct Fonts {
    regular: Rc<Face>,
    bold: Rc<Face>,
    installed: RefCell<HashMap<fontdb::ID, Option<Rc<Face>>>>,
    /// The font for each grapheme that the bundled ones lack.
    fallbacks: RefCell<HashMap<String, Option<Rc<Face>>>>,
    /// Layout measures a text several times before it is drawn.
    lines: RefCell<HashMap<(String, bool), Rc<Line>>>,
}

struct Face {
    font: Font,
    plans: RefCell<HashMap<(Script, Direction), ShapePlan>>,
    inks: RefCell<HashMap<GlyphId, Option<Rc<Ink>>>>,
}

struct Run {
    bytes: Range<usize>,
    face: Rc<Face>,
    script: Script,
}

impl Fonts {
    pub fn load() -> Result<Fonts> {
        let load = |bytes: &'static [u8]| {
            Font::new(bytes, 0).map(Face::new).ok_or_else(|| Error::internal("the bundled font is damaged"))
        };
        Ok(Fonts {
            regular: load(dejavu::sans::regular())?,
            bold: load(dejavu::sans::bold())?,
            installed: RefCell::default(),
            fallbacks: RefCell::default(),
            lines: RefCell::default(),
        })
    }

    pub fn shape(&self, text: &str, bold: bool) -> Rc<Line> {
        let shape = || {
            let (bidi, mut line) = (ParagraphBidiInfo::new(text, None), Line::default());
            let (levels, stretches) =
                if text.is_empty() { Default::default() } else { bidi.visual_runs(0..text.len()) };
            for stretch in stretches {
                let is_reversed = levels[stretch.start].is_rtl();
                let mut runs = self.runs(&text[stretch.clone()], bold);
                if is_reversed {
                    runs.reverse();
                }
                let direction = if is_reversed { Direction::RightToLeft } else { Direction::LeftToRight };
                for Run { bytes, face, script } in runs {
                    face.shape(&text[stretch.clone()][bytes], script, direction, &mut line);
                }
            }
            Rc::new(line)
        };
        self.lines.borrow_mut().entry((text.to_owned(), bold)).or_insert_with(shape).clone()
    }

    /// In the order of the text. Digits and punctuation take the script around them.
    fn runs(&self, text: &str, bold: bool) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::new();
        for (start, grapheme) in text.grapheme_indices(true) {
            let (face, end) = (self.face_for(grapheme, bold), start + grapheme.len());
            let script =
                grapheme.chars().next().map_or(Script::COMMON, |c| harfrust::unicode::script(c.into()));
            let is_neutral = |script| matches!(script, Script::COMMON | Script::INHERITED);
            let joins = |run: &Run| run.script == script || is_neutral(run.script) || is_neutral(script);
            match runs.last_mut().filter(|run| Rc::ptr_eq(&run.face, &face) && joins(run)) {
                Some(run) => {
                    (run.bytes.end, run.script) = (end, if is_neutral(script) { run.script } else { script })
                }
                None => runs.push(Run { bytes: start..end, face, script }),
            }
        }
        runs
    }

    fn face_for(&self, grapheme: &str, bold: bool) -> Rc<Face> {
        let own = if bold { &self.bold } else { &self.regular };
        if let Some(face) = [own, &self.regular].into_iter().find(|face| covers(&face.font, grapheme)) {
            return face.clone();
        }
        let search = || {
            let mut installed = self.installed.borrow_mut();
            system_fonts::having(|font| covers(font, grapheme)).find_map(|id| {
                let face = installed.entry(id).or_insert_with(|| system_fonts::open(id).map(Face::new));
                face.clone().filter(|face| face.can_draw(grapheme))
            })
        };
        self.fallbacks
            .borrow_mut()
            .entry(grapheme.to_owned())
            .or_insert_with(search)
            .as_ref()
            .unwrap_or(own)
            .clone()
    }
}

/// Joiners and variation selectors, which have no width, need no glyph.
fn covers(font: &Font, grapheme: &str) -> bool {
    let charmap = font.charmap();
    let has = |c: char| charmap.map_unicode(c).is_some_and(|glyph| glyph != GlyphId::NOTDEF);
    grapheme
        .chars()
        .all(|c| has(c) || (c.width() == Some(0) && harfrust::unicode::combining_class(c.into()) == 0))
}

impl Face {
    fn new(font: Font) -> Rc<Face> {
        Rc::new(Face { font, plans: RefCell::default(), inks: RefCell::default() })
    }

    fn can_draw(&self, grapheme: &str) -> bool {
        let first = grapheme.chars().next().and_then(|c| self.font.charmap().map_unicode(c));
        grapheme.trim().is_empty() || first.and_then(|glyph| self.ink(glyph)).is_some()
    }

    fn ink(&self, glyph: GlyphId) -> Option<Rc<Ink>> {
        self.inks.borrow_mut().entry(glyph).or_insert_with(|| Ink::of(&self.font, glyph).map(Rc::new)).clone()
    }

    /// Adds the text at the right end of `line`.
    fn shape(&self, text: &str, script: Script, direction: Direction, line: &mut Line) {
        let mut plans = self.plans.borrow_mut();
        let plan = plans
            .entry((script, direction))
            .or_insert_with(|| ShapePlan::new(&self.font, direction, Some(script), None, &[]));
        let mut buffer = Buffer::new();
        buffer.push_str(text);
        buffer.set_script(Some(script));
        buffer.set_direction(direction);
        if harfrust::shape(&ShaperFont::new(&self.font), &mut buffer, ShapeOptions::new().plan(Some(plan)))
            .is_err()
        {
            line.lacks_a_glyph = true;
            return;
        }
        let ems = |units: i32| f64::from(units) / f64::from(self.font.units_per_em());
        for (info, position) in buffer.glyph_infos().iter().zip(buffer.glyph_positions()) {
            let glyph = GlyphId::new(info.glyph_id);
            line.lacks_a_glyph |= glyph == GlyphId::NOTDEF;
            let (x, y) = (line.width + ems(position.x_offset), -ems(position.y_offset));
            line.glyphs.extend(self.ink(glyph).map(|ink| (ink, x, y)));
            line.width += ems(position.x_advance);
        }
    }
}
