"""Lets pip build the wheel, as PEP 517 says. It runs `make wheel`, which installs what it lacks."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None) -> str:
    # pip's isolation would hide the packages of the build's own environments.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    if not shutil.which("make"):
        subprocess.run(["scripts/install-packages", "build"], env=environment, check=True)
    subprocess.run(["make", "wheel"], env=environment, check=True)
    [wheel] = Path(os.environ.get("BUILD", "build")).glob("*.whl")
    shutil.copy(wheel, wheel_directory)
    return wheel.name


class UnsupportedOperation(Exception):
    pass


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    raise UnsupportedOperation("Weir has no source distribution; install from its wheel, or from a clone")
