"""Emulators of Azure Blob Storage and Google Cloud Storage."""

import base64
import socket
from pathlib import Path

from servers.server import HOST, Server, answers, make_certificate, script


class Azurite(Server):
    """Microsoft's own, over TLS. It checks keys and signatures, and a bearer token's claims."""

    NAME = "azure"
    ACCOUNT = "weir"
    KEY = base64.b64encode(b"azure-s3cret").decode()

    @property
    def endpoint(self) -> str:
        return f"https://{HOST}:{self.port}"

    @property
    def ca_file(self) -> Path:
        return self.folder / "certificate.pem"

    def prepare(self) -> list[str | Path]:
        key = self.folder / "key.pem"
        if not key.exists():
            make_certificate(key, self.ca_file)
        program = Path(script("npm-program", "azurite@3.37.0"), "azurite-blob")
        options = "--silent --disableTelemetry --skipApiVersionCheck --oauth basic"
        options += f" --blobHost {HOST} --blobPort {self.port}"
        # To copy a blob under a signature, it asks itself for the blob.
        variables = [f"AZURITE_ACCOUNTS={self.ACCOUNT}:{self.KEY}", f"NODE_EXTRA_CA_CERTS={self.ca_file}"]
        return ["env", *variables, program, *options.split(), "--cert", self.ca_file, "--key", key]

    def is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


class Gcs(Server):
    """gcp-storage-emulator, which is not Google's. It keeps its objects in memory, and checks no login."""

    NAME = "gcs"

    @property
    def endpoint(self) -> str:
        return f"http://{HOST}:{self.port}"

    def prepare(self) -> list[str | Path]:
        program = Path(script("python-env", "gcs"), "bin/gcp-storage-emulator")
        return [program, "start", "--in-memory", "--host", HOST, "--port", str(self.port)]

    def is_ready(self) -> bool:
        return answers(self.endpoint)
