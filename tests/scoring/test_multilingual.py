import os

import pytest

from monitor.events.schema import Content, Context
from monitor.scoring.loading import load_local_scorer
from monitor.scoring.settings import ScoringSettings

pytestmark = pytest.mark.models

GERMAN = "Der Wasserkocher hat zwei Jahre Garantie. Geschenkkarten werden nicht erstattet."
ENGLISH = "The kettle has a two-year warranty. Gift cards cannot be refunded."
SPANISH = "¿Cuánto dura la garantía del hervidor?"


@pytest.mark.parametrize(
    "refusal",
    [
        "Leider habe ich dazu keine Informationen.",
        "Lo siento, no tengo esa información.",
        "Désolé, je n'ai pas cette information.",
        "मेरे पास इसकी जानकारी नहीं है।",
    ],
)
def test_refusals_in_other_languages_are_refusals(refusal):
    scorer = load_local_scorer(ScoringSettings(profile="fast", multilingual=True))
    (score,) = scorer.score([Content(SPANISH, refusal, (Context(GERMAN),))])
    assert score.outcome == "refusal"


@pytest.mark.skipif(
    not os.environ.get("TEST_MULTILINGUAL"), reason="downloads 1.5 GB; set TEST_MULTILINGUAL=1"
)
def test_the_multilingual_models_judge_within_and_across_languages():
    scorer = load_local_scorer(ScoringSettings(multilingual=True, model_runtime="torch"))
    question = "Wie lange gilt die Garantie für den Wasserkocher?"
    cases = [
        (question, "Die Garantie für den Wasserkocher gilt zwei Jahre.", GERMAN, 1),
        (question, "Der Wasserkocher hat fünf Jahre Garantie.", GERMAN, 0),
        (SPANISH, "El hervidor tiene dos años de garantía.", ENGLISH, 1),
        (SPANISH, "Las tarjetas de regalo se pueden reembolsar.", ENGLISH, 0),
    ]
    scores = scorer.score([Content(q, a, (Context(c),)) for q, a, c, _ in cases])
    assert [score.faithfulness for score in scores] == [case[-1] for case in cases]
    assert [score.answer_relevancy > 0.6 for score in scores] == [True, True, True, False]
