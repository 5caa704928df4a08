"""The receiving ends: a loopback server for webhooks, and a reader for each kind of sink."""

import json
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Protocol, TypeVar

from .checker import Record
from .waiting import Repeater
from .weir import Json, NoAnswer, Weir

T = TypeVar("T")
Route = Callable[[Message, bytes], tuple[int, bytes]]


class Receiver(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes: dict[str, Route] = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def route(self, path: str, answer: Route) -> str:
        self.routes[path] = answer
        return f"http://127.0.0.1:{self.server_port}{path}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A caller that is killed leaves a broken connection, which is no news."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    server: Receiver

    def answer(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionError
        status, reply = self.server.routes[self.path](self.headers, body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Pager:
    """Takes alerts, once for each id."""

    def __init__(self, receiver: Receiver) -> None:
        self._alerts: dict[str, Json] = {}
        self.calls: Counter[str] = Counter()
        self.down = False
        self.refused = 0
        self.url = receiver.route("/alerts", self._take)

    def _take(self, headers: Message, body: bytes) -> tuple[int, bytes]:
        if self.down:
            self.refused += 1
            return 503, b"down for maintenance"
        self.calls[headers["Webhook-Id"]] += 1
        self._alerts.setdefault(headers["Webhook-Id"], json.loads(body))
        return 200, b""

    def alerts(self, *events: str) -> list[Json]:
        return [alert for alert in list(self._alerts.values()) if not events or alert["event"] in events]


class Consumer(Protocol):
    sink: Json

    def records(self) -> Iterator[Record]:
        """All that has arrived, in order. A replay takes the place of what came before it."""


def newest(parts: Iterable[tuple[int, T]]) -> list[T]:
    """Of parts and their generations, those of the last generation."""
    listed = list(parts)
    last = max((generation for generation, _ in listed), default=0)
    return [part for generation, part in listed if generation == last]


class Directory:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sink: Json = {"directory": str(folder), "format": "jsonl"}

    def records(self) -> Iterator[Record]:
        files = sorted(self.folder.glob("*/[!.]*"), key=lambda path: path.name)
        for path in newest((int(path.name[:4]), path) for path in files):
            yield from map(json.loads, path.read_bytes().splitlines())


class Webhook:
    """Ignores an id that it has taken before, as docs/sinks.md asks."""

    def __init__(self, receiver: Receiver, name: str) -> None:
        self.bodies: dict[str, tuple[int, bytes]] = {}
        self.down = False
        self.sink: Json = {"webhook": receiver.route(f"/products/{name}", self._take)}

    def _take(self, headers: Message, body: bytes) -> tuple[int, bytes]:
        if self.down:
            return 503, b"down for maintenance"
        self.bodies.setdefault(headers["Webhook-Id"], (int(headers["Weir-Generation"]), body))
        return 200, b""

    def records(self) -> Iterator[Record]:
        for body in newest(self.bodies.values()):
            yield from map(json.loads, body.splitlines())


class Puller:
    """Stores a page and then acknowledges it. A batch's id and a position identify a record."""

    def __init__(self, weir: Weir, name: str) -> None:
        self.weir, self.path = weir, f"/v1/products/{name}"
        self.taken: dict[tuple[str, int], str] = {}
        self.sink: Json = {"pull": True}

    def start(self, period: float) -> Repeater:
        return Repeater(period, self._pull)

    def _post(self, action: str, arguments: Json) -> Json:
        headers = {"Content-Type": "application/json"}
        try:
            status, body = self.weir.request(
                "POST", f"{self.path}/{action}", json.dumps(arguments).encode(), headers
            )
        except NoAnswer:
            return {}
        answer: Json = json.loads(body) if status == 200 else {}
        return answer

    def _pull(self) -> None:
        page = self._post("pull", {"limit": 2000})
        for batch in page.get("batches", []):
            for position, record in enumerate(batch["records"], batch["offset"]):
                self.taken.setdefault((batch["id"], position), json.dumps(record))
        if page.get("ack"):
            self._post("ack", {"ack": page["ack"]})

    def records(self) -> Iterator[Record]:
        taken = list(self.taken.items())  # An id is PRODUCT-GENERATION-SEQUENCE-DIGEST.
        return map(json.loads, newest((int(batch.split("-")[-3]), text) for (batch, _), text in taken))
