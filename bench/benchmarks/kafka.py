"""`weir serve` between two topics, beside a librdkafka program that only copies."""

import contextlib
import json
import os
import statistics
import subprocess
import time
import urllib.request
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from servers import Kafka, Postgres

from bench import flowing
from bench.context import Bench
from bench.measure import Failed, Sample, interleave, measure, peak_mb
from bench.report import Cell, Table
from bench.serving import PATIENCE_SECONDS, Server, serve

PARTITIONS = 6
BROKER_JAVA = "-XX:+UseSerialGC -Xms1g -Xmx1g"


@dataclass(frozen=True)
class Shape:
    label: str
    workers: int = 1
    postgres: bool = True
    topics: int = 1


SHAPES = (
    Shape("Weir on SQLite", postgres=False),
    Shape("Weir on PostgreSQL"),
    Shape("The same, 3 workers", workers=3),
    Shape("1 worker, 3 output topics", topics=3),
)


def metric(server: Server, name: str) -> float:
    """The sum over its labels."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{server.port}/metrics") as reply:
        lines = reply.read().decode().splitlines()
    return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith((name + " ", name + "{")))


class Trial:
    """One filled topic, which each contestant passes on to new ones."""

    def __init__(self, bench: Bench, kafka: Kafka, postgres: Postgres) -> None:
        self.bench, self.kafka, self.postgres = bench, kafka, postgres
        self.records = bench.scaled(flowing.ORDERS)
        self.peer = bench.compiled("kafka_copy.cpp", "rdkafka")
        self.lock_seconds: dict[Shape, list[float]] = {shape: [] for shape in SHAPES}
        with bench.orders(self.records).open("rb") as lines:
            subprocess.run(self.command("fill", "orders"), stdin=lines, check=True)
        self.digest = measure(self.command("sum", "orders")).output

    def command(self, mode: str, topic: str, *more: str) -> list[str | Path]:
        return [self.peer, mode, self.kafka.brokers, topic, str(PARTITIONS), *more]

    def new_topic(self) -> str:
        name = f"out-{uuid.uuid4().hex}"
        measure(self.command("make", name))
        return name

    def check_and_drop(self, topic: str) -> None:
        if measure(self.command("sum", topic)).output != self.digest:
            raise Failed("an output topic does not have the source's messages, once and in order")
        measure(self.command("drop", topic))
        flowing.settle()

    def copy(self) -> Sample:
        topic = self.new_topic()
        sample = measure(self.command("copy", "orders", topic))
        self.check_and_drop(topic)
        return sample

    def sites(self, shape: Shape, topics: list[str]) -> list[flowing.Site]:
        name = f"weir_{uuid.uuid4().hex}"
        configuration: dict[str, object] = {
            "kafka": {"brokers": self.kafka.brokers, "prefix": name},
            "feeds": {"orders": {"source": {"kafka": "orders"}, "log": "kafka"}},
            "products": {
                f"product_{number}": {
                    "inputs": {"orders": [flowing.FIELDS[number]]},
                    "sink": {"kafka": topic},
                }
                for number, topic in enumerate(topics)
            },
        }
        if shape.postgres:
            configuration["control"] = {"postgres": self.postgres.create_database(name).url}
        sites = [flowing.Site(self.bench, self.bench.folder(f"worker-{n}")) for n in range(shape.workers)]
        for site in sites:
            (site.folder / "weir.yaml").write_text(json.dumps(configuration))
        sites[0].learn()
        return sites

    def weir(self, shape: Shape) -> Sample:
        topics = [self.new_topic() for _ in range(shape.topics)]
        sites = self.sites(shape, topics)
        with contextlib.ExitStack() as stack:
            start = time.perf_counter()
            servers = [stack.enter_context(serve(site)) for site in sites]
            while metric(servers[0], "weir_product_delivered_records_total") < self.records * len(topics):
                if metric(servers[0], "weir_product_held") or time.perf_counter() - start > PATIENCE_SECONDS:
                    raise Failed(f"delivery stopped: {sites[0].weir('status').output[:2000]}")
                time.sleep(0.1)
            sample = Sample(
                time.perf_counter() - start,
                sum(server.cpu_seconds() for server in servers),
                max(peak_mb(server.pid) for server in servers),
            )
            held = sum(metric(server, "weir_decisions_lock_seconds_total") for server in servers)
            self.lock_seconds[shape].append(held)
        for topic in topics:
            self.check_and_drop(topic)
        return sample


def run(bench: Bench) -> Iterator[Table]:
    os.environ.setdefault("WEIR_CLUSTER_JAVA", BROKER_JAVA)
    folder = bench.folder("cluster")
    with Kafka(folder, {"log.segment.delete.delay.ms": 0}) as kafka, Postgres(folder) as postgres:
        trial = Trial(bench, kafka.start(), postgres.start())
        trial.copy()  # The broker's first run is its compiler's.
        contestants = [partial(trial.weir, shape) for shape in SHAPES]
        copy, *samples = interleave(flowing.repeats(bench), trial.copy, *contestants)

    def row(label: str, sample: Sample, lock: Cell) -> list[Cell]:
        rate = trial.records / sample.seconds
        return [
            label,
            sample.seconds,
            rate,
            sample.seconds / copy.seconds,
            sample.cpu_seconds,
            lock,
            sample.peak_mb,
        ]

    rows = [row("librdkafka, only copying", copy, "")]
    for shape, sample in zip(SHAPES, samples, strict=True):
        rows.append(row(shape.label, sample, statistics.median(trial.lock_seconds[shape])))
    columns = (
        "Work",
        "Seconds",
        "Records a second",
        "Times the copy's time",
        "CPU, s",
        "Lock held, s",
        "Peak, MB",
    )
    yield Table(
        "Kafka to Kafka",
        columns,
        rows,
        f"{trial.records:,} order events in {PARTITIONS} partitions. Every output topic had the "
        "source's keys and values, once and in order.",
    )
