import contextlib
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import served_shop as shop
from peers import Receiver, eventually
from serving import Server


def test_commands_work_through_the_server_under_the_callers_name(weir):
    shop.configure(weir)
    with Server(weir) as server:
        shop.learn(weir)
        assert "save it to a file" in weir.run("learn", "orders", "-", status=2).stderr
        assert "owns" in weir.run("serve", "--listen", "127.0.0.1:0", status=2).stderr
        shop.ingest_change(weir)
        weir.run("gate", "margins", status=1)
        weir.env["WEIR_USER"] = "Zoë"
        weir.run("accept", "1", "--reason", "expected")
        assert len(shop.ids(weir, "margins")) == 3
    accepted = [line for line in server.log() if line["event"] == "accepted"]
    assert [(line["actor"], line["incident"], line["level"]) for line in accepted] == [("Zoë", "1", "info")]
    assert [line["event"] for line in server.log()][-1] == "stopped"
    assert not [*(weir.folder / ".weir").glob("*.sock"), *(weir.folder / ".weir").glob("tmp/upload*")]


def test_a_reload_adds_a_product_and_a_bad_one_changes_nothing(weir):
    shop.configure(weir)
    assert "no `weir serve`" in weir.run("reload", status=2).stderr
    with Server(weir) as server:
        server.push("orders", [shop.order(1)])
        shop.configure(weir, "  late: {inputs: {orders: [id]}, sink: {directory: out/late}}")
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: shop.ids(weir, "late"))

        for mistake, reason in [("  broken: {input: {}}", "weir.yaml:13"), ("state: elsewhere", "restart")]:
            shop.configure(weir, mistake)
            server.process.send_signal(signal.SIGHUP)
            eventually(
                lambda text=reason: any(
                    text in line["message"] for line in server.log() if line["event"] == "reload_failed"
                )
            )
        server.push("orders", [shop.order(2)])
        eventually(lambda: len(shop.ids(weir, "late")) == 2)


def test_a_sink_that_hangs_delays_only_its_own_product(weir):
    entered, released = threading.Event(), threading.Event()

    def hang(_):
        entered.set()
        released.wait(120)
        return 200

    with Receiver() as receiver:
        receiver.answer, url = hang, receiver.url
        shop.configure(weir, f"  hooked: {{inputs: {{orders: [id]}}, sink: {{webhook: '{url}'}}}}")
        shop.learn(weir)
        with Server(weir) as server:
            server.push("orders", [shop.order(1)])
            assert entered.wait(60)
            server.push("orders", [shop.order(2)])
            weir.run("ingest", "orders", weir.write("more.jsonl", [shop.order(3)]))
            eventually(lambda: len(shop.ids(weir, "totals")) == 3)
            hooked = weir.products()["hooked"]
            assert (hooked["backlog"], hooked["sink_error"]) == (3, None)
            released.set()
            eventually(lambda: weir.products()["hooked"]["backlog"] == 0)


WAITING_PROGRAM = """
import json, pathlib, sys, time
pathlib.Path({entered!r}).touch()
while not pathlib.Path({released!r}).exists():
    time.sleep(0.05)
for line in sys.stdin:
    record = json.loads(line)
    record["category_code"] = record.pop("category")["code"]
    print(json.dumps(record))
"""


@contextlib.contextmanager
def shadow_under_way(weir, status):
    """Keeps `repair test` in the middle of its run until the block ends."""
    entered, released = weir.folder / "entered", weir.folder / "released"
    program = WAITING_PROGRAM.format(entered=str(entered), released=str(released))
    weir.write("fix.yaml", shop.program_repair(weir, program))
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(weir.run, "repair", "test", "1", "fix.yaml", status=status)
        try:
            eventually(entered.exists)
            yield
        finally:
            released.touch()
        run.result()


def test_products_keep_running_during_a_shadow_run(weir):
    shop.configure(weir)
    shop.learn(weir)
    shop.ingest_change(weir)
    with Server(weir) as server:
        with shadow_under_way(weir, status=0):
            server.push("orders", [shop.order(3, moved=True)])
            eventually(lambda: len(shop.ids(weir, "totals")) == 4)
        assert weir.json("incident", "show", "1")["state"] == "awaiting_approval"
        assert shop.ids(weir, "margins") == []


def test_a_shadow_run_does_not_reopen_what_was_settled_meanwhile(weir):
    shop.configure(weir)
    shop.learn(weir)
    shop.ingest_change(weir)
    with Server(weir):
        with shadow_under_way(weir, status=1):
            weir.run("accept", "1", "--reason", "readers have been changed")
        assert weir.json("incident", "show", "1")["state"] == "resolved"
