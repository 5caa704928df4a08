"""The sensor, the asset check and the step, each inside the real thing."""

import subprocess
from pathlib import Path

import pytest
from harness import PROGRAM, REPOSITORY, python_env
from shop import ingest, orders


@pytest.mark.parametrize("name", ["airflow", "dagster", "dlt"])
def test_the_job_runs_only_while_the_gate_is_open(weir, name):
    weir.write("weir.yaml", "feeds: {orders: {}}\nproducts: {shelves: {inputs: {orders: [category]}}}")
    weir.env |= {
        "WEIR_PROGRAM": str(PROGRAM),
        "PYTHONPATH": str(REPOSITORY / "python"),
        "HOME": str(weir.folder),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "RUNTIME__DLTHUB_TELEMETRY": "false",
    }
    command = [python_env("orchestrators") / "python", Path(__file__).with_name("orchestrated.py"), name]

    def job(*days):
        for day in days:
            weir.write(f"orders-2026-01-0{day}.jsonl", orders(day, renamed=day == 4))
            if name != "dlt":
                ingest(weir, day, renamed=day == 4, status=None)
        done = subprocess.run(command, cwd=weir.folder, env=weir.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[-1], done.stdout + done.stderr

    assert job(1, 2, 3)[0] == "true"
    worked, log = job(4)
    assert (worked, "shelves should not run: incident 1 holds it" in log) == ("false", True), log
    if name == "dlt":
        weir.run("accept", "1", "--reason", "the table can take it")
        assert job()[0] == "true"
        assert len(weir.json("feed", "show", "orders")["batches"]) == 4
