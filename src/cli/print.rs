//! Results on standard output.

use std::io::{self, IsTerminal, Write};

use super::terminal;
use crate::display::{TableOptions, table_text};
use crate::error::{Error, Result, inert};
use crate::formats::{write_csv, write_json_lines, write_json_response};
use crate::runtime::Control;
use crate::session::{Output, OutputKind};
use crate::types::Table;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    Jsonl,
}

pub struct Printer<'a> {
    format: Format,
    control: &'a Control,
    has_printed: bool,
    /// JSON is one document, so it waits for the whole script.
    held: Vec<Output>,
}

impl Printer<'_> {
    pub fn new(format: Format, control: &Control) -> Printer<'_> {
        Printer { format, control, has_printed: false, held: Vec::new() }
    }

    pub fn print(&mut self, output: &Output) -> Result<()> {
        if output.kind == OutputKind::Receipt && self.format != Format::Table {
            return Ok(());
        }
        let gap = if std::mem::replace(&mut self.has_printed, true) { "\n" } else { "" };
        match self.format {
            Format::Table => {
                let options =
                    TableOptions { max_rows: output.display_rows.unwrap_or(usize::MAX), elapsed: None };
                let text = output.help().map_or_else(|| table_text(&output.table, &options), str::to_owned);
                self.write(|out| writeln!(out, "{gap}{text}"))
            }
            Format::Csv => self.write(|out| {
                out.write_all(gap.as_bytes())?;
                let guarded = write_csv(out, &output.table)?;
                if guarded > 0 {
                    terminal::complain(format_args!(
                        "note: put ' before text that a spreadsheet would run ({guarded} in all); \
                         --format jsonl keeps text exact"
                    ));
                }
                Ok(())
            }),
            Format::Jsonl => self.write(|out| write_json_lines(out, &output.table)),
            Format::Json => {
                self.held.push(output.clone());
                Ok(())
            }
        }
    }

    /// As if a query had given it.
    pub fn print_table(&mut self, table: Table) -> Result<()> {
        self.print(&Output::new(OutputKind::Rows, table))
    }

    pub fn finish(self) -> Result<()> {
        if self.format != Format::Json {
            return Ok(());
        }
        let tables: Vec<_> = self.held.iter().map(|output| (output.name.as_str(), &output.table)).collect();
        self.write(|out| write_json_response(out, &tables))
    }

    fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        to_stdout(self.control, write)
    }
}

/// A reader that has seen enough, as `head` does, is no error.
pub fn to_stdout(control: &Control, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = Stdout { control, is_terminal: io::stdout().is_terminal() };
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            control.check()?;
            Err(Error::execution(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

/// Stops at Ctrl-C, and spells out what a terminal would act on. Each write holds whole characters.
struct Stdout<'a> {
    control: &'a Control,
    is_terminal: bool,
}

impl Write for Stdout<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut out = io::stdout().lock();
        let check = || self.control.check().map_err(io::Error::other);
        if !self.is_terminal {
            return check().and_then(|()| out.write(bytes));
        }
        for (index, line) in String::from_utf8_lossy(bytes).split('\n').enumerate() {
            check()?;
            write!(out, "{}{}", if index > 0 { "\n" } else { "" }, inert(line))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
