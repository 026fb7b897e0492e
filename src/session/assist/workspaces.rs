//! Help and completion for the tables and mappings that ship with kqlite, whether or not a workspace is set.

use std::collections::BTreeSet;
use std::ops::Range;

use super::help::{declaration, described};
use super::prefix::{Prefix, Quote};
use super::{Assistant, Completion};
use crate::error::Result;
use crate::workspace::{Workspace, mapping_prefix, mappings, shipped_tables};

impl Assistant<'_> {
    /// Completes the string of `schema=`.
    pub(super) fn schemas(
        &self,
        text: &str,
        prefix: &Prefix,
        quote: Quote,
    ) -> (Range<usize>, Vec<Completion>) {
        let mut names = BTreeSet::from_iter(self.planner.table_names().unwrap_or_default());
        names.extend(shipped_tables().map(String::from));
        let fitting =
            names.iter().filter(|name| name.to_lowercase().starts_with(&prefix.text.to_lowercase()));
        let item = |text| Completion { text, kind: "table", signature: String::new() };
        let opening = text[prefix.span.clone()].find(quote.mark).map_or(0, |at| at + 1);
        (
            prefix.span.start + opening..prefix.span.end,
            fitting.filter_map(|name| quote.escape(name)).map(item).collect(),
        )
    }
}

/// `is_described` says that the session has something of this name, which then stands for the table.
pub(super) fn workspace_help(name: &str, is_described: bool) -> Result<Vec<String>> {
    let mut parts = Vec::new();
    if let Some(workspace) = Workspace::named(name) {
        parts.push(format!(
            "### Tables of `set workspace = '{}';`\n\n{}",
            workspace.name(),
            listed(workspace.table_names())
        ));
    }
    for workspace in Workspace::having(name).filter(|_| !is_described) {
        let title = format!("Table of `set workspace = '{}';`", workspace.name());
        parts.extend(workspace.schema(name)?.map(|schema| described(&title, &declaration(name, &schema))));
    }
    let prefix = mapping_prefix(name);
    let own = listed(mappings().map(|(name, _)| name).filter(|name| name.starts_with(&prefix)));
    if !own.is_empty() {
        parts.push(format!("Raw exports become this table through {own}, which `.help` also shows."));
    }
    if let Some((_, script)) = mappings().find(|(mapping, _)| *mapping == name && !is_described) {
        parts.push(described("Mapping", script.trim_end()));
    }
    Ok(parts)
}

fn listed<'n>(names: impl Iterator<Item = &'n str>) -> String {
    Vec::from_iter(names.map(|name| format!("`{name}`"))).join(", ")
}
