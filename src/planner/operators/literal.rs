//! Tables that a query spells out: `print`, `range`, `datatable` and `getschema`.

use std::sync::Arc;

use crate::engine::Range;
use crate::error::{Error, Result};
use crate::parser::ast;
use crate::plan::Plan;
use crate::planner::columns::{ItemName, name_items};
use crate::planner::names::Namer;
use crate::planner::{Planner, Row};
use crate::types::{Batch, ColumnBuilder, Field, Scalar, Schema, Table, Type};

pub(in crate::planner) fn schema(columns: &[ast::ColumnDeclaration]) -> Result<Schema> {
    let mut namer = Namer::default();
    columns.iter().map(|column| Ok(Field::new(namer.claim(&column.name)?, column.ty))).collect()
}

fn literal(table: Table) -> Plan {
    Plan::scan(Arc::new(table)).serialized(true)
}

pub(super) fn getschema(input: &Plan) -> Plan {
    let schema = Schema::of(&[
        ("ColumnName", Type::String),
        ("ColumnOrdinal", Type::Int),
        ("DataType", Type::String),
        ("ColumnType", Type::String),
    ]);
    let row = |(ordinal, field): (usize, &Field)| {
        vec![
            Scalar::of(&*field.name),
            Scalar::of(ordinal),
            Scalar::of(field.ty.dotnet_name()),
            Scalar::of(field.ty.name()),
        ]
    };
    literal(Table::from_rows(schema, &input.schema.iter().enumerate().map(row).collect::<Vec<_>>()))
}

impl Planner<'_> {
    pub(super) fn print(&mut self, list: &[ast::Named]) -> Result<Plan> {
        let one_row = literal(Table::new(Schema::default(), vec![Batch::new(Vec::new(), 1)]));
        let (input, mut items) = self.items(&one_row, list, Row::default())?;
        for (index, item) in items.iter_mut().enumerate() {
            if item.expr.reads_columns && input.schema.is_empty() {
                return Err(Error::translation("`print` cannot use a column"));
            }
            if let ItemName::Natural(name) = &mut item.name {
                *name = Some(format!("print_{index}"));
            }
        }
        Ok(input.project(name_items(items)?))
    }

    pub(super) fn range(
        &mut self,
        name: &ast::Name,
        from: &ast::Expr,
        to: &ast::Expr,
        step: &ast::Expr,
    ) -> Result<Plan> {
        let (first, last, stride) = (self.constant(from)?, self.constant(to)?, self.constant(step)?);
        let held = |value: &Scalar| if value.ty() == Type::Dynamic { value.value().ty() } else { value.ty() };
        let (ty, step_type) = match (held(&first).common(held(&last)), held(&stride)) {
            (Some(ty @ (Type::Datetime | Type::Timespan)), Type::Timespan) => (ty, Type::Timespan),
            (Some(ends), step) if ends.is_number() && step.is_number() => {
                let ty = ends.max(step).max(Type::Long);
                (ty, ty)
            }
            _ => {
                let message = format!(
                    "a range cannot go from {} to {} in steps of {}",
                    first.ty(),
                    last.ty(),
                    stride.ty()
                );
                return Err(Error::translation(message).at(from.span.to(step.span)));
            }
        };
        let range = Range::new(
            Field::new(name.text.as_str(), ty),
            first.convert(ty),
            &last.convert(ty),
            stride.convert(step_type),
        );
        Ok(Plan::named_scan("range", Arc::new(range.map_err(|error| error.at(step.span))?)).serialized(true))
    }

    pub(super) fn datatable(
        &mut self,
        columns: &[ast::ColumnDeclaration],
        cells: &[ast::Expr],
    ) -> Result<Plan> {
        let schema = schema(columns)?;
        if !cells.len().is_multiple_of(schema.len()) {
            let error = Error::translation(format!(
                "{} values do not fill rows of {} columns",
                cells.len(),
                schema.len()
            ));
            return Err(error.at(cells[cells.len() - 1].span));
        }
        let mut builders: Vec<ColumnBuilder> = schema.types().map(ColumnBuilder::new).collect();
        for (index, cell) in cells.iter().enumerate() {
            let (field, value) = (&schema[index % schema.len()], self.constant(cell)?);
            let converted = value.value().convert(field.ty);
            let is_kept = !converted.is_null()
                && converted.compare(value.value()).is_none_or(|ordering| ordering.is_eq());
            let is_rounded = matches!(field.ty, Type::Real | Type::Decimal) && value.ty().is_number();
            if !(is_kept || is_rounded || value.value().is_empty()) {
                return Err(Error::translation(format!(
                    "`{}` is {:#}, which cannot hold this",
                    field.name, field.ty
                ))
                .at(cell.span));
            }
            match &mut builders[index % schema.len()] {
                builder if field.ty == Type::Dynamic && value.ty() == Type::String => {
                    builder.push_parsed(converted.as_str())
                }
                builder => builder.push(converted),
            }
        }
        let rows = cells.len().checked_div(schema.len()).unwrap_or(0);
        Ok(literal(Table::new(
            schema,
            vec![Batch::new(builders.into_iter().map(ColumnBuilder::finish).collect(), rows)],
        )))
    }
}
