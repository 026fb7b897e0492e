//! The members of an archive of either kind, and which of them are read, in what order.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::file::Selection;
use crate::formats::read::input::{Input, REWIND_BYTES};

pub struct Member {
    /// Its folders and its name, parted by `/`.
    pub path: String,
    /// Where its bytes end in the archive.
    pub end: u64,
    pub content: Content,
}

pub enum Content {
    File(Input),
    /// A symbolic link, with its target as written.
    Link(String),
    /// Why not, as in "is encrypted". This fails only a pattern that takes the member.
    Unreadable(&'static str),
}

/// Some Windows programs part folders with backslashes, and `tar` often starts a path with `./`.
pub fn normal_path(written: &str) -> String {
    Vec::from_iter(written.split(['/', '\\']).filter(|name| !matches!(*name, "" | "."))).join("/")
}

/// The members that `selection` takes, each with what is left of it.
pub fn select(
    archive: &Input,
    mut members: Vec<Member>,
    selection: &Selection,
) -> Result<Vec<(Input, Selection)>> {
    if archive.is_sequential() && members.iter().any(|member| member.end > REWIND_BYTES) {
        // Any other order would unpack the archive again for each member.
        members.sort_by_key(|member| member.end);
    } else {
        members.sort_by(|a, b| a.path.split('/').cmp(b.path.split('/')));
    }
    let selections = selection.members(members.iter().map(|member| member.path.as_str()));
    let selected: Vec<_> =
        members.iter().zip(selections).filter_map(|(it, rest)| Some((it, rest?))).collect();
    let refuse = |member: &Member, problem: &str| {
        Error::execution(format!("`{}/{}` {problem}", archive.label, member.path))
            .hint("unpack the archive with another tool, or name its other members with a pattern")
    };
    let mut paths = BTreeSet::new();
    if let Some((member, _)) = selected.iter().find(|(member, _)| !paths.insert(member.path.as_str())) {
        return Err(refuse(member, "is in its archive twice"));
    }
    let is_selected = |path: String| {
        let folder = format!("{path}/");
        paths.contains(&*path) || paths.range(&*folder..).next().is_some_and(|it| it.starts_with(&folder))
    };
    let mut inputs = Vec::new();
    for (member, rest) in selected {
        match &member.content {
            Content::File(input) => inputs.push((input.clone(), rest)),
            // As on disk, a file with two names is read once.
            Content::Link(target) if resolve(&member.path, target).is_some_and(is_selected) => {}
            Content::Link(target) => return Err(refuse(member, &format!("is only a link to `{target}`"))),
            Content::Unreadable(reason) => return Err(refuse(member, reason)),
        }
    }
    Ok(inputs)
}

/// The path that a link points to, unless that is outside the archive.
fn resolve(link: &str, target: &str) -> Option<String> {
    let mut names: Vec<&str> = link.split('/').collect();
    names.pop();
    for name in target.split('/') {
        match name {
            ".." => _ = names.pop()?,
            "" | "." => {}
            name => names.push(name),
        }
    }
    Some(names.join("/")).filter(|path| !target.starts_with('/') && path != link)
}
