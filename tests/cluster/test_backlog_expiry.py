"""Warnings before the broker deletes what a product has yet to get."""

import re
from datetime import UTC, datetime, timedelta

from kafka.admin import ConfigResource, OffsetSpec
from peers import Receiver, eventually
from reference import moved
from watching import Watched

HOUR_MS = 3600_000


def warnings(checked):
    return [found["message"] for found in checked["findings"] if found["kind"] == "backlog_expiring"]


def later(**span):
    return "--now", (datetime.now(UTC) + timedelta(**span)).strftime("%Y-%m-%dT%H:%M:%SZ")


def configure(kafka, topic, settings):
    kafka.admin.alter_configs([ConfigResource("TOPIC", topic, configs=settings)])


def held(weir, kafka, settings, **top):
    watched = Watched(weir, kafka, partitions=1, settings=settings, **top)
    watched.feed["every"] = "52w"
    watched.save()
    assert warnings(watched.check()) == []
    watched.send(20, moved)
    return watched


def test_a_held_backlog_is_warned_of_once_at_half_its_time_and_the_warning_ends(weir, kafka):
    with Receiver() as hook:
        watched = held(weir, kafka, {"retention.ms": 100 * HOUR_MS}, alerts=[{"webhook": hook.url + "/hook"}])
        assert warnings(watched.check()) == []
        assert weir.held() == ["sales"]
        assert warnings(watched.check(*later(hours=49))) == []

        (message,) = warnings(watched.check(*later(hours=60, minutes=30)))
        assert f"of {watched.topic} from offset 300 of partition 0 in about 1d15h" in message
        assert "sales has yet to get" in message
        assert warnings(watched.check(*later(hours=90, minutes=30))) == []
        assert "in about 9h" in weir.run("status").stdout

        configure(kafka, watched.topic, {"retention.ms": str(1000 * HOUR_MS)})
        eventually(lambda: warnings(watched.check(*later(hours=91))))
        assert "Kafka may" not in weir.run("status").stdout
        told = [alert for alert in hook.bodies("/hook") if not alert["incident"]]
    assert [alert["event"] for alert in told] == ["warning", "resolved"]
    assert message in told[0]["findings"][0]["message"]


def test_the_warning_comes_before_the_broker_deletes_and_then_the_gap_is_named(weir, kafka):
    watched = Watched(weir, kafka, partitions=1)
    watched.check()
    watched.send(20, moved)
    assert warnings(watched.check()) == []
    configure(kafka, watched.topic, {"retention.ms": "600000"})
    watched.feed["watch"] = {"retention_left": "99.9%"}
    watched.save()
    (message,) = eventually(lambda: warnings(watched.check()))
    assert re.search(r"in about \dm", message)
    assert kafka.offsets(watched.topic, OffsetSpec.EARLIEST) == {0: 0}

    configure(kafka, watched.topic, {"retention.ms": "1"})
    eventually(lambda: kafka.offsets(watched.topic, OffsetSpec.EARLIEST) == {0: 320})
    (message,) = warnings(watched.check())
    assert "that sales has yet to get: offsets 300 to 319 of partition 0" in message


def test_a_limit_of_bytes_is_warned_of_at_half(weir, kafka):
    watched = held(weir, kafka, {"retention.bytes": 100_000})
    assert warnings(watched.check()) == []
    watched.send(450, moved)
    (message,) = warnings(watched.check())
    assert re.search(r"fills about [5-9]\d% of retention.bytes", message)


def test_a_compacted_topic_is_warned_of_unless_its_lag_leaves_time(weir, kafka):
    watched = Watched(weir, kafka, partitions=1)
    watched.check()
    configure(kafka, watched.topic, {"cleanup.policy": "compact", "min.compaction.lag.ms": str(HOUR_MS)})
    watched.send(20, moved, key=lambda record: record["order_id"])
    assert warnings(watched.check()) == []
    configure(kafka, watched.topic, {"min.compaction.lag.ms": "0"})
    (message,) = eventually(lambda: warnings(watched.check()))
    assert "may compact away" in message
    assert "at any moment" in message


def test_a_product_whose_sink_fails_is_warned_of_but_old_messages_alone_are_not(weir, kafka):
    with Receiver() as sink:
        watched = Watched(weir, kafka, partitions=1, settings={"retention.ms": 10 * HOUR_MS})
        watched.products["revenue"]["sink"] = {"webhook": sink.url + "/revenue"}
        watched.feed["every"] = "52w"
        watched.save()
        assert warnings(watched.check(*later(hours=8))) == []
        sink.answer = lambda path: 503
        watched.send(20)
        (message,) = warnings(watched.check(*later(hours=8)))
        assert "from offset 300" in message
        assert "revenue has yet to get" in message


def test_a_backlog_that_the_archive_has_is_not_at_risk(weir, kafka, s3_server, bucket):
    watched = held(weir, kafka, {"retention.ms": 10 * HOUR_MS})
    (warning,) = warnings(watched.check(*later(hours=8)))
    assert "add an `archive:`" in warning
    keys = {"access_key": s3_server.ACCESS_KEY, "secret_key": s3_server.SECRET_KEY}
    watched.config["s3"] = {"endpoint": s3_server.endpoint, "region": s3_server.REGION} | keys
    watched.config["archive"] = f"s3://{bucket}/archive"
    watched.save()
    (end,) = eventually(lambda: warnings(watched.check(*later(hours=8))))
    assert end.startswith("No backlog is near")
