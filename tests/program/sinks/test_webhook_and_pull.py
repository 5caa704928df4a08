import json

from peers import Receiver
from shop import break_feed, ingest, orders, repair


def configure(weir, sink, more=""):
    weir.write(
        "weir.yaml",
        f"""
        feeds: {{orders: {{}}}}
        products:
          remote: {{inputs: {{orders: [category, amount]}}, sink: {sink}}}
          local: {{inputs: {{orders: [amount]}}, sink: {{directory: out/local}}}}
        {more}
        """,
    )


def test_a_failing_webhook_delays_only_its_product_and_retries_under_the_same_ids(weir):
    with Receiver() as receiver:
        configure(
            weir,
            f"{{webhook: '{receiver.url}/rows', max_records: 20}}",
            f"alerts: [webhook: '{receiver.url}/alerts']",
        )
        receiver.answer = lambda path: 500 if path == "/rows" and receiver.accepted("/rows") else 200
        ingest(weir, 1, status=None)
        ingest(weir, 2, status=None)
        assert weir.delivered("local", "orders") == orders(1) + orders(2)
        assert weir.products()["remote"]["backlog"] == 60

        receiver.answer = lambda path: 200
        weir.run("check", status=None)
        bodies = {}
        for request in receiver.requests:
            if request.path == "/rows":
                assert bodies.setdefault(request.headers["Idempotency-Key"], request.body) == request.body
        assert [json.loads(line) for body in bodies.values() for line in body.splitlines()] == orders(
            1
        ) + orders(2)
        assert [body.count(b"\n") for body in bodies.values()] == [20, 10, 20, 10]
        assert weir.products()["remote"]["backlog"] == 0
        assert [alert["event"] for alert in receiver.bodies("/alerts")] == ["sink_failed", "resolved"]


def records_of(page):
    return [record for batch in page["batches"] for record in batch["records"]]


def test_pulled_records_come_again_until_acknowledged_and_stop_at_a_hold(weir):
    configure(weir, "{pull: true}")
    break_feed(weir)
    first = weir.json("pull", "remote", "--limit", 20)
    assert weir.json("pull", "remote", "--limit", 20) == first

    taken = []
    while (page := weir.json("pull", "remote", "--limit", 20))["ack"]:
        taken += records_of(page)
        assert weir.json("ack", "remote", page["ack"])["records"] == page["records"]
        assert weir.json("ack", "remote", page["ack"])["records"] == 0
    assert (page["gate"], taken) == ("held", orders(1) + orders(2) + orders(3))

    repair(weir)
    page = weir.json("pull", "remote")
    assert records_of(page) == orders(4)
    weir.run("ack", "remote", page["ack"])
    assert weir.json("incident", "show", "1")["state"] == "resolved"


def test_a_bad_or_overtaken_acknowledgement_moves_nothing(weir):
    configure(weir, "{pull: true}")
    ingest(weir, 1)
    token = weir.json("pull", "remote", "--limit", 10)["ack"]
    weir.run("ack", "remote", "nonsense", status=2)
    weir.run("ack", "remote", token.replace(".10.", ".30."), status=1)
    weir.run("replay", "remote", "--from", "start")
    weir.run("ack", "remote", token, status=1)
    assert records_of(weir.json("pull", "remote")) == orders(1)
    assert "pull: true" in weir.run("pull", "local", status=2).stderr
