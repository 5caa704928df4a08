"""A schema that a feed has not had is compared at its first record, whatever the values are."""

import struct

import pytest
from schema.stand_in_registry import StandInRegistry

MILLIS = {"type": "long", "logicalType": "timestamp-millis"}
MICROS = {"type": "long", "logicalType": "timestamp-micros"}
NOON = 1767268800000


def avro_long(number):
    rest, out = number << 1, b""
    while rest > 127:
        rest, out = rest >> 7, out + bytes([rest & 127 | 128])
    return out + bytes([rest])


def record(**fields):
    return {"type": "record", "name": "Order", "fields": [{"name": k, "type": v} for k, v in fields.items()]}


def message(schema_id, *numbers):
    return struct.pack(">bI", 0, schema_id) + b"".join(map(avro_long, numbers))


@pytest.fixture
def registry(weir):
    with StandInRegistry() as running:
        weir.write(
            "weir.yaml",
            f"""
            registry: {running.url}
            feeds:
              orders: {{read: {{format: confluent}}}}
            products:
              timeline:
                inputs: {{orders: [took]}}
                sink: {{directory: out/timeline, format: jsonl}}
              counts:
                inputs: {{orders: [n]}}
            """,
        )
        yield running


def ingest(weir, day, messages, status=0):
    batch = b"".join(struct.pack(">I", len(each)) + each for each in messages)
    return weir.json("ingest", "orders", weir.write(f"2026-01-{day:02}.bin", batch), status=status)[
        "findings"
    ]


def summary(findings):
    return [
        (f["kind"], f["field"], f["severity"], f.get("line")) for f in findings if f["severity"] != "info"
    ]


def test_a_unit_that_no_value_reveals_holds_its_readers_until_accepted(weir, registry):
    old = registry.register("orders-value", record(n="int", took=MILLIS))
    new = registry.register("orders-value", record(n="int", took=MICROS))
    ingest(weir, 1, [message(old, 1, 0), message(old, 2, 0)])
    findings = ingest(weir, 2, [message(old, 1, 0), message(new, 2, 0)], status=1)
    assert summary(findings) == [("unit_changed", "took", "breaking", 2)]
    assert "In schema id 2, `took` went from milliseconds to microseconds" in str(findings)
    assert weir.held() == ["timeline"]

    weir.run("accept", weir.json("status")["incidents"][0]["id"], "--reason", "readers are ready")
    assert summary(ingest(weir, 3, [message(new, 1, 0), message(new, 2, 0)])) == []


def test_a_changed_unit_is_repaired(weir, registry):
    old = registry.register("orders-value", record(n="int", took=MILLIS))
    new = registry.register("orders-value", record(n="int", took=MICROS))
    ingest(weir, 1, [message(old, 1, NOON)])
    ingest(weir, 2, [message(old, 2, NOON + 1), message(new, 3, (NOON + 2) * 1000)], status=1)
    incident = weir.json("status")["incidents"][0]["id"]
    weir.run("repair", "draft", incident, "-o", "repair.yaml")
    shadow = weir.json("repair", "test", incident, "repair.yaml")
    weir.run("approve", incident, "--sha256", shadow["sha256"], "--budget", shadow["backlog"])
    assert [each["took"] for each in weir.delivered("timeline", "orders")] == [NOON, NOON + 1, NOON + 2]


def test_old_and_new_producers_may_share_a_feed_from_the_start(weir, registry):
    old = registry.register("orders-value", record(n="int"))
    new = registry.register("orders-value", record(n="int", took="long"))
    for day in (1, 2):
        ingest(weir, day, [message(new, day, 5), message(old, 2)])
    assert weir.held() == []


def test_a_wider_number_warns_once(weir, registry):
    old = registry.register("orders-value", record(n="int", took="long"))
    new = registry.register("orders-value", record(n="long", took="long"))
    ingest(weir, 1, [message(old, 1, 5)])
    assert summary(ingest(weir, 2, [message(new, 2, 6)])) == [("type_changed", "n", "warning", 1)]
    assert summary(ingest(weir, 3, [message(new, 3, 7)])) == []


def test_a_known_id_is_read_from_disk_through_an_outage(weir, registry):
    known = registry.register("orders-value", record(n="int", took="long"))
    ingest(weir, 1, [message(known, 1, 5)])
    registry.fault = (503, b"")
    ingest(weir, 2, [message(known, 2, 6)])
    assert len(weir.delivered("timeline", "orders")) == 2
    assert registry.requests == ["/schemas/ids/1"]


def test_proto3_fields_without_presence_are_named_and_their_zeros_watched(weir, registry):
    text = 'syntax = "proto3"; message Order { int32 n = 1; int32 took = 2; optional int32 retries = 3; }'
    head = struct.pack(">bIb", 0, registry.register("orders-value", text, schemaType="PROTOBUF"), 0)
    notes = []
    for day in range(1, 9):
        notes += ingest(weir, day, [head + bytes([8, n, 16, 1 + (n * day) % 90]) for n in range(1, 101)])
    (note,) = [finding["message"] for finding in notes if "Zero and unset" in finding["message"]]
    assert "`n` and `took`." in note
    unset = ingest(weir, 9, [head + bytes([8, n]) for n in range(1, 101)], status=1)
    assert [entry[:2] for entry in summary(unset)] == [("went_zero", "took")]
