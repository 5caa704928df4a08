"""The peak memory of `weir scan`, and what ten times the records do to it."""

from collections.abc import Iterator

from bench.context import Bench
from bench.report import MEMORY, Table, memory
from bench.scanning import ORDERS, scan


def run(bench: Bench) -> Iterator[Table]:
    records = bench.scaled(ORDERS)
    rows = []
    for threads in (1, 2):
        peaks = [
            scan(bench, bench.orders(count), count, threads).peak_mb for count in (records, 10 * records)
        ]
        rows.append(memory(f"`scan --threads {threads}`", records, *peaks))
    yield Table("Memory of a scan", MEMORY, rows)
