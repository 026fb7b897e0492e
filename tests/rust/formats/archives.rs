//! Folders, archives and compressed files.

use std::io::Cursor;

use kqlite::file::FileAccess;
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

use super::*;

pub(super) fn zip(members: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    zip_with(CompressionMethod::Deflated, members)
}

pub(super) fn zip_with(method: CompressionMethod, members: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in members {
        zip.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(contents.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub(super) fn tar(members: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, contents) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(contents.as_ref().len() as u64);
        tar.append_data(&mut header, name, contents.as_ref()).unwrap();
    }
    tar.into_inner().unwrap()
}

fn bzip2(contents: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(contents).unwrap();
    encoder.finish().unwrap()
}

fn xz(contents: &[u8]) -> Vec<u8> {
    liblzma::encode_all(contents, 1).unwrap()
}

fn zstd(contents: &[u8]) -> Vec<u8> {
    zstd::encode_all(contents, 1).unwrap()
}

pub(super) fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let (mut changed, places) = (bytes.to_vec(), Vec::from_iter(memchr::memmem::find_iter(bytes, old)));
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| changed[at..at + old.len()].copy_from_slice(new));
    changed
}

/// As [`Folder::read`] does, and then each notice on a line of its own.
pub(super) fn read_with_notices(name: &str, contents: &[u8]) -> String {
    let (folder, control) = (Folder::new().with(name, contents), Control::default());
    let source = OpenFiles::default().open(&[folder.path(name)], &ReadOptions::default(), &control).unwrap();
    let table = describe(&collect(source, &control).unwrap());
    [vec![table], control.take_notices()].concat().join("\n").replace(&folder.path(""), "")
}

fn read_all(access: FileAccess, patterns: &[&str]) -> String {
    let (patterns, control) = (Vec::from_iter(patterns.iter().map(ToString::to_string)), Control::default());
    let source = OpenFiles::new(access).open(&patterns, &ReadOptions::default(), &control);
    source
        .and_then(|source| collect(source, &control))
        .map_or_else(|error| error.to_string(), |it| describe(&it))
}

/// Not in name order, and with litter that would add a column.
const TREE: [(&str, &str); 9] = [
    ("b.csv", "N\n4"),
    ("a/z.csv", "N\n2"),
    ("a.json", r#"{"N":3}"#),
    ("a/b/c.csv", "N\n1"),
    ("a/.hidden.csv", "N\n9"),
    ("a/Thumbs.db", "x"),
    ("__MACOSX/a/z.csv", "x"),
    (".git/config", "x"),
    ("~$b.csv", "x"),
];

#[test]
fn folders_and_archives_are_read_alike() {
    let plain = tar(&TREE);
    let archives = [
        zip(&TREE),
        zip_with(CompressionMethod::Stored, &TREE),
        gzip(&zip(&TREE)),
        gzip(&plain),
        [gzip(&plain), vec![0; 1000]].concat(),
        bzip2(&plain),
        xz(&plain),
        zstd(&plain),
        [tar(&TREE[..2]), tar(&TREE[2..])].concat(),
        plain,
    ];
    let on_disk =
        TREE.iter().fold(Folder::new(), |folder, (name, text)| folder.with(&format!("x.1/{name}"), text));
    for folder in archives.map(|archive| Folder::new().with("x.1", archive)).into_iter().chain([on_disk]) {
        for whole in ["x.1", "x.1/", "*.1/**", "x.1/**", "."] {
            assert_eq!(folder.read(whole), "N:long | 1 | 2 | 3 | 4", "{whole}");
        }
        assert_eq!(folder.read("x.1/**/*.csv"), "N:long | 1 | 2 | 4");
        assert_eq!(folder.read("*.1/*.csv"), "N:long | 4");
        assert!(folder.read("x.1/*").ends_with(" 4") && !folder.read("x.1/*").contains('1'));
        assert_eq!(folder.read("x.1/a"), "N:long | 1 | 2");
        assert_eq!(folder.read("x.1/a/b/c.csv"), "N:long | 1");
        assert_eq!(folder.read("x.1/a/.hidden.csv"), "N:long | 9");
        assert_says(&folder.read("x.1/*.tsv"), &["no file matches `x.1/*.tsv`"]);
        let within = FileAccess::Within(folder.path("").into());
        assert_eq!(read_all(within.clone(), &["x.1/b.csv", "x.1"]), "N:long | 4 | 1 | 2 | 3");
        assert_says(&read_all(within, &["x.1/b.csv", "x.1/c.csv"]), &["no file matches"]);
    }
}

#[test]
fn a_pattern_looks_into_an_archive_only_if_it_names_one() {
    let folder = Folder::new().with("d/a.csv", "N\n1").with("d.zip", zip(&[("a.csv", "N\n2")]));
    assert_eq!(folder.read("**/*.csv"), "N:long | 1");
    assert_eq!(folder.read("*/*.csv"), "N:long | 1");
    assert_eq!(folder.read("**/*.zip/*.csv"), "N:long | 2");
    assert_says(&folder.read("d/a.csv/*"), &["no file matches"]);
}

#[test]
fn members_are_named_by_their_paths() {
    let members = [("logs\\a[1].csv", "N\n1"), ("logs/a1.csv", "N\n2"), ("./logs/b.csv", "N\n3\n4,5\n6\n7")];
    let folder = Folder::new().with("t.zip", zip(&members)).with("empty.zip", zip(&members[..0]));
    assert_eq!(folder.read("t.zip/logs/a[1].csv"), "N:long | 1");
    assert_says(&folder.read("t.zip"), &["`t.zip/logs/b.csv`, line 3"]);
    assert_says(&folder.read("empty.zip"), &["holds no files"]);
}

#[test]
fn every_codec_reads_streams_that_follow_each_other() {
    for pack in [gzip, bzip2, xz, zstd] {
        let packed = [pack(b"one\n"), pack(b""), pack(b"two\n")].concat();
        assert_eq!(read_with("t.log", &packed, &[]), "Line:string | 'one' | 'two'");
        assert_says(&read_with("t.log", &packed[..packed.len() - 3], &[]), &["t.log", "cut short"]);
    }
    assert_eq!(read_with("t.log", "BZh9 is text", &[]), "Line:string | 'BZh9 is text'");
}

#[test]
fn archives_nest_to_a_limit() {
    let inner = gzip(&tar(&[("b.json.gz", gzip(br#"{"N":1}"#)), ("c.zip", zip(&[("d.csv", "N\n2")]))]));
    let folder = Folder::new().with("t.zip", zip(&[("a.tgz", inner)]));
    assert_eq!(folder.read("t.zip"), "N:long | 1 | 2");
    assert_eq!(folder.read("t.zip/a.tgz/c.zip/*.csv"), "N:long | 2");
    let deep = (0..10).fold(b"N\n1".to_vec(), |inner, _| zip(&[("t.csv", inner)]));
    assert_says(&read_with("t.zip", deep, &[]), &["more than 8 layers"]);
}

#[test]
fn columnar_files_are_read_inside_archives() {
    let table = extremes();
    for (name, format) in [("t.parquet", ExportFormat::Parquet), ("t.arrow", ExportFormat::Arrow)] {
        let folder = Folder::new();
        folder.export(name, ExportOptions::new(format), &table).unwrap();
        let (expected, bytes) = (folder.read(name), std::fs::read(folder.path(name)).unwrap());
        let members = [("a", &bytes)];
        for packed in [gzip(&bytes), zip(&members), tar(&members), xz(&tar(&members))] {
            assert_eq!(read_with("t", packed, &[]), expected);
        }
    }
}

/// In any other order, or with a new decoder for each member, this would unpack many gigabytes.
#[test]
fn a_large_compressed_tar_is_read_in_its_own_order() {
    let names = Vec::from_iter((0..600).rev().map(|number| (format!("{number:03}.csv"), number)));
    let filler = "x".repeat(20_000);
    let members =
        Vec::from_iter(names.iter().map(|(name, number)| (&**name, format!("N,S\n{number},{filler}"))));
    let folder = Folder::new().with("t.tar.zst", zstd(&tar(&members)));
    let expected = String::from_iter(names.iter().map(|(_, number)| format!(" | {number},''")));
    assert_eq!(folder.read("t.tar.zst").replace(&filler, ""), format!("N:long,S:string{expected}"));
}

#[test]
fn damage_is_an_error() {
    let members = [("a.csv", "N\n1111"), ("b.csv", "N\n2222")];
    let (stored, plain) = (zip_with(CompressionMethod::Stored, &members), tar(&members));
    assert_says(&read_with("t.zip", replaced(&stored, b"2222", b"2223"), &[]), &["t.zip/b.csv", "damaged"]);
    assert_says(&read_with("t.zip", &stored[..stored.len() - 30], &[]), &["t.zip", "cut short"]);
    assert_says(&read_with("t.zip", replaced(&stored, b"b.csv", b"a.csv"), &[]), &["two members"]);
    for length in [300, 514, 1024, 1100, 1538, 2048] {
        assert_says(&read_with("t.tar", &plain[..length], &[]), &["t.tar", "cut short"]);
        assert_says(&read_with("t.tgz", gzip(&plain[..length]), &[]), &["t.tgz", "cut short"]);
    }
    assert_says(&read_with("t.tar", replaced(&plain, b"b.csv", b"c.csv"), &[]), &["damaged"]);
    let packed = gzip(&plain);
    assert_says(&read_with("t.tgz", &packed[..packed.len() - 2], &[]), &["t.tgz", "cut short"]);
    assert_says(&read_with("t.tar", tar(&[members[0]; 2]), &[]), &["t.tar/a.csv", "twice"]);
}

#[test]
fn an_encrypted_member_fails_only_the_patterns_that_take_it() {
    let mut bytes = zip(&[("a.csv", "N\n1"), ("b.csv", "N\n2")]);
    let flags = memchr::memmem::rfind(&bytes, b"PK\x01\x02").unwrap() + 8;
    bytes[flags] |= 1;
    let folder = Folder::new().with("t.zip", bytes);
    assert_says(&folder.read("t.zip"), &["`t.zip/b.csv` is encrypted"]);
    assert_eq!(folder.read("t.zip/a.csv"), "N:long | 1");
}

#[test]
fn the_limit_on_unpacked_size_is_for_the_whole_archive() {
    // Each member claims 300 MiB, which alone is within the limit. Only their starts are read.
    let mut bytes = zip(&["a.log", "b.log"].map(|name| (name, "line\n".repeat(250_000))));
    for entry in Vec::from_iter(memchr::memmem::find_iter(&bytes, b"PK\x01\x02")) {
        bytes[entry + 24..entry + 28].copy_from_slice(&(300u32 << 20).to_le_bytes());
    }
    let folder = Folder::new().with("t.zip", bytes);
    let open = |pattern: &str| {
        let schema = Schema::from_iter([Field::new("Line", Type::String)]);
        OpenFiles::default().open_as(
            &[folder.path(pattern)],
            &schema,
            &ReadOptions::default(),
            &Control::default(),
        )
    };
    assert!(open("t.zip/a.log").is_ok());
    assert_says(&open("t.zip").err().unwrap().to_string(), &["t.zip` unpacks to over 500 times"]);
}

#[test]
fn a_tar_without_a_signature_is_known_by_its_checksum() {
    let (mut builder, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_old());
    header.set_size(3);
    builder.append_data(&mut header, "a.csv", &b"N\n1"[..]).unwrap();
    assert_eq!(read_with("t", builder.into_inner().unwrap(), &[]), "N:long | 1");
}

#[test]
fn a_sparse_member_is_refused_under_its_own_name() {
    let mut builder = tar::Builder::new(Vec::new());
    builder.append_pax_extensions([("GNU.sparse.name", &b"a.log"[..])]).unwrap();
    let mut header = tar::Header::new_ustar();
    header.set_size(1);
    builder.append_data(&mut header, "GNUSparseFile.0/a.log", &b"0"[..]).unwrap();
    let folder = Folder::new().with("t.tar", builder.into_inner().unwrap());
    assert_says(&folder.read("t.tar/*.log"), &["`t.tar/a.log` is stored as a sparse file"]);
}

#[test]
fn a_link_in_a_tar_is_never_passed_over() {
    let with_link = |kind, target: &str| {
        let (mut builder, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
        header.set_entry_type(kind);
        header.set_size(0);
        builder.append_link(&mut header, "d/link.csv", target).unwrap();
        Folder::new().with("t.tar", [tar(&[("a.csv", "N\n1")]), builder.into_inner().unwrap()].concat())
    };
    assert_eq!(with_link(tar::EntryType::Link, "a.csv").read("t.tar/d"), "N:long | 1");
    let folder = with_link(tar::EntryType::Symlink, "../a.csv");
    assert_eq!(folder.read("t.tar"), "N:long | 1");
    assert_says(&folder.read("t.tar/d"), &["`t.tar/d/link.csv` is only a link to `../a.csv`"]);
    assert_says(&with_link(tar::EntryType::Symlink, "/a.csv").read("t.tar"), &["only a link"]);
}

#[cfg(unix)]
#[test]
fn links_in_a_folder_are_read_once_and_stay_within_bounds() {
    let folder = Folder::new().with("in/d/a.csv", "N\n1").with("out/b.csv", "N\n2");
    let link = |target: &str, name: &str| std::os::unix::fs::symlink(target, folder.path(name)).unwrap();
    link("a.csv", "in/d/latest.csv");
    link("..", "in/d/up");
    let within = || FileAccess::Within(folder.path("in").into());
    assert_eq!(read_all(within(), &["."]), "N:long | 1");
    link("../../out", "in/d/z");
    assert_eq!(folder.read("in"), "N:long | 1 | 2");
    for pattern in ["d", "d/*/*.csv", "d/z/b.csv", "d/z/none.zip/a.csv"] {
        assert_says(&read_all(within(), &[pattern]), &["outside the folder"]);
    }
    assert_eq!(read_all(within(), &["d/*.csv"]), "N:long | 1");
}
