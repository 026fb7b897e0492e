//! Generated queries work, and hostile ones end in a clear error that leaves the session as it was.

use std::io::Write;
use std::time::Duration;

use kqlite::error::ErrorKind;
use kqlite::runtime::Control;
use serde_json::json;

use crate::support::{last, rows, session};

const THREE: &str = "range x from 1 to 3 step 1";
const ENDLESS: &str = "range x from 1 to 100000000000000 step 1";
const SMALL_BUDGET: &str = "set max_memory_consumption_per_query_per_node = 2000000;";

fn list(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

/// `let`s of which each is `next` of the one before, written `#`. In `query`, `#` is the last.
fn chain(count: usize, first: &str, next: &str, query: &str) -> String {
    let lets = list(count, "", |n| format!("let a{} = {};", n + 1, next.replace('#', &format!("a{n}"))));
    format!("let a0 = {first}; {lets} {}", query.replace('#', &format!("a{count}")))
}

#[track_caller]
fn assert_answer(kql: &str, answer: i64) {
    // Several batches, so that the workers' stacks are tried too.
    let table = last(&session(), kql, &Control::new(2, 2)).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(rows(&table), [json!([answer])]);
}

#[track_caller]
fn assert_refused(kql: &str, message: &str) {
    let session = session();
    let run = |kql: &str| last(&session, kql, &Control::default());
    run(&format!(".set Kept <| {THREE}")).unwrap();
    let error = run(kql).err().unwrap_or_else(|| panic!("no error from {kql:.200}"));
    assert!(error.message().contains(message), "{kql:.200}\n{error}");
    assert_eq!(rows(&run("union withsource = t * | summarize sum(x) by t").unwrap()), [json!(["Kept", 6])]);
}

#[test]
fn long_lists_work() {
    let values = list(100_000, ",", |n| (n + 2).to_string());
    assert_answer(&format!("{THREE} | where x in ({values}) | count"), 2);
    let table = last(&session(), &format!("datatable(x: long)[{values}]"), &Control::default());
    assert_eq!(table.unwrap().row_count(), 100_000);
}

#[test]
fn long_expressions_work() {
    let terms = list(2000, " or ", |n| format!("x == {}", 2001 - n));
    assert_answer(&format!("{THREE} | where {terms} | count"), 2);
    let arms = list(2000, ",", |n| format!("x == {}, {n}", 2001 - n));
    assert_answer(&format!("{THREE} | summarize sum(case({arms}, 0))"), 1999 + 1998);
    assert_answer(&format!("{THREE} | summarize sum(x{})", " + x".repeat(1999)), 12_000);
}

#[test]
fn long_pipelines_work() {
    let total = |steps: &str, times| format!("{THREE} {} | summarize sum(x)", steps.repeat(times));
    assert_answer(&total("| extend x = x + 1 | where x > 0", 500), 1506);
    assert_answer(&total("| summarize by x | sort by x | take 3 | mv-expand y = pack_array(1)", 250), 6);
    assert_answer(&total(&format!("| join kind=leftsemi ({THREE}) on x"), 1000), 6);
}

#[test]
fn long_chains_of_lets_work() {
    assert_answer(&chain(500, "1", "# + 1", "print #"), 501);
    assert_answer(&chain(500, THREE, "# | extend x = x + 1", "# | summarize sum(x)"), 1506);
}

#[test]
fn plans_and_expressions_deeper_than_any_stack_work() {
    let steps = "| extend x = x + 1".repeat(5000);
    assert_answer(&format!("{THREE} {steps} | take 1 | project x"), 5001);
    assert_answer(&format!("print x = dynamic([1]) | mv-apply x to typeof(long) on (take 1 {steps})"), 5001);
    let deeper = format!("(x: long) {{ #(x){} }}", " + x".repeat(200));
    let query = format!("{THREE} | where #(x) > 20001 | count");
    assert_answer(&chain(100, "(x: long) { x }", &deeper, &query), 2);
}

#[test]
fn a_wide_table_works() {
    let columns = list(1000, ",", |n| format!("c{n}: long"));
    let cells = list(2000, ",", |n| n.to_string());
    let changes = list(1000, ",", |n| format!("c{n} = c{n} + 1"));
    let kql = format!(
        ".set Wide <| datatable({columns})[{cells}]\n\n\
         Wide | summarize arg_max(c0, *) | extend {changes} | union Wide | distinct * \
         | join kind=inner Wide on $left.c1 == $right.c2 | project c999"
    );
    assert_answer(&kql, 2000);
}

#[test]
fn deep_nesting_is_refused() {
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(100_000), close.repeat(100_000));
    assert_refused(&format!("print {}", nested("(", ")")), "nested more than 500 deep");
    assert_refused(&format!("print dynamic({})", nested("[", "]")), "nested more than 500 deep");
    assert_refused(&format!("print parse_json('{}')", nested("[", "]")), "more than 200 levels deep");
    assert_refused(&format!("print parse_xml('{}')", nested("<a>", "</a>")), "at most 100 deep");
    let step = format!("step s: true => v = s.v{};", " + x".repeat(200));
    assert_refused(&format!("{THREE} | scan declare (v: long) with ({step})"), "at most 200 levels deep");
}

#[test]
fn endless_expansion_is_refused() {
    let define =
        |name, body| format!(".create function with (skipvalidation = true) {name}() {{ {body} }}\n\n");
    assert_refused(&(define("f", "g()") + &define("g", "f()") + "f()"), "nested in 600 other calls");
    assert_refused(&chain(60, THREE, "union #, #", "# | count"), "too large once");
    assert_refused(&chain(60, "rand()", "# + #", "print #"), "too large once");
    let doubling = "| extend s = strcat(s, s)".repeat(60);
    assert_refused(&format!("{SMALL_BUDGET} print s = 'ab' {doubling}"), "2 MiB of memory");
}

#[test]
fn a_huge_regex_is_refused() {
    assert_refused("print 'a' matches regex '((a{1000}){1000}){1000}'", "too large");
    assert_refused(&format!("print extract('{}', 1, 'a')", "(".repeat(100_000)), "bad regular expression");
}

const PAIRS: &str = "let n = range x from 1 to 100000 step 1 | extend k = 1; n | join kind=inner n on k";
const PATHS: &str = "let n = range x from 1 to 30 step 1 | extend k = 1; n | join kind=inner n on k \
    | make-graph x --> x1 with_node_id = id | graph-match (a)-[e*1..9]->(b) project from = a.id, to = b.id";

#[test]
fn a_query_that_outgrows_its_memory_is_refused() {
    let shared = "range x from 1 to 60000 step 1 | extend s = strrep('a', 100000)";
    for query in [
        ENDLESS,
        PAIRS,
        PATHS,
        &format!("{ENDLESS} | sort by x"),
        &format!("{ENDLESS} | summarize count() by x"),
        &format!("{ENDLESS} | summarize percentile(x, 50)"),
        &format!("{ENDLESS} | mv-expand y = range(1, 10000)"),
        &format!("{ENDLESS} | project strrep(tostring(x), 100000)"),
        &format!(".set Lost <| {ENDLESS}"),
        "range x from 1 to 1000 step 1 | make-series count() on x from 0 to 1000000 step 1 by g = x",
        "print replace_string(strrep('a', 10000), 'a', strrep('b', 10000))",
        // Each of these turns one shared value into a copy per row, in a single step.
        &format!("{shared} | project strcat(s, x)"),
        &format!("{shared} | summarize make_list(s)"),
        &format!("{shared} | summarize max(s) by x"),
        &format!("{shared} | union (print s = 'b') | sort by x"),
        &format!("{shared} | project iff(x % 2 == 0, s, tostring(x)) | serialize n = row_number()"),
    ] {
        assert_refused(&format!("{SMALL_BUDGET}\n{query}"), "more than its 2 MiB of memory");
    }
}

#[test]
fn a_budget_ends_with_its_cell() {
    let (session, control) = (session(), Control::default());
    assert!(last(&session, &format!("{SMALL_BUDGET} {ENDLESS}"), &control).is_err());
    let table = last(&session, "range x from 1 to 1000000 step 1", &control).unwrap();
    assert_eq!(table.row_count(), 1_000_000);
}

#[test]
fn a_compression_bomb_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bomb.csv.zst");
    let frame = zstd::encode_all(&vec![b'a'; 1 << 20][..], 1).unwrap();
    std::fs::write(&path, frame.repeat(100_000)).unwrap();
    assert_refused(&format!("file(@'{}') | count", path.display()), "64 MiB");

    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    (0..8).for_each(|_| member.write_all(&[b'a'; 1 << 20]).unwrap());
    let text = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, member.finish().unwrap());
    assert_refused(&format!("{SMALL_BUDGET} print gzip_decompress_from_base64_string('{text}')"), "2 MiB");
}

#[test]
fn a_corrupt_file_gives_an_error_or_an_answer() {
    let folder = tempfile::tempdir().unwrap();
    let (database, parquet) = (folder.path().join("t.db"), folder.path().join("t.parquet"));
    let make = format!(
        ".set T <| range x from 1 to 2000 step 1 | extend s = tostring(x % 7), d = pack_array(x)\n\n\
         .save @'{}'\n\n.export to parquet @'{}' <| T",
        database.display(),
        parquet.display()
    );
    last(&session(), &make, &Control::default()).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for (path, opening) in [(database, ".open @'?'\n\nT"), (parquet, "file(@'?')")] {
        let whole = std::fs::read(&path).unwrap();
        let query = opening.replace('?', &path.to_string_lossy()) + " | summarize max(x), make_set(d) by s";
        let failures = (0..30).filter_map(|_| {
            let mut bytes = whole.clone();
            let start = random.usize(..bytes.len());
            random.fill(&mut bytes[start..whole.len().min(start + whole.len() / 8)]);
            std::fs::write(&path, bytes).unwrap();
            last(&session(), &query, &Control::default()).err()
        });
        let failures: Vec<_> = failures.collect();
        assert!(!failures.is_empty());
        failures.iter().for_each(|error| assert_ne!(error.kind(), ErrorKind::Internal, "{error}"));
    }
}

#[test]
fn an_interrupt_stops_a_query_that_would_never_end() {
    for query in [
        format!("{ENDLESS} | count"),
        format!("{ENDLESS} | where x < 0 | take 1"),
        format!("{ENDLESS} | top 1 by x"),
        format!("{ENDLESS} | consume"),
        format!("print toscalar({ENDLESS} | summarize max(x))"),
        format!("{PAIRS} | join kind=inner n on k | count"),
        format!("set graph_max_steps = 1000000000000000; {PATHS} | count"),
        "range x from 1 to 60000 step 1 | summarize sum(array_sum(range(x, 1000000)))".to_owned(),
    ] {
        let control = Control::default();
        let outcome = std::thread::scope(|scope| {
            let running = scope.spawn(|| last(&session(), &query, &control));
            while control.rows_read() == 0 && !running.is_finished() {
                std::thread::sleep(Duration::from_millis(1));
            }
            // Not a time limit: it lets the query get into its longest loop.
            std::thread::sleep(Duration::from_millis(50));
            control.cancel();
            running.join().unwrap()
        });
        assert_eq!(outcome.err().map(|error| error.kind()), Some(ErrorKind::Interrupted), "{query}");
    }
}
