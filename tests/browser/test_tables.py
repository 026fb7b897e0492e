"""The table's controls, in a saved notebook that is not trusted and has no kernel."""

import csv
import io
import re

import pytest
from conftest import clipboard, executed
from playwright.sync_api import expect

from kqlite import Client

NUMBERS = (
    "range n from 1 to 5000 step 1 | extend Host = strcat('Web-', n % 7), Blank = '', Absent = long(null)"
)
# In each column, the values ascend with Rank, and neighbours are too close for a double to tell apart.
CLOSE = """datatable(Rank: string, l: long, d: decimal, t: datetime, s: timespan, r: real, j: dynamic) [
    'c', 9007199254740993, decimal(0.30000000000000000000000001), datetime(2025-01-01 00:00:00.0000001),
        time(10675199.00:00:00.0000001), 1e300, dynamic(10),
    'null', long(null), decimal(null), datetime(null), timespan(null), real(nan), dynamic(null),
    'a', -9223372036854775808, decimal(-1e70), datetime(1601-01-01), -2d, real(-inf), dynamic(-1.5),
    'd', 9007199254740994, decimal(2), datetime(2025-01-01 00:00:00.5), time(10675199.00:00:00.0000002),
        real(inf), dynamic('1'),
    'b', 9007199254740992, decimal(0.3), datetime(2025-01-01), -1h, 1e-7, dynamic(9)]"""
# The second row differs from the first in every field, as little as it can.
ODD = r"""datatable(
    Id: int, ['Sign-in\'s "name"']: string, ['where']: long, d: decimal, t: datetime, s: timespan, r: real,
    b: bool, g: guid, e: string, Bag: dynamic, Text: string, Word: dynamic
) [
    1, 'it\'s C:\\new\n"<b>$a$</b>"\u202e\u0000😀', 9007199254740993, decimal(0.30000000000000000000000001),
    datetime(2025-01-01 00:00:00.0000001), time(-1.02:03:04.0000001), real(-inf), true,
    guid(0f8fad5b-d9cb-469f-a165-70867728950e), '',
    dynamic({'10': 9007199254740993, '2': [null, {'a\'b': 1.5}], 'by': datetime(2025-01-01),
        '__proto__': true}),
    '{"user": {"ids": [1.50, 99999999999999999999]}}', dynamic('1'),
    2, 'it\'s', 9007199254740992, decimal(0.3), datetime(2025-01-01), time(-1.02:03:04), real(nan), false,
    guid(null), 'e',
    dynamic({'10': 9007199254740992, '2': [0, {'a\'b': 1.25}], 'by': datetime(2025-01-02),
        '__proto__': false}),
    '{"user": {"ids": [1.25, 3]}}', dynamic('2')]"""
FORMULAS = r"""datatable(['=name']: string, n: long, s: timespan, j: dynamic) [
    '=1+1', -5, -1h, dynamic('@SUM(A1)'), ' +cmd', 0, 1h, dynamic({'a': 1}),
    'a,"b"\n東京', 9007199254740993, timespan(null), dynamic(-2), '-3', long(null), 1h, dynamic('\t=x')]"""
LONG = """range n from 1 to 4 step 1
| project Text = strcat(n, strrep(strrep('x', 1000), 200)),
    Bag = bag_pack('n', n, 'Tail', strrep(strrep('"', 1000), 200)), List = range(1, 450, 1)"""
CELLS = {
    "pages": NUMBERS,
    "filter": NUMBERS,
    "empty": NUMBERS,
    "keys": NUMBERS,
    "close": CLOSE,
    "odd": ODD,
    "menu": ODD,
    "formulas": FORMULAS,
    "long": LONG,
    "edited": "print Kept = 'readable'",
}


@pytest.fixture(scope="module")
def page(jupyter):
    notebook = executed(*CELLS.values())
    notebook.cells[-1].outputs[0].data["application/vnd.kqlite.table.v1+json"]["rows"] = [[{}, 5]]
    page = jupyter.open_saved(notebook)
    yield page
    page.context.close()


def output(page, name):
    return page.locator(".jp-Cell").nth(list(CELLS).index(name)).locator(".jp-OutputArea")


def column(table, position=0):
    return table.locator(f"tbody td:nth-child({position + 1})")


def numbers(values):
    return list(map(str, values))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def download(page, table):
    with page.expect_download() as started:
        table.get_by_role("button", name="Download").click()
    text = started.value.path().read_bytes().decode("utf-8-sig")
    return started.value.suggested_filename, list(csv.reader(io.StringIO(text, newline="")))


def test_pages_go_through_the_rows_that_were_sent_and_say_so(page):
    table = output(page, "pages")
    expect(table).to_contain_text("first 100 of 5,000 rows")
    expect(table).to_contain_text("use only the first 100 rows")
    expect(table).to_contain_text("set display_rows = 1000;")
    expect(column(table)).to_have_text(numbers(range(1, 21)))
    table.get_by_label("Next page").click()
    expect(column(table)).to_have_text(numbers(range(21, 41)))
    table.get_by_label("Rows per page").select_option("50")
    table.get_by_label("Next page").click()
    expect(table).to_contain_text("51\N{EN DASH}100 of 100")
    expect(table.get_by_label("Next page")).to_be_disabled()


def test_a_filter_and_a_sort_cover_every_page_and_the_download(page):
    table = output(page, "filter")
    table.get_by_label("Filter rows").fill("wEB-3")
    table.get_by_role("columnheader").first.dblclick()
    matching = numbers(range(94, 0, -7))
    expect(column(table)).to_have_text(matching)
    expect(table).to_contain_text("14 matching")
    name, rows = download(page, table)
    assert (name, [row[0] for row in rows]) == ("result-14-of-5000-rows.csv", ["n", *matching])
    table.get_by_label("Filter rows").fill("nowhere")
    expect(table).to_contain_text("0 matching")
    expect(column(table)).to_have_count(0)


def test_empty_columns_can_be_hidden(page):
    table = output(page, "empty")
    table.get_by_role("button", name="Hide 2 empty columns").click()
    expect(table.locator("th span")).to_have_text(["n", "Host"])
    table.get_by_role("button", name="Details", exact=True).click()
    expect(table.get_by_role("treeitem")).to_have_text(["n1", "HostWeb-1"])
    table.get_by_role("button", name="Hide 2 empty columns").click()
    expect(table.get_by_role("columnheader")).to_have_count(4)


def test_sorting_is_exact_with_nulls_last(page):
    table = output(page, "close")
    for position in range(1, 7):
        for order in ("a b c d null", "d c b a null", "c null a d b"):
            table.get_by_role("columnheader").nth(position).click()
            expect(column(table)).to_have_text(order.split())


def test_the_keyboard_does_it_all_and_leaves_the_notebook_alone(page):
    table = output(page, "keys")
    cell = page.locator(".jp-Cell").nth(list(CELLS).index("keys"))
    cell.focus()
    for _ in range(20):
        if table.locator("td:focus").count():
            break
        press(page, "Tab")
    press(page, "PageDown", "ArrowDown", "w")
    assert clipboard(page) == "| where n == 22"
    press(page, "ArrowUp", "ArrowUp", "Enter", "Enter", "ArrowDown", "ControlOrMeta+c")
    assert clipboard(page) == "100"
    # To the notebook, these delete the cell, cut it, and make it Markdown.
    press(page, "d", "d", "x", "m", "/")
    page.keyboard.type("web-3")
    press(page, "ArrowDown", "ControlOrMeta+End", "Home", "Enter", "ArrowDown", "p")
    expect(table.get_by_role("treeitem").first).to_have_text("n3")
    assert clipboard(page) == "Host"
    press(page, "Escape")
    expect(table.get_by_role("tree")).to_be_hidden()
    expect(table.locator("td:focus")).to_have_text("3")
    press(page, "Escape")
    expect(cell).to_be_focused()
    expect(page.locator(".jp-CodeCell")).to_have_count(len(CELLS))


def test_every_copied_where_finds_its_own_row_and_every_path_its_value(page):
    table, client = output(page, "odd"), Client()
    for row in (1, 2):
        column(table).nth(row - 1).dblclick()
        paths = []
        while not paths or paths[-1] != "Word":
            press(page, "w")
            where = clipboard(page)
            assert client.query(f"{ODD} {where}").Id.tolist() == [row], where
            press(page, "p")
            paths.append(clipboard(page))
            if table.locator("[aria-expanded=false]:focus").count():
                press(page, "ArrowRight")
            press(page, "ArrowDown")
    assert paths[1:3] == ["['Sign-in\\'s \"name\"']", "['where']"]
    assert paths[10:18] == [
        "Bag",
        "Bag['10']",
        "Bag['2']",
        "Bag['2'][0]",
        "Bag['2'][1]",
        "Bag['2'][1]['a\\'b']",
        "Bag['by']",
        "Bag.__proto__",
    ]
    assert client.query(f"{ODD} | project v = toreal({paths[-3]})").v.tolist() == [1.5, 1.25]


def test_values_are_shown_as_text_and_copied_exactly(page):
    table = output(page, "menu")
    expect(column(table, 1).first).to_have_text('it\'s C:\\new\\n"<b>$a$</b>"\\u{202e}\\u{0}😀')
    for position, copied in [(2, "9007199254740993"), (4, "2025-01-01T00:00:00.0000001Z"), (12, "1")]:
        column(table, position).first.click()
        table.get_by_label("Copy Value").click()
        assert clipboard(page) == copied
    column(table, 3).first.click(button="right")
    page.get_by_role("menuitem", name="Copy as where").click()
    assert clipboard(page) == "| where d == decimal(0.30000000000000000000000001)"


def test_a_download_has_what_an_export_would_and_no_formula(page, tmp_path):
    name, rows = download(page, output(page, "formulas"))
    Client().execute(f".export to csv (@'{tmp_path / name}') <| {FORMULAS}")
    with open(tmp_path / name, encoding="utf-8", newline="") as exported:
        assert rows == list(csv.reader(exported))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "' +cmd", 'a,"b"\n東京', "-3"]


def test_a_cut_value_says_so_and_is_found_by_its_start(page):
    table = output(page, "long")
    expect(table).to_contain_text(re.compile(r"8 values are cut at [\d,]+ characters.*\.export"))
    column(table, 1).nth(2).dblclick()
    expect(table.get_by_role("treeitem").nth(1)).to_contain_text("2 keys, and the rest is cut")
    for moves, found in [(["ArrowUp"], 1), (["ArrowDown"], 1), (["ArrowDown"], 1), (["ArrowDown"], 4)]:
        press(page, *moves, "w")
        assert len(Client().query(f"{LONG} {clipboard(page)}")) == found
    expect(table).to_contain_text("Copied, for the start of a cut value")
    press(page, "End", "Enter", "End", "Enter", "End", "Enter", "End", "p")
    assert clipboard(page) == "List[449]"
    csv.field_size_limit(1 << 20)
    download(page, table)
    expect(table).to_contain_text("with 8 cut values")


def test_a_damaged_output_shows_its_text(page):
    expect(output(page, "edited").locator("pre")).to_contain_text("readable")
