//! The operator reference, and the operators that give several results.

use kqlite::parser::OPERATOR_KEYWORDS;
use kqlite::reference::operators::{OPERATORS, STATEMENTS};
use kqlite::runtime::Control;
use serde_json::json;

use crate::behaviour::check;
use crate::support::{outputs, rows, session};

#[test]
fn every_operator_is_described() {
    let mut described: Vec<&str> =
        OPERATORS.iter().flat_map(|entry| entry.aliases.iter().copied().chain([entry.keyword])).collect();
    described.sort_unstable();
    let missing: Vec<_> =
        OPERATOR_KEYWORDS.iter().filter(|keyword| described.binary_search(keyword).is_err()).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn every_example_gives_its_output() {
    let folder = tempfile::tempdir().unwrap();
    let file = format!("@'{}'", folder.path().join("ports.csv").display());
    let entries = OPERATORS.iter().chain(STATEMENTS);
    let failures: Vec<String> = entries
        .filter_map(|entry| {
            let case = format!("{}\n==> {}", entry.example.replace("'ports.csv'", &file), entry.output);
            Some(format!("{}\n{}", entry.keyword, check(&session(), &case, &Control::default()).err()?))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

/// Each result's name and rows.
fn results(kql: &str) -> Vec<(String, serde_json::Value)> {
    let outputs = outputs(&session(), kql, &Control::default()).unwrap();
    outputs.into_iter().map(|output| (output.name, rows(&output.table).into())).collect()
}

#[test]
fn fork_names_its_results() {
    let got = results("range n from 1 to 3 step 1 | fork Big = (where n > 2) (count | as Total) (take 1)");
    let wanted = [("Big", json!([[3]])), ("Total", json!([[3]])), ("PrimaryResult", json!([[1]]))];
    assert_eq!(got, wanted.map(|(name, rows)| (name.to_owned(), rows)));
}

#[test]
fn the_branches_of_fork_see_the_same_random_rows() {
    let got = results("range n from 1 to 1000 step 1 | sample 5 | fork (project n) (project n)");
    assert_eq!(got[0].1, got[1].1);
}

#[test]
fn facet_gives_its_subquery_first() {
    let got =
        results("datatable(a: string, b: long)['x', 1, 'x', 2] | facet by a, b with (summarize sum(b))");
    let wanted = [("PrimaryResult", json!([[3]])), ("a", json!([["x", 2]])), ("b", json!([[1, 1], [2, 1]]))];
    assert_eq!(got, wanted.map(|(name, rows)| (name.to_owned(), rows)));
}
