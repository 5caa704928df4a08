"""Feeds and reads Kafka through kafka-python, which shares no code with Weir's client."""

import contextlib
import json
import logging
import time
import uuid
from functools import cached_property

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import ConfigResource, OffsetSpec
from kafka.errors import KafkaError, NoError
from kafka.structs import OffsetAndMetadata

PATIENCE_SECONDS = 120

logging.getLogger("kafka").setLevel(logging.CRITICAL)  # While a broker is down it would fill the report.


def unique(stem):
    return f"{stem}-{uuid.uuid4().hex[:10]}"


def encoded(value):
    if value is None or isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else json.dumps(value)).encode()


def patiently(request):
    """A broker that has just started has no coordinator for groups yet."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return request()
        except KafkaError as error:
            if not error.retriable or time.monotonic() > deadline:
                raise
            time.sleep(0.1)


class KafkaClient:
    """`prefix` is for Weir's own groups. At the end the topics that this made are deleted."""

    def __init__(self, server):
        self.server = server
        self.brokers = server.brokers
        self.prefix = unique("weir")
        self.topics = []
        self.opened = contextlib.ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.opened:
            if self.topics and self.server.pid:
                self.admin.delete_topics(self.topics, raise_errors=False)

    @property
    def yaml(self):
        """The value of `kafka:` in weir.yaml."""
        return json.dumps({"brokers": self.brokers, "prefix": self.prefix})

    @cached_property
    def admin(self):
        return self.opened.enter_context(contextlib.closing(KafkaAdminClient(bootstrap_servers=self.brokers)))

    @cached_property
    def plain_producer(self):
        return self.producer()

    def producer(self, **options):
        """With `transactional_id=` it can begin, commit and abort transactions."""
        producer = KafkaProducer(bootstrap_servers=self.brokers, **{"linger_ms": 20, **options})
        self.opened.callback(producer.close, timeout=1)
        if "transactional_id" in options:
            producer.init_transactions()
        return producer

    def consumer(self, *topics, **options):
        usual = {"isolation_level": "read_committed", "enable_auto_commit": False, "fetch_max_wait_ms": 100}
        usual["auto_offset_reset"] = "earliest"
        return KafkaConsumer(*topics, bootstrap_servers=self.brokers, **usual | options)

    def topic(self, stem="topic", partitions=1, settings=None):
        """Creates a topic with a name of its own, and returns that."""
        name = unique(stem)
        configs = {key: str(value) for key, value in (settings or {}).items()}
        wanted = {"num_partitions": partitions, "replication_factor": 1, "configs": configs}
        self.admin.create_topics({name: wanted}, wait_for_metadata=True)
        self.topics.append(name)
        return name

    def set_topic_settings(self, topic, settings):
        configs = {key: str(value) for key, value in settings.items()}
        self.admin.alter_configs([ConfigResource("topic", topic, configs)])

    def send(self, topic, values, partition=0, key=None, producer=None, **options):
        """Sends records, text, bytes or None, and returns their offsets once the broker has them.

        `partition` and `key` may be functions of the value. Options are `headers` and `timestamp_ms`.
        """
        producer = producer or self.plain_producer
        sent = [
            producer.send(
                topic,
                encoded(value),
                key=encoded(key(value) if callable(key) else key),
                partition=partition(value) if callable(partition) else partition,
                **options,
            )
            for value in values
        ]
        producer.flush(PATIENCE_SECONDS)
        return [receipt.get(PATIENCE_SECONDS).offset for receipt in sent]

    def partitions(self, topic):
        count = len(patiently(lambda: self.admin.describe_topics([topic]))[0]["partitions"])
        return [TopicPartition(topic, number) for number in range(count)]

    def offsets(self, topic, which=OffsetSpec.LATEST):
        """Each partition's end, open transactions included, or with OffsetSpec.EARLIEST its start."""
        wanted = dict.fromkeys(self.partitions(topic), which)
        found = patiently(lambda: self.admin.list_partition_offsets(wanted))
        return {place.partition: answer.offset for place, answer in found.items()}

    def read(self, topic, **options):
        """The messages that are committed now, by partition and then by offset."""
        partitions = self.partitions(topic)
        messages = []
        deadline = time.monotonic() + PATIENCE_SECONDS
        with contextlib.closing(self.consumer(**options)) as consumer:
            consumer.assign(partitions)
            ends = consumer.end_offsets(partitions)
            while any(consumer.position(place) < end for place, end in ends.items()):
                assert time.monotonic() < deadline, f"could not read {topic} up to {ends}"
                for some in consumer.poll(100, max_records=10000).values():
                    messages += some
        return sorted(messages, key=lambda message: (message.partition, message.offset))

    def records(self, topic):
        """The values of `read`, parsed as JSON."""
        return [None if message.value is None else json.loads(message.value) for message in self.read(topic)]

    def groups(self):
        return {group["group_id"] for group in patiently(self.admin.list_groups)}

    def committed(self, group, topic):
        offsets = patiently(lambda: self.admin.list_group_offsets(group))[group]
        return {place.partition: at.offset for place, at in offsets.items() if place.topic == topic}

    def commit(self, group, topic, offsets):
        """Leaves a group as a consumer would that had read up to `offsets`, given by partition."""
        wanted = {TopicPartition(topic, number): OffsetAndMetadata(at) for number, at in offsets.items()}

        def request():
            for outcome in self.admin.alter_group_offsets(group, wanted).values():
                if outcome is not NoError:
                    raise outcome()

        patiently(request)

    def delete_before(self, topic, partition, offset):
        """Does at once what retention would."""
        self.admin.delete_records({TopicPartition(topic, partition): offset})
