//! Shows how far a hunt has come, and stops a rule that runs too long.

use std::io::{IsTerminal, stderr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::cli::terminal::{self, StatusLine};
use crate::error::{Error, Result, inert};
use crate::runtime::{Cancellation, Control, lock};
use crate::session::Finding;

/// A longer line would wrap, and could not be rewritten in place.
const LINE_CHARS: usize = 78;
/// In a log, each report is a line of its own.
const BETWEEN_LINES: Duration = Duration::from_secs(5);

pub struct Watch<'a> {
    pub status: StatusLine,
    hunt: &'a Control,
    timeout: Duration,
    step: Mutex<Step>,
    next_line: Mutex<Instant>,
}

struct Step {
    label: String,
    started: Instant,
    /// Of a rule, which has a [`Control`] of its own so that it can be stopped alone.
    rule: Option<Cancellation>,
}

impl Watch<'_> {
    pub fn new(hunt: &Control, timeout: Duration) -> Watch<'_> {
        let step = Step { label: String::new(), started: Instant::now(), rule: None };
        Watch {
            status: StatusLine::default(),
            hunt,
            timeout,
            step: step.into(),
            next_line: Instant::now().into(),
        }
    }

    pub fn begin(&self, label: String, rule: Option<Cancellation>) {
        *lock(&self.step) = Step { label, started: Instant::now(), rule };
    }

    /// Fails only if the whole hunt is interrupted.
    pub fn timed(&self, label: String, run: impl FnOnce(&Control) -> Result<Finding>) -> Result<Finding> {
        let control = Control::default();
        self.begin(label, Some(control.cancellation()));
        run(&control).or_else(|_| {
            self.hunt.check()?;
            let error = Error::execution(format!("it was stopped after {} s", self.timeout.as_secs()));
            Ok(Finding::failed(&error.hint("`--timeout` allows more"), None))
        })
    }

    /// Called from another thread, with a line about the hunt's own work.
    pub fn tick(&self, loading: &str) {
        let step = lock(&self.step);
        let line = match &step.rule {
            Some(rule) => {
                if self.hunt.cancellation().is_cancelled() || step.started.elapsed() > self.timeout {
                    rule.cancel();
                }
                step.label.clone()
            }
            None => format!("{}. {loading}", step.label),
        };
        let line = String::from_iter(inert(&line).chars().take(LINE_CHARS));
        let mut next_line = lock(&self.next_line);
        if stderr().is_terminal() {
            self.status.show(&line);
        } else if Instant::now() >= *next_line {
            *next_line = Instant::now() + BETWEEN_LINES;
            terminal::complain(line);
        }
    }
}
