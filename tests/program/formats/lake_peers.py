"""Writes Delta and Iceberg tables with their own libraries, in their own environment.

Takes one JSON request a line and answers each with a line.
"""

import json
import sys
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog


def iceberg(path, rows=None):
    catalog = SqlCatalog("test", uri=f"sqlite:///{path}.catalog", warehouse=str(Path(path).parent))
    catalog.create_namespace_if_not_exists("shop")
    if rows is not None:
        catalog.create_table_if_not_exists("shop.orders", rows.schema, location=path)
    return catalog.load_table("shop.orders")


def append(kind, path, rows, options=None):
    rows = pa.Table.from_pylist(rows)
    if kind == "delta":
        write_deltalake(path, rows, mode="append", **options or {})
    else:
        iceberg(path, rows).append(rows)


def overwrite(kind, path, rows):
    rows = pa.Table.from_pylist(rows)
    write_deltalake(path, rows, mode="overwrite") if kind == "delta" else iceberg(path).overwrite(rows)


def set_amount(kind, path, row):
    if kind == "delta":
        DeltaTable(path).update(new_values={"amount": row["amount"]}, predicate=f"id = {row['id']}")
    else:
        iceberg(path).upsert(pa.Table.from_pylist([row]), join_cols=["id"])


def delete(kind, path, condition):
    (DeltaTable(path) if kind == "delta" else iceberg(path)).delete(condition)


def compact(path, vacuum):
    table = DeltaTable(path)
    table.optimize.compact()
    if vacuum:
        table.vacuum(0, dry_run=False, enforce_retention_duration=False)


def rename(path, old, new):
    with iceberg(path).update_schema() as change:
        change.rename_column(old, new)


def expire(path):
    table = iceberg(path)
    table.maintenance.expire_snapshots().by_ids([one.snapshot_id for one in table.snapshots()[:-1]]).commit()


def read_delta(path):
    return pa.table(DeltaTable(path).scan()).to_pylist()


if __name__ == "__main__":
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(globals()[name](*arguments), default=str), flush=True)
