"""`kqlite hunt`: each rule's outcome, and what `--out` writes."""

import json
import signal
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pytest
from test_cli import KQLITE, PATIENCE, kqlite

SIGNINS = """TimeGenerated,UserPrincipalName,ResultType,IPAddress,DeviceDetail
2021-05-01T09:00:00Z,ann@example.org,0,203.0.113.1,{}
2021-05-03T09:00:00Z,=<b>bob</b>,50126,203.0.113.9,{}
"""
CASE = ["--workspace", "sentinel", "--table", "SigninLogs=signins.csv"]
ENDLESS = "range i from 1 to 1000000000000000 step 1 | where i % 2 == 3"


@pytest.fixture(autouse=True)
def case(write):
    write({"signins.csv": SIGNINS})


def hunt(*arguments, status=0):
    out, _ = kqlite("hunt", "--format", "jsonl", *arguments, status=status)
    return {row["Name"]: row for row in map(json.loads, out.splitlines())}


RULES = [
    ("found", "", "SigninLogs | where TimeGenerated > ago(1d) and ResultType != '0'"),
    ("found", "", "SigninLogs | where TimeGenerated between (todatetime('{{StartTimeISO}}') .. now())"),
    ("found", "`AuditLogs` has no rows", "SigninLogs | join kind=leftanti AuditLogs on Type"),
    ("clean", "", "SigninLogs | where ResultType == '1'"),
    ("clean", "", "SigninLogs | summarize n = dcount(IPAddress) by Type | where n > 5"),
    ("blind", "`AuditLogs` has no rows", "AuditLogs | where Result == 'x'"),
    ("blind", "`AuditLogs` has no rows", "AuditLogs | count"),
    ("blind", "`AuditLogs` has no rows", "SigninLogs | where IPAddress in (AuditLogs | project Id)"),
    ("blind", "`AuditLogs` has no rows", "search in (AuditLogs) 'x'"),
    ("blind", "`UserAgent`", "SigninLogs | where UserAgent has 'curl'"),
    (
        "blind",
        "`UserAgent`",
        "SigninLogs | summarize n = countif(UserAgent has 'curl') by Type | where n > 0",
    ),
    ("blind", "`UserAgent`", "SigninLogs | summarize n = dcount(UserAgent) by Type | where n > 1"),
    ("blind", "`UserAgent`", "SigninLogs | parse-where UserAgent with 'curl/' Version"),
    ("blind", "`UserAgent`", "SigninLogs | join kind=inner (print UserAgent = 'curl') on UserAgent"),
    ("blind", "`UserAgent`", "SigninLogs | partition by Type (where UserAgent has 'curl')"),
    ("blind", "`UserAgent`", "find in (SigninLogs) where UserAgent has 'curl'"),
    ("blind", "`UserAgent`", "SigninLogs | where IPAddress in (SigninLogs | distinct UserAgent)"),
    ("blind", "`UserAgent`", "SigninLogs | where IPAddress == toscalar(SigninLogs | project UserAgent)"),
    ("blind", "`UserAgent`", "SigninLogs | distinct UserAgent | count | where Count > 1"),
    ("blind", "`UserAgent`", "SigninLogs | where UserAgent has 'curl' | summarize count(), make_set(Id)"),
    ("blind", "`Status`", "SigninLogs | evaluate bag_unpack(Status) | where column_ifexists('a', '') == 'x'"),
    ("blind", "no `Own`", "SigninLogs | extend Own = column_ifexists('Own', '') | where Own == 'x'"),
    ("blind", "watchlist `VIPs`", "SigninLogs | where IPAddress in (_GetWatchlist('VIPs') | project Own)"),
    ("blind", "`Status`", "SigninLogs | mv-apply s = Status on (where s.code == 1)"),
    ("blind", "`Status`", "SigninLogs | mv-apply s = Status on (summarize m = max(toint(s))) | where m > 1"),
    ("blind", "runs from 2021-05-01", "SigninLogs | where TimeGenerated < ago(30d)"),
    ("blind", "runs from 2021-05-01", "SigninLogs | where TimeGenerated > datetime(2022-01-01)"),
    ("blind", "no table `Own_CL`", "union isfuzzy=true Own_CL, SigninLogs | where ResultType == '1'"),
    (
        "blind",
        "watchlist `VIPs`",
        "SigninLogs | where IPAddress in (_GetWatchlist('VIPs') | project SearchKey)",
    ),
    ("blind", "`{{Address}}`", "SigninLogs | where IPAddress has '{{Address}}.1'"),
    ("failed", "Line 2: no column `Usr`", "SigninLogs\n| project Usr"),
    ("failed", "Line 1: expected", "SigninLogs | where )"),
    ("failed", "runs no commands", "print 1;\n.export to csv ('stolen.csv') <| SigninLogs"),
    ("failed", "no query", "let n = 1;"),
    (
        "failed",
        "memory",
        "set max_memory_consumption_per_query_per_node = 1; range i from 1 to 9999999 step 1",
    ),
    ("found", "", "SigninLogs"),
]


def test_each_rule_gets_its_outcome_whatever_the_others_do(write):
    write({f"rules/{index:02}.kql": query for index, (_, _, query) in enumerate(RULES)})
    write({"rules/empty.kql": "// To do", "rules/defines.kql": ".create function f() { 1 }"})
    rows = hunt(*CASE, "--now", "latest", "rules", status=1).values()
    for row, (outcome, reason, query) in zip(rows, RULES, strict=True):
        assert list(row) == ["Path", "Name", "Outcome", "Rows", "Reason"]
        assert (row["Outcome"], row["Rows"] > 0) == (outcome, outcome == "found"), query
        assert reason in row["Reason"]
        assert bool(reason) == bool(row["Reason"]), query
    assert not Path("stolen.csv").exists()


def test_an_old_export_is_not_clean_and_nor_is_a_plain_table_without_values(write):
    write({"old.kql": "T | where TimeGenerated > ago(1d)", "bare.kql": "T | where b == 'x'"})
    write({"t.csv": "TimeGenerated,b\n2021-05-01,\n"})
    kqlite("query", "--db", "t.db", ".set T <| file('t.csv')")
    before = Path("t.db").read_bytes()
    for data in (["--table", "T=t.csv"], ["--db", "t.db"]):
        assert [row["Outcome"] for row in hunt(*data, "old.kql", "bare.kql").values()] == ["blind", "blind"]
    assert Path("t.db").read_bytes() == before


def test_an_export_is_read_once_so_it_may_be_a_pipe(write):
    write({"a.kql": "T", "b.kql": "T | take 1"})
    out, err = kqlite(
        "hunt",
        "--format",
        "csv",
        "--table",
        "T=/dev/stdin",
        "--option",
        "format=csv",
        "a.kql",
        "b.kql",
        stdin=b"a,b\n1,2\n3,4\n",
    )
    assert out.splitlines()[1:] == ["a.kql,a,found,2,", "b.kql,b,found,1,"]
    assert err.endswith("2 found, 0 clean, 0 blind, 0 failed\n")


def test_a_rule_that_runs_too_long_fails_and_progress_names_it(write):
    write({"rules/a.kql": ENDLESS, "rules/b.kql": "print 1", "rules/c.yaml": "query: 'open"})
    out, err = kqlite("hunt", "--format", "csv", "--timeout", "1", "rules", status=1)
    assert [line.split(",")[2] for line in out.splitlines()[1:]] == ["failed", "found", "failed"]
    assert "stopped after 1 s" in out
    assert "Rule 1 of 3: a" in err


def test_an_interrupt_keeps_the_report_so_far(write):
    write({"rules/a.kql": "print 1", "rules/b.kql": ENDLESS})
    with subprocess.Popen([KQLITE, "hunt", "--out", "out", "rules"], stderr=subprocess.PIPE) as process:
        assert b"Rule 2 of 2" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
    assert "stopped after 1 of 2 rules" in Path("out/report.html").read_text()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src") and value[0] != "#"]

    def handle_data(self, data):
        self.text += data


def test_the_report_goes_by_severity_and_keeps_text_as_text(write):
    def rule(severity):
        name = f"<script>{severity}</script>"
        query = "SigninLogs | extend ['<img src=x>'] = 1 // </pre><video>"
        return json.dumps({"name": name, "severity": severity, "description": "<iframe>", "query": query})

    write({f"rules/{level}/<u>.json": rule(level) for level in ("High", "Low", "Medium")})
    write({"rules/failing.kql": "['`<svg>']"})
    kqlite("hunt", *CASE, "--out", "out", "rules", status=1)
    page = Page("out/report.html")
    assert not page.tags & {"script", "img", "video", "iframe", "u", "svg", "link"}
    places = [page.text.index(f"<script>{level}</script>") for level in ("High", "Medium", "Low")]
    assert places == sorted(places)
    assert "=<b>bob</b>" in page.text
    assert page.links == ["./u.csv", "./u-3.csv", "./u-2.csv"]
    assert ",'=<b>bob</b>," in Path("out/u.csv").read_text()


def test_a_second_hunt_replaces_its_own_files_and_no_others(write, monkeypatch):
    write({"a.kql": "print 1", "b.kql": "print 2", "out/b.csv": "mine", "other/report.html": "mine"})
    for rules in (["a.kql", "b.kql"], ["b.kql"]):
        kqlite("hunt", "--out", "out", *rules)
    assert sorted(path.name for path in Path("out").iterdir()) == ["b-2.csv", "b.csv", "report.html"]
    kqlite("hunt", "--out", "out", "--table", "T=out/b-*.csv", "a.kql")
    assert Path("out/b-2.csv").exists()
    monkeypatch.setenv("HOME", str(Path.cwd()))
    kqlite("hunt", "--out", "out", "--table", "T=~/out/a.csv", "b.kql")
    assert Path("out/a.csv").exists()
    assert "not written by a hunt" in kqlite("hunt", "--out", "other", "a.kql", status=1)[1]
    assert Path("out/b.csv").read_text() == Path("other/report.html").read_text() == "mine"
