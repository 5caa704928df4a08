"""The state folders and backups of released programs."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from harness import Weir
from peers import Receiver
from released import Released, each_release
from serving import Server, lines

pytestmark = each_release


@pytest.fixture
def weir(tmp_path):
    """Always on SQLite."""
    return Weir(tmp_path)


@pytest.fixture
def state(weir, release):
    with Receiver() as hook:
        yield Released(weir, release, "sqlite", hook)


def restore(weir):
    shutil.rmtree(weir.folder / ".weir")
    weir.run("restore", "backup", "--with-erased", "--with-tokens")


def stored(weir, statement):
    with closing(sqlite3.connect(weir.folder / ".weir/control.db", isolation_level=None)) as database:
        return database.execute(statement).fetchall()


@pytest.mark.parametrize("restored", [False, True])
def test_it_opens_whole_and_its_incidents_can_be_finished(weir, state, restored):
    if restored:
        restore(weir)
    state.check_that_it_is_whole()
    state.finish_incidents()
    state.send_next_batches()
    state.check_deliveries()


def test_it_has_the_tables_of_a_new_state_and_is_migrated_once(weir, state, tmp_path_factory):
    new = Weir(tmp_path_factory.mktemp("new"))
    new.write("weir.yaml", "feeds: {orders: {}}")
    new.run("check")
    weir.run("status")
    tables = "SELECT name, replace(replace(sql, ' ', ''), char(10), '') FROM sqlite_master ORDER BY name"
    assert stored(weir, tables) == stored(new, tables)
    migrated = (weir.folder / ".weir/control.db").read_bytes()
    weir.run("status")
    assert (weir.folder / ".weir/control.db").read_bytes() == migrated


def test_alerts_that_waited_are_sent_once(weir, state):
    waiting = [id for (id,) in stored(weir, "SELECT id FROM alert_outbox ORDER BY position")]
    assert waiting
    for _ in range(2):
        weir.run("check", status=None)
    sent = [request.headers["Webhook-Id"] for request in state.hook.accepted("/alerts")]
    assert sorted(id for id in sent if id in waiting) == sorted(waiting)


def test_its_stream_goes_on_under_the_same_tokens_and_keys(weir, state):
    clicks, token = state.originals["clicks"], state.expected["token"]
    with Server(weir) as server:
        revoked = state.expected["revoked_token"]
        assert server.request("POST", "/v1/feeds/clicks/records", lines(clicks[:1]), revoked).status == 401
        server.push("clicks", clicks[:60], key="push-1", token=token)
    page = weir.json("pull", "clicks", "--limit", "35")
    assert [record for batch in page["batches"] for record in batch["records"]] == clicks[25:60]
    assert weir.products()["clicks"]["backlog"] == len(clicks)

    with Server(weir) as server:
        server.push("clicks", [click | {"page": None} for click in clicks[:60]], token=token)
    weir.run("check", status=None)
    assert "clicks" in weir.held()


def test_a_replay_uses_its_repairs_and_what_its_program_made(weir, state):
    for product in ("orders", "customers"):
        weir.run("replay", product, "--from", "start")
        assert weir.delivered(product, product) == state.originals[product] * 2


def test_a_repair_that_it_approved_is_checked_on_later_batches(weir, state):
    state.finish_incidents()
    both = [record | {"pieces": record["count"] + 1} for record in state.originals["returns"][-40:]]
    findings = weir.json("ingest", "returns", weir.write("both.jsonl", both), status=1)["findings"]
    assert any("overwrites 40 good values of `count`" in finding["message"] for finding in findings)
    assert weir.held() == ["returns"]


def test_an_erasure_reaches_what_was_migrated(weir, state):
    def holders():
        files = [path for path in (weir.folder / ".weir").rglob("*") if path.is_file()]
        return {path.name for path in files if b"Leave at the door" in path.read_bytes()}

    assert "control.db" in holders()
    receipt = weir.json("erase", "orders", "--where", "note = 'Leave at the door'", "--reason", "asked for")
    assert "baseline" not in [place["kind"] for place in receipt["unreached"]]
    assert holders() == set()


def test_damage_from_before_the_migration_stops_only_its_own_feed(weir, state):
    tables = {name for (name,) in stored(weir, "SELECT name FROM sqlite_master")}
    baselines = "baselines" if "baselines" in tables else "feed_baselines"
    stored(weir, f"UPDATE {baselines} SET saved = substr(saved, 1, 100) WHERE feed = 'parts'")
    assert "baseline is damaged" in weir.run("feed", "show", "parts", status=2).stderr
    state.finish_incidents()
    weir.run("learn", "parts", "--reset", weir.write("parts.jsonl", state.originals["parts"]))
    assert weir.json("feed", "show", "parts")["baseline"]["batches"] == 1
