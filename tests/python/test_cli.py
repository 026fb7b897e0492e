"""The `kqlite` command, as the package installs it."""

import contextlib
import json
import os
import pty
import signal
import sqlite3
import subprocess
import sysconfig
from pathlib import Path

import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

KQLITE = Path(sysconfig.get_path("scripts")) / "kqlite"
PATIENCE = 60


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def kqlite(*arguments, stdin=b"", status=0):
    done = subprocess.run([KQLITE, *arguments], input=stdin, capture_output=True, timeout=PATIENCE)
    assert done.returncode == status, done.stderr
    return done.stdout.decode(), done.stderr.decode()


def rows(*arguments, **options):
    out, _ = kqlite("query", "--format", "json", *arguments, **options)
    return [table["rows"] for table in json.loads(out)["tables"]]


def test_json_has_one_table_per_query_and_no_receipts():
    script = (
        ".set-or-replace T <| print n = 1\n\nT;\nprint at = datetime(2024-03-07 08:20:30.5), r = real(nan)"
    )
    out, err = kqlite("query", "--format", "json", script)
    first, second = json.loads(out)["tables"]
    assert first == {"name": "PrimaryResult", "columns": [{"name": "n", "type": "long"}], "rows": [[1]]}
    assert (second["rows"], err) == ([["2024-03-07T08:20:30.5Z", "NaN"]], "")
    assert rows(".set-or-replace T <| print n = 1") == []


def test_csv_and_jsonl():
    script = ".set-or-replace T <| print n = 1, s = 'a,b'\n\nT;\nT | project n"
    assert kqlite("query", "--format", "csv", script)[0].splitlines() == ["n,s", '1,"a,b"', "", "n", "1"]
    lines = kqlite("query", "--format", "jsonl", script)[0].splitlines()
    assert [json.loads(line) for line in lines] == [{"n": 1, "s": "a,b"}, {"n": 1}]


def test_a_table_shows_every_row_unless_told_otherwise():
    assert "500" in kqlite("query", "range x from 2 to 500 step 2")[0]
    assert (
        "500" not in kqlite("query", "set display_rows = 3; range x from 2 to 500 step 2")[0].splitlines()[-2]
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_query_may_come_from_standard_input(encoding):
    assert rows("-", stdin="print 'é'".encode(encoding)) == [[["é"]]]


def test_an_error_goes_to_stderr_and_leaves_no_partial_json():
    out, err = kqlite("query", "--format", "json", "print 1;\nprint User = 1 | project user", status=1)
    assert out == ""
    assert "^^^^ did you mean `User`?" in err


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["query"],
        ["check"],
        ["kernel"],
        ["query", "--format", "xml", "T"],
        ["query", "--table", "logs.csv", "T"],
        ["query", "--table", "T=a.csv", "--table", "T=b.csv", "T"],
    ],
)
def test_wrong_usage_is_status_2(arguments):
    out, err = kqlite(*arguments, status=2)
    assert out == ""
    assert err != ""


def test_named_files_are_opened_only_when_used_and_never_stored():
    Path("a=b.csv").write_text("n\n1\n2\n")
    options = ["--db", "hunt.db", "--table", "Logs=a=b.csv", "--table", "Unused=missing.csv"]
    kqlite("query", *options, ".set-or-replace Total <| Logs | summarize sum(n)")
    assert rows("--db", "hunt.db", "Total") == [[[3]]]
    with contextlib.closing(sqlite3.connect("hunt.db")) as database:
        assert database.execute("select name from sqlite_schema where name = 'Logs'").fetchall() == []
    assert "missing.csv" in kqlite("query", *options, "Unused", status=1)[1]


def test_charts_are_saved():
    chart = "range x from 1 to 3 step 1 | extend y = x | render linechart"
    kqlite("query", "--chart", "out.png", f"{chart};\nprint 1;\n{chart}")
    pictures = {path.name: path.read_bytes()[:4] for path in Path().iterdir()}
    assert pictures == {"out.png": b"\x89PNG", "out-2.png": b"\x89PNG"}
    assert "render" in kqlite("query", "--chart", "none.png", "print 1", status=1)[1]


@pytest.mark.parametrize("output", ["table", "csv", "json", "jsonl"])
def test_a_closed_pipe_is_not_an_error_and_the_script_still_finishes(output):
    script = "range x from 1 to 50000 step 1;\n.set-or-replace Done <| print 1"
    command = [KQLITE, "query", "--db", "t.db", "--format", output, script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(PATIENCE)) == (b"", 0)
    assert rows("--db", "t.db", "Done") == [[[1]]]


@contextlib.contextmanager
def on_a_terminal(*arguments):
    screen, terminal = pty.openpty()
    process = subprocess.Popen([KQLITE, *arguments], stdout=terminal, stderr=terminal)
    os.close(terminal)

    def read_until(text):
        seen = b""
        while text not in seen:
            more = os.read(screen, 4096)
            assert more, seen
            seen += more
        return seen

    try:
        yield process, read_until
    finally:
        process.kill()
        process.wait()
        os.close(screen)


def test_a_terminal_shows_progress_and_ctrl_c_stops_the_query():
    endless = "range x from 1 to 1000000000000 step 1 | where x % 7 == 8"
    with on_a_terminal("query", endless) as (process, read_until):
        read_until(b"Running for")
        process.send_signal(signal.SIGINT)
        assert b" \rerror: interrupted" in read_until(b"interrupted")
        assert process.wait(PATIENCE) == 130


@pytest.mark.parametrize("output", ["table", "csv", "json", "jsonl"])
def test_escape_codes_in_data_do_not_reach_a_terminal(output):
    query = "print s = strcat('\x1b[2J\x9b2J', 'the', 'end')"
    with on_a_terminal("query", "--format", output, query) as (_, read_until):
        seen = read_until(b"theend")
        assert b"\x1b" not in seen
        assert "\x9b".encode() not in seen


@pytest.mark.parametrize(
    "query", ["print ['\x1b[2J'] = 1, theend = 2", "print 1 | project ['\x1b[2J'], theend"]
)
def test_escape_codes_in_a_header_or_an_error_do_not_reach_a_terminal(query):
    with on_a_terminal("query", query) as (_, read_until):
        seen = read_until(b"theend")
        assert rb"\u{1b}[2J" in seen
        assert b"\x1b" not in seen


def test_check_gives_one_line_per_error_and_runs_nothing():
    Path("good.kql").write_text("UnknownTable | count")
    Path("bad.kql").write_text("T\n| where é == )")
    assert kqlite("check", "good.kql") == ("", "")
    _, err = kqlite("check", "bad.kql", "missing.kql", "good.kql", status=1)
    assert [line.split(": ")[0] for line in err.splitlines()] == ["bad.kql:2:14", "missing.kql:1:1"]


def test_install_registers_a_kernel_that_starts(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))
    kqlite("install")
    shipped = Path(__file__).parents[2] / "kernelspec/data/share/jupyter"

    def files(root):
        return {path.relative_to(root) for path in root.rglob("*.*")}

    assert files(tmp_path) == files(shipped)
    specs = KernelSpecManager(kernel_dirs=[str(tmp_path / "kernels")])
    assert Path(specs.get_kernel_spec("kql").argv[0]).is_absolute()
    manager = KernelManager(kernel_name="kql", kernel_spec_manager=specs)
    manager.start_kernel()
    client = manager.client()
    try:
        assert client.execute("print 1", reply=True, timeout=PATIENCE)["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_bad_connection_file_is_explained():
    Path("connection.json").write_text("{}")
    assert "cannot read the connection file" in kqlite("kernel", "-f", "connection.json", status=1)[1]


def test_a_table_is_read_as_its_workspaces_with_options_and_the_latest_time():
    Path("old.csv").write_text("TimeGenerated,ResultType\n03/04/2021 09:00,50126\n04/04/2021 09:00,0\n")
    table = ["--workspace", "sentinel", "--table", "SigninLogs=old.csv"]
    rule = "SigninLogs | where TimeGenerated > ago(1h) | project ResultType, getmonth(TimeGenerated)"
    assert "dayfirst" in kqlite("query", *table, rule, status=1)[1]
    table += ["--option", "dayfirst=true"]
    assert rows(*table, "--now", "latest", rule) == [[["0", 4]]]
    assert rows(*table, "--now", "2021-04-03T09:30Z", rule) == [[["50126", 4], ["0", 4]]]
    assert "leaves out every row of `SigninLogs`" in kqlite("query", *table, rule)[1]
    assert rows(*table, "file('old.csv') | take 1 | project getmonth(TimeGenerated)") == [[[4]]]
    assert "a datetime or 'latest'" in kqlite("query", "--now", "soon", "print 1", status=1)[1]


def test_a_pipe_is_read_once_however_often_the_query_is_planned():
    data = b"At\n2021-04-03T09:00Z\n"
    for source in ["T", "externaldata(At: datetime) ['/dev/stdin'] with (ignoreFirstRecord=true)"]:
        query = f"{source} | where At > ago(1h) | count"
        table = ["--table", "T=/dev/stdin", "--option", "format=csv"]
        assert rows("--now", "latest", *table, query, stdin=data) == [[[1]]]
