//! A query checks only the columns that it reads, and a session remembers them. Neither may change an answer.

use fastrand::Rng;

use super::*;
use crate::generator::seeds;

/// Chunks of 64 bytes.
fn small() -> Control {
    Control::new(2, 2)
}

fn answer(session: &Session, query: &str) -> String {
    match support::outputs(session, query, &small()) {
        Ok(outputs) => format!("{} {:?}", describe(&outputs[0].table), outputs[0].notices),
        Err(error) => error.message().into(),
    }
}

/// A file is remembered only once the file system's clock has moved on.
fn settle() {
    std::thread::sleep(std::time::Duration::from_millis(30));
}

#[test]
fn late_values_count_for_each_question_in_any_order() {
    let rows = |row: &dyn Fn(i32) -> String| String::from_iter((0..40).map(row));
    let late = |number: i32, usual: &'static str, odd: &'static str| if number == 37 { odd } else { usual };
    let csv = rows(&|n| {
        let (code, day) = (late(n, "7", "seven"), late(n, "03/04/2025", "25/04/2025"));
        format!("{n},{code},{},{day},05/06/2025\n", late(n, "", "1.5"))
    });
    let json = rows(&|n| {
        let (code, blank) = (late(n, "7", "\"seven\""), late(n, "null", "1.5"));
        format!(
            "{{\"n\":{n},\"code\":{code},\"blank\":{blank},\"at\":\"2025-06-05\"{}}}\n",
            late(n, "", ",\"day\":1")
        )
    });
    let folder = Folder::new().with("t.csv", format!("n,code,blank,day,at\n{csv}")).with("t.json", json);
    let mut questions = [
        "summarize sum(n)",
        "summarize count() by tostring(code)",
        "summarize max(blank)",
        "summarize max(at)",
        "take 1 | project code, day",
        "search 'seven' | project n",
        "where * has 'seven' | count",
        "getschema | project ColumnName, ColumnType",
        "take 0 | project code",
        "union (print code = 1) | summarize count() by isnull(column_ifexists('code', long(null)))",
        "where n == 37",
        "project absent",
    ];
    settle();
    for (seed, name) in seeds(4).flat_map(|seed| [(seed, "t.csv"), (seed, "t.json")]) {
        let (stored, remembering) = (support::session(), support::session().remembering_files());
        let file = format!("file(@'{}')", folder.path(name));
        support::last(&stored, &format!(".set T <| {file}"), &small()).unwrap();
        Rng::with_seed(seed).shuffle(&mut questions);
        for question in questions.iter().chain(&questions) {
            let fresh = answer(&support::session(), &format!("{file} | {question}"));
            let whole = answer(&stored, &format!("T | {question}"));
            assert_eq!(fresh.split(" [").next(), whole.split(" [").next(), "{name}: {question}");
            assert_eq!(
                answer(&remembering, &format!("{file} | {question}")),
                fresh,
                "{name}, seed {seed}: {question}"
            );
        }
    }
}

#[test]
fn a_remembered_file_is_read_again_when_it_changes() {
    let contents = |middle: u8| format!("n\n{}{middle}\n{0}", "1\n".repeat(3000));
    let (folder, session) =
        (Folder::new().with("t.csv", contents(1)), support::session().remembering_files());
    let sum = || {
        settle();
        let query = format!("file(@'{}') | summarize sum(n)", folder.path("t.csv"));
        describe(&support::last(&session, &query, &Control::default()).unwrap())
    };
    assert_eq!([sum(), sum()], ["sum_n:long | 6001"; 2]);
    // It keeps its size, both its ends and its time of modification.
    let mut file = std::fs::File::options().write(true).open(folder.path("t.csv")).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all(contents(5).as_bytes()).unwrap();
    if cfg!(unix) {
        file.set_modified(modified).unwrap();
    }
    assert_eq!(sum(), "sum_n:long | 6005");
}

#[test]
fn a_remembered_log_gives_its_notices_again() {
    let folder = Folder::new().with("t.log", "Jan  2 03:04:05 host sshd[1]: hello\n".repeat(9));
    let session = support::session().remembering_files();
    settle();
    let query = format!("file(@'{}', format='syslog') | summarize dcount(Timestamp)", folder.path("t.log"));
    let first = answer(&session, &query);
    assert!(first.contains("have no year"), "{first}");
    assert_eq!(answer(&session, &query), first);
}

/// JSON whose strings are full of what could be taken for structure, at every place in a block of 64 bytes.
fn tricky_record(random: &mut Rng) -> serde_json::Value {
    let mut text = || {
        String::from_iter(
            (0..random.usize(..40))
                .map(|_| random.choice(Vec::from_iter(r#"\\\"{}[]:,é "#.chars())).unwrap()),
        )
    };
    serde_json::json!({ "a": format!("x{}", text()), "b": [{ text(): text() }, [], {}], "c": { "d": text() }, "n": 1 })
}

#[test]
fn json_is_outlined_as_a_parser_reads_it() {
    for seed in seeds(30) {
        let random = &mut Rng::with_seed(seed);
        let records = Vec::from_iter((0..20).map(|_| tricky_record(random)));
        let lines = String::from_iter(records.iter().map(|record| format!("{record}\n")));
        let expected =
            Vec::from_iter(records.iter().map(|it| serde_json::json!([it["a"], it["b"], it["c"], 1])));
        let read = |text: &str, steps: &str| {
            let folder = Folder::new().with("t.json", text);
            support::last(
                &support::session(),
                &format!("file(@'{}') {steps}", folder.path("t.json")),
                &small(),
            )
        };
        for text in [
            &lines,
            &serde_json::to_string(&records).unwrap(),
            &serde_json::to_string_pretty(&records).unwrap(),
        ] {
            assert_eq!(support::rows(&read(text, "").unwrap()), expected, "seed {seed}");
        }
        // A line that is cut short must not take the next ones with it, even if its values are not read.
        let start = lines.match_indices('\n').nth(10).unwrap().0 + 1;
        let end = start + lines[start..].find('\n').unwrap();
        let cut = lines.floor_char_boundary(random.usize(start + 1..end));
        assert!(read(&[&lines[..cut], &lines[end..]].concat(), "| count").is_err(), "seed {seed}");
    }
}

#[test]
fn damage_that_one_question_met_does_not_sway_the_next() {
    let line = |n: i32| format!("{{\"n\":{n},\"d\":{{\"k\":{}}}}}\n", if n == 59_999 { "tru" } else { "1" });
    let folder = Folder::new().with("t.log", String::from_iter((0..60_000).map(line)));
    let session = support::session().remembering_files();
    settle();
    let ask = |steps: &str| {
        let query = format!("file(@'{}') | {steps}", folder.path("t.log"));
        support::last(&session, &query, &Control::new(64, 2)).map(|table| describe(&table)).ok()
    };
    assert_eq!(ask("summarize max(tolong(d.k))"), None);
    assert_eq!(ask("summarize max(n)").as_deref(), Some("max_n:long | 59999"));
}

#[test]
fn a_record_in_a_list_that_lacks_its_end_is_reported_where_it_shows() {
    assert_says(&json("[\n{'a':1},\n{'a':2,\n{'a':3},\n{'a':4}\n]"), &["line 4", "key must be a string"]);
}
