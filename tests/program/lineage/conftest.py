import pytest

from lineage.datahub_stand_in import DataHub
from lineage.shop import stock_catalog


@pytest.fixture
def hub():
    with DataHub() as server:
        yield stock_catalog(server)
