//! The files in which people keep KQL, and the way back from a query to its place in one.

mod embedded;
mod markdown;
mod tree;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use walkdir::{DirEntry, WalkDir};

pub use embedded::Embedded;
pub use markdown::fenced_queries;
pub use tree::{Map, Node};

use super::Workspace;
use crate::error::{Error, Result, SourceText, Span};
use crate::parser::{self, OPERATOR_KEYWORDS, TokenKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Kql,
    /// Plain text in a folder, which is KQL only if it looks so.
    Text,
    Yaml,
    Json,
    Markdown,
    Csv,
}

pub struct Document {
    pub path: PathBuf,
    pub format: Format,
}

/// A file that could not be read as its format. The error's position is in the file.
pub struct Unreadable {
    pub path: PathBuf,
    pub error: Error,
}

/// The file itself, or those below a folder in order of their names, without hidden ones.
pub fn documents(root: &Path) -> Vec<Result<Document, Unreadable>> {
    if !root.is_dir() {
        let format = Format::of(root).filter(|format| *format != Format::Text).unwrap_or(Format::Kql);
        return vec![Ok(Document { path: root.into(), format })];
    }
    let is_visible = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules" || name == "__MACOSX")
    };
    let document = |entry: Result<DirEntry, walkdir::Error>| match entry {
        Ok(entry) => {
            let format = Format::of(entry.path()).filter(|_| entry.file_type().is_file())?;
            Some(Ok(Document { path: entry.into_path(), format }))
        }
        // A link back to a folder above it leads to nothing new.
        Err(error) => {
            let path = error.path().unwrap_or(root);
            Some(Err(Unreadable { path: path.into(), error: cannot_read(path, error.io_error()?) }))
        }
    };
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
    walk.into_iter().filter_entry(is_visible).filter_map(document).collect()
}

impl Format {
    fn of(path: &Path) -> Option<Format> {
        Some(match path.extension()?.to_ascii_lowercase().to_str()? {
            "kql" | "csl" | "kusto" => Format::Kql,
            "txt" => Format::Text,
            "yaml" | "yml" => Format::Yaml,
            "json" => Format::Json,
            "md" | "markdown" => Format::Markdown,
            "csv" => Format::Csv,
            _ => return None,
        })
    }
}

impl Document {
    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn text(&self) -> Result<Arc<str>> {
        read_text(&self.path).map(Arc::from)
    }

    /// The whole file, unless it is plain text of another kind.
    pub fn script(&self) -> Result<Option<Embedded>> {
        let text = match self.text() {
            Err(_) if self.format == Format::Text => return Ok(None),
            text => text?,
        };
        Ok((self.format == Format::Kql || looks_like_kql(&text)).then(|| Embedded::whole(text)))
    }

    /// Of YAML or JSON. A file that has none of the `keys` is about something else, and may even be malformed.
    pub fn tree(&self, keys: &[&str]) -> Result<Node> {
        let text = self.text()?;
        let lowercase = text.to_ascii_lowercase();
        match self.format {
            _ if !keys.iter().any(|key| lowercase.contains(key)) => Ok(Node::List(Vec::new())),
            Format::Json => tree::parse_json(&text),
            _ => tree::parse_yaml(&text),
        }
    }
}

/// The text of a file, or of standard input for `-`. Windows editors and shells add a byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let read = || {
        let is_stdin = path == Path::new("-");
        let bytes: Box<dyn Read> =
            if is_stdin { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
        io::read_to_string(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
    };
    read().map_err(|error| cannot_read(path, &error))
}

fn cannot_read(path: &Path, error: &io::Error) -> Error {
    Error::execution(format!("cannot read `{}`: {error}", path.display()))
}

fn malformed(format: &str, reason: impl std::fmt::Display, file: &str, offset: usize) -> Error {
    Error::parse(format!("this is not valid {format}: {reason}"))
        .at(Span::new(offset, offset))
        .in_source(&SourceText::from(file))
}

/// For text that nothing labels, and that may have mistakes. It starts as a query does, or is KQL as far as a `|` and
/// an operator.
fn looks_like_kql(text: &str) -> bool {
    let tokens = Vec::from_iter(parser::tokenize(text).filter(|token| token.kind != TokenKind::Comment));
    let is_operator = |word: &str| OPERATOR_KEYWORDS.contains(&word);
    let pipe = tokens.windows(2).find(|pair| pair[0].text == "|" && is_operator(pair[1].text));
    match &tokens[..] {
        [first, _, third, ..] if first.text == "let" && third.text == "=" => pipe.is_some(),
        [first, second, ..] if second.text == "|" && Workspace::having(first.text).next().is_some() => true,
        _ => pipe.is_some_and(|pair| parser::is_incomplete(&text[..pair[0].span.end])),
    }
}
