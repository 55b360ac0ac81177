"""Recurring sentences and endings in `backtest`, on the records that `score` writes."""

import json
from dataclasses import replace

import pytest

from monitor.cli.commands.backtest import backtest
from monitor.cli.commands.score import score
from monitor.cli.options import FileFlags, Format
from monitor.evaluation import file_scoring
from tests.scoring.fakes import FakeScorer
from tests.support.help_desk import FOOTER, questions

REFUNDS = {
    "How do refunds work?": "Refunds reach your card within a week. Keep the receipt.",
    "When is my money back?": "The money is refunded to your card in a week. Weekends count.",
    "Can I be refunded in cash?": "Refunds go to the card that paid. Cash is never given.",
    "Do I need proof?": "A refund needs the receipt. A card statement does too.",
    "Why is my refund late?": "Banks may hold a refund for a week. Ask about your card.",
    "Is postage refunded?": "Postage is refunded with the order. Send its receipt.",
}


@pytest.fixture
def changes(tmp_path, monkeypatch, capsys):
    """Scores 300 healthy answers and then these, and gives what `backtest` finds."""
    monkeypatch.setattr(file_scoring, "load_scorer", lambda settings: FakeScorer())

    def run(events, settings="", format=Format.JSONL):
        answers, scores, config = (tmp_path / name for name in ("a.jsonl", "s.jsonl", "c.yaml"))
        answers.write_text("\n".join(map(json.dumps, questions(300) + events)))
        config.write_text(f"drift_baseline_scores: 200\n{settings}")
        score(answers, format=Format.JSONL, reading=FileFlags())
        scores.write_text(capsys.readouterr().out)
        backtest(scores, format, config=config, reading=FileFlags())
        printed = capsys.readouterr().out
        return printed if format == Format.TABLE else list(map(json.loads, printed.splitlines()))

    return run


def fired(changes, severity):
    return {
        one["signal"] for one in changes if (one["state"], one["severity"]) == ("firing", severity)
    }


def with_footer(count, every=1):
    return questions(count, lambda index: "" if index % every else FOOTER, "v8")


def test_footer_is_one_ticket_with_its_text_share_and_release_until_it_goes(changes):
    began, ended = changes(with_footer(100) + questions(110, prompt="v9"))
    assert (began["signal"], began["severity"]) == ("recurring_sentence", "ticket")
    assert (began["sentence"], began["current"]) == (FOOTER.rstrip("."), 1)
    assert began["suspect"] == {"label": "prompt", "value": "v8"}
    assert (ended["signal"], ended["state"]) == ("recurring_sentence", "resolved")


@pytest.mark.parametrize(
    ("settings", "pages"),
    [
        ("tier: high-stakes", True),
        ("services: {legal: {tier: high-stakes}}", False),
        ("tier: high-stakes\ndrift_page_signals: [faithfulness]", False),
        ("drift_page_signals: [recurring_sentence]", True),
    ],
)
def test_sentence_pages_where_stakes_are_high_unless_told_otherwise(changes, settings, pages):
    found = changes(with_footer(40), settings)
    assert fired(found, "page" if pages else "ticket") == {"recurring_sentence"}


def test_table_names_the_sentence_and_says_that_nothing_paged(changes):
    printed = changes(with_footer(40), format=Format.TABLE)
    assert "proudly served families" in printed and "would not have paged" in printed


def test_footer_of_two_sentences_in_changing_words_does_not_page(changes):
    def footer(index):
        audience = ("families", "customers", "people")[index % 3]
        return f"{FOOTER.replace('families', audience)} Your chat number is {10_000 + index}."

    found = changes(questions(150, footer, "v8"))
    assert (fired(found, "page"), fired(found, "ticket")) == (set(), {"recurring_sentence"})


def test_footer_on_a_small_canary_does_not_page(changes):
    new, old = with_footer(40), questions(360)
    found = changes([one for n in range(40) for one in (new[n], *old[9 * n : 9 * n + 9])])
    assert (fired(found, "page"), fired(found, "ticket")) == (set(), {"recurring_sentence"})


def test_relevancy_that_a_footer_lowers_does_not_page(changes, monkeypatch):
    class Strict(FakeScorer):
        def score(self, answers):
            rated = [0.6 if FOOTER in content.answer else 0.9 for content in answers]
            pairs = zip(super().score(answers), rated, strict=True)
            return [replace(one, answer_relevancy=relevancy) for one, relevancy in pairs]

    monkeypatch.setattr(file_scoring, "load_scorer", lambda settings: Strict())
    assert fired(changes(with_footer(100)), "page") == set()


def test_fault_behind_a_footer_still_pages(changes):
    faulty = questions(150, lambda index: f"It weighs {index} tons. {FOOTER}", "v9")
    assert "hallucination_rate" in fired(changes(with_footer(60) + faulty), "page")


@pytest.mark.parametrize(
    "events",
    [
        questions(200, lambda n: f"A handling fee of ${n} applies to every order.", "v8"),
        questions(200, lambda n: "Nobody ever gets anything before Easter.", "v8", REFUNDS),
        [one | {"answer": "Something went wrong. Try later."} for one in questions(200)],
    ],
    ids=["its figure varies", "it is on one topic", "it is the whole answer"],
)
def test_wrong_sentence_that_recurs_still_pages(changes, events):
    found = changes(events)
    assert "hallucination_rate" in fired(found, "page")
    assert "recurring_sentence" not in fired(found, "ticket")


def test_ignored_sentence_is_neither_page_nor_ticket(changes):
    assert changes(with_footer(100), "ignore_sentences: ['served .* since 1987']") == []


@pytest.mark.parametrize(
    ("fault", "signal"),
    [
        (lambda answer: {"answer": answer[:-4]}, "truncation_rate"),
        (lambda answer: {"finish_reason": "max_tokens"}, "truncation_rate"),
        (lambda answer: {"answer": ""}, "empty_rate"),
    ],
)
def test_answers_that_end_badly_page_with_their_release(changes, fault, signal):
    found = changes([one | fault(one["answer"]) for one in questions(60, prompt="v8")])
    first = next(one for one in found if one["signal"] == signal)
    assert (first["severity"], first["suspect"]["value"]) == ("page", "v8")
