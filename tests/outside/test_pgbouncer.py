"""PostgreSQL behind PgBouncer."""

import json
import os
import subprocess

import pytest
import shop
from clients import unique
from servers import Postgres, Server
from servers.postgres import programs
from servers.server import HOST


class PgBouncer(Server):
    NAME = "pgbouncer"

    def prepare(self):
        upstream = f"host={HOST} port={self.settings['port']} user=weir password={Postgres.PASSWORD}"
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = {upstream}\n[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {self.port}\n"
            f"auth_type = any\nunix_socket_dir =\npool_mode = {self.settings['mode']}\n"
            "default_pool_size = 50\n"
        )
        other_user = ["-u", "postgres"] if os.geteuid() == 0 else []  # It refuses to run as root.
        return ["/usr/sbin/pgbouncer", *other_user, "pgbouncer.ini"]

    def is_ready(self):
        return (
            subprocess.run([programs() / "pg_isready", "-q", "-h", HOST, "-p", str(self.port)]).returncode
            == 0
        )


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres"), {"fsync": "off"}) as server:
        yield server.start()


@pytest.fixture
def database(postgres):
    database = postgres.create_database(unique("weir"))
    database.sql("create table sales (id int primary key, amount int, category text)")
    return database


@pytest.fixture
def pooled(request, postgres, database, tmp_path_factory):
    """The database's URL through the pooler."""
    with PgBouncer(tmp_path_factory.mktemp("pool"), {"port": postgres.port, "mode": request.param}) as pool:
        yield database.url.replace(f":{postgres.port}/", f":{pool.start().port}/")


def configure(weir, sink, **more):
    product = {"inputs": {"orders": ["category"]}, "sink": {"postgres": sink, "table": "sales", "key": "id"}}
    weir.write("weir.yaml", json.dumps({"feeds": {"orders": {}}, "products": {"sales": product}} | more))


@pytest.mark.parametrize("pooled", ["session", "transaction"], indirect=True)
def test_a_sink_works_in_either_mode(weir, database, pooled):
    configure(weir, pooled)
    shop.break_feed(weir)
    assert shop.repair(weir).returncode == 0
    assert database.rows("select * from sales order by id") == [
        one for day in (1, 2, 3, 4) for one in shop.orders(day)
    ]
    assert weir.json("scan", pooled, "--table", "sales")["records"] == 120


@pytest.mark.parametrize("pooled", ["session"], indirect=True)
def test_the_control_state_works_in_session_mode(weir, database, pooled):
    configure(weir, database.url, control={"postgres": pooled})
    shop.break_feed(weir)
    assert shop.repair(weir).returncode == 0
    assert database.sql("select count(category) from sales") == "120"


@pytest.mark.parametrize("pooled", ["transaction"], indirect=True)
def test_the_control_state_refuses_transaction_mode(weir, database, pooled):
    configure(weir, database.url, control={"postgres": pooled})
    assert "session mode" in shop.ingest(weir, 1, status=2).stderr
