//! Completion and help. In each text, `¦` is the cursor.

use std::cell::Cell;

use kqlite::file::FileAccess;
use kqlite::runtime::Control;
use kqlite::session::{Completions, Options, Session};
use kqlite::types::quote_string;

use crate::support::{last, outputs, session};

fn prepared() -> Session {
    let session = session();
    let setup = "
        .create table Logs (Time: datetime, User: string, Tags: dynamic, ['Sign-in kind']: string)
        .create table Users (User: string, Team: string)
        .create table ['Odd table'] (x: long)
        .create function with (docstring='The last day') Recent(most: long = 5) { Logs | take most }";
    for cell in [setup, "let kept = 5; let Kept = Users | project Team;"] {
        last(&session, cell, &Control::default()).unwrap();
    }
    session
}

fn split(marked: &str) -> (String, usize) {
    (marked.replace('¦', ""), marked.chars().position(|c| c == '¦').unwrap())
}

fn complete(session: &Session, marked: &str) -> Completions {
    let (text, cursor) = split(marked);
    session.complete(&text, cursor, None)
}

/// Each case is a text, what the offers start with, what else they hold, and what they do not.
fn expect(cases: &[(&str, &[&str], &str, &str)]) {
    let (session, mut failures) = (prepared(), Vec::new());
    for (marked, first, held, absent) in cases {
        let offers: Vec<String> =
            complete(&session, marked).items.into_iter().map(|item| item.text).collect();
        let holds = |name: &str| offers.iter().any(|offer| offer == name);
        let is_right = offers.get(..first.len()).is_some_and(|start| start == *first)
            && held.split_whitespace().all(holds)
            && !absent.split_whitespace().any(holds)
            && (*absent != "*" || offers.len() == first.len());
        if !is_right {
            failures.push(format!("{marked}\n  gave {:?}", &offers[..offers.len().min(15)]));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

const LOGS: &[&str] = &["Time", "User", "Tags", "['Sign-in kind']"];

#[test]
fn statements_start_with_tables_and_commands() {
    expect(&[
        (
            "¦",
            &["Kept", "Logs", "['Odd table']", "Users", "Recent"],
            "print union file let",
            "kept where strlen",
        ),
        ("let Mine = Logs;\nm¦", &["Mine", "materialize"], "", "*"),
        ("Logs | take 1\n\nus¦", &["Users"], "", "*"),
        ("Logs ¦", &[], "", "*"),
        ("let ¦", &[], "", "*"),
        ("let x = ¦", &[], "kept Kept Logs print ago", "where"),
        (".¦", &[], ".help .set-or-replace", "Logs"),
        ("Logs\n.set-or-r¦", &[".set-or-replace"], "", "*"),
        (".show ta¦", &["table", "tables"], "", "*"),
        (".drop table ¦", &["Logs", "['Odd table']", "Users"], "", "*"),
        (".drop tables (Logs, U¦", &["Users"], "", "*"),
        (".show function ¦", &["Recent"], "", "*"),
        (".help mv-e¦", &["mv-expand"], "", "*"),
        (".set New <| ¦", &[], "Logs file", "where"),
        (".set New <| Logs | where ¦", LOGS, "", ""),
        (".set New <| Logs | project A = 1\n\nNew | where ¦", &["A", "kept"], "", ""),
        ("set dialect = ¦", &["kusto", "adxlite"], "", "*"),
    ]);
}

#[test]
fn operators_follow_a_pipe() {
    expect(&[
        ("Logs | ¦", &["where", "project", "summarize"], "mv-expand limit", "print Logs Time strlen"),
        ("Logs\n\n| wh¦ | count", &["where"], "", "*"),
        ("Logs | project-r¦", &["project-rename", "project-reorder"], "", "*"),
        ("Logs | mv-¦", &["mv-expand", "mv-apply"], "", "*"),
        ("Logs | join kind=left¦", &["leftouter", "leftsemi", "leftanti"], "", "*"),
        ("Logs | render ¦", &["timechart"], "piechart card", "Time title="),
        ("Logs | render barchart with (kind=¦", &["stacked", "stacked100", "unstacked"], "", "*"),
        ("Logs | render barchart with (title='x', ycolumns=¦", LOGS, "", "*"),
        ("Logs | evaluate ¦", &[], "bag_unpack pivot", "python Time"),
        ("Logs | invoke ¦", &["Recent"], "", "*"),
        ("Logs | sort ¦", &["by"], "", "*"),
        ("datatable(a: da¦", &["datetime"], "", "*"),
    ]);
}

#[test]
fn expressions_see_the_columns_at_their_point() {
    expect(&[
        ("Logs | where ¦", LOGS, "kept strlen toscalar", "count has Kept Team current_principal"),
        ("Logs | summarize n = count() by User | extend k = n + ¦", &["User", "n", "kept"], "", "Time"),
        ("Logs | filter strlen(us¦) > 1", &["User"], "", "*"),
        ("Logs | where User == 'x' and not(¦", LOGS, "", ""),
        ("Logs | project-away Time, ¦", LOGS, "", "*"),
        ("Logs | order by ¦", LOGS, "", ""),
        ("Recent() | where ¦", LOGS, "", ""),
        ("Kept | where ¦", &["Team", "kept"], "", ""),
        ("declare query_parameters(who: string);\nLogs | where User == wh¦", &["who"], "", "*"),
        ("range n from 1 to 3 step 1 | where ¦", &["n"], "", ""),
        ("Logs | summarize ¦", LOGS, "count dcount by", ""),
        ("Logs | summarize round(¦", LOGS, "avg", ""),
        ("Logs | summarize sum(¦", LOGS, "strlen", "avg"),
        ("Logs | summarize count() by ¦", LOGS, "bin", "count"),
        ("Logs | make-series ¦", LOGS, "count", ""),
        ("Logs | where User ¦", &["has", "contains"], "!has in~ between and", "Time strlen"),
        ("Logs | where User !st¦", &["!startswith", "!startswith_cs"], "", "*"),
        ("Logs | summarize count() ¦", &["by"], "", ""),
        ("Logs | top 3 by Time ¦", &["asc", "desc"], "", "by"),
        ("Logs | sort by Time asc nulls ¦", &["first", "last"], "", "*"),
        ("Logs | where\n\nUse¦", &["User"], "", "*"),
        ("Users | make-graph User --> Team | graph-to-table edges | where ¦", &["User", "Team"], "", "map"),
        ("Users | make-graph User --> Team | graph-match (a) project inner_¦", &["inner_nodes"], "", "*"),
        ("Logs | where Tags.¦", &[], "", "*"),
    ]);
}

#[test]
fn joins_and_subqueries_have_their_own_columns() {
    expect(&[
        ("Logs | join kind=inner (¦", &["Kept", "Logs"], "print", "Time strlen"),
        ("Logs | join hint.strategy=shuffle ¦", &["Kept", "Logs"], "kind=", "Time"),
        ("Logs | join (Users | where ¦) on User", &["User", "Team", "kept"], "", ""),
        ("Logs | join (Users) ¦", &["on"], "", "*"),
        ("Logs | join kind=inner (Users) on ¦", &["User", "Time"], "Team $left $right", "strlen"),
        ("Logs | lookup Users on $left.¦", LOGS, "", "*"),
        ("Logs | join Users on $left.User == $right.¦", &["User", "Team"], "", "*"),
        ("Logs | join Users on $r¦", &["$right"], "", "*"),
        ("Logs | join Users on User | project us¦", &["User", "User1"], "", "*"),
        ("union Logs, ¦", &["Kept", "Logs"], "", "strlen"),
        ("search in (¦", &["Kept", "Logs"], "", "strlen"),
        ("Logs | where User in (¦", LOGS, "Users kept", ""),
        ("Logs | where User !in (Users | project ¦", &["User", "Team"], "", "Time"),
        ("print toscalar(Users | summarize max(¦", &["User", "Team"], "", "count"),
        ("Users | extend d = dynamic([1]) | mv-apply e = d on (where ¦", &["User", "Team", "d", "e"], "", ""),
        ("Logs | mv-apply Tags on (¦", &[], "where", "Time"),
        ("Logs | partition by User (take 1 | project Time | where ¦", &["Time", "kept"], "", ""),
        ("let f = (T: (a: long), least: long) { let b = 1; T | where ¦", &["a", "b", "least"], "", ""),
        (".create function F(who: string) {\n  Logs | where User == wh¦\n}", &["who"], "", "*"),
        ("let f = (inner: long) { inner };\nprint inn¦", &[], "", "*"),
    ]);
}

#[test]
fn mistakes_comments_and_strings() {
    expect(&[
        ("Logs | where Nope == | wher 1 | where ¦", LOGS, "", ""),
        ("let bad = strlen(;\nlet good = 1;\nprint goo¦", &["good"], "", "*"),
        ("Users | where (Team == 'unclosed\n\nLogs | where ¦", LOGS, "", ""),
        ("Missing | extend a = 1 | where ¦", &["a"], "", ""),
        ("Logs // a | b (\n| where ¦", LOGS, "", ""),
        ("Logs | where // Ti¦", &[], "", "*"),
        ("Logs | where User == 'Ti¦'", &[], "", "*"),
        ("print ```a\nLo¦", &[], "", "*"),
        ("Logs | where Tags['Ti¦", &[], "", "*"),
        ("print dynamic(['Lo¦", &[], "", "*"),
        ("Logs | take 1¦", &[], "", "*"),
    ]);
}

#[test]
fn clauses_and_properties_come_from_the_parser() {
    expect(&[
        ("Logs | count ¦", &["as"], "", "*"),
        ("Logs | parse-kv User as (a: long) with (greedy=¦", &["true", "false"], "", "*"),
        ("Logs | reduce by User with ¦", &["threshold=", "characters="], "", "*"),
        ("Logs | mv-expand ¦", LOGS, "kind= with_itemindex=", "bagexpansion="),
        ("Logs | make-series count() on Time from ago(1d) ¦", &["to", "step"], "", "from by"),
        ("Logs | scan with (step s output=¦", &["all", "last", "none"], "", "*"),
        ("Logs | where User = 'x' and ¦", LOGS, "", ""),
        ("Logs | project Time +, strlen(¦", LOGS, "", ""),
        (".export to p¦", &["parquet"], "", "*"),
    ]);
}

fn applied(session: &Session, marked: &str) -> String {
    let (found, mut text) = (complete(session, marked), split(marked).0.chars().collect::<Vec<_>>());
    text.splice(found.replaced, found.items[0].text.chars());
    text.into_iter().collect()
}

#[test]
fn odd_names_are_inserted_quoted() {
    let session = prepared();
    for typed in ["sig¦", "['Sign¦", "['Sign-in k¦']"] {
        let before = "Logs | where User != 'é𝄞' | project ";
        let got = applied(&session, &format!("{before}{typed}, Time"));
        assert_eq!(got, format!("{before}['Sign-in kind'], Time"));
    }
    assert_eq!(applied(&session, r#"["Od¦"] | count"#), r#"["Odd table"] | count"#);
}

#[test]
fn items_carry_types_and_signatures() {
    let session = prepared();
    for (marked, kind, signature) in [
        ("Logs | where Ti¦", "datetime", "Time: datetime"),
        ("print strle¦", "function", "strlen(text: string) -> long"),
        ("Rec¦", "function", "Recent(most: long = 5)"),
    ] {
        let item = complete(&session, marked).items.remove(0);
        assert_eq!((item.kind, item.signature.as_str()), (kind, signature));
    }
}

#[cfg(unix)]
#[test]
fn paths_are_completed_and_nothing_is_run() {
    let (session, folder) = (prepared(), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("it's.csv"), "Secret\n1\n").unwrap();
    std::fs::create_dir(folder.path().join("logs")).unwrap();
    let root = folder.path().display();
    assert_eq!(applied(&session, &format!("file('{root}/I¦')")), format!(r"file('{root}/it\'s.csv')"));
    assert_eq!(applied(&session, &format!(".open @\"{root}/l¦")), format!(".open @\"{root}/logs/"));
    assert!(complete(&session, &format!("print '{root}/¦")).items.is_empty());
    // Opening a pipe would wait for its writer.
    assert!(std::process::Command::new("mkfifo").arg(folder.path().join("pipe")).status().unwrap().success());
    assert!(complete(&session, &format!("file('{root}/pipe') | where Secr¦")).items.is_empty());
    let endless = "let n = toscalar(range x from 1 to 1000000000000000 step 1 | summarize sum(x));";
    assert_eq!(complete(&session, &format!("{endless} print n¦")).items[0].signature, "n: long");
}

fn offers(session: &Session, marked: &str) -> String {
    complete(session, marked).items.into_iter().map(|item| item.text).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_file_s_columns_and_keys_are_offered() {
    let (session, folder) = (prepared(), tempfile::tempdir().unwrap());
    let path = |name: &str| quote_string(folder.path().join(name).to_str().unwrap());
    std::fs::write(folder.path().join("a.csv"), "Host;Hits\nweb;1\n").unwrap();
    for number in 0..20 {
        std::fs::write(folder.path().join(format!("{number}.json")), r#"{"Id": 1, "Tags": {"zone": 2}}"#)
            .unwrap();
    }
    let [csv, json, absent] = ["a.csv", "*.json", "b.csv"].map(path);
    for (marked, expected) in [
        (format!("file({csv}) | project-away ¦"), "Host Hits"),
        (
            format!("let Raw = file({csv}); Raw | summarize Most = max(Hits) by Host | project-away ¦"),
            "Host Most",
        ),
        (format!("file({json}) | project-away ¦"), "Id Tags"),
        (format!("file({json}) | where Tags.¦"), "zone"),
        (format!("file({absent}) | extend a = 1 | project-away ¦"), "a"),
    ] {
        assert_eq!(offers(&session, &marked), expected, "{marked}");
    }
    assert_eq!(complete(&session, &format!("file({csv}) | where Hit¦")).items[0].signature, "Hits: long");
    let confined = Session::open(Options { files: FileAccess::None, ..Options::default() }).unwrap();
    assert_eq!(offers(&confined, &format!("file({csv}) | project-away ¦")), "");
}

#[test]
fn the_keys_of_a_stored_dynamic_column_are_offered() {
    let session = session();
    let setup = r#".set Events <| range n from 1 to 5000 step 1 | project Data = case(
            n == 1, dynamic({"rare": 1, "odd key": 2}),
            n == 5000, dynamic({"late": 1}),
            dynamic({"user": {"name": "a"}, "ips": [{"v4": "b"}]}));
        .set Unrelated <| print Data = dynamic({"elsewhere": 1})"#;
    last(&session, setup, &Control::default()).unwrap();
    for (marked, expected) in [
        ("Events | where Data.¦", "user ips rare ['odd key']"),
        ("Events | take 1 | project Data.user.¦", "name"),
        ("Events | extend Data['user'].N¦", "name"),
        ("Events | where Data.ips[0].¦", "v4"),
        ("Events | where Data.absent.¦", ""),
        ("Unrelated | where Data.¦", "elsewhere"),
    ] {
        assert_eq!(offers(&session, marked), expected, "{marked}");
    }
    assert_eq!(applied(&session, "Events | where Data['od¦']"), "Events | where Data['odd key']");
}

#[test]
fn mistakes_get_the_right_advice() {
    let session = prepared();
    for (script, advice) in [
        ("Logs | sort by Time dsc", "did you mean `desc`?"),
        ("Logs | sort by Time acs", "did you mean `asc`?"),
        ("file(a.csv) | take 1", "write 'a.csv'"),
        ("file(logs/may/*.csv)", "write 'logs/may/*.csv'"),
        ("file(./a.csv, format='csv')", "write './a.csv'"),
        ("file('a.csv', sign-ins 2024.csv)", "write 'sign-ins 2024.csv'"),
        (r"file(C:\logs\a.csv)", r"write @'C:\logs\a.csv'"),
        (".open case.db", "write 'case.db'"),
        (".save /tmp/case.db", "write '/tmp/case.db'"),
        (".export to csv out.csv <| Logs", "write 'out.csv'"),
        (".ingest into table Logs (a.csv)", "write 'a.csv'"),
        ("externaldata(a: long) [a.csv]", "write 'a.csv'"),
        // These are no paths.
        ("let place = 'a.csv'; file(palce)", "did you mean `place`?"),
        ("Logs | where strlen(Usr.name) > 1", "did you mean `User`?"),
        (".export to csv 'a.csv' <| Logs | where Usr.name == 1", "did you mean `User`?"),
    ] {
        let error = last(&session, script, &Control::default()).unwrap_err();
        assert_eq!(error.hint_text(), Some(advice), "{script}: {error}");
    }
}

#[test]
fn no_cursor_position_causes_a_panic() {
    // The session catches a panic and offers nothing, so only the hook can tell.
    thread_local!(static HAS_PANICKED: Cell<bool> = const { Cell::new(false) });
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        HAS_PANICKED.set(true);
        report(panic);
    }));
    let session = prepared();
    let text = "let f = (é: long) { é };\n.set T <| Logs | join kind=inner (Users | mv-apply x = y on (top 1 by z)) \
        on $left.['a\\'b'] == $right.b }) | where a !in~ (h@'x', \"\\u12\") // 𝄞\n\n.show table ['x'] | scan with (step a: b;)";
    for cursor in 0..=text.chars().count() {
        let replaced = session.complete(text, cursor, None).replaced;
        assert!(replaced.start <= cursor && cursor <= replaced.end, "{cursor}");
        session.inspect(text, cursor, None);
        assert!(!HAS_PANICKED.get(), "{cursor}");
    }
    assert!(session.complete(&"(".repeat(100_000), 100_000, None).items.is_empty());
}

#[test]
fn shift_tab_describes_what_the_cursor_is_in() {
    let session = prepared();
    for (marked, wanted) in [
        ("print 'é𝄞', str¦len('a')", "strlen(text: string) -> long"),
        ("Logs | extend substring(User¦, strlen(User), ", "### `substring`"),
        ("Logs | extend substring(User, strlen(User), ¦", "### `substring`"),
        ("print dynamic([1, ¦", "### `dynamic`"),
        ("Logs | count¦", "T | count"),
        ("Logs | summarize count(¦)", "count("),
        ("Logs | where User !ha¦s 'x'", "text has text -> bool"),
        ("Logs | where Ti¦me > ago(1d)", "Time: datetime"),
        ("Logs | order by ¦", "### `sort`"),
        ("Logs | evaluate pivot(¦", "pivot(column"),
        ("ran¦ge x from 1 to 2 step 1", "range Name from"),
        ("Lo¦gs | count", "['Sign-in kind']: string"),
        ("['Odd ta¦ble']", "x: long"),
        ("Recent(¦)", "// The last day\nRecent(most: long = 5) { Logs | take most }"),
        ("let twice = (n: long) { n * 2 }; print twice(¦", "twice(n: long) { n * 2 }"),
        (".set-or-re¦place T <| Logs", "### `.set-or-replace`"),
    ] {
        let (text, cursor) = split(marked);
        let help = session.inspect(&text, cursor, None).unwrap_or_default();
        assert!(help.contains(wanted), "{marked} gave {help}");
    }
    assert_eq!(session.inspect("nothing", 3, None), None);
}

fn help(session: &Session, command: &str) -> String {
    match outputs(session, command, &Control::default()) {
        Ok(outputs) => outputs[0].help().unwrap().to_owned(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn help_describes_every_kind_of_name() {
    let session = prepared();
    assert!(help(&session, ".help").lines().count() <= 24);
    for (topic, wanted) in [
        ("strlen", "print strlen("),
        ("count", "T | count"),
        ("count", "count("),
        ("mvexpand", "### `mv-expand`"),
        ("!in", "any in (item, ...)"),
        ("pivot", "pivot(column"),
        (".show tables", ".show tables [details]"),
        ("drop", "### `.drop function`"),
        ("commands", "`.set-or-replace`"),
        ("['Odd table']", "x: long"),
        ("Kept", "Team: string"),
        ("Recent", "Logs | take most"),
        ("extent_id", "kqlite refuses it"),
        ("sumarize", "did you mean `summarize`?"),
        ("logs", "did you mean `Logs`?"),
    ] {
        let text = help(&session, &format!(".help {topic}"));
        assert!(text.contains(wanted), "{topic} gave {text}");
    }
}

#[test]
fn a_users_text_stays_inside_its_fence() {
    let session = session();
    let create = ".create function with (docstring='<b>\\u001b[2J') F() { print ```\n```, '<img src=x>' }";
    last(&session, create, &Control::default()).unwrap();
    let wanted = "````kql\n// <b>\\u{1b}[2J\nF() { print ```\n```, '<img src=x>' }\n````";
    assert_eq!(help(&session, ".help F"), format!("### Stored function\n\n{wanted}"));
}
