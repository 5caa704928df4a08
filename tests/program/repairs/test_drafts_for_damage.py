"""The unedited draft undoes damage that keeps a field's type."""

import datetime
import random
from decimal import Decimal

import pytest
from mending import Feed, converted

TOWNS = ["Köln", "Zürich", "São Paulo", "Malmö", "Leeds", "Kraków"]


def trips(day):
    rng = random.Random(day)
    midnight = datetime.datetime(2026, 1, 5) + datetime.timedelta(day)
    return [
        {
            "trip_id": 500000 + day * 1000 + n,
            "at": f"{midnight + datetime.timedelta(hours=hour):%Y-%m-%d %H:%M:%S}",
            "town": rng.choice(TOWNS),
            "minutes": rng.randint(3, 90),
            "celsius": Decimal(rng.randint(150, 250)) / 10,
            "tip": rng.randint(1, 40) if rng.random() < 0.7 else None,
        }
        for n, hour in enumerate(sorted(rng.triangular(6, 20) for _ in range(300)))
    ]


def earlier(text):
    return f"{datetime.datetime.fromisoformat(text) - datetime.timedelta(hours=5)}"


DAMAGE = {
    "placeholder": ("tip", lambda tip: tip or -999),
    "point on an id": ("trip_id", lambda number: f"{number}.0"),
    "garbled": ("town", lambda town: town.encode().decode("cp1252")),
    "another zone": ("at", earlier),
    "day for month": ("at", lambda at: f"{at[:5]}{at[8:10]}-{at[5:7]}{at[10:]}"),
    "seconds": ("minutes", lambda minutes: minutes * 60),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_draft_restores_every_value(weir, damage):
    feed = Feed(weir, trips, days=31, ending="csv")
    feed.send(converted(*DAMAGE[damage]))
    assert weir.held() == ["p"]
    report = feed.mend()
    assert report["passed"], report
    assert feed.has_the_truth()


def test_degrees_are_drafted_for_the_producer_to_confirm(weir):
    feed = Feed(weir, trips, ending="csv")
    feed.send(converted("celsius", lambda degrees: degrees * Decimal("1.8") + 32))
    step = 'set: {field: celsius, sql: "round((celsius - 32) / 1.8, 1)"}'
    assert f"# - {step}" in feed.draft()["text"]
    assert feed.mend(f"version: 1\nsteps:\n  - {step}\n    because: they confirm it\n")["passed"]
    assert feed.has_the_truth()


def test_what_was_cut_off_is_asked_for_again(weir):
    feed = Feed(weir, trips, ending="csv")
    feed.send(converted("celsius", round))
    draft = feed.draft()
    assert draft["steps"] == 0 and "resend `celsius` in full" in draft["text"]
