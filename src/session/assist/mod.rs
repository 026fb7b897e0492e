//! Completion and help. Both work on unfinished text, and neither reads a row.
//!
//! `typed` finds the word at the cursor, `levels` splits the text before it at brackets, statements and
//! pipes, `place` plans the finished parts to learn the names and columns, and `offers` lists what fits.

mod help;
mod levels;
mod offers;
mod paths;
mod place;
mod typed;

use std::ops::Range;

use foldhash::HashSet;

use self::place::Place;
use self::typed::{Form, Typed};
use super::catalog::Names;
use super::kept::Kept;
use super::{Dialect, Environment, Session};
use crate::error::Result;
use crate::planner::{Declaration, Planner};
use crate::runtime::Control;
use crate::runtime::stack::guarded;

#[derive(Clone, Debug, Default)]
pub struct Completions {
    /// The code points that an item replaces.
    pub replaced: Range<usize>,
    /// The likeliest first.
    pub items: Vec<Completion>,
}

#[derive(Clone, Debug)]
pub struct Completion {
    pub text: String,
    /// A column's type, or a word such as `table`, `function` or `operator`.
    pub kind: &'static str,
    /// One line, which may be empty.
    pub signature: String,
}

/// What the session knows at some point in a cell.
struct Assistant<'a> {
    names: &'a Names<'a>,
    kept: &'a Kept,
    planner: Planner<'a>,
}

impl Session {
    /// What may be written at `cursor`, which counts code points, as Jupyter and Python do.
    pub fn complete(&self, text: &str, cursor: usize, environment: Option<&dyn Environment>) -> Completions {
        let offset = byte_offset(text, cursor);
        let found = self.assisting(&[], environment, |assistant| Ok(assistant.complete(text, offset)));
        let (span, items) = found.ok().flatten().unwrap_or((offset..offset, Vec::new()));
        let [start, end] = [span.start, span.end].map(|offset| text[..offset].chars().count());
        Completions { replaced: start..end, items }
    }

    /// Markdown about the name at `cursor`, or else about the call or the operator around it.
    pub fn inspect(
        &self,
        text: &str,
        cursor: usize,
        environment: Option<&dyn Environment>,
    ) -> Option<String> {
        let offset = byte_offset(text, cursor);
        self.assisting(&[], environment, |assistant| Ok(assistant.inspect(text, offset))).ok()?
    }

    fn assisting<T>(
        &self,
        declarations: &[Declaration],
        environment: Option<&dyn Environment>,
        work: impl FnOnce(&mut Assistant) -> Result<T>,
    ) -> Result<T> {
        let (files, control) = (self.open_files(), Control::default());
        let (database, kept) = (self.database().snapshot(&control), super::lock(&self.kept).clone());
        let names = Names { database: &database, environment, files: &files };
        guarded(|| {
            let mut planner = Planner::new(&names, &control, self.dialect == Dialect::Adxlite);
            planner.is_dry = true;
            planner.declare_kept(&kept.declarations())?;
            for (statement, source) in declarations {
                // A declaration that fails takes only its own name with it.
                _ = planner.declare(statement, source);
            }
            work(&mut Assistant { names: &names, kept: &kept, planner })
        })
    }
}

impl Assistant<'_> {
    fn complete(&mut self, text: &str, cursor: usize) -> Option<(Range<usize>, Vec<Completion>)> {
        let typed = Typed::at(text, cursor)?;
        let place = Place::find(&mut self.planner, text, typed.span.clone())?;
        if let Form::String(quote) = typed.form {
            return place.takes_path().then(|| paths::complete(text, &typed, quote));
        }
        let (prefix, mut seen) = (typed.text.to_lowercase(), HashSet::default());
        let offers = self.offers(&place, &typed.text).into_iter();
        let items = offers
            .filter(|offer| offer.name.to_lowercase().starts_with(&prefix))
            .filter_map(|offer| offer.written(typed.form))
            .filter(|item| seen.insert(item.text.clone()));
        Some((typed.span, items.collect()))
    }
}

fn byte_offset(text: &str, code_points: usize) -> usize {
    text.char_indices().nth(code_points).map_or(text.len(), |(offset, _)| offset)
}
