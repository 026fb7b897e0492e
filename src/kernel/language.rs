//! What is particular to KQL: the session, and its results as Jupyter's MIME bundles.

use std::path::PathBuf;

use jupyter_protocol::{CompleteRequest, InspectRequest};
use serde_json::{Value, json};

use super::wire::PROTOCOL_VERSION;
use crate::display::{self, Bundle, TableOptions};
use crate::error::Result;
use crate::parser;
use crate::runtime::Control;
use crate::session::{Completion, Completions, Options, Output, Request, Session};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub enum Shown {
    Result(Bundle),
    Display(Bundle),
}

pub struct Language {
    database: Option<PathBuf>,
    session: Option<Session>,
}

impl Language {
    pub fn new(database: Option<PathBuf>) -> Language {
        Language { database, session: None }
    }

    /// Opened on first use, so that a bad database file is an error in a cell and not a dead kernel.
    fn session(&mut self) -> Result<&mut Session> {
        let session = match self.session.take() {
            Some(session) => session,
            None => Session::open(Options { path: self.database.clone(), ..Options::default() })
                .map(Session::remembering_files)
                .map_err(|error| error.hint("the environment variable KQLITE_DB names this database"))?,
        };
        Ok(self.session.insert(session))
    }

    pub fn execute(&mut self, code: &str, control: &Control, show: &mut dyn FnMut(Shown)) -> Result<()> {
        let request = Request { control, environment: None };
        self.session()?.run(code, request, &mut |output| present(&output, show))
    }

    pub fn complete(&mut self, request: &CompleteRequest) -> Result<Value> {
        let Completions { replaced, items } =
            self.session()?.complete(&request.code, request.cursor_pos, None);
        let (start, end) = (replaced.start, replaced.end);
        let described = |Completion { text, kind, signature }: &Completion| json!({"start": start, "end": end, "text": text, "type": kind, "signature": signature});
        Ok(json!({
            "status": "ok",
            "matches": items.iter().map(|item| item.text.as_str()).collect::<Value>(),
            "cursor_start": start,
            "cursor_end": end,
            "metadata": {"_jupyter_types_experimental": items.iter().map(described).collect::<Value>()},
        }))
    }

    pub fn inspect(&mut self, request: &InspectRequest) -> Result<Value> {
        let help = self.session()?.inspect(&request.code, request.cursor_pos, None);
        let data = help.as_deref().map_or(json!({}), help_bundle);
        Ok(json!({"status": "ok", "found": help.is_some(), "data": data, "metadata": {}}))
    }
}

fn help_bundle(markdown: &str) -> Value {
    json!({"text/markdown": markdown, "text/plain": markdown})
}

fn present(output: &Output, show: &mut dyn FnMut(Shown)) -> Result<()> {
    if let Some(help) = output.help() {
        show(Shown::Result(Bundle { data: help_bundle(help), metadata: json!({}) }));
        return Ok(());
    }
    let mut options = TableOptions { elapsed: Some(output.elapsed), ..TableOptions::default() };
    options.max_rows = output.display_rows.unwrap_or(options.max_rows);
    let drawn = || -> Result<_> {
        let Some(render) = &output.render else { return Ok(None) };
        let Some(chart) = display::describe(&output.table, render)? else { return Ok(None) };
        let text = display::table_text(&output.table, &options);
        Ok(Some((display::chart_bundle(&chart, &text)?, chart.notes)))
    };
    let (shown, notes, outcome) = match drawn() {
        Ok(Some((picture, notes))) => (Shown::Display(picture), notes, Ok(())),
        // The rows may have taken long, and they show why they make no chart.
        other => {
            (Shown::Result(display::table_bundle(&output.table, &options, &[])), Vec::new(), other.map(drop))
        }
    };
    show(shown);
    let notices = [output.notices.clone(), notes].concat();
    if !notices.is_empty() {
        show(Shown::Display(display::notices_bundle(&notices)));
    }
    outcome
}

pub fn is_complete(code: &str) -> Value {
    if parser::is_incomplete(code) {
        json!({"status": "incomplete", "indent": ""})
    } else {
        json!({"status": if parser::parse_script(code).is_ok() { "complete" } else { "invalid" }})
    }
}

pub fn kernel_info() -> Value {
    json!({
        "status": "ok",
        "protocol_version": PROTOCOL_VERSION,
        "implementation": "kqlite",
        "implementation_version": VERSION,
        "language_info": {
            "name": "kql",
            "version": VERSION,
            "mimetype": "text/x-kql",
            "file_extension": ".kql",
            "codemirror_mode": "kql",
            "pygments_lexer": "kusto",
        },
        "banner": format!("kqlite {VERSION}: KQL on this machine. Run .help to begin."),
        "help_links": [],
        "debugger": false,
    })
}
