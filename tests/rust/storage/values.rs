//! Every value and name comes back as it went in: from memory, from extents and from rows.

use kqlite::storage::{Notes, StoredFunction};
use kqlite::types::{Datetime, Decimal, Dynamic, Guid, Timespan};

use super::*;

/// The table `Extremes` of the format 1 fixture. It must not change.
fn extremes() -> Table {
    fn column(ty: Type, values: &[impl AsValue]) -> Column {
        let cells = values.iter().map(AsValue::as_value).chain(std::iter::repeat(Value::Null));
        Column::from_values(ty, cells.take(10))
    }
    let decimals =
        ["9999999999999999999999999999999999", "-1e6144", "1e-6176", "0.1", "0"].map(Decimal::parse);
    let typed = [
        Value::Datetime(Datetime::MIN),
        Value::Timespan(Timespan(i64::MIN)),
        Value::Timespan(Timespan(i64::MAX)),
        Value::Guid(Guid::max()),
        Value::Decimal(2.into()),
        Value::Real(f64::NAN),
        Value::Real(f64::NEG_INFINITY),
        Value::Real(2.0),
        Value::Real(1e300),
        Value::Long(i64::MIN),
        Value::Null,
        Value::String("2024-01-01T00:00:00.0000000Z"),
    ];
    let dynamics = [
        Dynamic::array(typed),
        Dynamic::new(Datetime::MAX),
        Dynamic::bag([("$kql:datetime", "2024-01-01")]),
        Dynamic::bag([("$kql:$kql:", Dynamic::datetimes(&[1, 2])), ("\"\n", Dynamic::reals(&[f64::NAN]))]),
        Dynamic::new("[1]"),
        Dynamic::new(""),
        Dynamic::new(true),
        Dynamic::new(7i64),
        Dynamic::parse_json("[{}, []]").unwrap(),
    ];
    let reals = [f64::MIN, f64::MAX, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 5e-324, 2.0, 0.1, 9.3e18];
    table(vec![
        ("b", column(Type::Bool, &[true, false])),
        ("i", column(Type::Int, &[i32::MIN, i32::MAX])),
        ("l", column(Type::Long, &[i64::MIN, i64::MAX, 0])),
        ("r", column(Type::Real, &reals)),
        ("m", column(Type::Decimal, &decimals)),
        ("d", column(Type::Datetime, &[Datetime::MIN, Datetime::MAX, Datetime(1)])),
        ("t", column(Type::Timespan, &[Timespan(i64::MIN), Timespan(i64::MAX)])),
        ("g", column(Type::Guid, &[Guid::nil(), Guid::max()])),
        ("s", column(Type::String, &["", "a\0b", "007", "NaN", "'\"\n", "é😀", "", "1e5", ""])),
        ("S", column(Type::String, &["x", "x", "", "x", "y", "x"])),
        ("y", column(Type::Dynamic, &dynamics)),
    ])
}

fn greeting() -> StoredFunction {
    let notes = Notes { folder: "demo".into(), docstring: "Greets.".into() };
    StoredFunction::new("(name:string)", "{ strcat('hello ', name) }", notes, false)
}

#[test]
fn extremes_survive_memory_extents_and_rows() {
    everywhere(|database| {
        put(database, "T", &extremes());
        assert_same(&read(database, "T"), &extremes());
    });
    let file = File::new();
    put(&file.open(), "T", &extremes());
    for (change, expected_extents) in [("SELECT 1", 3), ("VACUUM", 3), ("UPDATE T SET b = b", 0)] {
        file.sql(change);
        let database = file.open();
        assert_same(&read(&database, "T"), &extremes());
        assert_eq!(extents(&database, "T"), expected_extents, "{change}");
    }
}

#[test]
fn rows_are_plain_sql() {
    let file = File::new();
    put(&file.open(), "T", &extremes());
    let row: String = file.ask("SELECT json_array(b, i, d, g, s, S_2, json(y)) FROM T WHERE rowid = 2");
    let expected = r#"[0,2147483647,"9999-12-31T23:59:59.9999999Z","ffffffff-ffff-ffff-ffff-ffffffffffff","a\u0000b","x",{"$kql:datetime":"9999-12-31T23:59:59.9999999Z"}]"#;
    assert_eq!(row, expected);
    assert_eq!(file.ask::<i64>("SELECT count(*) FROM T WHERE y IS NULL OR json_valid(y)"), 10);
    assert_eq!(file.ask::<String>("PRAGMA integrity_check"), "ok");
    assert_eq!(file.ask::<i64>("PRAGMA user_version"), 1);
}

#[test]
fn negative_zero_reads_the_same_from_extents_and_rows() {
    let file = File::new();
    put(&file.open(), "T", &table(vec![("r", Column::from_values(Type::Real, [-0.0]))]));
    let from_extents = show(&file.open(), "T");
    file.sql("DELETE FROM __kqlite_manifests");
    assert_eq!(show(&file.open(), "T"), from_extents);
}

#[test]
fn a_value_too_deep_to_read_back_is_refused() {
    let nested = |depth| {
        let value = (0..depth).fold(Dynamic::new(1i64), |inner, _| Dynamic::array([inner]));
        table(vec![("y", Column::from_values(Type::Dynamic, [value]))])
    };
    let file = File::new();
    put(&file.open(), "T", &nested(200));
    assert!(append(&file.open(), "T", &nested(201)).unwrap_err().message().contains("nested"));
    file.sql("DELETE FROM __kqlite_manifests");
    assert_eq!(show(&file.open(), "T"), format!("y:dynamic | {}1{}", "[".repeat(200), "]".repeat(200)));
}

#[test]
fn odd_names_survive() {
    let names = [
        "Logs",
        "logs",
        "logs_2",
        "sqlite_x",
        "sqlite",
        "SQLite",
        "__kqlite_tables",
        "__kqlite_staging",
        "__adxlite_columns",
        "rowid",
        "_rowid_",
        "oid",
        "a\"b'c",
        "x; DROP TABLE Logs",
        "a\0b",
        "é É",
        "select",
    ];
    let wide = table(
        names.iter().zip(0i64..).map(|(name, n)| (*name, Column::from_values(Type::Long, [n, -n]))).collect(),
    );
    let file = File::new();
    let database = file.open();
    database
        .write(&tiny(), |transaction| {
            names
                .iter()
                .zip(0..)
                .try_for_each(|(name, n)| transaction.replace(name, &numbers(n..n + 1)).map(drop))?;
            transaction.replace("Wide", &wide)
        })
        .unwrap();
    for change in ["SELECT 1", "DELETE FROM __kqlite_manifests"] {
        file.sql(change);
        assert_eq!(now(&database).table_names().unwrap().len(), names.len() + 1);
        assert_same(&read(&database, "Wide"), &wide);
        names.iter().zip(0..).for_each(|(name, n)| assert_eq!(longs(&read(&database, name)), [n]));
    }
}

#[test]
fn a_table_holds_two_thousand_columns() {
    let names: Vec<String> = (0..2001).map(|index| format!("c{index}")).collect();
    let wide = |count| {
        table(
            names[..count].iter().map(|name| (&**name, Column::from_values(Type::String, [name]))).collect(),
        )
    };
    let file = File::new();
    let database = file.open();
    put(&database, "T", &wide(2000));
    assert_same(&read(&file.open(), "T"), &wide(2000));
    file.sql("DELETE FROM __kqlite_manifests");
    assert_same(&read(&database, "T"), &wide(2000));
    let refusal = database.write(&tiny(), |transaction| transaction.replace("U", &wide(2001))).unwrap_err();
    assert!(refusal.message().contains("at most 2000 columns"));
}

#[test]
fn a_file_of_format_1_opens_and_takes_more_rows() {
    let file = File::new();
    std::fs::write(file.path(), include_bytes!("../../fixtures/format-1.db")).unwrap();
    let database = file.open();
    assert_eq!(now(&database).table_names().unwrap(), ["Extremes", "extremes"]);
    assert_same(&read(&database, "Extremes"), &extremes());
    assert_eq!(now(&database).function("greet").unwrap(), Some(greeting()));
    assert_eq!(now(&database).table_notes("extremes").unwrap(), greeting().notes);
    append(&database, "extremes", &numbers(3..5)).unwrap();
    file.sql("INSERT INTO extremes_2 VALUES (5); UPDATE Extremes SET b = b");
    assert_eq!(longs(&read(&database, "extremes")), [0, 1, 2, 3, 4, 5]);
    assert_same(&read(&database, "Extremes"), &extremes());
}

#[test]
fn the_first_release_s_extents_are_read_and_then_rewritten_by_an_append() {
    let file = File::new();
    std::fs::write(file.path(), include_bytes!("../../fixtures/format-1.db")).unwrap();
    let old_blobs = "SELECT count(*) FROM __kqlite_blobs JOIN __kqlite_tables AS owner ON owner.id = table_id \
                     WHERE name = 'Extremes' AND substr(data, 1, 1) = x'01'";
    // With the rows gone behind the triggers' back, only the extents can give the values.
    let connection = file.connect();
    connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false).unwrap();
    connection.execute("DELETE FROM Extremes", []).unwrap();
    assert_same(&read(&file.open(), "Extremes"), &extremes());
    assert!(file.ask::<i64>(old_blobs) > 0);
    append(&file.open(), "Extremes", &Table::new(extremes().schema, Vec::new())).unwrap();
    assert_eq!(file.ask::<i64>(old_blobs), 0);
    assert_same(&read(&file.open(), "Extremes"), &extremes());
}
