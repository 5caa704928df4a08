"""A hold starts at the record where a stream's change does, also in the middle of a request."""

import pytest
import yaml
from serving import Server

SOUND = 407  # Records before the change. The request that has it begins with record 400.


def event(n):
    return {"id": f"event-{n}", "ts": 1767225600 + n, "kind": "abc"[n % 3], "amount": 10 + n * 7 % 50}


def renamed(record):
    return {("type" if key == "kind" else key): value for key, value in record.items()}


SENT = [event(n) for n in range(440)]


def stream(weir, change, sink=None, **product):
    """Sends requests of 20 records, changed from SOUND on. Returns the name of the one with both kinds."""
    products = {
        "all": {"inputs": {"events": ["ts", "kind", "amount"]}, "sink": sink or {"directory": "out/all"}}
        | product,
        "ids": {"inputs": {"events": ["id"]}, "sink": {"directory": "out/ids"}},
    }
    feeds = {"events": {"hold_back": {"records": 0}}}
    weir.write("weir.yaml", yaml.safe_dump({"feeds": feeds, "products": products}))
    records = SENT[:SOUND] + [change(record) for record in SENT[SOUND:]]
    with Server(weir) as server:
        names = [server.push("events", records[n : n + 20])["batch"] for n in range(0, len(records), 20)]
    weir.run("check")
    assert weir.held() == ["all"]
    assert weir.delivered("ids", "events") == records
    return names[SOUND // 20]


def approve(weir, report):
    return weir.json("approve", "1", "--sha256", report["sha256"], "--budget", report["backlog"])


def repair(weir):
    weir.run("repair", "draft", "1", "-o", "r.yaml")
    return approve(weir, weir.json("repair", "test", "1", "r.yaml"))


def files(weir, product):
    return sorted(path.name for path in (weir.folder / "out" / product / "events").iterdir())


@pytest.mark.parametrize(
    "change",
    [renamed, lambda r: r | {"ts": r["ts"] * 1000}, lambda r: r | {"amount": str(r["amount"])}],
    ids=["rename", "milliseconds", "type"],
)
def test_the_records_before_the_change_are_delivered_and_the_rest_after_approval(weir, change):
    batch = stream(weir, change)
    assert weir.delivered("all", "events") == SENT[:SOUND]
    assert weir.products()["all"]["backlog"] == len(SENT) - SOUND
    assert weir.json("incident", "show", "1")["escaped"] == 0

    outcome = repair(weir)
    assert (outcome["state"], outcome["replayed"]) == ("resolved", len(SENT) - SOUND)
    assert weir.delivered("all", "events") == SENT
    assert files(weir, "all")[20:22] == [f"0001-000000000021.{part}-{batch}" for part in (1, 2)]
    assert files(weir, "ids")[20] == f"0001-000000000021-{batch}"

    assert weir.json("replay", "all", "--from", "start")["replayed"] == len(SENT)
    assert weir.delivered("all", "events") == SENT + SENT
    assert f"0002-000000000021-{batch}" in files(weir, "all")


def test_a_change_that_single_records_cannot_show_holds_the_whole_request(weir):
    stream(weir, lambda r: r | {"amount": r["amount"] * 100})
    assert weir.delivered("all", "events") == SENT[:400]


def test_a_fallback_takes_over_at_that_record(weir):
    stream(
        weir, renamed, fallback={"defaults": {"events": {"kind": "?"}}, "sink": {"directory": "out/spare"}}
    )
    got = weir.delivered("all", "events") + weir.delivered("spare", "events")
    assert [record["id"] for record in got] == [record["id"] for record in SENT]


def test_a_reader_that_pulls_stops_there(weir):
    stream(weir, renamed, sink={"pull": True})
    taken = []

    def drain():
        while (page := weir.json("pull", "all", "--limit", 135))["ack"]:
            taken.extend(record for batch in page["batches"] for record in batch["records"])
            assert weir.json("ack", "all", page["ack"])["records"] == page["records"]
            assert weir.json("ack", "all", page["ack"])["records"] == 0

    drain()
    assert taken == SENT[:SOUND]
    repair(weir)
    drain()
    assert taken == SENT
    assert weir.json("incident", "show", "1")["state"] == "resolved"


def test_a_resend_repeats_none_of_the_records_that_were_not_held(weir):
    batch = stream(weir, renamed)
    replaces = ("--replaces", f"{batch}..batch-22.jsonl")
    short = weir.json("ingest", "events", weir.write("short.jsonl", SENT[SOUND:]), *replaces, status=1)
    assert "must begin with the 7 records that came before the change" in short["shadow"]["problems"][0]

    whole = weir.json("ingest", "events", weir.write("whole.jsonl", SENT[400:]), *replaces, status=1)
    assert approve(weir, whole["shadow"])["replayed"] == len(SENT) - SOUND
    assert weir.delivered("all", "events") == SENT


def test_erasing_an_earlier_record_of_the_request_loses_no_later_one(weir):
    stream(weir, renamed)
    receipt = weir.json("erase", "events", "--where", "id = 'event-402'")
    assert "all" in [copy["name"] for copy in receipt["unreached"]]
    assert repair(weir)["state"] == "resolved"
    assert weir.delivered("all", "events") == SENT


def test_a_product_that_is_held_already_has_no_later_request_split(weir):
    defaults = {"events": {"kind": "?", "amount": 0}}
    stream(weir, renamed, fallback={"defaults": defaults, "sink": {"directory": "out/spare"}})
    later = [event(n) for n in range(440, 460)]
    with Server(weir) as server:
        server.push(
            "events",
            [renamed(r) | ({"amount": str(r["amount"])} if n >= 7 else {}) for n, r in enumerate(later)],
        )
    weir.run("check", status=None)
    assert [incident["state"] for incident in weir.json("status")["incidents"]] == ["contained", "contained"]
    got = weir.delivered("all", "events") + weir.delivered("spare", "events")
    assert [record["id"] for record in got] == [record["id"] for record in SENT + later]

    weir.run("accept", "2", "--once", "--reason", "amounts may be text")
    assert repair(weir)["replayed"] == len(SENT + later) - SOUND
