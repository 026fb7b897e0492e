//! Compares joins, groupings and sorts of random tables with SQLite's, where the two languages agree.

use fastrand::Rng;
use kqlite::parser::ast::StoreMode;
use kqlite::runtime::{BATCH_ROWS, Control};
use kqlite::session::Session;
use kqlite::types::{Scalar, Schema, Table, Type, Value};
use rusqlite::Connection;
use rusqlite::types::Value as Sql;

use crate::generator::seeds;
use crate::support::{last, session};

/// The same tables in both engines.
struct Engines {
    ours: Session,
    sqlite: Connection,
    control: Control,
}

fn to_sql(value: Value) -> Sql {
    match value {
        Value::Null => Sql::Null,
        Value::Long(long) => Sql::Integer(long),
        Value::Real(real) => Sql::Real(real),
        other => Sql::Text(other.as_str().into()),
    }
}

impl Engines {
    fn new(control: Control) -> Engines {
        Engines { ours: session(), sqlite: Connection::open_in_memory().unwrap(), control }
    }

    /// `id` is unique, `k` and `s` repeat, `w` spans all longs, and sums of `r` are exact.
    fn add(&mut self, name: &str, rows: usize, keys: i64, random: &mut Rng) {
        let texts = ["", "a", "A", "a ", "ab", "é", "😀", "\u{ffff}", "long prefix 1", "long prefix 2"];
        let wide = [i64::MIN, i64::MAX, -1, 0, 1 << 32, random.i64(..)];
        let row = |id: i64| {
            let mut or_null = |value: Value| Scalar::new(value.ty(), (random.u8(..6) > 0).then_some(value));
            let mut random = Rng::with_seed(id.cast_unsigned() ^ wide[5].cast_unsigned());
            vec![
                Scalar::of(id),
                or_null(Value::Long(random.i64(-1..keys))),
                Scalar::of(texts[random.usize(..texts.len())]),
                or_null(Value::Long(wide[random.usize(..wide.len())])),
                or_null(Value::Real(f64::from(random.i8(-8..8)) / 4.0)),
            ]
        };
        let rows: Vec<_> = (0..rows as i64).map(row).collect();
        let (long, text) = (Type::Long, Type::String);
        let schema = Schema::of(&[("id", long), ("k", long), ("s", text), ("w", long), ("r", Type::Real)]);
        let table = Table::from_rows(schema, &rows);
        self.ours
            .ingest(
                name,
                std::sync::Arc::new(table.clone()),
                false,
                StoreMode::Set,
                kqlite::session::Request { control: &self.control, environment: None },
            )
            .unwrap();

        self.sqlite.execute_batch(&format!("BEGIN; CREATE TABLE {name}(id, k, s, w, r)")).unwrap();
        let mut insert = self.sqlite.prepare(&format!("INSERT INTO {name} VALUES (?, ?, ?, ?, ?)")).unwrap();
        for row in table.rows() {
            insert.execute(rusqlite::params_from_iter(row.into_iter().map(to_sql))).unwrap();
        }
        self.sqlite.execute_batch(&format!("CREATE INDEX {name}_k ON {name}(k); COMMIT")).unwrap();
    }

    fn compare(&mut self, kql: &str, sql: &str, seed: u64) {
        let table = last(&self.ours, kql, &self.control).unwrap_or_else(|error| panic!("{error}"));
        let ours: Vec<Vec<Sql>> = table.rows().map(|row| row.into_iter().map(to_sql).collect()).collect();
        let mut statement = self.sqlite.prepare(sql).unwrap();
        let width = statement.column_count();
        let theirs = statement.query_map([], |row| (0..width).map(|index| row.get(index)).collect());
        let theirs: Vec<Vec<Sql>> = theirs.unwrap().map(Result::unwrap).collect();
        let difference = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs);
        assert_eq!((difference, ours.len()), (None, theirs.len()), "seed {seed}\n{kql}\n{sql}");
    }

    /// Every kind of join of `L` and `R`. `shown` is KQL and SQL for what to make of the ids `a` and `b`.
    fn compare_joins(&mut self, keys: &[&str], shown: [&str; 2], seed: u64) {
        // Null keys match in KQL, as with SQL's `IS`.
        let on = keys.iter().map(|key| format!("L.{key} IS R.{key}")).collect::<Vec<_>>().join(" AND ");
        let keys = keys.join(", ");
        let join = |how: &str| format!("SELECT L.id a, R.id b FROM L {how} JOIN R ON {on}");
        let left =
            |test: &str| format!("SELECT id a, NULL b FROM L WHERE {test} (SELECT 1 FROM R WHERE {on})");
        let right =
            |test: &str| format!("SELECT NULL a, id b FROM R WHERE {test} (SELECT 1 FROM L WHERE {on})");
        let both = "a = id, b = id1";
        let (only_left, only_right) = ("a = id, b = long(null)", "a = long(null), b = id");
        let firsts = format!("{} WHERE L.id IN (SELECT min(id) FROM L GROUP BY {keys})", join(""));
        for (operator, ids, sql) in [
            ("join kind=inner", both, join("")),
            ("join kind=innerunique", both, firsts),
            ("join kind=leftouter", both, join("LEFT")),
            ("join kind=rightouter", both, join("RIGHT")),
            ("join kind=fullouter", both, join("FULL")),
            ("lookup kind=inner", both, join("")),
            ("lookup kind=leftouter", both, join("LEFT")),
            ("join kind=leftsemi", only_left, left("EXISTS")),
            ("join kind=leftanti", only_left, left("NOT EXISTS")),
            ("join kind=rightsemi", only_right, right("EXISTS")),
            ("join kind=rightanti", only_right, right("NOT EXISTS")),
        ] {
            let kql = format!("L | {operator} R on {keys} | project {ids} | {}", shown[0]);
            self.compare(&kql, &shown[1].replace('?', &sql), seed);
        }
    }
}

fn with_random_tables(compare: impl Fn(&mut Engines, &mut Rng, u64)) {
    for seed in seeds(12) {
        let random = &mut Rng::with_seed(seed);
        let batch_rows = [3, 50, BATCH_ROWS][random.usize(..3)];
        let mut engines = Engines::new(Control::new(batch_rows, random.usize(1..4)));
        let keys = [2, 10, 1000][random.usize(..3)];
        engines.add("L", [0, 1, 40, 300][random.usize(..4)], keys, random);
        engines.add("R", random.usize(..30), keys, random);
        compare(&mut engines, random, seed);
    }
}

fn some_columns(random: &mut Rng) -> Vec<&'static str> {
    let mut columns = vec!["k", "s", "w", "r"];
    random.shuffle(&mut columns);
    columns.truncate(random.usize(1..=4));
    columns
}

#[test]
fn joins_agree() {
    with_random_tables(|engines, random, seed| {
        let mut keys = some_columns(random);
        keys.truncate(2);
        engines.compare_joins(&keys, ["sort by a asc, b asc", "? ORDER BY a, b"], seed);
    });
}

#[test]
fn joins_that_swap_their_sides_agree() {
    let (mut engines, random) = (Engines::new(Control::default()), &mut Rng::with_seed(0));
    engines.add("L", 8, 3, random);
    engines.add("R", BATCH_ROWS + 100, 20, random);
    let digest = [
        "summarize count(), countif(isnull(b)), sum(coalesce(b, 0)) by a | sort by a asc",
        "SELECT a, count(*), sum(b IS NULL), sum(coalesce(b, 0)) FROM (?) GROUP BY a ORDER BY a",
    ];
    engines.compare_joins(&["k"], digest, 0);
}

#[test]
fn groupings_agree() {
    with_random_tables(|engines, random, seed| {
        let columns = some_columns(random);
        let (keys, order) = (columns.join(", "), columns.join(" asc, ") + " asc");
        engines.compare(
            &format!(
                "L | summarize n = count(), countif(r > 0), sum(id), avg(id), min(w), max(w), min(r), \
                 top = max(s), dcount(w), dcount(s), sumif(r, isnotnull(r)) by {keys} | sort by {order}"
            ),
            &format!(
                "SELECT {keys}, count(*), count(*) FILTER (WHERE r > 0), sum(id), avg(id), min(w), max(w), \
                 min(r), max(s), count(DISTINCT w), count(DISTINCT s), total(r) \
                 FROM L GROUP BY {keys} ORDER BY {order}"
            ),
            seed,
        );
        engines.compare(
            &format!("L | summarize arg_max(id, last = s) by {keys} | project id, last | sort by id asc"),
            &format!("SELECT max(id), s FROM L GROUP BY {keys} ORDER BY 1"),
            seed,
        );
        engines.compare(
            &format!("L | union R | distinct {keys} | sort by {order}"),
            &format!("SELECT {keys} FROM L UNION SELECT {keys} FROM R ORDER BY {order}"),
            seed,
        );
    });
}

#[test]
fn sorts_agree() {
    with_random_tables(|engines, random, seed| {
        let key = |column| {
            let (direction, nulls) =
                (["asc", "desc"][random.usize(..2)], ["first", "last"][random.usize(..2)]);
            format!("{column} {direction} nulls {nulls}")
        };
        let keys: Vec<String> = some_columns(&mut Rng::with_seed(!seed)).into_iter().map(key).collect();
        let (all, first, count) = (keys.join(", "), &keys[0], random.usize(..8));
        // Ties keep their input order.
        engines.compare(&format!("L | sort by {all}"), &format!("SELECT * FROM L ORDER BY {all}, id"), seed);
        engines.compare(
            &format!("L | sort by {all} | take {count}"),
            &format!("SELECT * FROM L ORDER BY {all}, id LIMIT {count}"),
            seed,
        );
        engines.compare(
            &format!("L | top {count} by {first}"),
            &format!("SELECT * FROM L ORDER BY {first}, id LIMIT {count}"),
            seed,
        );
    });
}
