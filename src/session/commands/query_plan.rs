//! `.show queryplan`.

use super::Runner;
use crate::error::Result;
use crate::parser::ast::Body;
use crate::types::{Batch, Column, Schema, Table, Type};

impl Runner<'_> {
    pub(super) fn show_query_plan(&self, query: &Body) -> Result<Table> {
        let lines = self.plan(&self.snapshot(), &self.session.open_files(), query)?.lines(self.control)?;
        let column = Column::from_values(Type::String, lines.iter().map(String::as_str));
        Ok(Table::new(Schema::of(&[("Plan", Type::String)]), vec![Batch::new(vec![column], lines.len())]))
    }
}
