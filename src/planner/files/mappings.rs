//! Finds the functions that map raw exports to a table, and applies one.

use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::rc::Rc;

use indexmap::IndexMap;

use super::Target;
use super::columns::{absent, empty, unpacked};
use crate::error::{Result, Span};
use crate::formats::Template;
use crate::parser::ast::{ParameterType, Statement};
use crate::parser::parse_script;
use crate::plan::Plan;
use crate::planner::outline::declared;
use crate::planner::scope::{Entry, Meaning};
use crate::planner::tables::as_table;
use crate::planner::{Planner, Row};
use crate::types::Schema;
use crate::workspace;

pub(super) struct Mapping {
    function: Rc<Entry>,
    pub inputs: Schema,
}

impl Mapping {
    /// How many of its inputs a file has, spelt exactly and in any way, if the mapping is for that file.
    pub fn fit(&self, header: &[String], table: &Schema, template: &Template) -> Option<(usize, usize)> {
        let has = |name: &str| header.iter().any(|column| column == name);
        let fields = template.fields(header.iter().map(String::as_str));
        let means = |name: &str| fields.iter().flatten().any(|field| &*field.name == name);
        let present = self.inputs.names().filter(|name| means(name)).count();
        // What was mapped once and exported may still have some of the inputs.
        let is_mapped = table.first().is_some_and(|first| has(&first.name))
            && (present < self.inputs.len() || table.names().all(has));
        let exact = self.inputs.names().filter(|name| has(name)).count();
        (means(&self.inputs.first()?.name) && !is_mapped).then_some((exact, present))
    }
}

impl Planner<'_> {
    /// The user's own come first, and take the place of shipped ones with the same names.
    pub(super) fn mappings_to(&mut self, target: &Target) -> Result<Vec<Mapping>> {
        let (prefix, mut functions) = (workspace::mapping_prefix(&target.name), IndexMap::new());
        for entry in self.scope.entries().filter(|entry| entry.name.starts_with(&prefix)) {
            functions.entry(entry.name.clone()).or_insert_with(|| Some(entry.clone()));
        }
        for name in self.catalog.function_names()?.into_iter().filter(|name| name.starts_with(&prefix)) {
            let function = self.stored_function(&name, Span::default())?;
            functions.entry(name).or_insert(function);
        }
        // One script has several mappings to a table.
        let mut parsed = HashMap::new();
        for (name, script) in
            workspace::mappings().filter(|(name, _)| target.is_shipped && name.starts_with(&prefix))
        {
            if !functions.contains_key(name) {
                let statements = match parsed.entry(script.as_ptr()) {
                    Occupied(known) => known.into_mut(),
                    Vacant(new) => new.insert(parse_script(script)?),
                };
                functions.insert(name.into(), self.shipped_function(name, script, statements)?);
            }
        }
        let mapping = |function: Rc<Entry>| {
            let Meaning::Function(definition) = &function.meaning else { return None };
            let ParameterType::Table(inputs) = &definition.parameters.first()?.ty else { return None };
            Some(Mapping { inputs: declared(inputs), function })
        };
        Ok(functions.into_values().flatten().filter_map(mapping).collect())
    }

    /// It sees the other names of its `script`, and none of the query's.
    fn shipped_function(
        &mut self,
        name: &str,
        script: &str,
        statements: &[Statement],
    ) -> Result<Option<Rc<Entry>>> {
        let source = self.source.calling(name, Span::default(), script.into());
        let outer = (std::mem::take(&mut self.scope), self.source.clone());
        let declared = statements.iter().try_for_each(|it| self.declare(it, &source));
        let function = self.scope.find(name);
        (self.scope, self.source) = outer;
        declared.map(|()| function)
    }

    /// The columns in `as_written` keep their type.
    pub(super) fn mapped(
        &mut self,
        rows: &Plan,
        mapping: &Mapping,
        table: &Schema,
        as_written: &[String],
    ) -> Result<Plan> {
        let input =
            self.with_types(&rows.append(absent(&mapping.inputs, rows).map(empty)), &mapping.inputs, &[])?;
        // A mapping must give the same rows in either dialect.
        let is_adxlite = std::mem::take(&mut self.settings.is_adxlite);
        let output = self.invoke(&mapping.function, Some(input), &[], Row::default());
        self.settings.is_adxlite = is_adxlite;
        self.with_types(&unpacked(&as_table(output?)?, table), table, as_written)
    }

    fn with_types(&mut self, rows: &Plan, types: &Schema, as_written: &[String]) -> Result<Plan> {
        let mut columns = rows.columns();
        for (name, expr) in columns.iter_mut().filter(|(name, _)| !as_written.iter().any(|it| **it == **name))
        {
            if let Some(position) = types.position(name) {
                *expr = self.cast(expr.clone(), types[position].ty)?;
            }
        }
        Ok(rows.project(columns))
    }
}
