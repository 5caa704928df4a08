"""One installation of Weir, reached only as users reach it: commands, HTTP, signals and files."""

import http.client
import json
import os
import signal
import subprocess
import threading
from pathlib import Path
from typing import Any

from .waiting import PATIENCE, expect

Json = dict[str, Any]


class NoAnswer(Exception):
    """The request may or may not have been carried out."""


class Weir:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program.resolve(), folder
        self.state = folder / "state"
        self.env = dict(os.environ, WEIR_USER="on-call")
        self.prefix: list[str] = []  # A command that every run of the program goes through.
        self.process: subprocess.Popen[bytes] | None = None
        self.address: str | None = None  # None while no server runs, since its port is then anyone's.
        self.token = ""
        self._connections = threading.local()

    def configure(self, config: Json) -> None:
        (self.folder / "weir.yaml").write_text(json.dumps({"state": str(self.state)} | config, indent=1))

    def run(self, *arguments: object, status: int | None = 0) -> subprocess.CompletedProcess[str]:
        words = [str(argument) for argument in arguments]
        done = subprocess.run(
            [*self.prefix, self.program, *words],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        with (self.folder / "commands.log").open("a") as log:
            log.write(f"$ weir {' '.join(words)}\n{done.stdout[:4000]}{done.stderr}[{done.returncode}]\n")
        said = f"{done.returncode}: {done.stdout[:1000]}{done.stderr}"
        expect(status in (None, done.returncode), f"`weir {' '.join(words)}` to exit {status}", said)
        return done

    def json(self, *arguments: object, status: int | None = 0) -> Json:
        answer: Json = json.loads(self.run(*arguments, "--format", "json", status=status).stdout)
        return answer

    def start(self) -> None:
        with (self.folder / "serve.log").open("ab") as log:
            self.process = subprocess.Popen(
                [*self.prefix, self.program, "serve", "--listen", "127.0.0.1:0", "--format", "json"],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        assert self.process.stdout
        with self.process.stdout as output:
            ready = output.readline()
        expect(b'"url"' in ready, "`weir serve` to start", self.log()[-1000:])
        self.address = json.loads(ready)["url"].removeprefix("http://")

    def _end(self, how: signal.Signals) -> int:
        process, self.process, self.address = self.process, None, None
        if not process:
            return 0
        process.send_signal(how)
        return process.wait(PATIENCE)

    def stop(self) -> None:
        status = self._end(signal.SIGTERM)
        expect(status == 0, "`weir serve` to exit 0 on SIGTERM", f"{status}: {self.log()[-1000:]}")

    def kill(self) -> int:
        return self._end(signal.SIGKILL)

    def send_signal(self, how: signal.Signals) -> None:
        assert self.process
        self.process.send_signal(how)

    def crash(self) -> None:
        """Kills the server, and starts another."""
        status = self.kill()
        expect(status == -signal.SIGKILL, "`weir serve` to run until it was killed", status)
        self.start()

    def log(self) -> str:
        return (self.folder / "serve.log").read_text()

    def request(
        self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None
    ) -> tuple[int, bytes]:
        """Each thread keeps its connection open, as client libraries do."""
        process, address, own = self.process, self.address, self._connections
        if not process or not address:
            raise NoAnswer("no server is running")
        expect(process.poll() is None or self.process is not process, "`weir serve` to keep running", process)
        if getattr(own, "process", None) is not process:
            own.process, own.connection = process, http.client.HTTPConnection(address, timeout=PATIENCE)
        try:
            own.connection.request(
                method, path, body, {"Authorization": f"Bearer {self.token}"} | (headers or {})
            )
            response = own.connection.getresponse()
            return response.status, response.read()
        except (OSError, http.client.HTTPException) as error:
            own.connection.close()
            raise NoAnswer(repr(error)) from error

    def call(self, path: str, arguments: Json | None = None) -> Json:
        """A GET, or with arguments a POST, that has to succeed."""
        body = None if arguments is None else json.dumps(arguments).encode()
        asked = ("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
        try:
            status, reply = self.request(*asked)
        except NoAnswer:  # The server closes a connection that has been idle.
            status, reply = self.request(*asked)
        expect(status == 200, f"200 from {path}", f"{status} {reply!r}")
        answer: Json = json.loads(reply)
        return answer

    def products(self) -> dict[str, Json]:
        return {product["name"]: product for product in self.call("/v1/status")["products"]}

    def held(self) -> list[str]:
        return sorted(name for name, product in self.products().items() if product["gate"] == "held")

    def unresolved(self) -> list[Json]:
        return [found for found in self.call("/v1/status")["incidents"] if found["state"] != "resolved"]

    def incident(self, name: str) -> Json:
        return self.call(f"/v1/incidents/{name}")
