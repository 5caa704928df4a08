import pytest
from peers import eventually
from serving import Server, make_token
from till import cents, changed, date_of, sales


def snooze(weir, *what, length="3d"):
    return weir.json("snooze", "f", *what, "--for", length, "--reason", "the vendor is migrating")


def test_it_lowers_a_field_ends_by_itself_and_reports_what_it_hid(weir, make_till):
    till = make_till()
    till.at(12)
    assert snooze(weir, "amount")["until"].startswith(f"{date_of(15)}T")
    [finding] = till.send(amount=cents, status=0)["findings"]
    assert (finding["kind"], finding["severity"], finding["snoozed"]) == ("unit_changed", "info", "breaking")
    till.at(13)
    assert till.send(amount=cents, status=0)["findings"] == []
    assert len(till.got("revenue")) == 400 and till.told() == []
    assert "`amount` in f is snoozed until" in weir.run("status").stdout
    assert "lets this through" in weir.json("gate", "revenue")["notes"][0]

    till.at(15, hour=7)
    weir.run("check")
    [ended] = [alert for alert in till.told() if alert["event"] == "snooze_ended"]
    assert "It hid 1 finding, of which 1 goes on" in ended["title"]
    assert [one["kind"] for one in ended["findings"]] == ["unit_changed"]
    assert weir.json("status")["snoozes"] == []
    assert [event["type"] for event in weir.json("audit")["events"] if "snooze" in event["type"]] == [
        "snoozed",
        "snooze_ended",
    ]

    assert till.send(amount=cents, status=1)["held"] == ["revenue"]
    incident = weir.json("incident", "show", "1")
    assert (incident["began"], incident["escaped"]) == (f"{date_of(12)}.jsonl", 400)
    till.mend()
    weir.run("replay", "revenue", "--from", "start")
    assert till.got("revenue")[-600:] == sales(12) + sales(13) + sales(14)


def test_a_snooze_that_outlasts_retention(weir, make_till):
    till = make_till(retention={"age": "1d"})
    snooze(weir, "amount", length="10d")
    with Server(weir) as server:
        server.push("f", changed(sales(12), amount=cents))
        eventually(lambda: len(till.got("revenue")) == len(till.got("channels")) == 200)
    for day in range(13, 17):
        till.at(day + 3)
        till.day = day
        till.send(amount=cents, status=0)
    weir.run("unsnooze", "f", "amount")
    till.send(amount=cents, status=1)
    assert weir.json("incident", "show", "1")["began"] == f"{date_of(16)}.jsonl"
    assert till.told()[-1]["event"] == "opened"
    assert till.mend()["state"] == "resolved"


def test_other_fields_still_hold_and_a_hold_is_not_released(weir, make_till):
    till = make_till()
    snooze(weir, "amount")
    assert till.send(amount=cents, channel=None, status=1)["held"] == ["channels"]
    assert snooze(weir)["open_incidents"] == ["1"]
    assert till.send(amount=cents, channel=None, status=1)["held"] == ["channels"]
    weir.run("incident", "contain", "f", "amount", "--reason", "I have a doubt")
    assert weir.held() == ["channels", "revenue"]


def test_snoozed_data_teaches_nothing_and_a_change_that_ended_holds_nothing(weir, make_till):
    till = make_till()
    snooze(weir)
    for _ in range(3):
        till.send(amount=cents, status=0)
    till.send(status=0)
    [hidden] = weir.json("unsnooze", "f")["findings"]
    assert hidden["over"]
    till.send(status=0)
    assert till.send(amount=cents, status=1)["held"] == ["revenue"]


def test_a_snooze_that_hid_nothing_tells_nobody_and_a_second_moves_its_end(weir, make_till):
    till = make_till()
    first, second = snooze(weir, "amount"), snooze(weir, "amount", length="5d")
    assert first["id"] == second["id"] and first["until"] < second["until"]
    weir.run("unsnooze", "f", "amount")
    assert till.told() == []
    assert "no snooze of `amount` in f" in weir.run("unsnooze", "f", "amount", status=1).stderr


def test_a_product_that_raises_a_warning_is_not_held_either(weir, make_till):
    till = make_till()
    till.config["products"]["revenue"]["severity"] = [{"kind": "volume_changed", "severity": "breaking"}]
    till.save()
    snooze(weir)
    assert till.send(sales(12, 21), status=0)["findings"][0]["snoozed"] == "breaking"


def test_a_stream_neither_waits_nor_is_held_and_only_an_approver_snoozes(weir, make_till):
    till = make_till()
    operator, approver = make_token(weir, "otto", "operate"), make_token(weir, "ada", "approve", "ingest")
    body = {"field": "amount", "for": "1h", "reason": "known"}
    with Server(weir) as server:
        assert server.request("POST", "/v1/feeds/f/snooze", body, token=operator).status == 403
        assert server.call("POST", "/v1/feeds/f/snooze", body, token=approver)["by"] == "ada"
        for row in changed(sales(12, 30), amount="n/a"):
            server.push("f", [row], token=approver)
        eventually(lambda: len(till.got("revenue")) == 30)
    assert weir.json("incident", "list")["incidents"] == []


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "say how long"),
        (["--for", "soon"], "such as 6h or 14d"),
        (["--until", "2001-01-01"], "has passed"),
        (["--for", "400d"], "a year at most"),
    ],
)
def test_bad_lengths(weir, make_till, arguments, said):
    make_till(days=0)
    assert said in weir.run("snooze", "f", "--reason", "x", *arguments, status=2).stderr


def test_a_misspelt_field_gets_a_note(weir, make_till):
    make_till(days=2)
    assert "did you mean amount?" in snooze(weir, "amuont")["note"]
