//! Runs KQL through a real session, and gives its answers as JSON.

use kqlite::error::Result;
use kqlite::runtime::Control;
use kqlite::session::{Options, Output, Request, Session};
use kqlite::types::Table;
use serde_json::Value as Json;

pub fn session() -> Session {
    Session::open(Options::default()).unwrap()
}

pub fn outputs(session: &Session, kql: &str, control: &Control) -> Result<Vec<Output>> {
    let mut outputs = Vec::new();
    session.run(kql, Request { control, environment: None }, &mut |output| {
        outputs.push(output);
        Ok(())
    })?;
    Ok(outputs)
}

/// The last result, or an empty table if there is none.
pub fn last(session: &Session, kql: &str, control: &Control) -> Result<Table> {
    Ok(outputs(session, kql, control)?.pop().map(|output| output.table).unwrap_or_default())
}

/// The rows as `--format json` prints them.
pub fn rows(table: &Table) -> Vec<Json> {
    let mut bytes = Vec::new();
    kqlite::formats::write_json_response(&mut bytes, &[("T", table)]).unwrap();
    let response: Json = serde_json::from_slice(&bytes).unwrap();
    response["tables"][0]["rows"].as_array().unwrap().clone()
}

/// Equal, allowing reals to differ in their last digits.
pub fn same(a: &Json, b: &Json) -> bool {
    match (a, b) {
        (Json::Array(a), Json::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Json::Object(a), Json::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        (Json::Number(a), Json::Number(b)) if a.is_f64() || b.is_f64() => {
            let (a, b) = (a.as_f64().unwrap(), b.as_f64().unwrap());
            (a - b).abs() <= 1e-12 + 1e-9 * a.abs().max(b.abs())
        }
        _ => a == b,
    }
}
