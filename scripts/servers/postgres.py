"""Debian's PostgreSQL."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from servers.server import HOST, Server, ServerError, script


@cache
def programs() -> Path:
    script("install-packages", "postgres")
    found = [path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    if not found:
        raise ServerError("PostgreSQL is not under /usr/lib/postgresql; install it")
    return max(found, key=lambda path: float(path.parent.name))


class Database:
    def __init__(self, url: str) -> None:
        self.url = url

    def sql(self, statement: str) -> str:
        psql = [str(programs() / "psql"), self.url, "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statement]
        return subprocess.run(psql, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def rows(self, query: str) -> Any:
        return json.loads(self.sql(f"select coalesce(json_agg(q), '[]') from ({query}) q"))


class Postgres(Server):
    """Asks for a password."""

    NAME = "postgres"
    STOP = signal.SIGINT  # SIGTERM would wait for the clients to leave.
    PASSWORD = "pg-s3cret"

    def database(self, name: str = "postgres") -> Database:
        return Database(f"postgresql://weir:{self.PASSWORD}@{HOST}:{self.port}/{name}")

    def create_database(self, name: str) -> Database:
        self.database().sql(f'create database "{name}"')
        return self.database(name)

    @property
    def home(self) -> Path:
        return self.folder / "home"

    def process_options(self) -> dict[str, Any]:
        # PostgreSQL refuses to run as root.
        other_user = {"user": "postgres", "group": "postgres", "extra_groups": []}
        return {"cwd": self.home.resolve(), **(other_user if os.geteuid() == 0 else {})}

    def prepare(self) -> list[str | Path]:
        initdb = str(programs() / "initdb")
        if not self.home.exists():
            self.home.unlink(missing_ok=True)
            if os.geteuid() == 0:  # The other user may be unable to enter root's folders.
                self.home.symlink_to(tempfile.mkdtemp(prefix="weir-postgres-", dir="/var/tmp"))
                shutil.chown(self.home, "postgres")
            else:
                self.home.mkdir()
        if not (self.home / "data").exists():
            (self.home / "password").write_text(self.PASSWORD)
            (self.home / "password").chmod(0o644)
            options = "data -U weir --pwfile=password -A scram-sha-256 --no-sync -E UTF8 --locale=C"
            subprocess.run(
                [initdb, *options.split()], check=True, stdout=subprocess.DEVNULL, **self.process_options()
            )
        settings = {"timezone": "UTC", "max_connections": 300} | self.settings
        listen = ["-h", HOST, "-p", str(self.port), "-k", ""]
        return [programs() / "postgres", "-D", "data", *listen, *(f"--{k}={v}" for k, v in settings.items())]

    def is_ready(self) -> bool:
        return subprocess.run([programs() / "pg_isready", "-q", "-d", self.database().url]).returncode == 0

    def kill(self) -> None:
        self.stop(signal.SIGQUIT)  # Ends its other processes too, and the next start recovers from the WAL.

    def remove(self) -> None:
        self.kill()
        if self.home.is_symlink():
            shutil.rmtree(self.home.resolve(), ignore_errors=True)
        super().remove()
