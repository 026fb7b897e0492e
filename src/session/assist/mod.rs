//! Completion and help. Both work on unfinished text. Neither runs a query or waits for a lock.
//!
//! `prefix` finds the word at the cursor, and the parser says what it expects there. `context` asks the
//! planner for the names and columns in scope, and `candidates` lists what fits. `samples` reads the
//! little data that names depend on.

mod advice;
mod candidates;
mod context;
mod help;
mod paths;
mod prefix;
mod samples;
mod workspaces;

use std::ops::Range;

use foldhash::HashSet;

use self::context::Context;
use self::prefix::{Form, Prefix};
use self::samples::Samples;
use super::catalog::Names;
use super::kept::Kept;
use super::{Environment, Session};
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
    samples: &'a Samples,
    planner: Planner<'a>,
}

impl Session {
    /// What may be written at `cursor`, which counts code points, as Jupyter and Python do.
    pub fn complete(&self, text: &str, cursor: usize, environment: Option<&dyn Environment>) -> Completions {
        let offset = byte_offset(text, cursor);
        let found = self.with_assistant(&[], environment, |assistant| Ok(assistant.complete(text, offset)));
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
        self.with_assistant(&[], environment, |assistant| Ok(assistant.inspect(text, offset))).ok()?
    }

    fn with_assistant<T>(
        &self,
        declarations: &[Declaration],
        environment: Option<&dyn Environment>,
        work: impl FnOnce(&mut Assistant) -> Result<T>,
    ) -> Result<T> {
        let (files, control) = (self.open_files(), Control::never_waiting());
        let (database, kept) = (self.database().snapshot(&control), super::lock(&self.kept).clone());
        let names = Names {
            database: &database,
            environment,
            library: &self.library,
            files: &files,
            control: &control,
        };
        guarded(|| {
            let samples = Samples::new(self.database(), self.files.clone());
            let preview = |files: &_| samples.file_columns(files);
            let mut planner = names.planner(None, self.dialect, &kept.declarations(), None)?;
            planner.preview = Some(&preview);
            for (statement, source) in declarations {
                // A declaration that fails does not affect the others.
                _ = planner.declare(statement, source);
            }
            work(&mut Assistant { names: &names, kept: &kept, samples: &samples, planner })
        })
    }
}

impl Assistant<'_> {
    fn complete(&mut self, text: &str, cursor: usize) -> Option<(Range<usize>, Vec<Completion>)> {
        let prefix = Prefix::at(text, cursor)?;
        let before = &text[..prefix.span.start];
        let context = Context::at_end(&mut self.planner, before);
        if let Form::String(quote) = prefix.form {
            if context.file_call().is_some() && before.trim_end_matches([' ', '=']).ends_with("schema") {
                return Some(self.schemas(text, &prefix, quote));
            }
            if let Some(path) = context.indexed_path() {
                return Some(self.quoted_keys(path, before, &prefix, quote));
            }
            return context
                .takes_path()
                .then(|| paths::complete(text, &prefix, quote, self.names.files.access()));
        }
        let (lowered, mut seen) = (prefix.text.to_lowercase(), HashSet::default());
        let items = (self.candidates(&context, before, &prefix.text).into_iter())
            .filter(|candidate| candidate.name.to_lowercase().starts_with(&lowered))
            .filter_map(|candidate| candidate.written(prefix.form))
            .filter(|item| seen.insert(item.text.clone()));
        Some((prefix.span, items.collect()))
    }

    /// A stored function's parameter list, with its brackets.
    fn function_parameters(&self, name: &str) -> Option<String> {
        Some(self.names.database.function(name).ok()??.parameters().to_owned())
    }

    fn function_docstring(&self, name: &str) -> Result<String> {
        Ok(self.names.database.function(name)?.map(|function| function.notes).unwrap_or_default().docstring)
    }

    fn table_docstring(&self, name: &str) -> String {
        self.names.database.table_notes(name).unwrap_or_default().docstring
    }

    fn kept_names(&self) -> impl Iterator<Item = &str> {
        self.kept.names()
    }
}

fn byte_offset(text: &str, code_points: usize) -> usize {
    text.char_indices().nth(code_points).map_or(text.len(), |(offset, _)| offset)
}
