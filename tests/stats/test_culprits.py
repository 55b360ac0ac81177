import numpy as np
import pytest
from scipy.stats import hypergeom

from benchmarks.documents import naming
from monitor.stats.culprits import Sightings, find_culprits, fisher_tail


def named(*kinds):
    """Each kind of answer is its documents, its number, and how many of those failed."""
    rows = [(documents, n < failed) for documents, count, failed in kinds for n in range(count)]
    answers = np.array([index for index, (documents, _) in enumerate(rows) for _ in documents])
    documents = np.array([document for documents, _ in rows for document in documents])
    seen = Sightings(np.array([failed for _, failed in rows]), answers, documents)
    return sorted(
        n for one in find_culprits(seen, 0.01, 25) for n in (one.document, *one.inseparable)
    )


HEALTHY = [([10 + n], 100, 10) for n in range(10)]


@pytest.mark.parametrize(
    ("kinds", "culprits"),
    [
        pytest.param([([0], 5000, 500), ([1], 20, 18)], [1], id="most failures, by popularity"),
        pytest.param([([0], 2, 2)], [], id="too few to tell"),
        pytest.param([([0], 20_000, 2600)], [], id="surely but only a little worse"),
        pytest.param([([0, 1], 40, 36), ([0], 10, 9), ([1], 10, 1)], [0], id="a companion"),
        pytest.param([([0, 1], 30, 30), ([0], 10, 8)], [0], id="a companion that is never alone"),
        pytest.param([([0, 1], 40, 36)], [0, 1], id="inseparable"),
        pytest.param([([0, 1], 20, 18), ([0], 20, 18), ([1], 20, 18)], [0, 1], id="both at fault"),
        pytest.param(
            [([0, 3], 15, 12), ([1, 3], 15, 12), ([2, 3], 15, 12), ([3], 8, 0)],
            [0, 1, 2],
            id="a companion of several",
        ),
    ],
)
def test_only_the_documents_at_fault_are_named(kinds, culprits):
    assert named(*HEALTHY, *kinds) == culprits


def test_culprits_in_most_answers_do_not_hide_behind_each_other():
    assert named(*(([n], 1000, 200) for n in range(3)), ([3], 1500, 45)) == [0, 1, 2]


@pytest.mark.parametrize("without", [0, 50])
def test_document_in_nearly_every_answer_is_no_suspect(without):
    assert named(([0], 1000, 600), ([1], without, 0)) == []


@pytest.mark.parametrize(("times", "rate", "least"), [(0, 0, 0), (30, 0.7, 27)])
def test_among_thousands_of_documents_chance_names_none(times, rate, least):
    random = np.random.default_rng(1)
    runs = [naming.page(random, 3000, 6000, times, rate) for _ in range(10)]
    assert sum(len(culprits & found) for culprits, found in runs) >= least
    assert sum(bool(found - culprits) for culprits, found in runs) <= 1


@pytest.mark.parametrize("counts", [(5, 5, 60, 5), (30, 0, 500, 40), (9000, 990, 10**5, 10**4)])
def test_exact_chance_is_scipys(counts):
    answers, failures, total, total_failures = counts
    expected = hypergeom.sf(failures - 1, total, total_failures, answers)
    assert fisher_tail(*counts) == pytest.approx(expected, rel=1e-6)
