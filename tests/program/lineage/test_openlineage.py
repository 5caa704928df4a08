"""Lineage from the real OpenLineage Python client."""

import json
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import jsonschema
import yaml
from harness import python_env, shared
from peers import eventually
from serving import Server, make_token

from lineage import shop

PRODUCTS = [*shop.TABLES, "book_revenue"]
BINDINGS = {
    "feeds": {"orders": "kafka://broker:9092/orders"},
    "products": {name: f"snowflake://shop/{name}" for name in PRODUCTS},
}


def test_events_give_the_same_verdicts_and_a_filter_holds(weir):
    shop.configure(weir, BINDINGS, {"book_revenue": {}})
    shop.break_feed(weir)
    assert weir.held() == sorted(PRODUCTS)
    with Server(weir) as server:
        script = Path(__file__).with_name("emit_openlineage.py")
        subprocess.run([python_env("agents") / "python", script, server.url], check=True)
        eventually(lambda: weir.held() == ["book_revenue", "category_sales"])
        eventually(lambda: len(weir.delivered("revenue", "orders")) == 120)
    assert shop.verdicts(weir) == shop.REFERENCE_VERDICTS | {"book_revenue": "affected"}
    filtering = weir.json("impact", "orders", "category_code")["products"][0]
    assert filtering["path"][-1]["filter_or_join"] and filtering["owners"] == ["book_revenue@example.com"]

    weir.run("lineage", "forget", "job:etl/stock")
    assert shop.verdicts(weir)["stock"] == "incomplete"


def test_a_batch_keeps_its_good_events_and_names_the_bad(weir):
    specification = yaml.safe_load(shared("specs/openlineage/OpenLineage.yml").read_text())
    event = json.loads(shared("specs/openlineage/examples/example_full_event.json").read_text())
    shop.configure(weir)
    with Server(weir) as server:
        headers = {"Content-Type": "application/json"}
        reply = server.call(
            "POST", "/api/v1/lineage/batch", json.dumps([event, {}]).encode(), headers=headers
        )
        assert server.request("POST", "/api/v1/lineage", {"job": 1}).status == 400
    answers = specification["paths"]["/lineage/batch"]["post"]["responses"]
    jsonschema.validate(reply, answers["200"]["content"]["application/json"]["schema"])
    assert (reply["status"], reply["summary"]["successful"]) == ("partial_success", 1)
    assert reply["failed_events"][0]["index"] == 1
    weir.run("lineage", "forget", "job:{namespace}/{name}".format(**event["job"]))


def test_lineage_from_a_token_that_may_only_ingest_clears_no_hold_by_itself(weir):
    shop.configure(weir, BINDINGS | {"products": {"revenue": "snowflake://shop/revenue"}})
    shop.break_feed(weir)
    source = {"namespace": "kafka://broker:9092", "name": "orders"}
    facet = {"_producer": "https://example.com", "_schemaURL": "https://example.com"}
    used = {"total": {"inputFields": [source | {"field": "amount", "transformations": [{"type": "DIRECT"}]}]}}
    output = {"namespace": "snowflake://shop", "name": "revenue"}
    event = {
        "eventType": "COMPLETE",
        "eventTime": datetime.now(UTC).isoformat(),
        "run": {"runId": "0176a8c2-fe01-7439-87e6-56a1a1b4029f"},
        "job": {"namespace": "etl", "name": "revenue"},
        "inputs": [source | {"facets": {"schema": facet | {"fields": [{"name": c} for c in shop.COLUMNS]}}}],
        "outputs": [output | {"facets": {"columnLineage": facet | {"fields": used, "dataset": []}}}],
    }
    token = make_token(weir, "producer", "ingest")
    with Server(weir) as server:
        server.call("POST", "/api/v1/lineage", event, token=token)
    assert shop.verdicts(weir)["revenue"] == "unaffected"
    assert "revenue" in weir.json("lineage", "refresh")["held"]
    assert "would clear revenue" in shop.incident_text(weir, "1")
    assert weir.json("lineage", "confirm")["cleared"] == ["revenue"]
