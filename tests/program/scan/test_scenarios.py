"""Runs each file of tests/scenarios: a history of steady orders, and then one batch with a change.

| Key | Meaning |
|---|---|
| `change` | Python that alters the record `r` |
| `in` | The share of the records that it alters, or their number; all by default |
| `batch` | Python that alters the list `rows` |
| `expect` | Every finding of the scan |
| `detail` | Keys that the first finding's detail must have |
| `format`, `rows`, `history` | jsonl or csv; records a batch; batches before the change |
"""

import functools
import random

import pytest
import yaml
from harness import REPOSITORY
from scan import orders

SCENARIOS = sorted((REPOSITORY / "tests/scenarios").glob("*.yaml"))
WRITERS = {"csv": orders.as_csv, "jsonl": orders.as_jsonl}


@functools.cache
def history(form, batches, rows):
    rng = random.Random(1)
    days = (orders.day(rng, number, rows) for number in range(batches))
    return {f"feed/{name}.{form}": WRITERS[form](records) for name, records in days}


@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.stem)
def test_scenario(weir, path):
    scenario = {"format": "jsonl", "rows": 200, "history": 15, "in": 1.0} | yaml.safe_load(path.read_text())
    form, share = scenario["format"], scenario["in"]
    for name, content in history(form, scenario["history"], scenario["rows"]).items():
        weir.write(name, content)
    rng = random.Random(2)
    name, rows = orders.day(rng, scenario["history"], scenario["rows"])
    for record in rng.sample(rows, share if isinstance(share, int) else round(share * len(rows))):
        exec(scenario.get("change", ""), {"r": record, "rng": rng})
    exec(scenario.get("batch", ""), {"rows": rows})
    weir.write(f"feed/{name}.{form}", WRITERS[form](rows))

    breaking = any(line.startswith("breaking") for line in scenario["expect"])
    findings = weir.json("scan", "feed", status=int(breaking))["findings"]

    assert sorted(map(orders.headline, findings)) == sorted(scenario["expect"])
    assert {finding["batch"] for finding in findings} <= {f"{name}.{form}"}
    for key, value in scenario.get("detail", {}).items():
        assert findings[0]["detail"][key] == value
