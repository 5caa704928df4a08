"""Runs `weir serve` on a free loopback port, for the tests of any area."""

import contextlib
import http.client
import json
import signal
import subprocess
from dataclasses import dataclass
from urllib.parse import urlsplit

from harness import PROGRAM


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def message(self):
        return self.json["error"]["message"]


class Server:
    """`with Server(weir) as server:` starts it, and at the end checks that it stops cleanly."""

    def __init__(self, weir, listen="127.0.0.1:0", tls=None):
        self.weir, self.listen, self.tls = weir, listen, tls
        self.log_path = weir.folder / "serve.log"
        self.process = None
        self.url = None

    def start(self):
        with self.log_path.open("ab") as log:
            command = [PROGRAM, "serve", "--listen", self.listen, "--format", "json"]
            self.process = subprocess.Popen(
                command,
                cwd=self.weir.folder,
                env=self.weir.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        with self.process.stdout as output:
            ready = output.readline()
        assert ready, self.log_path.read_text()
        self.url = json.loads(ready)["url"]
        return self

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(60) == 0, self.log_path.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, failure, *_):
        if failure:
            self.kill()
            print(self.log_path.read_text()[-4000:])
        else:
            self.stop()

    def log(self):
        return [json.loads(line) for line in self.log_path.read_text().splitlines()]

    def connect(self):
        address = urlsplit(self.url).netloc
        if self.tls:
            return http.client.HTTPSConnection(address, timeout=60, context=self.tls)
        return http.client.HTTPConnection(address, timeout=60)

    def request(self, method, path, body=None, token=None, headers=None):
        """`body` is bytes, or a dict to send as JSON."""
        headers = dict(headers or {})
        if token:
            headers["Authorization"] = f"Bearer {token}"
        if isinstance(body, dict):
            body = json.dumps(body).encode()
            headers.setdefault("Content-Type", "application/json")
        with contextlib.closing(self.connect()) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def call(self, method, path, body=None, **options):
        """The JSON of a request that must succeed."""
        reply = self.request(method, path, body, **options)
        assert reply.status == 200, f"{method} {path}: {reply.status} {reply.body}"
        if self.weir.replies:
            self.weir.replies.check_response(method, path, reply.json)
        return reply.json

    def push(self, feed, records, key=None, token=None):
        headers = {"Content-Type": "application/x-ndjson"} | ({"Idempotency-Key": key} if key else {})
        return self.call("POST", f"/v1/feeds/{feed}/records", lines(records), token=token, headers=headers)


def make_token(weir, name, *roles):
    return weir.json("token", "create", name, "--role", ",".join(roles))["token"]
