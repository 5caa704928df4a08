import contextlib
import http.client
import json
import random
import threading
import time

import served_shop as shop
from peers import eventually
from serving import Server, lines, make_token


def retry(call):
    """As a client must: until there is an answer, through any number of restarts."""
    deadline = time.monotonic() + 120
    while True:
        with contextlib.suppress(OSError, http.client.HTTPException):
            return call()
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Producer(threading.Thread):
    def __init__(self, server, token, feed, first, make):
        super().__init__(daemon=True)
        self.server, self.token, self.feed, self.number, self.make = server, token, feed, first, make
        self.acknowledged = {}  # Ids by the sequence that the server gave.
        self.finish = threading.Event()
        self.finished = False

    def run(self):
        while not self.finish.wait(0.04):
            records = [self.make(self.number + n) for n in range(3)]
            reply = retry(lambda sent=records: self.server.push(self.feed, sent, sent[0]["id"], self.token))
            self.acknowledged[reply["sequence"]] = [record["id"] for record in records]
            self.number += 3
        self.finished = True


class Killer(threading.Thread):
    def __init__(self, server, seed):
        super().__init__(daemon=True)
        self.server, self.random = server, random.Random(seed)
        self.kills = 0
        self.finish = threading.Event()

    def run(self):
        # Lives grow faster than the backlog does, so that a slow machine gets through the replay too.
        while not self.finish.wait(self.random.uniform(0.02, 0.3 * 1.08**self.kills)):
            self.server.kill()
            self.server.start()
            self.kills += 1

    def wait_for(self, kills):
        enough = self.kills + kills
        eventually(lambda: self.kills >= enough)


def settle(server, token):
    """Draft, shadow and approval over HTTP. An answer may be lost, so each try starts by looking."""
    incident = server.call("GET", "/v1/incidents/1", token=token)
    if incident["state"] in ("replaying", "resolved"):
        return
    draft = server.call("GET", "/v1/incidents/1/draft", token=token)
    shadow = server.call("POST", "/v1/incidents/1/shadow", {"text": draft["text"]}, token=token)
    assert shadow["passed"], shadow["problems"]
    approval = {"sha256": shadow["sha256"], "budget": shadow["backlog"]}
    server.call("POST", "/v1/incidents/1/approve", approval, token=token)


def received(weir, product):
    """Ids across a product's inputs, in the order of the files' names."""
    files = sorted((weir.folder / "out" / product).glob("*/*.jsonl"), key=lambda path: path.name)
    return [json.loads(line) for path in files for line in path.read_text().splitlines()]


def test_the_reference_incident_with_producers_writing_and_kill_9(weir):
    shop.configure(weir)
    shop.learn(weir)
    ingest, approver = make_token(weir, "shop", "ingest"), make_token(weir, "ana", "approve")
    moved = threading.Event()
    with Server(weir) as server:
        producers = [
            Producer(server, ingest, "orders", n * 100000, lambda n: shop.order(n, moved.is_set()))
            for n in range(2)
        ]
        producers.append(Producer(server, ingest, "customers", 0, shop.customer))
        killer = Killer(server, seed=1)
        threads = [killer, *producers]
        for thread in threads:
            thread.start()

        def status():
            return retry(lambda: server.call("GET", "/v1/status", token=approver))

        try:
            killer.wait_for(3)
            eventually(lambda: all(producer.acknowledged for producer in producers))
            moved.set()
            incident = eventually(lambda: status()["incidents"])[0]
            assert (sorted(incident["held"]), sorted(incident["running"])) == (shop.HELD, shop.RUNNING)
            killer.wait_for(3)
            retry(lambda: settle(server, approver))
            killer.wait_for(3)
        finally:
            for thread in threads:
                thread.finish.set()
                thread.join()
        assert all(producer.finished for producer in producers)

        for product in shop.HELD + shop.RUNNING:
            batches = {}
            for producer in producers:
                if producer.feed == "orders" or product == "by_region":
                    batches |= producer.acknowledged
            expected = [name for sequence in sorted(batches) for name in batches[sequence]]
            eventually(
                lambda name=product, last=expected[-1]: (
                    last in [record["id"] for record in received(weir, name)]
                )
            )
            records = received(weir, product)
            assert [record["id"] for record in records] == expected, product
            if product in shop.HELD:
                assert all("category_code" in record for record in records if "amount" in record)
        eventually(lambda: [incident["state"] for incident in status()["incidents"]] == ["resolved"])
        assert server.call("GET", "/v1/incidents/1", token=approver)["approval"]["by"] == "ana"


def test_a_reload_under_load_refuses_and_loses_nothing(weir):
    shop.configure(weir)
    shop.learn(weir)
    with Server(weir) as server, contextlib.closing(server.connect()) as connection:
        reloads = threading.Thread(target=lambda: [weir.run("reload") for _ in range(5)])
        reloads.start()
        sent = 0
        while reloads.is_alive():
            connection.request("POST", "/v1/feeds/orders/records", lines([shop.order(sent)]))
            response = connection.getresponse()
            assert (response.status, json.loads(response.read())["repeated"]) == (200, False)
            sent += 1
            time.sleep(0.01)
        expected = [shop.order(n)["id"] for n in range(sent)]
        eventually(lambda: len(shop.ids(weir, "totals")) >= sent)
        assert shop.ids(weir, "totals") == expected
        assert sum(line["event"] == "reloaded" for line in server.log()) == 5
