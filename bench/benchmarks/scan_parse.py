"""`weir scan` beside a parser that does nothing else, and on two threads beside one."""

from collections.abc import Iterator

from bench.context import Bench
from bench.measure import Failed, interleave, measure
from bench.report import SPEED, Table, at_least, at_most
from bench.scanning import ORDERS, expect_records, scan


def run(bench: Bench) -> Iterator[Table]:
    records = bench.scaled(ORDERS)
    orders = bench.orders(records)
    parser = bench.compiled("simdjson_parse.cpp", "simdjson")
    parsed, parsed_twice, one, two = interleave(
        bench.repeats,
        lambda: measure([parser, orders]),
        lambda: measure(["sh", "-c", '"$0" "$1" & "$0" "$1" && wait $!', parser, orders]),
        lambda: scan(bench, orders, records),
        lambda: scan(bench, orders, records, threads=2),
    )
    expect_records("simdjson", int(parsed.output), records)
    if one.output != two.output:
        raise Failed("two threads gave another report than one")
    rows = [
        at_most(3, "`scan --threads 1`", one, "simdjson, only parsing", parsed),
        at_least(1.7, "`scan --threads 2`", two, "`scan --threads 1`", one),
    ]
    gain = 2 * parsed.seconds / parsed_twice.seconds
    size = orders.stat().st_size / 1e6
    yield Table(
        "Scan beside a bare parser",
        SPEED,
        rows,
        f"{records:,} order events, {size:.0f} MB. One thread and two gave the same report, byte for byte. "
        f"Two bare parsers at once did {gain:.2f} times the work of one.",
    )
