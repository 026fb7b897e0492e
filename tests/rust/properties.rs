//! Random queries never fault, and their answers do not depend on how they are run or the table is kept.

use kqlite::error::{ErrorKind, Result};
use kqlite::runtime::{BATCH_ROWS, Control};
use kqlite::session::{Options, Session};
use kqlite::types::Table;

use crate::generator::{Generator, seeds};
use crate::support::{last, rows, session};

const QUERIES_PER_TABLE: usize = 25;
const MOST_ROWS: usize = 200;

/// One way to hold the table `T` and to run queries on it.
struct Way {
    name: &'static str,
    session: Session,
    batch_rows: usize,
    threads: usize,
}

impl Way {
    fn new(name: &'static str, session: Session, setup: &[&str], batch_rows: usize, threads: usize) -> Way {
        let mut way = Way { name, session, batch_rows, threads };
        for cell in setup.iter().chain(&["set query_now = datetime(2024-03-07);"]) {
            way.run(cell).unwrap_or_else(|error| panic!("{error}"));
        }
        way
    }

    fn run(&mut self, kql: &str) -> Result<Table> {
        last(&self.session, kql, &Control::new(self.batch_rows, self.threads))
    }
}

/// The first way that `table` and `expected` differ.
fn difference(table: &Table, expected: &Table) -> Option<String> {
    if table.schema != expected.schema || table.row_count() != expected.row_count() {
        let shape = |table: &Table| format!("{} rows of {:?}", table.row_count(), table.schema);
        return Some(format!("{}, not {}", shape(table), shape(expected)));
    }
    rows(table).iter().zip(rows(expected)).enumerate().find_map(|(number, (row, expected))| {
        let (index, name) = table.schema.names().enumerate().find(|(at, _)| row[at] != expected[at])?;
        Some(format!("`{name}` is {}, not {}, in row {number}: {row}", row[index], expected[index]))
    })
}

/// Grows a query an operator at a time, keeping those that the plainest way can answer.
fn grow(generator: &mut Generator, plain: &mut Way, faults: &mut Vec<String>) -> (String, Table) {
    let (mut query, mut answer) = ("T".to_owned(), plain.run("T").unwrap());
    for _ in 0..generator.random.usize(2..7) {
        let longer = format!("{query}\n| {}", generator.operator(&answer.schema));
        match plain.run(&longer) {
            Ok(table) if (1..=MOST_ROWS).contains(&table.row_count()) => (query, answer) = (longer, table),
            Ok(table) if table.row_count() == 0 => return (longer, table),
            Err(error) if matches!(error.kind(), ErrorKind::Internal) => {
                faults.push(format!("{longer}\n{error}"))
            }
            _ => {}
        }
    }
    (query, answer)
}

#[test]
fn answers_do_not_depend_on_how_a_query_runs() {
    let (mut faults, mut queries, mut operators) = (Vec::new(), 0, 0);
    for seed in seeds(4) {
        let (mut generator, folder) = (Generator::new(seed), tempfile::tempdir().unwrap());
        let data = generator.datatable(48);
        let (inline, stored) = (&*format!("let T = materialize({data});"), &*format!(".set T <| {data}"));
        let file = |name: &str| {
            Session::open(Options { path: Some(folder.path().join(name)), ..Options::default() }).unwrap()
        };
        let unoptimized = "set query_optimize = false;";
        let mut plain = Way::new("plainly", session(), &[unoptimized, inline], BATCH_ROWS, 1);
        let mut ways = [
            Way::new("optimized", session(), &[inline], BATCH_ROWS, 1),
            Way::new("a row at a time on three threads", session(), &[inline], 1, 3),
            Way::new("stored", session(), &[stored], BATCH_ROWS, 2),
            Way::new("stored in small extents, unoptimized", session(), &[unoptimized, stored], 20, 2),
            Way::new("from a file", file("extents.db"), &[stored], 16, 2),
            Way::new("from a file's rows", file("rows.db"), &[stored], 7, 1),
        ];
        // A write by another program leaves the extents stale.
        let outsider = rusqlite::Connection::open(folder.path().join("rows.db")).unwrap();
        outsider.execute("UPDATE T SET long = long", []).unwrap();

        for _ in 0..QUERIES_PER_TABLE {
            let (query, expected) = grow(&mut generator, &mut plain, &mut faults);
            (queries, operators) = (queries + 1, operators + query.matches("\n|").count());
            faults.extend(ways.iter_mut().find_map(|way| {
                let fault = match way.run(&query) {
                    Ok(table) => difference(&table, &expected)?,
                    Err(error) => error.to_string(),
                };
                Some(format!("seed {seed}, {}:\n{query}\n{fault}", way.name))
            }));
        }
    }
    assert!(faults.is_empty(), "{} of {queries} queries\n\n{}", faults.len(), faults.join("\n\n"));
    assert!(operators > 2 * queries, "only {operators} operators were accepted in {queries} queries");
}
