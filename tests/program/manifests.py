"""dbt manifests for tests that need no dbt."""

import json
import re

SOURCES = {"orders": "main.orders", "customers": "main.customers"}


def write_manifest(weir, models, adapter="duckdb", sources=SOURCES):
    """`models` gives each one's SQL, or (SQL, config). {name} stands for a model or source."""
    ids = {name: f"source.shop.raw.{name}" for name in sources} | {
        name: f"model.shop.{name}" for name in models
    }
    relations = sources | {name: f"main.{name}" for name in models}
    manifest = {
        "metadata": {"dbt_schema_version": "/dbt/manifest/v12.json", "adapter_type": adapter},
        "sources": {},
        "nodes": {},
    }
    for name, relation in relations.items():
        schema, table = relation.split(".")
        node = {
            "name": name,
            "source_name": "raw",
            "schema": schema,
            "alias": table,
            "relation_name": relation,
        }
        manifest["sources" if name in sources else "nodes"][ids[name]] = node
        if name in models:
            sql, config = models[name] if isinstance(models[name], tuple) else (models[name], {})
            parents = [one for one in re.findall(r"\{(\w+)\}", sql) if one in ids and one != name]
            node |= {
                "raw_code": config.get("raw_code", sql),
                "language": config.get("language", "sql"),
                "compiled_code": re.sub(r"\{(\w+)\}", lambda named: relations.get(named[1], named[0]), sql),
                "config": {"materialized": "table"} | config,
                "depends_on": {"nodes": [ids[one] for one in parents]},
            }
    weir.write("target/manifest.json", json.dumps(manifest))


def configure(weir, products="", feed=""):
    weir.write(
        "weir.yaml",
        f"""
        feeds: {{orders: {{{feed}}}, customers: {{}}}}
        products: {{{products}}}
        lineage:
          dbt: {{manifest: target/manifest.json, models: all}}
          feeds: {{orders: "dbt:source.shop.raw.orders", customers: "dbt:source.shop.raw.customers"}}
        """,
    )


def verdicts(weir, field, feed="orders"):
    products = weir.json("impact", feed, field)["products"]
    return {one["name"]: "passes" if one["passes"] else one["verdict"] for one in products}
