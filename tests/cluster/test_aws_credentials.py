"""Amazon's standard chain of credentials. Every service that it asks is a stand-in on loopback."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
import shop
from buckets import keys
from peers import Receiver, eventually
from serving import Server


@pytest.fixture
def signers(weir, relay, bucket):
    """The access key and the session token of each request so far."""
    seen = []

    def note(exchange):
        key = re.search("Credential=([^/]+)/", exchange.headers["authorization"])[1]
        seen.append((key, exchange.headers.get("x-amz-security-token")))
        return exchange.forward()

    relay.answer = note
    product = {"inputs": {"orders": "*"}, "sink": {"s3": f"s3://{bucket}", "endpoint": relay.endpoint}}
    weir.write("weir.yaml", json.dumps({"feeds": {"orders": {}}, "products": {"sales": product}}))
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
        weir.env.pop(name, None)
    return seen


def session(name, seconds=3600):
    ends = (datetime.now(UTC) + timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {
        "Version": 1,
        "Code": "Success",
        "AccessKeyId": name,
        "SecretAccessKey": "s",
        "Expiration": ends,
    } | dict.fromkeys(["Token", "SessionToken"], f"of-{name}")


def test_a_profile_gives_the_keys(weir, signers):
    profiles = "[default]\naws_access_key_id=WRONG\naws_secret_access_key=s\n"
    profiles += "[etl]\naws_access_key_id=ETL\naws_secret_access_key=s\n"
    weir.env |= {"AWS_SHARED_CREDENTIALS_FILE": weir.write("credentials", profiles), "AWS_PROFILE": "etl"}
    assert shop.ingest(weir, 1).stderr == ""
    assert set(signers) == {("ETL", None)}


def test_a_profile_may_name_a_program(weir, signers):
    weir.write("session.json", json.dumps(session("RUN")))
    weir.env["AWS_CONFIG_FILE"] = weir.write("config", "[default]\ncredential_process = cat session.json\n")
    shop.ingest(weir, 1)
    assert set(signers) == {("RUN", "of-RUN")}


def test_a_containers_role_is_renewed_without_a_restart(weir, signers, s3, bucket):
    with Receiver() as agent:
        agent.answer = lambda _: (200, {}, json.dumps(session("FIRST", seconds=1)).encode())
        weir.env["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = agent.url + "/credentials"
        with Server(weir):
            shop.ingest(weir, 1)
            assert set(signers) == {("FIRST", "of-FIRST")}
            agent.answer = lambda _: (200, {}, json.dumps(session("SECOND")).encode())
            shop.ingest(weir, 2)
            eventually(lambda: len(keys(s3, bucket)) == 2)
    assert signers[-1] == ("SECOND", "of-SECOND")
