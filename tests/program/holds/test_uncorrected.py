"""A gate stays shut while its product has data that is known to be bad."""

import pytest
from serving import Server, make_token
from till import Till, cents, sales

REPLAY = "weir replay p --from 2026-01-17.jsonl"


def let_cents_out(weir, products=None, **more):
    """One day in cents reaches the products before Weir holds them for a second."""
    till = Till(weir, products or {"p": ["amount"], "other": ["channel"]}, mode="observe", **more)
    till.send(amount=cents, status=0)
    till.config["mode"] = "enforce"
    till.save()
    till.send(amount=cents, status=1)
    return till


def test_a_gate_opens_after_an_approval_if_nothing_got_out(weir):
    till = Till(weir, {"p": ["amount"]})
    till.send(amount=cents, status=1)
    assert till.mend()["uncorrected"] == []
    weir.run("gate", "p")
    assert "nothing to dismiss" in weir.run("incident", "dismiss", "1", "--reason", "x", status=1).stderr


def test_only_a_replay_from_the_start_of_the_change_opens_the_gate(weir, hook):
    till = let_cents_out(weir, alerts=[{"webhook": hook.url + "/"}])
    assert till.mend()["uncorrected"] == ["p"]
    assert "weir incident dismiss 1 --reason TEXT" in hook.bodies("/")[-1]["text"]
    weir.run("gate", "other")
    weir.run("replay", "p", "--from", "2026-01-18.jsonl")
    gate = weir.json("gate", "p", status=1)
    assert gate["reasons"][0].startswith("it got 200 changed records in incident 1")
    assert gate["next"] == REPLAY
    weir.run(*REPLAY.split()[1:])
    weir.run("gate", "p")
    assert till.got("p")[-400:] == sales(12) + sales(13)


def test_a_pulled_product_has_to_take_its_replay(weir):
    def take_all():
        while ack := weir.json("pull", "p")["ack"]:
            weir.run("ack", "p", ack)

    till = Till(weir, {"p": {"inputs": {"f": ["amount"]}, "sink": {"pull": True}}}, mode="observe")
    till.send(amount=cents)
    take_all()
    till.mend()
    till.config["mode"] = "enforce"
    till.save()
    weir.run(*REPLAY.split()[1:])
    assert "their replay has yet to reach it" in weir.json("gate", "p", status=1)["reasons"][0]
    take_all()
    weir.run("gate", "p")


def test_observe_mode_and_an_accepted_change_shut_no_gate(weir):
    till = let_cents_out(weir, {"p": ["amount"], "job": {"inputs": {"f": ["amount"]}}})
    assert weir.json("accept", "1", "--reason", "cents from now on")["uncorrected"] == []
    till.config["mode"] = "observe"
    till.save()
    till.send(amount=lambda row: cents(row) * 1000)
    assert till.mend("2")["uncorrected"] == []
    for name in ("p", "job"):
        weir.run("gate", name)


def test_a_product_that_got_all_of_an_open_incidents_change_is_not_held_and_may_not_run(weir):
    till = Till(weir, {"p": ["amount"], "held": ["amount"]})
    till.config["products"]["p"]["mode"] = "observe"
    till.save()
    till.send(amount=cents)
    till.send()
    weir.run("gate", "p")
    del till.config["products"]["p"]["mode"]
    till.save()
    assert weir.json("check")["held"] == ["held"]
    assert "it got the changed records of incident 1" in weir.json("gate", "p", status=1)["reasons"][0]
    weir.run("accept", "1", "--reason", "one day does not matter", "--once")
    weir.run("gate", "p")


def test_a_relapse_does_not_make_a_gate_forget(weir):
    till = let_cents_out(weir)
    till.mend()
    weir.run("repair", "retire", "1")
    till.send(amount=cents, status=1)
    assert weir.json("accept", "1", "--reason", "this time", "--once")["episode"] == 2
    assert weir.json("gate", "p", status=1)["next"] == REPLAY


def test_what_a_rolled_back_repair_delivered_shuts_the_gate(weir):
    till = Till(weir, {"p": ["amount"]})
    till.send(amount=cents)
    till.mend()
    weir.run("repair", "rollback", "1", "--reason", "prices did rise", status=None)
    assert weir.json("accept", "1", "--reason", "they are right as they came")["uncorrected"] == ["p"]
    weir.run(*weir.json("gate", "p", status=1)["next"].split()[1:])
    weir.run("gate", "p")


def test_a_person_dismisses_one_product_or_all_and_the_trail_says_who_and_why(weir):
    job = {"inputs": {"f": ["amount"]}}
    till = let_cents_out(weir, {"p": ["amount"], "job": job, "report": job})
    weir.run("incident", "dismiss", "1", "--reason", "it is still held", status=1)
    assert till.mend()["uncorrected"] == ["job", "p", "report"]
    weir.run("replay", "job", "--from", "start")
    gate = weir.json("gate", "job", status=1)
    assert "it has no sink" in gate["reasons"][0]
    assert gate["next"] == "weir incident dismiss 1 job --reason TEXT"
    weir.run("incident", "dismiss", "1", "job", "--reason", " ", status=2)

    weir.env["WEIR_USER"] = "ana"
    assert weir.json("incident", "dismiss", "1", "job", "--reason", "it divides")["dismissed"] == ["job"]
    weir.run("gate", "job")
    assert "says no for p and report" in weir.run("incident", "show", "1").stdout
    assert weir.json("incident", "dismiss", "1", "--reason", "fixed in SQL")["dismissed"] == ["p", "report"]
    weir.run("gate", "p")
    shown = weir.json("incident", "show", "1")
    assert [(event["type"], event["by"], event["detail"]) for event in shown["audit"][-2:]] == [
        ("dismissed", "ana", {"products": ["job"], "reason": "it divides"}),
        ("dismissed", "ana", {"products": ["p", "report"], "reason": "fixed in SQL"}),
    ]
    assert {(one["records"], one["next"]) for one in shown["escapes"]} == {(200, None)}


@pytest.mark.parametrize(("role", "status"), [("operate", 403), ("approve", 200)])
def test_over_http_only_an_approver_dismisses(weir, role, status):
    let_cents_out(weir).mend()
    token = make_token(weir, "bo", role)
    with Server(weir) as server:
        assert server.request("POST", "/v1/incidents/1/dismiss", {"reason": "x"}, token).status == status
        assert server.call("GET", "/v1/products/p/gate", token=token)["open"] == (status == 200)
