"""What released programs left in PostgreSQL, in an archive and in Kafka."""

import json
import subprocess

import pytest
from peers import Receiver
from released import Released, each_release
from servers.postgres import programs

pytestmark = each_release


@pytest.fixture
def state(weir, release, database, kafka, s3_server, s3, bucket):
    with Receiver() as hook:
        state = Released(weir, release, "cluster", hook)
        weir.env |= {"DATABASE": database.url, "BROKERS": kafka.brokers}
        weir.env |= {"S3": s3_server.endpoint, "BUCKET": bucket}
        load = [programs() / "psql", database.url, "-Xq", "-v", "ON_ERROR_STOP=1", "-f", "dump.sql"]
        subprocess.run(load, cwd=weir.folder, check=True, stdout=subprocess.DEVNULL)
        for path in (weir.folder / "bucket").rglob("*"):
            if path.is_file():
                key = str(path.relative_to(weir.folder / "bucket"))
                s3.put_object(Bucket=bucket, Key=key, Body=path.read_bytes())
        for topic, messages in json.loads((weir.folder / "topics.json").read_text()).items():
            # The messages keep their times, however long ago or far ahead those are.
            settings = {"retention.ms": "-1", "message.timestamp.after.max.ms": str(2**62)}
            wanted = {"num_partitions": 1, "replication_factor": 1, "configs": settings}
            kafka.admin.create_topics({topic: wanted}, wait_for_metadata=True)
            kafka.topics.append(topic)
            for timestamp, value in messages:
                kafka.plain_producer.send(topic, value.encode(), partition=0, timestamp_ms=timestamp)
        kafka.plain_producer.flush()
        yield state


def test_it_opens_whole_its_incidents_can_be_finished_and_its_archive_replayed(weir, state, database):
    state.check_that_it_is_whole()
    state.finish_incidents()
    state.send_next_batches()
    state.check_deliveries()
    columns = ("id", "category_code", "ts")
    assert database.rows("select * from sales order by id") == [
        {column: order[column] for column in columns} for order in state.originals["orders"]
    ]

    assert weir.json("feed", "show", "orders")["batches"][0]["expired"]
    for product in ("orders", "customers", "clicks", "trips", "scans"):
        weir.run("replay", product, "--from", "start")
        assert weir.delivered(product, product) == state.originals[product] * 2, product


def test_a_released_state_folder_moves_to_postgres(weir, release, database):
    with Receiver() as hook:
        state = Released(weir, release, "sqlite", hook)
        weir.use_postgres(database.url)
        weir.write("weir.yaml", (weir.folder / "weir.yaml").read_text())
        weir.run("move-control")
        state.check_that_it_is_whole()
        state.finish_incidents()
        state.send_next_batches()
        state.check_deliveries()
