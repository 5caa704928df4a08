"""The shared raw table: its loader keeps running, leaves a changed column empty, and corrects its rows."""

import shutil

import pytest
from databases import DATABASES, Database, kill_on_the_way
from manifests import configure, write_manifest
from peers import Receiver, eventually
from serving import Server
from shop import orders, repair

PEER = ("../formats/columnar_peers.py", "columnar")
KEYS = pytest.mark.parametrize("key", ["", ", key: id"], ids=["plain", "keyed"])
MODELS = {
    "staged": ("select * from {orders}", {"materialized": "view"}),
    "counts": ("select count(*) as n from {staged}", {"materialized": "incremental"}),
    "revenue": "select sum(amount) as total from {staged}",
    "shelves": "select category from {staged}",
}


class Shop:
    def __init__(self, weir, database, key="", fields="'*'"):
        self.weir, self.database = weir, database
        unique = " unique" if key else ""
        database.run(
            f"create table orders (id integer{unique}, amount integer, category text, "
            "note text default 'own')"
        )
        write_manifest(weir, MODELS)
        configure(
            weir, f"load: {{inputs: {{orders: {fields}}}, sink: {{{database.setting}, table: orders{key}}}}}"
        )
        for day in (1, 2, 3):
            self.send(day, orders(day), status=0)

    def send(self, day, records, *more, status=1):
        name = self.weir.write(f"orders-2026-01-{day:02}{'-again' if more else ''}.jsonl", records)
        return self.weir.json("ingest", "orders", name, *more, status=status)

    def has(self, *later):
        right = {row["id"]: row for rows in (orders(1), orders(2), orders(3), *later) for row in rows}
        rows = self.database.rows("select id, amount, category, note from orders order by id")
        assert rows == [[n, row["amount"], row.get("category"), "own"] for n, row in sorted(right.items())]

    def excluded(self):
        return self.weir.json("dbt", "exclude")["models"]

    def approval(self, text, incident="1"):
        shadow = self.weir.json("repair", "test", incident, self.weir.write("fix.yaml", text))
        return ["approve", incident, "--sha256", shadow["sha256"], "--budget", str(shadow["backlog"])]


@pytest.fixture
def database(kind, weir, request):
    return Database(kind, weir, request)


def in_euros(records):
    return [row | {"amount": f"{row['amount']} EUR"} for row in records]


def without(field, records):
    return [row | {field: None} for row in records]


FROM_EUROS = """
steps:
  - set: {field: amount, sql: "cast(replace(amount, ' EUR', '') as integer)"}
    when: amount like '%EUR'
    because: the unit is the same
"""


@DATABASES
@KEYS
def test_two_changes_are_withheld_and_corrected_one_by_one(weir, database, key):
    shop = Shop(weir, database, key)
    assert shop.send(4, in_euros(orders(4)))["held"] == ["revenue"]
    assert shop.send(5, in_euros(orders(5, renamed=True)))["incidents"][1]["withheld_by"] == ["load"]
    shop.has(without("amount", orders(4)), without("amount", orders(5, renamed=True)))
    assert shop.excluded() == ["revenue", "shelves"]
    assert "amount, which is left empty until incident 1" in weir.run("gate", "staged").stdout

    approval = shop.approval(FROM_EUROS)
    assert approval[-1] == "60"
    weir.run(*approval[:-1], "59", status=1)
    weir.run(*approval, "--no-replay")
    assert "have yet to be corrected" in weir.run("gate", "revenue", status=1).stdout
    assert weir.json("resume", "1")["replayed"] == 60
    shop.has(orders(4), orders(5, renamed=True))
    assert shop.excluded() == ["shelves"]

    assert "is resolved" in repair(weir, "2").stdout
    shop.has(orders(4), orders(5))
    assert shop.excluded() == []

    weir.run("repair", "rollback", "1", "--reason", "wrong")
    shop.has(without("amount", orders(4)), without("amount", orders(5)))
    assert shop.excluded() == ["revenue"]


@DATABASES
@KEYS
def test_a_resend_with_other_rows_replaces_them_and_every_incremental_model_needs_a_rebuild(
    weir, database, key
):
    shop = Shop(weir, database, key, fields="[id]")
    for day in (4, 5):
        shop.send(day, in_euros(orders(day)))
    fixed = orders(4) + orders(5, count=25)
    shadow = shop.send(4, fixed, "--replaces", "orders-2026-01-04.jsonl..orders-2026-01-05.jsonl")["shadow"]
    approved = weir.json("approve", "1", "--sha256", shadow["sha256"], "--budget", shadow["backlog"])
    shop.has(fixed)
    assert (approved["state"], approved["replayed"], approved["rebuilds"]["select"]) == (
        "resolved",
        55,
        ["counts"],
    )
    assert shop.excluded() == ["counts"]
    weir.run("incident", "dismiss", "1", "counts", "--reason", "rebuilt elsewhere")
    assert shop.excluded() == []


@DATABASES
def test_accept_loads_the_values_as_they_came_and_no_other_batchs_equal_rows_are_touched(weir, database):
    shop = Shop(weir, database)
    weir.run("incident", "contain", "orders", "amount", "--reason", "the vendor called")
    twins = [orders(3)[0] | {"amount": amount} for amount in (11, 12, 12)]
    shop.send(4, twins + orders(4))
    amounts = "select coalesce(amount, -1) as a from orders where id = 3000 order by 1"
    assert database.rows(amounts) == [[-1], [-1], [-1], [5]]
    for incident in weir.json("incident", "list", "--open")["incidents"]:
        weir.run("accept", incident["id"], "--reason", "it was fine", "--once")
    assert database.rows(amounts) == [[5], [11], [12], [12]]
    assert shop.excluded() == []


@DATABASES
def test_a_row_that_came_again_ends_with_its_last_value(weir, database):
    shop = Shop(weir, database, ", key: id")
    again = [orders(4)[0] | {"amount": 33}]
    shop.send(4, in_euros(orders(4)))
    shop.send(5, in_euros(again + orders(5)))
    weir.run(*shop.approval(FROM_EUROS))
    shop.has(orders(4), again, orders(5))


@pytest.mark.parametrize("kind", ["postgres", "duckdb"])
def test_crashes_neither_repeat_nor_lose_a_correction(weir, database):
    shop = Shop(weir, database)
    for day in range(4, 9):
        kill_on_the_way(
            weir, "ingest", "orders", weir.write(f"orders-2026-01-{day:02}.jsonl", in_euros(orders(day)))
        )
    weir.run(*shop.approval(FROM_EUROS), "--no-replay")
    shutil.copytree(weir.folder / ".weir", weir.folder / "before")
    kill_on_the_way(weir, "check")
    shutil.rmtree(weir.folder / ".weir")  # As a crash between the two commits would leave it.
    (weir.folder / "before").rename(weir.folder / ".weir")
    assert weir.json("resume", "1")["state"] == "resolved"
    shop.has(*map(orders, range(4, 9)))


@pytest.mark.parametrize("kind", ["duckdb"])
def test_rows_that_someone_changed_stop_the_correction_until_a_person_decides(weir, database):
    shop = Shop(weir, database)
    shop.send(4, in_euros(orders(4)))
    database.run("update orders set category = 'mine' where id = 4001")
    said = weir.run(*shop.approval(FROM_EUROS), status=2).stderr
    assert "no longer has 1 of its 30 rows as Weir loaded them" in said
    assert "revenue" in shop.excluded()
    weir.run("incident", "dismiss", "1", "--reason", "all of them", status=1)
    weir.run("incident", "dismiss", "1", "load", "--reason", "corrected by hand")
    assert shop.excluded() == []
    assert weir.json("incident", "show", "1")["state"] == "resolved"


def test_alerts_name_what_is_left_empty_and_what_to_rebuild(weir, request):
    shop = Shop(weir, Database("sqlite", weir, request))
    with Receiver() as receiver:
        config = (weir.folder / "weir.yaml").read_text()
        weir.write("weir.yaml", config + f"alerts: [{{webhook: '{receiver.url}/hook'}}]\n")
        shop.send(4, in_euros(orders(4)))
        assert "load loads the rows without what changed" in receiver.bodies("/hook")[-1]["text"]
        resend = shop.send(4, orders(4)[1:], "--replaces", "orders-2026-01-04.jsonl")["shadow"]
        weir.run("approve", "1", "--sha256", resend["sha256"], "--budget", resend["backlog"])
        assert "To rebuild: counts, because" in receiver.bodies("/hook")[-1]["text"]


@pytest.mark.parametrize("kind", ["sqlite"])
def test_the_loader_stops_for_its_key_and_for_a_whole_batch(weir, database):
    shop = Shop(weir, database, ", key: id")
    assert shop.send(4, [row | {"id": f"no. {row['id']}"} for row in orders(4)])["held"] == ["load"]
    assert shop.excluded() == ["counts", "revenue", "shelves", "staged"]
    shop.has()


@pytest.mark.parametrize("kind", ["postgres"])
def test_a_stream_under_serve(weir, database):
    shop = Shop(weir, database)
    with Server(weir) as server:
        for day in (4, 5, 6):
            server.push("orders", orders(day, renamed=day > 4))
        eventually(lambda: database.rows("select count(*) from orders") == [[180]])
        assert server.call("POST", "/v1/dbt/exclude", {})["models"] == ["shelves"]
        repair(weir)
        eventually(lambda: shop.excluded() == [])
    shop.has(orders(4), orders(5), orders(6))
