"""For each change that has an inverse, the draft needs no edit and products get the old records."""

import datetime
import json
import random

import pytest
from harness import shared

CONFIG = """
feeds: {orders: {}}
products:
  report:
    inputs: {orders: "*"}
    sink: {directory: out/report, format: jsonl}
"""


def orders(day):
    rng = random.Random(day)
    start = 1735689600 + day * 86400
    rows = []
    for n in range(60):
        ts = start + n * 1400 + rng.randrange(1400)
        row = {"id": day * 1000 + n, "ts": ts, "category_code": rng.choice(["BOOKS", "GAMES", "TOOLS"])}
        row |= {"amount": f"{rng.randint(1000, 9999) / 100:.2f}", "weight": rng.randint(110, 890) / 100}
        row["due"] = (
            datetime.date(2025, 2, 1) + datetime.timedelta(days=day + rng.randrange(30))
        ).isoformat()
        row |= {"paid": rng.random() < 0.5, "discount": rng.choice([None, rng.randint(1, 30)])}
        row |= {"lat": rng.randint(47000, 49000) / 1000, "lon": rng.randint(7000, 9000) / 1000}
        rows.append(row | {"items": [{"sku": f"S{rng.randrange(500)}", "count": rng.randint(1, 4)}]})
    return rows


def changed(**converters):
    return lambda row: row | {key: convert(row[key]) for key, convert in converters.items()}


def renamed(row, old, new):
    return {new if key == old else key: value for key, value in row.items()}


def american(date):
    return datetime.date.fromisoformat(date).strftime("%m/%d/%Y")


CHANGES = {
    "moved": lambda row: renamed(
        changed(category_code=lambda code: {"code": code})(row), "category_code", "category"
    ),
    "one level deeper": changed(weight=lambda weight: {"value": weight}),
    "renamed in an array": changed(items=lambda items: [renamed(item, "sku", "article") for item in items]),
    "text to number": changed(amount=float),
    "number to text": changed(weight=str),
    "boolean to text": changed(paid=json.dumps),
    "milliseconds": changed(ts=lambda ts: ts * 1000 + ts % 1000),
    "milliseconds from some producers": lambda row: row | {"ts": row["ts"] * (1000 if row["id"] % 3 else 1)},
    "grams": changed(weight=lambda weight: round(weight * 1000)),
    "date format": changed(due=american),
    "epoch to text": changed(ts=lambda ts: datetime.datetime.fromtimestamp(ts, datetime.UTC).isoformat()),
    "renamed and reformatted": lambda row: renamed(changed(due=american)(row), "due", "due_date"),
    "letter case": changed(category_code=str.lower),
    "currency sign": changed(amount="${}".format),
    "nulls to zeros": changed(discount=lambda discount: discount or 0),
    "swapped": lambda row: row | {"lat": row["lon"], "lon": row["lat"]},
}


def repair_as_drafted(weir):
    [incident] = weir.json("status")["incidents"]
    weir.run("repair", "draft", incident["id"], "-o", "fix.yaml")
    shadow = weir.json("repair", "test", incident["id"], "fix.yaml", status=None)
    assert shadow["passed"], f"{shadow['problems']}\n{(weir.folder / 'fix.yaml').read_text()}"
    weir.run("approve", incident["id"], "--sha256", shadow["sha256"], "--budget", shadow["backlog"])


def name(day):
    return f"orders-2025-01-{day + 1:02}.jsonl"


@pytest.fixture
def learned(weir):
    weir.write("weir.yaml", CONFIG)
    for day in range(20):
        weir.write(f"history/{name(day)}", orders(day))
    weir.run("learn", "orders", "history")
    return weir


@pytest.mark.parametrize("change", CHANGES)
def test_the_draft_undoes_the_change(learned, change):
    def ingest(day, status):
        batch = learned.write(name(day), [CHANGES[change](row) for row in orders(day)])
        learned.run("ingest", "orders", batch, status=status)

    ingest(20, status=1)
    repair_as_drafted(learned)
    ingest(21, status=0)
    assert learned.delivered("report", "orders") == orders(20) + orders(21)


def test_the_draft_sets_doubled_rows_aside(learned):
    learned.run("ingest", "orders", learned.write(name(20), orders(20) * 2), status=1)
    repair_as_drafted(learned)
    assert learned.delivered("report", "orders") == orders(20)


def test_the_draft_restores_a_csv_files_delimiter(weir):
    def csv(day, delimiter):
        rows = [("id", "code")] + [(str(row["id"]), row["category_code"]) for row in orders(day)]
        return "".join(delimiter.join(row) + "\n" for row in rows)

    weir.write("weir.yaml", CONFIG.replace(", format: jsonl", ""))
    weir.run("learn", "orders", *(weir.write(f"2025-01-0{day}.csv", csv(day, ",")) for day in (1, 2, 3)))
    weir.run("ingest", "orders", weir.write("2025-01-04.csv", csv(4, ";")), status=1)
    repair_as_drafted(weir)
    assert [path.read_text() for path in (weir.folder / "out/report/orders").iterdir()] == [csv(4, ",")]


def test_two_real_renames_keep_their_columns_in_place(weir):
    batches = shared("feeds/jhu-us-daily/batches")
    weir.write("weir.yaml", CONFIG)
    weir.run("learn", "orders", *batches.glob("2020-10-*"), *batches.glob("2020-11-0[1-7]*"))
    weir.run("ingest", "orders", *batches.glob("2020-11-0[89]*"), status=1)
    repair_as_drafted(weir)
    assert len({tuple(row) for row in weir.delivered("report", "orders")}) == 1
    assert len(weir.delivered("report", "orders")) == 2 * 58
