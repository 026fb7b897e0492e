//! The options that say what tables and functions there are, which `query`, `check` and `hunt` share.

use std::path::PathBuf;
use std::sync::Arc;

use super::tables::{Assignment, FileTables};
use super::terminal;
use crate::error::Result;
use crate::formats::ReadOptions;
use crate::runtime::Control;
use crate::session::{Options, Session};
use crate::workspace::library::Library;

#[derive(clap::Args)]
pub struct Definitions {
    /// The database file [default: in memory]
    #[arg(long, value_name = "FILE")]
    pub db: Option<PathBuf>,
    /// Make that product's tables exist
    #[arg(long, value_parser = ["sentinel", "defender"])]
    pub workspace: Option<String>,
    /// Load tables, functions and watchlists from a file or a folder; may be repeated
    #[arg(long = "library", value_name = "PATH")]
    pub libraries: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Data {
    #[command(flatten)]
    pub definitions: Definitions,
    /// Read a file, or all that match a pattern, as a table; may be repeated
    #[arg(long = "table", value_name = "NAME=PATH")]
    pub tables: Vec<Assignment>,
    /// Give each --table an option of file(), such as dayfirst=true; may be repeated
    #[arg(long = "option", value_name = "KEY=VALUE")]
    options: Vec<Assignment>,
    /// Count now() and ago() from this time, or from the newest row
    #[arg(long, value_name = "TIME|latest")]
    pub now: Option<String>,
}

impl Definitions {
    pub fn open(&self, read_only: bool, control: &Control) -> Result<Session> {
        let library = Library::load(&self.libraries, control)?;
        terminal::notify(&control.take_notices());
        let options = Options {
            path: self.db.clone(),
            read_only: read_only && self.db.is_some(),
            ..Options::default()
        };
        let session = Session::open(options)?.with_library(Arc::new(library));
        self.workspace.as_ref().map_or(Ok(()), |name| session.preset("workspace", name, control))?;
        Ok(session)
    }
}

impl Data {
    pub fn open(&self, read_only: bool, control: &Control) -> Result<(Session, FileTables)> {
        let session = self.definitions.open(read_only, control)?;
        let tables = FileTables::new(&self.tables, &self.options)?;
        self.now.as_ref().map_or(Ok(()), |time| session.preset("query_now", time, control))?;
        // What settles a doubt about the tables also does for the query's own `file()`.
        for (option, of_file) in ReadOptions::DEFAULTS {
            let given = self.options.iter().rfind(|given| given.name.eq_ignore_ascii_case(of_file));
            given.map_or(Ok(()), |given| session.preset(option, &given.value, control))?;
        }
        Ok((session, tables))
    }
}
