import numpy as np
import pytest

from monitor.evaluation.calibrating import agreement
from monitor.evaluation.calibrating.agreement import Predictions
from monitor.evaluation.calibrating.validation import compare

LABELS = np.arange(120) % 3 == 0
GROUPS = np.arange(120) // 4


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(agreement, "_RESAMPLES", 100)


def noisy(noise, seed=0):
    signal = 2.0 * LABELS - 1 + np.random.default_rng(seed).normal(0, noise, len(LABELS))
    return Predictions(1 / (1 + np.exp(-2 * signal)), signal > 0)


def test_measures_have_their_worked_values():
    labels = np.array([True, True, False, False, False])
    predictions = Predictions.of([1.0, 0.35, 0.65, 0.35, 0.0], [True, False, True, False, False])
    assert agreement.measure(labels, predictions) == pytest.approx(
        {
            "auroc": 4.5 / 6,
            "f1": 0.5,
            "accuracy": 0.6,
            "precision": 0.5,
            "recall": 0.5,
            "false_positive_rate": 1 / 3,
            "calibration_error": (0.3 + 0.65) / 5,
            "brier_score": (0.65**2 + 0.65**2 + 0.35**2) / 5,
        }
    )


def test_copies_of_a_row_in_its_group_do_not_narrow_the_interval():
    copies = np.repeat(np.arange(120), 5)
    once = agreement.estimate(LABELS, noisy(1), np.arange(120))
    again = agreement.estimate(LABELS[copies], noisy(1)[copies], copies)
    assert (again["auroc"].low, again["f1"].high) == pytest.approx(
        (once["auroc"].low, once["f1"].high)
    )


def test_a_few_perfect_rows_do_not_claim_a_certain_recall():
    found = agreement.estimate(LABELS[:12], noisy(0)[np.arange(12)], np.arange(12))["recall"]
    assert (found.value, round(found.low, 2)) == (1, 0.51)


def test_every_row_is_tested_once_by_a_fit_that_saw_none_of_its_group():
    seen = []

    def refit(fitted, tested):
        assert not set(GROUPS[fitted]) & set(GROUPS[tested])
        seen.extend(tested)
        return noisy(1)[tested]

    compare(LABELS, GROUPS, noisy(1), refit)
    assert sorted(seen) == list(range(120))


@pytest.mark.parametrize(
    ("refitted", "result"),
    [
        (noisy(0.3), "better"),
        (Predictions(noisy(1).probability * 0.99, noisy(1).flagged), "no_better"),
        (noisy(1), "no_better"),
        (noisy(9), "worse"),
        (Predictions(noisy(0.3).probability, np.zeros(120, dtype=bool)), "mixed"),
    ],
)
def test_a_refit_is_called_better_only_beyond_chance(refitted, result):
    assert compare(LABELS, GROUPS, noisy(1), lambda _, tested: refitted[tested]).result == result


def test_a_refit_of_the_same_quality_is_seldom_called_better():
    refits = [noisy(1, seed) for seed in range(100, 120)]
    results = [
        compare(LABELS, GROUPS, noisy(1, seed), lambda _, tested, r=refit: r[tested]).result
        for seed, refit in enumerate(refits)
    ]
    assert results.count("better") <= 2


@pytest.mark.parametrize(
    ("rows", "groups", "reason"),
    [
        (np.arange(0), GROUPS, "no row"),
        (np.arange(1), GROUPS, "all the labels are the same"),
        (np.arange(30), GROUPS, "too few (10 yes, 20 no)"),
        (np.flatnonzero(~LABELS), GROUPS, "all the labels are the same"),
        (np.arange(120), GROUPS % 2, "must occur in 5 groups"),
    ],
)
def test_labels_that_cannot_support_a_refit_get_the_reason(rows, groups, reason):
    found = compare(LABELS[rows], groups[rows], noisy(1)[rows], lambda *_: pytest.fail("refitted"))
    assert found.result == "not_refitted" and reason in found.reason
    assert ("auroc" in found.shipped) == (len(set(LABELS[rows])) == 2)
