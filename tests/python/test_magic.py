"""`%kql` and `%%kql`, in a real IPython."""

import signal
import threading
from datetime import datetime

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.error import UsageError
from IPython.utils.capture import capture_output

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
    assert shown[1:] == ["  |", "3 | | project User", "  |           ^^^^ did you mean `user`?"]


def test_a_failing_statement_comes_after_the_output_of_those_before_it(shell, capsys):
    outcome = shell.run_cell("%%kql\n.set Kept <| print n = 1;\nprint seen = 7;\nMissing;\nprint unseen = 1")
    shown = capsys.readouterr().out
    assert shown.index("Kept") < shown.index("seen") < shown.index("no table `Missing`")
    assert (outcome.error_in_exec.line, "unseen" in shown) == (4, False)


def test_an_interrupt_keeps_earlier_output_and_shows_no_traceback(shell, capsys):
    class Interrupting(dict):
        """The engine's thread reads this as it plans the second statement."""

        def __getitem__(self, name):
            if threading.current_thread() is not threading.main_thread():
                signal.raise_signal(signal.SIGINT)
            return 10**12

    endless = "declare query_parameters(last: long); range x from 1 to last step 1 | where x % 7 == 8"
    with pytest.raises(KeyboardInterrupt) as interrupt:
        shell.find_cell_magic("kql")("", f"print seen = 7; {endless}", local_ns=Interrupting(last=0))
    shell.showtraceback((interrupt.type, interrupt.value, interrupt.tb))
    shown = capsys.readouterr().out.strip().splitlines()
    assert (shown[0].strip(), shown[4].startswith("1 row")) == ("seen", True)
    assert shown[5:] == ["KeyboardInterrupt: interrupted"]


@pytest.mark.parametrize(
    ("value", "use", "found"),
    [
        (np.int64(404), "logs | where status > given", 1),
        (datetime(2024, 3, 7, 9), "logs | where at > given", 2),
        (["ann", "cy"], "logs | where user in (given)", 3),
        (2, "logs | take given", 2),
        ("text", "print given", 1),
    ],
)
def test_the_advice_for_a_variable_that_was_not_declared_works(shell, logs, capsys, value, use, found):
    shell.user_ns.update(logs=logs, given=value)
    hint = shell.run_cell(f"%kql {use}").error_in_exec.hint.splitlines()[-1]
    assert hint in capsys.readouterr().out
    assert answer(shell, f"%kql {hint.split('`')[-2]} {use} | count") == [[found]]


def test_a_module_is_not_advised_as_a_parameter(shell, logs):
    shell.user_ns.update(logs=logs, np=np)
    assert "Python" not in str(shell.run_cell("%kql logs | project np").error_in_exec)


def test_a_result_is_shown_as_the_kernels_table_with_its_edits(shell):
    def shown():
        data, _ = shell.display_formatter.format(result)
        assert "<span>$</span>5 or <span>$</span>10" in data["text/html"]
        assert "first 2 of 500 rows" in data["text/plain"]
        return data["application/vnd.kqlite.table.v1+json"]["rows"]

    query = "set display_rows = 2; range n from 1 to 500 step 1 | extend Offer = '$5 or $10'"
    result = shell.run_cell(f"%kql {query}").result
    assert shown() == [["1", "$5 or $10"], ["2", "$5 or $10"]]
    result.df["n"] *= 100
    assert shown() == [["100", "$5 or $10"], ["200", "$5 or $10"]]
    result.df["n"] = 1j
    assert "1.0j" in shell.display_formatter.format(result)[0]["text/html"]


def test_a_chart_is_shown_as_the_kernels_picture_and_then_its_notices(shell):
    query = "range n from 1 to 40 step 1 | project Host = strcat('web-', n), n | render piechart"
    with capture_output() as captured:
        shell.run_cell(f"%kql {query}").raise_error()
    chart, notices = (output.data for output in captured.outputs)
    assert set(chart) == {"image/png", "text/plain", "application/vnd.kqlite.chart.v1+json"}
    assert "of 40 slices" in notices["text/html"]


def test_an_edited_figure_is_shown_in_place_of_the_picture_with_no_stale_marks(shell):
    def shown():
        with capture_output() as captured:
            shell.run_cell("chart").raise_error()
        [output] = captured.outputs
        assert output.data["image/png"] in chart._repr_html_()
        return output.data["image/png"], output.data["application/vnd.kqlite.chart.v1+json"]

    shell.run_cell("chart = %kql print Team = 'red', n = 1 | render barchart").raise_error()
    chart = shell.user_ns["chart"]
    picture, marks = shown()
    [axes] = chart.figure.axes
    assert shown() == (picture, marks)
    axes.set_xlim(0, 50)
    edited, no_marks = shown()
    assert (edited != picture, bool(marks), no_marks) == (True, True, {})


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
