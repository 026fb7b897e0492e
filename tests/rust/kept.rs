//! Declarations that are kept from one cell to the next.

use kqlite::error::Result;
use kqlite::runtime::Control;
use kqlite::session::Session;

use crate::support;

struct Notebook(Session);

impl Notebook {
    /// With a table `T` whose `v` is 10, 20, 30 and 40, after running `cells`.
    #[track_caller]
    fn after(cells: &[&str]) -> Notebook {
        let mut notebook = Notebook(support::session());
        notebook.run(".set T <| range v from 10 to 40 step 10");
        for cell in cells {
            notebook.run(cell);
        }
        notebook
    }

    /// The values of the last result.
    fn try_run(&mut self, cell: &str) -> Result<String> {
        let table = support::last(&self.0, cell, &Control::default())?;
        Ok(table.rows().flatten().map(|value| value.to_string()).collect::<Vec<_>>().join(" "))
    }

    #[track_caller]
    fn run(&mut self, cell: &str) -> String {
        self.try_run(cell).unwrap_or_else(|error| panic!("{cell}: {error}"))
    }

    #[track_caller]
    fn fails(&mut self, cell: &str, expected: &str) {
        let error = self.try_run(cell).unwrap_err().to_string();
        assert!(error.contains(expected), "{cell}: {error}");
    }
}

#[test]
fn a_redefinition_reaches_everything_that_uses_the_name() {
    let mut notebook = Notebook::after(&[
        "let limit = 15;",
        "let big = T | where v > limit;",
        "let is_big = (n: long) { n > limit }; let total = toscalar(big | summarize sum(v));",
        "declare query_parameters(least: long = limit); set query_take_max_records = limit / 10;",
        "let limit = 35;",
    ]);
    assert_eq!(notebook.run("big"), "40");
    assert_eq!(notebook.run("print is_big(20), total, least"), "False 40 35");
    assert_eq!(notebook.run("T"), "10 20 30");
    // The new definition uses a name that is younger than `big`.
    notebook.run("let base = 5;");
    notebook.run("let limit = base * 5;");
    assert_eq!(notebook.run("big"), "30 40");
}

#[test]
fn a_query_s_own_lets_go_by_position() {
    let mut notebook = Notebook::after(&["let limit = 15; let big = T | where v > limit;"]);
    assert_eq!(notebook.run("let limit = 35; big"), "20 30 40");
    assert_eq!(notebook.run("let limit = limit + 1; print limit"), "16");
    assert_eq!(notebook.run("let a = 1; let b = a; let a = 2; print a, b"), "2 1");
    assert_eq!(notebook.run(".show declarations | project Name"), "limit big");
}

#[test]
fn its_own_name_means_the_table_and_a_rerun_changes_nothing() {
    for (cell, expected) in [
        ("let T = T | extend v = v + 1;", "11 21 31 41"),
        ("let T = T | extend v = v + 1; let T = T | where v > 20 | extend v = v * 2;", "42 62 82"),
        ("let T = () { let all = T; all | extend v = v + 1 };", "11 21 31 41"),
        ("let T = view () { union * | extend v = v + 1 };", "11 21 31 41"),
        ("let n = 1; let n = n + 1; let T = T | take n;", "10 20"),
    ] {
        let mut notebook = Notebook::after(&[cell]);
        let listed = notebook.run(".show declarations");
        for _ in 0..2 {
            notebook.run(cell);
            assert_eq!(notebook.run("T"), expected, "{cell}");
            assert_eq!(notebook.run(".show declarations"), listed);
        }
    }
    let mut notebook = Notebook::after(&["let T = T | where v > 30;", "let T = T | where v > 10;"]);
    assert_eq!(notebook.run("T"), "20 30 40");
    notebook.run("let n = 1;");
    notebook.fails("let n = n + 1;", "its own name means the table");
    assert_eq!(notebook.run("print n"), "1");
}

#[test]
fn a_cycle_is_an_error_and_a_column_makes_none() {
    let mut notebook = Notebook::after(&["let a = 1;", "let b = a + 1;", "let c = b;"]);
    notebook.fails("let a = c;", "cycle: `a` uses `c`, which uses `b`, which uses `a`");
    assert_eq!(notebook.run("print c"), "2");
    notebook.run("let f = (n: long) { g(n) }; let g = (n: long) { f(n) };");
    notebook.fails("print f(1)", "cycle: `f` uses `g`, which uses `f`");
    notebook.run("let g = (n: long) { n + 1 };");
    assert_eq!(notebook.run("print f(f(1))"), "3");
    notebook.run("let big = T | where v > 30; let v = toscalar(big);");
    assert_eq!(notebook.run("print v"), "40");
}

#[test]
fn a_kept_value_is_worked_out_once_in_a_query() {
    let mut notebook = Notebook::after(&["let lot = toscalar(print rand());", "let same = lot;"]);
    assert_eq!(notebook.run("print lot == same"), "True");
    notebook.run(
        "let start = now(); set query_now = iff(start > datetime(2001-01-01), datetime(2000-01-01), start);",
    );
    assert_eq!(notebook.run("print getyear(start)"), "2000");
}

#[test]
fn storing_under_a_kept_name_uncovers_what_was_stored() {
    let folder = tempfile::tempdir().unwrap();
    let path = kqlite::types::quote_string(folder.path().join("v.csv").to_str().unwrap());
    for (command, expected) in [
        (".set-or-replace T <| T | extend v = v + 1", "41"),
        (".append T <| print v = 1", "10 20 30 40 1"),
        (".set-or-append T <| print v = 1", "10 20 30 40 1"),
        (".drop table T; .set T <| print v = 1", "1"),
        (".drop table T; .create table T (v: long)", ""),
        (".create-merge table T (v: long)", "10 20 30 40"),
        (".ingest inline into table T [1]", "10 20 30 40 1"),
        (&format!(".export to csv {path} <| print v = 1; .ingest into table T ({path})"), "10 20 30 40 1"),
        (".set U <| print v = 1; .rename tables T = U, U = T", "1"),
        (".create function T() { print v = 1 }", "1"),
    ] {
        let mut notebook = Notebook::after(&["let T = T | where v > 30;", "let user = T;"]);
        assert_eq!(notebook.run(&format!("{command}; T")), expected, "{command}");
        assert_eq!(notebook.run("user"), expected, "{command}");
    }
    let mut notebook = Notebook::after(&["let T = T | where v > 30;"]);
    notebook.fails(".set T <| print v = 1", "already exists");
    notebook.run(".rename tables T = Absent ifexists");
    notebook.fails(".delete table T records <| T | where v > 0", ".drop declaration");
    assert_eq!(notebook.run("T"), "40");
}

#[test]
fn declarations_are_listed_and_forgotten() {
    let mut notebook = Notebook::after(&[
        "let T = T | take 1; set query_now = datetime(2020-01-01);",
        "declare query_parameters(a: long = 1, b: string = 'x'); set some.option;",
    ]);
    assert_eq!(
        notebook.run(".show declarations | take 4 | project strcat(Kind, '/', Name, '/', Statement, ';')"),
        "let/T/let T = T | take 1; set/query_now/set query_now = datetime(2020-01-01); \
         declare/a/declare query_parameters(a: long = 1); declare/b/declare query_parameters(b: string = 'x');"
    );
    notebook.fails(".drop declarations (T, query_noww)", "did you mean `query_now`?");
    assert_eq!(notebook.run("T"), "10");
    assert_eq!(notebook.run(".drop declaration T; T | count"), "4");
    notebook.run(".drop declarations (query_now, a, some.option, absent) ifexists");
    assert_eq!(notebook.run("print getyear(now()) > 2020, b"), "True x");
    assert_eq!(notebook.run(".show declarations | project Name"), "b");
    assert_eq!(notebook.run(".clear declarations; .show declarations"), "");
}

#[test]
fn help_and_completion_know_the_commands() {
    let mut notebook = Notebook::after(&["let limit = 1; set display_rows = 5;"]);
    assert!(notebook.run(".help .drop declaration").contains("Forgets"));
    for (text, expected) in [
        (".show decl", &["declarations"][..]),
        (".clear decl", &["declarations"]),
        (".drop declaration ", &["limit", "display_rows"]),
        (".drop declarations (limit, d", &["display_rows"]),
    ] {
        let items = notebook.0.complete(text, text.len(), None).items;
        assert_eq!(items.iter().map(|item| &item.text).collect::<Vec<_>>(), expected, "{text}");
    }
}

#[test]
fn an_invalid_declaration_fails_only_what_uses_it() {
    let mut notebook = Notebook::after(&[
        "let big = T | where v > 30;",
        "set query_now = datetime(2020-01-01) + 1d * toscalar(T);",
        "set query_bin_auto_size = toscalar(T);",
        "declare query_parameters(first: long = toscalar(T), other: long = 2);",
        ".drop table T",
        "let fresh = 1;",
    ]);
    assert_eq!(notebook.run("print fresh + other"), "3");
    for query in ["big", "print now()", "print ago(1d)", "print bin_auto(5)", "print first"] {
        notebook.fails(query, "`T`");
    }
    assert_eq!(notebook.run("set query_now = datetime(2021-01-01); print getyear(now())"), "2021");
    assert_eq!(notebook.run(".set T <| print v = 31; print monthofyear(now()), first"), "2 31");

    for option in ["display_rows", "query_take_max_records"] {
        let mut notebook = Notebook::after(&[&format!("set {option} = toscalar(T);"), ".drop table T"]);
        notebook.fails("print 1", "no table `T`");
        assert_eq!(notebook.run(".show declarations | project Name"), option);
        assert_eq!(notebook.run(&format!(".drop declaration {option}; print 1")), "1");
    }
}

#[test]
fn a_cell_with_a_mistake_is_not_kept() {
    let mut notebook = Notebook::after(&[]);
    for (mistake, expected) in [
        ("let b = Absent;", "no table"),
        ("set display_rows = 'many';", "a number of rows"),
        ("declare query_parameters(b: long);", "has no value"),
        ("alias database d = cluster('c').database('d');", "needs a cluster"),
    ] {
        notebook.fails(&format!("let a = 1; {mistake}"), expected);
    }
    assert_eq!(notebook.run(".show declarations"), "");
}

#[test]
fn a_let_that_ended_with_its_cell_is_explained() {
    let mut notebook =
        Notebook::after(&["let least = 20; let Big = T | where v > least; let f = () { 1 }; Big"]);
    for cell in ["Big | count", "T | where v > least", "print least", "print f()"] {
        notebook.fails(cell, "run it in a cell of its own");
    }
    // Running a cell again must not make its own later `let` look like an earlier cell's.
    for cell in ["print late; let late = 1; print 2", "print late; let late = 1; print 2", "print never"] {
        assert!(!notebook.try_run(cell).unwrap_err().to_string().contains("cell"), "{cell}");
    }
}
