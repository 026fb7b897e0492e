//! The worker threads.

use std::num::NonZero;
use std::sync::{Arc, LazyLock, Mutex, mpsc};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};
use crate::runtime::lock;
use crate::runtime::memory;

/// Deep work grows its stack: see [`crate::runtime::stack::descend`].
const STACK_BYTES: usize = 2 << 20;
/// What a worker needs for the batches in its hands.
const BYTES_PER_THREAD: usize = 64 << 20;

pub fn thread_count() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| {
        let chosen = std::env::var("KQLITE_THREADS").ok().and_then(|text| text.parse().ok());
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        chosen.map_or_else(
            || cores.min(crate::runtime::memory::limit() / BYTES_PER_THREAD).max(1),
            NonZero::get,
        )
    });
    *COUNT
}

/// Runs `work` where rayon's parallel iterators use our workers.
pub fn install<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    match pool() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Maps in parallel and keeps the order. A single item stays on this thread, so small queries wake nobody.
pub fn map<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Send + Sync) -> Vec<R> {
    if items.len() < 2 {
        return items.into_iter().map(work).collect();
    }
    let request = memory::current();
    let work = |item| memory::within(request.clone(), || work(item));
    install(|| items.into_par_iter().with_max_len(1).map(work).collect())
}

/// Computes up to `depth` items ahead on a thread of their own. The first two are made on this thread, so a
/// short sequence starts none.
pub fn ahead<T, Items>(items: Items, depth: usize) -> impl Iterator<Item = Result<T>>
where
    T: Send + 'static,
    Items: Iterator<Item = Result<T>> + Send + 'static,
{
    let spawn = move |mut items: Items| {
        let (sender, receiver) = mpsc::sync_channel(depth);
        // The end is sent too, so that a thread that died is not taken for it.
        let send = move || _ = items.by_ref().map(Some).chain([None]).try_for_each(|item| sender.send(item));
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(memory::inheriting(send));
        thread.map(|_| receiver).map_err(|error| Error::execution(format!("cannot start a thread: {error}")))
    };
    let (mut here, mut there, mut count) = (Some(items), None, 0);
    std::iter::from_fn(move || {
        count += 1;
        let item = match (&mut here, &there) {
            (Some(items), _) => items.next(),
            (None, receiver) => mpsc::Receiver::recv(receiver.as_ref()?)
                .unwrap_or_else(|error| Some(Err(Error::internal(error)))),
        };
        if let Some(items) = here.take_if(|_| count == 2 && item.is_some()) {
            match spawn(items) {
                Ok(receiver) => there = Some(receiver),
                Err(error) => return Some(Err(error)),
            }
        }
        item
    })
    .fuse()
}

/// A forked process, as in Python's `multiprocessing`, inherits the pool but not its threads.
fn pool() -> Option<Arc<ThreadPool>> {
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let mut slot = lock(&POOL);
    let process = std::process::id();
    if slot.as_ref().is_none_or(|(owner, _)| *owner != process) {
        let pool =
            ThreadPoolBuilder::new().num_threads(thread_count()).stack_size(STACK_BYTES).build().ok()?;
        std::mem::forget(slot.replace((process, Arc::new(pool))));
    }
    slot.as_ref().map(|(_, pool)| pool.clone())
}
