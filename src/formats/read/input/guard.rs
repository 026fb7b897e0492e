//! Turns whatever a decoder makes of a damaged file into one clear error.

use std::cell::Cell;
use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::{Input, Stored};
use crate::error::{Error, Result};
use crate::runtime::memory;

/// A decoder's own message would mean nothing to a user.
pub struct Damaged;

impl<E: std::fmt::Display> From<E> for Damaged {
    fn from(_: E) -> Damaged {
        Damaged
    }
}

pub fn require(is_sound: bool) -> Result<(), Damaged> {
    if is_sound { Ok(()) } else { Err(Damaged) }
}

/// Reads bytes whose place and length the file claims, if it has them and the query has room for them.
pub fn read_claimed(stored: &Stored, start: u64, length: usize) -> Result<Vec<u8>, Damaged> {
    require(start.checked_add(length as u64).is_some_and(|end| end <= stored.size()))?;
    memory::claim(length);
    let mut bytes = vec![0; length];
    stored.at(start).read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Runs a decoder on a file, or on one `column` of it.
pub fn guarded<T>(
    input: &Input,
    column: Option<&str>,
    decode: impl FnOnce() -> Result<T, Damaged>,
) -> Result<T> {
    catching(decode)?.map_err(|Damaged| explain(input, column))
}

/// Decoders panic on some damaged files, which is no fault to report on the terminal. The outer error is the
/// request's own, such as an interrupt.
pub fn catching<T>(decode: impl FnOnce() -> Result<T, Damaged>) -> Result<Result<T, Damaged>> {
    thread_local!(static IS_DECODING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_DECODING.get() {
                report(panic);
            }
        }));
    });
    let was_decoding = IS_DECODING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    outcome.or_else(|panic| panic.downcast().map_or(Ok(Err(Damaged)), |error| Err(*error)))
}

fn explain(input: &Input, column: Option<&str>) -> Error {
    // Decoders do not pass on why a read failed, so ask the file whether it has changed or gone.
    if let Err(error) = input.stored().and_then(|mut stored| stored.read(&mut [0])) {
        return input.failed(&error);
    }
    let label = &input.label;
    match column {
        Some(column) => Error::execution(format!(
            "`{label}`: column `{column}` is damaged, or uses a feature that kqlite cannot read"
        ))
        .hint("write the file again from its source, or leave the column out with `project-away`"),
        None => Error::execution(format!(
            "`{label}` is damaged, cut short, or uses a feature that kqlite cannot read"
        ))
        .hint("write it again from its source"),
    }
}
