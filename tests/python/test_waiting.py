"""The kernel, while another program has locked its database file."""

import sqlite3
from contextlib import closing

import pytest
from test_kernel import Kernel

from kqlite import Client


@pytest.fixture
def writer(tmp_path):
    with Client(tmp_path / "shared.db") as client:
        client.query(".set Logs <| print Host = 'web', Tags = dynamic({'zone': 1})")
    with closing(sqlite3.connect(tmp_path / "shared.db", isolation_level=None)) as connection:
        yield connection


def matches(kernel, code):
    return kernel.reply(kernel.client.complete(code))["matches"]


def test_completion_offers_what_it_last_saw(writer, tmp_path):
    with Kernel(tmp_path) as kernel:
        assert kernel.cells(".open 'shared.db'; Logs | count") == ["1"]
        writer.execute("BEGIN EXCLUSIVE")
        assert matches(kernel, "Lo") == ["Logs"]
        assert matches(kernel, "Logs | project-away Ho") == ["Host"]
        assert matches(kernel, "Logs | where Tags.") == []
        writer.execute("COMMIT")
        assert matches(kernel, "Logs | where Tags.") == ["zone"]


@pytest.mark.parametrize(
    ("code", "env"), [("Logs | count", {"KQLITE_DB": "shared.db"}), (".open 'shared.db'; Logs | count", {})]
)
def test_a_waiting_query_says_why_and_can_be_interrupted(writer, tmp_path, code, env):
    writer.execute("BEGIN EXCLUSIVE")
    with Kernel(tmp_path, env) as kernel:
        assert matches(kernel, "print 1 | wh") == ["where"]
        request = kernel.client.execute(code)
        progress = kernel.wait_for(request, "display_data")["data"]["text/plain"]
        assert progress.startswith("Waiting for another program to unlock the database file")
        kernel.manager.interrupt_kernel()
        assert kernel.reply(request)["ename"] == "KeyboardInterrupt"
        writer.execute("COMMIT")
        assert kernel.cells(code) == ["1"]
