"""Runs `weir serve` on loopback, pushes records to it, and tells when they arrived."""

import bisect
import contextlib
import hashlib
import itertools
import json
import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from bench.flowing import Site
from bench.measure import Failed

RECORDS_A_REQUEST = 100
PATIENCE_SECONDS = 900


@dataclass(frozen=True)
class Server:
    pid: int
    port: int

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def count(self, what: str) -> int:
        """Its threads (`task`) or its descriptors (`fd`)."""
        return len(list(Path(f"/proc/{self.pid}/{what}").iterdir()))


@contextlib.contextmanager
def serve(site: Site) -> Iterator[Server]:
    log = site.folder / "serve.log"
    command = [str(site.bench.weir), "serve", "--listen", "127.0.0.1:0", "--format", "json"]
    with (
        log.open("w") as errors,
        subprocess.Popen(command, cwd=site.folder, stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        try:
            ready = process.stdout.readline() if process.stdout else b""
            if not ready:
                raise Failed(f"weir serve did not start: {log.read_text()[-2000:]}")
            yield Server(process.pid, urlsplit(json.loads(ready)["url"]).port)
        finally:
            process.terminate()


@dataclass(frozen=True, order=True)
class Request:
    sequence: int
    due: float  # When it was to be sent, so that waiting for a free connection counts too.
    answered: float
    body: bytes


def bodies_of(lines: Iterable[bytes]) -> list[bytes]:
    rest = iter(lines)
    return list(iter(lambda: b"".join(itertools.islice(rest, RECORDS_A_REQUEST)), b""))


def post(connection: socket.socket, replies: BinaryIO, feed: str, body: bytes) -> int:
    """Gives the batch's sequence. It is written out because http.client costs as much CPU as Weir does."""
    head = (
        f"POST /v1/feeds/{feed}/records HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        f"Content-Type: application/x-ndjson\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    while True:
        connection.sendall(head.encode() + body)
        status = replies.readline()
        length = 0
        while header := replies.readline().strip():
            if header.startswith(b"Content-Length:"):
                length = int(header.partition(b":")[2])
        reply = replies.read(length)
        if b" 200 " in status:
            return int(json.loads(reply)["sequence"])
        if b" 429 " not in status:
            raise Failed(f"a request was answered with {status!r} {reply!r}")
        time.sleep(0.02)


def push(
    server: Server, work: Iterable[tuple[str, bytes]], connections: int, per_second: float = 0
) -> list[Request]:
    """Posts each feed's body, on a timetable or else as fast as replies come. Gives landing order."""
    queue = enumerate(work)
    taking = threading.Lock()
    start = time.time()

    def client(_: int) -> list[Request]:
        sent: list[Request] = []
        with socket.create_connection(("127.0.0.1", server.port)) as link, link.makefile("rb") as replies:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                with taking:
                    taken = next(queue, None)
                if taken is None:
                    return sent
                number, (feed, body) = taken
                due = start + number / per_second if per_second else time.time()
                if per_second:
                    time.sleep(max(0, due - time.time()))
                sent.append(Request(post(link, replies, feed, body), due, time.time(), body))

    with ThreadPoolExecutor(connections) as pool:
        return sorted(itertools.chain.from_iterable(pool.map(client, range(connections))))


def await_delivery(site: Site, product: str, last: Request, feed: str = "orders") -> None:
    """Goes by the files' names, ID-batch-N.jsonl or ID-batch-M-to-batch-N.jsonl."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not any(path.stem.endswith(f"batch-{last.sequence}") for path in site.delivered(product, feed)):
        if time.monotonic() > deadline:
            raise Failed(f"{product} did not get its records within {PATIENCE_SECONDS} s")
        time.sleep(0.5)


def arrivals(
    site: Site,
    product: str,
    requests: Sequence[Request],
    feed: str = "orders",
    compared: Callable[[bytes], bytes] = bytes,
) -> list[float]:
    """Waits for the product to have just these requests' bytes, and gives the time at which each appeared.

    A file's name has its first batch's sequence, and the file's change time is when it got that name.
    """

    await_delivery(site, product, requests[-1], feed)
    numbered = ((int(path.name.split("-")[1]), path) for path in site.delivered(product, feed))
    found = {first: path for first, path in numbered if first >= requests[0].sequence}
    sent, got = hashlib.sha256(), hashlib.sha256()
    for request in requests:
        sent.update(compared(request.body))
    for path in found.values():
        got.update(compared(path.read_bytes()))
    if sent.digest() != got.digest():
        raise Failed(f"{product} did not get the acknowledged bytes, once and in order")
    firsts = list(found)
    times = [path.stat().st_ctime for path in found.values()]
    return [times[bisect.bisect_right(firsts, request.sequence) - 1] for request in requests]


def percentile_ms(seconds: Sequence[float], percent: int) -> float:
    return 1000 * sorted(seconds)[min(len(seconds) - 1, len(seconds) * percent // 100)]
