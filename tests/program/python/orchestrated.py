"""Runs one orchestrator's job behind Weir, and prints whether the job's work was done."""

import json
import sys
from pathlib import Path


def with_airflow():
    import subprocess

    Path("airflow/dags").mkdir(parents=True, exist_ok=True)
    Path("airflow/dags/sales.py").write_text("""
from airflow.sdk import DAG, task
from weir.airflow import WeirSensor

with DAG("sales", params={"product": "shelves"}):
    wait = WeirSensor(task_id="wait", product="{{ params.product }}", mode="poke", timeout=0)
    wait >> task(task_id="build")(lambda: open("built", "w").close())()
""")
    airflow = Path(sys.executable).with_name("airflow")
    if not Path("airflow/airflow.db").exists():
        subprocess.run([airflow, "db", "migrate"], check=True)
    Path("built").unlink(missing_ok=True)
    subprocess.run([airflow, "dags", "test", "sales"])
    return Path("built").exists()


def with_dagster():
    from dagster import asset, materialize
    from weir.dagster import gate_check

    built = []
    raw = asset(name="raw")(lambda: None)
    sales = asset(name="sales", deps=[raw])(lambda: built.append(True))
    materialize([raw, sales, gate_check(raw, "shelves")], raise_on_error=False)
    return bool(built)


def with_dlt():
    import dlt
    from dlt.pipeline.exceptions import PipelineStepFailed
    from weir.dlt import inspect

    @dlt.resource(primary_key="id")
    def orders(ids=dlt.sources.incremental("id")):  # noqa: B008
        for path in sorted(Path().glob("orders-*.jsonl")):
            yield [json.loads(line) for line in path.read_text().splitlines()]

    pipeline = dlt.pipeline("shop", pipelines_dir="dlt", destination="duckdb", dataset_name="raw")
    try:
        pipeline.run(orders().add_step(inspect("orders", "shelves")))
    except PipelineStepFailed as failure:
        print(failure)
    with pipeline.sql_client() as client:
        return client.execute_sql("select count(*) from orders")[0][0] == 30 * len(
            list(Path().glob("orders-*"))
        )


print(json.dumps(globals()["with_" + sys.argv[1]]()))
