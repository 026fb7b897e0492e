"""One test for each functional requirement of the AdxLite specification that concerns behaviour."""

import base64
import contextlib
import datetime
import inspect
import math
import re
import sqlite3

import pandas as pd
import pytest
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal

import kqlite
from kqlite import (
    AdxLiteClient,
    AdxLiteError,
    AdxPandasClient,
    RenderResult,
    SchemaError,
    TableNotFoundError,
    TranslationError,
    Wrap,
)


@pytest.fixture(params=["memory", "file"])
def client(request, tmp_path, logs):
    with AdxLiteClient(":memory:" if request.param == "memory" else tmp_path / "test.db") as client:
        client.ingest("Logs", logs)
        yield client


def rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def column(frame):
    return [only for (only,) in rows(frame)]


def test_fr01_sqlite_based_local_file_database(tmp_path, logs):
    path = str(tmp_path / "analytics.db")
    with AdxLiteClient(path) as client:
        client.ingest("Logs", logs)
    with AdxLiteClient(path) as client:
        assert_frame_equal(client.query("Logs"), logs)
    with contextlib.closing(sqlite3.connect(path)) as plain:
        assert plain.execute("select sum(status) from Logs").fetchall() == [(1304,)]


def test_fr02_pandas_dataframe_ingestion_as_tables(client, logs):
    client.ingest_from_pandas("Copy", logs)
    assert client.list_tables() == ["Copy", "Logs"]
    assert list(client.get_schema("Copy").items()) == [
        ("at", "datetime"),
        ("user", "string"),
        ("status", "long"),
        ("seconds", "real"),
        ("cached", "bool"),
    ]
    assert column(client.query("Copy | count")) == [4]


def test_fr03_kql_query_support(client):
    answer = client.query("""
        Logs
        | where status < 500
        | extend ms = seconds * 1000
        | project user, ms
        | summarize total = sum(ms), n = count() by user
        | sort by total desc
    """)
    assert_frame_equal(answer, pd.DataFrame({"user": ["cy", "ann"], "total": [1000.0, 750.0], "n": [1, 2]}))


def test_fr04_append_command(client, logs):
    client.ingest("Errors", logs.head(0))
    assert_frame_equal(client.query(".append Errors <| Logs | where status >= 400"), pd.DataFrame())
    assert column(client.query("Errors | project status")) == [500, 404]
    with pytest.raises(SchemaError):
        client.query(".append Errors <| Logs | extend extra = 1")
    assert column(client.query("Errors | count")) == [2]


def test_fr05_simple_client_api(logs):
    with AdxLiteClient() as client:
        client.ingest("A", logs)
        client.ingest_from_pandas("A", logs, mode="append")
        assert len(client.query("A")) == len(client.execute("A")) == len(client.execute_all("A")[0]) == 8
        assert client.get_schema("A")["user"] == "string"
        client.drop_table("A")
        assert client.list_tables() == []
    with pytest.raises(AdxLiteError, match="closed"):
        client.list_tables()
    client.close()


def test_fr06_no_external_kusto_cluster_connections(client):
    assert list(inspect.signature(kqlite.Client).parameters) == [
        "database",
        "dialect",
        "read_only",
        "workspace",
        "now",
        "library",
    ]
    assert not [name for name in dir(kqlite) + dir(client) if re.search("cluster|auth|url", name.lower())]
    with pytest.raises(kqlite.KqlUnsupportedError, match="cluster"):
        client.query("cluster('elsewhere').database('db').Logs")


def test_fr07_no_join_or_union_across_databases(client):
    with pytest.raises(TableNotFoundError):
        client.query("Logs | join Absent on user")
    with pytest.raises(TableNotFoundError):
        client.query("union Logs, Absent")
    with pytest.raises(AdxLiteError, match="database"):
        client.query('Logs | union database("other").Logs')


def test_fr08_parse_operator(client):
    client.ingest("Lines", pd.DataFrame({"text": ["08:00 user=ann action=login", "9 user=bob action=quit"]}))
    answer = client.query('Lines | parse text with * "user=" user " action=" action')
    assert list(answer.columns) == ["text", "user", "action"]
    assert rows(answer[["user", "action"]]) == [["ann", "login"], ["bob", "quit"]]


def test_fr09_ago_and_now(client):
    before = datetime.datetime.now(datetime.timezone.utc).replace(tzinfo=None)
    [[now, yesterday]] = rows(client.query("Logs | take 1 | project now(), ago(1d)"))
    assert before <= now <= pd.Timestamp.now("UTC").tz_localize(None) + pd.Timedelta(microseconds=1)
    assert now - yesterday == pd.Timedelta(days=1)
    client.ingest("Times", pd.DataFrame({"at": [before - datetime.timedelta(hours=h) for h in (1, 48)]}))
    assert column(client.query("Times | where at > ago(1d) and at < now() | count")) == [1]


def test_fr10_matches_regex_is_a_partial_match(client):
    lines = pd.DataFrame({"Message": ["prefix error suffix", "fine", "err"]})
    client.ingest("Lines", lines)
    for engine in (client, AdxPandasClient({"Lines": lines})):
        assert column(engine.query('Lines | where Message matches regex "err.."')) == ["prefix error suffix"]


def test_fr11_extract(client):
    client.ingest("Lines", pd.DataFrame({"Message": ["in user=ann x", "nobody"]}))
    assert column(client.query(r'Lines | project extract("user=(\w+)", 1, Message)')) == ["ann", None]


def test_fr12_math_functions(client, logs):
    answer = client.query("Logs | project log(seconds), log10(status), pow(seconds, 3), sqrt(status)")
    for got, seconds, status in zip(rows(answer), logs.seconds, logs.status, strict=True):
        assert got == pytest.approx([math.log(seconds), math.log10(status), seconds**3, math.sqrt(status)])


def test_fr13_parse_json_and_dynamic(client):
    client.ingest("Events", pd.DataFrame({"payload": ['{"user": {"name": "ann"}, "tags": [1, 2]}']}))
    answer = client.query("""
        Events | project parse_json(payload).user, dynamic(payload).tags[1], dynamic([3]),
            extractjson("$.user.name", payload)
    """)
    assert rows(answer) == [[{"name": "ann"}, 2, [3], "ann"]]


def test_fr14_datetime_type(client, logs):
    assert_frame_equal(client.query("Logs | project at | sort by at asc"), logs[["at"]])
    buckets = client.query(
        "Logs | where at < datetime(2024-03-08) | summarize count() by bin(at, 1h) | sort by at asc"
    )
    assert rows(buckets) == [[pd.Timestamp("2024-03-07 08:00"), 2], [pd.Timestamp("2024-03-07 09:00"), 1]]
    helpers = client.query("""
        Logs | top 1 by at asc | project datetime_diff("hour", datetime(2024-03-08), at),
            format_datetime(at, "yyyy-MM-dd"), datetime_add("month", 1, at)
    """)
    assert rows(helpers) == [[16, "2024-03-07", pd.Timestamp("2024-04-07 08:00")]]


def test_fr15_empty_table_aggregation(client):
    client.ingest("Empty", pd.DataFrame({"value": pd.Series(dtype="int64")}))
    answer = client.query("Empty | summarize total = count(), sum_value = sum(value), avg(value)")
    assert rows(answer) == [[0, None, None]]
    assert client.query("Empty | summarize count() by value").empty


def test_fr19_let_statement(client):
    assert column(client.query("let x = 404; Logs | where status > x | project user")) == ["bob"]
    assert column(client.query("let hits = Logs | where cached == true; hits | count")) == [2]
    assert column(client.query("let a = 2; let b = a * 100; Logs | where status == b | count")) == [2]
    assert column(client.query("let status = 0; Logs | where status == 500 | count")) == [1]
    assert column(client.query("let twice = (x: int) { x * 2 }; print twice(4)")) == [8]
    with pytest.raises(TranslationError, match="undefined"):
        client.query("let x = 1; Logs | where status > undefined")
    with pytest.raises(TableNotFoundError):
        client.query("hits")


def test_fr20_union_operator(client):
    client.ingest("A", pd.DataFrame({"k": [1, 2], "a": ["x", "y"]}))
    client.ingest("B", pd.DataFrame({"b": [0.5], "k": [3]}))
    assert len(client.query("union A, A")) == 4
    outer = client.query("A | union B")
    assert list(outer.columns) == ["k", "a", "b"]
    assert rows(outer) == [[1, "x", None], [2, "y", None], [3, None, 0.5]]
    assert list(client.query("union kind=inner A, B").columns) == ["k"]
    sourced = client.query("union withsource=origin A, B")
    assert column(sourced.iloc[:, :1]) == sourced.origin.tolist() == ["A", "A", "B"]
    assert column(client.query("union A, B | where k > 1 | summarize sum(k)")) == [5]
    empty = client.query("union (A | take 0), (B | take 0)")
    assert (len(empty), list(empty.columns)) == (0, ["k", "a", "b"])


def test_fr21_join_operator(client):
    client.ingest("L", pd.DataFrame({"k": pd.array([1, 1, 2, None], "Int64"), "v": list("abcd")}))
    client.ingest("R", pd.DataFrame({"k": pd.array([1, 1, 3, None], "Int64"), "v": list("axyz")}))

    def joined(rest):
        return sorted(rows(client.query(f"L | join {rest}")), key=str)

    matches = [[1, "a", "a"], [1, "a", "x"], [1, "b", "a"], [1, "b", "x"]]
    left_only = [[2, "c", None], [None, "d", None]]
    right_only = [[3, None, "y"], [None, None, "z"]]
    assert list(client.query("L | join R on k").columns) == ["k", "v", "v_right"]
    assert joined("R on k") == joined("kind=innerunique R on k") == joined("kind=inner R on k") == matches
    assert joined("kind=leftouter R on k") == matches + left_only
    assert joined("kind=rightouter R on k") == matches + right_only
    assert joined("kind=fullouter R on k") == sorted(matches + left_only + right_only, key=str)
    assert joined("kind=leftanti R on k") == [[2, "c"], [None, "d"]]
    assert joined("kind=leftsemi R on k") == [[1, "a"], [1, "b"]]
    assert joined("kind=rightanti R on k") == [[3, "y"], [None, "z"]]
    assert joined("kind=rightsemi R on k") == [[1, "a"], [1, "x"]]
    assert joined("R on k, v") == [[1, "a"]]
    assert joined("(R | project id = k | distinct id) on $left.k == $right.id") == [[1, "a", 1], [1, "b", 1]]
    assert joined("kind=inner (R | where v == 'x') on k") == [[1, "a", "x"], [1, "b", "x"]]
    assert joined("kind=leftouter (R | take 0) on k") == [[1, "a", None], [1, "b", None], *left_only]


def test_fr22_wrap(logs):
    original = logs.copy()
    wrap = Wrap(logs)
    assert wrap.df is logs
    assert wrap._repr_html_() == logs._repr_html_()
    chained = wrap.where("status > 200").project("user", "status").take(1)
    assert isinstance(chained, Wrap)
    assert rows(chained.df) == [["bob", 500]]
    assert column(wrap.execute("self | where cached | project user").df) == ["ann", "cy"]
    assert column(wrap.extend("ms = seconds * 1000").top(1, "ms").project("ms").df) == [2000]
    assert rows(wrap.summarize("n = count()", by="user").sort(["n", "user asc"]).df) == [
        ["ann", 2],
        ["bob", 1],
        ["cy", 1],
    ]
    assert column(wrap.distinct("status").count().df) == [3]
    assert list(wrap.project_away("at", "s*").df.columns) == ["user", "cached"]
    assert isinstance(wrap.project("user", "status").render("barchart"), RenderResult)
    assert_frame_equal(logs, original)


def test_fr23_jupyter_magic_commands(shell, logs, run_python):
    shell.user_ns.update(logs=logs, teams=Wrap(pd.DataFrame({"user": ["bob"], "team": ["red"]})))
    shell.run_cell("result = %kql logs | where status > 200 | project user").raise_error()
    assert column(shell.user_ns["result"].df) == ["bob", "ann"]
    joined = shell.run_cell("%%kql\nlogs\n| join teams on user\n| project status, team").result
    assert rows(joined.df) == [[500, "red"]]
    assert isinstance(
        shell.run_cell("%kql logs | project at, status | render timechart").result, RenderResult
    )
    said = run_python("""
        import sys
        sys.modules["IPython"] = None
        from kqlite import Client
        try:
            import kqlite.magic
        except ImportError as error:
            print(error)
    """)
    assert 'needs IPython; install it with: pip install "kqlite[notebook]"' in said


def test_fr24_render_operator(logs, run_python):
    counts = "self | summarize count() by user"
    wrap = Wrap(logs)
    chart = wrap.execute(f"{counts} | render barchart")
    assert_frame_equal(chart.df, wrap.execute(counts).df)
    assert_frame_equal(AdxPandasClient({"self": logs}).query(f"{counts} | render barchart"), chart.df)
    assert base64.b64decode(re.search('base64,(.*?)"', chart._repr_html_())[1]).startswith(b"\x89PNG")
    for kind in ("timechart", "linechart", "barchart", "columnchart", "piechart", "areachart", "table"):
        assert isinstance(wrap.project("at", "status").render(kind).figure, Figure)
    titled = wrap.execute('self | render timechart with (xcolumn=at, ycolumns=status, title="My Chart")')
    assert titled.figure.get_suptitle() == "My Chart"
    said = run_python("""
        import sys
        sys.modules["matplotlib"] = None
        from kqlite import Client, Wrap
        chart = Wrap(Client().execute("print x = 'a', y = 1")).render("barchart")
        try:
            chart.figure
        except ImportError as error:
            print(error)
    """)
    assert 'needs matplotlib; install it with: pip install "kqlite[notebook]"' in said
