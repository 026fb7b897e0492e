//! The reference is true, and the pages made from it are current.

use std::path::Path;

use kqlite::parser::grammar;
use kqlite::reference::{Kind, commands, pages, plugins, special, topics};
use kqlite::runtime::Control;

use crate::behaviour::check;
use crate::support::{last, outputs, session};

#[test]
fn the_generated_pages_are_current() {
    for (name, page) in [("functions.md", pages::functions()), ("operators.md", pages::operators())] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name);
        if std::env::var_os("KQLITE_WRITE_DOCS").is_some() {
            std::fs::write(&path, &page).unwrap();
        }
        let stored = std::fs::read_to_string(&path).unwrap();
        assert!(stored.lines().eq(page.lines()), "docs/{name} is stale: run `make docs`");
    }
}

#[test]
fn the_examples_of_commands_and_special_forms_give_their_output() {
    use special::{CONNECTIVES, GRAPH_FUNCTIONS, LITERALS, QUERY_FUNCTIONS, TABLE_FUNCTIONS};
    for entry in
        [commands::COMMANDS, TABLE_FUNCTIONS, QUERY_FUNCTIONS, GRAPH_FUNCTIONS, LITERALS, CONNECTIVES]
            .into_iter()
            .flatten()
    {
        let folder = tempfile::tempdir().unwrap();
        let example = ["ports.csv", "case.db"].iter().fold(entry.example.to_owned(), |example, file| {
            example.replace(&format!("'{file}'"), &format!("@'{}'", folder.path().join(file).display()))
        });
        let outcome = match entry.output {
            "" => last(&session(), &example, &Control::default()).map(drop).map_err(|it| it.to_string()),
            output => check(&session(), &format!("{example}\n==> {output}"), &Control::default()),
        };
        assert_eq!(outcome, Ok(()), "{}", entry.keyword);
    }
}

#[test]
fn every_plugin_has_a_true_example() {
    let mut plugins = topics().iter().filter(|topic| topic.kind == Kind::Plugin);
    assert_eq!(plugins.find(|topic| topic.examples.is_empty()).map(|topic| topic.name), None);
    let failures: Vec<String> = plugins::EXAMPLES
        .iter()
        .filter_map(|(name, query, output)| {
            let problem = check(&session(), &format!("{query}\n==> {output}"), &Control::default()).err()?;
            Some(format!("{name}\n{problem}"))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn refused_names_are_refused_as_unsupported() {
    let session = session();
    for topic in topics() {
        let query = match topic.kind {
            Kind::RefusedFunction => format!("print {}()", topic.name),
            Kind::RefusedPlugin => format!("print 1 | evaluate {}()", topic.name),
            _ => continue,
        };
        let error = last(&session, &query, &Control::default()).unwrap_err();
        assert_eq!(error.kind(), kqlite::error::ErrorKind::Unsupported, "{error}");
    }
}

#[test]
fn the_offered_kinds_and_charts_are_accepted() {
    let session = session();
    let run = |operator: String| {
        let query = format!("print t = now(), n = 1, s = 'a', d = dynamic([1]) | {operator}");
        let output = outputs(&session, &query, &Control::default()).expect(&query).remove(0);
        if let Some(render) = &output.render {
            kqlite::display::describe(&output.table, render).expect(&query);
        }
    };
    for (keyword, template) in [
        ("join", "join ? (print n = 1) on n"),
        ("lookup", "lookup ? (print n = 1) on n"),
        ("make-series", "make-series ? count() on n step 1"),
        ("mv-expand", "mv-expand ? d"),
        ("parse", "parse ? s with x"),
        ("parse-where", "parse-where ? s with x"),
        ("render", "project t, n | render columnchart with (?)"),
        ("search", "search ? 'a'"),
        ("union", "union ? (print n = 1)"),
    ] {
        let specs = if keyword == "render" { &grammar::RENDER } else { grammar::leading_properties(keyword) };
        for grammar::PropertySpec { name, values, .. } in specs {
            values.words().iter().for_each(|value| run(template.replace('?', &format!("{name}={value}"))));
        }
    }
    grammar::CHARTS.iter().for_each(|chart| run(format!("project t, n | render {chart}")));
}
