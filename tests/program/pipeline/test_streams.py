import random
import time

import yaml
from serving import Server

PIECE = 20


def configure(weir, **feed):
    uses = {"on_time": ["ts"], "on_coupon": ["coupon"], "on_id": ["id"]}
    products = {
        name: {"inputs": {"events": fields}, "sink": {"directory": f"out/{name}"}}
        for name, fields in uses.items()
    }
    weir.write("weir.yaml", yaml.safe_dump({"feeds": {"events": feed}, "products": products}))


def events(first, count, null_rate=0.02):
    rng = random.Random(first)
    return [
        {"id": n, "ts": 1767225600 + n, "coupon": None if rng.random() < null_rate else rng.choice("ABC")}
        for n in range(first, first + count)
    ]


def push(server, records, piece=PIECE):
    for start in range(0, len(records), piece):
        server.push("events", records[start : start + piece])


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_milliseconds_are_held_at_the_first_and_only_they_are_converted(weir):
    configure(weir)
    sent = events(0, 460)
    with Server(weir) as server:
        push(server, sent[:400])
        late = [r | {"ts": r["ts"] * 1000} if r["id"] >= 403 and r["id"] % 2 else r for r in sent[400:]]
        push(server, late[:10], piece=1)
        push(server, late[10:])
        wait_until(lambda: len(weir.delivered("on_id", "events")) == len(sent))
        wait_until(lambda: len(weir.delivered("on_time", "events")) >= 403)
        assert weir.held() == ["on_time"]
        assert weir.delivered("on_time", "events") == sent[:403]
        weir.run("repair", "draft", "1", "-o", "r.yaml")
        report = weir.json("repair", "test", "1", "r.yaml")
        assert (report["backlog"], report["changed"]) == (57, 29)
        weir.run("approve", "1", "--sha256", report["sha256"], "--budget", 57)
        assert weir.delivered("on_time", "events") == sent


def test_a_replay_repeats_what_an_approval_released_from_within_hold_back(weir):
    configure(weir, hold_back={"records": 100, "time": "1h"})
    sent = events(0, 460)
    with Server(weir) as server:
        push(server, sent[:400] + [r | {"ts": r["ts"] * 1000} for r in sent[400:]])
    weir.run("check")
    weir.run("repair", "draft", "1", "-o", "r.yaml")
    report = weir.json("repair", "test", "1", "r.yaml")
    weir.run("approve", "1", "--sha256", report["sha256"], "--budget", report["backlog"])
    assert weir.delivered("on_time", "events") == sent
    assert weir.json("replay", "on_time", "--from", "start")["replayed"] == len(sent)
    assert weir.json("replay", "on_id", "--from", "start")["replayed"] == len(sent) - 100


def gradual_change(weir, hold_back):
    """Sends 3,000 steady records and 600 with ten times the nulls. Returns the incident."""
    configure(weir, hold_back=hold_back, severity=[{"kind": "null_rate_changed", "severity": "breaking"}])
    with Server(weir) as server:
        push(server, events(0, 3000), piece=100)
        changed = events(3000, 600, null_rate=0.2)
        for start in range(0, len(changed), PIECE):
            server.push("events", changed[start : start + PIECE])
            released = 3000 + start + PIECE - 2 * hold_back["records"]  # Whole requests are held back.
            wait_until(lambda n=released: weir.held() or len(weir.delivered("on_coupon", "events")) >= n)
            if weir.held():
                break
        assert start < 200
    assert weir.held() == ["on_coupon"]
    return weir.json("incident", "show", "1")


def test_hold_back_lets_the_gate_close_where_a_gradual_change_began(weir):
    incident = gradual_change(weir, {"records": 300, "time": "1h"})
    assert incident["escaped"] == 0
    configure(weir, hold_back={"records": 0})
    weir.run("check")
    assert 2900 <= len(weir.delivered("on_coupon", "events")) <= 3000 + 2 * PIECE


def test_without_hold_back_the_incident_counts_what_got_out(weir):
    incident = gradual_change(weir, {"records": 0, "time": "0s"})
    beyond_the_change = len(weir.delivered("on_coupon", "events")) - 3000
    assert incident["escaped"] > 0
    assert abs(incident["escaped"] - beyond_the_change) <= 100
