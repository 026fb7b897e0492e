//! The language's reference, as data. Help, completion and the manual's two long pages all read it.

pub mod commands;
pub mod operators;
pub mod pages;
pub mod plugins;
pub mod special;
mod topic;

pub use topic::{Kind, Topic, fenced, find, topics};
