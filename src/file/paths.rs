//! From what a user typed to the files that their session may use.

use std::io;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;

use crate::error::{Error, Result};
use crate::runtime::Control;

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

    fn allows(&self, path: &Path) -> bool {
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

    fn refusal(&self, text: &str) -> Error {
        Error::execution(match self {
            FileAccess::Within(_) => format!("`{text}` is outside the folder that this session may use"),
            _ => "this session may use no files".into(),
        })
    }

    /// The files that the patterns name, each once: in the patterns' order, and by name within one.
    pub fn matching(&self, patterns: &[String], control: &Control) -> Result<Vec<PathBuf>> {
        let mut files = IndexSet::new();
        for pattern in patterns {
            let path = self.resolve(pattern)?;
            if path.is_dir() {
                return Err(Error::execution(format!("`{pattern}` is a folder")).hint(format!(
                    "name its files with a pattern, such as `{}`",
                    path.join("*.csv").display()
                )));
            }
            if path.exists() {
                files.insert(path);
                continue;
            }
            let matches =
                if pattern.contains(['*', '?', '[']) { expand(&path, control)? } else { Vec::new() };
            if matches.is_empty() {
                return Err(not_found(&path));
            } else if !matches.iter().all(|path| self.allows(path)) {
                return Err(self.refusal(pattern));
            }
            files.extend(matches);
        }
        Ok(files.into_iter().collect())
    }
}

fn expand(pattern: &Path, control: &Control) -> Result<Vec<PathBuf>> {
    // A folder that exists is meant literally, whatever brackets its name has.
    let folder = pattern.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new(""));
    let rest = pattern.strip_prefix(folder).unwrap_or(pattern);
    let escaped = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(rest);
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let mut files = Vec::new();
    for entry in glob::glob_with(&escaped.to_string_lossy(), options).into_iter().flatten() {
        control.check()?;
        let path = entry.map_err(|error| io_error("read", error.path().display(), error.error()))?;
        files.extend((!path.is_dir()).then_some(path));
    }
    Ok(files)
}

fn not_found(path: &Path) -> Error {
    let mut error = Error::execution(format!("no file matches `{}`", path.display()));
    if path.is_relative()
        && let Ok(folder) = std::env::current_dir()
    {
        error = error.hint(format!("relative paths start at {}", folder.display()));
    }
    let siblings = folder_of(path).read_dir().into_iter().flatten().flatten().take(10_000);
    let names: Vec<String> = siblings.map(|entry| entry.file_name().to_string_lossy().into()).collect();
    error.suggest(&path.file_name().unwrap_or_default().to_string_lossy(), names.iter().map(String::as_str))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn io_error(action: &str, path: impl std::fmt::Display, error: &io::Error) -> Error {
    let reason = error.to_string();
    let reason = reason.split(" (os error").next().unwrap_or_default();
    Error::execution(format!("cannot {action} `{path}`: {reason}"))
}
