//! The queries in a Markdown file.

use std::sync::Arc;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::embedded::{Embedded, Escapes};
use super::looks_like_kql;

/// Each fenced query, with the headings that it stands under, outermost first.
pub fn fenced_queries(file: &Arc<str>) -> Vec<(Vec<String>, Embedded)> {
    let (mut found, mut headings) = (Vec::new(), Vec::new());
    let (mut text, mut parts, mut language) = (String::new(), Vec::new(), None);
    for (event, range) in Parser::new(file).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) => {
                (text, parts) = Default::default();
                language = Some(label.split([' ', ',', '{']).next().unwrap_or("").to_ascii_lowercase());
            }
            Event::Text(piece) | Event::Code(piece) => {
                text.push_str(&piece);
                parts.push(range);
            }
            Event::End(TagEnd::Heading(level)) => {
                headings.retain(|(outer, _)| *outer < level);
                headings.push((level, text.trim().to_owned()));
            }
            Event::End(TagEnd::CodeBlock) => {
                let is_query = match language.take().as_deref() {
                    Some("kql" | "kusto" | "csl") => true,
                    // Before GitHub knew KQL, people borrowed another language's colours.
                    Some("" | "c#" | "cs" | "csharp" | "sql" | "text" | "txt") => looks_like_kql(&text),
                    _ => false,
                };
                if is_query {
                    let query = Embedded::new(&text, file, std::mem::take(&mut parts), Escapes::None);
                    found.push((headings.iter().map(|(_, title)| title.clone()).collect(), query));
                }
            }
            _ => {}
        }
    }
    found
}
