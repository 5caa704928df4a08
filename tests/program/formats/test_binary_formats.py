"""Avro and Protobuf from the real serializers, through incidents, and back into them."""

import json
import struct
from decimal import Decimal

import pytest
from formats.stand_in import Registry
from peers import Receiver
from serving import Server

PEER = ("peers.py", "record")


@pytest.fixture
def registry():
    started = Registry()
    yield started
    started.close()


def avro(name, **fields):
    described = [
        {"name": key, **(kind if "default" in kind else {"type": kind})} for key, kind in fields.items()
    ]
    return {"type": "record", "name": name, "fields": described}


COMMON = {"id": "long", "customer_id": "long", "ts": "long", "amount": "double"}
OLD = avro("Order", **COMMON, category_code={"type": "string", "default": ""})
NEW = avro("Order", **COMMON, category=avro("Category", code="string"))
CUSTOMER = avro("Customer", id="long", region="string")
PROTO = """syntax = "proto3";
package shop;
message Category { string code = 1; }
message Order { int32 id = 1; int32 customer_id = 2; uint32 ts = 3; double amount = 4; %s }
"""


def orders(first, count):
    return [
        {
            "id": n,
            "customer_id": 1 + n % 7,
            "ts": 1_760_000_000 + 60 * n,
            "amount": 10.5 + n % 9,
            "category_code": f"c{n % 4}",
        }
        for n in range(first, first + count)
    ]


def moved(records):
    return [
        {key: record[key] for key in COMMON} | {"category": {"code": record["category_code"]}}
        for record in records
    ]


def configure(weir, read="{}", registry=None, fields="[category_code, ts]"):
    weir.write(
        "weir.yaml",
        f"""\
        {f"registry: {registry.url}" if registry else ""}
        feeds:
          orders: {{read: {read}}}
        products:
          loader: {{inputs: {{orders: {fields}}}, sink: {{directory: out/loader}}}}
          lines: {{inputs: {{orders: [id]}}, sink: {{directory: out/lines, format: jsonl}}}}
        """,
    )


def ingest(weir, name, batch, status=0, feed="orders"):
    return weir.json("ingest", feed, weir.write(name, bytes.fromhex(batch)), status=status)


def delivered_batches(weir, product="loader"):
    return [path.read_bytes().hex() for path in sorted((weir.folder / "out" / product / "orders").iterdir())]


def recover(weir, repair=None):
    """Approves the drafted repair, or the given one, and returns the number of deliveries replayed."""
    (incident,) = (one["id"] for one in weir.json("status")["incidents"] if one["state"] != "resolved")
    if repair:
        weir.write("fix.yaml", repair)
    else:
        weir.run("repair", "draft", incident, "-o", "fix.yaml")
    shadow = weir.json("repair", "test", incident, "fix.yaml")
    approved = weir.json("approve", incident, "--sha256", shadow["sha256"], "--budget", shadow["backlog"])
    assert approved["state"] == "resolved"
    assert weir.held() == []
    return approved["replayed"]


class Wire:
    """One way to carry orders: `write` takes the old or the new schema, and `read` has only the old."""

    def __init__(self, kind, weir, peer, registry):
        self.kind, self.peer, self.registry = kind, peer, registry
        self.schemas = {"old": OLD, "new": NEW}
        if kind == "PROTOBUF":
            for age, field in {"old": "string category_code = 5;", "new": "Category category = 6;"}.items():
                self.schemas[age] = [weir.folder / weir.write(f"{age}.proto", PROTO % field), "shop.Order"]
        elif kind == "JSON":
            self.schemas = {age: {"title": age, "type": "object"} for age in self.schemas}
        self.options = "{}" if kind == "container" else "{format: confluent}"

    def write(self, age, records):
        schema = self.schemas[age]
        if self.kind == "container":
            return self.peer("write_container", schema, records, "snappy")
        if self.kind == "PROTOBUF":
            text = schema[0].read_text()
            if not self.registry.schemas or self.registry.schemas[-1]["schema"] != text:
                self.registry.add("orders-value", text, "PROTOBUF")
        return self.peer("write_confluent", self.registry.url, self.kind, schema, records)

    def read(self, batches):
        if self.kind == "container":
            return [
                record for batch in batches for record in self.peer("read_container", batch, OLD)["records"]
            ]
        return self.peer(
            "read_confluent", self.registry.url, self.kind, self.schemas["old"], "".join(batches)
        )


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"])
def test_what_fastavro_writes_is_read_and_written_again(weir, peer, codec):
    def logical(kind, meaning, **more):
        return {"type": kind, "logicalType": meaning, **more}

    schema = avro(
        "Everything",
        id="long",
        text=["null", "string"],
        ratio="float",
        raw="bytes",
        state={"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]},
        price=logical("bytes", "decimal", precision=25, scale=2),
        rate=logical("fixed", "decimal", name="Rate", size=8, precision=12, scale=4),
        day=logical("int", "date"),
        at=logical("long", "timestamp-micros"),
        key=logical("string", "uuid"),
        tags={"type": "map", "values": {"type": "array", "items": "boolean"}},
    )
    key = "3f2b8c1e-9a4d-4c1e-8f00-aa12bc34de56"
    plain = {"id": -(2**63), "text": "é😀", "state": "PAID", "tags": {"a": [True, False], "b": []}}
    written = plain | {
        "ratio": 0.1,
        "raw": {"$bytes": "00ff"},
        "price": {"$decimal": "-12345678901234567890123.50"},
        "rate": {"$decimal": "-0.0128"},
        "day": {"$date": "2020-11-09"},
        "at": {"$time": "2020-11-09T00:00:00.000001+00:00"},
        "key": {"$uuid": key},
    }
    configure(weir, fields="[id]")
    batch = peer("write_container", schema, [written] * 20, codec)
    ingest(weir, "1.avro", batch)

    assert delivered_batches(weir) == [batch]
    (lines,) = delivered_batches(weir, "lines")
    expected = plain | {
        "ratio": Decimal("0.1"),
        "raw": "AP8=",
        "price": Decimal("-12345678901234567890123.50"),
        "rate": Decimal("-0.0128"),
        "day": "2020-11-09",
        "at": 1604880000000001,
        "key": key,
    }
    assert [json.loads(line, parse_float=Decimal) for line in bytes.fromhex(lines).splitlines()] == [
        expected
    ] * 20

    renamed = schema | {"fields": [{"name": "number", "type": "long"}, *schema["fields"][1:]]}
    ingest(
        weir, "2.avro", peer("write_container", renamed, [written | {"number": written["id"]}] * 20, codec), 1
    )
    recover(weir, "steps: [move: {from: number, to: id}]")
    assert peer("read_container", delivered_batches(weir)[1]) == peer("read_container", batch)


@pytest.mark.parametrize("kind", ["container", "AVRO", "PROTOBUF", "JSON"])
def test_a_moved_field_is_repaired_for_readers_of_the_old_schema(weir, peer, registry, kind):
    wire = Wire(kind, weir, peer, registry)
    configure(weir, wire.options, registry)
    ingest(weir, "1", wire.write("old", orders(1, 40)))
    ingest(weir, "2", wire.write("new", moved(orders(41, 40))), status=1)
    assert weir.held() == ["loader"]

    assert recover(weir) == 40
    ingest(weir, "3", wire.write("new", moved(orders(81, 40))))
    assert wire.read(delivered_batches(weir)) == orders(1, 120)


def test_a_product_on_the_new_name_gets_the_new_schema(weir, peer):
    configure(weir)
    ingest(weir, "1.avro", peer("write_container", OLD, orders(1, 40)))
    changed = peer("write_container", NEW, moved(orders(41, 40)))
    ingest(weir, "2.avro", changed, status=1)
    recover(weir)
    configure(weir, fields="[category.code, ts]")
    assert weir.json("replay", "loader", "--from", "start")["replayed"] == 80
    assert delivered_batches(weir)[2:] == [delivered_batches(weir)[0], changed]


def test_the_reference_incident_on_avro(weir, peer):
    inputs = {"by_category": "orders: [category_code]", "mix": "orders: [category_code, amount]"}
    inputs["by_region"] = "orders: [category_code, customer_id], customers: [id, region]"
    inputs |= {f"other{n}": "orders: [id, amount]" for n in range(5)}
    products = [
        f"  {name}: {{inputs: {{{used}}}, sink: {{directory: out/{name}}}}}" for name, used in inputs.items()
    ]
    weir.write("weir.yaml", "\n".join(["feeds: {orders: {}, customers: {}}", "products:", *products]))
    customers = [{"id": n, "region": "north" if n % 2 else "south"} for n in range(1, 9)]
    ingest(weir, "o1.avro", peer("write_container", OLD, orders(1, 40)))
    ingest(weir, "c1.avro", peer("write_container", CUSTOMER, customers[:7]), feed="customers")

    ingest(weir, "o2.avro", peer("write_container", NEW, moved(orders(41, 3))), status=1)
    ingest(weir, "c2.avro", peer("write_container", CUSTOMER, customers[7:]), status=1, feed="customers")
    assert weir.held() == ["by_category", "by_region", "mix"]

    assert recover(weir) == 10
    for product in ["by_category", "by_region", "mix"]:
        repaired = peer("read_container", delivered_batches(weir, product)[1])
        assert repaired["records"] == orders(41, 3)
        assert json.loads(repaired["metadata"]["avro.schema"]) == OLD


@pytest.mark.parametrize("kind", ["container", "AVRO"])
def test_seconds_that_become_milliseconds_are_converted_back(weir, peer, registry, kind):
    wire = Wire(kind, weir, peer, registry)
    configure(weir, wire.options, registry)
    for day in range(4):
        ingest(weir, f"2025-10-0{day + 1}", wire.write("old", orders(1 + 40 * day, 40)))
    changed = [record | {"ts": record["ts"] * 1000 + record["id"]} for record in orders(171, 30)]
    findings = ingest(weir, "2025-10-05", wire.write("old", orders(161, 10) + changed), status=1)["findings"]
    assert [(one["kind"], one["field"]) for one in findings if one["severity"] == "breaking"] == [
        ("unit_changed", "ts")
    ]

    recover(weir)
    assert wire.read(delivered_batches(weir)) == orders(1, 200)


def test_a_second_change_behind_a_repair_holds_and_loses_nothing(weir, peer):
    configure(weir)
    ingest(weir, "1.avro", peer("write_container", OLD, orders(1, 40)))
    ingest(weir, "2.avro", peer("write_container", NEW, moved(orders(41, 40))), status=1)
    recover(weir)

    newer = json.loads(json.dumps(NEW).replace('"ts"', '"time"'))
    records = [record | {"time": record["ts"]} for record in moved(orders(81, 40))]
    findings = ingest(weir, "3.avro", peer("write_container", newer, records), status=1)["findings"]
    assert "loader" in weir.held()
    assert "ts" in json.dumps(findings)

    recover(weir, "steps: [move: {from: time, to: ts}]")
    assert peer("read_container", delivered_batches(weir)[2])["records"] == orders(81, 40)


def test_each_schema_id_takes_its_own_steps(weir, peer, registry):
    wire = Wire("AVRO", weir, peer, registry)
    configure(weir, "{format: confluent, schema_id: 1}", registry)
    ingest(weir, "1", wire.write("old", orders(1, 40)))
    ingest(weir, "2", wire.write("new", moved(orders(41, 20))) + wire.write("old", orders(61, 20)), status=1)

    recover(weir, "steps: [{move: {from: category.code, to: category_code}, schema_id: 2}]")
    assert delivered_batches(weir)[1] == wire.write("old", orders(41, 40))


def test_resolution_agrees_with_fastavro(weir, peer):
    reader = avro("Order", id="long", amount=["null", "double"], note={"type": "string", "default": "none"})
    reader["fields"].append({"name": "code", "aliases": ["category_code"], "type": "string"})
    weir.write("order.avsc", json.dumps(reader))
    configure(weir, "{schema: order.avsc, resolve: true}", fields="[code]")
    batch = peer("write_container", OLD, orders(1, 10))
    ingest(weir, "1.avro", batch)
    assert weir.delivered("lines", "orders") == peer("read_container", batch, reader)["records"]


def test_references_come_from_the_registry(weir, peer, registry):
    configure(weir, "{format: confluent}", registry, fields="[id]")
    registry.add("category", json.dumps(avro("Category", code="string")))
    schema = avro("Order", **COMMON, category="Category")
    references = [{"name": "Category", "subject": "category", "version": 1}]
    ingest(weir, "1", peer("write_confluent", registry.url, "AVRO", schema, moved(orders(1, 5)), references))
    assert weir.delivered("lines", "orders") == moved(orders(1, 5))


def test_a_nested_protobuf_message_with_an_import(weir, peer, registry):
    money = 'syntax = "proto3"; message Money { sint64 cents = 1; }'
    text = """syntax = "proto3"; import "money.proto"; import "google/protobuf/timestamp.proto";
        message Other {}
        message Outer {
          message Order { int32 id = 1; Money price = 2; google.protobuf.Timestamp at = 3; }
        }"""
    weir.write("money.proto", money)
    registry.add("money.proto", money, "PROTOBUF")
    registry.add(
        "orders-value", text, "PROTOBUF", [{"name": "money.proto", "subject": "money.proto", "version": 1}]
    )
    configure(weir, "{format: confluent}", registry, fields="[id]")
    schema = [weir.folder / weir.write("order.proto", text), "Outer.Order"]
    record = {"id": 7, "price": {"cents": -5}, "at": "1970-01-01T00:01:00Z"}
    ingest(weir, "1", peer("write_confluent", registry.url, "PROTOBUF", schema, [record]))
    assert weir.delivered("lines", "orders") == [record | {"at": {"seconds": 60, "nanos": 0}}]


def test_protobuf_files_are_repaired_with_a_proto_file_alone(weir, peer):
    schema = [
        weir.folder / weir.write("order.proto", PROTO % "optional string category_code = 5;"),
        "shop.Order",
    ]
    configure(weir, "{schema: order.proto, message: Order}")
    ingest(weir, "1.pb", peer("write_delimited", *schema, orders(1, 40)))
    lacking = orders(41, 40)
    for record in lacking[3::4]:
        del record["category_code"]
    ingest(weir, "2.pb", peer("write_delimited", *schema, lacking), status=1)

    recover(weir, "steps: [{default: {field: category_code, value: c0}, because: their default}]")
    assert peer("read_delimited", *schema, "".join(delivered_batches(weir))) == orders(1, 80)


def test_a_registry_that_is_down_delays_records_and_drops_none(weir, peer, registry):
    wire = Wire("AVRO", weir, peer, registry)
    configure(weir, wire.options, registry)
    batches = [wire.write("old", orders(first, 10)) for first in (1, 11, 21)]
    registry.down = True
    refused = weir.run("ingest", "orders", weir.write("1", bytes.fromhex(batches[0])), status=2)
    assert "registry" in refused.stderr
    assert weir.delivered("lines", "orders") == []

    registry.down = False
    ingest(weir, "2", batches[1])
    registry.down = True
    ingest(weir, "3", batches[2])
    assert weir.delivered("lines", "orders") == orders(1, 30)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"\x07\0\0\0\x01\x02", "magic byte is 0x07"),
        (b"\0\0\0\0\x63\x02", "the registry has no schema id 99"),
        (b"\0\0\0\0\x01\x02\x02", "under schema id 1 at `ts`: it is cut short"),
        (
            b"\0\0\0\0\x01\x02\x02\x02" + bytes(8) + b"\xfe\xff\xff\xff\xff\x7f",
            "at `category_code`: it is cut short",
        ),
    ],
)
def test_a_bad_message_is_set_aside_with_its_cause(weir, peer, registry, message, cause):
    wire = Wire("AVRO", weir, peer, registry)
    configure(weir, wire.options, registry)
    bad = (struct.pack(">I", len(message)) + message).hex()
    batch = wire.write("old", orders(1, 5)) + bad + wire.write("old", orders(6, 5))
    (finding,) = (
        one for one in ingest(weir, "1", batch, status=1)["findings"] if one["kind"] == "unreadable"
    )
    assert cause in finding["message"]

    weir.run("accept", weir.json("status")["incidents"][0]["id"], "--reason", "one bad message", "--once")
    assert wire.read(delivered_batches(weir)) == orders(1, 10)


def test_a_proto3_field_that_is_no_longer_set_is_found_by_its_zeros(weir, peer, registry):
    wire = Wire("PROTOBUF", weir, peer, registry)
    configure(weir, wire.options, registry, fields="[amount]")
    findings = []
    for day in range(5):
        records = orders(1 + 40 * day, 40)
        for record in records if day == 4 else []:
            del record["amount"]
        findings += ingest(weir, f"2025-10-0{day + 1}", wire.write("old", records), status=None)["findings"]
    assert ("went_zero", "amount") in [(one["kind"], one["field"]) for one in findings]
    assert any("zero" in one["message"] and "unset" in one["message"] for one in findings)
    assert weir.held() == ["loader"]


def test_records_that_the_expected_schema_cannot_hold_wait_rather_than_vanish(weir, peer):
    weir.write(
        "weir.yaml",
        """\
        feeds: {orders: {}}
        products:
          loader: {inputs: {orders: "*"}, added_fields: drop, sink: {directory: out/loader}}
        """,
    )
    ingest(weir, "1.avro", peer("write_container", OLD, orders(1, 40)))
    wider = OLD | {"fields": [*OLD["fields"], {"name": "note", "type": "string"}]}
    batch = peer("write_container", wider, [record | {"note": "gift"} for record in orders(41, 40)])
    weir.run("ingest", "orders", weir.write("2.avro", bytes.fromhex(batch)), status=None)
    assert weir.products()["loader"]["backlog"] == 40


def test_a_listed_field_that_the_expected_schema_lacks_is_not_dropped(weir, peer):
    configure(weir)
    ingest(weir, "1.avro", peer("write_container", OLD, orders(1, 40)))
    wider = avro("Order", **COMMON, category=avro("Category", code="string"), tax="double")
    taxed = [record | {"tax": 0.19} for record in moved(orders(41, 40))]
    ingest(weir, "2.avro", peer("write_container", wider, taxed), status=1)
    recover(weir)
    configure(weir, fields="[category_code, tax]")
    refused = weir.run("replay", "loader", "--from", "2.avro", status=2)
    assert "loader reads `tax`" in refused.stderr
    assert len(delivered_batches(weir)) == 2


def deliver_protobuf(weir, registry, text, indexes, references=()):
    """Lands a message whose field 1 is 5, framed as Confluent's Java serializer does."""
    schema = registry.add("orders-value", 'syntax = "proto3";' + text, "PROTOBUF", references)
    configure(weir, "{format: confluent, framing: none}", registry, fields="[id]")
    framed = bytes(2 * number for number in [len(indexes), *indexes])
    ingest(weir, "1", f"00{schema['id']:08x}{framed.hex()}0805")
    return weir.delivered("lines", "orders")


@pytest.mark.parametrize(
    ("labels", "index"),
    [
        ("map<string, string> labels = 1;", 0),
        (
            """repeated LabelsEntry labels = 1;
            message LabelsEntry { option map_entry = true; string key = 1; string value = 2; }""",
            1,
        ),
    ],
)
def test_message_indexes_count_a_map_entry_only_if_it_is_spelt_out(weir, registry, labels, index):
    text = f"""package shop; message Event {{ {labels}
        message Created {{ int32 id = 1; }} message Refunded {{ int32 refund_cents = 1; }} }}"""
    assert deliver_protobuf(weir, registry, text, [0, index]) == [{"id": 5}]


@pytest.mark.parametrize("imports", ["", 'import "confluent/meta.proto";'])
def test_custom_options_need_no_definition(weir, registry, imports):
    text = f"""{imports} option (confluent.file_meta).doc = "x";
        message Order {{ int32 id = 1 [(confluent.field_meta) = {{
          params: [{{key: "connect.type", value: "int16"}}], rules: [{{name: "a", expr: "b"}}]}}]; }}"""
    assert deliver_protobuf(weir, registry, text, [0]) == [{"id": 5}]


def test_a_schema_that_only_imports_another_publicly_stands_for_it(weir, registry):
    registry.add("order.proto", 'syntax = "proto3"; message Order { int32 id = 1; }', "PROTOBUF")
    references = [{"name": "order.proto", "subject": "order.proto", "version": 1}]
    assert deliver_protobuf(weir, registry, 'import public "order.proto";', [0], references) == [{"id": 5}]


@pytest.mark.parametrize("subject", [":.eu:orders-value", "orders-value"])
def test_an_id_is_looked_up_in_the_context_of_the_feeds_subject(weir, registry, subject):
    registry.contexts[":.eu:"] = eu = Registry()
    eu.close()
    for place, field in [(registry, "refund_cents"), (eu, "id")]:
        place.add("order.proto", f'syntax = "proto3"; message Order {{ int32 {field} = 1; }}', "PROTOBUF")
        references = [{"name": "order.proto", "subject": "order.proto", "version": 1}]
        place.add(
            "orders-value" if place is eu else "refunds-value",
            'syntax = "proto3"; import public "order.proto";',
            "PROTOBUF",
            references,
        )
    read = {"read": {"format": "confluent", "framing": "none"}}
    feeds = {"refunds": read, "orders": read | {"subject": subject}}
    sink = {"directory": "out/all", "format": "jsonl"}
    product = {"inputs": dict.fromkeys(feeds, "*"), "sink": sink}
    weir.write(
        "weir.yaml", json.dumps({"registry": registry.url, "feeds": feeds, "products": {"all": product}})
    )
    for feed in feeds:
        ingest(weir, "1", "0000000002000805", feed=feed)
    assert [weir.delivered("all", feed) for feed in feeds] == [[{"refund_cents": 5}], [{"id": 5}]]


def test_oauth_brings_a_token_and_another_when_that_is_refused(weir):
    schema = json.dumps({"schema": json.dumps(avro("Order", id="long"))}).encode()
    with Receiver() as cloud:

        def answer(path):
            if path == "/token":
                token = {"access_token": f"token-{len(cloud.accepted('/token'))}"}
                return 200, {}, json.dumps(token).encode()
            is_fresh = cloud.requests[-1].path == "/token"
            return (200, {}, schema) if is_fresh else 401

        cloud.answer = answer
        oauth = {
            "url": cloud.url + "/token",
            "client_id": "weir",
            "client_secret": "a:b",
            "scope": "read all",
        }
        headers = {"target-sr-cluster": "lsrc-1", "Confluent-Identity-Pool-Id": "pool-2"}
        config = {
            "registry": {"url": cloud.url, "oauth": oauth, "headers": headers},
            "feeds": {"orders": {"read": {"format": "confluent", "framing": "none"}}},
            "products": {
                "all": {"inputs": {"orders": "*"}, "sink": {"directory": "out/all", "format": "jsonl"}}
            },
        }
        weir.write("weir.yaml", json.dumps(config))
        with Server(weir):
            for number in (1, 2):
                ingest(weir, str(number), f"00{number:08x}0a")
    assert weir.delivered("all", "orders") == [{"id": 5}] * 2
    login = cloud.accepted("/token")[0]
    assert login.body == b"grant_type=client_credentials&scope=read%20all"
    assert login.headers["Authorization"] == "Basic d2VpcjphJTNBYg=="
    (asked,) = cloud.accepted("/schemas/ids/2")
    assert {name: asked.headers[name] for name in [*headers, "Authorization"]} == headers | {
        "Authorization": "Bearer token-1"
    }
