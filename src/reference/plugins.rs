//! An example of each plugin.

/// The plugin, a query that runs in an empty session, and its last result, written as an operator's is.
pub static EXAMPLES: &[(&str, &str, &str)] = &[
    (
        "active_users_count",
        "datatable(user: string, day: long)['ana', 1, 'bo', 1, 'ana', 2, 'cy', 2]
| evaluate active_users_count(user, day, 1, 2, 2, 1, 2, 1)",
        "day:long, dcount:long
2, 1",
    ),
    (
        "activity_counts_metrics",
        "datatable(user: string, day: long)['ana', 1, 'bo', 1, 'ana', 2, 'cy', 2]
| evaluate activity_counts_metrics(user, day, 1, 2, 1)
| project day, dcount, new_dcount",
        "day:long, dcount:long, new_dcount:long
1, 2, 2
2, 2, 1",
    ),
    (
        "activity_engagement",
        "datatable(user: string, day: long)['ana', 1, 'bo', 1, 'ana', 2, 'cy', 2]
| evaluate activity_engagement(user, day, 1, 2)
| where day == 2
| project dcount_activities_inner, dcount_activities_outer",
        "dcount_activities_inner:long, dcount_activities_outer:long
2, 3",
    ),
    (
        "activity_metrics",
        "datatable(user: string, day: long)['ana', 1, 'bo', 1, 'ana', 2, 'cy', 2]
| evaluate activity_metrics(user, day, 1, 2, 1)
| where day == 2
| project retention_rate",
        "retention_rate:real
0.5",
    ),
    (
        "autocluster",
        "range n from 1 to 100 step 1
| project host = iff(n <= 60, 'web', strcat('pc', n)), port = iff(n <= 60, 443, n)
| evaluate autocluster()",
        r#"SegmentId:long, Count:long, Percent:real, host:string, port:long
0, 60, 60.0, "web", 443"#,
    ),
    (
        "bag_unpack",
        "print event = dynamic({'port': 22}) | evaluate bag_unpack(event, 'event_')",
        "event_port:long
22",
    ),
    (
        "basket",
        "datatable(os: string, user: string)['nt', 'ana', 'nt', 'bo', 'nt', 'cy', 'bsd', 'di']
| evaluate basket(0.6)
| project Count, os",
        r#"Count:long, os:string
3, "nt""#,
    ),
    (
        "dcount_intersect",
        "range n from 1 to 12 step 1
| summarize even = hll_if(n, n % 2 == 0), low = hll_if(n, n <= 4)
| evaluate dcount_intersect(even, low)
| project s0, s1",
        "s0:long, s1:long
6, 2",
    ),
    (
        "diffpatterns",
        "range n from 1 to 200 step 1
| project result = iff(n <= 100, 'ok', 'fail'), agent = iff(n > 160, 'curl', strcat('v', n))
| evaluate diffpatterns(result, 'ok', 'fail')
| project CountA, CountB, agent",
        r#"CountA:long, CountB:long, agent:string
0, 40, "curl""#,
    ),
    (
        "funnel_sequence",
        "datatable(user: string, minute: long, result: string)['ana', 1, 'fail', 'ana', 2, 'ok', 'bo', 1, 'fail']
| evaluate funnel_sequence(user, minute, 0, 9, 5, 10, result, dynamic(['fail']))",
        r#"minute:long, next:string, dcount:long, samples:dynamic
0, "ok", 1, ["ana"]
0, "", 1, ["bo"]"#,
    ),
    (
        "funnel_sequence_completion",
        "datatable(user: string, minute: long, result: string)['ana', 1, 'fail', 'ana', 2, 'ok', 'bo', 1, 'fail']
| evaluate funnel_sequence_completion(user, minute, 0, 9, 10, result, dynamic(['fail', 'ok']), dynamic([5]))
| project result, dcount",
        r#"result:string, dcount:long
"fail", 2
"ok", 1"#,
    ),
    (
        "identity",
        "print port = 22 | evaluate identity()",
        "port:long
22",
    ),
    (
        "ipv4_lookup",
        "let Sites = print network = '10.1.0.0/16', site = 'lab';
print ip = '10.1.2.3' | evaluate ipv4_lookup(Sites, ip, network) | project ip, site",
        r#"ip:string, site:string
"10.1.2.3", "lab""#,
    ),
    (
        "ipv6_lookup",
        "let Sites = print network = 'fd00::/8', site = 'lab';
print ip = 'fd00::7' | evaluate ipv6_lookup(Sites, ip, network) | project ip, site",
        r#"ip:string, site:string
"fd00::7", "lab""#,
    ),
    (
        "narrow",
        "print host = 'web', port = 22 | evaluate narrow() | project Column, Value",
        r#"Column:string, Value:string
"host", "web"
"port", "22""#,
    ),
    (
        "new_activity_metrics",
        "datatable(user: string, day: long)['ana', 1, 'bo', 1, 'ana', 2, 'cy', 2]
| evaluate new_activity_metrics(user, day, 1, 2, 1)
| where from_day < to_day
| project from_day, to_day, retention_rate",
        "from_day:long, to_day:long, retention_rate:real
1, 2, 0.5",
    ),
    (
        "pivot",
        "datatable(user: string, minute: long, result: string)['ana', 1, 'fail', 'ana', 2, 'ok', 'bo', 1, 'fail']
| evaluate pivot(result, count(), user)",
        r#"user:string, fail:long, ok:long
"ana", 1, 1
"bo", 1, 0"#,
    ),
    (
        "preview",
        "range n from 1 to 1000 step 1 | evaluate preview(3)",
        "Count:long
1000",
    ),
    (
        "rolling_percentile",
        "datatable(minute: long, ms: long)[1, 40, 2, 9, 3, 25]
| evaluate rolling_percentile(ms, 100, minute, 1, 2)
| where minute <= 3",
        "minute:long, rolling_2_percentile_ms_100:long
1, 40
2, 40
3, 25",
    ),
    (
        "rows_near",
        "range n from 1 to 9 step 1 | evaluate rows_near(n == 5, 1)",
        "n:long
4
5
6",
    ),
    (
        "schema_merge",
        "union (print host = 'web' | getschema), (print host = 'db', port = 22 | getschema)
| evaluate schema_merge()
| project ColumnName, ColumnType",
        r#"ColumnName:string, ColumnType:string
"host", "string"
"port", "long""#,
    ),
    (
        "sequence_detect",
        "datatable(user: string, minute: long, result: string)['ana', 1, 'fail', 'ana', 2, 'ok', 'bo', 1, 'fail']
| evaluate sequence_detect(minute, 5, 5, failed = result == 'fail', entered = result == 'ok', user)",
        r#"user:string, failed_minute:long, entered_minute:long, Duration:long
"ana", 1, 2, 1"#,
    ),
    (
        "session_count",
        "datatable(user: string, day: long)['ana', 1, 'bo', 1, 'ana', 2, 'cy', 2]
| evaluate session_count(user, day, 1, 2, 1, 2)",
        "day:long, count_sessions:long
1, 2
2, 1",
    ),
    (
        "sliding_window_counts",
        "datatable(user: string, day: long)['ana', 1, 'bo', 1, 'ana', 2, 'cy', 2]
| evaluate sliding_window_counts(user, day, 1, 2, 2, 1)",
        "day:long, Count:long, Dcount:long
1, 2, 2
2, 4, 3",
    ),
];
