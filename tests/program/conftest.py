import os

import pytest
from harness import Weir


@pytest.fixture
def weir(tmp_path):
    """With WEIR_TEST_POSTGRES=URL, its control state is there."""
    made = Weir(tmp_path)
    if url := os.environ.get("WEIR_TEST_POSTGRES"):
        made.use_postgres(url)
    return made
