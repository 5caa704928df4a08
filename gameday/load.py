"""Producers. They note what they sent and what they were told, which is all that the checker believes."""

import itertools
import json
import random
import threading
import time
from collections import Counter

from . import shop
from .checker import Record, Request
from .waiting import PATIENCE, Repeater, expect, until
from .weir import NoAnswer, Weir


def lines(records: list[Record]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


class Load:
    """Two producers of orders and one of customers."""

    def __init__(self, weir: Weir, seed: int, rate: float, records: int) -> None:
        self.weir, self.seed, self.rate, self.records = weir, seed, rate, records
        self.requests: list[Request] = []
        self.errors: Counter[tuple[int, str]] = Counter()  # Replies that ask for a retry.
        self._change: shop.Change | None = None
        self._intended = False
        self._numbers = itertools.count(1)
        self._chances = [random.Random(f"{seed} producer {n}") for n in range(3)]
        self._busy = [threading.Lock() for _ in self._chances]
        self._producers: list[Repeater] = []

    def start(self) -> None:
        self._producers = [
            Repeater(1 / (0.45 * self.rate), lambda: self._produce(0, "orders")),
            Repeater(1 / (0.40 * self.rate), lambda: self._produce(1, "orders")),
            Repeater(1 / (0.15 * self.rate), lambda: self._produce(2, "customers")),
        ]

    def stop(self) -> None:
        for producer in self._producers:
            producer.stopping.set()
        for producer in self._producers:
            producer.stop()
        self._producers = []

    def change(self, change: shop.Change | None, intended: bool = False) -> None:
        """Returns once no request of the earlier shape is under way. An intended change is to get out."""
        self._change, self._intended = change, intended
        for busy in self._busy:
            with busy:
                pass

    def flow(self, requests: int = 6) -> None:
        """Waits until that many more pushes of orders have been acknowledged."""
        first = len(self.requests)

        def enough() -> bool:
            for producer in self._producers:
                expect(not producer.failure, "producers to keep going", producer.failure)
            return (
                sum(r.outcome == "success" and r.feed == "orders" for r in self.requests[first:]) >= requests
            )

        until(f"{requests} more pushes to be acknowledged", enough)

    def _produce(self, producer: int, feed: str) -> None:
        with self._busy[producer]:
            chance, number = self._chances[producer], next(self._numbers)
            count = chance.randint(self.records // 2, self.records * 3 // 2)
            meant = [shop.FEEDS[feed](f"{feed[0]}-{number:07}-{n:03}", chance) for n in range(count)]
            request = Request(feed, time.monotonic(), 0, "unknown", meant)
            if (change := self._change) and feed == "orders":
                request.sent = [change.apply(record) for record in meant]
                request.meant = None if self._intended else meant
            habit = chance.random()
            # A few requests have a wrong token, so there are always failures that must stay invisible.
            self.send(request, retry=habit < 0.8, token="expired" if habit > 0.98 else None)
            self.requests.append(request)

    def send(self, request: Request, retry: bool = True, token: str | None = None) -> bool:
        """Follows docs/http.md: the same key again after 408, 429, 5xx or a lost connection.

        Returns whether Weir said that the request was new to it.
        """
        headers = {"Content-Type": "application/x-ndjson", "Idempotency-Key": request.sent[0]["id"]}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        path, deadline = f"/v1/feeds/{request.feed}/records", time.monotonic() + 2 * PATIENCE
        while True:
            try:
                status, body = self.weir.request("POST", path, lines(request.sent), headers)
            except NoAnswer:
                status, body = 0, b""
            request.ended = time.monotonic()
            if status == 200:
                reply = json.loads(body)
                request.outcome, request.sequence = "success", reply["sequence"]
                return not reply["repeated"]
            if status in (408, 429) or status >= 500:
                self.errors[status, json.loads(body)["error"]["message"]] += 1
            elif status:
                expect(token and status == 401, "a sound push to be taken", f"{status} {body!r}")
                request.outcome = "failure"
                return False
            if not retry or any(producer.stopping.is_set() for producer in self._producers):
                return False
            expect(request.ended < deadline, "a push to be taken in the end", f"{status} {body!r}")
            time.sleep(0.1)
