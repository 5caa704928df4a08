"""Feeds that are no plain list of new rows, in a scan and live."""

import datetime
import json
import random

import pytest
from scan import orders

CONFIG = 'feeds: {f: %s}\nproducts: {p: {inputs: {f: "*"}, sink: {directory: out/p, format: jsonl}}}\n'


def date(number):
    return f"{orders.START + datetime.timedelta(days=number):%Y-%m-%d}"


def write(weir, days, ending="jsonl"):
    return [weir.write(f"feed/{date(number)}.{ending}", rows) for number, rows in enumerate(days)]


def loud(findings):
    return [(one["batch"][:10], orders.headline(one)) for one in findings if one["severity"] != "info"]


@pytest.fixture(params=["scan", "ingest"])
def judge(request, weir):
    """Gives the loud findings on some days, and what was learned of them."""

    def run(days, ending="jsonl"):
        names = write(weir, days, ending)
        if request.param == "scan":
            result = weir.json("scan", "feed", status=None)
            return loud(result["findings"]), result["knowledge"]
        weir.write("weir.yaml", CONFIG % "{}")
        found = weir.json("ingest", "f", *names, status=None)["findings"]
        return loud(found), weir.json("status")["feeds"][0]["knowledge"]

    return run


def snapshots(count, change=lambda number, row: None):
    """A table of 600 products, 40 of which get a new price and stock each day."""
    rng = random.Random(1)

    def state():
        return {"price": round(rng.lognormvariate(3, 0.5), 2), "stock": rng.randrange(1, 500)}

    table = [{"sku": f"P{n:05}", "shelf": rng.choice("ABCD")} | state() for n in range(600)]
    for number in range(count):
        for row in rng.sample(table, 40):
            row.update(state())
            change(number, row)
        yield [dict(row) for row in table]


def test_a_table_sent_whole_is_known_and_quiet(judge):
    found, known = judge(snapshots(25))
    assert (found, known["arrives"], known["key"]) == ([], "snapshots", ["sku"])


def test_a_frozen_snapshot_is_stale(judge):
    days = list(snapshots(20))
    assert judge([*days, days[-1]])[0] == [(date(20), "warning stale")]


def test_a_snapshot_cut_short_holds(judge):
    days = list(snapshots(21))
    assert judge([*days[:20], days[20][:330]])[0] == [(date(20), "breaking volume_changed")]


def test_a_unit_in_only_the_changed_rows_holds(judge):
    def cents(number, row):
        if number == 20:
            row["price"] = round(row["price"] * 100)

    assert judge(snapshots(21, cents))[0] == [(date(20), "breaking unit_changed price")]


def test_a_dead_source_holds_on_its_first_day_in_a_window(judge):
    def day(number):
        rng = random.Random(number)
        return [
            {
                "day": date(number),
                "campaign": f"c{n}",
                "search": round(rng.uniform(20, 90), 2),
                "social": 0 if number >= 20 else round(rng.uniform(5, 60), 2),
            }
            for n in range(40)
        ]

    found, known = judge([row for back in range(6, -1, -1) for row in day(n - back)] for n in range(21))
    assert (found, known["arrives"]) == ([(date(20), "breaking went_zero social")], "windows")


def changes(number, deletes=0, column="total"):
    rng = random.Random(number)
    for n in range(200):
        row = {"id": number * 1000 + n, column: round(rng.uniform(5, 90), 2), "state": rng.choice("abc")}
        op = "d" if n < deletes else "c"
        before, after = (row, None) if op == "d" else (None, row)
        yield {"before": before, "after": after, "source": {"table": "orders"}, "op": op}


def test_deletes_in_a_change_stream_hold_nothing_and_a_rename_does(judge):
    days = [changes(n) for n in range(12)]
    days += [changes(12, deletes=1), changes(13, deletes=200), changes(14), changes(15, column="sum")]
    found, known = judge(map(list, days))
    assert [one for one in found if one[1].startswith("breaking")] == [
        (date(15), "breaking field_renamed after.total -> after.sum")
    ]
    assert known["arrives"] == "changes"


def events(number, change=lambda row: None):
    rng = random.Random(number)
    rows = []
    for n in range(400):
        row = {"id": f"e{number}-{n}", "event": rng.choices(["view", "search", "buy"], [6, 3, 1])[0]}
        if row["event"] == "buy":
            row["revenue"] = round(rng.uniform(5, 90), 2)
        if row["event"] == "search":
            row["hits"] = rng.randrange(1, 500)
        change(row)
        rows.append(row)
    return rows


def test_a_rename_that_rolls_out_is_found_within_its_type(judge):
    def release(row):
        if "revenue" in row and row["id"].endswith(("1", "2")):
            row["value"] = row.pop("revenue")

    found, known = judge([*map(events, range(15)), events(15, release)])
    assert found == [(date(15), "breaking field_renamed revenue -> value")]
    assert known["event_type"] == "event"


def test_a_new_type_of_event_holds_nothing(judge):
    pings = [{"event": "ping", "latency": n} for n in range(1, 60)]
    found, _ = judge([*map(events, range(15)), events(15) + pings])
    assert [one for one in found if one[1].startswith("breaking")] == []


def test_a_declared_key_holds_on_its_first_repeat(weir):
    days = [events(0), events(1), [*events(2), {"id": "e2-7", "event": "view", "hits": 3}]]
    weir.write("weir.yaml", CONFIG % "{key: [id], arrives: appends}")
    found = weir.json("ingest", "f", *write(weir, days), status=1)["findings"]
    assert loud(found) == [(date(2), "breaking duplicates id")]
    assert "appends, keyed by id" in weir.run("status", status=None).stdout


def test_a_total_that_no_longer_adds_up_holds(judge):
    def day(number):
        rng = random.Random(number)
        parts = [(rng.randrange(100, 9000), rng.randrange(100, 9000)) for _ in range(200)]
        totals = [a + b for a, b in parts]
        if number == 15:
            rng.shuffle(totals)
        return [{"cash": a, "card": b, "total": t} for (a, b), t in zip(parts, totals, strict=True)]

    assert (date(15), "breaking rule_violated total") in judge(map(day, range(16)))[0]


def test_a_level_that_creeps_warns(judge):
    def day(number):
        rng = random.Random(number)
        level = 50 * 1.012 ** max(0, number - 25)
        return [{"id": f"r{number}-{n}", "load": round(rng.gauss(level, level / 5), 2)} for n in range(100)]

    found, _ = judge(map(day, range(80)))
    assert {headline for _, headline in found} == {"warning distribution_changed load"}


def test_a_month_end_peak_is_learned_and_then_missed(judge):
    def day(number):
        rng = random.Random(number)
        peak = date(number + 1).endswith("-01") and number < 160
        return [{"id": f"r{number}-{n}"} for n in range(rng.randrange(107, 118) * (4 if peak else 1))]

    found, _ = judge(map(day, range(178)))
    assert found == [("2025-01-31", "warning volume_changed"), ("2025-06-30", "warning volume_changed")]


def test_a_page_limit_is_named(weir):
    rng = random.Random(1)
    counts = [rng.randrange(1150, 1400) for _ in range(15)] + [1000]
    write(weir, ([{"id": f"r{day}-{n}"} for n in range(count)] for day, count in enumerate(counts)))
    [finding] = weir.json("scan", "feed")["findings"]
    assert "exactly 1,000 records" in finding["message"] and "page limit" in finding["message"]


def test_a_document_is_watched_outside_its_largest_list(judge):
    def document(number):
        rates = [{"currency": code, "rate" if number < 12 else "fx": 1.5 + n} for n, code in enumerate("XYZ")]
        return json.dumps({"rates": rates, "events": events(number)}).encode()

    assert judge(map(document, range(13)), "json")[0] == [(date(12), "warning layout_changed")]


def test_a_redesign_is_one_story(weir):
    def day(number):
        rng = random.Random(number)
        prefix = "old" if number < 6 else "new"
        return [{f"{prefix}_{k}": rng.randrange(100) + 1000 * k for k in range(12)} for _ in range(50)]

    write(weir, map(day, range(7)))
    text = weir.run("scan", "feed", status=1).stdout
    assert "The feed was redesigned: 12 fields renamed" in text and "was renamed to" not in text
    assert len(weir.json("scan", "feed", status=1)["findings"]) == 12


@pytest.mark.parametrize("way", ["in order", "shuffled", "piped"])
def test_one_long_file_is_judged_as_its_daily_files(weir, way):
    rng = random.Random(2)
    days = [orders.day(rng, number, 100)[1] for number in range(40)]
    days[25] = days[25][::3]
    for row in days[32]:
        row["discount"] = None
    write(weir, days)
    expected = [(date(25), "warning volume_changed"), (date(32), "breaking went_empty discount")]
    assert loud(weir.json("scan", "feed", status=1)["findings"]) == expected

    rows = [row for day in days for row in day]
    if way == "shuffled":
        rng.shuffle(rows)
    source = "-" if way == "piped" else weir.write("all.jsonl", rows)
    result = weir.json("scan", source, stdin=orders.as_jsonl(rows).decode(), status=1)
    assert loud(one | {"batch": one["period"]} for one in result["findings"]) == expected


def reading(rng, n):
    network = "quarry" if rng.random() < 0.1 else rng.choice(["north", "south"])
    return {
        "id": f"r{rng.randrange(10**9)}",
        "network": network,
        "depth": 0 if network == "quarry" else round(rng.uniform(1, 40), 2),
        "place": rng.choice(["Ridge", "Valley", "Coast"]),
        "tags": ["a", "b"][: rng.randint(1, 2)],
        "remark": "felt" if n < rng.randrange(4) else None,
    }


def swarm(rows):
    return [row | {"network": "quarry", "depth": 0} for row in rows[:194]] + rows[194:]


THE_WORLDS_DOING = {
    "a swarm of one kind": swarm,
    "an array that grew": lambda rows: [row | {"tags": [*row["tags"], "c", "d"]} for row in rows],
    "one value in another case": lambda rows: [rows[0] | {"place": "RIDGE"}, *rows[1:]],
    "a sparse field that emptied": lambda rows: [row | {"remark": None} for row in rows],
}


@pytest.mark.parametrize("cause", THE_WORLDS_DOING)
def test_what_the_world_can_cause_holds_nothing(judge, cause):
    rng = random.Random(5)
    days = [[reading(rng, n) for n in range(200)] for _ in range(23)]
    found, _ = judge([*days[:20], *map(THE_WORLDS_DOING[cause], days[20:])])
    assert [one for one in found if one[1].startswith("breaking")] == []


def test_only_a_measure_has_a_sum(judge):
    def day(number):
        rng = random.Random(number)
        high = 500 if number == 20 else 1000
        return [{"store_id": rng.randrange(1, high), "sales": rng.randrange(1, high)} for _ in range(400)]

    found, _ = judge(map(day, range(21)))
    assert [headline for _, headline in found if "volume" in headline] == ["warning volume_changed sales"]


def test_volume_goes_by_the_hour_of_day(weir):
    rng = random.Random(6)
    for hour in range(24 * 8):
        time = orders.START + datetime.timedelta(hours=hour)
        busy = 8 <= time.hour < 18 and hour != 24 * 7 + 12
        rows = [
            {"id": f"r{hour}-{n}"} for n in range(rng.randrange(301, 330) if busy else rng.randrange(27, 33))
        ]
        weir.write(f"feed/{time:%Y-%m-%dT%H-00}.jsonl", rows)
    findings = weir.json("scan", "feed")["findings"]
    [late] = [one for one in findings if one["at"] >= 24 * 3 and one["severity"] != "info"]
    assert (late["at"], late["kind"]) == (24 * 7 + 12, "volume_changed")
