"""How the peers that run on DuckDB read a file."""

from pathlib import Path

import duckdb

# Each leaf of an order but for those of its items.
ORDER_COLUMNS = "* EXCLUDE (user, items), unnest(user)"


def connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def reading(path: Path) -> str:
    """A table function. Like a scan, it is told no column and no type."""
    name = "'" + str(path).replace("'", "''") + "'"
    if path.suffix == ".csv":
        return f"read_csv({name}, nullstr = ['', 'NA'])"
    if path.suffix == ".parquet":
        return f"read_parquet({name})"
    return f"read_json({name}, format = 'newline_delimited')"
