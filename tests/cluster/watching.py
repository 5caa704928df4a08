"""A topic that Weir watches and that its products read for themselves."""

import json

import yaml
from reference import order


class Watched:
    """`sales` uses `category_code`, and `revenue` does not. The topic starts with 300 good orders."""

    def __init__(self, weir, kafka, partitions=2, settings=None, **top):
        self.weir, self.kafka, self.partitions = weir, kafka, partitions
        self.topic = kafka.topic("orders", partitions, settings)
        self.feed = {"source": {"kafka": self.topic}, "log": "kafka", "hold_back": {"records": 0}}
        self.products = {
            "sales": {"inputs": {"orders": ["category_code"]}},
            "revenue": {"inputs": {"orders": ["amount"]}},
        }
        self.config = {"kafka": json.loads(kafka.yaml), "feeds": {"orders": self.feed}}
        self.config |= {"products": self.products, **top}
        self.sent = 0
        self.save()
        self.send(300)

    def save(self):
        self.weir.write("weir.yaml", yaml.safe_dump(self.config))

    def send(self, count, change=lambda record: record, **options):
        """Deals orders out to the partitions in turn."""
        for partition in range(self.partitions):
            numbers = range(self.sent + partition, self.sent + count, self.partitions)
            self.kafka.send(self.topic, [change(order(n)) for n in numbers], partition, **options)
        self.sent += count

    def check(self, *arguments):
        return self.weir.json("check", *arguments, status=None)
