"""The reference shop with its feeds and products in Kafka, served by one worker or several."""

import json
import threading
from collections import defaultdict
from operator import itemgetter

import yaml
from clients import patiently, unique
from peers import eventually
from reference import MOVE_BACK, order
from workers import Workers

FIRST_ORDER = 90000
STATUS_PAUSE = 0.3
CUSTOMERS = [{"id": 100 + n, "region": ["north", "south"][n % 2]} for n in range(23)]


def header(message, name):
    return dict(message.headers)[name].decode()


class TopicShop(Workers):
    """Remembers what each partition of a product on the old shape should end up with.

    With a `database` it has `workers` state folders. Change `config` before `start`.
    """

    def __init__(self, folder, kafka, uses, database=None, workers=1, partitions=6):
        super().__init__(folder, workers)
        self.kafka = kafka
        self.partitions = partitions
        feeds = sorted({feed for inputs in uses.values() for feed in inputs})
        self.sources = {feed: kafka.topic(feed, partitions if feed == "orders" else 1) for feed in feeds}
        self.config = {"kafka": json.loads(kafka.yaml), "feeds": {}, "products": {}}
        if database:
            self.config["control"] = {"postgres": database.url}
        for feed, topic in self.sources.items():
            self.config["feeds"][feed] = {"source": {"kafka": topic}, "log": "kafka"}
        for name, inputs in uses.items():
            self.config["products"][name] = {"inputs": dict(inputs), "sink": {"kafka": self.new_topic(name)}}
        self.orders = defaultdict(list)
        self.count = 0
        self.sending = threading.Lock()

    def new_topic(self, stem):
        """A name for Weir to create."""
        self.kafka.topics.append(unique(stem))
        return self.kafka.topics[-1]

    def topic(self, product):
        return self.config["products"][product]["sink"]["kafka"]

    def save(self):
        for weir in self.weirs:
            weir.write("weir.yaml", yaml.safe_dump(self.config, sort_keys=False))

    def start(self):
        self.save()
        history = {"orders": [order(FIRST_ORDER + n) for n in range(-60, 0)], "customers": CUSTOMERS}
        for feed in self.sources:
            self.weir.run("learn", feed, self.weir.write(f"{feed}.jsonl", history[feed]))
        for server in self.servers:
            server.start()
        return self

    def send(self, *changes, count=12, partitions=None, **options):
        """Spreads orders over the partitions, keyed by their id. Safe on any thread."""
        partitions = partitions or range(self.partitions)
        with self.sending:
            places = {}
            values = []
            for _ in range(count):
                record = order(FIRST_ORDER + self.count)
                places[record["order_id"]] = place = partitions[
                    sum(divmod(self.count, len(partitions))) % len(partitions)
                ]
                self.orders[place].append(record)
                self.count += 1
                for change in changes:
                    record = change(record)
                values.append(record)
            key = itemgetter("order_id")
            self.kafka.send(self.sources["orders"], values, lambda one: places[key(one)], key, **options)

    def send_customer(self):
        self.kafka.send(self.sources["customers"], [{"id": 123, "region": "north"}], key="123")

    def ends(self):
        """The orders' end offsets, as `status` shows offsets."""
        return {str(number): end for number, end in self.kafka.offsets(self.sources["orders"]).items()}

    def await_delivery(self, products=None, worker=0):
        """Until those products, or all, have every order that was sent and no backlog."""
        ends = self.ends()

        def delivered():
            shown = self.products(worker)
            wanted = [shown[name] for name in products or shown]
            return all(one["checkpoints"]["orders"] == ends and one["backlog"] == 0 for one in wanted)

        eventually(delivered, pause=STATUS_PAUSE)

    def await_owners(self, count):
        """Until that many workers share the orders."""
        name = f"{self.kafka.prefix}.feed.orders"

        def settled():
            group = patiently(lambda: self.kafka.admin.describe_groups([name]))[name]
            return (group["group_state"], len(group["members"])) == ("Stable", count)

        eventually(settled, pause=STATUS_PAUSE)

    def await_control(self):
        """Until each worker has the control state again."""
        eventually(lambda: all(server.request("GET", "/v1/status").status == 200 for server in self.servers))

    def await_backlog(self, product, records):
        eventually(lambda: self.products()[product]["backlog"] == records, pause=STATUS_PAUSE)

    def shadow(self, incident="1"):
        return self.weir.json("repair", "test", incident, self.weir.write("repair.yaml", MOVE_BACK))

    def approve(self, report, budget=None, status=0):
        budget = report["backlog"] if budget is None else budget
        arguments = ["--sha256", report["sha256"], "--budget", budget]
        return self.weir.run("approve", report["incident"], *arguments, "--format", "json", status=status)

    def repair(self):
        return json.loads(self.approve(self.shadow()).stdout)

    def got(self, product, feed="orders", generation=1, **options):
        """What a read-committed reader finds, by partition."""
        found = defaultdict(list)
        for message in self.kafka.read(self.topic(product), **options):
            if (header(message, "weir-feed"), header(message, "weir-generation")) == (feed, str(generation)):
                found[message.partition].append(json.loads(message.value))
        return found
