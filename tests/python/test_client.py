"""Clients: parameters, errors, files, threads, forks and Ctrl-C."""

import contextlib
import datetime as dt
import os
import pickle
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest

import kqlite
from kqlite import AdxLiteClient, AdxPandasClient, Client, KqlError, SchemaError, TableNotFoundError

ENDLESS = "range n from 1 to 1000000000000 step 1 | where n % 7 == 9 | count"


@pytest.mark.parametrize(
    ("kql_type", "value"),
    [
        ("string", "' | take 0; .drop table T //\\"),
        ("bool", True),
        ("int", 3),
        ("long", -(2**63)),
        ("real", 0.1),
        ("real", 2),
        ("decimal", Decimal("0.1")),
        ("datetime", dt.datetime(2024, 3, 7, 1, 2, 3, 4)),
        ("timespan", dt.timedelta(minutes=-5)),
        ("guid", uuid4()),
        ("dynamic", {"ids": [1, "a", None]}),
        ("dynamic", None),
    ],
    ids=lambda value: value if str(value).isalpha() else "",
)
def test_parameters_are_values(kql_type, value):
    result = Client().execute(f"declare query_parameters(p: {kql_type}); print p = p", {"p": value})
    assert result.schema == {"p": kql_type}
    assert result.to_pandas().p.tolist() == [value]


@pytest.mark.parametrize("params", [{}, {"wanted": "many"}, {"wanted": 1.5}, {"wanted": object()}])
def test_a_missing_or_unfit_parameter_is_named(params):
    with pytest.raises(KqlError, match="`wanted`"):
        Client().query("declare query_parameters(wanted: long); print wanted", params)


@pytest.mark.parametrize("kql_type", ["datetime", "timespan"])
@pytest.mark.parametrize("number", [0, 1_700_000_000, 3600.0, Decimal(5), np.int64(5), True])
def test_a_number_is_no_time(kql_type, number):
    kql = f"declare query_parameters(since: {kql_type}); print since"
    for run in (Client().query, AdxPandasClient().query, kqlite.Wrap(pd.DataFrame()).execute):
        with pytest.raises(KqlError, match=f"`since` must be a {kql_type}"):
            run(kql, {"since": number})


@pytest.mark.parametrize(
    ("kql_type", "value"),
    [
        ("long", pd.Timestamp("2024-03-07")),
        ("real", pd.Timedelta("1h")),
        ("datetime", pd.Timedelta("1h")),
        ("timespan", pd.Timestamp("2024-03-07")),
    ],
)
def test_a_time_is_not_read_as_its_ticks(kql_type, value):
    with pytest.raises(KqlError, match=f"`p` must be a {kql_type}"):
        Client().query(f"declare query_parameters(p: {kql_type}); print p", {"p": value})


def test_a_time_may_be_text_or_null():
    kql = "declare query_parameters(t: datetime, d: timespan, n: datetime); print x = t + d, y = isnull(n)"
    found = Client().query(kql, {"t": "2024-03-07T09:00Z", "d": "90s", "n": None})
    assert found.iloc[0].tolist() == [pd.Timestamp("2024-03-07 09:01:30"), True]


def test_a_parameter_may_have_a_default():
    assert Client().query("declare query_parameters(n: long = 4); print n").iloc[0, 0] == 4


@pytest.mark.parametrize(
    ("kql", "expected"),
    [
        ("print (", kqlite.KqlParseError),
        ("cluster('a').database('b').T", kqlite.KqlUnsupportedError),
        ("Absent", kqlite.TableNotFoundError),
        ("print absent", kqlite.TranslationError),
        ("file('absent.csv')", kqlite.ExecutionError),
    ],
)
def test_each_kind_of_error_has_its_class(kql, expected):
    with pytest.raises(KqlError) as caught:
        Client().query(kql)
    assert type(caught.value) is expected


def test_an_error_says_where_and_survives_pickling(logs):
    with pytest.raises(KqlError) as caught:
        AdxPandasClient({"T": logs}).query("T\n| project User")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.line, error.column, error.hint) == (2, 11, "did you mean `user`?")
    assert str(error).startswith(f"{error.message}\n  |\n2 | | project User")


def test_wrong_arguments_are_refused(logs):
    with pytest.raises(ValueError, match="dialect"):
        Client(dialect="sql")
    with pytest.raises(ValueError, match="mode"):
        Client().ingest("T", logs, mode="add")
    with pytest.raises(TypeError, match="not Series"):
        Client().ingest("T", logs.user)
    with pytest.raises(TypeError, match="params"):
        Client().query("print 1", [1])
    for method in (Client().get_schema, Client().drop_table, AdxPandasClient().remove_table):
        with pytest.raises(TableNotFoundError, match="`Absent`"):
            method("Absent")


def test_the_dialect_follows_the_class():
    kql = "datatable(k: long, v: long) [1, 2] | join (print k = 1, v = 3) on k"
    for client in (Client(), AdxPandasClient(dialect="kusto")):
        assert list(client.query(kql)) == ["k", "v", "k1", "v1"]
    for client in (Client(dialect="adxlite"), AdxLiteClient(), AdxPandasClient()):
        assert list(client.query(kql)) == ["k", "v", "v_right"]


@pytest.mark.parametrize(
    ("kql", "kusto", "adxlite"),
    [
        ("T | join T on k | count", 3, 4),
        ("T | join kind=inner T on k | count", 5, 4),
        ("T | where isnull(s) | count", 0, 1),
        ("T | take 0 | summarize n = sum(k) | where n == 0 | count", 1, 0),
    ],
)
def test_the_dialects_answer_differently(kql, kusto, adxlite):
    tables = {"T": pd.DataFrame({"k": pd.array([1, 1, None]), "s": ["a", "", None]})}
    client = AdxPandasClient(tables, dialect="kusto")
    assert client.query(kql).Count[0] == kusto
    assert client.query(f'set dialect = "adxlite"; {kql}').Count[0] == adxlite
    assert AdxPandasClient(tables).query(kql).Count[0] == adxlite


def test_a_script_answers_with_its_last_result():
    client = Client()
    script = "print a = 1; print b = 2"
    assert [result.schema for result in client.execute_all(script)] == [{"a": "long"}, {"b": "long"}]
    assert list(client.query(script)) == ["b"]
    assert client.query("let kept = 3;").empty
    assert client.query("print kept").iloc[0, 0] == 3


def test_files_are_ingested_by_path(tmp_path):
    path = tmp_path / "it's.csv"
    path.write_text("at,n\n2024-03-07T08:00:00Z,1\n")
    client = Client()
    client.ingest("T", path)
    client.ingest("T", str(path), mode="append")
    assert client.get_schema("T") == {"at": "datetime", "n": "long"}
    assert client.query("T").n.tolist() == [1, 1]


def test_a_failed_ingestion_changes_nothing(tmp_path):
    with Client(tmp_path / "t.db") as client:
        client.ingest("T", pd.DataFrame({"n": [1]}))
        for mode in ("replace", "append"):
            with pytest.raises(SchemaError, match="column `n`"):
                client.ingest("T", pd.DataFrame({"n": pd.array([2**63], "UInt64")}), mode)
        assert client.query("T").n.tolist() == [1]


def test_a_read_only_client_cannot_write(tmp_path, logs):
    with Client(tmp_path / "t.db") as client:
        client.ingest("T", logs)
    with Client(tmp_path / "t.db", read_only=True) as client:
        with pytest.raises(KqlError, match=r"read.only"):
            client.drop_table("T")
        assert len(client.query("T")) == 4


def test_named_frames_can_be_added_and_removed(logs):
    client = AdxPandasClient({"B": logs})
    client.add_table("A", logs.head(1))
    assert client.list_tables() == ["A", "B"]
    assert len(client.query("union *")) == 5
    client.remove_table("B")
    with pytest.raises(TableNotFoundError):
        client.query("B")


def test_threads_share_a_client():
    client = Client()
    frame = pd.DataFrame({"n": range(70_000)})

    def work(number):
        client.ingest("T", pd.DataFrame({"n": [number]}), mode="append")
        assert number in client.query("T").n.tolist()
        return len(kqlite.Wrap(frame).where(f"n >= {number}").df)

    client.query(".create table T (n: long)")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(12))) == [70_000 - number for number in range(12)]
    assert sorted(client.query("T").n) == list(range(12))


def test_ctrl_c_stops_a_query_while_other_threads_run(run_python):
    said = run_python(f"""
        import signal, threading
        from kqlite import Client

        started = threading.Event()

        class Parameters(dict):
            def __missing__(self, name):
                started.set()
                return 1

        def press_ctrl_c():
            started.wait()
            signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=press_ctrl_c).start()
        client = Client()
        try:
            client.execute("declare query_parameters(p: long); {ENDLESS} | extend p", Parameters())
        except KeyboardInterrupt:
            print("stopped", len(client.execute("print 1")))
    """)
    assert said == "stopped 1\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_can_use_its_parents_clients(run_python):
    said = run_python("""
        import multiprocessing
        from kqlite import Client

        clients = [Client(), Client("other.db")]
        clients[1].execute(".open 'shared.db'")
        for client in clients:
            client.execute(".set T <| print n = 1")

        def count(index):
            kql = "T | union (range n from 1 to 200000 step 1) | where n % 2 == 1"
            return len(clients[index].execute(kql))

        before = count(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(before, *pool.map(count, [0, 1]), count(1))
    """)
    assert said.split() == ["100001"] * 4


def test_heavy_libraries_are_imported_only_when_needed(run_python):
    said = run_python("""
        import sys
        from kqlite import *
        Client().execute("print 1")
        print(sorted({"pandas", "numpy", "pyarrow", "IPython", "matplotlib"} & set(sys.modules)))
    """)
    assert said == "[]\n"


def test_ingest_takes_the_options_of_file(tmp_path):
    (tmp_path / "t.csv").write_text("Day,Version\n1/2/2025,1.10\n")
    client = Client()
    client.ingest("T", tmp_path / "t.csv", dayfirst=True, text=["Version"])
    assert client.query("T | project getmonth(Day), Version").values.tolist() == [[2, "1.10"]]
    with pytest.raises(TypeError, match="dayfirst"):
        client.ingest("T", pd.DataFrame({"a": [1]}), dayfirst=True)


def test_an_append_does_not_depend_on_what_its_own_values_suggest(tmp_path):
    (tmp_path / "1.csv").write_text("Id,N\n007,1\n")
    (tmp_path / "2.csv").write_text("Id,N\n12,\n")
    client = Client()
    client.ingest("T", tmp_path / "1.csv")
    client.ingest("T", tmp_path / "2.csv", mode="append")
    client.ingest("T", pd.DataFrame({"Id": [float("nan")], "N": [None]}), mode="append")
    assert client.query("T | summarize make_list(Id), sum(N), count()").values.tolist() == [
        [["007", "12", ""], 1, 3]
    ]


def test_parquet_keeps_its_index_and_its_partitions(tmp_path):
    frame = pd.DataFrame({"site": ["a b", "a b"], "year": 2025, "v": [1, 2], "month": pd.Period("2025-01")})
    frame.set_axis(pd.RangeIndex(10, 14, 2, name="id")).to_parquet(tmp_path / "t.parquet", row_group_size=1)
    frame.to_parquet(tmp_path / "parts", partition_cols=["site", "year"])
    client = Client()
    assert client.query(f"file(@'{tmp_path}/t.parquet') | project id, v").values.tolist() == [
        [10, 1],
        [12, 2],
    ]
    parts = client.query(f"file(@'{tmp_path}/parts/**/*.parquet') | project site, year, v")
    assert parts.values.tolist() == [["a b", 2025, 1], ["a b", 2025, 2]]
    with pytest.raises(SchemaError, match="`month` holds periods"):
        client.query(f"file(@'{tmp_path}/t.parquet')")


@pytest.mark.parametrize("put", [os.replace, shutil.copyfile])
def test_a_database_file_that_is_replaced_is_read_anew(tmp_path, put):
    with Client(tmp_path / "new.db") as other:
        other.ingest("T", pd.DataFrame({"n": [2]}))
    with Client(tmp_path / "open.db") as client:
        client.ingest("T", pd.DataFrame({"n": [1]}))
        assert client.query("T")["n"].tolist() == [1]
        put(tmp_path / "new.db", tmp_path / "open.db")
        client.query(".append T <| print n = 3")
        assert client.query("T")["n"].tolist() == [2, 3]
        os.remove(tmp_path / "open.db")
        with pytest.raises(KqlError, match="moved or deleted"):
            client.query("T")


def test_a_computed_column_is_named_when_it_stops_an_append(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "t.db")) as connection:
        connection.execute("CREATE TABLE T (a INTEGER, b INTEGER AS (a + 1))")
    with Client(tmp_path / "t.db") as client, pytest.raises(KqlError, match="computes column `b`"):
        client.query(".append T <| print a = 1")


@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_parquet_row_groups_are_skipped_only_where_no_row_can_pass(tmp_path, unit):
    times = pd.date_range("2025-01-01", periods=12, freq="h", unit=unit)
    frame = pd.DataFrame({"at": times, "n": pd.array([None, *range(-5, 6)], dtype="Int64")})
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=3)
    client = AdxPandasClient({"T": frame}, dialect="kusto")
    for operator in ["<", "<=", "==", ">=", ">"]:
        for column, value in [("n", -3), ("n", 0), ("n", 9), ("at", "datetime(2025-01-01 03:00)")]:
            steps = f"where {column} {operator} {value} | summarize make_list(at)"
            from_file = client.query(f"file(@'{tmp_path}/t.parquet') | {steps}")
            assert from_file.values.tolist() == client.query(f"T | {steps}").values.tolist(), steps


def test_a_part_of_a_dataframe_is_not_given_the_index_of_the_whole(tmp_path):
    frame = pd.DataFrame({"day": ["03-04-2026", "1,234"] * 2, "v": range(4)}).rename_axis("id")
    frame.to_parquet(tmp_path / "parts", partition_cols=["day"])
    parts = Client().query(f"file(@'{tmp_path}/parts/*/*.parquet') | sort by v asc")
    assert parts.to_dict("list") == {"v": [0, 1, 2, 3], "day": frame["day"].tolist()}


def test_an_export_is_packed_as_its_name_says(tmp_path):
    client, path = Client(), tmp_path / "t.csv.zst"
    client.query(f".export to csv @'{path}' <| print n = 7")
    assert path.read_bytes().startswith(b"\x28\xb5\x2f\xfd")
    assert client.query(f"file(@'{path}')")["n"].tolist() == [7]


@pytest.mark.parametrize("read", ["d", "d.a"])
def test_deep_json_is_pointed_at_however_little_is_read(read):
    text = """strcat('{"a":', strrep('[', 300 + i), strrep(']', 300 + i), '}')"""
    with pytest.raises(kqlite.ExecutionError, match=r"\^{10} filter such rows"):
        kqlite.Client().query(f"range i from 1 to 2 step 1 | extend d = parse_json({text}) | project {read}")


def test_ingesting_under_a_kept_name_makes_it_mean_the_table(tmp_path):
    frame, path = pd.DataFrame({"n": [1, 2]}), tmp_path / "n.csv"
    frame.to_csv(path, index=False)
    client, in_place = Client(), AdxPandasClient()
    for owner, store in [
        (client, lambda: client.ingest("T", frame)),
        (client, lambda: client.ingest("T", path)),
        (client, lambda: client.ingest("T", frame.head(0), "append")),
        (in_place, lambda: in_place.add_table("T", frame)),
    ]:
        owner.query("let T = print n = 0; let user = T;")
        store()
        assert owner.query("user").n.tolist() == [1, 2]


def test_a_kept_parameter_is_needed_only_by_queries_that_use_it():
    client = Client()
    client.query("declare query_parameters(least: long); let twice = 2 * least;", {"least": 1})
    assert client.query("print n = 1").n[0] == 1
    assert client.query("print n = twice", {"least": 4}).n[0] == 8
    with pytest.raises(KqlError, match="`least` has no value"):
        client.query("print twice")
    assert client.query(".show declarations").Name.tolist() == ["least", "twice"]
