//! The value of one option of a read or an export.

use crate::error::{Error, Result};
use crate::types::Value;

#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub name: &'a str,
    pub value: Value<'a>,
}

impl<'a> Setting<'a> {
    pub fn flag(self) -> Result<bool> {
        self.value.to_bool().ok_or_else(|| self.must_be("true or false"))
    }

    /// A command line gives it as text.
    pub fn integer(self) -> Option<i64> {
        self.value.as_long().or_else(|| self.value.as_str().parse().ok())
    }

    pub fn text(self) -> Result<&'a str> {
        if let Value::String(text) = self.value { Ok(text) } else { Err(self.must_be("a string")) }
    }

    /// What the value stands for among `choices`, in any case.
    pub fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        chosen.map(|(_, choice)| *choice).ok_or_else(|| {
            let names: Vec<String> = choices.iter().map(|(name, _)| format!("'{name}'")).collect();
            self.must_be(&format!("one of {}", names.join(", ")))
        })
    }

    pub fn must_be(self, expected: &str) -> Error {
        Error::translation(format!("`{}` must be {expected}, not `{}`", self.name, self.value))
    }

    pub fn unknown(self, known: &[&str]) -> Error {
        Error::translation(format!("no option `{}`", self.name))
            .hint(format!("the options are {}", known.join(", ")))
            .suggest(self.name, known.iter().copied())
    }
}
