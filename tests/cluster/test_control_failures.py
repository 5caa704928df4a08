"""PostgreSQL goes away, and workers stall or die."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import PROGRAM
from installation import Installation, logged, suspended
from peers import eventually
from serving import lines


def on_insert(database, table, statement):
    database.sql(
        "create function hook() returns trigger language plpgsql"
        f" as $$ begin {statement}; return new; end $$;"
        f"create trigger hook after insert on {table} for each row execute function hook()"
    )


def waiting_for(database, event):
    sessions = (
        f"select pid from pg_stat_activity where datname = current_database() and wait_event = '{event}'"
    )
    return eventually(lambda: database.sql(sessions))


def readiness(server):
    return server.request("GET", "/readyz").status


def test_without_postgres_nothing_is_delivered_and_workers_resume_by_themselves(
    tmp_path, kafka, own_postgres
):
    with Installation(tmp_path, kafka, own_postgres.database().url, workers=2) as site:
        site.start().send()
        before = site.await_all("revenue")
        own_postgres.kill()
        kafka.send(site.config["feeds"]["orders"]["source"]["kafka"], site.fresh())
        for server in site.servers:
            eventually(lambda server=server: readiness(server) == 503)
            assert "cannot reach PostgreSQL" in server.request("GET", "/readyz").message
            assert server.request("GET", "/healthz").status == 200
        refused = site.elsewhere().run("doctor", status=2).stderr
        assert "cannot reach the control state" in refused
        assert site.got("revenue") == before

        own_postgres.start()
        assert site.await_all("revenue") == site.await_all("categories") == site.orders
        for server in site.servers:
            eventually(lambda server=server: readiness(server) == 200)
            assert len(logged(server, "control_lost")) == len(logged(server, "at_work")) >= 1
            assert own_postgres.PASSWORD not in server.log_path.read_text() + refused
        assert [
            event["type"] for event in site.weir.json("audit")["events"] if "failed" in event["type"]
        ] == []


def test_a_commit_whose_answer_is_lost_lands_once(tmp_path, own_postgres):
    database = own_postgres.database()
    database.sql("alter system set synchronous_commit = local")
    database.sql("alter system set synchronous_standby_names = 'absent'")
    own_postgres.restart()
    with Installation(tmp_path, postgres=database.url) as site, ThreadPoolExecutor() as background:
        [server] = site.start().servers
        # A batch is then committed, and its answer waits for a standby that never comes.
        on_insert(database, "batches", "set local synchronous_commit = on")
        records = site.fresh()
        headers = {"Idempotency-Key": "first", "Content-Type": "application/x-ndjson"}
        reply = background.submit(
            server.request, "POST", "/v1/feeds/orders/records", lines(records), headers=headers
        )
        database.sql(f"select pg_terminate_backend({waiting_for(database, 'SyncRep')})")
        assert reply.result().status == 503
        assert "may or may not have been stored" in reply.result().message
        database.sql("drop trigger hook on batches")

        assert server.push("orders", records, key="first")["repeated"]
        site.send()
        assert site.await_all("revenue") == site.orders


def test_a_process_that_stalls_in_a_transaction_loses_it(tmp_path, database):
    site = Installation(tmp_path, postgres=database.url, workers=2)
    site.save()
    stalling, other = site.weirs
    other.run("token", "list")
    on_insert(database, "tokens", "perform pg_sleep(3)")
    command = [PROGRAM, "token", "create", "late", "--role", "read"]
    with subprocess.Popen(command, cwd=stalling.folder, stderr=subprocess.PIPE, text=True) as process:
        waiting_for(database, "PgSleep")
        with suspended(process):
            other.run("token", "create", "prompt", "--role", "read")
        assert process.wait(120) == 2
        assert "PostgreSQL" in process.stderr.read()
    assert [token["name"] for token in other.json("token", "list")["tokens"]] == ["prompt"]


def test_a_worker_that_stalls_as_it_delivers_is_replaced_and_repeats_nothing(tmp_path, kafka, database):
    with Installation(tmp_path, kafka, database.url, workers=2) as site:
        first, second = site.servers
        site.start()
        second.stop()
        on_insert(database, "staged", "perform pg_sleep(3)")
        site.send()
        waiting_for(database, "PgSleep")
        with suspended(first.process):
            database.sql("drop trigger hook on staged")
            second.start()
            site.send(worker=1)
            assert site.await_all("revenue") == site.await_all("categories") == site.orders
            eventually(
                lambda: [worker["state"] for worker in site.status(1)["workers"]] == ["silent", "working"]
            )
            assert "is silent" in site.weirs[1].run("doctor", status=1).stdout
        eventually(lambda: logged(first, "at_work"))
        second.kill()
        site.send()
        assert site.await_all("revenue") == site.await_all("categories") == site.orders
