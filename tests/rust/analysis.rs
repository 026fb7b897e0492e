//! Binding against schemas alone, and how errors are reported.

use std::sync::Arc;

use kqlite::error::Result;
use kqlite::runtime::Control;
use kqlite::session::{Analysis, Environment, Request, Session, Symbol};
use kqlite::source::{Demand, Source};
use kqlite::stream::Stream;
use kqlite::types::{Schema, Type};

use crate::behaviour::for_each_case;
use crate::support::{last, session};

/// The table `T`, which panics if it is scanned.
#[derive(Clone)]
struct Untouchable(Schema);

impl Source for Untouchable {
    fn schema(&self) -> &Schema {
        &self.0
    }

    fn scan<'a>(&'a self, _: &Demand, _: &'a Control) -> Result<Stream<'a>> {
        panic!("the table was scanned")
    }
}

impl Environment for Untouchable {
    fn table_names(&self) -> Vec<String> {
        vec!["T".into()]
    }

    fn table(&self, name: &str) -> Result<Option<Arc<dyn Source>>> {
        Ok((name == "T").then(|| Arc::new(self.clone()) as Arc<dyn Source>))
    }
}

fn analyze(kql: &str) -> Analysis {
    let table = Untouchable(Schema::of(&[("k", Type::Long), ("v", Type::String), ("d", Type::Dynamic)]));
    let analysis =
        session().analyze(kql, Request { control: &Control::default(), environment: Some(&table) });
    let analysis = analysis.unwrap();
    assert!(analysis.stopped_by.is_none(), "{:?}", analysis.stopped_by);
    analysis
}

/// The text that each error points at.
fn blamed(kql: &str) -> Vec<&str> {
    analyze(kql).errors.iter().map(|error| error.span().unwrap()).map(|at| &kql[at.start..at.end]).collect()
}

fn header(schema: &Schema) -> String {
    schema.iter().map(|field| format!("{}:{}", field.name, field.ty)).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_query_that_needs_data_to_run_binds_without_it() {
    let query = "
        let most = toscalar(T | summarize max(k));
        T | where k == most and v in (T | project v) and absent > 1
        | evaluate bag_unpack(d)
        | summarize n = count() by user, v
        | project user, n, missing";
    let errors = analyze(query).errors;
    assert_eq!(
        Vec::from_iter(errors.iter().map(|it| it.message())),
        ["no column `absent`", "no column `missing`"]
    );
    assert_eq!(errors[1].position(), Some((6, 28)));
}

#[test]
fn results_have_the_columns_that_no_data_decides() {
    for (operators, wanted) in [
        ("evaluate bag_unpack(d)", "k:long v:string *:unknown"),
        ("evaluate bag_unpack(d) : (*, a: long)", "k:long v:string a:long"),
        ("project k, v | evaluate pivot(v)", "k:long *:unknown"),
        (
            "top-nested 1 of k with others = 0 by count(), top-nested of v by n = count()",
            "k:long aggregated_k:long v:string n:long",
        ),
        ("evaluate bag_unpack(d) | project a, b = a + 1, c = strlen(a)", "a:unknown b:unknown c:long"),
        (
            "evaluate bag_unpack(d) | summarize dcount(a), max(a) by b",
            "b:unknown dcount_a:long max_a:unknown",
        ),
        ("evaluate bag_unpack(d) | project-rename b = a | project-away c, k", "v:string *:unknown b:unknown"),
        ("evaluate bag_unpack(d) | project-keep k, a", "k:long a:unknown"),
        ("take toscalar(T | count) | partition by k (project n = k + 1)", "n:long"),
        ("mv-apply d on (evaluate bag_unpack(d) | project a)", "k:long v:string a:unknown"),
    ] {
        let analysis = analyze(&format!("T | {operators}"));
        assert_eq!(
            (header(&analysis.results[0]).as_str(), analysis.errors.len()),
            (wanted, 0),
            "{operators}"
        );
    }
}

#[test]
fn each_independent_error_is_reported_once() {
    for (kql, wanted) in [
        ("T | where a == 1 or b == 2 | project c, k", &["a", "b", "c"][..]),
        ("T | extend x = a | where x.y > 1 | sort by x | summarize count() by x | mv-expand x", &["a"]),
        ("T | where v | where b", &["v", "b"]),
        ("T | project-away a, b | project-rename x = c | project x, e", &["a", "b", "c", "e"]),
        ("T | extend x = strlne(a)", &["strlne", "a"]),
        ("T | summarize n = sum(a), avg(v) by b | project n, b", &["a", "avg(v)", "b"]),
        ("U | join (T | where a) on k | where anything", &["U", "a"]),
        ("T | join T on a | project v1, b", &["a", "b"]),
        ("T | where k == | project a", &["|", "a"]),
        ("let unused = T | where a; let x = b; T", &["a", "b"]),
        ("let f = (n: long) { let inner = n.x; T | take n | where a }; T", &["n", "a"]),
        ("let f = () { T | where a }; union f, f", &["a"]),
        ("T | project k; T | project a; .set S <| T | project k; S | project v", &["a", "v"]),
        ("let f = () { T | project k }; f | project v", &["v"]),
    ] {
        assert_eq!(blamed(kql), wanted, "{kql}");
    }
}

#[test]
fn what_data_decides_is_no_error() {
    for kql in [
        "file('absent.csv') | where a has 'x' | join kind=inner T on k | sort by b | extend c = prev(e)",
        "file('absent.csv') | project column_ifexists('a', '') | where a == ''",
        "file('absent.csv') | make-graph a --> b | graph-match (x)-[e]->(y) where e.c > 1 project e.c",
        "file('absent.csv') | search a: 'x' and 'y' | parse b with n: long | make-series sum(n) on c step 1d",
        "let f = (rows: (a: long)) { rows | where a > 1 }; file('absent.csv') | invoke f()",
        "let U = Absent | where a > 1; union isfuzzy=true U, T | project k",
        "let pattern = toscalar(T | project v); T | extend pattern | where v matches regex pattern",
        "let first = toscalar(T | project k); range n from first to 9 step 1 | project n",
        "declare query_parameters(name: string); table(name) | where assert(name != '', 'no name')",
        "file('absent.csv') | where T == 1 and k in (T)",
        "union kind=inner T, file('absent.csv') | project k, v",
    ] {
        assert_eq!(blamed(kql), [""; 0], "{kql}");
    }
}

#[test]
fn each_name_maps_to_its_symbol() {
    let kql = "let n = 1; T | where k > n | summarize count() by strlen(v)";
    let named = analyze(kql).references.into_iter().map(|(at, symbol)| (&kql[at.start..at.end], symbol));
    let wanted = [
        ("T", Symbol::Table),
        ("k", Symbol::Column(Type::Long)),
        ("n", Symbol::Declared),
        ("count", Symbol::BuiltIn),
        ("strlen", Symbol::BuiltIn),
        ("v", Symbol::Column(Type::String)),
    ];
    assert_eq!(Vec::from_iter(named), wanted);
}

#[test]
fn binding_agrees_with_running() {
    for_each_case(|session, case| {
        let (kql, control) = (case.split("\n==>").next().unwrap(), Control::default());
        let analysis = session.analyze(kql, Request { control: &control, environment: None }).unwrap();
        let Ok(table) = last(session, kql, &control) else { return Ok(()) };
        // A query runs in spite of a mistake in what it does not use.
        if let Some(error) =
            analysis.errors.first().or(analysis.stopped_by.as_ref()).filter(|_| !kql.contains("let unused"))
        {
            return Err(error.to_string());
        }
        let Some(bound) = analysis.results.last().filter(|_| !kql.contains("\n.")) else { return Ok(()) };
        let is_there = |name, ty: Type| table.schema.iter().any(|it| &*it.name == name && ty.may_be(it.ty));
        let are_there = bound.iter().all(|field| field.is_wildcard() || is_there(&*field.name, field.ty));
        let agrees = are_there && bound.names().eq(table.schema.names()) || bound.is_open();
        agrees.then_some(()).ok_or_else(|| format!("{}\nis not\n{}", header(bound), header(&table.schema)))
    });
}

fn report(session: &Session, kql: &str) -> String {
    last(session, kql, &Control::default()).map(drop).unwrap_err().to_string()
}

#[test]
fn a_failed_query_reports_its_other_errors() {
    let wanted = "\
error: no column `usr`
  |
1 | print user = 1 | where usr > 0
  |                        ^^^ did you mean `user`?

error: no function `strlne`
  |
2 | | extend strlne(user)
  |          ^^^^^^ did you mean `strlen`?";
    assert_eq!(report(&session(), "print user = 1 | where usr > 0\n| extend strlne(user)"), wanted);
}

#[test]
fn giving_up_on_the_other_errors_adds_none() {
    let doubling: String = (1..60).map(|n| format!("let f{n} = () {{ f{0}() + f{0}() }};", n - 1)).collect();
    let report = report(&session(), &format!("let f0 = () {{ 1 }}; {doubling} print x = 1 | where y"));
    assert_eq!(report.matches("error:").count(), 1, "{report}");
}

#[test]
fn an_error_in_a_stored_function_shows_the_calls() {
    let session = session();
    let functions = "
.create function with (skipvalidation = true) Inner(n: long) {
  range user from 1 to 2 step 1
  | where strrep('a', user * n) == ''
  | project usr }
.create function with (skipvalidation = true) Outer() {
  Inner(1) }";
    last(&session, functions, &Control::default()).unwrap();
    let wanted = "\
error: no column `usr`
  |
4 |   | project usr }
  |             ^^^ did you mean `user`?
  in the stored function `Inner`
  called from line 2 of `Outer`
  called from the query:
  |
2 | Outer | count
  | ^^^^^";
    assert_eq!(report(&session, "\nOuter | count"), wanted);
    let error = last(&session, "\nOuter | count", &Control::default()).map(drop).unwrap_err();
    assert_eq!(error.position(), Some((2, 1)));

    let repeating = ".create function Repeat(n: long) { strrep('a', n) }";
    last(&session, repeating, &Control::default()).unwrap();
    let while_running = report(&session, "range n from 1 to 2 step 1 | project Repeat(n * 1000000000)");
    assert!(
        while_running.contains("in the stored function `Repeat`\n  called from the query"),
        "{while_running}"
    );
}
