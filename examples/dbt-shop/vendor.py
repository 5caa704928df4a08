"""Plays the vendor: writes one day's orders, and on the first day the customers, into incoming/.

usage: python3 vendor.py DAY [rename] [cents] [dark]
"""

import json
import random
import sys
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def customers() -> list[Record]:
    return [
        {
            "id": n,
            "name": f"Customer {n}",
            "region": ["north", "south", "east", "west"][n % 4],
            "tier": ["basic", "plus", "pro"][n % 3],
            "joined": f"2025-{n % 12 + 1:02}-{n % 28 + 1:02}",
        }
        for n in range(60)
    ]


def orders(day: int) -> list[Record]:
    chance = random.Random(day)
    return [
        {
            "id": day * 1000 + n,
            "customer_id": chance.randrange(60),
            "ordered_at": f"2026-01-{day:02}T{n * 7 // 60:02}:{n * 7 % 60:02}:{chance.randrange(60):02}",
            "channel": chance.choice(["web", "app", "phone"]),
            "category": chance.choice(["books", "games", "garden", "tools", "toys"]),
            "amount": chance.randrange(500, 9900) / 100,
            "quantity": chance.randint(1, 4),
            "coupon": chance.choice(["WELCOME", "WINTER", "FRIEND", "STAFF"]),
            "is_test": chance.random() < 0.1,
            "shipping": {
                "country": chance.choice(["DE", "FR", "PL"]),
                "method": chance.choice(["post", "van"]),
            },
            "note": chance.choice(["gift", "fragile", "leave at the door"]),
        }
        for n in range(200)
    ]


def changed(order: Record, changes: list[str]) -> Record:
    if "cents" in changes:
        order = order | {"amount": round(order["amount"] * 100)}
    if "dark" in changes:
        order = order | {"coupon": None}
    return {
        "product_group" if key == "category" and "rename" in changes else key: order[key] for key in order
    }


def write(feed: str, day: int, records: list[Record]) -> None:
    path = Path("incoming", feed, f"2026-01-{day:02}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


if __name__ == "__main__":
    today = int(sys.argv[1])
    write("orders", today, [changed(order, sys.argv[2:]) for order in orders(today)])
    if today == 1:
        write("customers", today, customers())
