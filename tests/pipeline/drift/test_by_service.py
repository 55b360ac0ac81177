"""Each service is tested for drift by its own settings and its own scorer."""

from dataclasses import replace

import pytest

from monitor.pipeline.drift.worker import DriftWorker
from monitor.pipeline.scoring.worker import ScoringWorker
from monitor.scoring.by_service import ServiceScorers
from monitor.scoring.loading import load_scorer
from monitor.store.drift.states import load_state
from tests.pipeline.drift.replicas import Replica, answers, broken, healthy
from tests.support.scripted import ScriptedScorer

pytestmark = pytest.mark.parametrize("store", ["sqlite"], indirect=True)
QUICK = {"drift_baseline_scores": 100, "drift_provisional_days": 0}


async def test_margins_paging_signals_and_persistence_differ(new_pipeline):
    services = {
        "legal": {"drift_persistence_seconds": 0},
        "wiki": {"drift_persistence_seconds": 0, "drift_page_signals": ["satisfaction"]},
        "lax": {"drift_margin": 0.99},
        "new": {"drift_baseline_scores": 5000},
    }
    replica = Replica(new_pipeline(**QUICK, services=services), ScriptedScorer())
    names = [*services, "shop"]
    for traffic in (healthy, broken):
        await replica.take([event for name in names for event in traffic(service=name)])

    def having(gauge):
        samples = replica.pipeline.scrape().matching(f"rag_drift_{gauge}", signal="faithfulness")
        return {sample.labels["service"] for sample in samples if sample.value}

    assert having("active") == {"legal", "wiki", "new", "shop"}
    assert having("paging") == {"legal"}
    assert having("ticket") == {"wiki"}
    provisional = replica.pipeline.scrape().matching(
        "rag_drift_baseline_state", state="provisional"
    )
    assert {sample.labels["service"] for sample in provisional if sample.value} == {"new"}


class _InProcess:
    is_up = True

    def __init__(self, settings):
        self.scorers = ServiceScorers.loaded(settings, load_scorer)
        self.scored = []

    def fingerprint_of(self, service):
        return self.scorers.of(service).fingerprint

    async def score(self, contents, services, time_limit=None):
        self.scored += services
        return self.scorers.score(contents, services)


@pytest.mark.models
async def test_one_services_new_scorer_leaves_the_others_baselines_alone(new_pipeline):
    async def run(count, **services):
        quick = QUICK | {"drift_baseline_scores": 30}
        pipeline = new_pipeline(**quick, profile="fast", scoring_threads=1, services=services)
        scorer = _InProcess(pipeline.settings)
        scoring = ScoringWorker(pipeline.runtime, scorer, pipeline.settings, smallest_batch=64)
        drift = DriftWorker(replace(pipeline.runtime, scorer=scorer), pipeline.settings)
        pipeline.clock.now += 60
        await pipeline.send(*answers(count, 20, service="legal"), *answers(count, 20))
        while await scoring.score_next_batch() or await drift.step() or await drift.rescore():
            pass
        states = [await pipeline.database.read(load_state, name) for name in ("legal", "shop")]
        return scorer, *(saved.status() for saved in states)

    _, legal_before, shop_before = await run(40)
    scorer, legal, shop = await run(5, legal={"multilingual": True})

    def origin(status):
        return status.signals["faithfulness"].origin

    assert shop.fingerprint == shop_before.fingerprint == legal_before.fingerprint
    assert origin(shop) == origin(shop_before) and scorer.scored.count("shop") == 5
    assert legal.fingerprint == scorer.fingerprint_of("legal") != shop.fingerprint
    assert origin(legal).version > origin(legal_before).version
    assert scorer.scored.count("legal") > 30
