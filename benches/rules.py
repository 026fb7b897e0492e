"""Times `kqlite check` and `kqlite hunt` on folders of published rules, such as Azure-Sentinel's `Solutions`.

The hunt gets the rules that read the tables most in demand, and made-up exports of those tables.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import yaml

import kqlite

TEST = re.compile(r"(\w+)\s*(?:==|=~|in~?|has\w*|contains|startswith|endswith)\s*(\([^()]*\)|\S+)")
LITERAL = re.compile(r"""["']([\w .@/:-]{1,60})["']|\b(\d{1,5})\b""")
# One row in five has a value that some rule looks for. The others have one of 50,000.
VALUES = {
    "string": "iff(rand() < 0.2, tostring({sought}), strcat('{name}-', tolong(rand(50000))))",
    "dynamic": "bag_pack('id', strcat('{name}-', tolong(rand(50000))), 'name', {sought})",
    "datetime": "now() - rand() * 14d",
    "bool": "rand() < 0.5",
    "int": "coalesce(iff(rand() < 0.2, toint({sought}), int(null)), toint(rand(50000)))",
    "long": "tolong(rand(50000))",
    "real": "rand()",
}


def read_rules(folders: list[Path]) -> dict[Path, str]:
    rules = {}
    for path in sorted(path for folder in folders for path in folder.rglob("*.yaml")):
        rule = yaml.load(path.read_bytes(), yaml.CBaseLoader)
        if isinstance(rule, dict) and rule.get("query"):
            rules[path] = rule["query"]
    return rules


def export(table: str, rows: int, queries: list[str], path: Path) -> int:
    """Fills the columns that the queries name, and returns their number."""
    named = {word for query in queries for word in re.findall(r"\w+", query)} | {"TimeGenerated"}
    sought = defaultdict(set)
    for column, values in (test for query in queries for test in TEST.findall(query)):
        sought[column].update(text or number for text, number in LITERAL.findall(values))
    client, columns = kqlite.Client(workspace="sentinel"), []
    for name, kind in client.execute(f"{table} | take 0").schema.items():
        if name in named and name != "Type":
            values = sorted(sought[name]) or [""]
            pick = f"dynamic({json.dumps(values)})[toint(rand({len(values)}))]"
            columns.append(f"['{name}'] = {VALUES[kind].format(name=name, sought=pick)}")
    client.query(
        f".export to csv (@'{path}') <| range i from 1 to {rows} step 1 | project {', '.join(columns)}"
    )
    return len(columns)


def timed(*arguments: str | Path) -> tuple[str, str]:
    """The command's output, and its time and peak memory."""
    with tempfile.TemporaryFile("w+") as out:
        started = time.perf_counter()
        process = subprocess.Popen(["kqlite", *arguments], stdout=out, stderr=subprocess.DEVNULL)
        usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - started
        out.seek(0)
        return out.read(), f"{seconds:.2f} s, {usage.ru_maxrss >> 10} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000, help="in all the tables together")
    parser.add_argument("--tables", type=int, default=5)
    arguments = parser.parse_args()
    rules, draw = read_rules(arguments.folders), random.Random(1)

    checked = draw.sample(list(rules), min(1000, len(rules)))
    print(f"check, {len(checked)} rules: {timed('check', '--workspace', 'sentinel', *checked)[1]}")

    shipped = set(re.findall(r"`(\w+)`", kqlite.Client().execute(".help sentinel").to_pandas().iloc[0, 0]))
    reads = {
        path: shipped.intersection(re.findall(r"(?m)^\s*(\w+)\s*$", query)) for path, query in rules.items()
    }
    tables = dict(Counter(table for read in reads.values() for table in read).most_common(arguments.tables))
    hunted = [path for path, read in reads.items() if read and read <= tables.keys()]
    hunted = draw.sample(hunted, min(500, len(hunted)))
    with tempfile.TemporaryDirectory() as folder:
        options = [
            "--workspace",
            "sentinel",
            "--now",
            "latest",
            "--format",
            "jsonl",
            "--out",
            f"{folder}/out",
        ]
        for table in tables:
            path = Path(folder, f"{table}.csv")
            queries = [rules[rule] for rule in hunted if table in reads[rule]]
            width = export(table, arguments.rows // len(tables), queries, path)
            print(f"{table}: {len(queries)} rules, {width} columns, {path.stat().st_size >> 20} MiB")
            options += ["--table", f"{table}={path}"]
        print(f"hunt, 1 rule: {timed('hunt', *options, hunted[0])[1]}")
        out, cost = timed("hunt", *options, *hunted)
    print(
        f"hunt, {len(hunted)} rules: {cost}",
        Counter(json.loads(line)["Outcome"] for line in out.splitlines()),
    )


if __name__ == "__main__":
    main()
