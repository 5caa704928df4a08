"""What Weir leaves in the stand-in for DataHub."""

import contextlib
import sqlite3

import pytest
from harness import FAR_YEAR

from lineage import shop
from lineage.shop import ORDERS, TABLES

TAG = "urn:li:tag:weir-incident"


@pytest.fixture(autouse=True)
def _write_back(weir, hub):
    shop.configure(weir, shop.through_datahub(hub, write_back=True))


def stages(hub):
    steps = [status["message"].partition(".")[0] for status in hub.history]
    return [step for before, step in zip([None, *steps], steps, strict=False) if step != before]


def test_one_incident_is_carried_through_every_state_and_keeps_what_people_set(weir, hub):
    incident = shop.break_feed(weir)
    (written,) = hub.incidents.values()
    written["priority"] = "CRITICAL"
    written["assigneeUrns"].append("urn:li:corpuser:zoe")
    proof = shop.prove_repair(weir, incident)
    shop.approve(weir, incident, proof, "--no-replay")
    weir.run("resume", incident)
    weir.run("repair", "rollback", proof["sha256"], "--reason", "wrong", status=None)
    assert stages(hub) == [
        "Contained",
        "Awaiting approval",
        "Approved and replaying",
        "Resolved and verified",
        "Reopened and contained",
    ]
    assert len(hub.incidents) == 1 and written["status"]["state"] == "ACTIVE"
    assert written["priority"] == "CRITICAL" and "urn:li:corpuser:zoe" in written["assigneeUrns"]


def test_a_lost_reply_and_a_lagging_index_raise_no_second_incident(weir, hub):
    hub.drop_replies = hub.index_lags = True
    incident = shop.break_feed(weir)
    weir.run("accept", incident, "--reason", "planned")
    assert "did not confirm" in weir.json("reconcile", status=1)["write_back"][0]["problem"]
    hub.indexed.update(hub.incidents)
    (row,) = weir.json("reconcile")["write_back"]
    (written,) = hub.incidents.values()
    assert (row["urn"], row["written"]) == (written["urn"], True)
    assert (written["status"]["state"], written["status"]["stage"]) == ("RESOLVED", "NO_ACTION_REQUIRED")


def test_an_incident_that_surfaces_after_weir_gave_up_on_it_is_closed_as_a_duplicate(weir, hub):
    hub.drop_replies = hub.index_lags = True
    incident = shop.break_feed(weir)
    (path,) = weir.folder.glob(".weir/*.db")
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE catalog_incidents SET raised_at = raised_at - 600000")
    hub.drop_replies = False
    weir.run("reconcile")
    hub.indexed.update(hub.incidents)
    shop.prove_repair(weir, incident)
    lost, kept = hub.incidents.values()
    assert lost["status"] == {"state": "RESOLVED", "message": f"A duplicate of {kept['urn']}"}
    assert kept["status"]["state"] == "ACTIVE"


def test_the_type_follows_the_finding(weir, hub):
    feed = {"every": "1d", "severity": [{"kind": "stale", "severity": "breaking"}]}
    shop.configure(weir, shop.through_datahub(hub, write_back=True), feeds={"orders": feed})
    shop.ingest(weir, 1)
    weir.run("incident", "contain", "orders", "sku", "--reason", "odd codes", status=None)
    weir.run("accept", "1", "--reason", "fine")
    weir.run("check", "--now", f"{FAR_YEAR}-01-01", status=None)
    assert [written["incidentType"] for written in hub.incidents.values()] == ["FIELD", "FRESHNESS"]


def test_a_refusal_is_shown_and_does_not_select_compatibility_mode(weir, hub):
    hub.forbidden = True
    incident = shop.break_feed(weir)
    for _ in range(2):
        assert "Unauthorized" in weir.run("reconcile", status=1).stdout
    assert "DataHub is behind" in shop.incident_text(weir, incident)
    hub.forbidden = False
    assert weir.json("reconcile")["write_back"][0]["mode"] == "incident"
    assert len(hub.incidents) == 1 and not hub.tags


def test_a_server_without_update_gets_the_evidence_in_the_status(weir, hub):
    hub.level = "status"
    incident = shop.break_feed(weir)
    proof = shop.prove_repair(weir, incident)
    shop.approve(weir, incident, proof)
    (written,) = hub.incidents.values()
    assert written["status"]["state"] == "RESOLVED" and proof["sha256"] in written["status"]["message"]


def test_compatibility_mode_never_overwrites_what_people_wrote(weir, hub):
    hub.level, hub.drop_replies = "none", True
    feed = hub.assets[ORDERS]
    feed.description = "Orders, from the shop."
    incident = shop.break_feed(weir)
    assert feed.edited.startswith("Orders, from the shop.\n\n**Weir, in compatibility mode")
    assert [urn for urn, asset in hub.assets.items() if TAG in asset.tags] == [
        ORDERS,
        TABLES["category_sales"],
    ]
    assert "compatibility mode" in weir.run("outside").stdout

    feed.edited += "\n\nAsk Olga first."
    proof = shop.prove_repair(weir, incident)
    assert feed.edited.count("**Weir") == 1 and "Awaiting approval" in feed.edited
    feed.edited = feed.edited.replace("Findings:", "Findings (Raj agrees):")
    shop.approve(weir, incident, proof)
    for text in ("Orders, from the shop.", "Ask Olga first.", "Raj agrees", "Resolved and verified"):
        assert text in feed.edited
    assert not hub.incidents and not any(asset.tags for asset in hub.assets.values())


@pytest.mark.parametrize("level", ["full", "status", "none"])
def test_the_catalog_gets_shapes_in_place_of_values(weir, hub, level):
    hub.level = level
    shop.ingest(weir, 1)
    shop.ingest(weir, 2)
    shop.ingest(weir, 3, [row | {"amount": "mara7@example.com"} for row in shop.orders(3)], status=1)
    assert "mara7@example.com" in shop.incident_text(weir, "1")
    weir.write("fix.yaml", "steps: [cast: {field: amount, to: number}]")
    weir.run("repair", "test", "1", "fix.yaml", status=1)
    written = repr([hub.incidents, hub.history, hub.assets[ORDERS].edited])
    assert "[like aaaa9@aaaaaaa.aaa]" in written and "shadow_failed" in written
    assert "mara" not in written


def test_a_held_model_does_not_keep_the_incident_from_the_other_assets(weir, hub):
    lineage = shop.through_datahub(hub, write_back=True)
    model = "urn:li:mlModel:(urn:li:dataPlatform:mlflow,churn,PROD)"
    lineage["products"]["stock"] = hub.add(model, reads={ORDERS: {}})
    del hub.assets[TABLES["stock"]]
    shop.configure(weir, lineage)
    shop.break_feed(weir)
    assert weir.held() == ["category_sales", "stock"]
    (written,) = hub.incidents.values()
    assert written["resourceUrns"] == [ORDERS, TABLES["category_sales"]]
    assert "stock is held" in written["description"]


def test_an_asset_that_datahub_refuses_leaves_the_incident_on_the_feed_alone(weir, hub):
    hub.protected = {TABLES["category_sales"]}
    shop.configure(weir, shop.through_datahub(hub, write_back=True))
    incident = shop.break_feed(weir)
    weir.run("accept", incident, "--reason", "planned")
    (written,) = hub.incidents.values()
    assert (written["resourceUrns"], written["status"]["state"]) == ([ORDERS], "RESOLVED")
