"""Runs one server under steady load for a long time, and reports what grew."""

import argparse
import contextlib
import csv
import itertools
import os
import re
import signal
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from . import shop
from .stage import Stage
from .waiting import Repeater, Unmet, expect
from .weir import Json, NoAnswer

Sample = dict[str, float]
SETBACKS = (Unmet, NoAnswer, subprocess.TimeoutExpired)  # They fail the soak, but do not cut it short.
MEASURES = {
    "resident_mb": "Resident memory, MB",
    "threads": "Threads",
    "descriptors": "Descriptors",
    "log_mb": "Log, MB",
    "control_mb": "control.db, MB",
    "wal_mb": "Its write-ahead log, MB",
    "other_mb": "Rest of the state, MB",
}


def megabytes(folder: Path, pattern: str) -> float:
    total = 0
    for path in folder.glob(pattern):
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size if path.is_file() else 0
    return total / 1e6


class Soak:
    def __init__(self, stage: Stage, seconds: float) -> None:
        self.stage, self.weir, self.seconds = stage, stage.weir, seconds
        self.began = time.monotonic()
        self.samples: list[Sample] = []
        self.staged: Counter[str] = Counter()
        self.incidents: set[str] = set()
        self.problems: list[str] = []

    def elapsed(self) -> float:
        return time.monotonic() - self.began

    def sample(self) -> None:
        assert self.weir.process
        process, state = Path(f"/proc/{self.weir.process.pid}"), self.weir.state
        status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
        sample = {
            "seconds": self.elapsed(),
            "requests": len(self.stage.load.requests),
            "resident_mb": int(status["VmRSS"].split()[0]) * 1024 / 1e6,
            "peak_mb": int(status["VmHWM"].split()[0]) * 1024 / 1e6,
            "threads": int(status["Threads"]),
            "descriptors": len(os.listdir(process / "fd")),
            "log_mb": megabytes(state, "log/*"),
            "control_mb": megabytes(state, "control.db"),
            "wal_mb": megabytes(state, "control.db-*"),
            "other_mb": megabytes(state, "[!l]*/**/*"),
            "weir_cpu_seconds": sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"),
            "driver_cpu_seconds": time.process_time(),
            "machine_load": os.getloadavg()[0],
        }
        with (self.stage.folder / "samples.csv").open("a") as file:
            writer = csv.writer(file)
            if not self.samples:
                writer.writerow(sample)
            writer.writerow(round(value, 2) for value in sample.values())
        self.samples.append(sample)

    def watch(self) -> None:
        """What a dashboard and a scraper ask for."""
        for path in ("/v1/status", "/metrics", "/healthz"):
            with contextlib.suppress(NoAnswer):
                status, body = self.weir.request("GET", path)
                expect(status == 200, f"200 from {path}", body)

    def incident(self, change: shop.Change, accept: bool, pause: float) -> None:
        """A change comes, is settled, and is then taken back by its producer."""
        stage, weir = self.stage, self.weir
        before = len(stage.pager.alerts())
        incident = stage.break_feed(change, intended=accept)
        self.incidents.add(incident)
        time.sleep(pause)
        if accept:
            stage.load.change(None)
            stage.alert("change_ended", after=before)
            weir.run("accept", incident, "--reason", "a short test by the producer", "--once")
        else:
            stage.repair(incident)
            time.sleep(pause)
            stage.load.change(None)
            stage.load.flow()
            for repair in weir.json("repair", "list")["repairs"]:
                if repair["status"] == "active":
                    weir.run("repair", "retire", repair["id"])
        stage.alert("resolved", after=before)
        self.staged["accepted" if accept else "repaired"] += 1

    def clear_false_holds(self) -> None:
        for incident in self.weir.unresolved():
            self.weir.run("accept", incident["id"], "--reason", "nothing changed", "--false-alarm", "--once")

    def run(self) -> None:
        period = min(300, self.seconds / 5)
        tasks = [Repeater(min(15, self.seconds / 60), self.sample), Repeater(5, self.watch)]
        changes = itertools.cycle(shop.CHANGES)
        for turn in range(1, round(self.seconds / period)):
            time.sleep(max(0, turn * period - self.elapsed()))
            try:
                self.clear_false_holds()
                self.incident(next(changes), accept=turn % 3 == 0, pause=period / 10)
            except SETBACKS as problem:
                self.problems.append(f"at {self.elapsed():.0f} s: {problem}")
                print(self.problems[-1], file=sys.stderr, flush=True)
                self.stage.load.change(None)
        time.sleep(max(0, self.seconds - self.elapsed()))
        for step in (
            *(task.stop for task in tasks),
            self.clear_false_holds,
            self.stage.drain,
            self.weir.stop,
        ):
            try:
                step()
            except SETBACKS as problem:
                self.problems.append(f"at the end: {problem}")

    def false_alarms(self) -> list[Json]:
        """Alerts that belong to no staged change."""
        alerts = self.stage.pager.alerts()
        return [a for a in alerts if a["event"] != "resolved" and a.get("incident") not in self.incidents]

    def report(self) -> str:
        verdict, alarms, last = self.stage.verdict(), self.false_alarms(), self.samples[-1]
        self.problems += verdict.problems()
        waits = sorted(r.ended - r.began for r in self.stage.load.requests if r.outcome == "success")
        report = [
            f"Soak of {last['seconds'] / 60:.0f} min, seed {self.stage.seed}: "
            + ("FAILED" if self.problems else "passed"),
            f"Checker: {verdict.summary()}",
            f"Incidents staged: {self.staged['repaired']} repaired, {self.staged['accepted']} accepted",
            f"False alarms: {len(alarms)}",
            *(f"  {n} x {title}" for title, n in Counter(alarm["title"] for alarm in alarms).items()),
            f"Replies that asked for a retry: {self.stage.load.errors.total()}",
            f"Acknowledgement: median {statistics.median(waits) * 1000:.0f} ms, longest {waits[-1]:.1f} s, "
            f"at a mean machine load of {statistics.mean(s['machine_load'] for s in self.samples):.1f}",
            f"Share of one core: Weir {last['weir_cpu_seconds'] / last['seconds']:.1%}, "
            f"this driver {last['driver_cpu_seconds'] / last['seconds']:.1%}",
            "",
            *table(self.samples),
            *self.problems,
        ]
        return "\n".join(report) + "\n"


def table(samples: list[Sample]) -> list[str]:
    """Medians of the first, middle and last tenth. The slope is fitted to the second half."""
    tenth, half = max(1, len(samples) // 10), len(samples) // 2
    parts = samples[:tenth], samples[half - tenth // 2 :][:tenth], samples[-tenth:]
    rows = [f"{'':24}{'start':>9}{'middle':>9}{'end':>9}{'highest':>9}{'per hour':>10}"]
    for key, label in MEASURES.items():
        figures = [statistics.median(sample[key] for sample in part) for part in parts]
        figures.append(max(sample[key] for sample in samples))
        hours, values = [s["seconds"] / 3600 for s in samples[half:]], [s[key] for s in samples[half:]]
        slope = statistics.linear_regression(hours, values).slope
        rows.append(f"{label:24}{''.join(f'{figure:9.1f}' for figure in figures)}{slope:+10.2f}")
    return rows


def duration(text: str) -> float:
    if not re.fullmatch(r"(\d+[hms])+", text):
        raise argparse.ArgumentTypeError("write a duration such as 90s, 10m or 2h30m")
    return sum(int(n) * {"h": 3600, "m": 60, "s": 1}[unit] for n, unit in re.findall(r"(\d+)(.)", text))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m gameday.soak", description=__doc__)
    parser.add_argument("program", type=Path, help="the weir program")
    parser.add_argument("folder", type=Path, help="a new folder, for the state, samples.csv and report.txt")
    parser.add_argument("--duration", type=duration, default="2h")
    parser.add_argument("--rate", type=float, default=5, help="requests a second (default: 5)")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.folder.exists():
        parser.error(f"{options.folder} exists already; name a new folder")

    stage = Stage(options.program, options.folder.resolve(), options.seed, options.rate, records=20)
    stage.config["retention"] = {"age": f"{min(600, int(options.duration) // 3)}s"}
    with contextlib.closing(stage):
        stage.open()
        soak = Soak(stage, options.duration)
        soak.run()
        report = soak.report()
    (stage.folder / "report.txt").write_text(report)
    print(report, end="")
    return 1 if soak.problems else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the servers are stopped too.
    sys.exit(main())
