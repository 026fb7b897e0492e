//! How a request waits for others: never beyond its cancellation, and with a reason that its progress can show.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::runtime::{Cancellation, lock};

/// A wait is a run of short pauses. It is over once the last one is this long ago.
const LONGEST_GAP: Duration = Duration::from_millis(200);

/// Its clones belong to one request.
#[derive(Clone, Debug, Default)]
pub struct Waiter {
    cancellation: Cancellation,
    never_waits: bool,
    /// When the request last met something to wait for, and what.
    last: Arc<Mutex<Option<(Instant, &'static str)>>>,
}

impl Waiter {
    pub(super) fn new(cancellation: Cancellation, never_waits: bool) -> Waiter {
        Waiter { cancellation, never_waits, last: Arc::default() }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    /// Returns false at once if the request may not wait. `awaited` completes "waiting for".
    pub fn pause(&self, duration: Duration, awaited: &'static str) -> bool {
        *lock(&self.last) = Some((Instant::now(), awaited));
        let waits = !self.never_waits && !self.is_cancelled();
        if waits {
            std::thread::sleep(duration);
        }
        waits
    }

    /// Whether a request that never waits has met something to wait for.
    pub fn has_given_up(&self) -> bool {
        self.never_waits && lock(&self.last).is_some()
    }

    /// What the request is waiting for now.
    pub fn awaited(&self) -> Option<&'static str> {
        lock(&self.last).filter(|(when, _)| when.elapsed() < LONGEST_GAP).map(|(_, awaited)| awaited)
    }
}
