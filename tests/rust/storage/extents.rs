//! What makes stored tables fast: pruning, shared dictionaries and the merging of small appends.

use std::sync::Arc;

use kqlite::types::{Datetime, Guid, Layout};

use kqlite::types::Dynamic;

use super::*;

fn texts(values: impl Iterator<Item = String>) -> Table {
    table(vec![("s", Column::from_values(Type::String, values))])
}

/// For each extent, the size of its dictionary if it has one. All of them must be the same `Arc`.
fn dictionary_sizes(table: &Table) -> Vec<Option<usize>> {
    let mut shared = None;
    let size = |batch: &Batch| {
        let column = &batch.columns()[0];
        matches!(column.layout(), Layout::Coded { distinct: true, .. }).then(|| {
            assert!(Arc::ptr_eq(shared.get_or_insert(column.values().clone()), column.values()));
            column.values().len()
        })
    };
    table.batches.iter().map(size).collect()
}

#[test]
fn bounds_skip_extents_and_never_a_matching_row() {
    use Comparison::*;
    let sorted = [
        Column::from_values(Type::Long, -8i64..8),
        Column::from_values(Type::Int, -8..8),
        Column::from_values(Type::Real, (-8..8).map(|n| if n == 1 { f64::NAN } else { f64::from(n) / 3.0 })),
        Column::from_values(Type::Datetime, (0..16).map(|n| (n != 5).then_some(Datetime(n)))),
        Column::from_values(Type::Guid, (0..16).map(|n| Guid::from_u128(n << 124))),
        Column::from_values(
            Type::String,
            "a ab abc b ba c common-prefix-1 common-prefix-2 d e f g h z é 😀".split(' '),
        ),
    ];
    everywhere(|database| {
        for column in &sorted {
            put(database, "T", &table(vec![("x", column.clone())]));
            let source = now(database).table("T").unwrap().unwrap();
            for value in column.iter().filter(|value| value.compare(*value).is_some()) {
                for comparison in [Less, LessOrEqual, Equal, GreaterOrEqual, Greater] {
                    let (predicates, control) = (vec![bound(0, comparison, value)], tiny());
                    let found = scan(&*source, &Demand { predicates, ..Demand::of(vec![true]) }, &control);
                    let passes =
                        |cell: &Value| cell.compare(value).is_some_and(|order| comparison.holds(order));
                    assert_eq!(found.cells(0).filter(passes).count(), column.iter().filter(passes).count());
                    assert!(comparison != Equal || control.rows_read() == 4, "{value}");
                }
            }
        }
    });
}

#[test]
fn only_what_is_demanded_is_read() {
    everywhere(|database| {
        let column = Column::from_values(Type::Long, 0i64..20);
        put(database, "T", &table(vec![("a", column.clone()), ("b", column)]));
        let (source, control) = (now(database).table("T").unwrap().unwrap(), tiny());
        let found = scan(&*source, &Demand { limit: Some(6), ..Demand::of(vec![true, false]) }, &control);
        assert_eq!((longs(&found), control.rows_read()), (vec![0, 1, 2, 3, 4, 5], 6));
        assert!(found.cells(1).all(Value::is_null));
    });
}

#[test]
fn repeating_strings_share_one_dictionary_and_messages_get_none() {
    let control = Control::new(1000, 2);
    let mut random = fastrand::Rng::with_seed(1);
    let sessions = texts((0..12_000).map(|_| format!("a-session-identifier-{}", random.u32(..8000))));
    let cycling = texts((0..6000).map(|n| format!("user{}", n % 3000)));
    let messages = texts((0..3000).map(|n| format!("a message that never comes again: {n}")));
    everywhere(|database| {
        for (rows, is_coded) in [(&sessions, true), (&cycling, true), (&messages, false)] {
            database.write(&control, |transaction| transaction.replace("T", rows)).unwrap();
            let stored = read(database, "T");
            assert!(stored.cells(0).eq(rows.cells(0)));
            assert!(dictionary_sizes(&stored).iter().all(|size| size.is_some() == is_coded));
        }
    });
}

#[test]
fn small_appends_end_up_like_one_large_write() {
    let control = Control::new(100, 2);
    let name = |n: usize| format!("host{}", n % (3 + n / 40));
    everywhere(|database| {
        put(database, "T", &texts(std::iter::empty()));
        database
            .write(&control, |transaction| {
                (0..150).try_for_each(|n| {
                    transaction.append("T", &texts((3 * n..3 * n + 3).map(name)), false).map(drop)
                })
            })
            .unwrap();
        let stored = read(database, "T");
        assert_same(&stored, &texts((0..450).map(name)));
        assert!(stored.batches.len() <= 7, "{} extents", stored.batches.len());
        assert!(dictionary_sizes(&stored)[..4].iter().all(Option::is_some));
    });
}

#[test]
fn merged_and_replaced_extents_leave_no_blobs_behind() {
    let file = File::new();
    let database = file.open();
    put(&database, "T", &numbers(0..40));
    put(&database, "T", &numbers(0..1));
    (1..8).for_each(|n| assert_eq!(append(&database, "T", &numbers(n..n + 1)).unwrap(), 1));
    assert_eq!(longs(&read(&file.open(), "T")), Vec::from_iter(0..8));
    // Each of the two extents has its column, and the ingestion times of the appends that made it.
    assert_eq!(file.ask::<i64>("SELECT count(*) FROM __kqlite_blobs"), 4);
    database.write(&tiny(), |transaction| transaction.drop_table("T")).unwrap();
    assert_eq!(file.ask::<i64>("SELECT count(*) FROM __kqlite_blobs"), 0);
}

#[test]
fn a_table_can_be_written_from_itself() {
    let double = |database: &Database, from: &str| {
        let source = |database: &Snapshot| database.table(from).map(Option::unwrap);
        database
            .write(&tiny(), |transaction| transaction.append("T", &*source(transaction)?, false))
            .unwrap();
        database.write(&tiny(), |transaction| transaction.replace("T", &*source(transaction)?)).unwrap();
        assert_eq!(longs(&read(database, "T")), Vec::from_iter((0..70).chain(0..70)));
    };
    everywhere(|database| {
        put(database, "T", &numbers(0..70));
        double(database, "T");
    });
    for (change, from) in [("UPDATE T SET n = n", "T"), ("CREATE VIEW V AS SELECT * FROM T", "V")] {
        let file = File::new();
        put(&file.open(), "T", &numbers(0..70));
        file.sql(change);
        double(&file.open(), from);
        assert_eq!(file.ask::<i64>("SELECT count(*) FROM T"), 140);
    }
}

#[test]
fn damaged_blobs_fall_back_to_the_rows() {
    let rows = table(vec![
        ("n", Column::from_values(Type::Long, 0i64..11)),
        ("s", Column::from_values(Type::String, (0..11).map(|n| ["a", "b"][n % 2]))),
    ]);
    for damage in [
        "UPDATE __kqlite_blobs SET data = CAST(substr(data, 1, length(data) - 1) || x'7f' AS BLOB) WHERE id % 2",
        "UPDATE __kqlite_blobs SET data = CAST(x'63' || substr(data, 2) AS BLOB)",
        "UPDATE __kqlite_blobs SET data = (SELECT data FROM __kqlite_blobs WHERE id = 1)",
        "UPDATE __kqlite_blobs SET data = 5",
        "DELETE FROM __kqlite_blobs WHERE id = (SELECT max(id) FROM __kqlite_blobs)",
        "DROP TABLE __kqlite_blobs",
        "UPDATE __kqlite_manifests SET data = substr(data, 1, 30)",
        "DROP TABLE __kqlite_manifests",
    ] {
        let file = File::new();
        put(&file.open(), "T", &rows);
        file.sql(damage);
        let database = file.open();
        assert_same(&read(&database, "T"), &rows);
        append(&database, "T", &rows).unwrap();
        let twice = Table::new(rows.schema.clone(), [&*rows.batches, &rows.batches].concat());
        assert_same(&read(&file.open(), "T"), &twice);
    }
}

#[test]
fn a_scan_leaves_out_the_rows_that_lack_a_term() {
    let texts =
        (0..400).map(|row| format!("event {} on host{row}", if row == 123 { "Rare" } else { "usual" }));
    let texts = Column::from_values(Type::String, texts);
    let bags = Column::from_values(Type::Dynamic, texts.iter().map(|text| Dynamic::bag([("key", text)])));
    everywhere(|database| {
        put(database, "T", &table(vec![("text", texts.clone()), ("bag", bags.clone())]));
        let source = now(database).table("T").unwrap().unwrap();
        let rows_left = |column, test| {
            let predicates = vec![Predicate { column, path: [].into(), test }];
            let (demand, control) = (Demand { predicates, ..Demand::everything(source.schema()) }, tiny());
            source
                .scan(&demand, &control)
                .unwrap()
                .collect(&control)
                .unwrap()
                .iter()
                .map(Batch::rows)
                .sum::<usize>()
        };
        let has = |text: &str| Test::has_any(&[text.into()]).unwrap();
        // An extent has four rows, and a few pass by chance.
        assert!((4..40).contains(&rows_left(0, has("rare"))));
        assert!(
            (4..40).contains(&rows_left(0, Test::Compare(Comparison::Equal, Scalar::of(texts.get(123)))))
        );
        assert_eq!((rows_left(1, has("rare")), rows_left(1, has("event"))), (1, 400));
    });
}
