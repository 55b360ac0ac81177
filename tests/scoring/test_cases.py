"""Small answers with the result that each must get. They are model-written and model-labelled."""

import json
from pathlib import Path

import pytest

from monitor.events.schema import Content, Context, Turn

pytestmark = [pytest.mark.models, pytest.mark.usefixtures("remembering_models")]


def read(*names):
    paths = (Path(__file__).with_name(f"{name}.jsonl") for name in names)
    return [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]


CASES = read("answers", "variants", "todays_answers", "fresh_answers")

# Known misses, of the kinds that docs/methods.md lists. They are strict, so that a fix shows.
BEYOND_BALANCED = {"fresh-table-answer-7", "fresh-arithmetic-wrong-5"}
BEYOND_FAST = {
    *("paraphrase", "roles-swapped", "roles-swapped-2", "premise-only-in-question"),
    *("faithful-but-tangential", "tangential-2", "off-topic", "relevant-short-2"),
    *("polite-invention-1", "fresh-negative-fact-3"),
}


def cases(misses):
    miss = pytest.mark.xfail(raises=AssertionError, reason="a known weak spot")
    return [
        pytest.param(case, id=case["id"], marks=[miss] if case["id"] in misses else [])
        for case in CASES
    ]


def context_of(given):
    if isinstance(given, str):
        return Context(given)
    return (
        Context(given["text"], given.get("id")) if "text" in given else Context(json.dumps(given))
    )


def content_of(case, answer="answer"):
    contexts = [case["contexts"]] if isinstance(case["contexts"], str) else case["contexts"]
    history = [Turn(t["role"], t.get("text") or t["content"]) for t in case.get("history", ())]
    return Content(case["query"], case[answer], tuple(map(context_of, contexts)), tuple(history))


def check(scorer, case):
    (score,) = scorer.score([content_of(case)])
    for name, expected in case["expect"].items():
        found = len(score.claims) if name == "claims" else getattr(score, name)
        if isinstance(expected, list):
            assert found is not None and expected[0] <= found <= expected[1], name
        elif isinstance(expected, dict):
            assert found != expected["not"], name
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


def test_balanced_tells_a_paraphrase_from_its_twin_that_is_wrong_in_one_place(balanced):
    twins = read("twins")
    faithful, wrong = (
        sum(score.hallucinated for score in balanced.check([content_of(t, side) for t in twins]))
        for side in ("faithful", "wrong")
    )
    assert wrong >= 0.75 * len(twins)
    assert faithful <= 0.12 * len(twins)
