from dataclasses import replace

import numpy as np
import pytest

from benchmarks.canary import independent
from benchmarks.canary.traffic import Service
from monitor.canary.judging import Evidence, judge
from monitor.canary.series import Series
from monitor.drift.settings import DriftSettings
from monitor.drift.tallies import Tally
from monitor.durations import HOUR
from monitor.signals.registry import SIGNALS


def series(levels, first_key=0, **columns):
    levels = np.array(levels, dtype=float)
    keys, ones = first_key + np.arange(len(levels)), np.ones(len(levels))
    return replace(Series(levels, ones, ones, keys, keys), **columns)


def verdict(canary, others, signal="faithfulness", settings=None, **more):
    evidence = Evidence(SIGNALS[signal], canary, others, **{"is_concurrent": True} | more)
    return judge([evidence], settings or DriftSettings())


USUAL = series([1] * 19 * 100 + [0] * 100, 10_000)


def test_the_promised_error_rates_and_delay():
    random, service, polls = np.random.default_rng(0), Service(0.3), independent.POLLS
    other = independent.reference(service, random, 80, share=0.5)
    equal, worse = (
        independent.verdicts(service, independent.samples(one, random, 80, polls), other)
        for one in (service, service.worse("faithfulness"))
    )
    assert (equal == "rollback").any(axis=1).mean() <= 0.05
    assert (worse == "promote").any(axis=1).mean() <= 0.05
    assert (equal[:, np.searchsorted(polls, 600) - 1] == "promote").mean() > 0.5


@pytest.mark.parametrize(("level", "if_varied"), [(1, "promote"), (0, "rollback")])
@pytest.mark.parametrize("column", ["sessions", "questions"])
def test_one_session_or_question_decides_nothing(level, if_varied, column):
    assert verdict(series([level] * 500), USUAL).verdict == if_varied
    alone = verdict(series([level] * 500, **{column: np.zeros(500, int)}), USUAL)
    assert (alone.verdict, alone.growth) == ("wait", None)
    assert column[:-1] in alone.findings[0].note


@pytest.mark.parametrize(("flood", "rest", "expected"), [(0, 1, "promote"), (1, 0.8, "rollback")])
def test_a_flood_of_one_question_leaves_the_verdict_to_the_others(flood, rest, expected):
    asked = np.minimum(np.arange(3000), 300)
    canary = series(np.where(asked == 300, flood, rest), questions=asked)
    assert verdict(canary, USUAL).verdict == expected


def test_a_few_questions_that_both_sides_get_are_the_traffic():
    asked = np.arange(400) % 10
    others = series(np.ones(400), 10_000, questions=asked)
    assert verdict(series(np.ones(400), questions=asked), others).verdict == "promote"
    assert verdict(series(asked > 1, questions=asked), others).verdict == "rollback"


def test_a_bad_hour_for_everyone_does_not_count_against_the_side_that_grew():
    def side(good_hour, bad_hour, first_key):
        levels = [1] * good_hour + [0, 1] * (bad_hour // 2)
        return series(levels, first_key, times=np.repeat([0.0, HOUR], [good_hour, bad_hour]))

    judged = verdict(side(100, 1000, 0), side(1900, 1000, 10_000))
    assert judged.findings[0].comparison.difference == pytest.approx(0)


def test_days_that_differ_take_more_evidence_against_a_baseline():
    canary, nobody = series([0.9] * 2000), series([])
    past = {"is_concurrent": False, "prefers_baseline": True}
    past["baseline"] = Tally.from_moments(5000, 0.96, 0.1)
    assert verdict(canary, nobody, **past).verdict == "rollback"
    judged = verdict(canary, nobody, **past, day_deviation=0.03)
    assert judged.verdict == "wait"
    assert "days differ" in judged.findings[0].note


def test_the_hallucination_rate_has_the_margin_at_which_it_pages():
    def margin(**settings):
        others = series([1, 1, 1, 0] * 100, 10_000)
        judged = verdict(USUAL, others, "hallucination_rate", DriftSettings(**settings))
        return judged.findings[0].comparison.margin

    assert margin() == pytest.approx(0.15, abs=0.005)
    assert margin(drift_margin=0.05) == 0.05
