"""Apicurio's registry, through its Confluent interface. Confluent's own serializers write the messages."""

import json
import tarfile
from pathlib import Path

import pytest
from clients import unique
from peers import call_json
from servers import Server
from servers.server import HOST, answers, script

PEER = ("../program/formats/peers.py", "record")
PROTO = """syntax = "proto3"; package shop; import "google/protobuf/timestamp.proto";
message Event {
  map<string, string> labels = 1;
  message Created { int32 id = 1; string category = 2; google.protobuf.Timestamp at = 3; }
  message Refunded { int32 refund_cents = 1; }
}"""


class Apicurio(Server):
    NAME = "apicurio"

    @property
    def url(self):
        return f"http://{HOST}:{self.port}/apis/ccompat/v7"

    def prepare(self):
        pom = Path(__file__).parents[2] / "scripts/maven/apicurio.xml"
        with tarfile.open(next(Path(script("maven-jars", pom)).glob("*.tar.gz"))) as archive:
            archive.extractall(self.folder)
        listen = [f"-Dquarkus.http.host={HOST}", f"-Dquarkus.http.port={self.port}"]
        return ["java", "-XX:TieredStopAtLevel=1", *listen, "-jar", next(self.folder.glob("*-runner.jar"))]

    def is_ready(self):
        return answers(f"{self.url}/subjects")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Apicurio(tmp_path_factory.mktemp("registry")) as made:
        yield made.start()


@pytest.fixture
def registry(weir, server):
    product = {"inputs": {"orders": ["category"]}, "sink": {"directory": "out/sales", "format": "jsonl"}}
    feed = {"read": {"format": "confluent", "framing": "length"}, "subject": "orders-value"}
    weir.write(
        "weir.yaml",
        json.dumps({"registry": server.url, "feeds": {"orders": feed}, "products": {"sales": product}}),
    )
    yield server.url
    if "orders-value" in call_json("GET", f"{server.url}/subjects"):
        for query in ("", "?permanent=true"):
            call_json("DELETE", f"{server.url}/subjects/orders-value{query}")


def ingest(weir, name, batch, status=0):
    return weir.json("ingest", "orders", weir.write(name, bytes.fromhex(batch)), status=status)


def order(**fields):
    described = [{"name": name, "type": kind} for name, kind in {"id": "long", **fields}.items()]
    return {"type": "record", "name": "Order", "fields": described}


def orders(category, first):
    return [{"id": n, category: ["books", "toys", "garden"][n % 3]} for n in range(first, first + 60)]


@pytest.mark.parametrize("language", ["AVRO", "JSON"])
def test_a_renamed_field_is_held_and_repaired(weir, peer, registry, language):
    def batch(name, first):
        as_json = {"title": "Order", "type": "object", "properties": {name: {"type": "string"}}}
        return peer(
            "write_confluent",
            registry,
            language,
            order(**{name: "string"}) if language == "AVRO" else as_json,
            orders(name, first),
        )

    ingest(weir, "1", batch("category", 0))
    ingest(weir, "2", batch("shelf", 60), status=1)
    weir.run("repair", "draft", "1", "-o", "repair.yaml")
    shadow = weir.json("repair", "test", "1", "repair.yaml")
    weir.run("approve", "1", "--sha256", shadow["sha256"], "--budget", shadow["backlog"])
    assert weir.delivered("sales", "orders") == orders("category", 0) + orders("category", 60)


def test_a_reference_is_followed(weir, peer, registry):
    subject = unique("shop/category")
    category = {"type": "record", "name": "Category", "fields": [{"name": "code", "type": "string"}]}
    call_json(
        "POST",
        f"{registry}/subjects/{subject.replace('/', '%2F')}/versions",
        {"schema": json.dumps(category)},
    )
    records = [{"id": 1, "category": {"code": "toys"}}]
    references = [{"name": "Category", "subject": subject, "version": 1}]
    ingest(
        weir, "1", peer("write_confluent", registry, "AVRO", order(category="Category"), records, references)
    )
    assert weir.delivered("sales", "orders") == records


def test_a_nested_protobuf_message_after_a_map_keeps_its_own_names(weir, peer, registry):
    proto = weir.folder / weir.write("event.proto", PROTO)
    records = [{"id": 5, "category": "toys"}]
    ingest(
        weir, "1", peer("write_confluent", registry, "PROTOBUF", [str(proto), "shop.Event.Created"], records)
    )
    assert [{key: one[key] for key in records[0]} for one in weir.delivered("sales", "orders")] == records


def test_an_unknown_id_is_set_aside_and_does_not_stall_the_feed(weir, registry):
    ingest(weir, "1", "00000006" + "000000270f00", status=1)
    assert "the registry has no schema id 9999" in weir.run("aside", "orders").stdout


def test_compat_takes_the_subjects_schemas_and_level_and_agrees_with_the_registry(weir, registry):
    call_json(
        "POST", f"{registry}/subjects/orders-value/versions", {"schema": json.dumps(order(category="string"))}
    )
    assert weir.json(
        "compat", weir.write("new.avsc", json.dumps(order())), "--subject", "orders-value", status=None
    )["mode"]
    call_json("PUT", f"{registry}/config/orders-value", {"compatibility": "FORWARD"})
    verdicts = []
    for new in (order(), order(category="string", note="string")):
        theirs = call_json(
            "POST",
            f"{registry}/compatibility/subjects/orders-value/versions/latest",
            {"schema": json.dumps(new)},
        )
        ours = weir.json(
            "compat", weir.write("new.avsc", json.dumps(new)), "--subject", "orders-value", status=None
        )
        verdicts.append((ours["mode"], ours["compatible"], theirs["is_compatible"]))
    assert verdicts == [("FORWARD", False, False), ("FORWARD", True, True)]
    assert "has no subject typo" in weir.run("compat", "new.avsc", "--subject", "typo", status=2).stderr
