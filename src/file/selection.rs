//! Which names a path pattern takes, followed one folder at a time, on disk and in archives alike.

use std::sync::Arc;

use glob::Pattern;

/// What systems and programs leave beside the files that people make.
const LITTER: [&str; 4] = ["__MACOSX", "Thumbs.db", "desktop.ini", "_SUCCESS"];

/// What is left of a pattern at some folder or file.
#[derive(Clone)]
pub struct Selection {
    parts: Arc<[Part]>,
    /// The parts that may match the next name. One past the last stands for all that is there.
    next: Vec<usize>,
}

struct Part {
    text: String,
    wildcard: Option<Pattern>,
}

impl Part {
    fn matches(&self, name: &str) -> bool {
        let shows_hidden = self.text.starts_with('.');
        name == self.text
            || self.wildcard.as_ref().is_some_and(|it| it.matches(name) && (shows_hidden || !is_litter(name)))
    }

    /// `*.zip/*.csv` looks into archives, but `*/*.csv` only into folders.
    fn may_name_archive(&self) -> bool {
        self.wildcard.is_none() || self.text.contains('.')
    }
}

impl Selection {
    pub(super) fn new(parts: impl Iterator<Item = String>) -> Selection {
        let part = |text: String| {
            let wildcard = Pattern::new(&text).ok().filter(|_| text.contains(['*', '?', '[']));
            Part { text, wildcard }
        };
        Selection { parts: parts.map(part).collect(), next: Vec::new() }.at([0])
    }

    /// Whether it takes all that is here.
    pub fn is_whole(&self) -> bool {
        self.next.contains(&self.parts.len())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.next.is_empty()
    }

    pub(super) fn folder(&self, name: &str) -> Selection {
        self.step(name, true)
    }

    /// What it takes of a file: the whole, or some of its members if it is an archive.
    pub(super) fn file(&self, name: &str) -> Selection {
        self.step(name, false)
    }

    /// As [`Selection::file`], for each path of an archive. `None` where it takes nothing.
    pub fn members<'p>(&self, paths: impl Iterator<Item = &'p str> + Clone) -> Vec<Option<Selection>> {
        let is_named = |path: &str| {
            let rest = self.next.first().map_or(&[][..], |&first| &self.parts[first..]);
            !rest.is_empty() && path.split('/').eq(rest.iter().map(|part| part.text.as_str()))
        };
        // A member that has exactly that name is meant, whatever brackets the name has.
        let is_literal = paths.clone().any(is_named);
        let select = |path: &str| {
            let mut names = path.split('/');
            let file = names.next_back()?;
            let selection = names.fold(self.clone(), |selection, name| selection.folder(name)).file(file);
            (!selection.is_empty() && (!is_literal || is_named(path))).then_some(selection)
        };
        paths.map(select).collect()
    }

    fn step(&self, name: &str, is_folder: bool) -> Selection {
        let end = self.parts.len();
        self.at(self.next.iter().filter_map(|&index| match self.parts.get(index) {
            None => (!is_litter(name)).then_some(index),
            Some(part) if part.text == "**" => (is_folder && !is_litter(name)).then_some(index),
            Some(part) => {
                let may_go_on = match (is_folder, index + 1 == end) {
                    // `logs/*` means the files beside a subfolder, and not those in it.
                    (true, true) => name == part.text,
                    (false, false) => part.may_name_archive(),
                    _ => true,
                };
                (may_go_on && part.matches(name)).then_some(index + 1)
            }
        }))
    }

    fn at(&self, positions: impl IntoIterator<Item = usize>) -> Selection {
        // `**` also matches no folder at all.
        let past_stars = |&index: &usize| (self.parts.get(index)?.text == "**").then_some(index + 1);
        let reached = positions.into_iter().flat_map(|index| std::iter::successors(Some(index), past_stars));
        let mut next: Vec<usize> = reached.collect();
        next.sort_unstable();
        next.dedup();
        Selection { parts: self.parts.clone(), next }
    }
}

/// Excel keeps `~$book.xlsx` beside a workbook that is open.
fn is_litter(name: &str) -> bool {
    name.starts_with('.') && name != ".."
        || name.starts_with("~$")
        || LITTER.iter().any(|litter| litter.eq_ignore_ascii_case(name))
}
