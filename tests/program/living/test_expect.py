import hashlib

import pytest
from peers import eventually
from serving import Server, make_token
from till import cents, changed, renamed, sales

RENAME = "steps:\n  - move: {from: total, to: amount}\n"
SCALE = "steps:\n  - scale: {field: amount, by: 0.01}\n    because: the vendor announced cents\n"


def expect(weir, repair=RENAME, budget=1000):
    expected = weir.json("expect", "f", weir.write("next.yaml", repair), "--reason", "their mail of Monday")
    assert expected["sha256"] == hashlib.sha256(repair.encode()).hexdigest()
    if budget:
        weir.run("expectation", "approve", expected["id"], "--sha256", expected["sha256"], "--budget", budget)
    return expected


def announced(day):
    return renamed(sales(day), amount="total")


def states(weir):
    return [one["state"] for one in weir.json("expectation", "list")["expectations"]]


def missed(till):
    [alert] = till.told()
    return str(alert)


def test_the_announced_change_applies_with_nobody_woken(weir, make_till):
    till = make_till()
    weir.env["WEIR_USER"] = "ada"
    expect(weir)
    weir.env["WEIR_USER"] = "cron"
    assert till.send(status=0)["findings"] == []
    assert "applies when its change comes" in weir.run("status").stdout
    result = till.send(announced(13), status=0)
    assert [one["incident"] for one in result["expectations"]] == ["1"]
    till.send(announced(14), status=0)
    assert till.got("revenue") == sales(12) + sales(13) + sales(14)
    assert till.told() == [] and states(weir) == ["applied"]
    incident = weir.json("incident", "show", "1")
    assert (incident["state"], incident["approval"]["by"], incident["approval"]["expectation"]) == (
        "resolved",
        "ada",
        "1",
    )


def test_the_same_for_a_stream_under_serve(weir, make_till):
    till = make_till()
    expect(weir)
    with Server(weir) as server:
        for start in range(0, 200, 20):
            server.push("f", announced(12)[start : start + 20])
        eventually(lambda: len(till.got("revenue")) == 200)
        eventually(lambda: weir.json("incident", "show", "1")["state"] == "resolved")
    weir.run("check")
    assert till.got("revenue") == sales(12) and till.told() == []


@pytest.mark.parametrize(
    ("repair", "budget", "rows", "why"),
    [
        (RENAME, 199, announced(12), "the backlog is 200 deliveries and its budget only 199"),
        (RENAME, 1000, changed(announced(12), channel=None), "more has changed: channel"),
        (RENAME, 1000, renamed(sales(12), amount="sum"), "its repair failed shadow"),
        (RENAME, 1000, renamed(changed(sales(12), amount=cents), amount="total"), "was not applied"),
        (SCALE, 1000, changed(sales(12), amount=lambda row: cents(row) * 10), "its repair failed shadow"),
    ],
    ids=["budget", "more", "other name", "other unit too", "other factor"],
)
def test_anything_else_holds_as_usual(weir, make_till, repair, budget, rows, why):
    till = make_till()
    expect(weir, repair, budget)
    assert "revenue" in till.send(rows, status=1)["held"]
    assert till.got("revenue") == [] and states(weir) == ["approved"]
    assert why in missed(till)


def test_another_fields_incident_leaves_it_waiting(weir, make_till):
    till = make_till()
    expect(weir)
    till.send(channel=None, status=1)
    assert "xpectation" not in missed(till)
    assert till.send(changed(announced(13), channel=None), status=1)["held"] == ["channels"]
    assert till.got("revenue")[200:] == changed(sales(13), channel=None)


def test_it_needs_an_approver_and_the_whole_digest(weir, make_till):
    till = make_till()
    expected = expect(weir, budget=0)
    assert till.send(announced(12), status=1)["held"] == ["revenue"]
    weir.run("expectation", "approve", "1", "--sha256", expected["sha256"][:12], "--budget", 500, status=1)
    operator = make_token(weir, "otto", "operate")
    with Server(weir) as server:
        body = {"sha256": expected["sha256"], "budget": 500}
        assert server.request("POST", "/v1/expectations/1/approve", body, token=operator).status == 403
    assert weir.held() == ["revenue"]

    weir.run("expectation", "approve", "1", "--sha256", expected["sha256"], "--budget", 500)
    assert till.got("revenue") == sales(12)
    assert [alert["event"] for alert in till.told()] == ["opened", "resolved"]


def test_one_that_is_withdrawn_or_used_does_nothing(weir, make_till):
    till = make_till()
    expect(weir)
    weir.run("expectation", "withdraw", "1", "--reason", "they called it off")
    till.send(announced(12), status=1)
    expect(weir)
    assert states(weir) == ["withdrawn", "applied"]
    weir.run("repair", "rollback", "1", "--reason", "it was wrong")
    weir.run("check", status=None)
    assert weir.held() == ["revenue"]


def test_a_repair_is_checked_when_it_is_registered(weir, make_till):
    make_till(days=2)
    assert "None of the fields" in expect(weir, "steps:\n  - move: {from: a, to: b}\n", budget=0)["note"]
    assert expect(weir, budget=0)["id"] == expect(weir, budget=0)["id"] == "2"
    assert weir.run("expectation", "show", "2").stdout == RENAME
    empty = weir.write("empty.yaml", "steps:\n")
    assert "no steps" in weir.run("expect", "f", empty, "--reason", "x", status=2).stderr
