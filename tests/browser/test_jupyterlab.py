"""JupyterLab with a live kernel: editing, running and interrupting."""

import re

import pytest
from conftest import run_all
from playwright.sync_api import expect

SAMPLE = """\
.set-or-replace Requests <| range Minute from 0 to 719 step 1
| extend Time = datetime(2025-03-04) + Minute * 1m, Host = iff(Minute % 2 == 0, "web-1", "web-2")
| extend IsSlow = Host == "web-2" and Minute between (400 .. 470)
| project Time, Host, Millis = 40 + Minute % 17 + iff(IsSlow, 90, 0)"""


def expect_style(page, text, style):
    token = page.locator(".jp-Cell .cm-line span").get_by_text(text, exact=True).first
    colour = page.evaluate(
        """style => {
            const probe = document.body.appendChild(document.createElement("span"));
            probe.style.color = `var(--jp-mirror-editor-${style}-color)`;
            return getComputedStyle(probe).color;
        }""",
        style,
    )
    expect(token).to_have_css("color", colour)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_table_and_a_chart(open_notebook, theme):
    page = open_notebook(
        SAMPLE,
        "Requests | summarize Slowest = max(Millis), Calls = count() by Host",
        "Requests | summarize avg(Millis) by Host, bin(Time, 10m) | render timechart",
        theme=theme,
    )
    run_all(page)
    expect(page.locator(".jp-OutputArea table").nth(1)).to_contain_text(re.compile(r"web-2\s*146\s*360"))
    expect(page.locator(".jp-OutputArea td", has_text="web-2")).to_have_css("text-align", "left")
    chart = page.locator(".jp-OutputArea img")
    expect(chart).to_be_visible()
    assert chart.evaluate("image => image.decode().then(() => image.naturalWidth / image.width)") >= 2


def test_highlighting(open_notebook):
    page = open_notebook('Logs // a note\n| mv-expand Tags\n| where Line !has @"C:\\" and Time > ago(1.5h)')
    for text, style in [
        ("// a note", "comment"),
        ("mv-expand", "keyword"),
        ("!has", "keyword"),
        ('@"C:\\"', "string"),
        ("ago", "builtin"),
        ("1.5h", "number"),
    ]:
        expect_style(page, text, style)


def test_a_python_cell_is_highlighted_as_kql_while_it_starts_with_the_magic(open_notebook):
    page = open_notebook("%%kql\nT | summarize count() # python", kernel="python3")
    expect_style(page, "summarize", "keyword")
    page.locator(".jp-Cell .cm-content").click()
    page.keyboard.press("ControlOrMeta+Home")
    page.keyboard.press("Delete")
    page.keyboard.press("Delete")
    expect_style(page, "# python", "comment")
    page.keyboard.type("%%")
    expect_style(page, "summarize", "keyword")


def test_completion_offers_the_columns(open_notebook):
    page = open_notebook(SAMPLE, "")
    run_all(page)
    expect(page.locator(".jp-OutputArea table")).to_be_visible()
    page.locator(".jp-Cell .cm-content").nth(1).click()
    page.keyboard.type("Requests | project Host,")
    page.keyboard.press("Tab")
    expect(page.locator(".jp-Completer")).to_contain_text("Millis")


def test_names_stay_text_in_completion_and_help(open_notebook):
    name = "<img src=x onerror=alert(1)>"
    page = open_notebook(f".set Odd <| print ['{name}'] = 1, Seen = now()", "")
    run_all(page)
    expect(page.locator(".jp-OutputArea table")).to_be_visible()
    page.locator(".jp-Cell .cm-content").nth(1).click()
    page.keyboard.type("Odd")
    page.keyboard.press("Shift+Tab")
    expect(page.locator(".jp-Tooltip")).to_contain_text(f"['{name}']: long")
    page.keyboard.type(" | project-away Seen,")
    page.keyboard.press("Tab")
    expect(page.locator(".jp-Completer-item").first).to_contain_text(name)
    expect(page.locator(".jp-Completer-item").last).to_contain_text("datetime")


def test_progress_goes_when_the_cell_is_interrupted_and_the_next_cell_does_not_run(open_notebook):
    page = open_notebook("range x from 1 to 1000000000000 step 1 | where x < 0", "print 'ran'")
    run_all(page)
    output = page.locator(".jp-OutputArea")
    expect(output.first).to_contain_text("Running for")
    page.locator('.jp-Toolbar [data-command="notebook:interrupt-kernel"]').click()
    expect(output.first).to_have_text("error: interrupted", use_inner_text=True)
    expect(page.locator(".jp-InputPrompt").nth(1)).not_to_contain_text("*")
    expect(output.nth(1)).to_be_empty()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_notice_stays_text(open_notebook, theme):
    page = open_notebook(
        "union isfuzzy=true ['<b>$a$'], (print Hosts = 2)",
        "range n from 1 to 40 step 1 | project Host = strcat('web-', n), n | render piechart",
        "print Hosts = 2 | where hosts > 1 | extend strlne(Hosts)",
        theme=theme,
    )
    run_all(page)
    expect(page.locator(".jp-OutputArea code").last).to_have_text("<b>$a$")
    expect(page.locator(".jp-RenderedHTML").last).to_contain_text("of 40 slices")
    expect(page.locator(".jp-OutputArea").last).to_contain_text("no function `strlne`")
