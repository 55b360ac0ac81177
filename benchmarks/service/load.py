"""Events of about 3 KB, and a broker to put them on."""

import json
import random
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

from confluent_kafka import Producer

from tests.servers.kafka import ApacheKafka

_SENTENCES = [
    "Orders that are placed before {n} o'clock leave the warehouse on the same working day.",
    "A refund reaches the original card within {n} business days after we receive the parcel.",
    "The warranty covers faults in materials and workmanship for {n} months from delivery.",
    "Members can change the delivery address until the courier has scanned the label.",
    "Batteries and other dangerous goods travel by road, which adds about {n} days.",
    "Invoices are kept in the account area, where they can be downloaded for {n} years.",
    "If a parcel is damaged, photograph the box before opening it and tell the support team.",
    "Gift cards do not expire, and they cannot be exchanged for cash or used for subscriptions.",
]


class Events:
    """Random ids, as most applications use: they are the hardest case for the store's index."""

    def __init__(self, seed=0, cut_off=0.03):
        """`cut_off` is the share of answers that stop in the middle of a sentence."""
        self._cut_off = cut_off
        self._random = random.Random(seed)
        self._passages = [
            " ".join(self._sentence() for _ in range(6)) + " " + self._sentence()[:30]
            for _ in range(500)
        ]
        self._passages[0] += " Write to help@example.org or call 020 7946 0958."

    def _sentence(self):
        return self._random.choice(_SENTENCES).format(n=self._random.randint(2, 24))

    def new(self, is_faithful=True, answer_suffix=""):
        draw = self._random
        passages = draw.sample(self._passages, 4)
        end = 260 if draw.random() < self._cut_off else passages[0].index(".", 220) + 1
        passages[0] = (answer := passages[0][:end] + answer_suffix) + passages[0][end:]
        retrieval, generation = draw.uniform(40, 300), draw.uniform(400, 2600)
        return {
            "id": str(uuid.UUID(int=draw.getrandbits(128))),
            "service": "support-bot",
            "query": "How long does it take until a refund reaches my card?",
            "answer": answer if is_faithful else "Refunds are paid in vouchers." + answer_suffix,
            "contexts": [
                {"id": f"kb-{draw.randrange(999)}", "text": text, "score": round(draw.random(), 3)}
                for text in passages
            ],
            "latency_ms": {
                "total": round(retrieval + generation),
                "retrieval": round(retrieval),
                "generation": round(generation),
            },
            "labels": {"model": "small-2", "prompt": "v3", "index": "2026-11"},
            "session_id": f"s-{draw.getrandbits(40):x}",
            "trace_id": f"{draw.getrandbits(128):032x}",
        }

    def encoded(self, count):
        return (json.dumps(self.new()).encode() for _ in range(count))


def produce(broker, topic, values, compression="none"):
    """Gives the number of bytes sent."""
    producer = Producer(
        broker.client_settings() | {"linger.ms": 20, "compression.type": compression}
    )
    size = 0
    for number, value in enumerate(values):
        producer.produce(topic, value)
        size += len(value)
        if number % 10_000 == 0:
            producer.flush(120)
    assert producer.flush(120) == 0
    return size


@contextmanager
def scratch_broker():
    """A broker, and a folder for stores."""
    with (
        tempfile.TemporaryDirectory(prefix="rag-monitor-benchmark-") as folder,
        ApacheKafka(Path(folder, "kafka")) as broker,
    ):
        yield broker, Path(folder)
