"""Apache Kafka as one KRaft node, and librdkafka's mock cluster for machines without Java."""

import base64
import hashlib
import logging
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from tests.servers.process import HOST, Server, free_port, wait_for

_POM = Path(__file__).with_name("pom.xml")
_OLDEST_JAVA = 17
_JVM_FLAGS = [
    "-Xms128m",
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
]
_PROPERTIES = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "share.coordinator.state.topic.num.partitions": 1,
    "share.coordinator.state.topic.replication.factor": 1,
    "share.coordinator.state.topic.min.isr": 1,
    "log.cleaner.dedupe.buffer.size": 2 << 20,
    # A killed broker can register again only when its old session has run out.
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 4000,
}


class NoApacheKafka(Exception):
    """This machine cannot run the real broker. The message says why."""


class Broker:
    """What tests do with either broker. `address` is its plain-text listener."""

    def create_topic(self, name=None, partitions=1, config=None):
        """Create a topic, by default under a new name, and return the name."""
        name = name or f"events-{uuid.uuid4().hex[:12]}"
        self._create(name, partitions, config or {})
        return name

    def produce(self, topic, values, **options):
        """Send bytes, or None for a tombstone. Options such as `partition` apply to each."""
        failures = []
        producer = Producer(self.client_settings())
        for value in values:
            producer.produce(
                topic, value, on_delivery=lambda error, _: failures.append(error), **options
            )
        unsent = producer.flush(60)
        assert not unsent and not any(failures), f"Not delivered: {set(failures)}"

    def committed(self, group, topic):
        """The group's committed offsets, summed over the topic's partitions."""
        consumer = Consumer(self.client_settings() | {"group.id": group})
        try:
            numbers = consumer.list_topics(topic, timeout=30).topics[topic].partitions

            def ask():
                try:
                    return consumer.committed(
                        [TopicPartition(topic, n) for n in numbers], timeout=30
                    )
                except KafkaException:  # A broker that has just started has no coordinator yet.
                    return None

            found = wait_for(ask, f"the offsets of {group}")
            return sum(max(partition.offset, 0) for partition in found)
        finally:
            consumer.close()

    def client_settings(self):
        return {"bootstrap.servers": self.address, "logger": logging.getLogger("librdkafka")}


class ApacheKafka(Server, Broker):
    """`listeners` maps names to protocols, as in {"TLS": "SSL"}; `addresses` then has each one.

    `format_arguments` go to the storage tool, for example to add SCRAM users.
    """

    def __init__(self, directory, properties=None, listeners=None, format_arguments=()):
        self._java = [_find_java(), *_JVM_FLAGS, "-cp", f"{_fetch_jars()}/*"]
        super().__init__(directory)
        protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **(listeners or {})}
        self.addresses = {name: f"{HOST}:{free_port()}" for name in protocols}
        self.addresses["PLAINTEXT"] = self.address
        endpoints = ",".join(f"{name}://{address}" for name, address in self.addresses.items())
        settings = _PROPERTIES | {
            "log.dirs": directory / "data",
            "listeners": endpoints,
            "advertised.listeners": endpoints,
            "listener.security.protocol.map": ",".join(f"{n}:{p}" for n, p in protocols.items()),
            "controller.quorum.voters": f"1@{self.addresses['CONTROLLER']}",
            **(properties or {}),
        }
        self._config = directory / "server.properties"
        self._config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        arguments = [f"--cluster-id={cluster}", f"--config={self._config}", *format_arguments]
        self.prepare([*self._java, "kafka.tools.StorageTool", "format", *arguments])

    def command(self):
        return [*self._java, "kafka.Kafka", self._config]

    def is_ready(self):
        # The broker opens its port only once it has caught up with the controller.
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    def __exit__(self, *_):
        # The data is thrown away, so an orderly shutdown would only cost time.
        self.stop(signal.SIGKILL)

    def _create(self, name, partitions, config):
        admin = AdminClient(self.client_settings())
        admin.create_topics([NewTopic(name, partitions, 1, config=config)])[name].result(60)
        self.wait_for_partitions(name, partitions)

    def delete_records(self, topic, before):
        """Delete the start of each partition, as retention does."""
        admin = AdminClient(self.client_settings())
        numbers = admin.list_topics(topic, timeout=30).topics[topic].partitions
        deletions = admin.delete_records([TopicPartition(topic, n, before) for n in numbers])
        for deletion in deletions.values():
            deletion.result(60)

    def recreate_topic(self, name, partitions=1):
        admin = AdminClient(self.client_settings())
        admin.delete_topics([name])[name].result(60)
        self.wait_for_partitions(name, 0)
        self._create(name, partitions, {})

    def wait_for_partitions(self, name, partitions):
        admin = AdminClient(self.client_settings())

        def has_leaders():
            found = admin.list_topics(name, timeout=30).topics[name].partitions.values()
            return sum(partition.leader >= 0 for partition in found) == partitions

        wait_for(has_leaders, f"the partitions of {name}")


class MockKafka(Broker):
    """Speaks enough of the protocol to produce, join a group and commit. It cannot restart.

    Any topic that is asked for exists, with four partitions.
    """

    def __enter__(self):
        self._owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        (broker,) = self._owner.list_topics(timeout=30).brokers.values()
        self.address = f"{broker.host}:{broker.port}"
        return self

    def __exit__(self, *_):
        self._owner.close()

    def _create(self, name, partitions, config):
        self._owner.list_topics(name, timeout=30)


def _find_java():
    if java := shutil.which("java"):
        banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
        version = re.search(r'version "(\d+)', banner)
        if version and int(version[1]) >= _OLDEST_JAVA:
            return java
    raise NoApacheKafka(
        f"Apache Kafka needs Java {_OLDEST_JAVA} or later (on Debian: default-jre-headless)"
    )


def _fetch_jars():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rag-monitor-tests"
    jars = cache / f"kafka-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:12]}"
    if jars.is_dir():
        return jars
    if not (maven := shutil.which("mvn")):
        raise NoApacheKafka("Fetching Apache Kafka needs Maven (on Debian: maven)")
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        # Moved into place whole, so that a broken download is never taken for the cache.
        fetched = Path(scratch, "jars")
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={fetched}"]
        done = subprocess.run(
            [maven, "-q", "-B", "-f", _POM, *goal], capture_output=True, text=True
        )
        if done.returncode:
            raise NoApacheKafka(f"Maven could not fetch Apache Kafka: {done.stdout[:500]}")
        if not jars.is_dir():
            fetched.rename(jars)
    return jars
