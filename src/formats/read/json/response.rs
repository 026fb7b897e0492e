//! The answers of Log Analytics, Application Insights, Defender and Kusto's REST API, which declare their columns.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::framing::blank;
use super::syntax::parser;
use crate::formats::read::input::{Flaw, utf8};
use crate::types::{Field, Type};

pub(super) struct Response {
    pub fields: Vec<Field>,
    /// The response with all but its lists of rows blanked, so that line numbers hold.
    pub rows: Vec<u8>,
}

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow, alias = "Tables")]
    tables: Vec<Frame<'a>>,
    #[serde(alias = "Exceptions")]
    error: Option<&'a RawValue>,
}

/// A table, or in Kusto's second protocol any part of the answer.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Frame<'a> {
    frame_type: String,
    table_id: i64,
    table_kind: String,
    table_fragment_type: String,
    #[serde(alias = "columns")]
    columns: Vec<Declaration>,
    #[serde(borrow, alias = "rows")]
    rows: Option<&'a RawValue>,
    has_errors: bool,
    cancelled: bool,
    one_api_errors: Vec<IgnoredAny>,
}

impl Frame<'_> {
    fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.column_name == name)
    }

    /// Only for the small tables that describe a query's run.
    fn records(&self) -> Option<Vec<serde_json::Value>> {
        serde_json::from_str(self.rows?.get()).ok()
    }

    /// Whether this is a status table with an event that is critical (1) or an error (2).
    fn logs_error(&self) -> bool {
        let Some(level) = self.column("Level").or_else(|| self.column("Severity")) else { return false };
        self.records()
            .is_some_and(|events| events.iter().any(|event| matches!(event[level].as_i64(), Some(1 | 2))))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Declaration {
    #[serde(alias = "name", alias = "Name")]
    column_name: String,
    #[serde(alias = "type", alias = "Type")]
    column_type: Option<String>,
    data_type: Option<String>,
}

impl Declaration {
    fn ty(&self) -> Option<Type> {
        let name = self.column_type.as_ref().or(self.data_type.as_ref()).map_or("", String::as_str);
        let name = name.trim_start_matches("System.").to_ascii_lowercase();
        let by_dotnet_name = |ty: &Type| ty.dotnet_name().to_ascii_lowercase().ends_with(&format!(".{name}"));
        Type::from_name(&name).or_else(|| Type::ALL.into_iter().find(by_dotnet_name))
    }

    fn field(&self) -> Field {
        Field::new(&*self.column_name, self.ty().unwrap_or(Type::Dynamic))
    }
}

/// The columns that Defender declares beside its list of records. Empty unless all their types are Kusto's.
pub(super) fn envelope_fields(head: &[u8]) -> Vec<Field> {
    let mut json = parser(head);
    let fields = seek(&mut json, &["Schema", "schema"]).and_then(|()| {
        let start = json.current_index();
        json.next_skip().ok()?;
        let columns: Vec<Declaration> = serde_json::from_slice(&head[start..json.current_index()]).ok()?;
        columns.iter().map(|column| column.ty().map(|_| column.field())).collect()
    });
    fields.unwrap_or_default()
}

impl Response {
    /// Whether the text starts like a response, and not like records that happen to have such keys.
    pub fn starts(head: &[u8]) -> bool {
        let mut json = parser(head);
        let keys: &[&str] = if head.trim_ascii_start().starts_with(b"[") {
            &["FrameType"]
        } else if seek(&mut json, &["tables", "Tables"]).is_some() {
            &["rows", "Rows"]
        } else {
            return false;
        };
        matches!(json.next_array(), Ok(Some(_)))
            && seek(&mut json, keys).is_some()
            && (json.peek().is_ok_and(|peek| peek == jiter::Peek::Array)
                || json.next_str().is_ok_and(|kind| kind == "DataSetHeader"))
    }

    pub fn read(text: &[u8]) -> Result<Response, Flaw> {
        let json = utf8(text)?;
        let (frames, has_error) = if json.trim_start().starts_with('[') {
            serde_json::from_str(json).map(|frames: Vec<Frame>| (frames, false))
        } else {
            serde_json::from_str(json).map(|document: Document| (document.tables, document.error.is_some()))
        }
        .map_err(|error| {
            let line = memchr::memchr_iter(b'\n', text).take(error.line().saturating_sub(1)).last();
            let what = if error.is_eof() { "is cut short" } else { "is not valid" };
            Flaw::new(line.map_or(0, |end| end + 1), format!("the query response {what}"))
        })?;
        let results = results(&frames);
        let is_result = |frame: &Frame| results.iter().any(|result| std::ptr::eq(*result, frame));
        let has_failed = |frame: &Frame| {
            frame.has_errors
                || frame.cancelled
                || !frame.one_api_errors.is_empty()
                || frame.rows.is_some_and(|rows| ends_in_error(rows.get()))
                || !is_result(frame) && frame.logs_error()
        };
        if has_error || frames.iter().any(has_failed) {
            return Err(Flaw::new(0, "the response reports that its query failed, so rows may be missing")
                .hint("run the query again, or read the file with format='raw' and use `parse_json`"));
        }
        let [table] = results[..] else {
            return Err(Flaw::new(0, format!("the response holds {} result tables, not one", results.len()))
                .hint("read the file with format='raw', and pick one with `parse_json`"));
        };
        let mut rows = text.to_vec();
        blank(&mut rows);
        let is_fragment =
            |frame: &&Frame| frame.frame_type == "TableFragment" && frame.table_id == table.table_id;
        let parts: Vec<&Frame> = [table].into_iter().chain(frames.iter().filter(is_fragment)).collect();
        let first = parts.iter().rposition(|part| part.table_fragment_type == "DataReplace").unwrap_or(0);
        for list in parts[first..].iter().filter_map(|part| part.rows) {
            let start = list.get().as_ptr().addr() - text.as_ptr().addr();
            rows[start..][..list.get().len()].copy_from_slice(list.get().as_bytes());
        }
        Ok(Response { fields: table.columns.iter().map(Declaration::field).collect(), rows })
    }
}

/// A query that fails partway has an object that says so in place of its next row.
fn ends_in_error(rows: &str) -> bool {
    rows.strip_suffix(']').is_some_and(|rows| rows.trim_end().ends_with('}'))
}

/// Moves to the value of one of `keys` in the object that comes next.
fn seek(json: &mut jiter::Jiter, keys: &[&str]) -> Option<()> {
    let mut is_found = keys.contains(&json.next_object().ok()??);
    while !is_found {
        json.next_skip().ok()?;
        is_found = keys.contains(&json.next_key().ok()??);
    }
    Some(())
}

/// The tables that answer the query, without those that describe its run.
fn results<'f, 'a>(frames: &'f [Frame<'a>]) -> Vec<&'f Frame<'a>> {
    if frames.iter().any(|frame| !frame.frame_type.is_empty()) {
        return frames.iter().filter(|frame| frame.table_kind == "PrimaryResult").collect();
    }
    // Kusto's first protocol ends with a table of contents.
    let contents = frames.last().filter(|last| {
        last.columns.iter().take(2).map(|column| column.column_name.as_str()).eq(["Ordinal", "Kind"])
    });
    match contents.and_then(Frame::records) {
        Some(entries) => {
            let results = entries.iter().filter(|entry| entry[1] == "QueryResult");
            results.filter_map(|entry| frames.get(entry[0].as_u64()? as usize)).collect()
        }
        None => frames.iter().collect(),
    }
}
