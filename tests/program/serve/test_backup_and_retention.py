import json
import shutil
import threading

import pytest
import served_shop as shop
from peers import eventually
from serving import Server


def test_a_backup_taken_under_load_restores_holds_and_backlog(weir):
    shop.configure(weir)
    shop.learn(weir)
    shop.ingest_change(weir)
    with Server(weir) as server:
        server.push("orders", [shop.order(3, moved=True)])
        backup = threading.Thread(target=weir.run, args=("backup", "saved"))
        backup.start()
        number = 4
        while backup.is_alive() and number < 100:
            server.push("orders", [shop.order(number, moved=True)])
            number += 1
        backup.join()
        lost = server.push("orders", [shop.order(number, moved=True)])["sequence"]
    assert "overwrites nothing" in weir.run("restore", "saved", status=2).stderr
    assert "exists already" in weir.run("backup", "saved", status=2).stderr

    shutil.rmtree(weir.folder / ".weir")
    batches = weir.json("restore", "saved")["batches"]
    assert 2 <= batches < lost
    assert weir.held() == shop.HELD
    weir.write("fix.yaml", shop.REPAIR)
    weir.run(
        "approve",
        "1",
        "--sha256",
        shop.REPAIR_SHA256,
        "--budget",
        weir.json("repair", "test", "1", "fix.yaml")["backlog"],
    )
    with Server(weir) as server:
        # A sink that remembers delivery ids must not take a new batch for one that was lost.
        assert server.push("orders", [shop.order(777, moved=True)])["sequence"] > lost
        eventually(lambda: "o000777" in shop.ids(weir, "margins"))
    assert shop.ids(weir, "margins") == [shop.order(n)["id"] for n in [*range(batches + 2), 777]]
    assert len(shop.ids(weir, "totals")) == len(set(shop.ids(weir, "totals")))


def flip_last_byte(path):
    path.write_bytes(path.read_bytes()[:-1] + b"?")


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda folder: flip_last_byte(folder / "log/000000000001.log"), "checksum"),
        (lambda folder: flip_last_byte(folder / "control.db"), "has changed"),
        (lambda folder: (folder / "log/000000000001.log").unlink(), "missing"),
        (lambda folder: (folder / "backup.json").unlink(), "not a whole backup"),
        (lambda folder: (folder / "backup.json").write_text(json.dumps({"version": 2})), "upgrade Weir"),
    ],
)
def test_a_damaged_backup_is_refused_and_leaves_nothing(weir, damage, reason):
    shop.configure(weir)
    weir.run("ingest", "orders", weir.write("a.jsonl", [shop.order(1)]))
    weir.run("backup", "saved")
    shutil.rmtree(weir.folder / ".weir")
    damage(weir.folder / "saved")
    assert reason in weir.run("restore", "saved", status=2).stderr
    assert not list(weir.folder.glob(".weir*"))


def test_commands_apply_retention_up_to_a_hold_and_replay_names_the_gap(weir):
    shop.configure(weir, "retention: {size: 1, warn_below: 100%}")
    shop.learn(weir)
    weir.run("ingest", "orders", weir.write("2026-01-02.jsonl", [shop.order(n) for n in range(10, 13)]))
    shop.ingest_change(weir)
    expired = {batch["name"]: batch["expired"] for batch in weir.json("feed", "show", "orders")["batches"]}
    assert expired == {"2026-01-02.jsonl": True, "2026-01-03.jsonl": False}
    assert "retention" in weir.run("replay", "totals", "--from", "2026-01-02.jsonl", status=None).stderr
    assert {"expired", "retention_blocked", "disk_low"} <= {
        event["type"] for event in weir.json("audit")["events"]
    }

    weir.run("accept", "1", "--reason", "expected")
    assert len(shop.ids(weir, "margins")) == 6
    assert not [path for path in (weir.folder / ".weir/log").iterdir() if b"amount" in path.read_bytes()]
    assert weir.json("backup", "saved")["batches"] == 0
    shutil.rmtree(weir.folder / ".weir")
    (weir.folder / ".weir/lost+found").mkdir(parents=True)  # As on a new volume.
    weir.run("restore", "saved")
    weir.run(
        "ingest", "orders", weir.write("2026-01-04.jsonl", [shop.order(n, moved=True) for n in range(20, 23)])
    )
    assert len(shop.ids(weir, "margins")) == 9
