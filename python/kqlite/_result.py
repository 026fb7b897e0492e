"""What a query returns: a table, or a table with a chart."""

from __future__ import annotations

import base64
import html
import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._errors import missing_package
from ._native import Output, notices_html, notices_text
from ._tables import Tabular

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa
    from matplotlib.figure import Figure


class Result(Tabular):
    """A query's rows, still in KQL's types. It can be converted any number of times, or queried."""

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

    def _table(self) -> Output:
        return self._output


class RenderResult(Tabular):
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
    def _picture(self) -> tuple[bytes, int, int, str] | None:
        return self._output.png()

    def __repr__(self) -> str:
        summary = f"<RenderResult: {self._output.visualization} of {self._output.rows:,} rows>"
        return with_notices(summary, self.notices)

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]] | None:
        if self._picture is None:
            return None
        png, width, height, _ = self._picture
        return png, {"width": width, "height": height}

    def _repr_html_(self) -> str:
        if self._picture is None:
            return self._output.html() + notices_html(self.notices)
        png, width, _, description = self._picture
        source = "data:image/png;base64," + base64.b64encode(png).decode()
        image = f'<img src="{source}" width="{width}" alt="{html.escape(description)}">'
        return image + notices_html(self.notices)

    def _table(self) -> Output:
        return self._output


def with_notices(text: str, notices: list[str]) -> str:
    return f"{text}\n{notices_text(notices)}" if notices else text


def last_output(outputs: list[Output]) -> Output:
    """A script's answer is that of its last statement that has one."""
    return outputs[-1] if outputs else Output.empty()
