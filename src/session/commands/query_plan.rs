//! `.show queryplan`.

use super::Runner;
use crate::error::Result;
use crate::parser::ast::Body;
use crate::types::{Batch, Column, Schema, Table, Type};

impl Runner<'_> {
    pub(super) fn show_query_plan(&self, query: &Body) -> Result<Table> {
        let lines = (self.context.plan)(self.database, query)?.lines(self.context.control)?;
        let column = Column::from_values(Type::String, lines.iter().map(String::as_str));
        Ok(Table::new(Schema::of(&[("Plan", Type::String)]), vec![Batch::new(vec![column], lines.len())]))
    }
}
