"""The example job, run as it stands with the real dbt."""

import json
import os
import shutil
import subprocess

from harness import PROGRAM, REPOSITORY, python_env
from peers import Receiver
from shop import orders


def test_the_job_builds_everything_but_what_weir_holds(weir):
    shutil.copytree(REPOSITORY / "examples/cron-dbt", weir.folder, dirs_exist_ok=True)
    path = os.pathsep.join([str(PROGRAM.parent), str(python_env("dbt")), os.environ["PATH"]])

    def built_by_the_job():
        subprocess.run([weir.folder / "nightly.sh"], env={**weir.env, "PATH": path}, check=True)
        results = json.loads((weir.folder / "target/run_results.json").read_text())["results"]
        return sorted(result["unique_id"].removeprefix("model.shop.") for result in results)

    with Receiver() as receiver:
        weir.env["ALERT_URL"] = receiver.url + "/alerts"
        for day in (1, 2, 3):
            weir.write(f"incoming/orders-2026-01-0{day}.jsonl", orders(day))
        assert built_by_the_job() == ["category_sales", "revenue", "top_category"]

        weir.write("incoming/orders-2026-01-04.jsonl", orders(4, renamed=True))
        assert built_by_the_job() == ["revenue"]
        assert [alert["held"] for alert in receiver.bodies("/alerts") if alert["incident"]] == [
            ["category_sales"]
        ]
