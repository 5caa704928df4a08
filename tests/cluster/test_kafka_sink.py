"""One Weir delivers files and requests to a topic."""

import json
import subprocess

import pytest
import shop
from clients import unique
from commit_relay import CommitRelay
from harness import PROGRAM
from kafka.partitioner import murmur2
from peers import eventually, free_port
from serving import Server
from topic_shop import header


def configure(weir, kafka, topic=None, **keys):
    if topic is None:
        topic = unique("sales")
        kafka.topics.append(topic)
    sink = json.dumps({"kafka": topic, **keys})
    weir.write(
        "weir.yaml",
        f"""
        kafka: {kafka.yaml}
        feeds: {{orders: {{}}}}
        products:
          sales: {{inputs: {{orders: [category]}}, sink: {sink}}}
        """,
    )
    return topic


def days(*numbers):
    return [record for day in numbers for record in shop.orders(day)]


def test_files_arrive_once_in_order_and_repaired(weir, kafka):
    topic = configure(weir, kafka)
    shop.break_feed(weir)
    assert kafka.records(topic) == days(1, 2, 3)
    assert "30" in shop.repair(weir).stdout
    messages = kafka.read(topic)
    assert [json.loads(message.value) for message in messages] == days(1, 2, 3, 4)
    assert len({header(message, "weir-id") for message in messages}) == 120
    assert weir.json("incident", "show", "1")["state"] == "resolved"

    assert weir.json("replay", "sales", "--from", "orders-2026-01-04.jsonl")["replayed"] == 30
    again = kafka.read(topic)[120:]
    assert [json.loads(message.value) for message in again] == days(4)
    assert {header(message, "weir-generation") for message in again} == {"2"}
    assert len({header(message, "weir-id") for message in messages + again}) == 150


def test_a_key_places_records_as_javas_client_would(weir, kafka):
    topic = configure(weir, kafka, key="id", partitions=4)
    shop.ingest(weir, 1)
    messages = kafka.read(topic)
    assert sorted(int(message.key) for message in messages) == list(range(1000, 1030))
    for message in messages:
        assert message.partition == (murmur2(message.key) & 0x7FFFFFFF) % 4


def test_pushed_records_arrive_in_order(weir, kafka):
    topic = configure(weir, kafka)
    with Server(weir) as server:
        for day in range(1, 41):
            server.push("orders", shop.orders(day, count=3))
        eventually(lambda: server.call("GET", "/v1/status")["products"][0]["inputs"][0]["delivered"] == 120)
    assert kafka.records(topic) == [record for day in range(1, 41) for record in shop.orders(day, count=3)]


@pytest.mark.parametrize("trapped", ["request", "answer"])
def test_a_crash_at_the_commit_repeats_nothing(weir, kafka, trapped):
    with CommitRelay(kafka.server.port) as relay:
        topic = configure(weir, kafka, brokers=relay.brokers)
        shop.ingest(weir, 1)
        relay.trap(trapped)
        name = weir.write("orders-2026-01-02.jsonl", shop.orders(2))
        with subprocess.Popen([PROGRAM, "ingest", "orders", name], cwd=weir.folder) as ingest:
            relay.await_commit()
            ingest.kill()
        relay.release(forward=False)
        assert weir.products()["sales"]["backlog"] == 30
        shop.ingest(weir, 3)
    assert kafka.records(topic) == days(1, 2, 3)
    assert weir.products()["sales"]["inputs"][0]["delivered"] == 90
    everything = kafka.read(topic, isolation_level="read_uncommitted")
    assert len(everything) == (120 if trapped == "request" else 90)
    assert len({header(message, "weir-id") for message in everything}) == 90


def test_a_commit_whose_answer_never_comes_is_not_repeated(weir, kafka):
    with CommitRelay(kafka.server.port) as relay:
        topic = configure(weir, kafka, brokers=relay.brokers, timeout="5s")
        shop.ingest(weir, 1)
        relay.trap("answer")
        shop.ingest(weir, 2)
        assert relay.caught.is_set()
    assert kafka.records(topic) == days(1, 2)
    assert weir.products()["sales"]["backlog"] == 0


def test_a_record_that_is_too_large_stops_the_product_until_the_topic_takes_it(weir, kafka):
    topic = configure(weir, kafka, kafka.topic("small", settings={"max.message.bytes": 2000}))
    first = shop.orders(1, count=300)  # Together they are over the limit too.
    weir.run("ingest", "orders", weir.write("orders-2026-01-01.jsonl", first))
    second = shop.orders(2, count=300)
    second[6]["note"] = "".join(unique("") for _ in range(1000))
    said = weir.run("ingest", "orders", weir.write("orders-2026-01-02.jsonl", second)).stderr
    assert "record 7 of orders-2026-01-02.jsonl has 11," in said
    assert "whose limit is 2,000 bytes" in said
    assert kafka.records(topic) == first

    kafka.set_topic_settings(topic, {"max.message.bytes": 100000})
    eventually(lambda: weir.run("check", status=None) and weir.products()["sales"]["sink_error"] is None)
    assert kafka.records(topic) == first + second


def test_records_wait_for_a_broker_that_is_down(weir, kafka):
    down = f"127.0.0.1:{free_port()}"
    topic = configure(weir, kafka, brokers=down, timeout="1s")
    assert f"Kafka at {down}" in shop.ingest(weir, 1).stderr
    assert "Check the address" in weir.products()["sales"]["sink_error"]
    configure(weir, kafka, topic)
    weir.run("check")
    assert kafka.records(topic) == days(1)
    assert f"the topic {topic} has 1 partition" in weir.run("doctor", status=None).stdout


@pytest.mark.parametrize(
    ("products", "complaint"),
    [
        ("a: {inputs: {orders: '*'}, sink: {kafka: orders}}", "go round for ever"),
        ("a: {inputs: {orders: '*'}, sink: {kafka: out, key: id}}", "keep their own keys"),
        ("a: {inputs: {files: '*'}, sink: {kafka: out, key: 'a[]'}}", "one key"),
        ("a: {inputs: {files: '*'}, sink: {kafka: 'a b'}}", "a topic's name"),
        ("a: {inputs: {files: '*'}, sink: {kafka: out, partitions: 0}}", "use 1 to"),
        (
            "a: {inputs: {files: '*'}, sink: {kafka: out}}, "
            "b: {inputs: {files: '*', orders: '*'}, sink: {kafka: out}}",
            "must read the same feeds",
        ),
        (
            "a: {inputs: {files: '*'}, sink: {kafka: out}}, "
            "b: {inputs: {files: '*'}, sink: {kafka: out}, mode: observe}",
            "must have the same `mode`",
        ),
        (
            "a: {inputs: {files: '*'}, sink: {kafka: out}, "
            "fallback: {defaults: {files: {x: 1}}, sink: {kafka: out}}}",
            "need a place of their own",
        ),
    ],
)
def test_settings_that_cannot_work_are_refused(weir, kafka, products, complaint):
    feeds = "{files: {}, orders: {source: {kafka: orders}}}"
    weir.write("weir.yaml", f"kafka: {kafka.yaml}\nfeeds: {feeds}\nproducts: {{{products}}}\n")
    said = weir.run("status", status=2).stderr
    assert "weir.yaml:3" in said
    assert complaint in said
