"""The unedited draft undoes damage that keeps a field's type."""

import datetime
import random
from decimal import Decimal

import pytest
from mending import Feed, converted

TOWNS = ["Köln", "Zürich", "São Paulo", "Malmö", "Leeds", "Kraków"]


def trips(day, late=0):
    """They leave by a timetable."""
    rng = random.Random(day)
    midnight = datetime.datetime(2026, 1, 5) + datetime.timedelta(day, hours=late)
    return [
        {
            "trip_id": 500000 + day * 1000 + n,
            "at": f"{midnight + datetime.timedelta(hours=hour):%Y-%m-%d %H:%M:%S}",
            "town": rng.choice(TOWNS),
            "minutes": rng.randint(3, 90),
            "celsius": Decimal(rng.randint(150, 250)) / 10,
            "tip": rng.randint(1, 40) if rng.random() < 0.7 else None,
        }
        for n, hour in enumerate(6 + n * 14 / 300 + rng.random() / 30 for n in range(300))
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


@pytest.mark.parametrize(
    ("days", "late"),
    [(31, lambda day: [0, 1, -0.5, 0.5, -1][day % 5]), (62, lambda day: -1 if day >= 62 else 0)],
    ids=["days that wander", "summer time on 8 March"],
)
def test_a_zone_that_may_be_an_hour_out_is_not_proved(weir, days, late):
    feed = Feed(weir, lambda day: trips(day, late(day)), days=days, ending="csv")
    feed.send(converted("at", earlier))
    assert weir.held() == ["p"]
    draft = feed.draft()
    assert draft["steps"] == 0 and "# - reformat_time" in draft["text"]


def test_a_round_clock_goes_back_to_seconds(weir):
    def due(day):
        rng = random.Random(day)
        step = 900 if day == 12 else 300
        times = (1767571200 + day * 86400 + step * rng.randrange(86400 // step) for _ in range(200))
        return [{"id": f"{day}-{n}", "due": time} for n, time in enumerate(times)]

    feed = Feed(weir, due)
    feed.send(converted("due", lambda seconds: seconds * 1000))
    assert feed.mend()["passed"] and feed.has_the_truth()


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
