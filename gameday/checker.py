"""Compares what producers were told with what each product got.

It knows nothing of Weir: its inputs are the producers' own notes and the records that arrived.
"""

import copy
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Record = dict[str, Any]
Outcome = Literal["success", "failure", "unknown"]
Kind = Literal["lost", "duplicated", "reordered", "failed-yet-visible", "changed", "never-sent"]


@dataclass(slots=True)
class Request:
    """One push, with all its retries. Every record has an `id` that no other has."""

    feed: str
    began: float
    ended: float
    outcome: Outcome
    sent: list[Record]
    meant: list[Record] | None = None  # The records without the upstream change, if there was one.
    sequence: int | None = None  # The place in the landing order that the reply promised.
    lane: str = ""  # On Kafka, its partition. Order holds only within a lane.
    offsets: list[int] | None = None  # On Kafka, where its records are. Those of two requests may alternate.
    # If it landed anew after a restore: the push that was lost. A product has it from one or the other.
    lost: "Request | None" = None


@dataclass(frozen=True)
class Product:
    name: str
    uses: Mapping[str, Sequence[str]]  # Top-level fields, by feed.
    got: Iterable[Record]


@dataclass
class Verdict:
    requests: Counter[Outcome] = field(default_factory=Counter)
    acknowledged: int = 0
    received: int = 0
    faults: Counter[tuple[str, Kind]] = field(default_factory=Counter)
    examples: dict[tuple[str, Kind], str] = field(default_factory=dict)

    def fault(self, product: str, kind: Kind, example: str) -> None:
        self.faults[product, kind] += 1
        self.examples.setdefault((product, kind), example)

    def problems(self) -> list[str]:
        return [f"{p}: {n} {kind}, first {self.examples[p, kind]}" for (p, kind), n in self.faults.items()]

    def summary(self) -> str:
        told = self.requests
        return (
            f"{told['success']:,} requests succeeded, {told['failure']:,} failed, "
            f"{told['unknown']:,} unknown; "
            f"{self.acknowledged:,} records acknowledged, {self.received:,} received by products; "
            f"{self.faults.total():,} faults"
        )


def _text(value: Any) -> str:
    """Unlike Python's ==, this tells 1 from 1.0 and from true."""
    return json.dumps(value, sort_keys=True)


def _is_sound(got: Record, sent: Record, meant: Record, used: Sequence[str]) -> bool:
    """A product may see an upstream change only in fields that it does not use."""
    text = _text(got)
    if text == _text(meant):
        return True
    return text == _text(sent) and all(_text(sent.get(name)) == _text(meant.get(name)) for name in used)


class _Order:
    """Follows one product's records, and says which came after one that they should have preceded."""

    def __init__(self) -> None:
        self.latest_start = float("-inf")
        self.highest_sequence = 0
        self.highest_offset = -1
        self.last: tuple[Request, int] | None = None

    def landing_of(self, request: Request) -> Request:
        """Of a request that landed twice: the first landing, for as long as that keeps the order."""
        lost = request.lost
        return (
            lost
            if lost and copy.copy(self).admits(lost, sys.maxsize) and not self._is_in(request)
            else request
        )

    def _is_in(self, request: Request) -> bool:
        return self.last is not None and self.last[0] is request

    def admits(self, request: Request, position: int) -> bool:
        if request.offsets:
            before, self.highest_offset = (
                self.highest_offset,
                max(self.highest_offset, request.offsets[position]),
            )
            return self.highest_offset > before
        last, self.last = self.last, (request, position)
        if last and last[0] is request:
            return position > last[1]
        # A request without an answer may take effect at any later time.
        overtaken = request.outcome == "success" and request.ended < self.latest_start
        self.latest_start = max(self.latest_start, request.began)
        if request.sequence is not None:
            overtaken |= request.sequence <= self.highest_sequence
            self.highest_sequence = max(self.highest_sequence, request.sequence)
        return not overtaken


def check(requests: Sequence[Request], products: Sequence[Product]) -> Verdict:
    verdict = Verdict(Counter(request.outcome for request in requests))
    verdict.acknowledged = sum(len(request.sent) for request in requests if request.outcome == "success")
    origins = {r["id"]: (request, n) for request in requests for n, r in enumerate(request.sent)}
    seen: dict[str, set[str]] = {}
    for product in products:
        ids = seen[product.name] = set()
        orders: defaultdict[str, _Order] = defaultdict(_Order)
        for record in product.got:
            verdict.received += 1
            origin = origins.get(record.get("id"))
            if origin is None or origin[0].feed not in product.uses:
                verdict.fault(product.name, "never-sent", _text(record))
                continue
            request, position = origin
            sent = request.sent[position]
            if sent["id"] in ids:
                verdict.fault(product.name, "duplicated", sent["id"])
                continue
            ids.add(sent["id"])
            if request.outcome == "failure":
                verdict.fault(product.name, "failed-yet-visible", sent["id"])
            order = orders[request.lane]
            if not order.admits(order.landing_of(request), position):
                verdict.fault(product.name, "reordered", sent["id"])
            meant = (request.meant or request.sent)[position]
            if not _is_sound(record, sent, meant, product.uses[request.feed]):
                verdict.fault(product.name, "changed", f"{_text(record)}, not {_text(meant)}")

    for request in requests:
        names = [record["id"] for record in request.sent]
        # One record of an unanswered request, at any product, shows that all of it landed.
        landed = request.outcome == "unknown" and any(not ids.isdisjoint(names) for ids in seen.values())
        if request.outcome == "success" or landed:
            for product in products:
                for name in names:
                    if request.feed in product.uses and name not in seen[product.name]:
                        verdict.fault(product.name, "lost", name)
    return verdict
