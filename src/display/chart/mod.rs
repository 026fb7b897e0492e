//! Turns a table and its `render` into a [`Chart`].

mod abbreviate;
mod alt_text;
mod axis;
mod cards;
mod categories;
mod codes;
mod extremes;
mod gather;
mod labels;
mod model;
mod palette;
mod pie;
mod plot;
mod points;
mod readings;
mod roles;
mod selection;
mod settings;
mod stack;

use std::cmp::Ordering;

pub(super) use abbreviate::{abbreviate, shorten};
pub use model::*;
pub(super) use readings::timespan_label;

use super::words::grouped;
use crate::error::Result;
use crate::render::Render;
use crate::types::Table;
use roles::Roles;
use settings::{Settings, Visualization};

/// The columns that a name may take in a description, and in a figure, which cannot measure its text beforehand.
const LONGEST_NAME: usize = 200;
const LONGEST_SHORT_NAME: usize = 36;

/// `None` for `render table`.
pub fn describe(table: &Table, render: &Render) -> Result<Option<Chart>> {
    let settings = Settings::read(render, &table.schema)?;
    if !matches!(settings.visualization, Visualization::Table | Visualization::Card) {
        // A point is gathered, sorted and placed, and each step has a copy.
        crate::runtime::memory::claim(table.row_count().saturating_mul(32 * table.schema.len()));
    }
    let mut notes = Vec::new();
    let body = match settings.visualization {
        Visualization::Table => return Ok(None),
        _ if table.row_count() == 0 => empty("The query returned no rows."),
        Visualization::Card => cards::describe(table, &settings, &mut notes),
        Visualization::Pie => pie::describe(table, &Roles::choose(table, &settings)?, &mut notes),
        Visualization::Plot(mark) => {
            plot::describe(table, &Roles::choose(table, &settings)?, mark, &settings, &mut notes)?
        }
    };
    let has_names = match &body {
        Body::Plot(plot) => plot.panels.iter().any(|panel| {
            let is_named =
                |name| [&panel.title, &panel.y.title].into_iter().flatten().any(|title| title == name);
            panel.series.len() > 1 || panel.series.iter().any(|series| !is_named(&series.name))
        }),
        Body::Pie { .. } => true,
        Body::Cards { .. } | Body::Empty { .. } => false,
    };
    Ok(Some(Chart { title: settings.title, legend: settings.legend.unwrap_or(has_names), notes, body }))
}

fn empty(message: &str) -> Body {
    Body::Empty { message: message.to_owned() }
}

/// The positions of the `most` greatest weights, none of them NaN, in their own order. Ties go to the earlier.
fn largest<W: PartialOrd>(weights: &[W], most: usize) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..weights.len()).collect();
    if positions.len() > most {
        let heavier = |a: usize, b: usize| weights[b].partial_cmp(&weights[a]).unwrap_or(Ordering::Equal);
        positions.select_nth_unstable_by(most, |&a, &b| heavier(a, b).then(a.cmp(&b)));
        positions.truncate(most);
        positions.sort_unstable();
    }
    positions
}

/// The note for a chart that kept only some of its things.
fn kept_note(shown: usize, all: usize, which: &str, things: &str, has_other: bool) -> String {
    let rest = if has_other { "; the rest are added up as Other" } else { "" };
    format!("Showing the {shown} {which} of {} {things}{rest}.", grouped(all))
}
