"""The rows of a golden set: events, with what a right answer would look like."""

import json
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any

from monitor.errors import UserError
from monitor.events import fields
from monitor.events.content import read_content, read_contexts
from monitor.events.finish_reasons import Finish, read_finish
from monitor.events.joining import join_votes
from monitor.events.limits import END_OF_TIME
from monitor.events.rejects import BadEventError, Reason
from monitor.events.schema import DEFAULT_SERVICE, Content, Event, Feedback, ScoreEvent
from monitor.events.scores import read_scores
from monitor.events.settings import EventSettings
from monitor.files.halves import join_halves
from monitor.files.reader import row_decoder
from monitor.files.rows import Row, to_standard_error

_MADE_UP_ID = re.compile(r"q-[0-9a-f]{8}")


@dataclass(frozen=True, slots=True)
class GoldenRow:
    """A question, its expected result, and the service's. None is not given, unlike empty."""

    id: str
    """Pairs the row with itself in another run. The default is a hash of the question, which
    reports show with the row's line, as in `q-4d9bd19c (line 7)`."""
    service: str = DEFAULT_SERVICE
    content: Content = field(default_factory=Content)
    has_contexts: bool = False  # The retriever's result is known, even if it is nothing.
    reference: str | None = None
    """The right answer."""
    reference_contexts: tuple[str, ...] = ()
    """The passages that the right answer comes from."""
    retrieved_ids: tuple[str, ...] | None = None
    """The ids of the retrieved documents, in rank order. The default is the contexts' ids. An empty
    list is a miss."""
    candidate_ids: tuple[str, ...] | None = None
    """The ids of the documents that were retrieved before reranking."""
    relevant_ids: Mapping[str, float] | None = None
    """The ids of the documents that should be retrieved: a list, or a map from id to grade. Any
    positive grade is relevant, unless you raise `relevance_level`."""
    required_points: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What a complete answer must say: a map from each point's name to its aliases, or a list of
    points."""
    category: str | None = None
    """A name by which results are split. They are also split by each label that has at most 100
    values."""
    unanswerable: bool = False
    """`true` if the corpus has no answer, so that a refusal is right. `answerable: false` means the
    same. Such a row counts in no retrieval, reference or relevancy metric."""
    labels: Mapping[str, str] = field(default_factory=dict)
    latency_ms: Mapping[str, float] = field(default_factory=dict)
    thumbs_up: bool | None = None
    error: str | None = None  # Why the request failed. It holds no user text.
    place: str | None = None  # In its file, like "line 7".
    finish: Finish | None = None
    contexts_unknown: bool = False  # It is from a trace that does not show them.
    scores: Mapping[str, Any] = field(default_factory=dict)  # The team's own, as they were given.
    own_values: Mapping[str, float] = field(default_factory=dict)  # Of its own signals and checks.

    @property
    def name(self) -> str:
        return row_name(self.id, self.place)

    @property
    def digest(self) -> str:
        """A hash of the question and what is expected. Runs compare only where it is equal."""
        return _digest(
            _squeezed(self.content.query),
            _squeezed(self.reference),
            [_squeezed(text) for text in self.reference_contexts],
            self.relevant_ids,
            self.required_points,
            self.unanswerable,
        )


def row_name(row_id: str, place: str | None) -> str:
    """A row's name in a message. An id that we made up is not in the file, so it gets a place."""
    return f"{row_id} ({place})" if place and _MADE_UP_ID.fullmatch(row_id) else row_id


def read_golden(
    name: str, rows: Iterable[Row], settings: EventSettings | None = None
) -> list[GoldenRow]:
    """Read a whole golden set. A bad row stops it, since a part would pass for the whole."""
    settings = settings or EventSettings()
    decoder = row_decoder(settings)

    def decode(row: Row) -> Event:
        _read_row(row, settings)  # So that a fault is named at the half that has it.
        # Votes without a time count in the order of the file.
        return decoder.decode(row.data, "", END_OF_TIME, default_time=row.number)

    golden: dict[int, GoldenRow] = {}
    votes: dict[tuple[str, str], list[Feedback]] = defaultdict(list)
    stated: list[ScoreEvent] = []
    for row in join_halves(rows, decode, lambda note: to_standard_error(f"{name}: {note}")):
        try:
            if row.error:
                raise BadEventError(Reason.WRONG_SHAPE, row.error)
            if row.type == "feedback" and isinstance(vote := decode(row), Feedback):
                votes[vote.service, vote.id].append(vote)
            elif row.type == "score" and isinstance(event := decode(row), ScoreEvent):
                stated.append(event)
            else:
                golden[row.number] = _read_row(row, settings)
        except BadEventError as error:
            raise UserError(f"{name}, {row.place}: {error}") from None
    if not golden:
        raise UserError(f"{name} has no rows to evaluate.")
    is_up = {key: join_votes(None, cast)[0].rating == "up" for key, cast in votes.items()}
    later: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for event in sorted(stated, key=lambda event: event.timestamp):
        later[event.service, event.id].update(event.scores)
    return [
        replace(
            one,
            thumbs_up=is_up.get((one.service, one.id), one.thumbs_up),
            scores={**one.scores, **later.get((one.service, one.id), {})},
        )
        for one in _with_one_spelling(golden[number] for number in sorted(golden))
    ]


def repeated_ids(rows: Iterable[GoldenRow]) -> list[str]:
    """The ids that occur twice, each by the name of the row that first repeats it."""
    counts: Counter[tuple[str, str]] = Counter()
    names = []
    for row in rows:
        counts[row.service, row.id] += 1
        if counts[row.service, row.id] == 2:
            names.append(row.name)
    return names


def with_result(row: GoldenRow, data: Mapping[str, Any]) -> GoldenRow:
    """The row with what the service did in place of what it did before."""
    found = read_content(data)
    retrieved = _read_ids(data.get("retrieved_ids"), "retrieved_ids")
    # Beside an answer, a null is what the retriever returned.
    is_null = "contexts" in data and found.answer is not None and not retrieved
    has_contexts = is_null or not fields.is_missing(data.get("contexts"))
    ids = [context.id for context in found.contexts]
    if retrieved is None and has_contexts and (any(ids) or not ids):
        retrieved = tuple(name or "" for name in ids)
    return replace(
        row,
        content=replace(row.content, answer=found.answer, contexts=found.contexts),
        has_contexts=has_contexts and (not any(ids) or any(c.text for c in found.contexts)),
        retrieved_ids=retrieved,
        candidate_ids=_read_ids(data.get("candidate_ids"), "candidate_ids"),
        labels={**row.labels, **fields.read_labels(data.get("labels"), data.get("model"))},
        latency_ms=fields.read_latency(data.get("latency_ms")),
        error="the request failed" if fields.read_failed(data.get("error")) else None,
        finish=read_finish(data.get("finish_reason")),
        contexts_unknown=data.get("contexts_unknown") is True and not found.contexts,
        scores=read_scores(data.get("scores")),
    )


def _with_one_spelling(rows: Iterable[GoldenRow]) -> Iterator[GoldenRow]:
    """Give categories that were typed differently, like "Billing" and "billing.", one name."""
    spellings: dict[str, str] = {}
    for row in rows:
        if row.category:
            key = _squeezed(unicodedata.normalize("NFKC", row.category)).casefold().rstrip(".")
            row = replace(row, category=spellings.setdefault(key, row.category))
        yield row


def _read_row(source: Row, settings: EventSettings) -> GoldenRow:
    get, content = source.data.get, read_content(source.data)
    service = fields.read_id(get("service"), "service") or DEFAULT_SERVICE
    thumbs_up, numbers_are_stars = None, settings.for_service(service).numbers_are_stars
    if not (fields.is_missing(get("rating")) and fields.is_missing(get("stars"))):
        thumbs_up = fields.read_rating(get("rating"), get("stars"), numbers_are_stars) == "up"
    unanswerable = fields.read_flag(get("unanswerable"), "unanswerable")
    passages = read_contexts(get("reference_contexts"), "reference_contexts")
    # Without an id, a row is known by its question, which a new release does not change.
    asked = _digest(_squeezed(content.query), [turn.text for turn in content.history])
    row = GoldenRow(
        fields.read_id(get("id"), "id") or f"q-{asked[:8]}",
        service,
        content,
        reference=(fields.read_text(get("reference"), "reference") or "").strip() or None,
        reference_contexts=tuple(passage.text for passage in passages if passage.text.strip()),
        relevant_ids=_read_grades(get("relevant_ids")),
        required_points=_read_points(get("required_points")),
        category=fields.read_id(get("category"), "category"),
        unanswerable=unanswerable or fields.read_flag(get("answerable"), "answerable") is False,
        thumbs_up=thumbs_up,
        place=source.place,
    )
    return with_result(row, source.data)


def _read_ids(value: Any, name: str) -> tuple[str, ...] | None:
    if fields.is_missing(value):
        return None
    items = value if isinstance(value, list) else [value]
    return tuple(fields.read_id(item, f"{name}[]", 4096) or "" for item in items)


def _read_grades(value: Any) -> dict[str, float] | None:
    ids = _read_ids(list(value) if isinstance(value, dict) else value, "relevant_ids")
    if ids is None:
        return None
    given = value.values() if isinstance(value, dict) else [1] * len(ids)
    try:
        grades = {name: float(grade) for name, grade in zip(ids, given, strict=True) if name}
    except (TypeError, ValueError, OverflowError):
        grades = {"": math.nan}
    if not all(abs(grade) < 1e9 for grade in grades.values()):
        raise BadEventError(Reason.BAD_VALUE, "each grade in `relevant_ids` must be a number")
    return grades


def _read_points(value: Any) -> dict[str, tuple[str, ...]]:
    """A map from name to aliases. In a list, each item is a point, or the aliases of one."""
    if fields.is_missing(value):
        return {}
    if isinstance(value, dict):
        return {str(name): _texts(aliases) or (str(name),) for name, aliases in value.items()}
    points = map(_texts, value if isinstance(value, list) else [value])
    return {aliases[0]: aliases for aliases in points if aliases}


def _texts(value: Any) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    texts = (fields.read_text(item, "required_points[]") or "" for item in items)
    return tuple(text.strip() for text in texts if text.strip())


def _squeezed(text: str | None) -> str:
    return " ".join((text or "").split())


def _digest(*parts: Any) -> str:
    return blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=8).hexdigest()
