"""The example project, with the real dbt and its own job."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from harness import PROGRAM, REPOSITORY, Weir, python_env
from manifests import configure
from shop import break_feed, repair

PEER = ("../formats/columnar_peers.py", "columnar")
EXAMPLE = REPOSITORY / "examples/dbt-shop"
MODELS = sorted({path.stem for path in EXAMPLE.glob("models/*/*.sql")} - {"real_orders"})
USERS = {
    "rename": {"category_units", "favourite_categories"},
    "cents": {"big_orders", "daily_revenue", "region_revenue", "revenue_report"},
    "dark": {"coupon_use"},
}
PASSERS = {"stg_orders", "order_facts", "customer_orders"}


class Project:
    def __init__(self, folder, peer, postgres=None):
        shutil.copytree(EXAMPLE, folder)
        self.weir, self.peer, self.postgres = Weir(folder), peer, postgres
        self.weir.env["PATH"] = os.pathsep.join(
            [str(PROGRAM.parent), str(python_env("dbt")), os.environ["PATH"]]
        )
        if postgres:
            url = urlsplit(postgres.url)
            login = {
                "HOST": url.hostname,
                "PORT": url.port,
                "USER": url.username,
                "PASSWORD": url.password,
                "DATABASE": url.path[1:],
            }
            self.weir.env |= {f"PG{key}": str(value) for key, value in login.items()} | {
                "SHOP_TARGET": "postgres"
            }
        self.run("dbt", "run-operation", "create_raw_tables")
        self.weir.run("init", "--dbt", ".", "--load")
        self.weir.write(
            "weir.yaml", (folder / "weir.yaml").read_text().replace("mode: observe", "mode: enforce")
        )
        for day in range(1, 11):
            self.run("python", "vendor.py", str(day))

    def run(self, *command):
        done = subprocess.run(
            command, cwd=self.weir.folder, env=self.weir.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def night(self, day, *changes):
        self.run("python", "vendor.py", str(day), *changes)
        self.run("./nightly.sh")
        queries = [f"select t::text as row from analytics.{model} t" for model in MODELS]
        if self.postgres:
            answers = map(self.postgres.rows, queries)
        else:
            answers = self.peer("each_sql_in", self.weir.folder / "shop.duckdb", queries)
        return {model: sorted(map(str, rows)) for model, rows in zip(MODELS, answers, strict=True)}

    def approve(self, shadow):
        approved = self.weir.json(
            "approve", shadow["incident"], "--sha256", shadow["sha256"], "--budget", shadow["backlog"]
        )
        assert approved["state"] == "resolved"
        return approved

    def repair(self, incident):
        self.weir.run("repair", "draft", incident, "-o", f"fix-{incident}.yaml")
        return self.approve(self.weir.json("repair", "test", incident, f"fix-{incident}.yaml"))


@pytest.mark.parametrize("kind", ["duckdb", "postgres"])
def test_the_shop_lives_through_a_rename_cents_and_a_dark_column(tmp_path, peer, kind, request):
    server = request.getfixturevalue("postgres_server") if kind == "postgres" else None
    shop, twin = (
        Project(tmp_path / name, peer, server and server.create_database(name)) for name in ("shop", "twin")
    )
    before = shop.night(10)

    def check(day, changes, open_ones):
        nonlocal before
        now, clean = shop.night(day, *changes), twin.night(day)
        held = set().union(*(USERS[change] for change in open_ones))
        assert set(shop.weir.json("dbt", "exclude")["models"]) == held
        for model in MODELS:
            if model in held:
                assert now[model] == before[model], model
            elif model in PASSERS and open_ones:
                assert len(now[model]) == len(clean[model]), model
            else:
                assert now[model] == clean[model], model
        before = now

    check(11, ["rename"], ["rename"])
    check(12, ["rename", "cents"], ["rename", "cents"])
    [rebuild] = shop.repair("1")["rebuilds"]["models"]
    assert (rebuild["name"], rebuild["how"]) == ("order_facts", "full_refresh")
    check(13, ["rename", "cents", "dark"], ["cents", "dark"])
    shop.repair("2")

    twin.run("python", "vendor.py", "13", "rename", "cents")
    resent = (twin.weir.folder / "incoming/orders/2026-01-13.jsonl").read_bytes()
    twin.run("python", "vendor.py", "13")
    shop.weir.write("resent.jsonl", resent)
    shop.approve(
        shop.weir.json("ingest", "orders", "resent.jsonl", "--replaces", "2026-01-13.jsonl", status=1)[
            "shadow"
        ]
    )
    check(14, ["rename", "cents"], [])


def test_no_model_that_differs_is_called_unaffected(tmp_path, peer):
    shop = Project(tmp_path / "shop", peer)
    shop.night(10)
    found = json.loads(
        shop.run("python", Path(__file__).with_name("truth.py"), PROGRAM, "shop.duckdb").splitlines()[-1]
    )
    print({key: len(pairs) for key, pairs in found.items()}, found["held_needlessly"])
    assert len(found["models"]) == 20 and len(found["differing"]) > 80
    assert (found["missed"], found["unknown"]) == ([], [])
    assert len(found["held_needlessly"]) < len(found["held"]) / 4


def test_owners_and_exposures_come_along(tmp_path, peer):
    shop = Project(tmp_path / "shop", peer)
    shop.run("dbt", "compile")
    assert shop.weir.products()["daily_revenue"]["owner"] == "finance@example.com"
    amount, coupon = (shop.weir.run("impact", "orders", field).stdout for field in ("amount", "coupon"))
    assert "revenue_report (board@example.com)" in amount
    assert "board_report" in amount and "board_report" not in coupon


def test_models_wait_for_a_directory_that_their_source_reads(weir):
    weir.env["PATH"] = os.pathsep.join([str(python_env("dbt")), os.environ["PATH"]])
    for name in ("dbt_project.yml", "profiles.yml"):
        shutil.copy(EXAMPLE / name, weir.folder)
    files = {"name": "orders", "meta": {"external_location": "read_json('out/orders/*.jsonl')"}}
    weir.write("models/sources.yml", json.dumps({"sources": [{"name": "raw", "tables": [files]}]}))
    weir.write(
        "models/facts.sql",
        "{{ config(materialized='incremental') }} select * from {{ source('raw', 'orders') }}",
    )
    weir.write("models/shelves.sql", "select category from {{ ref('facts') }}")
    subprocess.run(["dbt", "compile"], cwd=weir.folder, env=weir.env, check=True, capture_output=True)
    configure(weir, "files: {inputs: {orders: '*'}, sink: {directory: out}}")
    break_feed(weir)
    assert weir.held() == ["files", "shelves"]
    assert weir.json("dbt", "exclude")["models"] == ["facts", "shelves"]
    repair(weir)
    assert weir.run("dbt", "exclude").stdout + weir.run("dbt", "rebuild").stdout == ""
