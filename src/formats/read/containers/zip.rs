//! The members of a ZIP archive.

use std::io::{BufReader, Read};

use zip::{CompressionMethod, ZipArchive};

use super::member::{Content, Member, normal_path};
use crate::error::{Error, Result};
use crate::formats::read::input::guard::{Damaged, guarded, require};
use crate::formats::read::input::{Checksum, Codec, Input};
use crate::runtime::{Control, memory};

const CODECS: [(CompressionMethod, Codec); 6] = [
    (CompressionMethod::STORE, Codec::Stored),
    (CompressionMethod::DEFLATE, Codec::Deflate),
    (CompressionMethod::DEFLATE64, Codec::Deflate64),
    (CompressionMethod::BZIP2, Codec::Bzip2),
    (CompressionMethod::ZSTD, Codec::Zstd),
    (CompressionMethod::XZ, Codec::Xz),
];
const MOST_LINK_BYTES: u64 = 4096;

/// It starts with a member, with its end if it has none, or with the mark of an archive that might have been split.
pub fn is_zip(start: &[u8]) -> bool {
    matches!(start, [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..])
}

/// The library reads the directory. Its decoders borrow the archive, so members are unpacked as other inputs are.
pub fn members(archive: &Input, control: &Control) -> Result<Vec<Member>> {
    let stored = archive.stored().map_err(|error| archive.failed(&error))?;
    let mut zip = guarded(archive, None, || Ok(ZipArchive::new(BufReader::with_capacity(1024, stored))?))?;
    control.check()?;
    if zip.has_duplicate_names() {
        return Err(Error::execution(format!("`{}` has two members with one name", archive.label))
            .hint("unpack it with another tool, and keep the one that you want"));
    }
    guarded(archive, None, || {
        let mut members = Vec::new();
        for index in 0..zip.len() {
            memory::poll();
            let entry = zip.by_index_raw(index)?;
            if entry.is_dir() && entry.size() == 0 {
                continue;
            }
            let (path, start) = (normal_path(&entry.name()?), entry.data_start().ok_or(Damaged)?);
            let end = start.saturating_add(entry.compressed_size());
            require(end <= archive.size())?;
            let content = match CODECS.iter().find(|(method, _)| *method == entry.compression()) {
                _ if entry.encrypted() => Content::Unreadable("is encrypted"),
                None => Content::Unreadable("is compressed in a way that kqlite cannot read"),
                Some(&(_, codec)) => {
                    let checksum = Checksum { size: entry.size(), crc: entry.crc32() };
                    let input = archive.member(&path, start, end - start).unpacked(codec, Some(checksum));
                    if entry.is_symlink() {
                        Content::Link(std::io::read_to_string(input.bytes()?.take(MOST_LINK_BYTES))?)
                    } else {
                        Content::File(input)
                    }
                }
            };
            members.push(Member { path, end, content });
        }
        Ok(members)
    })
}
