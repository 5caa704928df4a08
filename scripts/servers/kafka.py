"""Apache Kafka as one KRaft node, and a Kafka Connect worker for it."""

import base64
import os
import socket
import struct
import uuid
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from servers.server import HOST, Server, ServerError, answers, make_certificate, script, set_up

# For little processor time rather than throughput. WEIR_CLUSTER_JAVA takes their place.
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xms256m -Xmx1g"
POMS = Path(__file__).parents[1] / "maven"


@cache
def jars() -> str:
    script("install-packages", "kafka")
    return script("maven-jars", POMS / "kafka.xml")


def java(main_class: str, *arguments: str | Path) -> list[str | Path]:
    options = os.environ.get("WEIR_CLUSTER_JAVA", JAVA_OPTIONS).split()
    options += ["-Djava.net.preferIPv4Stack=true", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
    return ["java", *options, "-cp", f"{jars()}/*", main_class, *arguments]


def write_properties(path: Path, properties: Mapping[str, object]) -> Path:
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    return path


class Kafka(Server):
    """Listens three times: plainly, with TLS, and with SASL (PLAIN or SCRAM-SHA-256) over TLS.

    ACLs bind only the SASL user, and only where there are any. No topic is created by being used.
    """

    NAME = "kafka"
    PORTS = ("main", "tls", "sasl", "controller")
    USER = "weir"
    PASSWORD = "kafka-s3cret"

    @property
    def brokers(self) -> str:
        return f"{HOST}:{self.port}"

    @property
    def tls_brokers(self) -> str:
        return f"{HOST}:{self.ports['tls']}"

    @property
    def sasl_brokers(self) -> str:
        return f"{HOST}:{self.ports['sasl']}"

    @property
    def ca_file(self) -> Path:
        return self.folder / "certificate.pem"

    def properties(self) -> dict[str, object]:
        listeners = f"PLAINTEXT://{self.brokers},SSL://{self.tls_brokers},SASL_SSL://{self.sasl_brokers}"
        controller = f"{HOST}:{self.ports['controller']}"
        security = "org.apache.kafka.common.security"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": self.folder / "data",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,"
            "CONTROLLER:PLAINTEXT",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "keystore.pem",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": f"{security}.plain.PlainLoginModule required "
            f'user_{self.USER}="{self.PASSWORD}";',
            "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": f"{security}.scram.ScramLoginModule "
            "required;",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            "super.users": "User:ANONYMOUS",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.initial.task.delay.ms": 1000,
            "log.retention.check.interval.ms": 1000,
            "log.cleaner.backoff.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            "log.index.size.max.bytes": 1 << 20,
            "num.network.threads": 2,
            "num.io.threads": 4,
        } | self.settings

    def prepare(self) -> list[str | Path]:
        file = write_properties(self.folder / "server.properties", self.properties())
        command = java("kafka.Kafka", file)
        if not (self.folder / "data/meta.properties").exists():
            key = self.folder / "key.pem"
            make_certificate(key, self.ca_file)
            (self.folder / "keystore.pem").write_text(key.read_text() + self.ca_file.read_text())
            cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            scram = f"--add-scram=SCRAM-SHA-256=[name={self.USER},password={self.PASSWORD}]"
            set_up(java("kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}", "-c", file, scram))
        return command

    def is_ready(self) -> bool:
        """Whether its answer to a Metadata request, version 1 and for no topic, names a broker."""
        request = struct.pack(">hhihi", 3, 1, 0, 0, 0)
        try:
            with socket.create_connection((HOST, self.port), timeout=5) as connection:
                connection.sendall(struct.pack(">i", len(request)) + request)
                _size, _correlation, brokers = struct.unpack(">iii", connection.recv(12, socket.MSG_WAITALL))
                return bool(brokers)
        except (OSError, struct.error):
            return False


class Connect(Server):
    """A distributed worker for the same folder's Kafka, with the file connectors and Debezium's."""

    NAME = "connect"

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def prepare(self) -> list[str | Path]:
        kafka = Kafka(self.folder.parent)
        if kafka.pid is None:
            raise ServerError("Kafka Connect needs Kafka; start that first")
        plugins = self.folder / "plugins"
        plugins.mkdir(exist_ok=True)
        (plugins / "debezium").unlink(missing_ok=True)
        (plugins / "debezium").symlink_to(script("maven-jars", POMS / "debezium.xml"))
        group = f"connect-{self.port}"
        properties: dict[str, object] = {
            "bootstrap.servers": kafka.brokers,
            "listeners": self.url,
            "group.id": group,
            "key.converter": "org.apache.kafka.connect.storage.StringConverter",
            "value.converter": "org.apache.kafka.connect.storage.StringConverter",
            "plugin.path": plugins,
            "plugin.discovery": "service_load",
            "offset.flush.interval.ms": 1000,
            "offset.storage.partitions": 1,
            "status.storage.partitions": 1,
        }
        for store in ("config", "offset", "status"):
            properties[f"{store}.storage.topic"] = f"{group}-{store}"
            properties[f"{store}.storage.replication.factor"] = 1
        file = write_properties(self.folder / "worker.properties", properties | self.settings)
        return java("org.apache.kafka.connect.cli.ConnectDistributed", file)

    def is_ready(self) -> bool:
        return answers(f"{self.url}/health")
