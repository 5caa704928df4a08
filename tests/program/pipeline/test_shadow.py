import sys

import pytest
from reference import MOVE_BACK, ON_CATEGORY, moved, numeric, order, sha256

DROP = "  - drop: {field: category}\n"
BAD_REPAIRS = {
    "changes nothing": "steps:\n  - move: {from: category.code, to: category_code}\n    when: ts < 0\n",
    "one constant value": "steps:\n  - set: {field: category_code, sql: \"'books'\"}\n" + DROP,
    "constant value, where": "steps:\n  - default: {field: category_code, value: books}\n" + DROP,
    "alters `amount`": MOVE_BACK + "  - scale: {field: amount, by: 2}\n",
    "left without a value": MOVE_BACK + "    when: category.code <> 'books'\n",
    "after the repair": "steps:\n  - copy: {from: customer_id, to: category_code}\n" + DROP,
    "a step failed": MOVE_BACK + "  - cast: {field: category_code, to: number}\n",
    "`categroy_code`": MOVE_BACK + "    when: categroy_code is null\n",
    "example": MOVE_BACK + "examples:\n  - in: {category: {code: a}}\n    out: {category_code: b}\n",
}
PROGRAM = """\
import json, os, sys, time
with open({runs!r}, "a") as runs:
    runs.write("x")
for number, line in enumerate(sys.stdin):
    record = json.loads(line)
    if "category" in record:
        record["category_code"] = record.pop("category")["code"]
    {twist}
    print(json.dumps(record))
"""


def program_repair(weir, twist="pass", timeout="30s"):
    weir.write("fix.py", PROGRAM.format(runs=str(weir.folder / "runs"), twist=twist))
    digest = sha256(weir.folder / "fix.py")
    step = f"file: fix.py, sha256: '{digest}', run: ['{sys.executable}'], timeout: {timeout}"
    return f"steps:\n  - program: {{{step}}}\n"


@pytest.mark.parametrize("problem", BAD_REPAIRS)
def test_a_bad_repair_fails(shop, problem):
    shop.send(moved, status=1)
    report = shop.shadow("1", BAD_REPAIRS[problem], status=1)
    assert any(problem in text for text in report["problems"]), report["problems"]
    assert shop.states() == ["contained"]


def test_a_constant_fails_even_where_the_backlog_has_one_value(shop):
    shop.send(moved, count=1, status=1)
    shop.shadow("1", "steps:\n  - set: {field: category_code, sql: \"'toys'\"}\n" + DROP, status=1)
    assert shop.shadow("1")["passed"]


def test_records_leave_only_by_a_step_that_says_so(shop, weir):
    shop.send(moved, status=1)
    route = MOVE_BACK + "  - route: {to: refunds}\n    when: category_code = 'books'\n"
    assert "`lossy: true`" in shop.shadow("1", route, status=1)["problems"][0]
    report = shop.shadow("1", route + "    lossy: true\n")
    assert (report["aside"], report["backlog"]) == ({"refunds": 1}, 6)
    assert shop.approve(report)["replayed"] == 6
    assert shop.got("recommendations") == shop.orders[:4] + shop.orders[5:]
    assert [r["record"] for r in weir.json("aside", "orders", "refunds")["records"]] == [shop.orders[4]]


def test_a_product_on_the_new_name_keeps_it(shop):
    shop.add_product("early_adopter", {"orders": ["category.code"]})
    shop.send(moved, status=1)
    shop.approve(shop.shadow("1"))
    shop.send(moved)
    assert shop.got("early_adopter")[-1] == moved(shop.orders[-1])
    assert shop.got("recommendations") == shop.orders


def test_a_program_runs_from_its_stored_copy_once_a_batch(shop, weir):
    shop.send(moved, status=1)
    report = shop.shadow("1", program_repair(weir))
    assert (weir.folder / "runs").read_text() == "xx"
    weir.write("fix.py", "raise SystemExit(1)\n")
    shop.approve(report)
    shop.send(moved)
    weir.run("replay", "category_trends", "--from", "start")
    assert (weir.folder / "runs").read_text() == "xxx"
    assert shop.got("recommendations") == shop.orders


@pytest.mark.parametrize(
    ("twist", "timeout", "problem"),
    [
        ("record['note'] = os.urandom(8).hex()", "30s", "not deterministic"),
        ("if number == 1: continue", "30s", "2"),
        ("time.sleep(60)", "300ms", "300ms"),
        ("sys.exit('no such table')", "30s", "no such table"),
    ],
)
def test_a_bad_program_fails(shop, weir, twist, timeout, problem):
    shop.send(moved, status=1)
    assert problem in shop.shadow("1", program_repair(weir, twist, timeout), status=1)["problems"][0]


def test_a_program_must_be_the_pinned_one(shop, weir):
    shop.send(moved, status=1)
    weir.write("r.yaml", program_repair(weir))
    weir.write("fix.py", "print('other bytes')\n")
    assert sha256(weir.folder / "fix.py") in weir.run("repair", "test", "1", "r.yaml", status=2).stderr


def test_a_program_that_fails_later_stalls_its_feed_and_loses_nothing(shop, weir):
    shop.send(moved, status=1)
    broken = weir.folder / "broken"
    shop.approve(shop.shadow("1", program_repair(weir, f"assert not os.path.exists({str(broken)!r})")))
    broken.touch()
    assert "cannot be inspected" in shop.send(moved, status=2)["stalled"]
    weir.run("gate", "revenue", status=1)
    broken.unlink()
    weir.run("check")
    weir.run("gate", "revenue")
    assert shop.got("recommendations") == shop.orders


@pytest.mark.parametrize("turns", ["12", "21"])
@pytest.mark.parametrize("second_by", ["repair", "accept"])
def test_two_incidents_on_one_product_settle_in_either_order(shop, weir, turns, second_by):
    shop.send(moved, status=1)
    shop.send(moved, numeric, status=1)
    assert shop.states() == ["contained", "contained"]
    for incident in turns:
        assert shop.got("category_sales") == shop.orders[:3]
        assert "category_sales" in weir.held()
        if (incident, second_by) == ("2", "accept"):
            weir.run("accept", "2", "--reason", "amounts are numbers now")
        else:
            shop.approve(shop.shadow(incident))
    assert (shop.states(), weir.held()) == (["resolved", "resolved"], [])
    later = shop.orders[6:] if second_by == "repair" else [numeric(record) for record in shop.orders[6:]]
    assert shop.got("category_sales") == shop.orders[:6] + later
    assert shop.send(moved, numeric)["findings"] == []


def test_a_pass_is_void_once_the_feeds_repairs_change(shop):
    shop.send(moved, status=1)
    shop.send(moved, numeric, status=1)
    first, second = shop.shadow("1"), shop.shadow("2")
    shop.approve(first)
    assert shop.states() == ["resolved", "contained"]
    assert "void" in shop.approve(second, status=1)["error"]
    shop.approve(shop.shadow("2"))


def test_a_pass_does_not_cover_a_product_added_since(shop, weir):
    shop.send(moved, status=1)
    report = shop.shadow("1")
    shop.add_product("newcomer", {"orders": ["category_code"]})
    shop.approve(report | {"backlog": 100}, status=1)
    assert weir.held() == sorted([*ON_CATEGORY, "newcomer"])
    shop.approve(shop.shadow("1"))
    assert shop.got("newcomer") == shop.orders


def test_a_replay_that_differs_from_what_was_approved_reopens_the_incident(shop, weir):
    shop.send(moved, status=1)
    report = shop.shadow("1", program_repair(weir))
    weir.run("approve", "1", "--sha256", report["sha256"], "--budget", report["backlog"], "--no-replay")
    [output] = [
        path
        for path in (weir.folder / ".weir/programs").rglob("*")
        if path.is_file() and b"books" in path.read_bytes()
    ]
    output.write_bytes(output.read_bytes().replace(b"books", b"boots"))
    assert weir.json("resume", "1")["state"] == "contained"
    assert "Verification failed" in weir.json("incident", "show", "1")["audit"][-1]["message"]
    assert weir.held() == ON_CATEGORY


WHEN_NUMBER = "\n    when: type_of(amount) = 'number'\n"
LOSSY_REPAIRS = {
    "left without a value": "set: {field: amount, sql: 'null'}" + WHEN_NUMBER,
    "one constant value": "set: {field: amount, sql: \"'50.50'\"}" + WHEN_NUMBER,
    "loses digits": "cast: {field: amount, to: string, decimals: 0, rounding: down}\n",
    "from `customer_id`": "copy: {from: customer_id, to: amount}\n  - cast: {field: amount, to: string}\n",
}


@pytest.mark.parametrize("problem", LOSSY_REPAIRS)
def test_a_repair_that_destroys_only_the_changed_values_fails(shop, problem):
    shop.send(lambda record: numeric(record) if record["ts"] % 1800 == 0 else record, count=9, status=1)
    problems = shop.shadow("1", "steps:\n  - " + LOSSY_REPAIRS[problem], status=1)["problems"]
    assert any(problem in text for text in problems), problems
    assert shop.shadow("1")["passed"]


def in_cents(record):
    return record | {"amount": str(round(float(record["amount"]) * 100))}


def test_when_every_amount_changed_unit_later_small_ones_are_converted_too(shop):
    shop.send(in_cents, count=40, status=1)
    shop.approve(shop.shadow("1"))
    cheap = order(90000 + len(shop.orders))["order_id"]
    shop.send(lambda r: r | {"amount": "2.50"} if r["order_id"] == cheap else r, in_cents, count=40)
    assert [float(r["amount"]) for r in shop.got("revenue") if r["order_id"] == cheap] == [2.5]


@pytest.mark.parametrize("turns", ["12", "21"])
def test_two_incidents_on_one_field_settle_in_either_order(shop, weir, turns):
    def renamed(record):
        return {"total" if key == "amount" else key: value for key, value in record.items()}

    shop.send(renamed, count=20, status=1)
    shop.send(numeric, renamed, count=20, status=1)
    for incident in turns:
        shop.approve(shop.shadow(incident))
    assert weir.held() == []
    assert shop.got("revenue") == shop.orders
