"""Logs, archives and a workbook, each with one question for kqlite and the same for a peer."""

import bz2
import json
import lzma
import random
import tarfile
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import duckdb
import python_calamine
import xlsxwriter

MEMBERS = 200
ZEEK_HEADER = (
    "#separator \\x09\n#set_separator\t,\n#empty_field\t(empty)\n#unset_field\t-\n"
    "#fields\tts\tuid\tid.orig_h\tid.orig_p\tduration\ttags\n#types\ttime\tstring\taddr\tport\tinterval\tset[string]\n"
)


class Event(NamedTuple):
    seconds: int
    iso: str
    address: str
    port: int
    user: str


class Case(NamedTuple):
    """The query gives a column `n`, and the peer gives its sum."""

    name: str
    kql: str
    peer_name: str
    peer: Callable[[], int]


def events(rows: int, seed: int) -> Iterator[Event]:
    draw = random.Random(seed).randrange
    for seconds in range(1_766_000_000, 1_766_000_000 + rows):
        iso = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))
        yield Event(seconds, iso, f"10.{draw(7)}.{draw(256)}.{draw(256)}", draw(65536), f"user{draw(999)}")


def in_duckdb(sql: str) -> Callable[[], int]:
    return lambda: duckdb.sql(sql).fetchall()[0][0]


def logs(folder: Path, rows: list[Event]) -> Iterator[Case]:
    def write(name: str, header: str, line: Callable[[Event], str]) -> Path:
        (folder / name).write_text(header + "".join(f"{line(event)}\n" for event in rows))
        return folder / name

    def by_pattern(path: Path, pattern: str) -> str:
        lines = f"read_csv('{path}', header=false, delim='\x01', quote='', columns={{line: varchar}})"
        return f"select sum(regexp_extract(line, '{pattern}', 1)::int) from {lines}"

    zeek = write(
        "conn.log", ZEEK_HEADER, lambda e: f"{e.seconds}.25\t{e.user}\t{e.address}\t{e.port}\t1.5\ta,b"
    )
    iis = write(
        "iis.log",
        "#Fields: date time cs-uri-stem c-ip s-port cs(User-Agent)\n",
        lambda e: f"{e.iso.replace('T', ' ')} /{e.user} {e.address} {e.port} Mozilla/5.0+(Windows+NT+10.0)",
    )
    auth = write("auth.log", "", lambda e: f"{e.iso}Z gate sshd[{e.port}]: Failed {e.user} from {e.address}")
    cef = write(
        "cef.log",
        "",
        lambda e: f"{e.iso}Z fw CEF:0|A|B|1|7|Flow|3|src={e.address} spt={e.port} suser={e.user}",
    )
    graph = write(
        "graph.log",
        "",
        lambda e: json.dumps(
            {
                "createdDateTime": f"{e.iso}Z",
                "userPrincipalName": e.user,
                "ipAddress": e.address,
                "status": {"errorCode": e.port, "failureReason": "Other."},
                "location": {"city": "Oslo", "countryOrRegion": "NO"},
            }
        ),
    )
    for name, kql, sql in [
        ("Zeek", f"file('{zeek}') | project n = ['id.orig_p']", f"read_csv('{zeek}', skip=6, header=false)"),
        (
            "W3C",
            f"file('{iis}') | project n = ['s-port']",
            f"read_csv('{iis}', skip=1, header=false, delim=' ')",
        ),
    ]:
        column = "column3" if name == "Zeek" else "column4"
        yield Case(name, kql, "DuckDB", in_duckdb(f"select sum({column}) from {sql}"))
    for name, kql, sql in [
        (
            "Syslog as `Syslog`",
            f"file('{auth}', schema='Syslog') | project n = ProcessID",
            by_pattern(auth, r"^\S+ \S+ [^\[]+\[(\d+)"),
        ),
        (
            "CEF as `CommonSecurityLog`",
            f"file('{cef}', schema='CommonSecurityLog') | project n = SourcePort",
            by_pattern(cef, r" spt=(\d+)"),
        ),
        (
            "Graph JSON as `SigninLogs`",
            f"file('{graph}', schema='SigninLogs') | project n = tolong(ResultType)",
            f"select sum(status.errorCode) from read_json('{graph}')",
        ),
    ]:
        yield Case(name, kql, "DuckDB", in_duckdb(sql))


def archives(folder: Path, rows: list[Event]) -> Iterator[Case]:
    """DuckDB reads none of these, so its time includes unpacking with Python's own libraries."""

    def csv(some: list[Event]) -> str:
        return "Time,Address,n,User\n" + "".join(f"{e.iso},{e.address},{e.port},{e.user}\n" for e in some)

    members, unpacked = folder / "members", folder / "unpacked"
    members.mkdir()
    unpacked.mkdir()
    with zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        for number in range(MEMBERS):
            (members / f"{number:03}.csv").write_text(csv(rows[number::MEMBERS]))
            zipped.write(members / f"{number:03}.csv", f"{number:03}.csv")
    with tarfile.open(folder / "a.tar.gz", "w:gz", compresslevel=6) as tarred:
        tarred.add(members, "")
    (folder / "a.csv.bz2").write_bytes(bz2.compress(csv(rows).encode()))
    (folder / "a.csv.xz").write_bytes(lzma.compress(csv(rows).encode(), preset=1))

    def after(unpack: Callable[[Path], object], path: Path, pattern: str) -> Callable[[], int]:
        return lambda: (unpack(path), in_duckdb(f"select sum(n) from '{unpacked}/{pattern}'")())[1]

    whole = unpacked / "whole.csv"
    for name, file, pattern, unpack in [
        (f"ZIP of {MEMBERS} CSVs", "a.zip", "???.csv", lambda p: zipfile.ZipFile(p).extractall(unpacked)),
        ("The same as tar.gz", "a.tar.gz", "???.csv", lambda p: tarfile.open(p).extractall(unpacked)),  # noqa: SIM115
        ("bzip2", "a.csv.bz2", whole.name, lambda p: whole.write_bytes(bz2.decompress(p.read_bytes()))),
        ("xz", "a.csv.xz", whole.name, lambda p: whole.write_bytes(lzma.decompress(p.read_bytes()))),
    ]:
        yield Case(name, f"file('{folder / file}')", "DuckDB", after(unpack, folder / file, pattern))


def workbook(folder: Path, rows: list[Event]) -> Iterator[Case]:
    path = folder / "a.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([("Time", "Address", "n", "User"), *(event[1:] for event in rows)]):
            sheet.write_row(number, 0, row)

    def peer() -> int:
        cells = python_calamine.load_workbook(path).get_sheet_by_index(0).to_python()
        return int(sum(row[2] for row in cells[1:]))

    yield Case(f"Workbook of {len(rows):,} rows", f"file('{path}')", "python-calamine", peer)


def cases(folder: Path, rows: int, seed: int) -> Iterator[Case]:
    drawn = list(events(rows, seed))
    yield from logs(folder, drawn)
    yield from archives(folder, drawn)
    yield from workbook(folder, drawn[: rows // 5])
