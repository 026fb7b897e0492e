//! Completes the path in an unfinished string.

use std::ops::Range;
use std::path::is_separator;

use super::Completion;
use super::prefix::{Prefix, Quote};
use crate::file::FileAccess;

/// Listing a larger folder in full would not be instant.
const MAX_ENTRIES: usize = 20_000;

/// Offers the entries of the folder typed so far. Hidden entries are offered only after a dot.
pub(super) fn complete(
    text: &str,
    prefix: &Prefix,
    quote: Quote,
    access: &FileAccess,
) -> (Range<usize>, Vec<Completion>) {
    let (folder, stem) = prefix.text.split_at(prefix.text.rfind(is_separator).map_or(0, |last| last + 1));
    let listing =
        access.resolve(if folder.is_empty() { "." } else { folder }).ok().and_then(|it| it.read_dir().ok());
    let lowered = stem.to_lowercase();
    let mut items: Vec<Completion> = (listing.into_iter().flatten().flatten().take(MAX_ENTRIES))
        .filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let fits =
                name.to_lowercase().starts_with(&lowered) && name.starts_with('.') == stem.starts_with('.');
            let text = fits.then(|| quote.escape(&name)).flatten()?;
            let (slash, kind) = if entry.path().is_dir() { ("/", "folder") } else { ("", "file") };
            Some(Completion { text: text + slash, kind, signature: String::new() })
        })
        .collect();
    items.sort_by(|a, b| a.text.cmp(&b.text));
    let written = &text[prefix.span.clone()];
    let start = if folder.is_empty() { written.find(quote.mark) } else { written.rfind(is_separator) };
    (prefix.span.start + start.map_or(0, |start| start + 1)..prefix.span.end, items)
}
