"""What a benchmark is given: the program, inputs, peers and scratch space."""

import fcntl
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench import orders

ROOT = Path(__file__).resolve().parent.parent


class Skipped(Exception):
    """The benchmark can't run here, for this reason."""


@dataclass(frozen=True)
class Bench:
    weir: Path
    data: Path  # Inputs, kept from run to run.
    scratch: Path  # Removed after each benchmark.
    scale: float
    repeats: int

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """An input file or folder, which `make` writes the first time that it is asked for."""
        path = self.data / name
        self.data.mkdir(parents=True, exist_ok=True)
        with (self.data / f".{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                unfinished = self.data / f".{name}.unfinished"
                shutil.rmtree(unfinished, ignore_errors=True)
                make(unfinished)
                unfinished.rename(path)
        return path

    def orders(self, count: int) -> Path:
        """A file of exactly this many order events."""
        return self.cached(f"orders-{count}.jsonl", lambda path: orders.write(path, count))

    def folder(self, name: str) -> Path:
        """An empty scratch folder. Asking for the same name again empties it."""
        path = self.scratch / name
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir(parents=True)
        return path

    def compiled(self, source: str, library: str) -> Path:
        """Builds a C++ file of bench/peers against the same copy of a library that Weir uses."""
        program = self.scratch / Path(source).stem
        if library == "rdkafka":
            folder = subprocess.check_output([ROOT / "scripts/librdkafka"], text=True).strip()
            flags = f"-I{folder}/include {folder}/lib/librdkafka.so.1 -Wl,-rpath,{folder}/lib"
        else:
            flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", library], text=True)
        compiler = ["c++", "-std=c++20", "-O2", "-DNDEBUG"]
        subprocess.run([*compiler, ROOT / "bench/peers" / source, "-o", program, *flags.split()], check=True)
        return program


def shared(relative: str) -> Path:
    """A file of ../shared, without which the benchmark is skipped."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        raise Skipped(f"../shared/{relative} is not there")
    return path


def python_env(name: str) -> Path:
    """The bin folder of the environment that holds scripts/python/NAME.txt."""
    return Path(subprocess.check_output([ROOT / "scripts/python-env", name], text=True).strip()) / "bin"
