//! `kqlite query`: runs a script in a session of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::print::{Format, Printer};
use super::setup::Data;
use super::terminal::{self, StatusLine};
use crate::display;
use crate::error::{Error, Result};
use crate::runtime::Control;
use crate::runtime::progress;
use crate::session::{Output, Request};
use crate::workspace::read_text;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub data: Data,
    /// How to print results
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Save the picture that `render` draws
    #[arg(long, value_name = "OUT.png")]
    chart: Option<PathBuf>,
    /// KQL, or - to read it from standard input
    query: String,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let text = if arguments.query == "-" { read_text(Path::new("-"))? } else { arguments.query };
    let control = Arc::new(Control::default());
    terminal::cancel_on_ctrl_c(control.clone());

    let (session, tables) = arguments.data.open(false, &control)?;
    let request = Request { control: &control, environment: Some(&tables) };
    let mut printer = Printer::new(arguments.format, &control);
    let mut charts = arguments.chart.map(|path| ChartFiles { path, saved: 0 });

    let status = StatusLine::default();
    let mut show = |output: Output| {
        status.hidden(|| printer.print(&output).map(|()| terminal::notify(&output.notices)))?;
        let notes = charts.as_mut().map(|charts| charts.save(&output)).transpose()?;
        status.hidden(|| terminal::notify(&notes.unwrap_or_default()));
        Ok(())
    };
    progress::watch(&control, |line| status.show(line), || session.run(&text, request, &mut show))?;
    control.guard(|| status.hidden(|| printer.finish()))?;

    if charts.is_some_and(|charts| charts.saved == 0) {
        return Err(Error::execution("--chart has nothing to save")
            .hint("end the query with a chart, such as `| render timechart`"));
    }
    Ok(())
}

struct ChartFiles {
    path: PathBuf,
    saved: usize,
}

impl ChartFiles {
    /// The first chart goes to `out.png`, the second to `out-2.png`, and so on. Returns the chart's notes.
    fn save(&mut self, output: &Output) -> Result<Vec<String>> {
        let Some(render) = &output.render else { return Ok(Vec::new()) };
        let Some(chart) = display::describe(&output.table, render)? else { return Ok(Vec::new()) };
        self.saved += 1;
        let mut path = self.path.clone();
        if self.saved > 1 {
            let mut name = path.file_stem().unwrap_or_default().to_owned();
            name.push(format!("-{}.png", self.saved));
            path.set_file_name(name);
        }
        std::fs::write(&path, chart.png()?.bytes)
            .map_err(|error| Error::execution(format!("cannot write `{}`: {error}", path.display())))?;
        Ok(chart.notes)
    }
}
