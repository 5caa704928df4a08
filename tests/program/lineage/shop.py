"""The reference incident: `category_code` moves to `category.code`, and no product lists its fields."""

import json

import yaml
from harness import python_env

from lineage.datahub_stand_in import TOKEN, dataset

ORDERS = dataset("kafka", "orders")
STAGED = dataset("snowflake", "stg_orders")
TABLES = {name: dataset("snowflake", name) for name in ("category_sales", "revenue", "stock")}
COLUMNS = ["id", "category_code", "amount", "sku"]


def avro_path(name):
    return f"[version=2.0].[type=com.shop.Order].[type=string].{name}"


def stock_catalog(hub):
    """The topic's schema has v2 paths and its edges v1. Only category_sales uses the field, two hops away."""
    hub.add(ORDERS, map(avro_path, COLUMNS), owner="olga")
    hub.add(STAGED, reads={ORDERS: {"cat": "category_code", "amt": "amount", "sku": "sku"}})
    hub.add(TABLES["category_sales"], reads={STAGED: {"category": "cat", "total": "amt"}}, owner="ana")
    hub.add(TABLES["revenue"], reads={STAGED: {"total": "amt"}}, owner="raj")
    hub.add(TABLES["stock"], reads={ORDERS: {"item": "sku"}})
    return hub


def through_datahub(hub, via="graphql", **settings):
    datahub = {"url": hub.url, "token": TOKEN} | settings
    if via == "mcp":
        datahub["mcp"] = {"command": [str(python_env("datahub") / "mcp-server-datahub")]}
    return {"datahub": datahub, "feeds": {"orders": ORDERS}, "products": dict(TABLES)}


def configure(weir, lineage=None, products=None, **more):
    """Without `lineage`, products list their fields. `products` adds to each product's settings."""
    listed = {"category_sales": ["category_code", "amount"], "revenue": ["amount"], "stock": ["sku"]}
    config = {"feeds": {"orders": {}}, "products": {}} | more
    for name in TABLES | (products or {}):
        config["products"][name] = {
            "inputs": {"orders": "lineage" if lineage else listed[name]},
            "sink": {"directory": f"out/{name}", "format": "jsonl"},
        } | (products or {}).get(name, {})
    if lineage:
        config["lineage"] = lineage
    weir.write("weir.yaml", yaml.safe_dump(config))


def orders(day, moved=False):
    records = []
    for n in range(40):
        code = ["books", "toys", "food", "tools"][n % 4]
        category = {"category": {"code": code}} if moved else {"category_code": code}
        records.append({"id": day * 100 + n, **category, "amount": 10 + n % 7, "sku": f"S{n % 9}"})
    return records


def ingest(weir, day, records=None, status=0):
    name = weir.write(f"orders-2026-01-{day:02}.jsonl", records or orders(day))
    return weir.run("ingest", "orders", name, status=status)


def break_feed(weir):
    """Two good days and one with the change. Returns the incident's id."""
    ingest(weir, 1)
    ingest(weir, 2)
    ingest(weir, 3, orders(3, moved=True), status=1)
    (incident,) = weir.json("status")["incidents"]
    return incident["id"]


def prove_repair(weir, incident):
    weir.run("repair", "draft", incident, "-o", "repair.yaml")
    return weir.json("repair", "test", incident, "repair.yaml")


def approve(weir, incident, proof, *more):
    return weir.json("approve", incident, "--sha256", proof["sha256"], "--budget", proof["backlog"], *more)


def verdicts(weir, field="category_code"):
    """By product: "affected", "unaffected", or the kind of doubt."""
    products = weir.json("impact", "orders", field)["products"]
    return {product["name"]: product["doubt"] or product["verdict"] for product in products}


def incident_text(weir, incident):
    return json.dumps(weir.json("incident", "show", incident))


REFERENCE_VERDICTS = {"category_sales": "affected", "revenue": "unaffected", "stock": "unaffected"}
