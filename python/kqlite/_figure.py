"""Draws the engine's description of a chart with matplotlib. Every choice has been made already."""

from __future__ import annotations

import io
import math
import unicodedata
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from matplotlib import dates, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from ._figure_fonts import add_fallback_fonts, columns

if TYPE_CHECKING:
    import pandas as pd

Json: TypeAlias = dict[str, Any]
Numbers: TypeAlias = np.ndarray[Any, Any]

# A legend's entries, each with its text.
Legend: TypeAlias = list[tuple[Artist, str]]

# In inches: the figure, and a row and a character of small text.
_WIDTH = 9
_ROW = 0.2
_CHARACTER = 0.07
_ANOMALY = "#d1242f"
_MANY_POINTS = 500
_MOST_CARDS_ABREAST = 4
# A smaller slice has no room for its share.
_LEAST_LABELLED_SHARE = 0.07
_MOST_TABLE_ROWS = 30
_MOST_CELL_CHARS = 40
# As a share of the axis.
_THIN_BAR = 1 / 300
_FINEST_COLUMNS = 5000
_TIME_UNITS = ((86_400, "d"), (3_600, "h"), (60, "m"), (1, "s"), (0.001, "ms"))


class ChartFigure(Figure):
    """A figure that a notebook shows without pyplot, which would also keep it alive for ever."""

    _fill: Callable[[Figure], None]

    @classmethod
    def _drawn_by(cls, fill: Callable[[Figure], None]) -> ChartFigure:
        figure = cls(figsize=(_WIDTH, 4.5), layout="constrained")
        figure._fill = fill
        fill(figure)
        add_fallback_fonts(figure)
        return figure

    def edited_png(self) -> tuple[bytes, int, int] | None:
        """The picture and its size in CSS pixels, unless it is still as it was made."""
        # matplotlib's own `stale` misses edits to tick labels and legends, so this compares pictures.
        if self._settled_png() == self._original_png:
            return None
        width, height = self.get_size_inches() * self.dpi
        return self._png(dpi=2 * self.dpi), round(width), round(height)

    @cached_property
    def _original_png(self) -> bytes:
        return self._drawn_by(self._fill)._settled_png()

    def _settled_png(self) -> bytes:
        """Layout starts from where the axes lie, so each drawing would otherwise move them a little."""
        for axes in self.axes:
            if (place := axes.get_subplotspec()) and axes.get_in_layout():
                axes.set_position(place.get_position(self))
                axes.set_in_layout(True)
        return self._png(dpi=self.dpi)

    def _png(self, dpi: float) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=dpi)
        return picture.getvalue()

    def _repr_png_(self) -> bytes:
        return self._png(dpi=self.dpi)


def draw_chart(chart: Json) -> ChartFigure:
    return ChartFigure._drawn_by(partial(_draw_chart, chart=chart))


def draw_table(frame: pd.DataFrame) -> ChartFigure:
    return ChartFigure._drawn_by(partial(_draw_table, shown=frame.head(_MOST_TABLE_ROWS), count=len(frame)))


def _draw_chart(figure: Figure, chart: Json) -> None:
    draw = {"plot": _draw_plot, "pie": _draw_pie, "cards": _draw_cards, "empty": _draw_message}
    legend = draw[chart["kind"]](figure, chart)
    if chart["legend"] and legend:
        _add_legend(figure, legend)
    if chart["title"]:
        figure.suptitle(_literal(chart["title"]), wrap=True)
    _add_notes(figure, chart["notes"])


def _draw_table(figure: Figure, shown: pd.DataFrame, count: int) -> None:
    rows = [list(shown.columns), *shown.astype(object).where(shown.notna(), "").to_numpy().tolist()]
    cells = [[_literal(_shortened(str(cell))) for cell in row] for row in rows]
    figure.set_figheight(0.4 + 0.28 * len(rows))
    axes = figure.add_subplot()
    axes.set_axis_off()
    if len(shown.columns):
        table = axes.table(cells, cellLoc="left", bbox=Bbox.unit())
        for column in range(len(shown.columns)):
            table[0, column].get_text().set_fontweight("bold")
    if count > len(shown):
        _add_notes(figure, [f"The first {len(shown)} of {count:,} rows."])


def _add_legend(figure: Figure, legend: Legend) -> None:
    """The figure grows to make room for it."""
    marks, names = [mark for mark, _ in legend], [_literal(name) for _, name in legend]
    figure.legend(marks, names, loc="outside right center", frameon=False, fontsize="small")
    figure.set_figwidth(figure.get_figwidth() + _CHARACTER * max(map(columns, names)))
    figure.set_figheight(max(figure.get_figheight(), _ROW * (len(names) + 4)))


def _draw_plot(figure: Figure, plot: Json) -> Legend:
    count, sideways = len(plot["panels"]), plot["mark"] == "bar"
    if sideways:
        figure.set_figheight(max(4.5, 1 + _ROW * len(plot["x"]["ticks"])))
        grid = figure.subplots(1, count, sharey=True, squeeze=False)
    else:
        names = plot["x"]["ticks"] if _slant(plot["x"]) else []
        figure.set_figheight(
            max(4.5, 2 * count) + _CHARACTER * max((columns(name) for _, name in names), default=0)
        )
        grid = figure.subplots(count, 1, sharex=True, squeeze=False)
    marks = {}
    for axes, panel in zip(grid.flat, plot["panels"], strict=True):
        twin = (axes.twiny() if sideways else axes.twinx()) if panel["y2"] else None
        targets = [twin if twin and series["secondary"] else axes for series in panel["series"]]
        for position, series in enumerate(panel["series"]):
            name = series["short_name"] + (" (right)" if series["secondary"] else "")
            marks[name, series["color"]] = _draw_series(targets[position], plot, panel, position)
        for label in panel["labels"]:
            _draw_label(targets[label["series"]], plot, panel, label)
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
        for framed in filter(None, (axes, twin)):
            framed.spines[["top", "right"]].set_visible(False)
    return [(mark, name) for (name, _), mark in marks.items()]


def _draw_series(axes: Axes, plot: Json, panel: Json, position: int) -> Artist:
    series = panel["series"][position]
    y_axis = panel["y2"] if series["secondary"] else panel["y"]
    x, y = _coordinates(series["x"], plot["x"]), _coordinates(series["y"], y_axis)
    floor = y_axis["min"] if y_axis["log"] or y_axis["unit"] == "datetime" else 0
    base = _coordinates(series["base"] or [floor] * len(x), y_axis)
    style = {"color": series["color"], "label": _literal(series["name"])}
    mark: Artist
    if plot["mark"] in ("bar", "column"):
        start, end = (_across_bars(series["x"], plot, panel, position, share) for share in (0, 1))
        if plot["bar_width"] / _abreast(plot, panel) < _THIN_BAR * _axis_length(plot["x"]):
            # A bar thinner than a pixel may not be drawn at all.
            lines = axes.hlines if plot["mark"] == "bar" else axes.vlines
            firsts = _first_in_each_column(series["x"], plot["x"])
            low, high = (
                np.fmin.reduceat(np.minimum(base, y), firsts),
                np.fmax.reduceat(np.maximum(base, y), firsts),
            )
            lines(((start + end) / 2)[firsts], low, high, linewidth=1, **style)
        else:
            bars = axes.barh if plot["mark"] == "bar" else axes.bar
            bars(start, y - base, end - start, base, align="edge", **style)
        mark = Patch(color=series["color"])
    elif plot["mark"] == "scatter":
        mark = axes.scatter(x, y, s=14 if len(x) <= _MANY_POINTS else 5, **style)
    else:
        # A point between two gaps has no line to show it.
        present = np.pad(np.isfinite(y), 1)
        alone = present[1:-1] & ~present[:-2] & ~present[2:]
        [mark] = axes.plot(x, y, marker="o" if alone.any() else "", markevery=alone, markersize=4, **style)
        if plot["mark"] == "area":
            opacity = 1 if plot["stacked"] else 0.5 / (len(panel["series"]) + 1)
            axes.fill_between(x, base, y, color=series["color"], alpha=opacity, linewidth=0)
            if plot["stacked"]:
                mark = Patch(color=series["color"])
    if marked := series["anomalies"]:
        axes.scatter(x[marked], y[marked], s=50, color=_ANOMALY, edgecolors="white", zorder=3)
    return mark


def _draw_label(axes: Axes, plot: Json, panel: Json, label: Json) -> None:
    series, at, sideways = panel["series"][label["series"]], label["at"], plot["mark"] == "bar"
    y_axis = panel["y2"] if series["secondary"] else panel["y"]
    [x], [y] = _coordinates([series["x"][at]], plot["x"]), _coordinates([series["y"][at]], y_axis)
    outwards = -1 if series["y"][at] < 0 else 1
    if label["side"] == "end":
        [x] = _across_bars([series["x"][at]], plot, panel, label["series"], 0.5)
        right, up = (outwards, 0) if sideways else (0, outwards)
    else:
        right, up = {"left": -1, "middle": 0, "right": 1}[label["side"]], -1 if label["below"] else 1
    point, is_anomaly = (y, x) if sideways else (x, y), at in series["anomalies"]
    if label["side"] != "end" and not is_anomaly:
        axes.scatter(*point, s=25, color=series["color"], zorder=3)
    axes.annotate(
        _literal(label["text"]),
        point,
        xytext=(3 * right, 4 * up),
        textcoords="offset points",
        ha=("right", "center", "left")[right + 1],
        va=("top", "center", "bottom")[up + 1],
        zorder=2.5,
        fontsize="small",
        color=_ANOMALY if is_anomaly else None,
        bbox={"facecolor": axes.get_facecolor(), "alpha": 0.85, "linewidth": 0, "pad": 1},
    )


def _axis_length(axis: Json) -> float:
    """In the units of `bar_width`."""
    return float(np.log10(axis["max"]) - np.log10(axis["min"]) if axis["log"] else axis["max"] - axis["min"])


def _first_in_each_column(x: list[float], axis: Json) -> Numbers:
    """Bars too close to tell apart are drawn as one, since 100,000 would take matplotlib many seconds."""
    places = (np.log10(x) if axis["log"] else np.array(x)) * _FINEST_COLUMNS // _axis_length(axis)
    return np.flatnonzero(np.diff(places, prepend=-np.inf))


def _abreast(plot: Json, panel: Json) -> int:
    return 1 if plot["stacked"] else len(panel["series"])


def _across_bars(centers: list[float], plot: Json, panel: Json, position: int, share: float) -> Numbers:
    """The places that lie `share` of the way across the bars of one series."""
    slots = _abreast(plot, panel)
    shift = ((position % slots + share) / slots - 0.5) * plot["bar_width"]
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
        places, names = zip(*description["ticks"], strict=True)
        slant = _slant(description) if side == "x" else {}
        axis.set_ticks(places, [_literal(name) for name in names], fontsize="small", **slant)


def _slant(axis: Json) -> Json:
    """How to turn categories that would overlap on a level axis."""
    widths = [_CHARACTER * (columns(name) + 2) for _, name in axis["ticks"]]
    if len(widths) * max(widths, default=0) < _WIDTH - 1:
        return {}
    if len(widths) * _ROW * math.sqrt(2) > _WIDTH - 1:
        return {"rotation": 90}
    return {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}


def _draw_pie(figure: Figure, pie: Json) -> Legend:
    slices = pie["slices"]
    figure.set_figwidth(_WIDTH * 2 / 3)
    wedges, shares = figure.add_subplot().pie(
        [each["value"] for each in slices],
        colors=[each["color"] for each in slices],
        labels=[each["percent"] if each["share"] >= _LEAST_LABELLED_SHARE else "" for each in slices],
        labeldistance=0.72,
        startangle=90,
        counterclock=False,
        wedgeprops={"edgecolor": "white"},
    )[:2]
    for each, share in zip(slices, shares, strict=True):
        is_light = np.dot(to_rgb(each["color"]), (0.3, 0.59, 0.11)) > 0.55
        share.set(ha="center", fontweight="bold", color="black" if is_light else "white")
    names = [f"{_isolated(each['short_label'])}: {each['amount']} ({each['percent']})" for each in slices]
    return list(zip(wedges, names, strict=True))


def _draw_cards(figure: Figure, chart: Json) -> Legend:
    cards = chart["cards"]
    rows = math.ceil(len(cards) / _MOST_CARDS_ABREAST)
    abreast = math.ceil(len(cards) / rows)
    figure.set_figheight(0.6 + 1.2 * rows)
    for position, card in enumerate(cards):
        axes = figure.add_subplot(rows, abreast, position + 1)
        axes.set_axis_off()
        for text, height, largest in ((card["value"], 0.6, 24), (card["label"], 0.25, 10)):
            # A character is about 0.65 of the font's size wide, and an inch has 72 points.
            size = min(largest, 72 * _WIDTH / abreast / (0.65 * (columns(_shortened(text)) + 2)))
            axes.text(0.5, height, _literal(_shortened(text)), ha="center", va="center", fontsize=size)
    return []


def _draw_message(figure: Figure, chart: Json) -> Legend:
    axes = figure.add_subplot()
    axes.set_axis_off()
    axes.text(0.5, 0.5, _literal(chart["message"]), ha="center", va="center")
    return []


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


def _isolated(text: str) -> str:
    """Keeps a name that runs from right to left from reordering what follows it."""
    is_reversed = any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)
    return f"\N{FIRST STRONG ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}" if is_reversed else text


def _literal(text: str) -> str:
    """matplotlib would typeset what lies between dollar signs."""
    return text.replace("$", r"\$")
