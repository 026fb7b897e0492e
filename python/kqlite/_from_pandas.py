"""Presents a pandas DataFrame to the engine, sharing its memory where Arrow's layout allows."""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ._frame import Frame, FrameColumn
from ._from_arrow import loaded, type_stream

_MASKED_ARRAYS = (pd.arrays.BooleanArray, pd.arrays.IntegerArray, pd.arrays.FloatingArray)


def describe_pandas(frame: pd.DataFrame) -> Frame:
    names = [_column_name(label) for label in frame.columns.tolist()]
    levels = [
        (_column_name(label), _index_level(frame.index, level))
        for level, label in enumerate(frame.index.names)
        if label is not None and _column_name(label) not in names
    ]
    leading = [level for _, level in levels]
    names = [name for name, _ in levels] + names
    dtypes = [level.dtype for level in leading] + frame.dtypes.tolist()
    columns = [_describe_column(name, dtype) for name, dtype in zip(names, dtypes, strict=True)]

    def load(index: int) -> object:
        array: Any = (leading[index] if index < len(leading) else frame.iloc[:, index - len(leading)]).array
        if columns[index].arrow_type is not None or isinstance(array.dtype, pd.ArrowDtype):
            return loaded(_to_arrow(array))
        objects = np.asarray(array) if isinstance(array, pd.arrays.NumpyExtensionArray) else array
        return lambda rows: objects[rows].tolist()

    return Frame(columns, len(frame), load)


def _index_level(index: pd.Index[Any], level: int) -> pd.Index[Any]:
    if isinstance(index, pd.MultiIndex):
        values = index.levels[level]
        if not (values.hasnans or isinstance(values, pd.CategoricalIndex)):
            # This spares spelling out a value for each row.
            return pd.CategoricalIndex(pd.Categorical.from_codes(index.codes[level], values, validate=False))
    return index.get_level_values(level)


def _column_name(label: Hashable) -> str:
    if isinstance(label, tuple):
        return "_".join(str(part) for part in label if part != "")
    return str(label)


def _describe_column(name: str, dtype: Any) -> FrameColumn:
    if isinstance(dtype, pd.CategoricalDtype):
        categories = dtype.categories
        is_text = _are_labels(categories)
        return FrameColumn(name, type_stream(pa.large_string()) if is_text else _arrow_type(categories.dtype))
    return FrameColumn(name, _arrow_type(dtype), isinstance(dtype, np.dtype | pd.DatetimeTZDtype))


def _are_labels(categories: pd.Index[Any]) -> bool:
    return categories.inferred_type in ("string", "interval", "period")


@lru_cache(maxsize=256)
def _arrow_type(dtype: Any) -> pa.ChunkedArray | None:
    if isinstance(dtype, np.dtype):
        is_arrow = dtype.kind in "biufmM" and dtype.itemsize <= 8
        return type_stream(pa.from_numpy_dtype(dtype.newbyteorder("="))) if is_arrow else None
    if isinstance(dtype, pd.ArrowDtype):
        return type_stream(dtype.pyarrow_dtype)
    array_class = dtype.construct_array_type()
    if issubclass(array_class, (*_MASKED_ARRAYS, pd.arrays.ArrowExtensionArray, pd.arrays.DatetimeArray)):
        return type_stream(_to_arrow(pd.array([], dtype=dtype)).type)
    return None


def _to_arrow(array: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(array, pd.Categorical):
        return _dictionary(array)
    if isinstance(array.dtype, pd.DatetimeTZDtype):
        unit = array.dtype.unit
        return _shared(array.to_numpy(f"datetime64[{unit}]"), pa.timestamp(unit, "UTC"))
    if hasattr(array, "__arrow_array__"):
        return pa.array(array)
    values = np.asarray(array)
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    return pa.array(values) if values.dtype == bool else _shared(values, pa.from_numpy_dtype(values.dtype))


def _shared(values: np.ndarray[Any, Any], arrow_type: pa.DataType) -> pa.Array:
    """`pa.array` would search for NaN and NaT on one thread. The engine does it on all."""
    memory = pa.py_buffer(np.ascontiguousarray(values).view(np.uint8))
    return pa.Array.from_buffers(arrow_type, len(values), [None, memory])


def _dictionary(array: pd.Categorical) -> pa.DictionaryArray:
    categories, codes = array.categories, array.codes
    if not _are_labels(categories):
        values = _to_arrow(categories.array)
    elif categories.inferred_type == "string":
        values = pa.array(categories, pa.large_string())
    else:
        values = pa.array(map(str, categories), pa.large_string())
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    missing = codes < 0
    return pa.DictionaryArray.from_arrays(codes, values, mask=missing if missing.any() else None, safe=False)
