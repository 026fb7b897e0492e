//! The names and types under which a file's columns are read, when they are meant for a known table.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::types::{Field, LooseNames, Schema};

pub struct Template {
    /// A mapping's inputs, which take precedence, and then the table's columns.
    fields: Vec<Field>,
    exact: HashMap<Arc<str>, usize>,
    loose: LooseNames,
    /// Whether a file's other columns are read too.
    pub keeps_others: bool,
    /// As in Kusto, names must be exact and a JSON string stays a string.
    pub is_strict: bool,
}

impl Template {
    pub fn new(table: &Schema, inputs: &Schema) -> Template {
        let fields = Vec::from_iter(inputs.iter().chain(table.iter()).cloned());
        let exact = fields.iter().enumerate().rev().map(|(at, field)| (field.name.clone(), at)).collect();
        let loose = LooseNames::new(fields.iter().map(|field| &*field.name));
        Template { fields, exact, loose, keeps_others: true, is_strict: false }
    }

    /// The column that each of one file's `names` stands for. No two stand for the same.
    pub fn fields<'n>(&self, names: impl Iterator<Item = &'n str> + Clone) -> Vec<Option<&Field>> {
        let mut taken: HashSet<&str> = names.clone().collect();
        let field = |name: &str| {
            self.field(name).or_else(|| {
                let meant = &self.fields[self.loose.position(name).filter(|_| !self.is_strict)?];
                taken.insert(&meant.name).then_some(meant)
            })
        };
        names.map(field).collect()
    }

    pub(super) fn field(&self, name: &str) -> Option<&Field> {
        self.exact.get(name).map(|&at| &self.fields[at])
    }
}
