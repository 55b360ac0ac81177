"""One chain for all the tests here: Kafka, `serve`, Prometheus, Alertmanager and a webhook."""

import json
import time
from contextlib import ExitStack

import pytest

from monitor.demo.traffic import BAD, HEALTHY, SERVICE, Traffic
from monitor.stats.audit import MIN_LABELS
from tests.deploy import shipped
from tests.servers.alerting import Alertmanager, Prometheus, Webhook
from tests.servers.process import wait_for
from tests.support.service import ServiceProcess

_BASELINE_SCORES = 80
_MODEL_DOWNLOAD_SECONDS = 900
_REQUESTS_A_BATCH = 50


class Chain:
    def __init__(self, stack, directory, kafka, variables):
        self._kafka = kafka
        self._topic = kafka.create_topic()
        self._traffic = Traffic()
        self.events = []
        self.started = time.time()
        self.webhook = stack.enter_context(Webhook())
        alertmanager = Alertmanager(directory / "am", shipped.routing_to(self.webhook.url))
        self.monitor = ServiceProcess(
            directory / "monitor",
            *("--kafka", kafka.address, "--topic", self._topic, "--sample-rate", "0.5"),
            variables=variables,
            group="end-to-end",
            drift_baseline_scores=_BASELINE_SCORES,
            drift_persistence_seconds=0,
            checks={"keeps_prompt": {"must_not_match": "You are a helpful"}},
            type_mapping={"heartbeat": "ignore"},
        )
        self.monitor.settings["external_url"] = self.monitor.url
        scraping = shipped.scraping(self.monitor.address, alertmanager.address)
        self.prometheus = Prometheus(directory / "prometheus", scraping)
        stack.enter_context(self.monitor)
        wait_for(
            lambda: self.monitor.scrape().total("rag_scorer_up"),
            "the models to load",
            timeout=_MODEL_DOWNLOAD_SECONDS,
            interval=0.5,
        )
        # Only now, since a long download of the models would rightly raise an alert.
        for server in (alertmanager, self.prometheus):
            stack.enter_context(server)

    def play(self, release, requests):
        """Send traffic, and return when the rules have been evaluated on all of it."""
        self._kafka.produce(self._topic, [b'{"type": "heartbeat"}'])
        for _ in range(requests // _REQUESTS_A_BATCH):
            events = self._traffic.events(release, _REQUESTS_A_BATCH)
            self._kafka.produce(self._topic, [json.dumps(event).encode() for event in events])
            self.events += events
            # Batch by batch, so that Prometheus sees the counters rise.
            self._wait_until(f"sum(rag_events_total) == {len(self.events)}")
        # Gauges that are read from the store lag behind it, so one reading of 0 is not enough.
        idle = "max_over_time(rag_scoring_backlog[3s]) + max_over_time(rag_drift_backlog[3s]) == 0"
        self._wait_until(idle)
        self._wait_until(f"timestamp(service_signal:rag_drift_paging:max) > {time.time()}")

    def audit(self):
        """Label just enough random answers for an estimate, and return when it has been scraped."""

        def post(path, **body):
            status, text = self.monitor.fetch(f"/api/v1/audits{path}", body | {"author": "test"})
            assert status in (200, 201), text
            return json.loads(text)

        audit = post("", service=SERVICE)["id"]
        for _ in range(MIN_LABELS):
            post(f"/{audit}/{post(f'/{audit}/next')['position']}", faithful=True)
        # Over some seconds, so that a graph with a point each second has it.
        self._wait_until("rag_audit_labels offset 2s")

    def pages(self):
        return self.webhook.bodies("/pager")

    def _wait_until(self, expression):
        wait_for(lambda: self.prometheus.query(expression), expression, timeout=400, interval=0.25)


@pytest.fixture(scope="package")
def chain(kafka, tmp_path_factory, remembering_variables):
    """The chain after healthy traffic, a bad release and an audit. `when_healthy` looks back."""
    with ExitStack() as stack:
        chain = Chain(stack, tmp_path_factory.mktemp("chain"), kafka, remembering_variables)
        chain.play(HEALTHY, 300)
        query = chain.prometheus.query
        chain.when_healthy = {
            "pages": chain.pages(),
            "alerts": query('last_over_time(ALERTS{alertstate="firing"}[1h])'),
            "baseline": query(f'rag_drift_baseline{{service="{SERVICE}", signal="faithfulness"}}'),
            "scores": query("rag_faithfulness_ratio_count"),
            "means": query("last_over_time(service_signal:rag_signal:mean5m[1h])"),
        }
        chain.play(BAD, 100)
        chain.audit()
        yield chain
