"""Runs each file of tests/scenarios: a history of steady orders, and then one batch with a change.

| Key | Meaning |
|---|---|
| `always` | Python that alters the record `r`, in the history too |
| `change` | Python that alters the record `r` |
| `in` | The share of the records that it alters, or their number; all by default |
| `batch` | Python that alters the list `rows` |
| `expect` | Every finding, in a scan and when the files are ingested |
| `stream` | The breaking findings when the records are pushed, if they are others |
| `detail` | Keys that the first finding's detail must have |
| `format`, `rows`, `history` | jsonl or csv; records a batch; batches before the change |
"""

import os
import random

import pytest
import yaml
from harness import REPOSITORY
from scan import orders
from serving import Server

SCENARIOS = sorted((REPOSITORY / "tests/scenarios").glob("*.yaml"))
WRITERS = {"csv": orders.as_csv, "jsonl": orders.as_jsonl}
SEEDS = range(1, 1 + int(os.environ.get("WEIR_SCENARIO_SEEDS", "3")))
CONFIG = """
feeds: {f: {}}
products: {p: {inputs: {f: "*"}, sink: {directory: out/p, format: jsonl}}}
"""


class Scenario:
    def __init__(self, path, seed):
        defaults = {"format": "jsonl", "rows": 200, "history": 15, "in": 1.0}
        self.keys = defaults | yaml.safe_load(path.read_text())
        self.rng = random.Random(seed)
        self.form, self.expect = self.keys["format"], sorted(self.keys["expect"])
        self.breaking = [line for line in self.expect if line.startswith("breaking")]
        self.history = [self.day(number) for number in range(self.keys["history"])]

    def alter(self, key, rows):
        code = compile(self.keys.get(key, ""), key, "exec")
        for record in rows:
            exec(code, {"r": record, "rng": self.rng})

    def day(self, number):
        name, rows = orders.day(self.rng, number, self.keys["rows"])
        self.alter("always", rows)
        return f"{name}.{self.form}", rows

    def changed_day(self, later=0):
        name, rows = self.day(len(self.history) + later)
        share = self.keys["in"]
        count = share if isinstance(share, int) else round(share * len(rows))
        self.alter("change", self.rng.sample(rows, count))
        exec(self.keys.get("batch", ""), {"rows": rows})
        return name, rows

    def write(self, weir, days):
        return [weir.write(f"feed/{name}", WRITERS[self.form](rows)) for name, rows in days]

    def check(self, findings, batch):
        assert sorted(map(orders.headline, findings)) == self.expect
        assert {finding["batch"] for finding in findings} <= {batch}
        for key, value in self.keys.get("detail", {}).items():
            assert findings[0]["detail"][key] == value


@pytest.fixture(params=[(p, s) for p in SCENARIOS for s in SEEDS], ids=lambda it: f"{it[0].stem}-{it[1]}")
def scenario(request):
    return Scenario(*request.param)


def test_in_a_scan(weir, scenario):
    last = scenario.changed_day()
    scenario.write(weir, [*scenario.history, last])
    scenario.check(weir.json("scan", "feed", status=int(bool(scenario.breaking)))["findings"], last[0])


def test_when_files_are_ingested(weir, scenario):
    weir.write("weir.yaml", CONFIG)
    weir.run("learn", "f", *scenario.write(weir, scenario.history))
    last = scenario.changed_day()
    result = weir.json("ingest", "f", *scenario.write(weir, [last]), status=int(bool(scenario.breaking)))
    scenario.check(result["findings"], last[0])
    assert len(weir.delivered("p", "f")) == (0 if scenario.breaking else len(last[1]))


def test_in_a_stream(weir, scenario):
    """A stream is judged by windows, and it takes some days of orders to fill one."""
    weir.write("weir.yaml", CONFIG)
    kind = {"Content-Type": "text/csv" if scenario.form == "csv" else "application/x-ndjson"}
    with Server(weir) as server:

        def push(days):
            for _, rows in days:
                for start in range(0, len(rows), 100):
                    body = WRITERS[scenario.form](rows[start : start + 100])
                    server.call("POST", "/v1/feeds/f/records", body, headers=kind)
            weir.run("check", status=None)
            findings = weir.json("findings")["findings"]
            return sorted({orders.headline(one) for one in findings if one["severity"] == "breaking"})

        assert push(scenario.history) == []
        breaking = push(scenario.changed_day(later) for later in range(5))
    assert breaking == sorted(scenario.keys.get("stream", scenario.breaking))
