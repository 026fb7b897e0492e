"""`Wrap`: KQL over one DataFrame. Its methods only assemble query text."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypeAlias

from ._client import Dialect, Parameters, parameter_values
from ._editable import Editable
from ._errors import KqlError
from ._frame import Frame
from ._native import Output, Session, notices_html, quote_name, quote_string
from ._result import Bundle, NotADataFrame, RenderResult, Result, column_names, last_output, with_notices
from ._tables import Namespace, TableData, as_table, describe, is_pandas

if TYPE_CHECKING:
    import pandas as pd

Terms: TypeAlias = str | Iterable[str]

_COLUMN_PROPERTIES = ("xcolumn", "ycolumns", "series", "anomalycolumns")


class Wrap(NotADataFrame):
    """A table that answers KQL. Each method runs at once, and returns a new `Wrap`.

    Where a method takes columns or expressions, each is KQL text, unless it is exactly a column's name,
    which then needs no quoting.
    """

    def __init__(self, df: TableData, *, dialect: Dialect = "kusto") -> None:
        data = df._data if isinstance(df, Wrap) else as_table(df)
        self._data: pd.DataFrame | Editable = (
            data if is_pandas(data) or isinstance(data, Editable) else Editable(data)
        )
        self._dialect: Dialect = dialect
        self.notices: list[str] = df.notices if isinstance(df, Wrap | Result) else []
        """Those of the query that gave these rows."""

    @property
    def df(self) -> pd.DataFrame:
        """The pandas DataFrame that was wrapped, or else the rows converted to one. Queries see its edits."""
        return self._data.df if isinstance(self._data, Editable) else self._data

    def execute(self, kql: str, params: Parameters = None) -> Wrap | RenderResult:
        """Runs `kql`, in which this table is `self`. A query that ends in `render` gives a chart."""
        return wrap_output(self._run(kql, params), self._dialect)

    def where(self, condition: str) -> Wrap:
        return self._pipe(f"where {self._terms([condition])}")

    def project(self, *columns: Terms) -> Wrap:
        return self._pipe(f"project {self._terms(*columns)}")

    def project_away(self, *columns: Terms) -> Wrap:
        return self._pipe(f"project-away {self._terms(*columns)}")

    def extend(self, *expressions: Terms) -> Wrap:
        return self._pipe(f"extend {self._terms(*expressions)}")

    def summarize(self, aggregations: Terms, by: Terms | None = None) -> Wrap:
        keys = "" if by is None else self._terms(by)
        return self._pipe(f"summarize {self._terms(aggregations)}" + (f"\nby {keys}" if keys else ""))

    def sort(self, by: Terms) -> Wrap:
        """Descending, as in KQL, unless a key ends in `asc`."""
        return self._pipe(f"sort by {self._terms(by)}")

    def take(self, n: int) -> Wrap:
        return self._pipe(f"take {operator.index(n)}")

    def top(self, n: int, by: Terms) -> Wrap:
        return self._pipe(f"top {operator.index(n)} by {self._terms(by)}")

    def count(self) -> Wrap:
        return self._pipe("count")

    def distinct(self, *columns: Terms) -> Wrap:
        """Over all columns if none is given."""
        return self._pipe(f"distinct {self._terms(*columns) or '*'}")

    def join(self, other: TableData, on: Terms, kind: str | None = None) -> Wrap:
        flavor = "" if kind is None else f"kind={quote_name(kind)} "
        return self._pipe(f"join {flavor}(other) on {self._terms(on)}", {"other": as_table(other)})

    def render(self, kind: str, /, **properties: Terms | float | bool | None) -> RenderResult:
        """Charts the table, with `render`'s properties such as `title`, `xcolumn` and `ycolumns`."""
        pairs = [_property(name, value) for name, value in properties.items() if value is not None]
        options = f" with ({', '.join(pairs)})" if pairs else ""
        return RenderResult(self._run(f"self | render {quote_name(kind)}{options}"))

    def __len__(self) -> int:
        return self._table().rows

    def __repr__(self) -> str:
        return with_notices(repr(self._shown()), self.notices)

    def _repr_html_(self) -> str | None:
        page: str | None = self._shown()._repr_html_()  # type: ignore[operator]
        return None if page is None else page + notices_html(self.notices)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> Bundle | None:
        """`None` leaves it to pandas: a DataFrame that was only wrapped, or edited beyond KQL's types."""
        try:
            return self._data.bundle(self.notices) if isinstance(self._data, Editable) else None
        except KqlError:
            return None

    def _shown(self) -> pd.DataFrame:
        return self._data.shown if isinstance(self._data, Editable) else self._data

    def _table(self) -> Frame | Output:
        return describe(self._data)

    def _terms(self, *groups: Terms) -> str:
        terms = [term for group in groups for term in _listed(group)]
        names = column_names(self._table())
        # A line each, so that a comment in one cannot swallow the next.
        return ",\n".join(quote_name(term) if term in names else term for term in terms)

    def _pipe(self, step: str, others: Mapping[str, TableData] | None = None) -> Wrap:
        return Wrap(Result(self._run(f"self | {step}", others=others)), dialect=self._dialect)

    def _run(
        self, kql: str, params: Parameters = None, others: Mapping[str, TableData] | None = None
    ) -> Output:
        namespace = Namespace({"self": self._data, **(others or {})}, parameter_values(params))
        return last_output(Session.run_once(self._dialect, kql, namespace))


def wrap_output(output: Output, dialect: Dialect) -> Wrap | RenderResult:
    return Wrap(Result(output), dialect=dialect) if output.visualization is None else RenderResult(output)


def _listed(terms: Terms) -> list[str]:
    is_single = isinstance(terms, str) or not isinstance(terms, Iterable)
    return [str(term) for term in ([terms] if is_single else terms)]


def _property(name: str, value: Terms | float | bool) -> str:
    if isinstance(value, int | float | Decimal) or _is_numpy_number(value):
        text = str(value).lower()
    elif name in _COLUMN_PROPERTIES:
        text = ", ".join(map(quote_name, _listed(value)))
    else:
        text = quote_string(str(value))
    return f"{quote_name(name)}={text}"


def _is_numpy_number(value: Any) -> bool:
    """Booleans count, as in Python. Durations do not, though NumPy makes them integers."""
    return getattr(value, "shape", None) == () and value.dtype.kind in "biuf"
