//! The part of a scan that SQLite can do, as parameterised SQL: columns, a limit, and simple filters.
//!
//! The engine filters again, so a condition may let extra rows through but must never hold one back.

use rusqlite::types::Value as SqlValue;

use crate::source::{Comparison, Demand, Predicate, Test};
use crate::types::{Scalar, Value};

/// SQLite limits an expression's depth, and more conditions than this prune nothing more.
const MOST_CONDITIONS: usize = 32;

/// A table or view as SQLite knows it.
#[derive(Clone, Debug)]
pub struct Relation {
    pub name: String,
    pub columns: Vec<RelationColumn>,
    /// A spelling of the rowid that no column hides, if there is a rowid.
    pub rowid: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct RelationColumn {
    pub name: String,
    /// Every value is stored in the form that kqlite writes, so SQLite orders them as KQL does.
    pub is_comparable: bool,
    /// An index starts with this column.
    pub is_indexed: bool,
}

/// Gives the demanded columns in order, or one constant when there are none.
#[derive(Debug)]
pub struct Select {
    pub sql: String,
    pub parameters: Vec<SqlValue>,
    /// An index can answer one of the conditions.
    pub is_indexed: bool,
}

/// An SQL identifier that spells exactly `name`.
pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Relation {
    pub fn select(&self, demand: &Demand) -> Select {
        let mut select =
            Select { sql: self.head(&demand.columns), parameters: Vec::new(), is_indexed: false };
        let conditions = demand.predicates.iter().filter_map(|predicate| {
            let column = self.columns.get(predicate.column).filter(|column| column.is_comparable)?;
            Some((column, condition(predicate)?))
        });
        for (index, (column, (test, parameters))) in conditions.take(MOST_CONDITIONS).enumerate() {
            let joint = if index == 0 { "WHERE" } else { "AND" };
            select.sql += &format!(" {joint} {} COLLATE BINARY {test}", quote(&column.name));
            select.parameters.extend(parameters);
            select.is_indexed |= column.is_indexed;
        }
        if let Some(rowid) = self.rowid {
            select.sql += &format!(" ORDER BY {rowid}");
        }
        if let Some(limit) = demand.limit.and_then(|limit| i64::try_from(limit).ok()) {
            select.sql += " LIMIT ?";
            select.parameters.push(limit.into());
        }
        select
    }

    /// Selects `?2` rows, starting at the rowid `?1`.
    pub fn page(&self, columns: &[bool]) -> Option<String> {
        let rowid = self.rowid?;
        Some(format!("{} WHERE {rowid} >= ?1 ORDER BY {rowid} LIMIT ?2", self.head(columns)))
    }

    /// Selects the rowid that lies `?2` rows after the rowid `?1`.
    pub fn rowid_after(&self) -> Option<String> {
        let (rowid, name) = (self.rowid?, quote(&self.name));
        Some(format!(
            "SELECT {rowid} FROM main.{name} WHERE {rowid} >= ?1 ORDER BY {rowid} LIMIT 1 OFFSET ?2"
        ))
    }

    fn head(&self, wanted: &[bool]) -> String {
        let columns = self.columns.iter().zip(wanted).filter(|(_, wanted)| **wanted);
        let list = columns.map(|(column, _)| quote(&column.name)).collect::<Vec<_>>().join(", ");
        format!("SELECT {} FROM main.{}", if list.is_empty() { "NULL" } else { &list }, quote(&self.name))
    }
}

fn condition(predicate: &Predicate) -> Option<(String, Vec<SqlValue>)> {
    let (operator, value) = match &predicate.test {
        _ if !predicate.path.is_empty() => return None,
        Test::HasAny(_) | Test::Contains(_) | Test::Runtime(_) => return None,
        Test::In(values) => return one_of(values),
        Test::Compare(Comparison::Equal, value) => return one_of(std::slice::from_ref(value)),
        Test::Compare(Comparison::Less, value) => ("<", value),
        Test::Compare(Comparison::LessOrEqual, value) => ("<=", value),
        Test::Compare(Comparison::GreaterOrEqual, value) => (">=", value),
        Test::Compare(Comparison::Greater, value) => (">", value),
    };
    Some((format!("{operator} ?"), vec![ordered(value.value())?]))
}

fn one_of(values: &[Scalar]) -> Option<(String, Vec<SqlValue>)> {
    let mut parameters = Vec::new();
    for value in values {
        match value.value() {
            // Bytes that are not UTF-8 read as the replacement character, and a blob as its hexadecimal digits.
            Value::String(text) if !text.contains('\u{fffd}') => {
                parameters.push(text.to_owned().into());
                parameters.extend(hex::decode(text).ok().map(SqlValue::from));
            }
            value => parameters.push(ordered(value)?),
        }
    }
    let test = match parameters.len() {
        1 => "= ?".into(),
        count => format!("IN ({})", vec!["?"; count].join(", ")),
    };
    Some((test, parameters))
}

/// A value as it is stored, if SQLite orders its type as KQL does.
fn ordered(value: Value) -> Option<SqlValue> {
    match value {
        Value::Real(real) => Some(SqlValue::Real(real)),
        Value::Bool(_) | Value::Int(_) | Value::Long(_) | Value::Timespan(_) => Some(value.to_long()?.into()),
        Value::Datetime(_) | Value::Guid(_) => Some(value.to_string().into()),
        _ => None,
    }
}
