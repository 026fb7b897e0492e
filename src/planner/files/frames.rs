//! A caller's rows, such as a DataFrame or a test's records, as a table whose columns are known.

use std::sync::Arc;

use super::columns::completed;
use super::{Destination, Target};
use crate::error::{Error, Result};
use crate::functions::{Kernel, Nature};
use crate::plan::{Call, Expr, Plan};
use crate::planner::Planner;
use crate::planner::statement::converts_as_ticks;
use crate::source::Source;
use crate::types::{ColumnBuilder, Field, Scalar, Schema, Type, Value};
use crate::workspace::{TIME_COLUMNS, Workspace};

impl Planner<'_> {
    /// Records were written by hand, so a name that the table lacks is a mistake. A frame may have further columns.
    pub fn fit_rows(&mut self, rows: Arc<dyn Source>, are_records: bool, into: &Destination) -> Result<Plan> {
        let (rows, name) = (Plan::scan(rows), &into.name);
        let of_workspace = self.workspace_schema(name)?;
        let stored = if into.appends && (are_records || of_workspace.is_some()) {
            self.own_schema(name)?
        } else {
            None
        };
        let is_shipped =
            of_workspace.is_some() && (self.workspace.is_some() || Workspace::having(name).next().is_some());
        let Some(table) = stored.or(of_workspace) else {
            return match self.miscased_table(name)?.filter(|_| are_records) {
                Some(meant) => Err(Error::table_not_found(name).hint(format!("did you mean `{meant}`?"))),
                None => Ok(rows),
            };
        };
        let has_times = TIME_COLUMNS.iter().any(|name| rows.schema.position(name).is_some());

        let mut columns = rows.columns();
        for (column, expr) in &mut columns {
            match table.position(column) {
                Some(position) => *expr = converted(expr.clone(), table[position].clone(), name),
                None if are_records => return Err(misspelt(column, name, &table)),
                None => {}
            }
        }
        let target = Target { name: name.clone(), schemas: Vec::new(), is_stored: false, is_shipped };
        let rows = completed(&rows.project(columns), &table, &target);
        if !(are_records && is_shipped) {
            return Ok(rows);
        }
        // As in a workspace, a record that says nothing of its time has just happened. Under 'latest', that would put
        // it years after the others.
        let times = TIME_COLUMNS.iter().filter_map(|name| rows.schema.position(name));
        let times = Vec::from_iter(times.filter(|&position| rows.schema[position].ty == Type::Datetime));
        let is_pinned_by_rows = self.clock.is_latest && has_times;
        let now = (!is_pinned_by_rows).then(|| Expr::constant(Scalar::of(self.settings.now)));
        let mut columns = rows.columns();
        for &own in &times {
            let given = [own].into_iter().chain(times.iter().copied()).map(|position| rows.column(position));
            columns[own].1 = self.apply("coalesce", given.chain(now.clone()).collect())?;
        }
        Ok(rows.project(columns))
    }
}

fn misspelt(column: &str, name: &str, table: &Schema) -> Error {
    Error::schema(format!("table `{name}` has no column `{column}`"))
        .hint(format!("`{name} | getschema` lists its columns"))
        .suggest(column, table.names())
}

fn converted(expr: Expr, field: Field, table: &str) -> Expr {
    // A column of mixed objects is dynamic already, but may hold JSON as text.
    if expr.ty == field.ty && field.ty != Type::Dynamic {
        return expr;
    }
    let (ty, table) = (field.ty, table.to_owned());
    let convert = move |values: &[Value], out: &mut ColumnBuilder| {
        if !push_exactly(values[0], ty, out) {
            let (column, value) = (&field.name, values[0]);
            return Err(Error::schema(format!(
                "column `{column}` of `{table}` is {ty:#}, which cannot hold `{value}`"
            )));
        }
        Ok(())
    };
    let mut call = Call::internal("convert", Kernel::Row(Arc::new(convert)), Nature::Pure);
    call.properties.can_fail = true;
    Expr::new(call.into(), vec![expr], ty)
}

/// Returns whether the value has one plain meaning in that type.
fn push_exactly(value: Value, ty: Type, out: &mut ColumnBuilder) -> bool {
    let is_same = |converted: Value| {
        let back = if value.ty().is_number() { converted.convert(value.ty()) } else { converted };
        back.compare(value).is_none_or(|ordering| ordering.is_eq())
    };
    match (value, ty) {
        _ if value.is_null() => out.push_null(),
        (Value::String(text), Type::Dynamic) => out.push_parsed(text),
        (Value::String(""), _) if ty != Type::String => out.push_null(),
        // pandas makes reals of integers that have gaps.
        (Value::Real(_), Type::String)
            if let Some(whole) = value.to_long().filter(|it| is_same(Value::Long(*it))) =>
        {
            out.push(Value::Long(whole))
        }
        (_, Type::String | Type::Dynamic) => out.push(value),
        // Which of the day and the month comes first is not ours to guess.
        (Value::String(text), Type::Datetime)
            if text.split(['/', '.', '-']).next().is_some_and(|it| it.len() <= 2) =>
        {
            return false;
        }
        _ => match value.convert(ty) {
            converted if converted.is_null() || !is_same(converted) || converts_as_ticks(value, ty) => {
                return false;
            }
            converted => out.push(converted),
        },
    }
    true
}
