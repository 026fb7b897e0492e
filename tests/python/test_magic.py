"""`%kql` and `%%kql`, in a real IPython."""

import polars as pl
import pyarrow as pa
import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.error import UsageError

from kqlite import Client, TableNotFoundError, TranslationError


def answer(shell, cell):
    outcome = shell.run_cell(cell)
    outcome.raise_error()
    return outcome.result.df.to_numpy().tolist()


def test_every_kind_of_frame_is_a_table_unless_private(shell, logs):
    shell.user_ns.update(a=logs, b=pl.DataFrame({"n": [1]}), c=pa.table({"n": [2]}), _d=logs, e=[1])
    assert answer(shell, "%kql union * | count") == [[6]]
    for name in ("_d", "e"):
        assert isinstance(shell.run_cell(f"%kql {name}").error_in_exec, TableNotFoundError)


def test_local_names_come_before_global_ones(shell, logs):
    shell.user_ns.update(logs=logs, other=logs, least=0)
    cell = """
def count(logs, least):
    found = %kql declare query_parameters(least: long); union logs, other | where status >= least | count
    return found
count(logs.head(2), 500)"""
    assert answer(shell, cell) == [[2]]


def test_dollars_and_braces_arrive_intact(shell, logs):
    shell.user_ns.update(logs=logs, left="expanded")
    kql = 'logs | join logs on $left.user == $right.user | take 1 | project "{left}", dynamic({"a": "$left"})'
    assert answer(shell, f"%kql {kql}") == answer(shell, f"%%kql\n{kql}") == [["{left}", {"a": "$left"}]]


def test_a_client_adds_its_tables(shell, logs):
    shell.user_ns.update(logs=logs, db=Client())
    shell.run_cell("%kql --db db .set Stored <| logs | take 3").raise_error()
    assert shell.run_cell("%%kql -o both --db db\nunion Stored, logs").result is None
    assert len(shell.user_ns["both"].df) == 7
    assert shell.user_ns["db"].list_tables() == ["Stored"]


def test_a_cell_shows_each_result_and_keeps_lone_lets(shell, capsys):
    shell.run_cell("%%kql\nlet n = 41;").raise_error()
    assert answer(shell, "%%kql\nprint earlier = n\n\nprint n + 1") == [[42]]
    assert "earlier" in capsys.readouterr().out


def test_kept_declarations_go_by_name(shell, logs):
    shell.user_ns.update(logs=logs, least=0)
    narrow = "let logs = logs | where status > limit | extend status = status + 1;"
    for cell in (
        "declare query_parameters(least: long); let limit = 450;",
        narrow,
        narrow,
        "let limit = 400;",
    ):
        shell.run_cell(f"%%kql\n{cell}").raise_error()
    del shell.user_ns["least"]
    assert answer(shell, "%kql logs | project status") == [[501], [405]]
    assert answer(shell, "%kql .drop declaration logs; logs | count") == [[4]]
    shell.run_cell("%kql -o limit logs | take 1").raise_error()
    assert answer(shell, "%kql limit | count") == [[1]]


def test_a_variable_that_holds_a_number_is_no_time(shell):
    shell.user_ns["since"] = 1_700_000_000
    failure = shell.run_cell("%kql declare query_parameters(since: datetime); print since").error_in_exec
    assert "`since` must be a datetime" in str(failure)


def test_a_mistake_shows_no_traceback(shell, logs, capsys):
    shell.user_ns["logs"] = logs
    assert isinstance(shell.run_cell("%%kql\nlogs\n| project User").error_in_exec, TranslationError)
    shown = capsys.readouterr().out.strip().splitlines()
    assert shown[0].startswith("TranslationError: no column `User`")
    assert shown[1:] == ["  |", "2 | | project User", "  |           ^^^^ did you mean `user`?"]


@pytest.mark.parametrize("line", ["", "--db", "--db absent T", "-o 1 T", "--what T"])
def test_wrong_usage_is_explained(shell, line):
    with pytest.raises(UsageError):
        shell.run_line_magic("kql", line)


def test_importing_the_module_registers_the_magic(run_python):
    said = run_python("""
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config
        shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
        shell.run_cell("import kqlite.magic\\nx = %kql range n from 1 to 3 step 1\\nprint(len(x))")
    """)
    assert said == "3\n"


def offers(shell, marked):
    """The cell after each completion at the `¦`, with that completion's type."""
    text = marked.replace("¦", "")
    with provisionalcompleter():
        found = list(shell.Completer.completions(text, marked.index("¦")))
    return [(text[: each.start] + each.text + text[each.end :], each.type) for each in found]


@pytest.mark.parametrize(
    ("before", "typed", "completed", "kind"),
    [
        ("%kql ", "log¦", "logs", "table"),
        ("x = 'é𝄞'\nrows = %kql logs | where ", "stat¦ > 1", "status > 1", "long"),
        ("%%kql -o out\nlogs\n| where user != 'é𝄞'\n| ", "project-a¦", "project-away", "operator"),
        ("%%kql\nlogs | project ", "['se¦']", "['seconds']", "real"),
        ("%%kql --db client\nStored | project ", "use¦", "user", "string"),
    ],
)
def test_completion_knows_frames_and_clients(shell, logs, before, typed, completed, kind):
    shell.user_ns.update(logs=logs, client=Client(), status_of_python=1)
    shell.user_ns["client"].ingest("Stored", logs)
    assert offers(shell, before + typed) == [(before + completed, kind)]


def test_python_names_are_completed_only_outside_the_query(shell):
    shell.user_ns["my_client"] = Client()
    assert "%kql print 1\nmy_client" in dict(offers(shell, "%kql print 1\nmy_cl¦"))
    assert list(dict(offers(shell, "%kql print my_cl¦"))) == ["%kql print my_cl"]


def test_help_is_markdown(shell, logs):
    shell.user_ns["logs"] = logs
    assert "status: long" in shell.run_cell("%kql .help logs").result._repr_markdown_()
