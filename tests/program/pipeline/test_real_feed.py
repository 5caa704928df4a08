"""The daily US reports of Johns Hopkins CSSE (CC BY 4.0), live."""

import csv
import gzip

import yaml
from harness import shared


def rows_in(paths):
    rows = []
    for path in paths:
        with gzip.open(path, "rt", newline="", encoding="utf-8-sig") as file:
            rows += csv.DictReader(file)
    return rows


def configure(weir, columns):
    products = {
        column: {"inputs": {"us": ["Province_State", column]}, "sink": {"directory": f"out/{column}"}}
        for column in columns
    }
    weir.write("weir.yaml", yaml.safe_dump({"feeds": {"us": {}}, "products": products}))


def delivered_files(weir, product):
    return sorted((weir.folder / "out" / product / "us").iterdir())


def repair_by_draft(weir, incident):
    weir.run("repair", "draft", incident, "-o", "repair.yaml")
    report = weir.json("repair", "test", incident, "repair.yaml")
    return weir.json("approve", incident, "--sha256", report["sha256"], "--budget", report["backlog"])


def count_of_tests(row):
    return row["Province_State"], row.get("People_Tested", row.get("Total_Test_Results"))


def test_the_november_rename_is_repaired_by_the_draft(weir):
    batches = shared("feeds/jhu-us-daily/batches")
    configure(weir, ["People_Tested", "Deaths"])
    weir.run("learn", "us", *batches.glob("2020-09-*"), *batches.glob("2020-10-*"))
    november = sorted(batches.glob("2020-11-*"))
    found = weir.json("ingest", "us", *november, status=1)["findings"]
    assert {(f["batch"], f["field"], f.get("to")) for f in found if f["severity"] == "breaking"} == {
        ("2020-11-24.csv.gz", "UID", None),  # No product uses it.
        ("2020-11-09.csv.gz", "People_Tested", "Total_Test_Results"),
        ("2020-11-09.csv.gz", "Mortality_Rate", "Case_Fatality_Ratio"),
    }
    assert weir.held() == ["People_Tested"]
    assert [path.read_bytes() for path in delivered_files(weir, "Deaths")] == [
        p.read_bytes() for p in november
    ]

    result = repair_by_draft(weir, "1")
    assert (result["state"], result["replayed"]) == ("resolved", len(rows_in(november[8:])))
    got, sent = rows_in(delivered_files(weir, "People_Tested")), rows_in(november)
    assert [list(row.values()) for row in got] == [list(row.values()) for row in sent]
    assert all(list(row) == list(sent[0]) for row in got)


def test_all_days_live_hold_only_for_real_changes(weir):
    days = sorted(shared("feeds/jhu-us-daily/batches").iterdir())
    columns = [
        "Deaths",
        "Confirmed",
        "FIPS",
        "UID",
        "People_Hospitalized",
        "People_Tested",
        "Recovered",
        "Active",
    ]
    columns += ["Incident_Rate", "Testing_Rate"]
    configure(weir, columns)
    changes = {
        "2020-04-30.csv.gz": ["Recovered"],  # Empty cells become zeros, for five days.
        "2020-06-29.csv.gz": ["UID"],  # The ids end in .0, for a day.
        "2020-08-28.csv.gz": ["People_Hospitalized"],
        "2020-11-09.csv.gz": ["People_Tested"],
        "2020-11-24.csv.gz": ["UID"],  # And from now on.
        "2021-03-07.csv.gz": ["Active", "Recovered"],
    }
    # Each change is settled after a week. A hold anywhere else would still stand at the next stop.
    names = [day.name for day in days]
    start = 0
    for name, held in changes.items():
        stop = names.index(name) + 7
        result = weir.json("ingest", "us", *days[start:stop], status=1)
        [incident] = [one for one in result["incidents"] if one["held"]]
        assert (incident["began"], sorted(incident["held"])) == (name, held)
        if held == ["People_Tested"]:
            repair_by_draft(weir, incident["id"])
        else:
            once = ["--once"] if incident["change_ended"] else []
            weir.run("accept", incident["id"], "--reason", "as the publisher reports it", *once)
        start = stop
    weir.run("ingest", "us", *days[start:])

    assert len(days) == 565
    assert all(len(delivered_files(weir, column)) == len(days) for column in columns)
    got = rows_in(delivered_files(weir, "People_Tested"))
    assert [(row["Province_State"], row["People_Tested"]) for row in got] == [
        count_of_tests(r) for r in rows_in(days)
    ]
