"""Steady traffic over Kafka and HTTP that remembers what was acknowledged."""

import json
import random
import threading
import time
from contextlib import contextmanager
from http.client import HTTPException

from confluent_kafka import Producer

from tests.support.events import CONTEXT, exchange, request, response, vote

_TICK = 0.1
_MAX_SECONDS = 900


class Load:
    """Each exchange comes whole or in halves, some with a vote and some twice, by either way.

    Like a real producer, it sends an event again until it is acknowledged.
    """

    def __init__(self, broker, topic, replicas, rate):
        self.exchanges, self.votes = set(), set()
        self.events = 0  # Distinct ones.
        self._topic, self._replicas, self._rate = topic, replicas, rate
        self.clock_error = 0  # In seconds. Events carry timestamps only while it has one.
        self._broker = broker
        self.start_over()
        self._sending = threading.Lock()
        self._random = random.Random(7)
        self._unsent = []
        self._failures = []
        self._special_answers = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, failure, *_):
        """Returns once every event has been acknowledged."""
        self._stopping.set()
        self._thread.join()
        if failure is None:
            while self._special_answers:
                self._send_exchange()
            self._flush()

    def start_over(self):
        """Produce to a topic that is new."""
        self.records = 0  # That the broker acknowledged.
        retrying = {"enable.idempotence": True, "reconnect.backoff.max.ms": 500}
        self._producer = Producer(self._broker.client_settings() | retrying)

    @contextmanager
    def paused(self):
        """Inside, all that was sent has been acknowledged, and nothing more is sent."""
        with self._sending:
            self._flush()
            yield

    def _flush(self):
        deadline = time.monotonic() + 120
        while self._unsent and time.monotonic() < deadline:
            self._post()
            time.sleep(_TICK)
        assert not self._unsent, "No replica took the HTTP events"
        assert self._producer.flush(120) == 0
        assert not self._failures

    def send_answer(self, id, answer):
        self._special_answers.append(exchange(id, answer=answer, latency_ms=5))

    def _run(self):
        deadline = time.monotonic() + _MAX_SECONDS
        while not self._stopping.wait(_TICK) and time.monotonic() < deadline:
            with self._sending:
                for _ in range(round(self._rate * _TICK)):
                    self._send_exchange()
                self._producer.poll(0)
                self._post()

    def _send_exchange(self):
        draw, id = self._random, f"r-{len(self.exchanges)}"
        fields = {"latency_ms": 100, "contexts": [CONTEXT, "Filler. " * 350]}
        if self._special_answers:
            events = [self._special_answers.pop()]
        elif draw.random() < 0.3:
            events = [response(id, **fields), request(id)]
        else:
            events = [exchange(id, **fields)]
        self.exchanges.add(events[0]["id"])
        if draw.random() < 0.1:
            events.append(vote(events[0]["id"], "up"))
            self.votes.add(events[0]["id"])
        if self.clock_error:
            events = [event | {"timestamp": time.time() + self.clock_error} for event in events]
        self.events += len(events)
        for event in events * (2 if draw.random() < 0.1 else 1):
            if draw.random() < 0.3:
                self._unsent.append(event)
            else:
                self._producer.produce(self._topic, json.dumps(event), on_delivery=self._delivered)

    def _delivered(self, error, _record):
        if error:
            self._failures.append(error)
        self.records += 1

    def _post(self):
        batch = self._unsent[:500]
        try:
            if batch and self._random.choice(self._replicas).fetch("/v1/events", batch)[0] == 202:
                del self._unsent[: len(batch)]
        except (OSError, HTTPException):
            pass
