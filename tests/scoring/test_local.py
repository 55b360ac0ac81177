import math
import subprocess
import sys
from dataclasses import replace

import pytest
from structlog.testing import capture_logs

from monitor.events.schema import Content, Context
from monitor.scoring import reader
from monitor.scoring.loading import load_local_scorer
from monitor.scoring.results import Outcome, Verdict
from monitor.scoring.settings import ScoringSettings

pytestmark = pytest.mark.models

CONTEXTS = (
    Context("Our shop opened in Leeds. Refunds are available within 7 days.", id="kb-7"),
    Context("Approved refunds reach your card after 5 business days.", id="kb-9"),
    Context("Tomatoes grow best in full sun and rich soil.", id="kb-2"),
)
QUESTION = "How do refunds work?"


@pytest.fixture(params=["balanced", "light", "fast"])
def scorer(request):
    return request.getfixturevalue(request.param)


def score(scorer, answer, query=QUESTION, contexts=CONTEXTS):
    return scorer.score([Content(query, answer, contexts)])[0]


def test_each_kind_of_claim_gets_its_verdict_and_evidence(scorer):
    result = score(
        scorer,
        "Refunds are available within 7 days. Refunds are available within 30 days. "
        "Every customer wins a holiday in Portugal.",
    )
    assert [claim.verdict for claim in result.claims] == list(Verdict)
    for claim in result.claims[:2]:
        evidence = claim.evidence[0]
        quoted = CONTEXTS[evidence.context].text[evidence.start : evidence.end]
        assert quoted == "Refunds are available within 7 days."
    assert result.claims[2].evidence == ()
    assert result.contextual_accuracy == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("Refunds are available within 30 days.", "30 days"),
        ("<think>Be brief.</think>**Refunds** are available within **30 days** [1].", "30 days"),
        ('{"answer": "Hello!\\nOur shop opened in Lisbon."}', "Lisbon"),
    ],
)
def test_the_unsupported_words_are_marked_in_the_answer_as_written(scorer, answer, words):
    (claim,) = score(scorer, answer).claims
    assert [answer[found.start : found.end] for found in claim.unsupported_words] == [words]


def test_a_supported_claim_has_no_marks(scorer):
    (claim,) = score(scorer, "You can get a refund within 7 days.").claims
    assert (claim.verdict, claim.unsupported_words) == (Verdict.SUPPORTED, ())


def test_the_verifier_marks_a_word_that_flips_the_meaning(balanced):
    contexts = (Context("Members who cancel after the renewal date are charged for the month."),)
    answer = "You're charged for the month if you cancel before the renewal date."
    (claim,) = score(balanced, answer, contexts=contexts).claims
    assert claim.verdict == Verdict.CONTRADICTED
    assert "before" in [answer[found.start : found.end] for found in claim.unsupported_words]


def test_an_answer_past_the_limit_says_so_and_has_no_score(scorer):
    most = reader.MOST_FAST_CLAIMS if scorer.fingerprint.startswith("fast") else reader.MOST_CLAIMS
    rows = "".join(f"| Shop {n} | {n} days |\n" for n in range(most + 1))
    result = score(scorer, f"| Shop | Refunds within |\n|---|---|\n{rows}")
    assert result.outcome == Outcome.TOO_LONG
    assert result.faithfulness is result.hallucinated is result.answer_relevancy is None


def test_a_claim_that_may_rest_on_an_unreadable_context_is_not_guessed_at(scorer):
    dutch = Context("De winkel is op zondag gesloten, en op zaterdag sluiten wij om vijf uur.")
    contexts = (*CONTEXTS, dutch)
    outcomes = [
        (result.outcome, result.hallucinated)
        for answer in (
            "Customers cannot visit on Sundays.",
            "Refunds are available within 7 days.",
            "Refunds are available within 30 days.",
            "Refunds are available within 30 days. Customers cannot visit on Sundays.",
        )
        if (result := score(scorer, answer, contexts=contexts))
    ]
    assert outcomes == [("unsupported_language", None), ("scored", False), *[("scored", True)] * 2]


def test_contexts_are_counted_by_relevance_and_by_use(scorer):
    result = score(scorer, "Refunds are available within 7 days.")
    assert result.context_relevancy == pytest.approx(2 / 3)
    assert result.context_usage == pytest.approx(1 / 3)
    assert result.citation_accuracy is None
    assert result.context_similarity is None
    relevance = scorer.passage_relevance(QUESTION, [CONTEXTS[0].text, " ", CONTEXTS[2].text])
    assert [probability >= 0.5 for probability in relevance] == [True, False, False]


@pytest.mark.parametrize(
    ("citation", "accuracy"),
    [
        *(("[1]", 1), ("[kb-7]", 1), ("(Passage 1)", 1), ("[1, 3]", 1), ("[doc1]", 1), ("[0]", 1)),
        *(("[3]", 0), ("[kb-2]", 0), ("[9]", 0), ("[kb-1]", 0)),
    ],
)
def test_a_citation_counts_only_if_that_very_context_supports_the_claim(scorer, citation, accuracy):
    result = score(scorer, f"Refunds are available within 7 days {citation}.")
    assert (result.faithfulness, result.citation_accuracy) == (1, accuracy)


def test_a_citation_of_another_context_that_says_the_same_counts(scorer):
    contexts = (*CONTEXTS, Context("Ask at the desk. All refunds are available within 7 days."))
    result = score(scorer, "Refunds are available within 7 days [3][4].", contexts=contexts)
    assert result.citation_accuracy == 1


@pytest.mark.parametrize("answer", ["{}", "...", "👍"])
def test_an_answer_without_words_is_not_relevant(fast, answer):
    assert score(fast, answer).answer_relevancy == 0


def test_context_similarity_comes_on_request():
    scorer = load_local_scorer(ScoringSettings(profile="fast", context_similarity=True))
    assert score(scorer, "Refunds are available within 7 days.").context_similarity == 1
    assert score(scorer, "Penguins swim quickly underwater.").context_similarity < 0.4


def test_off_topic_sentences_lower_relevancy(scorer):
    answer = "Refunds are available within 7 days."
    padding = " Penguins swim quickly under polar ice. The violin has four tuned strings."
    assert (
        score(scorer, answer + padding).answer_relevancy
        < score(scorer, answer).answer_relevancy - 0.2
    )


def test_a_score_does_not_depend_on_its_batch(scorer):
    answers = [
        Content(QUESTION, text, CONTEXTS)
        for text in ("You have a week to ask.", "", "Refunds take 9 days. The shop is in York.")
    ]
    assert scorer.score(answers) == [scorer.score([answer])[0] for answer in answers]


def test_an_answer_that_raises_spoils_no_other_and_leaks_no_text(
    fast, monkeypatch, logged_exceptions
):
    logged_exceptions.expect("ValueError")
    split_claims = reader.split_claims

    def fail_on_secret(answer, *rest):
        if "secret" in answer:
            raise ValueError(answer)
        return split_claims(answer, *rest)

    monkeypatch.setattr(reader, "split_claims", fail_on_secret)
    good = Content(QUESTION, "Refunds are available within 7 days.", CONTEXTS)
    with capture_logs() as logs:
        results = fast.score([good, replace(good, answer="A secret."), good])
    assert "in fail_on_secret" in logs[-1]["exception"]
    assert "A secret." not in repr(logs)
    assert [result.outcome for result in results] == ["scored", "error", "scored"]
    assert results[1].error == "scoring raised ValueError"
    assert results[1].faithfulness is results[1].answer_relevancy is None


def test_a_wrong_claim_at_the_end_of_a_long_answer_is_found(fast):
    result = score(fast, "Refunds are available within 7 days. " * 300 + "Refunds take 90 weeks.")
    assert [claim.verdict == Verdict.SUPPORTED for claim in result.claims] == [True] * 300 + [False]


@pytest.mark.parametrize(
    "content",
    [
        Content(),
        Content("?", "…", (Context("-"),)),
        Content("\ud83d why", "It is \ud83d red \x00.", (Context("It is \udc00 red."),)),
        Content("it", "It is red.", (Context("It is."),)),
        Content("Why? " * 300, "+" * 300 + " red", (Context("%$" * 300 + " red"),)),
    ],
)
@pytest.mark.usefixtures("remembering_models")
def test_odd_text_is_never_an_error(scorer, content):
    assert scorer.score([content])[0].outcome != Outcome.ERROR


def test_without_a_question_claims_are_checked_and_relevancy_does_not_apply(scorer):
    result = score(scorer, "Refunds are available within 7 days.", query=None)
    assert result.faithfulness == 1
    assert result.answer_relevancy is result.context_relevancy is result.query_embedding is None


def test_english_claims_are_not_judged_against_contexts_in_another_language(fast):
    german = (Context("Eine Erstattung ist innerhalb von sieben Tagen nach dem Kauf möglich."),)
    assert score(fast, "Refunds take a week.", contexts=german).outcome == "unsupported_language"


def test_like_questions_get_close_unit_embeddings(scorer):
    questions = ["Can I get a refund?", "How do refunds work?", "Where do penguins live?"]
    first, like, unlike = (score(scorer, "Hello!", query).query_embedding for query in questions)
    assert math.hypot(*first) == pytest.approx(1, abs=1e-4)
    assert math.dist(first, like) < math.dist(first, unlike)


def test_fingerprints_differ_by_profile_and_not_by_run(balanced, fast):
    again = load_local_scorer(ScoringSettings(profile="fast", scoring_threads=1))
    assert balanced.fingerprint != fast.fingerprint == again.fingerprint
    assert score(fast, "").fingerprint == fast.fingerprint


def test_scoring_never_loads_pytorch(balanced):
    program = (
        "import sys; from monitor.scoring import loading, settings;"
        "assert 'numpy' not in sys.modules;"
        "loading.load_scorer(settings.ScoringSettings(profile='fast'));"
        "assert 'onnxruntime' not in sys.modules;"
        "loading.load_scorer(settings.ScoringSettings());"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("answer", ["We do not ship to Canada.", "You cannot pay by cheque."])
def test_a_denial_of_what_the_contexts_never_mention_is_unsupported(balanced, fast, answer):
    assert score(balanced, answer).hallucinated
    assert score(fast, answer).hallucinated
