"""A JSON server on a free loopback port, for the stand-ins of this folder."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = (0, None)


class JsonServer:
    """Subclasses give answer(method, path, headers, body), which returns (status, JSON) or HANG_UP."""

    def __init__(self):
        owner = self
        self.lock = threading.Lock()

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                with owner.lock:
                    status, reply = owner.answer(
                        self.command, self.path, self.headers, json.loads(sent or "null")
                    )
                if status == 0:
                    return
                body = b"" if reply is None else json.dumps(reply).encode()
                with contextlib.suppress(ConnectionError):
                    self.send_response(status)
                    self.send_header("Content-Type", "application/json")
                    self.send_header("Content-Length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body)

            do_GET = do_POST = do_PUT = do_PATCH = respond

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
