"""A till's daily sales as the feed `f`, and products that list their fields."""

import datetime
import random

import yaml
from mending import as_text


def sales(day, count=200):
    rng = random.Random(day)
    return [
        {
            "id": day * 1000 + n,
            "amount": round(rng.lognormvariate(3, 0.6), 2),
            "channel": rng.choice(["web", "app", "till"]),
            "email": f"buyer{rng.randrange(10**6)}@example.com",
        }
        for n in range(count)
    ]


def date_of(day):
    return datetime.date(2026, 1, 5) + datetime.timedelta(day)


def renamed(rows, **names):
    return [{names.get(key, key): value for key, value in row.items()} for row in rows]


def changed(rows, **changes):
    """Each change is a value, or a function of the record."""
    return [row | {k: v(row) if callable(v) else v for k, v in changes.items()} for row in rows]


def cents(row):
    return round(row["amount"] * 100)


class Till:
    def __init__(self, weir, products, feed=None, days=12, rows=sales, **more):
        """`products` maps each name to its fields, or to all its settings. It learns `days` of history."""
        self.weir, self.rows, self.day = weir, rows, days
        self.config = {"feeds": {"f": feed or {}}, "products": {}} | more
        for name, given in products.items():
            plain = {"inputs": {"f": given}, "sink": {"directory": f"out/{name}", "format": "jsonl"}}
            self.config["products"][name] = given if isinstance(given, dict) else plain
        self.save()
        if days:
            weir.run("learn", "f", *(self.write(day, rows(day)) for day in range(days)))

    def save(self):
        self.weir.write("weir.yaml", yaml.safe_dump(self.config, sort_keys=False))

    def write(self, day, rows, ending="jsonl"):
        return self.weir.write(f"{date_of(day)}.{ending}", as_text(rows, ending))

    def send(self, rows=None, ending="jsonl", status=None, **changes):
        """Sends the next day."""
        name = self.write(self.day, changed(rows or self.rows(self.day), **changes), ending)
        self.day += 1
        return self.weir.json("ingest", "f", name, status=status)

    def at(self, day, hour=6):
        self.weir.set_clock(datetime.datetime.combine(date_of(day), datetime.time(hour)))

    def got(self, product):
        return self.weir.delivered(product, "f")

    def mend(self, incident="1"):
        self.weir.run("repair", "draft", incident, "-o", "fix.yaml")
        proof = self.weir.json("repair", "test", incident, "fix.yaml")
        return self.weir.json("approve", incident, "--sha256", proof["sha256"], "--budget", proof["backlog"])
