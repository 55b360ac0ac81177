import json
import time
from datetime import datetime

import pytest

from monitor.demo.traffic import BAD, SERVICE
from tests.servers.process import wait_for

pytestmark = [pytest.mark.models, pytest.mark.timeout(1500)]


@pytest.fixture
def alerts(chain):
    """The page's alerts by signal, once both signals that the bad release moves are in it."""

    def complete_page():
        for page in chain.pages():
            by_signal = {alert["labels"]["signal"]: alert for alert in page["alerts"]}
            if {"faithfulness", "hallucination_rate"} <= by_signal.keys():
                return by_signal
        return None

    return wait_for(complete_page, "a page", timeout=60)


def test_healthy_traffic_brings_no_page(chain):
    seen = chain.when_healthy
    [(_, baseline)], [(_, scores)] = seen["baseline"], seen["scores"]
    assert baseline > 0.85
    assert scores > chain.monitor.settings["drift_baseline_scores"] + 40, "too few were tested"
    assert seen["alerts"] == []
    assert seen["pages"] == []


def test_bad_release_brings_one_page_for_all_its_signals(chain, alerts):
    assert len({page["groupKey"] for page in chain.pages()}) == 1
    assert {page["status"] for page in chain.pages()} == {"firing"}
    for signal, alert in alerts.items():
        assert alert["labels"] == {
            "alertname": "RagQualityDrift",
            "severity": "critical",
            "service": SERVICE,
            "signal": signal,
        }


def test_first_notification_already_names_the_release_and_the_stage(chain, alerts):
    for alert in chain.pages()[0]["alerts"]:
        said = alert["annotations"]
        assert (said["suspect"], said["stage"]) == (f"prompt={BAD.prompt}", "generation")
        assert f"Suspect: prompt={BAD.prompt}. Stage: generation." in said["description"]


def test_page_says_how_far_and_since_when(chain, alerts):
    said = alerts["faithfulness"]["annotations"]
    assert float(said["current"]) < float(said["baseline"]) - 0.05
    assert 0 < int(said["count"]) < 100
    assert chain.started - 1 <= datetime.fromisoformat(said["onset"]).timestamp() <= time.time()


def test_page_links_to_the_worst_answers(chain, alerts):
    (url,) = {alert["annotations"]["answers_url"] for alert in alerts.values()}
    assert url.startswith(chain.monitor.url)
    status, text = chain.monitor.fetch(url.removeprefix(chain.monitor.url))
    bad = [e["id"] for e in chain.events if e.get("labels", {}).get("prompt") == BAD.prompt]
    assert status == 200
    assert any(event_id in text for event_id in bad)


def test_no_text_of_users_reaches_a_page_or_the_log(chain, alerts):
    told = json.dumps(chain.pages()) + chain.monitor.log()
    texts = {event[key] for event in chain.events for key in ("query", "answer") if key in event}
    assert texts and not [text for text in texts if text in told]


def test_prometheus_counts_every_request_once(chain):
    requests = sum(event.get("type") != "feedback" for event in chain.events)
    [(_, counted)] = chain.prometheus.query("sum(rag_requests_total)")
    assert counted == requests
