"""A year of a vendor's daily file, on a clock that the test sets."""

import random

from till import cents, changed, date_of, renamed, sales

CLOSED = ["2026-04-03..2026-04-06", "2026-05-01", "2026-05-25", "2026-12-24..2026-12-27", "2027-01-01"]
QUIET = ["2026-05-14", "2026-12-31"]
PEAK = ["2026-11-23..2026-11-30"]
ANNOUNCED, RENAMED, BROKEN = 150, 178, 260


def among(day, entries):
    return any(entry[:10] <= str(date_of(day)) <= entry[-10:] for entry in entries)


def sold(day):
    weekend = date_of(day).weekday() >= 5
    usual = (120 if weekend else 200) * (1 + day / 2000) * random.Random(f"volume {day}").uniform(0.9, 1.1)
    return sales(day, round(usual * (4 if among(day, PEAK) else 0.1 if among(day, QUIET) else 1)))


def as_sent(day):
    rows = changed(sold(day), amount=cents) if day >= BROKEN else sold(day)
    return renamed(rows, channel="sales_channel") if day >= RENAMED else rows


def test_holidays_a_peak_an_announced_rename_and_one_break_wake_a_person_once(weir, make_till):
    till = make_till({"calendar": CLOSED + QUIET + PEAK}, rows=sold, days=21)
    waiting, sent = [], []
    for today in range(22, 22 + 365):
        till.at(today, hour=5)
        weir.run("check")
        till.at(today)
        waiting += [] if among(today - 1, CLOSED) else [today - 1]
        if today == ANNOUNCED:
            repair = weir.write("next.yaml", "steps:\n  - move: {from: sales_channel, to: channel}\n")
            digest = weir.json("expect", "f", repair, "--reason", "announced for July")["sha256"]
            weir.run("expectation", "approve", "1", "--sha256", digest, "--budget", 1000)
        while waiting and not among(today, CLOSED):
            till.day = day = waiting.pop(0)
            till.send(as_sent(day), status=1 if day == BROKEN else 0)
            sent += sold(day)
            if day == BROKEN:
                till.mend("2")

    assert [(alert["incident"], alert["event"]) for alert in till.told()] == [
        ("2", "opened"),
        ("2", "awaiting_approval"),
        ("2", "resolved"),
    ]
    assert till.got("revenue") == sent
    assert [row["channel"] for row in till.got("channels")] == [row["channel"] for row in sent]
