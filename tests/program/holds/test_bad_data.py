"""Data that is known to be bad reaches no product, on default settings."""

import json
import shutil

import pytest
from till import Till, cents, changed, sales


def test_a_product_with_a_field_that_never_arrived_is_of_unknown_lineage(weir):
    till = Till(weir, {"typo": ["ammount"], "other": ["channel"]})
    till.send(amount=cents, status=1)
    [hold] = weir.json("incident", "show", "1")["holds"]
    assert (hold["product"], hold["unknown_lineage"]) == ("typo", True)
    assert "the nearest field is amount" in hold["reason"]
    verdicts = {one["name"]: one["verdict"] for one in weir.json("impact", "f", "amount")["products"]}
    assert verdicts == {"typo": "unknown", "other": "unaffected"}

    till.config["products"]["late"] = {"inputs": {"f": ["amuont"]}, "sink": {"directory": "out/late"}}
    till.save()
    weir.run("check")
    assert weir.held() == ["late", "typo"]
    assert (till.got("typo"), till.got("late"), len(till.got("other"))) == ([], [], 200)


def test_a_product_that_is_ready_for_a_new_name_is_not_in_doubt(weir):
    till = Till(weir, {"ready": ["route"]})
    till.send([{"route" if k == "channel" else k: v for k, v in row.items()} for row in sales(12)], status=0)
    assert len(till.got("ready")) == 200


def test_an_accept_does_not_forget_that_a_small_feed_always_had_values(weir):
    till = Till(weir, {"p": ["amount"]}, rows=lambda day: sales(day, 4))
    till.send(amount=lambda row: str(row["amount"]), status=1)
    weir.run("accept", "1", "--reason", "text from now on")
    till.send(amount=None, status=1)
    assert None not in [row["amount"] for row in till.got("p")]


def test_a_false_alarm_allows_that_batch_and_leaves_the_check_on(weir):
    till = Till(weir, {"p": ["amount"]}, days=28)
    till.send(amount=None, status=1)
    weir.run("accept", "1", "--false-alarm", "--reason", "a day of free samples")
    assert till.send(status=0)["findings"] == []
    till.send(amount=None, status=0)
    till.send(status=0)
    assert [till.send(amount=None)["held"] for _ in range(4)][-1] == ["p"]


def test_a_false_alarm_on_a_unit_keeps_the_old_one_normal(weir):
    till = Till(weir, {"p": ["amount"]})
    till.send(amount=cents, status=1)
    weir.run("accept", "1", "--false-alarm", "--reason", "a day of wholesale")
    till.send(status=0)
    till.send(amount=lambda row: cents(row) * 1000, status=1)


@pytest.mark.parametrize(("tenths", "held"), [(9, ["p"]), (2, [])])
def test_most_values_gone_from_a_field_that_never_lacked_one_hold(weir, tenths, held):
    till = Till(weir, {"p": ["amount"], "other": ["channel"]})
    result = till.send(amount=lambda row: None if row["id"] % 10 < tenths else row["amount"])
    assert ([one["kind"] for one in result["findings"]], result["held"]) == (["null_rate_changed"], held)


def test_a_delivered_file_under_a_new_name_holds(weir):
    till = Till(weir, {"p": ["amount"]})
    till.send(status=0)
    [finding] = till.send(sales(12), status=1)["findings"]
    assert (finding["kind"], finding["detail"]["repeats"]) == ("duplicates", "2026-01-17.jsonl")
    assert till.got("p") == sales(12)


def test_an_unchanged_snapshot_holds_nothing(weir):
    till = Till(weir, {"p": ["amount"]}, rows=lambda day: sales(0)[:120] + sales(day + 1, 80))
    till.send(status=0)
    till.send(till.rows(12), status=0)


@pytest.mark.parametrize("change", ["format", "order"])
@pytest.mark.parametrize("overruled", [False, True])
def test_a_new_layout_holds_those_who_get_the_bytes_as_they_came(weir, change, overruled):
    raw = {"inputs": {"f": ["channel"]}, "sink": {"directory": "out/raw"}}
    feed = {"severity": [{"kind": "layout_changed", "severity": "warning"}] * overruled}
    till = Till(weir, {"raw": raw, "converted": ["channel"]}, feed, days=0)
    for _ in range(3):
        till.send(ending="jsonl" if change == "format" else "csv", status=0)
    rows = sales(3) if change == "format" else [dict(reversed(row.items())) for row in sales(3)]
    assert till.send(rows, ending="csv")["held"] == ([] if overruled else ["raw"])


@pytest.mark.parametrize(
    "broken",
    [
        lambda rows: changed(rows, amount=cents),
        lambda rows: changed(rows, amount=None),
        lambda rows: [{k: v for k, v in row.items() if k != "amount"} for row in rows],
    ],
)
def test_learn_does_not_adopt_a_broken_last_batch(weir, broken):
    till = Till(weir, {"p": ["amount"]}, days=0)
    files = [till.write(day, broken(sales(day)) if day == 11 else sales(day)) for day in range(12)]
    learned = weir.json("learn", "f", *files, status=1)
    assert [(one["field"], one["batch"]) for one in learned["not_adopted"]] == [("amount", files[-1])]
    till.day = 12
    assert till.send(status=0)["findings"] == []
    till.send(broken(sales(13)), status=1)


def test_a_shift_becomes_normal_with_a_word(weir, hook):
    till = Till(weir, {"p": ["amount"]}, alerts=[{"webhook": hook.url + "/"}])
    for _ in range(17):
        till.send(amount=lambda row: round(row["amount"] * 2.7, 2), status=0)
    warnings = [alert["title"] for alert in hook.bodies("/") if alert["event"] == "warning"]
    assert ["taken for normal from now on" in title for title in warnings] == [False, True]


@pytest.mark.parametrize("bad_days", [[12], [12, 14]])
def test_a_replay_stops_before_what_is_bad_for_the_present_fields(weir, bad_days):
    till = Till(weir, {"p": ["channel"]})
    for day in range(12, 16):
        till.send(amount=cents if day in bad_days else lambda row: row["amount"], status=0)
    shutil.rmtree(weir.folder / "out")
    till.config["products"]["p"]["inputs"]["f"].append("amount")
    till.save()
    assert weir.json("replay", "p", "--from", "start", status=1)["gate"] == "held"
    assert till.got("p") == []
    weir.run("accept", "1", "--once", "--reason", "this reader copes")
    assert weir.json("replay", "p", "--from", "start")["replayed"] == 800


@pytest.mark.parametrize("lose", [lambda path: path.write_bytes(b""), lambda path: path.unlink()])
def test_a_lost_control_state_holds_every_product(weir, hook, lose):
    till = Till(weir, {"p": ["amount"], "other": ["channel"]}, alerts=[{"webhook": hook.url + "/"}])
    till.send(amount=cents, status=1)
    lose(weir.folder / ".weir/control.db")
    assert weir.json("check")["held"] == ["p", "other"]
    assert "control state was empty" in hook.bodies("/")[-1]["title"]
    assert till.got("p") == []
    weir.run("accept", "1", "--reason", "there is no backup")
    assert (len(till.got("p")), len(till.got("other"))) == (200, 200)


@pytest.mark.parametrize(
    ("settings", "release", "ends"),
    [({}, "repair", "paused"), ({}, "accept", "running"), ({"gets_repairs": True}, "repair", "running")],
)
def test_an_outside_consumer_is_not_resumed_onto_records_that_nobody_repaired(weir, settings, release, ends):
    weir.write("state", "running")
    switch = {
        "name": "loader",
        "pause": {"command": ["sh", "-c", "echo paused > state"]},
        "resume": {"command": ["sh", "-c", "echo running > state"]},
        "observe": {"command": ["cat", "state"]},
    }
    till = Till(weir, {"p": {"inputs": {"f": ["amount"]}, "gates": [{"custom": switch | settings}]}})
    till.send(amount=cents, status=1)
    assert (weir.folder / "state").read_text() == "paused\n"
    if release == "repair":
        till.mend()
    else:
        weir.run("accept", "1", "--reason", "cents from now on")
    weir.run("reconcile")
    assert (weir.folder / "state").read_text().strip() == ends
    assert ("stays paused" in json.dumps(weir.json("audit"))) == (ends == "paused")
