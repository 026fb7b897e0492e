"""Which Python objects are tables, and how the engine sees them."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeGuard

from ._frame import ArrowStream, Frame, FrameColumn
from ._native import Output

if TYPE_CHECKING:
    import pandas as pd


class Tabular:
    """One of our own classes that a query can read."""

    __slots__ = ()

    def _table(self) -> Frame | Output:
        raise NotImplementedError


TableData: TypeAlias = "pd.DataFrame | ArrowStream | Tabular"
Records: TypeAlias = list[dict[str, Any]]


class Namespace(NamedTuple):
    """The tables and parameter values of one query. The engine asks only for those that it names."""

    tables: Mapping[str, object]
    parameters: Mapping[str, object]

    def table_names(self) -> list[str]:
        return [name for name, value in list(self.tables.items()) if is_table(value)]

    def table(self, name: str) -> Frame | Output | None:
        value = self.tables.get(name)
        return describe(value) if is_table(value) else None


def is_table(value: object) -> bool:
    return (
        issubclass(type(value), Tabular)
        or is_pandas(value)
        or is_polars(value)
        or _is_instance(value, "pyarrow", "Table")
        or _is_instance(value, "pyarrow", "RecordBatch")
    )


def as_table(data: TableData) -> TableData:
    """Checks that `data` is a table. Any other Arrow stream may be good for one pass, so it is read now."""
    if is_table(data):
        return data
    problem = TypeError(f"expected a pandas, Polars or Arrow table, not {type(data).__name__}")
    if not hasattr(type(data), "__arrow_c_stream__"):
        raise problem
    import pyarrow as pa

    try:
        reader = pa.RecordBatchReader.from_stream(data)
    except pa.ArrowInvalid:
        raise problem from None
    table: ArrowStream = reader.read_all()
    return table


def describe(table: Any) -> Frame | Output:
    """`table` has passed `is_table`."""
    if isinstance(table, Tabular):
        return table._table()
    if is_pandas(table):
        from ._from_pandas import describe_pandas

        return describe_pandas(table)
    if is_polars(table):
        return _describe_polars(table)
    from ._from_arrow import describe_arrow

    return describe_arrow(table)


def describe_records(records: Records) -> Frame:
    for record in records:
        if not (isinstance(record, Mapping) and all(isinstance(key, str) for key in record)):
            raise TypeError(f"each row must be a dict from column names to values, not {record!r:.60}")
    names = list(dict.fromkeys(name for record in records for name in record))

    def load(index: int) -> object:
        def fetch(rows: slice) -> list[object]:
            return [record.get(names[index]) for record in records[rows]]

        return fetch

    return Frame([FrameColumn(name, None) for name in names], len(records), load)


def is_pandas(value: object) -> TypeGuard[pd.DataFrame]:
    return _is_instance(value, "pandas", "DataFrame")


def is_polars(value: object) -> bool:
    return _is_instance(value, "polars", "DataFrame")


def _describe_polars(frame: Any) -> Frame:
    import polars as pl

    columns = frame.get_columns()

    def load(index: int) -> object:
        column = columns[index]
        return (lambda rows: column[rows].to_list()) if column.dtype == pl.Object else column

    fields = [FrameColumn(each.name, None if each.dtype == pl.Object else each.clear()) for each in columns]
    return Frame(fields, frame.height, load)


def _is_instance(value: object, module: str, name: str) -> bool:
    """Imports nothing: a library that is not loaded has made no objects.

    `isinstance` would also ask a proxy for its `__class__`, and so run code in any notebook variable.
    """
    return issubclass(type(value), getattr(sys.modules.get(module), name, ()))
