"""`kqlite check`: the files that it reads, and what it finds in them."""

import json
import subprocess
from pathlib import Path

import pytest
from test_cli import KQLITE, PATIENCE, kqlite

pytestmark = pytest.mark.usefixtures("write")
SENTINEL = ["--workspace", "sentinel"]


def check(*arguments, stdin=""):
    command = [KQLITE, "check", "--format", "json", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=PATIENCE)
    found = json.loads(done.stdout)
    assert done.returncode == any(each["severity"] == "error" for each in found)
    return found


def messages(query, *options):
    return [f"{each['severity']}: {each['message']}" for each in check(*options, "-", stdin=query)]


QUERY = "SigninLogs\n| where Identity == 'é \"😀\"'\n\n| project Usr"
INDENTED = "\n".join(f"  {line}" for line in QUERY.splitlines())
QUOTED = json.dumps(QUERY, ensure_ascii=False)
KEPT = {
    "plain.kql": QUERY,
    "windows.csl": "\ufeff" + QUERY.replace("\n", "\r\n"),
    "notes.txt": QUERY,
    "block.yaml": f"name: Café\nquery: |- # why\n{INDENTED}\nseverity: Low",
    "windows.yml": f"name: x\nquery: |\n{INDENTED}\n".replace("\n", "\r\n"),
    "folded.yaml": f"query: >\n{INDENTED}\n",
    "double.yaml": f"query: {QUOTED}",
    "commented.json": f'// Why\n{{"query": {QUOTED},}}',
    "continued.yaml": "query: \"SigninLogs\\n\\\n  \\ | where Identity == '\\x41\\u0020'\\t| project Usr\"",
    "single.yaml": "query: '" + INDENTED.strip().replace("'", "''") + "'",
    "bare.yaml": "query: SigninLogs\n  | project Usr",
    "several.yaml": f"name: a\nquery: print 1\n---\nrules:\n- name: b\n  query: {QUOTED}",
    "arm.json": json.dumps(
        {"resources": [{"name": "[concat('x')]", "properties": {"displayName": "x", "query": QUERY}}]},
        indent="\t",
    ),
    "api.json": json.dumps({"value": [{"displayName": "x", "queryCondition": {"queryText": QUERY}}]}),
    "powershell.json": json.dumps([{"DisplayName": "x", "Query": QUERY}], ensure_ascii=False),
    "labelled.md": f"# Café\n\n```sh\ncat x | sort\n```\n\n```KQL\n{QUERY}\n```\n",
    "bare.md": f"```\ncat x | sort\n```\n\n- An item\n  ```\n{INDENTED}\n  ```\n",
    "borrowed.md": f"```C#\nvar a = b | c;\n```\n\n```C#\n{QUERY}\n```\n",
    "repeated.yaml": f"rules:\n  a:\n    severity: Low\n    query: print 1\n    query: {QUOTED}",
    "quoted.md": "".join(f"> {line}\n" for line in ["~~~kusto", *QUERY.splitlines(), "~~~"]),
    "parser.yaml": f"ParserName: p\nParserParams:\n- Name: n\n  Type: long\nParserQuery: |\n{INDENTED}, n",
}


def test_a_position_is_in_the_file_as_it_is_kept(write):
    write({f"rules/{name}": text for name, text in KEPT.items()})
    found = {Path(each["path"]).name: each for each in check(*SENTINEL, "rules")}
    assert sorted(found) == sorted(KEPT)
    for name, each in found.items():
        line = KEPT[name].split("\n")[each["line"] - 1]
        assert (name, line[each["column"] - 1 :][:3], each["message"]) == (name, "Usr", "no column `Usr`")


def test_files_that_hold_no_rule_are_passed_over(write):
    write(
        {
            "rules/good.kql": "print 1",
            "rules/.git/bad.kql": "| | |",
            "rules/LICENSE.txt": "Use it | as you like, or not",
            "rules/settings.json": "{ not even JSON",
            "rules/moved.yaml": "name: The query has moved",
            "rules/workbook.json": '{"items": [{"title": "t", "query": "{Range}", "queryType": 0}]}',
        }
    )
    assert kqlite("check", *SENTINEL, "rules", "rules/moved.yaml") == ("", "")


def test_a_check_of_nothing_or_of_a_broken_file_fails(write):
    write({"empty/notes.md": "Nothing", "a.yaml": "name: x\nquery: [1,\nb: }", "b.json": '{"query":\n ]'})
    found = check("empty", "a.yaml", "b.json", "absent.kql")
    assert [(each["line"], each["message"].split(":")[0]) for each in found] == [
        (1, "there is no rule in this folder"),
        (3, "this is not valid YAML"),
        (2, "this is not valid JSON"),
        (1, "cannot read `absent.kql`"),
    ]


def test_a_rule_is_found_even_if_its_mistake_hides_its_query(write):
    write(
        {
            "a.yaml": "queryFrequency: 1h\ntriggerOperator: gt\nqeury: T",
            "b.md": "```\nSigninLogs | wher a\n```",
        }
    )
    assert [(each["path"], each["severity"]) for each in check("a.yaml", "b.md")] == [
        ("a.yaml", "error"),
        ("b.md", "error"),
    ]
    assert len(messages("T | where a = 1")) == 1


def test_a_tree_that_is_deep_or_repeats_itself_is_read_quickly(write):
    repeats = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    write(
        {"a.yaml": f"a0: &a0 [x]\n{repeats}query: print )", "b.json": "[" * 10**5 + '"query"' + "]" * 10**5}
    )
    assert [each["path"] for each in check("a.yaml", "b.json")] == ["a.yaml", "b.json"]


def test_every_independent_error_has_a_hint():
    query = (
        "SigninLogs | where Resulttype == '0' | extend a = strlenn(Id) | project a | where b > 1;\nSignInLogs"
    )
    assert [(each["message"], each["hint"]) for each in check(*SENTINEL, "-", stdin=query)] == [
        ("no column `Resulttype`", "did you mean `ResultType`?"),
        ("no function `strlenn`", "did you mean `strlen`?"),
        ("no column `b`", "the columns here are a"),
        ("no table `SignInLogs`", "did you mean `SigninLogs`?"),
    ]


def test_unknown_names_are_errors_only_where_the_names_are_known(write):
    write({"library.kql": ".create table T (a: long)"})
    kqlite("query", "--db", "t.db", ".create table T (a: long)")
    query = "union T, Other* | where b > 1 | invoke f() | extend c = g(a); let n = limit; Absent | take n"
    assert messages(query) == ["warning: no function `f`", "warning: no function `g`"]
    for options in (["--db", "t.db"], ["--library", "library.kql"]):
        found = messages(query, *options)
        assert {"error: no column `b`", "error: no function `f`", "error: no table `Absent`"} < set(found)
    assert messages("T | project a | where b > 1") == ["error: no column `b`"]
    assert "absent.db" in kqlite("check", "--db", "absent.db", "-", status=1)[1]
    assert not Path("absent.db").exists()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("file('a.csv')", "only kqlite has `file`"),
        ("externaldata(a: string) ['a.csv']", "cannot read a local file"),
        ("set query_now = 'latest'; T", "only kqlite has this statement"),
        ("set display_rows = 5; T", "only kqlite has this statement"),
        (".save 'a.db'", "only kqlite has this statement"),
        ("let n = 1;", "has no query"),
        ("let n = 1\n\nT", "blank line"),
        (r"T | where s matches regex '\w+'", "no such escape"),
        ("T | extend dynamic(s)", "holds only literals"),
        ("T | extend a = 1, b = a + 1", "same `extend`"),
        ("T | where n has '1'", "only strings"),
        ("T | where n in~ ('1')", "only strings"),
        ("T | summarize sum(d)", "no dynamic value"),
        ("T | extend bin(d.at, 1h)", "no dynamic value"),
        ("T | join kind=inner (T | extend n = 1.0) on n", "cannot join"),
    ],
)
def test_a_workspace_refuses_what_only_kqlite_accepts(write, query, message):
    write({"t.kql": ".create table T (n: long, s: string, d: dynamic)"})
    assert messages(query, "--library", "t.kql") == []
    (found,) = messages(query, "--library", "t.kql", *SENTINEL)
    assert found.startswith("error")
    assert message in found


def test_only_a_script_may_hold_queries_between_blank_lines(write):
    write({"a.kql": "SigninLogs\n\nAuditLogs", "b.yaml": "query: |\n  SigninLogs\n\n  AuditLogs"})
    assert [(each["path"], each["line"]) for each in check(*SENTINEL, "a.kql", "b.yaml")] == [("b.yaml", 4)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SigninLogs | join AuditLogs on CorrelationId", "without a kind"),
        ("SigninLogs | where Id !in (AuditLogs | project Id, Result)", "only the first"),
        ("SigninLogs | extend Status.share * 100", "loses any fraction"),
        ("union isfuzzy=true SigninLogs, Custom_CL | project Own_s", "no table `Custom_CL`"),
        ("workspace('other').SigninLogs | project Own", "another cluster"),
    ],
)
def test_warnings_leave_the_status_at_zero(query, message):
    (found,) = messages(query, *SENTINEL)
    assert found.startswith("warning")
    assert message in found
    assert kqlite("check", *SENTINEL, "-", stdin=query.encode())[1].split(": ")[1] == "warning"


@pytest.mark.parametrize(
    "query",
    [
        "SigninLogs | join kind=innerunique AuditLogs on CorrelationId | extend toreal(Status.share) * 100",
        "SigninLogs | where Id in (AuditLogs | project Id) and * has 'x' | extend iff(true, Status, 1)",
        "AZFWNetworkRule | project SourceIp, _ItemId, _TimeReceived, Type",
        "union AZFW* | where Fqdn has 'x'",
        "_GetWatchlist('Any') | project SearchKey, ['Its own']",
        "externaldata(a: string) ['https://example.org/a.zip'] with (zipPattern = '*.csv')",
        "SigninLogs | evaluate bag_unpack(Status) | evaluate basket() | where errorCode > 0",
    ],
)
def test_right_rules_pass_in_silence(query):
    assert messages(query, *SENTINEL) == []


def test_isfuzzy_hides_no_misspelt_column_from_a_check(write):
    write(
        {"library.kql": "let Parser = () { union isfuzzy=true (AuditLogs | project Gone), (print a = 1) };"}
    )
    query = "union isfuzzy=true Parser, (SigninLogs | project Usr) | project a"
    assert messages(query, "--library", "library.kql", *SENTINEL) == ["error: no column `Usr`"]


def test_a_mistake_in_a_library_is_reported_at_the_call(write):
    write({"library/Old.kql": "SigninLogs | project Gone, AlsoGone"})
    (found,) = check(*SENTINEL, "--library", "library", "-", stdin="print 1;\nOld | count")
    assert (found["line"], found["message"]) == (2, "no column `Gone`, in the function `Old`")
