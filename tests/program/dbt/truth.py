"""Checks Weir's lineage against dbt itself: changes each column of each source, and sees which models differ.

usage: truth.py WEIR DATABASE, in a DuckDB project whose sources are loaded and whose weir.yaml binds them.
Prints {missed, differing, held, held_needlessly, unknown}, each a list of "FEED.COLUMN MODEL".
"""

import json
import subprocess
import sys
from pathlib import Path

import duckdb
import yaml
from dbt.cli.main import dbtRunner

PROGRAM, DATABASE = sys.argv[1:]
MANIFEST = dbtRunner().invoke(["-q", "parse"]).result
MODELS = {
    node.name: node.relation_name
    for node in MANIFEST.nodes.values()
    if node.resource_type in ("model", "snapshot") and node.relation_name
}


def sql(statement):
    with duckdb.connect(DATABASE) as database:
        return database.execute(statement).fetchall()


def build():
    """A digest of each model's rows; None if it fails."""
    for node in MANIFEST.nodes.values():
        if node.resource_type == "snapshot":
            sql(f"drop table if exists {node.relation_name}")
    only = ["--resource-type", "model", "--resource-type", "snapshot"]
    results = dbtRunner().invoke(["--log-level", "none", "build", "--full-refresh", *only]).result
    built = {one.node.name for one in results if one.status == "success"}
    rows = "select sum(hash(t::text)) from (select columns(lambda c: c not like 'dbt_%') from {}) t"
    return {name: sql(rows.format(table)) if name in built else None for name, table in MODELS.items()}


def changes(table, column):
    """Values that are missing, and values that belong to other rows."""
    rotated = f"coalesce(lead({column}) over (order by hash(rowid)), any_value({column}) over ())"
    for value in (f"if(rowid % 2 = 0, null, {column})", rotated):
        sql(
            f"create or replace table {table} as select * replace ({value} as {column}) "
            "from weir_clean order by rowid"
        )
        yield build()


def main():
    clean, again = build(), build()
    steady = [name for name in MODELS if clean[name] is not None and clean[name] == again[name]]
    subprocess.run([PROGRAM, "lineage", "refresh"], check=True, capture_output=True)
    found = {key: [] for key in ("missed", "differing", "held", "held_needlessly", "unknown")}
    for feed, asset in yaml.safe_load(Path("weir.yaml").read_text())["lineage"]["feeds"].items():
        table = (MANIFEST.sources | MANIFEST.nodes)[asset.removeprefix("dbt:")].relation_name
        sql(f"create or replace table weir_clean as from {table}")
        for name, *_ in sql("describe weir_clean"):
            impact = subprocess.check_output([PROGRAM, "impact", feed, name, "--format", "json"])
            said = {one["name"]: one for one in json.loads(impact)["products"]}
            runs = list(changes(table, f'"{name}"'))
            for model in steady:
                one = said.get(model, {"verdict": "unaffected", "passes": False})
                differs = any(run[model] != clean[model] for run in runs)
                held = one["verdict"] != "unaffected" and not one["passes"]
                marks = (
                    differs and one["verdict"] == "unaffected",
                    differs,
                    held,
                    held and not differs,
                    one["verdict"] == "unknown",
                )
                for pairs, mark in zip(found.values(), marks, strict=True):
                    pairs += [f"{feed}.{name} {model}"] * mark
        sql(f"create or replace table {table} as from weir_clean")
    print(json.dumps(found | {"models": steady}))


main()
