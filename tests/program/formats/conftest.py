import json
import subprocess
from pathlib import Path

import pytest
from harness import python_env


@pytest.fixture(scope="module")
def peer(request):
    """Calls the functions of the script that the module's PEER names, in the environment that it names."""
    script, environment = request.module.PEER
    command = [python_env(environment) / "python", Path(__file__).with_name(script)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def call(name, *arguments):
            print(json.dumps([name, arguments], default=str), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call
