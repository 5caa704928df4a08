"""The command line of the peers that profile a file: `python -m bench.peers.NAME WARM_UP_FILE FILE`."""

import json
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

Loaded = TypeVar("Loaded")


def report(package: str, load: Callable[[Path], Loaded], check: Callable[[Loaded], int]) -> None:
    """Prints how long FILE took, after a first run that leaves start-up out. `check` counts the records."""
    warm_up, path = map(Path, sys.argv[1:])
    check(load(warm_up))
    start = time.perf_counter()
    loaded = load(path)
    middle = time.perf_counter()
    records = check(loaded)
    end = time.perf_counter()
    times = {"seconds": end - start, "check_seconds": end - middle}
    print(json.dumps({"version": version(package), "records": records, **times}))
