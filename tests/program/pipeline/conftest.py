import pytest
from reference import Shop


@pytest.fixture
def shop(weir):
    """The shop after one normal batch of three orders."""
    made = Shop(weir)
    made.send()
    return made
