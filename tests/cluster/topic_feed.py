"""A feed of orders that comes from a topic, with one product on `category_code` and one that is not."""

import json
import random

import pytest
import yaml
from reference import MOVE_BACK

both_stores = pytest.mark.parametrize("weir", ["sqlite", "postgres"], indirect=True)


def by_customer(partitions):
    return lambda order: order["customer_id"] % partitions


def ids(records):
    return [record["order_id"] for record in records]


class TopicFeed:
    def __init__(self, weir, kafka, log="kafka", partitions=1, source=None, topic_settings=None, **feed):
        self.weir, self.kafka, self.partitions = weir, kafka, partitions
        self.topic = kafka.topic("orders", partitions, topic_settings)
        self.random = random.Random(7)
        self.made = 0
        self.feed = {
            "source": {"kafka": self.topic} | (source or {}),
            "log": log,
            "hold_back": {"records": 0},
        }
        self.feed |= feed
        self.config = {"kafka": json.loads(kafka.yaml), "feeds": {"orders": self.feed}, "products": {}}
        for name, field in {"categories": "category_code", "revenue": "amount"}.items():
            sink = {"directory": f"out/{name}"}
            self.config["products"][name] = {"inputs": {"orders": [field]}, "sink": sink}
        self.save()

    def save(self):
        self.weir.write("weir.yaml", yaml.safe_dump(self.config))

    def orders(self, count):
        first, self.made = self.made, self.made + count
        return [
            {
                "order_id": f"o-{number:07}",
                "ts": 1767225600 + number,
                "customer_id": self.random.randrange(1000, 9000),
                "category_code": self.random.choice(["books", "garden", "kitchen", "toys"]),
                "amount": f"{self.random.lognormvariate(3, 0.7):.2f}",
            }
            for number in range(first, self.made)
        ]

    def send(self, count, change=None, partition=None):
        """Returns the orders as they were before `change`."""
        orders = self.orders(count)
        place = by_customer(self.partitions) if partition is None else partition
        self.kafka.send(self.topic, map(change, orders) if change else orders, partition=place)
        return orders

    def check(self):
        """Catches up, and returns the messages of the new warnings and breaking findings."""
        result = self.weir.json("check")
        assert not result["warnings"], result["warnings"]
        return [finding["message"] for finding in result["findings"] if finding["severity"] != "info"]

    def got(self, product="revenue"):
        return self.weir.delivered(product, "orders")

    def repair(self, incident="1", text=MOVE_BACK):
        shadow = self.weir.json("repair", "test", incident, self.weir.write("repair.yaml", text))
        return self.weir.json(
            "approve", incident, "--sha256", shadow["sha256"], "--budget", shadow["backlog"]
        )

    def in_partitions(self, records):
        """Equal for two lists that have the same records, in the same order within each partition."""
        return sorted(records, key=by_customer(self.partitions))
