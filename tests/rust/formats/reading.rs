//! Finding the records and names in text files as they are exported.

use super::*;

#[test]
fn spreadsheet_habits_give_the_same_table() {
    for contents in [
        "Host,Load\na,1.5\nb c,2000",
        "Host,Load\r\na,1.5\r\n\r\nb c,2000\r\n,\r\n",
        "Host,Load\ra,1.5\rb c,2000\r",
        "\u{feff}\"Host\",\"Load \"\n\"a\",\"1.5\"\n   \n\"b c\",\"2,000\"\n",
        "\"Host\",\"Load\"\n\"a\",\"1.5\"\n\"\",\"\"\n\"b c\",\"2000\"\n",
        "Host, Load\na, 1.5\nb c, \"2,000\"\n",
        "Host,Load,\na,1.5,\nb c,2000,\n",
        "Host;Load\na;1,5\nb c;2.000\n",
        "Host;Load\na;1,5\nb c;2\u{a0}000\n",
        "Host\tLoad\na\t1.5\nb c\t2000\n",
        "sep=|\nHost|Load\na|1.5\nb c|2000\n",
        "#TYPE Thing\nHost,Load\na,1.5\nb c,2000\n",
        "Weekly load\nHost;Load\na;1,5\nb c;2000\n",
        "Owner:,ana\nWeek:,9\nSite:,x\n\nHost,Load,\na,1.5,\nb c,2000,\n",
        "Weekly load,\n,\nHost,Load\na,1.5\nb c,2000\n",
    ] {
        assert_eq!(csv(contents), "Host:string,Load:real | 'a',1.5 | 'b c',2000.0", "{contents:?}");
    }
    assert_eq!(csv("Tags\na;b\nc;d\n"), "Tags:string | 'a;b' | 'c;d'");
    assert_eq!(csv("Ip;N\n192.168.100.200;1,5\n"), "Ip:string,N:real | '192.168.100.200',1.5");
}

#[test]
fn every_column_gets_a_name_of_its_own() {
    assert_eq!(csv("a,a,a1,\n1,2,3,4\n"), "a:long,a2:long,a1:long,Column4:long | 1,2,3,4");
    assert_eq!(csv("x,10\ny,20\n"), "Column1:string,Column2:long | 'x',10 | 'y',20");
    assert_eq!(csv("Site,2025-01-02\nx,1\n"), "Site:string,2025-01-02:long | 'x',1");
    assert_eq!(csv("Site,2024,2025\nx,1,2\n"), "Site:string,2024:long,2025:long | 'x',1,2");
    assert_eq!(read_with("t.csv", "a\nb\n", &[("header", "false")]), "Column1:string | 'a' | 'b'");
    assert_eq!(csv("At [UTC],Size [MB]\n"), "At:datetime,Size [MB]:string");
}

#[test]
fn quotes_are_read_the_same_wherever_a_chunk_ends() {
    let cells =
        ["5\" disk", "\"a,\nb\"", "\"\"\"\"", "\"\n\"\"x\"\",\n\"", "\"GET /\" failed", "\"\"", "é\"\""];
    let values = ["5\" disk", "a,\nb", "\"", "\n\"x\",\n", "\"GET /\" failed", "", "é\"\""];
    // Runs of quotes that straddle the words of the splitter's bitmap.
    let long: Vec<String> = (50..60).map(|n| format!("{}\"\",\"{}", "x".repeat(n), "\"".repeat(n))).collect();
    let quoted: Vec<String> = long.iter().map(|text| format!("\"{}\"", text.replace('"', "\"\""))).collect();
    let cells: Vec<&str> = cells.into_iter().chain(quoted.iter().map(String::as_str)).collect();
    let values: Vec<&str> = values.into_iter().chain(long.iter().map(String::as_str)).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut picks: Vec<[usize; 2]> = (0..300).map(|_| [0; 2].map(|_| random.usize(..cells.len()))).collect();
    // A row of nothing but empty cells is blank.
    picks.retain(|pick| pick.iter().any(|&index| !values[index].is_empty()));
    let lines: String = picks.iter().map(|&[a, b]| format!("{},{}\r\n", cells[a], cells[b])).collect();
    let rows: Vec<_> = picks.iter().map(|pick| pick.map(|index| Scalar::of(values[index])).into()).collect();
    let expected = Table::from_rows(Schema::of(&[("a", Type::String), ("b", Type::String)]), &rows);
    assert_eq!(csv(&format!("a,b\r\n{lines}")), describe(&expected));
}

#[test]
fn no_row_is_taken_for_a_title_or_a_header() {
    let two_tables = "User,N\nann,5\nbob,7\n\nHost,Ip,N\nweb,x,1\nweb,x,2\nweb,x,3\nweb,x,4\n";
    assert_says(&csv(two_tables), &["line 5", "skip=4"]);
    let mut below = ReadOptions::default();
    below.set("skip", Value::Long(4)).unwrap();
    let (folder, control) = (Folder::new().with("t.csv", two_tables), Control::default());
    let source = OpenFiles::default().open(&[folder.path("t.csv")], &below, &control).unwrap();
    assert!(
        describe(&collect(source, &control).unwrap())
            .starts_with("Host:string,Ip:string,N:long | 'web','x',1 |")
    );
    assert_says(&csv("User,Note\nann,x\n\ncy,hello, world\ndi,hi, there\n"), &["line 4"]);
    let padded = |notes: &str| csv(&format!("{notes},,,\nUser,Host,N,Site\nann,a,1,x\nbob,b,2,y\n"));
    assert!(
        padded("Report,Logins,,\nMade,2026-03-14,,\nBy,ana,,\n")
            .starts_with("User:string,Host:string,N:long")
    );
    assert_says(&padded("User,Team,,\ncy,red,,\ndi,blue,,\n"), &["line 5", "skip=4"]);
    assert!(
        csv("Report,,\nMade by ana,,\nUser,Host,Site\nann,a,x\nbob,b,y\n").starts_with("User:string,Host")
    );
    assert_eq!(csv("1,a@x;b@x\n2,c@x;d@x\n"), "Column1:long,Column2:string | 1,'a@x;b@x' | 2,'c@x;d@x'");
    assert!(csv("User,,\nann,,\nbob,x,y\ncy,z,w\n").contains("'ann'"));
    assert_says(&csv("host,200,404\nweb,9,1\n"), &["line 1", "header=true"]);
}

#[test]
fn logs_that_name_their_columns_their_own_way_load() {
    let events = "Level,Date and Time,Source,Event ID,Task Category\nError,3/14/2026,Svc,7000,None,Failed\n";
    assert!(
        csv(events).ends_with("Column6:string | 'Error','2026-03-14T00:00:00Z','Svc',7000,'None','Failed'")
    );
    let line = Schema::of(&[("Line", Type::String)]);
    assert_eq!(
        Folder::new().with("messages", "a, b").read_as("messages", Some(&line), &[]),
        "Line:string | 'a, b'"
    );
}

#[test]
fn a_quote_that_joins_whole_rows_is_questioned() {
    let bare = "id\turi\tn\n1\t\"/a\t5\n2\t/c\"\t6\n";
    let read = |quoted: &str| read_with("t.tsv", bare, &[("quoted", quoted)]);
    assert_says(&read_with("t.tsv", bare, &[]), &["line 2", "quoted=false"]);
    assert_eq!(read("false"), r"id:long,uri:string,n:long | 1,'\'/a',5 | 2,'/c\'',6");
    assert_eq!(read("true"), r"id:long,uri:string,n:long | 1,'/a\t5\n2\t/c',6");
    assert!(read_with("t.tsv", "id\tnote\tn\n1\t\"a\nb\"\t5\n", &[]).ends_with(r"1,'a\nb',5"));
}

#[test]
fn a_list_of_indicators_keeps_its_first_entry() {
    for first in [
        "10.1.0.0/16",
        "2001:db8::1",
        "10.0.0.1:8080",
        "10.0.0.1-10.0.0.9",
        "0cc175b9c0f1b6a831c399e269772661",
        "{0a1b2c3d-1111-2222-3333-444455556666}",
        "00:1A:2B:3C:4D:5E",
        "hxxps://bad[.]example/x",
        "first.last@corp.local",
        "cdn.bad-host.ru",
        "dropper.exe",
        "CVE-2020-0001",
    ] {
        assert_eq!(csv(&format!("{first}\nother\n")), format!("Column1:string | '{first}' | 'other'"));
    }
    assert_eq!(csv("10.0.0.1,scan\n10.0.0.2,spam\n").matches('|').count(), 2);
    for name in ["source.ip", "host.name", "@timestamp", "sha256", "face", "id.orig_h"] {
        assert_eq!(csv(&format!("{name}\nweb.example.com\n")), format!("{name}:string | 'web.example.com'"));
    }
    assert_eq!(csv("Port,10.0.0.1\nssh,open\n"), "Port:string,10.0.0.1:string | 'ssh','open'");
}

#[test]
fn half_a_surrogate_pair_is_a_replacement_character() {
    for (written, read) in [
        (r"a\ud83d", "a\u{fffd}"),
        (r"\uDE00b", "\u{fffd}b"),
        (r"\ud83d\ud83d\ude00\ud83d\u0041", "\u{fffd}😀\u{fffd}A"),
        (r"\\ud83d\\\ud83d\n", "\\\\ud83d\\\\\u{fffd}\\n"),
    ] {
        let record = format!("{{'s':'{written}','d':{{'{written}':1}}}}");
        let rows = format!(" | '{read}',{{'{read}':1}}").repeat(40);
        assert_eq!(json(&format!("{record}\n").repeat(40)), format!("s:string,d:dynamic{rows}"));
        assert_eq!(
            json(&format!("{{'value':[{}]}}", [&*record; 40].join(","))),
            format!("s:string,d:dynamic{rows}")
        );
        assert_eq!(csv(&format!("d\n\"[\"\"{written}\"\"]\"\n")), format!("d:dynamic | ['{read}']"));
    }
}

#[test]
fn a_broken_file_is_named_with_its_line() {
    let rows = "1,\"two\nlines\"\n".repeat(20);
    assert_says(&csv(&format!("a,b\n{rows}1,2,3\n")), &["`t.csv`, line 42", "3 fields"]);
    assert_says(&csv(&format!("a,b\n{rows}1")), &["line 42", "1 field,"]);
    assert_says(&csv(&format!("a,b\n{rows}1,\"x\n{rows}")), &["line 42", "never closed"]);
    assert_says(&csv(""), &["t.csv", "empty"]);
    assert_says(
        &json(&format!("{}{{'a':}}\n{{'a':1}}", "{'a':1}\n".repeat(20))),
        &["line 21", "not valid JSON"],
    );
    assert_says(&json("[\n{'a':1},\n{'a':2}"), &["line 3", "cut short"]);
    assert_says(&json("[\n{'a':1},\n5]"), &["line 3", "expected a record"]);
    assert_says(&read_with("t.xlsx", b"PK\x03\x04", &[]), &["t.xlsx", "cut short"]);
    let packed = gzip(rows.as_bytes());
    assert_says(&read_with("t.csv.gz", &packed[..packed.len() - 9], &[]), &["t.csv.gz", "cut short"]);
}

#[test]
fn text_is_unpacked_and_decoded() {
    let expected = "Town:string | 'Köln'";
    let utf16: Vec<u8> = "\u{feff}Town\nKöln".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read_with("t.csv", &utf16, &[]), expected);
    assert_eq!(read_with("t.CSV.gz", [gzip(b"Town\n"), gzip("Köln".as_bytes())].concat(), &[]), expected);
    assert_eq!(read_with("t.csv.zst", zstd::encode_all(&utf16[..], 1).unwrap(), &[]), expected);
    assert_says(&read_with("t.csv", b"Town\nK\xf6ln", &[]), &["line 2", "encoding="]);
    assert_eq!(read_with("t.csv", b"Town\nK\xf6ln", &[("encoding", "latin-1")]), expected);
}

#[test]
fn a_log_keeps_its_lines() {
    let log = format!("a, \"b\r\n{}\tc\n\n", "\n".repeat(40));
    assert_eq!(
        read_with("app.log.1", log, &[]),
        format!("Line:string | 'a, \\'b'{} | '\\tc'", " | ''".repeat(40))
    );
    assert_eq!(read_with("app.log", "a\nb", &[("format", "raw")]), "Line:string | 'a\\nb'");
}

#[test]
fn json_records_are_found_in_any_wrapping() {
    let (first, second) =
        ("{'id':'1','n':1,'at':'2025-01-02T03:04:05Z'}", "{'n':2.5,'id':'}\\n{','tags':[{}]}");
    for contents in [
        format!("{first}\n\n{second}\n"),
        format!("[\n {first},\n {second}\n]"),
        format!("{{'Records':[{first}]}}{{'Records':[{second}]}}"),
        format!("{{'@odata.context':'x','value' : [{first},{second}],'@microsoft.graph.tips':'y'}}"),
        format!("{{'Schema':[{{'Name':'id'}}],'Results':[{first},{second}]}}"),
    ] {
        assert_eq!(
            json(&contents),
            "id:string,n:real,at:datetime,tags:dynamic | '1',1.0,'2025-01-02T03:04:05Z',null | '}\\n{',2.5,null,[{}]",
            "{contents}"
        );
    }
    assert_eq!(json("{'host':'a','value':[{'n':1}]}"), "host:string,value:dynamic | 'a',[{'n':1}]");
    assert_says(&json("{'Records':[{'n':1}]}\n{'other':1}"), &["line 2", "`other`"]);
}

#[test]
fn json_keeps_its_own_types() {
    for (values, expected) in [
        (["1", "'1'"], "dynamic | 1 | '1'"),
        (["'true'", "'[1]'"], "string | 'true' | '[1]'"),
        (["'2025-01-02'", "'soon'"], "string | '2025-01-02' | 'soon'"),
        (["'\\/Date(1000)\\/'", "''"], "datetime | '1970-01-01T00:00:01Z' | null"),
        (["1", "123456789012345678901"], "string | '1' | '123456789012345678901'"),
        (["0.5", "9007199254740993"], "dynamic | 0.5 | 9007199254740993"),
        (["0.5", "'NaN'"], "real | 0.5 | 'NaN'"),
    ] {
        assert_eq!(json(&values.map(|value| format!("{{'v':{value}}}\n")).concat()), format!("v:{expected}"));
    }
    let row = "{'TableName':'PrimaryResult','N':'4','S':'None'}";
    assert_eq!(json(&format!("[{row}]")), "TableName:string,N:long,S:string | 'PrimaryResult',4,null");
    assert!(json(&format!("[{row},{{'N':'5'}}]")).contains("'PrimaryResult','4','None'"));
}

#[test]
fn query_responses_keep_their_declared_types() {
    let columns = "'Columns':[{'ColumnName':'N','DataType':'Int32'},{'ColumnName':'D','DataType':'Object'}]";
    let rows = "'Rows':[[1,'[2]'],[null,'3']]";
    let contents = "{'Columns':[{'ColumnName':'Ordinal'},{'ColumnName':'Kind'}],'Rows':[[0,'QueryResult']]}";
    let start = "{'FrameType':'DataSetHeader'}";
    let header = format!("{{'FrameType':'TableHeader','TableId':1,'TableKind':'PrimaryResult',{columns}}}");
    let fragment = format!("{{'FrameType':'TableFragment','TableId':1,{rows}}}");
    for contents in
        [format!("{{'Tables':[{{{columns},{rows}}},{contents}]}}"), format!("[{start},{header},{fragment}]")]
    {
        assert_eq!(json(&contents), "N:int,D:dynamic | 1,[2] | null,'3'");
    }
    assert_says(&json(&format!("[{start},{header},{{'HasErrors':true}}]")), &["failed"]);
    assert_says(&json(&format!("[{start},{header},{header}]")), &["2 result tables"]);
}

#[test]
fn a_response_that_admits_to_missing_rows_is_refused() {
    let table =
        |rows: &str| format!("'Columns':[{{'ColumnName':'Level','ColumnType':'int'}}],'Rows':[{rows}]");
    let second = |rows: &str, level: u8, last: &str| {
        let (result, status) = (table(rows), table(&format!("[4],[{level}]")));
        json(&format!(
            "[{{'FrameType':'DataSetHeader'}},{{'FrameType':'DataTable','TableKind':'PrimaryResult',{result}}},
            {{'FrameType':'DataTable','TableKind':'QueryCompletionInformation',{status}}},{{{last}}}]"
        ))
    };
    let first = |severity: u8| {
        let status = table(&format!("[{severity}]")).replace("Level", "Severity");
        let contents = "'Columns':[{'ColumnName':'Ordinal'},{'ColumnName':'Kind'}],
            'Rows':[[0,'QueryResult'],[1,'QueryStatus']]";
        json(&format!("{{'Tables':[{{{}}},{{{status}}},{{{contents}}}]}}", table("[2]")))
    };
    for sound in [second("[2]", 3, ""), first(4)] {
        assert_eq!(sound, "Level:int | 2");
    }
    let errors = "'OneApiErrors':[{}]";
    for failed in [
        second("[2]", 2, ""),
        second("[2]", 4, errors),
        second(&format!("[2],{{{errors}}}"), 4, ""),
        first(1),
    ] {
        assert_says(&failed, &["rows may be missing"]);
    }
    let graph = |flag: &str| json(&format!("{{'count':1,'data':[{{'n':1}}],'resultTruncated':{flag}}}"));
    assert_eq!(graph("'false'"), "n:long | 1");
    assert_says(&graph("'true'"), &["truncated"]);
    assert_says(&graph("true"), &["truncated"]);
}

#[test]
fn a_hunting_response_has_its_declared_columns_with_or_without_rows() {
    let schema =
        "[{'Name':'At','Type':'DateTime'},{'Name':'Ok','Type':'SByte'},{'Name':'Day','Type':'String'}]";
    let read = |rows: &str| json(&format!("{{'Stats':{{}},'Schema':{schema},'Results':[{rows}]}}"));
    assert_eq!(read(""), "At:datetime,Ok:bool,Day:string");
    assert_eq!(
        read("{'Ok':1,'At':null,'Day':'2025-01-02','More':5}"),
        "At:datetime,Ok:bool,Day:string,More:long | null,true,'2025-01-02',5"
    );
    assert_eq!(json("{'schema':[{'name':'N','type':'Int64'}],'results':[]}"), "N:long");
}

#[test]
fn input_past_a_limit_is_refused() {
    let read = |name: &str, contents: Vec<u8>| {
        let folder = Folder::new().with(name, contents);
        let control = Control::default();
        let source = OpenFiles::default().open(&[folder.path(name)], &ReadOptions::default(), &control);
        source.and_then(|source| collect(source, &control)).unwrap_err().to_string()
    };
    let endless_line = zstd::encode_all(&vec![b'a'; 1 << 20][..], 1).unwrap().repeat(1000);
    assert_says(&read("t.log.zst", endless_line), &["line 1", "64 MiB"]);
    assert_says(&read("t.json", format!("{{\"a\":{}", "[".repeat(100_000)).into()), &["200 levels"]);
    let keys: String = (0..10_001).map(|key| format!("{{\"{key}\":1}}\n")).collect();
    assert_says(&read("t.json", keys.into()), &["10000 columns"]);
}
