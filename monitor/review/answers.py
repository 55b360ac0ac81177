"""One answer: what is known of it, labelling it, and having it scored."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

from monitor.durations import format_time
from monitor.errors import UserError
from monitor.events.joining import Joined
from monitor.events.redaction import Redactor
from monitor.events.schema import Content
from monitor.review import NotFoundError
from monitor.review.consensus import Consensus, by_person, consensus, fill_blanks
from monitor.scoring.results import Outcome
from monitor.store.database import Connection, RowMapping
from monitor.store.dialects import Key
from monitor.store.events.exchanges import load_exchanges
from monitor.store.events.queue import request_review
from monitor.store.events.texts import load_texts
from monitor.store.review import labels
from monitor.store.review.answers import load_evaluation, load_vote
from monitor.store.review.labels import ReviewLabel
from monitor.store.review.own_scores import scores_of

_NEVER_SCORED = (Outcome.SHED, Outcome.INCOMPLETE)


@dataclass(frozen=True)
class StoredAnswer:
    exchange: Joined
    content: Content | None  # None if it has expired, was erased or was never kept.
    evaluation: RowMapping | None
    vote: RowMapping | None
    reviews: list[ReviewLabel]  # Everyone's labels, oldest first.
    label_history: list[dict[str, Any]]
    scores: dict[str, float]  # The team's own.

    @property
    def label(self) -> ReviewLabel | None:
        """What the latest reviewer says."""
        return by_person(self.reviews)[-1] if self.reviews else None

    @property
    def consensus(self) -> Consensus:
        return consensus(self.reviews)

    @property
    def can_be_scored(self) -> bool:
        has_text = self.content is not None and self.content.answer is not None
        is_unseen = self.evaluation is None or self.evaluation["outcome"] in _NEVER_SCORED
        return has_text and is_unseen and self.exchange.is_complete


def load_answer(connection: Connection, key: Key) -> StoredAnswer:
    stored = load_exchanges(connection, [key]).get(key)
    if stored is None:
        raise NotFoundError(
            "There is no such answer. It has not arrived yet, or it has expired. A trace takes "
            "about 15 seconds, and needs an instrumented LLM call, retrieval or agent."
        )
    return StoredAnswer(
        stored.joined,
        load_texts(connection, [key]).get(key),
        load_evaluation(connection, key),
        load_vote(connection, key),
        labels.load_labels(connection, [key]).get(key, []),
        labels.label_history(connection, key),
        scores_of(connection, [key]).get(key, {}),
    )


def request_score(connection: Connection, key: Key, now: float) -> bool:
    """Queue an answer for the scorer. False if it has a score already, or one is coming."""
    answer = load_answer(connection, key)
    if answer.evaluation is None and not answer.can_be_scored:
        raise UserError("This answer cannot be scored: its text, or half of it, is missing.")
    return bool(request_review(connection, [key], now))


def redact_label(label: ReviewLabel, key: Key, redactor: Redactor, keep_text: bool) -> ReviewLabel:
    """Apply to a reviewer's text the rules that apply to users' text."""
    # With the answer's own key, so that a value gets the placeholder that it has there.
    reference, note = (
        text and redactor.redact(text, "\0".join(key)) for text in (label.reference, label.note)
    )
    if (reference or note) and not keep_text:
        raise UserError("`keep_text` is off, so a note or a right answer cannot be kept.")
    return replace(label, reference=reference, note=note)


def label_view(label: ReviewLabel) -> dict[str, Any]:
    """A label as JSON has it."""
    when = format_time(label.labelled_at)
    return asdict(label) | {"labelled_at": when, "audit_id": label.audit_id or None}


def own_label(found: Iterable[ReviewLabel], author: str, audit_id: str = "") -> ReviewLabel | None:
    return next((one for one in found if (one.author, one.audit_id) == (author, audit_id)), None)


def lock_labels(connection: Connection, key: Key, label: ReviewLabel) -> list[ReviewLabel]:
    """The answer's labels, once it is sure that this one can be kept with them."""
    has_text, exists = labels.lock_answer(connection, key)
    if not exists:
        raise UserError("There is no such answer, or it has expired.")
    if not has_text and (label.reference or label.note):
        raise UserError("This answer's text is not kept, so neither is a note or a right answer.")
    return labels.load_labels(connection, [key]).get(key, [])


def as_latest(label: ReviewLabel, others: Iterable[ReviewLabel]) -> ReviewLabel:
    """Dated after the others, even if their replica's clock is ahead of ours."""
    later = (math.nextafter(other.labelled_at, math.inf) for other in others)
    return replace(label, labelled_at=max([label.labelled_at, *later]))


def label_answer(
    connection: Connection, key: Key, label: ReviewLabel, seen: float | None = None
) -> None:
    """Replace its author's own label. An empty one withdraws it.

    A form gives the time of the label that it showed as `seen`. Its blanks erase nothing of
    another one, saved meanwhile or from another browser.
    """
    found = lock_labels(connection, key, label)
    own = own_label(found, label.author)
    if own is not None and seen not in (None, own.labelled_at):
        label = fill_blanks(label, own)
    if label.is_empty and own is None:
        raise UserError("Mark the answer, or write a note or the right answer.")
    labels.save_label(connection, key, as_latest(label, found))
