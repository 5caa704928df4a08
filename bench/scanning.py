"""What the benchmarks of `weir scan` share."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from bench.context import ROOT, Bench, python_env, shared
from bench.measure import Command, Failed, Sample, measure

ORDERS = 1_000_000
WARM_UP_LINES = 1000


def scan(bench: Bench, path: Path, records: int, threads: int = 1) -> Sample:
    command = ["scan", "--threads", str(threads), "--fail-on", "never", "--format", "json"]
    sample = measure([bench.weir, *command, path])
    expect_records("weir scan", json.loads(sample.output)["records"], records)
    return sample


def expect_records(who: str, read: int, records: int) -> None:
    if read != records:
        raise Failed(f"{who} read {read} records of {records}")


def flights(bench: Bench) -> tuple[Path, int]:
    """The year of flights as one plain CSV file, and its number of records."""
    days = sorted(shared("feeds/nyc-flights/batches").iterdir())

    def join(path: Path) -> None:
        with path.open("wb") as file:
            for day in days:
                header, _, rows = gzip.decompress(day.read_bytes()).partition(b"\n")
                file.write(header + b"\n" + rows if day == days[0] else rows)

    path = bench.cached("flights.csv", join)
    return path, path.read_bytes().count(b"\n") - 1


@dataclass(frozen=True)
class Workload:
    name: str
    path: Path
    records: int


def workloads(bench: Bench) -> Iterator[Workload]:
    """The order events, and then the flights, which skip the rest of a benchmark if they are not there."""
    records = bench.scaled(ORDERS)
    yield Workload("JSON", bench.orders(records), records)
    yield Workload("CSV", *flights(bench))


def as_parquet(bench: Bench, work: Workload) -> Workload:
    def write(path: Path) -> None:
        python = python_env("bench-duckdb") / "python"
        measure([python, "-m", "bench.peers.duckdb_parquet", work.path, path], cwd=ROOT)

    return Workload(f"{work.name} as Parquet", bench.cached(f"{work.path.stem}.parquet", write), work.records)


class Peer:
    """A module of bench/peers that profiles a file, and that times itself to leave start-up out."""

    def __init__(self, bench: Bench, environment: str, module: str, work: Workload) -> None:
        warm_up = bench.scratch / f"warm-up-{work.path.name}"
        with work.path.open("rb") as file:
            whole = work.path.suffix == ".parquet"
            warm_up.write_bytes(file.read() if whole else b"".join(islice(file, WARM_UP_LINES)))
        self.command: Command = [
            python_env(environment) / "python",
            "-m",
            f"bench.peers.{module}",
            warm_up,
            work.path,
        ]
        self.work = work
        self.environment = peer_environment(bench)
        self.module = module

    def __call__(self) -> Sample:
        sample = measure(self.command, cwd=ROOT, env=self.environment)
        said = json.loads(sample.output)
        expect_records(self.module, said["records"], self.work.records)
        return replace(sample, seconds=said["seconds"])


def peer_environment(bench: Bench) -> dict[str, str]:
    """No telemetry, one thread, and no files left in the user's home."""
    home = bench.folder("home")
    (home / ".soda").mkdir()
    (home / ".soda/config.yml").write_text("send_anonymous_usage_stats: false\n")
    return {
        "HOME": str(home),
        "DO_NOT_TRACK": "1",
        "EVIDENTLY_DISABLE_TELEMETRY": "1",
        "GX_ANALYTICS_ENABLED": "false",
        "WHYLOGS_NO_ANALYTICS": "1",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
