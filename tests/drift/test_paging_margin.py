"""`hallucination_rate` pages at a margin that follows from its baseline, unless one is set."""

import numpy as np
import pytest

from benchmarks.drift.streams import Stream, binary, steps
from monitor.drift.detector import DriftDetector
from monitor.drift.settings import DriftSettings
from monitor.drift.status import service_status


def rates(random, *parts):
    return Stream({"hallucination_rate": binary(random, 1 - steps(*parts))})


def severities(stream, **settings):
    return [one.alarm.severity for one in stream.transitions(**settings) if one.state == "firing"]


def test_small_rise_is_a_ticket_until_a_large_one_takes_its_place(random):
    stream = rates(random, (1200, 0.25), (3000, 0.35), (300, 0.7))
    assert severities(stream) == ["ticket", "page"]
    assert stream.first_page().index > 4200


@pytest.mark.parametrize(
    "settings", [{"drift_margin": 0.05}, {"drift_margins": {"hallucination_rate": 0.05}}]
)
def test_margin_that_was_set_pages_as_it_says(random, settings):
    assert severities(rates(random, (1200, 0.25), (3000, 0.35)), **settings) == ["page"]


@pytest.mark.parametrize(("every", "margin"), [(1000, 0.05), (25, 0.07), (4, 0.15)])
def test_status_shows_where_a_page_begins(every, margin):
    detector = DriftDetector(DriftSettings())
    for row in Stream({"hallucination_rate": 1.0 * (np.arange(1000) % every > 0)}).observations():
        detector.observe(row)
    status = service_status(detector).signals["hallucination_rate"]
    assert status.limit == pytest.approx(status.baseline + 0.05)
    assert status.paging_limit == pytest.approx(status.baseline + margin, abs=0.005)


def test_page_is_never_shown_to_begin_before_the_limit():
    detector = DriftDetector(DriftSettings(drift_baseline_scores=100))
    for row in Stream({"hallucination_rate": 1.0 * (np.arange(300) % 18 > 0)}).observations():
        detector.observe(row)
        status = service_status(detector).signals["hallucination_rate"]
        assert status.paging_limit is None or status.limit <= status.paging_limit
