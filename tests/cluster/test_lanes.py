"""Three workers share six partitions, through the reference incident and through failures."""

import contextlib
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import datetime

import pytest
from commit_relay import CommitRelay
from installation import suspended
from peers import Receiver, eventually
from reference import ON_CATEGORY, USES, moved, order
from topic_shop import FIRST_ORDER, STATUS_PAUSE, TopicShop, header

RUNNING = sorted(set(USES) - set(ON_CATEGORY))
TWO = {name: USES[name] for name in ["category_trends", "revenue"]}


@pytest.fixture
def alerts():
    with Receiver() as receiver:
        yield receiver


def three_workers(folder, kafka, database, uses, alerts=None):
    shop = TopicShop(folder, kafka, uses, database, workers=3)
    shop.config["control"]["takeover"] = "5s"
    for feed in shop.config["feeds"].values():
        feed["source"]["session"] = "5s"
    if alerts:
        shop.config["alerts"] = [{"webhook": f"{alerts.url}/alerts"}]
    return shop


def firing(alerts):
    """An alert that was sent again after a failure keeps its id."""
    bodies = alerts.bodies("/alerts")
    return {body["id"] for body in bodies if body["incident"] and body["event"] == "opened"}


@contextlib.contextmanager
def traffic(shop, *changes, pause=0.7, **options):
    """Keeps orders coming."""
    over = threading.Event()

    def send():
        while not over.wait(pause):
            shop.send(*changes, **options)

    with ThreadPoolExecutor() as background:
        sending = background.submit(send)
        try:
            yield
        finally:
            over.set()
        sending.result()


def await_progress(shop, worker=0):
    """Until the running products have passed all that was sent so far."""
    ends = shop.ends()

    def passed():
        shown = shop.products(worker)
        offsets = [
            product["checkpoints"]["orders"] for product in shown.values() if product["gate"] == "open"
        ]
        return all(one.get(number, 0) >= end for one in offsets for number, end in ends.items())

    eventually(passed, pause=STATUS_PAUSE)


def test_the_reference_incident_on_six_partitions_with_three_workers(tmp_path, kafka, database, alerts):
    with three_workers(tmp_path, kafka, database, USES, alerts) as shop:
        shop.start()
        shop.await_owners(3)
        shop.send()
        shop.await_delivery()
        assert (
            len(database.rows("select distinct writer from lanes where product = 'revenue' and part >= 0"))
            == 3
        )
        before, hold_point = deepcopy(shop.orders), shop.ends()

        shop.send(moved)
        shop.await_delivery(RUNNING)
        shop.send_customer()
        shop.await_backlog("category_sales", 13)
        for worker in range(3):
            assert shop.held(worker) == ON_CATEGORY
        for name in ON_CATEGORY:
            product = shop.products()[name]
            assert product["checkpoints"]["orders"] == hold_point == product["holds"][0]["offsets"]["orders"]
            assert shop.got(name, isolation_level="read_uncommitted") == before
        assert shop.got("category_sales", "customers") == {}
        assert "up to offsets 0:2 1:2 2:2 3:2 4:2 5:2" in shop.weirs[1].run("status").stdout
        [finding] = [
            f for f in shop.weir.json("incident", "show", "1")["findings"] if f["severity"] == "breaking"
        ]
        assert (finding["kind"], finding["field"], finding["to"]) == (
            "field_renamed",
            "category_code",
            "category.code",
        )

        shop.weirs[1].run("repair", "draft", "1", "-o", "draft.yaml")
        report = shop.weirs[1].json("repair", "test", "1", "draft.yaml")
        assert (report["passed"], report["backlog"]) == (True, 37)
        shop.approve(report, budget=36, status=1)
        assert shop.held() == ON_CATEGORY
        outcome = json.loads(shop.approve(report).stdout)
        assert (outcome["state"], outcome["replayed"]) == ("resolved", 37)

        shop.send(moved)
        shop.await_delivery()
        for name in ON_CATEGORY:
            assert shop.got(name) == shop.orders
        for name in RUNNING:
            assert shop.got(name) == {
                number: records[:2] + [moved(record) for record in records[2:4]] + records[4:]
                for number, records in shop.orders.items()
            }
        assert shop.got("category_sales", "customers") == {0: [{"id": 123, "region": "north"}]}
        assert len(shop.status()["incidents"]) == 1
        eventually(lambda: any(body["status"] == "resolved" for body in alerts.bodies("/alerts")))
        assert [body["event"] for body in alerts.bodies("/alerts")].count("opened") == 1


def ids(by_partition):
    return {number: [record["order_id"] for record in records] for number, records in by_partition.items()}


def test_the_incident_outlasts_failures_of_workers_broker_and_database(
    tmp_path, own_kafka, own_postgres, alerts
):
    database = own_postgres.database()
    with three_workers(tmp_path, own_kafka, database, USES, alerts) as shop:
        shop.start()
        shop.await_owners(3)
        with traffic(shop):
            await_progress(shop)
            shop.servers[2].kill()
            await_progress(shop)
            shop.servers[2].start()
            shop.await_owners(3)
        before = deepcopy(shop.orders)

        with traffic(shop, moved):
            with suspended(shop.servers[1].process):
                eventually(shop.held, pause=STATUS_PAUSE)
                await_progress(shop)
            shop.await_owners(3)
            own_kafka.server.restart()
            await_progress(shop)
            own_postgres.restart()
            shop.await_control()
            await_progress(shop)
        assert shop.held() == ON_CATEGORY
        for name in ON_CATEGORY:
            got = shop.got(name, isolation_level="read_uncommitted")
            assert all(record in before[number] for number, records in got.items() for record in records)

        with traffic(shop, moved), ThreadPoolExecutor() as background:
            report = shop.shadow()
            approval = background.submit(shop.approve, report)
            eventually(lambda: not shop.held())
            shop.servers[1].kill()
            approval.result()
            eventually(lambda: shop.status()["incidents"][0]["state"] == "resolved")
        shop.await_delivery()

        assert shop.weir.json("incident", "show", "1")["approval"]["replayed"] == report["backlog"]
        for name, product in shop.products().items():
            got = shop.got(name)
            assert ids(got) == ids(shop.orders)
            assert name in RUNNING or got == shop.orders
            assert product["inputs"][-1]["delivered"] == shop.count
        assert len(shop.status()["incidents"]) == 1
        assert len(firing(alerts)) == 1


@pytest.mark.parametrize("trapped", ["request", "answer"])
def test_a_former_owner_that_stalled_at_its_commit_is_fenced(tmp_path, kafka, database, trapped):
    with CommitRelay(kafka.server.port) as relay, three_workers(tmp_path, kafka, database, TWO) as shop:
        shop.config["kafka"]["brokers"] = "${BROKERS}"
        for weir in shop.weirs:
            weir.env["BROKERS"] = relay.brokers if weir is shop.weirs[2] else kafka.brokers
        shop.start()
        shop.await_owners(3)
        shop.send()
        shop.await_delivery()
        relay.trap(trapped)
        shop.send()
        relay.await_commit()
        with suspended(shop.servers[2].process):
            shop.send()
            shop.await_delivery()
            relay.release(forward=True)
        shop.await_owners(3)
        shop.send()
        shop.await_delivery()
        for name, product in shop.products().items():
            assert shop.got(name) == shop.orders
            assert (product["inputs"][0]["delivered"], product["sink_error"]) == (48, None)


def test_a_worker_without_postgresql_delivers_nothing(tmp_path, kafka, own_postgres):
    with TopicShop(tmp_path, kafka, TWO, own_postgres.database(), workers=2) as shop:
        shop.start().send()
        shop.await_delivery()
        before = deepcopy(shop.orders)
        own_postgres.stop()
        shop.send()
        for server in shop.servers:
            eventually(lambda server=server: "PostgreSQL" in server.log_path.read_text())
        assert shop.got("revenue", isolation_level="read_uncommitted") == before
        own_postgres.start()
        shop.await_control()
        shop.await_delivery()
        assert shop.got("revenue") == shop.orders


def test_a_partition_that_fails_leaves_the_other_workers_going(tmp_path, kafka, database):
    with three_workers(tmp_path, kafka, database, TWO) as shop:
        small = kafka.topic("small", 6, {"max.message.bytes": 2000})
        shop.config["products"]["category_trends"]["sink"] = {"kafka": small}
        shop.start()
        shop.await_owners(3)
        shop.send()
        shop.await_delivery()
        shop.send(count=1, partitions=[0], headers=[("large", random.randbytes(5000))])
        problem = eventually(lambda: shop.products()["category_trends"]["sink_error"])
        assert "the message at offset 2 of partition 0 of orders" in problem

        # Lanes are now far apart, and the counts must still be exact.
        writers = "select part, writer from lanes where product = 'category_trends'"
        owners = {row["part"]: row["writer"] for row in database.rows(writers)}
        others = [number for number, owner in owners.items() if owner != owners[0]]
        shop.send(count=8, partitions=others)
        eventually(lambda: shop.products()["category_trends"]["inputs"][0]["delivered"] == 20)
        product = shop.products()["category_trends"]
        assert (product["backlog"], product["sink_error"]) == (1, problem)
        assert product["checkpoints"]["orders"] == shop.ends() | {"0": 2}
        shop.send(moved)
        shop.await_backlog("category_trends", 13)
        report = shop.shadow()
        assert report["backlog"] == 13
        # Approved first, or a retry could deliver the large message before the approval counts it.
        shop.weir.run("approve", "1", "--sha256", report["sha256"], "--budget", 13, "--no-replay")
        kafka.set_topic_settings(small, {"max.message.bytes": 100000})
        eventually(lambda: shop.weir.json("resume", "1", status=None)["state"] == "resolved")
        assert shop.weir.json("resume", "1")["replayed"] == 13
        assert shop.got("category_trends") == shop.orders
        eventually(lambda: shop.products()["category_trends"]["sink_error"] is None)


def test_a_rollback_holds_again_and_a_replay_reaches_every_worker(tmp_path, kafka, database):
    with three_workers(tmp_path, kafka, database, TWO) as shop:
        shop.start()
        shop.await_owners(3)
        shop.send()
        shop.await_delivery()
        shop.send(moved)
        shop.await_backlog("category_trends", 12)
        assert shop.repair()["replayed"] == 12
        before = deepcopy(shop.orders)

        undone = shop.weirs[1].json("repair", "rollback", "1", "--reason", "A mistake", status=None)
        assert "category_trends" in undone["already_delivered"]
        shop.send(moved)
        shop.await_backlog("category_trends", 12)
        assert shop.held() == ["category_trends"]
        assert shop.got("category_trends", isolation_level="read_uncommitted") == before
        assert shop.repair()["replayed"] == 12

        assert shop.weirs[2].json("replay", "category_trends", "--from", "start")["replayed"] == 36
        for generation in (1, 2):
            assert shop.got("category_trends", generation=generation) == shop.orders
        assert len({header(m, "weir-id") for m in kafka.read(shop.topic("category_trends"))}) == 72


def test_a_command_delivers_by_itself_when_no_worker_runs(tmp_path, kafka, database):
    with TopicShop(tmp_path, kafka, TWO, database) as shop:
        shop.start().send()
        shop.await_delivery()
        shop.send(moved)
        shop.await_backlog("category_trends", 12)
        shop.servers[0].stop()
        outcome = shop.repair()
        assert (outcome["state"], outcome["replayed"]) == ("resolved", 12)
        assert shop.got("category_trends") == shop.orders


def test_a_change_in_one_partition_stops_all_of_them(tmp_path, kafka, database):
    """Run with -s to see how long that took."""
    with three_workers(tmp_path, kafka, database, TWO) as shop:
        shop.start()
        shop.await_owners(3)
        shop.send()
        shop.await_delivery()
        arrivals = []

        def read():
            with contextlib.closing(kafka.consumer(fetch_max_wait_ms=500)) as reader:
                reader.assign(kafka.partitions(shop.topic("category_trends")))
                while not over.is_set():
                    arrivals.extend(time.time() for some in reader.poll(100).values() for _ in some)

        def learns_of_hold(server):
            eventually(lambda: server.call("GET", "/v1/products/category_trends/gate")["gate"] == "held")
            return time.time()

        over = threading.Event()
        with ThreadPoolExecutor(4) as background, contextlib.ExitStack() as ending:
            ending.callback(over.set)
            background.submit(read)
            with traffic(shop, pause=0.1, partitions=range(1, 6), count=50):
                eventually(lambda: len(arrivals) > 600)
                sent = time.time()
                shop.send(moved, count=3, partitions=[0])
                known = max(background.map(learns_of_hold, shop.servers))
                eventually(lambda: shop.products()["category_trends"]["backlog"] > 1000, pause=STATUS_PAUSE)
            shop.await_delivery(["revenue"])
            product = shop.products()["category_trends"]
            eventually(lambda: len(arrivals) == sum(product["holds"][0]["offsets"]["orders"].values()))

        hold_point = product["holds"][0]["offsets"]["orders"]
        assert hold_point["0"] == 2
        assert shop.got("category_trends", isolation_level="read_uncommitted") == {
            number: records[: hold_point[str(number)]] for number, records in shop.orders.items()
        }
        held = datetime.fromisoformat(shop.status()["incidents"][0]["opened_at"]).timestamp()
        print(
            f"\nheld {held - sent:.2f} s after the change was sent; {known - held:.2f} s later every worker "
            f"said so, and {arrivals[-1] - held:.2f} s later the last earlier record was read"
        )


def test_files_from_before_the_feed_moved_to_kafka_are_replayed_first(tmp_path, kafka, database):
    with three_workers(tmp_path, kafka, database, TWO) as shop:
        in_kafka = shop.config["feeds"]["orders"]
        shop.config["feeds"]["orders"] = {}
        for product in shop.config["products"].values():
            product["sink"]["partitions"] = 6
        shop.save()
        shop.orders[0] = [order(FIRST_ORDER - 100 + n) for n in range(30)]
        shop.weir.run("ingest", "orders", shop.weir.write("earlier.jsonl", shop.orders[0]))
        shop.config["feeds"]["orders"] = in_kafka
        shop.start().await_owners(3)
        shop.send()
        shop.await_delivery()
        assert shop.weir.json("replay", "revenue", "--from", "start")["replayed"] == 42
        for generation in (1, 2):
            assert shop.got("revenue", generation=generation) == shop.orders
