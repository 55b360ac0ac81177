"""The services beside `shop` in a recorded store, which fill the tables added since 0.1.0."""

import json
from dataclasses import replace

from monitor.durations import HOUR
from tests.scoring.fakes import FakeScorer
from tests.support.events import CONTEXT, exchange, vote
from tests.support.fixtures import metric_reaches
from tests.support.help_desk import FOOTER, questions
from tests.support.scripted import ScriptedScorer

OPERATOR_TOKEN = "the-operators'-made-up-token"
DESK_TOKEN = "the-desk-team's-made-up-token"
SETTINGS = {
    "services": {
        "desk": {
            "signals": {"judge": {"better": "higher", "range": [1, 5]}},
            "checks": {"no_gates": {"must_not_match": "Gate"}},
        },
        "asked": {"checks": {"polite": {"ask": "Is the answer polite?"}}},
    },
    "tokens": [
        {"name": "operators", "token": OPERATOR_TOKEN, "access": "admin"},
        {"name": "desk team", "token": DESK_TOKEN, "services": ["desk"], "access": "admin"},
    ],
}
# Each route, and the parts of its reply that are stored, where the rest is wording or passes.
ROUTES = {
    "/api/v1/baselines/desk": None,
    "/api/v1/answers/desk/h-24": None,
    "/api/v1/answers?service=desk&group=document": ["documents"],
    "/api/v1/services/shop/canary?label=prompt&value=v2": ["verdict", "signals"],
    "/api/v1/erasures": ["erasures"],
}
_HEALTHY, _WITH_FOOTER = 110, 30


class SentenceScorer(ScriptedScorer):
    """Scores the desk's answers sentence by sentence, so that one can recur."""

    def _score(self, content):
        if content.contexts[0].text == CONTEXT:
            return super()._score(content)
        return replace(FakeScorer().score([content])[0], fingerprint=self.fingerprint)


def _at_desk(events):
    for number, event in enumerate(events):
        [text] = event["contexts"]
        contexts = [{"id": f"kb-{text.split()[1]}", "text": text}]
        yield event | {
            "service": "desk",
            "contexts": contexts,
            "scores": {"judge": 4 + number % 2},
            "user_id": f"caller-{number}",
        }


async def fill_desk(service, call, clock, produce):
    """Own signals, documents, a sentence that is left out, and two reviewers who disagree."""
    produce([json.dumps(event).encode() for event in _at_desk(questions(_HEALTHY))])
    await metric_reaches(service, "rag_evaluations_total", _HEALTHY, service="desk")
    await metric_reaches(service, "rag_drift_baseline", 0.5, service="desk", signal="judge")
    await metric_reaches(service, "rag_drift_baseline", 0.5, service="desk", signal="faithfulness")

    clock.now += 60
    later = [
        *_at_desk(questions(_WITH_FOOTER, lambda _: FOOTER, "v8")),
        vote("h-24", "down", service="desk", comment="There is no such gate."),
        {"type": "score", "id": "h-24", "service": "desk", "scores": {"judge": 1, "tone": 0.5}},
        {"type": "score", "id": "early", "service": "desk", "scores": {"judge": 2}},
        {"type": "nonsense", "id": "broken-too", "service": "desk"},
    ]
    await call("/v1/events", later, DESK_TOKEN)
    await metric_reaches(service, "rag_evaluations_total", _HEALTHY + _WITH_FOOTER, service="desk")
    await metric_reaches(service, "rag_drift_ticket", 1, signal="recurring_sentence")
    [incident] = (await call("/api/v1/incidents", token=DESK_TOKEN))["incidents"]
    path = f"/api/v1/incidents/{incident['id']}"
    [sentence] = (await call(path))["recurring_sentences"]
    await call(f"{path}/sentences/{sentence['id']}/ignore", {"author": "Ada"}, DESK_TOKEN)

    for author, faithful in (("Ada", False), ("Bo", True)):
        label = {"faithful": faithful, "reference": f"As {author} says.", "note": f"By {author}"}
        await call("/api/v1/answers/desk/h-24/label", label | {"author": author}, DESK_TOKEN)


async def fill_with_trouble(service, call, clock):
    """A question that the judge never answers, and a producer whose clock is slow."""
    await call("/v1/events", exchange("unanswered", service="asked"))
    await metric_reaches(service, "rag_evaluations_total", 1, service="asked")
    late = {"service": "slow", "timestamp": clock.now - 2 * HOUR}
    await call("/v1/events", [exchange(f"late-{n}", **late) for n in range(3)])
    await metric_reaches(service, "rag_evaluations_total", 3, service="slow")
    await metric_reaches(service, "rag_event_skew_seconds", HOUR)
