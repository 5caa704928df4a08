"""The servers that Weir talks to. Each runs on a free loopback port, for one test or module."""

import email
import email.policy
import json
import signal
import socket
import subprocess
import threading
import time
import urllib.request
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import python_env


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=120, pause=0.05):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(pause)
    return value


def call_json(method, url, body=None, headers=None):
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    request = urllib.request.Request(
        url, data, {"Content-Type": "application/json"} | (headers or {}), method=method
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as reply:
        return json.loads(reply.read() or "null")


@dataclass
class Request:
    path: str
    headers: email.message.Message
    body: bytes
    status: int

    def json(self):
        return json.loads(self.body)


class Receiver:
    """Records HTTP requests. `answer` maps a path to a status, or to a status, headers and a body."""

    def __init__(self):
        self.requests = []
        self.answer = lambda path: 200
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                answer = receiver.answer(self.path)
                status, headers, reply = answer if isinstance(answer, tuple) else (answer, {}, b"")
                receiver.requests.append(Request(self.path, self.headers, body, status))
                self.send_response(status)
                for name, value in {"Content-Length": len(reply), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(reply)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def accepted(self, path):
        return [request for request in self.requests if request.path == path and request.status < 300]

    def bodies(self, path):
        return [request.json() for request in self.accepted(path)]


class Daemon:
    """A program that listens on `port`. It is down until `start`, and may be stopped and started again."""

    def __init__(self):
        self.port = free_port()
        self.process = None

    def command(self):
        raise NotImplementedError

    def is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def start(self, **options):
        self.process = subprocess.Popen(self.command(), **options)
        eventually(lambda: self.process.poll() is not None or self.is_up())
        assert self.process.poll() is None, f"{self.command()} ended"
        return self

    def stop(self):
        if self.process:
            self.process.send_signal(signal.SIGINT)
            self.process.wait()
            self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Alertmanager(Daemon):
    """Passes what it gets on to `webhook`, without delay."""

    def __init__(self, folder, webhook):
        super().__init__()
        self.folder = folder
        self.url = f"http://127.0.0.1:{self.port}"
        folder.mkdir()
        route = {"receiver": "on-call", "group_by": ["..."], "group_wait": "0s", "group_interval": "1s"}
        receivers = [{"name": "on-call", "webhook_configs": [{"url": webhook}]}]
        (folder / "config.yml").write_text(json.dumps({"route": route, "receivers": receivers}))

    def command(self):
        return [
            "prometheus-alertmanager",
            f"--config.file={self.folder / 'config.yml'}",
            f"--storage.path={self.folder}",
            f"--web.listen-address=127.0.0.1:{self.port}",
            "--cluster.listen-address=",
        ]

    def stop(self):
        if self.process:
            self.process.kill()
        super().stop()

    def active(self):
        alerts = call_json("GET", f"{self.url}/api/v2/alerts")
        return [alert for alert in alerts if alert["labels"]["alertname"] == "WeirIncident"]


class MailServer(Daemon):
    """aiosmtpd, which keeps what it gets in a Maildir."""

    def __init__(self, folder, *options, handler="aiosmtpd.handlers.Mailbox"):
        super().__init__()
        self.folder = folder
        self.options = options
        self.handler = handler
        self.url = f"smtp://127.0.0.1:{self.port}"
        self.program = python_env("peers") / "aiosmtpd"

    def command(self):
        listen = f"127.0.0.1:{self.port}"
        return [
            self.program,
            "-n",
            "-l",
            listen,
            *self.options,
            "-c",
            self.handler,
            self.folder,
        ]

    def mails(self):
        paths = sorted(self.folder.glob("new/*"), key=lambda path: path.stat().st_mtime_ns)
        return [email.message_from_bytes(path.read_bytes(), policy=email.policy.default) for path in paths]


@pytest.fixture(scope="module")
def peer(request):
    """Calls the functions of the script that the module's PEER names, in the environment that it names."""
    script, environment = request.module.PEER
    command = [python_env(environment) / "python", request.path.parent / script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def call(name, *arguments):
            print(json.dumps([name, arguments], default=str), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call
