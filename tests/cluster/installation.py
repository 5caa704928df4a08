"""A feed of orders and two products, on either log and either store, under one worker or several."""

import contextlib
import json
import signal

import yaml
from harness import Weir
from peers import eventually
from reference import MOVE_BACK, order
from workers import Workers

FIRST_ORDER = 90000


@contextlib.contextmanager
def suspended(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def logged(server, event):
    return [line for line in server.log() if line["event"] == event]


class Installation(Workers):
    """With `kafka` its log is a topic, and with `postgres`, a URL, its control state is there.

    Each worker has a folder of its own, and all deliver to one. Change `config` before `start`.
    """

    def __init__(self, folder, kafka=None, postgres=None, workers=1):
        self.home = Weir(folder)
        super().__init__(folder, workers)
        self.kafka = kafka
        self.config = {"feeds": {}, "products": {}} | ({"kafka": json.loads(kafka.yaml)} if kafka else {})
        self.add_feed("orders")
        if postgres:
            self.config["control"] = {"postgres": postgres, "takeover": "4s"}
        self.add_product("categories", ["category_code"])
        self.add_product("revenue", ["amount"])
        self.orders = []

    def add_feed(self, name):
        feed = self.config["feeds"][name] = {"hold_back": {"records": 0}}
        if self.kafka:
            feed |= {
                "source": {"kafka": self.kafka.topic(name), "session": "5s", "linger": "20ms"},
                "log": "kafka",
            }

    def add_product(self, name, fields, sink=None):
        sink = sink or {"directory": str(self.home.folder / "out" / name)}
        self.config["products"][name] = {"inputs": {"orders": fields}, "sink": sink}

    def save(self, *weirs):
        for weir in weirs or self.weirs:
            weir.write("weir.yaml", yaml.safe_dump(self.config))

    def elsewhere(self):
        """Another machine with the same configuration, and no server."""
        weir = Weir(self.home.folder / "elsewhere")
        self.save(weir)
        return weir

    def start(self):
        """The first worker keeps the embedded log."""
        self.save()
        history = [order(FIRST_ORDER + n) for n in range(-60, 0)]
        self.weir.run("learn", "orders", self.weir.write("history.jsonl", history))
        for server in self.servers:
            server.start()
        return self

    def fresh(self, *changes, count=3):
        """The next orders. They are remembered as they were before the changes."""
        records = [order(FIRST_ORDER + len(self.orders) + n) for n in range(count)]
        self.orders += records
        for change in changes:
            records = [change(record) for record in records]
        return records

    def send(self, *changes, worker=0, count=3):
        self.servers[worker].push("orders", self.fresh(*changes, count=count))

    def got(self, product):
        return self.home.delivered(product, "orders")

    def await_all(self, product):
        """Until the product has as many records as were sent."""
        eventually(lambda: len(self.got(product)) >= len(self.orders))
        return self.got(product)

    def shadow(self, repair=MOVE_BACK, weir=None):
        weir = weir or self.weir
        return weir.json("repair", "test", "1", weir.write("repair.yaml", repair))

    def approve(self, report, weir=None, status=0, **instead):
        evidence = report | instead
        arguments = ["--sha256", evidence["sha256"], "--budget", evidence["backlog"]]
        return (weir or self.weir).run("approve", report["incident"], *arguments, status=status)

    def await_state(self, state, worker=0):
        eventually(lambda: [incident["state"] for incident in self.status(worker)["incidents"]] == [state])
