"""A week of the demo's traffic, put into a store in bulk with made-up scores."""

import random
from collections import Counter

import sqlalchemy as sa

from monitor.demo.traffic import HEALTHY, SERVICE, Traffic
from monitor.drift.status import AlarmStatus, SuspectStatus
from monitor.durations import DAY
from monitor.pipeline.drift.updates import record_alarms
from monitor.signals.endings import WHOLE
from monitor.store.dialects import insert_rows
from monitor.store.engines import to_json
from monitor.store.events import traffic
from monitor.store.events.summaries import summarise
from monitor.store.review.queue import add_answers
from monitor.store.schema import tables

SPAN = 7 * DAY
_BATCH = 50_000


def fill(database, events, sample_every, now):
    """Gives the id of an incident that began a day ago."""
    shapes = [event for event in Traffic().events(HEALTHY, 500) if "answer" in event]
    database.write_now(traffic.add_services, [SERVICE], now)
    for first in range(0, events, _BATCH):
        numbers = range(first, min(first + _BATCH, events))
        database.write_now(_insert, shapes, numbers, sample_every, now - SPAN, SPAN / events)
    if not database.is_sqlite:
        database.write_now(lambda connection: connection.execute(sa.text("ANALYZE")))
    suspect = SuspectStatus("prompt", "v7", 0.9, 0.8, 100, 1, 1)
    times = (now - DAY, now - DAY + 60, None)
    alarm = AlarmStatus("page", 0.9, 0.8, 100, *times, "service", "generation", suspect)
    return database.write_now(record_alarms, SERVICE, None, {"faithfulness": alarm}, now)


def _insert(connection, shapes, numbers, sample_every, start, step):
    chance, counts = random.Random(numbers[0]), Counter()
    exchanges, texts, evaluations, votes = [], [], [], []
    details = [to_json({name: one[name] for name in ("latency_ms", "labels")}) for one in shapes]
    contexts = [to_json(one["contexts"] * 3) for one in shapes]  # About 3 KB an event.
    for number in numbers:
        kind, time, key = number % len(shapes), start + number * step, (SERVICE, f"r-{number:07}")
        shape, is_sampled, hour = shapes[kind], number % sample_every == 0, traffic.hour_of(time)
        joined = (time, 4, None, None, None, details[kind], *WHOLE)
        exchanges.append((*key, time, int(is_sampled), *joined))
        counts[SERVICE, hour, "requests"] += 1
        for stage in shape["latency_ms"]:
            counts[SERVICE, hour, f"latency:{stage}:{chance.choice((0.5, 1, 1.5, 2, 3)):g}"] += 1
        if chance.random() < 0.05:
            rating = "down" if chance.random() < 0.2 else "up"
            votes.append((*key, time, time, False, rating, False, None, None, None, False))
            counts[SERVICE, hour, rating] += 1
        if is_sampled:
            text = (shape["query"], shape["answer"], contexts[kind], "[]")
            texts.append((*key, time, 1, len(contexts[kind]), *text))
            evaluations.append(_evaluation(number + 1, key, time, shape, 1 / sample_every, chance))
    insert_rows(connection, tables.exchanges, exchanges)
    insert_rows(connection, tables.texts, texts)
    insert_rows(connection, tables.votes, votes)
    connection.execute(tables.evaluations.insert(), evaluations)
    add_answers(connection, evaluations)
    summarise(connection, evaluations)
    traffic.add_traffic(connection, counts)


def _evaluation(row_id, key, time, shape, inclusion, chance):
    faithfulness = chance.choice((0.0, 0.5)) if chance.random() < 0.1 else 1.0
    verdict = "supported" if faithfulness == 1 else "unverifiable"
    return {
        **{"id": row_id, "service": key[0], "event_id": key[1], "reason": "sample"},
        **{"received_at": time, "event_time": time, "backfill": False, "drift_pending": False},
        **{"inclusion": inclusion, "labels": shape["labels"], "outcome": "scored"},
        "faithfulness": faithfulness,
        "hallucinated": faithfulness < 1,
        "hallucination_probability": chance.random(),
        "answer_relevancy": chance.betavariate(9, 1),
        "context_relevancy": chance.choice((0.5, 1.0)),
        "claims": [{"start": 0, "end": len(shape["answer"]), "verdict": verdict, "evidence": []}],
        "query_embedding": bytes(768),
    }
