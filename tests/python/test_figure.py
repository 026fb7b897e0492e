"""`.figure` shows what the chart's own PNG shows."""

import io

import pandas as pd
import pytest

from kqlite import Wrap


def figure(query):
    return Wrap(pd.DataFrame({"unused": [1]})).execute(query).figure


def texts(artists):
    return [artist.get_text() for artist in artists]


@pytest.mark.parametrize("kind", ["barchart", "columnchart"])
def test_every_bar_is_named_and_no_names_overlap(kind):
    drawn = figure(f"range n from 1 to 45 step 1 | project k = strcat('host-', n), n | render {kind}")
    drawn.draw_without_rendering()
    [axes] = drawn.axes
    labels = axes.get_yticklabels() if kind == "barchart" else axes.get_xticklabels()
    assert texts(labels) == [f"host-{n}" for n in range(1, 46)]
    boxes = [label.get_window_extent() for label in labels]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_values_are_written():
    rows = "datatable(k: string, n: long) ['a', 3000, 'b', 1000]"
    assert texts(figure(f"{rows} | render barchart").axes[0].texts) == ["3,000", "1,000"]
    assert texts(figure(f"{rows} | render linechart").axes[0].texts) == ["3,000 at a"]
    assert texts(figure(f"{rows} | render piechart").legends[0].texts) == [
        "a: 3,000 (75.0%)",
        "b: 1,000 (25.0%)",
    ]


def test_a_long_legend_is_distinct_and_beside_the_plot():
    drawn = figure("""
        range n from 1 to 14 step 1 | mv-expand x = dynamic([1, 2]) to typeof(long)
        | project x, k = iff(n == 14, 'Other', strcat(strrep('a', 90), n, strrep('z', 90))), n
        | render stackedareachart
    """)
    drawn.draw_without_rendering()
    [legend], plot = drawn.legends, drawn.axes[0].get_window_extent()
    assert len(set(texts(legend.texts))) == 12
    assert texts(legend.texts)[-2:] == ["Other", "Other (3 series)"]
    assert not legend.get_window_extent().overlaps(plot)
    assert plot.width > drawn.bbox.width / 2


@pytest.mark.parametrize(
    "edit",
    [
        lambda drawn: drawn.axes[0].set_xlabel("requests"),
        lambda drawn: drawn.axes[0].get_xticklabels()[0].set_color("red"),
        lambda drawn: drawn.legends[0].texts[0].set_text("mine"),
        lambda drawn: drawn.axes[0].set_position((0.3, 0.3, 0.3, 0.3)),
    ],
)
def test_a_figure_knows_whether_it_was_edited(edit):
    drawn = figure("range x from 1 to 3 step 1 | extend a = x, b = 2 | render linechart with (title='T')")
    drawn.savefig(io.BytesIO(), format="svg")
    assert drawn.edited_png() is None
    assert drawn.edited_png() is None
    edit(drawn)
    drawn.savefig(io.BytesIO())
    png, width, height = drawn.edited_png()
    assert png.startswith(b"\x89PNG")
    assert width > height
