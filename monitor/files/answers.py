"""The answers that `score` finds in a file's rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any

from monitor.durations import format_time
from monitor.events.decoding import Decoder
from monitor.events.documents import document_names
from monitor.events.fields import read_id
from monitor.events.finish_reasons import Finish
from monitor.events.limits import END_OF_TIME
from monitor.events.questions import question_key
from monitor.events.rejects import BadEventError
from monitor.events.schema import DEFAULT_SERVICE, Content, Event, Exchange
from monitor.files.halves import join_halves
from monitor.files.rows import Row
from monitor.files.stated_scores import StatedScores
from monitor.files.times import usable_time
from monitor.files.unanswered import is_unanswered, no_answer
from monitor.progress import Notify

# No score depends on these, so a value that the service would refuse does not stop one.
_UNUSED = dict.fromkeys(("timestamp", "latency_ms", "usage", "user_id", "span_id"))


@dataclass(frozen=True)
class FileAnswer:
    place: str
    fields: dict[str, Any]  # Copied into the record, so that `backtest` can read it.
    content: Content | None = None  # None if the request failed, or the row has a fault.
    fault: str | None = None
    finish: Finish | None = None
    contexts_unknown: bool = False
    scores: Mapping[str, Any] | None = None  # The team's own.


class AnswerReader:
    def __init__(self, decoder: Decoder, notify: Notify) -> None:
        self._decoder = decoder
        self._notify = notify
        self.rows_read = 0
        self.remarks: Counter[tuple[str, str]] = Counter()  # A noun, and what became of those.

    def read(self, rows: Iterable[Row], ahead: Iterable[Row] | None = None) -> Iterator[FileAnswer]:
        """The answers in order, each with its halves joined and the scores of its `score` events.

        Those are found in `ahead`, the same rows once more, which a pipe cannot give.
        """
        with closing(StatedScores(ahead or (), self._decode)) as stated:
            for answer in self._answers(rows, is_piped=ahead is None):
                later = stated.of(answer.fields["service"], answer.fields["id"])
                yield (
                    replace(answer, scores={**(answer.scores or {}), **later}) if later else answer
                )
            if unused := stated.count_unused():
                self.remarks["score event", "left out: no answer has that service and id"] = unused

    def _answers(self, rows: Iterable[Row], is_piped: bool) -> Iterator[FileAnswer]:
        for row in join_halves(rows, self._decode, self._notify):
            self.rows_read = max(self.rows_read, row.number)
            if row.error or is_unanswered(row.data):
                yield _faulty(row, row.error or no_answer(row.data))
                continue
            try:
                event = self._decode(row)
            except BadEventError as error:
                yield _faulty(row, str(error))
                continue
            if event.type == "score":
                if is_piped:
                    self.remarks["score event", "left out: name a file, not a pipe"] += 1
            elif not isinstance(event, Exchange):
                self.remarks["vote", "left out"] += 1
            elif event.type == "request":
                self.remarks["request", "had no response"] += 1
            else:
                yield self._answer(row, event)

    def _decode(self, row: Row) -> Event:
        return self._decoder.decode(row.data | _UNUSED, "", END_OF_TIME)

    def _answer(self, row: Row, event: Exchange) -> FileAnswer:
        if event.type == "response":
            self.remarks["response", "had no request, and came last"] += 1
        time = usable_time(row.data)
        if time is None and row.data.get("timestamp"):
            self.remarks["timestamp", "not understood, and left out; write ISO 8601"] += 1
        optional = {
            "timestamp": time and format_time(time),
            "session_id": event.session_id,
            "question_key": question_key(event.content.query),
            "labels": event.labels,
            "documents": list(document_names(event.content.contexts)),
        }
        fields: dict[str, Any] = {"id": event.id or row.default_id, "service": event.service}
        fields |= {name: value for name, value in optional.items() if value}
        if event.failed:
            return FileAnswer(row.place, fields, scores=event.scores)
        if event.content.answer is None:
            return FileAnswer(row.place, fields, fault="the response has no `answer`")
        return FileAnswer(
            row.place,
            fields,
            event.content,
            finish=event.finish,
            contexts_unknown=event.contexts_unknown,
            scores=event.scores,
        )


def _faulty(row: Row, fault: str) -> FileAnswer:
    fields = {"id": row.default_id, "service": DEFAULT_SERVICE}
    for name, default in fields.items():
        with suppress(BadEventError):
            fields[name] = read_id(row.data.get(name), name) or default
    return FileAnswer(row.place, fields, fault=fault)
