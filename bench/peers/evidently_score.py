"""Scores Evidently's drift checks: `python -m bench.peers.evidently_score SCORER [ITS ARGUMENTS]`.

The scorer runs in this process with its `scan` replaced, so that Evidently starts once and judges only
the batches that the scorer looks at.
"""

import gzip
import io
import json
import runpy
import sys
import warnings
from functools import lru_cache
from itertools import count
from pathlib import Path

import pandas
from evidently import DataDefinition, Dataset, Report
from evidently.core.datasets import infer_column_type
from evidently.legacy.calculations.stattests import get_stattest
from evidently.legacy.core import ColumnType
from evidently.presets import DataDriftPreset

REFERENCE_BATCHES = 14
DATASET_DRIFT_SHARE = 0.5  # Evidently's default.
CONFIRM_EVERY = 150
DATE = r"\d{1,4}[-/]\d{1,2}[-/]\d{1,4}"
# What Evidently would take for numbers or categories, and a user would map otherwise.
IDS = ("flight", "tailnum", "outageNumber", "InvoiceNo", "StockCode", "CustomerID", "FIPS", "UID")
TIMES = ("year", "month", "day", "outageStartTime", "autoEtor", "currentEtor", "lastUpdateTime", "crewEta")
TEXTS = ("Description",)

Finding = dict[str, str | None]
judged = count()


@lru_cache(maxsize=2 * REFERENCE_BATCHES)
def read(suffixes: str, packed: bytes) -> pandas.DataFrame:
    """A batch as a flat table, which is empty if it can't be read."""
    try:
        text = gzip.decompress(packed).decode("utf-8-sig")
        if ".csv" in suffixes:
            return pandas.read_csv(io.StringIO(text))
        if ".jsonl" in suffixes:
            records = [json.loads(line) for line in text.splitlines()]
        else:
            arrays = (value for value in json.loads(text).values() if isinstance(value, list))
            records = max(arrays, key=len)
    except ValueError:
        return pandas.DataFrame()
    return pandas.json_normalize(records)


def as_numbers(column: pandas.Series) -> pandas.Series:
    """Digits in strings are numbers, as whoever maps the columns would say."""
    try:
        return pandas.to_numeric(column)
    except (ValueError, TypeError):
        return column


def kind_of(column: pandas.Series) -> ColumnType | None:
    """None for dates, ids and free text, which the docs say to map as such. They would always drift."""
    if column.name in (*IDS, *TIMES, *TEXTS):
        return None
    kind = infer_column_type(column)
    if kind not in (ColumnType.Numerical, ColumnType.Categorical):
        return None
    return None if column.head(20).astype(str).str.match(DATE).all() else kind


def confirm(
    reference: pandas.DataFrame, current: pandas.DataFrame, kinds: dict[str, ColumnType], drifted: list[str]
) -> None:
    """A report also draws every column, and is too slow for all batches. Some show that it agrees."""
    definition = DataDefinition(
        numerical_columns=[name for name, kind in kinds.items() if kind == ColumnType.Numerical],
        categorical_columns=[name for name, kind in kinds.items() if kind == ColumnType.Categorical],
    )
    datasets = [Dataset.from_pandas(table[list(kinds)], definition) for table in (current, reference)]
    tests = Report([DataDriftPreset()], include_tests=True).run(*datasets).dict()["tests"]
    failed = {test["name"] for test in tests if test["id"] == "drift" and test["status"] == "FAIL"}
    if failed != {f"Value Drift for column {name}" for name in drifted}:
        raise SystemExit(f"DataDriftPreset gave {sorted(failed)}, and its tests alone {drifted}")


def judge(history: list[pandas.DataFrame], current: pandas.DataFrame) -> list[Finding]:
    """A drifted column warns. Dataset drift breaks, and so does a column that makes Evidently raise."""
    if current.empty:
        return [{"kind": "unreadable", "severity": "breaking", "field": None}]
    reference = pandas.concat(history, ignore_index=True).apply(as_numbers)
    current = current.apply(as_numbers)
    found: list[Finding] = []
    kinds = {}
    drifted = []
    for name in history[-1].columns.union(current.columns):
        before = reference[name].dropna() if name in reference else pandas.Series()
        if name not in history[-1]:
            found.append({"kind": "field_added", "severity": "info", "field": name})
        elif name not in current:
            found.append({"kind": "field_removed", "severity": "breaking", "field": name})
        elif (now := current[name].dropna()).empty:
            if history[-1][name].notna().any():
                found.append({"kind": "went_empty", "severity": "breaking", "field": name})
        elif before.empty or (kind := kind_of(before)) is None:
            continue
        elif pandas.api.types.is_numeric_dtype(before) != pandas.api.types.is_numeric_dtype(now):
            found.append({"kind": "type_changed", "severity": "breaking", "field": name})
        else:
            kinds[name] = kind
            if get_stattest(before, now, kind, None)(before, now, kind, None).drifted:
                drifted.append(name)
    if kinds and next(judged) % CONFIRM_EVERY == 0:
        confirm(reference, current, kinds, drifted)
    found += [{"kind": "distribution_changed", "severity": "warning", "field": name} for name in drifted]
    if kinds and len(drifted) >= DATASET_DRIFT_SHARE * len(kinds):
        found.append({"kind": "dataset_drift", "severity": "breaking", "field": None})
    return found


class Findings(dict[str, list[Finding]]):
    """Of a folder's batches by name, each judged against those before it when it is first asked for."""

    def __init__(self, _program: object, folder: Path) -> None:
        self.paths = sorted(folder.iterdir())

    def __missing__(self, name: str) -> list[Finding]:
        at = [path.name for path in self.paths].index(name)
        window = self.paths[max(0, at - REFERENCE_BATCHES) : at + 1]
        *history, current = (read("".join(path.suffixes), path.read_bytes()) for path in window)
        history = [table for table in history if not table.empty]
        self[name] = judge(history, current) if history else []
        return self[name]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    del sys.argv[0]
    main = runpy.run_path(sys.argv[0])["main"]
    main.__globals__["scan"] = Findings
    main()
