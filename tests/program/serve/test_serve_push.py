import contextlib
import gzip
import json

import pytest
import served_shop as shop
import zstandard
from peers import eventually
from serving import Server, lines

RECORDS = "/v1/feeds/orders/records"
ONE_PRODUCT = """
    feeds: {orders: {hold_back: {records: 0}}}
    products: {all: {inputs: {orders: [id]}, sink: {directory: out/all, format: jsonl}, mode: observe}}
"""


@pytest.fixture
def server(weir):
    weir.write("weir.yaml", ONE_PRODUCT + "    server: {limits: {body: 100KB, buffered: 150KB}}")
    with Server(weir) as running:
        yield running


def delivered_ids(weir, count):
    eventually(lambda: len(shop.ids(weir, "all")) >= count)
    return shop.ids(weir, "all")


def test_every_format_and_encoding_lands(weir, server):
    bodies = [
        (b'{"id": "a"}\n{"id": "b"}\n', {"Content-Type": "application/x-ndjson"}),
        (b'[{"id": "c"}]', {"Content-Type": "application/json; charset=utf-8"}),
        (b'{"id": "d"}', {"Content-Type": "application/json"}),
        (b'{"id": "e"}\n{"id": "f"}', {"Content-Type": "application/json"}),
        (b'{"id": "g"}', {"Content-Type": "application/x-www-form-urlencoded"}),
        (gzip.compress(b'{"id": "h"}'), {"Content-Encoding": "gzip"}),
        (zstandard.compress(b'{"id": "i"}'), {"Content-Encoding": "zstd"}),
        (gzip.compress(b'{"id": "j"}'), {}),
        (iter([b'{"id"', b': "k"}']), {}),
        (b"id,note\nl,x\n", {"Content-Type": "text/csv"}),
    ]
    for body, headers in bodies:
        server.call("POST", RECORDS, body, headers=headers)
    assert delivered_ids(weir, 12) == list("abcdefghijkl")


def test_a_key_lands_once_also_after_a_kill_and_never_hides_other_bytes(weir, server):
    first = server.push("orders", [{"id": "a"}], key="k")
    server.kill()
    server.start()
    assert server.push("orders", [{"id": "a"}], key="k") == first | {"repeated": True}
    other = server.request("POST", RECORDS, lines([{"id": "b"}]), headers={"Idempotency-Key": "k"})
    assert (other.status, "did not land" in other.message) == (409, True)
    server.push("orders", [{"id": "z"}])
    assert delivered_ids(weir, 2) == ["a", "z"]


def test_bad_requests_are_refused_with_a_reason_and_land_nothing(weir, server):
    bomb = gzip.compress(b" " * 50_000_000)
    deep = b'{"a":' * 5000 + b"1" + b"}" * 5000
    for body, headers, status, reason in [
        (b"x" * 2_000_000, {}, 413, "server.limits.body"),
        (iter([b"x" * 60_000] * 2), {}, 413, "larger than 100,000 bytes"),
        (bomb, {"Content-Encoding": "gzip"}, 413, "once decompressed"),
        (bomb, {}, 413, "once decompressed"),
        (zstandard.compress(b" " * 50_000_000), {}, 413, "once decompressed"),
        (gzip.compress(b'{"id": "a"}')[:-6], {"Content-Encoding": "gzip"}, 400, "not valid gzip"),
        (b"{}", {"Content-Encoding": "br"}, 415, "gzip or zstd"),
        (deep, {}, 400, "levels deep"),
        (gzip.compress(deep), {}, 400, "levels deep"),
        (b"[\n" * 5000, {"Content-Type": "application/json"}, 400, "levels deep"),
        (b"", {}, 400, "no body"),
        (b"{}", {"Idempotency-Key": "k" * 300}, 400, "255"),
    ]:
        reply = server.request("POST", RECORDS, body, headers=headers)
        assert (reply.status, reason in reply.message) == (status, True), reply.message
    assert "did you mean 'orders'" in server.request("POST", "/v1/feeds/order/records", b"{}").message
    assert server.request("GET", RECORDS).headers["Allow"] == "POST"
    assert server.push("orders", [{"id": "[" * 500}])["sequence"] == 1


def start_upload(server, size, sent):
    connection = server.connect()
    connection.putrequest("POST", RECORDS)
    connection.putheader("Content-Length", size)
    connection.endheaders(b" " * sent)
    return contextlib.closing(connection)


def test_a_slow_upload_is_refused_while_others_are_served(weir):
    weir.write("weir.yaml", ONE_PRODUCT + "    server: {limits: {timeout: 1s}}")
    with Server(weir) as server, start_upload(server, 1000, 10) as slow:
        assert server.push("orders", [{"id": "a"}])["sequence"] == 1
        response = slow.getresponse()
        assert (response.status, "too slowly" in json.load(response)["error"]["message"]) == (408, True)


def test_too_much_in_memory_gets_429_until_it_is_gone(server):
    def send():
        return server.request("POST", RECORDS, lines([{"id": "x" * 90_000}]))

    def send_beside_an_upload():
        # If the server gets to the upload second, that is the one refused, so each try has its own.
        with start_upload(server, 99_000, 90_000):
            server.call("GET", "/healthz")
            return (reply := send()).status == 429 and reply

    assert eventually(send_beside_an_upload).headers["Retry-After"] == "1"
    eventually(lambda: send().status == 200)


def test_a_feed_that_cannot_be_inspected_gets_429_and_others_do_not(weir):
    shop.configure(weir, "server: {limits: {uninspected: 2}}")
    shop.learn(weir)
    shop.ingest_change(weir)
    program = "import json, sys\nfor line in sys.stdin:\n    r = json.loads(line)\n"
    program += "    r['category_code'] = r.pop('category')['code']\n    print(json.dumps(r))\n"
    weir.write("fix.yaml", shop.program_repair(weir, program))
    shadow = weir.json("repair", "test", "1", "fix.yaml")
    weir.run("approve", "1", "--sha256", shadow["sha256"], "--budget", shadow["backlog"])
    with Server(weir) as server:
        replies = [
            server.request("POST", RECORDS, lines([{"id": "makes the program fail"}])) for _ in range(3)
        ]
        assert [reply.status for reply in replies] == [200, 200, 429]
        assert replies[2].headers["Retry-After"] == "1"
        server.push("customers", [shop.customer(1)])


@pytest.mark.parametrize("headers", [{}, {"Content-Type": "application/json"}])
def test_a_lone_record_that_holds_an_array_is_not_taken_for_a_wrapper(weir, server, headers):
    sent = [{"id": "a", "events": [{"t": "click"}]}, {"id": "b", "lines": [{"n": n} for n in range(40)]}]
    for record in sent:
        server.call("POST", RECORDS, lines([record]), headers=headers)
    server.call("POST", RECORDS, lines([{"runid": 7, "data": [{"id": "c"}]}]), headers=headers)
    assert delivered_ids(weir, 3) == ["a", "b", "c"]


@pytest.mark.parametrize("body", [b"Internal Server Error", b"id=7&amount=12.5", b': "a", "amount": 3}\n'])
def test_a_lone_line_that_is_not_json_is_reported(weir, server, body):
    server.push("orders", [{"id": "a"}])
    server.call("POST", RECORDS, body)
    [kept] = eventually(lambda: weir.json("aside", "orders")["records"])
    assert kept["raw"] == body.decode()
    assert "unreadable" in [finding["kind"] for finding in weir.json("findings")["findings"]]
