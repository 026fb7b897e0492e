"""Python's values in KQL's terms: the type that suits one, and its literal."""

from __future__ import annotations

import math
from datetime import date, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from ._native import quote_string

_TYPES: dict[type | tuple[type, ...], str] = {
    bool: "bool",
    int: "long",
    float: "real",
    Decimal: "decimal",
    date: "datetime",
    timedelta: "timespan",
    UUID: "guid",
    str: "string",
    (dict, list, tuple, set): "dynamic",
}
_NUMPY_TYPES = {"b": "bool", "i": "long", "u": "long", "f": "real", "M": "datetime", "m": "timespan"}


def kql_type(value: Any) -> str | None:
    """`None` for a value that is no parameter, such as a module."""
    for kind, name in _TYPES.items():
        if issubclass(type(value), kind):
            return name
    if type(value).__module__ == "numpy" and hasattr(value, "shape"):
        return "dynamic" if value.shape else _NUMPY_TYPES.get(value.dtype.kind)
    return None


def literal(value: object) -> str:
    """For what JSON can hold."""
    text = _inside_dynamic(value)
    return f"dynamic({text})" if value is None or isinstance(value, dict | list | tuple) else text


def _inside_dynamic(value: object) -> str:
    match value:
        case None:
            return "null"
        case str():
            return quote_string(value)
        case float() if not math.isfinite(value):
            return f"real({value})"
        case int() | float():
            return str(value).lower()
        case list() | tuple():
            return f"[{', '.join(map(_inside_dynamic, value))}]"
        case dict():
            entries = (f"{quote_string(str(key))}: {_inside_dynamic(item)}" for key, item in value.items())
            return f"{{{', '.join(entries)}}}"
    raise TypeError(f"a {type(value).__name__} has no KQL literal; pass it as text")
