//! The words that the grammar knows. Nearly all of them may also name a column.

/// Every tabular operator that we run, in its current spelling.
#[rustfmt::skip]
pub const OPERATOR_KEYWORDS: &[&str] = &[
    "as", "consume", "count", "datatable", "distinct", "evaluate", "extend", "externaldata", "facet", "find",
    "fork", "getschema", "graph-mark-components", "graph-match", "graph-shortest-paths", "graph-to-table",
    "invoke", "join", "limit", "lookup", "make-graph", "make-series", "mv-apply", "mv-expand", "order",
    "parse", "parse-kv", "parse-where", "partition", "print", "project", "project-away", "project-by-names",
    "project-keep", "project-rename", "project-reorder", "range", "reduce", "render", "sample",
    "sample-distinct", "scan", "search", "serialize", "sort", "summarize", "take", "top", "top-hitters",
    "top-nested", "union", "where",
];

/// The operators that make their own rows, and so can start a query.
pub const SOURCE_OPERATORS: &[&str] =
    &["datatable", "evaluate", "externaldata", "find", "print", "range", "search", "union"];

/// The operators that cannot follow a `|`.
pub const SOURCE_ONLY_OPERATORS: &[&str] = &["datatable", "externaldata", "find", "print", "range"];

#[rustfmt::skip]
pub(super) const CLUSTER_OPERATORS: &[&str] = &[
    "__executeAndCache", "__partitionby", "assert-schema", "graph-where-edges", "graph-where-nodes",
    "inline_external_table", "macro-expand", "materialized-view-combine",
];

const HYPHENATED_CLAUSES: &[&str] = &["granny-asc", "granny-desc", "partitioned-by", "project-smart"];

/// The first words of Kusto's management commands, and of ours.
#[rustfmt::skip]
pub(super) const COMMAND_VERBS: &[&str] = &[
    "add", "alter", "alter-merge", "append", "apply", "attach", "cancel", "clear", "create", "create-merge",
    "create-or-alter", "define", "delete", "detach", "disable", "drop", "drop-pretend",
    "dup-next-failed-ingest", "dup-next-ingest", "enable", "execute", "export", "help", "ingest",
    "ingest-from-storage", "ingest-from-storage-queued", "list", "make", "merge", "move", "open", "purge",
    "rename", "replace", "save", "set", "set-or-append", "set-or-replace", "show", "undo", "update",
];

/// The binary operators that bind tightest, without their negations.
#[rustfmt::skip]
pub(super) const STRING_OPERATORS: &[&str] = &[
    "contains", "contains_cs", "endswith", "endswith_cs", "has", "has_cs", "hasprefix", "hasprefix_cs",
    "hassuffix", "hassuffix_cs", "startswith", "startswith_cs", "like", "likecs", "=~",
];

pub(super) const LIST_OPERATORS: &[&str] = &["in", "in~", "has_any", "has_all"];

/// Words that never start an expression, so that a missing operand is reported where it is missing.
pub(super) const RESERVED: &[&str] = &["and", "or", "by", "where"];

/// The length of the longest hyphenated keyword that starts `text`, whose first word is `first` bytes long.
pub(super) fn hyphenated_length(text: &str, first: usize) -> Option<usize> {
    let keywords = OPERATOR_KEYWORDS.iter().chain(CLUSTER_OPERATORS).chain(HYPHENATED_CLAUSES);
    keywords
        .filter(|keyword| keyword.len() > first)
        .filter(|keyword| {
            text.strip_prefix(**keyword).is_some_and(|rest| !rest.starts_with(super::lexer::is_word_char))
        })
        .map(|keyword| keyword.len())
        .max()
}
