"""Lends a table that is not pandas' as a pandas DataFrame, and follows the edits made to either."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._frame import Frame
from ._native import Output, Session
from ._result import Bundle, Result, last_output, table_bundle
from ._tables import Namespace, TableData, Tabular, describe, is_polars

if TYPE_CHECKING:
    import pandas as pd


class Editable(Tabular):
    """What `shown` displays is always what queries read."""

    def __init__(self, data: TableData) -> None:
        self._data: Any = data
        self._conversion: _Conversion | None = None
        self._converted_polars: Any = None

    @property
    def df(self) -> pd.DataFrame:
        return self._converted().lend()

    @property
    def shown(self) -> pd.DataFrame:
        """Like `df`, for a caller that will not edit it."""
        conversion = self._converted()
        return conversion.unedited if conversion.lent is None else conversion.lent

    def bundle(self, notices: list[str]) -> Bundle:
        """The kernel's table of the rows as they are now."""
        return table_bundle(self._converted().rows, notices, _rows(self))

    def _table(self) -> Frame | Output:
        if self._conversion is None or self._conversion.lent is None:
            return describe(self._data)
        return self._converted().table()

    def _converted(self) -> _Conversion:
        if self._conversion is None or self._is_stale():
            # A Polars frame can change in place. Its clone cannot, and shares its memory.
            self._converted_polars = self._data.clone() if is_polars(self._data) else None
            self._conversion = _Conversion(_rows(self._data))
        return self._conversion

    def _is_stale(self) -> bool:
        earlier = self._converted_polars
        return earlier is not None and not _same_polars(earlier, self._data)


class _Conversion:
    """Rows in KQL's types, and the DataFrame that was lent for them.

    pandas cannot hold all that KQL does, such as null beside NaN, or a dynamic column of numbers. So
    queries read from the DataFrame only the columns that were edited.
    """

    def __init__(self, rows: Output) -> None:
        self.rows = rows
        self.lent: pd.DataFrame | None = None

    @cached_property
    def unedited(self) -> pd.DataFrame:
        return Result(self.rows).to_pandas()

    def lend(self) -> pd.DataFrame:
        if self.lent is None:
            self.lent = self.unedited
            # A second copy is made only if a query needs one to compare with.
            vars(self).pop("unedited", None)
        return self.lent

    def table(self) -> Frame | Output:
        if self.lent is None:
            return self.rows
        from ._from_pandas import describe_pandas

        edited = describe_pandas(self.lent)
        names = [column.name for column in edited.columns]
        unchanged = {
            name: place
            for place, (name, ty) in enumerate(self.rows.schema)
            if names.count(name) == 1
            and name in self.lent.columns
            and _same_pandas(self.unedited[name], self.lent[name], ty)
        }
        if names == list(unchanged) == list(self.unedited.columns):
            return self.rows
        exact = self._exact
        sources = [
            (exact, unchanged[name]) if name in unchanged else (edited, place)
            for place, name in enumerate(names)
        ]

        def load(index: int) -> object:
            frame, place = sources[index]
            return frame.load(place)

        return Frame([frame.columns[place] for frame, place in sources], edited.rows, load)

    @cached_property
    def _exact(self) -> Frame:
        from ._from_arrow import describe_arrow

        return describe_arrow(Result(self.rows).to_arrow())


def _rows(data: TableData) -> Output:
    rows = describe(data)
    if isinstance(rows, Output):
        return rows
    return last_output(Session.run_once("kusto", "self", Namespace({"self": data}, {})))


def _same_pandas(before: pd.Series[Any], now: pd.Series[Any], ty: str) -> bool:
    if ty == "dynamic":
        # To Python, True equals 1.
        return repr(before.tolist()) == repr(now.to_numpy().tolist())
    return before.equals(now.reset_index(drop=True))


def _same_polars(before: Any, now: Any) -> bool:
    import polars as pl

    # Polars never finds columns of Python objects equal.
    return bool(before.schema == now.schema) and all(
        old.to_list() == new.to_list() if old.dtype == pl.Object else old.equals(new)
        for old, new in zip(before.get_columns(), now.get_columns(), strict=True)
    )
