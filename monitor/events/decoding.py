"""From a record to an event, or to the reason why it is none."""

from collections.abc import Callable, Mapping
from typing import Any

from monitor.events import fields, limits
from monitor.events.bounds.json_text import check_values
from monitor.events.content import read_content
from monitor.events.finish_reasons import read_finish
from monitor.events.mapping import IGNORE, FieldMapping
from monitor.events.parsing import parse_json
from monitor.events.rejects import BadEventError, Reason
from monitor.events.schema import (
    DEFAULT_SERVICE,
    UNRATED,
    Event,
    Exchange,
    Feedback,
    Rating,
    ScoreEvent,
)
from monitor.events.scores import read_scores
from monitor.events.settings import EventSettings

_TYPES = ("exchange", "request", "response", "feedback", "score")
_ONLY_STARS = frozenset((2, 3, 4, 5, "2", "3", "4", "5"))


class Decoder:
    """Turns JSON into events. It raises only `BadEventError` and `IgnoredEventError`."""

    def __init__(
        self, settings: EventSettings, may_keep_text: Callable[[str, str], bool] | None = None
    ) -> None:
        """Reading contexts is skipped where `may_keep_text` says no to a service and id."""
        self._may_keep_text = may_keep_text
        self.max_size = int(settings.max_event_size)
        self._settings = settings
        # Ratings of 2 to 5 on the scale of thumbs, where their one-star fellows count as up.
        self.stars_among_thumbs = 0
        self.ignored_types = [name for name, to in settings.type_mapping.items() if to == IGNORE]
        self._mapping = (
            FieldMapping(settings.mapping, settings.type_mapping)
            if settings.mapping or settings.type_mapping
            else None
        )

    def parse(self, payload: bytes) -> Any:
        if len(payload) > self.max_size:
            cause = f"{len(payload):,} bytes is over `max_event_size` ({self.max_size:,})"
            raise BadEventError(Reason.TOO_LARGE, cause)
        check_values(payload)
        return parse_json(payload)

    def decode(
        self,
        data: Any,
        default_id: str,
        now: float,
        default_time: float | None = None,
        default_type: str = "exchange",
    ) -> Event:
        """Decode what `parse` returned. The defaults stand in for fields that it lacks."""
        if not isinstance(data, dict):
            raise fields.wrong_shape("event", "a JSON object", data)
        # `replay` and the client send our own schema, and say so, to a service that maps another.
        if self._mapping is not None and data.get("mapped") is not True:
            data = self._mapping.apply(data)
        get = data.get
        kind: Any = get("type")
        kind = default_type if kind is None else _read_type(kind, default_type)
        event_id = fields.read_id(get("id"), "id")
        if event_id is None and kind in ("feedback", "score"):
            # An exchange from a trace has the trace's id.
            event_id = (fields.read_id(get("trace_id"), "trace_id") or "").lower() or None
        if event_id is None and kind != "exchange":
            cause = f"a {kind} event needs the `id` of the exchange that it belongs to"
            raise BadEventError(Reason.WRONG_SHAPE, cause)
        service = fields.read_id(get("service"), "service", limits.MAX_NAME_CHARACTERS)
        event_id, service = event_id or default_id, service or DEFAULT_SERVICE
        timestamp = fields.read_timestamp(get("timestamp"), now) or default_time or now
        session_id = fields.read_id(get("session_id"), "session_id")
        user_id = fields.read_id(get("user_id"), "user_id")
        if kind == "feedback":
            rating = self._read_rating(service, get("rating"), get("stars"))
            comment = fields.read_text(get("comment"), "comment") or None
            return Feedback(event_id, service, timestamp, rating, comment, session_id, user_id)
        scores = None if (given := get("scores")) is None else read_scores(given)
        if kind == "score":
            if not scores or "" in scores:
                cause = 'a score event needs `scores`, such as {"judge": 4}'
                raise BadEventError(Reason.WRONG_SHAPE, cause)
            return ScoreEvent(event_id, service, timestamp, scores, session_id, user_id)
        with_contexts = self._may_keep_text is None or self._may_keep_text(service, event_id)
        exchange = Exchange(
            event_id,
            service,
            timestamp,
            read_content(data, with_contexts),
            kind,
            fields.read_latency(get("latency_ms")),
            fields.read_labels(get("labels"), get("model")),
            fields.read_usage(get("usage")),
            fields.read_failed(get("error")),
            session_id,
            user_id,
            fields.read_id(get("trace_id"), "trace_id"),
            fields.read_id(get("span_id"), "span_id"),
            contexts_unknown=get("contexts_unknown") is True and not get("contexts"),
            finish=read_finish(get("finish_reason")),
            scores=scores,
        )
        if kind == "exchange" and exchange.content.answer is None:
            _check_has_a_result(exchange, data)
        if get("rating") is not None or get("stars") is not None or get("comment") is not None:
            try:
                exchange.vote = self._attached_vote(exchange, data)
            except BadEventError as error:
                exchange.vote_fault = str(error)
        return exchange

    def _read_rating(self, service: str, value: Any, stars: Any) -> Rating:
        numbers_are_stars = self._settings.for_service(service).numbers_are_stars
        rating = fields.read_rating(value, stars, numbers_are_stars)
        if not numbers_are_stars and value in _ONLY_STARS:
            self.stars_among_thumbs += 1
        return rating

    def _attached_vote(self, exchange: Exchange, data: Mapping[str, Any]) -> Feedback | None:
        """A log has these fields on every row, and leaves them blank where nobody voted."""
        value, stars, comment = (
            None if str(found := data.get(name)).strip().lower() in fields.BLANKS else found
            for name in ("rating", "stars", "comment")
        )
        is_rated = value is not None or stars is not None
        if not is_rated and comment is None:
            return None
        return Feedback(
            exchange.id,
            exchange.service,
            exchange.timestamp,
            self._read_rating(exchange.service, value, stars) if is_rated else UNRATED,
            fields.read_text(comment, "comment"),
            exchange.session_id,
            exchange.user_id,
            is_attached=True,
        )


def _read_type(value: Any, default: str) -> str:
    kind = (fields.read_id(value, "type") or default).lower()
    if kind not in _TYPES:
        cause = (
            f"`type` is {fields.quoted_name(value) or 'an unknown value'}, not one of "
            f"{', '.join(_TYPES)}; `type_mapping` can rename or `ignore` it"
        )
        raise BadEventError(Reason.WRONG_SHAPE, cause)
    return kind


def _check_has_a_result(exchange: Exchange, data: Mapping[str, Any]) -> None:
    if exchange.failed or exchange.latency_ms:
        return
    advice = (
        'a vote needs "type": "feedback"'
        if data.get("rating") is not None
        else 'scores on their own need "type": "score"'
        if exchange.scores
        else "the `mapping` setting reads fields with other names"
    )
    cause = f"an exchange needs `answer`, `error` or `latency_ms`; {advice}"
    raise BadEventError(Reason.WRONG_SHAPE, cause)
