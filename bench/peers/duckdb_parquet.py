"""Writes a file again as Parquet, with DuckDB's defaults. usage: FILE PARQUET"""

import sys
from pathlib import Path

from bench.peers.duckdb_files import connect, reading

if __name__ == "__main__":
    connect().sql(f"FROM {reading(Path(sys.argv[1]))}").write_parquet(sys.argv[2])
