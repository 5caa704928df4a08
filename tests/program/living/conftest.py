import datetime

import pytest
from peers import Receiver
from till import Till, date_of


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


@pytest.fixture
def make_till(weir, receiver):
    """A till with one product on `amount` and one on `channel`. `told` gives the alerts so far."""

    def make(feed=None, **more):
        products = {"revenue": ["amount"], "channels": ["channel"]}
        weir.set_clock(datetime.datetime.combine(date_of(more.get("days", 12)), datetime.time(7)))
        till = Till(weir, products, feed, alerts=[{"webhook": receiver.url + "/hook"}], **more)
        till.told = lambda: receiver.bodies("/hook")
        return till

    return make
