"""The promises of docs/architecture.md, on both logs and both stores. PostgreSQL has two workers."""

import pytest
from installation import Installation
from peers import Receiver, eventually
from reference import MOVE_BACK, moved
from serving import lines


@pytest.fixture(params=["embedded-sqlite", "embedded-postgres", "kafka-sqlite", "kafka-postgres"])
def site(request, tmp_path):
    log, store = request.param.split("-")
    kafka = request.getfixturevalue("kafka") if log == "kafka" else None
    postgres = request.getfixturevalue("database").url if store == "postgres" else None
    with Installation(tmp_path, kafka, postgres, workers=2 if postgres else 1) as made:
        yield made


def with_incident(site):
    """Three good orders, then three with `category_code` moved. Returns the good ones."""
    site.start().send()
    good = site.await_all("categories")
    site.send(moved)
    site.await_all("revenue")
    return good


def baseline_fields(site):
    return {
        field["path"]: field["types"]
        for field in site.weir.json("feed", "show", "orders")["baseline"]["fields"]
    }


def test_what_was_acknowledged_arrives_once_and_in_order_across_kills(site):
    site.start()
    for round_number in range(3):
        records = site.fresh()
        site.servers[0].push("orders", records, key=f"key-{round_number}")
        site.send()
        for server in site.servers:
            server.kill()
        for server in site.servers:
            server.start()
        assert site.servers[0].push("orders", records, key=f"key-{round_number}")["repeated"]
    site.send()
    assert site.await_all("categories") == site.await_all("revenue") == site.orders


def test_a_change_holds_only_its_readers_teaches_nothing_and_is_told_once(site):
    with Receiver() as alerts:
        site.config["alerts"] = [{"webhook": f"{alerts.url}/alerts"}]
        good = with_incident(site)
        for _ in range(3):
            site.send(moved)
        assert site.await_all("revenue") == good + [moved(record) for record in site.orders[3:]]
        assert site.got("categories") == good
        assert all(site.held(worker) == ["categories"] for worker in range(len(site.servers)))
        assert "category.code" not in baseline_fields(site)
        eventually(lambda: alerts.bodies("/alerts"))

        site.approve(site.shadow())
        eventually(lambda: alerts.bodies("/alerts")[-1]["event"] == "resolved")
        events = [body["event"] for body in alerts.bodies("/alerts")]
        assert (events.count("opened"), events.count("resolved")) == (1, 1)


def test_shadow_moves_nothing_and_only_an_approval_of_those_bytes_releases(site):
    good = with_incident(site)
    before = site.products()["categories"]["checkpoints"], baseline_fields(site)
    report = site.shadow()
    assert (report["passed"], report["backlog"]) == (True, 3)
    site.approve(report, status=1, backlog=2)
    site.approve(report, status=1, sha256="0" * 64)
    site.config["products"]["categories"]["inputs"]["orders"] = ["amount"]
    site.save()
    for weir in site.weirs:
        weir.run("reload")
    assert (site.products()["categories"]["checkpoints"], baseline_fields(site)) == before
    assert (site.held(), site.got("categories")) == (["categories"], good)

    site.approve(site.shadow())
    site.await_state("resolved")
    site.send(moved)
    assert site.await_all("categories") == site.orders

    site.weir.run("replay", "categories", "--from", "start")
    eventually(lambda: site.got("categories") == site.orders * 2)


def test_an_approval_given_beforehand_releases_and_tells_nobody(site):
    with Receiver() as alerts:
        site.config["alerts"] = [{"webhook": f"{alerts.url}/alerts"}]
        site.start().send()
        site.await_all("categories")
        expected = site.weir.json(
            "expect", "orders", site.weir.write("next.yaml", MOVE_BACK), "--reason", "told"
        )
        site.weir.run("expectation", "approve", "1", "--sha256", expected["sha256"], "--budget", 100)
        for _ in range(2):
            site.send(moved)
        assert site.await_all("categories") == site.orders
        site.await_state("resolved")

        site.weir.run("incident", "contain", "orders", "--reason", "to see the alerts catch up")
        eventually(lambda: alerts.bodies("/alerts"))
        assert {body["incident"] for body in alerts.bodies("/alerts")} == {"2"}


def test_a_hold_stops_every_input_and_unknown_lineage_is_held_too(site):
    site.add_feed("customers")
    site.config["products"]["categories"]["inputs"]["customers"] = ["id"]
    site.add_product("undeclared", fields=None)
    site.config["products"]["revenue"]["inputs"]["customers"] = ["id"]
    good = with_incident(site)
    site.servers[0].push("customers", [{"id": 1}])
    eventually(lambda: site.home.delivered("revenue", "customers"))
    assert site.held() == ["categories", "undeclared"]
    assert (site.got("undeclared"), site.home.delivered("categories", "customers")) == (good, [])

    site.weir.run("accept", "1", "--once", "--reason", "a test by the producer")
    eventually(lambda: site.home.delivered("categories", "customers") == [{"id": 1}])
    assert site.got("categories") == site.got("revenue")


def test_absent_null_empty_and_zero_stay_apart_and_numbers_keep_their_digits(site):
    site.start()
    notes = [b"", b', "note": null', b', "note": ""', b', "note": 0', b', "note": 12345678901234567890.50']
    sent = b"".join(
        lines([one])[:-2] + note + b"}\n" for one, note in zip(site.fresh(count=5), notes, strict=True)
    )
    site.servers[0].call(
        "POST", "/v1/feeds/orders/records", sent, headers={"Content-Type": "application/x-ndjson"}
    )
    site.await_all("revenue")
    assert (
        b"".join(path.read_bytes() for path in sorted((site.home.folder / "out/revenue/orders").iterdir()))
        == sent
    )
