"""Replicas on one topic and one store, and the audit of what they stored."""

import time
from collections import defaultdict
from contextlib import ExitStack, closing
from itertools import count

import sqlalchemy as sa

from monitor.events.sampling import sample_point
from monitor.store.database import Database, StoreUnavailableError
from monitor.store.events.traffic import traffic_totals
from monitor.store.schema import tables
from tests.faults.load import Load
from tests.servers.process import wait_for
from tests.support.service import ServiceProcess

SAMPLE_RATE = 0.25


class Cluster(ExitStack):
    def __init__(self, broker, store, directory, rate, **settings):
        super().__init__()
        self.broker, self.store = broker, store
        self.topic = broker.create_topic(partitions=4)
        self.takers = []  # The replicas that take events.
        self.load = Load(broker, self.topic, self.takers, rate)
        self.figures = defaultdict(list)  # What the faults have measured, by name.
        self._directory = directory
        self._settings = settings
        self._numbers = count()

    def add_replica(self, role="all"):
        name = f"replica-{next(self._numbers)}"
        replica = ServiceProcess(
            self._directory / name,
            *("--kafka", self.broker.address, "--topic", self.topic, "--group", self.topic),
            scripted=True,
            store=f"{self.store}?application_name={name}" if "://" in self.store else self.store,
            role=role,
            sample_rate=SAMPLE_RATE,
            scoring_lease=3,
            scoring_timeout=2,
            drift_baseline_scores=50,
            **self._settings,
        )
        self.callback(replica.stop)
        replica.launch()
        if role != "score":
            self.takers.append(replica)
        return replica

    def is_sampled(self, id):
        return sample_point("shop", id) < SAMPLE_RATE

    def sampled_id(self, prefix):
        names = (f"{prefix}-{n}" for n in count())
        return next(name for name in names if self.is_sampled(name))

    def read(self, query):
        """None while the store is away."""
        with closing(Database(self.store)) as database:
            database.is_open = True  # The replicas migrate it; this only looks.
            try:
                return database.read_now(query)
            except StoreUnavailableError:
                return None

    def catch_up(self):
        """Seconds until as many exchanges are stored, and answers scored, as have been sent now."""
        started, sent = time.monotonic(), list(self.load.exchanges)
        sampled = sum(sample_point("shop", id) < SAMPLE_RATE for id in sent)

        def has_caught_up(connection):
            stored = (
                sa.select(sa.func.count()).select_from(tables.exchanges).filter_by(service="shop")
            )
            ended = sa.select(sa.func.count(tables.evaluations.c.outcome)).filter_by(service="shop")
            return connection.scalar(stored) >= len(sent) and connection.scalar(ended) >= sampled

        wait_for(lambda: self.read(has_caught_up), "the backlog", timeout=300, interval=0.25)
        return time.monotonic() - started

    def audit(self):
        """Fails unless each event is stored once and each sampled one has one outcome."""
        load = self.load
        self.catch_up()

        def stored(connection):
            rows = (tables.exchanges, tables.votes, tables.evaluations)
            return [
                connection.execute(table.select().filter_by(service="shop")).all() for table in rows
            ]

        group = topic = self.topic
        wait_for(lambda: self.broker.committed(group, topic) >= load.records, "the last commit")
        exchanges, votes, evaluations = self.read(stored)
        totals = self.read(lambda connection: traffic_totals(connection, "shop", 0))

        assert sorted(row.event_id for row in exchanges) == sorted(load.exchanges)
        assert sorted(row.event_id for row in votes) == sorted(load.votes)
        timed = sum(n for measure, n in totals.items() if measure.startswith("latency:total"))
        assert totals["requests"] == timed == len(load.exchanges)
        assert totals["up"] == len(load.votes)
        sampled = [id for id in load.exchanges if sample_point("shop", id) < SAMPLE_RATE]
        assert sorted(row.event_id for row in evaluations) == sorted(sampled)
        outcomes = {row.event_id: row.outcome for row in evaluations}
        assert all(
            outcome == ("error" if id.startswith("poison") else "scored")
            for id, outcome in outcomes.items()
        ), set(outcomes.values())
        return outcomes
