//! What a cell declares, for tools that fill in a notebook's parameters.

use pyo3::prelude::*;

use super::runner::wait_for;
use crate::parser::ast::{Expr, Name, StatementKind};
use crate::parser::parse_recovering;
use crate::session::{Options, Request, Session};
use crate::types::{Type, quote_name};

/// The name, the type if it is a scalar's and needs no data to tell, and the text of the value.
type Declared = (String, Option<&'static str>, String);

/// Each `let` and query parameter of `text`, none of which is run.
#[pyfunction]
pub fn declarations(py: Python, text: String) -> PyResult<Vec<Declared>> {
    wait_for(py, move |control| {
        let session = Session::open(Options::default())?;
        let describe = |name: &Name, value: Option<&Expr>| {
            let query = format!("{text}\n;print {}", quote_name(&name.text));
            let analysis = session.analyze(&query, Request { control, environment: None })?;
            let ty = analysis.results.last().and_then(|schema| schema.first()).map(|field| field.ty);
            let value = value.and_then(|value| text.get(value.span.start..value.span.end));
            let ty = ty.filter(|&ty| ty != Type::Unknown).map(Type::name);
            Ok((name.text.clone(), ty, value.unwrap_or_default().to_owned()))
        };
        let statements = parse_recovering(&text).statements;
        let declared = statements.iter().flat_map(|statement| match &statement.kind {
            StatementKind::Let { name, value } => vec![describe(name, Some(value))],
            StatementKind::QueryParameters(parameters) => {
                parameters.iter().map(|each| describe(&each.name, each.default.as_ref())).collect()
            }
            _ => Vec::new(),
        });
        declared.collect()
    })
}
