"""Times queries on each engine, from text to DataFrame, and checks that the answers agree."""

import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import pandas as pd

# Kusto estimates these, and so may a peer. kqlite's are exact.
ESTIMATED = ("dcount", "percentile")
# A query that takes longer than this is run only once.
PATIENCE_SECONDS = 1.0


class Query(NamedTuple):
    kql: str
    # The same question in the peer's language, where that is not KQL.
    other: str


Engine = Callable[[Query], pd.DataFrame]


def queries(pattern: str = "", file: str = "queries.kql") -> dict[str, Query]:
    blocks = (Path(__file__).parent / file).read_text().split("\n\n")[1:]
    named = (block.strip().removeprefix("// ").split("\n", 1) for block in blocks)
    chosen = ((name, text) for name, text in named if any(part in name for part in pattern.split("|")))
    return {name: Query(*text.partition("\n-- ")[::2]) for name, text in chosen}


def in_kql(run: Callable[[str], pd.DataFrame]) -> Engine:
    return lambda query: run(query.kql)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def typical(work: Callable[[], object], runs: int = 5) -> float:
    """The median of several runs, or of as many as our patience allows."""
    times = [seconds(work)]
    while len(times) < runs and sum(times) < PATIENCE_SECONDS:
        times.append(seconds(work))
    return median(times)


def timed(engine: Engine, query: Query) -> tuple[pd.DataFrame, float]:
    started = time.perf_counter()
    answer = engine(query)
    took = time.perf_counter() - started
    return answer, typical(partial(engine, query)) if took < PATIENCE_SECONDS else took


def agree(ours: pd.DataFrame, theirs: pd.DataFrame, kql: str) -> bool:
    def normal(frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.set_axis(range(frame.shape[1]), axis=1)
        return frame.sort_values(list(frame.columns)).reset_index(drop=True)

    tolerance = 0.3 if any(word in kql for word in ESTIMATED) else 1e-9
    # Peers give decimals to pandas as floats.
    decimals = [name for name in ours if pd.api.types.infer_dtype(ours[name]) == "decimal"]
    ours = ours.astype(dict.fromkeys(decimals, float))
    try:
        theirs = theirs.set_axis(ours.columns, axis=1).astype(ours.dtypes.to_dict())
        pd.testing.assert_frame_equal(normal(ours), normal(theirs), check_exact=False, rtol=tolerance)
    except (AssertionError, TypeError, ValueError):
        return False
    return True


def race(title: str, ours: Engine, peers: dict[str, Engine], chosen: dict[str, Query]) -> dict[str, float]:
    """Prints a table of times, and gives each query's ratio to its fastest peer.

    A query that a peer refuses or answers differently is left out of that peer's mean.
    """
    print(f"\n### {title}\n\n| Query | kqlite, ms |" + "".join(f" {name}, ms | Ratio |" for name in peers))
    print("|---|--:|" + "--:|--:|" * len(peers))
    ratios: dict[str, dict[str, float]] = {name: {} for name in peers}
    for name, query in chosen.items():
        answer, our_time = timed(ours, query)
        cells = [name, f"{our_time * 1000:.1f}"]
        for peer, engine in peers.items():
            try:
                theirs, took = timed(engine, query)
            except Exception:
                cells += ["refuses", ""]
                continue
            if agree(answer, theirs, query.kql):
                ratios[peer][name] = took / our_time
                cells += [f"{took * 1000:.1f}", f"{took / our_time:.1f}"]
            else:
                cells += [f"{took * 1000:.1f}", "differs"]
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
    for peer, values in ratios.items():
        summarize(f"Against {peer}", list(values.values()))
    answered = {name: [it[name] for it in ratios.values() if name in it] for name in chosen}
    return {name: min(values) for name, values in answered.items() if values}


def summarize(title: str, ratios: list[float]) -> None:
    mean, worst = (geometric_mean(ratios), min(ratios)) if ratios else (math.nan, math.nan)
    print(f"{title}: geometric mean {mean:.2f}x over {len(ratios)} queries, worst {worst:.2f}x.", flush=True)
