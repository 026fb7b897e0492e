"""Advice for a query that names a Python variable without declaring it."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ._errors import KqlError
from ._literals import kql_type

_UNKNOWN_NAME = re.compile(r"(?:no column|no table|nothing is named) `(\w+)`")


def advise_declaring(error: KqlError, variables: Mapping[str, object]) -> None:
    """Adds to the error's hint, which may be right too: a variable can share a misspelt column's name."""
    unknown = _UNKNOWN_NAME.fullmatch(error.message)
    if unknown is None or (ty := kql_type(variables.get(name := unknown[1]))) is None:
        return
    advice = f"to use the Python variable `{name}`, start with `declare query_parameters({name}: {ty});`"
    error.hint = f"{error.hint}\n{advice}" if error.hint else advice
    # The query's other mistakes follow, each after a blank line.
    first, blank, others = str(error).partition("\n\n")
    error.args = (f"{first}\n  {advice}{blank}{others}",)
