"""One feed `f`, one product `p` on all its fields, and the way from a change to its replay."""

import csv
import datetime
import io
import json
import time
from decimal import Decimal

CONFIG = """
feeds: {f: {hold_back: {records: 200, time: 1ms, suspects: 1s}}}
products: {p: {inputs: {f: "*"}, sink: {directory: out/p, format: jsonl}}}
"""


def as_text(rows, ending):
    """A Decimal is written as the number that it is, digit for digit."""
    if ending == "csv":
        out = io.StringIO()
        writer = csv.DictWriter(out, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(
            {k: f"{v:f}" if isinstance(v, Decimal) else v for k, v in row.items()} for row in rows
        )
        return out.getvalue().encode()
    lines = "".join(json.dumps(row, default=lambda number: f"<{number:f}>") + "\n" for row in rows)
    return lines.replace('"<', "").replace('>"', "").encode()


def plain(rows):
    """As a reader takes them: 1.50 is 1.5, in CSV too, while 007 is a code."""

    def value(v):
        if isinstance(v, float | int | Decimal) and not isinstance(v, bool):
            return Decimal(str(v))
        digits = v.lstrip("-").replace(".", "", 1) if isinstance(v, str) else ""
        return Decimal(v) if digits.isdigit() and not (v[0] == "0" and v[1:2].isdigit()) else v

    return [{k: value(v) for k, v in row.items() if v not in (None, "")} for row in rows]


class Feed:
    """`rows(day)` gives a day's records as the producer has always written them."""

    def __init__(self, weir, rows, days=12, ending="jsonl", config=CONFIG):
        self.weir, self.rows, self.ending, self.day = weir, rows, ending, days
        self.truth = []
        self.server = None
        self.piece = 25
        weir.write("weir.yaml", config)
        weir.run("learn", "f", *(self.write(day, rows(day)) for day in range(days)))

    def write(self, day, rows):
        name = f"{datetime.date(2026, 1, 5) + datetime.timedelta(day)}.{self.ending}"
        return self.weir.write(name, as_text(rows, self.ending))

    def send(self, change=None, rows=None):
        """Sends the next day, with `change` applied to the list of its records. Returns the new findings."""
        rows = rows or self.rows(self.day)
        self.truth += rows
        sent = change([dict(row) for row in rows]) if change else rows
        self.day += 1
        if not self.server:
            done = self.weir.run(
                "ingest", "f", self.write(self.day - 1, sent), "--format", "json", status=None
            )
            assert done.returncode in (0, 1), done.stderr
            return json.loads(done.stdout)["findings"]
        for start in range(0, len(sent), self.piece):
            body = as_text(sent[start : start + self.piece], "jsonl")
            self.server.call(
                "POST", "/v1/feeds/f/records", body, headers={"Content-Type": "application/x-ndjson"}
            )
        self.settle()
        return []

    def settle(self):
        """Waits until the product is held, or has all that was sent."""
        deadline = time.monotonic() + 120
        self.weir.run("check", status=None)
        while not self.weir.held() and self.weir.products()["p"]["backlog"]:
            assert time.monotonic() < deadline
            self.weir.run("check", status=None)

    def incident(self):
        return next(one["id"] for one in self.weir.json("status")["incidents"] if one["state"] != "resolved")

    def draft(self):
        return self.weir.json("repair", "draft", self.incident())

    def shadow(self, text=None):
        """Tests this repair, or with none the draft."""
        name = self.weir.write("repair.yaml", (text or self.draft()["text"]).encode())
        return self.weir.json("repair", "test", self.incident(), name, status=None)

    def mend(self, text=None):
        """Approves the repair if it passes, and returns shadow's report."""
        report = self.shadow(text)
        if report["passed"]:
            self.weir.run(
                "approve", report["incident"], "--sha256", report["sha256"], "--budget", report["backlog"]
            )
        return report

    def got(self):
        return self.weir.delivered("p", "f")

    def has_the_truth(self):
        return plain(self.got()) == plain(self.truth)

    def repairs(self):
        return self.weir.json("repair", "list")["repairs"]


def each(change, where=lambda row: True):
    """Turns a change to one record into one to a list of them."""
    return lambda rows: [change(row) if where(row) else row for row in rows]


def converted(field, convert, where=lambda row: True):
    return each(lambda row: row | {field: convert(row[field])}, where)


def renamed(**names):
    """Each field keeps its place."""
    return each(lambda row: {names.get(key, key): value for key, value in row.items()})


def grades(report):
    return {one["field"]: one["grade"] for one in report["evidence"]}
