//! Each operator's `name = value` properties and their values. The parser, the planner and completion all
//! read them here. An operator's clauses are stated only by its rule in the parser.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PropertySpec {
    pub name: &'static str,
    pub values: Values,
    /// Accepted, but not offered by completion.
    pub is_legacy: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    Any,
    Bool,
    Column,
    /// One or more, with commas between them.
    Columns,
    /// `synonyms` are accepted, but not offered by completion.
    OneOf {
        words: &'static [&'static str],
        synonyms: &'static [&'static str],
    },
}

impl Values {
    /// The values that completion offers.
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Values::Bool => &["true", "false"],
            Values::OneOf { words, .. } => words,
            Values::Any | Values::Column | Values::Columns => &[],
        }
    }
}

const fn property(name: &'static str, values: Values) -> PropertySpec {
    PropertySpec { name, values, is_legacy: false }
}

const fn any(name: &'static str) -> PropertySpec {
    property(name, Values::Any)
}

const fn one_of(name: &'static str, words: &'static [&'static str]) -> PropertySpec {
    property(name, Values::OneOf { words, synonyms: &[] })
}

const fn legacy(name: &'static str, values: Values) -> PropertySpec {
    PropertySpec { name, values, is_legacy: true }
}

#[rustfmt::skip]
const JOIN_KINDS: Values = Values::OneOf {
    words: &[
        "innerunique", "inner", "leftouter", "rightouter", "fullouter", "leftsemi", "rightsemi", "leftanti",
        "rightanti",
    ],
    synonyms: &["anti", "leftantisemi", "rightantisemi"],
};
const CASE: PropertySpec = property(
    "kind",
    Values::OneOf { words: &["case_insensitive", "case_sensitive"], synonyms: &["default"] },
);
const CYCLES: PropertySpec = one_of("cycles", &["unique_edges", "all", "none"]);
const EXPANSION: PropertySpec = one_of("kind", &["bag", "array"]);
const ITEM_INDEX: PropertySpec = any("with_itemindex");
const SCALES: &[&str] = &["linear", "log"];
pub(super) const DATA_SCOPE: PropertySpec = legacy("datascope", Values::Any);
pub(super) const WITH_SOURCE: PropertySpec = any("withsource");

pub const CONSUME: [PropertySpec; 1] = [property("decodeblocks", Values::Bool)];
pub const FIND: [PropertySpec; 3] = [CASE, WITH_SOURCE, DATA_SCOPE];
pub const GRAPH_EDGES: [PropertySpec; 2] = [any("with_source_id"), any("with_target_id")];
pub const GRAPH_MARK_COMPONENTS: [PropertySpec; 2] =
    [one_of("kind", &["weak", "strong"]), any("with_component_id")];
pub const GRAPH_MATCH: [PropertySpec; 1] = [CYCLES];
/// Of `make-graph` and of `graph-to-table nodes`.
pub const GRAPH_NODES: [PropertySpec; 1] = [any("with_node_id")];
pub const GRAPH_SHORTEST_PATHS: [PropertySpec; 2] = [CYCLES, one_of("output", &["any", "all"])];
pub const JOIN: [PropertySpec; 1] = [property("kind", JOIN_KINDS)];
pub const LOOKUP: [PropertySpec; 1] = [one_of("kind", &["leftouter", "inner"])];
pub const MAKE_SERIES: [PropertySpec; 1] = [one_of("kind", &["nonempty"])];
pub const MV_EXPAND: [PropertySpec; 3] = [EXPANSION, legacy("bagexpansion", EXPANSION.values), ITEM_INDEX];
pub const PARSE: [PropertySpec; 2] = [one_of("kind", &["simple", "relaxed", "regex"]), any("flags")];
pub const PARSE_KV: [PropertySpec; 6] = [
    any("pair_delimiter"),
    any("kv_delimiter"),
    any("quote"),
    any("escape"),
    property("greedy", Values::Bool),
    any("regex"),
];
/// `kind` comes after the keyword, and the others after `with`.
pub const REDUCE: [PropertySpec; 3] = [one_of("kind", &["source"]), any("threshold"), any("characters")];
pub const RENDER: [PropertySpec; 17] = [
    any("title"),
    property("xcolumn", Values::Column),
    property("ycolumns", Values::Columns),
    property("series", Values::Columns),
    property("anomalycolumns", Values::Columns),
    property(
        "kind",
        Values::OneOf { words: &["stacked", "stacked100", "unstacked"], synonyms: &["default"] },
    ),
    property("accumulate", Values::Bool),
    one_of("legend", &["visible", "hidden"]),
    any("xtitle"),
    any("ytitle"),
    one_of("xaxis", SCALES),
    one_of("yaxis", SCALES),
    any("xmin"),
    any("xmax"),
    any("ymin"),
    any("ymax"),
    one_of("ysplit", &["none", "axes", "panels"]),
];
pub const SCAN: [PropertySpec; 1] = [any("with_match_id")];
pub const SEARCH: [PropertySpec; 1] = [CASE];
/// The options of the `set` statement that completion offers.
pub const SET: [PropertySpec; 8] = [
    any("query_now"),
    one_of("workspace", &["sentinel", "defender"]),
    property("file_dayfirst", Values::Bool),
    any("file_decimal"),
    any("file_timezone"),
    any("display_rows"),
    any("query_take_max_records"),
    one_of("dialect", &["kusto", "adxlite"]),
];
pub const UNION: [PropertySpec; 3] =
    [one_of("kind", &["outer", "inner"]), WITH_SOURCE, property("isfuzzy", Values::Bool)];
/// Of `toscalar` and `totable`, and of a table's name. Neither changes an answer.
pub(super) const IGNORED: [PropertySpec; 2] = [DATA_SCOPE, legacy("kind", Values::Any)];

#[rustfmt::skip]
pub const CHARTS: &[&str] = &[
    "timechart", "linechart", "barchart", "columnchart", "piechart", "areachart", "stackedareachart",
    "scatterchart", "anomalychart", "card", "table",
];

pub(super) const EXPORT_FORMATS: &[&str] = &["csv", "tsv", "json", "parquet", "arrow"];

/// The properties that may directly follow an operator's keyword.
pub fn leading_properties(keyword: &str) -> &'static [PropertySpec] {
    match keyword {
        "consume" => &CONSUME,
        "find" => &FIND,
        "graph-mark-components" => &GRAPH_MARK_COMPONENTS,
        "graph-match" => &GRAPH_MATCH,
        "graph-shortest-paths" => &GRAPH_SHORTEST_PATHS,
        "join" => &JOIN,
        "lookup" => &LOOKUP,
        "make-series" => &MAKE_SERIES,
        "mv-apply" | "mvapply" => &[ITEM_INDEX],
        "mv-expand" | "mvexpand" => &MV_EXPAND,
        "parse" | "parse-where" => &PARSE,
        "reduce" => &REDUCE[..1],
        "scan" => &SCAN,
        "search" => &SEARCH,
        "union" => &UNION,
        _ => &[],
    }
}

/// Whether `name =` after an operator's keyword starts a property, rather than naming a column. Where no
/// column can be named, any name does, so that the planner can say which was meant.
pub(super) fn is_leading_property(keyword: &str, name: &str) -> bool {
    match keyword {
        "as" | "consume" | "datatable" | "evaluate" | "externaldata" | "external_data" | "getschema" => true,
        "graph-mark-components" | "graph-match" | "graph-shortest-paths" => true,
        "join" | "lookup" | "parse" | "parse-where" | "partition" | "scan" | "union" => true,
        "search" => find(&FIND, name).is_some(),
        _ => find(leading_properties(keyword), name).is_some(),
    }
}

pub fn find(specs: &[PropertySpec], name: &str) -> Option<PropertySpec> {
    specs.iter().find(|spec| spec.name == name).copied()
}
