"""Libraries of definitions, and a rule's unit test."""

import json
import zipfile
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest
from test_cli import rows

from kqlite import Client, KqlError, KqlUnsupportedError, KqlWarning, SchemaError, TranslationError

pytestmark = [pytest.mark.usefixtures("write"), pytest.mark.filterwarnings("error::kqlite.KqlWarning")]

PARSER = """
ParserName: vimLogons
EquivalentBuiltInParser: _Im_Logons
ParserParams:
  - Name: user
    Type: string
    Default: '*'
  - Name: starttime
    Type: datetime
    Default: datetime(null)
ParserQuery: |
  Logons_CL

  | where user == '*' or User == user // The last line is a comment.
"""
COLUMNS = [
    {"name": "User", "type": "string"},
    {"name": "At", "type": "dateTime"},
    {"name": "Id", "type": "guid"},
]
BODY = "Logons_CL | where user == '*' or User == user"
TABLE = ".create table Logons_CL (User: string, At: datetime, Id: string)"
LIBRARIES = {
    "scripts": {
        "a.csl": ".create-merge table Logons_CL (User: string)\n\n"
        ".create-merge table Logons_CL (At: datetime, Id: string)",
        "b.kql": f".create-or-alter function with (folder = 'f') _Im_Logons(user: string = '*') {{ {BODY} }}",
    },
    "lets": {
        "a.kql": f"{TABLE};\nlet All = Logons_CL;\n"
        f"let _Im_Logons = (user: string = '*') {{ All | where user in ('*', User) }};"
    },
    "parser": {"a.kql": TABLE, "b.yaml": PARSER},
    "arm": {
        "a.json": json.dumps(
            {
                "resources": [
                    {
                        "name": "[concat('x')]",
                        "properties": {"schema": {"name": "Logons_CL", "columns": COLUMNS}},
                    },
                    {
                        "properties": {
                            "functionAlias": "_Im_Logons",
                            "functionParameters": "user:string='*'",
                            "query": BODY,
                        }
                    },
                ]
            }
        )
    },
    "metadata": {
        "a.json": json.dumps(
            {
                "tables": [{"name": "Logons_CL", "columns": COLUMNS}],
                "functions": [{"name": "_Im_Logons", "parameters": "user:string='*'", "body": BODY}],
            }
        )
    },
    "explorer": {
        "a.json": json.dumps(
            {
                "Databases": {
                    "db": {
                        "Name": "db",
                        "Tables": {
                            "Logons_CL": {
                                "Name": "Logons_CL",
                                "OrderedColumns": [
                                    {"Name": "User", "Type": "System.String", "CslType": "string"},
                                    {"Name": "At", "Type": "System.DateTime"},
                                    {"Name": "Id", "CslType": "string"},
                                ],
                            }
                        },
                        "Functions": {
                            "_Im_Logons": {
                                "Name": "_Im_Logons",
                                "InputParameters": [
                                    {"Name": "user", "CslType": "string", "CslDefaultValue": "'*'"}
                                ],
                                "Body": f"{{ {BODY} }}",
                            }
                        },
                    }
                }
            }
        )
    },
}


def values(client, query):
    return client.query(query).to_numpy().tolist()


@pytest.mark.parametrize("form", LIBRARIES)
def test_each_form_defines_the_same_table_and_function(write, form):
    write({f"library/{name}": text for name, text in LIBRARIES[form].items()})
    client = Client(library="library")
    client.ingest("Logons_CL", [{"User": "ann", "At": "2024-03-07"}, {"User": "bob"}])
    assert client.get_schema("Logons_CL") == {"User": "string", "At": "datetime", "Id": "string"}
    assert values(client, "_Im_Logons | count") == [[2]]
    assert values(client, "_Im_Logons(user = 'ann') | project getyear(At)") == [[2024]]


def test_a_library_lies_between_the_session_and_the_workspace(write):
    write(
        {
            "a/t.kql": ".create table SigninLogs (Own: long)\n\n.create function f() { print 1 }",
            "b/f.kql": "print 2",
        }
    )
    write({"b/AuditLogs.kql": "AuditLogs | take 1", "in.csv": "Own\n7\n"})
    with Client("case.db", workspace="sentinel", library=["a", Path("b")]) as client:
        assert values(client, "f") == [[2]]
        columns = set(client.query("union SigninLogs, AuditLogs | getschema").ColumnName)
        assert columns & {"Own", "UserAgent", "Result"} == {"Own", "Result"}
        client.ingest("f", [{"n": 3}])
        assert values(client, "f") == [[3]]
    assert rows("--db", "case.db", ".show tables | count; .show functions | count") == [[[1]], [[0]]]
    assert rows("--library", "a", "--table", "SigninLogs=in.csv", "SigninLogs") == [[[7]]]


def test_files_add_to_a_table_but_do_not_share_a_let_that_differs(write):
    write({"lib/a.kql": ".create table T (a: long);\nlet d = 30d; let f = () { print d };"})
    write({"lib/b.kql": ".create-merge table T (b: long);\nlet d = 1d;"})
    client = Client(library="lib")
    assert list(client.execute("T").schema) == ["a", "b"]
    with pytest.raises(KqlError, match="a different `let d`"):
        client.query("f")


def test_a_broken_definition_troubles_only_what_needs_it(write):
    write(
        {
            "lib/a.yaml": "FunctionName: bad\nFunctionQuery: print )",
            "lib/b.json": '{"columns": ]',
            "lib/c.kql": "print 1",
        }
    )
    with pytest.warns(KqlWarning, match=r"b\.json:1:13: this is not valid JSON"):
        client = Client(library="lib")
    assert values(client, "c") == [[1]]
    with pytest.raises(KqlError, match="in the stored function `bad`"):
        client.query("bad")
    write({"notes/a.md": "Nothing"})
    for library, message in [
        ("lib/b.json", "not valid JSON"),
        ("absent", "cannot read"),
        ("notes", "defines nothing"),
    ]:
        with pytest.raises(KqlError, match=message):
            Client(library=library)


def test_a_watchlist_comes_from_a_table_a_file_or_the_workspaces_log(write):
    inline = {"itemsSearchKey": "Host", "rawContent": "Port,Host\r\n080,web\r\n"}
    write(
        {
            "lib/VIPs.csv": "\ufeffName;Level\nann;01\n",
            "lib/Keyed/data.csv": "Note,Name\nx,bob\n",
            "lib/Keyed/watchlist.yaml": "watchlistAlias: Keyed\nitemsSearchKey: Name",
            "lib/arm.json": json.dumps(
                {"name": "[concat('w', '/Microsoft.SecurityInsights/Hosts')]", "properties": inline}
            ),
        }
    )
    client = Client(workspace="sentinel", library="lib")
    assert values(client, "_GetWatchlist('VIPs') | project Name, Level") == [["ann", "01"]]
    with pytest.warns(KqlWarning, match="taken from its first column"):
        assert values(client, "_GetWatchlist('VIPs') | project SearchKey") == [["ann"]]
    assert values(client, "_GetWatchlist('Keyed') | project SearchKey") == [["bob"]]
    assert values(client, "_GetWatchlist('Hosts') | project SearchKey, Port") == [["web", "080"]]
    client.ingest("VIPs", [{"Name": "cy"}])
    assert values(client, "_GetWatchlist('VIPs') | project SearchKey") == [["cy"]]
    with pytest.warns(KqlWarning, match="`Logged` has no items"):
        assert values(client, "_GetWatchlist('Logged') | project SearchKey") == []

    def change(item, day, status, name):
        keys = {"WatchlistAlias": "Logged", "WatchlistItemId": item, "_DTItemStatus": status}
        return keys | {"TimeGenerated": f"2024-03-0{day}", "WatchlistItem": {"Name": name}}

    changes = [change("a", 2, "Update", "new"), change("a", 1, "Create", "old")]
    client.ingest("Watchlist", [*changes, change("b", 1, "Create", "gone"), change("b", 2, "Delete", "gone")])
    assert values(client, "_GetWatchlist('Logged') | project Name") == [["new"]]


def test_a_url_stands_for_the_file_that_the_library_names(write):
    urls = "externaldata:\n  https://example.org/a.csv: feeds/a.dat\n  https://example.org/b.zip: b.zip"
    write({"lib/urls.yaml": urls, "lib/feeds/a.dat": "x,1\n"})
    with zipfile.ZipFile("lib/b.zip", "w") as archive:
        archive.writestr("b.csv", "y,2\n")
        archive.writestr("README", "z,3\n")
    client, feed = Client(library="lib"), "externaldata(s: string, n: long) "
    assert values(client, feed + "[h'https://example.org/a.csv?sig=key']") == [["x", 1]]
    assert values(client, feed + "['https://example.org/b.zip'] with (zipPattern = '*.csv')") == [["y", 2]]
    with pytest.raises(KqlUnsupportedError, match="map its URL"):
        client.query(feed + "['https://example.org/other.csv']")


def test_isfuzzy_forgives_each_name_that_does_not_resolve_and_nothing_else():
    client = Client()
    client.ingest("T", [{"a": 1}])
    legs = "T, Absent, absent(), (T | where b > 1), (T | join T on b), cluster('c').database('d').T"
    result = client.execute(f"union isfuzzy=true {legs} | count")
    assert (result.to_pandas().Count[0], len(result.notices)) == (1, 5)
    for query in ("T, (T | where a + 'x' > 1)", "T, (T | extend hash_many(a))", "Absent, absent()"):
        with pytest.raises(KqlError):
            client.query(f"union isfuzzy=true {query}")
    with pytest.raises(TranslationError):
        client.query("union T, (T | where b > 1)")


def test_records_take_the_tables_types_and_leave_the_rest_empty():
    client = Client(workspace="sentinel", now="2024-03-07 12:00")
    records = [
        {"ResultType": 50126, "Status": {"errorCode": 1}, "TimeGenerated": datetime(2024, 3, 7, 11)},
        {"ResultType": "0", "Status": '{"errorCode": 2}', "TimeGenerated": "2024-03-07T10:00Z"},
    ]
    client.ingest("SigninLogs", records)
    client.ingest("SigninLogs", [{"DurationMs": "5"}], mode="append")
    fields = "ResultType, Status.errorCode, hourofday(TimeGenerated), DurationMs, Type"
    query = f"SigninLogs | project strcat_delim('|', {fields})"
    assert values(client, query) == [
        ["50126|1|11||SigninLogs"],
        ["0|2|10||SigninLogs"],
        ["||12|5|SigninLogs"],
    ]
    client.ingest("SigninLogs", [])
    assert client.get_schema("SigninLogs")["ResultType"] == "string"


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"Resulttype": "0"}, "did you mean `ResultType`"),
        ({"DurationMs": "long"}, "cannot hold `long`"),
        ({"IsInteractive": 2}, "cannot hold `2`"),
        ({"_BilledSize": 2**53 + 1}, "cannot hold"),
        ({"DurationMs": 1.5}, "cannot hold `1.5`"),
        ({"TimeGenerated": 1709812800}, "cannot hold"),
        ({"TimeGenerated": "03/07/2024"}, "cannot hold"),
    ],
)
def test_a_record_that_does_not_fit_changes_nothing(record, message):
    client = Client(workspace="sentinel")
    client.ingest("SigninLogs", [{"Id": "a"}])
    with pytest.raises(SchemaError, match=message):
        client.ingest("SigninLogs", [{"Id": "b"}, record])
    assert values(client, "SigninLogs | project Id") == [["a"]]


def test_a_record_gets_no_time_that_would_hide_the_others():
    client = Client(workspace="sentinel", now="latest")
    client.ingest("DeviceEvents", [{"Timestamp": "2020-01-01"}, {"TimeGenerated": "2021-01-01"}, {}])
    years = "DeviceEvents | project strcat(getyear(Timestamp), getyear(TimeGenerated))"
    assert values(client, years) == [["20202020"], ["20212021"], [""]]
    with pytest.raises(KqlError, match="did you mean `SigninLogs`"):
        client.ingest("SignInLogs", [{"Id": "a"}])


def test_a_frame_under_a_workspaces_name_keeps_its_further_columns():
    client = Client(workspace="sentinel")
    client.ingest("SigninLogs", pd.DataFrame({"ResultType": [50126, None], "Note": "x"}))
    assert values(client, "SigninLogs | project strcat(ResultType), Note, isnull(TimeGenerated)") == [
        ["50126", "x", True],
        ["", "x", True],
    ]
    with pytest.raises(TypeError, match="each row must be a dict"):
        client.ingest("T", [1])
