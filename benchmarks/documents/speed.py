"""What the documents cost: the pages over a week of scored answers, and recording them.

python -m benchmarks.documents.speed [--postgres] [--answers N]
"""

import argparse
import asyncio
import time
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import sqlalchemy as sa

from benchmarks.documents.corpus import Corpus, names
from monitor.durations import DAY
from monitor.review.documents.recorder import DocumentRecorder
from monitor.settings import Settings
from monitor.store.events.traffic import add_services
from monitor.store.review.queue import add_answers
from monitor.store.schema import tables
from tests.review.browsing import browse
from tests.servers.postgres import Postgres
from tests.support.fixtures import Pipeline

SERVICE = "shop"
ROUNDS = 3


def fill(connection, count, now):
    """Answers as an earlier version stored them. Gives the three documents at fault."""
    random = np.random.default_rng(0)
    corpus = Corpus(random, 5000)
    retrieved = corpus.retrieve(count)
    culprits = corpus.pick(retrieved, count / 500)
    failed, centres = corpus.failures(retrieved, culprits, 0.6), random.normal(size=(200, 384))
    embeddings = [(one / np.linalg.norm(one)).astype("<f2").tobytes() for one in centres]
    rows = {
        table: [] for table in (tables.exchanges, tables.texts, tables.evaluations, tables.votes)
    }
    for number, (own, is_bad) in enumerate(zip(retrieved.tolist(), failed.tolist(), strict=True)):
        at, labels, topic = now - 6 * DAY * (1 - number / count), {"prompt": "v7"}, own[0] % 200
        row = {"service": SERVICE, "event_id": f"r-{number:07}", "received_at": at}
        timed = row | {"event_time": at, "session_id": f"s-{number // 2}"}
        queued = timed | {"backfill": False, "drift_pending": False}
        rows[tables.exchanges].append(
            timed | {"keep": 1, "parts": 4, "details": {"labels": labels}}
        )
        contexts = [{"id": name, "text": "A passage of the page. " * 10} for name in names(own)]
        text = {"query": f"What about topic {topic}?", "answer": "This.", "contexts": contexts}
        rows[tables.texts].append(row | text | {"keep": 1, "size": 1500, "history": []})
        is_refused = topic < 6
        rows[tables.evaluations].append(
            queued
            | {"id": number + 1, "reason": "sample", "inclusion": 1.0, "labels": labels}
            | {"scored_at": at, "outcome": "refusal" if is_refused else "scored"}
            | {"faithfulness": None if is_refused else 1.0 - is_bad, "answer_relevancy": 0.9}
            | {"hallucinated": None if is_refused else is_bad, "hallucination_probability": 0.5}
            | {"query_embedding": embeddings[topic]}
        )
        if number % 10 == 0:
            rows[tables.votes].append(
                queued | {"rating": "down" if is_bad else "up", "tied": False}
            )
    for table, own_rows in rows.items():
        connection.execute(table.insert(), own_rows)
    add_answers(connection, rows[tables.evaluations])
    add_services(connection, [SERVICE], now)
    return [f"kb-{number}" for number in culprits]


async def measure(options):
    async with AsyncExitStack() as stack:
        store = str(Path(stack.enter_context(TemporaryDirectory())) / "monitor.db")
        store = stack.enter_context(Postgres()).create_database() if options.postgres else store
        pipeline = Pipeline(Settings(store=store, role="ingest"), time.time)
        stack.callback((database := pipeline.database).close)
        culprits = database.write_now(fill, options.answers, time.time())
        recorder, used = DocumentRecorder(pipeline.runtime, pipeline.settings), time.process_time()
        while await recorder.record_earlier():
            pass
        each = 1000 * (time.process_time() - used) / options.answers
        print(f"Recording an earlier version's answers: {each:.2f} ms of CPU each.\n")
        if options.postgres:
            database.write_now(lambda connection: connection.execute(sa.text("ANALYZE")))

        client = await stack.enter_async_context(browse(pipeline))
        print("| Page | ms | ms of this process's CPU |\n|---|---|---|")
        for path in (
            *("/queue?q=zeppelin", "/documents", "/documents?since=24h"),
            *(f"/queue?document={culprits[0]}", "/queue?group=document"),
        ):
            rounds = []
            for _ in range(ROUNDS):
                started, used = time.perf_counter(), time.process_time()
                reply = await client.get(path)
                assert reply.status == 200, await reply.text()
                rounds.append((time.perf_counter() - started, time.process_time() - used))
            seconds, cpu = map(min, zip(*rounds, strict=True))
            print(f"| {path} | {1000 * seconds:.0f} | {1000 * cpu:.0f} |")
        reply = await (await client.get(f"/api/v1/services/{SERVICE}/documents")).json()
        print(
            f"\nAt fault: {sorted(culprits)}. Named: {sorted(d['id'] for d in reply['documents'])}."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--answers", type=int, default=100_000)
    asyncio.run(measure(parser.parse_args()))


if __name__ == "__main__":
    main()
