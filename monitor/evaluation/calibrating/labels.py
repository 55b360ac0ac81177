"""Reading a file of answers that people have labelled."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from monitor.errors import UserError
from monitor.evaluation.settings import EvaluationSettings
from monitor.events.decoding import Decoder
from monitor.events.fields import read_flag
from monitor.events.rejects import BadEventError, Reason
from monitor.events.schema import DEFAULT_SERVICE, Content, Exchange
from monitor.files import Row
from monitor.files.dialects.names import squash
from monitor.files.unanswered import is_unanswered, no_answer
from monitor.progress import Notify
from monitor.scoring.by_service import scorer_choice

S = TypeVar("S", bound=EvaluationSettings)

_SOURCE_FIELDS = ("sourceid", "source")


@dataclass(frozen=True, slots=True)
class LabelledAnswer:
    content: Content
    hallucinated: bool | None = None
    relevant: bool | None = None
    sources: tuple[str, ...] = ()  # Rows with one of these in common are not independent.
    service: str = DEFAULT_SERVICE


def read_labelled(
    path: Path, rows: Iterable[Row], decoder: Decoder
) -> tuple[list[LabelledAnswer], int]:
    """The rows with a label, and how many had none. A bad row stops it, with its place."""
    labelled, unlabelled = [], 0
    for row in rows:
        try:
            if row.error:
                raise BadEventError(Reason.BAD_VALUE, row.error)
            found = _read_row(row, decoder)
        except BadEventError as error:
            raise UserError(f"{path}, {row.place}: {error}") from None
        if found:
            labelled.append(found)
        else:
            unlabelled += 1
    if not labelled:
        raise UserError(
            f"{path} has no labels. Give its rows `hallucinated` (or `faithful`), `relevant`, or "
            "both. For a column with another name, use --map hallucinated=COLUMN."
        )
    return labelled, unlabelled


def with_their_settings(
    rows: Sequence[LabelledAnswer], settings: S, notify: Notify
) -> tuple[list[LabelledAnswer], S]:
    """The rows as their services' scorer would see them, and that scorer's settings."""
    by_service = {row.service: settings.for_service(row.service) for row in rows}
    seen = [
        replace(row, content=by_service[row.service].ignored_sentences().leave_out(row.content))
        for row in rows
    ]
    if len({scorer_choice(own) for own in by_service.values()}) == 1:
        return seen, by_service[rows[0].service]
    notify(
        "The rows' services have different scorers, so the general one is calibrated. "
        "--service chooses another."
    )
    return seen, settings


def _read_row(row: Row, decoder: Decoder) -> LabelledAnswer | None:
    fields = {squash(name): value for name, value in row.data.items()}
    hallucinated, faithful, relevant = (
        _read_label(fields, name) for name in ("hallucinated", "faithful", "relevant")
    )
    if faithful is not None:
        if hallucinated == faithful:
            raise BadEventError(
                Reason.BAD_VALUE, "`hallucinated` and `faithful` contradict each other"
            )
        hallucinated = not faithful
    if hallucinated is None and relevant is None:
        return None
    if is_unanswered(row.data):
        raise BadEventError(Reason.BAD_VALUE, no_answer(row.data))
    event = decoder.decode(row.data, row.default_id, time.time())
    if not isinstance(event, Exchange) or event.content.answer is None:
        raise BadEventError(Reason.BAD_VALUE, "it has a label but no `answer`")
    sources = [
        f"{name} {fields[name]}"
        for name in _SOURCE_FIELDS
        if fields.get(name, "") not in ("", None)
    ]
    sources += [f"session {event.session_id}"] if event.session_id else []
    return LabelledAnswer(event.content, hallucinated, relevant, tuple(sources), event.service)


def _read_label(fields: Mapping[str, Any], name: str) -> bool | None:
    try:
        return read_flag(fields.get(name), name)
    except BadEventError:
        text = str(fields[name]).strip().lower()[:30]
        raise BadEventError(
            Reason.BAD_VALUE, f"`{name}` is {text!r}. Write true or false, 1 or 0, yes or no."
        ) from None
