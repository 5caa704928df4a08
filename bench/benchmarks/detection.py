"""What `weir scan` and Evidently's drift checks find in the real feeds, by the same scorer."""

import json
import shlex
import sys
from collections.abc import Iterator

from bench.context import ROOT, Bench, python_env, shared
from bench.measure import measure
from bench.report import Table
from bench.scanning import peer_environment

ONLY_BY_NAME = True

# The scorer's measures of naming a change are left out, since Evidently does not try to.
MEASURES = {
    "real found": "Real changes found",
    "plain found": "Plain faults found",
    "subtle found": "Subtle faults found",
    "false alarms": "False alarms on healthy batches",
    "false holds": "False holds on healthy batches",
    "unlabelled alarms": "Alarms on unlabelled batches of drifting feeds",
}


def run(bench: Bench) -> Iterator[Table]:
    scorer = shared("tools/score")
    weir = measure([sys.executable, scorer, "--json", "--weir", shlex.quote(str(bench.weir))])
    evidently = measure(
        [python_env("bench-evidently") / "python", "-m", "bench.peers.evidently_score", scorer, "--json"],
        cwd=ROOT,
        env=peer_environment(bench),
    )
    scores = [json.loads(sample.output) for sample in (weir, evidently)]
    rows = [
        [name, *("{:,} of {:,}".format(*score[key]) for score in scores)] for key, name in MEASURES.items()
    ]
    yield Table("Detection beside Evidently", ("Measure", "Weir", "Evidently"), rows)
