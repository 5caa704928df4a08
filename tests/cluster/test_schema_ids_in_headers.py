"""Messages whose schema is named in a header, written and read by Confluent's own client."""

import contextlib

from formats.stand_in import Registry
from topic_feed import TopicFeed

PEER = ("../program/formats/peers.py", "record")


def order(category):
    fields = [{"name": category, "type": "string"}, {"name": "amount", "type": "long"}]
    return {"type": "record", "name": "Order", "fields": fields}


def orders(category, numbers):
    return [{category: ["books", "toys", "garden"][n % 3], "amount": 20 + n % 70} for n in numbers]


def test_they_are_scanned_held_repaired_and_read_again(weir, kafka, peer):
    with contextlib.closing(Registry()) as registry:
        feed = TopicFeed(weir, kafka, read={"format": "confluent"})
        out = kafka.topic()
        feed.config["registry"] = registry.url
        feed.config["products"]["categories"]["sink"] = {"kafka": out}
        feed.save()

        def send(category, numbers):
            for value, headers in peer(
                "write_with_headers", registry.url, feed.topic, order(category), orders(category, numbers)
            ):
                pairs = [(name, bytes.fromhex(text)) for name, text in headers.items()]
                kafka.plain_producer.send(feed.topic, bytes.fromhex(value), headers=pairs)
            kafka.plain_producer.flush()

        send("category_code", range(300))
        scan = weir.json("scan", f"kafka://{kafka.brokers}/{feed.topic}", "--registry", registry.url)
        assert (scan["records"], scan["findings"]) == (300, [])
        assert feed.check() == []
        assert [message.value for message in kafka.read(out)] == [
            message.value for message in kafka.read(feed.topic)
        ]
        send("kind", range(300, 400))
        feed.check()
        assert weir.held() == ["categories"]
        assert feed.repair(text="steps:\n  - move: {from: kind, to: category_code}\n")["state"] == "resolved"
        messages = [
            [one.value.hex(), {name: text.hex() for name, text in one.headers}] for one in kafka.read(out)
        ]
        assert peer("read_with_headers", registry.url, out, messages) == orders("category_code", range(400))
