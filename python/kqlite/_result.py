"""What a query returns: a table, or a table with a chart."""

from __future__ import annotations

import base64
import html
import json
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from ._errors import missing_package
from ._frame import Frame
from ._native import Output, notices_html, notices_text
from ._tables import Tabular

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa
    from matplotlib.figure import Figure

Bundle: TypeAlias = tuple[dict[str, Any], dict[str, Any]]
"""A notebook output's data and metadata, each by MIME type."""
_CHART_TYPE = "application/vnd.kqlite.chart.v1+json"


class NotADataFrame(Tabular):
    """Tells whoever calls a DataFrame's method on it where the DataFrame is."""

    _DATAFRAME = "df"

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if hasattr(type(self), name):
                # A property failed, and its own error says why.
                return object.__getattribute__(self, name)
            problem = f"{type(self).__name__!r} object has no attribute {name!r}"
            # Notebooks and libraries probe for private names, and must not load pandas by it.
            if not name.startswith("_"):
                import pandas as pd

                if hasattr(pd.DataFrame, name) or name in column_names(self._table()):
                    problem += f"; for the pandas DataFrame's, write .{self._DATAFRAME}.{name}"
            raise AttributeError(problem, name=name, obj=self)


class Result(NotADataFrame):
    """A query's rows, still in KQL's types. It can be converted any number of times, or queried."""

    _DATAFRAME = "to_pandas()"

    def __init__(self, output: Output) -> None:
        self._output = output

    @property
    def name(self) -> str:
        """`PrimaryResult`, unless `as` or `fork` named it."""
        return self._output.name

    @property
    def schema(self) -> dict[str, str]:
        """Each column's name and KQL type, in order."""
        return dict(self._output.schema)

    @property
    def notices(self) -> list[str]:
        """What could have changed these rows and is easy to miss, such as a table that `isfuzzy` left out."""
        return self._output.notices

    def to_pandas(self) -> pd.DataFrame:
        from ._to_pandas import to_pandas

        return to_pandas(self._output)

    def to_polars(self) -> pl.DataFrame:
        import polars as pl

        return pl.DataFrame(self._output.arrow_stream(extension_types=False))

    def to_arrow(self) -> pa.Table:
        import pyarrow as pa

        return pa.RecordBatchReader.from_stream(self).read_all()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._output.arrow_stream(extension_types=True).__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        return self._output.rows

    def __repr__(self) -> str:
        return with_notices(self._output.text(), self.notices)

    def _repr_html_(self) -> str:
        return self._output.html() + notices_html(self.notices)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> Bundle:
        return table_bundle(self._output, self.notices)

    def _table(self) -> Output:
        return self._output


class RenderResult(NotADataFrame):
    """The outcome of `render`: a chart, which a notebook shows, and the rows behind it."""

    def __init__(self, output: Output) -> None:
        self._output = output
        chart = output.chart()
        self._chart_json = chart[0] if chart else None
        self.notices: list[str] = [*output.notices, *(chart[1] if chart else [])]
        """The query's notices, and then what the chart leaves out."""

    @cached_property
    def df(self) -> pd.DataFrame:
        """A copy of the rows, which `render` does not change. To chart it after edits, `Wrap` it."""
        return Result(self._output).to_pandas()

    @cached_property
    def figure(self) -> Figure:
        """The chart as a matplotlib figure, to edit or save."""
        try:
            from . import _figure
        except ModuleNotFoundError as error:
            raise missing_package("matplotlib", "RenderResult.figure") from error
        if self._chart_json is None:
            return _figure.draw_table(Result(self._output).to_pandas())
        return _figure.draw_chart(json.loads(self._chart_json))

    @cached_property
    def _drawn(self) -> Bundle | None:
        text = self._output.chart_bundle()
        return None if text is None else _parse_bundle(text)

    def _picture(self) -> Bundle | None:
        """The figure if it was edited, or else the kernel's picture. `render table` has none."""
        figure = vars(self).get("figure")
        if not (edited := figure and figure.edited_png()):
            return self._drawn
        png, width, height = edited
        # The marks may have moved, so there is nothing to hover over.
        data = {"image/png": base64.b64encode(png).decode(), _CHART_TYPE: {}}
        before = self._drawn[1]["image/png"]["alt"] if self._drawn else "A table"
        return data, {"image/png": {"width": width, "height": height, "alt": f"Edited from: {before}"}}

    def _summary(self) -> str:
        return f"<RenderResult: {self._output.visualization} of {self._output.rows:,} rows>"

    def __repr__(self) -> str:
        return with_notices(self._summary(), self.notices)

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]] | None:
        if (picture := self._picture()) is None:
            return None
        data, metadata = picture
        return base64.b64decode(data["image/png"]), dict(metadata["image/png"])

    def _repr_html_(self) -> str:
        if (picture := self._picture()) is None:
            return self._output.html() + notices_html(self.notices)
        png, about = (part["image/png"] for part in picture)
        source, alt = f"data:image/png;base64,{png}", html.escape(about["alt"])
        return f'<img src="{source}" width="{about["width"]}" alt="{alt}">' + notices_html(self.notices)

    def _ipython_display_(self) -> None:
        """As the kernel does, with no HTML: an export would prefer that, and print its `<img>` as text."""
        from IPython.display import publish_display_data

        if (picture := self._picture()) is None:
            publish_display_data(*table_bundle(self._output, self.notices))
        else:
            data, metadata = picture
            publish_display_data(data | {"text/plain": self._summary()}, metadata)
            show_notices(self.notices)

    def _table(self) -> Output:
        return self._output


def table_bundle(output: Output, notices: list[str], rows: Output | None = None) -> Bundle:
    """The kernel's table. `rows` take the place of the output's own, as after an edit."""
    return _parse_bundle(output.table_bundle(notices, rows))


def _parse_bundle(text: str) -> Bundle:
    bundle = json.loads(text)
    return bundle["data"], bundle["metadata"]


def show_notices(notices: list[str]) -> None:
    from IPython.display import publish_display_data

    if notices:
        publish_display_data({"text/html": notices_html(notices), "text/plain": notices_text(notices)})


def column_names(table: Frame | Output) -> set[str]:
    return {name for name, *_ in (table.schema if isinstance(table, Output) else table.columns)}


def with_notices(text: str, notices: list[str]) -> str:
    return f"{text}\n{notices_text(notices)}" if notices else text


def last_output(outputs: list[Output]) -> Output:
    """A script's answer is that of its last statement that has one."""
    return outputs[-1] if outputs else Output.empty()
