//! Functions about the query's surroundings, most of which exist only on a cluster.

use super::{Body, Call, Function, Naming, columns, prepare, row};
use crate::error::{Error, Result};
use crate::types::Scalar;

const NO_USERS: &str = "there are no signed-in users here; put the name or the answer in a `let`";
const NO_EXTENTS: &str =
    "a cluster's storage layout has no counterpart here; tell rows apart by a column, or by `row_number()`";
const NO_CURSORS: &str = "database cursors track a cluster's ingestion; filter on a datetime column instead";
const NO_NODES: &str = "queries run on this machine, not on a cluster; put the name in a `let`";

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("assert", "Fails the query with a message unless a constant condition holds.")
            .example("assert(2 > 1, 'numbers are broken')", "true")
            .form("(const condition: bool, const message: string) -> bool", prepare(assert)),
        Function::new(
            "current_database",
            "The name of the open database file without its extension, or `memory`.",
        )
        .example("current_database()", r#""memory""#)
        .form(
            "() -> string",
            prepare(|call| {
                let name = Scalar::of(&call.settings.database_name);
                Ok(columns(move |_, context| Ok(name.repeat(context.rows))))
            }),
        ),
        Function::new(
            "ingestion_time",
            "When the row was stored in its table, or null if that is unknown. In a table of Sentinel or Defender, it is the row's own time.",
        )
        .example("isnull(ingestion_time())", "true")
        .naming(Naming::Fixed("$IngestionTime"))
        .reading_ingestion_time()
        .failing()
        .form("() -> datetime", columns(|_, _| Err(misplaced_ingestion_time()))),
        Function::refused("current_principal", NO_USERS),
        Function::refused("current_principal_details", NO_USERS),
        Function::refused("current_principal_is_member_of", NO_USERS),
        Function::refused("current_cluster_endpoint", NO_NODES),
        Function::refused("current_node_id", NO_NODES),
        Function::refused(
            "graph",
            "Stored graphs need a cluster: build one from its edges with `make-graph`.",
        ),
        Function::refused("extent_id", NO_EXTENTS).alias("extentid"),
        Function::refused("extent_tags", NO_EXTENTS),
        Function::refused("row_id", NO_EXTENTS),
        Function::refused("rowstore_ordinal_range", NO_EXTENTS),
        Function::refused("cursor_after", NO_CURSORS),
        Function::refused("cursor_before_or_at", NO_CURSORS),
        Function::refused("cursor_current", NO_CURSORS).alias("current_cursor"),
        Function::refused(
            "external_table",
            "external tables are read over the network; download the data and read it with `file('path')`",
        ),
        Function::refused(
            "materialized_view",
            "a cluster maintains materialized views; store the result with `.set-or-replace Name <| query`",
        ),
        Function::refused(
            "stored_query_result",
            "a cluster keeps stored query results; store the result with `.set-or-replace Name <| query`",
        ),
        Function::refused(
            "entity_group",
            "entity groups name a cluster's databases; combine local tables with `union`",
        ),
        Function::refused(
            "hll_isvalid",
            "it is internal to Kusto; `dcount_hll` reports a value that is not a sketch",
        ),
        Function::refused(
            "tdigest_isvalid",
            "it is internal to Kusto; `percentile_tdigest` reports a value that is not a digest",
        ),
    ]
}

/// For a call that the planner cannot replace with a column.
pub fn misplaced_ingestion_time() -> Error {
    Error::unsupported("`ingestion_time()` cannot be used here")
        .hint("put it in a column first, as in `extend Ingested = ingestion_time()`")
}

fn assert(call: &mut Call) -> Result<Body> {
    match call.constant(0).as_bool() {
        Some(true) => Ok(row(|| true)),
        _ => Err(Error::translation(format!(
            "assert() has failed with message: '{}'",
            call.constant(1).as_str()
        ))),
    }
}
