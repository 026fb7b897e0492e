//! Reports on work that keeps its user waiting.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::runtime::Control;

const FIRST_REPORT: Duration = Duration::from_secs(1);
const BETWEEN_REPORTS: Duration = Duration::from_millis(250);

/// Runs `work` on this thread. Once it has lasted a second, `report` gets a line about it from another
/// thread, again and again. No report comes after this returns.
pub fn watch<R>(control: &Control, mut report: impl FnMut(&str) + Send, work: impl FnOnce() -> R) -> R {
    let started = Instant::now();
    thread::scope(|scope| {
        let (_working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut wait = FIRST_REPORT;
            while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                report(&describe(started.elapsed(), control));
                wait = BETWEEN_REPORTS;
            }
        });
        work()
    })
}

fn describe(elapsed: Duration, control: &Control) -> String {
    let (seconds, rows) = (elapsed.as_secs(), control.rows_read());
    match rows {
        _ if let Some(awaited) = control.waiter().awaited() => format!("Waiting for {awaited} ({seconds} s)"),
        0 => format!("Running for {seconds} s"),
        1..1_000_000 => format!("Running for {seconds} s, {rows} rows read"),
        _ => format!("Running for {seconds} s, {:.1} million rows read", rows as f64 / 1e6),
    }
}
