import gzip
import json
import shutil

import pytest
import served_shop as shop
from serving import Server, lines
from till import Till, cents, sales

WHERE = "email = 'mara@example.com'"
PEOPLE = """
    feeds: {people: {}}
    products: {all: {inputs: {people: [id]}, sink: {directory: out/all}, mode: observe}}
"""


def traces(weir, text="mara@example.com"):
    return [
        path.name
        for path in (weir.folder / ".weir").rglob("*")
        if path.is_file() and text.encode() in path.read_bytes()
    ]


def replayed(weir):
    shutil.rmtree(weir.folder / "out")
    weir.run("replay", "all", "--from", "start")
    return b"".join(path.read_bytes() for path in sorted((weir.folder / "out/all/people").iterdir()))


@pytest.mark.parametrize(
    ("name", "before", "gone", "after"),
    [
        (
            "a.jsonl",
            b'{"id": 1.50, "email": "x"}\n',
            b'{"id": 2, "email": "mara@example.com"}\n',
            b'{"id":3,"email":""}\n',
        ),
        ("a.csv", b'id,email\r\n1,"x\r\ny"\r\n', b"2,mara@example.com\r\n", b"3,z\r\n"),
        ("a.csv.gz", b"id;email\n", b"2;mara@example.com\n", b"3;z\n"),
        ("a.csv", b"id,email\n", b"2,mara@example.com\n", b""),
    ],
)
def test_the_other_records_keep_their_bytes(weir, name, before, gone, after):
    pack, unpack = (gzip.compress, gzip.decompress) if name.endswith(".gz") else (bytes, bytes)
    weir.write("weir.yaml", PEOPLE)
    weir.run("ingest", "people", weir.write(name, pack(before + gone + after)))
    assert weir.json("erase", "people", "--where", WHERE)["records"] == 1
    assert not traces(weir)
    assert weir.json("ingest", "people", name)["repeated"]
    assert unpack(replayed(weir)) == before + after


def test_a_wrapped_document_stays_one(weir):
    weir.write("weir.yaml", PEOPLE)
    people = [{"id": 1, "email": "mara@example.com"}, {"id": 2, "email": "bo@example.com"}]
    weir.run("ingest", "people", weir.write("a.json", json.dumps({"run": 7, "data": people})))
    weir.run("erase", "people", "--where", WHERE)
    assert json.loads(replayed(weir))["data"] == people[1:]


def test_the_receipt_names_what_is_out_of_reach_and_a_dry_run_or_a_typo_changes_nothing(weir):
    weir.write("weir.yaml", PEOPLE)
    people = lines([{"id": 1, "email": "mara@example.com"}, {"id": 2, "email": "bo@example.com"}])
    weir.run("ingest", "people", weir.write("a.jsonl", people + b'{"email": "mara@example.com", \n{"bad\n'))
    weir.run("backup", "saved")
    assert "spelling" in weir.run("erase", "people", "--where", "emial is null", status=2).stderr
    receipt = weir.json("erase", "people", "--where", WHERE, "--dry-run")
    assert receipt["batches"] == [{"name": "a.jsonl", "records": 1}]
    assert {copy["kind"] for copy in receipt["unreached"]} == {
        "unreadable",
        "product",
        "backup",
        "source",
        "alerts",
    }
    assert b"mara" in replayed(weir)

    weir.run(
        "erase", "people", "--where", WHERE, "--unreadable-with", "mara@example.com", "--reason", "ticket 7"
    )
    assert not traces(weir)
    assert [record["raw"] for record in weir.json("aside", "people")["records"]] == ['{"bad']
    assert [event["message"] for event in weir.json("audit")["events"] if event["type"] == "erased"] == [
        "Erased 2 records of people: ticket 7"
    ]


def test_long_ids_are_told_apart(weir):
    weir.write("weir.yaml", PEOPLE)
    weir.run("ingest", "people", weir.write("a.jsonl", [{"id": 9007199254740992}, {"id": 9007199254740993}]))
    weir.run("erase", "people", "--where", "id = 9007199254740993")
    assert json.loads(replayed(weir)) == {"id": 9007199254740992}


def test_a_held_record_leaves_samples_and_program_output_and_is_never_replayed(weir):
    shop.configure(weir)
    shop.learn(weir)
    shop.ingest_change(weir)
    program = "import json, sys\nfor line in sys.stdin:\n    r = json.loads(line)\n"
    program += "    r['category_code'] = r.pop('category')['code']\n    print(json.dumps(r))\n"
    weir.write("fix.yaml", shop.program_repair(weir, program))
    with Server(weir):
        digest = weir.json("repair", "test", "1", "fix.yaml")["sha256"]
        assert len(traces(weir, "o000001")) >= 3
        weir.run("erase", "orders", "--where", "id = 'o000001'")
        assert not traces(weir, "o000001")
        weir.run("approve", "1", "--sha256", digest, "--budget", 9, status=1)
        assert weir.json("repair", "test", "1", "fix.yaml")["backlog"] == 6
        assert weir.json("approve", "1", "--sha256", digest, "--budget", 6)["state"] == "resolved"
        assert shop.ids(weir, "margins") == ["o000000", "o000002"]

        # The condition may speak of records as products know them.
        assert weir.json("erase", "orders", "--where", "category_code = 'garden'")["records"] == 1
        assert not traces(weir, "o000002")


def test_strays_stay_aside_when_records_before_them_go(weir):
    shop.configure(weir)
    weir.write(
        "weir.yaml", (weir.folder / "weir.yaml").read_text().replace("orders: {}", "orders: {tolerate: 10%}")
    )
    shop.learn(weir)
    orders = [shop.order(n) for n in range(60)]
    orders[5]["amount"], orders[9]["amount"] = "ask Mara Lind", "unknown"
    weir.run("ingest", "orders", weir.write("2026-01-03.jsonl", orders))
    weir.run("erase", "orders", "--where", "id in ('o000002', 'o000005')")
    assert not traces(weir, "Mara Lind")
    assert [aside["record"]["id"] for aside in weir.json("aside", "orders")["records"]] == ["o000009"]
    shutil.rmtree(weir.folder / "out")
    assert weir.json("replay", "totals", "--from", "start")["replayed"] == 57
    assert shop.ids(weir, "totals") == [orders[n]["id"] for n in range(60) if n not in (2, 5, 9)]


def test_a_value_that_a_finding_quotes_goes_too(weir):
    shop.configure(weir)
    shop.learn(weir)
    orders = [shop.order(n) | {"amount": "ask Mara"} for n in range(60)]
    found = weir.json("ingest", "orders", weir.write("2026-01-03.jsonl", orders), status=1)["findings"]
    assert "ask Mara" in json.dumps(found)
    weir.run("erase", "orders", "--where", "amount = 'ask Mara'")
    assert not traces(weir, "ask Mara")
    assert "[erased]" in json.dumps(weir.json("findings"))


def test_a_value_that_the_baseline_learned_goes_too(weir):
    weir.write("weir.yaml", PEOPLE)
    people = [{"id": n, "email": ["mara@example.com", "bo@example.com"][n % 2]} for n in range(60)]
    weir.run("ingest", "people", weir.write("a.jsonl", people))
    assert "mara@" in json.dumps(weir.json("feed", "show", "people")["baseline"])
    weir.run("erase", "people", "--where", WHERE)
    assert not traces(weir)


def test_stored_repairs_lose_their_examples_and_go_on_working(weir):
    def renamed(day):
        return [{"contact" if key == "email" else key: v for key, v in row.items()} for row in sales(day)]

    till = Till(weir, {"p": ["email"], "moved": ["contact"]})
    till.send(renamed(12), status=1)
    email = sales(12)[0]["email"]
    failing = f"steps: [drop: {{field: contact}}]  # As {email} asked."
    weir.run("repair", "test", "1", weir.write("failing.yaml", failing), status=1)
    digest = till.mend()["approval"]["sha256"]
    assert email in weir.json("repair", "show", "1")["text"]

    receipt = weir.json("erase", "f", "--where", f"email = '{email}'")
    assert "repair" not in [copy["kind"] for copy in receipt["unreached"]]
    assert not traces(weir, email)
    shown = weir.json("repair", "show", "1")
    assert shown["sha256"] == digest and "examples:" not in shown["text"]
    assert shown["needed_by"] == ["p"]
    till.send(renamed(13), status=0)
    assert (till.got("p")[-200:], till.got("moved")[-200:]) == (sales(13), renamed(13))


def test_the_receipt_names_a_repair_whose_step_quotes_an_erased_value(weir):
    till = Till(weir, {"p": ["amount"]})
    till.send(amount=cents, status=1)
    email = sales(12)[0]["email"]
    text = f"steps:\n  - scale: {{field: amount, by: 0.01}}\n    when: email <> '{email}'\n"
    digest = weir.json("repair", "test", "1", weir.write("fix.yaml", text), status=None)["sha256"]
    receipt = weir.json("erase", "f", "--where", f"email = '{email}'")
    assert [copy["name"] for copy in receipt["unreached"] if copy["kind"] == "repair"] == [digest]


def test_a_chart_keeps_no_median_of_a_few_erased_records(weir):
    def medians(by):
        history = server.call("GET", f"/v1/feeds/f/history?field=amount&by={by}")
        return history["measures"]["median"]["values"]

    till = Till(weir, {"p": ["amount"]}, days=0)
    till.send(amount=lambda row: 10 + row["id"] % 3)
    till.send([sales(1)[0] | {"amount": 12}])
    with Server(weir) as server:
        assert medians("batch") == medians("day") == [11, 12]
        weir.run("erase", "f", "--where", "id in (0, 1000)")
        assert medians("batch") == medians("day") == [11, None]
