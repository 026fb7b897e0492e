//! From patterns to inputs. A pattern yields files, and each file yields the inputs that it contains.

use std::path::Path;

use super::input::Input;
use super::options::ReadOptions;
use crate::error::Result;
use crate::file::FileAccess;
use crate::runtime::{Control, parallel};

/// Opens the inputs side by side, and keeps their order.
pub(super) fn open_each<T: Send>(
    access: &FileAccess,
    patterns: &[String],
    options: &ReadOptions,
    control: &Control,
    open: impl Fn(Input) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let opened = parallel::map(access.matching(patterns, control)?, |path| {
        control.check()?;
        inputs(&path, options, control)?.into_iter().map(&open).collect::<Result<Vec<T>>>()
    });
    Ok(opened.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// A plain or compressed file is one input.
fn inputs(path: &Path, options: &ReadOptions, control: &Control) -> Result<Vec<Input>> {
    Ok(vec![Input::of_file(path, options.encoding, control)?])
}
