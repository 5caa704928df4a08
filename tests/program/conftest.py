import json
import os
import subprocess

import pytest
from databases import postgres, postgres_server  # noqa: F401
from harness import Weir, python_env
from replies import Replies
from serving import Server


@pytest.fixture(scope="session", autouse=True)
def described_replies(tmp_path_factory):
    weir = Weir(tmp_path_factory.mktemp("replies"))
    weir.write("weir.yaml", "feeds: {any: {}}")
    with Server(weir) as server:
        Weir.replies = Replies(server.call("GET", "/openapi.json"))


@pytest.fixture
def weir(tmp_path):
    """With WEIR_TEST_POSTGRES=URL, its control state is there."""
    made = Weir(tmp_path)
    if url := os.environ.get("WEIR_TEST_POSTGRES"):
        made.use_postgres(url)
    return made


@pytest.fixture(scope="module")
def peer(request):
    """Calls the functions of the script that the module's PEER names, in the environment that it names."""
    script, environment = request.module.PEER
    command = [python_env(environment) / "python", request.path.parent / script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def call(name, *arguments):
            print(json.dumps([name, arguments], default=str), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call
