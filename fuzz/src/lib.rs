//! What the fuzz targets share: running KQL within limits, and comparing the ways to run it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use kqlite::runtime::{BATCH_ROWS, Control};
use kqlite::error::{ErrorKind, Result};
use kqlite::session::{Options, Request, Session};
use kqlite::types::Table;

const PATIENCE: Duration = Duration::from_secs(1);
const MEMORY_BYTES: usize = 64 << 20;

/// Every result of a script. One that runs long is cancelled, so a timeout means a loop that ignores that.
pub fn run(kql: &str, batch_rows: usize, optimize: bool) -> Result<Vec<Table>> {
    let script = format!(
        "set max_memory_consumption_per_query_per_node = {MEMORY_BYTES}; set query_optimize = {optimize};
        set query_now = datetime(2024-03-07); {kql}"
    );
    let control = &Control::new(batch_rows, 1);
    let mut tables = Vec::new();
    let outcome = thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            if finished.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                control.cancel();
            }
        });
        Session::open(Options::default())?.run(
            &script,
            Request { control, environment: None },
            &mut |output| {
                tables.push(output.table);
                Ok(())
            },
        )
    });
    if let Err(error) = &outcome {
        // Writing the report slices the text by its spans, which is worth trying too.
        let report = error.to_string();
        assert_ne!(error.kind(), ErrorKind::Internal, "{report}");
    }
    outcome.map(|()| tables)
}

/// Panics if tiny batches without rewrites give other answers than the usual way.
pub fn assert_plans_agree(kql: &str) {
    // A rewrite may spare a query the row that it would fail on, so only two successes are compared.
    if let Ok(usual) = run(kql, BATCH_ROWS, true)
        && let Ok(plain) = run(kql, 2, false)
    {
        assert_eq!(as_json(&usual), as_json(&plain), "{kql}");
    }
}

fn as_json(tables: &[Table]) -> String {
    let named: Vec<_> = tables.iter().map(|table| ("", table)).collect();
    let mut bytes = Vec::new();
    kqlite::formats::write_json_response(&mut bytes, &named).expect("memory can be written to");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}
