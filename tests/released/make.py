"""Makes the state that a released program leaves, for the tests that later ones open it.

usage: WEIR=RELEASED_PROGRAM $(scripts/python-env cluster)/bin/python tests/released/make.py RELEASE

It writes tests/released/RELEASE/{sqlite,cluster}.tar.xz; docs/developing.md lists what they hold. All data
is made up here.
"""

import csv
import getpass
import hashlib
import io
import json
import random
import shutil
import socket
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import boto3
import yaml

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent / name) for name in ("program", "cluster", "../scripts")]

from buckets import objects  # noqa: E402
from clients import KafkaClient  # noqa: E402
from harness import Weir  # noqa: E402
from peers import Receiver, eventually  # noqa: E402
from released import reports  # noqa: E402
from servers import S3, Kafka, Postgres  # noqa: E402
from servers.postgres import programs  # noqa: E402
from serving import Server, make_token  # noqa: E402

GOOD_DAYS = 12
LAST_PUSH = 110
NEW_YEAR = 1767225600  # 2026-01-01, the date of the first batches.
TOPICS = {"trips": "kafka", "scans": "embedded"}  # Feeds, and their logs.

CONFIG = """
feeds:
  orders: {}
  payments: {}
  customers: {sensitive: [email]}
  ads:
    source: {directory: in/ads, settle: 0s}
    segment_by: [account]
    rules: {spend_has_impressions: spend_search = 0 or impressions > 0}
  clicks: {tolerate: 5%, hold_back: {records: 0}}
  parts: {}
  stock: {}
  returns: {}
products:
  orders: {inputs: {orders: [category_code, ts]}, sink: {directory: out/orders, format: jsonl}}
  payments: {inputs: {payments: [amount]}, sink: {directory: out/payments, format: jsonl}}
  customers: {inputs: {customers: [name]}, sink: {directory: out/customers, format: jsonl}}
  ads:
    inputs: {ads: [spend_social]}
    sink: {directory: out/ads, format: jsonl}
    gates:
      - custom:
          name: loader
          pause: {command: [sh, -c, echo paused > loader]}
          resume: {command: [sh, -c, echo running > loader]}
          observe: {command: [cat, loader]}
  clicks: {inputs: {clicks: [page]}, sink: {pull: true}}
  parts: {inputs: {parts: [grams]}, sink: {directory: out/parts, format: jsonl}}
  stock: {inputs: {stock: [count]}, sink: {directory: out/stock, format: jsonl}}
  returns: {inputs: {returns: [count]}, sink: {webhook: "${HOOK}/returns"}}
metrics:
  spend: {feed: ads, sql: "sum(coalesce(spend_search, 0) + coalesce(spend_social, 0))"}
lineage:
  openlineage: {files: [lineage.json]}
  feeds: {orders: shop/orders}
  products: {orders: shop/sales}
alerts:
  - webhook: ${HOOK}/alerts
"""

ORDERS_REPAIR = """
steps:
  - move: {from: category.code, to: category_code}
  - scale: {field: ts, by: 0.001}
    when: ts > 100000000000
"""
RENAMING_PROGRAM = """import json, sys

for line in sys.stdin:
    print(json.dumps({OLD if key == NEW else key: value for key, value in json.loads(line).items()}))
"""


def order(dice, day, number):
    return {
        "id": f"o-{day:02}{number:03}",
        "ts": NEW_YEAR + (day - 1) * 86400 + number * 997,
        "category_code": dice.choice(["books", "garden", "kitchen", "toys"]),
        "items": [{"quantity": dice.randint(1, 4)} for _ in range(dice.randint(1, 3))],
        "gift": dice.random() < 0.2,
        "note": dice.choice([None, "", "Leave at the door"]),
    }


def payment(dice, day, number):
    net = dice.randrange(2000, 9000)
    cents = {"net": net, "tax": net // 5, "amount": net + net // 5}
    paid = {"id": f"p-{day:02}{number:03}", "paid": f"2026-01-{day:02} 10:{number:02}:00"}
    return paid | {name: f"{value / 100:.2f}" for name, value in cents.items()}


def customer(dice, day, number):
    key = day * 100 + number
    return {
        "id": key,
        "name": f"Customer {key}",
        "email": f"c{key}@example.com",
        "credit": dice.randint(-9, 99),
    }


def ad(dice, day, number):
    return {
        "account": f"account-{number % 4}",
        "impressions": str(dice.randrange(1000, 9000)),
        "spend_search": f"{dice.uniform(100, 200):.2f}",
        "spend_social": f"{dice.uniform(10, 40):.2f}",
    }


def click(dice, day, number):
    unknown = 0.3 if day < LAST_PUSH else 0.6  # A shift that is suspected, and not yet established.
    referrer = None if dice.random() < unknown else dice.choice(["mail", "search"])
    return {"id": day * 100 + number, "page": dice.choice(["/", "/cart", "/help"]), "referrer": referrer}


def stock(dice, day, number):
    return {"sku": f"s-{day:02}{number:03}", "count": dice.randrange(10, 500), "shelf": dice.choice("ABC")}


def trip(dice, day, number):
    return {
        "id": day * 100 + number,
        "zone": dice.choice(["east", "north", "west"]),
        "km": dice.randint(1, 60),
    }


def records(make, day):
    dice = random.Random(f"{make.__name__} {day}")
    return [make(dice, day, number) for number in range(60)]


def renamed(old, new):
    return lambda record: {new if key == old else key: value for key, value in record.items()}


def moved_and_in_milliseconds(record):
    changed = renamed("category_code", "category")(record)
    return changed | {"category": {"code": changed["category"]}, "ts": record["ts"] * 1000}


def in_cents(record):
    return record | {"amount": record["amount"].replace(".", "")}


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_avro(rows):
    """A container of one block. Every value is a whole number that is not negative."""

    def long(number):
        number, written = number * 2, b""
        while number > 127:
            number, written = number >> 7, written + bytes([number & 127 | 128])
        return written + bytes([number])

    def sized(data):
        return long(len(data)) + data

    schema = {
        "type": "record",
        "name": "Part",
        "fields": [{"name": name, "type": "long"} for name in rows[0]],
    }
    header = b"Obj\1" + long(1) + sized(b"avro.schema") + sized(json.dumps(schema).encode()) + long(0)
    block = b"".join(long(value) for row in rows for value in row.values())
    return header + bytes(16) + long(len(rows)) + sized(block) + bytes(16)


def lineage_event(job, output):
    source = {"namespace": "shop", "name": "orders"}
    columns = {"fields": {"category": {"inputFields": [source | {"field": "category_code"}]}}}
    return {
        "eventType": "COMPLETE",
        "eventTime": "2026-01-01T00:00:00Z",
        "run": {"runId": "00000000-0000-4000-8000-000000000001"},
        "job": {"namespace": "shop", "name": job},
        "inputs": [source],
        "outputs": [{"namespace": "shop", "name": output, "facets": {"columnLineage": columns}}],
    }


class Story:
    """`expected` is what the tests compare with. `originals` are the records as products must get them."""

    def __init__(self, weir, hook):
        self.weir, self.hook = weir, hook
        self.expected = {"originals": {}, "next": {}, "incidents": {}}
        self.config = yaml.safe_load(CONFIG)
        weir.env |= {"WEIR_USER": "operator", "HOOK": hook.url}

    def batch(self, feed, make, day, change=dict, folder="sent"):
        rows = [change(record) for record in records(make, day)]
        if feed in ("ads", "payments"):
            return self.weir.write(f"{folder}/{feed}-2026-01-{day:02}.csv", as_csv(rows))
        return self.weir.write(f"{folder}/{feed}-2026-01-{day:02}.jsonl", rows)

    def send(self, feed, make, days, change=dict, status=0):
        for day in days:
            self.expected["originals"].setdefault(feed, []).extend(records(make, day))
            self.weir.run("ingest", feed, self.batch(feed, make, day, change), status=status)

    def leave_next(self, feed, make, day, change=dict):
        path = self.batch(feed, make, day, change, folder="next")
        self.expected["next"][feed] = {"path": path, "originals": records(make, day)}

    def incident(self, feed):
        incidents = self.weir.json("status")["incidents"]
        [found] = [one["id"] for one in incidents if one["feed"] == feed and one["state"] != "resolved"]
        return found

    def shadow(self, feed, text):
        path = self.weir.write(f"sent/{feed}.yaml", text)
        trial = self.weir.json("repair", "test", self.incident(feed), path)
        return [self.incident(feed), "--sha256", trial["sha256"], "--budget", trial["backlog"]]

    def program(self, old, new):
        """The text of a repair whose program undoes that rename."""
        source = RENAMING_PROGRAM.replace("OLD", repr(old)).replace("NEW", repr(new))
        self.weir.write("sent/rename.py", source)
        sha256 = hashlib.sha256(source.encode()).hexdigest()
        return f"steps:\n  - program: {{file: rename.py, sha256: {sha256}}}\n"

    def change(self, feed, make, change):
        self.send(feed, make, range(1, GOOD_DAYS + 1))
        self.send(feed, make, [GOOD_DAYS + 1], change, status=1)
        self.leave_next(feed, make, GOOD_DAYS + 3, change)

    def repair(self, feed, make, change, text):
        self.change(feed, make, change)
        self.weir.run("approve", *self.shadow(feed, text))
        self.send(feed, make, [GOOD_DAYS + 2], change)

    def tell_of_stock(self):
        """A rename within learned history, a resend, and an erasure."""
        history = [
            self.batch("stock", stock, day, renamed("shelf", "rack") if day < 4 else dict)
            for day in range(1, 11)
        ]
        self.weir.run("learn", "stock", *history)
        self.send("stock", stock, [11], lambda record: record | {"count": None}, status=1)
        resend = self.weir.write("sent/again.jsonl", records(stock, 11))
        shadow = self.weir.json(
            "ingest", "stock", resend, "--replaces", "stock-2026-01-11.jsonl", status=None
        )["shadow"]
        self.weir.run(
            "approve", self.incident("stock"), "--sha256", shadow["sha256"], "--budget", shadow["backlog"]
        )
        self.weir.run("erase", "stock", "--where", "sku = 's-11000'", "--reason", "asked for")
        self.leave_next("stock", stock, 12)

    def tell_of_clicks(self):
        """A stream with a window in progress, a stray, a page half taken, and tokens."""
        self.expected["token"] = token = make_token(self.weir, "loader", "ingest", "read")
        self.expected["revoked_token"] = make_token(self.weir, "former", "read")
        self.weir.run("token", "revoke", "former")
        with Server(self.weir) as server:
            server.call("POST", "/api/v1/lineage", lineage_event("copy", "copy"), token=token)
            for day in range(1, LAST_PUSH + 1):
                stray = [{"id": "none", "page": "/", "referrer": None}] if day == 105 else []
                server.push("clicks", records(click, day) + stray, key=f"push-{day}", token=token)
        self.weir.run("check", status=None)
        if "pull" in self.config["products"]["clicks"]["sink"]:
            self.weir.run("ack", "clicks", self.weir.json("pull", "clicks", "--limit", "25")["ack"])
        self.expected["originals"]["clicks"] = [
            one for day in range(1, LAST_PUSH + 1) for one in records(click, day)
        ]

    def tell_of_topic(self, feed):
        """A second change, still open, behind one that a program repairs."""
        first, second = renamed("km", "distance"), renamed("zone", "area")
        self.send(feed, trip, range(1, GOOD_DAYS + 1))
        self.send(feed, trip, [GOOD_DAYS + 1], first, status=1)
        self.weir.run("approve", *self.shadow(feed, self.program("km", "distance")))
        self.send(feed, trip, [GOOD_DAYS + 2], lambda record: second(first(record)), status=1)
        self.expected["incidents"][feed] = self.incident(feed)

    def tell(self):
        weir = self.weir
        weir.write("weir.yaml", yaml.safe_dump(self.config))
        weir.write("lineage.json", json.dumps(lineage_event("sales", "sales")))
        weir.write("loader", "running\n")
        (weir.folder / "in/ads").mkdir(parents=True)
        self.tell_of_clicks()
        self.tell_of_stock()
        for day in (1, 2, 3):
            parts = [{"id": day * 100 + number, "grams": 100 + number * day % 70} for number in range(60)]
            weir.run("ingest", "parts", weir.write(f"sent/parts-2026-01-{day:02}.avro", as_avro(parts)))
            self.expected["originals"].setdefault("parts", []).extend(parts)

        self.repair("orders", order, moved_and_in_milliseconds, ORDERS_REPAIR)
        self.repair("customers", customer, renamed("name", "full_name"), self.program("name", "full_name"))

        self.change("payments", payment, in_cents)
        cents = "steps:\n  - scale: {field: amount, by: 0.01, decimals: 2}\n"
        self.expected["approval"] = self.shadow("payments", cents)

        social = renamed("spend_social", "social_spend")
        for day in range(1, GOOD_DAYS + 1):
            self.batch("ads", ad, day, folder="in/ads")
        weir.run("check", status=None)
        self.change("returns", stock, renamed("count", "pieces"))
        approval = self.shadow("returns", "steps:\n  - move: {from: pieces, to: count}\n")
        self.hook.answer = lambda path: 503  # From here on alerts wait, and so does that replay.
        weir.run("approve", *approval, status=None)
        self.expected["replaying"] = approval[0]
        self.batch("ads", ad, GOOD_DAYS + 1, social, folder="in/ads")
        weir.run("check", status=None)
        self.expected["originals"]["ads"] = [
            one for day in range(1, GOOD_DAYS + 2) for one in records(ad, day)
        ]
        self.expected["incidents"]["ads"] = self.incident("ads")
        self.leave_next("ads", ad, GOOD_DAYS + 3, social)

    def pack(self, target):
        self.weir.write("expected.json", json.dumps(self.expected))
        shutil.rmtree(self.weir.folder / "sent")
        (self.weir.folder / "serve.log").unlink()

        def anonymous(entry):
            return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

        with tarfile.open(target, "w:xz", preset=9) as archive:
            for path in sorted(self.weir.folder.rglob("*")):
                if path.is_file():
                    refuse_traces(path, self.weir.folder)
                archive.add(path, path.relative_to(self.weir.folder), recursive=False, filter=anonymous)


def refuse_traces(path, folder):
    content = path.read_bytes()
    names = [
        f"{around}{name}{around}" for name in (socket.gethostname(), getpass.getuser()) for around in '"\t'
    ]
    for trace in [str(folder), str(HERE.parents[1]), f" on {socket.gethostname()}", *names]:
        assert trace.encode() not in content, f"{path} has {trace!r}"


def make_relative(path, folder):
    """Weir notes a few paths and its host, which would name the machine that this runs on."""
    text = path.read_text().replace(f"{folder}/", "")
    for before, after in [(" on ", "\t"), ("\t", "\t"), ('"', '"')]:
        text = text.replace(before + socket.gethostname() + after, f"{before}worker{after}")
    path.write_text(text)


def make_sqlite(story):
    weir = story.weir
    story.tell()
    story.expected["reports"] = reports(weir, story.expected["token"])
    with closing(sqlite3.connect(weir.folder / ".weir/control.db", isolation_level=None)) as database:
        for table, column in [("events", "detail"), ("source_state", "value")]:
            database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, '')", [f"{weir.folder}/"])
        database.execute("VACUUM")
    weir.run("backup", "backup")
    for name in (".weir/backups.json", "backup/backup.json"):
        make_relative(weir.folder / name, weir.folder)


def make_cluster(story, postgres, s3_server, kafka):
    weir = story.weir
    database = postgres.create_database("released")
    database.sql("create table sales (id text, category_code text, ts bigint)")
    weir.env |= {"DATABASE": database.url, "BROKERS": kafka.brokers, "S3": s3_server.endpoint}
    weir.env["BUCKET"] = s3_server.create_bucket("released")
    story.config |= {
        "control": {"postgres": "${DATABASE}"},
        "kafka": {"brokers": "${BROKERS}", "prefix": "released"},
        "s3": {"endpoint": "${S3}", "access_key": S3.ACCESS_KEY, "secret_key": S3.SECRET_KEY},
        "archive": {"s3": "s3://${BUCKET}/raw", "every": "1s"},
        "retention": {"size": 1},
    }
    products = story.config["products"]
    products["sales"] = {"inputs": {"orders": ["ts"]}, "sink": {"postgres": "${DATABASE}", "table": "sales"}}
    # A pulled product would keep every batch in the log, and the archive would never be read.
    products["clicks"]["sink"] = {"directory": "out/clicks", "format": "jsonl"}
    for feed, log in TOPICS.items():
        topic = f"released-{feed}"
        kafka.admin.create_topics(
            {topic: {"num_partitions": 1, "replication_factor": 1}}, wait_for_metadata=True
        )
        story.config["feeds"][feed] = {"source": {"kafka": topic}, "log": log, "hold_back": {"records": 0}}
        products[feed] = {
            "inputs": {feed: ["zone", "km"]},
            "sink": {"directory": f"out/{feed}", "format": "jsonl"},
        }
    story.tell()

    for feed in TOPICS:
        story.tell_of_topic(feed)
    eventually(
        lambda: (
            weir.run("check", status=None) and weir.json("feed", "show", "orders")["batches"][0]["expired"]
        )
    )
    story.expected["reports"] = reports(weir, story.expected["token"])

    topics = {
        f"released-{feed}": [[one.timestamp, one.value.decode()] for one in kafka.read(f"released-{feed}")]
        for feed in TOPICS
    }
    weir.write("topics.json", json.dumps(topics))
    keys = {"aws_access_key_id": S3.ACCESS_KEY, "aws_secret_access_key": S3.SECRET_KEY}
    s3 = boto3.client("s3", endpoint_url=s3_server.endpoint, region_name=S3.REGION, **keys)
    for key, content in objects(s3, "released").items():
        weir.write(f"bucket/{key}", content)
    dump = weir.folder / "dump.sql"
    subprocess.run([programs() / "pg_dump", "--no-owner", "--file", dump, database.url], check=True)
    make_relative(dump, weir.folder)


def main(release):
    target = HERE / release
    target.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        with Receiver() as hook:
            story = Story(Weir(folder / "sqlite"), hook)
            make_sqlite(story)
            story.pack(target / "sqlite.tar.xz")
        with (
            Receiver() as hook,
            Postgres(folder / "servers") as postgres,
            S3(folder / "servers") as s3,
            Kafka(folder / "servers") as broker,
            KafkaClient(broker.start()) as kafka,
        ):
            story = Story(Weir(folder / "cluster"), hook)
            make_cluster(story, postgres.start(), s3.start(), kafka)
            story.pack(target / "cluster.tar.xz")


if __name__ == "__main__":
    main(*sys.argv[1:])
