//! The session's thread: answers the shell channel's requests, one at a time.

use std::collections::VecDeque;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use jupyter_protocol::IsCompleteRequest;
use serde::Deserialize;
use serde_json::{Value, json};

use super::exchange::{Exchange, Outbox, error_content, failure, without_panic};
use super::history::History;
use super::language::{self, Language, Shown};
use super::sockets::Channel;
use super::wire::Incoming;
use crate::display::Bundle;
use crate::error::Result;
use crate::runtime::progress;
use crate::runtime::{Control, lock};

/// A cell can fail sooner than "Run All" sends the next one. So the reply to a failed cell waits until no
/// cell has come for this long, and all that came before the reply count as queued behind it.
const END_OF_BURST: Duration = Duration::from_millis(40);

/// Stops the running cell, from any thread.
#[derive(Clone, Default)]
pub struct Interrupter(Arc<Mutex<Running>>);

#[derive(Default)]
struct Running {
    control: Arc<Control>,
    is_closed: bool,
}

impl Interrupter {
    pub fn interrupt(&self) {
        self.lock().control.cancel();
    }

    /// Also keeps the queued requests from starting.
    pub fn close(&self) {
        self.lock().is_closed = true;
        self.interrupt();
    }

    fn begin_request(&self) -> Option<Arc<Control>> {
        let mut running = self.lock();
        running.control = Arc::default();
        (!running.is_closed).then(|| running.control.clone())
    }

    fn lock(&self) -> MutexGuard<'_, Running> {
        lock(&self.0)
    }
}

/// Unlike the library's type, this one lets a client leave out whatever the protocol gives a default.
#[derive(Deserialize)]
struct ExecuteRequest {
    code: String,
    #[serde(default)]
    silent: bool,
    store_history: Option<bool>,
    stop_on_error: Option<bool>,
}

pub struct Shell {
    language: Language,
    history: History,
    requests: Receiver<Incoming>,
    behind_failure: VecDeque<Incoming>,
    interrupter: Interrupter,
}

impl Shell {
    pub fn new(language: Language, requests: Receiver<Incoming>, interrupter: Interrupter) -> Shell {
        Shell {
            language,
            history: History::default(),
            requests,
            behind_failure: VecDeque::new(),
            interrupter,
        }
    }

    pub fn serve(mut self, outbox: &Outbox) {
        loop {
            let is_behind_failure = !self.behind_failure.is_empty();
            let Some(request) = self.behind_failure.pop_front().or_else(|| self.requests.recv().ok()) else {
                return;
            };
            // Before `busy` goes out, so that whoever has seen it can interrupt.
            let Some(control) = self.interrupter.begin_request() else { return };
            outbox.answer(Channel::Shell, &request, |exchange| {
                self.handle(exchange, &control, is_behind_failure)
            });
        }
    }

    fn handle(
        &mut self,
        exchange: &Exchange,
        control: &Control,
        is_behind_failure: bool,
    ) -> Result<Option<Value>> {
        let request = exchange.request;
        Ok(Some(match request.kind.as_str() {
            "execute_request" if is_behind_failure => {
                json!({"status": "aborted", "execution_count": self.history.count()})
            }
            "execute_request" => self.execute(&request.content()?, exchange, control),
            "complete_request" => self.language.complete(&request.content()?)?,
            "inspect_request" => self.language.inspect(&request.content()?)?,
            "is_complete_request" => language::is_complete(&request.content::<IsCompleteRequest>()?.code),
            "history_request" => json!({"status": "ok", "history": self.history.find(&request.content()?)?}),
            "kernel_info_request" => language::kernel_info(),
            "comm_info_request" => json!({"status": "ok", "comms": {}}),
            // We have no comm targets, and the protocol says so by closing the comm.
            "comm_open" => {
                let comm = &request.content::<Value>()?["comm_id"];
                exchange.publish("comm_close", &json!({"comm_id": comm, "data": {}}));
                return Ok(None);
            }
            _ => return Ok(None),
        }))
    }

    fn execute(&mut self, cell: &ExecuteRequest, exchange: &Exchange, control: &Control) -> Value {
        if !cell.silent && cell.store_history.unwrap_or(true) {
            self.history.record(&cell.code);
        }
        let count = self.history.count();
        let publish = |kind, content: Value| {
            if !cell.silent {
                exchange.publish(kind, &content);
            }
        };
        publish("execute_input", json!({"code": cell.code, "execution_count": count}));

        let mut show = |shown| {
            let (kind, mut content, Bundle { data, metadata }) = match shown {
                Shown::Result(bundle) => ("execute_result", json!({"execution_count": count}), bundle),
                Shown::Display(bundle) => ("display_data", json!({}), bundle),
            };
            // `json!` would copy them.
            (content["data"], content["metadata"]) = (data, metadata);
            publish(kind, content);
        };
        let outcome = with_progress(control, &publish, || {
            without_panic(|| self.language.execute(&cell.code, control, &mut show))
        });

        let mut reply = match outcome {
            Ok(()) => json!({"status": "ok", "payload": [], "user_expressions": {}}),
            Err(error) => {
                publish("error", error_content(&error));
                if !cell.silent && cell.stop_on_error.unwrap_or(true) {
                    self.collect_queued();
                }
                failure(&error)
            }
        };
        reply["execution_count"] = json!(count);
        reply
    }

    fn collect_queued(&mut self) {
        let mut last_cell = Instant::now();
        while let Ok(request) = self.requests.recv_timeout(END_OF_BURST.saturating_sub(last_cell.elapsed())) {
            if request.kind == "execute_request" {
                last_cell = Instant::now();
            }
            self.behind_failure.push_back(request);
        }
    }
}

/// Shows progress as one display, updated in place and emptied at the end.
fn with_progress<R>(
    control: &Control,
    publish: &(impl Fn(&'static str, Value) + Sync),
    work: impl FnOnce() -> R,
) -> R {
    let content = |id: &str, data| json!({"data": data, "metadata": {}, "transient": {"display_id": id}});
    let mut display_id = None;
    let report = |line: &str| {
        let kind = if display_id.is_some() { "update_display_data" } else { "display_data" };
        let id = display_id.get_or_insert_with(|| uuid::Uuid::new_v4().to_string());
        publish(kind, content(id, json!({"text/plain": line})));
    };
    let outcome = progress::watch(control, report, work);
    if let Some(id) = display_id {
        publish("update_display_data", content(&id, json!({})));
    }
    outcome
}
