//! Which type each column of a file takes.

use super::*;

#[test]
fn a_column_takes_the_type_that_loses_none_of_its_values() {
    for (cells, expected) in [
        ("1\n-20\nNA", "long | 1 | -20 | null"),
        ("1\n2.5\n1e3\nNaN", "real | 1.0 | 2.5 | 1000.0 | 'NaN'"),
        ("true\nFALSE", "bool | true | false"),
        ("7\n007", "string | '7' | '007'"),
        ("7\n+4930123", "string | '7' | '+4930123'"),
        ("9223372036854775807", "long | 9223372036854775807"),
        ("9223372036854775808", "string | '9223372036854775808'"),
        ("9007199254740993\n0.5", "string | '9007199254740993' | '0.5'"),
        ("1700000000.123456789", "string | '1700000000.123456789'"),
        ("1.000000000000000056e-01", "real | 0.1"),
        ("12e999", "string | '12e999'"),
        ("EU\nNA", "string | 'EU' | 'NA'"),
        ("NA", "string | 'NA'"),
        ("\"1,200\"\n\"3,400,000\"", "long | 1200 | 3400000"),
        ("\"1,2\"\n3", "string | '1,2' | '3'"),
        ("\"80,443\"\n3389", "string | '80,443' | '3389'"),
        ("1/1/9999\n12/25/2020", "datetime | '9999-01-01T00:00:00Z' | '2020-12-25T00:00:00Z'"),
        ("23e4\n1200", "string | '23e4' | '1200'"),
        ("15.2.1544\n15.1.2507", "string | '15.2.1544' | '15.1.2507'"),
        ("\"2026-03-14, 2:16:44 p.m.\"", "datetime | '2026-03-14T14:16:44Z'"),
        ("1.2.10\n3.4.11", "string | '1.2.10' | '3.4.11'"),
        ("1.02:03:04.5\n00:00:01", "timespan | '1.02:03:04.5000000' | '00:00:01'"),
        ("[1]\n{}\nnull", "dynamic | [1] | {} | null"),
        ("[1]\n[warn]", "string | '[1]' | '[warn]'"),
        ("1601-01-01T00:00:00.0000001Z", "datetime | '1601-01-01T00:00:00.0000001Z'"),
        ("2025-02-30", "string | '2025-02-30'"),
    ] {
        assert_eq!(csv(&format!("V\n{cells}\n")), format!("V:{expected}"));
    }
    assert_eq!(csv(&format!("V\n{}x\n", "1\n".repeat(200))).matches("'1'").count(), 200);
}

#[test]
fn versions_and_lists_are_not_numbers() {
    let ty = |name: &str, cells: &str| {
        csv(&format!("{name}\n{cells}\n")).split([':', ' ']).nth(1).unwrap().to_owned()
    };
    let readings: String = (0..300).map(|n| format!("{n}.5\n")).collect();
    for (name, cells, expected) in [
        ("V", &*format!("1.10\n{}2\n1.1", "3.4\n".repeat(50)), "string"),
        ("OSVersion", "2.9\n2.11", "string"),
        ("agent_version", "1.0", "string"),
        ("Version", "1\n2", "long"),
        ("Day", "20250102", "long"),
        ("Conversion", "2.9\n2.10", "real"),
        ("Price", "1.50\n2.5\n3.0\n3.00", "real"),
        ("Price", &format!("1.50\n{readings}"), "real"),
        ("Open", "\"80,443\"\n22\n\"135,139,445\"", "string"),
        ("RemotePorts", "\"81,444\"", "string"),
        ("Port", "\"81,444\"", "string"),
        ("source.port", "\"49,152\"\n443", "long"),
        ("Reports", "\"81,444\"\n\"80,443\"", "long"),
    ] {
        assert_eq!(ty(name, cells), expected, "{name} {cells}");
    }
    assert_eq!(csv("Version;N\n1,10;1\n"), "Version:string,N:long | '1,10',1");
    assert_eq!(csv("Ports;Price\n22,80;22,80\n"), "Ports:string,Price:real | '22,80',22.8");
}

#[test]
fn a_column_of_only_null_has_no_values() {
    assert_eq!(
        csv("N,A,B,C\n1,null,NULL,None\n2,,\\N,None\n"),
        "N:long,A:string,B:string,C:string | 1,null,null,'None' | 2,null,null,'None'"
    );
    assert_eq!(csv("At [UTC],N\nnull,1\n"), "At:datetime,N:long | null,1");
    assert_eq!(csv(&format!("User\n{}ann\n", "null\n".repeat(50))).matches("'null'").count(), 50);
    assert_eq!(read_with("t.csv", "A\nnull\n", &[("text", "A")]), "A:string | 'null'");
}

#[test]
fn json_has_the_dates_that_csv_has() {
    for cells in [
        &["9/30/2025, 9:00:00.000 AM", "10/1/2025, 1:00:00.000 PM"][..],
        &["1/2/2025", "30/1/2025", "N/A", ""],
        &["01.02.2025 08:00"],
        &["May 1, 2025 09:00", "2025/05/02 10:00:00"],
        &["1/30/2025", "30/1/2025"],
        &["1/2/2025", "soon"],
        &["1.2.10", "15.2.1544"],
    ] {
        let lines = |line: fn(&&str) -> String| cells.iter().map(line).collect::<String>();
        let as_csv = csv(&format!("V,N\n{}", lines(|cell| format!("\"{cell}\",1\n"))));
        assert_eq!(json(&lines(|cell| format!("{{'V':'{cell}','N':1}}\n"))), as_csv);
    }
    assert_eq!(json("{'V':'1/2/2025'}{'V':5}"), "V:dynamic | '1/2/2025' | 5");
    assert_eq!(json("{'V':'20250102'}"), "V:string | '20250102'");
    assert_says(&json("{'Seen':'1/2/2025'}"), &["`Seen`", "dayfirst"]);
    assert_says(&json("{'At [Local Time]':'2025-01-10 12:00'}"), &["At [Local Time]", "timezone"]);
}

#[test]
fn a_late_value_decides_a_type_whatever_the_statement_does() {
    let rows = "1,,01/02/2025\n".repeat(50);
    let folder = Folder::new()
        .with("t.csv", format!("Id,Late,Day\n{rows}007,5,13/02/2025\n"))
        .with("t.jsonl", format!("{}{{\"b\":2}}", "{\"a\":1}\n".repeat(50)))
        .with("broken.csv", format!("a\n{}1,2\n", "1\n".repeat(50)));
    let in_file = Options { path: Some(folder.path("t.db").into()), ..Options::default() };
    for session in [support::session(), Session::open(in_file).unwrap()] {
        let run = |kql: &str| {
            let kql = kql.replace("file('", &format!("file(@'{}", folder.path("")));
            support::last(&session, &kql, &Control::new(1, 2))
                .map_or_else(|e| e.to_string(), |t| describe(&t))
        };
        let first = "Id:string,Late:long,Day:datetime | '1',null,'2025-02-01T00:00:00Z'";
        assert_eq!(run("file('t.csv') | take 1"), first);
        assert_eq!(run("file('t.csv') | summarize n = sum(Late)"), "n:long | 5");
        assert_eq!(run("file('t.jsonl') | summarize n = sum(b)"), "n:long | 2");
        assert_eq!(run("file('t.jsonl') | getschema | count"), "Count:long | 2");
        assert_eq!(run(".set T <| file('t.csv') | take 1\n\nT"), first);
        assert_eq!(
            run(".set U <| file('t.jsonl')\n\n.append U <| file('t.jsonl')\n\nU | count"),
            "Count:long | 102"
        );
        assert_says(&run(".set V <| file('broken.csv') | take 1"), &["line 52"]);
        assert_says(&run("V"), &["no table `V`"]);
    }
}

#[test]
fn a_file_that_keeps_to_its_start_is_read_once() {
    let folder = Folder::new().with("t.csv", format!("n,d\n{}", "1,[2]\n".repeat(100)));
    let control = Control::new(1, 2);
    let table = OpenFiles::default().guessing(&control, |files| {
        let table =
            collect(files.open(&[folder.path("t.csv")], &ReadOptions::default(), &control)?, &control);
        std::fs::remove_file(folder.path("t.csv")).unwrap();
        table
    });
    assert_eq!(table.unwrap().rows().count(), 100);
}

#[test]
fn what_is_ambiguous_names_the_column_and_the_option() {
    let dates = "Seen\n1/2/2025\n";
    assert_says(&csv(dates), &["`Seen`", "1/2/2025", "dayfirst"]);
    assert_eq!(read_with("t.csv", dates, &[("dayfirst", "true")]), "Seen:datetime | '2025-02-01T00:00:00Z'");
    assert_eq!(csv("Seen\n01.02.2025\n"), "Seen:datetime | '2025-02-01T00:00:00Z'");
    assert_eq!(
        csv("A,B\n1/2/2025,30/1/2025\n"),
        "A:datetime,B:datetime | '2025-02-01T00:00:00Z','2025-01-30T00:00:00Z'"
    );
    assert_says(&read_with("t.csv", "A\n1/30/2025\n", &[("dayfirst", "true")]), &["line 2", "1/30/2025"]);

    let local = "At [Local Time]\n2025-01-10 12:00\n2025-07-10 12:00\n";
    assert_says(&csv(local), &["At [Local Time]", "timezone"]);
    assert_eq!(
        read_with("t.csv", local, &[("timezone", "America/New_York")]),
        "At:datetime | '2025-01-10T17:00:00Z' | '2025-07-10T16:00:00Z'"
    );
    assert_eq!(
        read_with("t.csv", "At [UTC]\n2025-01-10 12:00\n", &[("timezone", "Asia/Tokyo")]),
        "At:datetime | '2025-01-10T12:00:00Z'"
    );

    let numbers = "K;N\nx;1.500\n";
    assert_says(&csv(numbers), &["`N`", "1.500", "decimal="]);
    assert_eq!(read_with("t.csv", numbers, &[("decimal", ",")]), "K:string,N:long | 'x',1500");
    assert_eq!(read_with("t.csv", numbers, &[("decimal", ".")]), "K:string,N:real | 'x',1.5");
}

#[test]
fn a_locale_is_never_guessed_at() {
    assert_says(&csv("Cpu,At\n\"1,234\",14.03.2026\n"), &["`Cpu`", "decimal="]);
    assert_says(&csv("Bytes;Version\n12.500;1.10\n"), &["`Bytes`", "decimal="]);
    assert_says(&csv("Day\n26-03-14\n"), &["`Day`", "dayfirst", "text="]);
    assert_eq!(
        read_with("t.csv", "Day\n26-03-14\n", &[("dayfirst", "true")]),
        "Day:datetime | '2014-03-26T00:00:00Z'"
    );
    assert_eq!(read_with("t.csv", "V\n1.10\n1.1\n", &[("text", "V")]), "V:string | '1.10' | '1.1'");
    assert_says(&read_with("t.csv", "Version\n1\n", &[("text", "version")]), &["did you mean `Version`"]);
    assert_eq!(csv("Site;Took, ms\na;1,5\nb;2,5\n"), "Site:string,Took, ms:real | 'a',1.5 | 'b',2.5");
    let summer = |name: &str, settings| read_with("t.csv", format!("{name}\n2025-07-10 12:00\n"), settings);
    for name in ["OUTCOME_TIME", "At (EST)"] {
        assert!(summer(name, &[("timezone", "America/New_York")]).ends_with("16:00:00Z'"), "{name}");
    }
    for name in ["DATE (SENT)", "At (UTC+00:00)", "At (UTC time)"] {
        assert!(summer(name, &[]).ends_with("12:00:00Z'"), "{name}");
    }
    assert_eq!(summer("At (PST)", &[("text", "At (PST)")]), "At (PST):string | '2025-07-10 12:00'");
    for name in ["At (UTC+01:00)", "At (Local)", "At (PST)", "At (EST)"] {
        assert_says(&csv(&format!("{name}\n2025-01-10 12:00\n")), &[name, "timezone"]);
    }
    assert_eq!(
        read_with(
            "t.csv",
            format!("A (Asia/Tokyo),UtcTime,B (new)\n{0},{0},{0}", "2025-01-10 12:00"),
            &[("timezone", "Europe/Oslo")]
        ),
        "A (Asia/Tokyo):datetime,UtcTime:datetime,B (new):datetime | '2025-01-10T03:00:00Z','2025-01-10T12:00:00Z','2025-01-10T11:00:00Z'"
    );
}

#[test]
fn patterns_merge_files_by_column_name() {
    let folder = Folder::new()
        .with("in [old]/1.csv", "a,b\n1,07\n")
        .with("in [old]/2.jsonl", r#"{"c":true,"a":0.5}"#)
        .with("in [old]/3.csv", "")
        .with("in [old]/.hidden", "x");
    assert_eq!(folder.read("in [old]/*"), "a:real,b:string,c:bool | 1.0,'07',null | 0.5,null,true");
    assert_eq!(folder.read("in [old]/1.csv"), "a:long,b:string | 1,'07'");
    assert_eq!(folder.read("in [old]"), folder.read("in [old]/*"));
    assert_says(&folder.read("in [old]/2.json"), &["no file", "did you mean `2.jsonl`"]);
    assert_says(
        &folder.read_as("in [old]/1.csv", None, &[("delimeter", ";")]),
        &["did you mean `delimiter`"],
    );
    let refusal =
        kqlite::file::local_path("https://example.invalid/a.csv?sig=secret").unwrap_err().to_string();
    assert!(refusal.contains("local") && !refusal.contains("secret"));
}

#[test]
fn a_declared_schema_takes_text_by_position_and_json_by_name() {
    let schema = Schema::of(&[("n", Type::Int), ("d", Type::Dynamic)]);
    let read = |name, contents: &str, settings| {
        Folder::new().with(name, contents).read_as(name, Some(&schema), settings)
    };
    let expected = "n:int,d:dynamic | 1,[2] | 3,null";
    assert_eq!(read("t.csv", "x,y\n1,[2],more\n3\n", &[("ignoreFirstRecord", "true")]), expected);
    assert_eq!(read("t.json", r#"{"d":[2],"n":1.0,"z":0} {"n":"3"}"#, &[]), expected);
    assert_eq!(read("t", "1\ta\\tb", &[("format", "tsve")]), "n:int,d:dynamic | 1,'a\\tb'");
    assert_says(&read("t.csv", "1\n5000000000\n", &[]), &["`t.csv`, line 2", "`n`", "int"]);
    assert_says(&read("t.json", r#"{"n":1.5}"#, &[]), &["line 1", "1.5"]);
    assert_says(&read("t.json", r#"{"N":1}"#, &[]), &["none of the declared columns"]);
    assert_eq!(
        describe(&formats::read_inline("1,[2]\n3,", &schema, &ReadOptions::default()).unwrap()),
        expected
    );
}

#[test]
fn typed_files_merge_with_text_files_without_rounding() {
    let folder = Folder::new().with("2.csv", "n\n0.5\n");
    let options = ExportOptions { overwrite: true, ..ExportOptions::new(ExportFormat::Parquet) };
    let read = |long: i64| {
        let table = Table::from_rows(Schema::of(&[("n", Type::Long)]), &[vec![Scalar::of(long)]]);
        folder.export("1.parquet", options, &table).unwrap();
        folder.read("*")
    };
    assert_eq!(read(3), "n:real | 3.0 | 0.5");
    assert_says(&read(i64::MAX), &["1.parquet", "`n`"]);
}
