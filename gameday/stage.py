"""A server with its producers, products and pager, and the steps of the runbook."""

import contextlib
import random
from pathlib import Path

from . import checker, shop
from .consumers import Consumer, Directory, Pager, Puller, Receiver, Webhook
from .load import Load, lines
from .waiting import Repeater, Unmet, expect, until
from .weir import Json, Weir


class Stage:
    def __init__(self, program: Path, folder: Path, seed: int, rate: float = 15, records: int = 12) -> None:
        folder.mkdir(parents=True)
        self.folder, self.seed = folder, seed
        self.chance = random.Random(f"{seed} {folder.name}")
        self.weir = Weir(program, folder)
        self.load = Load(self.weir, seed, rate, records)
        self.receiver = Receiver()
        self.pager = Pager(self.receiver)
        self.webhook = Webhook(self.receiver, "recommendations")
        self.puller = Puller(self.weir, "fulfilment")
        self.consumers: dict[str, Consumer] = {
            "category_sales": Directory(folder / "out/category_sales"),
            "recommendations": self.webhook,
            "revenue": Directory(folder / "out/revenue"),
            "fulfilment": self.puller,
        }
        self.config: Json = {
            "feeds": {feed: {} for feed in shop.FEEDS},
            "products": {
                name: {"inputs": dict(shop.USES[name]), "sink": consumer.sink}
                for name, consumer in self.consumers.items()
            },
            "alerts": [{"webhook": self.pager.url}],
        }
        self.cleanup = contextlib.ExitStack()
        self.notes: list[str] = []
        self._pulling: Repeater | None = None

    def open(self) -> None:
        """Learns some history, and starts the server and the load."""
        self.weir.configure(self.config)
        for feed, make in shop.FEEDS.items():
            history = self.folder / "history" / feed
            history.mkdir(parents=True)
            for part in range(6):
                names = (f"{feed[0]}-{9_000_000 + part * 50 + n // 10:07}-{n % 10:03}" for n in range(500))
                records = [make(name, self.chance) for name in names]
                (history / f"part-{part}.jsonl").write_bytes(lines(records))
            self.weir.run("learn", feed, history)
        self.weir.token = self.weir.json("token", "create", "shop", "--role", "ingest,approve")["token"]
        self.weir.start()
        self.load.start()
        self._pulling = self.puller.start(5 / self.load.rate)
        self.flow()

    def close(self) -> None:
        """Leaves nothing running, whatever has happened."""
        self.weir.kill()
        with contextlib.suppress(Unmet):
            self.load.stop()
        if self._pulling:
            self._pulling.stopping.set()
        self.receiver.shutdown()
        self.receiver.server_close()
        self.cleanup.close()

    def note(self, text: str) -> None:
        """Keeps evidence that a fault happened, for the report."""
        self.notes.append(text)

    def flow(self) -> None:
        """Lets a few more pushes land, so that each seed strikes at another place."""
        self.load.flow(self.chance.randint(3, 9))

    def await_delivery(self, *products: str) -> None:
        """Waits until these products have a push of orders that is acknowledged from now on."""
        self.load.flow(1)
        mark = max(r.sequence or 0 for r in list(self.load.requests) if r.feed == "orders")

        def arrived() -> bool:
            states = self.weir.products()
            return all(states[name]["checkpoints"].get("orders", 0) >= mark for name in products)

        until(f"{' and '.join(products)} to get batch {mark}", arrived)

    def alert(self, *events: str, saying: str = "", after: int = 0) -> Json:
        """Waits for such an alert, among those that follow the first `after` of any kind."""

        def look() -> Json | None:
            fitting = (
                alert for alert in self.pager.alerts()[after:] if not events or alert["event"] in events
            )
            return next((alert for alert in fitting if saying in alert["title"] + alert["text"]), None)

        return until(f"an alert {'/'.join(events)} that says {saying!r}", look)

    def break_feed(self, change: shop.Change, intended: bool = False, held: list[str] | None = None) -> str:
        """Makes the change, and returns its incident once the right products are held and someone is told."""
        before = len(self.pager.alerts())
        self.load.change(change, intended)
        incident = str(self.alert("opened", "reopened", saying=change.field, after=before)["incident"])
        self.expect_held(change.readers() if held is None else held)
        return incident

    def expect_held(self, products: list[str]) -> None:
        held = self.weir.held()
        expect(held == sorted(products), f"the held products to be {sorted(products)}", held)

    def expect_state(self, incident: str, *states: str) -> None:
        state = self.weir.incident(incident)["state"]
        expect(state in states, f"incident {incident} to be {' or '.join(states)}", state)

    def await_state(self, incident: str, state: str) -> None:
        until(f"incident {incident} to be {state}", lambda: self.weir.incident(incident)["state"] == state)

    def shadow(self, incident: str, repair: str | None = None) -> Json:
        """Proves the repair, or with none the draft."""
        file = self.folder / "repair.yaml"
        file.write_text(repair or self.weir.json("repair", "draft", incident)["text"])
        return self.weir.json("repair", "test", incident, file)

    def approve(self, passed: Json, *options: str) -> Json:
        promise = ("--sha256", passed["sha256"], "--budget", passed["backlog"])
        return self.weir.json("approve", passed["incident"], *promise, *options)

    def repair(self, incident: str) -> None:
        self.approve(self.shadow(incident))
        self.await_state(incident, "resolved")
        self.expect_held([])

    def drain(self) -> None:
        """Stops the load, and waits until Weir says that it owes nothing. The checker tests that claim."""
        self.load.stop()

        def idle() -> bool:
            status = self.weir.call("/v1/status")
            waiting = any(
                not feed["last_batch"]["inspected"] for feed in status["feeds"] if feed["last_batch"]
            )
            return not waiting and not any(product["backlog"] for product in status["products"])

        until("every backlog to drain", idle)

    def verdict(self) -> checker.Verdict:
        """Stops the server, so that what the products have is final."""
        self.weir.stop()
        if self._pulling:
            self._pulling.stop()
        return self.check()

    def check(self) -> checker.Verdict:
        products = [checker.Product(n, shop.USES[n], c.records()) for n, c in self.consumers.items()]
        return checker.check(list(self.load.requests), products)
