"""A made-up support bot's events, in the JSON form that applications send, and sending them."""

import asyncio
import random
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from typing import Any

import orjson
import yaml

from monitor.errors import UserError
from monitor.progress import Notify
from monitor.remote.senders import Outgoing, Sender

SERVICE = "support-bot"

JsonEvent = dict[str, Any]

_FAILURE_SHARE = 0.005
_UNANSWERABLE_SHARE = 0.03
_FOLLOW_UP_SHARE = 0.15
_VOTING_SHARE = 0.35
_MODELS = ("small-2", "large-1")


@dataclass(frozen=True, slots=True)
class PromptRelease:
    """A version of the bot's prompt, and the share of its answers that make things up."""

    prompt: str
    invented_share: float
    has_stale_index: bool = False  # It serves the articles' `stale` drafts, which lack the facts.


HEALTHY = PromptRelease(prompt="v7", invented_share=0.03)
BAD = PromptRelease(prompt="v8", invented_share=0.8)


class Traffic:
    """An endless supply of requests. One seed always gives the same events, ids included.

    Events have no timestamp, so they count as happening when they are sent.
    """

    def __init__(self, seed: int = 0, service: str = SERVICE) -> None:
        source = resources.files("monitor.demo").joinpath("knowledge.yaml")
        self._knowledge = yaml.safe_load(source.read_bytes())
        self._random = random.Random(seed)
        self._service = service
        self._session = self._new_id("s")

    def events(self, release: PromptRelease, requests: int) -> list[JsonEvent]:
        """That many exchanges, some followed by a vote."""
        return [event for _ in range(requests) for event in self._request(release)]

    def _request(self, release: PromptRelease) -> list[JsonEvent]:
        article, *others = self._random.sample(self._knowledge["articles"], 4)
        others = others[: self._random.randint(1, 3)]
        if release.has_stale_index:
            # A draft says so little that only a question on its own subject finds it.
            others = [other for other in others if "stale" not in other]
            article = article | {"text": article.get("stale", article["text"])}
        exchange = self._envelope(release)
        if self._happens(_FAILURE_SHARE):
            query = self._random.choice(article["questions"])
            return [exchange | {"query": query, "error": "The model timed out"}]

        if self._happens(_UNANSWERABLE_SHARE):
            retrieved, approval = others, 0.5
            query, answer = self._pick("unanswerable"), self._pick("refusals")
        else:
            rank = 0 if self._happens(0.8) or not others else 1
            retrieved = [*others[:rank], article, *others[rank:]]
            is_stale = release.has_stale_index and "stale" in article
            is_invented = is_stale or self._happens(release.invented_share)
            approval = 0.3 if is_invented else 0.92
            query = self._random.choice(article["questions"])
            sentences = self._random.choice(article["invented" if is_invented else "grounded"])
            answer = self._in_some_style(sentences, source=rank + 1)

        exchange |= {
            "query": query,
            "answer": answer,
            "contexts": self._contexts(retrieved),
            "usage": {
                "input_tokens": 120 + sum(len(found["text"]) for found in retrieved) // 4,
                "output_tokens": len(answer) // 4,
            },
        }
        if self._happens(_VOTING_SHARE):
            return [exchange, self._vote(exchange["id"], approval)]
        return [exchange]

    def _envelope(self, release: PromptRelease) -> JsonEvent:
        if not self._happens(_FOLLOW_UP_SHARE):
            self._session = self._new_id("s")
        model = self._random.choice(_MODELS)
        typical_generation = 1100 if model == "large-1" else 750
        stages = {
            "retrieval": round(140 * self._random.lognormvariate(0, 0.4)),
            "rerank": round(60 * self._random.lognormvariate(0, 0.3)),
            "generation": round(typical_generation * self._random.lognormvariate(0, 0.35)),
        }
        return {
            "id": self._new_id("r"),
            "service": self._service,
            "session_id": self._session,
            "trace_id": self._random.randbytes(16).hex(),
            "labels": {"model": model, "prompt": release.prompt, "index": "2026-11"},
            "latency_ms": {"total": sum(stages.values()) + self._random.randint(5, 40), **stages},
        }

    def _contexts(self, articles: list[dict[str, Any]]) -> list[dict[str, Any]]:
        scores = sorted((self._random.uniform(0.4, 0.9) for _ in articles), reverse=True)
        return [
            {"id": article["id"], "text": article["text"], "score": round(score, 2)}
            for article, score in zip(articles, scores, strict=True)
        ]

    def _in_some_style(self, sentences: list[str], source: int) -> str:
        plain = " ".join(sentences)
        styles = [
            plain,
            " ".join(f"{sentence.removesuffix('.')} [{source}]." for sentence in sentences),
            f"{self._pick('openings')} {plain}",
            f"{plain} {self._pick('closings')}",
        ]
        if len(sentences) > 1:
            styles.append("\n".join(f"- {sentence}" for sentence in sentences))
        return self._random.choice(styles)

    def _vote(self, exchange_id: str, approval: float) -> JsonEvent:
        vote = {"type": "feedback", "id": exchange_id, "service": self._service}
        if self._happens(approval):
            return vote | {"rating": "up"}
        return vote | {"rating": "down", "comment": self._pick("complaints")}

    def _pick(self, kind: str) -> str:
        return str(self._random.choice(self._knowledge[kind]))

    def _happens(self, probability: float) -> bool:
        return self._random.random() < probability

    def _new_id(self, prefix: str) -> str:
        return f"{prefix}-{self._random.randbytes(6).hex()}"


async def send_events(sender: Sender, events: list[JsonEvent]) -> None:
    refused = await sender.send([Outgoing(event["id"], orjson.dumps(event)) for event in events])
    if refused:
        raise UserError(f"An event was refused by {sender.destination}: {min(refused.values())}.")


async def send_traffic(
    sender: Sender, requests: Mapping[PromptRelease, int], rate: float, notify: Notify
) -> None:
    # With the ids of an earlier run, every event would count as a redelivery.
    traffic = Traffic(seed=secrets.randbits(64))
    async with sender:
        notify(f"Sending as {SERVICE} to {sender.destination}, {rate:g} requests a second.")
        for release, count in requests.items():
            notify(
                f"{count} requests with prompt {release.prompt}, "
                f"where {release.invented_share:.0%} of the answers make things up."
            )
            for _ in range(count):
                due = time.monotonic() + 1 / rate
                # As mapped, because the service may expect its own application's field names.
                events = [event | {"mapped": True} for event in traffic.events(release, 1)]
                await send_events(sender, events)
                await asyncio.sleep(due - time.monotonic())
