"""Reads buckets through boto3, and stands between Weir and the S3 server to make trouble."""

import contextlib
import gzip
import http.client
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from servers import S3


def connection(endpoint, **more):
    """The value of `s3:` in weir.yaml."""
    return json.dumps({"endpoint": endpoint, "access_key": S3.ACCESS_KEY, "secret_key": S3.SECRET_KEY} | more)


def keys(s3, bucket, prefix=""):
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
    return [entry["Key"] for page in pages for entry in page.get("Contents", [])]


def objects(s3, bucket, prefix=""):
    """Their bytes, by what follows the prefix."""
    return {
        key.removeprefix(prefix): s3.get_object(Bucket=bucket, Key=key)["Body"].read()
        for key in keys(s3, bucket, prefix)
    }


def bundled(s3, bucket, prefix):
    """The lines of a stream's archive, in landing order."""
    packed = objects(s3, bucket, prefix).values()
    return [json.loads(line) for bundle in packed for line in gzip.decompress(bundle).splitlines()]


@dataclass
class Exchange:
    method: str
    path: str
    headers: dict
    body: bytes
    endpoint: str

    def forward(self):
        """The server's status, headers and body."""
        server = http.client.HTTPConnection(urlsplit(self.endpoint).netloc, timeout=120)
        with contextlib.closing(server):
            server.request(self.method, self.path, self.body, self.headers)
            reply = server.getresponse()
            return reply.status, dict(reply.getheaders()), reply.read()


def refusal(status, code):
    return status, {}, f"<Error><Code>{code}</Code><Message>no</Message></Error>".encode()


class Relay:
    """Gives each request to `answer`, which returns as Exchange.forward does, or None to hang up."""

    def __init__(self, endpoint):
        self.answer = Exchange.forward
        self.seen = []
        relay = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                relay.seen.append((self.command, self.path))
                reply = relay.answer(Exchange(self.command, self.path, headers, body, endpoint))
                if reply is None:
                    return
                status, headers, body = reply
                self.send_response_only(status)
                for name, value in (headers | {"Content-Length": len(body)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_any

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.endpoint = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def refuse(self, status=403, code="AccessDenied"):
        self.answer = lambda _: refusal(status, code)

    def heal(self):
        self.answer = Exchange.forward
