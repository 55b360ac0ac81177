"""The company's two services, and what each of them is running at the moment."""

import random
from dataclasses import replace

from monitor.demo.traffic import HEALTHY, SERVICE, JsonEvent, PromptRelease, Traffic

STAFF_SERVICE = "staff-helper"
OWN_SCORE = "politeness"
RUDE_MODEL = "large-2"

_CANARY_SHARE = 0.25
_REPLACED_MODEL = "large-1"
_RUDE_SHARE = 0.7
_RUDE_OPENINGS = ("Seriously?", "Again?", "Can't you read?", "Why not look it up yourself?")


class CompanyTraffic:
    """An endless supply of both services' requests. The plot sets its attributes."""

    def __init__(self, seed: int) -> None:
        self.release = HEALTHY
        self.canary: PromptRelease | None = None
        self.has_rude_model = False
        self.has_stale_index = False  # The staff's service has an index of its own.
        self._random = random.Random(seed)
        self._support = Traffic(self._random.getrandbits(64))
        self._staff = Traffic(self._random.getrandbits(64), STAFF_SERVICE)

    def events(self, service: str, requests: int) -> list[JsonEvent]:
        request = self._support_request if service == SERVICE else self._staff_request
        return [event for _ in range(requests) for event in request()]

    def _staff_request(self) -> list[JsonEvent]:
        return self._staff.events(replace(HEALTHY, has_stale_index=self.has_stale_index), 1)

    def _support_request(self) -> list[JsonEvent]:
        canary = self.canary if self._random.random() < _CANARY_SHARE else None
        exchange, *votes = self._support.events(canary or self.release, 1)
        labels = exchange["labels"]
        if self.has_rude_model and labels["model"] == _REPLACED_MODEL:
            labels["model"] = RUDE_MODEL
        if "answer" in exchange:
            is_rude = labels["model"] == RUDE_MODEL and self._random.random() < _RUDE_SHARE
            if is_rude:
                exchange["answer"] = f"{self._random.choice(_RUDE_OPENINGS)}\n{exchange['answer']}"
            exchange["scores"] = {OWN_SCORE: self._random.choice((1, 2) if is_rude else (4, 5, 5))}
        return [exchange, *votes]
