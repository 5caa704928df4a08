"""TLS and SASL against the broker's listeners for them."""

import json

import pytest
import shop
from reference import order


@pytest.fixture
def topic(kafka):
    topic = kafka.topic()
    kafka.send(topic, map(order, range(100)))
    return topic


def scan(weir, brokers, topic, access, status=0):
    access = json.dumps(access if status == 0 else access | {"timeout": "5s"})
    return weir.run("scan", f"kafka://{brokers}/{topic}", "--kafka", access, status=status)


def with_password(server, mechanism="PLAIN"):
    sasl = {"mechanism": mechanism, "username": server.USER, "password": "${PASSWORD}"}
    return {"tls": {"ca_file": str(server.ca_file)}, "sasl": sasl}


def test_tls_needs_the_brokers_authority_and_name(weir, kafka, topic):
    server = kafka.server
    trusting = {"tls": {"ca_file": str(server.ca_file)}}
    assert "Read 100 records" in scan(weir, server.tls_brokers, topic, trusting).stdout
    assert "ca_file" in scan(weir, server.tls_brokers, topic, {"tls": True}, status=2).stderr
    other_name = server.tls_brokers.replace("127.0.0.1", "localhost")
    only_ipv4 = {"properties": {"broker.address.family": "v4"}}
    assert "certificate" in scan(weir, other_name, topic, trusting | only_ipv4, status=2).stderr
    assert "`tls:` and `sasl:` suit this port" in scan(weir, server.tls_brokers, topic, {}, status=2).stderr


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256"])
def test_sasl_takes_the_right_password_and_never_shows_a_wrong_one(weir, kafka, topic, mechanism):
    server = kafka.server
    weir.env["PASSWORD"] = server.PASSWORD
    assert (
        "Read 100 records" in scan(weir, server.sasl_brokers, topic, with_password(server, mechanism)).stdout
    )
    weir.env["PASSWORD"] = "wrong-s3cret"
    refused = scan(weir, server.sasl_brokers, topic, with_password(server, mechanism), status=2)
    assert "Check `sasl:`" in refused.stderr
    assert "s3cret" not in refused.stdout + refused.stderr


def test_a_feed_is_read_over_sasl_and_no_password_is_stored(weir, kafka, topic):
    server = kafka.server
    access = {"brokers": server.sasl_brokers, "prefix": kafka.prefix} | with_password(server, "SCRAM-SHA-256")
    weir.env["PASSWORD"] = server.PASSWORD
    weir.write(
        "weir.yaml",
        f"""
        kafka: {json.dumps(access)}
        feeds: {{orders: {{source: {{kafka: {topic}}}, log: kafka, hold_back: {{records: 0}}}}}}
        products: {{copy: {{inputs: {{orders: "*"}}, sink: {{directory: out/copy, format: jsonl}}}}}}
        """,
    )
    weir.run("check")
    assert weir.delivered("copy", "orders") == [order(n) for n in range(100)]
    assert weir.json("scan", f"kafka://{server.sasl_brokers}/{topic}", "-c", "weir.yaml")["records"] == 100
    for path in weir.folder.rglob("*"):
        assert not path.is_file() or server.PASSWORD.encode() not in path.read_bytes(), path


@pytest.mark.parametrize("owner", ["installation", "sink"])
def test_a_sink_logs_in_and_its_records_wait_while_the_password_is_wrong(weir, kafka, owner):
    topic = kafka.topic()
    access = {"brokers": kafka.server.sasl_brokers, "timeout": "5s"} | with_password(kafka.server)
    top = {"prefix": kafka.prefix} | (access if owner == "installation" else {"brokers": kafka.brokers})
    sink = {"kafka": topic} | (access if owner == "sink" else {})
    weir.write(
        "weir.yaml",
        f"""
        kafka: {json.dumps(top)}
        feeds: {{orders: {{}}}}
        products: {{sales: {{inputs: {{orders: [category]}}, sink: {json.dumps(sink)}}}}}
        """,
    )
    weir.env["PASSWORD"] = "wrong-s3cret"
    refused = shop.ingest(weir, 1)
    assert "Check `sasl:`" in refused.stderr
    assert "s3cret" not in refused.stdout + refused.stderr
    assert kafka.records(topic) == []

    weir.env["PASSWORD"] = kafka.server.PASSWORD
    shop.ingest(weir, 2)
    assert kafka.records(topic) == shop.orders(1) + shop.orders(2)
