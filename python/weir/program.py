"""Finds and runs the program."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

BUNDLED = Path(__file__).with_name("_program") / "bin/weir"


class WeirError(Exception):
    """Weir could not do what was asked. The message says why, and what to do next."""


class Refused(WeirError):
    """Weir understood, and the answer is no. Nothing was changed."""


def program() -> Path:
    found = os.environ.get("WEIR_PROGRAM") or (BUNDLED if BUNDLED.exists() else shutil.which("weir"))
    if not found:
        raise WeirError("the program weir is not on the path; install the wheel, or set WEIR_PROGRAM")
    return Path(found)


def run(
    command: str,
    arguments: Sequence[str],
    options: Mapping[str, object],
    *,
    environment: Mapping[str, str] | None = None,
    stdin: IO[bytes] | None = None,
) -> dict[str, Any]:
    """An option that is None or False is left out."""
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
        if value is not None and value is not False
    ]
    path = program()
    python = {"WEIR_PYTHON": sys.executable} if path == BUNDLED else {}
    done = subprocess.run(
        [str(path), *command.split(), "--format=json", *flags, *(["--", *arguments] if arguments else [])],
        env={**python, **os.environ, **(environment or {})},
        stdin=stdin or subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode not in (0, 1) or not done.stdout:
        said = done.stderr.decode(errors="replace").strip().removeprefix("weir: ")
        raise WeirError(said or f"weir ended with status {done.returncode}")
    reply: dict[str, Any] = json.loads(done.stdout)
    if reply.get("refused"):
        raise Refused(reply["error"])
    return reply
