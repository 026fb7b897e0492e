//! What is particular to KQL: the session, and its results as Jupyter's MIME bundles.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jupyter_protocol::{CompleteRequest, InspectRequest};
use serde_json::{Value, json};

use super::wire::PROTOCOL_VERSION;
use crate::display::{self, Chart, TableOptions};
use crate::error::Result;
use crate::parser;
use crate::runtime::Control;
use crate::session::{Completion, Completions, Options, Output, Request, Session};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub enum Shown {
    Result(Value),
    Display { data: Value, metadata: Value },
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
        show(Shown::Result(help_bundle(help)));
        return Ok(());
    }
    let mut options = TableOptions { elapsed: Some(output.elapsed), ..TableOptions::default() };
    options.max_rows = output.display_rows.unwrap_or(options.max_rows);
    let text = display::table_text(&output.table, &options);
    let table = || {
        Shown::Result(json!({"text/html": display::table_html(&output.table, &options), "text/plain": text}))
    };

    let chart = output.render.as_ref().map_or(Ok(None), |render| display::describe(&output.table, render));
    let drawn =
        chart.and_then(|chart| chart.map(|chart| Ok((picture(&chart, &text)?, chart.notes))).transpose());
    let (shown, notes, outcome) = match drawn {
        Ok(Some((picture, notes))) => (picture, notes, Ok(())),
        // The rows may have taken long, and they show why they make no chart.
        other => (table(), Vec::new(), other.map(drop)),
    };
    show(shown);
    let notices = [output.notices.clone(), notes].concat();
    if !notices.is_empty() {
        let data = json!({"text/html": display::notices_html(&notices), "text/plain": display::notices_text(&notices)});
        show(Shown::Display { data, metadata: json!({}) });
    }
    outcome
}

/// `text` is for clients that show no pictures.
fn picture(chart: &Chart, text: &str) -> Result<Shown> {
    let png = chart.png()?;
    Ok(Shown::Display {
        data: json!({"image/png": BASE64_STANDARD.encode(&png.bytes), "text/plain": text}),
        metadata: json!({"image/png": {"width": png.width, "height": png.height, "alt": chart.alt_text()}}),
    })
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
