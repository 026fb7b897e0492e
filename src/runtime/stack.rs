//! Keeps deep recursion and panics from ending the process. Stacks start small, and grow where a query nests.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{Error, Result};

/// For a thread that takes requests, so that [`guarded`] need not make a stack for each.
pub const REQUEST_BYTES: usize = 4 << 20;

/// Goes one level into an expression, a plan or a stream.
#[inline]
pub fn descend<R>(work: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(512 << 10, 4 << 20, work)
}

/// Runs a request on a stack that the deepest syntax tree fits, and turns unwinding into an error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome =
        catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(REQUEST_BYTES / 4 * 3, REQUEST_BYTES, work)));
    outcome.unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let raised = panic.downcast_ref::<Error>().cloned();
        Err(raised.unwrap_or_else(|| Error::internal(message.unwrap_or("a panic"))))
    })
}

/// Owns a link in a chain that may be too long to drop by plain recursion.
pub struct Link<T>(Option<T>);

impl<T> Link<T> {
    pub fn new(inner: T) -> Link<T> {
        Link(Some(inner))
    }

    pub fn into_inner(mut self) -> Option<T> {
        self.0.take()
    }
}

impl<T: Iterator> Iterator for Link<T> {
    type Item = T::Item;

    fn next(&mut self) -> Option<T::Item> {
        descend(|| self.0.as_mut()?.next())
    }
}

impl<T> Drop for Link<T> {
    fn drop(&mut self) {
        if let Some(inner) = self.0.take() {
            descend(|| drop(inner));
        }
    }
}
