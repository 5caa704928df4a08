"""moto's S3 server."""

import urllib.request
from pathlib import Path

from servers.server import HOST, Server, answers, script


class S3(Server):
    """Keeps its objects in memory, so it comes back from a restart empty. It checks no signature."""

    NAME = "s3"
    REGION = "us-east-1"
    ACCESS_KEY = "weir"
    SECRET_KEY = "s3-s3cret"

    @property
    def endpoint(self) -> str:
        return f"http://{HOST}:{self.port}"

    def prepare(self) -> list[str | Path]:
        script("install-packages", "s3")
        return [Path(script("python-env", "s3")) / "bin/moto_server", "-H", HOST, "-p", str(self.port)]

    def is_ready(self) -> bool:
        return answers(self.endpoint)

    def create_bucket(self, name: str) -> str:
        request = urllib.request.Request(f"{self.endpoint}/{name}", method="PUT")
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60):
            return name
