"""The rendered command lines, settings and Secrets, given to the service itself."""

import base64
import json

import pytest

from monitor.demo.traffic import HEALTHY, Traffic
from monitor.web.security.access import closed_tokens
from tests.deploy.manifests import POSTGRESQL, PRODUCTION, only, render, validate
from tests.deploy.pods import Pod
from tests.servers.process import wait_for
from tests.support.events import exchange
from tests.web.security.company import bearer

STRIMZI = {
    "rag-monitor": {"password": "p", "user.crt": "cert", "user.key": "key", "ca.crt": "clients"},
    "events-cluster-ca-cert": {"ca.crt": "cluster"},
    "rag-monitor-tokens": {"api-token": "a", "ingest-token": "i"},
    "rag-monitor-db-app": {"uri": "postgresql://db/rag"},
}


def settings_from(directory, values, deployment="rag-monitor"):
    return Pod(directory, render(values), deployment, STRIMZI).loaded_settings()


def test_default_install_starts_and_wants_its_tokens(tmp_path):
    events = Traffic().events(HEALTHY, 3)
    with Pod(tmp_path, render(), "rag-monitor") as pod:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert pod.answers(pod.container[probe]["httpGet"]["path"])
        assert pod.fetch("/v1/events", events)[0] == pod.fetch("/api/v1/rejects")[0] == 401
        assert pod.fetch("/v1/events", events, pod.bearer("ingest"))[0] == 202
        assert pod.fetch("/api/v1/rejects", headers=pod.bearer("api"))[0] == 200
    settings = pod.loaded_settings()
    assert (tmp_path / "data/rag-monitor.db").exists()
    assert (settings.host, closed_tokens(settings), settings.scoring_threads) == ("0.0.0.0", [], 1)
    assert settings.port == pod.container["ports"][0]["containerPort"]


def test_named_tokens_alone_open_the_pod_and_prometheus_has_its_own(tmp_path):
    named = [
        {"name": key, "services": ["007"], "access": access, "secretName": "team", "key": key}
        for key, access in (("app", "ingest"), ("people", "read"))
    ]
    tokens = {"api": False, "ingest": False, "metrics": True, "named": named}
    objects = render({"tokens": tokens, "serviceMonitor": {"enabled": True}})
    validate(objects, "1.33")
    with Pod(tmp_path, objects, "rag-monitor", {"team": {"app": "a\n", "people": "p"}}) as pod:
        assert pod.fetch("/v1/events", exchange(service="007"), bearer("a"))[0] == 202
        assert pod.fetch("/v1/events", exchange(service="shop"), bearer("a"))[0] == 403
        assert pod.fetch("/api/v1/answers/007/r-1", headers=bearer("p"))[0] == 200
        assert pod.fetch("/metrics")[0] == 401
        [endpoint] = only(objects, "ServiceMonitor")["spec"]["endpoints"]
        secret = only(objects, "Secret")
        source = endpoint["authorization"]["credentials"]
        assert source["name"] == secret["metadata"]["name"]
        scraper = base64.b64decode(secret["data"][source["key"]]).decode()
        assert 'service="007"' in pod.fetch("/metrics", headers=bearer(scraper))[1]
    settings = pod.loaded_settings()
    assert (settings.host, closed_tokens(settings), settings.api_token) == ("0.0.0.0", [], None)


def test_ingest_pod_reads_kafka_and_scoring_pod_scores_it(tmp_path, kafka, postgres_url):
    topic = kafka.create_topic()
    own = {"kafka": kafka.address, "topic": [topic], "group": topic, "sample_rate": 1}
    objects, secrets = render(POSTGRESQL | {"settings": own}), {"db": {"uri": postgres_url}}
    ingest = Pod(tmp_path / "ingest", objects, "rag-monitor-ingest", secrets)
    score = Pod(tmp_path / "score", objects, "rag-monitor-score", secrets)
    kafka.produce(topic, [json.dumps(event).encode() for event in Traffic().events(HEALTHY, 10)])
    with ingest, score:
        score.wait_for_metric("rag_faithfulness_ratio_count", 5)
        wait_for(lambda: ingest.scrape().total("rag_requests_total") == 10, "the requests")
        assert not ingest.scrape().total("rag_faithfulness_ratio_count")
        assert not score.scrape().total("rag_requests_total")
    assert not list(tmp_path.rglob("*.db"))


def test_strimzi_password_goes_with_the_cluster_authority(tmp_path):
    settings = settings_from(tmp_path, PRODUCTION, "rag-monitor-ingest")
    assert settings.kafka_sasl_mechanism == "SCRAM-SHA-512"
    assert settings.kafka_username == "rag-monitor"
    assert settings.kafka_password.get_secret_value() == "p"
    assert settings.kafka_ca_file.read_text() == "cluster"
    assert settings.external_url == "https://rag-monitor.example.com"


def test_strimzi_certificate_goes_with_the_cluster_authority(tmp_path):
    user = {"existingSecret": "rag-monitor", "authentication": "tls"}
    found = settings_from(tmp_path, {"kafkaSecrets": PRODUCTION["kafkaSecrets"] | {"user": user}})
    files = (found.kafka_cert_file, found.kafka_key_file, found.kafka_ca_file)
    assert [path.read_text() for path in files] == ["cert", "key", "cluster"]
    assert found.kafka_username is found.kafka_password is None


def test_settings_arrive_as_they_were_written(tmp_path):
    own = {
        "redact": False,
        "sample_rate": 0.00001,
        "drift_persistence_seconds": 0,
        "max_backlog": 10_000_000,
        "max_store_size": 2**30,
        "scoring_threads": 3,
        "group": "no",
        "trace_url": "https://traces.example.com/{trace_id}",
    }
    values = {
        "settings": own,
        "secretSettings": {"api_token": {"secretName": "rag-monitor", "key": "password"}},
    }
    settings = settings_from(tmp_path, values)
    assert {name: getattr(settings, name) for name in own} == own
    assert settings.api_token.get_secret_value() == "p"


@pytest.mark.parametrize(("size", "size_in_bytes"), [("1.5Gi", 1.5 * 2**30), ("20G", 20e9)])
def test_store_leaves_a_third_of_its_volume_free(tmp_path, size, size_in_bytes):
    settings = settings_from(tmp_path, {"persistence": {"size": size}})
    assert settings.max_store_size == pytest.approx(size_in_bytes * 2 / 3, rel=0.01)
