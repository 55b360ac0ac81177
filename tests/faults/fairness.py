"""Faults of one party that must not hold up the others. The load's service is the quiet one."""

import json

from monitor.store.schema.tables import evaluations
from tests.servers.process import wait_for
from tests.support.events import CONTEXT, exchange
from tests.support.scripted import HANG, SLOW

# For the cluster of `flood`. Its audit then fails if one answer of the quiet service is shed.
FLOOD_SETTINGS = {"max_backlog": 500, "services": {"flood": {"sample_rate": 1}}}

_FLOOD = 1500


def _rows(cluster, **match):
    query = evaluations.select().filter_by(**match)
    return cluster.read(lambda connection: connection.execute(query).all())


def flood(cluster, _draw):
    """Another service sends three times the backlog at once, in answers that are slow to score."""
    before = len(_rows(cluster, service="flood"))
    fields = {"service": "flood", "answer": SLOW, "contexts": [CONTEXT, "Filler. " * 350]}
    events = (exchange(f"flood-{before + n}", **fields) for n in range(_FLOOD))
    cluster.broker.produce(cluster.topic, [json.dumps(event).encode() for event in events])

    def has_arrived():
        return len(_rows(cluster, service="flood")) == before + _FLOOD

    wait_for(has_arrived, "the flood to be stored", interval=0.5)
    assert _rows(cluster, service="flood", outcome="shed")
    wait_for(lambda: not _rows(cluster, service="flood", outcome=None), "its end", interval=0.5)


def hanging_answer(cluster, _draw):
    """An answer times out whenever it is tried. For one replica, whose scorer it has to itself."""
    id = cluster.sampled_id(f"poison-{len(cluster.load.exchanges)}")
    cluster.load.send_answer(id, HANG)
    wait_for(lambda: _rows(cluster, event_id=id, outcome="error"), "its last try", interval=0.25)

    [slow], rows = _rows(cluster, event_id=id), _rows(cluster, service="shop")
    # Its first try took the cluster's `scoring_timeout` of 2 seconds.
    held_up = [row for row in rows if slow.received_at <= row.received_at < slow.received_at + 2]
    assert len(held_up) > 1
    assert all(row.scored_at and row.scored_at <= slow.scored_at for row in held_up)
