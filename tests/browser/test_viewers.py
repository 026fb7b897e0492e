"""One notebook wherever it is read: either theme, Notebook 7, an export, and paper."""

import re
from io import BytesIO

import pytest
from conftest import choose, clipboard, executed, notebook_of, run_all
from PIL import Image
from playwright.sync_api import expect

TABLE = """range n from 1 to 60 step 1
| project Time = datetime(2025-03-04) + n * 1m, Offer = '$5 or $10', n,
    Note = iff(n == 2, strcat(strrep('<b>word</b> ', 120), 'the end'), 'short'), Bag = bag_pack('n', n)"""
LINES = """range n from 0 to 19 step 1
| project At = datetime(2025-03-04 00:00:00.0000001) + n / 2 * 1h, Host = iff(n % 2 == 0, '<b>a', 'b'),
    Hits = iff(n == 8, 1234567.125, toreal(n))
| render timechart"""
NOTICE = "union isfuzzy=true Absent, (print Hosts = 2)"
PIE = "datatable(Team: string, n: long) ['red', 3, 'blue', 1] | render piechart"
BARS = "datatable(Team: string, n: long) ['red', 3, 'blue', 1] | render barchart"
QUERIES = [TABLE, LINES, NOTICE, PIE, BARS]


@pytest.fixture(scope="module")
def notebook():
    """The kernel's outputs, and then the magic's."""
    notebook = executed(*QUERIES)
    magic = executed("%load_ext kqlite", *(f"%%kql\n{query}" for query in QUERIES[:3]), kernel="python3")
    notebook.cells += magic.cells[1:]
    return notebook


def brightness(locator):
    """Of the commonest colour on the screen, from 0 to 1."""
    counts = Image.open(BytesIO(locator.screenshot())).convert("L").histogram()
    return counts.index(max(counts)) / 255


def hover(chart, x, y):
    """At shares of the picture's width and height."""
    chart.scroll_into_view_if_needed()
    box = chart.bounding_box()
    chart.hover(position={"x": x * box["width"], "y": y * box["height"]})
    return chart.get_by_role("status")


@pytest.mark.parametrize(("theme", "trusted"), [("light", True), ("dark", False)])
def test_tables_and_charts_of_the_kernel_and_the_magic_suit_the_theme(jupyter, notebook, theme, trusted):
    page = jupyter.open_saved(notebook, trusted=trusted, theme=theme)
    tables, charts = page.locator(".kqlite-table"), page.locator(".kqlite-chart")
    expect(tables).to_have_count(4)
    # Only a trusted notebook keeps the inline style of its HTML.
    expect(page.locator(".jp-RenderedHTML.jp-mod-trusted")).to_have_count(int(trusted))
    expect(tables.nth(3)).to_contain_text("isfuzzy")
    for table, chart in [(tables.nth(0), charts.nth(0)), (tables.nth(2), charts.nth(3))]:
        expect(table.locator("td").nth(1)).to_have_text("$5 or $10")
        expect(chart.get_by_role("img")).to_have_attribute("alt", re.compile("<b>a"))
        tooltip = hover(chart, 0.45, 0.15)
        expect(tooltip).to_contain_text(re.compile(r"2025-03-04T04:00:00.0000001Z\s*<b>a: 1,?234,?567.125"))
        for shown in (tooltip, chart, table):
            assert (brightness(shown) > 0.5) == (theme == "light")
    tables.first.locator("td").nth(9).dblclick()
    expect(tables.first.get_by_role("treeitem").last).to_have_text("n2")


def test_the_pointer_and_the_keys_read_each_kind_of_mark(jupyter, notebook):
    page = jupyter.open_saved(notebook)
    lines, pie, bars = (page.locator(".kqlite-chart").nth(index) for index in range(3))
    expect(hover(bars, 0.8, 0.25)).to_contain_text(re.compile(r"red\s*n: 3"))
    expect(hover(pie, 0.4, 0.7)).to_contain_text("red: 3 (75.0%)")
    expect(bars.get_by_role("status")).to_be_empty()
    pie.press("ArrowRight")
    expect(pie).to_contain_text("blue: 1 (25.0%)")
    for key in ("Home", "ArrowRight", "ArrowDown"):
        lines.press(key)
    expect(lines).to_contain_text(re.compile(r"T01:00:00.0000001Z\s*b: 3"))


def test_notebook_7_runs_highlights_and_explores(jupyter):
    page = jupyter.open(notebook_of(TABLE, LINES), app="notebooks")
    expect(page.locator(".jp-Notebook-ExecutionIndicator")).to_have_attribute("data-status", "idle")
    expect(page.locator(".cm-line span").get_by_text("project", exact=True).first).to_be_visible()
    run_all(page)
    expect(hover(page.locator(".kqlite-chart"), 0.45, 0.15)).to_contain_text("T04:00")
    # The run ends by taking the focus.
    expect(page.locator(".jp-Cell").last).to_be_focused()
    page.get_by_role("gridcell", name="$5 or $10").first.click()
    for key in ("x", "ArrowRight", "ArrowDown", "w"):
        page.keyboard.press(key)
    assert clipboard(page) == "| where n == 2"


def expect_nothing_clipped(page):
    page.emulate_media(media="print")
    clipped = """frames => frames
        .filter(frame => getComputedStyle(frame).overflow != "visible")
        .filter(it => it.scrollHeight > it.clientHeight + 1 || it.scrollWidth > it.clientWidth + 1)
        .map(frame => frame.outerHTML.slice(0, 200))"""
    assert page.locator(".jp-OutputArea, .jp-OutputArea *").evaluate_all(clipped) == []


@pytest.mark.parametrize("sanitize", [True, False])
def test_the_menus_export_reads_well_on_screen_and_on_paper(jupyter, notebook, sanitize, tmp_path):
    lab = jupyter.open_saved(notebook)
    choose(lab, "File", "Save and Export Notebook As", "HTML")
    lab.get_by_role("dialog").get_by_role("checkbox").set_checked(sanitize)
    with lab.expect_download() as started:
        lab.locator(".jp-Dialog-button.jp-mod-accept").click()
    started.value.save_as(tmp_path / "export.html")

    page = lab.context.browser.new_page(viewport={"width": 760, "height": 1000})
    # The export asks for scripts from the internet, which these outputs do not need.
    page.route(re.compile("^http"), lambda route: route.abort())
    page.goto((tmp_path / "export.html").as_uri())
    expect(page.locator(".jp-OutputArea img")).to_have_count(4)
    assert (page.locator(".kqlite [style]").count() == 0) == sanitize
    for table in (page.locator(".kqlite").nth(0), page.locator(".kqlite").nth(2)):
        expect(table.locator("tr").first.locator("b")).to_have_text(["Time", "Offer", "n", "Note", "Bag"])
        expect(table.locator("tr")).to_have_count(61)
        expect(table.locator("pre")).to_contain_text("<b>word</b> the end")
    shown = "".join(page.locator(".jp-OutputArea").all_inner_texts())
    assert set(re.findall(r"</?(\w+)", shown)) == {"b"}
    assert "isfuzzy" in shown
    expect_nothing_clipped(page)


def test_printing_the_page_shows_every_row(jupyter, notebook):
    page = jupyter.open_saved(notebook, app="notebooks")
    rows = page.locator(".kqlite-table").first.locator("tbody tr")
    expect(rows).to_have_count(20)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(rows).to_have_count(60)
    expect_nothing_clipped(page)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(rows).to_have_count(20)
