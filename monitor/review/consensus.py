"""What several people's labels of one answer come to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from monitor.store.review.labels import ReviewLabel

VERDICTS = ("faithful", "relevant")
FIELDS = (*VERDICTS, "reference", "note")


@dataclass(frozen=True)
class Consensus:
    faithful: bool | None  # The majority's verdict. None for a tie, or if nobody gave one.
    relevant: bool | None
    reference: str | None  # The latest right answer.
    disagreement: list[str]  # Those of `VERDICTS` that got both a yes and a no.


def consensus(labels: Sequence[ReviewLabel]) -> Consensus:
    """Each person has one vote, their latest. The labels come oldest first."""
    people = by_person(labels)
    return Consensus(
        majority(label.faithful for label in people),
        majority(label.relevant for label in people),
        next((label.reference for label in reversed(labels) if label.reference), None),
        [name for name in VERDICTS if {True, False} <= {getattr(one, name) for one in labels}],
    )


def by_person(labels: Iterable[ReviewLabel]) -> list[ReviewLabel]:
    """Each person's latest label, with what only their earlier ones have. The latest is last."""
    latest: dict[str, ReviewLabel] = {}
    for label in labels:
        latest[label.author] = fill_blanks(label, latest.pop(label.author, None))
    return list(latest.values())


def fill_blanks(label: ReviewLabel, earlier: ReviewLabel | None) -> ReviewLabel:
    if earlier is None:
        return label
    blank = (name for name in FIELDS if getattr(label, name) is None)
    return replace(label, **{name: getattr(earlier, name) for name in blank})


def majority(verdicts: Iterable[bool | None]) -> bool | None:
    lead = sum(1 if verdict else -1 for verdict in verdicts if verdict is not None)
    return lead > 0 if lead else None
