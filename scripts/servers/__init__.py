"""Real servers on loopback, for scripts/cluster, the tests and the benchmarks."""

from servers.clouds import Azurite, Gcs
from servers.kafka import Connect, Kafka
from servers.postgres import Postgres
from servers.s3 import S3
from servers.server import Server, ServerError

__all__ = ["S3", "Azurite", "Connect", "Gcs", "Kafka", "Postgres", "Server", "ServerError"]
