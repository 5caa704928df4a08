"""One worker copies a topic to its products' topics."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from commit_relay import CommitRelay
from kafka.partitioner import murmur2
from peers import eventually
from reference import USES, moved, order
from topic_shop import FIRST_ORDER, TopicShop, header

TWO = {name: USES[name] for name in ["category_trends", "revenue"]}


@pytest.fixture
def shop(tmp_path, kafka):
    with TopicShop(tmp_path, kafka, TWO, partitions=3) as made:
        yield made


@pytest.fixture(params=["sqlite", "postgres"])
def shop_on_either(request, tmp_path, kafka):
    database = request.getfixturevalue("database") if request.param == "postgres" else None
    with TopicShop(tmp_path, kafka, TWO, database, partitions=3) as made:
        yield made


def envelope(message):
    own = [(name, value) for name, value in message.headers if not name.startswith("weir-")]
    return message.partition, message.key, own, message.timestamp, message.value is None


@pytest.mark.parametrize("log", ["kafka", "embedded"])
def test_keys_headers_timestamps_and_tombstones_outlast_a_repair(shop, kafka, log):
    shop.config["feeds"]["orders"]["log"] = log
    source = shop.start().sources["orders"]
    headers = [("trace", b"\x00\xff"), ("trace", b""), ("é", b"1")]
    an_hour_ago = int(time.time() - 3600) * 1000 + 123
    spaced = json.dumps(order(FIRST_ORDER), indent=1)
    kafka.send(source, [spaced, None], 2, b"\x00key", headers=headers, timestamp_ms=an_hour_ago)
    kafka.send(source, [order(FIRST_ORDER + 1)], 1, b"")
    shop.await_delivery()
    kafka.send(source, [None, moved(order(FIRST_ORDER + 2)), None], 2, "gone", headers=headers)
    shop.await_backlog("category_trends", 1)
    kafka.send(source, [None], 0, "alone")
    shop.await_delivery(["revenue"])
    assert shop.repair()["replayed"] == 1
    shop.await_delivery()

    sent = kafka.read(source)
    for product in TWO:
        assert list(map(envelope, kafka.read(shop.topic(product)))) == list(map(envelope, sent))
    assert [m.value for m in kafka.read(shop.topic("revenue"))] == [m.value for m in sent]
    repaired = kafka.read(shop.topic("category_trends"))
    assert repaired[2].value == spaced.encode()
    assert header(repaired[2], "weir-id") == f"orders:1:2:0:{an_hour_ago}"
    assert json.loads(repaired[5].value) == order(FIRST_ORDER + 2)
    assert kafka.committed(f"{kafka.prefix}.delivery:revenue:orders", source) == kafka.offsets(source)


def test_a_hold_starts_at_the_offset_of_the_change_within_a_batch(shop_on_either, kafka):
    shop = shop_on_either
    source = shop.start().sources["orders"]
    sent = [order(FIRST_ORDER + n) for n in range(6)]
    kafka.send(source, [*sent[:3], None, *map(moved, sent[3:]), None], 1, "key")
    shop.await_backlog("category_trends", 3)
    eventually(lambda: shop.products()["category_trends"]["checkpoints"]["orders"].get("1") == 4)

    def values():
        return [m.value and json.loads(m.value) for m in kafka.read(shop.topic("category_trends"))]

    assert values() == [*sent[:3], None]
    assert shop.products()["category_trends"]["holds"][0]["offsets"]["orders"]["1"] == 4
    assert kafka.committed(f"{kafka.prefix}.delivery:category_trends:orders", source)[1] == 4
    assert shop.repair()["replayed"] == 3
    shop.await_delivery()
    assert values() == [*sent[:3], None, *sent[3:], None]


def test_other_numbers_of_partitions_keep_each_keys_order(shop, kafka):
    shop.config["products"]["revenue"]["sink"] = {"kafka": kafka.topic("fewer", 2)}
    shop.config["products"]["category_trends"]["sink"] |= {"partition_by": "key", "partitions": 5}
    shop.start().send(count=30)
    shop.await_delivery()
    got = shop.got("revenue")
    assert got[1] == shop.orders[1]
    assert len(got[0]) == 20
    for folded in (0, 2):
        assert [record for record in got[0] if record in shop.orders[folded]] == shop.orders[folded]
    by_key = kafka.read(shop.topic("category_trends"))
    assert len(by_key) == 30
    assert all(message.partition == (murmur2(message.key) & 0x7FFFFFFF) % 5 for message in by_key)


@pytest.mark.parametrize("cluster", ["the source's", "another"])
def test_a_replay_that_was_committed_just_before_a_crash_counts_once(shop_on_either, kafka, cluster):
    shop = shop_on_either
    with CommitRelay(kafka.server.port) as relay:
        own = shop.config["products"]["category_trends"]["sink"]
        (own if cluster == "another" else shop.config["kafka"])["brokers"] = relay.brokers
        shop.start().send()
        shop.await_delivery()
        shop.send(moved)
        shop.await_backlog("category_trends", 12)
        shop.await_delivery(["revenue"])
        report = shop.shadow()
        relay.trap("answer")
        with ThreadPoolExecutor() as background:
            background.submit(shop.approve, report, status=None)
            relay.await_commit()
            shop.servers[0].kill()
        relay.release(forward=False)
        shop.servers[0].start()
        eventually(lambda: shop.status()["incidents"][0]["state"] == "resolved")
        assert shop.weir.json("incident", "show", "1")["approval"]["replayed"] == 12
        shop.servers[0].stop()
    assert shop.got("category_trends", isolation_level="read_uncommitted") == shop.orders


def test_products_that_share_a_topic_are_written_held_and_replayed_as_one(shop_on_either):
    shop = shop_on_either
    shop.config["products"]["revenue"]["sink"] = dict(shop.config["products"]["category_trends"]["sink"])
    shop.start().send()
    shop.await_delivery()
    before = {partition: list(records) for partition, records in shop.orders.items()}
    shop.send(moved)
    shop.await_backlog("revenue", 12)
    assert shop.held() == ["category_trends", "revenue"]
    assert "shares its topic with category_trends" in shop.products()["revenue"]["holds"][0]["reason"]
    assert shop.got("revenue") == before
    outcome = shop.repair()
    assert (outcome["state"], outcome["replayed"]) == ("resolved", 24)
    assert shop.got("revenue") == shop.orders

    shop.weir.run("replay", "revenue", "--from", "start")
    shop.await_delivery()
    assert shop.got("revenue", generation=2) == shop.orders
    assert [product["generation"] for product in shop.products().values()] == [2, 2]


def test_a_shared_topic_has_both_names_while_its_products_differ(shop):
    shop.config["products"]["revenue"]["sink"] = dict(shop.config["products"]["category_trends"]["sink"])
    shop.start().send()
    shop.await_delivery()
    shop.send(moved)
    shop.await_backlog("revenue", 12)
    shop.repair()
    shop.servers[0].stop()
    shop.config["products"]["revenue"]["inputs"] = {"orders": ["category.code"]}
    shop.save()
    shop.servers[0].start()
    shop.weir.run("replay", "revenue", "--from", "start")
    shop.await_delivery()
    both = {part: [one | moved(one) for one in orders] for part, orders in shop.orders.items()}
    assert shop.got("revenue", generation=2) == both


def test_a_product_that_joins_a_topic_repeats_nothing(shop):
    shop.start().send()
    shop.await_delivery()
    shop.servers[0].stop()
    joined = {"inputs": {"orders": ["order_id"]}, "sink": {"kafka": shop.topic("revenue")}}
    shop.config["products"] = {"invoices": joined} | shop.config["products"]
    shop.save()
    shop.servers[0].start()
    shop.send()
    shop.await_delivery()
    assert shop.got("invoices") == shop.orders


def test_a_product_that_joins_a_topic_during_a_hold_repeats_no_part_of_a_split_batch(shop, kafka):
    source = shop.start().sources["orders"]
    sent = [order(FIRST_ORDER + n) for n in range(6)]
    kafka.send(source, [*sent[:3], *map(moved, sent[3:])], 1, "key")
    eventually(lambda: shop.products()["category_trends"]["checkpoints"]["orders"].get("1") == 3)
    shop.servers[0].stop()
    joined = {"inputs": {"orders": ["order_id"]}, "sink": {"kafka": shop.topic("category_trends")}}
    shop.config["products"] = {"invoices": joined} | shop.config["products"]
    shop.save()
    shop.servers[0].start()
    assert shop.repair()["state"] == "resolved"
    shop.await_delivery()
    assert shop.got("invoices") == {1: sent}


def test_a_fallback_gets_whole_messages_with_defaults(shop_on_either, kafka):
    shop = shop_on_either
    degraded = kafka.topic("degraded", 3)
    fallback = {"defaults": {"orders": {"category_code": "unknown"}}, "sink": {"kafka": degraded}}
    shop.config["products"]["category_trends"]["fallback"] = fallback
    shop.start().send()
    shop.await_delivery()
    shop.send(moved)
    kafka.send(shop.sources["orders"], [None], 2, "gone")
    messages = eventually(lambda: len(found := kafka.read(degraded)) >= 13 and found)
    assert list(map(envelope, messages)) == [
        envelope(message) for message in kafka.read(shop.sources["orders"]) if message.offset >= 4
    ]
    for record in (json.loads(message.value) for message in messages[:-1]):
        assert (record["category_code"], record["_degraded"]) == ("unknown", True)
    shop.repair()
    assert len(kafka.read(degraded)) == 13


def test_a_backlog_that_the_broker_has_deleted_stops_the_product_and_is_named(shop, kafka):
    shop.start().send()
    shop.await_delivery()
    before = {partition: list(records) for partition, records in shop.orders.items()}
    shop.send(moved, count=4, partitions=[1])
    shop.await_backlog("category_trends", 4)
    shop.send(count=4, partitions=[1])
    shop.await_delivery(["revenue"])
    shop.servers[0].stop()
    kafka.delete_before(shop.sources["orders"], 1, 6)
    shop.servers[0].start()
    shop.weir.run("accept", "1", "--once", "--reason", "Nobody minds", status=None)
    problem = eventually(lambda: shop.products()["category_trends"]["sink_error"])
    assert re.search(r"no longer has offsets? 4\b.* of partition 1 .* all before offset 6", problem)
    assert shop.products()["category_trends"]["checkpoints"]["orders"] == {"0": 4, "1": 4, "2": 4}
    assert shop.got("category_trends") == before

    shop.weir.run("skip-gap", "orders", "--reason", "They are gone")
    shop.await_delivery()
    left = [moved(record) for record in shop.orders[1][6:8]] + shop.orders[1][8:]
    assert shop.got("category_trends") == before | {1: before[1] + left}
