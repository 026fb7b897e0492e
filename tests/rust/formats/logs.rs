//! Logs in text: Zeek, W3C, JSON lines, syslog and CEF.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::*;

/// A Zeek log, with bars for its tabs.
fn zeek(fields: &str, types: &str, rows: &str) -> String {
    let marks = "#separator \\x09\n#set_separator|,\n#empty_field|(empty)\n#unset_field|-\n#path|test";
    format!("{marks}\n#fields|{fields}\n#types|{types}\n{rows}\n#close|2026-03-01-11-00-00\n")
        .replace('|', "\t")
}

fn log(contents: impl AsRef<[u8]>) -> String {
    read_with("t.log", contents, &[])
}

fn rows(report: &str) -> Vec<&str> {
    assert!(!report.starts_with("error"), "{report}");
    report.split(" | ").skip(1).collect()
}

fn syslog(contents: &str) -> String {
    read_with("t.log", contents, &[("format", "syslog")])
}

/// Runs `file(path{rest}` on a log that was last changed at `modified`. Gives its rows or error, and its notices.
fn query(contents: &str, modified: &str, rest: &str) -> (String, Vec<String>) {
    let folder = Folder::new().with("t.log", contents);
    let seconds = (Datetime::parse(modified).unwrap().0 - Datetime::UNIX_EPOCH.0) / Timespan::SECOND;
    let modified = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds as u64);
    File::options().write(true).open(folder.path("t.log")).unwrap().set_modified(modified).unwrap();
    let text = format!("file('{}'{rest}", folder.path("t.log"));
    let [whole, pieces] = [Control::default(), Control::new(1, 3)].map(|control| {
        match support::outputs(&support::session(), &text, &control).map(|mut it| it.remove(0)) {
            Ok(output) => (describe(&output.table), output.notices),
            Err(error) => (error.to_string(), Vec::new()),
        }
    });
    assert_eq!(whole, pieces);
    whole
}

#[test]
fn zeek_columns_have_the_types_that_the_log_declares() {
    let conn = zeek(
        "ts|id|port|took|rate|local|n",
        "time|string|port|interval|double|bool|int",
        "1772359200.000001|007|443|-0.250000|1.50|T|-3\n1.7723592e9|(empty)|-|2.5e-05|-|F|0\n-|-|0|-|1e3|-|-",
    );
    assert_eq!(
        log(conn),
        "ts:datetime,id:string,port:long,took:timespan,rate:real,local:bool,n:long \
         | '2026-03-01T10:00:00.0000010Z','007',443,'-00:00:00.2500000',1.5,true,-3 \
         | '2026-03-01T10:00:00Z','',null,'00:00:00.0000250',null,false,0 \
         | null,null,0,null,1000.0,null,null"
    );
    assert_eq!(log(zeek("ts|n", "time|count", "\n  ")), "ts:datetime,n:long");
}

#[test]
fn zeek_sets_have_typed_elements_and_escapes_are_read() {
    let dns = zeek(
        "names|ttls|uri",
        "set[string]|vector[interval]|string",
        "a\\x2cb,12,-,(empty)|60.000000,-|\"/caf\\xc3\\xa9\\x09\\\\x41\n(empty)|-|\\x2d\n\\x28empty)|(empty)|\\xff\\x4",
    );
    assert_eq!(
        rows(&log(dns)),
        [
            r"['a,b','12',null,''],['00:01:00',null],'\'/café\t\\x41'",
            "[],null,'-'",
            r"['(empty)'],[],'\\xff\\x4'"
        ]
    );
    let own_marks = "#separator \\x7c\n#set_separator|;\n#empty_field|EMPTY\n#unset_field|NONE\n\
                     #fields|a|b\n#types|set[count]|string\n1;2|-\nEMPTY|NONE\n";
    assert_eq!(log(own_marks), "a:dynamic,b:string | [1,2],'-' | [],null");
}

#[test]
fn concatenated_zeek_logs_merge_by_name() {
    let (first, second) =
        (zeek("n|version", "count|count", "1|2"), zeek("version|ok|n", "string|bool|count", "3|T|4"));
    assert_eq!(log(format!("{first}{first}")), "n:long,version:long | 1,2 | 1,2");
    assert_eq!(rows(&log(format!("{first}{second}"))), ["1,2,null", "4,'3',true"]);
}

#[test]
fn a_zeek_log_that_breaks_its_header_is_refused() {
    assert_says(&log(zeek("a|b", "count|count", "1|2\n3")), &["line 9", "1 field,", "names 2"]);
    assert_says(&log(zeek("a|b", "count", "1|2")), &["line 7", "`#types`"]);
    let huge = zeek("a", "count", "1\n18446744073709551615");
    assert_says(&log(&huge), &["line 9", "not a valid long", "text=\"a\""]);
    assert_eq!(read_with("t.log", huge, &[("text", "a")]), "a:string | '1' | '18446744073709551615'");
    assert_says(&read_with("t.log", "a\tb\n", &[("format", "zeek")]), &["line 1", "`#fields`"]);
}

#[test]
fn a_log_is_read_under_declared_columns_by_name() {
    let folder = Folder::new()
        .with("conn.log", zeek("ts|tags|n", "time|set[enum]|count", "1.500000|A,B|7\n2.000000|-|5000000000"))
        .with("u.log", "#Fields: a b\n1 x\n#Fields: c a\ny 2\n");
    let read =
        |name, columns: &[(&str, Type)], settings| folder.read_as(name, Some(&Schema::of(columns)), settings);
    let others = [("n", Type::String), ("tags", Type::String), ("ts", Type::Real)];
    assert_eq!(rows(&read("conn.log", &others, &[])), [r"'7','[\'A\',\'B\']',1.5", "'5000000000',null,2.0"]);
    assert_says(
        &read("conn.log", &[("ts", Type::Datetime), ("n", Type::Int)], &[]),
        &["line 9", "valid int"],
    );
    assert_says(&read("conn.log", &[("ts", Type::Datetime), ("tags", Type::Long)], &[]), &["line 8", "long"]);
    let w3c = [("c", Type::String), ("a", Type::Int)];
    assert_eq!(rows(&read("u.log", &w3c, &[("format", "w3clogfile")])), ["null,1", "'y',2"]);
    assert_eq!(rows(&read("u.log", &[("Line", Type::String)], &[])).len(), 4);
}

#[test]
fn w3c_columns_merge_by_name_when_the_fields_change() {
    let iis = "#Software: IIS\r\n#Fields: date time cs(User-Agent) sc-status\r\n\r\n\0\0\0\
               2026-03-01 09:00:00 curl#1 200\r\n2026-03-01 09:00:01 - -\r\n\
               \u{feff}#Date: 2026-03-01\r\n#Fields: sc-status c-ip c-ip\r\n404 192.0.2.8 ::1 \r\n\0\0";
    assert_eq!(
        log(iis),
        "date:datetime,time:timespan,cs(User-Agent):string,sc-status:long,c-ip:string,c-ip1:string \
         | '2026-03-01T00:00:00Z','09:00:00','curl#1',200,null,null \
         | '2026-03-01T00:00:00Z','09:00:01',null,null,null,null \
         | null,null,null,404,'192.0.2.8','::1'"
    );
    let late_text = format!("#Fields: n\n{}#Fields: m n\n1 x\n", "1\n".repeat(40));
    assert!(log(late_text).starts_with("n:string,m:long | '1',null"));
    assert_says(&log("#Fields: a b\n1 2\n#Remark: x\n1 2 3\n"), &["line 4", "3 fields", "format='txt'"]);
    assert_says(&read_with("t.log", "1 2\n", &[("format", "w3clogfile")]), &["line 1", "`#Fields:`"]);
}

#[test]
fn w3c_logs_may_have_tabs_commas_or_several_spaces() {
    let table = "id:long,note:string | 1,'a b' | 2,null";
    assert_eq!(log("#Version: 1.0\n#Fields: id note\n1\ta b\n2\t-\n"), table);
    assert_eq!(log("#Fields: id\tnote\n1\ta b\n2\t-\n"), table);
    assert_eq!(log("#Fields:  id   note\n#Remark: \"x\n1   \"a b\" \n2 -\n"), table);
    let exchange = "id,note\r\n#Software: Exchange\r\n#Fields: id,note\r\n1,\"a, \"\"b\"\"\nc\"\r\n2,\r\n";
    assert_eq!(rows(&log(exchange.repeat(2))), [r"1,'a, \'b\'\nc'", "2,null"].repeat(2));
}

#[test]
fn a_quote_in_a_log_is_text_unless_the_log_quotes() {
    let zeek = "#separator \\x09\n#fields\tid\turi\n1\t\"/a\n2\t\"b\"\n3\t/c\"\n";
    let uris = r"id:long,uri:string | 1,'\'/a' | 2,'\'b\'' | 3,'/c\''";
    assert_eq!(read_with("http.log", zeek, &[("format", "tsv")]), uris);
    assert_eq!(csv(zeek), uris);
    let w3c = |rows: &str| read_with("u.log", format!("#Fields: id uri\n{rows}"), &[("delimiter", " ")]);
    assert_eq!(w3c("1 \"/a\n2 \"b\"\n3 /c\"\n"), uris);
    assert_eq!(w3c("1 \"a b\"\n2 \"c\"\n"), "id:long,uri:string | 1,'a b' | 2,'c'");
    assert_says(&w3c("1 \"a b\"\n2 \"c\n3 d\"\n"), &["line 3", "not closed", "quoted=false"]);
    assert_eq!(read_with("u.log", "#Fields: a\n\"b\"\n", &[("quoted", "true")]), "a:string | 'b'");
    let schema = Schema::of(&[("id", Type::String), ("uri", Type::String)]);
    let declared = Folder::new().with("t.tsv", zeek).read_as("t.tsv", Some(&schema), &[]);
    assert!(declared.ends_with(r"'2','\'b\'' | '3','/c\''"), "{declared}");
}

#[test]
fn a_log_of_json_lines_is_json() {
    let lines = "{\"n\":1}\r\n\r\n{\"n\":2,\"s\":\"\\ud83d\"}\r\n";
    for name in ["a.log", "a.txt", "a.log.1.xz", "a"] {
        assert_eq!(read_with(name, lines, &[]), "n:long,s:string | 1,null | 2,'\u{fffd}'");
    }
    for name in ["a.log", "a"] {
        for text in ["{\"n\":1}\npanic: no\n", "{\"n\"} is wrong\n", "{\"n\":1} was sent\n", "[{main}] up\n"]
        {
            assert!(read_with(name, text, &[]).starts_with("Line:string"), "{text}");
        }
    }
    for text in [lines, "#Fields: a\n1\n", &zeek("a", "count", "1")] {
        assert!(read_with("a.log", text, &[("format", "txt")]).starts_with("Line:string"));
    }
    assert_eq!(log("{\"n\":1}\n{\"n\":2,\n\"trace\":[]}\n"), "n:long,trace:dynamic | 1,null | 2,[]");
    let long = format!("{{\"s\":\"{}\"}}\n", "x".repeat(100_000)).repeat(11);
    let late = log(format!("{long}panic: no\n"));
    assert!(late.starts_with("Line:string") && late.ends_with("'panic: no'"));
    assert_eq!(read_with("a.txt", "[\n {\n  \"n\": 1\n }\n]\n", &[]), "n:long | 1");
}

#[test]
fn syslog_lines_are_split_as_their_writers_lay_them_out() {
    let at = "'2026-03-01T09:00:00Z'";
    for (line, priority, rest) in [
        ("2026-03-01T10:00:00+01:00 gate sshd[811]: a: b", "null", "'gate','sshd','811',null,null,'a: b'"),
        ("2026-03-01T09:00:00+0000 gate kernel:  x", "null", "'gate','kernel',null,null,null,' x'"),
        ("Sun 2026-03-01 10:00:00 CET gate cron[1]: x", "null", "'gate','cron','1',null,null,'x'"),
        ("<34>Mar  1 09:00:00 2026 ::1 su(pam)[2]:", "34", "'::1','su(pam)','2',null,null,''"),
        ("Mar 1 2026 09:00:00 box daemon.warn ntpd[3]: x", "28", "'box','ntpd','3',null,null,'x'"),
        ("Sun Mar  1 09:00:00 2026 kern.info kernel: x", "6", "null,'kernel',null,null,null,'x'"),
        ("2026 Mar  1 09:00:00 mac Web Content[4]: x", "null", "'mac','Web Content','4',null,null,'x'"),
        (
            "2026-03-01 01:00:00-08 mac launchd[1] (job): x",
            "null",
            "'mac','launchd','1',null,null,'(job): x'",
        ),
        ("Mar 01 2026 09:00:00 fw : %FW-6-1: x", "null", "'fw','%FW-6-1',null,null,null,'x'"),
        ("<189>12: *Mar  1 2026 09:00:00.000 UTC: %SYS-5-A: x", "189", "null,'%SYS-5-A',null,null,null,'x'"),
        (
            "Mar  1 2026 09:00:00 gate last message: twice",
            "null",
            "'gate',null,null,null,null,'last message: twice'",
        ),
        ("<5>1 2026-03-01T09:00:00Z h the disk is full", "5", "'h',null,null,null,null,'the disk is full'"),
        ("50 <13>1 2026-03-01T09:00:00Z h app 7 ID - \u{feff}x", "13", "'h','app','7','ID',null,'x'"),
        (
            "<13>1 2026-03-01T09:00:00Z - - - - [a:\"b\"; c] x",
            "13",
            r"null,null,null,null,null,'[a:\'b\'; c] x'",
        ),
        (
            r#"<13>1 2026-03-01T09:00:00Z h - - - [o ip="1" s="\"\]\\\n" ip="2"][e@1] x"#,
            "13",
            r"'h',null,null,null,{'o':{'ip':['1','2'],'s':'\']\\\\n'},'e@1':{}},'x'",
        ),
    ] {
        assert_eq!(rows(&syslog(line)), [format!("{at},{priority},{rest}")], "{line}");
    }
    assert_eq!(
        syslog("<189>date=2026-03-01 a=b\n<1>1 - h a - - -\n"),
        "Timestamp:datetime,Priority:int,Hostname:string,AppName:string,ProcId:string,MsgId:string,\
         StructuredData:dynamic,Message:string \
         | null,189,null,null,null,null,null,'date=2026-03-01 a=b' | null,1,'h','a',null,null,null,''"
    );
    assert!(log("Mar  1 09:00:00 gate sshd[1]: x\n").starts_with("Line:string"));
}

#[test]
fn a_wrapped_syslog_message_stays_whole() {
    let text = "the end of one\r\nMar  1 09:00:00 h app: failed\r\n\tat main\r\n\r\n2026-03-01 09:00:00 INFO x: y\r\n\
                -- Boot 12ab --\r\nMar  1 09:00:01 h app: next\r\n\r\n";
    let (report, notices) = query(text, "2026-04-01", ", format='syslog') | project Message");
    assert_eq!(
        rows(&report),
        ["'the end of one'", r"'failed\n\tat main\n\n2026-03-01 09:00:00 INFO x: y'", "'next'"]
    );
    assert!(
        matches!(&notices[..], [it] if it.contains("line 1:") && it.contains("(2 in all)")),
        "{notices:?}"
    );
}

#[test]
fn other_text_is_not_syslog() {
    let late = format!("{}Mar  1 09:00:00 h app: x\n", "text\n".repeat(30));
    for text in
        ["a,b\n1,2\n", "2026-03-01 09:00:00,123 INFO main: x\n", "2026-03-01T09:00:00Z ERROR db: x\n", &late]
    {
        assert_says(&syslog(text), &["line 1", "not syslog", "format='txt'"]);
    }
    assert!(rows(&syslog("-- No entries --\n")).is_empty());
}

#[test]
fn syslog_times_without_a_year_are_given_one() {
    let days = |dates: &[&str], modified: &str, options: &str| {
        let text: String = dates.iter().map(|date| format!("{date} 12:00:00 h app: x\n")).collect();
        let days = "summarize Days = strcat_array(make_list(format_datetime(Timestamp, 'yy-MM-dd')), ' ')";
        query(&text, modified, &format!(", format='syslog'{options}) | {days}"))
    };
    for (dates, modified, expected) in [
        (&["Mar  1", "Mar  9"][..], "2025-03-09 13:00", "25-03-01 25-03-09"),
        // The log's zone may be ahead of UTC.
        (&["Mar  1", "Mar  9"], "2025-03-08 23:00", "25-03-01 25-03-09"),
        (&["Mar  1", "Mar  9"], "2025-03-05", "24-03-01 24-03-09"),
        (&["Dec 31", "Jan  1", "Dec 31", "Jan  2"], "2025-02-01", "24-12-31 25-01-01 24-12-31 25-01-02"),
        (
            &["Nov  1", "Feb  1", "Jun  1", "Dec  1", "Jan  1"],
            "2026-02-01",
            "24-11-01 25-02-01 25-06-01 25-12-01 26-01-01",
        ),
        (&["Dec 30", "Feb 29"], "2026-06-01", "23-12-30 24-02-29"),
        (&["Jun  1", "May 31"], "2025-06-01", "25-06-01 25-05-31"),
        // A device that starts without a clock.
        (&["Aug  1", "Jan  1", "Aug  2"], "2026-09-01", "25-08-01 26-01-01 25-08-02"),
    ] {
        let (report, notices) = days(dates, modified, "");
        assert_eq!(rows(&report), [format!("'{expected}'")]);
        let year = format!("start in 20{}", &expected[..2]);
        assert!(matches!(&notices[..], [it] if it.contains(&year) && it.contains("year=")), "{notices:?}");
    }
    let (report, notices) = days(&["Dec 31", "Jan  1"], "2026-01-01", ", year=2019");
    assert_eq!((rows(&report), notices), (vec!["'19-12-31 20-01-01'"], vec![]));
    assert_says(
        &days(&["Feb 28", "Feb 29"], "2026-01-01", ", year=2023").0,
        &["line 2", "2023-02-29", "year="],
    );
}

#[test]
fn a_time_zone_applies_to_syslog_times_without_one() {
    let times = |text: &str, options: &str| {
        query(text, "2026-06-01", &format!(", format='syslog', year=2026{options}) | project Timestamp")).0
    };
    let text = "Mar  1 09:00:00 h a: x\n2026-03-01T09:00:00Z h a: x\nMar  1 09:00:00 IST h a: x\n";
    assert_eq!(
        rows(&times(text, ", timezone='Asia/Kolkata'")),
        ["'2026-03-01T03:30:00Z'", "'2026-03-01T09:00:00Z'", "'2026-03-01T03:30:00Z'"]
    );
    assert_says(&times(text, ""), &["line 3", "timezone="]);
    assert_says(&times("Mar 29 02:30:00 h a: x\n", ", timezone='Europe/Berlin'"), &["line 1", "skip"]);
}

#[test]
fn cef_events_are_split_and_unescaped() {
    let text = r"CEF:0|Acme|Wall \| Pro|1.10|007|a\\b=c|10|src=192.0.2.1 msg=two words\nx\=1 | \\ url=http://h/?a=b&c=d e= f=C:\dir
<134>Mar  1 2026 09:00:00 fw1 app[2]: CEF: 1|Acme||||n|Low
<134>1 2026-03-01T10:00:00+01:00 fw2 app - - - CEF:0|a|b|c|d|e|f|note ad.x[0]=1 ";
    assert_eq!(
        read_with("t.cef", text, &[]).split(" | '2026").collect::<Vec<_>>(),
        [
            "Timestamp:datetime,Hostname:string,Version:string,DeviceVendor:string,DeviceProduct:string,\
             DeviceVersion:string,DeviceEventClassID:string,Name:string,Severity:string,Extension:dynamic \
             | null,null,'0','Acme','Wall | Pro','1.10','007','a\\\\b=c','10',\
             {'src':'192.0.2.1','msg':'two words\\nx=1 | \\\\','url':'http://h/?a=b&c=d','e':'','f':'C:\\\\dir'}",
            "-03-01T09:00:00Z','fw1','1','Acme',null,null,null,'n','Low',{}",
            "-03-01T09:00:00Z','fw2','0','a','b','c','d','e','f',{'':'note','ad.x[0]':'1'}",
        ]
    );
    let schema = Schema::of(&[("Severity", Type::Int), ("Extension", Type::String)]);
    let declared =
        Folder::new().with("t.cef", "CEF:0|a|b|c|d|e|5|k=v\n").read_as("t.cef", Some(&schema), &[]);
    assert_eq!(rows(&declared), [r"5,'{\'k\':\'v\'}'"]);
    assert!(log(text).starts_with("Line:string"));
    assert_says(&read_with("t.cef", "LEEF:1.0|a|b|c|d|\n", &[]), &["line 1", "not CEF"]);
}

#[test]
fn lines_without_cef_are_counted() {
    let text = "Dec 31 23:59:59 h CEF:0|a|b|c|d|e|f|\nJun  1 00:00:00 h rsyslogd: start\n\nCEF:0|cut|short\n\
                Jan  1 00:00:00 h CEF:0|a|b|c|d|e|f|\n";
    let (report, notices) = query(text, "2026-02-01", ", format='cef', year=2020) | project Timestamp");
    assert_eq!(rows(&report), ["'2020-12-31T23:59:59Z'", "'2021-01-01T00:00:00Z'"]);
    assert!(
        matches!(&notices[..], [it] if it.contains("line 2:") && it.contains("(2 in all)")),
        "{notices:?}"
    );
}

#[test]
fn a_time_before_cef_that_cannot_be_read_gives_a_notice() {
    let text = "CEF:0|a|b|c|d|e|f|\n01/03/26 09:00:00 h CEF:0|a|b|c|d|e|f|\n";
    let (report, notices) = query(text, "2026-04-01", ", format='cef') | project Timestamp");
    assert_eq!(rows(&report), ["null", "null"]);
    assert!(matches!(&notices[..], [it] if it.contains("line 2:") && it.contains("null")), "{notices:?}");
    assert_eq!(query(text, "2026-04-01", ", format='cef') | count"), ("Count:long | 2".into(), vec![]));
}

#[test]
fn a_log_that_is_cut_anywhere_is_read_or_refused() {
    let samples = [
        ("zeek", zeek("a|b", "time|set[string]", "1.000000|é\\xc3\\xa9,\\\\")),
        ("w3clogfile", "a,b\n#Fields: a,b\n\"é\",-\n".into()),
        (
            "syslog",
            "9 <13>1 2026-03-01T09:00:00.5+01:00 é a 1 m [i k=\"é\\é\"] é\n<1>2: Mar  1 09:00:00 é é[1]: é"
                .into(),
        ),
        ("cef", "<1>Mar  1 09:00:00 é CEF:0|é\\é|b|c|d|e|f|é k=é\\= l=\\".into()),
    ];
    for (format, text) in samples {
        for (end, _) in text.char_indices() {
            let report = read_with("t.log", &text[..end], &[("format", format)]);
            assert!(!report.starts_with("error") || report.contains("`t.log`"), "{report}");
        }
    }
}
