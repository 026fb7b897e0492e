//! The plugins that run, and those that are refused.

use super::{
    Planning, Plugin, activity, bag_unpack, ip_lookup, narrow, patterns, pivot, preview, schema_merge,
    sequences, sets,
};
use crate::functions::Version;

pub static PLUGINS: &[Plugin] = &[
    Plugin {
        name: "active_users_count",
        usage: "active_users_count(id, timeline, start, end, lookback, period, least_periods, bin [, dimension, ...])",
        description: "Counts, per bin, the ids that appeared in enough separate periods of a lookback.",
        plan: Planning::One(activity::active_users_count),
    },
    Plugin {
        name: "activity_counts_metrics",
        usage: "activity_counts_metrics(id, timeline, start, end, bin [, dimension, ...])",
        description: "Counts, per bin, the rows, the ids, the ids never seen before, and the ids so far.",
        plan: Planning::One(activity::activity_counts_metrics),
    },
    Plugin {
        name: "activity_engagement",
        usage: "activity_engagement(id, timeline, [start, end,] inner_window, outer_window [, dimension, ...])",
        description: "Compares the ids in each short window with those in the long window that ends with it.",
        plan: Planning::One(activity::activity_engagement),
    },
    Plugin {
        name: "activity_metrics",
        usage: "activity_metrics(id, timeline, [start, end,] bin [, dimension, ...])",
        description: "Compares the ids in each bin with those in the bin before: new, retained and lost.",
        plan: Planning::One(activity::activity_metrics),
    },
    Plugin {
        name: "autocluster",
        usage: "autocluster([size_weight, weight, seeds, wildcard, ...])",
        description: "Sums up the rows in a few patterns, each a combination of values that many of them have.",
        plan: Planning::One(patterns::autocluster),
    },
    Plugin {
        name: "bag_unpack",
        usage: "bag_unpack(column [, prefix] [, columnsConflict] [, ignoredProperties]) [: ([*,] name: type, ...)]",
        description: "Replaces a column of bags with a column for each of their keys.",
        plan: Planning::One(bag_unpack::plan),
    },
    Plugin {
        name: "basket",
        usage: "basket([threshold, weight, max_dimensions, wildcard, ...])",
        description: "Finds the combinations of values that a large share of the rows have.",
        plan: Planning::One(patterns::basket),
    },
    Plugin {
        name: "dcount_intersect",
        usage: "dcount_intersect(sketch, sketch, ...)",
        description: "Counts the values in the first `hll` sketch, then those in both of the first two, and so on.",
        plan: Planning::One(sets::dcount_intersect),
    },
    Plugin {
        name: "diffpatterns",
        usage: "diffpatterns(column, a, b [, weight, threshold, max_dimensions, wildcard, ...])",
        description: "Finds the combinations of values that are much commoner in one of two sets of rows.",
        plan: Planning::One(patterns::diffpatterns),
    },
    Plugin {
        name: "funnel_sequence",
        usage: "funnel_sequence(id, timeline, start, end, step_window, bin, state, sequence)",
        description: "Gives three results that count the ids by the states just before and after a sequence of states.",
        plan: Planning::Several(sequences::funnel_sequence),
    },
    Plugin {
        name: "funnel_sequence_completion",
        usage: "funnel_sequence_completion(id, timeline, start, end, bin, state, sequence, periods)",
        description: "Counts the ids that reach each state of a sequence within each of some periods.",
        plan: Planning::One(sequences::funnel_sequence_completion),
    },
    Plugin {
        name: "identity",
        usage: "identity()",
        description: "Gives its input unchanged.",
        plan: Planning::One(|_, invocation| invocation.arguments([]).and(invocation.input().cloned())),
    },
    Plugin {
        name: "ipv4_lookup",
        usage: "ipv4_lookup(table, address, network [, key, ...] [, return_unmatched])",
        description: "Joins each row to the rows of a table whose IPv4 networks hold its address.",
        plan: Planning::One(|planner, invocation| ip_lookup::plan(planner, invocation, Version::V4)),
    },
    Plugin {
        name: "ipv6_lookup",
        usage: "ipv6_lookup(table, address, network [, return_unmatched])",
        description: "Joins each row to the rows of a table whose IPv6 or IPv4 networks hold its address.",
        plan: Planning::One(|planner, invocation| ip_lookup::plan(planner, invocation, Version::V6)),
    },
    Plugin {
        name: "narrow",
        usage: "narrow()",
        description: "Turns each cell into a row that holds its row number, its column's name and its text.",
        plan: Planning::One(narrow::plan),
    },
    Plugin {
        name: "new_activity_metrics",
        usage: "new_activity_metrics(id, timeline, start, end, bin [, cohort] [, dimension, ...] [, known_ids])",
        description: "Follows the ids first seen in each bin through all the later bins.",
        plan: Planning::One(activity::new_activity_metrics),
    },
    Plugin {
        name: "pivot",
        usage: "pivot(column [, aggregate] [, key, ...]) [: (name: type, ...)]",
        description: "Makes a column of each value of `column`, holding an aggregate for each group of rows.",
        plan: Planning::One(pivot::plan),
    },
    Plugin {
        name: "preview",
        usage: "preview(rows)",
        description: "Gives two results: the first rows, and the number of all the rows.",
        plan: Planning::Several(preview),
    },
    Plugin {
        name: "rolling_percentile",
        usage: "rolling_percentile(value, percentile, timeline, bin, bins_per_window [, dimension, ...])",
        description: "Gives, per bin, a percentile of the values in the window that ends with it.",
        plan: Planning::One(activity::rolling_percentile),
    },
    Plugin {
        name: "rows_near",
        usage: "rows_near(condition, rows [, rows_after])",
        description: "Keeps the rows that meet a condition, and their neighbours.",
        plan: Planning::One(sequences::rows_near),
    },
    Plugin {
        name: "schema_merge",
        usage: "schema_merge([PreserveOrder])",
        description: "Combines the rows of several `getschema` into one schema.",
        plan: Planning::One(schema_merge::plan),
    },
    Plugin {
        name: "sequence_detect",
        usage: "sequence_detect(timeline, step_window, span, name = condition, name = condition, ... [, dimension, ...])",
        description: "Finds rows that meet some conditions in turn, within limits of time.",
        plan: Planning::One(sequences::sequence_detect),
    },
    Plugin {
        name: "session_count",
        usage: "session_count(id, timeline, start, end, bin, lookback [, dimension, ...])",
        description: "Counts, per bin, the sessions that begin: appearances of an id after a gap.",
        plan: Planning::One(activity::session_count),
    },
    Plugin {
        name: "sliding_window_counts",
        usage: "sliding_window_counts(id, timeline, start, end, lookback, bin [, dimension, ...])",
        description: "Counts, per bin, the rows and the ids in the window that ends with it.",
        plan: Planning::One(activity::sliding_window_counts),
    },
];

/// Kusto's plugins that we do not run: their names, why not, and what to do instead.
pub const REFUSED: &[(&[&str], &str, &str)] = &[
    (
        &[
            "azure_digital_twins_query_request",
            "cosmosdb_sql_request",
            "dax_request",
            "http_request",
            "http_request_post",
            "mysql_request",
            "postgresql_request",
            "sql_request",
        ],
        "needs the network, which kqlite never uses",
        "export the data, then read it with `file('...')`",
    ),
    (
        &["ai_chat_completion", "ai_chat_completion_prompt", "ai_embed_text", "ai_embeddings"],
        "needs the network, which kqlite never uses",
        "call the model from Python, then query its answers",
    ),
    (
        &["external_datatable", "infer_storage_schema", "infer_storage_schema_with_suggestions"],
        "needs cloud storage, and kqlite never uses the network",
        "`file('...')` reads a local file, and `| getschema` after it shows its columns",
    ),
    (
        &["csharp", "python", "r"],
        "needs a cluster's sandbox",
        "run the query from Python, and work on the DataFrame that it returns",
    ),
    (&["execute_query", "execute_show_command"], "needs a cluster", "run the query or the command directly"),
    (&["estimate_rows_count"], "needs a cluster's indexes", "`count` gives the exact number"),
    (&["identity_v3"], "needs a cluster, whose engine it tests", "use `identity()`"),
    (
        &["diffpatterns_text"],
        "is not supported: its algorithm is unpublished, so our answer would not be Kusto's",
        "take words out of the text with `extract`, then compare them with `diffpatterns`",
    ),
    (
        &["geo_line_lookup", "geo_polygon_lookup"],
        "is not supported",
        "join the two tables, then filter with `geo_point_in_polygon` or `geo_distance_point_to_line`",
    ),
];
