"""The reference incident's feeds and products, for the tests of the server."""

import hashlib
import sys

HELD = ["by_category", "by_region", "margins"]
RUNNING = ["billing", "fraud", "ledger", "shipping", "totals"]
REPAIR = "steps:\n  - move: {from: category.code, to: category_code}\n"
REPAIR_SHA256 = hashlib.sha256(REPAIR.encode()).hexdigest()


def configure(weir, more=""):
    inputs = dict.fromkeys(HELD, "orders: [category_code, amount]") | dict.fromkeys(
        RUNNING, "orders: [amount]"
    )
    inputs["by_region"] += ", customers: [region]"
    products = "".join(
        f"  {name}: {{inputs: {{{fields}}}, sink: {{directory: out/{name}, format: jsonl}}}}\n"
        for name, fields in inputs.items()
    )
    weir.write("weir.yaml", f"feeds:\n  orders: {{}}\n  customers: {{}}\nproducts:\n{products}{more}\n")


def order(number, moved=False):
    code = ["toys", "books", "garden"][number % 3]
    category = {"category": {"code": code}} if moved else {"category_code": code}
    return {"id": f"o{number:06}", "amount": 10 + number * 7 % 31, **category}


def customer(number):
    return {"id": f"c{number:06}", "region": ["north", "south"][number % 2]}


def learn(weir):
    for day in (1, 2):
        weir.write(f"history/orders/2026-01-0{day}.jsonl", [order(900000 + day * 100 + n) for n in range(60)])
        weir.write(
            f"history/customers/2026-01-0{day}.jsonl", [customer(900000 + day * 100 + n) for n in range(60)]
        )
    for feed in ("orders", "customers"):
        weir.run("learn", feed, f"history/{feed}")


def ingest_change(weir, *options):
    """Opens incident 1 with three orders."""
    weir.write("2026-01-03.jsonl", [order(n, moved=True) for n in range(3)])
    return weir.json("ingest", "orders", "2026-01-03.jsonl", *options, status=1)


def ids(weir, product, feed="orders"):
    return [record["id"] for record in weir.delivered(product, feed)]


def program_repair(weir, program):
    weir.write("fix.py", program)
    digest = hashlib.sha256(program.encode()).hexdigest()
    return f"steps:\n  - program: {{run: ['{sys.executable}'], file: fix.py, sha256: '{digest}'}}\n"
