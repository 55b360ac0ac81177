"""Exporting reviewed, voted-down and flagged answers as a golden set."""

from collections import Counter
from dataclasses import asdict
from hashlib import blake2b
from typing import Any, get_args

import orjson

from monitor.access.grants import Scope
from monitor.durations import format_time
from monitor.events.joining import Joined
from monitor.events.schema import Content
from monitor.review.answers import label_view
from monitor.review.consensus import by_person, consensus
from monitor.store.database import Connection
from monitor.store.dialects import Key
from monitor.store.events.exchanges import load_exchanges
from monitor.store.events.texts import load_texts
from monitor.store.review.answers import GoldenCategory, golden_keys
from monitor.store.review.labels import ReviewLabel, load_labels

_BATCH_SIZE = 200

EXPORTED_FIELDS = {
    "id": "The id of the exchange.",
    "service": "The service that answered.",
    "query": "The user's question.",
    "answer": "The service's answer.",
    "timestamp": "The time of the exchange.",
    "contexts": "The passages that the answer could rely on.",
    "history": "The earlier turns of the conversation.",
    "labels": "The event's labels, such as `model` and `prompt`.",
    "latency_ms": "The latency of each stage, in milliseconds.",
    "category": "Why the answer was exported: `reviewed` (someone labelled it), `voted_down`, or "
    "`flagged` (the scorer found an unsupported claim).",
    "hallucinated": "Whether most reviewers found the answer unfaithful, counting each person's "
    "latest label. A tie gives no value, so `calibrate` leaves the row out. The scorer never "
    "fills this in.",
    "relevant": "Whether most reviewers found the answer relevant, counted as `hallucinated` is.",
    "reference": "The latest right answer that a reviewer wrote.",
    "note": "Every reviewer's note.",
    "reviewer": "Every reviewer's name.",
    "disagreement": "The verdicts on which the labels differ: `faithful`, `relevant` or both.",
    "reviews": "Each reviewer's whole label.",
}


class GoldenExport:
    """A golden set in the making: `read` each of its `batches`, in a transaction of its own."""

    def __init__(
        self, connection: Connection, scope: Scope, since: float, reviewed_only: bool
    ) -> None:
        # The best informed first and then the newest, since the later of two duplicates loses.
        self._categories: dict[Key, GoldenCategory] = {}
        for category in ("reviewed",) if reviewed_only else get_args(GoldenCategory):
            for key in golden_keys(connection, category, scope, since):
                self._categories.setdefault(key, category)
        self.batches = _in_batches(list(self._categories))
        self.written = Counter[str]()  # By category.
        self.disagreed = 0
        self.duplicates = 0
        self.without_text = 0
        self._seen: set[bytes] = set()
        # A duplicate's labels go into the row that is kept, however old they are.
        self._reviewed: dict[bytes, list[Key]] = {}
        for batch in _in_batches(golden_keys(connection, "reviewed", scope, 0.0)):
            for key, content in load_texts(connection, batch).items():
                self._reviewed.setdefault(_digests(key[0], content)[1], []).append(key)

    def read(self, connection: Connection, batch: list[Key]) -> bytes:
        """The batch as JSON Lines, without duplicates and answers whose text is not kept."""
        contents, exchanges = load_texts(connection, batch), load_exchanges(connection, batch)
        labels = load_labels(connection, batch)
        lines = []
        for key in batch:
            content = contents.get(key)
            if content is None or content.answer is None or key not in exchanges:
                self.without_text += 1
            elif self._is_duplicate(key[0], content, is_reviewed=key in labels):
                self.duplicates += 1
            else:
                row = _event_fields(exchanges[key].joined, content)
                row["category"] = self._categories[key]
                if key in labels:
                    alike = {key, *self._reviewed.get(_digests(key[0], content)[1], ())}
                    shared = load_labels(connection, alike - {key}) | {key: labels[key]}
                    row |= _label_fields(shared)
                    self.disagreed += bool(row["disagreement"])
                self.written[row["category"]] += 1
                lines.append(orjson.dumps(_present(row)) + b"\n")
        return b"".join(lines)

    def _is_duplicate(self, service: str, content: Content, is_reviewed: bool) -> bool:
        """Whether one like it came before. A label is about the contexts too, so they count."""
        exchange, whole = _digests(service, content)
        is_seen = (whole if is_reviewed else exchange) in self._seen
        self._seen.update((exchange, whole))
        return is_seen


def _event_fields(exchange: Joined, content: Content) -> dict[str, Any]:
    return {
        "id": exchange.id,
        "service": exchange.service,
        "query": content.query,
        "answer": content.answer,
        "timestamp": format_time(exchange.event_time),
        "contexts": [_present(asdict(context)) for context in content.contexts],
        "history": [asdict(turn) for turn in content.history] or None,
        "labels": exchange.labels or None,
        "latency_ms": exchange.latency_ms or None,
    }


def _label_fields(labels: dict[Key, list[ReviewLabel]]) -> dict[str, Any]:
    """What people said. A scorer's flag here would be calibrated against itself."""
    reviews = [(label, event_id) for (_, event_id), own in sorted(labels.items()) for label in own]
    reviews.sort(key=lambda review: review[0].labelled_at)
    said = [label for label, _ in reviews]
    agreed, people = consensus(said), by_person(said)
    notes = dict.fromkeys(
        f"{label.author}: {label.note}" if len(people) > 1 else label.note
        for label in said
        if label.note
    )
    return {
        "category": "reviewed",
        "hallucinated": None if agreed.faithful is None else not agreed.faithful,
        "relevant": agreed.relevant,
        "reference": agreed.reference,
        "note": "\n".join(notes) or None,
        "reviewer": ", ".join(label.author for label in people),
        "disagreement": agreed.disagreement or None,
        "reviews": [_present({"id": one} | label_view(label)) for label, one in reviews],
    }


def _in_batches(keys: list[Key]) -> list[list[Key]]:
    return [keys[at : at + _BATCH_SIZE] for at in range(0, len(keys), _BATCH_SIZE)]


def _digests(service: str, content: Content) -> tuple[bytes, bytes]:
    """Of the exchange without its contexts, and with them."""
    turns = [turn.text for turn in content.history]
    exchange = _digest(service, *turns, content.query or "", content.answer or "")
    return exchange, exchange + _digest(*sorted(context.text for context in content.contexts))


def _digest(*texts: str) -> bytes:
    plain = "\0".join(" ".join(text.casefold().split()) for text in texts)
    return blake2b(plain.encode(), digest_size=12).digest()


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
