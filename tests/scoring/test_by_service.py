import pytest

from monitor.errors import UserError
from monitor.scoring.by_service import ServiceScorers
from monitor.scoring.loading import load_scorer
from monitor.scoring.models import bundle, toolkit
from monitor.scoring.settings import ScoringSettings

pytestmark = pytest.mark.models


def _scorers(**services):
    judge = {"judge_url": "http://127.0.0.1:9/v1", "judge_model": "never-asked"}
    settings = ScoringSettings(profile="fast", scoring_threads=1, **judge, services=services)
    return ServiceScorers.loaded(settings, load_scorer)


def test_scorers_share_their_models_and_the_judges_budget():
    scorers = _scorers(
        wiki={"profile": "fast"},
        legal={"judge_second_opinion": True},
        world={"judge_second_opinion": True, "multilingual": True},
    )
    general, legal, world = map(scorers.of, (None, "legal", "world"))

    assert scorers.of("wiki") is scorers.of("unknown") is general
    assert len({general.fingerprint, legal.fingerprint, world.fingerprint}) == 3
    assert general.toolkit.words is legal.toolkit.words is world.toolkit.words
    assert legal.endpoint.budget is world.endpoint.budget


def test_a_scorer_that_cannot_load_is_told_with_its_service():
    with pytest.raises(UserError, match=r"service `legal`.*missing\.json"):
        _scorers(legal={"calibration": "missing.json"})


def test_pull_fetches_what_any_service_needs(monkeypatch):
    monkeypatch.setattr(toolkit.Toolkit, "load_all", lambda self: "")
    services = {"legal": {"profile": "light"}, "world": {"profile": "light", "multilingual": True}}
    names = [
        model.name for model in bundle.fetch(ScoringSettings(profile="fast", services=services))
    ]

    assert any("xsmall" in name for name in names) and any("mDeBERTa" in name for name in names)
    assert not any("v3-base-mnli-fever" in name for name in names)
