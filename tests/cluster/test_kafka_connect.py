"""A real Kafka Connect connector as an outside gate."""

from clients import unique
from connector import Connector
from peers import Receiver, eventually
from reference import moved
from serving import Server
from watching import Watched


class FileSink(Connector):
    """Kafka's own connector, which copies a topic into a file."""

    def __init__(self, connect, watched):
        self.file = watched.weir.folder / "copied.jsonl"
        settings = {"connector.class": "FileStreamSink", "topics": watched.topic, "file": str(self.file)}
        super().__init__(connect, unique("sales sink"), settings)
        eventually(lambda: self.copied() == watched.sent)
        gate = {"url": connect.url, "connector": self.name, "every": "1s", "timeout": "60s"}
        watched.products["sales"]["gates"] = [{"kafka_connect": gate}]
        watched.save()
        watched.check()

    def copied(self):
        return len(self.file.read_text().splitlines()) if self.file.exists() else 0


def gate_of(weir):
    (gate,) = weir.json("outside")["gates"]
    return gate


def test_a_connector_is_paused_seen_to_be_paused_and_resumed(weir, kafka, connect):
    with Receiver() as hook:
        watched = Watched(weir, kafka, alerts=[{"webhook": hook.url + "/hook"}])
        sink = FileSink(connect, watched)
        with Server(weir):
            assert weir.json("groups")["topics"][0]["groups"][0]["products"] == ["sales"]
            watched.send(40, moved)
            eventually(lambda: gate_of(weir)["observed"] == "paused")
            assert sink.states() == ["PAUSED", "PAUSED"]
            assert gate_of(weir)["paused_by_weir"]

            copied = sink.copied()
            watched.send(60, moved)
            eventually(lambda: weir.products()["revenue"]["inputs"][0]["delivered"] == 400)
            readings = set()
            eventually(lambda: readings.add(gate_of(weir)["observed_at"]) or len(readings) > 3)
            assert sink.copied() == copied

            weir.run("accept", "1", "--reason", "the file's readers know the new field")
            eventually(lambda: sink.copied() == 400)
            eventually(lambda: gate_of(weir)["settled"] and gate_of(weir)["observed"] == "running")
        assert not [alert for alert in hook.bodies("/hook") if alert["event"] == "warning"]
    types = [event["type"] for event in weir.json("incident", "show", "1")["audit"]]
    assert [kind for kind in types if kind.startswith("outside")] == [
        "outside_gate_paused",
        "outside_gate_resumed",
    ]


def test_a_single_command_waits_to_see_the_connector_follow(weir, kafka, connect):
    watched = Watched(weir, kafka)
    sink = FileSink(connect, watched)
    weir.run("incident", "contain", "orders", "category_code", "--reason", "a doubt")
    assert (gate_of(weir)["observed"], sink.states()) == ("paused", ["PAUSED", "PAUSED"])
    weir.run("accept", "1", "--reason", "it was nothing")
    assert (gate_of(weir)["observed"], sink.states()) == ("running", ["RUNNING", "RUNNING"])


def test_a_connector_that_a_person_stopped_stays_theirs(weir, kafka, connect):
    watched = Watched(weir, kafka)
    sink = FileSink(connect, watched)
    sink.call("PUT", "/stop")
    eventually(lambda: sink.states() == ["STOPPED"])
    weir.run("incident", "contain", "orders", "category_code", "--reason", "a doubt")
    assert (gate_of(weir)["observed"], gate_of(weir)["paused_by_weir"]) == ("paused", False)
    weir.run("accept", "1", "--reason", "it was nothing")
    weir.run("reconcile")
    assert sink.states() == ["STOPPED"]

    sink.call("DELETE", "")
    eventually(lambda: sink.states() == [])
    checks = weir.json("doctor", status=None)["checks"]
    (check,) = [check for check in checks if sink.name in check["subject"]]
    assert check["result"] == "failed"
    assert "404" in check["message"]
