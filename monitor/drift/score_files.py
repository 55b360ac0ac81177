"""Files of past scores, for `backtest` and `baseline set`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from monitor.drift.observations import Observation, read_question, read_record
from monitor.drift.own_records import OwnRecords
from monitor.errors import UserError
from monitor.events.fields import read_id
from monitor.events.rejects import BadEventError
from monitor.events.schema import DEFAULT_SERVICE, Ending
from monitor.events.settings import EventSettings
from monitor.files import ReadOptions, Row, read_rows
from monitor.phrasing import listed
from monitor.progress import Notify
from monitor.signals.ignoring import IgnoredSentences
from monitor.signals.registry import SATISFACTION, score_fields
from monitor.signals.settings import SignalSettings

# With the scores, all that a baseline needs of a record. Claims hold users' text, and are not sent.
_CONTEXT_FIELDS = ("timestamp", "labels", "model", "session_id", "fingerprint")
_MAX_RECORDS = 50_000


def read_observations(
    path: Path, rows: Iterable[Row], settings: SignalSettings, own: OwnRecords
) -> Iterator[tuple[str, Observation, Row]]:
    """Each row's service and observation. A bad row stops it: a gap would shift every index."""
    has_scores = False
    general = _reading(settings)
    special = {name: _reading(settings.for_service(name)) for name in settings.services}
    for row in rows:
        if row.error:
            raise UserError(f"{path}, {row.place}: {row.error}")
        try:
            named = read_id(row.data.get("service"), "service") if special else None
            reading = special.get(named or DEFAULT_SERVICE, general)
            service, observation = read_record(row.data, *reading)
            own.add_to(observation, service, row.data)
        except BadEventError as error:
            raise UserError(f"{path}, {row.place}: {error}") from None
        has_scores |= bool(observation.levels)
        yield service, observation, row
    if not has_scores:
        wanted = ", ".join(f"`{field}`" for field in score_fields())
        raise UserError(
            f"{path} holds no scores. Rows need {wanted} or `rating`: "
            "`rag-monitor score FILE --format jsonl` writes them."
            + "".join(f" {note}" for note in own.notes())
        )


def _reading(settings: SignalSettings) -> tuple[bool, IgnoredSentences]:
    """Whether numbers are stars, and the sentences to leave out."""
    are_stars = isinstance(settings, EventSettings) and settings.numbers_are_stars
    return are_stars, settings.ignored_sentences()


def read_baseline_file(
    path: Path,
    service: str | None,
    options: ReadOptions,
    settings: SignalSettings,
    notify: Notify | None = None,
) -> dict[str | None, dict[str, Any]]:
    """The report or the scores for each service. None stands for one that nobody has named."""
    if reports := _read_reports(path):
        return _reports_by_service(path, reports, service)
    found: dict[str, list[dict[str, Any]]] = defaultdict(list)
    rows, own = read_rows(path, options), OwnRecords(settings)
    for name, observation, row in read_observations(path, rows, settings, own):
        signals = settings.for_service(name).own.signals
        levels = {key: level for key, level in observation.levels.items() if key in signals}
        needed = _needed(row)
        if levels:
            needed["scores"] = {key: signals[key].shown(level) for key, level in levels.items()}
        if observation.is_vote:  # Sent as a flag, which every `rating_scale` reads alike.
            found[name].append(needed | {"rating": bool(observation.levels[SATISFACTION])})
        elif observation.levels:
            found[name].append(needed)
    sources = {
        name: {"scores": records[:: (len(records) - 1) // _MAX_RECORDS + 1]}
        for name, records in found.items()
    }
    remarks = list(own.notes()) if service is None or len(sources) == 1 else []
    if settings.services and list(sources) == [DEFAULT_SERVICE]:
        remarks.append("The rows name no service, so the general settings apply. See --service.")
    for remark in remarks:
        if notify:
            notify(remark)
    if len(sources) == 1 and (service or DEFAULT_SERVICE in sources):
        return {service: next(iter(sources.values()))}
    if service and service not in sources:
        raise UserError(f"{path} has no scores of {service!r}, only of {', '.join(sources)}.")
    return {name: source for name, source in sources.items() if service in (None, name)}


def _needed(row: Row) -> dict[str, Any]:
    names = (*score_fields(), *Ending._fields, *_CONTEXT_FIELDS)
    needed = {key: row.data[key] for key in names if key in row.data}
    return needed | ({"question_key": key} if (key := read_question(row.data)) else {})


def _read_reports(path: Path) -> list[dict[str, Any]]:
    """The parts of an eval report, or none for any other file, whose faults `read_rows` names."""
    document = None
    with suppress(OSError, ValueError, RecursionError):
        document = json.loads(path.read_bytes()) if path.is_file() else None
    parts = document.get("reports") if isinstance(document, dict) else None
    parts = parts if isinstance(parts, list) else [document]
    return parts if all(isinstance(one, dict) and "metrics" in one for one in parts) else []


def _reports_by_service(
    path: Path, reports: list[dict[str, Any]], service: str | None
) -> dict[str | None, dict[str, Any]]:
    """A report has several parts where its services' settings differ."""
    if len(reports) == 1:
        return {service: _summary(reports[0])}
    sources: dict[str | None, dict[str, Any]] = {}
    for report in reports:
        try:
            names = sorted({str(row["service"]) for row in report["rows"]})
        except (KeyError, TypeError):
            raise UserError(f"{path} lacks the rows that tell whose each report is.") from None
        if service is None or service in names:
            if len(names) != 1:
                raise UserError(
                    f"{path} has one set of figures for {listed(names)} together. Evaluate each "
                    "service's rows apart, or use `eval --push`."
                )
            sources[names[0]] = _summary(report)
    if not sources:
        raise UserError(f"{path} has no report of {service!r}.")
    return sources


def _summary(report: dict[str, Any]) -> dict[str, Any]:
    return {"report": {name: report.get(name) for name in ("metrics", "fingerprint")}}
