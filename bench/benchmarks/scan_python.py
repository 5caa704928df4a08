"""`weir.scan` of a table in memory, beside `weir scan` of the same rows in an Arrow file."""

import json
from collections.abc import Iterator

from bench.context import ROOT, Bench, python_env
from bench.measure import Command, Sample, measure
from bench.report import SPEED, Table, at_most
from bench.scanning import as_parquet, workloads


def run(bench: Bench) -> Iterator[Table]:
    environment = {"WEIR_PROGRAM": str(bench.weir.resolve()), "PYTHONPATH": str(ROOT / "python")}
    for text in workloads(bench):
        work = as_parquet(bench, text)
        peer: Command = [
            python_env("frames") / "python",
            "-m",
            "bench.peers.python_scan",
            work.path,
            bench.scratch / "rows.arrow",
        ]
        seconds = json.loads(measure([*peer, str(bench.repeats)], cwd=ROOT, env=environment).output)
        call, command = Sample(seconds["call"]), Sample(seconds["command"])
        yield Table(
            f"Scan from Python, {text.name}",
            SPEED,
            [at_most(1.3, f"`weir.scan(table)`, {text.name}", call, "`weir scan` of the IPC file", command)],
            f"{work.records:,} records.",
        )
