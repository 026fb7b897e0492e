//! Finds an installed font for the characters that the bundled one lacks. Nothing is read until then.

use std::sync::{Arc, LazyLock, OnceLock};

use fontdb::{Database, FaceInfo, ID, Style};
use harfrust::font::{Font, TableFunction};
use read_fonts::FontRef;

/// Families that look well beside the bundled one, by the start of their names. Japanese forms of Han characters
/// come first, and a Japanese font that lacks a Chinese character gives way to the next.
const PREFERRED: [&str; 12] = [
    "Noto Sans CJK JP",
    "Hiragino Sans",
    "PingFang",
    "Apple SD Gothic",
    "Yu Gothic",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Noto Color Emoji",
    "Apple Color Emoji",
    "Segoe UI",
    "Nirmala UI",
    "Noto Sans",
];

static DATABASE: LazyLock<Database> = LazyLock::new(|| {
    let mut database = Database::new();
    database.load_system_fonts();
    database
});

/// The best first. Each font is asked only which characters it has, so only that table stays in memory.
static FACES: LazyLock<Vec<(ID, OnceLock<Option<Font>>)>> = LazyLock::new(|| {
    // macOS has a font that claims every character, and draws each as a box.
    let mut faces: Vec<_> = DATABASE.faces().filter(|face| face.post_script_name != "LastResort").collect();
    faces.sort_by_cached_key(|face| {
        let preference = PREFERRED.iter().position(|start| is_of_family(face, start)).unwrap_or(usize::MAX);
        let is_unusual = face.style != Style::Normal || face.monospaced;
        (preference, is_unusual, face.weight.0.abs_diff(400), &face.post_script_name)
    });
    faces.into_iter().map(|face| (face.id, OnceLock::new())).collect()
});

fn is_of_family(face: &FaceInfo, start: &str) -> bool {
    face.families.iter().any(|(name, _)| name.starts_with(start))
}

/// The installed fonts whose character maps pass the test, the best first.
pub fn having(test: impl Fn(&Font) -> bool) -> impl Iterator<Item = ID> {
    let passing =
        FACES.iter().filter(move |(id, font)| font.get_or_init(|| open(*id)).as_ref().is_some_and(&test));
    passing.map(|(id, _)| *id)
}

/// Each table is copied at its first use. A file that stayed mapped would crash the process if it were rewritten.
pub fn open(id: ID) -> Option<Font> {
    let table = move |tag| {
        let copy = |file: &[u8], index| {
            Some(FontRef::from_index(file, index).ok()?.table_data(tag)?.as_bytes().to_vec())
        };
        DATABASE.with_face_data(id, copy)?.map(Into::into)
    };
    Font::new(TableFunction::new(Arc::new(table)), 0)
}
