//! What each tabular operator and statement does, for help, completion and the manual.

pub struct Entry {
    pub keyword: &'static str,
    pub aliases: &'static [&'static str],
    /// One or more lines, with optional parts in square brackets.
    pub syntax: &'static str,
    pub description: &'static str,
    /// Runs in an empty session.
    pub example: &'static str,
    /// The example's last result: a line of `name:type` pairs, then a line of JSON cells for each row.
    pub output: &'static str,
}

pub static OPERATORS: &[Entry] = &[
    Entry {
        keyword: "as",
        aliases: &[],
        syntax: "T | as Name",
        description: "Names the rows so far, for use later in the same query. The name is also what `union withsource`, `search` and `find` call them, and the name of the result.",
        example: "range n from 1 to 2 step 1 | as Small | union Small | count",
        output: "Count:long
4",
    },
    Entry {
        keyword: "consume",
        aliases: &[],
        syntax: "T | consume [decodeblocks = true]",
        description: "Runs its input and gives nothing back, which shows what a query costs or whether it fails. Every column is computed, with or without `decodeblocks`.",
        example: "range n from 1 to 1000 step 1 | consume | count",
        output: "Count:long
0",
    },
    Entry {
        keyword: "count",
        aliases: &[],
        syntax: "T | count",
        description: "One row that holds the number of rows.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| count",
        output: "Count:long
3",
    },
    Entry {
        keyword: "datatable",
        aliases: &[],
        syntax: "datatable(Column: type, ...) [value, ...]",
        description: "A table written out in the query. The values are constants, listed row after row.",
        example: "datatable(port: long, name: string)[22, 'ssh', 53, 'dns']",
        output: r#"port:long, name:string
22, "ssh"
53, "dns""#,
    },
    Entry {
        keyword: "distinct",
        aliases: &[],
        syntax: "T | distinct Column, ...
T | distinct *",
        description: "Each combination of the columns once, in order of first appearance. A dynamic column must be converted first.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| distinct host",
        output: r#"host:string
"web"
"db""#,
    },
    Entry {
        keyword: "evaluate",
        aliases: &[],
        syntax: "[T |] evaluate Plugin(argument, ...) [: ([*,] Column: type, ...)]",
        description: "Runs a plugin. The columns of `bag_unpack` and `pivot` depend on the data, so their input is read, and often held, before the rest of the query is checked; declaring the columns after `:` avoids that.",
        example: "print event = dynamic({'user': 'ana', 'port': 22})
| evaluate bag_unpack(event)",
        output: r#"port:long, user:string
22, "ana""#,
    },
    Entry {
        keyword: "extend",
        aliases: &[],
        syntax: "T | extend [Name =] expression, ...",
        description: "Adds computed columns. One whose name exists takes that column's place. Setting a name twice is an error.",
        example: "print bytes = 3072 | extend kib = bytes / 1024",
        output: "bytes:long, kib:long
3072, 3",
    },
    Entry {
        keyword: "externaldata",
        aliases: &["external_data"],
        syntax: "externaldata(Column: type, ...) [path, ...] [with (format = name, ...)]",
        description: "Reads local files into the declared columns. URLs are refused. `file('path')` does the same and works out the columns itself.",
        example: ".export to csv ('ports.csv') <| print port = 22, name = 'ssh';
externaldata(port: long, name: string) ['ports.csv'] with (ignoreFirstRecord=true)",
        output: r#"port:long, name:string
22, "ssh""#,
    },
    Entry {
        keyword: "facet",
        aliases: &[],
        syntax: "T | facet by Column, ... [with (operators)]",
        description: "Gives a result for each column, which counts its values. The result of `with` comes before them. Nothing may follow several results.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| facet by host",
        output: r#"host:string, count_host:long
"web", 2
"db", 1"#,
    },
    Entry {
        keyword: "find",
        aliases: &[],
        syntax: "find [withsource = Name] [in (Table, ...)] where condition
    [project-smart | project Column[: type], ... [, pack_all()]]",
        description: "Filters several tables, or all of them, with the conditions that `search` takes. By default it shows the columns that the condition names or that the tables share, and packs the others into `pack_`.",
        example: "let Logins = view () { print user = 'ana', port = 22 };
let Mail = view () { print user = 'ana', size = 900 };
find in (Logins, Mail) where user == 'ana'",
        output: r#"source_:string, user:string, pack_:dynamic
"Logins", "ana", {"port": 22}
"Mail", "ana", {"size": 900}"#,
    },
    Entry {
        keyword: "fork",
        aliases: &[],
        syntax: "T | fork [Name =] (operators) [Name =] (operators) ...",
        description: "Gives a result for each branch, all from the same rows. Nothing may follow several results. The example shows the last.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| fork Slow = (where ms > 30) Total = (summarize sum(ms))",
        output: "sum_ms:long
74",
    },
    Entry {
        keyword: "getschema",
        aliases: &[],
        syntax: "T | getschema",
        description: "A row for each column, with its name, its position and its type. No data is read.",
        example: "print seen = now() | getschema | project ColumnName, ColumnType",
        output: r#"ColumnName:string, ColumnType:string
"seen", "datetime""#,
    },
    Entry {
        keyword: "graph-mark-components",
        aliases: &[],
        syntax: "G | graph-mark-components [kind = weak | strong] [with_component_id = Name]",
        description: "Gives each node the number of its connected component. A weak component ignores the direction of the edges; in a strong one, each node can reach every other.",
        example: "datatable(a: string, b: string)['web', 'api', 'api', 'db']
| make-graph a --> b with_node_id=name
| graph-mark-components with_component_id=part
| graph-to-table nodes
| summarize nodes = count() by part",
        output: "part:long, nodes:long
0, 3",
    },
    Entry {
        keyword: "graph-match",
        aliases: &[],
        syntax: "G | graph-match [cycles = all | none | unique_edges] (node)-[edge]->(node), ...
    [where condition] project [Name =] expression, ...",
        description: "A row for each place where a pattern occurs in a graph. `-[e*1..3]->` stands for a path of one to three edges.",
        example: "datatable(a: string, b: string)['web', 'api', 'api', 'db']
| make-graph a --> b with_node_id=name
| graph-match (x)-->(y)-->(z) project caller = x.name, reached = z.name",
        output: r#"caller:string, reached:string
"web", "db""#,
    },
    Entry {
        keyword: "graph-shortest-paths",
        aliases: &[],
        syntax: "G | graph-shortest-paths [output = any | all] (node)-[edges*low..high]->(node)
    [where condition] project [Name =] expression, ...",
        description: "Like `graph-match`, but keeps only a shortest path between each pair of ends, or all the shortest with `output=all`.",
        example: "datatable(a: string, b: string)['web', 'api', 'api', 'db']
| make-graph a --> b with_node_id=name
| graph-shortest-paths (x)-[e*1..5]->(y)
    where x.name == 'web' and y.name == 'db'
    project hops = array_length(map(e, b))",
        output: "hops:long
2",
    },
    Entry {
        keyword: "graph-to-table",
        aliases: &[],
        syntax: "G | graph-to-table nodes [with_node_id = Name]
G | graph-to-table edges [with_source_id = Name] [with_target_id = Name]",
        description: "Turns a graph back into rows: its nodes, its edges, or both as two results.",
        example: "datatable(a: string, b: string)['web', 'api', 'api', 'db']
| make-graph a --> b with_node_id=name
| graph-to-table nodes
| sort by name asc",
        output: r#"name:string
"api"
"db"
"web""#,
    },
    Entry {
        keyword: "invoke",
        aliases: &[],
        syntax: "T | invoke Function(argument, ...)",
        description: "Calls a function whose first parameter is a table, and passes it the rows so far.",
        example: "let slower = (T: (ms: long), least: long) { T | where ms > least };
datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| invoke slower(30)",
        output: r#"host:string, ms:long
"web", 40"#,
    },
    Entry {
        keyword: "join",
        aliases: &[],
        syntax: "T | join [kind = name] (Table) on Key, $left.A == $right.B, ...",
        description: "Pairs rows whose keys are equal. The default kind, `innerunique`, first keeps one left row for each key; the others are `inner`, `leftouter`, `rightouter`, `fullouter`, `leftsemi`, `rightsemi`, `leftanti` and `rightanti`. A right column whose name is taken gets a `1` after it.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| join kind=inner (print host = 'db', owner = 'ana') on host",
        output: r#"host:string, ms:long, host1:string, owner:string
"db", 9, "db", "ana""#,
    },
    Entry {
        keyword: "lookup",
        aliases: &[],
        syntax: "T | lookup [kind = leftouter | inner] (Table) on Key, ...",
        description: "Adds the columns of a small table to each row. Unlike `join`, it keeps every left row by default, and does not repeat the keys.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| lookup (print host = 'db', owner = 'ana') on host",
        output: r#"host:string, ms:long, owner:string
"web", 40, ""
"db", 9, "ana"
"web", 25, """#,
    },
    Entry {
        keyword: "make-graph",
        aliases: &[],
        syntax: "Edges | make-graph Source --> Target [with Nodes on Key, ... | with_node_id = Name]",
        description: "Reads each row as an edge, and makes a graph for a `graph-` operator to follow. Tables of nodes give the nodes their properties.",
        example: "datatable(a: string, b: string)['web', 'api', 'api', 'db']
| make-graph a --> b with_node_id=name
| graph-match (x)-->(y) where y.name == 'db' project caller = x.name",
        output: r#"caller:string
"api""#,
    },
    Entry {
        keyword: "make-series",
        aliases: &[],
        syntax: "T | make-series [Name =] aggregate [default = value], ...
    on Axis [from start] [to end] step size [by Key, ...]",
        description: "Aggregates into evenly spaced bins, and gives each group one row of arrays. A bin without rows holds the default, which is 0 unless given. The end is left out.",
        example: "datatable(minute: long)[0, 0, 2]
| make-series hits = count() on minute from 0 to 4 step 1",
        output: "hits:dynamic, minute:dynamic
[2, 0, 1, 0], [0, 1, 2, 3]",
    },
    Entry {
        keyword: "mv-apply",
        aliases: &["mvapply"],
        syntax: "T | mv-apply [with_itemindex = Name] [Name =] array [to typeof(type)], ... [limit n] on (operators)",
        description: "Expands each row's arrays into a small table, runs the operators on that table alone, and puts the results together.",
        example: "print host = 'web', times = dynamic([40, 9, 25])
| mv-apply ms = times to typeof(long) on (summarize slowest = max(ms))
| project host, slowest",
        output: r#"host:string, slowest:long
"web", 40"#,
    },
    Entry {
        keyword: "mv-expand",
        aliases: &["mvexpand"],
        syntax: "T | mv-expand [kind = bag | array] [with_itemindex = Name] [Name =] value [to typeof(type)], ... [limit n]",
        description: "Repeats a row for each item of an array, or each entry of a bag. Several arrays are expanded side by side, the shorter ones padded with nulls.",
        example: "print host = 'web', port = dynamic([80, 443])
| mv-expand port to typeof(long)",
        output: r#"host:string, port:long
"web", 80
"web", 443"#,
    },
    Entry {
        keyword: "parse",
        aliases: &[],
        syntax: "T | parse [kind = simple | relaxed | regex] [flags = letters] text with [*] 'text' Column[: type] ... [*]",
        description: "Cuts text into columns at the fixed texts between them; `*` skips. If any part fails, all the row's new columns are empty, unless the kind is `relaxed`.",
        example: "print line = 'login ana from port 22'
| parse line with 'login ' user ' from port ' port: long
| project-away line",
        output: r#"user:string, port:long
"ana", 22"#,
    },
    Entry {
        keyword: "parse-kv",
        aliases: &[],
        syntax: "T | parse-kv text as (Key: type, ...)
    [with (pair_delimiter = text, kv_delimiter = text, quote = marks, escape = mark, greedy = true)]
T | parse-kv text as (Key: type, ...) with (regex = pattern)",
        description: "Reads the listed keys from text made of keys and values, in any order. A key's first value counts. With `greedy`, a value runs on to the next key; without delimiters, anything but a letter or a digit separates.",
        example: r#"print line = 'port=22 note="bad key"'
| parse-kv line as (note: string, port: long) with (pair_delimiter=' ', kv_delimiter='=', quote='"')
| project-away line"#,
        output: r#"note:string, port:long
"bad key", 22"#,
    },
    Entry {
        keyword: "parse-where",
        aliases: &[],
        syntax: "T | parse-where [kind = simple | regex] [flags = letters] text with [*] 'text' Column[: type] ... [*]",
        description: "Like `parse`, but drops the rows that do not fit the pattern.",
        example: "datatable(line: string)['port 22', 'restart']
| parse-where line with 'port ' port: long",
        output: r#"line:string, port:long
"port 22", 22"#,
    },
    Entry {
        keyword: "partition",
        aliases: &[],
        syntax: "T | partition by Column (operators)",
        description: "Runs the operators on the rows of each value of a column separately, and puts the results together.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| partition by host (top 1 by ms)
| sort by ms",
        output: r#"host:string, ms:long
"web", 40
"db", 9"#,
    },
    Entry {
        keyword: "print",
        aliases: &[],
        syntax: "print [Name =] expression, ...",
        description: "One row of values. An unnamed column is `print_0`, `print_1` and so on.",
        example: "print 6 * 7, unit = 'ms'",
        output: r#"print_0:long, unit:string
42, "ms""#,
    },
    Entry {
        keyword: "project",
        aliases: &[],
        syntax: "T | project [Name =] expression, ...",
        description: "Keeps only the listed columns, in that order, and may compute them.",
        example: "print id = 7, src_ip = '10.0.0.1', src_port = 22
| project address = strcat(src_ip, ':', src_port), id",
        output: r#"address:string, id:long
"10.0.0.1:22", 7"#,
    },
    Entry {
        keyword: "project-away",
        aliases: &[],
        syntax: "T | project-away Column, Pattern*, ...",
        description: "Removes columns. In a pattern, `*` stands for any text.",
        example: "print id = 7, src_ip = '10.0.0.1', src_port = 22
| project-away src_*",
        output: "id:long
7",
    },
    Entry {
        keyword: "project-by-names",
        aliases: &[],
        syntax: "T | project-by-names name, ...",
        description: "Keeps the columns named by strings or by arrays of strings, in that order. A name may hold `*`, and one that fits no column is ignored.",
        example: "print id = 7, src_ip = '10.0.0.1', src_port = 22
| project-by-names dynamic(['src_port', 'absent']), 'id'",
        output: "src_port:long, id:long
22, 7",
    },
    Entry {
        keyword: "project-keep",
        aliases: &[],
        syntax: "T | project-keep Column, Pattern*, ...",
        description: "Keeps the columns that fit, in the order that they already have.",
        example: "print id = 7, src_ip = '10.0.0.1', src_port = 22
| project-keep *port, id",
        output: "id:long, src_port:long
7, 22",
    },
    Entry {
        keyword: "project-rename",
        aliases: &[],
        syntax: "T | project-rename New = Old, ...",
        description: "Renames columns, and leaves them where they are.",
        example: "print id = 7, src_ip = '10.0.0.1', src_port = 22
| project-rename ip = src_ip",
        output: r#"id:long, ip:string, src_port:long
7, "10.0.0.1", 22"#,
    },
    Entry {
        keyword: "project-reorder",
        aliases: &[],
        syntax: "T | project-reorder Column, Pattern* [asc | desc | granny-asc | granny-desc], ...",
        description: "Moves columns to the front, and drops none. The `granny` orders read digits as numbers, so `a2` comes before `a10`.",
        example: "print id = 7, src_ip = '10.0.0.1', src_port = 22
| project-reorder src_* desc",
        output: r#"src_port:long, src_ip:string, id:long
22, "10.0.0.1", 7"#,
    },
    Entry {
        keyword: "range",
        aliases: &[],
        syntax: "range Name from start to stop step size",
        description: "One column of evenly spaced numbers, datetimes or timespans. The stop is included if a step lands on it.",
        example: "range wait from 0s to 1m step 30s",
        output: r#"wait:timespan
"00:00:00"
"00:00:30"
"00:01:00""#,
    },
    Entry {
        keyword: "reduce",
        aliases: &[],
        syntax: "T | reduce by text [with threshold = fraction, characters = text]",
        description: "Groups similar strings under patterns, in which `*` stands for the part that varies. Each pattern comes with its count and one of its strings.",
        example: "range n from 1 to 20 step 1
| project line = strcat('job ', n, ' done')
| reduce by line
| project Pattern, Count",
        output: r#"Pattern:string, Count:long
"job * done", 20"#,
    },
    Entry {
        keyword: "render",
        aliases: &[],
        syntax: "T | render Chart [with (property = value, ...)]",
        description: "Asks for the result to be drawn, as a `timechart`, `linechart`, `barchart`, `columnchart`, `piechart` or the like. It changes no rows, and must come last.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| summarize sum(ms) by host
| render columnchart with (title='Time spent')",
        output: r#"host:string, sum_ms:long
"web", 65
"db", 9"#,
    },
    Entry {
        keyword: "sample",
        aliases: &[],
        syntax: "T | sample count",
        description: "Up to that many rows, chosen at random with equal chances. Each use draws again, unless it is inside `materialize`.",
        example: "range n from 1 to 1000 step 1 | sample 5 | count",
        output: "Count:long
5",
    },
    Entry {
        keyword: "sample-distinct",
        aliases: &[],
        syntax: "T | sample-distinct count of Column",
        description: "Up to that many different values of a column. It takes the first that it meets and reads no further, so it is quick but not a fair sample.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| sample-distinct 2 of host",
        output: r#"host:string
"web"
"db""#,
    },
    Entry {
        keyword: "scan",
        aliases: &[],
        syntax: "T | scan [with_match_id = Name] [declare (Column: type [= default], ...)] with (
    step Name [optional] [output = all | last | none]: condition [=> Column = expression, ...]; ...)",
        description: "Follows sequences of rows through steps, and gives a row for each match. Each row is tried against the steps from last to first: it may move the sequence of the step before into this step, or else continue this step's own. `Step.Column` reads the latest row that the sequence matched at that step.",
        example: "datatable(change: long)[5, -9, 3]
| scan declare (queue: long = 0) with (step s: true => queue = max_of(0, s.queue + change);)",
        output: "change:long, queue:long
5, 5
-9, 0
3, 3",
    },
    Entry {
        keyword: "search",
        aliases: &[],
        syntax: "[T |] search [kind = case_sensitive] [in (Table, ...)] condition",
        description: "Looks for terms in every column of its input, of some tables, or of all. `'err'` is a whole term, `'err*'` and `'*err'` are its start and end, `'*err*'` is any text, and `Column:'err'` looks in one column. Terms combine with `and`, `or` and ordinary conditions.",
        example:
            "let Log = view () { datatable(host: string, note: string)['web', 'disk full', 'db', 'ok'] };
search in (Log) 'dis*' and host:'web'",
        output: r#"$table:string, host:string, note:string
"Log", "web", "disk full""#,
    },
    Entry {
        keyword: "serialize",
        aliases: &[],
        syntax: "T | serialize [Name = expression, ...]",
        description: "Declares that the rows' order matters, which `prev`, `next`, `row_number` and their kin need. It moves no rows, and adds columns as `extend` does.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| serialize change = ms - prev(ms)",
        output: r#"host:string, ms:long, change:long
"web", 40, null
"db", 9, -31
"web", 25, 16"#,
    },
    Entry {
        keyword: "sort",
        aliases: &["order"],
        syntax: "T | sort by expression [asc | desc] [nulls first | nulls last], ...",
        description: "Orders the rows, descending unless told otherwise. Nulls count as the least values, and ties keep their order.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| sort by host asc, ms",
        output: r#"host:string, ms:long
"db", 9
"web", 40
"web", 25"#,
    },
    Entry {
        keyword: "summarize",
        aliases: &[],
        syntax: "T | summarize [[Name =] aggregate, ...] [by [Name =] key, ...]",
        description: "A row for each combination of the keys, with aggregates of its rows. Without keys there is exactly one row, even for an empty input.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| summarize count(), slowest = max(ms) by host",
        output: r#"host:string, count_:long, slowest:long
"web", 2, 40
"db", 1, 9"#,
    },
    Entry {
        keyword: "take",
        aliases: &["limit"],
        syntax: "T | take count",
        description: "The first rows, and no more are read. Kusto promises which rows only after a `sort`.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| take 1",
        output: r#"host:string, ms:long
"web", 40"#,
    },
    Entry {
        keyword: "top",
        aliases: &[],
        syntax: "T | top count by expression [asc | desc] [nulls first | nulls last]",
        description: "The first rows of an order, descending unless told otherwise. The other rows are never sorted.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| top 2 by ms",
        output: r#"host:string, ms:long
"web", 40
"web", 25"#,
    },
    Entry {
        keyword: "top-hitters",
        aliases: &[],
        syntax: "T | top-hitters count of Column [by Weight]",
        description: "The most frequent values, or those with the greatest sum of a weight. The figures are exact here, where Kusto estimates them.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| top-hitters 1 of host by ms",
        output: r#"host:string, approximate_sum_ms:long
"web", 65"#,
    },
    Entry {
        keyword: "top-nested",
        aliases: &[],
        syntax:
            "T | top-nested [count] of [Name =] key [with others = value] by [Name =] aggregate [asc | desc],
    top-nested ...",
        description: "Finds the leading keys, then within each of them the leading keys of the next level, and so on. Without a count a level keeps all its keys. `with others` adds a row that aggregates the rows left out.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| top-nested 1 of host with others = 'rest' by total = sum(ms)",
        output: r#"host:string, total:long
"web", 65
"rest", 9"#,
    },
    Entry {
        keyword: "union",
        aliases: &[],
        syntax: "[T |] union [kind = outer | inner] [withsource = Name] [isfuzzy = true] Table, Pattern*, ...",
        description: "The rows of several tables, with columns matched by name. A name with two types becomes two columns, such as `id_long` and `id_string`. `inner` keeps only the shared columns, and `isfuzzy` skips missing tables.",
        example: "union (print host = 'web'), (print host = 'db', port = 5432)",
        output: r#"host:string, port:long
"web", null
"db", 5432"#,
    },
    Entry {
        keyword: "where",
        aliases: &["filter"],
        syntax: "T | where condition",
        description: "Keeps the rows for which the condition is true; a null one drops the row. `* has 'term'` tests every column.",
        example: "datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| where host == 'web' and ms < 30",
        output: r#"host:string, ms:long
"web", 25"#,
    },
];

pub static STATEMENTS: &[Entry] = &[
    Entry {
        keyword: "declare pattern",
        aliases: &[],
        syntax: "declare pattern Name = (Parameter: string, ...) [[Path: string]] {
    ('argument', ...)[.['path']] = { query }; ... };",
        description: "Maps fixed strings to queries. `Name('argument')` then stands for the query whose rule has those arguments.",
        example: "declare pattern Ports = (service: string) {
    ('ssh') = { print port = 22 };
    ('dns') = { print port = 53 };
};
Ports('dns')",
        output: "port:long
53",
    },
    Entry {
        keyword: "declare query_parameters",
        aliases: &[],
        syntax: "declare query_parameters(Name: type [= default], ...);",
        description: "Names values that the caller passes beside the query, such as `params=` in Python. They are never read as KQL, so they need no quoting.",
        example: "declare query_parameters(least: long = 30);
datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| where ms > least",
        output: r#"host:string, ms:long
"web", 40"#,
    },
    Entry {
        keyword: "let",
        aliases: &[],
        syntax: "let Name = expression;
let Name = [view] (Parameter: type [= default], Table: (Column: type, ...), ...) { body };",
        description: "Names a value, a table or a function. A table is computed again at each use, unless it is wrapped in `materialize`. A `view` also takes part in `search`, `find` and wildcards.",
        example: "let limit_ms = 30;
let is_slow = (ms: long) { ms > limit_ms };
datatable(host: string, ms: long)['web', 40, 'db', 9, 'web', 25]
| where is_slow(ms)",
        output: r#"host:string, ms:long
"web", 40"#,
    },
    Entry {
        keyword: "set",
        aliases: &[],
        syntax: "set option [= value];",
        description: "Sets an option for the queries after it. `query_now` pins `now()` and `ago()` to a datetime or to the `'latest'` row, `workspace` gives the tables of `'sentinel'` or `'defender'`, `file_dayfirst`, `file_decimal` and `file_timezone` settle what files leave open, `query_take_max_records` limits each result, `display_rows` limits the rows shown, and `dialect` chooses `kusto` or `adxlite`. Options that tune a cluster are accepted and ignored, and any other gives a notice.",
        example: "set query_now = datetime(2025-03-10);
print since = ago(2d)",
        output: r#"since:datetime
"2025-03-08T00:00:00Z""#,
    },
];
