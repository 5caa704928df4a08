import json
import subprocess

import jsonschema
import pytest
import served_shop as shop
from harness import python_env
from manifests import write_manifest
from serving import Server, lines, make_token


class DocumentedClient:
    """Builds each request from the OpenAPI document alone, and holds each reply to it."""

    def __init__(self, server, token):
        self.server, self.token = server, token
        self.document = server.call("GET", "/openapi.json")
        self.operations = {
            described["operationId"]: (method.upper(), path, described)
            for path, methods in self.document["paths"].items()
            for method, described in methods.items()
        }
        self.succeeded = set()

    def validate(self, value, content):
        jsonschema.validate(
            value, content["application/json"]["schema"] | {"components": self.document["components"]}
        )

    def __call__(self, operation, raw=None, status=200, **arguments):
        method, path, described = self.operations[operation]
        query, headers = [], {}
        for parameter in described.get("parameters", []):
            name = parameter["name"]
            if (value := arguments.pop(name.replace("-", "_"), None)) is None:
                continue
            jsonschema.validate(value, parameter["schema"])
            path = path.replace(f"{{{name}}}", str(value))
            query += [f"{name}={str(value).lower()}"] if parameter["in"] == "query" else []
            headers |= {name: value} if parameter["in"] == "header" else {}
        if arguments:
            self.validate(arguments, described["requestBody"]["content"])
        reply = self.server.request(
            method, f"{path}?{'&'.join(query)}", raw or arguments or None, self.token, headers
        )
        assert reply.status == status, f"{operation}: {reply.body}"
        self.validate(reply.json, described["responses"]["200" if status == 200 else "default"]["content"])
        self.server.weir.replies.check(operation if status == 200 else "error", reply.json)
        if status == 200:
            self.succeeded.add(operation)
        return reply.json

    def promises_keys(self, operation):
        content = self.operations[operation][2]["responses"]["200"]["content"]
        schema = content.get("application/json", {"schema": {}})["schema"]
        return bool(schema.get("required") or schema.get("$ref") or schema.get("anyOf"))


def test_the_document_is_valid_openapi(weir):
    shop.configure(weir)
    with Server(weir) as server:
        weir.write("openapi.json", server.request("GET", "/openapi.json").body)
    validator = python_env("openapi") / "openapi-spec-validator"
    subprocess.run([validator, "openapi.json"], cwd=weir.folder, check=True)


CONTRACT = """
apiVersion: v3.1.0
schema:
  - name: notes
    properties:
      - {name: id, logicalType: integer, physicalType: int}
      - {name: old, logicalType: string}
"""
RUN_EVENT = {
    "eventType": "COMPLETE",
    "eventTime": "2026-01-05T00:00:00Z",
    "run": {"runId": "0176a8c2-fe01-7439-87e6-56a1a1b4029f"},
    "job": {"namespace": "etl", "name": "load"},
    "inputs": [{"namespace": "db", "name": "a"}],
    "outputs": [{"namespace": "db", "name": "b"}],
}


def avro_record(field):
    return json.dumps({"type": "record", "name": "Note", "fields": [{"name": field, "type": "string"}]})


def call_those_outside_incidents(call):
    call("ingest", lines([{"id": 1, "old": "x"}]), feed="notes", name="1.jsonl")
    call("ack", product="reader", ack=call("pull", product="reader")["ack"])
    resend = lines([{"id": 2, "old": "y"}])
    assert call("ingest", resend, feed="notes", name="2.jsonl", replaces="1.jsonl")["shadow"]
    assert call("compat", old=[avro_record("old")], new=avro_record("new"), feed="notes")["changes"]
    assert call("compat.users", feed="notes", field="old")["products"]
    assert call("deprecated")["deprecated"]
    for name in ("contract.show", "contract.export", "feed.map", "feed.history"):
        call(name, feed="notes")
    for name in ("feed.history", "impact"):
        call(name, feed="orders", field="amount")
    call("snooze", feed="notes", field="old", reason="going away", **{"for": "1d"})
    call("unsnooze", feed="notes", field="old")
    expected = call("expect", feed="notes", text="steps: [{move: {from: new, to: old}}]", reason="announced")
    call("expectation.approve", id=expected["id"], sha256=expected["sha256"], budget=10)
    call("expectation.show", id=expected["id"])
    call("expectation.withdraw", id=expected["id"], reason="called off")
    call("mark", id=call("incident.show", id="1")["findings"][0]["id"], **{"as": "useful"})
    for name in ("snoozes", "expectation.list", "review"):
        call(name)
    call("lineage.event", json.dumps(RUN_EVENT).encode())
    assert call("lineage.batch", json.dumps([RUN_EVENT, {}]).encode())["failed_events"]
    call("lineage.forget", job="job:etl/load")
    for name in ("compat.feeds", "lineage.refresh", "lineage.confirm", "outside", "reconcile", "groups"):
        call(name)
    assert (call("dbt.exclude")["models"], call("dbt.rebuild")["select"]) == ([], [])


def test_every_operation_that_promises_keys_keeps_the_promise(weir):
    shop.configure(weir, "  reader: {inputs: {notes: [id, old]}, sink: {pull: true}}")
    config = (weir.folder / "weir.yaml").read_text()
    weir.write(
        "weir.yaml",
        config.replace("feeds:\n", "feeds:\n  notes: {contract: notes.yaml, deprecated: [old]}\n")
        + "\nlineage: {dbt: {manifest: target/manifest.json, models: all}, "
        + "feeds: {notes: 'dbt:source.shop.raw.notes'}}",
    )
    write_manifest(weir, {"ids": "select id from {notes}"}, sources={"notes": "raw.notes"})
    weir.write("notes.yaml", CONTRACT)
    shop.learn(weir)
    with Server(weir) as server:
        call = DocumentedClient(server, make_token(weir, "ana", "approve", "ingest"))
        changed = lines([shop.order(n, moved=True) for n in range(3)])
        assert sorted(call("ingest", changed, feed="orders", name="a.jsonl")["held"]) == shop.HELD
        for name in ("status", "health", "ready", "whoami", "reload", "check", "findings", "audit"):
            call(name)
        assert call("incident.list", open=True, limit=5)["incidents"]
        assert not call("gate", product="margins")["open"]
        call("gate", product="nothing", status=404)
        for name in ("feed.show", "feed.aside"):
            call(name, feed="orders")
        for name in ("incident.show", "incident.samples", "incident.escaped", "incident.export"):
            call(name, id="1")
        shadow = call("repair.test", id="1", text=call("repair.draft", id="1")["text"])
        call("incident.request_approval", id="1")
        call("incident.ack", id="1")
        call("approve", id="1", sha256=shadow["sha256"], budget=8, status=409)
        call("approve", id="1", sha256=shadow["sha256"], budget=9, no_replay=True)
        assert call("resume", id="1")["replayed"] == 9
        repair = call("repair.list")["repairs"][0]["id"]
        call("repair.show", repair=repair)
        call("replay", product="margins", **{"from": "start"})
        call("erase", feed="orders", where="id = 'o000001'")
        call("repair.retire", repair=repair)
        call("repair.rollback", repair=repair, reason="wrong")
        call("accept", id="1", reason="fine", once=True)
        assert call("incident.dismiss", id="1", reason="reloaded")["dismissed"]
        call("incident.contain", feed="customers", reason="a doubt")
        call("push", lines([shop.customer(1)]), feed="customers", idempotency_key="k")
        call_those_outside_incidents(call)
        weir.replies.check("doctor", weir.json("doctor", status=1))
        call.succeeded.add("doctor")

        for name, command in {
            "learn": "learn orders history/orders",
            "token.create": "token create bo --role read",
            "token.list": "token list",
            "token.revoke": "token revoke bo",
        }.items():
            call.validate(
                weir.json(*command.split()), call.operations[name][2]["responses"]["200"]["content"]
            )
            call.succeeded.add(name)
        needs_kafka = {"skip_gap"}
        assert {name for name in call.operations if call.promises_keys(name)} == call.succeeded | needs_kafka


def test_a_key_too_many_or_too_few_fails_its_reply(weir):
    shop.configure(weir)
    status = weir.json("status")
    product = status["products"][0]
    for wrong in (product | {"extra": 1}, {key: value for key, value in product.items() if key != "owner"}):
        with pytest.raises(AssertionError, match=r"differs from replies.ts at \$.products\[0\]"):
            weir.replies.check("status", status | {"products": [wrong]})


def test_every_documented_route_exists_and_refuses_unknown_arguments(weir):
    shop.configure(weir)
    with Server(weir) as server:
        token = make_token(weir, "ana", "approve", "ingest")
        for method, path, described in DocumentedClient(server, token).operations.values():
            if "parameters" in described and described["x-weir-role"] != "local":
                reply = server.request(
                    method, path.replace("{", "").replace("}", "") + "?typo=1", token=token
                )
                assert reply.status == 400, (path, reply.body)
        assert server.request("GET", "/v1/nothing", token=token).status == 404
        for body in (b"{", b"[]", b'{"now":' + b"[" * 100000, b'{"now": 5}'):
            assert server.request("POST", "/v1/check", body, token).status == 400


def test_status_over_http_is_weir_status_and_promtool_accepts_the_metrics(weir):
    shop.configure(weir)
    shop.learn(weir)
    shop.ingest_change(weir)
    direct = weir.json("status")
    with Server(weir) as server:
        assert server.call("GET", "/v1/status") == weir.json("status") == direct
        metrics = server.request("GET", "/metrics").body
    subprocess.run(["promtool", "check", "metrics"], input=metrics, check=True)
    assert {
        'weir_product_held{product="margins"} 1',
        'weir_product_held{product="totals"} 0',
        'weir_product_backlog_records{product="margins"} 3',
        'weir_product_delivered_records_total{product="totals",feed="orders"} 3',
        'weir_incidents{state="contained"} 1',
        'weir_http_requests_total{operation="status",code="200"} 2',
    } <= set(metrics.decode().splitlines())
