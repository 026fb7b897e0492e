"""A database that Python's sqlite3, a forked child or a copy also touches loses nothing."""

import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from kqlite import Client, KqlError

MANY = [(n, "x" * 100) for n in range(60_000)]


@pytest.fixture(params=["delete", "wal"])
def path(request, tmp_path):
    path = tmp_path / "shared.db"
    with Client(path) as client:
        client.query(".set T <| print n = 0, s = 'first'")
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA journal_mode={request.param}")
    return path


def count(client):
    return client.query("T | count").iloc[0, 0]


def elsewhere(path, sql):
    """What another process gets, without waiting for a lock."""
    program = "import sqlite3, sys; print(*sqlite3.connect(sys.argv[1], 0).execute(sys.argv[2]).fetchone())"
    done = subprocess.run([sys.executable, "-c", program, path, sql], capture_output=True, text=True)
    return (done.stdout + done.stderr).strip()


def assert_whole(path, rows):
    assert elsewhere(path, "PRAGMA integrity_check") == "ok"
    assert elsewhere(path, "SELECT count(*) FROM T") == str(rows)


def test_a_query_leaves_an_open_sqlite3_transaction_alone(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executemany("INSERT INTO T VALUES (?, ?)", MANY)
        if connection.execute("PRAGMA journal_mode").fetchone() == ("wal",):
            with Client(path) as client:
                assert count(client) == 1
        else:
            with pytest.raises(KqlError, match="sqlite3"):
                count(Client(path))
        connection.commit()
    assert_whole(path, len(MANY) + 1)


def test_an_append_waits_for_sqlite3(path):
    with closing(sqlite3.connect(path, check_same_thread=False)) as connection, Client(path) as client:
        connection.execute("INSERT INTO T VALUES (1, 'theirs')")
        commit = threading.Timer(0.3, connection.commit)
        commit.start()
        client.query(".append T <| print n = 2, s = 'ours'")
        commit.join()
        assert list(client.query("T")["s"]) == ["first", "theirs", "ours"]
    assert_whole(path, 3)


def test_closing_a_client_or_a_file_keeps_the_locks_of_sqlite3(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        before = len(os.listdir("/dev/fd"))
        for _ in range(20):
            with Client(path) as client:
                assert count(client) == 1
                with pytest.raises(KqlError, match="SQLite database"):
                    client.query(f"file(@'{path}')")
        assert "locked" in elsewhere(path, "BEGIN IMMEDIATE")
        assert len(os.listdir("/dev/fd")) < before + 10


def test_clients_and_connections_may_close_in_any_order(path):
    idle = sqlite3.connect(path)
    idle.execute("SELECT * FROM T").fetchall()
    Client(path).close()
    with Client(path) as client:
        client.query(".append T <| print n = 1, s = 'ours'")
        idle.execute("INSERT INTO T VALUES (2, 'theirs')")
        idle.commit()
        idle.close()
        client.query(".append T <| print n = 3, s = 'ours'")
        assert_whole(path, 4)
    assert_whole(path, 4)


class Append:
    """An `.append` that has its transaction open inside the `with` block: it waits to read a pipe."""

    def __init__(self, client, folder):
        self.pipe = folder / "rows.csv"
        os.mkfifo(self.pipe)
        command = f".append T <| externaldata(n: long, s: string) [@'{self.pipe}']"
        self.outcome = ThreadPoolExecutor(1).submit(client.query, command)

    def __enter__(self):
        self.writer = self.pipe.open("w")
        return self.outcome

    def __exit__(self, *_):
        with self.writer:
            self.writer.write("1,ours\n")


def test_sqlite3_cannot_write_during_an_append(path):
    with Client(path) as client, closing(sqlite3.connect(path, timeout=0)) as connection:
        with Append(client, path.parent) as outcome, pytest.raises(sqlite3.OperationalError, match="locked"):
            connection.execute("INSERT INTO T VALUES (2, 'theirs')")
        outcome.result()
    assert_whole(path, 2)


@pytest.mark.parametrize("replace", [os.replace, shutil.copyfile])
def test_an_append_fails_if_the_file_is_replaced_meanwhile(path, replace):
    other = path.with_name("other.db")
    with Client(other) as client:
        client.query(".set T <| range n from 1 to 500 step 1 | extend s = 'other'")
    with Client(path) as client:
        with Append(client, path.parent) as outcome:
            replace(other, path)
        with pytest.raises(KqlError, match="replaced"):
            outcome.result()
        assert count(client) == 500
    assert_whole(path, 500)


@pytest.mark.parametrize(("first", "rows"), [("T", 2), (".append T <| print n = 1, s = 'early'", 4)])
def test_a_forked_child_keeps_its_appends_after_the_parent_closes(path, run_python, first, rows):
    run_python(f"""
        import os
        from kqlite import Client

        client = Client({str(path)!r})
        client.query({first!r})
        (has_closed, closes), (has_begun, begins) = os.pipe(), os.pipe()
        if (child := os.fork()) == 0:
            client.query({first!r})
            os.write(begins, b".")
            os.read(has_closed, 1)
            client.query(".append T <| print n = 3, s = 'child'")
            os._exit(0)
        os.close(begins)
        os.read(has_begun, 1)
        client.close()
        os.write(closes, b".")
        assert os.waitpid(child, 0)[1] == 0
    """)
    assert_whole(path, rows)


@pytest.fixture(params=["memory", "delete", "wal"])
def client(request, tmp_path):
    path = ":memory:" if request.param == "memory" else tmp_path / "shared.db"
    with Client(path) as client:
        client.query(".create table T (n: long, s: string)")
        if path:
            with closing(sqlite3.connect(path)) as connection:
                connection.execute(f"PRAGMA journal_mode={request.param}")
        yield client


def test_eight_threads_see_only_whole_commits_of_a_ninth(client):
    rows, done = 300, threading.Event()

    def read():
        seen = []
        while not (seen and done.is_set()):
            sizes = client.query("T | summarize count() by n")["count_"]
            assert list(sizes) == [rows] * len(sizes)
            seen.append(len(sizes))
        assert seen == sorted(seen)

    with ThreadPoolExecutor(8) as pool:
        readers = [pool.submit(read) for _ in range(8)]
        try:
            for n in range(20):
                client.query(
                    f".append T <| range i from 1 to {rows} step 1 | project n = {n}, s = tostring(i)"
                )
        finally:
            done.set()
        for reader in readers:
            reader.result()
    assert count(client) == 20 * rows


def test_a_query_runs_while_another_thread_is_inside_a_call(client, tmp_path):
    with Append(client, tmp_path) as outcome:
        assert count(client) == 0
    outcome.result()
    assert count(client) == 1
