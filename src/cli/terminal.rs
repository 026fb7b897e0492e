//! The standard streams and Ctrl-C.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard};

use super::INTERRUPTED;
use crate::runtime::{Control, lock};

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic when that is closed.
pub fn complain(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

pub fn notify(notices: &[String]) {
    if !notices.is_empty() {
        complain(crate::display::notices_text(notices));
    }
}

/// The first Ctrl-C cancels the query, so that a write in progress is rolled back. The second ends the process.
pub fn cancel_on_ctrl_c(control: Arc<Control>) {
    // Without a handler, the first one ends the process, which the database also survives.
    let _ = ctrlc::set_handler(move || match control.check() {
        Ok(()) => control.cancel(),
        Err(_) => std::process::exit(INTERRUPTED.into()),
    });
}

/// A line on a terminal's standard error that is rewritten in place and leaves nothing behind.
#[derive(Default)]
pub struct StatusLine {
    width: Mutex<usize>,
}

impl StatusLine {
    pub fn show(&self, text: &str) {
        if io::stderr().is_terminal() {
            let mut width = self.width();
            *width = text.len().max(*width);
            let _ = write!(io::stderr(), "\r{text:0$}", *width);
        }
    }

    /// Keeps the line off the screen while `print` runs.
    pub fn hidden<R>(&self, print: impl FnOnce() -> R) -> R {
        let mut width = self.width();
        if *width > 0 {
            let _ = write!(io::stderr(), "\r{}\r", " ".repeat(std::mem::take(&mut width)));
        }
        print()
    }

    fn width(&self) -> MutexGuard<'_, usize> {
        lock(&self.width)
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.hidden(|| ());
    }
}
