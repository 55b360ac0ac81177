"""Showing how the latest records of a topic would be read, by the code that would read them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import Any

from pydantic import SecretStr

from monitor.doctor.contexts import check_contexts
from monitor.doctor.fields import describe_fields
from monitor.doctor.mapping import mapping_faults
from monitor.doctor.own_signals import check_scores
from monitor.doctor.report import Checklist
from monitor.doctor.samples import describe_event, of_each_type
from monitor.doctor.services import check_near_names
from monitor.doctor.traces import check_traces
from monitor.durations import format_time
from monitor.events.rejects import BadEventError, Reason, Reject
from monitor.events.schema import Event, Exchange
from monitor.events.traces.assembly import Trace
from monitor.events.traces.decoding import decode_spans
from monitor.events.traces.outcomes import TraceOutcome
from monitor.events.traces.spans import Span
from monitor.phrasing import counted
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.skew import TOLERANCE
from monitor.scoring.loading import load_scorer
from monitor.settings import Settings
from monitor.sources.kafka.envelopes import open_record
from monitor.sources.kafka.records import decode_records, is_json_export, position_of

_SHOWN_SERVICES = 15
_SHOWN_CAUSES = 5
_SHOWN_LABELS = 15
_FASTEST_LIKELY_MS = 30


class RecordCheck:
    """Decodes a topic's records as `serve` would, and reports what looks wrong."""

    def __init__(self, report: Checklist, settings: Settings, show: int) -> None:
        self._report = report
        self._settings = settings
        self._show = show
        # Its store is never opened, and must not be in the way if it is the thing that is wrong.
        decoding_only = settings.model_copy(update={"role": "ingest", "store": SecretStr("unused")})
        runtime = Runtime.create(decoding_only, partial(load_scorer, settings))
        self._ingest, self._now = runtime.ingest, runtime.clock()

    def check(
        self, records: Sequence[Any], holds_traces: bool, unread: Sequence[Reject] = ()
    ) -> None:
        """`unread` are further records, which their schemas could not turn into JSON."""
        if not (total := len(records) + len(unread)):
            self._report.warn(
                "It has no committed records.", "Check that the application writes here."
            )
            return
        if holds_traces:
            events, rejects = self._read_traces(records)
        else:
            events, rejects = decode_records(records, self._ingest, self._now)
        rejects += unread
        self._summarise(total, events, len(rejects), holds_traces)
        for event in of_each_type(events, self._show):
            keeps_text = self._settings.for_service(event.service).keep_text
            for line in describe_event(event, self._redact if keeps_text else None):
                self._report.detail(line)
        self._check_rejects(total, rejects, is_fatal=len(rejects) > len(events))
        if not holds_traces:
            self._check_mapping(records, events, rejects)
        check_near_names(self._report, self._settings, {event.service for event in events})
        check_scores(self._report, self._settings, events)
        exchanges = [event for event in events if isinstance(event, Exchange) and not event.failed]
        if exchanges:
            self._check_fields(exchanges, {position_of(record) for record in records})
            contents = [one.content for one in exchanges if not one.contexts_unknown]
            check_contexts(self._report, contents)

    def _read_traces(self, records: Sequence[Any]) -> tuple[list[Event], list[Reject]]:
        traces: dict[str, dict[str, Span]] = defaultdict(dict)
        rejects, horizon = [], self._settings.redelivery_horizon
        for record in records:
            position, value = position_of(record), record.value or b""
            try:
                decoded = decode_spans(value, is_json_export(value), position, self._now, horizon)
            except BadEventError as error:
                rejects.append(Reject(position, error.reason, str(error)))
                continue
            rejects += decoded.rejects
            for span in decoded.spans:
                traces[span.trace_id][span.span_id] = span
        assembled = [
            Trace(spans.values(), self._settings.takes_contexts_from_prompt).to_exchange()
            for spans in traces.values()
            if any(span.is_request for span in spans.values())
        ]
        if not assembled:
            self._report.warn(
                "No trace among them has a retrieval or an LLM call.",
                "Instrument with OpenInference or the GenAI conventions, or raise --records.",
            )
        by_block: dict[str | None, Counter[TraceOutcome]] = defaultdict(Counter)
        for exchange, result in assembled:
            has_block = exchange.service in self._settings.services
            by_block[exchange.service if has_block else None][result] += 1
        for service, results in by_block.items():
            subject = f"Those of {service} hold" if service else "They hold"
            check_traces(self._report, self._settings.for_service(service), subject, results)
        return [exchange for exchange, _ in assembled], rejects

    def _summarise(
        self, records: int, events: Sequence[Event], rejected: int, holds_traces: bool
    ) -> None:
        kinds = Counter(event.type for event in events).most_common()
        # A record of traces holds any number of spans, so there the numbers cannot add up.
        others = {"ignored": records - len(events) - rejected, "rejected": rejected}
        parts = kinds if holds_traces else [*kinds, *others.items()]
        read = ", ".join(f"{number} {kind}" for kind, number in parts if number)
        verb = "of spans assembled into" if holds_traces else "read as"
        finding = f"{counted(records, 'record')} {verb} {read}"
        if events:
            services = ", ".join(sorted({event.service for event in events})[:_SHOWN_SERVICES])
            self._report.ok(f"{finding}; service {services}.")
        elif not holds_traces and others["ignored"]:
            self._report.warn(f"{finding}.", "Check `type_mapping`, or raise --records.")

    def _check_rejects(self, records: int, rejects: list[Reject], is_fatal: bool) -> None:
        by_cause: dict[tuple[Reason, str], list[Reject]] = defaultdict(list)
        for reject in rejects:
            by_cause[reject.reason, reject.cause].append(reject)
        commonest = sorted(by_cause.items(), key=lambda item: -len(item[1]))
        for rank, ((reason, cause), group) in enumerate(commonest[:_SHOWN_CAUSES]):
            # A stray broken record is not what fails a topic, whatever is wrong with the rest.
            say = self._report.fail if is_fatal and rank == 0 else self._report.warn
            say(f"{len(group)} of {records} would be rejected as {reason}: {cause}")
            self._report.detail(
                f"The last is at topic:partition:offset {group[-1].position.partition('@')[0]}."
            )
        if rest := sum(len(group) for _, group in commonest[_SHOWN_CAUSES:]):
            self._report.warn(f"{rest} of {records} would be rejected for other causes.")

    def _check_mapping(
        self, records: Sequence[Any], events: Sequence[Event], rejects: Sequence[Reject]
    ) -> None:
        objects = [data for data in map(self._parse, records) if isinstance(data, dict)]
        faults = list(mapping_faults(self._settings.mapping, objects, events, rejects))
        for finding, fix in faults:
            self._report.warn(self._redact(finding), self._redact(fix))
        if stars := self._ingest.decoder.stars_among_thumbs:
            self._report.warn(
                f"{counted(stars, 'rating')} of 2 to 5 came while `rating_scale` is thumbs, so "
                "one star counts as a thumbs-up.",
                "Set `rating_scale: stars`.",
            )
        if objects and (faults or any(reject.reason == Reason.WRONG_SHAPE for reject in rejects)):
            self._report.ok("The records have these fields, as `mapping` names them.")
            for line in describe_fields(objects):
                self._report.detail(self._redact(line))

    def _parse(self, record: Any) -> Any:
        """What `mapping` is applied to, or None."""
        try:
            return open_record(record, self._ingest.decoder, self._now)[0]
        except BadEventError:
            return None

    def _check_fields(self, exchanges: Sequence[Exchange], positions: set[str]) -> None:
        whole = [event for event in exchanges if event.type == "exchange"]
        answers = [event for event in exchanges if event.type != "request"]
        lacks = (
            (whole, lambda e: e.id in positions, "id", "feedback cannot name them"),
            (whole, lambda e: not e.content.query, "query", "relevancy cannot be scored"),
            (
                answers,
                lambda e: e.content.answer is None and not e.span_id,
                "answer",
                "nothing is scored",
            ),
            (whole, lambda e: "total" not in e.latency_ms, "latency_ms", "they are not timed"),
            (whole, lambda e: not e.labels, "labels", "a page cannot name the release at fault"),
        )
        for group, is_without, field, effect in lacks:
            if (number := sum(map(is_without, group))) > len(group) / 2:
                is_fatal = field == "answer" and field in self._settings.mapping
                say = self._report.fail if is_fatal and number == len(group) else self._report.warn
                say(
                    f"{number} of {len(group)} have no `{field}`, so {effect}.",
                    "Send it, or point `mapping` at it.",
                )
        totals = [event.latency_ms["total"] for event in exchanges if "total" in event.latency_ms]
        if totals and median(totals) < _FASTEST_LIKELY_MS:
            self._report.warn(
                f"The median latency is {median(totals):g} ms, which looks like seconds.",
                "If it is, map your field to `latency_s`.",
            )
        self._check_releases(whole)
        self._check_times(exchanges)

    def _check_releases(self, exchanges: Sequence[Exchange]) -> None:
        sent = {(event.service, label) for event in exchanges for label in event.labels}
        untested = {
            label
            for service, label in sent
            if label not in self._settings.for_service(service).drift_release_labels
        }
        if untested:
            names = self._redact(", ".join(sorted(untested)[:_SHOWN_LABELS]))
            self._report.ok(f"These labels are not tested as releases: {names}.")
            self._report.detail("If one names your release, add it to `drift_release_labels`.")

    def _check_times(self, exchanges: Sequence[Exchange]) -> None:
        """Service by service, since one good clock would hide the others."""
        by_time = sorted(exchanges, key=lambda event: event.timestamp)
        for service, newest in {event.service: event.timestamp for event in by_time}.items():
            finding = f"The newest is from {format_time(newest)}, for {service}."
            if newest < self._now - self._settings.backfill_after:
                self._report.warn(
                    f"{finding} That is backfill, which never pages.",
                    "Check that the application still writes here, its clock, and its "
                    "timestamps' time zone.",
                )
            elif newest > self._now + TOLERANCE:
                self._report.warn(
                    f"{finding} That is in the future.",
                    "Check the producer's clock, and its timestamps' time zone.",
                )

    def _redact(self, text: str) -> str:
        return self._ingest.redactors.strictest.redact(text, "doctor")
