//! The members of a tar archive.

use std::io::{self, Read};

use foldhash::HashMap;
use tar::{Archive, Entry, EntryType, Header};

use super::member::{Content, Member, normal_path};
use crate::error::{Error, Result};
use crate::file::is_read_failure;
use crate::formats::read::input::{Input, Stored};
use crate::runtime::Control;

const BLOCK_BYTES: usize = 512;

/// The oldest kind has no signature, and is known by the checksum of its first header.
pub fn is_tar(start: &[u8]) -> bool {
    let (mut header, length) = (Header::new_old(), start.len().min(BLOCK_BYTES));
    header.as_mut_bytes()[..length].copy_from_slice(&start[..length]);
    let mut summed = header.clone();
    summed.set_cksum();
    header.as_ustar().is_some()
        || header.as_gnu().is_some()
        || start.contains(&0) && header.cksum().is_ok_and(|sum| summed.cksum().ok() == Some(sum))
}

/// Goes to the very end, so a compressed archive's checksum is checked before any member is read.
pub fn members(archive: &Input, control: &Control) -> Result<Vec<Member>> {
    let failed = |error: io::Error| {
        if is_read_failure(&error) || error.kind() == io::ErrorKind::FileTooLarge {
            return archive.failed(&error);
        }
        Error::execution(format!("`{}` is a tar archive that is damaged or cut short", archive.label))
            .hint("copy it again from its source")
    };
    let stored = archive.stored().map_err(failed)?;
    let mut tar = Archive::new(stored.clone());
    // Archives may be joined end to end.
    tar.set_ignore_zeros(true);
    let (mut members, mut places, mut last_end) = (Vec::new(), HashMap::default(), 0);
    for entry in tar.entries_with_seek().map_err(failed)? {
        control.check()?;
        let mut entry = entry.map_err(failed)?;
        let target = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        let (kind, path) = kind_and_path(&mut entry).map_err(failed)?;
        // A sparse file's size is not that of its bytes here.
        let length = if kind.is_gnu_sparse() { 0 } else { entry.size() };
        let mut place = Some((entry.raw_file_position(), length));
        last_end = entry.raw_file_position().saturating_add(length);
        match kind {
            EntryType::Regular | EntryType::Continuous => _ = places.insert(path.clone(), place),
            EntryType::Link => place = places.get(&normal_path(&target)).copied().flatten(),
            EntryType::Symlink | EntryType::GNUSparse => {}
            // Folders, devices and notes hold no data.
            _ => continue,
        }
        let content = match (kind, place) {
            (EntryType::GNUSparse, _) => Content::Unreadable("is stored as a sparse file"),
            (EntryType::Symlink, _) => Content::Link(target),
            (_, None) => Content::Unreadable("is a link to a file that its archive lacks"),
            (_, Some((start, length))) => Content::File(archive.member(&path, start, length)),
        };
        let end = place.map_or(last_end, |(start, length)| start.saturating_add(length));
        members.push(Member { path, end, content });
    }
    // Only the blank block at its end tells a whole archive from one that was cut between two members.
    let end = last_end.checked_next_multiple_of(BLOCK_BYTES as u64).unwrap_or(u64::MAX);
    stored.at(end).read_exact(&mut [0; BLOCK_BYTES]).map_err(failed)?;
    Ok(members)
}

/// The pax format stores a sparse file as a regular one under another name, with notes that say so.
fn kind_and_path(entry: &mut Entry<Stored>) -> io::Result<(EntryType, String)> {
    let (mut kind, mut path) = (entry.header().entry_type(), entry.path_bytes().into_owned());
    let notes = if kind.is_file() { entry.pax_extensions()? } else { None };
    for note in notes.into_iter().flatten().flatten() {
        if let Some(key) = note.key_bytes().strip_prefix(b"GNU.sparse.") {
            kind = EntryType::GNUSparse;
            if key == b"name" {
                path = note.value_bytes().into();
            }
        }
    }
    Ok((kind, normal_path(&String::from_utf8_lossy(&path))))
}
