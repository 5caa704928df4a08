"""What one feed waits for, no other does."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import yaml
from peers import eventually
from serving import Server
from shop import orders

# Moves the field back. While the file `stop` exists it says so, and waits.
PROGRAM = """\
import json, pathlib, sys, time
folder = pathlib.Path({folder!r})
while (folder / "stop").exists():
    (folder / "waiting").touch()
    time.sleep(0.02)
for line in sys.stdin:
    record = json.loads(line)
    record["category"] = record.pop("category_code")
    print(json.dumps(record))
"""


def ingest(weir, feed, day, renamed=False):
    return weir.json("ingest", feed, weir.write(f"2026-03-{day:02}.jsonl", orders(day, renamed)), status=None)


def settle(weir, incident, repair):
    report = weir.json("repair", "test", incident, weir.write("fix.yaml", repair))
    return weir.json("approve", incident, "--sha256", report["sha256"], "--budget", report["backlog"])


def test_a_whole_incident_and_an_erasure_run_while_another_feeds_program_hangs(weir):
    products = {
        f"of_{feed}": {"inputs": {feed: ["category"]}, "sink": {"directory": f"out/of_{feed}"}}
        for feed in ("slow", "other")
    }
    feeds = {
        feed: {"hold_back": {"records": 0}, "severity": [{"kind": "stale", "severity": "info"}]}
        for feed in ("slow", "other")
    }
    weir.write("weir.yaml", yaml.safe_dump({"feeds": feeds, "products": products}))
    for day in (1, 2, 3):
        ingest(weir, "slow", day)
        ingest(weir, "other", day)
    ingest(weir, "slow", 4, renamed=True)
    program = PROGRAM.format(folder=str(weir.folder))
    weir.write("move.py", program)
    digest = hashlib.sha256(program.encode()).hexdigest()
    assert (
        settle(weir, "1", f"steps:\n  - program: {{file: move.py, sha256: {digest}}}\n")["state"]
        == "resolved"
    )

    with Server(weir) as server:
        weir.write("stop", "")
        server.push("slow", orders(5, renamed=True))
        eventually(lambda: (weir.folder / "waiting").exists())

        assert ingest(weir, "other", 4, renamed=True)["held"] == ["of_other"]
        assert (
            settle(weir, "2", "steps:\n  - move: {from: category_code, to: category}\n")["state"]
            == "resolved"
        )
        assert weir.delivered("of_other", "other") == [r for day in (1, 2, 3, 4) for r in orders(day)]
        assert weir.json("erase", "other", "--where", "id = 1000")["records"] == 1
        assert len(weir.delivered("of_slow", "slow")) == 4 * len(orders(1))

        (weir.folder / "stop").unlink()
        eventually(lambda: len(weir.delivered("of_slow", "slow")) == 5 * len(orders(1)))


def test_an_approval_promises_nothing_that_an_erasure_on_another_input_is_changing(weir):
    feeds = {feed: {"hold_back": {"records": 0}} for feed in ("orders", "other")}
    both = {"inputs": {"orders": ["category"], "other": ["id"]}, "sink": {"directory": "out/both"}}
    weir.write("weir.yaml", yaml.safe_dump({"feeds": feeds, "products": {"both": both}}))
    with Server(weir) as server, ThreadPoolExecutor() as pool:
        for day in range(1, 11):
            server.push("orders", orders(day, renamed=day == 10))
        for day in range(1, 201):
            server.push("other", orders(day))
        eventually(weir.held)
        repair = weir.write("fix.yaml", "steps:\n  - move: {from: category_code, to: category}\n")
        report = weir.json("repair", "test", "1", repair)

        erasure = pool.submit(weir.json, "erase", "other", "--where", "category = 'books'")
        eventually(lambda: "erasure_begun" in [event["type"] for event in weir.json("audit")["events"]])
        weir.run("approve", "1", "--sha256", report["sha256"], "--budget", report["backlog"])
        assert erasure.result()["records"] == 2000
        assert weir.json("incident", "show", "1")["state"] == "resolved"
        assert len(weir.delivered("both", "other")) == 4000
