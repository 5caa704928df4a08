"""The reference shop: eight products on `orders`, three of them on `category_code`."""

import hashlib

import yaml

USES = {
    "category_sales": {"orders": ["category_code", "amount", "customer_id"], "customers": ["id", "region"]},
    "category_trends": {"orders": ["category_code", "ts"]},
    "recommendations": {"orders": ["category_code", "customer_id"]},
    "revenue": {"orders": ["amount", "ts"]},
    "invoices": {"orders": ["order_id", "amount"]},
    "fulfilment": {"orders": ["order_id", "customer_id"]},
    "fraud_checks": {"orders": ["customer_id"]},
    "order_counts": {"orders": ["order_id", "ts"]},
}
ON_CATEGORY = ["category_sales", "category_trends", "recommendations"]
ON_AMOUNT = ["category_sales", "invoices", "revenue"]
MOVE_BACK = "steps:\n  - move: {from: category.code, to: category_code}\n"


def order(number):
    return {
        "order_id": f"o-{number:05}",
        "ts": 1767225600 + 600 * number,
        "customer_id": 100 + number * 7 % 23,
        "category_code": ["books", "garden", "kitchen", "toys"][number % 4],
        "amount": f"{20 + number * 13 % 61}.50",
    }


def moved(record):
    """The order with `category_code` at `category.code`."""
    return dict(("category", {"code": v}) if k == "category_code" else (k, v) for k, v in record.items())


def numeric(record):
    return record | {"amount": float(record["amount"])}


class Shop:
    """Sends numbered batches, and remembers what a product on the old shape should end up with."""

    def __init__(self, weir, **settings):
        self.weir = weir
        self.config = {"feeds": {"orders": {}, "customers": {}}, "products": {}} | settings
        for name, inputs in USES.items():
            self.add_product(name, inputs)
        self.orders = []
        self.batches = 0
        weir.run("learn", "orders", weir.write("history.jsonl", [order(90000 + n) for n in range(-60, 0)]))
        customers = [{"id": 100 + n, "region": ["north", "south"][n % 2]} for n in range(23)]
        weir.run("learn", "customers", weir.write("customers.jsonl", customers))

    def add_product(self, name, inputs, **settings):
        sink = {"directory": f"out/{name}", "format": "jsonl"}
        self.config["products"][name] = {"inputs": dict(inputs), "sink": sink} | settings
        self.save()

    def save(self):
        self.weir.write("weir.yaml", yaml.safe_dump(self.config))

    def write(self, *changes, count=3):
        fresh = [order(90000 + len(self.orders) + n) for n in range(count)]
        self.orders += fresh
        for change in changes:
            fresh = [change(record) for record in fresh]
        self.batches += 1
        return self.weir.write(f"orders-{self.batches:03}.jsonl", fresh)

    def send(self, *changes, count=3, status=0):
        return self.weir.json("ingest", "orders", self.write(*changes, count=count), status=status)

    def send_customer(self, status=0):
        name = self.weir.write("customer.jsonl", [{"id": 123, "region": "north"}])
        return self.weir.json("ingest", "customers", name, status=status)

    def shadow(self, incident, repair=None, status=0):
        """Tests the repair, or with none the draft."""
        name = f"repair-{incident}.yaml"
        if repair is None:
            self.weir.run("repair", "draft", incident, "-o", name)
        else:
            self.weir.write(name, repair)
        return self.weir.json("repair", "test", incident, name, status=status)

    def approve(self, report, status=0):
        arguments = ["--sha256", report["sha256"], "--budget", report["backlog"]]
        return self.weir.json("approve", report["incident"], *arguments, status=status)

    def got(self, product):
        return self.weir.delivered(product, "orders")

    def states(self):
        return [incident["state"] for incident in self.weir.json("incident", "list")["incidents"]]

    def snapshot(self):
        """All that a shadow run or a refusal must leave alone."""
        files = {path: path.read_bytes() for path in (self.weir.folder / "out").rglob("*") if path.is_file()}
        products = {
            name: (p["gate"], p["backlog"], p["checkpoints"]) for name, p in self.weir.products().items()
        }
        return files, products, self.weir.json("feed", "show", "orders")["baseline"]


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()
