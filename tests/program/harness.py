"""Runs the built program as a user would, in a folder of the test's own."""

import json
import os
import subprocess
import textwrap
import uuid
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from servers.postgres import Database

REPOSITORY = Path(__file__).resolve().parents[2]
PROGRAM = (REPOSITORY / os.environ.get("WEIR", "build/weir")).resolve()
FAR_YEAR = date.today().year + 70  # For a time that must lie after the real clock's.
# So that no test finds this machine's credentials, or asks for them off loopback.
NO_CLOUD_LOGIN = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


def shared(path):
    """A path in the outside data that may lie beside the repository. Without it the test is skipped."""
    found = REPOSITORY.parent / "shared" / path
    if not found.exists():
        pytest.skip(f"needs ../shared/{path}, which is not part of the repository")
    return found


def python_env(name):
    """The bin folder of the environment that scripts/python/NAME.txt describes."""
    made = subprocess.run([REPOSITORY / "scripts/python-env", name], check=True, stdout=subprocess.PIPE)
    return Path(made.stdout.decode().strip()) / "bin"


class Weir:
    replies = None  # Once it is set, each reply that a test reads is held to its description.

    def __init__(self, folder):
        self.folder = Path(folder)
        self.env = os.environ | NO_CLOUD_LOGIN
        self.control = None  # What `write` adds to weir.yaml under `control`.

    def use_postgres(self, url, **settings):
        """Keeps the control state in a new schema of that database."""
        schema = f"weir_{uuid.uuid4().hex}"
        Database(url).sql(f"create schema {schema}")
        self.control = {"postgres": f"{url}?options=-csearch_path%3D{schema}"} | settings

    def set_clock(self, time):
        """For the processes that start from now on, it is this UTC time now."""
        self.env |= {
            "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
            "FAKETIME": f"{(time.replace(tzinfo=UTC) - datetime.now(UTC)).total_seconds():+.0f}",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "NO_FAKE_STAT": "1",
        }

    def write(self, name, content):
        """Writes text, bytes, or a list of records as JSON Lines, and returns the name."""
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content).encode()
        elif isinstance(content, str):
            content = textwrap.dedent(content).encode()
        if self.control and name == "weir.yaml" and b"\ncontrol:" not in content:
            content += f"\ncontrol: {json.dumps(self.control)}\n".encode()
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return name

    def run(self, *arguments, status=0, stdin=""):
        """Runs a command and checks its exit status, unless that is None."""
        command = [PROGRAM, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, input=stdin, capture_output=True, text=True, timeout=300
        )
        assert status in (None, done.returncode), (
            f"{arguments}: {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done

    def json(self, *arguments, **options):
        output = json.loads(self.run(*arguments, "--format", "json", **options).stdout)
        if self.replies:
            self.replies.check_command(arguments, output)
        return output

    def delivered(self, product, feed):
        """The records in a JSON Lines directory sink at out/PRODUCT, in delivery order."""
        files = sorted((self.folder / "out" / product / feed).glob("*"))
        return [json.loads(line) for path in files for line in path.read_text().splitlines()]

    def products(self):
        return {product["name"]: product for product in self.json("status")["products"]}

    def held(self):
        return sorted(name for name, product in self.products().items() if product["gate"] == "held")
