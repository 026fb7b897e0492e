//! Files read as known tables, the clock that follows the data, and the notices for a query that could see nothing.

use std::collections::HashSet;

use kqlite::formats::{FileSpec, ReadOptions};
use kqlite::parser::ast::StoreMode;
use kqlite::runtime::Control;
use kqlite::session::Session;
use kqlite::workspace::Workspace;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::support;

const SIGNINS: &str = "TimeGenerated [UTC],ResultType,IP address,LocationDetails,AppId,Mine
\"3/13/2021, 9:00:00.000 AM\",50126,203.0.113.9,\"{\"\"city\"\":\"\"Oslo\"\"}\",,x
\"3/14/2021, 9:30:00.000 AM\",0,203.0.113.7,,,y
";

/// A session, and a folder that `@` stands for in its queries.
struct Desk {
    session: Session,
    folder: TempDir,
}

impl Desk {
    fn with(files: &[(&str, &str)]) -> Desk {
        let folder = TempDir::new().unwrap();
        for (name, contents) in [("signins.csv", SIGNINS)].iter().chain(files) {
            std::fs::write(folder.path().join(name), contents).unwrap();
        }
        Desk { session: support::session(), folder }
    }

    fn expand(&self, text: &str) -> String {
        text.replace('@', &format!("{}/", self.folder.path().display()))
    }

    #[track_caller]
    fn rows(&self, kql: &str) -> Json {
        support::rows(&support::last(&self.session, &self.expand(kql), &Control::default()).unwrap()).into()
    }

    #[track_caller]
    fn error(&self, kql: &str) -> String {
        support::last(&self.session, &self.expand(kql), &Control::default()).unwrap_err().to_string()
    }

    /// They must not depend on how rows are batched.
    #[track_caller]
    fn notices(&self, kql: &str) -> String {
        let [whole, pieces] = [Control::default(), Control::new(1, 3)].map(|control| {
            support::outputs(&self.session, &self.expand(kql), &control)
                .unwrap()
                .pop()
                .unwrap()
                .notices
                .join("\n")
        });
        assert_eq!(whole, pieces);
        whole
    }
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn every_shipped_table_exists_in_its_workspace() {
    for (workspace, script) in [
        ("sentinel", include_str!("../../src/workspace/sentinel.kql")),
        ("sentinel", include_str!("../../src/workspace/azure_monitor.kql")),
        ("defender", include_str!("../../src/workspace/defender.kql")),
    ] {
        for command in script.lines().filter_map(|line| line.strip_prefix(".create table ")) {
            let (name, columns) = command.split_once(" (").unwrap();
            let schema = Workspace::named(workspace).unwrap().schema(name).unwrap().unwrap();
            let declared = schema.iter().map(|field| format!("{}: {}", field.name, field.ty));
            let written = columns.trim_end_matches(')').replace("['", "").replace("']", "");
            assert!(Vec::from_iter(declared).join(", ").starts_with(&written), "{name}");
            assert_eq!(HashSet::<&str>::from_iter(schema.names()).len(), schema.len(), "{name}");
        }
    }
}

#[test]
fn an_export_gets_its_tables_names_and_types() {
    let desk = Desk::with(&[]);
    let columns = "take 1 | project ResultType, IPAddress, LocationDetails, UserPrincipalName, Type, Mine";
    let expected = json!([["50126", "203.0.113.9", {"city": "Oslo"}, "", "SigninLogs", "x"]]);
    assert_eq!(desk.rows(&format!("file('@signins.csv', schema='SigninLogs') | {columns}")), expected);
    desk.rows("set workspace = 'sentinel';");
    assert_eq!(
        desk.rows(&format!("let SigninLogs = file('@signins.csv'); SigninLogs | {columns}")),
        expected
    );
    for load in [
        ".set SigninLogs <| file('@signins.csv')",
        ".append SigninLogs <| file('@signins.csv') | where ResultType != ''",
        ".ingest into table SigninLogs ('@signins.csv')",
    ] {
        desk.rows(&format!(".drop table SigninLogs ifexists\n\n{load}"));
        assert_eq!(desk.rows(&format!("SigninLogs | {columns}")), expected, "{load}");
    }
}

#[test]
fn loading_again_replaces_a_table_that_was_loaded_without_its_schema() {
    let desk = Desk::with(&[]);
    desk.rows(".set SigninLogs <| file('@signins.csv')");
    desk.rows(".set-or-replace SigninLogs <| file('@signins.csv', schema='SigninLogs')");
    assert_eq!(desk.rows("SigninLogs | project ResultType"), json!([["50126"], ["0"]]));
}

#[test]
fn a_table_of_both_products_is_read_as_the_export_suggests() {
    let desk = Desk::with(&[
        ("defender.csv", "Timestamp,FileName\n2024-01-02T00:00:00Z,a.exe\n"),
        ("sentinel.csv", "TimeGenerated,FileName\n2024-01-02T00:00:00Z,a.exe\n"),
    ]);
    let has_both = |start: &str, file: &str| {
        let times =
            "iscolumnexists('TimeGenerated') and Timestamp == column_ifexists('TimeGenerated', now())";
        desk.rows(&format!("{start} file('@{file}.csv', schema='DeviceProcessEvents') | project {times}"))
    };
    assert_eq!(has_both("", "defender"), json!([[false]]));
    assert_eq!(has_both("", "sentinel"), json!([[true]]));
    assert_eq!(has_both("set workspace = 'sentinel';", "defender"), json!([[true]]));
}

#[test]
fn a_sessions_table_is_a_schema_and_may_have_mappings() {
    let desk = Desk::with(&[
        ("own.json", r#"{"room": 1.10, "Tags": "[1]"}"#),
        ("raw.json", r#"{"place": "2.20", "details": {"SEATS": "8"}, "note": "n"}"#),
    ]);
    desk.rows(".create table Rooms (Room: string, Seats: int, Tags: dynamic)");
    desk.rows(
        ".create function Rooms_from_raw(Source: (place: string, details: dynamic, absent: long)) {
            Source | project-rename Room = place, Unpack = details | project-away absent }",
    );
    assert_eq!(
        desk.rows("file('@*.json', schema='Rooms')"),
        json!([["1.10", null, [1], ""], ["2.20", 8, null, "n"]])
    );
}

#[test]
fn a_file_that_is_not_the_tables_is_refused() {
    let desk = Desk::with(&[
        ("other.csv", "TimeGenerated,Height\n2024-01-02,3\n"),
        ("bad.csv", "ResultType,DurationMs\n0,1\n0,slow\n"),
    ]);
    assert_says(
        &desk.error("file('@*.csv', schema='SigninLogs')"),
        &["other.csv", "only 1 of its 2", "Height"],
    );
    assert_says(&desk.error("file('@bad.csv', schema='SigninLog')"), &["did you mean `SigninLogs`"]);
    assert_says(
        &desk.error("file('@bad.csv', schema='SigninLogs')"),
        &["line 3", "`slow`", "text='DurationMs'"],
    );
    let kept = desk.rows("file('@bad.csv', schema='SigninLogs', text='DurationMs') | project DurationMs");
    assert_eq!(kept, json!([["1"], ["slow"]]));
}

#[test]
fn every_way_to_append_a_file_reads_it_with_the_tables_types() {
    let desk = Desk::with(&[
        ("day1.csv", "Code,Port,Note\n0,,a\n"),
        ("day2.csv", "Port,Code\n443,5\n"),
        ("day2.json", r#"{"Port": 443, "Code": "5"}"#),
        ("wide.csv", "Code,Size\n1,2\n"),
        ("wide.json", r#"{"Code": 1, "Size": 2}"#),
    ]);
    let by_client = |file: &str| {
        let spec = FileSpec::new(vec![desk.expand(file)], ReadOptions::default());
        desk.session.ingest_files("T", &spec, StoreMode::SetOrAppend, &Control::default())
    };
    for format in ["csv", "json"] {
        desk.rows(".set-or-replace T <| file('@day1.csv')");
        desk.rows(&format!(".append T <| file('@day2.{format}')\n\n.ingest into table T ('@day2.{format}')"));
        by_client(&format!("@day2.{format}")).unwrap();
        assert_eq!(desk.rows("T | where Code == 5"), json!(vec![json!([5, "443", ""]); 3]));

        let appending = desk.error(&format!(".append T <| file('@wide.{format}')"));
        assert_says(&appending, &["`Size`", "extend_schema", "project-away"]);
        let advice = ["`Size`", ".create-merge table T (Size: long)", "project-away Size"];
        assert_says(&by_client(&format!("@wide.{format}")).unwrap_err().to_string(), &advice);
        desk.rows(&format!(".append T <| file('@wide.{format}') | project-away Size"));
        assert_eq!(desk.rows("T | count"), json!([[5]]));
    }
    assert_says(&desk.error(".ingest into table T ('@wide.csv')"), &[".create-merge table T (Size: long)"]);
    assert_says(&desk.notices(".ingest into table T ('@wide.json')"), &["left out", "`Size`"]);
}

#[test]
fn withsource_names_each_rows_file() {
    let desk = Desk::with(&[("a.txt", "1\n2\n"), ("b.txt", "3\n")]);
    let named = "project File = tostring(parse_path(From).Filename)";
    let files = desk.rows(&format!("file('@*.txt', withsource='From') | where Line != '2' | {named}"));
    assert_eq!(files, json!([["a.txt"], ["b.txt"]]));
    let typed =
        desk.rows(&format!("file('@*.csv', withsource='From', schema='SigninLogs') | take 1 | {named}"));
    assert_eq!(typed, json!([["signins.csv"]]));
    assert_says(&desk.error("file('@a.txt', withsource='Line')"), &["`Line` is a column already"]);
    assert_says(
        &desk.error("file('@*.csv', withsource='Location', schema='SigninLogs')"),
        &["`Location` is a"],
    );
    let inline = ".create table T (n: long)\n\n.ingest inline into table T with (withsource='From') <| 1";
    assert_says(&desk.error(inline), &["options of `file()`"]);
}

#[test]
fn latest_is_the_newest_time_of_the_tables_that_the_query_reads() {
    let desk = Desk::with(&[]);
    desk.rows(
        ".set Unread <| print TimeGenerated = datetime(2030-01-01)\n
         .set Later <| print Created = datetime(2040-01-01), Timestamp = datetime(2022-02-02)",
    );
    desk.rows("set query_now = 'latest'; let start = ago(1h);");
    let signins = "file('@signins.csv', schema='SigninLogs')";
    assert_eq!(desk.rows(&format!("{signins} | where TimeGenerated > start | project Mine")), json!([["y"]]));
    // The clock is read, and a subquery is run, before the newest table is named.
    let year = format!(
        "print Year = toscalar({signins} | summarize max(getyear(now()))) | extend toscalar(Later | count)"
    );
    assert_eq!(desk.rows(&year), json!([[2022, 1]]));
    desk.rows(".set Copy <| Later | project Year = getyear(now())");
    assert_eq!(desk.rows("Copy"), json!([[2022]]));
    assert_says(
        &desk.error("table(toscalar(print 'Later')) | extend now()"),
        &["reads `Later` is known only"],
    );
    assert_says(&desk.notices("print now()"), &["tables hold no times"]);
    assert_eq!(
        desk.rows("set query_now = datetime(2001-01-01); Later | project getyear(now())"),
        json!([[2001]])
    );
}

#[test]
fn a_time_filter_that_leaves_out_a_whole_table_gets_a_notice() {
    let desk = Desk::with(&[]);
    desk.rows(".set Old <| file('@signins.csv')\n\n.set New <| print TimeGenerated = now()");
    for query in [
        "Old | where TimeGenerated > ago(1d) and Mine == 'x' | count",
        "let start = now() - 1d; union New, Old | project-rename At = TimeGenerated | where At between (start .. now())",
        "Old | summarize arg_max(TimeGenerated, *) by Mine | where TimeGenerated > ago(1d)",
        "Old | summarize Last = max(TimeGenerated) by Day = bin(TimeGenerated, 1d) | where Last + 1h > ago(1d)",
        "Old | summarize by Day = bin(TimeGenerated, 1d) | where Day > ago(7d)",
        "Old | make-series count() on TimeGenerated from ago(3d) to now() step 1d",
        "New | extend Seen = toscalar(Old | where TimeGenerated >= startofday(now()) | count)",
        ".export to csv ('@out.csv') with (overwrite=true) <| Old | where TimeGenerated > ago(1d)",
    ] {
        let notices = desk.notices(query);
        assert_says(&notices, &["every row of `Old`", "2021-03-13 09:00 to 2021-03-14 09:30", "'latest'"]);
        assert!(!notices.contains("New"), "{notices}");
    }
    for query in [
        "Old | where TimeGenerated < ago(1d) and Mine == 'nobody'",
        "Old | where TimeGenerated > datetime(2025-01-01) | extend now()",
        "set query_now = 'latest'; Old | where TimeGenerated > ago(1h) | take 1",
    ] {
        assert_eq!(desk.notices(query), "", "{query}");
    }
}

#[test]
fn a_filter_on_an_empty_table_or_column_of_a_workspace_gets_a_notice() {
    let desk = Desk::with(&[]);
    desk.rows("set workspace = 'sentinel';");
    desk.rows(".set SigninLogs <| file('@signins.csv')");
    for table in ["SigninLogs", "file('@signins.csv', schema='SigninLogs')"] {
        let query = format!(
            "{table} | extend Os = tostring(DeviceDetail.os) | where Os == 'x' or AppId != '' or Mine == 'y'"
        );
        assert_says(
            &desk.notices(&query),
            &["`AppId` and `DeviceDetail`, which have no values in `SigninLogs`"],
        );
        assert_eq!(
            desk.notices(&format!("{table} | where Mine == 'y' and isnull(LocationDetails) | take 1")),
            ""
        );
    }
    assert_says(
        &desk.notices("SigninLogs | join kind=leftanti AuditLogs on Type"),
        &["`AuditLogs` has no rows"],
    );
    assert_eq!(desk.notices("AuditLogs | getschema"), "");
    assert_eq!(desk.notices("file('@signins.csv') | where AppId != ''"), "");
}

#[test]
fn a_session_answers_once_what_its_files_leave_open() {
    let desk = Desk::with(&[("open.csv", "At\n03/04/2025\n"), ("clear.csv", "At\n03/04/2025\n03/14/2025\n")]);
    assert_says(&desk.error("file('@open.csv')"), &["set file_dayfirst = true"]);
    desk.rows("set file_dayfirst = true;");
    let month = |file: &str| desk.rows(&format!("file('@{file}.csv') | take 1 | project getmonth(At)"));
    assert_eq!([month("open"), month("clear")], [json!([[4]]), json!([[3]])]);
}

#[test]
fn help_and_completion_know_the_shipped_tables() {
    let desk = Desk::with(&[]);
    let offered = |text: &str| {
        let items = desk.session.complete(text, text.chars().count(), None).items;
        Vec::from_iter(items.into_iter().map(|item| item.text))
    };
    assert_eq!(offered("file('x', schema='signinl"), ["SigninLogs"]);
    assert_eq!(offered("file('x', schema='SigninLogs') | where ResultTy"), ["ResultType"]);
    assert_eq!(offered("set workspace = 'defender'; DeviceProcessEv"), ["DeviceProcessEvents"]);
    assert!(offered("DeviceProcessEv").is_empty());
    assert_says(&desk.rows(".help sentinel").to_string(), &["`SigninLogs`"]);
    assert_says(&desk.rows(".help SigninLogs").to_string(), &["ResultType: string", "SigninLogs_from_"]);
    assert_says(&desk.error("SigninLogs | count"), &["set workspace = 'sentinel'"]);
}

#[test]
fn other_times_in_the_same_rows_settle_the_order_of_a_date() {
    let month = |rows: &str| {
        let desk = Desk::with(&[("t.csv", &format!("At,Other\n{rows}"))]);
        let kql = desk.expand("file('@t.csv') | take 1 | project getmonth(At)");
        support::last(&desk.session, &kql, &Control::default())
            .ok()
            .map(|table| support::rows(&table)[0][0].clone())
    };
    for april in
        ["2025-04-03T14:30:10Z", "at Apr  3 2025 08:41:00", "[03/Apr/2025:09:00:00]", "t=1743670800123"]
    {
        assert_eq!(
            month(&format!("03/04/2025 09:00,{april}\n05/04/2025 09:00,x")),
            Some(json!(4)),
            "{april}"
        );
    }
    assert_eq!(month("03/04/2025 23:00,2025-03-05T01:00:00Z"), Some(json!(3)));
    assert_eq!(month("03/04/2025 23:00,2025-03-04\n03/05/2025 23:00,2025-03-05"), Some(json!(3)));
    for open in [
        "03/04/2025,2025-01-01",
        "03/04/2025 09:00,restarted 4 Apr 2025 02:10:00",
        "03/04/2025,2025-03-04\n03/05/2025,2025-05-03",
        "03/04/2025,2025-03-04\n03/05/2025,2024-01-01\n03/06/2025,2024-01-02",
    ] {
        assert_eq!(month(open), None, "{open}");
    }
}

#[test]
fn a_few_cells_that_keep_a_column_from_its_type_get_a_notice() {
    let days: String = (1..=28).map(|day| format!("2025-02-{day:02},{day},n{day}\n")).collect();
    let desk = Desk::with(&[
        ("t.csv", &format!("Day,Size,Name\n00/00/0000,1,5\n{days}Total,406 in all,\n")),
        ("t.json", r#"{"At": "never"} {"At": "2025-01-01"} {"At": "2025-01-02"}"#),
    ]);
    let days = desk.notices("file('@t.csv') | where Day != '' | count");
    assert_says(&days, &["t.csv`, line 2: 2 cells such as `00/00/0000` keep column `Day`", "text='Day'"]);
    assert!(!days.contains("Size"), "{days}");
    assert_says(
        &desk.notices(".set-or-replace T <| file('@t.csv')"),
        &["line 31: `406 in all` keeps column `Size`"],
    );
    assert_says(&desk.notices("file('@t.json')"), &["`never` keeps column `At`"]);
    assert_eq!(desk.notices("file('@t.csv', text='Day') | project Day, Name"), "");
}

#[test]
fn the_table_decides_how_a_logs_lines_are_split() {
    let desk =
        Desk::with(&[("a.log", "2026-03-01T09:00:00Z gate fw: CEF:0|V|P|1|7|Blocked|5|src=203.0.113.9\n")]);
    desk.rows(".create table Raw (Line: string)");
    let read = |table: &str, column: &str| {
        desk.rows(&format!("file('@a.log', schema='{table}') | project {column}"))
    };
    assert_eq!(read("CommonSecurityLog", "SourceIP"), json!([["203.0.113.9"]]));
    assert_eq!(read("Syslog", "ProcessName"), json!([["fw"]]));
    assert_eq!(read("Raw", "substring(Line, 0, 4)"), json!([["2026"]]));
}

/// Each sample export, and the table that it is read as.
const EXPORTS: [(&str, &str); 12] = [
    ("sign-ins-graph.json", "SigninLogs"),
    ("sign-ins-diagnostics.json", "SigninLogs"),
    ("audit-diagnostics.json", "AuditLogs"),
    ("azure-api.json", "AzureActivity"),
    ("cef.log", "CommonSecurityLog"),
    ("cloudtrail-console.csv", "AWSCloudTrail"),
    ("cloudtrail-lookup.json", "AWSCloudTrail"),
    ("events.json", "SecurityEvent"),
    ("events.json", "Event"),
    ("iis.log", "W3CIISLog"),
    ("microsoft365-purview.csv", "OfficeActivity"),
    ("syslog.log", "Syslog"),
];

#[test]
fn a_mapped_export_is_the_same_when_it_is_ingested_or_written_and_read_again() {
    for (file, table) in EXPORTS {
        let (desk, path) = (Desk::with(&[]), format!("tests/fixtures/exports/{file}"));
        let mapped = format!("file('{path}', schema='{table}')");
        let expected = desk.rows(&mapped);
        desk.rows(&format!(".export to parquet ('@again') <| {mapped}"));
        assert_eq!(desk.rows(&format!("file('@again', schema='{table}')")), expected, "{file}");
        let ingest = format!("set workspace = 'sentinel';\n.ingest into table {table} ('{path}')\n\n{table}");
        assert_eq!(desk.rows(&ingest), expected, "{file}");
    }
}

#[test]
fn another_logs_records_do_not_become_sign_ins() {
    let query = "file('tests/fixtures/exports/audit-diagnostics.json', schema='SigninLogs')";
    assert_says(&Desk::with(&[]).notices(query), &["`SigninLogs` has no rows"]);
}

#[test]
fn a_table_that_only_has_a_shipped_name_gets_no_shipped_mapping() {
    let desk = Desk::with(&[("t.json", r#"{"eventTime": "2024-01-02T00:00:00Z", "Type": null}"#)]);
    desk.rows(".set AWSCloudTrail <| file('@t.json')\n\n.append AWSCloudTrail <| file('@t.json')");
    assert_eq!(desk.rows("AWSCloudTrail | distinct * | count"), json!([[1]]));
}

#[test]
fn each_file_of_a_folder_gets_the_time_column_that_it_lacks() {
    let desk = Desk::with(&[
        ("d1.csv", "Timestamp,FileName\n2024-01-02T00:00:00Z,a.exe\n"),
        ("d2.csv", "TimeGenerated,FileName\n2024-01-03T00:00:00Z,a.exe\n"),
    ]);
    let query = "file('@d?.csv', schema='DeviceProcessEvents') | where Timestamp == TimeGenerated | count";
    assert_eq!(desk.rows(&format!("set workspace = 'sentinel'; {query}")), json!([[2]]));
}

#[test]
fn ingest_takes_json_by_exact_name_and_whole_lines_for_one_column() {
    let line = "Jan  5 10:00:00 gate sshd[1]: hi";
    let desk = Desk::with(&[("a.log", line), ("t.json", r#"{"tags": "[1]", "_id": "x"}"#)]);
    desk.rows(".create tables Lines (Message: string), T (id: long, tags: dynamic)");
    assert_eq!(desk.rows(".ingest into table Lines ('@a.log')\n\nLines"), json!([[line]]));
    assert_eq!(desk.rows(".ingest into table T ('@t.json')\n\nT"), json!([[null, "[1]"]]));
}

#[test]
fn the_sessions_zone_reaches_every_reader_but_not_a_time_that_is_known_to_be_utc() {
    let desk = Desk::with(&[
        ("a.log", "Jan  5 10:00:00 gate sshd[1]: hi"),
        ("bare.csv", "2025-01-05 10:00"),
        ("audit.json", r#"{"CreationTime": "2025-01-05T09:00:00"}"#),
    ]);
    desk.rows("set file_timezone = 'Europe/Berlin';");
    for query in [
        "file('@a.log', format='syslog', year=2025) | project Timestamp",
        "externaldata(At: datetime) ['@bare.csv']",
        ".create table T (At: datetime)\n\n.ingest into table T ('@bare.csv')\n\nT",
        "file('@audit.json', schema='OfficeActivity') | project TimeGenerated",
    ] {
        assert_eq!(desk.rows(query), json!([["2025-01-05T09:00:00Z"]]), "{query}");
    }
}

#[test]
fn a_tables_number_is_a_number_even_if_it_looks_like_a_version() {
    let desk = Desk::with(&[("t.csv", "Name;Version\na;1,250\n")]);
    desk.rows(".create table T (Name: string, Version: real)");
    assert_eq!(desk.rows("file('@t.csv', schema='T')"), json!([["a", 1.25]]));
}

#[test]
fn rows_without_a_time_get_a_notice_from_a_time_filter() {
    let desk = Desk::with(&[("t.csv", "TimeGenerated,ResultType\n2024-01-02,0\n,0\n")]);
    let query = "file('@t.csv', schema='SigninLogs') | where TimeGenerated < now()";
    assert_says(&desk.notices(query), &["Some rows of `SigninLogs` have no `TimeGenerated`"]);
    assert_eq!(desk.notices(&query.replace("t.csv", "signins.csv")), "");
}

#[test]
fn a_download_may_respell_its_columns_but_not_have_an_unknown_shape() {
    let desk = Desk::with(&[
        ("t.csv", "DATE (UTC),SIGN-IN ERROR CODE\n2024-01-02T00:00:00Z,50126\n"),
        ("query.json", r#"{"auditData": {"CreationTime": "2024-01-02T00:00:00", "Workload": "Exchange"}}"#),
        ("cmdlet.json", r#"{"CreatedDateTime": "2024-01-02T00:00:00Z", "Status": {"ErrorCode": 50126}}"#),
    ]);
    let signins = desk.rows("file('@t.csv', schema='SigninLogs') | project TimeGenerated, ResultType");
    assert_eq!(signins, json!([["2024-01-02T00:00:00Z", "50126"]]));
    let audit =
        desk.rows("file('@query.json', schema='OfficeActivity') | project TimeGenerated, OfficeWorkload");
    assert_eq!(audit, json!([["2024-01-02T00:00:00Z", "Exchange"]]));
    assert_says(
        &desk.error("file('@cmdlet.json', schema='SigninLogs')"),
        &["no shape that maps to `SigninLogs`"],
    );
}
