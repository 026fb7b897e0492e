//! URLs and file paths. They are cut as written and never normalised, which a URL library would do.

use crate::functions::encodings::url_decode;
use crate::functions::{Function, write};
use crate::types::{BagWriter, ColumnBuilder};

const SLASHES: [char; 2] = ['/', '\\'];

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "parse_url",
            "A bag of `Scheme`, `Host`, `Port`, `Path`, `Username`, `Password`, `Query Parameters` and `Fragment`.",
        )
        .alias("parseurl")
        .example("parse_url('https://example.org:8443/login?next=home').Host", r#""example.org""#)
        .form("(url: string) -> dynamic", write(parse_url)),
        Function::new("parse_urlquery", "A bag whose `Query Parameters` holds the pairs of a URL's query.")
            .alias("parseurlquery")
            .example("parse_urlquery('q=a%20b&page=2')", r#"{"Query Parameters":{"q":"a b","page":"2"}}"#)
            .form("(query: string) -> dynamic", write(parse_query)),
        Function::new(
            "parse_path",
            "A bag of `Scheme`, `RootPath`, `DirectoryPath`, `DirectoryName`, `Filename`, `Extension` and `AlternateDataStreamName`.",
        )
        .example(r"parse_path(@'D:\tools\run.ps1').Extension", r#""ps1""#)
        .form("(path: string) -> dynamic", write(parse_path)),
    ]
}

fn split_scheme(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c)).filter(|&end| end > 0)?;
    Some((&text[..end], text[end..].strip_prefix("://")?))
}

fn cut(text: &str, separator: char) -> (&str, &str) {
    text.split_once(separator).unwrap_or((text, ""))
}

/// Every part of a URL without a scheme is empty.
fn parse_url(out: &mut ColumnBuilder, url: &str) {
    let (scheme, rest) = split_scheme(url).unwrap_or_default();
    let (rest, fragment) = cut(rest, '#');
    let (rest, query) = cut(rest, '?');
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (credentials, server) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = cut(credentials, ':');
    let (host, port) =
        server.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((server, ""));

    let mut bag = out.bag();
    let parts = [
        ("Scheme", scheme),
        ("Host", host),
        ("Port", port),
        ("Path", path),
        ("Username", user),
        ("Password", password),
    ];
    parts.into_iter().for_each(|(name, part)| bag.insert(name, part));
    add_parameters(&mut bag, query);
    bag.insert("Fragment", fragment);
}

/// What comes before a `?` is dropped, unless that `?` is in a value.
fn parse_query(out: &mut ColumnBuilder, text: &str) {
    let query = text.split_once('?').filter(|(before, _)| !before.contains('='));
    add_parameters(&mut out.bag(), query.map_or(text, |(_, query)| cut(query, '#').0));
}

fn add_parameters(bag: &mut BagWriter, query: &str) {
    let mut parameters = bag.bag("Query Parameters");
    for (key, value) in query.split('&').map(|pair| cut(pair, '=')).filter(|(key, _)| !key.is_empty()) {
        parameters.insert(key, url_decode(value));
    }
}

fn parse_path(out: &mut ColumnBuilder, path: &str) {
    let (scheme, path) = split_scheme(path).unwrap_or(("", path));
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    let (drive, root) = match path.as_bytes() {
        [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..] => (&path[..2], &path[..3]),
        [b'A'..=b'Z' | b'a'..=b'z', b':', ..] => (&path[..2], &path[..2]),
        _ => ("", ""),
    };
    let (directory, name) = path.rsplit_once(SLASHES).unwrap_or((drive, &path[drive.len()..]));
    let (file, stream) = cut(name, ':');

    let mut bag = out.bag();
    bag.insert("Scheme", scheme);
    bag.insert("RootPath", root);
    bag.insert("DirectoryPath", directory);
    bag.insert("DirectoryName", directory[drive.len()..].rsplit(SLASHES).next());
    bag.insert("Filename", file);
    bag.insert("Extension", file.rsplit_once('.').map_or("", |(_, extension)| extension));
    bag.insert("AlternateDataStreamName", stream);
}
