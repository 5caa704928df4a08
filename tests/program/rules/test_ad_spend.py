"""Two ad accounts with daily rows, in which one source of spend goes dark."""

import datetime
import random

import pytest

CONFIG = """
feeds:
  ads:
    time: day
    every: 1d
    segment_by: [account]
    rules:
      spend_has_impressions: spend_search = 0 or impressions > 0
products:
  search_report:
    inputs: {ads: [day, account, spend_search]}
    sink: {directory: out/search_report, format: jsonl}
  lead_report:
    inputs: {ads: [day, account, leads, refunds, survey]}
    sink: {directory: out/lead_report, format: jsonl}
metrics:
  spend: {feed: ads, sql: "sum(coalesce(spend_search, 0) + coalesce(spend_social, 0))"}
  cost_per_lead: {feed: ads, sql: "sum(coalesce(spend_search, 0) + coalesce(spend_social, 0)) / sum(leads)"}
  mer: {feed: ads, sql: "sum(revenue) / sum(coalesce(spend_search, 0) + coalesce(spend_social, 0))"}
  leads: {feed: ads, sql: sum(leads)}
"""
LAST_VALUE = datetime.date(2025, 9, 5)


def write_days(weir):
    """Fills history/ through 5 September and live/ through the 12th.

    Search is 27.8% of spend over the last 31 days of history, though on no single row, and 40% before.
    Refunds are truly zero on most days, and the survey comes on Mondays.
    """
    rng = random.Random(1)
    for offset in range(-59, 8):
        day = LAST_VALUE + datetime.timedelta(days=offset)
        share = 0.278 if offset > -31 else 0.4
        shift = rng.uniform(10, 40)
        rows = []
        for account, sign in (("north", 1), ("south", -1)):
            spend = rng.uniform(900, 1100)
            search = round(spend * share + sign * shift, 2)
            row = {
                "day": day.isoformat(),
                "account": account,
                "spend_search": search if offset <= 0 else None,
            }
            row |= {"spend_social": round(spend - search, 2), "impressions": rng.randint(20000, 30000)}
            row |= {"leads": rng.randint(30, 50), "revenue": round(rng.uniform(3500, 4500), 2)}
            row["refunds"] = rng.randint(1, 3) if offset < 0 and rng.random() < 0.3 else 0
            row["survey"] = rng.randint(60, 90) if day.weekday() == 0 else None
            rows.append(row)
        weir.write(f"{'history' if offset <= 0 else 'live'}/ads-{day}.jsonl", rows)
    weir.write("weir.yaml", CONFIG)


def distortions(incident):
    return {metric["name"]: metric["distortion_percent"] for metric in incident["metrics"]}


EXPECTED = pytest.approx({"spend": -27.8, "cost_per_lead": -27.8, "mer": 38.5, "leads": 0}, abs=0.05)


@pytest.fixture
def findings(weir):
    write_days(weir)
    weir.run("learn", "ads", "history")
    return weir.json("ingest", "ads", "live", status=1)["findings"]


def test_one_incident_covers_both_accounts_and_sizes_the_damage(weir, findings):
    [listed] = weir.json("status")["incidents"]
    incident = weir.json("incident", "show", listed["id"])
    [dark] = incident["findings"]
    assert (dark["field"], dark["kind"], dark["batch"]) == (
        "spend_search",
        "went_empty",
        "ads-2025-09-06.jsonl",
    )
    assert "north and south" in dark["message"]
    assert "points at the pipeline" in dark["message"]
    assert distortions(incident) == EXPECTED
    assert (incident["held"], incident["running"]) == (["search_report"], ["lead_report"])
    assert len(weir.delivered("lead_report", "ads")) == 14
    assert weir.delivered("search_report", "ads") == []
    # Neither the true zeros nor the weekly column's days off are reported.
    assert [found for found in findings if found["field"] in ("refunds", "survey")] == []
    assert [found["kind"] for found in findings if found["severity"] != "info"] == ["went_empty"]


@pytest.mark.usefixtures("findings")
def test_accepting_the_column_as_gone_lists_its_users_and_marks_the_break(weir):
    [incident] = weir.json("status")["incidents"]
    said = weir.run("accept", incident["id"], "--reason", "search ads have ended").stdout
    for user in ("search_report", "spend_has_impressions", "cost_per_lead", "mer"):
        assert user in said

    row = {"day": "2025-09-13", "spend_search": None, "spend_social": None, "impressions": 25000, "leads": 40}
    row |= {"revenue": 4000.25, "refunds": 0, "survey": None}
    weir.write("ads-2025-09-13.jsonl", [row | {"account": "north"}, row | {"account": "south"}])
    weir.run("ingest", "ads", "ads-2025-09-13.jsonl", status=None)
    [later] = [one for one in weir.json("status")["incidents"] if one["id"] != incident["id"]]
    spend = weir.json("incident", "show", later["id"])["metrics"][0]
    assert [(mark["field"], mark["batch"]) for mark in spend["breaks"]] == [
        ("spend_search", "ads-2025-09-06.jsonl")
    ]


def test_backtest_foretells_the_hold_and_touches_nothing(weir):
    write_days(weir)
    before = sorted(weir.folder.rglob("*"))
    result = weir.json("backtest", "ads", "history", "live")
    [incident] = result["incidents"]
    assert (incident["batch"], incident["held"]) == ("ads-2025-09-06.jsonl", ["search_report"])
    assert distortions(incident) == EXPECTED
    assert result["products"] == [{"name": "search_report", "holds": 1}, {"name": "lead_report", "holds": 0}]
    assert "holding search_report" in weir.run("backtest", "ads", "history", "live").stdout
    assert sorted(weir.folder.rglob("*")) == before
    assert "did you mean 'ads'" in weir.run("backtest", "adz", "live", status=2).stderr


def test_a_broken_rule_holds_the_readers_of_its_fields(weir):
    write_days(weir)
    weir.run("learn", "ads", "history")
    last = (weir.folder / "history/ads-2025-09-05.jsonl").read_text()
    weir.write(
        "ads-2025-09-06.jsonl",
        last.replace("09-05", "09-06").replace('"impressions": ', '"impressions": -', 1),
    )
    found = weir.json("ingest", "ads", "ads-2025-09-06.jsonl", status=1)["findings"]
    assert [one["line"] for one in found if one["kind"] == "rule_violated"] == [1]
    assert weir.held() == ["search_report"]


def test_an_account_that_stops_is_reported_once_and_holds_nothing(weir):
    write_days(weir)
    days = sorted((weir.folder / "history").iterdir())
    for path in days[-3:]:
        path.write_text(path.read_text().splitlines(keepends=True)[0])
    weir.run("learn", "ads", *days[:-3])
    found = weir.json("ingest", "ads", *days[-3:])["findings"]
    [missing] = [one for one in found if one["kind"] == "segment_missing"]
    assert (missing["batch"], missing["detail"]["segments"]) == ("ads-2025-09-03.jsonl", ["south"])


def test_bad_sql_names_its_line(weir):
    weir.write("weir.yaml", CONFIG.replace("impressions > 0", "impressions > random()"))
    assert "weir.yaml:8" in weir.run("status", status=2).stderr
    weir.write("weir.yaml", CONFIG.replace("sql: sum(leads)", "sql: leads"))
    assert "weir.yaml:20" in weir.run("status", status=2).stderr
