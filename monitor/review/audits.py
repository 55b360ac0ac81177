"""Audits: a fixed period of one service, a random order of its answers, and people's verdicts.

The period is fixed because in a moving one, older answers would have had more chances to be drawn.
"""

import random
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from monitor.access.grants import Scope, covers
from monitor.durations import MINUTE
from monitor.errors import UserError
from monitor.events.schema import Content
from monitor.review import NotFoundError
from monitor.review.answers import as_latest, lock_labels, own_label
from monitor.review.consensus import fill_blanks, majority
from monitor.stats.audit import Draw, describe_pool, draw_order, estimate_rate
from monitor.store.database import Connection, RowMapping
from monitor.store.events.texts import load_texts
from monitor.store.review import audits
from monitor.store.review.audits import Audit
from monitor.store.review.labels import ReviewLabel, load_labels, save_label

DRAWS = 1000
_RESERVED_FOR = 10 * MINUTE
_HALLUCINATED = {"faithful": False, "hallucinated": True, "skipped": None}  # By verdict.
_VERDICTS = {True: "faithful", False: "hallucinated", None: "skipped"}  # By `faithful`.


@dataclass(frozen=True)
class BlindDraw:
    """A draw without what the scorer said, which the reviewer must not see."""

    audit: Audit
    position: int
    event_id: str
    verdict: str | None
    content: Content | None
    labels: list[ReviewLabel]  # Those made in this audit. A reviewer is shown only their own.


@dataclass(frozen=True)
class AuditProgress:
    """The answers that count so far, each by its first draw."""

    labelled: list[RowMapping]
    skipped: list[RowMapping]
    held: list[RowMapping]  # Not decided, while later ones were.
    disagreed: list[RowMapping]  # Each is also in `labelled` or, if it is a tie, `skipped`.
    ahead: int  # Decided so far down the order that they do not count yet.
    has_open_draws: bool


def plan_audit(
    connection: Connection, service: str, since: float, author: str, now: float
) -> tuple[Audit, list[dict[str, Any]]]:
    """A new audit and its draws. This reads the whole period, so it is apart from the write."""
    rows = audits.load_pool(connection, service, since)
    if not rows:
        raise UserError("That service has no scored answer with its text in this period.")
    ids, times, probabilities, flags, inclusions = zip(*rows, strict=True)
    predictions = [
        float(flag) if probability is None else probability
        for probability, flag in zip(probabilities, flags, strict=True)
    ]
    pool = describe_pool(predictions, flags, inclusions)
    audit = Audit(secrets.token_hex(6), service, min(times), now, author, pool)
    return audit, [
        {"audit_id": audit.id, "position": position, "event_id": ids[index]}
        | {"prediction": predictions[index], "flagged": flags[index]}
        for position, index in enumerate(draw_order(inclusions, DRAWS, random.Random()), 1)
    ]


def load_audit(connection: Connection, audit_id: str, scope: Scope = None) -> Audit:
    audit = audits.find_audit(connection, audit_id)
    if audit is None or not covers(scope, audit.service):
        raise NotFoundError("There is no such audit.")
    return audit


def load_draw(connection: Connection, audit_id: str, position: int) -> BlindDraw:
    audit = load_audit(connection, audit_id)
    found = audits.load_draws(connection, audit_id, position=position)
    if not found:
        raise UserError(f"An audit's draws are numbered from 1 to {DRAWS:,}.")
    key = (audit.service, found[0]["event_id"])
    content = load_texts(connection, [key]).get(key)
    labels = _made_in(audit, load_labels(connection, [key]).get(key, []))
    return BlindDraw(audit, position, key[1], found[0]["verdict"], content, labels)


def take_draw(connection: Connection, audit_id: str, author: str, now: float) -> BlindDraw | None:
    """Reserve the first open draw that nobody else is looking at. None if none is left."""
    load_audit(connection, audit_id)
    audits.lock_audit(connection, audit_id)
    for draw in audits.load_draws(connection, audit_id, verdict=None):
        if draw["author"] in (None, author) or draw["served_at"] < now - _RESERVED_FOR:
            event_id = draw["event_id"]
            audits.update_draws(connection, audit_id, event_id, author=author, served_at=now)
            return load_draw(connection, audit_id, draw["position"])
    return None


def decide_draw(
    connection: Connection, draw: BlindDraw, label: ReviewLabel, seen: float | None = None
) -> None:
    """Record one person's verdict and text. Without `faithful`, they skip the draw.

    Blanks keep the text that they gave before, unless their form showed it: see `label_answer`.
    """
    audit, key = draw.audit, (draw.audit.service, draw.event_id)
    audits.lock_audit(connection, audit.id)
    [before] = audits.load_draws(connection, audit.id, position=draw.position)
    label = replace(label, audit_id=audit.id)
    # An answer that has expired can still be skipped.
    found = (
        load_labels(connection, [key]).get(key, [])
        if label.is_empty
        else lock_labels(connection, key, label)
    )
    was_hallucinated = _HALLUCINATED.get(before["verdict"])
    if was_hallucinated is not None and not _made_in(audit, found):
        # Earlier versions kept an audit's verdict with its draw alone.
        said = (not was_hallucinated, None, None, None)
        found.append(ReviewLabel(*said, before["author"], audit.until, audit.id))
        save_label(connection, key, found[-1])
    own = own_label(found, label.author, audit.id)
    if own is not None and seen != own.labelled_at:
        label = replace(fill_blanks(label, own), faithful=label.faithful)
    if own is not None or not label.is_empty:
        save_label(connection, key, as_latest(label, found))
    labels = [*(one for one in _made_in(audit, found) if one is not own), label]
    faithful = majority(one.faithful for one in labels)
    author = next(one.author for one in reversed(labels) if faithful in (None, one.faithful))
    audits.update_draws(connection, audit.id, key[1], verdict=_VERDICTS[faithful], author=author)
    _estimate(connection, audit)


def load_progress(connection: Connection, audit: Audit) -> AuditProgress:
    draws = audits.load_draws(connection, audit.id)
    firsts: dict[str, RowMapping] = {}
    for row in _counted(draws):
        firsts.setdefault(row["event_id"], row)
    labels = load_labels(connection, [(audit.service, event_id) for event_id in firsts])
    differing = {
        event_id
        for (_, event_id), own in labels.items()
        if {True, False} <= {label.faithful for label in _made_in(audit, own)}
    }
    return AuditProgress(
        [row for row in firsts.values() if row["verdict"] not in (None, "skipped")],
        [row for row in firsts.values() if row["verdict"] == "skipped"],
        [row for row in firsts.values() if row["verdict"] is None],
        [row for row in firsts.values() if row["event_id"] in differing],
        len({row["event_id"] for row in draws if row["verdict"]} - firsts.keys()),
        any(row["verdict"] is None for row in draws),
    )


def outdated_audits(connection: Connection) -> list[Audit]:
    """Those whose estimate, or lack of one, may be from an earlier version's way of counting."""
    found = audits.latest_audits(connection, None)
    return [audit for audit in found if audit.estimate is None or audit.estimate.draws is None]


def estimate_again(connection: Connection, audit: Audit) -> None:
    audits.lock_audit(connection, audit.id)
    _estimate(connection, audit)


def _estimate(connection: Connection, audit: Audit) -> None:
    draws = [
        Draw(row["prediction"], row["flagged"], _HALLUCINATED.get(row["verdict"]), row["event_id"])
        for row in _counted(audits.load_draws(connection, audit.id))
    ]
    audits.save_estimate(connection, audit.id, estimate_rate(audit.pool, draws))


def _counted(draws: Sequence[RowMapping]) -> Sequence[RowMapping]:
    """The draws up to the last verdict, unless most of those before it were never opened.

    One without a verdict stays in, like a skip, so that passing over a hard answer widens the
    interval and cannot bend the rate.
    """
    decided: set[str] = set()
    unopened = best = end = 0
    for place, row in enumerate(draws, 1):
        unopened += row["author"] is None
        if row["verdict"]:
            decided.add(row["event_id"])
            if len(decided) - unopened >= best:
                best, end = len(decided) - unopened, place
    return draws[:end]


def _made_in(audit: Audit, labels: Sequence[ReviewLabel]) -> list[ReviewLabel]:
    return [label for label in labels if label.audit_id == audit.id]
