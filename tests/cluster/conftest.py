"""Real servers for the tests. They start when first needed and go at the end of the run.

To spare the start, run `scripts/cluster --folder DIR start` once and set WEIR_CLUSTER=DIR.
"""

import contextlib
import os
from pathlib import Path

import boto3
import pytest
from buckets import Relay
from clients import KafkaClient, unique
from harness import Weir
from peers import peer  # noqa: F401
from servers import S3, Connect, Kafka, Postgres

QUICK_POSTGRES = {"fsync": "off"}


@contextlib.contextmanager
def common(kind, tmp_path_factory, settings=None):
    if folder := os.environ.get("WEIR_CLUSTER"):
        yield kind(Path(folder)).start(detach=True)
    else:
        with kind(tmp_path_factory.mktemp("cluster"), settings) as server:
            yield server.start()


@pytest.fixture
def weir(tmp_path, request):
    """With the indirect parameter "postgres", its control state is there."""
    weir = Weir(tmp_path)
    if getattr(request, "param", None) == "postgres":
        weir.use_postgres(request.getfixturevalue("database").url, takeover="3s")
    return weir


@pytest.fixture(scope="session")
def kafka_server(tmp_path_factory):
    """All tests use it, so none may stop it. The same goes for the next two."""
    with common(Kafka, tmp_path_factory) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory):
    with common(Postgres, tmp_path_factory, QUICK_POSTGRES) as server:
        yield server


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with common(S3, tmp_path_factory) as server:
        yield server


@pytest.fixture(scope="module")
def connect(kafka_server):
    with Connect(kafka_server.folder.parent) as server:
        yield server.start()


@pytest.fixture
def kafka(kafka_server):
    with KafkaClient(kafka_server) as client:
        yield client


@pytest.fixture
def database(postgres_server):
    """An empty one, with `url`, `sql` and `rows`."""
    name = unique("weir")
    yield postgres_server.create_database(name)
    postgres_server.database().sql(f'drop database "{name}" with (force)')


@pytest.fixture(scope="session")
def s3(s3_server):
    """Amazon's own client."""
    return boto3.client(
        "s3",
        endpoint_url=s3_server.endpoint,
        region_name=s3_server.REGION,
        aws_access_key_id=s3_server.ACCESS_KEY,
        aws_secret_access_key=s3_server.SECRET_KEY,
    )


@pytest.fixture
def bucket(s3_server):
    """The name of an empty one."""
    return s3_server.create_bucket(unique("weir"))


@pytest.fixture
def relay(s3_server):
    with Relay(s3_server.endpoint) as running:
        yield running


@pytest.fixture
def own_kafka(tmp_path_factory):
    """Like `kafka`, but the test may stop, kill, start and restart `own_kafka.server`."""
    with Kafka(tmp_path_factory.mktemp("own")) as server, KafkaClient(server.start()) as client:
        yield client
        client.topics.clear()  # They go with the broker, which may be down.


@pytest.fixture
def own_postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("own"), QUICK_POSTGRES) as server:
        yield server.start()


@pytest.fixture
def own_s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("own")) as server:
        yield server.start()
