"""The clients: a database of stored tables, and a set of named DataFrames."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Literal, TypeAlias

from . import _native
from ._errors import KqlWarning
from ._result import Result, last_output
from ._tables import Namespace, Records, TableData, as_table, describe, describe_records

if TYPE_CHECKING:
    from datetime import datetime

    import pandas as pd
    from typing_extensions import Self

Dialect: TypeAlias = Literal["kusto", "adxlite"]
Parameters: TypeAlias = Mapping[str, object] | None
Path: TypeAlias = str | os.PathLike[str]


class _Connection:
    """What every client does. Threads may share one: they read side by side, and write in turns."""

    def __init__(self, session: _native.Session, dialect: Dialect) -> None:
        self._session = session
        self._dialect = dialect
        self._frames: dict[str, TableData] = {}

    def query(self, kql: str, params: Parameters = None) -> pd.DataFrame:
        """Runs `kql` and returns its last result as a pandas DataFrame, ignoring `render`.

        `params` gives values to the names in `declare query_parameters`. A command that changes
        something, such as `.append`, returns an empty DataFrame. Each notice is a `KqlWarning`.
        """
        outputs = self._run(kql, params)
        warn(notice for output in outputs for notice in output.notices)
        output = last_output(outputs)
        return Result(_native.Output.empty() if output.kind == "receipt" else output).to_pandas()

    def execute(self, kql: str, params: Parameters = None) -> Result:
        """Like `query`, but leaves the choice of pandas, Polars or Arrow, and keeps a command's report."""
        return Result(last_output(self._run(kql, params)))

    def execute_all(self, kql: str, params: Parameters = None) -> list[Result]:
        """Like `execute`, with a result for each query and command in `kql`."""
        return [Result(output) for output in self._run(kql, params)]

    def close(self) -> None:
        """Lets go of the tables and any database file. Results stay usable."""
        self._session.close()
        self._frames.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, kql: str, params: Parameters) -> list[_native.Output]:
        return self._session.run(kql, Namespace(self._frames, parameter_values(params)))


class Client(_Connection):
    """A database of tables, in memory or in a SQLite file that is created if absent."""

    def __init__(
        self,
        database: Path = ":memory:",
        *,
        dialect: Dialect = "kusto",
        read_only: bool = False,
        workspace: Literal["sentinel", "defender"] | None = None,
        now: datetime | str | None = None,
        library: Path | Iterable[Path] | None = None,
    ) -> None:
        """`workspace` and `now` act as `set workspace` and `set query_now` before every query.

        `library` names files or folders that define tables, functions and watchlists.
        """
        path = None if database == ":memory:" else os.fspath(database)
        libraries = [library] if isinstance(library, str | os.PathLike) else library or []
        roots = [os.fspath(root) for root in libraries]
        super().__init__(_native.Session(path, dialect, read_only, roots), dialect)
        warn(self._session.notices())
        if workspace is not None:
            self._session.preset("workspace", workspace)
        if now is not None:
            self._session.preset("query_now", now if isinstance(now, str) else now.isoformat())

    def ingest(
        self,
        name: str,
        data: TableData | Records | Path,
        mode: Literal["replace", "append"] = "replace",
        **options: object,
    ) -> None:
        """Stores a copy of a pandas, Polars or Arrow table, a list of dicts, or a file, as table `name`.

        Dicts need name only some columns of a workspace's table, or of one that they are appended to.
        `append` matches columns by name. If anything fails, the table is left as it was. `options` are
        those of KQL's `file()`, such as `dayfirst=True`.
        """
        if mode not in ("replace", "append"):
            raise ValueError(f'mode must be "replace" or "append", not {mode!r}')
        if isinstance(data, str | os.PathLike):
            warn(self._session.ingest_file(name, os.fspath(data), mode == "append", options))
        elif options:
            raise TypeError(f"only a file takes options, such as {next(iter(options))!r}")
        elif isinstance(data, list):
            self._session.ingest(name, describe_records(data), True, mode == "append")
        else:
            self._session.ingest(name, describe(as_table(data)), False, mode == "append")

    def ingest_from_pandas(
        self, name: str, data: pd.DataFrame, mode: Literal["replace", "append"] = "replace"
    ) -> None:
        """Another name for `ingest`."""
        self.ingest(name, data, mode)

    def list_tables(self) -> list[str]:
        return self._session.table_names()

    def get_schema(self, name: str) -> dict[str, str]:
        """Each column's name and KQL type, in order."""
        return dict(self._session.table_schema(name))

    def drop_table(self, name: str) -> None:
        self._session.drop_table(name)


class AdxLiteClient(Client):
    """A `Client` in the `adxlite` dialect."""

    def __init__(self, database: Path = ":memory:", *, read_only: bool = False) -> None:
        super().__init__(database, dialect="adxlite", read_only=read_only)


class AdxPandasClient(_Connection):
    """Queries named DataFrames where they lie, so it sees later changes to them."""

    def __init__(
        self, tables: Mapping[str, TableData] | None = None, *, dialect: Dialect = "adxlite"
    ) -> None:
        super().__init__(_native.Session(None, dialect, False), dialect)
        for name, data in ({} if tables is None else tables).items():
            self.add_table(name, data)

    def add_table(self, name: str, data: TableData) -> None:
        """Names a pandas, Polars or Arrow table, in place of any that had the name."""
        if not isinstance(name, str):
            raise TypeError(f"a table's name must be a str, not {type(name).__name__}")
        table = as_table(data)
        self._session.uncover(name)
        self._frames[name] = table

    def remove_table(self, name: str) -> None:
        if self._frames.pop(name, None) is None:
            raise _native.table_not_found(name, list(self._frames))

    def list_tables(self) -> list[str]:
        return sorted({*self._frames, *self._session.table_names()})


def warn(notices: Iterable[str]) -> None:
    for notice in dict.fromkeys(notices):
        warnings.warn(notice, KqlWarning, stacklevel=3)


def parameter_values(params: Parameters) -> Mapping[str, object]:
    if params is None:
        return {}
    if not isinstance(params, Mapping):
        raise TypeError(f"params must map names to values, not be a {type(params).__name__}")
    return params
