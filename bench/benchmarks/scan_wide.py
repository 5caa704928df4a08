"""`weir scan` on records of 2,000 fields."""

import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.context import Bench
from bench.measure import interleave, measure
from bench.report import MEMORY, Cell, Table, memory
from bench.scanning import expect_records, scan

FIELDS = 2000
RECORDS = 3000
POOL = 4096


def write(path: Path, count: int) -> None:
    """Whole numbers, prices, codes, ids and flags in turn. Each value is drawn from its kind's pool."""
    source = random.Random(1)
    kinds = [
        [str(source.randrange(100_000)) for _ in range(POOL)],
        [f"{source.lognormvariate(3, 1):.2f}" for _ in range(POOL)],
        [f'"code-{source.randrange(12)}"' for _ in range(POOL)],
        [f'"id-{source.getrandbits(32):08x}"' for _ in range(POOL)],
        [source.choice(("true", "false", "null")) for _ in range(POOL)],
    ]
    line = "{" + ",".join(f'"field_{field}":%s' for field in range(FIELDS)) + "}\n"
    values = [""] * FIELDS
    with path.open("w") as file:
        for _ in range(count):
            for kind, pool in enumerate(kinds):
                values[kind :: len(kinds)] = source.choices(pool, k=FIELDS // len(kinds))
            file.write(line % tuple(values))


def run(bench: Bench) -> Iterator[Table]:
    parser = bench.compiled("simdjson_parse.cpp", "simdjson")
    records = bench.scaled(RECORDS)
    rows: list[list[Cell]] = []
    peaks: dict[int, list[float]] = {1: [], 2: []}
    for count, repeats in ((records, min(bench.repeats, 3)), (10 * records, 1)):
        path = bench.cached(f"wide-{count}.jsonl", partial(write, count=count))
        parsed, scanned = interleave(
            repeats, partial(measure, [parser, path]), partial(scan, bench, path, count)
        )
        expect_records("simdjson", int(parsed.output), count)
        size = path.stat().st_size / 1e6
        rows.append([count, size, scanned.seconds, parsed.seconds, scanned.seconds / parsed.seconds])
        peaks[1].append(scanned.peak_mb)
        peaks[2].append(scan(bench, path, count, threads=2).peak_mb)
    columns = ("Records", "MB", "`scan --threads 1`, s", "simdjson, only parsing, s", "Ratio")
    yield Table(f"Scan of {FIELDS:,} fields", columns, rows, "The larger file is read once.")
    rows = [memory(f"`scan --threads {threads}`", records, *pair) for threads, pair in peaks.items()]
    yield Table(f"Memory of a scan of {FIELDS:,} fields", MEMORY, rows)
