"""Times commands and functions."""

import os
import resource
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | int | Path]


class Failed(Exception):
    """What was measured went wrong, so its time means nothing."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float = 0
    peak_mb: float = 0
    output: str = ""


def measure(
    command: Command,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    into: Path | None = None,
    statuses: Collection[int] = (0,),
) -> Sample:
    """Runs a command to its end. What it prints is the sample's `output`, or goes `into` a file."""
    words = [str(word) for word in command]
    with (
        tempfile.NamedTemporaryFile("r") as usage,
        into.open("w") if into else tempfile.TemporaryFile("w+") as output,
    ):
        start = time.perf_counter()
        # GNU time stands between, since a child of this process would start with this one's peak.
        done = subprocess.run(
            ["/usr/bin/time", "--quiet", "--format=%U %S %M", "--output", usage.name, *words],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
        )
        seconds = time.perf_counter() - start
        if done.returncode not in statuses:
            raise Failed(f"{shlex.join(words)[:200]} exited with {done.returncode}: {done.stderr[-2000:]}")
        user, system, kilobytes = map(float, usage.read().split())
        output.seek(0)
        return Sample(seconds, user + system, kilobytes * 1024 / 1e6, "" if into else output.read())


def measure_call(work: Callable[[], object]) -> Sample:
    """Times a function of this process."""
    before = resource.getrusage(resource.RUSAGE_SELF)
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_SELF)
    return Sample(seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def peak_mb(pid: int) -> float:
    """The most memory that a running process has had resident."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def interleave(repeats: int, *contestants: Callable[[], Sample]) -> list[Sample]:
    """Runs the contestants in turn, so that a busy spell of the machine falls on all of them.

    Gives each one's median times, highest peak and last output.
    """
    rounds = [[run() for run in contestants] for _ in range(repeats)]
    return [
        Sample(
            statistics.median(sample.seconds for sample in samples),
            statistics.median(sample.cpu_seconds for sample in samples),
            max(sample.peak_mb for sample in samples),
            samples[-1].output,
        )
        for samples in zip(*rounds, strict=True)
    ]
