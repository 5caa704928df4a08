"""`weir ingest` beside the writes that it has to make, and HTTP ingest beside `weir ingest`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.context import Bench
from bench.flowing import COPIES, EIGHT_PRODUCTS, ORDERS, configure, ingest_to_eight, repeats, settle
from bench.measure import Sample, interleave, measure_call, peak_mb
from bench.report import MEMORY, SPEED, Cell, Table, at_least, at_most, memory
from bench.scanning import scan
from bench.serving import RECORDS_A_REQUEST, arrivals, await_delivery, bodies_of, percentile_ms, push, serve

CONNECTIONS = 16
STEADY_REQUESTS_A_SECOND = 200
# A stream's last 200 records wait up to a second for followers, so these requests go unmeasured.
FOLLOWERS = 2


def write_and_sync(bench: Bench, source: Path) -> Sample:
    """Writes the file from memory, once for the log and once for each product."""
    content = memoryview(source.read_bytes())
    folder = bench.folder("site")

    def write() -> None:
        for copy in range(COPIES):
            with (folder / str(copy)).open("wb", buffering=0) as file:
                for start in range(0, len(content), 1 << 20):
                    file.write(content[start : start + (1 << 20)])
                os.fsync(file.fileno())

    settle(COPIES * len(content))
    return measure_call(write)


@dataclass(frozen=True)
class Streamed:
    sample: Sample
    to_answer: list[float]
    to_delivery: list[float]

    def row(self, load: str) -> list[Cell]:
        rate = len(self.to_answer) * RECORDS_A_REQUEST / self.sample.seconds
        waits = (self.to_answer, self.to_delivery)
        return [load, rate, *(percentile_ms(seconds, percent) for seconds in waits for percent in (50, 99))]


def stream(bench: Bench, records: int, per_second: float = 0) -> Streamed:
    """Times pushing these records, from the first request until the last product has the last one."""
    with bench.orders(records + FOLLOWERS * RECORDS_A_REQUEST).open("rb") as file:
        bodies = bodies_of(file)
    site = configure(bench, EIGHT_PRODUCTS)
    site.learn()
    settle(COPIES * sum(map(len, bodies)))
    with serve(site) as server:
        requests = push(server, [("orders", body) for body in bodies], CONNECTIONS, per_second)
        # Checking takes CPU, so none starts until all is there.
        for product in EIGHT_PRODUCTS:
            await_delivery(site, product, requests[-1])
        cpu_seconds = server.cpu_seconds()
        each = [arrivals(site, product, requests) for product in EIGHT_PRODUCTS]
        peak = peak_mb(server.pid)
    measured = requests[:-FOLLOWERS]
    delivered = [max(times) for times in zip(*each, strict=True)][:-FOLLOWERS]
    return Streamed(
        Sample(max(delivered) - min(request.due for request in requests), cpu_seconds, peak),
        [request.answered - request.due for request in measured],
        [at - request.due for at, request in zip(delivered, measured, strict=True)],
    )


def run(bench: Bench) -> Iterator[Table]:
    records = bench.scaled(ORDERS)
    source = bench.orders(records)
    streams: list[Streamed] = []

    def flat_out() -> Sample:
        streams.append(stream(bench, records))
        return streams[-1].sample

    ingest, written, scanned, pushed = interleave(
        repeats(bench),
        lambda: ingest_to_eight(bench, records),
        lambda: write_and_sync(bench, source),
        lambda: scan(bench, source, records),
        flat_out,
    )
    floor = Sample(written.seconds + scanned.seconds)
    yield Table(
        "Ingest to eight products",
        SPEED,
        [
            at_most(1.5, "`ingest`", ingest, "writing and syncing nine copies, plus `scan`", floor),
            at_least(0.5, f"HTTP, {RECORDS_A_REQUEST} records a request", pushed, "`ingest`", ingest),
        ],
        f"{records:,} order events. Writing took {written.seconds:.2f} s, the scan {scanned.seconds:.2f} s. "
        f"Together they used {written.cpu_seconds + scanned.cpu_seconds:.2f} s of CPU, "
        f"`ingest` {ingest.cpu_seconds:.2f} s and `serve` {pushed.cpu_seconds:.2f} s. "
        "Every product got every byte, once and in order.",
    )

    tenth = max(records // 10, RECORDS_A_REQUEST)
    middle = sorted(streams, key=lambda one: one.sample.seconds)[len(streams) // 2]
    yield Table(
        "From request to delivery",
        (
            "Load",
            "Records a second",
            "Answer p50, ms",
            "Answer p99, ms",
            "Delivery p50, ms",
            "Delivery p99, ms",
        ),
        [
            stream(bench, tenth, STEADY_REQUESTS_A_SECOND).row(
                f"{STEADY_REQUESTS_A_SECOND} requests a second"
            ),
            middle.row(f"{CONNECTIONS} connections, flat out"),
        ],
        "An answer means durable. Delivery is to the last of the eight products.",
    )
    yield Table(
        "Memory of ingest",
        MEMORY,
        [
            memory("`ingest`", tenth, ingest_to_eight(bench, tenth).peak_mb, ingest.peak_mb),
            memory("`serve`, HTTP ingest", tenth, stream(bench, tenth).sample.peak_mb, pushed.peak_mb),
        ],
    )
