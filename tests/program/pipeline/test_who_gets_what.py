"""A repair takes nothing from products that don't use the field, and they move to new names one by one."""

import datetime
import hashlib
import json
import random

import pytest
import yaml

MOVE = {"move": {"from": "ship_country", "to": "country"}}
ROUTE = {"route": {"to": "incomplete"}, "when": "amount is null"}
FROM_CENTS = [
    {"move": {"from": "amount_cents", "to": "amount"}},
    {"scale": {"field": "amount", "by": 0.01}},
]


def renaming(old, new, convert=lambda value: value):
    return lambda record: dict((new, convert(v)) if k == old else (k, v) for k, v in record.items())


shipped = renaming("country", "ship_country")
in_cents = renaming("amount", "amount_cents", lambda amount: round(amount * 100))


def unpriced(record):
    return record | {"amount": None}


class Site:
    """The feed `orders` with a month of history. Each keyword is a product with its fields."""

    def __init__(self, weir, ending="jsonl", feed=None, **products):
        self.weir = weir
        self.ending = ending
        self.day = 0
        self.config = {"feeds": {"orders": feed or {}}, "products": {}}
        self.declare(**products)
        weir.run("learn", "orders", *[self.write([]) for _ in range(30)])

    def declare(self, **products):
        for name, fields in products.items():
            self.config["products"][name] = {
                "inputs": {"orders": fields},
                "sink": {"directory": f"out/{name}"},
            }
        self.weir.write("weir.yaml", yaml.safe_dump(self.config))

    def write(self, changes):
        chance = random.Random(self.day)
        self.original = [
            {
                "id": self.day * 1000 + n,
                "country": ["DE", "FR", "SE", "PT"][n % 4],
                "amount": round(chance.uniform(5, 90), 2),
                "weight": chance.randint(100, 900),
            }
            for n in range(60)
        ]
        self.sent = self.original
        for change in changes:
            self.sent = [change(record) for record in self.sent]
        self.name = f"{datetime.date(2020, 1, 6) + datetime.timedelta(self.day)}.{self.ending}"
        self.day += 1
        if self.ending == "jsonl":
            return self.weir.write(self.name, self.sent)
        rows = [self.sent[0].keys()] + [record.values() for record in self.sent]
        return self.weir.write(self.name, "".join(",".join(map(str, row)) + "\n" for row in rows))

    def send(self, *changes, status=0):
        return self.weir.json("ingest", "orders", self.write(changes), status=status)

    def test(self, *steps, incident=1, status=0):
        vouched = [step | {"because": "the producer says so", "lossy": True} for step in steps]
        self.weir.write("fix.yaml", yaml.safe_dump({"steps": vouched}))
        return self.weir.json("repair", "test", incident, "fix.yaml", status=status)

    def mend(self, *steps, incident=1, status=0):
        report = self.test(*steps, incident=incident)
        arguments = ["--sha256", report["sha256"], "--budget", report["backlog"]]
        approved = self.weir.json("approve", incident, *arguments, status=status)
        assert status != 0 or (approved["state"], approved["replayed"]) == ("resolved", report["backlog"])
        return report

    def program(self, source, **options):
        name = self.weir.write("fix.py", source)
        sha256 = hashlib.sha256((self.weir.folder / name).read_bytes()).hexdigest()
        return {"program": {"file": name, "sha256": sha256} | options}

    def last_file(self, product):
        file = sorted((self.weir.folder / "out" / product / "orders").glob("*"))[-1]
        assert file.name.endswith(self.name)
        return file

    def last(self, product):
        return [json.loads(line) for line in self.last_file(product).read_text().splitlines()]

    def has_the_producers_bytes(self, product):
        return self.last_file(product).read_bytes() == (self.weir.folder / self.name).read_bytes()

    def needed_by(self):
        return [repair["needed_by"] for repair in self.weir.json("repair", "list")["repairs"]]

    def alarms(self):
        found = self.weir.json("findings")["findings"]
        return [(one["kind"], one["field"]) for one in found if one["severity"] != "info"]


@pytest.fixture
def renamed(weir):
    """`country` is now `ship_country`, that is repaired, and product `a` has moved."""
    site = Site(weir, a=["country"], b=["country"], other=["weight"])
    site.send(shipped, status=1)
    site.mend(MOVE)
    site.declare(a=["ship_country"])
    return site


def test_each_product_gets_the_name_that_it_declares(renamed):
    renamed.declare(both=["country", "ship_country"], everything="*", unknown=None)
    renamed.send(shipped)
    assert renamed.has_the_producers_bytes("a")
    assert renamed.last("both") == [one | {"ship_country": one["country"]} for one in renamed.original]
    for product in ("b", "other", "everything", "unknown"):
        assert renamed.last(product) == renamed.original
    assert renamed.alarms() == [("field_renamed", "country")]
    assert renamed.needed_by() == [["b", "both", "everything", "unknown"]]


def test_impact_knows_both_names(renamed, weir):
    impact = weir.json("impact", "orders", "country")
    assert [one["name"] for one in impact["products"] if one["verdict"] == "affected"] == ["a", "b"]
    assert weir.json("impact", "orders", "ship_country")["note"] is None


def test_csv_columns_follow_the_names(weir):
    site = Site(weir, "csv", old=["country"])
    site.send(shipped, status=1)
    site.mend(MOVE)
    site.declare(new=["ship_country"], both=["country", "ship_country"])
    site.send(shipped)
    assert site.has_the_producers_bytes("new")
    assert site.last_file("old").read_text().startswith("id,country,amount,weight\n31000,DE,")
    header, row = site.last_file("both").read_text().splitlines()[:2]
    assert header == "id,country,amount,weight,ship_country"
    assert row.split(",")[1::3] == ["DE", "DE"]


def test_a_replay_gives_the_new_name_from_before_the_change_too(weir):
    site = Site(weir, a=["country"])
    site.send()
    expected = [shipped(one) for one in site.original]
    site.send(shipped, status=1)
    site.mend(MOVE)
    site.declare(a=["ship_country"])
    before = len(weir.delivered("a", "orders"))
    assert weir.json("replay", "a", "--from", "start")["replayed"] == 120
    assert weir.delivered("a", "orders")[before:] == expected + site.sent


def test_a_producer_that_still_sends_the_old_name_keeps_the_repair_needed(renamed):
    renamed.declare(b=["ship_country"])
    renamed.send(lambda record: shipped(record) if record["id"] % 2 else record)
    assert renamed.last("a") == [shipped(one) for one in renamed.original]
    assert renamed.needed_by() == [["a", "b"]]


def test_a_later_change_holds_the_product_on_the_new_name_and_its_repair_reaches_it(renamed, weir):
    renamed.send(renaming("country", "destination"), status=1)
    assert weir.held() == ["a", "b"]
    incident = weir.json("incident", "list")["incidents"][-1]["id"]
    assert "new name of country" in weir.json("incident", "show", incident)["holds"][0]["reason"]
    renamed.mend({"move": {"from": "destination", "to": "country"}}, incident=incident)
    assert renamed.last("a") == [shipped(one) for one in renamed.original]
    assert renamed.last("b") == renamed.original
    renamed.declare(b=["destination"])
    assert renamed.needed_by() == [["a"], ["a"]]


@pytest.mark.parametrize(
    ("old", "new", "change", "steps"),
    [("country", "ship_country", shipped, [MOVE]), ("amount", "amount_cents", in_cents, FROM_CENTS)],
)
def test_the_repair_is_retired_when_the_last_product_has_moved(weir, old, new, change, steps):
    site = Site(weir, a=[old], b=[old], other=["weight"])
    site.send(change, status=1)
    site.mend(*steps)
    site.declare(a=[new])
    site.send(change)
    assert site.has_the_producers_bytes("a")
    assert site.last("b") == site.original
    assert site.needed_by() == [["b"]]
    assert "can be retired" not in weir.run("repair", "list").stdout

    site.declare(b=[new])
    assert "can be retired: weir repair retire 1" in weir.run("repair", "list").stdout
    alarms = site.alarms()
    assert weir.json("repair", "retire", "1")["incidents"] == []
    for _ in range(3):
        site.send(change)
    assert all(site.has_the_producers_bytes(product) for product in ("a", "b", "other"))
    assert site.alarms() == alarms
    site.send(change, lambda record: record | {new: None}, status=1)
    assert weir.held() == ["a", "b"]


def test_a_rule_on_the_old_name_is_named_before_retiring(weir):
    site = Site(weir, feed={"rules": {"has_country": "length(country) = 2"}}, b=["country"])
    site.send(shipped, status=1)
    site.mend(MOVE)
    site.declare(b=["ship_country"])
    (repair,) = weir.json("repair", "list")["repairs"]
    assert (repair["needed_by_settings"], repair["can_retire"]) == (["rule has_country"], False)
    assert "rule has_country" in weir.run("repair", "list").stdout


def test_a_new_unit_stays_under_its_new_name(weir):
    site = Site(weir, old=["amount"])
    site.send(in_cents, status=1)
    site.mend({"scale": {"field": "amount_cents", "by": 0.01}}, FROM_CENTS[0])
    site.declare(both=["amount", "amount_cents"])
    site.send(in_cents)
    assert site.last("old") == site.original
    assert site.last("both") == [a | b for a, b in zip(site.original, site.sent, strict=True)]


def test_a_repair_that_cannot_reach_the_new_unit_fails_shadow(weir):
    site = Site(weir, old=["amount"])
    site.send(in_cents, status=1)
    site.mend(*FROM_CENTS)
    site.declare(new=["amount_cents"])
    site.send(in_cents, lambda record: record | {"amount_cents": record["amount_cents"] * 1000}, status=1)
    assert weir.held() == ["new", "old"]
    incident = weir.json("incident", "list")["incidents"][-1]["id"]
    again = {"scale": {"field": "amount", "by": 0.001}}
    assert "Move new back to `amount`" in " ".join(site.test(again, incident=incident, status=1)["problems"])
    site.declare(new=["amount"])
    site.mend(again, incident=incident)
    assert site.last("new") == site.original


def test_a_product_moves_to_a_nested_name(weir):
    nested = renaming("amount", "amount", lambda amount: {"value": amount, "currency": "EUR"})
    site = Site(weir, old=["amount"], new=["amount"])
    site.send(nested, status=1)
    site.mend({"move": {"from": "amount.value", "to": "amount"}})
    site.declare(new=["amount.value", "amount.currency"])
    site.send(nested)
    assert site.last("old") == site.original
    assert site.has_the_producers_bytes("new")
    assert site.needed_by() == [["old"]]


def test_a_drop_leaves_a_name_that_a_product_declares(weir):
    site = Site(weir, old=["country"])
    site.send(shipped, status=1)
    site.mend({"set": {"field": "country", "sql": "ship_country"}}, {"drop": {"field": "ship_country"}})
    site.declare(new=["ship_country"])
    site.send(shipped)
    assert site.last("old") == site.original
    assert [one["ship_country"] for one in site.last("new")] == [one["country"] for one in site.original]


def test_a_program_leaves_a_name_that_a_product_declares(weir):
    site = Site(weir, old=["country"])
    site.send(shipped, status=1)
    site.mend(
        site.program("""
            import json, sys
            for line in sys.stdin:
                record = json.loads(line)
                record["country"] = record.pop("ship_country")
                print(json.dumps(record))
            """)
    )
    site.declare(new=["ship_country"])
    site.send(shipped)
    assert site.last("old") == site.original
    assert site.last("new") == [one | {"ship_country": one["country"]} for one in site.original]


def test_lineage_decides_for_products_that_list_no_fields(weir):
    def reading(**columns):
        site.config["lineage"] = {
            "feeds": {"orders": "kafka://broker/orders"},
            "products": {name: f"snowflake://shop/{name}" for name in columns},
            "links": [
                {
                    "from": "kafka://broker/orders",
                    "to": f"snowflake://shop/{name}",
                    "columns": {"x": [column]},
                }
                for name, column in columns.items()
            ],
        }
        site.declare(**dict.fromkeys(columns, "lineage"))

    site = Site(weir, revenue=["amount"], shipping=["country"])
    site.send(unpriced, status=1)
    site.mend(ROUTE)
    site.send(shipped, status=1)
    site.mend(MOVE, incident=2)
    reading(revenue="amount", shipping="ship_country", customs="country")
    site.send(shipped, lambda record: unpriced(record) if record["id"] % 2 else record)
    assert site.has_the_producers_bytes("shipping")
    assert site.last("revenue") == site.original[::2]
    assert site.needed_by() == [["revenue"], ["customs"]]


def test_a_fallback_goes_by_the_new_name(renamed, weir):
    fallback = {"sink": {"directory": "out/spare"}, "defaults": {"orders": {"ship_country": "??"}}}
    renamed.config["products"]["a"]["fallback"] = fallback
    renamed.declare()
    renamed.send(shipped, lambda record: record | {"ship_country": None}, status=1)
    assert [one["ship_country"] for one in weir.delivered("spare", "orders")] == ["??"] * 60


def test_a_route_concerns_only_those_who_use_the_field(weir):
    site = Site(weir, revenue=["amount"], shipping=["weight"], everything="*")
    site.send(unpriced, status=1)
    assert site.mend(ROUTE)["backlog"] == 0
    site.send(unpriced)
    assert site.has_the_producers_bytes("shipping")
    assert weir.delivered("revenue", "orders") == weir.delivered("everything", "orders") == []
    assert weir.json("replay", "shipping", "--from", "start")["replayed"] == 120
    assert site.needed_by() == [["everything", "revenue"]]
    aside = weir.json("aside", "orders")
    assert aside["streams"] == {"incomplete": 120}
    assert {tuple(one["delivered_to"]) for one in aside["records"]} == {("shipping",)}
    assert "It still goes to shipping." in weir.run("aside", "orders").stdout


def test_the_backlog_and_the_approval_count_records_that_are_routed_away_from_others(weir):
    def half_unpriced(record):
        return unpriced(record) if record["id"] % 2 else record

    site = Site(weir, revenue=["amount"], shipping=["country"])
    site.send(unpriced, status=1)
    site.mend(ROUTE)
    site.send(half_unpriced, shipped, status=1)
    assert weir.products()["shipping"]["backlog"] == 60
    assert site.mend(MOVE, incident=2)["backlog_by_product"] == {"shipping": 60}
    assert site.last("shipping") == [half_unpriced(one) for one in site.original]


def test_a_program_sets_aside_only_for_those_who_use_the_field_and_runs_once(weir):
    site = Site(weir, revenue=["amount"], shipping=["weight"])
    site.send(unpriced, status=1)
    runs = weir.folder / "runs"
    source = f"""
        import json, sys
        open({str(runs)!r}, "a").write("x")
        for line in sys.stdin:
            print("null" if json.loads(line)["amount"] is None else line.strip())
        """
    site.mend(site.program(source, aside="incomplete"))
    runs.write_text("")
    site.send(unpriced)
    assert site.has_the_producers_bytes("shipping")
    assert weir.delivered("revenue", "orders") == []
    assert runs.read_text() == "x"


def test_dedupe_concerns_every_reader(weir):
    site = Site(weir, revenue=["amount"], shipping=["weight"])
    site.send(unpriced, status=1)
    site.mend(ROUTE, {"dedupe": {"by": ["id"]}})
    site.send(unpriced, lambda record: record | {"id": record["id"] // 2 * 2})
    assert site.last("shipping") == site.sent[::2]
    assert site.needed_by() == [["revenue", "shipping"]]


def test_a_product_that_moves_during_its_replay_does_not_fail_verification(weir):
    site = Site(weir, a=["country"])
    site.send(shipped, status=1)
    blocker = weir.folder / weir.write("out/a", "not a folder")
    site.mend(MOVE, status=None)
    assert weir.json("incident", "show", "1")["state"] == "replaying"
    blocker.unlink()
    site.declare(a=["ship_country"])
    assert weir.json("resume", "1")["state"] == "resolved"
    assert site.has_the_producers_bytes("a")


def test_samples_stay_the_producers_own(weir):
    site = Site(weir, a=["country"])
    site.send()
    site.send(shipped, status=1)
    held = weir.json("incident", "samples", "1")
    assert (held["after"][0]["record"], held["repaired"]) == (site.sent[0], [])
    site.mend(MOVE)
    samples = weir.json("incident", "samples", "1")
    assert (samples["before"], samples["after"]) == (held["before"], held["after"])
    assert samples["repaired"][0] == held["after"][0] | {"record": site.original[0]}
    assert weir.run("incident", "samples", "1").stdout.splitlines()[-1].startswith("repaired  ")


def test_samples_outlast_a_route_and_a_resend(weir):
    site = Site(weir, revenue=["amount"], shipping=["country"])
    site.send(unpriced, status=1)
    site.mend(ROUTE)
    samples = weir.json("incident", "samples", "1")
    assert (samples["after"][0]["record"], samples["repaired"][0]["aside"]) == (site.sent[0], "incomplete")

    site.send(shipped, status=1)
    resend = weir.json(
        "ingest", "orders", weir.write("again.jsonl", site.original), "--replaces", site.name, status=None
    )
    weir.run("approve", "2", "--sha256", resend["sha256"], "--budget", 60)
    assert weir.json("incident", "samples", "2")["after"][0]["record"] == site.sent[0]
