"""200 feeds and 1,000 products, beside one feed and its five products."""

import json
import time
from collections.abc import Iterator

from bench import orders
from bench.context import Bench
from bench.flowing import FIELDS, REPAIR, Site, changed_orders, configure, digest_of, settle
from bench.measure import Failed, peak_mb
from bench.report import Cell, Table
from bench.serving import RECORDS_A_REQUEST, arrivals, percentile_ms, push, serve

FEEDS = 200
READERS = 5  # Of each feed. The first uses category_code.
RECORDS = 10_000
IDLE_SECONDS = 10


def products_of(feed: str) -> list[str]:
    return [f"{feed}_product_{number}" for number in range(READERS)]


def commands(site: Site, feed: str) -> dict[str, Cell]:
    """Takes one feed through an ordinary file and an incident."""
    bench = site.bench
    sound = bench.cached(
        "earlier.jsonl", lambda path: path.write_bytes(orders.block(-3 * RECORDS, -2 * RECORDS))
    )
    changed = changed_orders(bench, RECORDS)
    (site.folder / "repair.yaml").write_text(REPAIR)
    held, *running = products_of(feed)

    first = site.weir("check")
    site.learn(feed)
    settle()
    ingest = site.weir("ingest", feed, sound)
    change = site.weir("ingest", feed, changed, statuses=(1,))
    result = json.loads(change.output)
    if result["held"] != [held]:
        raise Failed(f"the change should hold only {held}: {result['held']}")
    status = site.weir("status")
    incident = result["incidents"][0]["id"]
    shadow = site.weir("repair", "test", incident, "repair.yaml")
    approve = site.weir(
        "approve", incident, "--sha256", json.loads(shadow.output)["sha256"], "--budget", RECORDS
    )
    site.expect(held, digest_of([sound, bench.orders(RECORDS)]), feed)
    for product in running:
        site.expect(product, digest_of([sound, changed]), feed)
    samples = {
        "The first command, on an empty state folder": first,
        f"`ingest` of {RECORDS:,} records": ingest,
        "The same with a change, which opens an incident": change,
        "`status`": status,
        "`repair test`": shadow,
        "`approve`": approve,
    }
    figures: dict[str, Cell] = {f"{name}, s": sample.seconds for name, sample in samples.items()}
    return {**figures, "The highest peak of these, MB": max(sample.peak_mb for sample in samples.values())}


def serving(site: Site, feeds: list[str]) -> dict[str, Cell]:
    """Pushes one request to every feed, and then leaves the server alone."""
    body = orders.block(orders.BLOCK, orders.BLOCK + RECORDS_A_REQUEST)
    start = time.perf_counter()
    with serve(site) as server:
        started = time.perf_counter() - start
        sent = {feed: push(server, [(feed, body)], 1) for feed in feeds}
        waits = [
            arrivals(site, product, requests, feed)[0] - requests[0].due
            for feed, requests in sent.items()
            for product in products_of(feed)
        ]
        status = site.weir("status")
        before = server.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        return {
            "`serve`: until it listens, s": started,
            "`serve`: a request to each feed, delivery p50, ms": percentile_ms(waits, 50),
            "`serve`: the same, p99, ms": percentile_ms(waits, 99),
            "`serve`: `status`, s": status.seconds,
            "`serve`: idle, % of one core": 100 * (server.cpu_seconds() - before) / IDLE_SECONDS,
            "`serve`: threads": server.count("task"),
            "`serve`: descriptors": server.count("fd"),
            "`serve`: peak, MB": peak_mb(server.pid),
        }


def figures_for(bench: Bench, count: int) -> dict[str, Cell]:
    feeds = [f"feed_{number}" for number in range(count)]
    products = {
        product: (feed, field)
        for feed in feeds
        for product, field in zip(products_of(feed), FIELDS[:READERS], strict=True)
    }
    site = configure(bench, products)
    return commands(site, feeds[0]) | serving(site, feeds)


def run(bench: Bench) -> Iterator[Table]:
    feeds = max(2, bench.scaled(FEEDS))
    few, many = figures_for(bench, 1), figures_for(bench, feeds)
    yield Table(
        "Many feeds and products",
        ("Measure", f"1 feed, {READERS} products", f"{feeds} feeds, {feeds * READERS:,} products"),
        [[name, few[name], many[name]] for name in few],
        "One run of each. A lone request waits a second for followers before it is delivered (`hold_back`).",
    )
