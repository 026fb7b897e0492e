"""A DataFrame of any library, as the engine sees it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class FrameColumn(NamedTuple):
    name: str
    arrow_type: ArrowStream | None
    """Any stream of the column's Arrow type, or `None` for Python objects."""
    has_sentinels: bool = False
    """Whether NaN and NaT stand for null."""


class Frame(NamedTuple):
    """A DataFrame, none of whose values has been touched yet."""

    columns: list[FrameColumn]
    rows: int
    load: Callable[[int], object]
    """A column's values: an Arrow stream, or a function from a slice of rows to a list of objects."""
