"""`Wrap`, and the charts that it gives."""

import base64
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from kqlite import Client, KqlError, Wrap


def test_column_names_need_no_quoting():
    name = "it's | take 0"
    wrap = Wrap(pd.DataFrame({name: [2, 2, 3], "by": 1, 0: 5}))
    answer = wrap.project(name, "by", 0).distinct().summarize("n = count()", by=[name, "by"]).sort(name).df
    assert answer.to_dict("list") == {name: [3, 2], "by": [1, 1], "n": [1, 1]}
    assert list(wrap.join(wrap, on=name, kind="leftsemi").project_away(name).df) == ["by", "0"]


def test_a_comment_cannot_swallow_the_next_argument(logs):
    assert list(Wrap(logs).summarize("count() // all", by="user").df) == ["user", "count_"]
    with pytest.raises(KqlError):
        Wrap(logs).project("user // who", "status")


def test_chaining_keeps_kql_types(logs):
    typed = Wrap(logs).project("d = dynamic('text')", "g = guid(null)").take(1)
    assert typed.df.d.tolist() == ["text"]
    assert typed.execute("self | getschema").df.ColumnType.tolist() == ["dynamic", "guid"]


def test_join_uses_the_dialect(logs):
    other = pl.DataFrame({"user": ["cy"], "status": [1]})
    assert list(Wrap(logs).join(other, "user").df)[-2:] == ["user1", "status1"]
    assert list(Wrap(logs, dialect="adxlite").take(9).join(other, "user").df)[-1] == "status_right"


def test_any_table_can_be_wrapped():
    wrap = Wrap(pl.DataFrame({"n": [1, 2]}))
    assert (len(wrap), wrap.df.n.tolist()) == (2, [1, 2])
    assert (
        len(wrap.execute("declare query_parameters(least: long); self | where n >= least", {"least": 2})) == 1
    )
    with pytest.raises(TypeError, match="not list"):
        Wrap([1])


def test_a_chart_is_shown_as_one_picture(logs):
    chart = Wrap(logs).project("at", "status").render("timechart", title='"><script>')
    png, size = chart._repr_png_()
    assert base64.b64encode(png).decode() in chart._repr_html_()
    assert f'width="{size["width"]}"' in chart._repr_html_()
    assert "<script>" not in chart._repr_html_()
    assert "<table" in Wrap(logs).render("table")._repr_html_()


@pytest.mark.parametrize("most", [np.int64(900), np.float32(900), np.uint16(900), np.array(900.0)])
def test_a_property_takes_numpy_numbers(logs, most):
    chart = Wrap(logs).project("at", "status").render("timechart", ymax=most, accumulate=np.False_)
    assert chart.figure.axes[0].get_ylim()[1] == 900


def test_a_dataframes_method_points_to_the_dataframe(logs):
    rows = Wrap(logs).project("user", "status")
    for result, way in [
        (rows, "df"),
        (rows.render("barchart"), "df"),
        (Client().execute("print 1"), "to_pandas()"),
    ]:
        with pytest.raises(AttributeError) as caught:
            result.head()
        assert str(caught.value).endswith(f"write .{way}.head")
    with pytest.raises(AttributeError, match=r"write \.df\.status"):
        rows.status.max()
    with pytest.raises(AttributeError, match=r"no attribute 'wher'$"):
        rows.wher("true")


def test_a_wrong_chart_fails_at_once(logs):
    with pytest.raises(KqlError, match="absent"):
        Wrap(logs).render("barchart", xcolumn="absent")


def test_the_figure_holds_the_series():
    frame = pd.DataFrame({"the x": [1, 2], "_a": [3, 4], "$b^$": [5, 6], "unused": 0})
    chart = Wrap(frame).render("linechart", xcolumn="the x", ycolumns=["_a", "$b^$"], ymax=10)
    [axes] = chart.figure.axes
    assert [line.get_xydata().tolist() for line in axes.lines] == [[[1, 3], [2, 4]], [[1, 5], [2, 6]]]
    assert (axes.get_xlabel(), axes.get_ylim()[1]) == ("the x", 10)
    assert [text.get_text() for text in chart.figure.legends[0].texts] == ["_a", r"\$b^\$"]
    chart.figure.savefig(io.BytesIO())


def test_bars_stack_in_the_figure():
    frame = pd.DataFrame({"k": ["a", "b"], "x": [1, 2], "y": [10, 20]})
    [axes] = Wrap(frame).render("columnchart", kind="stacked").figure.axes
    assert [(bar.get_y(), bar.get_height()) for bar in axes.patches] == [(0, 1), (0, 2), (1, 10), (2, 20)]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["a", "b"]


@pytest.mark.parametrize(
    "rest",
    [
        "project at, status, seconds | render timechart with (ysplit=panels)",
        "project at, status, seconds | render timechart with (ysplit=axes, yaxis=log)",
        "project user, took = seconds * 1s | render barchart",
        "project at, status, seconds | render areachart with (kind=stacked100)",
        "project seconds, status | render scatterchart",
        "project user, status | render piechart",
        "count | render card",
        "project at, status | take 0 | render timechart",
        "render table",
    ],
)
def test_every_shape_of_chart_has_a_figure(logs, rest):
    assert Wrap(logs).execute(f"self | {rest}").figure._repr_png_().startswith(b"\x89PNG")


def test_a_key_of_an_earlier_step_is_not_a_measure():
    times = pd.to_datetime(["2025-01-01", "2025-01-01", "2025-01-02"])
    counts = Wrap(pd.DataFrame({"at": times, "status": [200, 404, 200]})).summarize(
        "count()", ["at", "status"]
    )
    assert [line.get_label() for line in counts.render("timechart").figure.axes[0].lines] == ["200", "404"]


def test_a_figure_keeps_a_bar_thinner_than_a_pixel():
    from matplotlib.image import imread

    for spike in (700, 701, 702):
        values = pd.DataFrame({"v": [100 if at == spike else 1 for at in range(1500)]})
        pixels = imread(io.BytesIO(Wrap(values).render("columnchart").figure._repr_png_()))
        upper = pixels[: len(pixels) // 2]
        assert (upper[..., 2] - upper[..., 0] > 0.5).any()
