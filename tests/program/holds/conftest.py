import pytest
from peers import Receiver


@pytest.fixture
def hook():
    with Receiver() as receiver:
        yield receiver
