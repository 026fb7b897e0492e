"""Run KQL (Kusto Query Language) over DataFrames, files and SQLite databases."""

# The command and the kernel pass through this file, so it imports nothing, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from ._client import AdxLiteClient, AdxPandasClient, Client
    from ._errors import (
        AdxLiteError,
        ExecutionError,
        KqlError,
        KqlParseError,
        KqlUnsupportedError,
        KqlWarning,
        SchemaError,
        TableNotFoundError,
        TranslationError,
    )
    from ._native import __version__
    from ._result import RenderResult, Result
    from ._wrap import Wrap
else:

    def __getattr__(name: str) -> object:
        if name in __all__:
            from . import _client, _errors, _native, _result, _wrap

            for module in (_client, _errors, _native, _result, _wrap):
                if hasattr(module, name):
                    return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module 'kqlite' has no attribute {name!r}")


__all__ = [
    "AdxLiteClient",
    "AdxLiteError",
    "AdxPandasClient",
    "Client",
    "ExecutionError",
    "KqlError",
    "KqlParseError",
    "KqlUnsupportedError",
    "KqlWarning",
    "RenderResult",
    "Result",
    "SchemaError",
    "TableNotFoundError",
    "TranslationError",
    "Wrap",
    "__version__",
]


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """Called by `%load_ext kqlite`."""
    from . import magic

    magic.load_ipython_extension(shell)
