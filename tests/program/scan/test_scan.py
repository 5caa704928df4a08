"""`weir scan` as a command: what it reads, what it prints, and how it follows a change over time."""

import datetime
import json
import os
import pty
import random
import subprocess

import pytest
from harness import PROGRAM, shared
from scan import orders


def write_days(weir, count, change=lambda number, record: None, rows=60):
    rng = random.Random(3)
    for number in range(count):
        name, records = orders.day(rng, number, rows)
        for record in records:
            change(number, record)
        weir.write(f"feed/{name}.jsonl", records)


def long_file(count, start, change):
    rng = random.Random(4)
    records = [orders.order(rng, orders.START + datetime.timedelta(seconds=i)) for i in range(count)]
    for record in records[start - 1 :]:
        change(record, rng)
    return orders.as_jsonl(records)


def story(result):
    return [(finding["at"], orders.headline(finding)) for finding in result["findings"]]


def test_a_week_of_bad_data_is_one_finding_and_its_end(weir):
    write_days(weir, 30, lambda n, r: r.update(ts=r["ts"] * 1000) if 15 <= n < 22 else None)
    result = weir.json("scan", "feed", status=1)
    assert story(result) == [(15, "breaking unit_changed ts"), (22, "info unit_changed ts")]
    assert (result["batches"], result["records"]) == (30, 1800)


def test_a_lasting_change_is_adopted_and_the_next_is_found(weir):
    def change(number, record):
        if number >= 8:
            record["price"] = record.pop("amount")
        if number >= 10:
            record["price"] = float(record["price"])
        if number >= 30:
            record["price"] = round(record["price"] * 100)

    write_days(weir, 33, change)
    assert story(weir.json("scan", "feed", status=1)) == [
        (8, "breaking field_renamed amount -> price"),
        (10, "breaking type_changed price"),
        (30, "breaking unit_changed price"),
    ]


@pytest.mark.parametrize(
    ("change", "headline", "slack"),
    [
        (lambda r, rng: r.update(ts=r["ts"] * 1000), "breaking unit_changed ts", 0),
        (lambda r, rng: r.update(total=r.pop("amount")), "breaking field_renamed amount -> total", 0),
        (lambda r, rng: r.pop("status"), "breaking field_removed status", 0),
        (lambda r, rng: r.update(weight=None), "breaking went_empty weight", 0),
        (lambda r, rng: r.update(weight=r["weight"] + 30), "warning distribution_changed weight", 100),
        (
            lambda r, rng: r.update(discount=None) if rng.random() < 0.6 else 0,
            "warning null_rate_changed discount",
            100,
        ),
    ],
)
def test_one_long_file_gives_the_line_where_a_change_began(weir, change, headline, slack):
    weir.write("events.jsonl", long_file(7000, 4321, change))
    (finding,) = weir.json("scan", "events.jsonl", status=None)["findings"]
    assert orders.headline(finding) == headline
    assert abs(finding["line"] - 4321) <= slack


def test_a_short_file_has_windows_too(weir):
    weir.write("events.jsonl", long_file(120, 61, lambda r, rng: r.update(amount=float(r["amount"]))))
    findings = weir.json("scan", "events.jsonl", status=1)["findings"]
    assert [(finding["kind"], finding["line"]) for finding in findings] == [("type_changed", 61)]


def test_standard_input_and_any_number_of_threads_agree(weir):
    content = long_file(7000, 5000, lambda r, rng: r.update(amount=float(r["amount"])))
    weir.write("events.jsonl", content)
    write_days(weir, 20, lambda n, r: r.pop("qty") if n > 12 else None)
    for path in ["events.jsonl", "feed"]:
        one, *others = [weir.json("scan", path, "--threads", n, status=1) for n in [1, 2, 5]]
        assert others == [one, one]
    piped = weir.json("scan", "-", stdin=content.decode(), status=1)
    assert [(f["kind"], f["line"]) for f in piped["findings"]] == [("type_changed", 5000)]


def test_what_the_weather_does_holds_nothing(weir):
    rng = random.Random(7)
    for number in range(120):
        date, wet = datetime.date(2025, 9, 1) + datetime.timedelta(number), rng.random() ** 0.7
        warmth = 14 - number / 6 + rng.gauss(0, 3)
        rain = [round(rng.expovariate(0.3), 1) if rng.random() < wet else 0 for _ in range(30)]
        rows = [
            {
                "station": f"S{i}",
                "month": f"{date:%B}",
                "temp": round(rng.gauss(warmth, 2), 1),
                "rain": mm,
                "sky": "wet" if mm else "dry",
            }
            for i, mm in enumerate(rain)
        ]
        weir.write(f"feed/{date}.csv", orders.as_csv(rows))
    findings = weir.json("scan", "feed")["findings"]
    assert sum(finding["severity"] == "warning" for finding in findings) <= 3


def test_an_unreadable_record_is_reported_with_file_line_and_cause(weir):
    weir.write("feed/a.jsonl", [{"id": 1}])
    weir.write("feed/b.jsonl", '{"id": 2}\n{"id": \n{"id": 4}\n')
    result = weir.json("scan", "feed", status=1)
    (finding,) = result["findings"]
    assert (finding["kind"], finding["field"], finding["batch"], finding["line"]) == (
        "unreadable",
        None,
        "b.jsonl",
        2,
    )
    assert finding["detail"]["records"][0]["reason"] in finding["message"]
    assert (result["records"], result["unreadable"]) == (3, 1)


def test_a_new_delimiter_changes_the_layout_and_nothing_else(weir):
    rng = random.Random(5)
    for number in range(9):
        name, rows = orders.day(rng, number, 50)
        weir.write(f"feed/{name}.csv", orders.as_csv(rows, delimiter=";" if number >= 7 else ","))
    (finding,) = weir.json("scan", "feed", status=1)["findings"]
    assert finding["kind"] == "layout_changed"
    assert [finding["detail"][side]["delimiter"] for side in ["expected", "observed"]] == [",", ";"]


def test_objects_keyed_by_ids_are_one_field(weir):
    rng = random.Random(6)
    for number in range(3):
        weir.write(f"feed/{number}.jsonl", [{"seen": {str(rng.getrandbits(60)): 1}} for _ in range(2000)])
    result = weir.json("scan", "feed")
    assert (result["fields"], result["findings"]) == (2, [])


def test_read_options_settle_how_files_are_read(weir):
    weir.write("plain.csv", "1,a\n2,b\n")
    assert weir.json("scan", "plain.csv", "--read", "{columns: [id, name]}")["records"] == 2
    assert "--read" in weir.run("scan", "plain.csv", "--read", "{colums: [id]}", status=2).stderr


def test_fail_on_sets_the_exit_status(weir):
    write_days(weir, 2, lambda n, r: r.update(Status="x") if n else None)
    for level, status in [("breaking", 0), ("warning", 1), ("info", 1), ("never", 0), ("loud", 2)]:
        weir.run("scan", "feed", "--fail-on", level, status=status)


def test_every_format_names_the_change_and_hides_sensitive_values(weir):
    write_days(weir, 9, lambda n, r: r.update(amount="31337.25") if n == 8 else None)
    assert "31337.25" in weir.run("scan", "feed", status=1).stdout
    for form in ["text", "json", "junit", "github"]:
        arguments = ["--format", form, "--sensitive", "amount", "--report", "report.html"]
        for text in [
            weir.run("scan", "feed", *arguments, status=1).stdout,
            (weir.folder / "report.html").read_text(),
        ]:
            assert "stuck" in text and "31337" not in text


def test_the_report_draws_every_batch(weir):
    sizes = []
    for days in [3, 12]:
        write_days(weir, days, lambda n, r: r.update(weight=None) if n % 2 else None)
        weir.run("scan", "feed", "--report", "report.html", status=None)
        sizes.append((weir.folder / "report.html").read_text().count("<rect"))
    assert sizes[1] >= sizes[0] + 9


def test_nothing_to_scan_is_an_error(weir):
    (weir.folder / "empty").mkdir()
    assert "empty" in weir.run("scan", "empty", status=2).stderr
    assert "nowhere" in weir.run("scan", "nowhere", status=2).stderr


def test_progress_is_drawn_only_on_a_terminal(weir):
    write_days(weir, 3)
    assert weir.run("scan", "feed").stderr == ""
    ours, theirs = pty.openpty()
    command = [PROGRAM, "scan", "feed", "--format", "json"]
    done = subprocess.run(command, cwd=weir.folder, stdout=subprocess.PIPE, stderr=theirs, check=True)
    drawn = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"] 1/3" in drawn
    assert json.loads(done.stdout)["batches"] == 3


def test_a_real_feed_breaks_only_where_it_really_changed(weir):
    feed = shared("feeds/jhu-us-daily")
    changed = {
        tuple(line.split("\t")[:2])
        for line in (feed / "changes.tsv").read_text().splitlines()
        if "number_" not in line or "\tUID\t" in line  # An id is joined by its text, so its .0 counts.
    }
    findings = weir.json("scan", feed / "batches", status=1)["findings"]
    breaking = [finding for finding in findings if finding["severity"] == "breaking"]
    assert {(finding["batch"], finding["field"]) for finding in breaking} <= changed
    assert {finding["field"]: finding["to"] for finding in breaking if "to" in finding} == {
        "People_Tested": "Total_Test_Results",
        "Mortality_Rate": "Case_Fatality_Ratio",
    }
    assert sum(finding["kind"] == "went_empty" for finding in breaking) == 4


def test_a_run_number_that_reaches_a_hundred_is_no_new_unit(weir):
    write_days(weir, 102, lambda number, record: record.update(run=number + 1))
    assert [one for one in weir.json("scan", "feed")["findings"] if one["field"] == "run"] == []
