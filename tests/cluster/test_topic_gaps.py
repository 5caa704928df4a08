"""What a topic can lose or withhold. Weir stops and says so, and only a person goes on."""

import json
from contextlib import closing

import pytest
from harness import FAR_YEAR
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from peers import eventually
from reference import MOVE_BACK, moved
from serving import Server
from topic_feed import TopicFeed, both_stores, ids


def recreate(kafka, topic, partitions):
    kafka.admin.delete_topics([topic])
    eventually(lambda: topic not in kafka.admin.list_topics())
    wanted = {"num_partitions": partitions, "replication_factor": 1}
    kafka.admin.create_topics({topic: wanted}, wait_for_metadata=True)


def warnings(server):
    return [line["message"] for line in server.log() if line["event"] == "warning"]


@pytest.mark.parametrize("log", ["embedded", "kafka"])
def test_unread_offsets_that_are_deleted_stop_their_partition(weir, kafka, log):
    feed = TopicFeed(weir, kafka, log, partitions=2)
    sent = feed.send(100, partition=0)
    assert feed.check() == []
    assert "nothing to skip" in weir.run("skip-gap", "orders", "--reason", "why not", status=1).stderr
    later = feed.send(50, partition=0)
    sent += feed.send(10, partition=1)
    kafka.delete_before(feed.topic, 0, 130)

    [warning] = feed.check()
    assert (
        f"offsets 100 to 129 of partition 0 of {feed.topic}" in warning and "weir skip-gap orders" in warning
    )
    assert "offsets 100 to 129" in weir.run("skip-gap", "orders", "--dry-run").stdout
    assert warning in weir.run("status").stdout
    assert "--reason" in weir.run("skip-gap", "orders", status=2).stderr
    assert feed.check() == []
    assert feed.got() == sent

    weir.run("skip-gap", "orders", "--reason", "ticket 12")
    assert feed.check() == []
    assert feed.got() == sent + later[30:]
    assert weir.json("status")["feeds"][0]["source_problems"] == []
    [event] = [event for event in weir.json("audit")["events"] if event["type"] == "gap_skipped"]
    assert event["by"] and "ticket 12" in event["message"] and "100 to 129" in event["message"]


@both_stores
def test_a_held_backlog_that_is_deleted_is_never_skipped_unasked(weir, kafka):
    feed = TopicFeed(weir, kafka)
    sent = feed.send(300)
    feed.check()
    backlog = []
    for _ in range(3):
        backlog += feed.send(50, moved)
        feed.check()
    kafka.delete_before(feed.topic, 0, 370)

    repair = weir.write("repair.yaml", "steps:\n  - move: {from: category.code, to: category_code}\n")
    refusal = weir.run("repair", "test", "1", repair, status=None)
    assert refusal.returncode != 0
    assert "offsets 300 to 349 of partition 0" in refusal.stdout + refusal.stderr
    assert feed.got("categories") == sent

    [gap] = weir.json("skip-gap", "orders", "--reason", "retention")["gaps"]
    assert (gap["kind"], gap["messages"]) == ("undelivered", 70)
    assert weir.held() == ["categories"]
    assert feed.repair()["replayed"] == 80
    assert feed.got("categories") == sent + backlog[70:]
    assert ids(feed.got("revenue")) == ids(sent + backlog)
    assert "Weir never rewrites" in weir.run("erase", "orders", "--where", "ts > 0", status=1).stderr


@pytest.mark.parametrize("refill", [20, 160])
def test_a_topic_that_is_made_anew_is_noticed(weir, kafka, refill):
    feed = TopicFeed(weir, kafka, partitions=2)
    sent = feed.send(100, partition=0) + feed.send(10, partition=1)
    assert feed.check() == []
    recreate(kafka, feed.topic, 1)
    kafka.send(feed.topic, fresh := feed.orders(refill), producer=kafka.producer())
    found = feed.check()
    assert len(found) == 2 and all("is not the topic that was read before" in one for one in found)
    assert sorted(ids(feed.got())) == ids(sent)

    weir.run("skip-gap", "orders", "--reason", "the topic was rebuilt")
    assert feed.check() == []
    assert sorted(ids(feed.got())) == ids(sent + fresh)


@both_stores
def test_serve_notices_new_partitions_and_a_new_topic(weir, kafka):
    feed = TopicFeed(weir, kafka, source={"start": "now"})
    feed.check()
    with Server(weir) as server:
        sent = feed.send(100)
        kafka.admin.create_partitions({feed.topic: 2})
        eventually(lambda: len(kafka.partitions(feed.topic)) == 2)
        kafka.send(feed.topic, more := feed.orders(20), partition=1, producer=kafka.producer())
        eventually(lambda: sorted(ids(feed.got())) == ids(sent + more))

        recreate(kafka, feed.topic, 2)
        kafka.send(feed.topic, fresh := feed.orders(30), producer=kafka.producer())
        eventually(lambda: any("not the topic that was read before" in one for one in warnings(server)))
        weir.run("skip-gap", "orders", "--reason", "rebuilt")
        eventually(lambda: sorted(ids(feed.got())) == ids(sent + more + fresh))


@both_stores
def test_a_hanging_transaction_is_a_stall_and_not_a_late_feed(weir, kafka):
    feed = TopicFeed(weir, kafka, source={"stall_after": "1s"}, every="1m")
    sent = feed.send(100)
    assert feed.check() == []
    producer = kafka.producer(transactional_id=kafka.prefix + "-hangs", transaction_timeout_ms=600_000)
    producer.begin_transaction()
    kafka.send(feed.topic, feed.orders(5), producer=producer)
    behind = feed.send(20)

    [warning] = eventually(feed.check)
    assert "transaction has been open at offset 100" in warning
    assert weir.json("check", "--now", f"{FAR_YEAR}-01-01T00:00:00Z")["findings"] == []
    assert feed.got() == sent

    producer.abort_transaction()
    eventually(lambda: feed.check() == [] and feed.got() == sent + behind)


def test_a_stranger_in_the_workers_group_is_reported(weir, kafka, database):
    weir.use_postgres(database.url)
    group = kafka.prefix + ".taken"
    feed = TopicFeed(weir, kafka, partitions=2, source={"group": group, "session": "2s", "stall_after": "1s"})
    strategy = [RoundRobinPartitionAssignor]
    with Server(weir) as server:
        sent = feed.send(50)
        eventually(lambda: len(feed.got()) == len(sent))
        with closing(
            kafka.consumer(feed.topic, group_id=group, partition_assignment_strategy=strategy)
        ) as other:
            eventually(lambda: other.poll(100) is not None and len(other.assignment()) == 1)
            sent += feed.send(50)
            eventually(
                lambda: other.poll(100) is not None and any("No worker" in w for w in warnings(server))
            )
        eventually(lambda: feed.in_partitions(feed.got()) == feed.in_partitions(sent))


def test_a_kafka_sink_goes_on_after_a_new_topic(weir, kafka):
    feed = TopicFeed(weir, kafka)
    feed.config["products"]["revenue"]["sink"] = {"kafka": (clean := kafka.topic("clean"))}
    feed.save()
    sent = feed.send(100)
    assert feed.check() == []
    recreate(kafka, feed.topic, 1)
    kafka.send(feed.topic, fresh := feed.orders(30), producer=kafka.producer())
    weir.run("skip-gap", "orders", "--reason", "rebuilt")
    assert feed.check() == []
    messages = kafka.read(clean)
    assert [json.loads(message.value) for message in messages] == sent + fresh
    assert len({dict(message.headers)["weir-id"] for message in messages}) == len(messages)


def test_a_brokers_outage_is_no_verdict_on_a_repair(weir, own_kafka):
    feed = TopicFeed(weir, own_kafka, partitions=2)
    feed.config["kafka"]["timeout"] = "3s"
    feed.save()
    feed.send(200, partition=0)
    feed.check()
    feed.send(20, moved, partition=1)
    feed.check()
    repair = weir.write("repair.yaml", MOVE_BACK)
    with Server(weir):
        # The server has fetched partition 1 for this, and keeps the client.
        assert weir.json("repair", "test", "1", repair)["passed"]
        own_kafka.server.restart()
        replay = weir.json("replay", "revenue", "--from", "start")
        assert (replay["replayed"], replay["failures"]) == (220, [])
    own_kafka.server.stop()
    assert own_kafka.brokers in weir.run("repair", "test", "1", repair, status=2).stderr
