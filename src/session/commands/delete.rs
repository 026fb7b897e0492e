//! `.delete table T records <| T | where ...`, run as a query for the rows that stay.

use std::collections::HashSet;

use super::Runner;
use super::tables::counted;
use crate::error::{Error, Result, Span};
use crate::parser::ast::{
    Body, Call, Expr, ExprKind, Name, Named, Operator, OperatorKind, Statement, StatementKind,
};
use crate::storage::Snapshot;
use crate::types::{Scalar, Schema, Table};

impl Runner<'_> {
    pub fn delete_records(&self, table: &Name, query: &Body) -> Result<Table> {
        self.properties.allow(&["whatif"])?;
        let only_counts = self.properties.flag("whatif")?.unwrap_or(false);
        let deleted = self.write(table, |transaction, files| {
            let schema = transaction.table_schema(&table.text)?;
            self.check_not_hidden(transaction, table, query)?;
            // The query as written must be sound too, for its `project` is left out of the other one.
            self.plan(transaction, files, query)?;
            let kept = self.plan(transaction, files, &rows_to_keep(table, &schema, query)?)?;
            if only_counts {
                let all = transaction.table_details(&table.text, self.control)?.rows;
                Ok(all.saturating_sub(crate::storage::count_rows(&kept, self.control)?))
            } else {
                transaction.retain(&table.text, &kept.with_stored_times()?)
            }
        })?;
        Ok(counted(table, "RecordsMatchPredicate", deleted))
    }

    /// If the name meant something else to the query, the table would get the rows of that.
    fn check_not_hidden(&self, database: &Snapshot, table: &Name, query: &Body) -> Result<()> {
        let declares = |statement: &Statement| match &statement.kind {
            StatementKind::Let { name, .. } | StatementKind::LetFunction { name, .. } => {
                name.text == table.text
            }
            StatementKind::QueryParameters(parameters) => {
                parameters.iter().any(|it| it.name.text == table.text)
            }
            _ => false,
        };
        let earlier =
            self.script.kept.iter().chain(&self.script.declarations).map(|(statement, _)| statement);
        let environment = self.script.request.environment;
        if earlier.chain(&query.statements).any(declares)
            || environment.is_some_and(|environment| environment.table_names().contains(&table.text))
            || database.function(&table.text)?.is_some()
        {
            return Err(Error::unsupported(format!(
                "here `{}` names something other than the stored table",
                table.text
            ))
            .hint("rename the `let`, function or DataFrame that hides it; `.drop declaration` forgets a kept `let`"));
        }
        Ok(())
    }
}

fn refusal(message: &str, table: &Name, span: Span) -> Error {
    let name = crate::types::quote_name(&table.text);
    Error::unsupported(message)
        .at(span)
        .hint(format!("write `.delete table {name} records <| {name} | where ...`"))
}

/// Runs each `extend`, then keeps the rows for which the conditions are not all true.
fn rows_to_keep(table: &Name, schema: &Schema, query: &Body) -> Result<Body> {
    let span = query.result.span;
    let (input, written) = match &query.result.kind {
        ExprKind::Pipeline { input: Some(input), operators } if matches!(&input.kind, ExprKind::Name(name) if *name == table.text) => {
            (input.clone(), operators)
        }
        _ => return Err(refusal("the query must filter the table that it deletes from", table, span)),
    };
    let expr = |kind| Expr { kind, span };
    let unnamed = |expr| Named { names: Vec::new(), expr };
    let mut columns: HashSet<String> = schema.names().map(String::from).collect();
    let (mut operators, mut conditions) = (Vec::new(), Vec::new());
    for (place, operator) in written.iter().enumerate() {
        match &operator.kind {
            OperatorKind::Where(condition) => conditions.push(condition.clone()),
            OperatorKind::Extend(items) => {
                let is_new = |item: &Named| {
                    !item.names.is_empty() && item.names.iter().all(|name| columns.insert(name.text.clone()))
                };
                if !items.iter().all(is_new) {
                    return Err(refusal(
                        "here `extend` must give each column a new name",
                        table,
                        operator.span,
                    ));
                }
                operators.push(operator.clone());
            }
            OperatorKind::Project(_) if place + 1 == written.len() => {}
            _ => {
                let message = "only `where`, `extend` and a last `project` can choose the rows to delete";
                return Err(refusal(message, table, operator.span));
            }
        }
    }
    if conditions.is_empty() {
        return Err(refusal("the query needs a `where`; `.clear table` deletes every row", table, span));
    }
    // Unlike `not`, this keeps a row whose condition is null.
    let [stays, goes] = [true, false].map(|truth| expr(ExprKind::Literal(Scalar::of(truth))));
    conditions.push(stays.clone());
    let arguments = [expr(ExprKind::And(conditions)), goes, stays].map(unnamed).into();
    let name = |text: &str| Name { text: text.into(), span };
    let operator = |keyword, kind| Operator { kind, keyword: name(keyword), properties: Vec::new(), span };
    let own_columns = schema.names().map(|column| unnamed(expr(ExprKind::Name(column.into()))));
    operators.push(operator(
        "where",
        OperatorKind::Where(expr(ExprKind::Call(Call { name: name("iff"), arguments }))),
    ));
    operators.push(operator("project", OperatorKind::Project(own_columns.collect())));
    Ok(Body {
        statements: query.statements.clone(),
        result: expr(ExprKind::Pipeline { input: Some(input), operators }),
    })
}
