"""Workers with a folder each, and what they say of their products."""

import contextlib

from harness import Weir
from serving import Server


class Workers:
    """Leaving a `with` block stops those that still run."""

    def __init__(self, folder, count):
        self.weirs = [Weir(folder / f"worker-{number}") for number in range(count)]
        self.weir = self.weirs[0]
        self.servers = [Server(weir) for weir in self.weirs]

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        with contextlib.ExitStack() as stack:
            for server in self.servers:
                if server.process and server.process.poll() is None:
                    stack.callback(server.kill)
                    stack.callback(server.__exit__, failure)

    def status(self, worker=0):
        return self.servers[worker].call("GET", "/v1/status")

    def products(self, worker=0):
        return {product["name"]: product for product in self.status(worker)["products"]}

    def held(self, worker=0):
        return sorted(name for name, product in self.products(worker).items() if product["gate"] == "held")
