//! YAML and JSON as one kind of tree, whose texts keep their places in the file.

use std::collections::HashMap;
use std::sync::Arc;

use jiter::{Jiter, JiterError, Peek};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use super::embedded::{Embedded, Escapes};
use super::malformed;
use crate::error::Result;

/// What lies deeper is skipped, so that walking a tree needs little stack.
const MOST_DEPTH: usize = 64;

pub enum Node {
    /// Any scalar but null, as written.
    Text(Embedded),
    List(Vec<Node>),
    Map(Map),
    Null,
}

#[derive(Default)]
pub struct Map(pub Vec<(Arc<str>, Node)>);

impl Node {
    pub fn as_text(&self) -> Option<&Embedded> {
        if let Node::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Node::Map(map) = self { Some(map) } else { None }
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> Vec<&Node> {
        match self {
            Node::List(items) => items.iter().collect(),
            Node::Map(map) => map.0.iter().map(|(_, value)| value).collect(),
            Node::Text(_) | Node::Null => Vec::new(),
        }
    }

    /// Offers each map to `take`, with its depth among maps, and looks inside those that it declines.
    pub fn search(&self, depth: usize, take: &mut impl FnMut(&Map, usize) -> bool) {
        if !self.as_map().is_some_and(|map| take(map, depth)) {
            let depth = depth + usize::from(self.as_map().is_some());
            self.children().into_iter().for_each(|child| child.search(depth, take));
        }
    }
}

impl Map {
    /// Whatever its case, since each of Microsoft's tools has its own.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    pub fn map(&self, key: &str) -> Option<&Map> {
        self.get(key)?.as_map()
    }

    /// Under the first of `keys` that has any.
    pub fn embedded(&self, keys: &[&str]) -> Option<&Embedded> {
        keys.iter().filter_map(|key| self.get(key)?.as_text()).find(|found| !found.text.trim().is_empty())
    }

    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        self.embedded(keys).map(|found| found.text.trim())
    }

    /// The maps that are listed under any of `keys`.
    pub fn maps(&self, keys: &[&str]) -> Vec<&Map> {
        keys.iter()
            .filter_map(|key| self.get(key))
            .flat_map(Node::children)
            .filter_map(Node::as_map)
            .collect()
    }
}

/// A list of the file's documents.
pub(super) fn parse_yaml(file: &Arc<str>) -> Result<Node> {
    // The parser counts characters.
    let starts: Vec<usize> =
        if file.is_ascii() { Vec::new() } else { file.char_indices().map(|(at, _)| at).collect() };
    let offset = |marker: Marker| match starts.is_empty() {
        true => marker.index().min(file.len()),
        false => starts.get(marker.index()).copied().unwrap_or(file.len()),
    };
    let (mut items, mut enclosing, mut anchors) = (Vec::new(), Vec::new(), HashMap::new());
    for event in Parser::new_from_str(file) {
        let (event, span) =
            event.map_err(|error| malformed("YAML", error.info(), file, offset(*error.marker())))?;
        match event {
            Event::Scalar(text, ScalarStyle::Plain, ..) if ["", "~", "null"].contains(&&*text) => {
                items.push(Node::Null)
            }
            Event::Scalar(text, style, anchor, _) => {
                let (start, end) = (offset(span.start), offset(span.end));
                let (skipped, escapes) = match style {
                    ScalarStyle::Plain => (0, Escapes::None),
                    ScalarStyle::SingleQuoted => (1, Escapes::DoubledQuote),
                    ScalarStyle::DoubleQuoted => (1, Escapes::Backslash),
                    ScalarStyle::Literal | ScalarStyle::Folded => {
                        (block_header(&file[start..]), Escapes::None)
                    }
                };
                let part = (start + skipped).min(end)..end;
                let scalar = Embedded::new(&text, file, vec![part], escapes);
                anchors.extend((anchor > 0).then(|| (anchor, scalar.clone())));
                items.push(Node::Text(scalar));
            }
            // A repeated list or map would hold no new rule, and could be of any size.
            Event::Alias(anchor) => items.push(anchors.get(&anchor).cloned().map_or(Node::Null, Node::Text)),
            Event::SequenceStart(..) | Event::MappingStart(..) => enclosing.push(std::mem::take(&mut items)),
            Event::SequenceEnd | Event::MappingEnd => {
                let inner = std::mem::replace(&mut items, enclosing.pop().unwrap_or_default());
                items.push(match event {
                    _ if enclosing.len() > MOST_DEPTH => Node::Null,
                    Event::SequenceEnd => Node::List(inner),
                    _ => Node::Map(paired(inner)),
                });
            }
            _ => {}
        }
    }
    Ok(Node::List(items))
}

/// The length of the line that opens a block of text, such as `|-`.
fn block_header(block: &str) -> usize {
    block.find('\n').unwrap_or(block.len())
}

fn paired(items: Vec<Node>) -> Map {
    let (mut items, mut map) = (items.into_iter(), Map::default());
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        map.0.extend(key.as_text().map(|key| (key.text.clone(), value)));
    }
    map
}

pub(super) fn parse_json(file: &Arc<str>) -> Result<Node> {
    let mut json = Jiter::new(file.as_bytes());
    let tree = json.peek().and_then(|first| json_value(&mut json, first, file, 0));
    let whole = tree.and_then(|tree| json.finish().map(|()| tree));
    whole.map_err(|error| malformed("JSON", error.error_type, file, file.floor_char_boundary(error.index)))
}

fn json_value(json: &mut Jiter, first: Peek, file: &Arc<str>, depth: usize) -> Result<Node, JiterError> {
    let start = json.current_index();
    Ok(match first {
        _ if first == Peek::Null || depth > MOST_DEPTH => json.known_skip(first).map(|()| Node::Null)?,
        Peek::Array => {
            let (mut items, mut next) = (Vec::new(), json.known_array()?);
            while let Some(item) = next {
                items.push(json_value(json, item, file, depth + 1)?);
                next = json.array_step()?;
            }
            Node::List(items)
        }
        Peek::Object => {
            let (mut map, mut next) = (Map::default(), json.known_object()?.map(Arc::from));
            while let Some(key) = next {
                let first = json.peek()?;
                map.0.push((key, json_value(json, first, file, depth + 1)?));
                next = json.next_key()?.map(Arc::from);
            }
            Node::Map(map)
        }
        Peek::String => {
            let text = json.known_str()?.to_owned();
            let part = start + 1..json.current_index() - 1;
            Node::Text(Embedded::new(&text, file, vec![part], Escapes::Backslash))
        }
        _ => {
            json.known_skip(first)?;
            let part = start..json.current_index();
            Node::Text(Embedded::new(&file[part.clone()], file, vec![part], Escapes::None))
        }
    })
}
