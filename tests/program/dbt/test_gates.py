"""Models as products, where something else loads the raw table."""

import json
import os

from manifests import configure, verdicts, write_manifest
from serving import Server
from shop import break_feed, repair

VIEW = {"materialized": "view"}
MODELS = {
    "staged": ("select id, amount, upper(category) as category from {orders}", VIEW),
    "facts": ("select * from {staged}", {"materialized": "incremental"}),
    "revenue": "select sum(amount) as total from {facts}",
    "shelves": "select category, sum(amount) as total from {facts} group by 1",
    "top": "select max(total) as top from {shelves}",
    "calendar": "select 1 as day",
}


def excluded(weir):
    return weir.run("dbt", "exclude").stdout.split()


def test_a_held_view_stops_nobody_and_a_rebuild_waits_for_the_source(weir):
    write_manifest(weir, MODELS)
    configure(weir, "top: {owner: ana@example.com}")
    assert excluded(weir) == []
    break_feed(weir)
    assert weir.held() == ["shelves", "staged", "top"]
    assert excluded(weir) == ["shelves", "top"]
    assert [weir.run("gate", name, status=None).returncode for name in MODELS] == [1, 0, 0, 1, 1, 0]
    assert weir.products()["top"]["owner"] == "ana@example.com"

    assert "facts needs a full refresh once its inputs are right" in repair(weir).stdout
    assert (excluded(weir), weir.run("dbt", "rebuild").stdout) == (["shelves", "top"], "")
    weir.run("incident", "dismiss", "1", "--reason", "the raw table is corrected")
    assert (excluded(weir), weir.run("dbt", "rebuild").stdout) == (["shelves", "top"], "facts\n")

    for started, arguments, left in [
        ("2020-01-01T00:00:00Z", {"full_refresh": True}, ["shelves", "top"]),
        ("9000-01-01T00:00:00Z", {}, ["shelves", "top"]),
        ("9000-01-01T00:00:00Z", {"full_refresh": True}, []),
    ]:
        result = {"unique_id": "model.shop.facts", "status": "success", "timing": [{"started_at": started}]}
        weir.write(
            "target/run_results.json", json.dumps({"args": {"which": "run"} | arguments, "results": [result]})
        )
        assert excluded(weir) == left


def test_a_model_that_would_skip_its_held_days_needs_a_rebuild(weir):
    window = "{% if is_incremental() %} where id > current_date {% endif %}"
    config = {"materialized": "incremental", "raw_code": window, "full_refresh": False}
    write_manifest(weir, {"recent": ("select category from {orders}", config)})
    configure(weir)
    break_feed(weir)
    weir.run(
        "ingest",
        "orders",
        weir.write("2026-01-06.jsonl", [{"id": 1, "amount": 9, "category_code": "books"}]),
        status=1,
    )
    said = weir.run("accept", "1", "--reason", "fine").stdout
    assert "recent cannot be built anew, and its runs do not go back" in said
    assert excluded(weir) == ["recent"]


def test_a_manifest_that_is_older_than_the_project_or_gone_clears_nobody(weir):
    weir.write("dbt_project.yml", "name: shop\nmodel-paths: [sql]\n")
    weir.write("sql/marts/revenue.sql", "select 1")
    write_manifest(weir, MODELS)
    configure(weir)
    break_feed(weir)
    manifest = weir.folder / "target/manifest.json"
    os.utime(manifest, (1e9, 1e9))
    os.utime(weir.folder / "dbt_project.yml", (1e9, 1e9))
    everything = ["facts", "revenue", "shelves", "staged", "top", "source:shop.raw.orders+"]
    assert excluded(weir) == everything
    assert "stale: sql/marts/revenue.sql has changed" in weir.run("gate", "revenue", status=1).stdout

    write_manifest(weir, MODELS | {"new": "select category from {facts}"})
    assert excluded(weir) == ["new", "shelves", "top"]
    manifest.unlink()
    assert excluded(weir) == sorted(everything[:-1] + ["new"]) + everything[-1:]


def test_a_model_that_is_newer_than_the_server_is_excluded_too(weir):
    write_manifest(weir, MODELS)
    configure(weir)
    break_feed(weir)
    with Server(weir):
        write_manifest(
            weir, MODELS | {"new": "select category from {facts}", "fine": "select id from {facts}"}
        )
        assert excluded(weir) == ["shelves", "top", "new"]


def test_mistakes_are_named(weir):
    configure(weir)
    assert "`dbt compile` writes it" in weir.run("status", status=2).stderr
    assert "takes the folder of a dbt project" in weir.run("init", "--dbt", ".", "--force", status=2).stderr
    write_manifest(weir, MODELS)
    config = (weir.folder / "weir.yaml").read_text()
    weir.write("weir.yaml", config.replace("raw.orders", "raw.order"))
    assert set(verdicts(weir, "id").values()) == {"unknown"}
    weir.write("weir.yaml", config.replace(", models: all", ""))
    assert "set `models: all`" in weir.run("dbt", "exclude", status=2).stderr


def test_a_model_whose_macro_spells_out_the_table_is_held_too(weir):
    write_manifest(
        weir, {"by_macro": ('select category from "main"."orders"', {"raw_code": "{{ all_orders() }}"})}
    )
    configure(weir)
    break_feed(weir)
    assert excluded(weir) == ["by_macro"]
    manifest = json.loads((weir.folder / "target/manifest.json").read_text())
    del manifest["nodes"]["model.shop.by_macro"]["compiled_code"]
    weir.write("target/manifest.json", json.dumps(manifest))
    assert verdicts(weir, "id") == {"by_macro": "unknown"}
