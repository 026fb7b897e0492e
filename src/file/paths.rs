//! From what a user typed to a path that their session may use.

use std::io;
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result};

/// Expands `~`, and refuses a URL.
pub fn local_path(text: &str) -> Result<PathBuf> {
    if let Some((scheme, _)) = text.split_once("://")
        && scheme.len() > 1
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+')
    {
        // The rest of a storage address often holds its key.
        return Err(Error::unsupported(format!("kqlite uses only local files, not `{scheme}://` addresses"))
            .hint("give a path on this machine, and copy the file with another tool"));
    }
    match (Path::new(text).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => Ok(home.join(rest)),
        _ => Ok(text.into()),
    }
}

/// The files that a session's queries and commands may read and write. Every path in them is resolved here.
#[derive(Clone, Debug, Default)]
pub enum FileAccess {
    #[default]
    All,
    /// Relative paths start at this folder, and no path or link may lead out of it.
    Within(PathBuf),
    None,
}

impl FileAccess {
    /// The file need not exist.
    pub fn resolve(&self, text: &str) -> Result<PathBuf> {
        let path = local_path(text)?;
        let path = if let FileAccess::Within(folder) = self { folder.join(path) } else { path };
        if self.allows(&path) { Ok(path) } else { Err(self.refusal(text)) }
    }

    pub(super) fn allows(&self, path: &Path) -> bool {
        let FileAccess::Within(folder) = self else { return matches!(self, FileAccess::All) };
        // What does not exist yet cannot be a link, but it could climb out with `..`.
        let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok());
        let Some((existing, rest)) = existing.and_then(|it| Some((it, path.strip_prefix(it).ok()?))) else {
            return false;
        };
        let real = existing.canonicalize().ok().zip(folder.canonicalize().ok());
        real.is_some_and(|(existing, folder)| existing.starts_with(folder))
            && rest.components().all(|part| part != Component::ParentDir)
    }

    pub(super) fn refusal(&self, text: &str) -> Error {
        Error::execution(match self {
            FileAccess::Within(_) => format!("`{text}` is outside the folder that this session may use"),
            _ => "this session may use no files".into(),
        })
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn io_error(action: &str, path: impl std::fmt::Display, error: &io::Error) -> Error {
    let reason = error.to_string();
    let reason = reason.split(" (os error").next().unwrap_or_default();
    Error::execution(format!("cannot {action} `{path}`: {reason}"))
}
