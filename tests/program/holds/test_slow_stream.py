"""One record at a time, each delivered before the next could tell on it."""

from datetime import UTC, datetime, timedelta

import pytest
from peers import eventually
from serving import Server
from till import Till, cents, changed, sales

CHANGES = {
    "cents": cents,
    "sign": lambda row: -row["amount"],
    "empty": None,
    "zero": 0,
}


@pytest.fixture
def stream(weir, request):
    feed = {"hold_back": {"records": 0, "suspects": "1h"}}
    till = Till(weir, {"p": ["amount"], "other": ["channel"]}, feed, days=0)
    with Server(weir) as server:
        for day in range(15):
            rows = sales(day)
            if day == 3 and hasattr(request, "param"):
                rows[:2] = changed(rows[:2], amount=CHANGES[request.param])
            server.push("f", rows)

        def push(rows):
            for row in rows:
                server.push("f", [row])
                weir.run("check")
            eventually(lambda: till.got("other")[-1]["id"] == rows[-1]["id"])
            return [row for row in till.got("p") if row["id"] >= 20_000]

        yield push


def check_later(weir):
    weir.run("check", "--now", (datetime.now(UTC) + timedelta(hours=2)).isoformat(timespec="seconds"))


@pytest.mark.parametrize("change", CHANGES)
def test_no_changed_record_gets_out(weir, stream, change):
    assert stream(changed(sales(20, 16), amount=CHANGES[change])) == []
    assert weir.held() == ["p"]
    incident = weir.json("incident", "show", "1")
    assert (incident["began"].split(".")[0], incident["escaped"]) == ("batch-16", 0)


@pytest.mark.parametrize("change", CHANGES)
def test_one_odd_record_leaves_once_ordinary_ones_follow(weir, stream, change):
    rows = changed(sales(20, 1), amount=CHANGES[change]) + sales(21, 20)
    assert stream(rows[:1]) == []
    assert "records wait" in weir.run("gate", "p", status=1).stdout
    weir.run("gate", "other")
    stream(rows[1:])
    eventually(lambda: weir.delivered("p", "f")[-len(rows) :] == rows)
    assert weir.held() == []


@pytest.mark.parametrize(
    ("change", "count", "held"), [("cents", 1, ["p"]), ("empty", 3, ["p"]), ("empty", 2, [])]
)
def test_a_wait_that_nothing_answers_ends(weir, stream, change, count, held):
    rows = changed(sales(20, count), amount=CHANGES[change])
    assert stream(rows) == []
    check_later(weir)
    assert weir.held() == held
    if held:
        assert len(weir.delivered("p", "f")) == 3000
        weir.run("accept", "1", "--false-alarm", "--reason", "it was genuine")
    eventually(lambda: weir.delivered("p", "f")[3000:] == rows)


@pytest.mark.parametrize(("stream", "change"), [("sign", "sign"), ("empty", "empty")], indirect=["stream"])
def test_a_few_such_values_in_the_past_do_not_end_the_wait(weir, stream, change):
    assert stream(changed(sales(20, 25), amount=CHANGES[change])) == []
    assert weir.held() == ["p"]


def test_empties_that_outwait_each_other_add_up_and_are_counted(weir, stream):
    for row in changed(sales(20, 3), amount=None):
        stream([row])
        check_later(weir)
    assert weir.held() == ["p"]
    assert weir.json("incident", "show", "1")["escaped"] == len(weir.delivered("p", "f")[3000:]) == 2
