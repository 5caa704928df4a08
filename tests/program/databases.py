"""Real PostgreSQL, DuckDB and SQLite databases, through their own clients."""

import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import PROGRAM
from servers import Postgres

DATABASES = pytest.mark.parametrize("kind", ["postgres", "duckdb", "sqlite"])


@pytest.fixture(scope="module")
def postgres_server(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("server"), {"fsync": "off", "timezone": "Asia/Tokyo"}) as server:
        yield server.start()


@pytest.fixture
def postgres(postgres_server, weir):
    database = postgres_server.create_database(weir.folder.name)
    weir.env["DATABASE_URL"] = database.url
    return database


class Database:
    def __init__(self, kind, weir, request):
        self.kind, self.peer = kind, request.getfixturevalue("peer")
        self.postgres = request.getfixturevalue("postgres") if kind == "postgres" else None
        self.address = self.postgres.url if self.postgres else str(weir.folder / f"my shop?.{kind}")
        self.setting = f"{kind}: '{self.address}'"

    def run(self, script):
        if self.kind == "sqlite":
            with closing(sqlite3.connect(self.address)) as connection:
                return connection.executescript(script)
        return self.postgres.sql(script) if self.postgres else self.rows(script)

    def rows(self, query):
        if self.kind == "sqlite":
            with closing(sqlite3.connect(self.address)) as connection:
                return [list(row) for row in connection.execute(query)]
        if self.postgres:
            return [list(row.values()) for row in self.postgres.rows(query)]
        return self.peer("sql_in", self.address, query)


def kill_on_the_way(weir, *command):
    """Kills it ever later, until it gets through. The times only choose the places."""
    for pause in (0.01 * 1.3**tries for tries in range(40)):
        with subprocess.Popen(
            [PROGRAM, *command], cwd=weir.folder, env=weir.env, stdout=subprocess.DEVNULL
        ) as running:
            try:
                return running.wait(pause)
            except subprocess.TimeoutExpired:
                running.kill()
