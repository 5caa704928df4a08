"""The made-up shop: its records, its products, and the changes that its producers make without warning."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

from .checker import Record

USES = {
    "category_sales": {"orders": ["category_code", "amount"], "customers": ["region"]},
    "recommendations": {"orders": ["category_code", "customer_id"]},
    "revenue": {"orders": ["amount", "ts"]},
    "fulfilment": {"orders": ["id", "country"]},
}


def order(name: str, chance: random.Random) -> Record:
    return {
        "id": name,
        "ts": int(time.time()) - chance.randrange(30),
        "customer_id": chance.randrange(10_000, 60_000),
        "category_code": chance.choices(["books", "garden", "kitchen", "toys"], [4, 1, 2, 3])[0],
        "amount": f"{1 + chance.lognormvariate(3.3, 0.6):.2f}",
        "country": chance.choices(["DE", "FR", "NL", "US"], [3, 2, 1, 4])[0],
        "coupon": f"SAVE{chance.randrange(10, 40)}" if chance.random() < 0.2 else None,
        "parcel": {"grams": chance.randrange(100, 5000), "express": chance.random() < 0.3},
    }


def customer(name: str, chance: random.Random) -> Record:
    return {"id": name, "region": chance.choice(["north", "south", "west"]), "age": chance.randrange(18, 90)}


FEEDS = {"orders": order, "customers": customer}


@dataclass(frozen=True)
class Change:
    """An upstream change to one field of `orders`."""

    name: str
    field: str
    becomes: Callable[[object], Record]

    def apply(self, record: Record) -> Record:
        changed: Record = {}
        for key, value in record.items():
            changed |= self.becomes(value) if key == self.field else {key: value}
        return changed

    def readers(self) -> list[str]:
        return sorted(name for name, inputs in USES.items() if self.field in inputs["orders"])


MOVED = Change("category_code moves", "category_code", lambda value: {"category": {"code": value}})
NUMERIC = Change("amount becomes a number", "amount", lambda value: {"amount": float(str(value))})
MILLISECONDS = Change("ts is in milliseconds", "ts", lambda value: {"ts": int(str(value)) * 1000})
RENAMED = Change("customer_id is renamed", "customer_id", lambda value: {"customerId": value})
CHANGES = [MOVED, NUMERIC, MILLISECONDS, RENAMED]
