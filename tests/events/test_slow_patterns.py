"""No pattern of a user's holds up the work, whichever setting it is in."""

import random
import re
import threading
import warnings

import pytest
from structlog.testing import capture_logs

from monitor.events.bounds import pacing
from monitor.events.redaction import Redactor
from monitor.events.redaction.custom import WITHHELD, CustomRule
from monitor.signals.ignoring import IgnoredSentences
from monitor.signals.own.readings import Fault, read_answer
from monitor.signals.settings import SignalSettings
from tests.support.events import exchange
from tests.support.fixtures import metric_reaches

LETTERS = "".join(random.Random(0).choices("ab", k=30_000))
SLOW = "a[ab]{1000}[ab]{1000}c"
ENDLESS = r"(a|aa)+$"


@pytest.fixture(autouse=True)
def little_time(monkeypatch):
    monkeypatch.setattr(pacing, "_MOST_OWED_SECONDS", 0.01)
    monkeypatch.setattr(pacing, "_SHARE_OF_TIME", 0)
    monkeypatch.setattr(pacing, "_overdrawn", set())
    yield
    pacing._watched.submit(pacing.pace_of.cache_clear).result()


def test_a_file_does_not_wait_for_a_slow_check_and_takes_no_old_value_for_it():
    own = SignalSettings(checks={"slow": {"must_match": SLOW}, "a": {"must_match": "a"}}).own
    readings = read_answer(own, {"slow": True}, LETTERS)
    assert (readings.values, readings.faults) == ({"a": 1}, {"slow": Fault.SHED})


def test_many_slow_checks_start_one_long_search_at_a_time():
    patterns = [f"{SLOW}{number}" for number in range(8)]
    checks = {f"slow{number}": {"must_match": one} for number, one in enumerate(patterns)}
    release = threading.Event()
    pacing._watched.submit(release.wait)
    try:
        assert set(SignalSettings(checks=checks).own.check(LETTERS).values()) == {None}
        assert len(pacing._left_running) == 1
    finally:
        release.set()


def test_a_slow_sentence_pattern_is_named_once_and_the_others_go_on():
    ignored = IgnoredSentences([SLOW, "since 1987"])
    with capture_logs() as logs:
        assert not ignored.matches(LETTERS)
        assert ignored.matches("Here since 1987.")
    assert [line["pattern"] for line in logs] == [SLOW]


async def test_a_text_that_cannot_be_redacted_in_time_is_neither_kept_nor_scored(new_service):
    service, client = await new_service(redact_patterns={"run": ENDLESS})
    hard = "a" * 80 + "!"
    events = [exchange(1, answer=hard), exchange(2, contexts=[hard]), exchange(3)]
    await client.post("/v1/events", json=events)
    scrape = await metric_reaches(service, "rag_evaluations_total", 3)
    assert scrape.total("rag_evaluations_total", outcome="no_text") == 2
    redactor = Redactor.create(False, {"run": ENDLESS})
    assert redactor.redact(hard, "") == WITHHELD
    assert redactor.redact("Baa", "").startswith("B[RUN_")


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"/users/{id}", r"ab{e}", r"\${d}", r"a{2}", r"a{,2}b", r"a{}", r"a{1, 2}", r"[{]i"),
        *(r"[[:alpha:]]", r"[]a[]+", r"[^]\[ ]+", r"\N{DIGIT ONE}", r"(?#[)a{e}|b", r"\\{s}"),
        *(r"(?<=no\. )\d+(?!x)", r"(?i)(A)\1", r"no\. (?P<value>\d+)"),
    ],
)
def test_a_redaction_pattern_means_what_it_does_to_re(pattern):
    text = r"/users/{id} ab{e} ${d} aab a{} a{1, 2} [a] no. 12 \{s}"
    with warnings.catch_warnings(action="ignore"):
        wanted = [one.span(one.re.groupindex.get("value", 0)) for one in re.finditer(pattern, text)]
    assert wanted == [found[:2] for found in CustomRule.create(pattern).find("KIND", text)]
    assert wanted
