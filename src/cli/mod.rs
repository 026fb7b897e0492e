//! The `kqlite` command: its arguments and its exit status.

mod check;
mod hunt;
mod install;
mod print;
mod query;
mod setup;
mod tables;
mod terminal;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;

use crate::error::{ErrorKind, Result, inert};

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;
const WRONG_USAGE: u8 = 2;
/// What shells report for a process that SIGINT ended.
const INTERRUPTED: u8 = 130;

/// Run KQL (Kusto Query Language) on this machine
#[derive(Parser)]
#[command(name = "kqlite", bin_name = "kqlite", version)]
enum Command {
    /// Run queries and commands, and print their results
    Query(query::Arguments),
    /// Check the syntax, names and types of rules without running them
    Check(check::Arguments),
    /// Run every rule in some folders over a case's exports
    Hunt(hunt::Arguments),
    /// Register the KQL kernel with Jupyter, for this user
    Install,
    /// Run the kernel; Jupyter does this
    Kernel {
        #[arg(short = 'f', value_name = "CONNECTION_FILE")]
        connection_file: PathBuf,
        /// `jupyter run` and `jupyter console` pass their own arguments on.
        #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
        _of_the_client: Vec<OsString>,
    },
}

/// Runs the command and returns its exit status. The first argument is the program, as in
/// `std::env::args_os`. Where Python hosts the command, it is `sys.executable`.
pub fn main(args: impl IntoIterator<Item = OsString>) -> u8 {
    let mut args = args.into_iter().peekable();
    let program = PathBuf::from(args.peek().cloned().unwrap_or_default());
    let command = match Command::try_parse_from(args).and_then(checked) {
        Ok(command) => command,
        Err(message) => {
            let _ = message.print();
            return if message.use_stderr() { WRONG_USAGE } else { SUCCESS };
        }
    };
    run(command, &program).unwrap_or_else(|error| {
        terminal::complain(&error);
        if error.kind() == ErrorKind::Interrupted { INTERRUPTED } else { FAILURE }
    })
}

fn checked(command: Command) -> Result<Command, clap::Error> {
    if let Command::Query(query::Arguments { data, .. }) | Command::Hunt(hunt::Arguments { data, .. }) =
        &command
        && let Some(name) = tables::repeated_name(&data.tables)
    {
        let message = format!("--table names `{}` twice; use a pattern such as 'logs/*.csv'\n", inert(name));
        return Err(clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message));
    }
    Ok(command)
}

fn run(command: Command, program: &Path) -> Result<u8> {
    match command {
        Command::Query(arguments) => query::run(arguments)?,
        Command::Check(arguments) => return check::run(arguments),
        Command::Hunt(arguments) => return hunt::run(arguments),
        Command::Install => install::run(program)?,
        Command::Kernel { connection_file, .. } => {
            let database = std::env::var_os("KQLITE_DB").filter(|path| !path.is_empty());
            crate::kernel::run(&connection_file, database.map(PathBuf::from))?;
        }
    }
    Ok(SUCCESS)
}
