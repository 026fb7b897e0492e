//! A command's `with (name = value, ...)`.

use crate::error::{Error, Result};
use crate::parser::ast::{Expr, ExprKind, Name, Property};
use crate::storage::Notes;
use crate::types::{Scalar, Value};

/// These tell a cluster how to go about its work, and change no result.
const IGNORED: [&str; 4] = ["distributed", "distribution", "persistDetails", "skipvalidation"];

pub struct Properties<'a>(Vec<(&'a Name, Scalar)>);

impl<'a> Properties<'a> {
    pub fn of(
        properties: &'a [Property],
        evaluate: impl Fn(&Expr) -> Result<Scalar>,
    ) -> Result<Properties<'a>> {
        let mut evaluated = Vec::new();
        for Property { name, values } in
            properties.iter().filter(|property| !is_among(&property.name, &IGNORED))
        {
            for value in values {
                evaluated.push(match &value.kind {
                    ExprKind::Name(word) => (name, Scalar::of(word)),
                    _ => (name, evaluate(value)?),
                });
            }
        }
        Ok(Properties(evaluated))
    }

    /// Refuses any property but these.
    pub fn allow(&self, known: &[&str]) -> Result<()> {
        let Some((name, _)) = self.0.iter().find(|(name, _)| !is_among(name, known)) else { return Ok(()) };
        Err(Error::unsupported(format!("this command has no property `{}` in kqlite", name.text))
            .at(name.span)
            .hint(format!("its properties are {}", known.join(", ")))
            .suggest(&name.text, known.iter().copied()))
    }

    pub fn apply(&self, mut set: impl FnMut(&str, Value) -> Result<()>) -> Result<()> {
        self.0
            .iter()
            .try_for_each(|(name, value)| set(&name.text, value.value()).map_err(|error| error.at(name.span)))
    }

    pub fn flag(&self, wanted: &str) -> Result<Option<bool>> {
        let read = |(name, value): &(&Name, Scalar)| {
            let refusal =
                || Error::translation(format!("`{}` must be true or false", name.text)).at(name.span);
            value.value().to_bool().ok_or_else(refusal)
        };
        self.find(wanted).map(read).transpose()
    }

    /// `notes`, changed by `folder` and `docstring` where those are given.
    pub fn notes(&self, notes: Notes) -> Notes {
        let text = |wanted| self.find(wanted).map(|(_, value)| value.value().to_string());
        Notes {
            folder: text("folder").unwrap_or(notes.folder),
            docstring: text("docstring").unwrap_or(notes.docstring),
        }
    }

    fn find(&self, wanted: &str) -> Option<&(&'a Name, Scalar)> {
        self.0.iter().rfind(|(name, _)| is_among(name, &[wanted]))
    }
}

fn is_among(name: &Name, names: &[&str]) -> bool {
    names.iter().any(|other| other.eq_ignore_ascii_case(&name.text))
}
