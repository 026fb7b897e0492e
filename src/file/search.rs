//! From a pattern to the files on disk that it names, or that may be archives which it looks into.

use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};

use super::near::{has_wildcard, with_working_folder};
use super::paths::{FileAccess, io_error};
use super::selection::Selection;
use crate::error::{Error, Result};
use crate::runtime::{Control, stack};

pub struct Found {
    pub path: PathBuf,
    /// With links resolved, so that a file with two names is read once.
    pub real: PathBuf,
    pub selection: Selection,
}

impl FileAccess {
    /// In name order. A folder stands for the files in it.
    pub fn matching(&self, pattern: &str, control: &Control) -> Result<Vec<Found>> {
        let path = self.resolve(pattern)?;
        // What exists is meant literally, whatever brackets its name has.
        let start = path.ancestors().find(|start| start.exists()).unwrap_or(Path::new(""));
        let rest = path.strip_prefix(start).unwrap_or(&path);
        let selection = Selection::new(rest.iter().map(|part| part.to_string_lossy().into()));
        let real = on_disk(start).canonicalize().unwrap_or_else(|_| start.into());
        let start = Found { path: start.into(), real, selection };
        if !on_disk(&start.path).is_dir() {
            return Ok(vec![start]);
        }
        let mut search = Search { access: self, pattern, control, folders: Vec::new(), files: Vec::new() };
        search.folder(start)?;
        Ok(search.files)
    }

    /// The error for a pattern that yields no file.
    pub fn not_found(&self, pattern: &str) -> Error {
        let path = match self.resolve(pattern) {
            Ok(path) if path.exists() => return Error::execution(format!("`{pattern}` holds no files")),
            Ok(path) => path,
            Err(error) => return error,
        };
        let error = Error::execution(format!("no file matches `{}`", path.display()));
        // From the first wildcard on, the pattern names no one folder.
        let wildcard = path.ancestors().filter(|start| has_wildcard(start) && !start.exists()).last();
        let meant = match self.check_folder(wildcard.unwrap_or(&path)) {
            Ok(()) => self.near_sibling(&path, |_| true).and_then(|near| near.file_name().map(PathBuf::from)),
            Err(missing) => match self.with_near_folders(&path) {
                None => return missing.prefixed(&format!("{}: ", error.message())),
                meant => meant,
            },
        };
        match meant {
            Some(meant) => error.hint(format!("did you mean `{}`?", meant.display())),
            None => with_working_folder(error, &path),
        }
    }
}

struct Search<'a> {
    access: &'a FileAccess,
    pattern: &'a str,
    control: &'a Control,
    /// The real paths of the folders that lead here, since a link may point back at one.
    folders: Vec<PathBuf>,
    files: Vec<Found>,
}

impl Search<'_> {
    fn folder(&mut self, folder: Found) -> Result<()> {
        if self.folders.contains(&folder.real) {
            return Ok(());
        }
        let path = on_disk(&folder.path);
        let entries = path.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.map_err(|error| io_error("read", path.display(), &error))?;
        entries.sort_by_cached_key(DirEntry::file_name);
        self.folders.push(folder.real.clone());
        entries.iter().try_for_each(|entry| stack::descend(|| self.entry(&folder, entry)))?;
        self.folders.pop();
        Ok(())
    }

    fn entry(&mut self, folder: &Found, entry: &DirEntry) -> Result<()> {
        self.control.check()?;
        let name = entry.file_name();
        let (path, mut real) = (folder.path.join(&name), folder.real.join(&name));
        let failed = |error| io_error("read", path.display(), &error);
        let mut kind = entry.file_type().map_err(failed)?;
        let is_folder = kind.is_dir() || kind.is_symlink() && path.is_dir();
        let step = if is_folder { Selection::folder } else { Selection::file };
        let selection = step(&folder.selection, &name.to_string_lossy());
        if selection.is_empty() {
            return Ok(());
        }
        if kind.is_symlink() {
            if !self.access.allows(&path) {
                return Err(self.access.refusal(self.pattern));
            }
            (real, kind) =
                (path.canonicalize().map_err(failed)?, path.metadata().map_err(failed)?.file_type());
        }
        let found = Found { path, real, selection };
        if is_folder {
            return self.folder(found);
        }
        // Reading a pipe or a socket that happens to lie in a folder would never end.
        self.files.extend(kind.is_file().then_some(found));
        Ok(())
    }
}

fn on_disk(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}
