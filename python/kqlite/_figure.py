"""Draws the engine's description of a chart with matplotlib. Every choice has been made already."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from matplotlib import dates, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

if TYPE_CHECKING:
    import pandas as pd

Json: TypeAlias = dict[str, Any]
Numbers: TypeAlias = np.ndarray[Any, Any]

_MOST_CATEGORY_LABELS = 40
_MOST_TABLE_ROWS = 30
_MOST_CELL_CHARS = 40
# As a share of the axis.
_THIN_BAR = 1 / 300
_TIME_UNITS = ((86_400, "d"), (3_600, "h"), (60, "m"), (1, "s"), (0.001, "ms"))


class ChartFigure(Figure):
    """A figure that a notebook shows without pyplot, which would also keep it alive for ever."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def draw_chart(chart: Json) -> Figure:
    figure = ChartFigure(figsize=(9, 4.5), layout="constrained")
    draw = {"plot": _draw_plot, "pie": _draw_pie, "cards": _draw_cards, "empty": _draw_message}
    marks = draw[chart["kind"]](figure, chart)
    if chart["legend"] and marks:
        figure.legend(marks.values(), map(_literal, marks), loc="outside right upper", frameon=False)
    if chart["title"]:
        figure.suptitle(_literal(chart["title"]))
    _add_notes(figure, chart["notes"])
    return figure


def draw_table(frame: pd.DataFrame) -> Figure:
    shown = frame.head(_MOST_TABLE_ROWS).astype(object)
    rows = [list(frame.columns), *shown.where(shown.notna(), "").to_numpy().tolist()]
    cells = [[_literal(_shortened(str(cell))) for cell in row] for row in rows]
    figure = ChartFigure(figsize=(9, 0.4 + 0.28 * len(rows)), layout="constrained")
    axes = figure.add_subplot()
    axes.set_axis_off()
    if len(frame.columns):
        table = axes.table(cells, cellLoc="left", bbox=Bbox.unit())
        for column in range(len(frame.columns)):
            table[0, column].get_text().set_fontweight("bold")
    if len(frame) > len(shown):
        _add_notes(figure, [f"The first {len(shown)} of {len(frame):,} rows."])
    return figure


def _draw_plot(figure: Figure, plot: Json) -> dict[str, Artist]:
    count, sideways = len(plot["panels"]), plot["mark"] == "bar"
    if sideways:
        grid = figure.subplots(1, count, sharey=True, squeeze=False)
    else:
        figure.set_figheight(max(4.5, 2 * count))
        grid = figure.subplots(count, 1, sharex=True, squeeze=False)
    marks = {}
    for axes, panel in zip(grid.flat, plot["panels"], strict=True):
        twin = (axes.twiny() if sideways else axes.twinx()) if panel["y2"] else None
        for position, series in enumerate(panel["series"]):
            target = twin if twin and series["secondary"] else axes
            marks[series["name"]] = _draw_series(target, plot, panel, position)
        along, across = ("y", "x") if sideways else ("x", "y")
        _set_axis(axes, along, plot["x"], inverted=sideways)
        _set_axis(axes, across, panel["y"])
        axes.grid(axis=across, alpha=0.3)
        axes.set_axisbelow(True)
        if twin:
            _set_axis(twin, across, panel["y2"])
        if panel["title"]:
            axes.set_title(_literal(panel["title"]), fontsize="medium")
        axes.label_outer()
    return marks


def _draw_series(axes: Axes, plot: Json, panel: Json, position: int) -> Artist:
    series = panel["series"][position]
    y_axis = panel["y2"] if series["secondary"] else panel["y"]
    x, y = _coordinates(series["x"], plot["x"]), _coordinates(series["y"], y_axis)
    floor = y_axis["min"] if y_axis["log"] or y_axis["unit"] == "datetime" else 0
    base = _coordinates(series["base"] or [floor] * len(x), y_axis)
    style = {"color": series["color"], "label": _literal(series["name"])}
    mark: Artist
    if plot["mark"] in ("bar", "column"):
        slot, slots = (0, 1) if plot["stacked"] else (position, len(panel["series"]))
        start, end = (_bar_edge(series["x"], plot, edge / slots) for edge in (slot, slot + 1))
        draw = axes.barh if plot["mark"] == "bar" else axes.bar
        # Without an outline, a bar thinner than a pixel may not be drawn at all.
        is_thin = plot["bar_width"] / slots < _THIN_BAR * _axis_length(plot["x"])
        outline = {"edgecolor": series["color"], "linewidth": 1} if is_thin else {}
        bars = draw(start, y - base, end - start, base, align="edge", **style, **outline)
        mark = bars[0] if bars else Artist()
    elif plot["mark"] == "scatter":
        mark = axes.scatter(x, y, s=14, **style)
    else:
        # A point between two gaps has no line to show it.
        present = np.pad(np.isfinite(y), 1)
        alone = present[1:-1] & ~present[:-2] & ~present[2:]
        [mark] = axes.plot(x, y, marker="o" if alone.any() else "", markevery=alone, markersize=4, **style)
        if plot["mark"] == "area":
            axes.fill_between(x, base, y, color=series["color"], alpha=0.4, linewidth=0)
    if marked := series["anomalies"]:
        axes.scatter(x[marked], y[marked], s=50, facecolors="none", edgecolors="red", zorder=3)
    return mark


def _axis_length(axis: Json) -> float:
    """In the units of `bar_width`."""
    return float(np.log10(axis["max"]) - np.log10(axis["min"]) if axis["log"] else axis["max"] - axis["min"])


def _bar_edge(centers: list[float], plot: Json, fraction: float) -> Numbers:
    shift = (fraction - 0.5) * plot["bar_width"]
    x = np.array(centers)
    return _coordinates(x * 10**shift if plot["x"]["log"] else x + shift, plot["x"])


def _coordinates(values: list[float] | Numbers, axis: Json) -> Numbers:
    numbers: Numbers = np.array(values, dtype=float)
    if axis["unit"] == "datetime":
        numbers = numbers / 86_400 + float(dates.date2num(np.datetime64("1970-01-01")))
    return numbers


def _set_axis(axes: Axes, side: str, description: Json, inverted: bool = False) -> None:
    axis: Axis = axes.xaxis if side == "x" else axes.yaxis
    unit, limits = description["unit"], _coordinates([description["min"], description["max"]], description)
    if description["log"]:
        axes.set(**{f"{side}scale": "log"})
    axes.set(**{f"{side}lim": tuple(limits[::-1] if inverted else limits)})
    axis.set_label_text(_literal(description["title"] or ""))
    if unit == "datetime":
        axis.axis_date("UTC")
        axis.set_major_formatter(dates.ConciseDateFormatter(axis.get_major_locator(), "UTC"))
    elif unit == "timespan":
        _tick_durations(axis, description)
    elif unit == "percent":
        axis.set_major_formatter(ticker.PercentFormatter())
    elif unit == "integer" and not description["log"]:
        axis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    elif unit == "category":
        names = description["categories"]
        step = len(names) // _MOST_CATEGORY_LABELS + 1
        labels = [_literal(_shortened(name)) for name in names[::step]]
        is_crowded = side == "x" and len(labels) * max(map(len, labels), default=0) > 80
        slant: Json = {"rotation": 40, "ha": "right"} if is_crowded else {}
        axis.set_ticks(range(0, len(names), step), labels, **slant)


def _draw_pie(figure: Figure, pie: Json) -> dict[str, Artist]:
    slices = pie["slices"]
    wedges = figure.add_subplot().pie(
        [each["value"] for each in slices],
        colors=[each["color"] for each in slices],
        autopct=lambda percent: f"{percent:.0f}%" if percent >= 3 else "",
        startangle=90,
        counterclock=False,
    )[0]
    return {each["label"]: wedge for each, wedge in zip(slices, wedges, strict=True)}


def _draw_cards(figure: Figure, chart: Json) -> dict[str, Artist]:
    figure.set_figheight(2)
    for axes, card in zip(
        figure.subplots(1, len(chart["cards"]), squeeze=False).flat, chart["cards"], strict=True
    ):
        axes.set_axis_off()
        axes.text(0.5, 0.55, _literal(card["value"]), ha="center", va="center", fontsize=24)
        axes.text(0.5, 0.25, _literal(card["label"]), ha="center", va="center")
    return {}


def _draw_message(figure: Figure, chart: Json) -> dict[str, Artist]:
    axes = figure.add_subplot()
    axes.set_axis_off()
    axes.text(0.5, 0.5, _literal(chart["message"]), ha="center", va="center")
    return {}


def _add_notes(figure: Figure, notes: list[str]) -> None:
    if notes:
        figure.supxlabel(_literal("\n".join(notes)), fontsize="small", color="dimgray")


def _tick_durations(axis: Axis, description: Json) -> None:
    low, high = description["min"], description["max"]
    size, suffix = next((unit for unit in _TIME_UNITS if high - low >= 3 * unit[0]), _TIME_UNITS[-1])
    if not description["log"]:
        first, second, *_ = ticker.MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(low / size, high / size)
        axis.set_major_locator(ticker.MultipleLocator((second - first) * size))
    axis.set_major_formatter(lambda seconds, _: f"{seconds / size:g}{suffix}")


def _shortened(text: str) -> str:
    return text if len(text) <= _MOST_CELL_CHARS else text[: _MOST_CELL_CHARS - 1] + "…"


def _literal(text: str) -> str:
    """matplotlib would typeset what lies between dollar signs."""
    return text.replace("$", r"\$")
