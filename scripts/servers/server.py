"""What every server has: a folder, ports that outlast a restart, and a process known by a file."""

import contextlib
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

HOST = "127.0.0.1"
PATIENCE_SECONDS = 300


class ServerError(Exception):
    pass


def script(name: str, *arguments: str | Path) -> str:
    """Runs one of the project's scripts and returns what it printed."""
    done = subprocess.run([Path(__file__).parents[1] / name, *arguments], stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise ServerError(f"scripts/{name} failed; its messages are above")
    return done.stdout.strip()


def set_up(command: list[str | Path]) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise ServerError(f"could not set a server up:\n{done.stdout}{done.stderr}")


def make_certificate(key: Path, certificate: Path) -> None:
    """For the loopback address, and signed by itself."""
    request = f"req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN={HOST} -addext".split()
    set_up(["openssl", *request, f"subjectAltName=IP:{HOST}", "-keyout", key, "-out", certificate])


def answers(url: str) -> bool:
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30):
            return True
    except OSError:
        return False


def unused_port() -> int:
    """One below those that outgoing connections get, so that none takes it during a restart."""
    while True:
        port = random.SystemRandom().randrange(20000, 32000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, port))
            return port


def birth(pid: int) -> str | None:
    """When a live process began, which tells it from a later one with its number."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    state, threads, began = fields[0], fields[17], fields[19]
    return None if state == "Z" and threads == "1" else began


class Server:
    """Lives in CLUSTER/NAME, so a second object for the same folder controls the same server.

    It is down until `start`. `settings` go to the server itself and are remembered. Leaving a `with`
    block removes it, data and all.
    """

    NAME: ClassVar[str]
    PORTS: ClassVar[tuple[str, ...]] = ("main",)
    STOP: ClassVar[signal.Signals] = signal.SIGTERM

    def __init__(self, cluster: Path, settings: Mapping[str, object] | None = None) -> None:
        self.folder = cluster.resolve() / self.NAME
        self.log = self.folder / "server.log"
        self.child: subprocess.Popen[bytes] | None = None
        self.folder.mkdir(parents=True, exist_ok=True)
        file = self.folder / "server.json"
        known = json.loads(file.read_text()) if file.exists() else {}
        self.ports: dict[str, int] = known.get("ports") or {name: unused_port() for name in self.PORTS}
        self.settings: dict[str, object] = known.get("settings", {}) | dict(settings or {})
        if settings or not known:
            file.write_text(json.dumps({"ports": self.ports, "settings": self.settings}))
        self.port = self.ports["main"]

    def prepare(self) -> list[str | Path]:
        """Installs and sets up what is missing, and returns the command that runs the server."""
        raise NotImplementedError

    def is_ready(self) -> bool:
        raise NotImplementedError

    def process_options(self) -> dict[str, Any]:
        return {"cwd": self.folder}

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        with contextlib.suppress(FileNotFoundError):
            pid, began = (self.folder / "pid").read_text().split()
            if birth(int(pid)) == began:
                return int(pid)
        return None

    def start(self, *, detach: bool = False) -> Self:
        """Returns once it answers. Unless detached, it gets the signals that its caller's terminal sends."""
        if self.pid is None:
            command = self.prepare()
            with self.log.open("ab") as log:
                self.child = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=detach,
                    **self.process_options(),
                )
            (self.folder / "pid").write_text(f"{self.child.pid} {birth(self.child.pid)}")
        self.wait_until(lambda: self.pid is None or self.is_ready(), "did not answer")
        if self.pid is None:
            ending = "".join(self.log.read_text(errors="replace").splitlines(keepends=True)[-20:])
            raise ServerError(f"{self.NAME} ended as it started. The end of {self.log}:\n{ending}")
        return self

    def stop(self, how: signal.Signals | None = None) -> None:
        if (pid := self.pid) is not None:
            os.kill(pid, how or self.STOP)
            self.wait_until(lambda: self.pid is None, "did not stop")
        if self.child:
            self.child.wait()
            self.child = None

    def kill(self) -> None:
        """Ends it as a crash would."""
        self.stop(signal.SIGKILL)

    def restart(self) -> Self:
        self.stop()
        return self.start()

    def remove(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def wait_until(self, condition: Callable[[], bool], failure: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                raise ServerError(f"{self.NAME} {failure} within {PATIENCE_SECONDS} s; see {self.log}")
            time.sleep(0.1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()
