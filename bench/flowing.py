"""What the benchmarks of the data path share: a configured folder, inputs, and checks of what arrived."""

import hashlib
import json
import mmap
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from bench import orders
from bench.context import Bench
from bench.measure import Failed, Sample, measure

ORDERS = 1_000_000
HISTORY = 20_000
MOST_REPEATS = 3  # Each run writes gigabytes.
FIELDS = ("category_code", "amount", "currency", "ts", "user.id", "user.country", "items", "created_at")
EIGHT_PRODUCTS = {f"product_{number}": ("orders", field) for number, field in enumerate(FIELDS)}
COPIES = 1 + len(EIGHT_PRODUCTS)  # With the log's.
REPAIR = "steps:\n  - move: {from: category.code, to: category_code}\n"


@dataclass(frozen=True)
class Site:
    """A folder with a weir.yaml, whose products write to out/PRODUCT."""

    bench: Bench
    folder: Path

    def weir(self, *words: str | int | Path, statuses: Collection[int] = (0,)) -> Sample:
        return measure([self.bench.weir, *words, "--format", "json"], cwd=self.folder, statuses=statuses)

    def learn(self, feed: str = "orders") -> None:
        """Gives the feed a baseline, from the orders just before those that are measured."""
        history = self.bench.cached("history.jsonl", lambda path: path.write_bytes(orders.block(-HISTORY, 0)))
        self.weir("learn", feed, history)

    def delivered(self, product: str, feed: str = "orders") -> list[Path]:
        return sorted((self.folder / "out" / product / feed).glob("*"))

    def expect(self, product: str, digest: str, feed: str = "orders") -> None:
        if digest_of(self.delivered(product, feed)) != digest:
            raise Failed(f"{product} did not get the expected bytes, once and in order")


def configure(bench: Bench, products: Mapping[str, tuple[str, str]], name: str = "site") -> Site:
    """Each product reads one field of one feed."""
    folder = bench.folder(name)
    configuration = {
        "feeds": {feed: {} for feed, _ in products.values()},
        "products": {
            product: {"inputs": {feed: [field]}, "sink": {"directory": f"out/{product}", "join": True}}
            for product, (feed, field) in products.items()
        },
    }
    (folder / "weir.yaml").write_text(json.dumps(configuration, indent=1))
    return Site(bench, folder)


def repeats(bench: Bench) -> int:
    return min(bench.repeats, MOST_REPEATS)


def settle(page_cache_bytes: int = 0) -> None:
    """Lets the disk finish earlier work, so that the next run is not charged for it.

    A virtual machine gives free memory back to its host, and the first use of it then costs several
    times a write. Touching some keeps that from falling on whichever side runs first.
    """
    os.sync()
    free = os.sysconf("SC_AVPHYS_PAGES") * mmap.PAGESIZE
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | mmap.MAP_POPULATE
    if size := min(page_cache_bytes, free // 2):
        mmap.mmap(-1, size, flags).close()


def digest_of(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def nested(line: bytes) -> bytes:
    """The order as a producer sends it who has moved category_code to category.code."""
    return line.replace(b'"category_code":', b'"category":{"code":').replace(b',"amount"', b'},"amount"')


def repaired(lines: bytes) -> bytes:
    return lines.replace(b'"category":{"code":', b'"category_code":').replace(b'},"amount"', b',"amount"')


def changed_orders(bench: Bench, count: int) -> Path:
    def write(path: Path) -> None:
        with bench.orders(count).open("rb") as source, path.open("wb") as file:
            file.writelines(map(nested, source))

    return bench.cached(f"changed-orders-{count}.jsonl", write)


def ingest_to_eight(bench: Bench, records: int) -> Sample:
    """Times `weir ingest` of one file to eight products, and checks each one's bytes."""
    source = bench.orders(records)
    site = configure(bench, EIGHT_PRODUCTS)
    site.learn()
    settle(COPIES * source.stat().st_size)
    sample = site.weir("ingest", "orders", source)
    if json.loads(sample.output)["records"] != records:
        raise Failed(f"ingest did not inspect {records} records: {sample.output}")
    digest = digest_of([source])
    for product in EIGHT_PRODUCTS:
        site.expect(product, digest)
    return sample
