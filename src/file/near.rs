//! The existing path that a mistyped one most likely meant.

use std::path::{Path, PathBuf};

use super::paths::{FileAccess, folder_of};
use crate::error::{Error, Result, closest};

/// Listing more would delay an error.
const MOST_ENTRIES: usize = 10_000;

impl FileAccess {
    /// Another entry of the same folder that passes `test`, and whose name is close, or lacks only its extension.
    pub fn near_sibling(&self, path: &Path, test: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let name = path.file_name()?.to_str()?;
        let entries = folder_of(path).read_dir().ok()?.flatten().take(MOST_ENTRIES);
        let mut names: Vec<String> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names.retain(|other| {
            let is_near = closest(name, [other.as_str()]).is_some()
                || Path::new(other).file_stem() == Some(name.as_ref());
            let sibling = path.with_file_name(other);
            is_near && other != name && self.allows(&sibling) && test(&sibling)
        });
        let best = closest(name, names.iter().map(String::as_str)).or(names.first().map(String::as_str))?;
        Some(path.with_file_name(best))
    }

    /// Fails if the folder that is to hold `path` does not exist.
    pub fn check_folder(&self, path: &Path) -> Result<()> {
        let folders = path.ancestors().skip(1).take_while(|folder| !folder.as_os_str().is_empty());
        let Some(missing) = folders.take_while(|folder| is_absent(folder)).last() else { return Ok(()) };
        let error = Error::execution(format!("there is no folder `{}`", missing.display()));
        Err(match self.with_near_folders(path) {
            Some(meant) => error.hint(format!("did you mean `{}`?", meant.display())),
            None => with_working_folder(error, path),
        })
    }

    /// `path` with a near name for each folder or archive that is missing, up to any wildcard.
    pub(super) fn with_near_folders(&self, path: &Path) -> Option<PathBuf> {
        let (mut meant, mut parts) = (PathBuf::new(), path.parent()?.iter());
        for part in parts.by_ref() {
            meant.push(part);
            if is_absent(&meant) && !has_wildcard(&meant) {
                meant = self.near_sibling(&meant, |_| true)?;
            }
            if !meant.is_dir() {
                break;
            }
        }
        Some(meant.join(parts.as_path()).join(path.file_name()?))
    }
}

fn is_absent(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}

pub(super) fn has_wildcard(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().contains(['*', '?', '[']))
}

pub(super) fn with_working_folder(error: Error, path: &Path) -> Error {
    match std::env::current_dir() {
        Ok(folder) if path.is_relative() => {
            error.hint(format!("relative paths start at {}", folder.display()))
        }
        _ => error,
    }
}
