"""`weir scan` of Parquet beside DuckDB, both on one thread."""

import json
from collections.abc import Iterator
from functools import partial

from bench.context import Bench
from bench.measure import interleave
from bench.report import SPEED, Table, at_least
from bench.scanning import Peer, as_parquet, scan, workloads


def run(bench: Bench) -> Iterator[Table]:
    for text in workloads(bench):
        work = as_parquet(bench, text)
        duckdb = Peer(bench, "bench-duckdb", "duckdb_columns", work)
        weir, other = interleave(bench.repeats, partial(scan, bench, work.path, work.records), duckdb)
        beside = f"DuckDB {json.loads(other.output)['version']}"
        yield Table(
            f"Scan beside DuckDB, {work.name}",
            SPEED,
            [at_least(1, f"`scan --threads 1`, {work.name}", weir, beside, other)],
            f"{work.records:,} records, {work.path.stat().st_size / 1e6:.0f} MB.",
        )
