//! The flag that stops a request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

/// Its clones are one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

/// Dropping it calls the cancellation off.
pub struct Deadline {
    _wanted: Sender<()>,
}

impl Cancellation {
    pub fn cancel_after(&self, allowed: Duration) -> Deadline {
        let ((_wanted, dropped), flag) = (mpsc::channel(), self.clone());
        let timer = std::thread::Builder::new().spawn(move || {
            if dropped.recv_timeout(allowed) == Err(RecvTimeoutError::Timeout) {
                flag.cancel();
            }
        });
        if timer.is_err() {
            self.cancel();
        }
        Deadline { _wanted }
    }

    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}
