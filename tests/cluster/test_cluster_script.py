"""scripts/cluster, and the independent client on whose word the other tests rely."""

import subprocess

import yaml
from clients import unique
from harness import REPOSITORY
from servers.postgres import Database


def test_a_server_keeps_its_address_and_data_until_it_is_removed(tmp_path):
    def cluster(*arguments):
        command = [REPOSITORY / "scripts/cluster", "--folder", tmp_path, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    try:
        printed = cluster("start", "postgres")
        database = Database(yaml.safe_load(printed)["control"]["postgres"])
        database.sql("create table kept as select 7 as n")
        assert cluster("restart") == printed
        assert database.rows("select * from kept") == [{"n": 7}]
        cluster("stop")
        assert cluster("status") == "postgres is stopped\n"
    finally:
        cluster("remove")
    assert list(tmp_path.iterdir()) == []


def test_the_independent_client_reads_only_what_is_committed(kafka):
    topic = kafka.topic(partitions=2)
    producer = kafka.producer(transactional_id=unique("writer"))
    for value, end in [(1, producer.commit_transaction), (2, producer.abort_transaction), (3, lambda: None)]:
        producer.begin_transaction()
        kafka.send(topic, [value], partition=1, producer=producer)
        end()
    assert kafka.records(topic) == [1]
    assert len(kafka.read(topic, isolation_level="read_uncommitted")) == 3
    producer.abort_transaction()
