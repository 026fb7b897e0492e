//! Fits incoming rows to a table's columns: by name, and widening only where no value changes.

use std::collections::{HashMap, HashSet};

use super::cells::is_exact_as_real;
use super::layout::check_width;
use crate::error::{Error, Result};
use crate::types::{Batch, Column, Field, Schema, Type, Value};

/// Checks that a table can have these columns.
pub fn check_columns(schema: &Schema) -> Result<()> {
    check_width(schema.len())?;
    let mut seen = HashSet::new();
    match schema.names().find(|name| !seen.insert(*name)) {
        Some(name) => Err(Error::schema(format!("column `{name}` appears twice"))),
        None if schema.is_empty() => Err(Error::schema("a table needs at least one column")),
        None => Ok(()),
    }
}

/// For each column of a table, where the incoming rows have it.
pub struct Conformer<'a> {
    table: String,
    schema: &'a Schema,
    places: Vec<Option<usize>>,
}

impl<'a> Conformer<'a> {
    /// With `fills`, a column that the incoming rows lack is null in them.
    pub fn new(table: &str, schema: &'a Schema, incoming: &Schema, fills: bool) -> Result<Conformer<'a>> {
        check_columns(incoming)?;
        let own: HashSet<&str> = schema.names().collect();
        if let Some(extra) = incoming.names().find(|name| !own.contains(name)) {
            return Err(Error::schema(format!("table `{table}` has no column `{extra}`"))
                .hint("drop it with `project-away`, or add it to the table with `with (extend_schema=true)`")
                .suggest(extra, schema.names().filter(|name| incoming.position(name).is_none())));
        }
        let places: HashMap<&str, usize> = incoming.names().zip(0..).collect();
        let place = |Field { name, .. }: &Field| match places.get(&**name) {
            None if fills => Ok(None),
            None => Err(Error::schema(format!("the new rows lack column `{name}` of table `{table}`"))
                .hint("add it, or leave it null with `with (extend_schema=true)`")),
            Some(&place) => Ok(Some(place)),
        };
        Ok(Conformer {
            table: table.into(),
            schema,
            places: schema.iter().map(place).collect::<Result<_>>()?,
        })
    }

    pub fn apply(&self, batch: &Batch) -> Result<Batch> {
        let column = |(field, place): (&Field, &Option<usize>)| match place {
            Some(place) => self.fit(&batch.columns()[*place], field),
            None => Ok(Column::nulls(field.ty, batch.rows())),
        };
        Ok(Batch::new(self.schema.iter().zip(&self.places).map(column).collect::<Result<_>>()?, batch.rows()))
    }

    /// A column without values fits any type, since a file or a DataFrame can only guess at its own.
    fn fit(&self, column: &Column, field: &Field) -> Result<Column> {
        let (Field { name, ty, .. }, own) = (field, column.ty());
        if widens(own, *ty) {
            return widen(column, field);
        }
        if column.iter().all(|value| value.is_null() || own == Type::String && value.is_empty()) {
            return Ok(Column::nulls(*ty, column.len()));
        }
        Err(Error::schema(format!(
            "column `{name}` is {ty} in table `{}`, but {own} in the new rows",
            self.table
        ))
        .hint(format!("convert it with to{ty}()")))
    }
}

fn widens(from: Type, to: Type) -> bool {
    from == to || (from.is_integer() && to.is_number() && to > from)
}

fn widen(column: &Column, field: &Field) -> Result<Column> {
    if column.ty() == field.ty {
        return Ok(column.clone());
    }
    let mut integers = column.iter().filter_map(Value::as_long);
    if field.ty == Type::Real
        && let Some(integer) = integers.find(|integer| !is_exact_as_real(*integer))
    {
        return Err(Error::schema(format!(
            "column `{}` is real, which cannot hold {integer} exactly",
            field.name
        ))
        .hint("round it with toreal()"));
    }
    Ok(Column::from_values(field.ty, column.iter()))
}
