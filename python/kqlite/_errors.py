"""The exceptions. The native module chooses among them."""

from __future__ import annotations


class KqlError(Exception):
    """The base of every error in a query or its data. `str()` gives the whole report."""

    message: str = ""
    """What is wrong, without the excerpt of the query."""
    hint: str | None = None
    """What to do next."""
    line: int | None = None
    column: int | None = None
    """With `line`, where in the query the error is. Both count from 1."""


class KqlParseError(KqlError):
    """The text is not KQL."""


class KqlUnsupportedError(KqlError):
    """The text is KQL that kqlite does not run."""


class TableNotFoundError(KqlError):
    """No table has that name."""


class SchemaError(KqlError):
    """Data does not fit a table's columns, or has no KQL type."""


class TranslationError(KqlError):
    """A name or a type in the query is wrong."""


class ExecutionError(KqlError):
    """Bad data, a failed read or write, or a limit."""


class KqlWarning(UserWarning):
    """A notice from `query`: something that could have changed its result."""


AdxLiteError = KqlError

# Tracebacks then give the names that one imports.
for _class in (KqlWarning, KqlError, *KqlError.__subclasses__()):
    _class.__module__ = "kqlite"


def missing_package(package: str, purpose: str) -> ImportError:
    return ImportError(f'{purpose} needs {package}; install it with: pip install "kqlite[notebook]"')
