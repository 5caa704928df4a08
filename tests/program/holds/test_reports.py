"""Gates, counts and sentences say what really happened."""

import json
import time

import pytest
from till import Till, cents, sales


def test_a_gate_is_shut_below_a_held_parent(weir):
    names = {name: f"dbt:model.s.{name}" for name in ("staged", "units", "report", "apart")}
    source = "dbt:source.s.raw.f"
    links = [
        {"from": source, "to": names["staged"], "columns": {"amount": ["amount"], "channel": ["channel"]}},
        {"from": source, "to": names["apart"], "columns": {"channel": ["channel"]}},
        {"from": names["staged"], "to": names["units"], "columns": {"channel": ["channel"]}},
        {"from": names["units"], "to": names["report"], "columns": {"channel": ["channel"]}},
    ]
    lineage = {"feeds": {"f": source}, "products": names, "links": links}
    till = Till(weir, {name: {"inputs": {"f": "lineage"}} for name in names}, lineage=lineage)
    assert till.send(amount=cents)["held"] == ["staged"]
    for name in ("units", "report"):
        gate = weir.json("gate", name, status=1)
        assert "built from staged" in gate["reasons"][0] and gate["next"].startswith("weir repair draft 1")
    weir.run("gate", "apart")
    weir.run("accept", "1", "--reason", "cents from now on")
    weir.run("gate", "report")

    till.config["feeds"]["silent"] = {}
    till.config["products"]["staged"]["inputs"]["silent"] = "*"
    till.save()
    assert weir.json("gate", "report", status=1)["reasons"] == ["silent has never sent a batch"]


def test_a_gate_is_shut_before_the_first_batch_and_while_its_sink_fails(weir):
    till = Till(weir, {"p": ["amount"]})
    assert weir.json("gate", "p", status=1)["reasons"] == ["f has never sent a batch"]
    weir.write("out", "a file where the folder should be")
    till.send(status=2)
    assert "delivery to it is failing" in weir.json("gate", "p", status=1)["reasons"][0]
    (weir.folder / "out").unlink()
    weir.run("check")
    weir.run("gate", "p")


def test_a_gate_is_shut_until_an_approved_replay_has_arrived(weir):
    till = Till(weir, {"p": ["amount"]})
    till.send(amount=cents)
    weir.run("repair", "draft", "1", "-o", "fix.yaml")
    proof = weir.json("repair", "test", "1", "fix.yaml")
    weir.run("approve", "1", "--sha256", proof["sha256"], "--budget", 200, "--no-replay")
    weir.run("gate", "p", status=1)
    weir.run("resume", "1")
    weir.run("gate", "p")


def test_a_gate_mentions_an_overdue_input(weir):
    Till(weir, {"p": ["amount"]}, {"every": "1ms"}, days=0).send()
    deadline = time.monotonic() + 60
    while not (notes := weir.json("gate", "p")["notes"]):
        assert time.monotonic() < deadline
    assert notes[0].startswith("f is overdue")


def test_a_warning_that_becomes_a_hold_is_traced_to_its_start(weir):
    till = Till(weir, {"p": ["amount"], "other": ["channel"]}, days=0, rows=lambda day: sales(day, 4))
    till.send()
    assert [till.send(amount=None)["held"] for _ in range(3)] == [[], [], ["p"]]
    incident = weir.json("incident", "show", "1")
    assert (incident["began"], incident["escaped"], incident["escaped_exact"]) == (
        "2026-01-06.jsonl",
        8,
        True,
    )
    assert [row["amount"] for row in till.got("p")].count(None) == 8
    assert weir.json("incident", "escaped", "1")["records"] == [
        {"product": "p", "batch": f"2026-01-0{day}.jsonl", "line": line}
        for day in (6, 7)
        for line in range(1, 5)
    ]


def test_only_changed_records_count_as_escaped_and_approval_says_how_to_correct_them(weir, hook):
    def timed(day):
        return [row | {"ts": 1_767_225_600 + day * 86400 + n} for n, row in enumerate(sales(day))]

    till = Till(weir, {"p": ["ts"]}, rows=timed, mode="observe", alerts=[{"webhook": hook.url + "/"}])
    some_in_milliseconds = lambda row: row["ts"] * (1000 if row["id"] % 25 == 3 else 1)  # noqa: E731
    till.send(ts=some_in_milliseconds, status=0)
    assert "does not hold it" in weir.json("gate", "p")["notes"][-1]
    till.config["mode"] = "enforce"
    till.save()
    till.send(ts=some_in_milliseconds, status=1)
    assert weir.products()["p"]["holds"][0]["escaped"] == 8
    assert "p has 8 changed records" in hook.bodies("/")[-1]["text"]

    command = "weir replay p --from 2026-01-17.jsonl"
    assert till.mend()["escapes"] == [{"product": "p", "records": 8, "exact": True, "next": command}]
    listed = weir.json("incident", "escaped", "1")
    assert [one["line"] for one in listed["records"]] == list(range(4, 200, 25)) and listed["complete"]
    assert not weir.json("incident", "escaped", "1", "--limit", 3)["complete"]
    assert weir.json("gate", "p", status=1)["next"] == command
    weir.run(*command.split()[1:])
    assert till.got("p")[-400:] == timed(12) + timed(13)
    assert weir.json("incident", "show", "1")["escapes"][0]["next"] is None


def test_a_count_that_cannot_be_exact_says_so(weir):
    till = Till(weir, {"p": ["amount"]}, {"rules": {"small": "amount < 1000"}}, mode="observe")
    till.send(amount=lambda row: 1234.56 if row["id"] % 100 == 0 else row["amount"])
    assert "p got at most" in weir.run("incident", "show", "1").stdout


def test_a_column_that_goes_from_empty_to_zeros_has_not_recovered(weir, hook):
    till = Till(weir, {"p": ["channel"]}, alerts=[{"webhook": hook.url + "/"}])
    till.send(amount=None)
    assert [one["kind"] for one in till.send(amount=0)["findings"]] == ["went_zero"]
    assert "resolved" not in [alert["event"] for alert in hook.bodies("/")]
    ends = till.send()["findings"]
    assert [(one["kind"], one["ended"]) for one in ends] == [("went_empty", True), ("went_zero", True)]
    assert {one["observed"] for one in ends} == {"no sign of the change in 200 records"}


@pytest.mark.parametrize("odd", [None, 0])
def test_no_finding_says_never_of_what_has_happened(weir, odd):
    till = Till(weir, {"p": ["channel"]})
    said = [
        till.send(amount=lambda row, n=n: odd if row["id"] % 10 < n else row["amount"]) for n in (4, 0, 0, 5)
    ]
    assert said[-1]["findings"] and "never" not in json.dumps(said[-1]["findings"])


def test_a_backlog_counts_no_delivery_to_a_product_without_a_sink(weir):
    metrics = {"revenue": {"feed": "f", "sql": "sum(amount)"}}
    till = Till(weir, {"p": ["amount"], "job": {"inputs": {"f": ["amount"]}}}, metrics=metrics)
    assert till.send(amount=cents)["held"] == ["p", "job"]
    assert weir.json("incident", "show", "1")["metrics"][0]["message"] == (
        "revenue reads 9900.0% too high, against its value with amount converted back to the old unit"
    )
    approved = till.mend()
    assert (approved["approval"]["backlog"], approved["replayed"], approved["state"]) == (
        200,
        200,
        "resolved",
    )
    assert approved["uncorrected"] == ["job"]


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
@pytest.mark.parametrize(
    ("odd", "shares"),
    [
        (lambda row: None, [30, 30]),
        (lambda row: 0, [3, 5, 20, 30]),
        (lambda row: -row["amount"], [3, 10, 30]),
    ],
)
def test_a_change_that_grew_is_counted_from_its_first_batch(weir, odd, shares, ending):
    till = Till(weir, {"p": ["amount"]}, days=0)
    for _ in range(12):
        till.send(ending=ending, status=0)
    for share in [*shares, 100]:
        held = till.send(
            ending=ending, amount=lambda row, n=share: odd(row) if row["id"] % 100 < n else row["amount"]
        )["held"]
    incident = weir.json("incident", "show", "1")
    assert (held, incident["began"], incident["escaped"]) == (["p"], f"2026-01-17.{ending}", 2 * sum(shares))
    assert sum(float(row["amount"] or 0) <= 0 for row in till.got("p")) == incident["escaped"]


def test_a_backtest_names_the_batch_where_a_creeping_change_began(weir):
    till = Till(weir, {"p": ["amount"]}, days=0)
    files = [
        till.write(
            day, [row | {"amount": 0} if n % 100 < percent else row for n, row in enumerate(sales(day))]
        )
        for day, percent in enumerate([0] * 12 + [3, 5, 20, 30, 100])
    ]
    findings = weir.json("backtest", "f", *files)["findings"]
    assert {finding["batch"] for finding in findings} == {"2026-01-17.jsonl"}
