"""Runs the manual's KQL and Python examples: a page at a time, in order, in a new process and folder."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# The Rust tests run the entries that these are made from.
GENERATED = {"functions.md", "operators.md"}
BLOCK = re.compile(r"^( *)(`{3,})(kql|python)\n(.*?)^\1\2$", re.MULTILINE | re.DOTALL)

RUNNER = """
import textwrap
import kqlite

client, variables = kqlite.Client(), {{"__name__": "__main__"}}
for line, language, code in {blocks!r}:
    # The padding makes an error's line number the page's.
    code = "\\n" * line + textwrap.dedent(code)
    if language == "python":
        exec(compile(code, {page!r}, "exec"), variables)
        for name in [name for name in variables if name.startswith("test_")]:
            variables.pop(name)()
    else:
        for output in client._session.run(code, kqlite._tables.Namespace({{}}, {{}})):
            output.chart_bundle()
    print(line)
"""


def examples(page):
    text = page.read_text(encoding="utf-8")
    return [(text.count("\n", 0, block.start(4)), block[3], block[4]) for block in BLOCK.finditer(text)]


PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if page.name not in GENERATED and examples(page)
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, run_python):
    blocks = examples(page)
    printed = run_python(RUNNER.format(blocks=blocks, page=str(page)))
    assert printed.splitlines()[-1] == str(blocks[-1][0])
