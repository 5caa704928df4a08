"""What several workers leave to each other, and commands on other machines."""

import hashlib
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from installation import Installation, logged
from peers import eventually
from reference import Shop, moved
from serving import lines, make_token

PROGRAM_STEP = """\
import json, sys
with open({runs!r}, "a") as runs:
    runs.write("x")
for line in sys.stdin:
    record = json.loads(line)
    if "category" in record:
        record["category_code"] = record.pop("category")["code"]
    print(json.dumps(record))
"""


def states(site, worker=0):
    return {one["url"]: one["state"] for one in site.status(worker)["workers"]}


def await_states(site, *wanted):
    eventually(
        lambda: states(site) == dict(zip([server.url for server in site.servers], wanted, strict=True))
    )


def test_workers_start_at_once_on_an_empty_database_and_one_keeps_the_log(tmp_path, database):
    with Installation(tmp_path, postgres=database.url, workers=3) as site, ThreadPoolExecutor() as background:
        site.save()
        list(background.map(lambda server: server.start(), site.servers))
        await_states(site, "working", "working", "working")
        [keeper] = [worker["url"] for worker in site.status()["workers"] if worker["keeps_log"]]
        for server in site.servers:
            reply = server.request("POST", "/v1/feeds/orders/records", lines([{"amount": 1}]))
            assert reply.status == (200 if server.url == keeper else 409)
            assert server.url == keeper or f"--server {keeper}" in reply.message
            assert b"weir_decisions_lock_seconds_total" in server.request("GET", "/metrics").body
        assert sum((weir.folder / ".weir/log").exists() for weir in site.weirs) == 1
        assert eventually(lambda: site.got("revenue")) == [{"amount": 1}]


def test_another_machine_sees_the_state_and_leaves_the_embedded_log_alone(tmp_path, database):
    with Installation(tmp_path, postgres=database.url) as site:
        site.start().send(moved)
        site.await_all("revenue")
        laptop = site.elsewhere()
        assert laptop.held() == ["categories"]
        assert "working, keeps the embedded log" in laptop.run("status").stdout
        checks = {check["subject"]: check for check in laptop.json("doctor", status=None)["checks"]}
        assert checks["control state"]["result"] == checks["workers"]["result"] == "ok"
        there = f"--server {site.servers[0].url}"
        assert (
            there
            in laptop.run("ingest", "orders", laptop.write("more.jsonl", [{"amount": 1}]), status=1).stderr
        )
        assert there in laptop.run("repair", "draft", "1", "-o", "draft.yaml", status=1).stderr

        laptop.run("accept", "1", "--once", "--reason", "expected")
        assert site.await_all("categories") == site.got("revenue")
        assert not [event for event in laptop.json("audit")["events"] if "failed" in event["type"]]
        assert not (laptop.folder / ".weir/log").exists()

        token = make_token(laptop, "reader", "read")
        assert site.servers[0].request("GET", "/v1/status", token=token).status == 200
        laptop.run("token", "revoke", "reader")
        assert site.servers[0].request("GET", "/v1/status", token=token).status == 401


def test_a_repair_approved_elsewhere_runs_its_program_once_and_fills_one_directory(tmp_path, kafka, database):
    with Installation(tmp_path, kafka, database.url, workers=2) as site:
        site.add_product(
            "categories", ["category_code"], {"directory": "out/categories"}
        )  # On each one's own disk.
        site.start().send(moved)
        site.await_all("revenue")
        eventually(lambda: any((weir.folder / "out").exists() for weir in site.weirs))
        laptop = site.elsewhere()
        runs = tmp_path / "runs"
        program = PROGRAM_STEP.format(runs=str(runs)).encode()
        step = f"file: {laptop.write('fix.py', program)}, sha256: '{hashlib.sha256(program).hexdigest()}'"
        report = site.shadow(f"steps:\n  - program: {{{step}, run: ['{sys.executable}']}}\n", laptop)
        in_shadow = runs.read_text()
        site.approve(report, laptop)
        site.await_state("resolved")
        delivered = [weir.delivered("categories", "orders") for weir in [*site.weirs, laptop]]
        assert sorted(delivered, key=len) == [[], [], site.orders]
        assert runs.read_text() == in_shadow

        owner, other = sorted(range(2), key=lambda worker: not delivered[worker])
        site.servers[owner].stop()
        site.send(moved, worker=other)
        assert "is not running" in eventually(lambda: site.products(other)["categories"]["sink_error"])
        (site.weirs[owner].folder / "out").rename(site.weirs[other].folder / "out")
        eventually(lambda: site.weirs[other].delivered("categories", "orders") == site.orders)


def test_workers_with_another_configuration_stand_by(tmp_path, kafka, database):
    with Installation(tmp_path, kafka, database.url, workers=2) as site:
        old, new = site.start().servers
        laptop = site.elsewhere()
        new.stop()
        site.add_product("trends", ["category_code"])
        site.save(new.weir)
        new.start()
        await_states(site, "standing_by", "working")
        eventually(lambda: logged(old, "standing_by"))
        assert "stands by" in old.request("GET", "/readyz").message

        old.kill()
        old.start()  # Its configuration was replaced, so a restart does not bring it back.
        site.send(moved, worker=1)
        site.await_all("revenue")
        assert (site.held(1), site.got("trends")) == (["categories", "trends"], [])
        assert "another configuration" in laptop.run("status").stdout
        assert "another configuration" in laptop.run("accept", "1", "--reason", "fine", status=1).stderr
        await_states(site, "standing_by", "working")

        old.weir.run("reload")
        await_states(site, "working", "standing_by")
        site.save()
        old.weir.run("reload")
        await_states(site, "working", "working")
        old.stop()
        site.approve(site.shadow(weir=new.weir), new.weir)
        site.send(moved, worker=1)
        assert site.await_all("trends") == site.orders


def test_a_copy_of_a_running_workers_state_folder_is_refused(tmp_path, database):
    with Installation(tmp_path, postgres=database.url) as site:
        site.config["control"]["takeover"] = "2s"
        site.start()
        clone = site.elsewhere()
        shutil.copytree(
            site.weir.folder / ".weir", clone.folder / ".weir", ignore=shutil.ignore_patterns("*.sock")
        )
        assert "is a copy" in clone.run("serve", "--listen", "127.0.0.1:0", status=2).stderr


def test_a_thousand_products_take_few_threads_and_connections(tmp_path, database):
    with Installation(tmp_path, postgres=database.url) as site:
        for number in range(1000):
            site.config["products"][f"gate_{number}"] = {"inputs": {"orders": ["amount"]}}
        site.start().send()
        eventually(lambda: database.sql("select count(*) from checkpoints where records = 3") == "1002", 300)
        assert len(list(Path(f"/proc/{site.servers[0].process.pid}/task").iterdir())) < 50
        assert len(database.rows("select 1 from pg_stat_activity where datname = current_database()")) < 30


def test_a_state_folder_moves_to_postgres_in_the_middle_of_an_incident(weir, database):
    shop = Shop(weir)
    shop.send()
    shop.send(moved, status=1)
    report = shop.shadow("1")
    before, trail = shop.snapshot(), weir.json("audit")["events"]
    assert "control: {postgres: URL}" in weir.run("move-control", status=2).stderr

    shop.config["control"] = {"postgres": database.url}
    shop.save()
    assert "weir move-control" in weir.run("status", status=2).stderr
    moved_file = Path(weir.json("move-control")["old_file"])
    moved_file.rename(moved_file.with_suffix(""))  # As a crash after the commit leaves it.
    weir.run("move-control")
    assert shop.snapshot() == before
    assert weir.json("audit")["events"][:-1] == trail
    assert shop.approve(report)["state"] == "resolved"
    shop.send(moved)
    assert shop.got("recommendations") == shop.orders
    assert "pg_dump" in weir.run("backup", "copy", status=2).stderr

    del shop.config["control"]
    shop.save()
    assert "is in PostgreSQL" in weir.run("status", status=2).stderr


def test_a_state_folder_is_mixed_with_no_other_database(weir, database, tmp_path):
    shop = Shop(weir)
    other = Installation(tmp_path / "other", postgres=database.url)
    other.save()
    other.weir.run("ingest", "orders", other.weir.write("first.jsonl", other.fresh()))
    shop.config["control"] = {"postgres": database.url}
    shop.save()
    assert "nothing was moved" in weir.run("move-control", status=1).stderr
    assert (weir.folder / ".weir/control.db").exists()

    database.sql("drop schema public cascade; create schema public")
    refused = other.weir.run("ingest", "orders", other.weir.write("second.jsonl", other.fresh()), status=2)
    assert "knows nothing of" in refused.stderr


@pytest.mark.parametrize(
    ("control", "complaint"),
    [
        ("{postgres: 'postgresql://weir:s3@cret@127.0.0.1/x'}", "%40"),
        ("{postgres: s3cret}", "neither a URL"),
        ("{postgres: 'host=127.0.0.1', takeover: 10ms}", "from 1s"),
        ("{postgress: x}", "postgres"),
    ],
)
def test_a_mistake_under_control_names_its_line_and_no_password(weir, control, complaint):
    weir.write("weir.yaml", f"feeds: {{orders: {{}}}}\ncontrol: {control}\n")
    message = weir.run("status", status=2).stderr
    assert "weir.yaml:2" in message and complaint in message and "cret" not in message
