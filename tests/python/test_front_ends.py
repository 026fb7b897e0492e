"""Other programs that read or run a KQL notebook: nbconvert, papermill, and editors that start the kernel."""

import os
import re
import subprocess
import sys
import venv
from html.parser import HTMLParser

import nbformat
import papermill
import pytest
from jupyter_client import BlockingKernelClient
from jupyter_client.connect import write_connection_file
from jupyter_client.kernelspec import get_kernel_spec
from nbclient import NotebookClient
from nbconvert import HTMLExporter, MarkdownExporter
from nbformat.v4 import new_code_cell, new_notebook

PATIENCE = 60


def notebook_of(*sources):
    metadata = {"kernelspec": {"name": "kql", "display_name": "KQL", "language": "kql"}}
    return new_notebook(cells=list(map(new_code_cell, sources)), metadata=metadata)


@pytest.fixture(scope="module")
def report():
    notebook = notebook_of(
        "union isfuzzy=true Absent, (print Offer = '$5 or <s>$10', Lines = 'one\\ntwo', Absent = long(null))",
        "print Team = 'red', n = 1 | render barchart",
    )
    return NotebookClient(notebook, timeout=PATIENCE).execute()


@pytest.mark.parametrize("sanitize", [True, False])
def test_nbconvert_shows_the_values_and_none_of_our_markup(report, sanitize):
    page, _ = HTMLExporter(sanitize_html=sanitize, exclude_input=True).from_notebook_node(report)
    body, texts, parser = page[page.index("<main>") :], [], HTMLParser()
    parser.handle_data = texts.append
    parser.feed(body)
    shown = re.sub(r"\s", "", "".join(texts))
    assert "OfferstringLinesstringAbsentlong$5or<s>$10onetwonull1row" in shown
    assert (shown.count("<"), "isfuzzy" in shown) == (1, True)
    assert body.count('src="data:image/png') == 1


def test_nbconvert_writes_markdown(report):
    text, resources = MarkdownExporter().from_notebook_node(report)
    assert "<b>Offer</b>" in text
    assert [picture[:4] for picture in resources["outputs"].values()] == [b"\x89PNG"]


DEFAULTS = """
let since = datetime(2020-01-01); // the first day
let window = 1d; let code = '0'; let least = 5; let hosts = dynamic([]);
let until = since + window;
declare query_parameters(['the user']: string = 'nobody')"""


def with_parameters(query, folder):
    notebook = notebook_of(DEFAULTS, query)
    notebook.cells[0].metadata.tags = ["parameters"]
    nbformat.write(notebook, folder / "in.ipynb")
    return folder / "in.ipynb", folder / "out.ipynb"


def first_row(path):
    [output] = nbformat.read(path, as_version=4).cells[-1].outputs
    return output.data["application/vnd.kqlite.table.v1+json"]["rows"][0]


def test_papermills_command_gives_each_value_the_type_of_its_default(tmp_path):
    paths = with_parameters("print until, code == '50126', least, hosts[1], ['the user']", tmp_path)
    user = "it's\\\n'; print 1 // 東京"
    values = {"since": "2025-03-04", "window": "36h", "code": "50126", "least": "2.5", "hosts": '["a", "b"]'}
    options = [word for pair in {**values, "the user": user}.items() for word in ("-p", *pair)]
    done = subprocess.run(
        [sys.executable, "-m", "papermill", *paths, *options], capture_output=True, text=True
    )
    assert (done.returncode, "unknown parameter" in done.stderr) == (0, False), done.stderr
    assert first_row(paths[1]) == ["2025-03-05T12:00:00Z", "true", "2.5", '"b"', user]


def test_papermill_passes_json_and_refuses_a_value_that_does_not_fit(tmp_path):
    paths = with_parameters("print least, added, big", tmp_path)
    added = {"a'": [True, None, -1.5e30]}
    papermill.execute_notebook(*paths, {"least": None, "added": added, "big": 2**63 - 1}, progress_bar=False)
    assert first_row(paths[1]) == [None, """{"a'":[true,null,-1.5E+30]}""", str(2**63 - 1)]
    with pytest.raises(papermill.PapermillExecutionError, match="`since` must be a datetime"):
        papermill.execute_notebook(*paths, {"since": "yesterday"}, progress_bar=False)


def test_papermill_lists_the_parameters(tmp_path):
    found = papermill.inspect_notebook(with_parameters("", tmp_path)[0])
    assert [
        (found[name]["inferred_type_name"], found[name]["default"]) for name in ("until", "the user")
    ] == [
        ("datetime", "since + window"),
        ("string", "'nobody'"),
    ]


@pytest.mark.parametrize(
    ("is_own_python", "fills_resource_dir"),
    [(True, True), (False, True), (True, False)],
    ids=["activated", "another-python", "no-resource-dir"],
)
def test_the_kernel_starts_with_whichever_python_is_on_the_path(tmp_path, is_own_python, fills_resource_dir):
    """As VS Code starts it: `argv` as written, with only its placeholders filled in."""
    spec = get_kernel_spec("kql")
    connection, _ = write_connection_file(str(tmp_path / "a connection.json"), ip="127.0.0.1", key=b"key")
    argv = [word.replace("{connection_file}", connection) for word in spec.argv]
    if fills_resource_dir:
        argv = [word.replace("{resource_dir}", spec.resource_dir) for word in argv]
    venv.create(tmp_path / "bare", symlinks=os.name != "nt")
    own = os.path.dirname(sys.executable)
    path = own if is_own_python else str(tmp_path / "bare" / ("Scripts" if os.name == "nt" else "bin"))
    for name in ("kqlite", "launch", "runpy"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('a file beside the notebook was run')")

    client = BlockingKernelClient()
    client.load_connection_file(connection)
    with subprocess.Popen(argv, cwd=tmp_path, env={**os.environ, "PATH": path}) as kernel:
        try:
            client.start_channels(hb=False)
            assert client.execute("print 1", reply=True, timeout=PATIENCE)["content"]["status"] == "ok"
        finally:
            client.stop_channels()
            kernel.kill()
