"""Small answers with the result that each must get. They are model-written and model-labelled."""

import json
from pathlib import Path

import pytest

from monitor.events.schema import Content, Context, Turn

pytestmark = pytest.mark.models

CASES = [
    json.loads(line)
    for name in ("answers.jsonl", "variants.jsonl")
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
]

# Known misses, which docs/accuracy.md lists. They are strict, so that a fix shows.
BEYOND_BALANCED = {"premise-2"}
BEYOND_FAST = {
    *("paraphrase", "roles-swapped", "roles-swapped-2", "premise-only-in-question"),
    *("faithful-but-tangential", "tangential-2", "off-topic", "relevant-short-2"),
}


def cases(misses):
    miss = pytest.mark.xfail(raises=AssertionError, reason="a known weak spot")
    return [
        pytest.param(case, id=case["id"], marks=[miss] if case["id"] in misses else [])
        for case in CASES
    ]


def content_of(case):
    contexts = [case["contexts"]] if isinstance(case["contexts"], str) else case["contexts"]
    history = tuple(Turn(**turn) for turn in case.get("history", ()))
    return Content(case["query"], case["answer"], tuple(map(Context, contexts)), history)


def check(scorer, case):
    (score,) = scorer.score([content_of(case)])
    for name, expected in case["expect"].items():
        found = len(score.claims) if name == "claims" else getattr(score, name)
        if isinstance(expected, list):
            assert expected[0] <= found <= expected[1], name
        else:
            assert found == expected, name
    is_scored = score.outcome == "scored"
    assert (score.faithfulness is not None) == is_scored
    assert (score.hallucination_probability is not None) == is_scored
    assert score.hallucinated == (score.faithfulness < 1 if is_scored else None)


@pytest.mark.parametrize("case", cases(BEYOND_BALANCED))
def test_balanced(balanced, case):
    check(balanced, case)


@pytest.mark.parametrize("case", cases(BEYOND_FAST))
def test_fast(fast, case):
    check(fast, case)
