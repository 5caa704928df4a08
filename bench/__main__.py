"""Runs benchmarks, prints their tables, and writes them to results.md and results.json.

A missed target is a result. The exit status is 1 only if a benchmark could not be measured.
"""

import argparse
import importlib
import json
import os
import pkgutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench import benchmarks
from bench.context import ROOT, Bench, Skipped
from bench.measure import Failed


def parse_arguments() -> argparse.Namespace:
    known = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}, or their start")
    parser.add_argument("--weir", type=Path, default=ROOT / "build/weir")
    parser.add_argument("--scale", type=float, default=1, help="0.1 makes inputs a tenth of their size")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--out", type=Path, default=ROOT / "build/bench", help="for results and scratch")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("WEIR_BENCH_DATA"),
        help="where generated inputs are kept; by default $WEIR_BENCH_DATA, or else OUT/data",
    )
    arguments = parser.parse_args()
    if arguments.scale <= 0 or arguments.repeats < 1:
        parser.error("--scale and --repeats must be above 0")
    if not arguments.weir.is_file():
        parser.error(f"there is no program at {arguments.weir}; run `make` first")
    # Some benchmarks take too long to run unasked.
    chosen = [] if arguments.names else [name for name in known if not only_by_name(name)]
    for word in arguments.names:
        matches = [word] if word in known else [name for name in known if name.startswith(word)]
        if not matches:
            parser.error(f"no benchmark is named {word}; there are {', '.join(known)}")
        chosen += matches
    arguments.names = list(dict.fromkeys(chosen))
    return arguments


def only_by_name(name: str) -> bool:
    return bool(getattr(importlib.import_module(f"bench.benchmarks.{name}"), "ONLY_BY_NAME", False))


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), "a CPU")
    return f"{len(os.sched_getaffinity(0))} cores of {model}, load {os.getloadavg()[0]:.1f} at the start"


def run(name: str, bench: Bench, say: Callable[[str], None]) -> dict[str, object]:
    start = time.perf_counter()
    tables = []
    result: dict[str, object] = {}
    try:
        for table in importlib.import_module(f"bench.benchmarks.{name}").run(bench):
            say(table.markdown())
            tables.append(table.json())
    except Skipped as reason:
        say(f"Skipped {name}: {reason}.\n")
        result["skipped"] = str(reason)
    except (Failed, subprocess.CalledProcessError) as error:
        say(f"FAILED {name}: {error}\n")
        result["failed"] = str(error)
    return {**result, "tables": tables, "seconds": time.perf_counter() - start}


def main() -> int:
    arguments = parse_arguments()
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    data = (arguments.data or out / "data").resolve()
    report = out / "results.md"
    report.write_text("")

    def say(text: str) -> None:
        print(text, flush=True)
        with report.open("a") as file:
            print(text, file=file)

    setting = {"machine": machine(), "scale": arguments.scale, "repeats": arguments.repeats}
    say("{machine}. Scale {scale:g}; medians of {repeats} runs.\n".format(**setting))
    results = {}
    for name in arguments.names:
        with tempfile.TemporaryDirectory(prefix=f"{name}-", dir=out) as scratch:
            bench = Bench(arguments.weir.resolve(), data, Path(scratch), arguments.scale, arguments.repeats)
            results[name] = run(name, bench, say)
        (out / "results.json").write_text(json.dumps({**setting, "benchmarks": results}, indent=1) + "\n")
    return int(any("failed" in result for result in results.values()))


if __name__ == "__main__":
    sys.exit(main())
