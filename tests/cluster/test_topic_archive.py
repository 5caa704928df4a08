"""The archive, behind a topic that is the log."""

import base64
import json

import pytest
from buckets import bundled, connection, objects
from peers import eventually
from reference import moved
from serving import Server
from topic_feed import TopicFeed


@pytest.fixture
def archived(weir, kafka, s3_server, bucket):
    def make(**options):
        feed = TopicFeed(weir, kafka, **options)
        feed.config |= {"s3": json.loads(connection(s3_server.endpoint)), "archive": f"s3://{bucket}"}
        feed.save()
        return feed

    return make


def empty_the_topic(feed):
    for partition, end in feed.kafka.offsets(feed.topic).items():
        feed.kafka.delete_before(feed.topic, partition, end)
    assert feed.kafka.read(feed.topic) == []


def generation(weir, number):
    files = sorted((weir.folder / "out/revenue/orders").glob(f"{number:04}-*"))
    return {path.name[5:]: path.read_bytes() for path in files}


def raw(entry, name):
    if name not in entry:
        return base64.b64decode(entry[name + "_base64"])
    return None if entry[name] is None else entry[name].encode()


@pytest.mark.parametrize("log", ["kafka", "embedded"])
def test_after_the_records_are_deleted_a_replay_gives_the_same_bytes(weir, kafka, archived, s3, bucket, log):
    feed = archived(partitions=3, log=log)
    if log == "embedded":
        feed.config["retention"] = {"size": 1}
        feed.save()
    for _ in range(2):
        feed.send(90)
        kafka.send(feed.topic, feed.orders(1), key=b"\xff\x00", headers=[("a", b"\xfe"), ("a", b"")])
        kafka.send(feed.topic, [None], key="gone")
        feed.check()
    sent = [(m.partition, m.offset, m.timestamp, m.key, m.value, m.headers) for m in kafka.read(feed.topic)]
    kept = [
        (line["partition"], line["offset"], line["timestamp"], raw(line, "key"), raw(line, "value"))
        + ([(header["name"], raw(header, "value")) for header in line["headers"]],)
        for line in bundled(s3, bucket, "feed=orders/")
    ]
    assert sorted(kept) == sent

    empty_the_topic(feed)
    weir.run("replay", "revenue", "--from", "start")
    assert len(feed.got()) == 2 * 182
    assert generation(weir, 2) == generation(weir, 1)

    feed.check()
    assert len(weir.json("feed", "show", "orders")["batches"]) == 1
    weir.run("replay", "revenue", "--from", "start")
    assert generation(weir, 3) == generation(weir, 1)


def test_a_held_backlog_that_kafka_deleted_is_repaired_from_the_archive(weir, archived):
    feed = archived(partitions=2)
    orders = []
    for change in (None, None, None, moved):
        orders += feed.send(100, change)
        weir.run("check", status=None)
    assert weir.held() == ["categories"]
    empty_the_topic(feed)
    weir.run("check", status=None)
    assert feed.repair()["state"] == "resolved"
    assert feed.in_partitions(feed.got("categories")) == feed.in_partitions(orders)


def test_what_kafka_dropped_first_is_named_and_the_rest_is_archived(weir, archived, s3, bucket):
    feed = archived()
    archive = feed.config.pop("archive")
    feed.save()
    feed.send(50)
    feed.check()
    empty_the_topic(feed)
    feed.config["archive"] = archive
    feed.save()
    later = feed.send(50)
    weir.run("check")
    assert "before the archive had a copy, from partition-0-offset-0" in weir.run("findings").stdout
    assert [json.loads(line["value"]) for line in bundled(s3, bucket, "feed=")] == later


def test_without_an_archive_rows_go_with_the_brokers_records(weir, kafka):
    feed = TopicFeed(weir, kafka)
    for _ in range(4):
        last = feed.send(50)
        feed.check()
    kafka.delete_before(feed.topic, 0, 150)
    feed.check()
    assert [batch["expired"] for batch in weir.json("feed", "show", "orders")["batches"]] == [False, True]
    weir.run("replay", "revenue", "--from", "start")
    assert feed.got()[200:] == last


def test_erasure_takes_a_message_out_of_the_archive_and_of_replays(weir, archived, s3, bucket):
    feed = archived()
    orders = feed.send(50)
    feed.check()
    receipt = weir.json("erase", "orders", "--where", "order_id = 'o-0000007'")
    assert "topic" in [copy["kind"] for copy in receipt["unreached"]]
    del orders[7]
    assert [json.loads(line["value"]) for line in bundled(s3, bucket, "feed=")] == orders
    weir.run("replay", "revenue", "--from", "start")
    assert feed.got()[50:] == orders


def test_workers_that_share_postgresql_archive_each_message_once(weir, archived, database, s3, bucket):
    feed = archived(partitions=4)
    feed.config["control"] = {"postgres": database.url}
    feed.config["archive"] = {"s3": f"s3://{bucket}", "every": "1s"}
    for product in feed.config["products"].values():
        product["sink"] = {"s3": f"s3://{bucket}/{product['sink']['directory']}"}
    feed.save()
    other = type(weir)(weir.folder / "other")
    other.write("weir.yaml", (weir.folder / "weir.yaml").read_bytes())

    def delivered(number):
        return list(objects(s3, bucket, f"out/revenue/orders/{number:04}").values())

    orders = []
    with Server(weir), Server(other):
        for _ in range(3):
            orders += feed.send(100)
            eventually(lambda sent=orders: len(bundled(s3, bucket, "feed=")) >= len(sent))
        eventually(lambda: b"".join(delivered(1)).count(b"\n") >= 300)
    kept = [json.loads(line["value"]) for line in bundled(s3, bucket, "feed=")]
    assert feed.in_partitions(kept) == feed.in_partitions(orders)

    empty_the_topic(feed)
    feed.check()
    assert len(weir.json("feed", "show", "orders")["batches"]) == 1
    other.run("replay", "revenue", "--from", "start")
    assert delivered(2) == delivered(1)
    assert weir.json("erase", "orders", "--where", "order_id = 'o-0000007'")["records"] == 1
    assert len(bundled(s3, bucket, "feed=")) == 299
