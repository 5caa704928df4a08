"""A bucket's prefix as a feed's source and as a product's sink."""

import gzip
import itertools
import json
import subprocess
import urllib.request

import boto3
import shop
from buckets import connection, keys, objects, refusal
from harness import PROGRAM
from peers import eventually
from serving import Server, lines

AWKWARD = ["a b+c.jsonl", "100%25 &=?#.jsonl", "größe ~*'(<x>).jsonl", "deep//er/x.jsonl"]


def configure(weir, endpoint, source="", sink="{directory: out/sales}", **more):
    weir.write(
        "weir.yaml",
        f"""
        s3: {connection(endpoint, **more)}
        feeds:
          orders: {{{source and "source: " + source}}}
        products:
          sales: {{inputs: {{orders: [category]}}, sink: {sink}}}
        """,
    )


def source(bucket, more=""):
    return f"{{s3: 's3://{bucket}/in', every: 1ms{more}}}"


def landed(weir):
    return [batch["name"] for batch in reversed(weir.json("feed", "show", "orders")["batches"])]


def notices(weir):
    found = weir.json("findings")["findings"]
    return " ".join(finding["message"] for finding in found if finding["kind"] == "source_failed")


def test_objects_land_once_in_date_order_over_several_pages(weir, s3, bucket, relay):
    def in_pages_of_two(exchange):
        exchange.path += "&max-keys=2" if "list-type" in exchange.path else ""
        return exchange.forward()

    relay.answer = in_pages_of_two
    configure(weir, relay.endpoint, source(bucket, ", pattern: '*.jsonl'"))
    for day, folder in ((1, "z"), (2, "y"), (3, "x")):
        s3.put_object(Bucket=bucket, Key=f"in/{folder}/2026-01-0{day}.jsonl", Body=lines(shop.orders(day)))
    for other in ("in/x/", "in/_temporary/a.jsonl", "in/.b.jsonl", "in/notes.txt", "inbox/c.jsonl"):
        s3.put_object(Bucket=bucket, Key=other, Body=b"")
    weir.run("check")
    weir.run("check")
    assert landed(weir) == ["z-2026-01-01.jsonl", "y-2026-01-02.jsonl", "x-2026-01-03.jsonl"]
    assert weir.delivered("sales", "orders") == shop.orders(1) + shop.orders(2) + shop.orders(3)
    assert len([path for _, path in relay.seen if "list-type" not in path]) == 3


def test_awkward_keys_and_stored_compression_pass_untouched(weir, s3, s3_server, bucket):
    configure(weir, s3_server.endpoint, source(bucket), f"{{s3: 's3://{bucket}/out put+'}}")
    sent = {name: lines(shop.orders(day)) for day, name in enumerate(AWKWARD, 1)}
    for name, body in sent.items():
        s3.put_object(Bucket=bucket, Key=f"in/{name}", Body=body)
    sent["packed.jsonl.gz"] = gzip.compress(lines(shop.orders(9)))
    s3.put_object(
        Bucket=bucket, Key="in/packed.jsonl.gz", Body=sent["packed.jsonl.gz"], ContentEncoding="gzip"
    )
    weir.run("check")
    delivered = objects(s3, bucket, "out put+/orders/")
    assert {key.split("-", 2)[2]: body for key, body in delivered.items()} == {
        name.replace("/", "-"): body for name, body in sent.items()
    }


def test_an_object_waits_for_its_marker_and_later_days_wait_for_it(weir, s3, s3_server, bucket):
    configure(weir, s3_server.endpoint, source(bucket, ", marker: .done"))
    for day in (1, 2):
        s3.put_object(Bucket=bucket, Key=f"in/2026-01-0{day}.jsonl", Body=lines(shop.orders(day)))
    s3.put_object(Bucket=bucket, Key="in/2026-01-02.jsonl.done")
    weir.run("check")
    assert landed(weir) == []
    s3.put_object(Bucket=bucket, Key="in/2026-01-01.jsonl.done")
    weir.run("check")
    assert landed(weir) == ["2026-01-01.jsonl", "2026-01-02.jsonl"]


def test_a_rewritten_or_damaged_object_is_named_and_the_others_land(weir, s3, s3_server, bucket):
    configure(weir, s3_server.endpoint, source(bucket))
    s3.put_object(Bucket=bucket, Key="in/a.jsonl", Body=lines(shop.orders(1)))
    weir.run("check")
    s3.put_object(Bucket=bucket, Key="in/a.jsonl", Body=lines(shop.orders(2)))
    s3.put_object(Bucket=bucket, Key="in/b.jsonl", Body=lines(shop.orders(3)), Metadata={"sha256": "0" * 64})
    s3.put_object(Bucket=bucket, Key="in/c.jsonl", Body=lines(shop.orders(4)))
    weir.run("check")
    assert landed(weir) == ["a.jsonl", "c.jsonl"]
    assert "--replaces a.jsonl" in notices(weir)
    assert "b.jsonl does not match its SHA-256" in notices(weir)


def test_an_object_in_cold_storage_is_named_and_the_others_land(weir, s3, s3_server, bucket):
    configure(weir, s3_server.endpoint, source(bucket))
    s3.put_object(
        Bucket=bucket, Key="in/2026-01-01.jsonl", Body=lines(shop.orders(1)), StorageClass="GLACIER"
    )
    s3.put_object(Bucket=bucket, Key="in/2026-01-02.jsonl", Body=lines(shop.orders(2)))
    weir.run("check")
    assert landed(weir) == ["2026-01-02.jsonl"]
    assert "2026-01-01.jsonl is in cold storage" in notices(weir) and "keys" not in notices(weir)


def large(day):
    return lines([record | {"note": "x" * 20_000} for record in shop.orders(day, count=900)])


def test_a_large_object_goes_in_parts_through_a_server_that_keeps_failing(weir, s3, bucket, relay):
    turns = itertools.cycle(["busy", "hang up", "work"])

    def grudgingly(exchange):
        turn = next(turns)
        if turn == "busy":
            return refusal(200, "InternalError") if exchange.method == "POST" else refusal(503, "SlowDown")
        return exchange.forward() if turn == "work" else None

    relay.answer = grudgingly
    configure(weir, relay.endpoint, source(bucket), f"{{s3: 's3://{bucket}/out', format: jsonl}}")
    s3.put_object(Bucket=bucket, Key="in/big.jsonl", Body=large(1))
    weir.run("check")
    assert list(objects(s3, bucket, "out/").values()) == [large(1)]
    assert len({path for _, path in relay.seen if "partNumber" in path}) == 3


def test_an_object_replaced_while_it_is_read_lands_only_whole(weir, s3, bucket, relay):
    def replace_after_the_first_part(exchange):
        reply = exchange.forward()
        if "range" in exchange.headers:
            s3.put_object(Bucket=bucket, Key="in/big.jsonl", Body=large(2))
            relay.heal()
        return reply

    relay.answer = replace_after_the_first_part
    configure(weir, relay.endpoint, source(bucket))
    s3.put_object(Bucket=bucket, Key="in/big.jsonl", Body=large(1))
    weir.run("check")
    assert landed(weir) == []
    weir.run("check")
    assert lines(weir.delivered("sales", "orders")) == large(2)


def test_a_failed_upload_leaves_neither_object_nor_parts(weir, s3, bucket, relay):
    relay.answer = lambda exchange: (
        refusal(403, "AccessDenied") if "partNumber=2" in exchange.path else exchange.forward()
    )
    configure(weir, relay.endpoint, sink=f"{{s3: 's3://{bucket}/out'}}")
    weir.run("ingest", "orders", weir.write("big.jsonl", large(1)), status=None)
    assert "AccessDenied" in weir.products()["sales"]["sink_error"]
    assert keys(s3, bucket) == []
    assert "Uploads" not in s3.list_multipart_uploads(Bucket=bucket)


def test_a_crash_after_the_write_does_not_write_again(weir, s3, bucket, relay):
    def crash_weir_once_it_is_stored(exchange):
        reply = exchange.forward()
        if exchange.method != "PUT":
            return reply
        running.kill()
        return None

    configure(weir, relay.endpoint, sink=f"{{s3: 's3://{bucket}/out'}}")
    relay.answer = crash_weir_once_it_is_stored
    name = weir.write("orders-2026-01-01.jsonl", shop.orders(1))
    running = subprocess.Popen([PROGRAM, "ingest", "orders", name], cwd=weir.folder, env=weir.env)
    assert running.wait(120) < 0
    relay.heal()
    shop.ingest(weir, 2)
    assert list(objects(s3, bucket, "out/orders/").values()) == [lines(shop.orders(day)) for day in (1, 2)]
    assert [method for method, _ in relay.seen].count("PUT") == 2


def test_a_file_that_is_sent_again_after_a_restore_is_there_once(weir, s3, s3_server, bucket):
    configure(weir, s3_server.endpoint, sink=f"{{s3: 's3://{bucket}/out'}}")
    shop.ingest(weir, 1)
    weir.run("backup", "saved")
    shop.ingest(weir, 2)
    (weir.folder / ".weir").rename(weir.folder / "lost")
    weir.run("restore", "saved")
    for day in (2, 3):
        shop.ingest(weir, day)
    assert list(objects(s3, bucket, "out/orders/").values()) == [lines(shop.orders(day)) for day in (1, 2, 3)]


def test_a_request_that_is_sent_again_after_a_restore_is_there_once(weir, s3, s3_server, bucket):
    def push(*days):
        with Server(weir) as server:
            for day in days:
                server.push("orders", shop.orders(day), f"day-{day}")
            eventually(
                lambda: len(keys(s3, bucket)) >= max(days) and weir.products()["sales"]["backlog"] == 0
            )

    configure(weir, s3_server.endpoint, sink=f"{{s3: 's3://{bucket}/out'}}")
    push(1)
    weir.run("backup", "saved")
    push(2)
    (weir.folder / ".weir").rename(weir.folder / "lost")
    weir.run("restore", "saved")
    push(1, 2, 3)
    assert list(objects(s3, bucket, "out/orders/").values()) == [lines(shop.orders(day)) for day in (1, 2, 3)]


def test_a_held_products_bucket_gets_only_repaired_records_in_order(weir, s3, s3_server, bucket):
    configure(weir, s3_server.endpoint, sink=f"{{s3: 's3://{bucket}/out', format: csv}}")
    shop.break_feed(weir)
    assert len(keys(s3, bucket)) == 3
    assert shop.repair(weir).returncode == 0
    delivered = objects(s3, bucket, "out/orders/")
    assert [key[-14:] for key in delivered] == [f"2026-01-0{day}.csv" for day in (1, 2, 3, 4)]
    assert {body.splitlines()[0] for body in delivered.values()} == {b"id,amount,category"}


def test_doctor_names_what_is_wrong_and_writes_nothing(weir, s3, s3_server, bucket):
    configure(weir, s3_server.endpoint, source(bucket + "-typo"), f"{{s3: 's3://{bucket}/out'}}")
    checks = {check["subject"]: check for check in weir.json("doctor", status=1)["checks"]}
    assert "NoSuchBucket" in checks["source of orders"]["message"]
    assert checks["sink of sales"]["result"] == "ok"
    assert keys(s3, bucket) == []
    assert "Uploads" not in s3.list_multipart_uploads(Bucket=bucket)


def test_a_server_that_is_not_s3_takes_no_records(weir, relay):
    relay.answer = lambda _: (200, {}, b"<html>Welcome</html>")
    configure(weir, relay.endpoint, sink="{s3: 's3://some/out'}")
    shop.ingest(weir, 1, status=None)
    assert weir.products()["sales"]["backlog"] == 30
    assert "does not answer as S3 does" in weir.products()["sales"]["sink_error"]


def test_a_server_that_checks_signatures_takes_a_session_from_the_environment(weir, own_s3):
    def client(service):
        login = {"aws_access_key_id": own_s3.ACCESS_KEY, "aws_secret_access_key": own_s3.SECRET_KEY}
        return boto3.client(service, endpoint_url=own_s3.endpoint, region_name=own_s3.REGION, **login)

    def unchecked_requests(count):
        url = f"{own_s3.endpoint}/moto-api/reset-auth"
        request = urllib.request.Request(url, count, {"Content-Type": "text/plain"})
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60).close()

    allow = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]}
    role = client("iam").create_role(RoleName="weir", AssumeRolePolicyDocument="{}")["Role"]["Arn"]
    client("iam").put_role_policy(RoleName="weir", PolicyName="all", PolicyDocument=json.dumps(allow))
    session = client("sts").assume_role(RoleArn=role, RoleSessionName="test")["Credentials"]
    own_s3.create_bucket("signed")
    unchecked_requests(b"0")

    weir.write(
        "weir.yaml",
        "feeds: {orders: {}}\nproducts: {sales: {inputs: {orders: '*'}, sink: {s3: 's3://signed'}}}",
    )
    weir.env |= {
        "AWS_ENDPOINT_URL_S3": own_s3.endpoint,
        "AWS_REGION": "eu-west-1",
        "AWS_ACCESS_KEY_ID": session["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": "not-the-s3cret",
        "AWS_SESSION_TOKEN": session["SessionToken"],
    }
    refused = shop.ingest(weir, 1, status=None)
    told = refused.stdout + refused.stderr + weir.run("status").stdout + weir.run("audit").stdout
    assert "SignatureDoesNotMatch" in told
    assert "not-the-s3cret" not in told
    assert session["SessionToken"] not in told

    weir.env["AWS_SECRET_ACCESS_KEY"] = ""
    weir.run("check", status=None)
    assert "there are no keys" in weir.products()["sales"]["sink_error"]

    weir.env["AWS_SECRET_ACCESS_KEY"] = session["SecretAccessKey"]
    weir.run("check")
    unchecked_requests(b"inf")
    assert list(objects(client("s3"), "signed").values()) == [lines(shop.orders(1))]


def test_a_source_that_would_read_its_own_product_is_refused(weir, s3_server, bucket):
    configure(weir, s3_server.endpoint, source(bucket), f"{{s3: 's3://{bucket}/in/clean'}}")
    assert f"sales writes this feed to s3://{bucket}/in/clean/orders/" in weir.run("check", status=2).stderr
    configure(weir, s3_server.endpoint, source(bucket), f"{{s3: 's3://{bucket}/inside'}}")
    weir.run("check")
