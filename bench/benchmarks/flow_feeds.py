"""Two busy feeds inspected at once, beside the same two one after the other."""

import json
import shutil
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bench.context import Bench
from bench.flowing import ORDERS, Site, repeats, settle
from bench.measure import Failed, Sample, interleave
from bench.report import SPEED, Cell, Table, at_least
from bench.serving import PATIENCE_SECONDS, RECORDS_A_REQUEST, bodies_of, push, serve

FEEDS = ("first", "second")
FILES = 10
CONNECTIONS = 8

Lander = Callable[[Site, str, Path], None]


def land_files(site: Site, feed: str, source: Path) -> None:
    lines = source.read_bytes().splitlines(keepends=True)
    each = -(-len(lines) // FILES)
    for number in range(FILES):
        path = site.folder / f"part-{number}.jsonl"
        path.write_bytes(b"".join(lines[number * each : (number + 1) * each]))
        site.weir("ingest", feed, path)
        path.unlink()


def land_requests(site: Site, feed: str, source: Path) -> None:
    with source.open("rb") as file, serve(site) as server:
        push(server, [(feed, body) for body in bodies_of(file)], CONNECTIONS)


def site_with_backlog(bench: Bench, feeds: Sequence[str], land: Lander) -> Site:
    """Its log has a backlog on each of these feeds that was never inspected, as after a crash."""
    site = Site(bench, bench.folder("-".join(feeds)))
    (site.folder / "weir.yaml").write_text(json.dumps({"feeds": {feed: {} for feed in FEEDS}}))
    for feed in FEEDS:
        site.learn(feed)
    control = site.folder / ".weir/control.db"
    before = control.read_bytes()
    for feed in feeds:
        land(site, feed, bench.orders(bench.scaled(ORDERS)))
    control.write_bytes(before)
    site.learn(FEEDS[0])  # It has nothing new to learn, but any writer catalogues what the log has.
    shutil.copy(control, site.folder / "control.db")
    return site


def inspect(site: Site, feeds: Sequence[str]) -> Sample:
    """From the moment that `weir serve` listens until the last batch of each feed has its verdict."""
    shutil.copy(site.folder / "control.db", site.folder / ".weir/control.db")
    settle()
    with serve(site) as server:
        start = time.perf_counter()
        while time.perf_counter() - start < PATIENCE_SECONDS:
            with urllib.request.urlopen(f"http://127.0.0.1:{server.port}/v1/status") as reply:
                status = json.load(reply)
            if status["incidents"]:
                raise Failed("the steady backlog opened an incident")
            if all(feed["last_batch"]["inspected"] for feed in status["feeds"] if feed["name"] in feeds):
                return Sample(time.perf_counter() - start, server.cpu_seconds())
            time.sleep(0.02)
    raise Failed(f"the backlog was not inspected within {PATIENCE_SECONDS} s")


def row(bench: Bench, work: str, land: Lander) -> list[Cell]:
    both = site_with_backlog(bench, FEEDS, land)
    alone = [site_with_backlog(bench, [feed], land) for feed in FEEDS]
    together, in_turn = interleave(
        repeats(bench),
        lambda: inspect(both, FEEDS),
        lambda: Sample(sum(inspect(site, [feed]).seconds for site, feed in zip(alone, FEEDS, strict=True))),
    )
    return at_least(1.7, work, together, "one after the other", in_turn)


def run(bench: Bench) -> Iterator[Table]:
    yield Table(
        "Two feeds at once",
        SPEED,
        [
            row(bench, f"{FILES} files a feed", land_files),
            row(bench, f"requests of {RECORDS_A_REQUEST} records", land_requests),
        ],
        f"{bench.scaled(ORDERS):,} order events in each feed.",
    )
