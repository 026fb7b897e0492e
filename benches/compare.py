"""kqlite beside its peers, in one run. Prints the tables of docs/performance.md.

python benches/compare.py [SECTION ...] [--rows N] [--seed N] [--only 'has|join'] [--folder DATA]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import adxlite
import adxpandas
import chdb.session
import data
import duckdb_kql
import entra
import exports
import pandas as pd
import pyarrow.parquet as pq
import tpch
from harness import Query, in_kql, queries, race, seconds, summarize, typical
from jupyter_client.blocking import BlockingKernelClient
from jupyter_client.manager import KernelManager
from peers import Export, clickhouse_in_kql, duckdb_in_kql, duckdb_in_sql, load_duckdb

import kqlite

Options = argparse.Namespace

# The folder of each set of queries. Nothing may be tuned to the fresh ones: once it is, write new ones.
SETS = {"tuned": "", "fresh": "fresh/"}


def load(tables: dict, client: kqlite.Client | adxlite.AdxLiteClient) -> kqlite.Client:
    for name, frame in tables.items():
        client.ingest(name, frame)
    return client


def compare(measure: str, ours: float, theirs: float, peer: str) -> None:
    print(
        f"| {measure} | {ours * 1000:,.1f} | {theirs * 1000:,.1f} ({peer}) | {theirs / ours:.1f} |",
        flush=True,
    )


def heading(title: str) -> None:
    print(f"\n### {title}\n\n| Measure | kqlite, ms | Peer, ms | Ratio |\n|---|--:|--:|--:|")


def generated(options: Options, name: str, write: Callable[[Path], None]) -> Path:
    """A folder of data, which is written once for all the sections."""
    folder = options.folder / f"{name}-{options.rows}-{options.seed}"
    if not folder.exists():
        unfinished = Path(tempfile.mkdtemp(dir=options.folder))
        write(unfinished)
        unfinished.rename(folder)
    return folder


def export_rows(options: Options) -> int:
    return options.rows * 2 // 25


def export(options: Options, form: str) -> Path:
    write = partial(entra.write, rows=export_rows(options), seed=options.seed)
    return generated(options, "entra", write) / entra.FILES[form]


def ask_anew(kql: str) -> pd.DataFrame:
    """A new client has no memory of a file."""
    return kqlite.Client().query(kql)


def each_set(options: Options, file: str) -> dict[str, dict[str, Query]]:
    return {name: queries(options.only, SETS[name] + file) for name in options.sets}


def on_files(options: Options) -> None:
    for name, chosen in each_set(options, "on_files.kql").items():
        ratios = []
        for form in entra.FILES:
            path = export(options, form)

            def first(query: Query, path: Path = path) -> pd.DataFrame:
                return ask_anew(query.kql.replace("Signins", f"file('{path}')"))

            with chdb.session.Session() as session:
                peer = Export(path, session)
                title = f"Straight on {form} of {path.stat().st_size >> 20} MiB, {name} queries"
                peers = {"DuckDB": peer.duckdb, "ClickHouse": peer.clickhouse}
                ratios += race(title, first, peers, chosen).values()
        summarize(f"\nAll the files, {name} queries, against the faster peer", ratios)


def again(options: Options) -> None:
    heading("A second question about a file")
    for form in ("CSV", "JSON lines", "gzip"):
        source = f"file('{export(options, form)}')"
        ask = partial(seconds_to_ask, kqlite.Client(), source)
        first = ask("summarize count() by AppDisplayName, tostring(DeviceDetail.browser)")
        same = ask("where DeviceDetail.isCompliant == false | summarize count() by AppDisplayName")
        other = ask("summarize max(DurationMs) by AppDisplayName")
        compare(f"{form}: of the same columns", same, first, "the first")
        compare(f"{form}: of another column too", other, first, "the first")


def seconds_to_ask(client: kqlite.Client, source: str, steps: str) -> float:
    return seconds(partial(client.query, f"{source} | {steps}"))


def nested(options: Options) -> None:
    ours = load({"Signins": export(options, "JSON lines")}, kqlite.Client())
    peer = duckdb_in_sql(load_duckdb({"Signins": pq.read_table(export(options, "Parquet"))}))
    for name, chosen in each_set(options, "nested.kql").items():
        race(f"Nested values, {name} queries", in_kql(ours.query), {"DuckDB": peer}, chosen)
    scan = {"a full scan": lambda query: ours.query(query.other)}
    for name, chosen in each_set(options, "terms.kql").items():
        race(f"Rare terms, {name} queries", in_kql(ours.query), scan, chosen)


def joins(options: Options) -> None:
    scale = options.rows / 5_000_000
    folder = generated(options, "tpch", partial(tpch.write, scale=scale))
    for money in ("real", "decimal"):
        tables = tpch.tables(folder, money)
        ours, peers = load(tables, kqlite.Client()), {"duckdb-kql": duckdb_in_kql(load_duckdb(tables))}
        title = f"TPC-H at scale {scale:g}, money as `{money}`"
        race(title, in_kql(ours.query), peers, queries(options.only, "tpch.kql"))


def race_in_kql(title: str, tables: dict, sets: dict[str, dict[str, Query]]) -> None:
    with chdb.session.Session() as session:
        peers = {
            "duckdb-kql": duckdb_in_kql(load_duckdb(tables)),
            "ClickHouse": clickhouse_in_kql(session, tables),
        }
        ours = in_kql(load(tables, kqlite.Client()).query)
        for name, chosen in sets.items():
            race(f"{title}, {name} queries", ours, peers, chosen)


def stored(options: Options) -> None:
    tables = data.tables(options.rows, options.seed)
    race_in_kql(f"Stored tables, {options.rows:,} rows", tables, each_set(options, "queries.kql"))


def signins(options: Options) -> None:
    rows = options.rows * 2 // 5
    tables = {"Signins": data.signins(rows, options.seed)}
    race_in_kql(f"Harder data, {rows:,} rows", tables, {"tuned": queries(options.only, "signins.kql")})


def frames(options: Options) -> None:
    tables = data.tables(options.rows // 5, options.seed)
    connection = duckdb_kql.connect()
    for name, frame in tables.items():
        connection.from_df(frame).create_view(name)
    ours, peers = kqlite.AdxPandasClient(tables, dialect="kusto"), {"duckdb-kql": duckdb_in_kql(connection)}
    race(f"DataFrames in place, {options.rows // 5:,} rows", in_kql(ours.query), peers, queries(options.only))


def adx(options: Options) -> None:
    tables = data.tables(options.rows // 10, options.seed)
    peers = {
        "adxlite": in_kql(load(tables, adxlite.AdxLiteClient()).query),
        "adxpandas": in_kql(adxpandas.AdxPandasClient(tables).query),
    }
    # adxlite takes quadratic time over this one.
    chosen = {name: query for name, query in queries(options.only).items() if name != "self join"}
    ours = in_kql(load(tables, kqlite.Client()).query)
    race(f"Stored tables, {options.rows // 10:,} rows", ours, peers, chosen)


def scaling(options: Options) -> None:
    small, large = (
        load(data.tables(rows, options.seed), kqlite.Client()) for rows in (options.rows // 10, options.rows)
    )
    growth = {
        name: typical(partial(large.query, kql)) / typical(partial(small.query, kql))
        for name, (kql, _) in queries(options.only).items()
    }
    worst = ", ".join(f"{name} {growth[name]:.1f}x" for name in sorted(growth, key=growth.get)[:-7:-1])
    print(
        f"\n### Ten times the rows\n\nMedian growth in time {median(growth.values()):.1f}x. Worst: {worst}."
    )


def wide(options: Options) -> None:
    sizes = (100, options.rows // 50, options.rows // 5)
    clients = [load(data.tables(rows, options.seed), kqlite.Client()) for rows in sizes]
    print("\n### Other operators and functions\n\n| Query |" + "".join(f" {n:,} rows, ms |" for n in sizes))
    print("|---|--:|--:|--:|")
    for name, (kql, _) in queries(options.only, "wide.kql").items():
        times = [typical(partial(client.query, kql), runs=3) for client in clients]
        print(f"| {name} |" + "".join(f" {took * 1000:.1f} |" for took in times), flush=True)


def files(options: Options) -> None:
    logs = data.logs(options.rows * 2 // 5, options.seed)
    heading(f"Loading, {len(logs):,} rows")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        csv, ours, theirs = folder / "logs.csv", folder / "logs.db", folder / "logs.duckdb"
        duckdb_kql.connect().from_df(logs).write_csv(str(csv))

        def ingest(database: Path | str, source: object) -> float:
            ours.unlink(missing_ok=True)
            with kqlite.Client(database) as client:
                return seconds(lambda: client.ingest("Logs", source))

        def peer_ingest(database: Path | str, read: Callable) -> float:
            theirs.unlink(missing_ok=True)
            connection = duckdb_kql.connect(str(database))
            return seconds(lambda: (read(connection).create("Logs"), connection.close()))

        places = {"memory": (":memory:", ":memory:"), "a file": (ours, theirs)}
        readers = {
            "DataFrame": (logs, lambda c: c.from_df(logs)),
            "CSV": (csv, lambda c: c.read_csv(str(csv))),
        }
        for name, (source, read) in readers.items():
            for place, (database, peer_database) in places.items():
                times = [(ingest(database, source), peer_ingest(peer_database, read)) for _ in range(3)]
                compare(f"{name} into {place}", *map(median, zip(*times, strict=True)), "DuckDB")
        for name in ("small grouping", "has"):
            query = queries()[name]

            def peer_first(query: Query = query) -> None:
                with duckdb_kql.connect(str(theirs)) as connection:
                    duckdb_in_kql(connection)(query)

            first = typical(lambda kql=query.kql: kqlite.Client(ours).query(kql))
            compare(f"Open a file, then `{name}`", first, typical(peer_first), "duckdb-kql")
        under_cap(csv, ours)


def under_cap(csv: Path, database: Path) -> None:
    cap = csv.stat().st_size * 5 // 8
    steps = "where Message has 'timeout' or Details has 'canary' | summarize count(), max(RequestId) by Host"
    print(
        f"\nWith the address space capped at {cap >> 20} MiB for a CSV of {csv.stat().st_size >> 20} MiB:\n"
    )
    for name, arguments in {
        "CSV": [f"file('{csv}') | {steps}"],
        "stored table": ["--db", database, f"Logs | {steps}"],
    }.items():
        started = time.perf_counter()
        done = subprocess.run(
            [Path(sys.executable).with_name("kqlite"), "query", *arguments],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
            capture_output=True,
            check=False,
        )
        outcome = "finishes" if done.returncode == 0 else f"FAILS ({done.stderr.decode().strip()})"
        print(
            f"- a filter and an aggregate over the {name} {outcome} in {time.perf_counter() - started:.1f} s"
        )


def readers(options: Options) -> None:
    heading(f"Logs, archives and workbooks, {options.rows // 5:,} rows")
    with tempfile.TemporaryDirectory() as temporary:
        for name, kql, peer_name, peer in exports.cases(Path(temporary), options.rows // 5, options.seed):
            ours = partial(ask_anew, f"{kql} | summarize sum(n)")
            assert ours().iloc[0, 0] == peer(), name
            compare(name, typical(ours), typical(peer), peer_name)


@contextmanager
def started(name: str) -> Iterator[tuple[BlockingKernelClient, float]]:
    manager = KernelManager(kernel_name=name)
    began = time.perf_counter()
    manager.start_kernel(stderr=subprocess.DEVNULL)
    client = manager.blocking_client()
    # ZeroMQ retries a connection only every 100 ms by default, which would hide a fast start.
    client.context.reconnect_ivl = 1
    client.start_channels()
    client.kernel_info(reply=True, timeout=60)
    took = time.perf_counter() - began
    client.wait_for_ready(60)
    try:
        yield client, took
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def kernel(_: Options) -> None:
    def measure(name: str, cell: str) -> tuple[float, float]:
        starts = []
        for _ in range(5):
            with started(name) as (client, took):
                starts.append(took)
                trip = typical(lambda: client.execute_interactive(cell, output_hook=lambda _: None), runs=200)
        return median(starts), trip

    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ours, theirs = measure("kql", "print 1"), measure("python3", "1")
    heading("The kernel")
    compare("Start to first reply", ours[0], theirs[0], "ipykernel")
    compare("A small cell's round trip", ours[1], theirs[1], "ipykernel")


def series(_: Options) -> None:
    print("\n### Anomaly detection\n\n| Series of 1,000 points | Seconds |\n|--:|--:|")
    for count in (1_000, 10_000):
        kql = f"""
            range n from 0 to {count * 1000 - 1} step 1
            | extend key = n / 1000, t = n % 1000
            | extend y = 10 * sin(t * pi() / 12) + t / 100.0 + rand()
            | make-series y = sum(y) on t from 0 to 1000 step 1 by key
            | extend (flags, score, baseline) = series_decompose_anomalies(y, 3, -1, 'linefit')
            | summarize sum(series_sum(series_abs(flags)))"""
        print(f"| {count:,} | {typical(partial(kqlite.Client().query, kql), runs=3):.2f} |")


SECTIONS = {
    section.__name__: section
    for section in (
        on_files,
        again,
        nested,
        joins,
        stored,
        signins,
        frames,
        adx,
        scaling,
        wide,
        files,
        readers,
        kernel,
        series,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="parts of query names, separated by |")
    parser.add_argument("--folder", type=Path, help="where to keep the generated files for a later run")
    parser.add_argument(
        "--sets", nargs="+", choices=SETS, default=SETS, help="of queries; tune only to `tuned`"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        arguments.folder = arguments.folder or Path(temporary)
        for chosen in arguments.sections or SECTIONS:
            took = seconds(partial(SECTIONS[chosen], arguments))
            print(f"`{chosen}` took {took:.0f} s", file=sys.stderr)
