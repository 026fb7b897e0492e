//! The names and types under which a file's columns are read, when they are meant for a known table.

use foldhash::{HashMap, HashSet};

use crate::types::{Field, LooseNames, Schema};

pub struct Template {
    table: Schema,
    loose: LooseNames,
    /// The table's columns and a mapping's inputs, which take precedence.
    exact: HashMap<String, Field>,
    /// Whether a file's other columns are read too.
    pub keeps_others: bool,
    /// As in Kusto, names must be exact and a JSON string stays a string.
    pub is_strict: bool,
}

impl Template {
    /// A file must spell the names of `inputs` exactly, and those of the `table` in any way.
    pub fn new(table: &Schema, inputs: &Schema) -> Template {
        let exact = table.iter().chain(inputs.iter()).map(|field| (field.name.to_string(), field.clone()));
        Template {
            table: table.clone(),
            loose: LooseNames::new(table.names()),
            exact: exact.collect(),
            keeps_others: true,
            is_strict: false,
        }
    }

    /// The column that each of one file's `names` stands for. No two stand for the same.
    pub fn fields<'n>(&self, names: impl Iterator<Item = &'n str> + Clone) -> Vec<Option<&Field>> {
        let mut taken: HashSet<&str> = names.clone().collect();
        let field = |name: &str| {
            self.exact.get(name).or_else(|| {
                let meant = &*self.table[self.loose.position(name).filter(|_| !self.is_strict)?].name;
                self.exact.get(meant).filter(|_| taken.insert(meant))
            })
        };
        names.map(field).collect()
    }

    pub(super) fn field(&self, name: &str) -> Option<&Field> {
        self.exact.get(name)
    }
}
