import os

import pytest
from databases import postgres, postgres_server  # noqa: F401
from harness import Weir
from peers import peer  # noqa: F401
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
