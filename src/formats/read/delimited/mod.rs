//! CSV and its kin.

mod identifier;
mod layout;
mod sample;
mod split;

pub(super) use layout::Layout;
