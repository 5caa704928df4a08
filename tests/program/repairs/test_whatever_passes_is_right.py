"""Over generated feeds and changes: a draft that passes shadow gives the original values, now and later.

WEIR_PROPERTY_SEEDS=1000 runs more of them.
"""

import contextlib
import os
import random
from decimal import Decimal

import pytest
from harness import Weir
from mending import Feed, converted, plain, renamed
from serving import Server

SEEDS = int(os.environ.get("WEIR_PROPERTY_SEEDS", "60"))
GROUPS = 3


def number_maker(rng):
    """Numbers of some size, spread, resolution and sign."""
    middle, spread = rng.uniform(1, 8), rng.choice([0.03, 0.2, 0.6, 1, 1.5, 2])
    step = Decimal(rng.choice(["1", "1", "0.01", "0.01", "0.1", "0.001", "0.5", "5"]))
    negative = rng.choice([0, 0, 0, 0.03, 0.4])

    def make(r):
        steps = round(Decimal(r.lognormvariate(middle, spread)) / step)
        return steps * step * (-1 if r.random() < negative else 1) + 0

    return make


def any_factor(rng):
    kind = rng.random()
    if kind < 0.45:
        return Decimal(10) ** rng.choice([-3, -2, -1, 1, 2, 2, 3, 6])
    if kind < 0.7:
        return Decimal(rng.choice(["60", "3600", "1024", "24", "2.54", "0.3048", "-1", "-100"]))
    return Decimal(rng.randrange(3, 2000)) / rng.choice([1, 1, 10, 100, 10000])


def generate(seed):
    """A feed's records by day, a change to them, and how they travel."""
    rng = random.Random(seed)
    size, make = rng.choice([40, 150, 400]), number_maker(rng)
    other = make if rng.random() < 0.7 else number_maker(rng)

    def rows(day):
        r = random.Random(seed * 1000 + day)
        return [
            {"id": day * 1000 + n, "source": r.choice("abcd"), "first": make(r), "second": other(r)}
            for n in range(size)
        ]

    ending = rng.choice(["jsonl", "jsonl", "csv", "stream"])
    if rng.random() < 0.2:
        names = rng.choice(
            [{"first": "left", "second": "right"}, {"first": "first_v2", "second": "second_v2"}]
        )
        # Only a header says where a column stood.
        shuffled = ending != "csv" and rng.random() < 0.5
        order = (lambda row: dict(reversed(row.items()))) if shuffled else dict
        return rows, lambda sent: [order(row) for row in renamed(**names)(sent)], ending
    factor, share = any_factor(rng), rng.choice([1, 1, 1, rng.random(), rng.random()])
    where = rng.choice(
        [
            lambda row: random.Random(row["id"]).random() < share,
            lambda row: row["source"] <= "abcd"[min(int(share * 4), 3)],
            lambda row: row["id"] >= 12_000 + (1 - share) * size,
        ]
    )
    return rows, converted("first", lambda value: value * factor, where), ending


def outcome(weir, seed):
    rows, change, ending = generate(seed)
    feed = Feed(weir, rows, ending="jsonl" if ending == "stream" else ending)
    with Server(weir) if ending == "stream" else contextlib.nullcontext() as feed.server:
        feed.piece = random.Random(seed).choice([10, 50, 400])
        feed.send(change)
        if not weir.held():
            return "unnoticed"
        # What a stream let out before the hold is no repair's doing.
        escaped = len(feed.got())
        if not feed.mend()["passed"] or weir.held():
            return "left"

        def assert_right():
            got, truth = plain(feed.got()[escaped:]), plain(feed.truth[escaped:])
            wrong = [(a, b) for a, b in zip(got, truth, strict=False) if a != b]
            assert not wrong, f"seed {seed}: {wrong[:3]}\n{(weir.folder / 'repair.yaml').read_text()}"
            assert len(got) == len(truth) or weir.held()

        assert_right()
        # Then the producer goes on, or goes back, wholly or for half the records.
        half_back = lambda sent: sent[: len(sent) // 2] + change(sent[len(sent) // 2 :])  # noqa: E731
        later = random.Random(seed).choice([change, None, None] + [half_back] * (ending != "csv"))
        feed.send(later)
        assert_right()
        return "restored"


@pytest.mark.parametrize("group", range(GROUPS))
def test_whatever_passes_shadow_unedited_equals_the_original(tmp_path, group):
    seeds = range(group, SEEDS, GROUPS)
    outcomes = [outcome(Weir(tmp_path / str(seed)), seed) for seed in seeds]
    print({name: outcomes.count(name) for name in set(outcomes)})
    # Refusing every draft would pass too.
    assert outcomes.count("restored") >= outcomes.count("left")
