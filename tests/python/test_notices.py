"""Notices, in each front end."""

import subprocess
import sys
import warnings

import pytest
from test_kernel import Kernel

from kqlite import Client, KqlWarning, Wrap

FUZZY = "union isfuzzy=true ['<b>$a$'], (print n = 1)"
CROWDED = "range n from 1 to 40 step 1 | project k = tostring(n), n | render piechart"


@pytest.fixture
def client():
    with Client() as client:
        client.execute(".set T <| range n from 1 to 3 step 1")
        yield client


@pytest.mark.parametrize(
    ("kql", "words"),
    [
        ("union isfuzzy=true Absent, T, Absent", "no table `Absent`"),
        (".set Copy <| union isfuzzy=true Absent, T", "no table `Absent`"),
        ("set query_nwo = datetime(2025-01-01); T", "meant `query_now`"),
        ("set colour; T", "`colour` is unknown"),
    ],
)
def test_a_result_carries_each_notice_once(client, kql, words):
    [notice] = client.execute(kql).notices
    assert words in notice


def test_nothing_is_said_that_could_not_have_changed_the_result(client):
    results = client.execute_all("union isfuzzy=true Absent, T; set notruncation; union isfuzzy=true T, T")
    assert [len(result.notices) for result in results] == [1, 0]
    assert client.execute("let Unused = union isfuzzy=true Absent, T; let T = print 1; T").notices == []
    assert client.execute("set colour; .show tables").notices == []


def test_a_kept_let_that_hides_a_table_says_how_to_uncover_it(client):
    client.execute("let T = T | take 1; let Other = print 1;")
    assert client.execute("Other").notices == []
    [notice] = client.execute("T").notices
    client.execute(notice.split("`")[-2])
    result = client.execute("T")
    assert (len(result), result.notices) == (3, [])


def test_query_warns_at_the_callers_line(client):
    with pytest.warns(KqlWarning, match="Absent") as caught:
        client.query(".set Copy <| union isfuzzy=true Absent, T; Copy")
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        client.execute(FUZZY)


def test_results_show_their_notices_as_text(client, logs, shell):
    drawn = Wrap(logs).execute(FUZZY + " | render barchart")
    for shown in (client.execute(FUZZY), shell.run_cell(f"%kql {FUZZY}").result, drawn):
        assert "&lt;b&gt;<span>$</span>a" in shown._repr_html_()
        assert repr(shown).splitlines()[-1] == f"note: {shown.notices[0]}"
    assert "of 40 slices" in Wrap(logs).execute(CROWDED).notices[0]


def test_the_magic_shows_the_notices_of_a_result_that_it_assigns(shell, capsys):
    shell.run_cell(f"%kql -o found {FUZZY}").raise_error()
    assert "note: `isfuzzy`" in capsys.readouterr().out


def test_the_kernel_shows_notices_under_the_result(tmp_path):
    with Kernel(tmp_path) as kernel:
        _, [(first, _), (second, notice)] = kernel.run(FUZZY)
        assert (first, second) == ("execute_result", "display_data")
        assert "&lt;b&gt;" in notice["data"]["text/html"]
        _, [(_, chart), (_, notice)] = kernel.run(CROWDED)
        assert "image/png" in chart["data"]
        assert "of 40 slices" in notice["data"]["text/plain"]


def test_the_command_writes_notices_to_standard_error(tmp_path):
    command = [sys.executable, "-m", "kqlite", "query", "--format", "csv", "--chart", tmp_path / "out.png"]
    done = subprocess.run([*command, f"{FUZZY}; {CROWDED}"], capture_output=True, text=True, check=True)
    fuzzy, crowded = done.stderr.splitlines()
    assert fuzzy.startswith("note: `isfuzzy`")
    assert "of 40 slices" in crowded
    assert "note" not in done.stdout
