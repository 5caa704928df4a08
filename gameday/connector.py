"""A stand-in for a Kafka Connect connector with two tasks, as its REST interface shows it."""

import json

from .consumers import Receiver
from .weir import Json


class Connector:
    def __init__(self, receiver: Receiver) -> None:
        self.state = "RUNNING"
        self.task_stuck = False  # The second task goes on running whatever it is asked.
        self.pauses = 0
        url = receiver.route("/connectors/sales/status", lambda *_: (200, self._status()))
        receiver.route("/connectors/sales/pause", lambda *_: self._switch("PAUSED"))
        receiver.route("/connectors/sales/resume", lambda *_: self._switch("RUNNING"))
        base = url.removesuffix("/connectors/sales/status")
        self.gate: Json = {"kafka_connect": {"url": base, "connector": "sales", "every": "1s"}}

    def _switch(self, state: str) -> tuple[int, bytes]:
        self.state = state
        self.pauses += state == "PAUSED"
        return 202, b""

    def _status(self) -> bytes:
        tasks = [self.state, "RUNNING" if self.task_stuck else self.state]
        listed = [{"id": n, "state": state} for n, state in enumerate(tasks)]
        return json.dumps({"connector": {"state": self.state}, "tasks": listed}).encode()
