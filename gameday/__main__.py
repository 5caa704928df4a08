"""Breaks a running Weir in every way that docs/game-day.md lists, and checks that no record suffers."""

import argparse
import contextlib
import json
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from .acts import ACTS, SHORT
from .stage import Stage
from .waiting import CannotRun, Unmet, expect
from .weir import NoAnswer


def perform(act: str, stage: Stage) -> None:
    ACTS[act](stage)
    stage.expect_held([])
    stage.drain()
    verdict = stage.verdict()
    stage.note(verdict.summary())
    expect(verdict.acknowledged, "some records to be acknowledged")
    expect(not verdict.faults, "every acknowledged record once and in order", "; ".join(verdict.problems()))


def report(act: str, stage: Stage) -> str:
    """Runs the act, prints how it went, and returns its result."""
    began = time.monotonic()
    with contextlib.closing(stage):
        try:
            perform(act, stage)
            result = "passed"
        except CannotRun as reason:
            result = "could not run"
            stage.note(str(reason))
        except (Unmet, NoAnswer, subprocess.TimeoutExpired) as problem:
            result = "FAILED"
            stage.note(str(problem))
            with contextlib.suppress(Unmet, NoAnswer):
                (stage.folder / "status.json").write_text(json.dumps(stage.weir.call("/v1/status"), indent=1))
            stage.note(f"see {stage.folder}, and repeat with: make game-day SEED={stage.seed} ACTS={act}")
    print(f"{act}: {result} ({time.monotonic() - began:.0f} s)", *stage.notes, sep="\n    ", flush=True)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m gameday", description=__doc__)
    parser.add_argument("program", type=Path, help="the weir program")
    parser.add_argument("folder", type=Path, help="a new folder, for each act's state and logs")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a random one")
    parser.add_argument("--acts", nargs="+", choices=ACTS, metavar="ACT", help=f"any of {', '.join(ACTS)}")
    parser.add_argument("--short", action="store_true", help="one round of the three, without Kafka")
    options = parser.parse_args()
    if options.folder.exists():
        parser.error(f"{options.folder} exists already; name a new folder")

    loads = [(15, 12)] if options.short else [(15, 12), (60, 12), (30, 200)]
    results: Counter[str] = Counter()
    for turn, (rate, records) in enumerate(loads, 1):
        print(f"Seed {options.seed}, round {turn}: {rate} requests a second, of about {records} records")
        for act in options.acts or (SHORT if options.short else ACTS):
            folder = options.folder.resolve() / f"{turn}-{act}"
            results[report(act, Stage(options.program, folder, options.seed, rate, records))] += 1
    print(f"Seed {options.seed}: " + ", ".join(f"{n} {result}" for result, n in results.items()))
    return 1 if results["FAILED"] else 2 if results["could not run"] else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the servers are stopped too.
    sys.exit(main())
