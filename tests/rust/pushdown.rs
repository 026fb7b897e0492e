//! What a query demands of its source, and when it reads it.

use std::sync::{Arc, Mutex};

use kqlite::error::Result;
use kqlite::runtime::{BATCH_ROWS, Control};
use kqlite::session::{Environment, Request};
use kqlite::source::{Demand, Predicate, Source, Step, Test};
use kqlite::stream::Stream;
use kqlite::types::{Schema, Type};

use crate::support::{last, rows, session};

/// The empty table `T`, which records each scan.
#[derive(Clone)]
struct Recorder {
    schema: Schema,
    demands: Arc<Mutex<Vec<Demand>>>,
}

impl Source for Recorder {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn scan<'a>(&'a self, demand: &Demand, _: &'a Control) -> Result<Stream<'a>> {
        self.demands.lock().unwrap().push(demand.clone());
        Ok(Stream::of_batches([]))
    }
}

impl Environment for Recorder {
    fn table_names(&self) -> Vec<String> {
        vec!["T".into()]
    }

    fn table(&self, name: &str) -> Result<Option<Arc<dyn Source>>> {
        Ok((name == "T").then(|| Arc::new(self.clone()) as Arc<dyn Source>))
    }
}

const COLUMNS: [(&str, Type); 3] = [("n", Type::Long), ("s", Type::String), ("d", Type::Dynamic)];

fn demands(query: &str) -> Vec<Demand> {
    let recorder = Recorder { schema: Schema::of(&COLUMNS), demands: Arc::default() };
    let request = Request { control: &Control::default(), environment: Some(&recorder) };
    session().run(query, request, &mut |_| Ok(())).unwrap();
    recorder.demands.lock().unwrap().clone()
}

fn dotted(path: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Key(key) => format!(".{key}"),
        Step::Index(index) => format!("[{index}]"),
        Step::Items => "[*]".into(),
    };
    path.iter().map(step).collect()
}

fn predicates(query: &str) -> Vec<String> {
    let show = |Predicate { column, path, test }: &Predicate| {
        let test = match test {
            Test::Compare(comparison, value) => format!("{comparison:?} {}", value.value()),
            Test::In(values) => {
                format!("in {}", values.iter().map(|it| it.value().to_string()).collect::<Vec<_>>().join("|"))
            }
            Test::HasAny(texts) => format!("has {}", texts.join("|")),
            Test::Contains(text) => format!("contains {text}"),
            Test::Runtime(_) => unreachable!(),
        };
        format!("{}{} {test}", COLUMNS[*column].0, dotted(path))
    };
    demands(query)
        .iter()
        .flat_map(|demand| &demand.predicates)
        .filter(|it| !matches!(it.test, Test::Runtime(_)))
        .map(show)
        .collect()
}

#[test]
fn predicates_reach_the_source() {
    assert_eq!(predicates("T | where 3 < n and n in (4, 5.5, 6)"), ["n Greater 3", "n in 4|6"]);
    assert_eq!(predicates("T | where s has 'root'"), ["s has root"]);
    assert_eq!(predicates("T | where tostring(d.user[0]) == 'ann'"), ["d.user[0] Equal ann"]);
    assert_eq!(predicates("T | extend u = d.user | where tolong(u.id) > 7"), ["d.user.id Greater 7"]);
}

#[test]
fn a_test_that_a_missing_value_passes_is_no_predicate() {
    for condition in
        ["s in ('a', '')", "s == ''", "s has ''", "n != 3", "n !in (3)", "s !has 'a'", "n == 1 or n == 2"]
    {
        assert_eq!(predicates(&format!("T | where {condition}")), [""; 0], "{condition}");
    }
}

#[test]
fn a_condition_that_can_fail_sees_no_row_that_was_dropped() {
    for guard in ["where n < 9", "join kind=inner (range n from 1 to 3 step 1) on n"] {
        let query =
            format!("datatable(n: long)[1, 2, 3, 1000000000] | {guard} | where strrep('a', n) == 'aa'");
        assert_eq!(last(&session(), &query, &Control::default()).unwrap().rows().count(), 1, "{guard}");
    }
}

#[test]
fn predicates_pass_a_join_where_rows_and_order_stay_the_same() {
    let joined = |left: &str, kind: &str, right: &str| {
        predicates(&format!(
            "set query_optimize = false; {left} | join kind={kind} {right} on n | where s == 'a'"
        ))
    };
    let (small, large) = ("(print n = 1)", &*format!("(range n from 0 to {BATCH_ROWS} step 1)"));
    assert_eq!(joined("T", "inner", small), ["s Equal a"]);
    assert_eq!(joined("T", "leftouter", small), ["s Equal a"]);
    assert_eq!(joined("T", "leftanti", large), ["s Equal a"]);
    assert_eq!(joined(small, "rightsemi", "T"), ["s Equal a"]);
    for (left, kind, right) in [("T", "fullouter", small), (small, "leftouter", "T"), ("T", "inner", large)] {
        assert_eq!(joined(left, kind, right), [""; 0], "{kind}");
    }
}

#[test]
fn the_paths_that_are_read_reach_the_source() {
    let paths = |query| {
        demands(query)[0].paths.get(&2).map(|paths| paths.iter().map(|it| dotted(it)).collect::<String>())
    };
    assert_eq!(paths("T | lookup (print n = 1) on n | project d.b[1], d.a.c").as_deref(), Some(".a.c.b[1]"));
    assert_eq!(paths("T | project d.a, d"), None);
}

#[test]
fn a_materialized_table_is_read_once_and_only_when_scanned() {
    let query = "let M = materialize(T | where n > 0); union M, M";
    assert_eq!(demands(query).len(), 1);
    assert_eq!(demands(&format!("{query} | getschema")).len(), 0);
    assert_eq!(demands(&format!(".show queryplan <| {query}")).len(), 0);
}

#[test]
fn a_mistake_in_a_subquery_is_reported_before_its_input_runs() {
    let query = "range n from 1 to 2 step 1 | where strrep('a', n * 1000000000) == '' | partition by n (project absent)";
    let error = last(&session(), query, &Control::default()).map(drop).unwrap_err().to_string();
    assert!(error.contains("no column `absent`"), "{error}");
}

#[test]
fn in_skips_extents_and_row_groups() {
    let (session, folder) = (session(), tempfile::TempDir::new().unwrap());
    let path = folder.path().join("n.parquet").display().to_string();
    let store =
        format!(".set N <| range n from 1 to {} step 1; .export to parquet (@'{path}') <| N", 3 * BATCH_ROWS);
    last(&session, &store, &Control::default()).unwrap();
    let read = |query: &str| {
        let control = Control::default();
        (rows(&last(&session, query, &control).unwrap()).len(), control.rows_read())
    };
    assert_eq!(read("N | where n in (-1, 2, 3)"), (2, BATCH_ROWS as u64));
    assert_eq!(read(&format!("file(@'{path}') | where n in (-1, 0)")), (0, 0));
    assert_eq!(read(&format!("file(@'{path}') | where n in (-1, 2, 3)")).0, 2);
}

#[test]
fn a_join_s_keys_skip_the_other_side_s_extents() {
    let session = session();
    last(&session, &format!(".set N <| range n from 1 to {} step 1", 12 * BATCH_ROWS), &Control::default())
        .unwrap();
    let run = |query: &str| {
        let control = Control::new(BATCH_ROWS, 1);
        let count =
            last(&session, &format!("{query} | count"), &control).unwrap().cells(0).next().unwrap().as_long();
        (count.unwrap() as usize, control.rows_read() as usize / BATCH_ROWS)
    };
    assert_eq!(run("N | join kind=inner (datatable(n: long)[7, 700000]) on n"), (2, 2));
    assert_eq!(run("N | join kind=leftsemi (range n from 300000 to 301000 step 1) on n"), (1001, 1));
    // The first two extents show that the right side is the larger.
    assert_eq!(run("print n = 700000 | join kind=inner N on n"), (1, 3));
    assert_eq!(run("N | join kind=leftanti (print n = 7) on n"), (12 * BATCH_ROWS - 1, 12));
}
