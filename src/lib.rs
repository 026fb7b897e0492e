//! KQL on one machine. [`session::Session`] is the front door; `docs/architecture.md` is the map.

pub mod cli;
pub mod display;
mod engine;
pub mod error;
pub mod file;
pub mod formats;
pub mod functions;
mod kernel;
mod keys;
pub mod parser;
mod plan;
mod planner;
#[cfg(feature = "python")]
mod python;
pub mod reference;
pub mod render;
pub mod runtime;
pub mod session;
pub mod source;
pub mod storage;
pub mod stream;
mod translator;
pub mod types;
pub mod workspace;
