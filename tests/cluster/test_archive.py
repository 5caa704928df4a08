"""The archive, behind the embedded log."""

import base64
import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import shop
from buckets import bundled, connection, keys, objects, refusal
from peers import Receiver, eventually
from serving import Server, lines

KEEP_NOTHING = "retention: {size: 1}"
SALES = "sales: {inputs: {orders: [category]}, sink: {directory: out/sales}}"


@pytest.fixture
def configure(weir, relay, bucket):
    def write(more=KEEP_NOTHING, feed="{}", products=SALES, every="1h", prefix="raw"):
        archive = f"archive: {{s3: 's3://{bucket}/{prefix}', every: {every}}}" if prefix else ""
        weir.write(
            "weir.yaml",
            f"s3: {connection(relay.endpoint)}\n{archive}\nfeeds: {{orders: {feed}}}\n"
            f"products: {{{products}}}\n{more}\n",
        )

    return write


def generation(weir, number, product="sales"):
    """The files of one delivery of the product, by name."""
    files = sorted((weir.folder / "out" / product / "orders").glob(f"{number:04}-*"))
    return {path.name[5:]: path.read_bytes() for path in files}


def in_log(weir):
    return any(b"amount" in path.read_bytes() for path in (weir.folder / ".weir/log").iterdir())


def catalogued(weir):
    with closing(sqlite3.connect(weir.folder / ".weir/control.db")) as database:
        return database.execute("SELECT count(*) FROM batches").fetchone()[0]


def push(weir, pieces):
    with Server(weir) as server:
        for piece in pieces:
            server.push("orders", piece)


def settle(weir):
    """Once to deliver, archive and expire, and once more to fold the catalogue."""
    eventually(lambda: weir.run("check") and not in_log(weir))
    weir.run("check")


def test_after_the_segments_are_gone_a_replay_gives_the_same_bytes(weir, configure, s3, bucket):
    configure()
    shop.break_feed(weir)
    shop.repair(weir)
    packed = gzip.compress(lines(shop.orders(5, renamed=True)))
    weir.run("ingest", "orders", weir.write("größe +%20&-2026-01-05.jsonl.gz", packed))
    assert not in_log(weir)
    assert all(
        batch["expired"] and batch["archived"] for batch in weir.json("feed", "show", "orders")["batches"]
    )

    archived = objects(s3, bucket, "raw/feed=orders/")
    assert archived["date=2026-01-04/000000000004-orders-2026-01-04.jsonl"] == lines(
        shop.orders(4, renamed=True)
    )
    assert archived["date=2026-01-05/000000000005-größe +%20&-2026-01-05.jsonl.gz"] == packed
    assert "has 5 objects, and lacks nothing" in weir.run("status").stdout

    weir.run("replay", "sales", "--from", "start")
    assert len(generation(weir, 2)) == 5
    assert generation(weir, 2) == generation(weir, 1)
    weir.run("replay", "sales", "--from", "orders-2026-01-04")
    assert list(generation(weir, 3).items()) == list(generation(weir, 1).items())[3:]


def test_a_stream_shares_an_object_and_replays_after_its_rows_are_dropped(weir, configure, relay, s3, bucket):
    configure(feed="{tolerate: 20%}")
    pieces = [shop.orders(day) for day in range(1, 41)]
    pieces[30][3]["category"] = {"set": "aside"}
    push(weir, pieces)
    settle(weir)
    assert len(keys(s3, bucket, "raw/feed=orders/")) <= 2  # Midnight may come between.
    assert [line["body"].encode() for line in bundled(s3, bucket, "raw/feed=")] == list(map(lines, pieces))
    assert catalogued(weir) == 1
    assert len(weir.delivered("sales", "orders")) == 40 * 30 - 1

    relay.seen.clear()
    weir.run("replay", "sales", "--from", "start")
    assert generation(weir, 2) == generation(weir, 1)
    assert len([path for method, path in relay.seen if method == "GET" and "feed" in path]) <= 2
    weir.run("check")
    assert catalogued(weir) == 1

    weir.run("replay", "sales", "--from", bundled(s3, bucket, "raw/feed=")[0]["arrived"])
    assert generation(weir, 3) == generation(weir, 1)


def test_serve_archives_by_itself_and_keeps_bytes_that_are_not_text(weir, configure, s3, bucket):
    configure(more="mode: observe", every="1ms")
    bodies = [b"id,category\r\n1,caf\xe9\r\n", '{"id":2,"category":"\u2028\\u0000\x7f"}'.encode()]
    with Server(weir) as server:
        for body in bodies:
            server.call("POST", "/v1/feeds/orders/records", body)
        eventually(lambda: server.call("GET", "/v1/status")["archive"]["waiting"] == 0)
    first, second = bundled(s3, bucket, "raw/feed=")
    assert [base64.b64decode(first["body_base64"]), second["body"].encode()] == bodies


def test_while_the_archive_fails_nothing_is_removed_and_a_person_is_told(weir, configure, relay):
    with Receiver() as receiver:
        configure(f"{KEEP_NOTHING}\nalerts: [{{webhook: '{receiver.url}/alerts'}}]")
        relay.refuse()
        for day in (1, 2):
            assert "AccessDenied" in shop.ingest(weir, day).stderr
        assert len(generation(weir, 1)) == 2
        assert not any(batch["expired"] for batch in weir.json("feed", "show", "orders")["batches"])
        assert weir.json("status")["archive"]["waiting"] == 2
        assert "Archiving is failing" in weir.run("status").stdout
        assert "AccessDenied" in weir.run("doctor", status=1).stdout
        assert [alert["event"] for alert in receiver.bodies("/alerts")].count("archive_failed") == 1

        relay.heal()
        weir.run("check")
        assert not in_log(weir)
        assert weir.json("status")["archive"]["error"] is None
        assert "archive_recovered" in [event["type"] for event in weir.json("audit")["events"]]
        weir.run("doctor")


def test_a_write_whose_answer_was_lost_leaves_no_second_copy(weir, configure, relay, s3, bucket):
    def store_and_deny_it(exchange):
        reply = exchange.forward()
        return refusal(403, "AccessDenied") if exchange.method == "PUT" and "feed" in exchange.path else reply

    configure()
    relay.answer = store_and_deny_it
    push(weir, [shop.orders(1), shop.orders(2)])
    weir.run("check", status=None)
    push(weir, [shop.orders(3)])
    relay.heal()
    weir.run("check")
    assert [line["batch"] for line in bundled(s3, bucket, "raw/feed=")] == [1, 2, 3]


@pytest.mark.parametrize("stream", [False, True])
def test_a_changed_object_is_never_delivered(weir, configure, s3, bucket, stream):
    configure()
    push(weir, [shop.orders(1)]) if stream else shop.ingest(weir, 1)
    settle(weir)
    ((key, right),) = objects(s3, bucket, "raw/feed=").items()
    plain = (gzip.decompress(right) if stream else right).replace(b"books", b"boots")
    s3.put_object(Bucket=bucket, Key=f"raw/feed={key}", Body=gzip.compress(plain) if stream else plain)
    weir.run("replay", "sales", "--from", "start", status=None)
    assert generation(weir, 2) == {}
    assert "SHA-256" in weir.products()["sales"]["sink_error"]

    s3.put_object(Bucket=bucket, Key=f"raw/feed={key}", Body=right)
    weir.run("check")
    assert generation(weir, 2) == generation(weir, 1)


def test_a_replay_names_a_missing_object_and_where_it_could_start(weir, configure, s3, bucket):
    configure()
    for day in (1, 2, 3):
        shop.ingest(weir, day)
    key = keys(s3, bucket, "raw/feed=")[1]
    s3.delete_object(Bucket=bucket, Key=key)
    refused = weir.run("replay", "sales", "--from", "start", status=1).stderr
    assert key in refused
    assert "--from orders-2026-01-03.jsonl" in refused
    assert weir.products()["sales"]["generation"] == 1


def test_what_expired_before_there_was_an_archive_is_named(weir, configure):
    configure(prefix="")
    shop.ingest(weir, 1)
    configure()
    shop.ingest(weir, 2)
    refused = weir.run("replay", "sales", "--from", "2026-01-01", status=1)
    assert "retention has removed orders-2026-01-01.jsonl" in refused.stderr
    weir.run("replay", "sales", "--from", "start")
    assert list(generation(weir, 2).values()) == [lines(shop.orders(2))]


def test_a_rolled_back_repair_is_tested_again_on_the_archive(weir, configure):
    configure()
    shop.break_feed(weir)
    shop.repair(weir)
    assert not in_log(weir)
    weir.run("repair", "rollback", "1", "--reason", "wrong", status=None)
    weir.write("wrong.yaml", "steps:\n  - move: {from: category_code, to: kind}\n")
    assert not weir.json("repair", "test", "1", "wrong.yaml", status=1)["passed"]
    assert shop.repair(weir).returncode == 0
    weir.run("replay", "sales", "--from", "start")
    assert generation(weir, 2) == generation(weir, 1)


def test_a_product_that_returns_to_the_configuration_skips_nothing(weir, configure):
    configure()
    shop.ingest(weir, 1)
    configure(products="")
    push(weir, [shop.orders(day) for day in (2, 3, 4)])
    settle(weir)
    assert catalogued(weir) == 2
    configure(feed="{hold_back: {records: 0}}")
    weir.run("check")
    assert list(generation(weir, 1).values()) == [lines(shop.orders(day)) for day in (1, 2, 3, 4)]


def test_another_installations_archive_is_never_overwritten(weir, configure, s3, bucket):
    configure()
    shop.ingest(weir, 1)
    before = objects(s3, bucket)
    shutil.rmtree(weir.folder / ".weir")
    assert "a prefix of its own" in shop.ingest(weir, 1, count=5).stderr
    assert objects(s3, bucket) == before
    assert in_log(weir)


def test_a_moved_archive_has_to_be_copied_and_a_newer_one_is_refused(weir, configure, s3, bucket):
    configure()
    shop.ingest(weir, 1)
    configure(prefix="moved")
    assert "copy all of it here" in shop.ingest(weir, 2).stderr
    for key, body in objects(s3, bucket, "raw/").items():
        s3.put_object(Bucket=bucket, Key=f"moved/{key}", Body=body)
    weir.run("replay", "sales", "--from", "start")
    assert generation(weir, 2) == generation(weir, 1)

    s3.put_object(Bucket=bucket, Key="moved/_weir-archive.json", Body=json.dumps({"version": 2}))
    assert "upgrade Weir" in shop.ingest(weir, 3).stderr


@pytest.mark.parametrize("retention", ["", KEEP_NOTHING])
def test_erasure_reaches_the_archive(weir, configure, s3, bucket, retention):
    def with_person(day):
        return [record | {"email": f"u{record['id'] % 1000}@example.com"} for record in shop.orders(day)]

    configure(retention)
    weir.run("ingest", "orders", weir.write("first.jsonl", with_person(1)))
    push(weir, [with_person(2), with_person(3)[10:], with_person(4)])
    settle(weir) if retention else weir.run("check")

    receipt = weir.json("erase", "orders", "--where", "email = 'u7@example.com'")
    assert receipt["records"] == 3
    stored = [
        gzip.decompress(body) if key.endswith(".gz") else body for key, body in objects(s3, bucket).items()
    ]
    assert sum(body.count(b"u7@") for body in stored) == 0
    assert sum(body.count(b"u8@") for body in stored) == 3

    configure()
    settle(weir)
    weir.run("replay", "sales", "--from", "start")
    first = b"".join(generation(weir, 1).values()).splitlines()
    assert b"".join(generation(weir, 2).values()).splitlines() == [
        line for line in first if b"u7@" not in line
    ]


@pytest.mark.parametrize("retention", ["", KEEP_NOTHING])
@pytest.mark.parametrize("failing", ["PUT", "DELETE"])
def test_an_erasure_that_the_archive_interrupts_is_finished_by_the_next(
    weir, configure, relay, s3, bucket, failing, retention
):
    configure(retention)
    shop.ingest(weir, 1)
    relay.answer = lambda exchange: (
        refusal(403, "AccessDenied") if exchange.method == failing else exchange.forward()
    )
    assert "AccessDenied" in weir.run("erase", "orders", "--where", "id = 1007", status=2).stderr
    relay.heal()
    weir.run("erase", "orders", "--where", "id = 1007")
    left = lines(record for record in shop.orders(1) if record["id"] != 1007)
    assert list(objects(s3, bucket, "raw/feed=").values()) == [left]
    configure()
    settle(weir)
    weir.run("replay", "sales", "--from", "start")
    assert list(generation(weir, 2).values()) == [left]
