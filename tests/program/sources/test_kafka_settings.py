"""What is said about a Kafka source without a broker. tests/cluster has the rest."""

import pytest
from peers import free_port

TOP = "kafka: {brokers: '127.0.0.1:9'}\n"


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ("feeds: {a: {source: {kafka: t}}}", "add `kafka: {brokers: HOST:9092}`"),
        (TOP + "feeds: {a: {log: kafka}}", "source: {kafka: TOPIC}"),
        (TOP + "feeds: {a: {source: {kafka: t, strat: now}}}", "start"),
        (TOP + "feeds: {a: {source: {kafka: a/b}}}", "a topic's name"),
        (TOP + "feeds: {a: {source: {kafka: t}, read: {format: csv}}}", "one JSON object"),
        (TOP + "feeds: {a: {source: {kafka: t}, read: {wrapper: data}}}", "this is for files"),
        ("kafka: {brokers: h, properties: {isolation.level: read_uncommitted}}", "Weir sets this itself"),
    ],
)
def test_a_mistake_is_named_with_its_line(weir, config, advice):
    weir.write("weir.yaml", config)
    message = weir.run("status", status=2).stderr
    assert advice in message and f"weir.yaml:{len(config.splitlines())}" in message


def test_a_broker_that_is_down_is_a_warning(weir):
    brokers = f"127.0.0.1:{free_port()}"
    weir.write("weir.yaml", f"feeds: {{a: {{source: {{kafka: t, brokers: '{brokers}', timeout: 1s}}}}}}")
    [finding] = weir.json("check")["findings"]
    assert finding["kind"] == "source_failed" and brokers in finding["message"]
    assert brokers in weir.run("ingest", "a", weir.write("a.jsonl", [{"id": 1}]), status=2).stderr
