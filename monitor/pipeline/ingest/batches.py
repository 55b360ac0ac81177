"""The transactions of ingest. They change only the store, and return what was new."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from monitor.access.grants import covers, only
from monitor.events.fields import read_id
from monitor.events.joining import ExchangeUpdate
from monitor.events.parsing import clean, parse_json
from monitor.events.rejects import BadEventError, Reason, Reject
from monitor.events.schema import Event, Exchange, Feedback
from monitor.events.traces.spans import Span
from monitor.pipeline.canary.sampling import ReleaseSampler
from monitor.pipeline.ingest.admission import admit
from monitor.pipeline.ingest.endings import excuse_sign_offs, judge_endings, record_endings
from monitor.pipeline.ingest.erased import erased_positions, strip_erased
from monitor.pipeline.ingest.feedback import (
    admit_votes,
    attached_votes,
    review_thumbs_down,
    unreadable_votes,
)
from monitor.pipeline.ingest.redactors import Redactors
from monitor.pipeline.ingest.span_intake import AdmittedSpans, admit_spans
from monitor.pipeline.ingest.span_release import ReleasedTraces, release_traces
from monitor.pipeline.ingest.traffic import (
    Stages,
    count_exchanges,
    count_traces,
    count_votes,
    register_services,
)
from monitor.pipeline.own.addressing import address_evaluations
from monitor.pipeline.own.intake import admit_scores, check_answers
from monitor.pipeline.own.ledger import EnteredScores
from monitor.pipeline.settings import PipelineSettings, StoreSettings
from monitor.scoring.results import Outcome
from monitor.store.database import Connection
from monitor.store.events.rejects import KEPT_REJECTS, rejected_positions, save_rejects
from monitor.store.events.traffic import add_traffic

_EXCERPT_CHARACTERS = 1000
_PARSED_UP_TO = 64 * 2**10
_NO_REDACTION = Redactors(StoreSettings(redact=False))


@dataclass(frozen=True)
class WriteResult:
    """What was new in a batch, to be counted once it is committed."""

    updates: list[ExchangeUpdate]  # One for each event that was no redelivery.
    votes: list[Feedback]
    spans: AdmittedSpans
    rejects: list[Reject]
    duplicates: int
    ended: list[tuple[str, Outcome]]  # Sampled answers that no scorer gets, by their service.
    queued: int
    service_labels: Mapping[str, str]
    stages: Stages
    own: EnteredScores = field(kw_only=True)


@dataclass(frozen=True)
class BatchWriter:
    settings: PipelineSettings
    redactors: Redactors
    stages: Stages

    def write(
        self,
        connection: Connection,
        items: Sequence[Event | Span],
        rejects: Sequence[Reject],
        now: float,
    ) -> WriteResult:
        """Store a batch of spans, exchanges, votes and rejects, all or nothing."""
        settings, redactors = self.settings, self.redactors
        spans = [item for item in items if isinstance(item, Span)]
        admitted_spans = admit_spans(connection, spans, settings, redactors, now)

        sent = [item for item in items if not isinstance(item, Span)]
        sent = address_evaluations(connection, sent, settings, now)
        judge_endings(sent, settings)
        check_answers(sent, settings)
        events = strip_erased(connection, [*sent, *attached_votes(sent)], now)
        exchanges = [event for event in events if isinstance(event, Exchange)]
        feedback = [event for event in events if isinstance(event, Feedback)]
        services = {event.service for event in events}
        labels = register_services(connection, services, settings.max_services, now)
        open_ends = excuse_sign_offs(connection, exchanges)
        releases = ReleaseSampler(connection, settings, labels, now)
        updates, ended, queued = admit(connection, exchanges, settings, redactors, releases, now)
        changes = admit_votes(connection, feedback, settings, redactors, now)
        votes = [vote for change in changes for vote in change.counted]

        # A thumbs-down may come before its answer or after it.
        keys = {(vote.service, vote.id) for vote in votes}
        keys.update((one.exchange.service, one.exchange.id) for one in updates if one.completes)
        queued += review_thumbs_down(connection, keys, settings, now)
        rejects = [
            *rejects,
            *{reject for _, reject in admitted_spans.refused},
            *unreadable_votes(sent),
        ]
        new_rejects = self._store_rejects(connection, rejects, now) if rejects else []

        # Last, since every replica adds to the same few rows and holds them until it commits.
        own = admit_scores(connection, events, updates, labels, settings, now)
        record_endings(connection, exchanges, updates, open_ends, labels, settings, now)
        max_stages = settings.max_label_values
        counts, stages = count_exchanges(updates, labels, self.stages, max_stages, now)
        counts.update(count_votes(changes, labels))
        releases.save()
        counts.update(own.traffic(now))
        add_traffic(connection, counts)
        duplicates = len(sent) - len(updates) - sum(not vote.is_attached for vote in votes)
        duplicates -= own.events.total()
        return WriteResult(
            updates,
            votes,
            admitted_spans,
            new_rejects,
            duplicates,
            ended,
            queued,
            labels,
            stages,
            own=own,
        )

    def write_due_traces(
        self, connection: Connection, due_by: float, excess: int, now: float
    ) -> tuple[ReleasedTraces, WriteResult]:
        """Take waiting traces out of the store, and write them as exchanges like any other."""
        released = release_traces(connection, self.settings, self.redactors, due_by, excess)
        # The spans were redacted as they came. A second pass could rename some placeholders only.
        as_it_is = replace(self, redactors=_NO_REDACTION)
        result = as_it_is.write(connection, released.exchanges, (), now)
        traces = zip(released.exchanges, released.results, strict=True)
        add_traffic(connection, count_traces(traces, result.service_labels, now))
        return released, result

    def _store_rejects(
        self, connection: Connection, rejects: Sequence[Reject], now: float
    ) -> list[Reject]:
        known = rejected_positions(connection)
        new = [reject for reject in rejects if reject.position not in known]
        latest = [self._with_service(reject) for reject in new[-KEPT_REJECTS:]]
        erased = erased_positions(connection, latest)
        rows = [(one, None if one.position in erased else self._excerpt(one)) for one in latest]
        save_rejects(connection, rows, now)
        return new

    def _with_service(self, reject: Reject) -> Reject:
        """A reject that is a whole event is its service's. Any other is its sender's."""
        payload = reject.payload
        if self.settings.mapping or not payload or len(payload) > _PARSED_UP_TO:
            return reject
        with suppress(BadEventError):
            data = parse_json(payload)
            service = read_id(data.get("service"), "service") if isinstance(data, dict) else None
            if service and covers(reject.services, service):
                return replace(reject, services=only(service))
        return reject

    def _excerpt(self, reject: Reject) -> str | None:
        redactor = self.redactors.of_payload(reject.payload)
        # An old event has no fault to show, and its text may have expired or been erased since.
        if reject.reason == Reason.TOO_OLD or redactor is None:
            return None
        # Redact more than is kept, so that the cut cannot leave half a secret unrecognised.
        text = clean(reject.payload[: 8 * _EXCERPT_CHARACTERS].decode(errors="replace"))
        return redactor.redact(text, reject.position)[:_EXCERPT_CHARACTERS]
