"""The other engines, each as a function from a query to a DataFrame."""

import re
from pathlib import Path

import chdb.session
import duckdb
import duckdb_kql
import pandas as pd
import pyarrow as pa
from harness import Engine, Query

Tables = dict[str, pd.DataFrame | pa.Table]


def load_duckdb(tables: Tables, path: str = ":memory:") -> duckdb.DuckDBPyConnection:
    connection = duckdb_kql.connect(path)
    for name, table in tables.items():
        read = connection.from_arrow if isinstance(table, pa.Table) else connection.from_df
        read(table).create(name)
    return connection


def duckdb_in_kql(connection: duckdb.DuckDBPyConnection) -> Engine:
    return lambda query: duckdb_kql.query(connection, query.kql).df()


def duckdb_in_sql(connection: duckdb.DuckDBPyConnection) -> Engine:
    return lambda query: connection.sql(query.other).df()


def clickhouse_in_kql(session: chdb.session.Session, tables: Tables) -> Engine:
    """Its tables are in memory, as ours are. A column is nullable only if it must be, which is faster."""
    for name, frame in tables.items():
        columns = (it if frame[it].hasnans else f"assumeNotNull({it}) AS {it}" for it in frame.columns)
        session.query(
            f"CREATE TABLE {name} ENGINE = Memory AS SELECT {', '.join(columns)} FROM Python(frame)"
        )
    session.query("SET allow_experimental_kusto_dialect = 1, dialect = 'kusto'")
    return lambda query: session.query(query.kql, "DataFrame")


class Export:
    """Runs SQL straight on a file, which it names `Signins`.

    `{Column.key}` is the text at a path, and `{Column}` an array of policies. In a CSV those are JSON text.
    """

    def __init__(self, path: Path, session: chdb.session.Session) -> None:
        self.path, self.session, self.connection = path, session, duckdb.connect()

    def sql(self, query: Query, source: str, text: str, array: str) -> str:
        def nested(match: re.Match) -> str:
            column, *keys = match[1].split(".")
            if self.path.suffix != ".csv":
                return match[1]
            return (text if keys else array).format(column, ".".join(keys), ", ".join(map(repr, keys)))

        return re.sub(r"\{([\w.]+)\}", nested, query.other).replace("Signins", source)

    def duckdb(self, query: Query) -> pd.DataFrame:
        array = """from_json({0}, '[{{"displayName": "VARCHAR", "result": "VARCHAR"}}]')"""
        return self.connection.sql(self.sql(query, f"'{self.path}'", "({0} ->> '$.{1}')", array)).df()

    def clickhouse(self, query: Query) -> pd.DataFrame:
        array = "JSONExtract(assumeNotNull({0}), 'Array(Tuple(displayName String, result String))')"
        sql = self.sql(query, f"file('{self.path}')", "JSONExtractString({0}, {2})", array)
        return self.session.query(sql, "DataFrame")
