"""The history behind the console's map and plots, through the API."""

import datetime
import sqlite3
import struct

import pytest
from peers import eventually
from serving import Server


def day(number):
    return (datetime.date(2024, 1, 1) + datetime.timedelta(days=number)).isoformat()


def records(number, scale=1):
    return [{"id": f"r{number}-{n}", "price": scale * (20 + (n + number) % 11)} for n in range(33)]


def cells(field_map):
    return {field["path"]: field["cells"] for field in field_map["fields"]}


@pytest.fixture(autouse=True)
def configured(weir):
    weir.write(
        "weir.yaml", "feeds: {f: {}, secret: {sensitive: [price]}}\nproducts: {p: {inputs: {f: '*'}}}\n"
    )


def test_a_breaking_change_leaves_the_band_where_it_was(weir):
    for number in range(10):
        weir.write(f"history/{day(number)}.jsonl", records(number))
    weir.run("learn", "f", "history")
    for number in range(10, 16):
        weir.run("ingest", "f", weir.write(f"{day(number)}.jsonl", records(number, scale=100)), status=1)
    began = weir.json("incident", "show", "1")["findings"][0]["sequence"]
    with Server(weir) as server:
        history = server.call("GET", f"/v1/feeds/f/history?field=price&around={began}")
    median = history["measures"]["median"]
    assert history["columns"][history["began"]]["name"] == f"{day(10)}.jsonl"
    assert median["values"] == [25] * 10 + [2500] * 6
    assert (median["low"][0], median["low"][-1], median["high"][-1]) == (None, 25, 25)


def test_days_add_up_their_batches_and_show_gaps(weir):
    weir.write(f"history/{day(0)}.jsonl", [{"a": 1, "box": {"b": 1}}] * 4)
    weir.write(f"history/{day(2)}T06:00:00.jsonl", [{"a": 1, "box": {"b": 1}}] * 3)
    weir.write(f"history/{day(2)}T18:00:00.jsonl", [{"box": {"c": "x"}}] * 1)
    weir.run("learn", "f", "history")
    with Server(weir) as server:
        by_day = server.call("GET", "/v1/feeds/f/map?by=day")
        by_batch = server.call("GET", "/v1/feeds/f/map")
        assert "`batch` or `day`" in server.request("GET", "/v1/feeds/f/map?by=week").message
        assert server.request("GET", "/v1/feeds/nothing/history").status == 404
    assert [(column["batches"], column["records"]) for column in by_day["columns"]] == [
        (1, 4),
        (0, 0),
        (2, 4),
    ]
    assert cells(by_day) == {"a": "f.7", "box": "f.f", "box.b": "f.7", "box.c": "a.2"}
    assert cells(by_batch) == {"a": "ffa", "box": "fff", "box.b": "ffa", "box.c": "aaf"}
    assert [(s["column"], s["added"], s["removed"]) for s in by_batch["shapes"]] == [
        (0, [], []),
        (2, ["box.c"], ["a", "box.b"]),
    ]


def test_a_year_is_shown_and_older_history_is_dropped(weir):
    for number in range(420):
        weir.write(f"history/{day(number)}.jsonl", [{"id": number}])
    weir.run("learn", "f", "history")
    with Server(weir) as server:
        names = [column["name"] for column in server.call("GET", "/v1/feeds/f/map?by=day")["columns"]]
    assert names == [day(number) for number in range(54, 420)]
    with sqlite3.connect(next((weir.folder / ".weir").glob("*.db"))) as state:
        assert state.execute("SELECT count(*) FROM chronicle GROUP BY span").fetchall() == [(400,), (400,)]

    weir.run("learn", "f", "--reset", f"history/{day(0)}.jsonl")
    with Server(weir) as server:
        assert len(server.call("GET", "/v1/feeds/f/map")["columns"]) == 1


def test_a_streams_requests_share_a_point(weir):
    with Server(weir) as server:
        for number in range(20):
            server.push("f", records(number))
        eventually(
            lambda: sum(server.call("GET", "/v1/feeds/f/history")["measures"]["records"]["values"]) == 660
        )
        columns = server.call("GET", "/v1/feeds/f/history")["columns"]
    minutes = [column["time"][:16] for column in columns]
    assert len(minutes) == len(set(minutes))
    assert sum(column["batches"] for column in columns) == 20


def test_no_value_of_a_sensitive_field_is_kept_or_shown(weir):
    for feed in ("f", "secret"):
        weir.run("learn", feed, weir.write("one.jsonl", [{"price": 73915}]))
    with Server(weir) as server:
        assert server.call("GET", "/v1/feeds/f/history?field=price")["measures"]["median"]["values"] == [
            73915
        ]
        assert "median" not in server.call("GET", "/v1/feeds/secret/history?field=price")["measures"]
    with sqlite3.connect(next((weir.folder / ".weir").glob("*.db"))) as state:
        kept = state.execute("SELECT feed, tally FROM chronicle").fetchall()
    assert {feed for feed, tally in kept if struct.pack("f", 73915) in tally} == {"f"}


def test_the_band_takes_in_a_weekly_dip_but_not_a_storm(weir):
    for number in range(36):
        count = 90 if number == 20 else 10 if number % 7 == 6 else 30 + number % 3
        weir.write(f"history/{day(number)}.jsonl", [{"id": f"{number}-{n}"} for n in range(count)])
    weir.run("learn", "f", "history")
    with Server(weir) as server:
        volume = server.call("GET", "/v1/feeds/f/history")["measures"]["records"]
    assert (volume["low"][-1], volume["high"][-1]) == (10, 32)
