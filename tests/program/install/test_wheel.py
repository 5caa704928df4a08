"""The wheel, installed away from the checkout."""

import json
import os
import subprocess
import venv

import pytest
from harness import PROGRAM, REPOSITORY
from manifests import configure, write_manifest
from shop import orders

PEER = ("../formats/lake_peers.py", "columnar")
USE = """
import duckdb, weir
print(weir.Client().ingest("orders", duckdb.sql("select 1 as id")).raw["delivered"]["load"])
print(duckdb.connect("shop.duckdb").sql("from orders").fetchall())
"""


def test_the_wheel_needs_nothing_else_and_its_extras_work(weir, peer):
    if not (PROGRAM.parent / "build.ninja").exists() or PROGRAM.parent.name in ("address", "thread"):
        pytest.skip("needs the folder of a plain build")
    home = weir.folder / "venv"
    venv.create(home, with_pip=True)

    def output(program, *arguments, **environment):
        done = subprocess.run(
            [home / "bin" / program, *arguments],
            cwd=weir.folder,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        return done.stdout + done.stderr

    wheel = subprocess.check_output([REPOSITORY / "scripts/wheel", PROGRAM.parent], text=True).strip()
    output("pip", "install", "--no-index", wheel)
    assert "resolved" in output("weir", "demo")
    [program] = home.glob("lib/*/site-packages/weir/_program/bin/weir")
    outside = [
        line.split()[0]
        for line in output("/usr/bin/ldd", program).splitlines()
        if "=>" in line and str(home) not in line
    ]
    assert {name.split(".")[0] for name in outside} <= {
        "libc",
        "libm",
        "libdl",
        "librt",
        "libpthread",
        "libresolv",
        "libz",
        "libstdc++",
        "libgcc_s",
    }

    write_manifest(weir, {"revenue": "select sum(amount) as total from {orders}"})
    configure(weir, "load: {inputs: {orders: '*'}, sink: {duckdb: shop.duckdb, table: orders}}")
    assert "lacks sqlglot; install Weir's extra [dbt]" in output("weir", "impact", "orders", "id")
    output("pip", "install", f"{wheel}[dbt,snowflake,bigquery,delta,iceberg]", "duckdb==2.0.0")
    assert "Unaffected\n  revenue" in output("weir", "impact", "orders", "id")
    assert output("python", "-c", USE) == "1\n[(1,)]\n"
    weir.write("other.yaml", "feeds: {f: {source: {adbc: snowflake, table: t}}}")
    assert "account is empty" in output("weir", "doctor", "-c", "other.yaml")
    weir.write("other.yaml", "feeds: {f: {source: {adbc: bigquery, table: t, options: {no_such_option: x}}}}")
    assert "no_such_option" in output("weir", "doctor", "-c", "other.yaml")
    for kind in ("delta", "iceberg"):
        peer("append", kind, weir.folder / kind, orders(1))
        scanned = json.loads(output("weir", "scan", kind, "--format", "json"))
        assert scanned["records"] == len(orders(1))
