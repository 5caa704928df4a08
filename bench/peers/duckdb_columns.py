"""DuckDB on one thread: the count, minimum, maximum and approximate distinct count of each column."""

from pathlib import Path

from bench.peers import timing
from bench.peers.duckdb_files import ORDER_COLUMNS, connect, reading

SUMMARY = ", ".join(
    f"{function}(COLUMNS(*))" for function in ("count", "min", "max", "approx_count_distinct")
)


def query(path: Path) -> str:
    if "flights" in path.name:
        return f"SELECT count(*), {SUMMARY} FROM {reading(path)}"
    return f"""
        WITH orders AS MATERIALIZED (FROM {reading(path)})
        FROM (SELECT count(*), {SUMMARY} FROM (SELECT {ORDER_COLUMNS} FROM orders)),
             (SELECT {SUMMARY} FROM (SELECT unnest(items, recursive := true) FROM orders))"""


if __name__ == "__main__":
    database = connect()
    timing.report("duckdb", query, lambda text: database.execute(text).fetchone()[0])
