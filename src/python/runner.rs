//! Runs the engine without the GIL, and stops it on Ctrl-C.
//!
//! Python handles signals only on its main thread, and only when asked. So the work goes to a companion
//! of the calling thread, which stays free to ask.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::runtime::Control;
use crate::runtime::stack;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(25);
/// Cancelled work may be waiting behind another thread's query. After this long it is left to end alone.
const TIME_TO_STOP: Duration = Duration::from_secs(1);

type Job = Box<dyn FnOnce() + Send>;

/// Its thread ends when this is dropped.
struct Runner {
    jobs: Sender<Job>,
    process: u32,
}

thread_local! {
    static IDLE: Cell<Option<Runner>> = const { Cell::new(None) };
}

impl Runner {
    fn take_or_start() -> Result<Runner> {
        let process = std::process::id();
        match IDLE.take() {
            Some(runner) if runner.process == process => return Ok(runner),
            // A fork copies the channel but not the thread.
            inherited => std::mem::forget(inherited),
        }
        let (jobs, queue) = mpsc::channel::<Job>();
        let thread = std::thread::Builder::new().name("kqlite".into()).stack_size(stack::REQUEST_BYTES);
        thread
            .spawn(|| queue.into_iter().for_each(|job| job()))
            .map_err(|error| Error::execution(format!("cannot start a thread: {error}")))?;
        Ok(Runner { jobs, process })
    }
}

/// Whatever a signal's handler raises, such as `KeyboardInterrupt`, cancels the work and is raised here.
pub fn wait_for<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&Control) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let runner = Runner::take_or_start()?;
    let control = Arc::new(Control::default());
    let (reply, mut replies) = mpsc::sync_channel(1);
    let shared = control.clone();
    let mut job: Option<Job> = Some(Box::new(move || drop(reply.send(shared.guard(|| work(&shared))))));
    let mut wait = |longest| {
        let (job, replies, jobs) = (job.take(), &mut replies, &runner.jobs);
        py.detach(move || {
            // If the thread is gone, the job is dropped, which the receiver reports.
            drop(job.map(|job| jobs.send(job)));
            replies.recv_timeout(longest)
        })
    };
    loop {
        match wait(SIGNAL_INTERVAL) {
            Ok(outcome) => {
                IDLE.set(Some(runner));
                return Ok(outcome?);
            }
            Err(RecvTimeoutError::Disconnected) => return Err(Error::internal("the engine stopped").into()),
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| {
                control.cancel();
                drop(wait(TIME_TO_STOP));
            })?,
        }
    }
}
