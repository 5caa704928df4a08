"""The consumer groups that read a watched topic for themselves."""

import contextlib
import os
import subprocess

import pytest
from clients import unique
from harness import REPOSITORY
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType
from peers import Receiver, eventually
from reference import moved
from servers.kafka import java
from serving import Server
from watching import Watched


def by_name(report):
    return {group["name"]: group for group in report["groups"]}


def run_as_printed(command, weir, kafka):
    """With Kafka's own tool under the name that its distribution gives it."""
    tool = weir.folder / "bin/kafka-consumer-groups.sh"
    cluster = f"{REPOSITORY}/scripts/cluster --folder {kafka.server.folder.parent}"
    weir.write(tool, f'#!/bin/sh\nexec {cluster} kafka-consumer-groups "$@"\n')
    tool.chmod(0o755)
    env = os.environ | {"PATH": f"{tool.parent}:{os.environ['PATH']}"}
    subprocess.run(command, shell=True, check=True, cwd=weir.folder, env=env, timeout=300)


def test_an_incident_says_who_has_passed_the_change_and_its_commands_rewind_them(weir, kafka):
    with Receiver() as hook:
        watched = Watched(weir, kafka, alerts=[{"webhook": hook.url + "/hook"}])
        past, behind, spared = unique("sales"), unique("sales-slow"), unique("revenue")
        stranger = unique("-it's $(a) stranger")
        watched.products["sales"]["consumer_group"] = [past, behind]
        watched.products["revenue"]["consumer_group"] = spared
        watched.save()
        watched.check()
        watched.send(10)
        watched.send(40, moved)
        kafka.commit(past, watched.topic, {0: 175, 1: 156})
        kafka.commit(behind, watched.topic, {0: 155, 1: 20})
        kafka.commit(spared, watched.topic, {0: 175, 1: 175})
        kafka.commit(stranger, watched.topic, {0: 100, 1: 170})
        watched.check()
        watched.check()
        (alert,) = hook.bodies("/hook")

    report = weir.json("incident", "show", "1")["consumer_groups"]
    assert report["first_bad"] == {"0": 155, "1": 155}
    groups = by_name(report)
    assert {name: (group["passed"], group["rewind_to"]) for name, group in groups.items()} == {
        past: (True, {"0": 155, "1": 155}),
        behind: (False, {}),
        spared: (True, {}),
        stranger: (True, {"1": 155}),
    }
    assert by_name(alert["consumer_groups"]) == groups
    for shown in (weir.run("incident", "show", "1").stdout, weir.run("groups", status=1).stdout):
        assert f"{past} (sales) is 21 offsets past the change" in shown
        assert groups[past]["command"] in shown

    for name in (past, stranger):
        run_as_printed(groups[name]["command"], weir, kafka)
    assert kafka.committed(past, watched.topic) == {0: 155, 1: 155}
    assert kafka.committed(stranger, watched.topic) == {0: 100, 1: 155}
    (now,) = weir.json("groups", "--incident", "1", status=1)["topics"][0]["incidents"]
    assert [group["name"] for group in now["groups"] if group["passed"]] == [spared]


def test_under_serve_a_live_consumer_that_passes_the_change_later_updates_the_alert(weir, kafka, database):
    weir.use_postgres(database.url)
    group = unique("sales")
    with Receiver() as hook:
        watched = Watched(weir, kafka, alerts=[{"webhook": hook.url + "/hook"}])
        watched.products["sales"]["consumer_group"] = group
        watched.feed["watch"] = {"every": "1s"}
        watched.save()
        watched.check()
        with (
            Server(weir) as server,
            contextlib.closing(kafka.consumer(watched.topic, group_id=group)) as consumer,
        ):
            read = []

            def read_up_to(count):
                eventually(lambda: read.extend(sum(consumer.poll(100).values(), [])) or len(read) == count)

            def shown():
                return by_name(server.call("GET", "/v1/incidents/1")["consumer_groups"]).get(group, {})

            read_up_to(300)
            watched.send(40, moved)
            eventually(lambda: hook.bodies("/hook"))
            eventually(lambda: shown().get("members") == 1)
            assert shown()["passed"] is None
            assert "cannot tell" in shown()["message"]

            read_up_to(340)
            eventually(
                lambda: len(server.call("GET", "/v1/incidents/1")["consumer_groups"]["first_bad"]) == 2
            )
            consumer.commit()
            eventually(lambda: len(hook.bodies("/hook")) > 1)
    opened, updated = hook.bodies("/hook")
    assert (opened["event"], updated["event"]) == ("opened", "updated")
    assert by_name(updated["consumer_groups"])[group]["rewind_to"] == {"0": 150, "1": 150}


def doctor_on_groups(weir):
    checks = weir.json("doctor", status=None)["checks"]
    return next(check for check in checks if check["subject"] == "consumer groups of orders")


def test_a_group_that_no_product_declares_keeps_a_deprecated_field(weir, kafka):
    watched = Watched(weir, kafka)
    watched.feed["deprecated"] = ["customer_id"]
    watched.save()
    assert "have not been listed yet" in weir.run("status").stdout
    watched.check()
    assert "group" not in weir.run("status").stdout
    assert weir.json("deprecated")["deprecated"][0]["removable"]

    group = unique("billing")
    kafka.commit(group, watched.topic, {0: 50})
    kafka.commit(unique("elsewhere"), kafka.topic(), {0: 0})
    (topic,) = weir.json("groups", status=1)["topics"]
    assert (topic["undeclared"], topic["groups"][0]["lag"]) == ([group], 100)
    assert not weir.json("deprecated")["deprecated"][0]["removable"]
    assert doctor_on_groups(weir)["result"] == "failed"
    watched.check()
    for command in (["status"], ["deprecated"], ["impact", "orders", "customer_id"]):
        assert group in weir.run(*command).stdout
    fields = '{"name": "amount", "type": "string"}'
    record = '{"type": "record", "name": "Order", "fields": [%s]}'
    old = weir.write("old.avsc", record % (fields + ', {"name": "customer_id", "type": "long"}'))
    new = weir.write("new.avsc", record % fields)
    assert group in weir.run("compat", old, new, status=1).stdout

    watched.feed["watch"] = {"ignore_groups": ["billing-*"]}
    watched.save()
    assert weir.json("groups")["topics"][0]["groups"] == []
    del watched.feed["watch"]
    watched.products["revenue"]["consumer_group"] = group
    watched.save()
    weir.run("compat", old, new)
    assert doctor_on_groups(weir)["result"] == "ok"

    watched.products["sales"]["consumer_group"] = "misspelt"
    watched.save()
    assert "misspelt has no offsets" in doctor_on_groups(weir)["message"]


def test_groups_that_cannot_be_listed_are_never_taken_for_none(weir, own_kafka):
    server = own_kafka.server
    watched = Watched(weir, own_kafka)
    watched.feed["deprecated"] = ["customer_id"]
    sasl = {"username": server.USER, "password": server.PASSWORD}
    watched.config["kafka"] |= {
        "brokers": server.sasl_brokers,
        "tls": {"ca_file": str(server.ca_file)},
        "sasl": sasl,
    }
    watched.save()
    watched.check()
    own_kafka.commit("billing", watched.topic, {0: 50})

    def deny(operation, kind, name):
        rule = ACL(f"User:{server.USER}", "*", operation, ACLPermissionType.DENY, ResourcePattern(kind, name))
        own_kafka.admin.create_acls([rule])

    def says(words):
        eventually(lambda: words in weir.run("groups", status=None).stdout)
        assert weir.json("groups", status=2)["topics"][0]["groups"] == []
        assert not weir.json("deprecated")["deprecated"][0]["removable"]

    deny(ACLOperation.ALL, ResourceType.GROUP, "billing")
    says("may not describe billing")
    deny(ACLOperation.DESCRIBE, ResourceType.CLUSTER, "kafka-cluster")
    deny(ACLOperation.DESCRIBE, ResourceType.GROUP, "*")
    says("may describe only some groups")
    watched.send(40, moved)
    watched.check()
    assert "Other consumer groups may read" in weir.run("incident", "show", "1").stdout
    assert doctor_on_groups(weir)["result"] == "failed"

    server.kill()
    watched.config["kafka"]["timeout"] = "1s"
    watched.save()
    says("could not be listed")

    watched.feed["watch"] = {"every": "1s"}
    watched.save()
    with Server(weir) as serving:

        def problem():
            return serving.call("GET", "/v1/status")["topics"][0]["problem"]

        eventually(lambda: "could not be listed" in problem())
        server.start()
        eventually(lambda: "only some groups" in problem())


def test_a_live_group_on_the_newer_protocol_is_listed(weir, kafka):
    watched = Watched(weir, kafka)
    group = unique("newer")
    options = f"--topic {watched.topic} --group {group} --from-beginning"
    options += " --consumer-property group.protocol=consumer"
    command = java("org.apache.kafka.tools.consumer.ConsoleConsumer", "--bootstrap-server", kafka.brokers)
    with subprocess.Popen([*command, *options.split()], stdout=subprocess.DEVNULL) as consumer:
        try:
            eventually(lambda: kafka.committed(group, watched.topic) == {0: 150, 1: 150})
            (listed,) = weir.json("groups", status=1)["topics"][0]["groups"]
        finally:
            consumer.kill()
    assert (listed["name"], listed["state"], listed["lag"]) == (group, "Stable", 0)


@pytest.mark.parametrize(
    ("feed", "product", "complaint"),
    [
        ("{}", "consumer_group: g", "none of this product's inputs comes from Kafka"),
        ("{watch: {every: 1m}}", "", "this is for a feed with"),
        ("{source: {kafka: t}, watch: {retention_left: 100%}}", "", "less than 100%"),
        ("{source: {kafka: t}}", "consumer_group: []", "name the group"),
    ],
)
def test_mistakes_in_the_configuration(weir, feed, product, complaint):
    weir.write(
        "weir.yaml",
        f"""
        kafka: {{brokers: "127.0.0.1:1"}}
        feeds: {{orders: {feed}}}
        products: {{p: {{inputs: {{orders: [a]}}, {product}}}}}
        """,
    )
    assert complaint in weir.run("status", status=2).stderr
