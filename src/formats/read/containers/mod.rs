//! From patterns to inputs. A pattern yields files, and each file yields the inputs that it contains.

pub(super) mod member;
mod tar;
pub(super) mod zip;

use std::sync::Arc;

use foldhash::HashSet;

use self::member::Member;
use super::input::{Codec, Input};
use super::options::ReadOptions;
use super::workbook;
use crate::error::{Error, Result};
use crate::file::{FileAccess, Found, Selection};
use crate::runtime::{Control, parallel};

/// Enough to tell any container.
const START_BYTES: usize = 512;
/// Of archives and compression, one inside another. An archive can be made to contain itself.
const MOST_LAYERS: usize = 8;

/// Opens the inputs side by side, and gives each once: in the patterns' order, and by name within one.
pub(super) fn open_each<T: Send>(
    access: &FileAccess,
    patterns: &[String],
    options: &ReadOptions,
    control: &Control,
    open: impl Fn(Input) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut files = Vec::new();
    for (index, pattern) in patterns.iter().enumerate() {
        files.extend(access.matching(pattern, control)?.into_iter().map(|file| (index, file)));
    }
    let (caches, opener) = (Arc::default(), Opener { options, control, open: &open });
    let contents = parallel::map(files.iter().collect(), |(_, Found { path, selection, .. })| {
        opener.contents(Input::of_file(path, options.encoding, &caches, control)?, selection, 0)
    });
    let (mut opened, mut seen, mut has_matched) =
        (Vec::new(), HashSet::default(), vec![false; patterns.len()]);
    for ((index, file), contents) in files.iter().zip(contents) {
        let file_label = file.path.to_string_lossy();
        for (label, input) in contents? {
            has_matched[*index] = true;
            let member = label.strip_prefix(&*file_label).map(String::from);
            opened.extend(seen.insert((&file.real, member)).then_some(input));
        }
    }
    match has_matched.iter().position(|has_matched| !has_matched) {
        Some(index) => Err(access.not_found(&patterns[index])),
        None => Ok(opened),
    }
}

struct Opener<'a, T> {
    options: &'a ReadOptions,
    control: &'a Control,
    open: &'a (dyn Fn(Input) -> Result<T> + Sync),
}

/// Open inputs, with their labels.
type Contents<T> = Result<Vec<(Arc<str>, T)>>;

impl<T: Send> Opener<'_, T> {
    /// What `selection` takes of an input that lies within `layers` containers.
    fn contents(&self, input: Input, selection: &Selection, layers: usize) -> Contents<T> {
        let (control, label) = (self.control, input.label.clone());
        control.check()?;
        if layers > MOST_LAYERS {
            let message = format!("`{label}` lies within more than {MOST_LAYERS} layers of archives");
            return Err(Error::execution(message).hint("unpack the outer ones first"));
        }
        let start = input.start(START_BYTES)?;
        if tar::is_tar(&start) {
            return self.members(&input, tar::members(&input, control)?, selection, layers);
        } else if let Some(codec) = Codec::of_start(&start) {
            return self.contents(input.unpacked(codec, None), selection, layers + 1);
        } else if zip::is_zip(&start) {
            let archive = input.seekable(control)?;
            let members = zip::members(&archive, control)?;
            if !workbook::is_document(&members) {
                return self.members(&archive, members, selection, layers);
            }
        }
        if !selection.is_whole() {
            return Ok(Vec::new());
        } else if self.options.sheet.is_some() && !workbook::is_workbook(&start) {
            return Err(Error::execution(format!(
                "`sheet` is for Excel workbooks, and `{label}` is not one"
            )));
        }
        Ok(vec![(label, (self.open)(input)?)])
    }

    fn members(
        &self,
        archive: &Input,
        all: Vec<Member>,
        selection: &Selection,
        layers: usize,
    ) -> Contents<T> {
        let selected = member::select(archive, all, selection)?;
        let open = |(input, selection)| self.contents(input, &selection, layers + 1);
        let contents: Result<Vec<_>> = if archive.is_sequential() {
            selected.into_iter().map(open).collect()
        } else {
            parallel::map(selected, open).into_iter().collect()
        };
        Ok(contents?.into_iter().flatten().collect())
    }
}
