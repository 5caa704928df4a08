"""A stand-in for a Confluent-compatible schema registry, written from its REST API."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote, urlsplit


class StandInRegistry:
    """Serves on loopback while it is used as a context manager."""

    def __init__(self) -> None:
        self.schemas: list[dict[str, Any]] = []  # An id is an index plus one.
        self.subjects: dict[str, list[int]] = {}
        self.levels: dict[str, str] = {}
        self.authorization: str | None = None  # The header that requests must bring.
        self.fault: tuple[int, bytes] | None = None  # If set, the answer to every request.
        self.requests: list[str] = []
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), self.handler())
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self) -> "StandInRegistry":
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.server.shutdown()
        self.server.server_close()

    def register(self, subject: str, schema: Any, **more: Any) -> int:
        """Returns the id. `more` may give schemaType and references."""
        self.schemas.append({"schema": schema if isinstance(schema, str) else json.dumps(schema), **more})
        self.subjects.setdefault(subject, []).append(len(self.schemas))
        return len(self.schemas)

    def answer(self, path: list[str]) -> tuple[int, Any]:
        match path:
            case ["schemas", "ids", number] if 0 < int(number) <= len(self.schemas):
                return 200, self.schemas[int(number) - 1]
            case ["subjects", subject, "versions"] if subject in self.subjects:
                return 200, list(range(1, len(self.subjects[subject]) + 1))
            case ["subjects", subject, "versions", wanted] if subject in self.subjects:
                ids = self.subjects[subject]
                version = len(ids) if wanted == "latest" else int(wanted)
                if version > len(ids):
                    return 404, {"error_code": 40402, "message": "No such version"}
                found = {"subject": subject, "version": version, "id": ids[version - 1]}
                return 200, found | self.schemas[ids[version - 1] - 1]
            case ["config", subject] if subject in self.levels:
                return 200, {"compatibilityLevel": self.levels[subject]}
            case ["config"]:
                return 200, {"compatibilityLevel": "BACKWARD"}
        code = {"schemas": 40403, "config": 40408}.get(path[0], 40401)
        return 404, {"error_code": code, "message": "Not found"}

    def handler(self) -> type[BaseHTTPRequestHandler]:
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                registry.requests.append(self.path)
                status, reply = registry.answer(
                    [unquote(part) for part in urlsplit(self.path).path.split("/")[1:]]
                )
                if self.headers["Authorization"] != registry.authorization:
                    status, reply = 401, {"error_code": 401, "message": "Unauthorized"}
                status, body = registry.fault or (status, json.dumps(reply).encode())
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: Any) -> None:
                pass

        return Handler
