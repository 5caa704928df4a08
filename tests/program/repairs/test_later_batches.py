"""An approved repair is checked on every later batch."""

import datetime
import random
from decimal import Decimal

import pytest
from mending import CONFIG, Feed, as_text, converted, each, renamed
from serving import Server


def orders(day):
    r = random.Random(day)
    return [
        {
            "id": day * 1000 + n,
            "shelf": r.choice(["A1", "B7", "C3"]),
            "amount": Decimal(round(r.lognormvariate(3.5, 0.5) * 100)) / 100,
            "count": round(r.lognormvariate(3, 1.2)) + 1,
            "discount": r.choice([None, None, r.randint(1, 30)]),
            "lat": Decimal(r.randrange(47000, 49000)) / 1000,
            "lon": Decimal(r.randrange(7000, 9000)) / 1000,
            "due": f"{datetime.date(2020, 1, 1) + datetime.timedelta(r.randrange(2000)):%d/%m/%Y}",
        }
        for n in range(200)
    ]


IN_CENTS = converted("amount", lambda amount: int(amount * 100))
# Each of these repairs would spoil a record in the old shape.
BLIND_CHANGES = {
    "cents": IN_CENTS,
    "ten times a whole number": converted("count", lambda count: count * 10),
    "sign": converted("amount", lambda amount: -amount),
    "swap": each(lambda row: row | {"lat": row["lon"], "lon": row["lat"]}),
    "month first": converted("due", lambda due: f"{due[3:5]}/{due[:2]}/{due[6:]}"),
}


def repaired(weir, change):
    feed = Feed(weir, orders)
    feed.send(change)
    report = feed.mend()
    assert report["passed"], feed.draft()["text"]
    return feed


def news(findings):
    return [(one["kind"], one["severity"]) for one in findings if one["severity"] != "info"]


@pytest.mark.parametrize("change", BLIND_CHANGES)
def test_a_repair_lasts_as_long_as_the_change(weir, change):
    feed = repaired(weir, BLIND_CHANGES[change])
    for _ in range(3):
        assert news(feed.send(BLIND_CHANGES[change])) == []
    assert news(feed.send()) == [("repair_ended", "warning")]
    assert news(feed.send()) == []
    assert feed.has_the_truth()
    [repair] = feed.repairs()
    assert (repair["status"], repair["through"]) == ("ended", "2026-01-20.jsonl")
    assert "has ended: in 2026-01-21.jsonl" in weir.run("repair", "list").stdout
    weir.run("replay", "p", "--from", "start")
    feed.truth *= 2
    assert feed.has_the_truth()


@pytest.mark.parametrize("change", BLIND_CHANGES)
@pytest.mark.parametrize("unchanged", [10, 100, 190])
def test_a_producer_that_goes_back_in_part_holds_the_product(weir, change, unchanged):
    feed = repaired(weir, BLIND_CHANGES[change])
    findings = feed.send(lambda rows: rows[:unchanged] + BLIND_CHANGES[change](rows[unchanged:]))
    assert weir.held() == ["p"]
    assert any("repair 1 no longer fits" in one["message"] for one in findings)
    assert len(feed.got()) == 200


def test_the_change_reopens_its_incident_after_the_repair_has_ended(weir):
    feed = repaired(weir, IN_CENTS)
    feed.send()
    feed.send(IN_CENTS)
    assert (feed.incident(), weir.held()) == ("1", ["p"])
    feed.mend()
    assert feed.has_the_truth()


def test_a_repair_stops_where_the_change_did_before_anyone_came(weir):
    feed = Feed(weir, orders)
    for change in (IN_CENTS, IN_CENTS, None, None):
        feed.send(change)
    report = feed.mend()
    assert report["covers_through"] == "2026-01-18.jsonl"
    feed.send()
    assert feed.has_the_truth()
    assert feed.repairs()[0]["status"] == "ended"


def test_a_condition_on_size_holds_for_the_backlog_alone(weir):
    feed = repaired(
        weir, converted("amount", lambda amount: int(amount * 100), lambda row: row["id"] % 10 == 0)
    )
    rows = orders(feed.day)
    rows[7]["amount"] = Decimal("2950.0")
    feed.send(rows=rows)
    assert weir.held() == ["p"]
    weir.run("accept", feed.incident(), "--once", "--reason", "a true large order")
    assert feed.has_the_truth()


def test_a_condition_on_size_ends_with_the_first_batch_that_has_no_need_of_it(weir):
    feed = repaired(
        weir, converted("amount", lambda amount: int(amount * 100), lambda row: row["id"] % 10 == 0)
    )
    assert news(feed.send()) == [("repair_ended", "warning")]
    rows = orders(feed.day)
    rows[7]["amount"] = Decimal("2950.0")
    feed.send(rows=rows)
    assert feed.has_the_truth()


def test_true_zeros_are_left_once_the_empties_are_back(weir):
    feed = repaired(weir, converted("discount", lambda discount: discount or 0))
    feed.send()
    rows = orders(feed.day)
    rows[3]["discount"] = 0
    feed.send(rows=rows)
    assert feed.has_the_truth()


def test_a_move_never_overwrites_a_good_value(weir):
    rename = renamed(shelf="shelf_code")
    feed = repaired(weir, rename)
    feed.send(lambda rows: [row | {"shelf_code": None} for row in rows[:20]] + rename(rows[20:]))
    assert feed.has_the_truth()
    findings = feed.send(lambda rows: [row | {"shelf_code": "Z9"} for row in rows[:20]] + rename(rows[20:]))
    assert weir.held() == ["p"]
    assert any("overwrites 20 good values" in one["message"] for one in findings)


def test_a_cast_never_rounds_digits_that_come_later(weir):
    feed = Feed(weir, lambda day: converted("amount", "{:.2f}".format)(orders(day)))
    feed.send(converted("amount", Decimal))
    feed.mend()
    feed.send(converted("amount", lambda amount: Decimal(amount + "7")))
    assert (weir.held(), len(feed.got())) == (["p"], 200)


def test_a_second_change_of_unit_is_caught_behind_the_repair(weir):
    feed = repaired(weir, converted("count", lambda count: count * 1000))
    feed.send(converted("count", lambda count: count * 3000))
    assert (weir.held(), feed.repairs()[0]["status"]) == (["p"], "active")
    feed.mend()
    assert news(feed.send(converted("count", lambda count: count * 3000))) == []
    assert feed.has_the_truth()


def test_a_harmless_repair_waits_for_a_slow_producer_and_then_ends(weir):
    rename = renamed(shelf="shelf_code")
    feed = repaired(weir, rename)
    assert news(feed.send() + feed.send(rename)) == []
    assert [news(feed.send()) for _ in range(3)] == [[], [("repair_ended", "warning")], []]
    assert "nothing to change since 2026-01-20.jsonl" in weir.run("repair", "list").stdout
    assert [news(feed.send()) for _ in range(11)] == [[]] * 11
    assert feed.repairs()[0]["status"] == "ended"
    assert feed.has_the_truth()


@pytest.mark.parametrize("piece", [1, 40])
def test_a_stream_that_goes_back_is_never_spoilt(weir, piece):
    feed = Feed(weir, orders)
    with Server(weir) as feed.server:
        feed.send(IN_CENTS)
        assert feed.mend()["passed"]
        feed.piece = piece
        feed.send(IN_CENTS, rows=orders(13)[:80])
        assert feed.has_the_truth()
        feed.send(rows=orders(14)[:80])
        if piece == 1:  # One record does not speak for every producer.
            weir.run("accept", feed.incident(), "--once", "--reason", "they went back")
            feed.settle()
        assert feed.has_the_truth()


def test_a_stream_is_watched_for_the_change_after_its_repair_has_ended(weir):
    tenfold = converted("count", lambda count: count * 10)
    feed = Feed(weir, orders)
    with Server(weir) as feed.server:
        feed.piece = 200
        for change in (tenfold, None):
            feed.send(change)
            if change:
                feed.mend()
        feed.send(lambda rows: rows[:150] + tenfold(rows[150:]))
        assert (weir.held(), len(feed.got())) == (["p"], 400)


def test_a_date_that_turns_to_month_first_is_not_swapped(weir):
    def rows(day):
        return [
            {"id": day * 1000 + n, "on": str(datetime.date(2026, 1, 5) + datetime.timedelta(day))}
            for n in range(50)
        ]

    feed = Feed(weir, rows, days=26)
    feed.send(converted("on", lambda on: f"{on[8:]}/{on[5:7]}/{on[:4]}"))
    assert feed.mend()["passed"]
    feed.send(converted("on", lambda on: f"{on[5:7]}/{on[8:]}/{on[:4]}"))
    assert (weir.held(), len(feed.got())) == (["p"], 50)


def statuses(day):
    r = random.Random(day)
    return [
        {"id": day * 1000 + n, "status": r.choices(["Paid", "Open", "Void"], [70, 23, 7])[0]}
        for n in range(300)
    ]


def test_a_name_that_was_mapped_may_come_to_mean_something_else(weir):
    feed = Feed(weir, statuses)
    feed.send(converted("status", {"Paid": "settled", "Open": "waiting", "Void": "cancelled"}.get))
    assert feed.mend()["passed"]
    feed.send(converted("status", lambda status: "waiting", lambda row: row["id"] % 10 == 0))
    assert (weir.held(), len(feed.got())) == (["p"], 300)


def test_a_new_value_in_the_new_spelling_is_held(weir):
    feed = Feed(weir, statuses)
    feed.send(converted("status", str.upper))
    assert feed.mend()["passed"]
    rows = statuses(feed.day)
    rows[5]["status"] = "Refunded"
    feed.send(converted("status", str.upper), rows=rows)
    assert (weir.held(), len(feed.got())) == (["p"], 300)


def test_a_product_on_a_new_unit_is_held_when_the_producer_goes_back(weir):
    def to_cents(rows):
        return renamed(amount="amount_cents")(IN_CENTS(rows))

    feed = repaired(weir, to_cents)
    weir.write(
        "weir.yaml", CONFIG.replace("products: {", "products: {moved: {inputs: {f: [amount_cents]}}, ")
    )
    feed.send(to_cents)
    assert any("Move moved back to amount" in one["message"] for one in feed.send())
    assert weir.held() == ["moved"]
    weir.write("weir.yaml", CONFIG.replace("products: {", "products: {moved: {inputs: {f: [amount]}}, "))
    weir.run("accept", feed.incident(), "--reason", "moved back")
    assert news(feed.send()) == []
    assert (weir.held(), feed.has_the_truth()) == ([], True)


def test_a_resend_in_the_old_shape_is_not_put_through_the_repair(weir):
    feed = repaired(weir, BLIND_CHANGES["ten times a whole number"])
    name = weir.write("again.jsonl", as_text(feed.truth, "jsonl"))
    shadow = weir.json("ingest", "f", name, "--replaces", "2026-01-17.jsonl", status=None)["shadow"]
    assert "repair 1 covers the batches that again.jsonl replaces" in shadow["problems"][0]
