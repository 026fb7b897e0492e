//! A table as data for the JupyterLab extension. `extension/src/table/data.ts` reads it.

use serde_json::{Value as Json, json};

use super::{Budget, Shown};
use crate::display::words::Excerpt;
use crate::types::{Type, Value};

/// Saved notebooks hold this, so a change that an older reader would misread needs a new version.
pub(super) const MIME_TYPE: &str = "application/vnd.kqlite.table.v1+json";

pub(super) fn data(shown: &Shown, budget: &Budget, notices: &[String]) -> Json {
    let columns = shown.fields.iter().map(|field| json!({"name": *field.name, "type": field.ty.name()}));
    let rows = shown.rows().map(|row| {
        Json::from_iter(row.zip(shown.fields).map(|(value, field)| cell(value, field.ty, budget.cell_chars)))
    });
    let mut data = json!({
        "columns": Json::from_iter(columns),
        "row_count": shown.table.row_count(),
        "summary": shown.footer(),
        "advice": shown.advice(budget),
        "notices": notices,
    });
    data["rows"] = rows.collect();
    data
}

/// Always text, since JavaScript would round a number. A dynamic value is JSON, and so tells `1` from `"1"`.
fn cell(value: Value, ty: Type, most: usize) -> Json {
    let Excerpt { text, is_cut } = Excerpt::of(value, most);
    let text = match (ty, value) {
        (_, Value::Null) => return Json::Null,
        (_, Value::Array(_) | Value::Bag(_)) => text,
        (Type::Dynamic, Value::String(_)) => Value::String(&text).to_json(),
        (Type::Dynamic, _) => value.to_json(),
        _ => text,
    };
    if is_cut { json!({"cut": text}) } else { text.into() }
}
