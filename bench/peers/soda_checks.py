"""Soda Core on DuckDB with one thread, with the checks that are nearest to what a scan looks at."""

import json
from collections.abc import Iterator
from pathlib import Path

import duckdb
from soda.scan import Scan

from bench.peers import timing
from bench.peers.duckdb_files import ORDER_COLUMNS, connect, reading


def load(path: Path) -> duckdb.DuckDBPyConnection:
    """Reads the file once. Over a view of it, each of Soda's queries would read it again."""
    database = connect()
    if path.suffix == ".csv":
        database.execute(f"CREATE TABLE records AS FROM {reading(path)}")
    else:
        database.execute(f"""
            CREATE TABLE nested AS FROM {reading(path)};
            CREATE VIEW records AS SELECT {ORDER_COLUMNS} FROM nested;
            CREATE VIEW items AS SELECT unnest(items, recursive := true) FROM nested""")
    return database


def checks(columns: dict[str, str]) -> Iterator[object]:
    yield "row_count > 0"
    yield {"schema": {"fail": {"when required column missing": list(columns)}}}
    for column, kind in columns.items():
        yield f"missing_percent({column}) < 90"
        yield f"duplicate_count({column}) >= 0"
        if kind in ("BIGINT", "DOUBLE"):
            yield from (f"{metric}({column}) < 1000000000000" for metric in ("min", "max", "avg"))
            yield f"percentile({column}, 0.5) < 1000000000000"
        elif kind == "VARCHAR":
            yield from (f"{metric}({column}) < 100" for metric in ("min_length", "max_length"))


def check(database: duckdb.DuckDBPyConnection) -> int:
    scan = Scan()
    scan.disable_telemetry()
    scan.add_duckdb_connection(database)
    scan.set_data_source_name("duckdb")
    records = database.execute("SELECT count(*) FROM records").fetchone()[0]
    for (table,) in database.execute("SELECT name FROM (SHOW TABLES) WHERE name != 'nested'").fetchall():
        columns = {row[0]: row[1] for row in database.execute(f"DESCRIBE {table}").fetchall()}
        scan.add_sodacl_yaml_str(json.dumps({f"checks for {table}": list(checks(columns))}), table)
    if scan.execute() != 0:
        raise SystemExit(f"checks failed on healthy data: {scan.get_logs_text()}")
    return int(records)


if __name__ == "__main__":
    timing.report("soda-core", load, check)
