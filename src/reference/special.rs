//! What looks like a function or an operator on values, but is answered by the parser or the planner.

use super::operators::Entry;

pub static TABLE_FUNCTIONS: &[Entry] = &[
    Entry {
        keyword: "database",
        aliases: &[],
        syntax: "database().Name",
        description: "A table or a stored function of this database, even if a `let` has its name. Naming another database is refused, as is `cluster()`.",
        example: ".set Ports <| print port = 22;
database().Ports",
        output: "port:long
22",
    },
    Entry {
        keyword: "file",
        aliases: &[],
        syntax: "file(path, ... [, schema = table, withsource = column, format = name, delimiter = mark,
    header = bool, quoted = bool, encoding = name, dayfirst = bool, timezone = name, decimal = mark,
    skip = lines, sheet = name, year = number, text = columns])",
        description: "Reads local files as one table: CSV, JSON, Parquet, Arrow, workbooks, event logs or text logs. It works out the columns, or takes those of the table that `schema` names. A path may hold `*`, or name a folder or an archive. Kusto has no such function.",
        example: ".export to csv 'ports.csv' <| print port = 22;
file('ports.csv')",
        output: "port:long
22",
    },
    Entry {
        keyword: "materialize",
        aliases: &[],
        syntax: "materialize(query)",
        description: "Runs a query once and holds its rows, so that every use sees the same ones.",
        example: "let Drawn = materialize(print n = rand());
union Drawn, Drawn | summarize dcount(n)",
        output: "dcount_n:long
1",
    },
    Entry {
        keyword: "table",
        aliases: &[],
        syntax: "table(name)",
        description: "The table whose name is a constant string.",
        example: "let Ports = print port = 22;
table(strcat('Po', 'rts'))",
        output: "port:long
22",
    },
    Entry {
        keyword: "totable",
        aliases: &[],
        syntax: "totable(query)",
        description: "A query as a table, which changes nothing.",
        example: "totable(print port = 22)",
        output: "port:long
22",
    },
];

pub static QUERY_FUNCTIONS: &[Entry] = &[
    Entry {
        keyword: "column_ifexists",
        aliases: &["columnifexists"],
        syntax: "column_ifexists(name, fallback)",
        description: "The column of that name, or the fallback if the table has none.",
        example: "print port = 22 | project host = column_ifexists('host', 'unknown')",
        output: r#"host:string
"unknown""#,
    },
    Entry {
        keyword: "column_names_of",
        aliases: &[],
        syntax: "column_names_of(Table) -> dynamic",
        description: "The names of a table's columns, as an array.",
        example: "let Ports = print port = 22, name = 'ssh';
print names = column_names_of(Ports)",
        output: r#"names:dynamic
["port", "name"]"#,
    },
    Entry {
        keyword: "iscolumnexists",
        aliases: &[],
        syntax: "iscolumnexists(name) -> bool",
        description: "Whether the table has a column of that name.",
        example: "print port = 22 | project known = iscolumnexists('port')",
        output: "known:bool
true",
    },
    Entry {
        keyword: "toscalar",
        aliases: &[],
        syntax: "toscalar(query)",
        description: "The first cell of a query's result. The query runs once, so it cannot use the columns around it.",
        example: "print most = toscalar(range n from 1 to 5 step 1 | summarize max(n))",
        output: "most:long
5",
    },
];

pub static LITERALS: &[Entry] = &[
    Entry {
        keyword: "datetime",
        aliases: &[],
        syntax: "datetime(year-month-day [hour:minute:second])",
        description: "A moment in UTC, written without quotes. `todatetime` converts a value.",
        example: "print seen = datetime(2025-03-10 08:30)",
        output: r#"seen:datetime
"2025-03-10T08:30:00Z""#,
    },
    Entry {
        keyword: "dynamic",
        aliases: &[],
        syntax: "dynamic(JSON)",
        description: "An array, a bag or a single value, written as JSON. `pack_array` and `bag_pack` build them from columns.",
        example: "print ports = dynamic([22, 53])",
        output: "ports:dynamic
[22, 53]",
    },
    Entry {
        keyword: "timespan",
        aliases: &[],
        syntax: "timespan([days.]hours:minutes:seconds)",
        description: "A length of time. `2d`, `1.5h`, `30m`, `10s` and `100ms` are shorter ways to write one.",
        example: "print same = timespan(01:30:00) == 90m",
        output: "same:bool
true",
    },
    Entry {
        keyword: "typeof",
        aliases: &[],
        syntax: "typeof(type)",
        description: "Names a type, for a function or an operator that takes one.",
        example: "print port = extract('[0-9]+', 0, 'port 22', typeof(long))",
        output: "port:long
22",
    },
];

pub static CONNECTIVES: &[Entry] = &[
    Entry {
        keyword: "and",
        aliases: &[],
        syntax: "bool and bool -> bool",
        description: "Both conditions hold. It binds tighter than `or`.",
        example: "print fits = 22 > 0 and 22 < 1024",
        output: "fits:bool
true",
    },
    Entry {
        keyword: "or",
        aliases: &[],
        syntax: "bool or bool -> bool",
        description: "At least one of the conditions holds.",
        example: "print fits = 22 == 80 or 22 == 443",
        output: "fits:bool
false",
    },
    Entry {
        keyword: "between",
        aliases: &[],
        syntax: "value between (low .. high) -> bool",
        description: "Within a range, both ends included; `!between` is its opposite. After a datetime, `high` may be a timespan.",
        example: "print fits = 22 between (1 .. 22)",
        output: "fits:bool
true",
    },
];

pub static GRAPH_FUNCTIONS: &[Entry] = &[
    Entry {
        keyword: "all",
        aliases: &[],
        syntax: "all(edges, condition) -> bool",
        description: "Whether every edge of a variable-length path meets a condition, which names properties bare.",
        example: "datatable(a: string, b: string, ms: long)['web', 'api', 40, 'api', 'db', 9]
| make-graph a --> b with_node_id=name
| graph-match (x)-[e*2..2]->(y) project quick = all(e, ms < 30)",
        output: "quick:bool
false",
    },
    Entry {
        keyword: "any",
        aliases: &[],
        syntax: "any(edges, condition) -> bool",
        description: "Whether some edge of a variable-length path meets a condition.",
        example: "datatable(a: string, b: string, ms: long)['web', 'api', 40, 'api', 'db', 9]
| make-graph a --> b with_node_id=name
| graph-match (x)-[e*2..2]->(y) project quick = any(e, ms < 30)",
        output: "quick:bool
true",
    },
    Entry {
        keyword: "map",
        aliases: &[],
        syntax: "map(edges, expression) -> dynamic",
        description: "An array with a value for each edge of a variable-length path.",
        example: "datatable(a: string, b: string, ms: long)['web', 'api', 40, 'api', 'db', 9]
| make-graph a --> b with_node_id=name
| graph-match (x)-[e*2..2]->(y) project times = map(e, ms)",
        output: "times:dynamic
[40, 9]",
    },
    Entry {
        keyword: "inner_nodes",
        aliases: &[],
        syntax: "inner_nodes(edges)",
        description: "The nodes between the ends of a path, as the first argument of `all`, `any` or `map`.",
        example: "datatable(a: string, b: string, ms: long)['web', 'api', 40, 'api', 'db', 9]
| make-graph a --> b with_node_id=name
| graph-match (x)-[e*2..2]->(y) project through = map(inner_nodes(e), name)",
        output: r#"through:dynamic
["api"]"#,
    },
    Entry {
        keyword: "node_id",
        aliases: &[],
        syntax: "node_id([node]) -> string",
        description: "A node's id. Along `inner_nodes`, the node is left out.",
        example: "datatable(a: string, b: string, ms: long)['web', 'api', 40, 'api', 'db', 9]
| make-graph a --> b with_node_id=name
| graph-match (n) where n.name == 'web' project id = node_id(n)",
        output: r#"id:string
"web""#,
    },
    Entry {
        keyword: "node_degree_in",
        aliases: &[],
        syntax: "node_degree_in([node]) -> long",
        description: "The number of edges that end at a node.",
        example: "datatable(a: string, b: string, ms: long)['web', 'api', 40, 'api', 'db', 9]
| make-graph a --> b with_node_id=name
| graph-match (n) where n.name == 'web' project callers = node_degree_in(n)",
        output: "callers:long
0",
    },
    Entry {
        keyword: "node_degree_out",
        aliases: &[],
        syntax: "node_degree_out([node]) -> long",
        description: "The number of edges that start at a node.",
        example: "datatable(a: string, b: string, ms: long)['web', 'api', 40, 'api', 'db', 9]
| make-graph a --> b with_node_id=name
| graph-match (n) where n.name == 'web' project calls = node_degree_out(n)",
        output: "calls:long
1",
    },
    Entry {
        keyword: "labels",
        aliases: &[],
        syntax: "labels([element]) -> dynamic",
        description: "The labels of a node or an edge. It is always empty, since only a cluster's stored graphs have labels.",
        example: "datatable(a: string, b: string, ms: long)['web', 'api', 40, 'api', 'db', 9]
| make-graph a --> b with_node_id=name
| graph-match (n) where n.name == 'web' project tags = labels(n)",
        output: "tags:dynamic
[]",
    },
];
