"""Waiting for conditions, and saying what was expected when one does not come."""

import os
import threading
import time
import traceback
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
PATIENCE = float(os.environ.get("GAME_DAY_PATIENCE", "240"))  # Seconds; enough for a very busy machine.


class Unmet(Exception):
    """Weir did not do what a user should see."""


class CannotRun(Exception):
    """This machine lacks what an act needs."""


def expect(condition: object, what: str, seen: object = None) -> None:
    if not condition:
        raise Unmet(f"expected {what}" + ("" if seen is None else f", but saw: {seen}"))


def until(what: str, look: Callable[[], T | None], every: float = 0.05) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        expect(time.monotonic() < deadline, f"{what} within {PATIENCE:.0f} s")
        time.sleep(every)
        every = min(every * 1.3, max(every, 1))
    return found


class Repeater(threading.Thread):
    """Calls `step` at a steady rate, catching up after a stall, until it is stopped or raises."""

    def __init__(self, period: float, step: Callable[[], object]) -> None:
        super().__init__(daemon=True)
        self.period, self.step = period, step
        self.stopping = threading.Event()
        self.failure: str | None = None
        self.start()

    def run(self) -> None:
        due = time.monotonic()
        try:
            while not self.stopping.wait(max(0, due - time.monotonic())):
                self.step()
                due = max(due + self.period, time.monotonic() - 20 * self.period)
        except Exception:
            self.failure = traceback.format_exc()

    def stop(self) -> None:
        self.stopping.set()
        self.join()
        expect(not self.failure, "a background task to run to its end", self.failure)
