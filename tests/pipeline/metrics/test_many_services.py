import math
from collections import Counter

import pytest
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from monitor.pipeline.metrics.catalog import AUDIT_GAUGES, Metrics
from monitor.pipeline.metrics.exposition import write_scrape
from monitor.pipeline.metrics.label_limits import LabelLimiter

AWKWARD = 'a"b\\c\nd {0} %s é'


class _Audits:
    def collect(self):
        values = {"labels": True, "agreement_ratio": math.nan, "timestamp_seconds": 1.8e9}
        return AUDIT_GAUGES.families([([AWKWARD], values)])


@pytest.mark.parametrize(
    "accept",
    [
        "",
        "text/plain;version=1.0.0;escaping=allow-utf-8",
        "application/openmetrics-text;version=1.0.0",
        "application/openmetrics-text;version=1.0.0;escaping=dots",
    ],
)
def test_a_scrape_is_byte_for_byte_what_the_library_writes(accept):
    registry = CollectorRegistry()
    metrics = Metrics(registry)
    registry.register(_Audits())
    for service in (AWKWARD, "shop"):
        metrics.duration.observe((service, "total"), [0.02, 3, 500])
        metrics.release_scores.add((service, "model", "", "faithfulness"), 0.75)
        metrics.events.labels(service, "exchange").inc(3)
    metrics.duration.set_exemplar((AWKWARD, "total"), 3, 'x"{y}', 1_800_000_000.25)

    class Frozen:  # The process's own metrics move.
        families = tuple(registry.collect())

        def collect(self):
            return self.families

    pieces, content_type = write_scrape(Frozen(), accept)
    encode, expected_type = choose_encoder(accept)
    assert (b"".join(pieces), content_type) == (encode(Frozen()), expected_type)


def test_services_that_come_late_get_an_equal_share_and_a_new_release_a_place():
    now, exported = 0, set()
    limiter = LabelLimiter(50, lambda: now, lambda *labels: exported.remove(labels))

    def send(service, value):
        label = limiter.label((service,), value)
        if label == value:
            exported.add((service, value))
        return label

    for service in map(str, range(500)):
        for value in map(str, range(20)):
            send(service, value)
    shares = Counter(service for service, _ in exported)
    assert len(exported) == 5000 and len(shares) == 500
    assert min(shares.values()) >= 9 and max(shares.values()) <= 11

    assert send("499", "next") == "__overflow__"
    now += 3601
    assert send("499", "next") == "next" and len(exported) == 5000
