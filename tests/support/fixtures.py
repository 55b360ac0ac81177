"""Stores and services inside the test's own process."""

import asyncio
import json
import shutil
import time
from contextlib import AsyncExitStack, closing
from functools import cached_property
from pathlib import Path

import aiohttp
import pytest

from monitor.pipeline.maintenance import StoreMaintenance
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.scoring.worker import ScoringWorker
from monitor.service import Service
from monitor.settings import Settings
from monitor.store.database import Database
from tests.support.scrape import Scrape
from tests.support.scripted import ScriptedScorer


class Clock:
    def __init__(self, now=1_800_000_000.0):
        self.now = now

    def __call__(self):
        return self.now


class LocalScorer:
    """Stands in for `ScorerProcess`: scoring in this process is quicker than starting one."""

    is_up = True

    def __init__(self, scorer):
        self.scorer = scorer

    def fingerprint_of(self, service):
        return self.scorer.fingerprint

    async def score(self, contents, services, time_limit=None):
        return self.scorer.score(contents)


class Pipeline:
    """A replica with no server and no background work. The test moves it, and its clock."""

    def __init__(self, settings, clock):
        self.settings = settings
        self.clock = clock
        self.runtime = Runtime.create(settings, ScriptedScorer, clock)
        self.database = self.runtime.database
        self.maintenance = StoreMaintenance(self.runtime, settings)
        self._local_scorer = LocalScorer(None)
        self.database.open()

    async def send(self, *events):
        ingest = self.runtime.ingest
        parsed = [ingest.decoder.parse(json.dumps(event).encode()) for event in events]
        await ingest.submit([ingest.decode(data, "no-id") for data in parsed])

    async def score_all(self, scorer=None):
        """Let the scoring worker empty the queue, with the scripted scorer unless one is given."""
        self._local_scorer.scorer = scorer or ScriptedScorer()
        while await self._local_worker.score_next_batch():
            pass

    @cached_property
    def _local_worker(self):
        return ScoringWorker(self.runtime, self._local_scorer, self.settings, smallest_batch=500)

    def scoring_worker(self):
        return ScoringWorker(self.runtime, self.runtime.scorer, self.settings)

    def scrape(self):
        return Scrape.of(self.runtime.registry)

    def rows(self, table):
        query = table.select().order_by(*table.primary_key)
        return self.database.read_now(lambda connection: connection.execute(query).all())


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.servers)])
def store(request, tmp_path):
    """The location of an empty store. A test that uses it runs on both kinds.

    For a test that uses `create_store`, as `new_pipeline` does, PostgreSQL's comes migrated.
    """
    if request.param == "sqlite":
        return str(tmp_path / "monitor.db")
    is_migrated = "create_store" in request.fixturenames
    return request.getfixturevalue("migrated_postgres_url" if is_migrated else "postgres_url")


def _migrated(location):
    with closing(Database(location)) as database:
        database.open()
    return location


@pytest.fixture(scope="session")
def postgres_template(postgres):
    return _migrated(postgres.create_database())


@pytest.fixture
def migrated_postgres_url(postgres, postgres_template):
    url = postgres.create_database(copy_of=postgres_template)
    yield url
    postgres.start().drop_database(url)


@pytest.fixture(scope="session")
def create_store(tmp_path_factory):
    """Copies a migrated SQLite store to a path that has none, sooner than migrating there."""
    template = _migrated(str(tmp_path_factory.mktemp("template") / "monitor.db"))

    def create(location):
        if "://" not in location and not Path(location).exists():
            shutil.copy(template, location)

    return create


@pytest.fixture
async def new_pipeline(store, clock, create_store):
    """Builds replicas from settings. They share one store, and sample everything by default."""
    built = []

    def build(**settings):
        create_store(store)
        built.append(Pipeline(Settings(**{"store": store, "sample_rate": 1} | settings), clock))
        return built[-1]

    yield build
    for pipeline in built:
        if pipeline.runtime.scorer:
            await pipeline.runtime.scorer.stop()
        pipeline.database.close()


@pytest.fixture
async def new_service(tmp_path, create_store):
    """Starts a `Service` with the scripted scorer. Gives it, and an HTTP client for it."""
    async with AsyncExitStack() as stack:

        async def start(**settings):
            defaults = {"store": str(tmp_path / "service.db"), "port": 0, "sample_rate": 1}
            if "store" not in settings:
                create_store(defaults["store"])
            service = Service(Settings(**defaults | settings), ScriptedScorer)
            await stack.enter_async_context(service)
            return service, await stack.enter_async_context(aiohttp.ClientSession(service.url))

        yield start


async def metric_reaches(service, name, at_least, /, **labels):
    """The first scrape of an in-process service in which it does."""
    deadline = time.monotonic() + 120
    while (scrape := Scrape.of(service.runtime.registry)).total(name, **labels) < at_least:
        assert time.monotonic() < deadline, f"{name}{labels} is {scrape.total(name, **labels)}"
        await asyncio.sleep(0.05)
    return scrape
