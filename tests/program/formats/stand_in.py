"""A stand-in schema registry, with the routes that confluent-kafka's serializers and Weir call."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


class Registry:
    def __init__(self):
        self.schemas = []
        self.contexts = {}  # By ':.name:'. Each has its own ids, and is searched only for a subject.
        self.down = False
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.registry = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def versions(self, subject):
        return [entry for entry in self.schemas if entry["subject"] == subject]

    def add(self, subject, schema, language="AVRO", references=()):
        entry = {"subject": subject, "schema": schema, "schemaType": language, "references": list(references)}
        entry |= {"id": len(self.schemas) + 1, "version": len(self.versions(subject)) + 1}
        entry["guid"] = str(uuid.uuid5(uuid.NAMESPACE_OID, schema))
        self.schemas.append(entry)
        return entry

    def register(self, subject, body):
        # A real registry turns the descriptor that it is sent into .proto text. Here the test adds that text.
        if body.get("schemaType") == "PROTOBUF":
            return self.versions(subject)[-1]
        known = [entry for entry in self.versions(subject) if entry["schema"] == body["schema"]]
        if known:
            return known[0]
        return self.add(subject, body["schema"], body.get("schemaType", "AVRO"), body.get("references") or ())

    def searches(self, context, path, subject):
        """Whether the id is the subject's in that context, and not here."""

        def has(place):
            return any(path == f"/schemas/ids/{entry['id']}" for entry in place.versions(subject))

        return has(context) and not has(self)

    def answer(self, path, body, subject=""):
        for name, context in self.contexts.items():
            if subject.startswith(name) or name in unquote(path):
                return context.answer(unquote(path).replace(name, ""), body)
            if self.searches(context, path, subject):
                status, reply = context.answer(path, body)
                return status, reply | {"subject": name + subject}
        if self.down:
            return 503, {"error_code": 50302, "message": "down for maintenance"}
        match [unquote(part) for part in path.strip("/").split("/")]:
            case ["schemas", "ids", number] if 0 < int(number) <= len(self.schemas):
                return 200, self.schemas[int(number) - 1]
            case ["schemas", "guids", guid]:
                return 200, next(entry for entry in self.schemas if entry["guid"] == guid)
            case ["schemas", "ids", _]:
                return 404, {"error_code": 40403, "message": "Schema not found"}
            case ["subjects", subject] | ["subjects", subject, "versions"] if body:
                return 200, self.register(subject, body)
            case ["subjects", subject, "versions", version] if self.versions(subject):
                return 200, self.versions(subject)[-1 if version == "latest" else int(version) - 1]
        return 404, {"error_code": 40401, "message": "Subject not found"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        (subject,) = parse_qs(url.query).get("subject", [""])
        status, reply = self.server.registry.answer(url.path, json.loads(sent or "null"), subject)
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass
