"""`weir scan` and `weir init` on a topic."""

import json
import time

import pytest
from clients import unique
from peers import Receiver
from reference import moved, order


def address(kafka, topic):
    return f"kafka://{kafka.brokers}/{topic}"


def deal(kafka, topic, records, partitions, start_ms):
    """Sends them a second apart, to the partitions in turn."""
    for number, record in enumerate(records):
        value = json.dumps(record).encode()
        kafka.plain_producer.send(
            topic, value, partition=number % partitions, timestamp_ms=start_ms + 1000 * number
        )
    kafka.plain_producer.flush()


def hours_ago(hours):
    return int(1000 * (time.time() - 3600 * hours))


def test_a_change_is_named_once_by_partition_and_offset_and_no_trace_is_left(weir, own_kafka):
    topic = own_kafka.topic("orders", partitions=3)
    deal(own_kafka, topic, [order(n) if n < 1000 else moved(order(n)) for n in range(1800)], 3, hours_ago(1))

    scan = weir.json("scan", address(own_kafka, topic), status=1)
    assert scan["records"] == 1800
    (finding,) = [found for found in scan["findings"] if found["severity"] != "info"]
    assert (finding["kind"], finding["to"]) == ("field_renamed", "category.code")
    assert (finding["partition"], finding["offset"]) == (1000 % 3, 1000 // 3)
    text = weir.run("scan", address(own_kafka, topic), "--report", "report.html", status=1).stdout
    assert f"{topic}, partition 1, offset 333" in text
    assert "partition 1, offset 333" in (weir.folder / "report.html").read_text()

    # The first request about any group would have made the broker create its topic of offsets.
    assert own_kafka.admin.list_topics() == [topic]
    assert [path.name for path in weir.folder.iterdir()] == ["report.html"]


def test_it_reads_what_is_committed_and_stops_at_an_open_transaction(weir, kafka):
    topic = kafka.topic(partitions=2)
    producer = kafka.producer(transactional_id=unique("shop"))
    producer.begin_transaction()
    kafka.send(topic, [*map(order, range(400)), None], producer=producer, key="k")
    producer.commit_transaction()
    producer.begin_transaction()
    kafka.send(topic, ["aborted"] * 5, producer=producer)
    producer.abort_transaction()
    producer.begin_transaction()
    kafka.send(topic, ["open"] * 5, producer=producer)

    scan = weir.json("scan", address(kafka, topic))
    producer.abort_transaction()
    assert (scan["records"], scan["unreadable"], scan["tombstones"], scan["findings"]) == (400, 0, 1, [])


def test_last_and_since_limit_how_far_back_it_goes(weir, kafka):
    topic = kafka.topic(partitions=2)
    deal(kafka, topic, [moved(order(n)) for n in range(600)], 2, hours_ago(5))
    deal(kafka, topic, [order(n) for n in range(600, 1000)], 2, hours_ago(1))

    assert weir.json("scan", address(kafka, topic), "--since", "2h")["records"] == 400
    text = weir.run("scan", address(kafka, topic), "--last", 300).stdout
    assert "Read 300 records with 5 fields in 2 partitions: no changes" in text
    assert "leaves out 700 older offsets" in text


def test_a_partition_that_runs_far_ahead_is_paused_and_loses_nothing(weir, kafka):
    topic = kafka.topic(partitions=64)
    wide = [order(n) | {"note": "x" * 2000} for n in range(6000)]
    kafka.send(topic, wide[3000:], partition=1, timestamp_ms=hours_ago(1))
    kafka.send(topic, wide[:3000], partition=0, timestamp_ms=hours_ago(2))
    scan = weir.json("scan", address(kafka, topic))
    assert scan["records"] == 6000
    partitions = [window["partition"] for window in scan["timeline"]]
    assert partitions == sorted(partitions)


def test_a_message_that_is_not_json_is_named(weir, kafka):
    topic = kafka.topic(partitions=2)
    kafka.send(topic, [*map(order, range(70)), '{"order_id": ', *map(order, range(70, 90))], partition=1)
    finding = weir.json("scan", address(kafka, topic), status=1)["findings"][0]
    assert (finding["kind"], finding["partition"], finding["offset"]) == ("unreadable", 1, 70)
    assert "at partition 1, offset 70" in finding["message"]


def test_avro_messages_are_read_with_the_registry(weir, kafka):
    topic = kafka.topic()
    kafka.send(topic, [b"\0\0\0\0\x07" + bytes([2 * (n % 60)]) for n in range(100)])
    assert "--registry" in weir.run("scan", address(kafka, topic), status=2).stderr

    schema = {"type": "record", "name": "Order", "fields": [{"name": "amount", "type": "int"}]}
    with Receiver() as registry:
        registry.answer = lambda path: (200, {}, json.dumps({"schema": json.dumps(schema)}).encode())
        scan = weir.json("scan", address(kafka, topic), "--registry", registry.url)
    assert (scan["records"], scan["unreadable"], scan["fields"]) == (100, 0, 1)


def test_an_empty_topic_and_a_missing_one(weir, kafka):
    assert "too few messages" in weir.run("scan", address(kafka, kafka.topic())).stdout
    assert "no such topic" in weir.run("scan", address(kafka, unique("missing")), status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["kafka://127.0.0.1:1"], "write kafka://HOST:PORT/TOPIC"),
        (["kafka://127.0.0.1:1/a b"], "a topic's name"),
        (["kafka://me:s3cret@127.0.0.1:1/t"], "holds no user, password or options"),
        (["kafka://127.0.0.1:1/t", "--kafka", "{sasl: {username: me, password: s3cret}}"], "in a variable"),
        (["kafka://127.0.0.1:1/t", "--last", "0"], "at least 1"),
        (["kafka://127.0.0.1:1/t", "--since", "lately"], "a duration"),
        (["kafka://127.0.0.1:1/t", "a.jsonl"], "no files beside it"),
        (["a.jsonl", "--last", "5"], "goes with a kafka://"),
    ],
)
def test_mistakes_are_explained(weir, arguments, complaint):
    errors = weir.run("scan", *arguments, status=2).stderr
    assert complaint in errors
    assert "s3cret" not in errors


def test_init_writes_a_configuration_that_reads_the_topic(weir, kafka):
    topic = kafka.topic("shop.orders")
    kafka.send(topic, map(order, range(300)))
    weir.env["PREFIX"] = kafka.prefix
    written = weir.json("init", address(kafka, topic), "--kafka", '{prefix: "${PREFIX}"}')
    assert 'prefix: "${PREFIX}"' in (weir.folder / "weir.yaml").read_text()
    (feed,) = written["feeds"]
    weir.run(*feed["learn"].split()[1:])
    assert weir.json("feed", "show", feed["name"])["baseline"]["records"] > 0
