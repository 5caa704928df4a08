"""A restore doubles nothing, and brings back no token or erased record unasked."""

import json
import shutil

import pytest
from serving import Server, make_token
from till import Till, sales


def lose_and_restore(weir, backup="saved", *options):
    shutil.rmtree(weir.folder / ".weir", ignore_errors=True)
    return weir.json("restore", backup, *options)


class Readers:
    """One product for each sink. The webhook's and the puller's ignore an id that they have taken."""

    def __init__(self, weir, hook):
        self.weir, self.hook, self.pulled = weir, hook, {}
        sinks = {"hooked": {"webhook": hook.url + "/"}, "pulled": {"pull": True}}
        products = {name: {"inputs": {"f": ["amount"]}, "sink": sink} for name, sink in sinks.items()}
        self.till = Till(weir, products | {"p": ["amount"]}, {"hold_back": {"records": 0}})

    def got(self):
        self.weir.run("check")
        while (page := self.weir.json("pull", "pulled"))["ack"]:
            for batch in page["batches"]:
                for position, record in enumerate(batch["records"], batch["offset"]):
                    self.pulled.setdefault((batch["id"], position), record)
            self.weir.run("ack", "pulled", page["ack"])
        bodies = {request.headers["Webhook-Id"]: request.body for request in self.hook.requests}
        hooked = [json.loads(line) for body in bodies.values() for line in body.splitlines()]
        return [self.till.got("p"), hooked, list(self.pulled.values())]


def test_a_file_that_is_sent_again_after_a_restore_arrives_once(weir, hook):
    readers = Readers(weir, hook)
    till = readers.till
    till.send()
    weir.run("backup", "saved")
    till.send()
    assert readers.got() == [sales(12) + sales(13)] * 3
    lose_and_restore(weir)
    till.day = 13
    till.send()
    till.send()
    assert readers.got() == [sales(12) + sales(13) + sales(14)] * 3
    assert not list((weir.folder / "out/p").glob(".*"))


def test_a_request_that_is_sent_again_under_its_key_arrives_once(weir, hook):
    def push(*requests):
        with Server(weir) as server:
            for key, rows in requests:
                server.push("f", rows, key)

    readers = Readers(weir, hook)
    a, b, c = sales(12), sales(13, 3), sales(14)
    push(("a", a))
    weir.run("backup", "saved")
    push(("b", b))
    assert readers.got() == [a + b] * 3
    for _ in range(2):
        lose_and_restore(weir)
        push(("a", a), ("b", b), ("c", c))
        assert readers.got() == [a + b + c] * 3
    push(("the same bytes under another key", b), (None, b), (None, b))
    assert readers.got() == [a + b + c + b * 3] * 3


def answers(weir, tokens):
    with Server(weir) as server:
        return [server.request("GET", "/v1/status", token=token).status for token in tokens]


def backed_up_with_tokens(weir):
    Till(weir, {"p": "*"}).send()
    tokens = [make_token(weir, name, "read") for name in ("stays", "leaked")]
    weir.run("backup", "saved")
    shutil.copytree(weir.folder / "saved", weir.folder / "copy")
    return tokens


@pytest.mark.parametrize("backup", ["saved", "copy"])
def test_a_restore_brings_back_no_revoked_token(weir, backup):
    tokens = backed_up_with_tokens(weir)
    weir.run("backup", "shipped")
    shutil.rmtree(weir.folder / "shipped")
    assert weir.json("token", "revoke", "leaked")["unreached_backups"] == [str(weir.folder / "shipped")]
    assert lose_and_restore(weir, backup)["revoked_tokens"] == ["leaked"]
    assert answers(weir, tokens) == [200, 401]


@pytest.mark.parametrize("place", ["copy", "saved"])
def test_a_copy_without_its_original_asks_and_keeps_no_token_unasked(weir, place):
    tokens = backed_up_with_tokens(weir)
    weir.run("token", "revoke", "leaked")
    weir.run("erase", "f", "--where", "id = 12007")
    for folder in ("saved", ".weir"):
        shutil.rmtree(weir.folder / folder)
    (weir.folder / "copy").rename(weir.folder / place)
    assert "cannot tell what was erased" in weir.run("restore", place, status=1).stderr
    assert not (weir.folder / ".weir").exists()
    assert lose_and_restore(weir, place, "--with-erased")["revoked_tokens"] == ["stays", "leaked"]
    assert answers(weir, [*tokens, None]) == [401, 401, 401]
    lose_and_restore(weir, place, "--with-erased", "--with-tokens")
    assert answers(weir, tokens) == [200, 200]


def test_a_restore_asks_before_it_brings_back_erased_records(weir):
    backed_up_with_tokens(weir)
    weir.run("erase", "f", "--where", "id = 12007")
    weir.run("backup", "after")
    shutil.rmtree(weir.folder / ".weir")
    for backup in ("saved", "copy"):
        assert "erased since: 1 record of f" in weir.run("restore", backup, status=1).stderr
    assert "Erase again: 1 record of f" in weir.run("restore", "saved", "--with-erased").stdout
    assert lose_and_restore(weir, "after")["erased_since"] == []
