"""`weir scan` beside DuckDB and three data-quality tools, all on one thread."""

import json
from collections.abc import Iterator
from functools import partial

from bench.context import Bench
from bench.measure import interleave
from bench.report import SPEED, Table, at_least
from bench.scanning import Peer, scan, workloads

# Name, Python environment, module, target.
PEERS = (
    ("DuckDB", "bench-duckdb", "duckdb_columns", 1.5),
    ("whylogs", "bench-whylogs", "whylogs_profile", 10),
    ("Soda Core", "bench-soda", "soda_checks", 10),
    ("Great Expectations", "bench-gx", "gx_suite", 10),
)


def run(bench: Bench) -> Iterator[Table]:
    for work in workloads(bench):
        duckdb, *slow = [Peer(bench, environment, module, work) for _, environment, module, _ in PEERS]
        weir, *others = interleave(bench.repeats, partial(scan, bench, work.path, work.records), duckdb)
        others += [peer() for peer in slow]
        rows = []
        loaded = []
        for (name, _, _, target), other in zip(PEERS, others, strict=True):
            said = json.loads(other.output)
            beside = f"{name} {said['version']}"
            rows.append(at_least(target, f"`scan --threads 1`, {work.name}", weir, beside, other))
            if name != "DuckDB":
                loaded.append(f"{name} {1 - said['check_seconds'] / said['seconds']:.0%}")
        yield Table(
            f"Scan beside other tools, {work.name}",
            SPEED,
            rows,
            f"{work.records:,} records, {work.path.stat().st_size / 1e6:.0f} MB. "
            "The three slower tools ran once each. "
            f"The part of its time that a tool spent loading the file: {', '.join(loaded)}.",
        )
