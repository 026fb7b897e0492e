"""Teaches papermill to pass parameters to a KQL notebook.

papermill has entry points for engines but none for languages, so it loads this module as an engine.
"""

from __future__ import annotations

import contextlib
import json
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from papermill.engines import NBClientEngine
from papermill.models import Parameter
from papermill.translators import papermill_translators

from ._literals import kql_type, literal
from ._native import declarations, quote_name

__all__ = ["NBClientEngine"]

# papermill inspects the cell of defaults just before it asks for the cell of values, but passes nothing on.
_default_types: ContextVar[Mapping[str, str | None]] = ContextVar("default_types")


class KqlTranslator:
    """A cell of declarations is kept by name, so the cell of values replaces the defaults."""

    @staticmethod
    def inspect(cell: Mapping[str, Any]) -> list[Parameter]:
        declared = declarations(cell["source"])
        _default_types.set({name: ty for name, ty, _ in declared})
        return [Parameter(name, str(ty), default, "") for name, ty, default in declared]

    @staticmethod
    def codify(parameters: Mapping[str, object], comment: str = "Parameters") -> str:
        types = _default_types.get({})
        _default_types.set({})
        lines = [_declaration(name, value, types.get(name)) for name, value in parameters.items()]
        return "\n".join([f"// {comment}", *lines, ""])


def _declaration(name: str, value: object, default_type: str | None) -> str:
    """A command line has no datetimes, timespans or lists, so a value is converted to its default's type."""
    if default_type == "dynamic" and isinstance(value, str) and value.startswith(("[", "{")):
        with contextlib.suppress(ValueError):
            value = json.loads(value)
    is_widened = isinstance(value, float) and default_type in ("int", "long")
    if default_type in (None, kql_type(value)) or is_widened:
        return f"let {quote_name(name)} = {literal(value)};"
    # Unlike `todatetime` and its kin, this refuses a value that does not fit.
    return f"declare query_parameters({quote_name(name)}: {default_type} = {literal(value)});"


papermill_translators.register("kql", KqlTranslator)
