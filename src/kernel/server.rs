//! The socket thread: routes messages, answers the control channel, and decides when the kernel ends.

use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use jupyter_protocol::ConnectionInfo;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::sync::{Notify, oneshot};

use super::exchange::Outbox;
use super::language::{self, Language};
use super::shell::{Interrupter, Shell};
use super::sockets::{Channel, Sockets};
use super::wire::{Frames, Incoming, SeenSignatures, Wire};
use crate::error::{Error, Result};
use crate::runtime::stack;

/// How long a cancelled query gets to roll back and close its database before the process ends anyway.
const TIME_TO_STOP: Duration = Duration::from_secs(2);

pub fn run(connection: &ConnectionInfo, database: Option<PathBuf>) -> Result<()> {
    // The sockets do not linger. Their writers have passed on all they can when no task is left to run.
    let nothing_to_run = Arc::new(Notify::new());
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .on_thread_park({
            let nothing_to_run = nothing_to_run.clone();
            move || nothing_to_run.notify_waiters()
        })
        .build()
        .map_err(Error::internal)?;
    runtime.block_on(async {
        let mut server = Server::start(connection, database).await?;
        let outcome = server.serve().await;
        let _sockets = server.stop().await;
        nothing_to_run.notified().await;
        outcome
    })
}

struct Server {
    sockets: Sockets,
    seen: SeenSignatures,
    outbox: Outbox,
    outgoing: UnboundedReceiver<(Channel, Frames)>,
    shell: mpsc::Sender<Incoming>,
    shell_stopped: oneshot::Receiver<()>,
    interrupter: Interrupter,
    is_ending: bool,
}

impl Server {
    async fn start(connection: &ConnectionInfo, database: Option<PathBuf>) -> Result<Server> {
        let (queue, outgoing) = unbounded_channel();
        let outbox = Outbox { wire: Arc::new(Wire::new(connection)?), queue };
        let sockets = Sockets::bind(connection).await?;

        let interrupter = Interrupter::default();
        let on_signal = interrupter.clone();
        ctrlc::set_handler(move || on_signal.interrupt()).map_err(Error::internal)?;

        let (shell, requests) = mpsc::channel();
        let (shell_running, shell_stopped) = oneshot::channel();
        let (shell_outbox, shell_interrupter) = (outbox.clone(), interrupter.clone());
        std::thread::Builder::new()
            .stack_size(stack::REQUEST_BYTES)
            .spawn(move || {
                Shell::new(Language::new(database), requests, shell_interrupter).serve(&shell_outbox);
                drop(shell_running);
            })
            .map_err(Error::internal)?;

        let seen = SeenSignatures::default();
        Ok(Server { sockets, seen, outbox, outgoing, shell, shell_stopped, interrupter, is_ending: false })
    }

    async fn serve(&mut self) -> Result<()> {
        let mut orphaned = std::pin::pin!(parent_ended());
        while !self.is_ending {
            tokio::select! {
                Some((channel, frames)) = self.outgoing.recv() => self.sockets.send(channel, frames).await,
                received = self.sockets.receive() => match received? {
                    (Channel::Heartbeat, ping) => self.sockets.send(Channel::Heartbeat, ping).await,
                    (channel, frames) => self.route(channel, frames)?,
                },
                () = &mut orphaned => break,
            }
        }
        Ok(())
    }

    fn route(&mut self, channel: Channel, frames: Frames) -> Result<()> {
        match self.outbox.wire.decode(frames, &mut self.seen) {
            // Older clients ask for shutdown on the shell channel.
            Ok(request) if channel == Channel::Control || request.kind == "shutdown_request" => {
                self.answer_control(channel, &request);
            }
            Ok(request) => self.shell.send(request).map_err(|_| Error::internal("the session has ended"))?,
            Err(reason) => drop(writeln!(std::io::stderr(), "kqlite ignored a message: {reason}")),
        }
        Ok(())
    }

    fn answer_control(&mut self, channel: Channel, request: &Incoming) {
        self.outbox.answer(channel, request, |exchange| {
            Ok(match request.kind.as_str() {
                "kernel_info_request" => Some(language::kernel_info()),
                "interrupt_request" => {
                    self.interrupter.interrupt();
                    Some(json!({"status": "ok"}))
                }
                "shutdown_request" => {
                    let reply =
                        json!({"status": "ok", "restart": request.content::<Value>()?["restart"] == true});
                    exchange.publish("shutdown_reply", &reply);
                    self.is_ending = true;
                    Some(reply)
                }
                _ => None,
            })
        });
    }

    /// Gives back the sockets, which must stay open until their last messages are written.
    async fn stop(mut self) -> Sockets {
        self.interrupter.close();
        drop(self.shell);
        let _ = tokio::time::timeout(TIME_TO_STOP, self.shell_stopped).await;
        while let Ok((channel, frames)) = self.outgoing.try_recv() {
            self.sockets.send(channel, frames).await;
        }
        self.sockets
    }
}

/// Jupyter sets `JPY_PARENT_PID` for a kernel that must not outlive it. No portable event tells of a
/// parent's end, but an orphan gets a new parent, which is process 1 unless another has volunteered.
async fn parent_ended() {
    #[cfg(unix)]
    if let Ok(launcher) = std::env::var("JPY_PARENT_PID") {
        use std::os::unix::process::parent_id;
        let parent = parent_id();
        let began_as_orphan = parent == 1 && launcher != "1";
        while !began_as_orphan && parent_id() == parent {
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
        return;
    }
    std::future::pending().await
}
