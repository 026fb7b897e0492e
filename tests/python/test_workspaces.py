"""A client with a workspace and a clock."""

import re
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from kqlite import Client, KqlWarning, TranslationError

ROOT = Path(__file__).parents[2]
SIGNINS = ROOT / "tests/fixtures/exports/sign-ins-graph.json"


def test_the_readmes_first_example_finds_the_failures():
    example = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert len(example.splitlines()) == 3
    result = Client().execute(example.replace("signins.json", str(SIGNINS)))
    assert (result.to_pandas().dcount_UserPrincipalName.tolist(), result.notices) == ([1], [])


def test_a_client_keeps_its_workspace_and_clock():
    client = Client(workspace="sentinel", now="latest")
    client.ingest("SigninLogs", SIGNINS)
    client.query(".clear declarations")
    assert client.get_schema("SigninLogs")["ResultType"] == "string"
    assert client.query("SigninLogs | summarize At = max(TimeGenerated) | project Same = At == now()").Same[0]
    with pytest.warns(KqlWarning, match="`AuditLogs` has no rows"):
        assert client.query("AuditLogs | count").Count[0] == 0


def test_now_may_be_a_datetime_in_any_zone():
    noon = datetime(2024, 3, 7, 12, tzinfo=timezone(timedelta(hours=2)))
    assert Client(now=noon).query("print Hour = hourofday(now())").Hour[0] == 10


def test_an_unknown_workspace_is_refused_at_once():
    with pytest.raises(TranslationError, match="'sentinel' or 'defender'"):
        Client(workspace="sentinal")


def test_ingest_warns_of_what_reading_noticed(tmp_path):
    (tmp_path / "t.csv").write_text("Size\n1\n2\nTotal\n")
    with pytest.warns(KqlWarning, match="line 4: `Total` keeps column `Size` as text"):
        Client().ingest("T", tmp_path / "t.csv")
