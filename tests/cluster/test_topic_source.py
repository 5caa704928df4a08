"""A Kafka topic as a feed's source, and as its log."""

import json
import struct
import subprocess

import pytest
from commit_relay import CommitRelay
from formats.stand_in import Registry
from harness import PROGRAM
from peers import eventually
from reference import MOVE_BACK, moved
from serving import Server
from topic_feed import TopicFeed, both_stores, ids

both_logs = pytest.mark.parametrize("log", ["embedded", "kafka"])


def stored_bytes(weir):
    return b"".join(path.read_bytes() for path in (weir.folder / ".weir/log").glob("*"))


@both_stores
@both_logs
def test_one_change_over_six_partitions_is_one_incident(weir, kafka, log):
    feed = TopicFeed(weir, kafka, log, partitions=6)
    sent = feed.send(6000)
    assert feed.check() == []
    assert (sent[0]["order_id"].encode() in stored_bytes(weir)) == (log == "embedded")

    sent += feed.send(300)
    first_bad = kafka.offsets(feed.topic)
    sent += feed.send(600, moved)
    assert len(feed.check()) == 1
    incident = weir.json("incident", "show", "1")
    assert (incident["held"], incident["running"]) == (["categories"], ["revenue"])
    assert incident["first_bad"] == {str(partition): offset for partition, offset in first_bad.items()}
    assert f"{first_bad[5]} in partition 5" in weir.run("incident", "show", "1").stdout
    assert all("category_code" in record for record in feed.got("categories"))
    assert ids(feed.in_partitions(feed.got("revenue"))) == ids(feed.in_partitions(sent))

    assert feed.repair()["state"] == "resolved"
    sent += feed.send(600, moved)
    assert feed.check() == []
    assert feed.in_partitions(feed.got("categories")) == feed.in_partitions(sent)
    assert len(weir.json("incident", "list")["incidents"]) == 1


def test_a_partition_that_lags_does_not_end_the_change(weir, kafka):
    feed = TopicFeed(weir, kafka, partitions=2, mode="observe")
    feed.send(3000)
    assert feed.check() == []
    for _ in range(2):
        feed.send(100, moved, partition=0)
        feed.check()
        feed.send(1500, partition=1)
        assert feed.check() == []
    assert [event["type"] for event in weir.json("incident", "show", "1")["audit"]] == ["opened"]

    feed.send(1500, partition=0)
    feed.check()
    assert weir.json("incident", "show", "1")["state"] == "resolved"


def test_a_few_changed_records_in_a_large_batch_are_held(weir, kafka):
    feed = TopicFeed(weir, kafka)
    feed.config["products"]["categories"]["inputs"]["orders"] = ["ts"]
    feed.save()
    feed.send(20000)
    assert feed.check() == []
    feed.send(1200)
    feed.send(2, lambda order: order | {"ts": order["ts"] * 1000})
    feed.send(300)
    feed.check()
    assert weir.json("incident", "show", "1")["first_bad"] == {"0": 21200}
    assert max(record["ts"] for record in feed.got("categories")) < 1e10


@both_logs
def test_odd_messages_move_no_others(weir, kafka, log):
    feed = TopicFeed(weir, kafka, log)
    sent = feed.send(300)
    assert feed.check() == []
    kafka.send(feed.topic, [None] * 3, key="gone")
    assert feed.check() == []
    assert all(file.stat().st_size > 0 for file in (weir.folder / "out/revenue/orders").iterdir())

    line_in_text = b'{"order_id": "a\nb"}'
    for odd in [
        b"",
        b"[1, 2]",
        b"\x00\x00\x00\x00\x07\xff",
        b"\x1f\x8b\x08",
        b"{}\n{}",
        line_in_text,
        b"null",
    ]:
        sent += (pair := feed.orders(2))
        kafka.send(feed.topic, [odd, json.dumps(pair[0], indent=2), None, moved(pair[1])], key="k")
    feed.check()
    incident = weir.json("incident", "show", "1")
    assert {finding["kind"] for finding in incident["findings"]} == {"unreadable", "field_renamed"}
    assert incident["first_bad"] == {"0": 303}

    shadow = weir.json("repair", "test", "1", weir.write("repair.yaml", MOVE_BACK), status=None)
    assert not shadow["passed"]
    weir.run("accept", "1", "--once", "--reason", "junk")
    assert ids(feed.got()) == ids(sent)
    assert len(weir.json("aside", "orders")["records"]) == 7


def test_strays_are_set_aside_among_tombstones(weir, kafka):
    feed = TopicFeed(weir, kafka, tolerate="1%")
    sent = feed.send(2000)
    assert feed.check() == []
    before, stray, after = feed.orders(3)
    kafka.send(feed.topic, [None, before, None, stray | {"amount": [1]}, b"junk", None, after], key="k")
    sent += [before, after, *feed.send(500)]
    assert feed.check() == []
    assert feed.got() == sent


@both_logs
def test_aborted_messages_never_land(weir, kafka, log):
    feed = TopicFeed(weir, kafka, log)
    producer = kafka.producer(transactional_id=kafka.prefix + "-shop")
    sent = []
    for commits in (True, False, True, False):
        producer.begin_transaction()
        kafka.send(feed.topic, orders := feed.orders(50), producer=producer)
        producer.commit_transaction() if commits else producer.abort_transaction()
        sent += orders if commits else []
    eventually(lambda: kafka.offsets(feed.topic) == {0: 204})
    assert feed.check() == []
    assert feed.got() == sent

    kafka.delete_before(feed.topic, 0, 204)
    sent += feed.send(50)
    assert feed.check() == []
    assert feed.got() == sent


def test_start_now_skips_only_at_first_and_learn_reads_the_topic(weir, kafka):
    feed = TopicFeed(weir, kafka, partitions=2, source={"start": "now"})
    feed.send(3000)
    assert weir.json("learn", "orders")["records"] == 3000
    assert weir.json("learn", "orders")["records"] == 0
    assert feed.check() == []
    sent = feed.send(5, moved)
    assert len(feed.check()) == 1
    assert sorted(ids(feed.got())) == ids(sent)


@both_stores
@both_logs
def test_serve_follows_the_topic_across_kills(weir, kafka, log):
    feed = TopicFeed(weir, kafka, log, partitions=3, source={"linger": "20ms", "session": "2s"})
    sent = []

    def caught_up():
        return len(feed.got()) >= len(sent)

    for _ in range(3):
        server = Server(weir).start()
        try:
            sent += feed.send(500)
            eventually(caught_up)
            sent += feed.send(1500)
        finally:
            server.kill()
    with Server(weir):
        eventually(caught_up)
    assert feed.in_partitions(feed.got()) == feed.in_partitions(sent)
    assert weir.json("incident", "list")["incidents"] == []


@both_stores
def test_logs_can_be_mixed_and_changed(weir, kafka):
    feed = TopicFeed(weir, kafka)
    sent = feed.send(200)
    feed.check()
    feed.config["feeds"]["customers"] = {}
    feed.config["products"]["revenue"]["inputs"]["customers"] = "*"
    for number, log in enumerate(["kafka", "embedded", "kafka"]):
        feed.feed["log"] = log
        feed.save()
        weir.run("ingest", "customers", weir.write(f"customers-{number}.jsonl", [{"id": number}]))
        sent += feed.send(200)
        assert feed.check() == []
    assert feed.got() == sent
    assert weir.json("replay", "revenue", "--from", "start")["replayed"] == len(sent) + 3


def avro_order(schema_id, number, category):
    def long(value):
        value, out = value << 1, b""
        while value > 127:
            value, out = value >> 7, out + bytes([value & 127 | 128])
        return out + bytes([value])

    return struct.pack(">bi", 0, schema_id) + long(len(category)) + category.encode() + long(20 + number % 70)


def test_avro_is_repaired_under_the_schema_that_products_know(weir, kafka):
    registry = Registry()
    try:
        for name in ("category_code", "kind"):
            fields = [{"name": name, "type": "string"}, {"name": "amount", "type": "long"}]
            registry.add("orders-value", json.dumps({"type": "record", "name": "Order", "fields": fields}))
        feed = TopicFeed(weir, kafka, read={"format": "confluent"})
        feed.config["registry"] = registry.url
        feed.save()
        orders = [(number, ["books", "toys", "garden"][number % 3]) for number in range(400)]
        kafka.send(feed.topic, [None] + [avro_order(1, *order) for order in orders[:300]], key="k")
        assert feed.check() == []
        kafka.send(feed.topic, [None] + [avro_order(2, *order) for order in orders[300:]], key="k")
        feed.check()
        assert weir.held() == ["categories"]
        feed.repair(text="steps:\n  - move: {from: kind, to: category_code}\n")
    finally:
        registry.close()
    files = sorted((weir.folder / "out/categories/orders").iterdir())
    expected = [avro_order(1, *order) for order in orders]
    framed = b"".join(struct.pack(">i", len(value)) + value for value in expected)
    assert b"".join(file.read_bytes() for file in files) == framed


@both_stores
@both_logs
def test_files_and_requests_go_through_the_topic(weir, kafka, log):
    feed = TopicFeed(weir, kafka, log, partitions=2)
    sent = feed.orders(200)
    assert "to the topic" in weir.run("ingest", "orders", weir.write("a.json", json.dumps(sent))).stdout
    assert feed.got() == sent
    assert weir.json("ingest", "orders", "a.json")["repeated"]
    broken = weir.write("b.jsonl", json.dumps(feed.orders(1)[0]) + "\n{broken\n")
    assert "line 2 of b.jsonl" in weir.run("ingest", "orders", broken, status=2).stderr
    assert "resend" in weir.run("ingest", "orders", "a.json", "--replaces", "x", status=1).stderr

    with Server(weir) as server:
        sent += (more := feed.orders(5))
        assert [server.push("orders", more, key="k")["repeated"] for _ in range(2)] == [False, True]
        sent += (changed := [moved(order) for order in feed.orders(5)])
        assert weir.json("ingest", "orders", weir.write("c.jsonl", changed), status=1)["held"] == [
            "categories"
        ]
    assert kafka.records(feed.topic) == sent


@both_stores
@pytest.mark.parametrize("trapped", ["request", "answer"])
def test_a_file_is_in_the_topic_once_after_a_crash_at_its_commit(weir, kafka, trapped):
    feed = TopicFeed(weir, kafka)
    direct = feed.config["kafka"]
    first, second = feed.orders(30), feed.orders(30)
    with CommitRelay(kafka.server.port) as relay:
        feed.config["kafka"] = direct | {"brokers": relay.brokers}
        feed.save()
        relay.trap(trapped)
        command = [PROGRAM, "ingest", "orders", weir.write("a.jsonl", first)]
        with subprocess.Popen(command, cwd=weir.folder) as ingest:
            relay.await_commit()
            ingest.kill()
        relay.release(forward=False)
        weir.run("ingest", "orders", weir.write("b.jsonl", second))
        assert weir.json("ingest", "orders", "a.jsonl")["repeated"] == (trapped == "answer")
    assert kafka.records(feed.topic) == (first + second if trapped == "answer" else second + first)


def test_erasure_takes_whole_messages_out_of_the_copy(weir, kafka):
    feed = TopicFeed(weir, kafka, "embedded")
    sent = feed.orders(150)
    kafka.send(feed.topic, [None, *sent], key=lambda order: "key-" + (order or {}).get("order_id", ""))
    feed.check()
    erased = sent.pop(7)["order_id"]
    receipt = weir.json("erase", "orders", "--where", f"order_id = '{erased}'")
    assert receipt["records"] == 1
    assert "topic" in {copy["kind"] for copy in receipt["unreached"]}
    assert erased.encode() not in stored_bytes(weir)
    assert weir.json("replay", "revenue", "--from", "start")["replayed"] == len(sent)
    assert feed.got()[-len(sent) :] == sent


@pytest.mark.parametrize("mechanism", [None, "PLAIN"])
def test_tls_and_sasl(weir, kafka, mechanism):
    feed, server = TopicFeed(weir, kafka), kafka.server
    access = feed.config["kafka"]
    access |= {"brokers": server.tls_brokers, "tls": {"ca_file": str(server.ca_file)}}
    if mechanism:
        access["brokers"] = server.sasl_brokers
        access["sasl"] = {"mechanism": mechanism, "username": server.USER, "password": server.PASSWORD}
    feed.save()
    sent = feed.send(20)
    assert feed.check() == []
    assert feed.got() == sent

    access["timeout"] = "3s"
    access |= {"sasl": access["sasl"] | {"password": "wrong-s3cret"}} if mechanism else {"tls": True}
    feed.save()
    [warning] = feed.check()
    assert ("uthentication" if mechanism else "certificate") in warning
    assert "s3cret" not in warning


def test_doctor_looks_at_the_topic(weir, kafka):
    def source_check():
        checks = weir.json("doctor", status=None)["checks"]
        return next(f"{c['result']}: {c['message']}" for c in checks if c["subject"] == "source of orders")

    TopicFeed(weir, kafka, partitions=2)
    assert source_check().startswith("ok") and "2 partitions" in source_check()
    feed = TopicFeed(weir, kafka, topic_settings={"cleanup.policy": "compact"})
    assert source_check().startswith(f"failed: {feed.topic} is compacted")
    feed.feed["source"]["kafka"] = feed.topic + "-misspelt"
    feed.save()
    assert source_check().startswith("failed")
    assert "-misspelt" in feed.check()[0]
