"""Producers and consumers on Kafka, through kafka-python, which shares no code with Weir's client."""

import contextlib
import json
import time
from collections import defaultdict
from collections.abc import Iterator

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError

from .checker import Record, Request
from .load import Load
from .waiting import PATIENCE, Unmet, until
from .weir import Json

PARTITIONS = {"orders": 6, "customers": 1}


class TopicLoad(Load):
    """Writes each request to one partition of the topic that has its feed's name."""

    def __init__(self, like: Load, brokers: str) -> None:
        super().__init__(like.weir, like.seed, like.rate / 5, like.records)
        self.ends: dict[tuple[str, int], int] = defaultdict(int)  # The offset after the last acknowledged.
        self.producer = KafkaProducer(
            bootstrap_servers=brokers, enable_idempotence=True, delivery_timeout_ms=int(PATIENCE + 60) * 1000
        )

    def send(self, request: Request, retry: bool = True, token: str | None = None) -> bool:
        feed, number = request.feed, int(request.sent[0]["id"].split("-")[1])
        partition = number % PARTITIONS[feed]
        try:
            values = [json.dumps(record).encode() for record in request.sent]
            receipts = [self.producer.send(feed, value, partition=partition) for value in values]
            offsets = [receipt.get(PATIENCE).offset for receipt in receipts]
        except KafkaError as error:
            raise Unmet(f"the broker did not take a request: {error!r}") from error
        request.ended, request.outcome, request.lane = time.monotonic(), "success", f"{feed} {partition}"
        request.offsets = offsets
        self.ends[feed, partition] = max(self.ends[feed, partition], offsets[-1] + 1)
        return True


class Topic:
    """A product's topic, as a read-committed reader finds it. It ignores no duplicate."""

    def __init__(self, brokers: str, name: str) -> None:
        self.brokers, self.name = brokers, name
        self.sink: Json = {"kafka": name}

    def records(self) -> Iterator[Record]:
        options = {"isolation_level": "read_committed", "auto_offset_reset": "earliest"}
        values: list[bytes] = []
        with contextlib.closing(KafkaConsumer(bootstrap_servers=self.brokers, **options)) as consumer:
            places = [TopicPartition(self.name, n) for n in range(max(PARTITIONS.values()))]
            consumer.assign(places)
            ends = consumer.end_offsets(places)

            def at_end() -> bool:
                for messages in consumer.poll(200, max_records=100_000).values():
                    values.extend(message.value for message in messages)
                return all(consumer.position(place) >= end for place, end in ends.items())

            until(f"{self.name} to be read to its end", at_end, every=0)
        return map(json.loads, values)


class Admin:
    def __init__(self, brokers: str) -> None:
        self.client = KafkaAdminClient(bootstrap_servers=brokers)

    def create_feeds(self) -> None:
        wanted = {feed: {"num_partitions": n, "replication_factor": 1} for feed, n in PARTITIONS.items()}
        self.client.create_topics(wanted, wait_for_metadata=True)

    def shares(self, group: str) -> list[int]:
        """How many partitions each member has, according to the broker. Empty while that is unsettled."""
        try:
            described = self.client.describe_groups([group])[group]
        except KafkaError:
            return []
        if described["group_state"] != "Stable":
            return []
        assignments = (member["member_assignment"] or {} for member in described["members"])
        return [sum(len(t["partitions"]) for t in one.get("assigned_partitions", [])) for one in assignments]
