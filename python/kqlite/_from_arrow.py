"""Presents Arrow tables, and the Arrow columns of other tables, to the engine."""

from __future__ import annotations

import re

import pyarrow as pa

from ._frame import Frame, FrameColumn

# The engine's Arrow library cannot take these, at any depth, so they cross as Python objects.
_RARE_TYPES = re.compile(r"decimal256\(|decimal\d+\(\d+, -|list_view<|run_end_encoded<|_union<")


def describe_arrow(table: pa.Table | pa.RecordBatch) -> Frame:
    columns = [FrameColumn(field.name, type_stream(field.type)) for field in table.schema]
    return Frame(columns, table.num_rows, lambda index: loaded(table.column(index)))


def type_stream(arrow_type: pa.DataType) -> pa.ChunkedArray | None:
    """See `FrameColumn.arrow_type`."""
    return None if _RARE_TYPES.search(str(arrow_type)) else pa.chunked_array([], arrow_type)


def loaded(array: pa.Array | pa.ChunkedArray) -> object:
    """See `Frame.load`."""
    if _RARE_TYPES.search(str(array.type)):
        return lambda rows: [array[row].as_py() for row in range(*rows.indices(len(array)))]
    chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
    if pa.types.is_fixed_size_list(array.type):
        # Nor can it take a slice of these that has nulls. A copy is no slice.
        chunks = [pa.concat_arrays([chunk]) if chunk.null_count else chunk for chunk in chunks]
    return pa.chunked_array(chunks, array.type)
