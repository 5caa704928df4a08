"""Workers on Kafka and PostgreSQL join, stall and die during an incident, and the broker restarts."""

import importlib.util
import re
import signal
import subprocess
from pathlib import Path

from .. import shop
from ..stage import Stage
from ..waiting import CannotRun, expect, until
from ..weir import Weir

CLUSTER = Path(__file__).parents[2] / "scripts/cluster"
IN_TOPICS = ("category_sales", "revenue")  # The products that are delivered partition by partition.


def cluster(stage: Stage, *words: str) -> str:
    done = subprocess.run(
        [CLUSTER, "--folder", stage.folder / "servers", *words], capture_output=True, text=True
    )
    if done.returncode != 0:
        raise CannotRun(f"scripts/cluster {' '.join(words)} failed: {done.stderr}")
    return done.stdout


def add_worker(stage: Stage, name: str) -> Weir:
    worker = Weir(stage.weir.program, stage.folder / name)
    worker.folder.mkdir()
    worker.configure(stage.config)
    stage.cleanup.callback(worker.kill)
    worker.start()
    return worker


def workers_come_and_go(stage: Stage) -> None:
    if not importlib.util.find_spec("kafka"):
        raise CannotRun("it needs kafka-python; use the Python in `scripts/python-env cluster`")
    from .. import topics

    stage.cleanup.callback(cluster, stage, "remove")
    servers = dict(
        re.findall(r"^  (brokers|postgres): (\S+)", cluster(stage, "start", "kafka", "postgres"), re.M)
    )
    admin = topics.Admin(servers["brokers"])
    stage.cleanup.callback(admin.client.close)
    admin.create_feeds()
    load = stage.load = topics.TopicLoad(stage.load, servers["brokers"])
    stage.cleanup.callback(load.producer.close, timeout=1)

    stage.config["kafka"] = {"brokers": servers["brokers"]}
    stage.config["control"] = {"postgres": servers["postgres"], "takeover": "6s"}
    for feed in shop.FEEDS:
        stage.config["feeds"][feed] = {"source": {"kafka": feed, "session": "6s"}, "log": "kafka"}
    for product in IN_TOPICS:
        stage.consumers[product] = topics.Topic(servers["brokers"], product)
        stage.config["products"][product]["sink"] = stage.consumers[product].sink

    def await_members(count: int, because: str) -> None:
        def settled() -> list[int] | None:
            shares = admin.shares("weir.feed.orders")
            whole = sum(shares) == topics.PARTITIONS["orders"]
            return shares if whole and len(shares) == count and all(shares) else None

        shares = until(f"the broker to share the partitions among {count}", settled, every=0.3)
        stage.note(f"{because}; the broker shared out {'+'.join(map(str, shares))} partitions")
        stage.flow()

    def await_topics(*products: str) -> None:
        ends = dict(load.ends)

        def delivered() -> bool:
            states = stage.weir.products()
            return all(
                states[product]["checkpoints"][feed].get(str(partition), 0) >= end
                for product in products
                for (feed, partition), end in ends.items()
                if feed in shop.USES[product]
            )

        until(f"{' and '.join(products)} to reach {ends}", delivered, every=0.5)

    stage.open()
    second = add_worker(stage, "second")
    await_members(2, "a second worker joined")
    await_topics(*IN_TOPICS)
    change = stage.chance.choice(shop.CHANGES)
    incident = stage.break_feed(change)
    third = add_worker(stage, "third")
    await_members(3, "a third joined during the hold")

    second.send_signal(signal.SIGSTOP)
    await_members(2, "one stalled")
    await_topics(*(product for product in (*IN_TOPICS, "fulfilment") if product not in change.readers()))
    stage.expect_held(change.readers())
    stage.approve(stage.shadow(incident), "--no-replay")
    second.send_signal(signal.SIGCONT)
    third.kill()
    stage.await_state(incident, "resolved")
    await_topics(*IN_TOPICS)
    await_members(2, "it woke as the replay began, and another was killed")

    cluster(stage, "restart", "kafka")
    await_members(2, "the broker was restarted")
    load.stop()
    await_topics(*shop.USES)
    second.stop()
    opened = stage.pager.alerts("opened", "reopened")
    expect(len(opened) == 1, "one page for one change, however many workers", opened)
