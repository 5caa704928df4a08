"""Private by default: the state, alerts, sensitive values and terminals."""

import json
import os
import random
import re
import shutil

import pytest
from till import Till, cents, changed, sales


def mode(path):
    return path.stat().st_mode & 0o7777


def test_state_and_backups_are_closed_to_other_accounts(weir):
    usual = os.umask(0o022)
    try:
        Till(weir, {"p": "*"}).send()
        (weir.folder / "mounted").mkdir()
        for name in ("saved", "mounted"):
            weir.run("backup", name)
    finally:
        os.umask(usual)
    state = weir.folder / ".weir"
    assert [mode(weir.folder / name) for name in (".weir", "saved", "mounted", "out")] == [0o700] * 3 + [
        0o755
    ]
    for before, after in [(0o755, 0o700), (0o2775, 0o2770)]:
        state.chmod(before)
        weir.run("status")
        assert mode(state) == after
    state.chmod(0o1777)
    assert "other accounts can read" in weir.run("status", status=2).stderr
    shutil.rmtree(state)
    weir.run("restore", "saved")
    assert mode(state) == 0o700


def staff(day):
    rng = random.Random(day)
    born = lambda: f"19{rng.randrange(50, 99)}-{rng.randrange(1, 13):02}-{rng.randrange(13, 29)}"  # noqa: E731
    return [row | {"born": born(), "salary": rng.randrange(41_000, 97_000)} for row in sales(day)]


@pytest.mark.parametrize(
    "change",
    [
        {"email": lambda row: row["email"].upper()},
        {"email": 'o"neil7777@example.com'},
        {"amount": lambda row: row["email"]},
        {"born": lambda row: "/".join(reversed(row["born"].split("-")))},
        {"salary": lambda row: row["salary"] * 100},
        {"salary": lambda row: round(row["salary"] * 1.7)},
        {"salary": lambda row: f"{row['salary']:,}"},
        {"salary": 54_321},
    ],
)
def test_an_alert_describes_values_by_their_shape(weir, hook, change):
    till = Till(weir, {"p": "*"}, rows=staff, alerts=[{"webhook": hook.url + "/"}])
    assert till.send(**change)["findings"]
    [alert] = hook.bodies("/")
    said = json.dumps(
        [alert["title"], [(f["message"], f["expected"], f["observed"]) for f in alert["findings"]]]
    )
    assert alert["findings"][0]["message"] in alert["text"]
    assert not re.search(r"example|buyer|neil|19[5-9]\d|(?!99,?999)\d\d,?\d\d\d", said, re.I), said


def test_an_alert_quotes_common_categories(weir, hook):
    till = Till(weir, {"p": "*"}, alerts=[{"webhook": hook.url + "/"}])
    till.send(channel=lambda row: {"till": "Till"}.get(row["channel"], row["channel"]))
    assert '"till" is now "Till"' in hook.bodies("/")[0]["title"]


def moved(row):
    return {"contact" if key == "email" else key: value for key, value in row.items()}


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: changed(rows, amount=lambda row: row["email"]),
        lambda rows: changed(rows[:1], amount="buyer700001@example.com") + rows[1:],
        lambda rows: changed(rows, email=lambda row: row["channel"], channel=lambda row: row["email"]),
        lambda rows: changed(rows, copy=lambda row: {"to": row["email"]}, amount=None),
        lambda rows: [moved(row) for row in rows],
        lambda rows: changed(rows, channel=lambda row: "to " + row["email"]),
        lambda rows: [moved(row) for row in changed(rows, email=lambda row: json.dumps({"a": row["email"]}))],
    ],
)
def test_sensitive_follows_the_values(weir, change):
    till = Till(weir, {"p": "*"}, {"sensitive": ["email"]})
    shown = [till.send(change(sales(12)), status=1)]
    for command in ("status", "audit", "findings", "incident show 1", "incident samples 1", "repair draft 1"):
        shown.append(weir.json(*command.split()))
    weir.run("accept", "1", "--reason", "so it is now")
    for day in range(13, 20):
        shown.append(till.send(change(sales(day))))
    shown.append(till.send(change(changed(sales(20), email="buyer1@example.com"))))
    shown.append(weir.json("feed", "show", "f"))
    assert [one for one in shown if "@example" in json.dumps(one)] == []


def test_no_control_character_from_a_feed_reaches_the_terminal(weir):
    text = "a\u009b2J\u202eb"
    till = Till(weir, {"p": {"inputs": {"f": "*"}, "sink": {"pull": True}}}, days=0)
    till.send(note=text)
    name = till.write(
        1,
        [
            {text if k == "channel" else k: v for k, v in row.items()}
            for row in changed(sales(1), note=text, amount=text)
        ],
    )
    commands = [
        ["ingest", "f", name],
        ["scan", "2026-01-05.jsonl", name],
        ["pull", "p"],
        ["feed", "show", "f"],
    ]
    commands += [[*words.split(), "1"] for words in ("incident show", "incident samples", "repair draft")]
    for command in commands:
        for form in ("text", "json") + ("junit", "github") * (command[0] == "scan"):
            done = weir.run(*command, "--format", form, status=None)
            assert done.returncode < 2 and not re.search("[\u009b\u202e]", done.stdout + done.stderr), (
                command,
                form,
            )
    assert weir.json("incident", "samples", "1")["after"][0]["record"]["amount"] == text


def test_a_file_without_its_header_shows_no_record_as_field_names(weir, hook):
    till = Till(
        weir, {"p": ["amount"]}, {"sensitive": ["email"]}, days=0, alerts=[{"webhook": hook.url + "/"}]
    )
    for _ in range(3):
        till.send(ending="csv")
    whole = (weir.folder / till.write(3, sales(3), "csv")).read_bytes()
    shown = [weir.json("ingest", "f", weir.write("headless.csv", whole.split(b"\n", 1)[1]), status=1)]
    assert [one["message"] for one in shown[0]["findings"]] == [
        "the header row is missing: the first row holds values"
    ]
    for command in ("incident show 1", "incident samples 1", "repair draft 1", "feed show f", "audit"):
        shown.append(weir.json(*command.split()))
    assert "@example" not in json.dumps([shown, hook.bodies("/")])
    shadow = weir.json("ingest", "f", "2026-01-08.csv", "--replaces", "headless.csv", status=None)["shadow"]
    weir.run("approve", "1", "--sha256", shadow["sha256"], "--budget", shadow["backlog"])
    assert len(till.got("p")) == 800


@pytest.mark.parametrize(
    "change",
    [
        lambda row: row | {"amount": row["email"]},
        lambda row: row | {"amount": row["email"], "email": row["amount"]},
        moved,
    ],
)
def test_a_stray_shows_no_sensitive_value_wherever_it_has_it(weir, change):
    till = Till(weir, {"p": "*"}, {"sensitive": ["email"], "tolerate": "1%"})
    rows = sales(12)
    shown = [till.send([change(rows[0]), *rows[1:]], status=0), weir.json("aside", "f")]
    assert [(one["stream"], one["line"]) for one in shown[1]["records"]] == [("strays", 1)]
    shown.append(weir.run("aside", "f", "--records").stdout)
    rows = changed(sales(13), amount=cents)
    shown.append(till.send([change(sales(13)[0]), *rows[1:]], status=1))
    for command in ("findings", "audit", "feed show f", "incident samples 1", "repair draft 1"):
        shown.append(weir.json(*command.split()))
    assert [one for one in shown if "@example" in json.dumps(one)] == []


@pytest.mark.parametrize("sensitive", [[], ["salary"]])
@pytest.mark.parametrize(
    "later",
    [
        lambda row: row["salary"],
        lambda row: row["salary"] * (100 if row["id"] % 2 else 1),
        lambda row: row["salary"] * 100 + 37,
        lambda row: row["salary"] * 100_000,
    ],
)
def test_the_end_of_a_repair_is_told_without_a_salary(weir, hook, later, sensitive):
    till = Till(weir, {"p": "*"}, {"sensitive": sensitive}, rows=staff, alerts=[{"webhook": hook.url + "/"}])
    till.send(salary=lambda row: row["salary"] * 100, status=1)
    till.mend()
    told = len(hook.bodies("/"))
    findings = till.send(salary=later)["findings"]
    alerts = hook.bodies("/")[told:]
    assert alerts and "repair 1" in json.dumps(findings)
    said = [alert["title"] for alert in alerts]
    findings = findings * len(sensitive) + [one for alert in alerts for one in alert["findings"]]
    said += [(one["message"], one["expected"], one["observed"]) for one in findings]
    if sensitive:
        said += [weir.json("repair", "list")["repairs"][0]["ended_because"]]
    assert not re.search(r"\b(?!10+\b)\d+\d,?\d\d\d|\de\+", json.dumps(said)), said
