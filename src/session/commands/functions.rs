//! The commands that define, show and drop stored functions.

use super::Runner;
use super::tables::strings;
use crate::error::{Error, Result, Span};
use crate::parser::ast::{Function, Name};
use crate::storage::{Snapshot, StoredFunction};
use crate::types::{Scalar, Table};

/// What a defining command may do.
#[derive(Clone, Copy)]
pub struct Rights {
    pub may_create: bool,
    pub may_alter: bool,
    pub if_not_exists: bool,
}

impl Runner<'_> {
    pub fn define_function(&self, name: &Name, function: &Function, rights: Rights) -> Result<Table> {
        self.properties.allow(&["folder", "docstring", "view"])?;
        let text = |span: Span| {
            self.script
                .source
                .get(span.start..span.end)
                .ok_or_else(|| Error::internal("a function has no text"))
        };
        self.write(name, |transaction, _| {
            let old = if rights.may_create {
                transaction.function(&name.text)?
            } else {
                Some(stored(transaction, name)?)
            };
            if old.is_some() && !rights.may_alter && !rights.if_not_exists {
                return Err(Error::schema(format!("function `{}` already exists", name.text))
                    .hint("replace it with `.create-or-alter function`"));
            }
            if old.is_none() || rights.may_alter {
                let (notes, was_view) = old.map(|old| (old.notes, old.is_view)).unwrap_or_default();
                let is_view = self.properties.flag("view")?.unwrap_or(was_view || function.is_view);
                let (parameters, body) = (text(function.parameters_span)?, text(function.body_span)?);
                let stored = StoredFunction::new(parameters, body, self.properties.notes(notes), is_view);
                transaction.set_function(&name.text, &stored)?;
            }
            list_functions(transaction, Some(name))
        })
    }

    pub fn drop_functions(&self, names: &[Name], if_exists: bool) -> Result<Table> {
        self.session.write(self.control, |transaction, _| {
            for name in names {
                if !if_exists || transaction.function(&name.text)?.is_some() {
                    stored(transaction, name)?;
                    transaction.drop_function(&name.text)?;
                }
            }
            match names {
                [name] => Ok(Table::from_rows(strings(&["Name"]).into(), &[vec![Scalar::of(&name.text)]])),
                _ => list_functions(transaction, None),
            }
        })
    }
}

/// One function, or all of them.
pub fn list_functions(database: &Snapshot, only: Option<&Name>) -> Result<Table> {
    let row = |name: &str, function: StoredFunction| {
        let notes = &function.notes;
        Vec::from(
            [name, function.parameters(), function.body(), &notes.folder, &notes.docstring].map(Scalar::of),
        )
    };
    let mut rows = Vec::new();
    if let Some(name) = only {
        rows.push(row(&name.text, stored(database, name)?));
    } else {
        for name in database.function_names()? {
            rows.extend(database.function(&name)?.map(|function| row(&name, function)));
        }
    }
    Ok(Table::from_rows(strings(&["Name", "Parameters", "Body", "Folder", "DocString"]).into(), &rows))
}

fn stored(database: &Snapshot, name: &Name) -> Result<StoredFunction> {
    let known = database.function_names()?;
    database.function(&name.text)?.ok_or_else(|| {
        Error::translation(format!("no stored function `{}`", name.text))
            .at(name.span)
            .suggest(&name.text, known.iter().map(String::as_str))
    })
}
