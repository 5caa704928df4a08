"""A connector of a real Kafka Connect."""

import urllib.error

from peers import call_json, eventually


class Connector:
    def __init__(self, connect, name, settings):
        self.name = name
        self.url = f"{connect.url}/connectors/{name.replace(' ', '%20')}"
        self.call("PUT", "/config", settings)
        eventually(lambda: self.states() == ["RUNNING", "RUNNING"])

    def call(self, method, path, body=None):
        return call_json(method, self.url + path, body)

    def states(self):
        """The connector's, and then its tasks'."""
        try:
            status = self.call("GET", "/status")
        except urllib.error.HTTPError:
            return []
        parts = [status["connector"], *status["tasks"]]
        assert not any("trace" in part for part in parts), status
        return [part["state"] for part in parts]
