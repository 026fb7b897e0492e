//! Functions and tables as Microsoft's tools write them in YAML and JSON.

use indexmap::IndexMap;

use super::documents::{Embedded, Map};
use crate::types::{Field, Schema, Type, quote_name, quote_string};

pub struct FunctionDefinition {
    /// Its own, and that of the built-in parser that it stands for.
    pub names: Vec<String>,
    /// As KQL declares them, without the brackets.
    pub parameters: String,
    pub body: Embedded,
}

/// A parser's YAML, a saved search with an alias, or a function in an exported schema.
pub fn function(map: &Map) -> Option<FunctionDefinition> {
    let text_of = |key: &&str| map.text(&[key]).map(String::from);
    let name_keys = [
        "ParserName",
        "FunctionAlias",
        "FunctionName",
        "EquivalentBuiltInParser",
        "EquivalentBuiltInFunction",
    ];
    let mut names: Vec<String> = name_keys.iter().filter_map(text_of).collect();
    let body = map.embedded(&["ParserQuery", "FunctionQuery", "query"]).filter(|_| !names.is_empty())?;
    names.dedup();
    Some(FunctionDefinition { names, parameters: parameters(map), body: body.clone() })
}

/// A function among the `functions` of a workspace's or a database's schema.
pub fn listed_function(map: &Map) -> Option<FunctionDefinition> {
    let (name, body) = (map.text(&["name"])?, map.embedded(&["body"])?);
    Some(FunctionDefinition { names: vec![name.into()], parameters: parameters(map), body: body.clone() })
}

fn parameters(function: &Map) -> String {
    if let Some(text) = function.text(&["functionParameters", "parameters"]) {
        return text.into();
    }
    let listed = function.maps(&["ParserParams", "FunctionParams", "InputParameters"]);
    Vec::from_iter(listed.into_iter().filter_map(parameter)).join(", ")
}

fn parameter(map: &Map) -> Option<String> {
    let name = quote_name(map.text(&["Name"])?);
    if let Some(columns) = map.get("Columns").map(|_| fields(&map.maps(&["Columns"]), false)) {
        let declared = columns.iter().map(|field| format!("{}: {}", quote_name(&field.name), field.ty));
        let declared = if columns.is_empty() { "*".into() } else { Vec::from_iter(declared).join(", ") };
        return Some(format!("{name}: ({declared})"));
    }
    let ty = map.text(&["CslType", "Type"])?;
    let ty = ty.strip_prefix("table:").unwrap_or(ty);
    // YAML has taken the quotes off a string.
    let default = map.get("Default").and_then(|node| node.as_text()).map(|default| match &*default.text {
        text if ty == "string" && !text.starts_with(['\'', '"']) => quote_string(text),
        text => text.to_owned(),
    });
    Some(match default.as_deref().or(map.text(&["CslDefaultValue"])) {
        Some(default) => format!("{name}: {ty} = {default}"),
        None => format!("{name}: {ty}"),
    })
}

/// A table as Log Analytics, ARM, Data Explorer or Sentinel's repository describes it.
pub fn table(map: &Map) -> Option<(String, Schema)> {
    let name = map.text(&["name"])?;
    let columns = map.maps(&["columns", "standardColumns", "OrderedColumns", "Properties"]);
    // Log Analytics lists some columns as guids, but gives them to queries as strings.
    let fields = fields(&columns, map.get("OrderedColumns").is_none());
    (!fields.is_empty()).then(|| (name.to_owned(), fields.into()))
}

fn fields(columns: &[&Map], guids_are_strings: bool) -> Vec<Field> {
    let field = |column: &&Map| {
        let written = column.text(&["CslType", "type"])?.to_ascii_lowercase();
        let ty = match written.trim_start_matches("system.") {
            "sbyte" => Type::Bool,
            "object" => Type::Dynamic,
            "guid" if guids_are_strings => Type::String,
            name => Type::from_name(name)?,
        };
        let name = column.text(&["name"])?;
        Some((name.to_owned(), Field::new(name, ty)))
    };
    IndexMap::<_, _>::from_iter(columns.iter().filter_map(field)).into_values().collect()
}
