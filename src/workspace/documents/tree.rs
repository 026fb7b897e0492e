//! YAML and JSON as one kind of tree, whose texts keep their places in the file.

use std::collections::HashMap;
use std::sync::Arc;

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use super::embedded::{Embedded, Escapes};
use super::malformed;
use crate::error::Result;

/// What lies deeper in YAML is skipped, so that walking a tree needs little stack.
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
    /// Whatever its case, since each of Microsoft's tools has its own. Of a repeated key, the last counts.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.0.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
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

/// ARM templates may have comments and trailing commas.
pub(super) fn parse_json(file: &Arc<str>) -> Result<Node> {
    let parsed = jsonc_parser::parse_to_ast(file, &Default::default(), &Default::default());
    let parsed = parsed.map_err(|error| malformed("JSON", error.kind(), file, error.range().start))?;
    Ok(parsed.value.map_or(Node::Null, |value| json_node(&value, file)))
}

fn json_node(value: &Value, file: &Arc<str>) -> Node {
    let part = value.start()..value.end();
    match value {
        Value::NullKeyword(_) => Node::Null,
        Value::Array(array) => Node::List(array.elements.iter().map(|item| json_node(item, file)).collect()),
        Value::Object(object) => {
            let entry =
                |property: &ObjectProp| (property.name.as_str().into(), json_node(&property.value, file));
            Node::Map(Map(object.properties.iter().map(entry).collect()))
        }
        Value::StringLit(text) => {
            let inside = part.start + 1..part.end - 1;
            Node::Text(Embedded::new(&text.value, file, vec![inside], Escapes::Backslash))
        }
        Value::NumberLit(_) | Value::BooleanLit(_) => {
            Node::Text(Embedded::new(&file[part.clone()], file, vec![part], Escapes::None))
        }
    }
}
