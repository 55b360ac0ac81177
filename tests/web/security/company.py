"""The real application over two teams' services, each with every kind of data."""

from contextlib import asynccontextmanager, closing
from dataclasses import replace

from aiohttp import DummyCookieJar
from aiohttp.test_utils import TestClient, TestServer
from prometheus_client import CollectorRegistry

from monitor.pipeline.scoring.worker import ScoringWorker
from monitor.service import Service
from monitor.settings import Settings
from tests.pipeline.drift.replicas import QUICK
from tests.review.conftest import Site
from tests.review.test_overview import watch_for_drift
from tests.scoring.fakes import FakeScorer
from tests.support.events import vote
from tests.support.help_desk import questions
from tests.support.scripted import ScriptedScorer

OWN, OTHER = "legal", "zqx"  # Each is also in every id, label and text of its service.
LEVELS = ("ingest", "read", "review", "admin")
SETTINGS = QUICK | {
    "sample_rate": 1,
    "api_token": "operator",
    "ingest_token": "collector",
    "external_url": "http://localhost/rag",
    "tokens": [
        *(
            {"name": f"{level} desk", "token": f"{level}-key", "services": [OWN], "access": level}
            for level in LEVELS
        ),
        {"name": f"{OTHER} desk", "token": "other-key", "services": [OTHER], "access": "admin"},
    ],
    "services": {
        name: {
            "signals": {f"{name}_score": {"better": "higher"}},
            "checks": {f"{name}_check": {"must_match": name}},
            "drift_release_labels": ["prompt", f"{name}_label"],
        }
        for name in (OWN, OTHER)
    },
}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Company(Site):
    """A `Service` whose workers the test moves by hand. Its client is the operator."""

    def __init__(self, settings, clock):
        super().__init__(settings, clock)
        self.database.close()
        self.service = Service(settings, ScriptedScorer, clock)
        self.runtime, self.database = self.service.runtime, self.service.runtime.database
        self.database.open()
        self.app = self.service._runner.app
        self._start = clock.now
        apart = replace(self.runtime, registry=CollectorRegistry())
        self._local_worker = ScoringWorker(apart, self._local_scorer, settings, smallest_batch=500)

    async def fill(self, name):
        """Give a service a history that ends at the same time as any other's. Gives its ids."""
        self.clock.now = self._start
        footer = f"Brightwell has proudly served {name} families across the country since 1987."
        await self._take(name, questions(105))
        await self._take(name, questions(40, lambda _: footer, "v8"))
        bad = [one | {"answer": f"Gold {one['id']} melts."} for one in questions(25, prompt="v8")]
        first, second, *_ = await self._take(name, bad, document="stale")
        await self.send(vote(first, service=name, comment=f"{name} comment"))
        await watch_for_drift(self.service.drift)
        broken = {"id": f"{name}-broken", "service": name, "latency_ms": -1}
        await self.client.post("/v1/events", json=broken, headers=bearer("collector"))
        await self.post("erasures", id=second, service=name)
        await self.post(f"answers/{name}/{first}/label", author=name, faithful=False, note=name)
        audit = await self.post("audits", 201, service=name, author=name)
        [incident] = (await self.get("incidents", service=name))["incidents"]
        [sentence, *_] = (await self.get(f"incidents/{incident['id']}"))["recurring_sentences"]
        ids = {"answer": first, "audit": audit["id"], "incident": incident["id"]}
        return ids | {"service": name, "sentence": sentence["id"]}

    async def _take(self, name, events, document="page"):
        self.clock.now += 60
        for number, event in enumerate(events):
            [text] = event["contexts"]
            event |= {
                "id": f"{name}-{event['id']}",
                "service": name,
                "query": f"{name} {event['query']}",
                "contexts": [
                    {"id": f"{name}-{document}", "text": text},
                    {"id": "in-both", "text": f"Written by {name}."},
                ],
                "labels": event["labels"] | {f"{name}_label": name},
                "latency_ms": {"total": 900, f"{name}_stage": 100},
                "scores": {f"{name}_score": number % 2, f"{name}_undeclared": 1},
                "user_id": f"user-{number}",  # The same people use both.
            }
        await self.send(*events)
        await self.score_all(FakeScorer())
        await watch_for_drift(self.service.drift)
        return [event["id"] for event in events]


@asynccontextmanager
async def open_company(store, clock, **settings):
    company = Company(Settings(**SETTINGS | settings, store=store), clock)
    server = TestServer(company.app)
    with closing(company.database):
        async with TestClient(
            server, cookie_jar=DummyCookieJar(), headers=bearer("operator")
        ) as client:
            company.client = client
            yield company
