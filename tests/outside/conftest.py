import pytest
from harness import Weir
from peers import peer  # noqa: F401


@pytest.fixture
def weir(tmp_path):
    return Weir(tmp_path)
