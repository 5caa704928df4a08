"""The game day's checker has to catch each kind of fault, and to pass what is allowed."""

import pytest

from gameday.checker import Product, Request, check

USES = {"orders": ["amount"]}


def request(number, outcome="success", feed="orders", **more):
    """Two records, sent between the times `number` and `number` + 0.5."""
    records = [{"id": f"{number}{part}", "amount": 1, "note": "x"} for part in "ab"]
    sequence = number if outcome == "success" else None
    fields = {"began": number, "ended": number + 0.5, "sent": records, "sequence": sequence} | more
    return Request(feed=feed, outcome=outcome, **fields)


def sent(*requests):
    return [record for one in requests for record in one.sent]


def faults(requests, *products):
    verdict = check(requests, [Product(f"p{n}", USES, got) for n, got in enumerate(products)])
    assert len(verdict.problems()) == len(verdict.faults)
    return {kind for _, kind in verdict.faults}


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("lost", lambda got, n: got.pop(n)),
        ("duplicated", lambda got, n: got.append(got[n])),
        ("reordered", lambda got, n: got.insert(n - 1, got.pop(n))),
        ("changed", lambda got, n: got.__setitem__(n, got[n] | {"amount": 1.0})),
        ("changed", lambda got, n: got.__setitem__(n, got[n] | {"note": None})),
        ("never-sent", lambda got, n: got.insert(n, {"id": "made up"})),
    ],
)
def test_one_fault_at_any_place_is_caught(kind, spoil):
    requests = [request(n) for n in range(1, 5)]
    assert faults(requests, sent(*requests)) == set()
    for place in range(1, 8):
        got = sent(*requests)
        spoil(got, place)
        assert faults(requests, sent(*requests), got) == {kind}, place


def test_requests_that_overlap_come_in_the_order_of_their_replies():
    first, second = request(1, ended=9), request(2)
    assert faults([first, second], sent(second, first)) == {"reordered"}
    first.sequence = 3
    assert faults([first, second], sent(second, first)) == set()


def test_the_order_of_replies_cannot_excuse_overtaking():
    first, second = request(1, sequence=2), request(2, sequence=1)
    assert faults([first, second], sent(second, first)) == {"reordered"}


def test_on_kafka_order_holds_within_each_partition():
    one, two = request(1, lane="0", offsets=[0, 2]), request(2, lane="0", offsets=[1, 3])
    other = request(3, lane="1", offsets=[0, 1])
    alternating = [one.sent[0], two.sent[0], one.sent[1], two.sent[1]]
    assert faults([one, two, other], other.sent + alternating) == set()
    assert faults([one, two, other], sent(one, two, other)) == {"reordered"}


def test_an_unanswered_request_lands_whole_and_for_everyone_or_not_at_all():
    unknown, later = request(1, "unknown"), request(2)
    requests = [unknown, later]
    assert faults(requests, sent(later), sent(later)) == set()
    assert faults(requests, sent(later, unknown), sent(later, unknown)) == set()
    assert faults(requests, sent(unknown, later), sent(later)) == {"lost"}
    assert faults(requests, sent(unknown, later)[1:]) == {"lost"}


def test_a_refused_request_and_another_feed_stay_invisible():
    refused, other = request(1, "failure"), request(2, feed="customers")
    assert faults([refused, other], []) == set()
    assert faults([refused], sent(refused)) == {"failed-yet-visible"}
    assert faults([other], sent(other)) == {"never-sent"}


@pytest.mark.parametrize(("field", "expected"), [("amount", {"changed"}), ("note", set())])
def test_an_upstream_change_may_reach_only_products_that_do_not_use_the_field(field, expected):
    meant = request(1).sent
    changed = request(1, sent=[record | {field: "other"} for record in meant], meant=meant)
    assert faults([changed], meant) == set()
    assert faults([changed], changed.sent) == expected


def test_what_was_resent_after_a_restore_comes_once_in_the_place_of_either_landing():
    kept, lost, between = request(1), request(2), request(3)
    resent = request(4, sent=lost.sent, lost=lost)
    assert faults([kept, between, resent], sent(kept, resent, between), sent(kept, between, resent)) == set()
    assert faults([kept, resent], sent(resent, kept)) == {"reordered"}
    assert faults([kept, resent], sent(kept, resent, resent)) == {"duplicated"}
    assert faults([kept, resent], sent(kept, kept, resent)) == {"duplicated"}
    assert faults([kept, resent], sent(kept)) == {"lost"}
