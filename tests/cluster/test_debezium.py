"""Real Debezium streams a real PostgreSQL table through Weir."""

import json

import pytest
import yaml
from clients import unique
from connector import Connector
from peers import eventually
from servers import Postgres

JSON = "org.apache.kafka.connect.json.JsonConverter"


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("upstream"), {"fsync": "off", "wal_level": "logical"}) as server:
        yield server.start()


class Shop:
    def __init__(self, weir, kafka, connect, upstream, identity, schemas):
        self.weir, self.kafka = weir, kafka
        name = unique("shop").replace("-", "_")
        self.database = upstream.create_database(name)
        self.database.sql(
            f"""create table orders (id serial primary key, customer_id int not null, category text not null,
                  amount numeric(10, 2) not null, status text not null default 'new', note text,
                  points int not null, placed_at timestamptz not null);
                alter table orders replica identity {identity}"""
        )
        self.made = self.events = self.tombstones = 0
        self.insert(2000)
        self.topic = f"{name}.public.orders"
        kafka.admin.create_topics({self.topic: {"num_partitions": 1, "replication_factor": 1}})
        kafka.topics.append(self.topic)
        settings = {
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "plugin.name": "pgoutput",
            "database.hostname": "127.0.0.1",
            "database.port": upstream.port,
            "database.user": "weir",
            "database.password": upstream.PASSWORD,
            "database.dbname": name,
            "slot.name": name,
            "topic.prefix": name,
            "key.converter": JSON,
            "value.converter": JSON,
            "value.converter.schemas.enable": schemas,
        }
        self.connector = Connector(connect, name, settings)
        self.row = "payload.after" if schemas else "after"
        products = {
            product: {
                "inputs": {"orders": [f"{self.row}.id", f"{self.row}.{column}"]},
                "sink": {"directory": f"out/{product}"},
            }
            for product, column in {"categories": "category", "revenue": "amount"}.items()
        }
        feed = {"source": {"kafka": self.topic}, "hold_back": {"records": 0}}
        config = {"kafka": json.loads(kafka.yaml), "feeds": {"orders": feed}, "products": products}
        weir.write("weir.yaml", yaml.safe_dump(config))

    def change(self, statement):
        rows = int(self.database.sql(f"with done as ({statement} returning 1) select count(*) from done"))
        self.events += rows
        self.tombstones += rows if statement.startswith("delete") else 0

    def insert(self, count, column="category"):
        first, self.made = self.made + 1, self.made + count
        self.change(
            f"""insert into orders (customer_id, {column}, amount, note, points, placed_at)
            select 1000 + abs(hashint4(n)) % 700,
                (array['books', 'garden', 'kitchen', 'toys'])[1 + abs(hashint4(-n)) % 4],
              5 + abs(hashint4(n + 7)) % 9000 / 100.0, case when n % 5 = 0 then 'gift ' || n end,
              (10 ^ (abs(hashint4(n + 9)) % 4000 / 1000.0))::int,
              timestamptz '2026-01-05 08:00+00' + n * interval '1 second'
            from generate_series({first}, {self.made}) n"""
        )

    def check(self):
        """Waits for Debezium, and gives Weir's breaking findings."""
        eventually(lambda: self.kafka.offsets(self.topic)[0] == self.events + self.tombstones)
        findings = self.weir.json("check", status=None)["findings"]
        return [
            (one["kind"], one["field"], one.get("to")) for one in findings if one["severity"] == "breaking"
        ]

    def got(self, product):
        return [record.get("payload", record) for record in self.weir.delivered(product, "orders")]

    def table_of(self, product):
        """What a reader of the product would have: each id's category."""
        rows = {}
        for event in self.got(product):
            if event["op"] == "d":
                del rows[event["before"]["id"]]
            else:
                rows[event["after"]["id"]] = event["after"]["category"]
        return rows


@pytest.mark.parametrize(("identity", "schemas"), [("default", False), ("full", False), ("default", True)])
def test_only_a_renamed_column_holds_and_the_draft_repairs_it(
    weir, kafka, connect, upstream, identity, schemas
):
    shop = Shop(weir, kafka, connect, upstream, identity, schemas)
    assert shop.check() == []
    for round_ in range(3):
        shop.insert(400)
        assert shop.check() == []
        shop.change(f"update orders set status = 'paid' where id % 7 = {round_}")
        assert shop.check() == []
        shop.change(f"delete from orders where id % 101 = {round_}")
        assert shop.check() == []
    for rows in (
        "points > 2000",
        "points < 10",
        "points % 10 = 0",
        "category = 'toys'",
        "note is null",
        "id < 400",
    ):
        shop.change(f"update orders set status = 'checked' where {rows}")
        assert shop.check() == [], rows
    shop.change("delete from orders where id <= 2500")
    assert shop.check() == []
    shop.insert(400)
    assert shop.check() == []
    assert len(shop.got("categories")) == shop.events
    assert {event["op"] for event in shop.got("categories")} == set("rcud")

    before = shop.events
    shop.database.sql("alter table orders rename column category to shelf")
    shop.insert(400, "shelf")
    shop.change("update orders set status = 'sent' where id % 9 = 0")
    shop.change("delete from orders where id % 50 = 0")
    assert ("field_renamed", f"{shop.row}.category", f"{shop.row}.shelf") in shop.check()
    assert weir.held() == ["categories"]
    assert (len(shop.got("categories")), len(shop.got("revenue"))) == (before, shop.events)

    assert len(weir.json("incident", "list")["incidents"]) == 1
    assert len(weir.json("repair", "draft", "1", "-o", "repair.yaml")["unrepaired"]) == schemas
    if schemas:
        draft = (weir.folder / "repair.yaml").read_text()
        weir.write(
            "repair.yaml", draft.replace("  # - map:", "  - because: the column was renamed\n    map:")
        )
    shadow = weir.json("repair", "test", "1", "repair.yaml")
    assert (
        weir.json("approve", "1", "--sha256", shadow["sha256"], "--budget", shadow["backlog"])["state"]
        == "resolved"
    )
    shop.insert(200, "shelf")
    shop.change("update orders set status = 'done' where id % 11 = 0")
    assert shop.check() == []
    assert weir.held() == []
    assert shop.table_of("categories") == {
        row["id"]: row["shelf"] for row in shop.database.rows("select id, shelf from orders")
    }
    assert "shelf" not in json.dumps(weir.delivered("categories", "orders"))
    shop.connector.call("DELETE", "")
