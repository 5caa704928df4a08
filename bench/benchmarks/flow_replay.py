"""A held backlog through a repair, beside jq, and what a running product notices of it."""

import itertools
import json
import shutil
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bench import orders
from bench.context import Bench, Skipped
from bench.flowing import (
    ORDERS,
    REPAIR,
    Site,
    changed_orders,
    configure,
    digest_of,
    nested,
    repaired,
    repeats,
    settle,
)
from bench.measure import Failed, Sample, interleave, measure
from bench.report import MEMORY, SPEED, Cell, Table, at_least, memory, verdict
from bench.serving import arrivals, bodies_of, percentile_ms, push, serve

PRODUCTS = {"held": ("orders", "category_code"), "running": ("orders", "amount")}
RENAME = ".category_code = .category.code | del(.category)"
LIVE_REQUESTS_A_SECOND = 20
LINEAR_WITHIN = 1.2


class Incident:
    """One product is held with a backlog of `records`, and the repair has passed shadow."""

    def __init__(self, bench: Bench, records: int) -> None:
        self.bench, self.records = bench, records
        self.changed = changed_orders(bench, records)
        self.repaired_digest = digest_of([bench.orders(records)])
        self.held = configure(bench, PRODUCTS, "held")
        self.held.learn()
        (self.held.folder / "repair.yaml").write_text(REPAIR)
        result = json.loads(self.held.weir("ingest", "orders", self.changed, statuses=(1,)).output)
        if result["held"] != ["held"]:
            raise Failed(f"the change should hold one product: {result}")
        self.id = result["incidents"][0]["id"]
        shutil.rmtree(self.held.folder / "out")
        self.shadow = self.test(self.held)
        self.site = self.held

    def restore(self) -> Site:
        """A fresh copy to approve in."""
        self.site = Site(self.bench, self.bench.folder("site"))
        shutil.copytree(self.held.folder, self.site.folder, dirs_exist_ok=True)
        settle()
        return self.site

    def test(self, site: Site) -> Sample:
        return site.weir("repair", "test", self.id, "repair.yaml")

    def approve(self, site: Site, shadow: Sample) -> Sample:
        report = json.loads(shadow.output)
        sample = site.weir("approve", self.id, "--sha256", report["sha256"], "--budget", report["backlog"])
        result = json.loads(sample.output)
        if (result["state"], result["replayed"]) != ("resolved", report["backlog"]):
            raise Failed(f"the approval did not replay the backlog: {result}")
        return sample

    def release(self) -> Sample:
        sample = self.approve(self.restore(), self.shadow)
        self.site.expect("held", self.repaired_digest)
        return sample

    def replay(self) -> Sample:
        """Follows `release`."""
        shutil.rmtree(self.site.folder / "out")
        settle()
        sample = self.site.weir("replay", "held", "--from", "start")
        self.site.expect("held", self.repaired_digest)
        return sample

    def jq(self) -> Sample:
        output = self.bench.scratch / "jq.jsonl"
        sample = measure(["jq", "-c", RENAME, self.changed], into=output)
        # It spells numbers and orders keys its own way.
        with output.open("rb") as got, self.bench.orders(self.records).open("rb") as expected:
            for number, (line, original) in enumerate(itertools.zip_longest(got, expected)):
                if (
                    not line
                    or not original
                    or (number % 100 == 0 and json.loads(line) != json.loads(original))
                ):
                    raise Failed(f"jq's record {number + 1} is not the expected one")
        output.unlink()
        return sample


@dataclass(frozen=True)
class Timings:
    records: int
    shadow: Sample
    approve: Sample
    replay: Sample
    jq: Sample


def time_all(incident: Incident) -> Timings:
    samples = interleave(repeats(incident.bench), incident.release, incident.replay, incident.jq)
    return Timings(incident.records, incident.shadow, *samples)


def linear(work: str, small: Sample, large: Sample) -> list[Cell]:
    ratio = large.seconds / small.seconds
    target = f"at most {10 * LINEAR_WITHIN:g} times its time"
    met = verdict(ratio <= 10 * LINEAR_WITHIN)
    return [work, "itself on a tenth", large.seconds, small.seconds, ratio, target, met]


def running_product(incident: Incident) -> Table:
    """Pushes steadily under `weir serve` while the backlog is tested and replayed."""
    first = -(-incident.records // orders.BLOCK) * orders.BLOCK
    done = threading.Event()

    def live() -> Iterator[tuple[str, bytes]]:
        for start in itertools.count(first, 1000):
            for body in bodies_of(map(nested, orders.block(start, start + 1000).splitlines(keepends=True))):
                if done.is_set():
                    return
                yield "orders", body

    site = incident.restore()
    with serve(site) as server, ThreadPoolExecutor(1) as pool:
        pushing = pool.submit(push, server, live(), 4, LIVE_REQUESTS_A_SECOND)
        try:
            marks = [time.time()]
            time.sleep(2)
            marks.append(time.time())
            shadow = incident.test(site)
            marks.append(time.time())
            incident.approve(site, shadow)
            marks.append(time.time())
            time.sleep(0.5)  # The last of them needs followers.
        finally:
            done.set()
        requests = pushing.result()
        # From the approval on, it gets repaired records too.
        delivered = arrivals(site, "running", requests, compared=repaired)
    rows: list[list[Cell]] = []
    for phase, (start, end) in zip(
        ("nothing", "`repair test`", "`approve`"), itertools.pairwise(marks), strict=True
    ):
        waits = [at - one.due for at, one in zip(delivered, requests, strict=True) if start <= one.due < end]
        if waits:
            rows.append([phase, end - start, len(waits), percentile_ms(waits, 50), percentile_ms(waits, 100)])
    return Table(
        "A running product during a replay",
        ("Under way", "Took, s", "Requests", "Delivery p50, ms", "Longest, ms"),
        rows,
        f"{LIVE_REQUESTS_A_SECOND} requests a second to the same feed; {incident.records:,} records held. "
        "The running product got every record, once and in order.",
    )


def run(bench: Bench) -> Iterator[Table]:
    if not shutil.which("jq"):
        raise Skipped("jq is not installed")
    small = time_all(Incident(bench, bench.scaled(ORDERS // 10)))
    incident = Incident(bench, 10 * small.records)
    large = time_all(incident)
    rows = [
        at_least(10, f"`{command}`, {one.records:,} records", sample, "`jq`", one.jq)
        for one in (small, large)
        for command, sample in (("replay", one.replay), ("approve", one.approve))
    ]
    rows += [
        linear("`replay`", small.replay, large.replay),
        linear("`approve`", small.approve, large.approve),
        linear("`repair test`", small.shadow, large.shadow),
    ]
    yield Table(
        "Replay through a repair",
        SPEED,
        rows,
        f"On the larger backlog `replay` used {large.replay.cpu_seconds:.2f} s of CPU, `approve` "
        f"{large.approve.cpu_seconds:.2f} s and `jq` {large.jq.cpu_seconds:.2f} s. "
        "Weir gave back the original events, byte for byte.",
    )
    yield Table(
        "Memory of replay",
        MEMORY,
        [
            memory("`repair test`", small.records, small.shadow.peak_mb, large.shadow.peak_mb),
            memory("`approve`", small.records, small.approve.peak_mb, large.approve.peak_mb),
            memory("`replay`", small.records, small.replay.peak_mb, large.replay.peak_mb),
        ],
    )
    yield running_product(incident)
